const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en");

/** @param {number} value */
export function amount(value) {
  return Number.isInteger(value) && Math.abs(value) < 100000 ? whole.format(value) : compact.format(value);
}

/** @param {number} milliseconds */
export function span(milliseconds) {
  const units = Object.entries({ d: 86400000, h: 3600000, min: 60000, s: 1000 });
  const [unit, size] = units.find(([, each]) => Math.abs(milliseconds) >= each) ?? ["ms", 1];
  const count = milliseconds / size;
  return `${Number(count.toFixed(count < 10 ? 1 : 0))} ${unit}`;
}

/**
 * Formats a time for reading. It stays in UTC, as on the topics.
 * @param {string | null} time
 */
export function moment(time) {
  return time === null ? "none" : time.replace("T", " ").replace(/(\.000)?Z$/, "");
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * Lists the numbers in a JSON value, each with its dotted path.
 * @param {unknown} value
 * @returns {[string, number][]}
 */
export function numbersIn(value, path = "") {
  if (typeof value === "number") return [[path || "value", value]];
  if (value === null || typeof value !== "object" || Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([name, member]) => numbersIn(member, path ? `${path}.${name}` : name));
}

/**
 * Works like `JSON.parse`, but keeps the digits of an integer that is too large for a double. `JSON.stringify` then
 * shows that integer exactly.
 * @param {string} text
 */
export function parseExactly(text) {
  const exact = /** @type {JSON & {rawJSON?: (text: string) => object}} */ (JSON);
  return JSON.parse(text, (_name, value, /** @type {{source?: string} | undefined} */ context = undefined) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source && exact.rawJSON
      ? exact.rawJSON(context.source)
      : value,
  );
}
