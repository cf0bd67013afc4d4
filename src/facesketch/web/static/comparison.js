// The same photo drawn by several methods, one after another.
import { choice, note, quietButton } from "./controls.js";
import { h } from "./dom.js";
import { recordOf } from "./jobs.js";
import * as recipe from "./recipe.js";
import { update } from "./state.js";

const UNFINISHED = { waiting: "Waiting", running: "Drawing…", cancelled: "Cancelled", failed: "Not drawn" };

export function comparison() {
  const ready = recipe.isReady();
  const offered = ready ? recipe.style().methods.map(recipe.methodNamed).filter(Boolean) : [];
  const compared = ready ? recipe.compared() : [];
  const shape = compared.map((name) => recordOf(recipe.sketchJob(name)).shape).find(Boolean);
  return h(
    "div",
    { key: "comparison" },
    h("fieldset", { class: "chips" }, h("legend", {}, "Methods to compare"), offered.map(chip)),
    h("div", { class: "cards", style: { "--aspect": shape } }, compared.map(card)),
  );
}

function chip({ name, unavailable }) {
  const others = recipe.ticked().filter((each) => each !== name);
  const onchange = ({ target }) => update({ compared: target.checked ? [...others, name] : others });
  const checked = recipe.compared().includes(name);
  return choice({ type: "checkbox", checked, disabled: Boolean(unavailable), title: unavailable, onchange }, name);
}

function card(name) {
  const { status, drawing, result, error } = recordOf(recipe.sketchJob(name));
  const use = () => update({ method: name, layout: "pair" });
  return h(
    "div",
    { key: name, class: "card", "data-status": status },
    h(
      "div",
      { class: "sheet" },
      h("img", { alt: `Drawn by ${name}`, src: result?.sketch ?? drawing }),
      !result && h("span", {}, UNFINISHED[status]),
    ),
    h(
      "div",
      { class: "caption" },
      h("b", {}, name),
      h("span", { class: "note" }, result && `${result.seconds.toFixed(1)} s`),
      quietButton("Use", use, { "aria-label": `Use ${name}` }),
    ),
    note(error ? `${error.message}.` : recipe.methodNamed(name).summary),
  );
}
