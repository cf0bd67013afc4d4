const $ = (selector) => document.querySelector(selector);

const WORDING = {
  identify: {
    ask: "Which sketch shows this person?",
    explain: "You will see a photo and five sketches. Choose that person's sketch, as fast as you can without guessing. Each person has a name: try to remember it.",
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

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error("The study cannot be reached. Your earlier answers are kept; try again in a moment.");
  });
  if (response.status === 409) return null; // answered already, in another tab or by a request whose reply was lost
  if (!response.ok) throw new Error(`Sorry: ${(await response.json()).detail}.`);
  return response.status === 204 ? null : response.json();
}

function report(error) {
  $("#error").textContent = error.message;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function reveal(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  $("#error").textContent = "";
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
  await new Promise((resolve) => ($("#begin").onclick = resolve));
}

// Resolves once an answer is stored. The clock starts when the pictures are on the screen.
async function ask(code, turn) {
  const section = $("#question");
  section.hidden = true;
  $("#question h1").textContent = WORDING[turn.kind].ask;
  $("#scale").textContent = WORDING[turn.kind].scale ?? "";
  Object.assign($("progress"), { max: turn.count, value: turn.number - 1 });
  const figures = turn.shown.map(([caption, src]) =>
    element("figure", {}, element("img", { src, alt: caption || "A sketch" }), element("figcaption", {}, caption)));
  const buttons = turn.choices.map(({ text, picture }, index) =>
    element("button", {}, text ?? element("img", { src: picture, alt: `Sketch ${index + 1}` })));
  $("#shown").replaceChildren(...figures);
  $("#choices").replaceChildren(...buttons);
  await Promise.all([...section.querySelectorAll("img")].map((image) => image.decode()));
  reveal("question");
  $("#question h1").focus();
  const start = performance.now();
  let given; // the first click stands, also when sending it has to be tried again
  await new Promise((resolve) => buttons.forEach((button, choice) => {
    button.onclick = async (event) => {
      if (event.detail > 1) return; // the second half of a double click on the question before
      given ??= { code, position: turn.position, choice, seconds: (performance.now() - start) / 1000 };
      buttons.forEach((each) => (each.disabled = true));
      await post("answer", given).then(resolve, (error) => {
        report(error);
        button.disabled = false;
      });
    };
  }));
}

async function takePart(code) {
  let turn = await post("next", { code });
  history.replaceState(null, "", `#${code}`);
  $("#code").textContent = code;
  $("footer").hidden = false;
  for (let kind = null; turn.choices; turn = await post("next", { code })) {
    if (turn.kind !== kind) await explain(WORDING[(kind = turn.kind)]);
    await ask(code, turn);
  }
  const later = () => new Date(turn.opens * 1000).toLocaleString([], { dateStyle: "full", timeStyle: "short" });
  if (turn.kind === "wait") notice("Thank you", `Please come back with your code after ${later()}, for a short second visit.`, true);
  else notice("Thank you", "That was the last question.", true);
}

function onSubmit(form, codeFrom) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    const button = form.querySelector("button");
    button.disabled = true;
    await codeFrom(new FormData(form)).then(takePart).catch(report);
    button.disabled = false;
  };
}

onSubmit($("#join"), async (fields) => (await post("join", { artistic: fields.get("artistic") === "yes" })).code);
onSubmit($("#return"), async (fields) => fields.get("code").trim().toUpperCase());
reveal("welcome");
if (location.hash) takePart(location.hash.slice(1)).catch(report);
