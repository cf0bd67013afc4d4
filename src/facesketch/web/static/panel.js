// The panel of choices beside the sketch: face, style, options, method and its settings.
import { control, values } from "./controls.js";
import { $, choice, element, fillFieldset } from "./dom.js";

const RARE_OPTIONS = ["aligned", "seed"];
const STARTING_VALUES = { size: 1000 }; // a phone photo's own height would make every change slow
const TITLES = { size: "height, px" };
const SETTING = "set-";

export class Panel {
  #styles;
  #methods;
  #methodChosen = false; // until then, each style brings its own

  constructor({ styles, methods, options }, onChange) {
    this.#styles = styles;
    this.#methods = methods;
    const tiles = styles.map(({ name }, index) => tile("style", name, index === 0, element("img", { alt: "" }), name));
    fillFieldset($("styles"), tiles);
    for (const [name, schema] of Object.entries(options)) {
      if (name === "face") continue; // chosen from pictures
      $(RARE_OPTIONS.includes(name) ? "rare-options" : "options").append(
        control(name, schema, { value: STARTING_VALUES[name], title: TITLES[name] }),
      );
    }
    this.#showStyle();
    $("panel").addEventListener("submit", (event) => event.preventDefault());
    $("panel").addEventListener("change", ({ target }) => {
      if (target.name === "style") this.#showStyle();
      if (target.name === "method") this.chooseMethod(target.value);
      this.#keepFrameAndFaceInStep(target);
      onChange(target.name);
    });
  }

  get style() {
    return this.#styles.find(({ name }) => name === $("styles").querySelector(":checked").value);
  }

  /** The fields that do not depend on the method. */
  get commonFields() {
    return ["faces", "styles", "options", "rare-options"].flatMap((id) => values($(id)));
  }

  get fields() {
    const sets = values($("settings")).map(([name, value]) => ["set", `${name.slice(SETTING.length)}=${value}`]);
    return [...this.commonFields, ["method", $("method").value], ...sets];
  }

  chooseMethod(name) {
    this.#methodChosen = true;
    this.#showMethod(name);
  }

  forgetPhoto() {
    fillFieldset($("faces"), []);
    $("faces").hidden = true;
    this.showPreviews({});
  }

  showFaces({ faces, largest }) {
    if (faces.length < 2 || !$("faces").hidden) return;
    const tiles = faces.map((src, index) =>
      tile("face", index + 1, index + 1 === largest, element("img", { src, alt: "Face" }), String(index + 1)),
    );
    fillFieldset($("faces"), [...tiles, tile("face", "all", false, String(faces.length), "All")]);
    $("faces").hidden = false;
  }

  showPreviews(previews) {
    for (const input of $("styles").querySelectorAll("input")) {
      const image = input.parentElement.querySelector("img");
      if (Object.hasOwn(previews, input.value)) image.src = previews[input.value];
      else image.removeAttribute("src");
    }
  }

  #showStyle() {
    const { description, licence, method, methods } = this.style;
    const current = $("method").value;
    $("style-note").textContent = `${description.replace(/([^.])$/, "$1.")} Licence: ${licence}`;
    $("method").replaceChildren(...methods.map((name) => element("option", {}, name)));
    const next = this.#methodChosen && methods.includes(current) ? current : method;
    if (next === current) $("method").value = next;
    else this.#showMethod(next);
  }

  #showMethod(name) {
    const { summary = "", settings = {} } = this.#methods.find((method) => method.name === name) ?? {};
    $("method").value = name;
    $("method-note").textContent = summary;
    const controls = Object.entries(settings).map(([key, schema]) => control(key, schema, { prefix: SETTING }));
    $("settings").replaceChildren(...controls);
  }

  /** Everyone in a group fits only in the photo's own frame. */
  #keepFrameAndFaceInStep(changed) {
    const { face, frame } = $("panel").elements;
    if (face?.value !== "all") return;
    if (changed.name === "face") frame.value = "photo";
    else if (frame.value !== "photo") $("faces").querySelector("[checked]").checked = true;
  }
}

function tile(name, value, checked, picture, caption) {
  return choice("radio", name, value, checked, element("i", {}, picture), caption);
}
