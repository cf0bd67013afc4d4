// The choices beside the sketch. Who and which look are in sight; the rest is folded away.
import {
  button,
  capitalised,
  choice,
  control,
  note,
  quietButton,
  row,
  segments,
  select,
  status,
  titled,
} from "./controls.js";
import { h } from "./dom.js";
import { pick, takesDrops } from "./intake.js";
import { download, lastDone, resultOf } from "./jobs.js";
import * as recipe from "./recipe.js";
import { server, state, update, updateIn } from "./state.js";
import { named, upload } from "./uploads.js";

const FRAMES = { portrait: "Portrait", photo: "Photo", square: "Square", round: "Round" };
const BACKGROUNDS = { blank: "Blank", drawn: "Drawn" };
const BACKINGS = { paper: "Paper", cutout: "Cut out", transparent: "Transparent" };
const PENCILS = {
  style: "The style’s own",
  none: "Grey",
  photo: "The photo’s colours",
  sepia: "Sepia",
  sanguine: "Sanguine",
  biro: "Blue biro",
};
const SHEETS = {
  style: "The style’s own",
  white: "White",
  cream: "Cream",
  "#dcc7a4": "Kraft",
  "#dde3e8": "Blue-grey",
  "#f4e0db": "Rose",
};
const MORE_PAPERS = ["8x10in", "11x14in", "30x40cm", "40x50cm"];

const setOption = (name) => (value, manner) => updateIn("options", { [name]: value }, manner);
const setOutput = (name) => (value, manner) => updateIn("output", { [name]: value }, manner);

export function panel() {
  return h(
    "div",
    { class: "panel", role: "group", "aria-label": "Controls" },
    recipe.photo() && people(recipe.photo().faces),
    looks(),
    section("colour", "Colour", colours()),
    section("frame", "Frame and background", framing()),
    section("strokes", "Strokes", ["detail", "darkness", "seed"].map(optionControl)),
    section("size", "Size and paper", sizing()),
    section("method", "Method", methodChoices()),
  );
}

function section(name, title, content) {
  const ontoggle = ({ target }) => updateIn("unfolded", { [name]: target.open });
  const fields = h("div", { class: "fields" }, content);
  return h("details", { open: Boolean(state.unfolded[name]), ontoggle }, h("summary", {}, title), fields);
}

function optionControl(name) {
  const props = { disabled: !recipe.isInUse(name) };
  return control(capitalised(name), server.options[name], recipe.option(name), setOption(name), props);
}

function tile(props, src, caption) {
  return choice(props, h("i", { "aria-hidden": "true" }, h("img", { src, alt: "" })), caption);
}

function people(faces) {
  if (!faces.length) return note("No face was found, so the whole picture is drawn.");
  if (faces.length === 1) return null;
  const [chosen, most] = [recipe.people(), server.limits.faces];
  const choose = (numbers) => update({ people: numbers.length ? numbers.toSorted((a, b) => a - b) : "none" });
  const tiles = faces.map((src, index) => {
    const number = index + 1;
    const checked = chosen.includes(number);
    const onchange = () => choose(checked ? chosen.filter((each) => each !== number) : [...chosen, number]);
    const disabled = !checked && chosen.length >= most;
    return tile({ type: "checkbox", "aria-label": `Face ${number}`, checked, disabled, onchange }, src);
  });
  const crowded = faces.length > most;
  return h(
    "fieldset",
    { class: "people" },
    h("legend", {}, "Who"),
    quietButton("Everyone", () => choose(faces.map((_, index) => index + 1)), { disabled: crowded }),
    crowded && note(`The photo has ${faces.length} faces, and this server draws at most ${most} in one sketch.`),
    h("div", { class: "tiles faces" }, tiles),
    note(chosen.length ? "Click people in or out." : "Nobody is chosen, so the whole picture is drawn."),
  );
}

async function makeStyle(files) {
  const most = server.limits.drawings;
  if (files.length > most) throw new Error(`This server makes a style from at most ${most} drawings.`);
  const ownStyle = await upload("style", files);
  update({ ownStyle, style: ownStyle.key, problem: null });
}

function looks() {
  const { key: chosen, description, licence, skipped = [] } = recipe.style();
  const tiles = recipe.styles().map((style) => {
    const job = recipe.photo() && recipe.previewJob(style);
    const [preview] = Object.values((job && (resultOf(job) ?? lastDone(job.group)?.result)) ?? {});
    const onchange = () => update({ style: style.key });
    return tile(
      { name: "style", checked: style.key === chosen && !recipe.awaitsOwnStyle(), onchange },
      preview,
      style.name,
    );
  });
  const add = button([h("i", {}, "+"), "your own"], () => pick(makeStyle, { multiple: true }), {
    class: "add",
    title: `Choose or drop up to ${server.limits.drawings} portrait drawings by one artist.`,
    "aria-label": "Make a style from your own drawings",
    ...takesDrops(makeStyle),
  });
  const save = () => download("mine.style", "api/style/file", [named(state.ownStyle)]);
  return h(
    "fieldset",
    { class: "looks" },
    h("legend", {}, "Look"),
    h("div", { class: "tiles" }, tiles, add),
    note(`${description.replace(/([^.])$/, "$1.")} Licence: ${licence}`),
    h(
      "div",
      {},
      skipped.map((reason) => note(`Not used: ${reason}.`)),
    ),
    chosen === state.ownStyle?.key && button("Save this style’s file", save),
  );
}

function swatches(title, name, titles) {
  const value = recipe.option(name);
  const swatch = ([key, text]) => {
    const dot = h("i", { "data-colour": key, style: { "--colour": server.colours[key] ?? key } });
    return choice(
      { name, title: text, "aria-label": text, checked: key === value, onchange: () => setOption(name)(key) },
      dot,
    );
  };
  const other = h("input", {
    type: "color",
    class: value in titles ? null : "chosen",
    title: "Another colour",
    "aria-label": `Another ${title.toLowerCase()} colour`,
    oninput: ({ target }) => setOption(name)(target.value, { typing: true }),
  });
  const legend = h("legend", {}, `${title} `, h("span", { class: "note" }, titles[value] ?? value));
  return h("fieldset", { class: "swatches" }, legend, Object.entries(titles).map(swatch), other);
}

function colours() {
  const backing = Object.keys(BACKINGS).find((key) => state.options[key]) ?? "paper";
  const choose = (key) => updateIn("options", { cutout: key === "cutout", transparent: key === "transparent" });
  return [
    swatches("Pencil", "colour", PENCILS),
    backing !== "transparent" && swatches("Paper", "paper_colour", SHEETS),
    segments("Behind the strokes", BACKINGS, backing, choose),
  ];
}

function framing() {
  const unsuited = (frame) => !recipe.isInUse("frame") || (frame === "portrait" && !recipe.hasOneSitter());
  const whole = !recipe.photo() || !recipe.people().length;
  const backgrounds = segments(
    "Background",
    BACKGROUNDS,
    recipe.option("background"),
    setOption("background"),
    () => whole || !recipe.isInUse("background"),
  );
  const drawWhole = (on) => update({ people: on ? "none" : null });
  const wholeSchema = { type: "boolean", description: "Draw all of the picture, whatever faces it has." };
  return [
    segments("Frame", FRAMES, recipe.option("frame"), setOption("frame"), unsuited),
    h("div", { class: "field" }, h("span", {}, "Background"), backgrounds),
    control("Whole picture", wholeSchema, whole, drawWhole, { disabled: !recipe.photo()?.largest }),
    button("Mend the mask", () => update({ dialog: { name: "brush" } }), {
      disabled: !recipe.isReady() || recipe.option("aligned"),
    }),
    note("Brush in what is missing from the drawing, and brush out what does not belong."),
  ];
}

export function paperSelect(label) {
  const titles = { "": "None", ...titled([...server.papers, ...MORE_PAPERS]) };
  const unsuited = (paper) => !paper && state.output.format === "pdf";
  return select({ "aria-label": label }, titles, recipe.paper(), setOutput("paper"), unsuited);
}

function sizing() {
  const [name, title, placeholder] = recipe.paper()
    ? ["dpi", "Dots an inch", "300"]
    : ["size", "Height, px", "automatic"];
  return [
    row("Paper size", paperSelect("Paper size")),
    control(title, server.options[name], state.output[name], setOutput(name), { placeholder }),
    note("Of the file that you download. The strokes are the same at every size."),
  ];
}

function methodChoices() {
  const name = recipe.method();
  const described = recipe.methodNamed(name);
  if (!described) return status([recipe.methodsJob]);
  const missing = (each) => recipe.methodNamed(each).unavailable;
  const { methods } = recipe.style();
  const titles = titled(methods, (each) => (missing(each) ? `${each} (not installed)` : each));
  const set = (key) => (value, manner) =>
    updateIn("settings", { [name]: { ...state.settings[name], [key]: value } }, manner);
  const settings = Object.entries(described.settings).flatMap(([key, schema]) => [
    control(capitalised(key), schema, state.settings[name]?.[key] ?? schema.default, set(key)),
    note(schema.description),
  ]);
  const advice = methods.map(missing).find(Boolean);
  return [
    row(
      "Method",
      select(
        { "aria-label": "Method" },
        titles,
        name,
        (method) => update({ method }),
        (each) => Boolean(missing(each)),
      ),
    ),
    note(`${described.summary}.`),
    advice && note(`Where one is not installed: ${advice}.`),
    recipe.canBeAligned() && optionControl("aligned"),
    ...settings,
  ];
}
