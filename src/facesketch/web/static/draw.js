// The drawing view: sends the photo whenever a choice changes, and shows what comes back.
import { Latest, drawLive, postJson } from "./api.js";
import { Comparison } from "./comparison.js";
import { $, clearProblem, element, showFile, showProblem } from "./dom.js";
import { Panel } from "./panel.js";

const SETTLE_MILLISECONDS = 150; // a held arrow key changes a slider many times a second

export class DrawView {
  #panel;
  #comparison;
  #file;
  #drawing = new Latest();
  #previewing = new Latest();
  #previewed = false;
  #shownRecipe = null; // the fields of the finished sketch on the stage
  #timer;

  constructor(catalogue) {
    this.#panel = new Panel(catalogue, (name) => this.#changed(name));
    this.#comparison = new Comparison(
      catalogue.methods,
      () => this.#draw(),
      (method) => this.#use(method),
    );
    $("layout").addEventListener("change", () => this.#arrange());
    $("divider").addEventListener("input", ({ target }) => $("stage").style.setProperty("--split", `${target.value}%`));
    $("download").addEventListener("click", () => this.#download());
    $("cancel").addEventListener("click", () => this.#cancel());
    $("again").addEventListener("click", () => {
      this.#draw();
      $("cancel").focus();
    });
    if (matchMedia("(max-width: 600px)").matches) this.#layout = "slider";
  }

  open(file) {
    this.#file = file;
    this.#shownRecipe = null;
    this.#previewed = false;
    this.#previewing.cancel();
    this.#panel.forgetPhoto();
    showFile($("photo"), file);
    $("sketch").removeAttribute("src");
    const arriving = $("workspace").hidden;
    $("welcome").hidden = true;
    $("workspace").hidden = false;
    if (arriving) $("layout").querySelector(":checked").focus({ preventScroll: true, focusVisible: false });
    this.#arrange();
  }

  get #layout() {
    return $("layout").querySelector(":checked").value;
  }

  set #layout(name) {
    $("layout").querySelector(`[value=${name}]`).checked = true;
  }

  #arrange() {
    const comparing = this.#layout === "methods";
    const wasComparing = $("stage").hidden;
    $("stage").hidden = comparing;
    $("comparison").hidden = !comparing;
    $("stage").dataset.layout = this.#layout;
    if (comparing || wasComparing || !$("sketch").hasAttribute("src")) this.#draw();
  }

  #changed(name) {
    if (name === "face" || name === "aligned") this.#previewed = false;
    clearTimeout(this.#timer);
    $("download").disabled = true;
    this.#timer = setTimeout(() => this.#draw(), SETTLE_MILLISECONDS);
  }

  #use(method) {
    this.#panel.chooseMethod(method);
    this.#layout = "pair";
    $("layout").querySelector(":checked").focus();
    this.#arrange();
  }

  async #draw() {
    const signal = this.#drawing.start();
    clearProblem();
    this.#showBusy("Finding the face…");
    try {
      if (this.#layout === "methods") await this.#compare(signal);
      else await this.#drawOne(signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#showIdle("Not drawn.", { unfinished: true });
      showProblem(`Cannot draw ${this.#file.name}: ${error.message}.`);
    }
  }

  async #drawOne(signal) {
    const fields = this.#panel.fields;
    const recipe = JSON.stringify(fields);
    if (recipe === this.#shownRecipe) {
      this.#showIdle("");
    } else {
      this.#shownRecipe = null;
      $("stage").classList.add("stale");
      const listeners = this.#watch($("method").value, $("sketch"));
      const { sketch, seconds } = await drawLive([["photo", this.#file], ...fields], signal, listeners);
      $("sketch").src = sketch;
      $("stage").classList.remove("stale");
      $("stage").classList.toggle("transparent", new Map(fields).get("transparent") === "true");
      this.#shownRecipe = recipe;
      this.#showIdle(`Drawn in ${seconds.toFixed(1)} s.`);
    }
    $("download").disabled = false;
    this.#preview();
  }

  async #compare(signal) {
    const { style, commonFields } = this.#panel;
    await this.#comparison.draw(this.#file, style, commonFields, signal, (...given) => this.#watch(...given));
    signal.throwIfAborted();
    this.#showIdle("Each method draws with its default settings.");
    this.#preview();
  }

  #watch(method, image) {
    return {
      photo: (event) => {
        $("photo").src = event.photo;
        $("workspace").style.setProperty("--aspect", event.width / event.height);
        this.#panel.showFaces(event);
        this.#showBusy(`Drawing with ${method}…`);
      },
      progress: ({ stage, fraction, drawing }) => {
        const text = `${stage ?? `Drawing with ${method}`}…`;
        if ($("status").textContent !== text) $("status").textContent = text; // or a screen reader repeats it
        $("progress").value = fraction;
        if (!drawing) return;
        image.src = drawing;
        if (image === $("sketch")) $("stage").classList.remove("stale");
      },
    };
  }

  /** The styles' names stand in for previews that fail, and the next drawing asks again. */
  async #preview() {
    if (this.#previewed) return;
    this.#previewed = true;
    const signal = this.#previewing.start();
    const fields = this.#panel.commonFields.filter(([name]) => name === "face" || name === "aligned");
    try {
      this.#panel.showPreviews(await postJson("api/previews", [["photo", this.#file], ...fields], signal));
    } catch {
      if (!signal.aborted) this.#previewed = false;
    }
  }

  #cancel() {
    this.#drawing.cancel();
    this.#showIdle("Cancelled.", { unfinished: true });
    $("again").focus();
  }

  #showBusy(text) {
    $("status").textContent = text;
    $("progress").removeAttribute("value");
    $("progress").hidden = $("cancel").hidden = false;
    $("again").hidden = $("download").disabled = true;
  }

  #showIdle(text, { unfinished = false } = {}) {
    $("status").textContent = text;
    $("progress").hidden = $("cancel").hidden = true;
    $("again").hidden = !unfinished;
  }

  #download() {
    const bytes = Uint8Array.from(atob($("sketch").src.split(",")[1]), (letter) => letter.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    element("a", { href, download: `${this.#file.name.replace(/\.[^.]*$/, "")}.sketch.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
