import { asText, parseExactly } from "./formats.js";

/** The page forgets a topic's oldest results once it has this many. A report never has more. */
const mostResults = 500000;
/** The furthest time from 1970 that a `Date` can show in every zone. */
const dateLimit = 8.6e15;

/**
 * Returns a value's number, or NaN if it is none. `parseExactly` gives an object for a large integer.
 * @param {unknown} value
 */
export function numberOf(value) {
  if (typeof value === "number") return value;
  const isRaw = typeof value === "object" && value !== null && Object.getPrototypeOf(value) === null;
  return isRaw ? Number(JSON.stringify(value)) : Number.NaN;
}

/**
 * Lists the members of a JSON value, each under its dotted path.
 * @param {unknown} value
 * @param {Map<string, unknown>} fields
 */
function flatten(value, path = "", fields = new Map()) {
  if (value === null || Object.getPrototypeOf(value ?? 0) !== Object.prototype)
    return fields.set(path || "value", value);
  for (const [name, member] of Object.entries(value ?? {})) flatten(member, path ? `${path}.${name}` : name, fields);
  return fields;
}

/**
 * Returns the JSON value in a text, or the text itself if it is not JSON.
 * @param {string} text
 */
function parseOrKeep(text) {
  try {
    return parseExactly(text);
  } catch {
    return text;
  }
}

/**
 * Outputs that are files get their keys as JSON.
 * @param {string} key
 */
function unquoted(key) {
  return key.startsWith('"') ? String(parseOrKeep(key)) : key;
}

/** @param {number | null} time */
function ifShowable(time) {
  return typeof time === "number" && Math.abs(time) < dateLimit ? time : null;
}

/**
 * @param {WindowResult} window
 * @returns {Result}
 */
export function resultOfWindow({ key, start, end, final, value }) {
  const [time, until] = [ifShowable(Date.parse(start)), ifShowable(Date.parse(end))];
  return { key: key === null || key === undefined ? "" : asText(key), time, end: until, final, fields: flatten(value) };
}

/** Collects one topic's results from successive answers, so that they outlast the worker that wrote them. */
export class TopicResults {
  hasWindows = false;
  /** How many results have been written that are not here, other than those that a later result has replaced. */
  missed = 0;
  /** @type {Map<string, Result>} */
  #results = new Map();
  /**
   * How many results each log had written at its last answer.
   * @type {Map<number, number>}
   */
  #totals = new Map();
  /** @type {Result[] | null} */
  #list = null;

  /** Returns the same array until the results change. */
  list() {
    this.#list ??= [...this.#results.values()];
    return this.#list;
  }

  /** @param {RecentResults} recent */
  take({ log, total, rows }) {
    const fresh = total - (this.#totals.get(log) ?? 0);
    if (fresh <= 0) return;
    this.#totals.set(log, total);
    this.#list = null;
    this.missed += Math.max(0, fresh - rows.length);
    const added = rows.slice(-fresh);
    for (const [index, row] of added.entries()) this.#add(`${log} ${total - added.length + index}`, row);
    for (const id of this.#results.keys()) {
      if (this.#results.size <= mostResults) break;
      this.#results.delete(id);
      this.missed++;
    }
  }

  /**
   * A window has one row, which each of its results replaces. Any other result gets a row of its own.
   * @param {string} id
   * @param {RecentResults["rows"][number]} row
   */
  #add(id, [time, key, text]) {
    const value = text === null ? "(deleted)" : parseOrKeep(text);
    const [, owner, start] = (text === null && /^(.*)@([^@]+Z)$/s.exec(unquoted(key))) || [];
    if (this.hasWindows && owner !== undefined && start !== undefined) {
      this.#results.delete(`open ${Date.parse(start)} ${unquoted(owner)}`);
    } else if (typeof value?.start === "string" && typeof value.final === "boolean" && "value" in value) {
      this.hasWindows = true;
      const result = resultOfWindow(value);
      const open = `open ${result.time} ${unquoted(key)}`;
      const final = `final ${result.time} ${result.end} ${result.key}`;
      // The log of a task's former owner may be read after that of its present one.
      if (!result.final && this.#results.has(final)) return;
      this.#results.delete(open);
      this.#results.set(result.final ? final : open, result);
    } else {
      const fields = flatten(value);
      this.#results.set(id, { key: unquoted(key), time: ifShowable(time), end: null, final: true, fields });
    }
  }
}
