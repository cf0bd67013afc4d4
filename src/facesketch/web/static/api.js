// Calls to the server. A failure is an Error whose message can be shown as it is.

const UNREACHABLE = "the server cannot be reached; check that facesketch serve is still running";

const refusal = (message, about) => Object.assign(new Error(message), about);

export async function get(path, options = {}) {
  const response = await fetch(path, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const { status } = response;
  const { detail, kind } = await response.json().catch(() => ({}));
  throw refusal(detail ?? `the server answered with error ${status}`, { status, kind });
}

export function post(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  return get(path, { method: "POST", body, signal });
}

export const json = (response) => response.json();

/** Calls `hear` with each event of a live drawing but the last, which has the sketch and is returned. */
export async function events(response, hear) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Error("the connection to the server was lost");
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.event === "error") throw refusal(event.detail, { kind: event.kind });
      if (event.event === "sketch") return event;
      hear(event);
    }
  }
}

export function fileOf(dataUrl) {
  const bytes = Uint8Array.from(atob(dataUrl.split(",")[1]), (letter) => letter.charCodeAt(0));
  return new File([bytes], "picture");
}
