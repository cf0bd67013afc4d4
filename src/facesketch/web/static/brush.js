// Mending the mask. The canvas is the mask itself, white on the subject, and veils the rest of the photo.
import { button, closeDialog, control, dialog, note, quietButton, segments, status } from "./controls.js";
import { $, h, percent, placeOn } from "./dom.js";
import { resultOf } from "./jobs.js";
import { face, maskJob, photo } from "./recipe.js";
import { state, update, updateIn } from "./state.js";

const INKS = { white: "Brush in", black: "Brush out" };
const WIDTH = { type: "number", minimum: 0.05, maximum: 1, default: 0.3 };
const WIDEST = 0.15; // of the picture's longer side

/** Each of `strokes` has an ink, a width and its places. They lie over the mended mask, or else the found one. */
export function brush({ ink = "white", width = WIDTH.default, strokes = [], afresh = false }) {
  const found = resultOf(maskJob());
  if (!found) return dialog("Mend the mask", null, h("div", { class: "pane" }, status([maskJob()])));
  const mended = !afresh && state.masks[face()];
  const change = (changes) => {
    updateIn("dialog", changes);
    paint();
  };
  function apply() {
    const mask = strokes.length ? $("mask").toDataURL() : mended;
    closeDialog();
    update({ masks: { ...state.masks, [face()]: mask }, dialog: null });
  }
  function onpointerdown(event) {
    event.target.setPointerCapture(event.pointerId);
    change({ strokes: [...strokes, { ink, width, places: [placeOn(event.target, event)] }] });
  }
  function onpointermove(event) {
    const place = placeOn(event.target, event);
    Object.assign($("tip").style, { left: percent(place[0]), top: percent(place[1]) });
    if (!event.target.hasPointerCapture(event.pointerId)) return;
    const last = strokes.at(-1);
    change({ strokes: strokes.with(-1, { ...last, places: [...last.places, place] }) });
  }
  const tools = [
    segments("Brush", INKS, ink, (chosen) => change({ ink: chosen })),
    control("Size", WIDTH, width, (chosen) => change({ width: chosen })),
    quietButton("Undo", () => change({ strokes: strokes.slice(0, -1) }), { disabled: !strokes.length }),
    quietButton("Start over", () => change({ strokes: [], afresh: true })),
    button("Apply", apply, { class: "primary" }),
  ];
  const shape = found.width / found.height;
  const surface = h(
    "div",
    { class: "fitted", style: { "--shape": shape } },
    h("img", { src: photo().picture, alt: "Your photo" }),
    h("img", { id: "unmended", src: mended || found.mask, hidden: true, onload: paint }),
    h("canvas", { id: "mask", width: found.width, height: found.height, onpointerdown, onpointermove }),
    h("i", { id: "tip", style: { width: percent((width * WIDEST) / Math.min(shape, 1)) } }),
  );
  return dialog("Mend the mask", tools, h("div", { class: "pane" }, surface), note("What is blue is left out."));
}

function paint() {
  const { width, height } = $("mask");
  const context = $("mask").getContext("2d");
  context.drawImage($("unmended"), 0, 0, width, height);
  context.lineCap = context.lineJoin = "round";
  for (const stroke of state.dialog.strokes ?? []) {
    context.strokeStyle = stroke.ink;
    context.lineWidth = stroke.width * WIDEST * Math.max(width, height);
    context.beginPath();
    const [[startX, startY]] = stroke.places;
    context.moveTo(startX * width - 0.1, startY * height); // a tap has no length, and would leave no mark
    for (const [x, y] of stroke.places) context.lineTo(x * width, y * height);
    context.stroke();
  }
}
