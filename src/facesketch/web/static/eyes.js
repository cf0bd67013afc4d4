// Two markers on a sketch, for the user to put on its eyes: by tapping, dragging or the arrow keys.
// Places are fractions of the sketch's width and height.
import { h, percent, placeOn } from "./dom.js";
import { update } from "./state.js";

export const FIRST_PLACES = [
  [0.38, 0.45],
  [0.62, 0.45],
];
const NAMES = ["One eye", "The other eye"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [STEP, LONG_STEP] = [0.004, 0.04];

/** `moved` is the marker that was placed last; taps place the two in turn. */
export function eyeMarkers({ index, places, moved = 1 }) {
  function move(eye, place) {
    const inside = place.map((fraction) => Math.min(Math.max(fraction, 0), 1));
    update({ pointing: { index, places: places.with(eye, inside), moved: eye } });
  }
  function onpointerdown(event) {
    const surface = event.currentTarget;
    const pressed = [...surface.children].indexOf(event.target);
    surface.setPointerCapture(event.pointerId);
    move(pressed < 0 ? 1 - moved : pressed, placeOn(surface, event));
  }
  function onpointermove(event) {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) move(moved, placeOn(event.currentTarget, event));
  }
  function marker(place, eye) {
    function onkeydown(event) {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      move(
        eye,
        place.map((fraction, axis) => fraction + (event.shiftKey ? LONG_STEP : STEP) * ARROWS[event.key][axis]),
      );
    }
    const style = { left: percent(place[0]), top: percent(place[1]) };
    return h("button", { type: "button", "aria-label": `${NAMES[eye]}; arrow keys move it`, style, onkeydown });
  }
  return h("div", { id: "eyes", onpointerdown, onpointermove }, places.map(marker));
}
