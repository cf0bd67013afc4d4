// A sketch and one candidate, enlarged side by side, with the faces that were compared marked.
import { json } from "./api.js";
import { button, dialog, note } from "./controls.js";
import { h, percent } from "./dom.js";
import { recordOf, request } from "./jobs.js";
import { fileName, found, gallery, inWords, shown } from "./search.js";
import { state, updateIn } from "./state.js";

const photoJob = ({ photo }) =>
  request(
    "api/gallery/photo",
    [
      ["gallery", gallery()],
      ["photo", photo],
    ],
    json,
  );

export const candidateJobs = () =>
  state.dialog?.name === "candidate" ? [photoJob(found().matches[state.dialog.index])] : [];

function marked({ picture, width, height }, box, alt) {
  const [left, top, right, bottom] = box?.map((place, at) => place / (at % 2 ? height : width)) ?? [];
  const style = { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) };
  const mark = box && h("i", { class: "mark", role: "img", "aria-label": "The face that was compared", style });
  const fitted = h(
    "div",
    { class: "fitted", style: { "--shape": width / height } },
    h("img", { src: picture, alt }),
    mark,
  );
  return h("div", { class: "pane" }, fitted);
}

export function candidate({ index }) {
  const { matches, boxes } = found();
  const match = matches[index];
  const { result: whole, error } = recordOf(photoJob(match));
  const step = (text, by) =>
    button(text, () => updateIn("dialog", { index: index + by }), { disabled: !matches[index + by] });
  const sketches = state.sketches.map((sketch, at) => marked(shown(sketch), boxes[at], `The sketch ${sketch.name}`));
  const photo = marked(
    whole ?? { picture: match.thumbnail, width: 4, height: 5 },
    whole && match.box,
    fileName(match.photo),
  );
  const facts = h(
    "footer",
    {},
    h("b", {}, `${index + 1}. `, h("code", {}, match.photo)),
    h("p", {}, `${inWords(match.chance)} Face ${match.face} from the left, score ${match.score.toFixed(3)}.`),
    match.photos > 1 && note(`The best of ${match.photos} photos in this folder.`),
    error && note(`Only the stored thumbnail can be shown: ${error.message}.`),
  );
  const pair = h("div", { class: "pair" }, h("div", { class: "pair" }, sketches), photo);
  return dialog("Sketch and candidate", [step("Previous", -1), step("Next", 1)], pair, facts);
}
