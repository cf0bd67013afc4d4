// The parts that several views are made of.
import { h } from "./dom.js";
import { cancel, isPending, recordOf, retry } from "./jobs.js";
import { update } from "./state.js";

const SLIDER_STEP = 0.05;

export const button = (text, onclick, props = {}) => h("button", { type: "button", onclick, ...props }, text);
export const quietButton = (text, onclick, props) => button(text, onclick, { class: "quiet", ...props });
export const note = (text, props) => h("p", { class: "note", ...props }, text);
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " ");

/** A radio button or check box that is drawn as its label. */
export function choice({ title, ...props }, ...content) {
  return h("label", { title }, h("input", { type: "radio", ...props }), h("span", {}, ...content));
}

/** One of `titles`' keys. */
export function segments(name, titles, value, onPick, isDisabled = () => false) {
  const radio = ([key, title]) =>
    choice({ name, checked: key === value, disabled: isDisabled(key), onchange: () => onPick(key) }, title);
  return h("div", { class: "segments", role: "radiogroup", "aria-label": name }, Object.entries(titles).map(radio));
}

export function select(props, titles, value, onPick, isDisabled = () => false) {
  const option = ([key, title]) => h("option", { value: key, disabled: isDisabled(key) }, title);
  const onchange = ({ target }) => onPick(target.value);
  return h("select", { ...props, value, onchange }, Object.entries(titles).map(option));
}

export const titled = (names, title = String) => Object.fromEntries(names.map((name) => [name, title(name)]));
export const row = (title, control) => h("label", { class: "field" }, h("span", {}, title), control);

/** A control for a value that the server describes in JSON Schema. It calls `onSet(value, manner)`. */
export function control(title, schema, value, onSet, props = {}) {
  const shared = { "aria-label": title, title: schema.description, ...props };
  if (schema.enum) return row(title, select(shared, titled(schema.enum), value, onSet));
  if (schema.type === "boolean") {
    const onchange = ({ target }) => onSet(target.checked);
    return row(title, h("input", { ...shared, type: "checkbox", checked: value, onchange }));
  }
  const oninput = ({ target }) => onSet(target.value, { typing: true });
  const number = { min: schema.minimum, max: schema.maximum, ...shared, value, oninput };
  if (!suitsSlider(schema)) {
    return row(title, h("input", { ...number, type: "number", step: schema.type === "integer" ? 1 : "any" }));
  }
  const slider = h("input", { ...number, type: "range", step: SLIDER_STEP });
  return row(title, h("span", { class: "slider" }, slider, h("span", {}, Number(value).toFixed(2))));
}

function suitsSlider({ type, minimum, maximum, default: usual }) {
  const onStep = (number) => Math.abs(number / SLIDER_STEP - Math.round(number / SLIDER_STEP)) < 1e-9;
  return type === "number" && maximum - minimum <= 5 && [minimum, usual].every(onStep);
}

/** How some jobs stand, with one bar for them all, and one button that cancels them or tries again. */
export function status(jobs, whenDone = "") {
  const pending = jobs.find(isPending);
  const [failed, cancelled] = ["failed", "cancelled"].map((name) => jobs.find((job) => recordOf(job).status === name));
  const line = (text, bar, action) =>
    h(
      "div",
      { class: "status" },
      h("p", { role: "status" }, text),
      !pending && failed && h("p", { role: "alert" }, `${failed.failure}: ${recordOf(failed).error.message}.`),
      bar,
      action,
    );
  if (pending) {
    const { stage, fraction } = recordOf(pending);
    const done = jobs.filter((job) => !isPending(job)).length + (fraction ?? 0);
    const bar = h("progress", {
      key: done > 0,
      "aria-label": "Progress",
      ...(done > 0 && { value: done / jobs.length }),
    });
    return line(
      `${stage ?? pending.label}…`,
      bar,
      quietButton("Cancel", () => cancel(jobs)),
    );
  }
  if (!failed && !cancelled) return line(whenDone);
  return line(
    failed ? "" : "Cancelled.",
    null,
    quietButton("Try again", () => retry(jobs)),
  );
}

export const closeDialog = () => document.querySelector("dialog[open]").close();

/** The modal window that `state.dialog` asks for. */
export function dialog(title, tools, ...content) {
  const props = {
    key: title,
    class: "window",
    "aria-label": title,
    mounted: (element) => element.showModal(),
    onclose: () => update({ dialog: null }),
  };
  const header = h(
    "header",
    {},
    h("h2", {}, title),
    h("div", { class: "actions" }, tools),
    button("Close", closeDialog),
  );
  return h("dialog", props, header, ...content);
}
