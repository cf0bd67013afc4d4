// Calls to the server. A failure is an Error whose message can be shown as it is.

const UNREACHABLE = "the server cannot be reached; check that facesketch serve is still running";

async function call(path, options = {}) {
  let response;
  try {
    response = await fetch(path, options);
  } catch (error) {
    throw options.signal?.aborted ? error : new Error(UNREACHABLE);
  }
  if (response.ok) return response;
  const { detail, kind } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `the server answered with error ${response.status}`, { cause: kind });
}

function post(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  return call(path, { method: "POST", body, signal });
}

export const getJson = async (path) => (await call(path)).json();
export const postJson = async (path, fields, signal) => (await post(path, fields, signal)).json();

export async function samplePhoto() {
  return new File([await (await call("sample.jpg")).blob()], "sample.jpg");
}

/** Calls `on.photo` and `on.progress` with those events, and returns the last one, which has the sketch. */
export async function drawLive(fields, signal, on) {
  const response = await post("api/draw/live", fields, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    signal?.throwIfAborted();
    if (done) throw new Error("the connection to the server was lost");
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.event === "error") throw new Error(event.detail);
      if (event.event === "sketch") return event;
      on[event.event]?.(event);
    }
  }
}

/** One request at a time: starting the next cancels the last. */
export class Latest {
  #controller = new AbortController();

  start() {
    this.cancel();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }

  cancel() {
    this.#controller.abort();
  }
}
