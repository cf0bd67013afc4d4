// The search view: a sketch in, a gallery's likeliest photos out.
import { Latest, postJson } from "./api.js";
import { $, clearProblem, element, showFile, showProblem } from "./dom.js";

export class SearchView {
  #file;
  #searching = new Latest();

  constructor(galleries) {
    $(galleries.length ? "search-tools" : "no-gallery").hidden = false;
    $("gallery").replaceChildren(...galleries.map((name) => element("option", { value: name }, name)));
    $("gallery").hidden = galleries.length < 2;
    $("gallery").addEventListener("change", () => this.#file && this.open(this.#file));
  }

  async open(file) {
    this.#file = file;
    const signal = this.#searching.start();
    clearProblem();
    showFile($("query"), file);
    $("found").hidden = false;
    $("matches").replaceChildren();
    $("search-status").textContent = "Searching…";
    try {
      const fields = [["sketch", file], ["gallery", $("gallery").value]];
      const { gallery, matches } = await postJson("api/gallery/search", fields, signal);
      $("matches").replaceChildren(...matches.map(card));
      $("search-status").textContent = matches.length ? `The best matches in ${gallery}.` : `${gallery} is empty.`;
    } catch (error) {
      if (signal.aborted) return;
      $("search-status").textContent = "";
      showProblem(`Cannot search for ${file.name}: ${error.message}.`);
    }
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
