// Files that the server keeps under an id. Each is read from the disk once, and sent again if the server
// has let it go.
import { fileOf, json, post } from "./api.js";
import { server, state } from "./state.js";

const KINDS = {
  photo: { path: "api/photos", field: "photo" },
  sketch: { path: "api/gallery/sketch", field: "sketch" },
  style: { path: "api/style/build", field: "drawing" },
};
const GONE = 410;
const contents = new Map(); // by key

export async function upload(kind, files) {
  const { upload_bytes: limit } = server.limits;
  const name = files.length > 1 ? `${files.length} drawings` : files[0].name;
  if (files.reduce((sum, { size }) => sum + size, 0) > limit) {
    throw new Error(`Cannot send ${name}: this server’s limit is ${limit / 1e6} MB.`);
  }
  const copy = async (file) => new File([await file.arrayBuffer()], file.name);
  const copies = await Promise.all(files.map(copy)).catch(() => {
    throw new Error(`Cannot read ${name}. A folder cannot be opened; choose the files in it.`);
  });
  const key = crypto.getRandomValues(new Uint32Array(2)).join();
  contents.set(key, copies);
  return { kind, key, name };
}

/** The field that stands for an upload. */
export const named = ({ kind, key }) => [`${kind}_id`, { kind, key }];

/** Sees that the server has an upload, and returns what it says about it. */
export async function send({ kind, key }, signal) {
  const { path, field } = KINDS[kind];
  if (state.ids[key]) {
    try {
      return await post(path, [[`${kind}_id`, state.ids[key]]], signal).then(json);
    } catch (error) {
      if (error.status !== GONE) throw error;
    }
  }
  if (!contents.has(key)) throw new Error("the server no longer holds it; choose it again");
  const answer = await post(
    path,
    contents.get(key).map((file) => [field, file]),
    signal,
  ).then(json);
  state.ids[key] = answer.id;
  return answer;
}

/** Posts fields whose values may be uploads, from `named`, or files as `{ dataUrl }`. */
export async function postWithUploads(path, fields, signal) {
  const sendable = (value) => (value.key ? state.ids[value.key] : value.dataUrl ? fileOf(value.dataUrl) : value);
  const attempt = () =>
    post(
      path,
      fields.map(([name, value]) => [name, sendable(value)]),
      signal,
    );
  try {
    return await attempt();
  } catch (error) {
    if (error.status !== GONE) throw error;
    for (const [, value] of fields) if (value.key) await send(value, signal);
    return attempt();
  }
}

/** Drops the uploads that the state no longer mentions, here and on the server. */
export function forgetUnused() {
  const awaited = state.downloads.flatMap(({ fields }) => fields.map(([, value]) => value));
  const used = new Set([state.photo, state.ownStyle, ...state.sketches, ...awaited].map((each) => each?.key));
  for (const key of new Set([...contents.keys(), ...Object.keys(state.ids)]).difference(used)) {
    if (state.ids[key]) post("api/forget", [["id", state.ids[key]]]).catch(() => {}); // it expires anyway
    delete state.ids[key];
    contents.delete(key);
  }
}
