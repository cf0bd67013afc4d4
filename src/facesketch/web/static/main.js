import { Latest, drawLive, getJson, samplePhoto } from "./api.js";
import { $, clearProblem, showProblem } from "./dom.js";
import { DrawView } from "./draw.js";
import { listenForPictures } from "./intake.js";
import { SearchView } from "./search.js";

const illustrating = new Latest();
const currentView = () => (location.hash === "#search" ? "search" : "draw");

function showView() {
  for (const name of ["draw", "search"]) {
    $(`${name}-view`).hidden = name !== currentView();
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === currentView() ? "page" : null;
  }
  clearProblem();
}

async function load() {
  const paths = ["styles", "methods", "options", "galleries"];
  const [styles, methods, { options, limits }, galleries] = await Promise.all(
    paths.map((path) => getJson(`api/${path}`)),
  );
  return { limits, draw: new DrawView({ styles, methods, options }), search: new SearchView(galleries) };
}

async function open(file) {
  const { limits, ...views } = await loaded;
  if (file.size > limits.upload_bytes) {
    showProblem(`${file.name} is past this server’s limit of ${limits.upload_bytes / 1e6} MB.`);
    return;
  }
  if (currentView() === "draw") illustrating.cancel();
  views[currentView()].open(file);
}

/** The welcome's picture is drawn by this very server. */
async function illustrate() {
  const signal = illustrating.start();
  const photo = (event) => ($("sample-photo").src = event.photo);
  $("sample-sketch").src = (await drawLive([["photo", await samplePhoto()]], signal, { photo })).sketch;
}

const report = (error) => showProblem(`The page cannot start: ${error.message}.`);
const loaded = load();
loaded.catch(report);
listenForPictures((file) => open(file).catch(report));
$("sample").addEventListener("click", () => samplePhoto().then(open).catch(report));
$("problem").querySelector("button").addEventListener("click", clearProblem);
window.addEventListener("hashchange", showView);
showView();
illustrate().catch(() => (document.querySelector(".prints").hidden = true));
