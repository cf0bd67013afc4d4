// After every change of the state: stop the requests that it no longer needs, start those that it does,
// and draw the page.
import { get, json } from "./api.js";
import { brush } from "./brush.js";
import { candidate, candidateJobs } from "./candidate.js";
import { quietButton } from "./controls.js";
import { $, h, render } from "./dom.js";
import { listenForPictures } from "./intake.js";
import { advance, keepOnly } from "./jobs.js";
import * as recipe from "./recipe.js";
import { openSketches, search, searchJobs } from "./search.js";
import { onUpdate, server, state, update } from "./state.js";
import { forgetUnused } from "./uploads.js";
import { sampleJob, welcome } from "./welcome.js";
import { openPhoto, workspace } from "./workspace.js";
import { zoom } from "./zoom.js";

const TYPING_MILLISECONDS = 250;
const DIALOGS = { brush, candidate, zoom };
let typingTimer = null;

function view() {
  if (location.hash === "#search") return search;
  return location.hash === "#draw" && state.photo ? workspace : welcome;
}

function problem(text, action) {
  return h("div", { class: "problem" }, h("p", { role: "alert" }, text), action);
}

function refresh(typing) {
  if (typing) {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => {
      typingTimer = null;
      update();
    }, TYPING_MILLISECONDS);
  }
  const queues = [
    ...recipe.queues(),
    searchJobs(),
    candidateJobs(),
    state.downloads,
    view() === welcome ? [sampleJob] : [],
  ];
  keepOnly(queues);
  forgetUnused();
  if (!typingTimer) advance(queues);
  for (const link of document.querySelectorAll("nav [href^='#']")) {
    link.ariaCurrent = (link.hash === "#search") === (view() === search) ? "page" : null;
  }
  render(
    $("page"),
    view()(),
    state.dialog && DIALOGS[state.dialog.name](state.dialog),
    state.problem &&
      problem(
        state.problem,
        quietButton("Dismiss", () => update({ problem: null })),
      ),
  );
}

async function start() {
  const paths = ["styles", "galleries", "options"];
  const [styles, galleries, options] = await Promise.all(paths.map((path) => get(`api/${path}`).then(json)));
  Object.assign(server, { styles, galleries, ...options });
  onUpdate(refresh);
  addEventListener("hashchange", () => update({ problem: null, dialog: null }));
  update();
}

const started = start();
started.catch(({ message }) => {
  render(
    $("page"),
    problem(
      `The page cannot start: ${message}.`,
      quietButton("Try again", () => location.reload()),
    ),
  );
});
listenForPictures(async (files) => {
  await started;
  await (view() === search ? openSketches : openPhoto)(files);
});
