// The same photo drawn by several methods, one after another, each with its default settings.
import { drawLive } from "./api.js";
import { values } from "./controls.js";
import { $, choice, element, fillFieldset } from "./dom.js";

const AT_FIRST = 3;

export class Comparison {
  #cards = new Map(); // the finished ones, by method
  #drawnFrom = {};
  #summaries;
  #onUse;

  constructor(methods, onChange, onUse) {
    this.#summaries = new Map(methods.map(({ name, summary }) => [name, summary]));
    this.#onUse = onUse;
    $("compared").addEventListener("change", onChange);
  }

  get #chosen() {
    return values($("compared"))
      .filter(([, checked]) => checked === "true")
      .map(([name]) => name);
  }

  /** `watch(method, image)` gives the listeners for one method's events. */
  async draw(file, style, fields, signal, watch) {
    if (style !== this.#drawnFrom.style) this.#offer(style.methods);
    const recipe = JSON.stringify(fields);
    if (file !== this.#drawnFrom.file || recipe !== this.#drawnFrom.recipe) this.#cards.clear();
    this.#drawnFrom = { file, style, recipe };
    const cards = this.#chosen.map((method) => [method, this.#cards.get(method) ?? this.#card(method)]);
    $("cards").replaceChildren(...cards.map(([, card]) => card));
    for (const [method, card] of cards) {
      if (this.#cards.has(method)) continue;
      const [image, note] = [card.querySelector("img"), card.querySelector(".note")];
      try {
        const asked = [["photo", file], ["method", method], ...fields];
        const { sketch, seconds } = await drawLive(asked, signal, watch(method, image));
        image.src = sketch;
        note.textContent = `${seconds.toFixed(1)} s`;
        this.#cards.set(method, card);
      } catch (error) {
        signal.throwIfAborted();
        card.append(element("p", { class: "note", role: "alert" }, `Not drawn: ${error.message}.`));
      }
    }
  }

  #offer(methods) {
    const kept = this.#chosen.filter((name) => methods.includes(name));
    const chosen = kept.length > 1 ? kept : methods.slice(0, AT_FIRST);
    fillFieldset($("compared"), methods.map((name) => choice("checkbox", name, name, chosen.includes(name), name)));
  }

  #card(method) {
    const use = element("button", { type: "button", class: "quiet", "aria-label": `Use ${method}` }, "Use");
    use.addEventListener("click", () => this.#onUse(method));
    return element(
      "div",
      {},
      element("div", { class: "sheet" }, element("img", { alt: `Drawn by ${method}` })),
      element("div", { class: "caption" }, element("b", {}, method), element("span", { class: "note" }), use),
      element("p", { class: "note" }, this.#summaries.get(method)),
    );
  }
}
