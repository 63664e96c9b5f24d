// All elements are made here, from tag names and text nodes, so that no key or payload is ever parsed as HTML.

/** @typedef {Node | string} Child */

/**
 * @param {string} tag
 * @param {string} classes
 * @param {...Child} children
 */
export function html(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Map<string, Node>} */
const filled = new Map();

/**
 * Replaces an element's children. If they have not changed, they are left alone, so that the user's selection and
 * unfolded details survive a refresh.
 * @param {string} id
 * @param {...Child} children
 */
export function fill(id, ...children) {
  const fresh = html("div", "", ...children);
  if (filled.get(id)?.isEqualNode(fresh)) return;
  filled.set(id, fresh.cloneNode(true));
  part(id).replaceChildren(...fresh.childNodes);
}

/** @param {string} text */
export function remark(text) {
  return html("p", "faint", text);
}

/**
 * @param {string[]} heads
 * @param {Child[][]} rows
 * @param {string} otherwise The text to show if there are no rows.
 */
export function table(heads, rows, otherwise) {
  if (rows.length === 0) return remark(otherwise);
  const line = (/** @type {string} */ tag, /** @type {Child[]} */ cells) =>
    html("tr", "", ...cells.map((cell) => html(tag, "", cell)));
  return html("table", "", line("th", heads), ...rows.map((row) => line("td", row)));
}

/**
 * Sets the options of a select element, and returns the selected one.
 * @param {string} id
 * @param {string[]} options
 */
export function choose(id, options) {
  const select = /** @type {HTMLSelectElement} */ (part(id));
  const chosen = select.value;
  fill(id, ...options.map((option) => new Option(option, option)));
  select.value = options.includes(chosen) ? chosen : (options[0] ?? "");
  select.hidden = options.length === 0;
  return select.value;
}
