// All that the user has chosen. Both the page and its requests follow from this, and from nothing else.

const STORED = "facesketch";

export const state = {
  problem: null,
  ids: {}, // the server's, by the keys of uploads

  photo: null, // an upload
  people: null, // numbers of faces, or "none"; by default the largest face
  masks: {}, // mended ones as data URLs, by the choice of faces
  style: null, // a name, or the key of `ownStyle`; by default the server's first
  ownStyle: null, // an upload
  method: null, // by default the style's own
  settings: {}, // by method
  options: {}, // those that differ from their defaults
  output: { format: "png", paper: "", size: "", dpi: "" },
  layout: matchMedia("(max-width: 600px)").matches ? "slider" : "pair",
  split: 50,
  compared: null, // methods; by default the style's first few
  unfolded: {}, // the panel's sections

  sketches: [], // uploads, each with its `eyes` once they are given
  gallery: null,
  byFolder: false,
  insist: false,

  ...restored(),
  watching: false,
  pointing: null, // the index of a sketch, and the markers' places on it
  dialog: null,
  downloads: [],
};

/** What the server offers: styles, galleries, options, papers, colours and limits. */
export const server = {};

let refresh = () => {};
export const onUpdate = (listener) => (refresh = listener);

/** `typing` marks a change that the next may follow at once, so that no request starts for it yet. */
export function update(changes = {}, { typing = false } = {}) {
  Object.assign(state, changes);
  refresh(typing);
}

export const updateIn = (part, changes, manner) => update({ [part]: { ...state[part], ...changes } }, manner);

// A tab that is left or reloaded comes back as it was. A browser may refuse storage; only that is lost then.
function restored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORED));
  } catch {
    return null;
  }
}

addEventListener("pagehide", () => {
  try {
    sessionStorage.setItem(STORED, JSON.stringify({ ...state, problem: null }));
  } catch {}
});
