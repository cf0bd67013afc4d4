// The search view: a sketch in, a gallery's likeliest photos out.
import { Latest, postJson } from "./api.js";
import { $, clearProblem, element, showProblem } from "./dom.js";
import { Eyes } from "./eyes.js";

export class SearchView {
  #file;
  #shown; // the sketch as the server sees it, since a browser cannot show every format
  #givenEyes = "";
  #eyes = new Eyes();
  #searching = new Latest();

  constructor(galleries) {
    $(galleries.length ? "search-tools" : "no-gallery").hidden = false;
    $("gallery").replaceChildren(...galleries.map((name) => element("option", { value: name }, name)));
    $("gallery").hidden = galleries.length < 2;
    $("gallery").addEventListener("change", () => this.#file && this.#search());
    $("point").addEventListener("click", () => this.#point("Tap or click each eye, then search."));
    $("pointed").addEventListener("click", () => {
      this.#givenEyes = this.#eyes.inPixels(this.#shown);
      this.#search();
    });
  }

  open(file) {
    [this.#file, this.#shown, this.#givenEyes] = [file, null, ""];
    this.#eyes.reset();
    $("found").hidden = true;
    this.#search();
  }

  async #search() {
    const signal = this.#searching.start();
    const sketch = ["sketch", this.#file];
    clearProblem();
    this.#showPointing(false);
    $("matches").replaceChildren();
    $("search-status").textContent = "Searching…";
    try {
      this.#shown ??= await postJson("api/gallery/sketch", [sketch], signal);
      $("query").src = this.#shown.picture;
      $("found").style.setProperty("--shape", this.#shown.width / this.#shown.height);
      $("found").hidden = false;
      const fields = [sketch, ["gallery", $("gallery").value], ["eyes", this.#givenEyes]];
      const { gallery, matches } = await postJson("api/gallery/search", fields, signal);
      $("matches").replaceChildren(...matches.map(card));
      $("search-status").textContent = matches.length ? `Candidates from ${gallery}.` : `${gallery} is empty.`;
    } catch (error) {
      if (signal.aborted) return;
      $("search-status").textContent = "";
      if (error.cause !== "NoFaceError") showProblem(`Cannot search for ${this.#file.name}: ${error.message}.`);
      else if (this.#givenEyes) this.#point("There is no face around these eyes. Move them, or choose another sketch.");
      else this.#point("No face was found. Tap or click each eye, then search.");
    }
  }

  #point(advice) {
    this.#searching.cancel();
    $("search-status").textContent = advice;
    this.#showPointing(true);
    $("eyes").firstElementChild.focus({ preventScroll: true });
    $("search-status").scrollIntoView();
  }

  #showPointing(pointing) {
    $("found").classList.toggle("pointing", pointing);
    $("eyes").hidden = $("pointed").hidden = !pointing;
    $("matches").hidden = $("point").hidden = pointing;
  }
}

function card({ photo, score, thumbnail }, index) {
  const name = element("b", { title: photo }, `${index + 1}. ${photo.split(/[\\/]/).pop()}`);
  return element(
    "li",
    {},
    element("div", { class: "sheet" }, element("img", { src: thumbnail, alt: photo })),
    element("div", { class: "caption" }, name, element("span", { class: "note", title: "Score" }, score.toFixed(3))),
  );
}
