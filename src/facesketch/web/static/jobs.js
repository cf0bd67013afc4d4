// Requests and their results. A job is named by all that decides its result, so a view that looks one up
// can never get the result of other choices.
//
// A job is { key, label, failure, run(signal, report) }, and may be in a `group`. Jobs with the same `strokes`
// differ only in how the server renders them, so the first does the drawing and the others wait for it.
// Its record has a `status`: waiting, running, done (with `result`), failed (with `error`) or cancelled.
import { state, update } from "./state.js";
import { postWithUploads, send } from "./uploads.js";

const SPARE_RESULTS = 24;
const records = new Map(); // by key, the least recently wanted first

/** The record of the job that is drawing these strokes for the first time. */
function beingDrawn(strokes) {
  const alike = [...records.values()].filter((record) => strokes && record.strokes === strokes);
  return alike.some(({ result }) => result) ? undefined : alike.find(({ status }) => status === "running");
}

export const recordOf = (job) => records.get(job.key) ?? beingDrawn(job.strokes) ?? { status: "waiting" };
export const resultOf = (job) => recordOf(job).result;
export const isPending = (job) => ["waiting", "running"].includes(recordOf(job).status);
export const lastDone = (group) => [...records.values()].findLast((each) => each.group === group && each.result);

/** The job of posting a form. `read(response, report)` makes its result. */
export function request(path, fields, read, about) {
  const run = async (signal, report) => read(await postWithUploads(path, fields, signal), report);
  return { key: JSON.stringify([path, fields]), run, ...about };
}

export function sending(upload, label) {
  return { key: upload.key, label, failure: `Cannot use ${upload.name}`, run: (signal) => send(upload, signal) };
}

/** Stops the jobs that are in none of the queues. */
export function keepOnly(queues) {
  const awaited = new Set(queues.flat().map(recordOf));
  for (const [key, record] of [...records]) {
    if (awaited.has(record)) {
      records.delete(key);
      records.set(key, record);
    } else if (record.status !== "done") {
      record.controller?.abort();
      records.delete(key);
    }
  }
  const spare = [...records].filter(([, record]) => !awaited.has(record));
  for (const [key] of spare.slice(0, -SPARE_RESULTS)) records.delete(key);
}

/** Starts the first pending job of each queue. */
export function advance(queues) {
  for (const queue of queues) {
    const job = queue.find(isPending);
    if (job && recordOf(job).status === "waiting") start(job);
  }
}

function start(job) {
  const record = { status: "running", group: job.group, strokes: job.strokes, controller: new AbortController() };
  const { signal } = record.controller;
  const report = (news) => {
    if (signal.aborted) return;
    Object.assign(record, news);
    update();
  };
  records.set(job.key, record);
  job.run(signal, report).then(
    (result) => report({ status: "done", result }),
    (error) => report({ status: "failed", error }),
  );
}

export function cancel(jobs) {
  for (const job of jobs.filter(isPending)) {
    const record = recordOf(job); // perhaps that of another job, which it was waiting for
    record.controller?.abort();
    record.status = "cancelled";
    records.set(job.key, { status: "cancelled" });
  }
  update({ downloads: state.downloads.filter(isPending) });
}

export function retry(jobs) {
  for (const job of jobs) if (["failed", "cancelled"].includes(recordOf(job).status)) records.delete(job.key);
  update();
}

/** Saves the answer to a form as a file. */
export function download(name, path, fields, strokes) {
  const { key: asked, run: fetchFile } = request(path, fields, (response) => response.blob());
  if (state.downloads.some((each) => each.asked === asked)) return;
  const key = `download ${performance.now()}`;
  const end = (problem) => update({ problem, downloads: state.downloads.filter((each) => each.key !== key) });
  async function run(signal) {
    try {
      const href = URL.createObjectURL(await fetchFile(signal));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      end(null);
    } catch (error) {
      if (!signal.aborted) end(`Cannot make ${name}: ${error.message}.`);
    }
  }
  update({ downloads: [...state.downloads, { key, asked, fields, strokes, label: `Making ${name}`, run }] });
}
