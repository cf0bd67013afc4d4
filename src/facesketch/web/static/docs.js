// Shows the server's OpenAPI description.
import { get, json } from "./api.js";
import { $, h, render } from "./dom.js";

function accepted(schema) {
  if (schema.items) return accepted(schema.items);
  const range = "minimum" in schema ? ` from ${schema.minimum} to ${schema.maximum}` : "";
  const kind = schema.enum?.join(" | ") ?? (schema.format === "binary" ? "file" : schema.type + range);
  return (schema.default ?? "") === "" ? kind : `${kind}; default ${schema.default}`;
}

function definitions(entries, describe) {
  const rows = Object.entries(entries).flatMap(([name, entry]) => [
    h("dt", {}, h("code", {}, name)),
    h("dd", {}, entry.description, h("p", { class: "note" }, describe(entry))),
  ]);
  return h("dl", {}, rows);
}

function section(path, verb, { description, requestBody, responses }) {
  return h(
    "section",
    {},
    h("h2", {}, h("code", {}, h("span", {}, verb.toUpperCase()), ` ${path}`)),
    h("p", {}, description),
    requestBody && definitions(requestBody.content["multipart/form-data"].schema.properties, accepted),
    requestBody && definitions(responses, ({ content }) => Object.keys(content).join(", ")),
  );
}

const { paths } = await get("openapi.json").then(json);
const sections = Object.entries(paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([verb, operation]) => section(path, verb, operation)),
);
render($("endpoints"), ...sections);
