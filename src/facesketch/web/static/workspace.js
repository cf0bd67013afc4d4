// The drawing view: the photo and its sketch, the panel beside them, and the bar under both.
import { comparison } from "./comparison.js";
import { button, quietButton, segments, select, status, titled } from "./controls.js";
import { h, placeOn } from "./dom.js";
import { openCamera, pick } from "./intake.js";
import { lastDone, recordOf, resultOf } from "./jobs.js";
import { panel, paperSelect } from "./panel.js";
import * as recipe from "./recipe.js";
import { state, update, updateIn } from "./state.js";
import { upload } from "./uploads.js";

const LAYOUTS = { pair: "Side by side", slider: "Slider", methods: "Compare methods" };
const EYE_LEVEL = [0.5, 0.42];

export async function openPhoto([file]) {
  const photo = await upload("photo", [file]);
  location.hash = "draw";
  update({ photo, people: null, masks: {}, watching: false, dialog: null, problem: null });
}

export function workspace() {
  const comparing = state.layout === "methods";
  const layouts = segments("View", LAYOUTS, state.layout, (layout) => update({ layout }));
  const photoButtons = [button("New photo", () => pick(openPhoto)), button("Camera", () => openCamera(openPhoto))];
  const toolbar = h("div", { class: "toolbar" }, layouts, h("div", { class: "actions" }, photoButtons));
  const easel = h("div", { class: "easel" }, toolbar, comparing ? comparison() : stage(), !comparing && stageTools());
  const mounted = (element) => element.focus({ preventScroll: true });
  return h(
    "section",
    { key: "draw", class: "workspace", "aria-label": "Your sketch", tabindex: -1, mounted },
    easel,
    panel(),
    bar(),
  );
}

/** A record that holds both pictures, so that they always match. An earlier one stays, dimmed, until the
 * present one has something to show. */
function shownPair() {
  const present = recipe.isReady() ? recordOf(recipe.sketchJob()) : {};
  if (present.result || (present.drawing && present.status === "running")) return present;
  const earlier = lastDone(state.photo.key);
  if (earlier) return { ...earlier, stale: true };
  const { picture, width = 4, height = 5 } = recipe.photo() ?? {};
  return present.photo ? { photo: present.photo, shape: present.shape } : { photo: picture, shape: width / height };
}

const zoom = (place) => update({ dialog: { name: "zoom", place } });

function stage() {
  const { photo, shape, result, drawing, stale } = shownPair();
  const film = state.watching && recipe.isReady() && resultOf(recipe.timelapseJob());
  const sketch = h("img", {
    id: "sketch",
    alt: "The sketch",
    src: (film || result)?.sketch ?? drawing,
    onclick: (event) => recipe.isReady() && zoom(placeOn(event.target, event)),
  });
  const oninput = ({ target }) => update({ split: target.valueAsNumber });
  return h(
    "div",
    {
      id: "stage",
      class: "stage",
      "data-layout": film ? state.layout.replace("slider", "alone") : state.layout,
      "aria-busy": String(Boolean(stale || !result)),
      style: { "--aspect": shape, "--split": `${state.split}%` },
    },
    h("div", { class: "sheet before" }, h("img", { id: "photo", alt: "Your photo", src: photo })),
    h("div", { class: stale ? "sheet after stale" : "sheet after" }, sketch),
    h("input", { type: "range", "aria-label": "Divider between photo and sketch", value: state.split, oninput }),
    h("div", { class: "handle" }),
  );
}

function stageTools() {
  const disabled = !recipe.isReady();
  const watch = () => update({ watching: !state.watching });
  return h(
    "div",
    { class: "actions stage-tools" },
    quietButton(state.watching ? "Stop watching" : "Watch it being drawn", watch, { disabled }),
    quietButton("Zoom in", () => zoom(EYE_LEVEL), { disabled }),
  );
}

function bar() {
  const { FORMATS } = recipe;
  const formats = titled(Object.keys(FORMATS), (key) => FORMATS[key].title);
  return h(
    "div",
    { class: "bar" },
    status([...recipe.awaitedJobs(), ...state.downloads]),
    h(
      "div",
      { class: "actions" },
      select({ "aria-label": "Format" }, formats, state.output.format, (format) => updateIn("output", { format })),
      state.output.format === "pdf" && paperSelect("The PDF’s paper"),
      button("Download", recipe.downloadSketch, { class: "primary", disabled: !recipe.isReady() }),
    ),
  );
}
