// The page's requests to its worker.
import { asText, parseExactly } from "./formats.js";

/**
 * Throws an error that says in plain words what went wrong. For an absent key, it returns the answer.
 * @param {string} path
 */
export async function ask(path) {
  let response;
  let answer;
  try {
    // The base URL leaves out any password in the page's own address, because `fetch` would refuse it.
    response = await fetch(new URL(path, location.origin + location.pathname), { signal: AbortSignal.timeout(10000) });
    answer = parseExactly(await response.text());
  } catch {
    throw new Error(
      response
        ? `${location.host} gave no usable answer (status ${response.status})`
        : `the worker at ${location.host} cannot be reached`,
    );
  }
  if (!response.ok && !(response.status === 404 && "store" in answer)) throw new Error(answer.error);
  return answer;
}

/** @param {StoreListing} store */
function pathOf(store) {
  return `stores/${encodeURIComponent(store.name)}`;
}

/**
 * Returns the path that finds the keys which start with a text. If the keys are not strings, it finds that one key.
 * @param {StoreListing} store
 * @param {string} text
 */
export function searchPath(store, text) {
  return text === "" || /^(optional<)?string/.test(store.key)
    ? `${pathOf(store)}?limit=20&prefix=${encodeURIComponent(text)}`
    : `${pathOf(store)}/keys/${encodeURIComponent(text)}`;
}

/**
 * Returns a page that has rows, unless it is the last.
 * @param {string} path
 * @returns {Promise<StorePage>}
 */
export async function fetchPage(path) {
  let answer = await ask(path);
  while (answer.rows?.length === 0 && answer.next) answer = await ask(answer.next.slice(1));
  if (answer.rows) return answer;
  return { watermark: answer.watermark, rows: answer.error ? [] : [answer], next: null, missing: {} };
}

/**
 * Returns all of a key's present windows that start at `from` or later, oldest first.
 * @param {StoreListing} store
 * @param {unknown} key
 */
export async function fetchWindows(store, key, from = "") {
  const text = key === null ? "" : asText(key);
  // A URL cannot have these keys as a part of its path.
  const path =
    key === "" || key === "." || key === ".."
      ? `${searchPath(store, text)}&`
      : `${pathOf(store)}/keys/${encodeURIComponent(text)}?`;
  /** @type {WindowResult[]} */
  const windows = [];
  for (let next = /** @type {string | undefined} */ (from); next !== undefined; ) {
    const page = await fetchPage(`${path}from=${encodeURIComponent(next)}`);
    const row = page.rows.find((each) => JSON.stringify(each.key) === JSON.stringify(key));
    windows.push(...(row?.windows ?? []));
    next = row?.next_from;
  }
  return windows;
}

/**
 * Returns a row's newest window. If the row is cut, this searches back from the watermark in growing steps, so that it
 * need not read all the windows in between.
 * @param {StoreListing} store
 * @param {StoreRow} row
 * @param {string | null} watermark
 */
export async function newestWindow(store, { key, windows, next_from }, watermark) {
  if (next_from === undefined) return windows?.at(-1);
  const cutAt = Date.parse(next_from);
  for (let back = 60000; ; back *= 16) {
    const from = Math.max(cutAt, Date.parse(watermark ?? next_from) - back);
    const newest = (await fetchWindows(store, key, String(from))).at(-1);
    if (newest || !(from > cutAt)) return newest ?? windows?.at(-1);
  }
}
