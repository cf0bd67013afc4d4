// The print, pixel for pixel, in a window that is scrolled or dragged.
import { dialog, note, status } from "./controls.js";
import { h } from "./dom.js";
import { resultOf } from "./jobs.js";
import { printJob, printSize } from "./recipe.js";

export function zoom({ place: [x, y] }) {
  const job = printJob();
  const print = resultOf(job);
  function onload({ target: image }) {
    const pane = image.parentElement;
    image.style.width = `${image.naturalWidth / devicePixelRatio}px`;
    pane.scrollTo(x * image.width - pane.clientWidth / 2, y * image.height - pane.clientHeight / 2);
    pane.focus();
  }
  function onpointermove({ currentTarget: pane, pointerType, buttons, movementX, movementY }) {
    if (pointerType === "mouse" && buttons) pane.scrollBy(-movementX, -movementY);
  }
  const picture = print ? h("img", { src: print.sketch, alt: "The print at full size", onload }) : status([job]);
  const { paper, dpi, size } = printSize();
  const about = note(paper ? `${paper} at ${dpi || 300} dpi` : `${size} pixels high`);
  return dialog("The print, close up", about, h("div", { class: "pane", tabindex: 0, onpointermove }, picture));
}
