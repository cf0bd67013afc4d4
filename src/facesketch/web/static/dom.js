// Elements are built from nodes and text, never from markup, so names and messages stay text.

export const $ = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children);
  return made;
}

/** A radio button or check box that is drawn as its label. */
export function choice(type, name, value, checked, ...content) {
  return element("label", {}, element("input", { type, name, value, checked }), element("span", {}, ...content));
}

export function fillFieldset(fieldset, children) {
  fieldset.replaceChildren(fieldset.querySelector("legend"), ...children);
}

/** Shows a local file, or nothing if the browser cannot decode it. */
export function showFile(image, file) {
  const url = URL.createObjectURL(file);
  image.src = url;
  image
    .decode()
    .catch(() => image.src === url && image.removeAttribute("src"))
    .finally(() => URL.revokeObjectURL(url));
}

export function showProblem(message) {
  $("problem").hidden = false;
  $("problem").querySelector("p").textContent = message;
}

export function clearProblem() {
  $("problem").hidden = true;
}
