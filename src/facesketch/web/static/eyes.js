// Two markers on the sketch, for the user to put on its eyes: by tapping, dragging or the arrow keys.
import { $ } from "./dom.js";

const AT_FIRST = [[0.38, 0.45], [0.62, 0.45]];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [STEP, LONG_STEP] = [0.004, 0.04];

export class Eyes {
  #markers = [...$("eyes").children];
  #places = []; // as fractions of the sketch's width and height
  #next = 0; // taps place the two in turn

  constructor() {
    const surface = $("eyes");
    let held;
    const follow = ({ clientX, clientY }) => {
      const { left, top, width, height } = surface.getBoundingClientRect();
      this.#place(held, (clientX - left) / width, (clientY - top) / height);
    };
    surface.addEventListener("pointerdown", (event) => {
      held = event.target === surface ? this.#next : this.#markers.indexOf(event.target);
      this.#next = 1 - held;
      surface.setPointerCapture(event.pointerId);
      follow(event);
    });
    surface.addEventListener("pointermove", (event) => surface.hasPointerCapture(event.pointerId) && follow(event));
    surface.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const index = this.#markers.indexOf(event.target);
      const step = event.shiftKey ? LONG_STEP : STEP;
      this.#place(index, ...this.#places[index].map((place, axis) => place + step * ARROWS[event.key][axis]));
    });
  }

  reset() {
    this.#next = 0;
    AT_FIRST.forEach((place, index) => this.#place(index, ...place));
  }

  /** X1,Y1,X2,Y2 in the pixels of a sketch of this size. */
  inPixels({ width, height }) {
    return this.#places.flatMap(([x, y]) => [x * width, y * height]).join();
  }

  #place(index, ...place) {
    const [x, y] = (this.#places[index] = place.map((fraction) => Math.min(Math.max(fraction, 0), 1)));
    Object.assign(this.#markers[index].style, { left: `${100 * x}%`, top: `${100 * y}%` });
  }
}
