// What the state means for a drawing: the choices in force, and the jobs that they call for.
// A choice that does not apply just now is passed over here, and never erased from the state.
import { events, get, json } from "./api.js";
import { download, request, resultOf, sending } from "./jobs.js";
import { server, state } from "./state.js";
import { named } from "./uploads.js";

const SCREEN_HEIGHT = 1000;
const TIMELAPSE = { timelapse: 6, size: 640 };
const FIRST_COMPARED = 3;
const UNUSED_WHEN_ALIGNED = ["frame", "detail", "background"];
const OUTPUT_FIELDS = [
  "colour",
  "paper_colour",
  "transparent",
  "cutout",
  "format",
  "timelapse",
  "size",
  "paper",
  "dpi",
];
const PRINT_PAPER = "A4";
export const FORMATS = {
  png: { title: "PNG", format: "png" },
  jpeg: { title: "JPEG", format: "jpeg", suffix: "jpg" },
  pdf: { title: "PDF", format: "pdf" },
  svg: { title: "SVG", format: "svg" },
  webp: { title: "Time-lapse", format: "webp", moves: true },
  gif: { title: "Time-lapse GIF", format: "gif", moves: true },
};

export const photoJob = () => sending(state.photo, "Finding the faces");
const ownStyleJob = () => sending(state.ownStyle, "Making your style");
export const methodsJob = {
  key: "methods",
  label: "Loading the methods",
  failure: "Cannot list the methods",
  run: (signal) => get("api/methods", { signal }).then(json),
};

/** What the server says about the photo, once it has. */
export const photo = () => resultOf(photoJob());
export const methodNamed = (name) => resultOf(methodsJob)?.find((each) => each.name === name);

/** The styles that can be drawn with now, each with the `field` that asks for it. */
export function styles() {
  const offered = server.styles.map((each) => ({ ...each, key: each.name, field: ["style", each.name] }));
  const own = state.ownStyle && resultOf(ownStyleJob());
  return own
    ? [
        ...offered,
        { ...own, description: "Made from your drawings", key: state.ownStyle.key, field: named(state.ownStyle) },
      ]
    : offered;
}

export const style = () => styles().find(({ key }) => key === state.style) ?? styles()[0];
export const method = () => (style().methods.includes(state.method) ? state.method : style().method);

/** The numbers of the faces to draw. With none, the whole picture is drawn. */
export function people() {
  const { largest } = photo();
  return state.people === "none" || !largest ? [] : (state.people ?? [largest]);
}

export const face = () => people().join() || "none";
export const canBeAligned = () => photo()?.width === 200 && photo()?.height === 250;
const isAligned = () => canBeAligned() && Boolean(state.options.aligned);
export const isInUse = (name) => !(isAligned() && UNUSED_WHEN_ALIGNED.includes(name));
export const hasOneSitter = () => !photo() || people().length === 1;

export function option(name) {
  if (name === "aligned") return isAligned();
  const value = (isInUse(name) ? state.options[name] : null) ?? server.options[name].default;
  return value === "portrait" && !hasOneSitter() ? "photo" : value;
}

/** The methods that are ticked for comparison, in any style. */
export const ticked = () => state.compared ?? usable(style().methods).slice(0, FIRST_COMPARED);
export const compared = () => usable(style().methods).filter((name) => ticked().includes(name));
const usable = (names) => names.filter((name) => methodNamed(name) && !methodNamed(name).unavailable);

function fields(methodName = method()) {
  const options = Object.keys(state.options)
    .sort()
    .map((name) => [name, option(name)]);
  const sets = Object.entries(state.settings[methodName] ?? {}).filter(([, value]) => value !== "");
  const dataUrl = state.masks[face()];
  return [
    named(state.photo),
    ["face", face()],
    style().field,
    ["method", methodName],
    ...sets.map(([name, value]) => ["set", `${name}=${value}`]),
    ...options.filter(([name, value]) => String(value) !== String(server.options[name].default)),
    ...(dataUrl ? [["mask", { dataUrl }]] : []),
  ];
}

const strokesOf = (asked) => JSON.stringify(asked.filter(([name]) => !OUTPUT_FIELDS.includes(name)));

/** Its record gains the `photo` that lies under it with their `shape`, and then a `fraction` and a `drawing`. */
function live(asked, label, group) {
  const read = (response, report) =>
    events(response, ({ event, photo, width, height, stage, fraction, drawing }) => {
      if (event === "photo") report({ photo, shape: width / height });
      else report({ stage, fraction, ...(drawing && { drawing }) });
    });
  return request("api/draw/live", asked, read, {
    label,
    group,
    strokes: strokesOf(asked),
    failure: `Cannot draw ${state.photo.name}`,
  });
}

export function sketchJob(methodName = method()) {
  const label = state.layout === "methods" ? `Drawing with ${methodName}` : "Drawing";
  return live([...fields(methodName), ["size", SCREEN_HEIGHT]], label, state.photo.key);
}

export const timelapseJob = () => live([...fields(), ...outputFields(FORMATS.webp, {})], "Filming the drawing");

export const printSize = () => ({ ...state.output, paper: paper() || (state.output.size ? "" : PRINT_PAPER) });
export const printJob = () => live([...fields(), ...outputFields(FORMATS.png, printSize())], "Rendering the print");

export function maskJob() {
  const about = { label: "Finding the outline", failure: "Cannot show the mask" };
  return request("api/mask", [named(state.photo), ["face", face()]], json, about);
}

export function previewJob({ key, name, field }) {
  const shown = people().length > 1 ? photo().largest : face();
  const group = `${state.photo.key} ${key}`;
  const only = field[0] === "style" ? ["only", name] : field;
  return request("api/previews", [named(state.photo), ["face", String(shown)], only], json, { group });
}

/** A PDF always has a paper. */
export const paper = () => state.output.paper || (state.output.format === "pdf" ? PRINT_PAPER : "");

function outputFields({ format, moves }, { paper, size, dpi }) {
  const sizing = moves ? { ...TIMELAPSE, ...(size && !paper && { size }) } : paper ? { paper, dpi } : { size };
  return Object.entries({ format, ...sizing });
}

export function downloadSketch() {
  const chosen = FORMATS[state.output.format];
  const name = `${state.photo.name.replace(/\.[^.]*$/, "")}.sketch.${chosen.suffix ?? chosen.format}`;
  const output = outputFields(chosen, { ...state.output, paper: paper() });
  download(name, "api/draw", [...fields(), ...output], strokesOf(fields()));
}

export const awaitsOwnStyle = () => state.ownStyle && state.style === state.ownStyle.key && !resultOf(ownStyleJob());
export const isReady = () => Boolean(photo()) && !awaitsOwnStyle();

/** The jobs that the user is waiting for, in order. */
export function awaitedJobs() {
  if (!state.photo) return [];
  if (!isReady()) return [photoJob(), ...(awaitsOwnStyle() ? [ownStyleJob()] : [])];
  const shown = state.layout === "methods" ? [methodsJob, ...compared().map((name) => sketchJob(name))] : [sketchJob()];
  const extra = [
    state.watching && state.layout !== "methods" && timelapseJob(),
    state.dialog?.name === "zoom" && printJob(),
  ];
  return [...shown, ...extra.filter(Boolean)];
}

export function queues() {
  if (!state.photo) return [];
  const previews = photo() ? styles().map(previewJob) : [];
  return [
    [photoJob(), ...awaitedJobs(), ...previews],
    state.ownStyle ? [ownStyleJob()] : [],
    state.unfolded.method ? [methodsJob] : [],
    state.dialog?.name === "brush" ? [maskJob()] : [],
  ];
}
