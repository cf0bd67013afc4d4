// Shows the server's OpenAPI description.
import { getJson } from "./api.js";
import { $, element } from "./dom.js";

function accepted(schema) {
  const range = "minimum" in schema ? ` from ${schema.minimum} to ${schema.maximum}` : "";
  const kind = schema.enum?.join(" | ") ?? (schema.format === "binary" ? "file" : schema.type + range);
  return "default" in schema ? `${kind}; default ${schema.default}` : kind;
}

function definitions(entries, describe) {
  const rows = Object.entries(entries).flatMap(([name, entry]) => [
    element("dt", {}, element("code", {}, name)),
    element("dd", {}, entry.description, element("p", { class: "note" }, describe(entry))),
  ]);
  return element("dl", {}, ...rows);
}

const { paths } = await getJson("openapi.json");
for (const [path, operations] of Object.entries(paths)) {
  for (const [verb, { description, requestBody, responses }] of Object.entries(operations)) {
    const heading = element("h2", {}, element("code", {}, element("span", {}, verb.toUpperCase()), ` ${path}`));
    const section = element("section", {}, heading, element("p", {}, description));
    if (requestBody) {
      section.append(
        definitions(requestBody.content["multipart/form-data"].schema.properties, accepted),
        definitions(responses, ({ content }) => Object.keys(content).join(", ")),
      );
    }
    $("reference").append(section);
  }
}
