const $ = (selector) => document.querySelector(selector);

const WORDING = {
  identify: {
    ask: "Which sketch shows this person?",
    explain:
      "You will see a photo and five sketches. Choose that person's sketch, as fast as you can without guessing. Each person has a name: try to remember it.",
  },
  attractiveness: {
    ask: "How attractive is this sketch?",
    explain: "Say how attractive each sketch is as a drawing. Take another look at the names, too.",
  },
  recall: {
    ask: "Who is this?",
    explain: "You will see the sketches without their names. Choose the name that you remember, or guess.",
  },
  structure: {
    ask: "How well does the sketch keep the structure of the face?",
    explain: "Compare the shapes in each sketch with those in the photo, and rate it from 1 to 9.",
    scale: "1 is not at all, and 9 is perfectly.",
  },
  style: {
    ask: "How close is the sketch to the artist's style?",
    explain: "Compare the strokes and shading of each sketch with the artist's, and rate it from 1 to 9.",
    scale: "1 is not at all, and 9 is perfectly.",
  },
};

const [UNKNOWN_CODE, ANSWERED] = [404, 409];
const UNREACHABLE = "The study cannot be reached. Your earlier answers are kept.";
const NO_TOKEN = "This browser needs the study's link again. Open it in a new tab, and then try again here.";

const clicked = (button) => new Promise((resolve) => (button.onclick = resolve));

function showProblem(text, canRetry = false) {
  $("#problem").hidden = !text;
  $("#problem p").textContent = text;
  $("#retry").hidden = !canRetry;
}

// Returns the answer once there is one; each failure is shown, with a button that tries again.
// `signal` ends it, and all that waits for it, when the page turns to another participant.
async function post(path, body, signal) {
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  };
  for (;;) {
    const response = await fetch(`api/${path}`, request).catch(() => null);
    const answer = await (response?.status === 204 ? {} : response?.json().catch(() => null));
    signal.throwIfAborted();
    // A question can be answered already: in another tab, or by a request whose reply was lost.
    if (answer && (response.ok || response.status === ANSWERED)) return answer;
    const text = response?.status === 401 ? NO_TOKEN : answer?.detail ? `Sorry: ${answer.detail}.` : UNREACHABLE;
    if (answer && response.status === UNKNOWN_CODE) throw new Error(text);
    showProblem(text, true);
    $("#retry").focus();
    await clicked($("#retry"));
    showProblem("");
  }
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function reveal(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  showProblem("");
}

function notice(title, text, last) {
  $("#notice h1").textContent = title;
  $("#notice p").textContent = text;
  $("#begin").hidden = last;
  $("#leave").hidden = !last;
  reveal("notice");
}

async function explain(wording) {
  notice(wording.ask, wording.explain, false);
  $("#begin").focus();
  await clicked($("#begin"));
}

// Returns the choice and its time. The clock starts when the pictures are on the screen.
async function ask(turn, signal) {
  const section = $("#question");
  section.hidden = true;
  $("#question h1").textContent = WORDING[turn.kind].ask;
  $("#scale").textContent = WORDING[turn.kind].scale ?? "";
  Object.assign($("progress"), { max: turn.count, value: turn.number - 1 });
  const figures = turn.shown.map(([caption, src]) =>
    element("figure", {}, element("img", { src, alt: caption || "A sketch" }), element("figcaption", {}, caption)),
  );
  const buttons = turn.choices.map(({ text, picture }, index) =>
    element("button", {}, text ?? element("img", { src: picture, alt: `Sketch ${index + 1}` })),
  );
  $("#shown").replaceChildren(...figures);
  $("#choices").replaceChildren(...buttons);
  await Promise.all([...section.querySelectorAll("img")].map((image) => image.decode()));
  signal.throwIfAborted();
  reveal("question");
  $("#question h1").focus();
  const start = performance.now();
  const choice = await new Promise((resolve) =>
    buttons.forEach((button, index) => {
      // The second half of a double click belongs to the question before.
      button.onclick = (event) => event.detail > 1 || resolve(index);
    }),
  );
  buttons.forEach((button) => (button.disabled = true));
  return { choice, seconds: (performance.now() - start) / 1000 };
}

async function takePart(code, signal) {
  let turn = await post("next", { code }, signal);
  $("#code").textContent = code;
  $("footer").hidden = false;
  for (let kind = null; turn.choices; turn = await post("next", { code }, signal)) {
    if (turn.kind !== kind) await explain(WORDING[(kind = turn.kind)]);
    await post("answer", { code, position: turn.position, ...(await ask(turn, signal)) }, signal);
  }
  const later = () => new Date(turn.opens * 1000).toLocaleString([], { dateStyle: "full", timeStyle: "short" });
  if (turn.kind === "wait")
    notice("Thank you", `Please come back with your code after ${later()}, for a short second visit.`, true);
  else notice("Thank you", "That was the last question.", true);
}

// The address alone says who is taking part.
let visit = new AbortController();

async function followAddress() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const code = location.hash.slice(1).toUpperCase();
  $("footer").hidden = true;
  $("#join").reset();
  $("#join button").disabled = false;
  reveal(code ? null : "welcome");
  if (!code) return;
  await takePart(code, signal).catch((error) => {
    if (signal.aborted) return;
    history.replaceState(null, "", "#");
    reveal("welcome");
    showProblem(error.message);
  });
}

$("#join").onsubmit = (event) => {
  event.preventDefault();
  $("#join button").disabled = true;
  const artistic = new FormData(event.target).get("artistic") === "yes";
  post("join", { artistic }, visit.signal).then(
    ({ code }) => (location.hash = code),
    () => {},
  );
};
$("#return").onsubmit = (event) => {
  event.preventDefault();
  location.hash = new FormData(event.target).get("code").trim();
  event.target.reset(); // the next person at this browser must not see the code
};
addEventListener("hashchange", followAddress);
followAddress();
