// Form controls made from the JSON Schema in which the server describes its options and settings.
import { choice, element } from "./dom.js";

const SLIDER_STEP = 0.05;

export function control(name, schema, { prefix = "", value = schema.default, title = name.replaceAll("_", " ") } = {}) {
  const id = `field-${prefix}${name}`;
  const shared = { id, name: prefix + name, "aria-describedby": `${id}-note` };
  const note = element("p", { class: "note", id: `${id}-note` }, schema.description);
  const row = (...children) => element("div", { class: "field", title: schema.description }, ...children, note);
  if (schema.enum?.length === 2 && schema.enum.join("").length < 18) {
    const radios = schema.enum.map((option) => choice("radio", shared.name, option, option === value, option));
    const group = { class: "segments", role: "radiogroup", "aria-label": title, "aria-describedby": note.id };
    return row(element("div", {}, title), element("div", group, ...radios));
  }
  return row(element("label", { for: id }, title), input(schema, shared, value));
}

function input(schema, shared, value) {
  if (schema.enum) {
    const options = schema.enum.map((option) => element("option", { selected: option === value }, option));
    return element("select", shared, ...options);
  }
  if (schema.type === "boolean") return element("input", { ...shared, type: "checkbox", checked: value });
  if (schema.type === "string") return element("input", { ...shared, type: "text", value });
  const range = { ...shared, min: schema.minimum, max: schema.maximum };
  if (!suitsSlider(schema)) {
    return element("input", { ...range, type: "number", step: schema.type === "integer" ? 1 : "any", value });
  }
  const slider = element("input", { ...range, type: "range", step: SLIDER_STEP });
  slider.value = value;
  const shown = element("output", { for: shared.id, "aria-hidden": "true" }, value.toFixed(2));
  slider.addEventListener("input", () => (shown.value = slider.valueAsNumber.toFixed(2)));
  return element("div", { class: "slider" }, slider, shown);
}

function suitsSlider({ type, minimum, maximum, default: usual }) {
  const onStep = (number) => Math.abs(number / SLIDER_STEP - Math.round(number / SLIDER_STEP)) < 1e-9;
  return type === "number" && maximum - minimum <= 5 && [minimum, usual].every(onStep);
}

/** [name, value] for the controls inside an element. An empty one is left to its default. */
export function values(container) {
  return [...container.querySelectorAll("input, select")]
    .filter((field) => field.value !== "" && (field.type !== "radio" || field.checked))
    .map((field) => [field.name, field.type === "checkbox" ? String(field.checked) : field.value]);
}
