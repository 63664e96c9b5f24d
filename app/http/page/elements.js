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
  element.append(...children);
  return having(element, attributes);
}

/**
 * Sets attributes of an element, and returns the element.
 * @template {Element} Made
 * @param {Made} element
 * @param {Record<string, string | number>} attributes
 */
export function having(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes a button for `onAction`.
 * @param {string} action
 * @param {string} text
 * @param {{value?: string, label?: string, classes?: string, enabled?: boolean}} options
 */
export function button(action, text, { value = "", label = "", classes = "", enabled = true } = {}) {
  const made = having(html("button", classes, text), { type: "button", "data-action": action, value });
  if (!enabled) made.setAttribute("disabled", "");
  return label ? having(made, { "aria-label": label, title: label }) : made;
}

/**
 * Handles the clicks on all buttons within `root`. The buttons have no listeners of their own, because `fill` reuses
 * elements.
 * @param {HTMLElement} root
 * @param {Record<string, (value: string) => void>} actions
 */
export function onAction(root, actions) {
  root.addEventListener("click", ({ target }) => {
    const pressed = target instanceof Element ? target.closest("button") : null;
    if (pressed) actions[pressed.dataset.action ?? ""]?.(pressed.value);
  });
}

/** @param {Node} node */
function identityOf(node) {
  return `${node.nodeName} ${node instanceof Element ? (node.getAttribute("data-id") ?? "") : ""}`;
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof Element && fresh instanceof Element) {
    for (const name of old.getAttributeNames()) {
      if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
    updateChildren(old, [...fresh.childNodes]);
  } else {
    old.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
function updateChildren(parent, children) {
  const unused = [...parent.childNodes];
  const wanted = children.map((fresh) => {
    const found = unused.findIndex((old) => identityOf(old) === identityOf(fresh));
    const [old] = found < 0 ? [] : unused.splice(found, 1);
    if (old) update(old, fresh);
    return old ?? fresh;
  });
  for (const old of unused) old.remove();
  for (const [index, node] of wanted.entries()) {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  }
}

/**
 * Makes an element's children look like `children`. An element that is already there, with the same tag and `data-id`,
 * is changed in place. So the user's focus, selection and unfolded details survive a refresh.
 * @param {string | Element} target An element, or its id.
 * @param {...Child} children
 */
export function fill(target, ...children) {
  updateChildren(typeof target === "string" ? part(target) : target, [...html("div", "", ...children).childNodes]);
}

/** @param {string} text */
export function remark(text) {
  return html("p", "faint", text);
}

/**
 * On a narrow screen, each row becomes a block in which every cell is labelled with its column's head.
 * @param {Child[]} heads
 * @param {Child[][]} rows
 * @param {string} otherwise The text to show if there are no rows.
 * @param {string[]} ids Each row's `data-id`.
 */
export function table(heads, rows, otherwise, ids = []) {
  if (rows.length === 0) return remark(otherwise);
  const labels = heads.map((head) => (typeof head === "string" ? head : (head.textContent ?? "")));
  const cell = (/** @type {Child} */ content, /** @type {number} */ column) =>
    having(html("td", "", content), { "data-label": labels[column] ?? "" });
  return html(
    "table",
    "",
    html("tr", "heads", ...heads.map((head) => html("th", "", head))),
    ...rows.map((row, index) => having(html("tr", "", ...row.map(cell)), { "data-id": ids[index] ?? "" })),
  );
}

/** @param {string} text */
export function folded(text) {
  const whole = html("code", "", text);
  return text.length <= 80 ? whole : html("details", "", html("summary", "", html("code", "", text)), whole);
}

/** A select element that remembers what the user has chosen, even while that option is not on offer. */
export class Choice {
  /** @type {string | null} */
  #chosen = null;

  /**
   * @param {string} label
   * @param {() => void} onChange
   */
  constructor(label, onChange, select = html("select", "")) {
    this.select = /** @type {HTMLSelectElement} */ (having(select, { "aria-label": label, title: label }));
    this.select.addEventListener("change", () => {
      this.#chosen = this.select.value;
      onChange();
    });
  }

  /**
   * Sets the options, and returns the selected one.
   * @param {string[]} options
   * @param {string} usual The option to select unless the user has chosen another.
   */
  offer(options, usual = options[0] ?? "") {
    fill(this.select, ...options.map((option) => new Option(option, option)));
    const selected = this.#chosen !== null && options.includes(this.#chosen) ? this.#chosen : usual;
    if (this.select.value !== selected) this.select.value = selected;
    this.select.hidden = options.length === 0;
    return selected;
  }
}
