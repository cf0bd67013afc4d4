// The first view. Its picture is drawn by this very server.
import { events, get, post } from "./api.js";
import { button, note, quietButton } from "./controls.js";
import { h } from "./dom.js";
import { hand, openCamera, pick } from "./intake.js";
import { recordOf } from "./jobs.js";
import { server, update } from "./state.js";
import { openPhoto } from "./workspace.js";

const samplePhoto = async () => new File([await (await get("sample.jpg")).blob()], "sample.jpg");

export const sampleJob = {
  key: "sample",
  async run(signal, report) {
    const response = await post("api/draw/live", [["photo", await samplePhoto()]], signal);
    return events(response, ({ photo }) => photo && report({ photo }));
  },
};

function openSample() {
  samplePhoto().then(
    (file) => hand(openPhoto, [file]),
    ({ message }) => update({ problem: `Cannot open the sample: ${message}.` }),
  );
}

export function welcome() {
  const { status, photo, result } = recordOf(sampleJob);
  const minutes = Math.ceil(server.limits.kept_seconds / 60);
  const invitation = h(
    "div",
    {},
    h("h1", {}, "Your portrait, ", h("em", {}, "in pencil.")),
    h(
      "p",
      { class: "lead" },
      "Drop or paste a photo anywhere on this page, pick a look, and download a drawing to frame.",
    ),
    h(
      "div",
      { class: "actions" },
      button("Choose a photo", () => pick(openPhoto), { class: "primary" }),
      button("Take a photo", () => openCamera(openPhoto)),
      quietButton("Try a sample", openSample),
    ),
    note(
      `Photos go only to the machine that serves this page. It holds them in memory alone, and forgets them ${minutes} minutes after their last use.`,
    ),
  );
  const prints = h(
    "div",
    { class: "prints", "aria-hidden": "true" },
    h("div", {}, h("img", { src: photo, alt: "", title: "Eileen Collins, by NASA" })),
    h("div", {}, h("img", { id: "sample-sketch", src: result?.sketch, alt: "" })),
  );
  return h("section", { key: "welcome", class: "welcome" }, invitation, status !== "failed" && prints);
}
