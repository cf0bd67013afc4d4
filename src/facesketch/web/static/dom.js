// Views describe elements, and `render` makes the document match them. Nothing is built from markup,
// so names and messages stay text.

export const $ = (id) => document.getElementById(id);

const EDITED = ["value", "checked"]; // the user changes these, so they are compared with the element itself
const described = new WeakMap();

/** Describes an element. A child that is false or null keeps its place, and so its siblings keep theirs.
 * Beside attributes, `props` takes `on…` listeners, a `style` object, `mounted(element)`, and a `key`
 * whose change makes a new element. */
export const h = (tag, props = {}, ...children) => ({ tag, props, children: children.flat() });

export function render(parent, ...children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = child?.tag ? asElement(old, child) : asText(old, typeof child === "string" ? child : "");
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function asText(old, text) {
  return old?.nodeType === Node.TEXT_NODE && old.data === text ? old : document.createTextNode(text);
}

function asElement(old, { tag, props, children }) {
  const reused = old?.localName === tag && described.get(old)?.key === props.key;
  const element = reused ? old : document.createElement(tag);
  const before = described.get(element) ?? {};
  described.set(element, props);
  for (const name of Object.keys({ ...before, ...props })) {
    if (props[name] !== before[name]) set(element, name, props[name], before[name]);
  }
  render(element, ...children);
  for (const name of EDITED) {
    if (name in props && String(element[name]) !== String(props[name])) element[name] = props[name];
  }
  if (!reused && props.mounted) queueMicrotask(() => props.mounted(element));
  return element;
}

function set(element, name, value, before) {
  if (["key", "mounted", ...EDITED].includes(name)) return;
  if (name.startsWith("on")) element[name] = value ?? null;
  else if (name === "style") {
    for (const each of Object.keys({ ...before, ...value })) element.style.setProperty(each, value?.[each] ?? "");
  } else if (value === false || value == null) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

export const percent = (fraction) => `${100 * fraction}%`;

/** Where a pointer is on an element, as fractions of its width and height. */
export function placeOn(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}
