// The search view: sketches of one person in, a gallery's likeliest photos out.
import { json } from "./api.js";
import { button, control, note, quietButton, select, status, titled } from "./controls.js";
import { h } from "./dom.js";
import { FIRST_PLACES, eyeMarkers } from "./eyes.js";
import { pick } from "./intake.js";
import { download, recordOf, request, resultOf, sending } from "./jobs.js";
import { server, state, update } from "./state.js";
import { named, upload } from "./uploads.js";

const BY_FOLDER = { type: "boolean", description: "Count the photos of one folder as one candidate." };

export const gallery = () => (server.galleries.includes(state.gallery) ? state.gallery : server.galleries[0]);
const sketchJob = (sketch) => sending(sketch, "Reading the sketch");

/** What the server says about a sketch, once it has. */
export const shown = (sketch) => resultOf(sketchJob(sketch));

async function setSketches(kept, files) {
  if (!server.galleries.length) throw new Error("This server has no gallery to search.");
  // One at a time: an upload that the state does not mention is dropped at the next change.
  for (const file of files) {
    kept = [...kept, await upload("sketch", [file])];
    update({ sketches: kept, insist: false, pointing: null, dialog: null, problem: null });
  }
}

export const openSketches = (files) => setSketches([], files);

function fields() {
  const inPixels = (sketch) => {
    const { width, height } = shown(sketch);
    return sketch.eyes?.flatMap(([x, y]) => [x * width, y * height]).join() ?? "";
  };
  return [
    ...state.sketches.flatMap((sketch) => [named(sketch), ["eyes", inPixels(sketch)]]),
    ["gallery", gallery()],
    ["insist", state.insist],
    ["by_folder", state.byFolder],
  ];
}

const canSearch = () => state.sketches.length > 0 && state.sketches.every(shown) && server.galleries.length > 0;
const searchJob = () => request("api/gallery/search", fields(), json, { label: "Searching", failure: "Cannot search" });
const searchRecord = () => (canSearch() ? recordOf(searchJob()) : {});
export const found = () => searchRecord().result;
export const searchJobs = () => [...state.sketches.map(sketchJob), ...(canSearch() ? [searchJob()] : [])];

export function search() {
  const heading = h("h1", {}, "Find the face ", h("em", {}, "in a sketch."));
  const content = server.galleries.length ? tools() : [noGallery()];
  return h("section", { key: "search", class: "search" }, heading, content);
}

function noGallery() {
  const [add, option] = ["facesketch gallery add", "--gallery FILE"].map((text) => h("code", {}, text));
  return h(
    "p",
    { class: "lead" },
    "This server has no gallery. Make one with ",
    add,
    ", and start the server with ",
    option,
    ".",
  );
}

function tools() {
  const report = () => download("case-report.html", "api/gallery/report", fields());
  const needsEyes = searchRecord().error?.kind === "NoFaceError" && state.sketches.length === 1;
  const pointing = state.pointing ?? (needsEyes && { index: 0, places: state.sketches[0].eyes ?? FIRST_PLACES });
  return [
    h(
      "p",
      { class: "lead" },
      "Drop or paste a sketch to rank the gallery’s photos by likeness. A high rank is a lead, never an identification.",
    ),
    h(
      "div",
      { class: "actions" },
      button("Choose a sketch", () => pick(openSketches, { multiple: true }), { class: "primary" }),
      server.galleries.length > 1 &&
        select({ "aria-label": "Gallery" }, titled(server.galleries), gallery(), (name) => update({ gallery: name })),
      control("A folder is one person", BY_FOLDER, state.byFolder, (byFolder) => update({ byFolder })),
      found() && button("Case report", report),
      !pointing && status([...searchJobs().filter((job) => !resultOf(job)), ...state.downloads]),
    ),
    pointing ? pointer(pointing, needsEyes) : state.sketches.length > 0 && results(),
  ];
}

function sheet(sketch, ...over) {
  const { picture, width = 4, height = 5 } = shown(sketch) ?? {};
  return h(
    "div",
    { class: "sheet", style: { "--aspect": width / height } },
    h("img", { src: picture, alt: `The sketch ${sketch.name}` }),
    ...over,
  );
}

function pointer({ index, places, ...held }, refused) {
  const sketch = state.sketches[index];
  const use = (insist) =>
    update({ sketches: state.sketches.with(index, { ...sketch, eyes: places }), insist, pointing: null });
  const doubted = refused && sketch.eyes;
  const reason = doubted
    ? "No face is seen around these eyes. Move them, or use them anyway."
    : refused
      ? "No face was found."
      : "";
  return h(
    "div",
    { key: "pointer", class: "pointer", mounted: (element) => element.scrollIntoView() },
    h("p", { role: "status" }, `${reason} Tap or click each eye, then search.`),
    sheet(sketch, eyeMarkers({ index, places, ...held })),
    h(
      "div",
      { class: "actions" },
      button("Search with these eyes", () => use(state.insist), { class: "primary" }),
      (doubted || state.sketches.length > 1) && button("Use them anyway", () => use(true)),
      !refused && quietButton("Back to the candidates", () => update({ pointing: null })),
    ),
  );
}

function query(sketch, index) {
  const point = () => update({ pointing: { index, places: sketch.eyes ?? FIRST_PLACES } });
  const remove = () => update({ sketches: state.sketches.toSpliced(index, 1) });
  return h(
    "div",
    { key: sketch.key },
    sheet(sketch),
    note(sketch.name),
    shown(sketch) && quietButton("Point out the eyes", point),
    state.sketches.length > 1 && quietButton("Remove", remove, { "aria-label": `Remove ${sketch.name}` }),
  );
}

function results() {
  const { verdict, stands_out: standsOut, notes = [], matches = [] } = found() ?? {};
  const add = () => pick((files) => setSketches(state.sketches, files), { multiple: true });
  return h(
    "div",
    { key: "results", class: "found" },
    h("div", { class: "queries" }, state.sketches.map(query), quietButton("Add a sketch of the same person", add)),
    h(
      "div",
      {},
      verdict && h("p", { class: standsOut ? "verdict stands-out" : "verdict" }, verdict),
      h(
        "div",
        {},
        notes.map((text) => note(text)),
      ),
      h("ol", { id: "matches", class: "cards", "aria-label": "Candidates, best first" }, matches.map(card)),
    ),
  );
}

export const fileName = (path) => path.split(/[\\/]/).pop();

/** `chance`, as how often a stranger does as well. */
export function inWords(chance) {
  if (chance > 0.5) return "A stranger usually scores as high.";
  const searches =
    chance < 0.001 ? "under 1 search in 1,000" : `about 1 search in ${Number(Math.round(1 / chance).toPrecision(2))}`;
  return `A stranger scores as high in ${searches}.`;
}

function card({ photo, chance, thumbnail }, index) {
  const enlarge = () => update({ dialog: { name: "candidate", index } });
  return h(
    "li",
    {},
    button(h("img", { src: thumbnail, alt: "" }), enlarge, {
      class: "sheet",
      "aria-label": `Enlarge candidate ${index + 1}`,
    }),
    h("b", {}, `${index + 1}. ${fileName(photo)}`),
    note(inWords(chance)),
  );
}
