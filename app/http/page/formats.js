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
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @type {Map<string, Intl.DateTimeFormat>} */
const offsetFormats = new Map();

/**
 * Returns how far a zone's clocks are ahead of UTC at a time, in milliseconds.
 * @param {number} time
 * @param {string} zone
 */
export function offsetAt(time, zone) {
  const format =
    offsetFormats.get(zone) ?? new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  offsetFormats.set(zone, format);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([+-])(\d+):(\d+):?(\d+)?/.exec(format.format(time)) ?? [];
  return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/**
 * Formats a time as a zone's clocks show it.
 * @param {number} time
 * @param {string} zone
 */
export function localTime(time, zone) {
  return moment(new Date(time + offsetAt(time, zone)).toISOString());
}

/**
 * Returns a string as it is, and any other value as JSON.
 * @param {unknown} value
 */
export function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * Works like `JSON.parse`, but keeps the digits of an integer that is too large for a double. `JSON.stringify` then
 * shows that integer exactly.
 * @param {string} text
 */
export function parseExactly(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const exact = /** @type {JSON & {rawJSON?: (text: string) => object}} */ (JSON);
  return JSON.parse(text, (_name, value, /** @type {{source?: string} | undefined} */ context = undefined) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source && exact.rawJSON
      ? exact.rawJSON(context.source)
      : value,
  );
}
