import { button, fill, folded, having, html, onAction, remark, table } from "./elements.js";
import { asText, counted, localTime } from "./formats.js";
import { numberOf } from "./results.js";

const pageRows = 25;
const mostFields = 30;
const collator = new Intl.Collator("en", { numeric: true });

/** @typedef {{id: string, head: string, of: (result: Result) => unknown, isTime?: boolean}} Column */

/** @param {string} key */
export function keyName(key) {
  return key === "" ? "(no key)" : key;
}

/** Lists results a page at a time. The user can sort them by any column, and filter them by key. */
export class ResultTable {
  #filter = /** @type {HTMLInputElement} */ (
    having(html("input", ""), { type: "search", placeholder: "Filter by key", "aria-label": "Filter by key" })
  );
  #rows = html("div", "rows scrolls");
  #pages = html("div", "controls pages");
  element = html("div", "", html("div", "controls filter", this.#filter), this.#rows, this.#pages);
  /** @type {Result[]} */
  #results = [];
  /** @type {Result[]} */
  #sorted = [];
  /** @type {string[]} */
  #fields = [];
  #zone = "UTC";
  #order = { by: "time", descending: true };
  #page = 0;

  constructor() {
    this.#filter.addEventListener("input", () => this.#rearrange());
    onAction(this.element, {
      sort: (by) => {
        this.#order = { by, descending: by === this.#order.by ? !this.#order.descending : by !== "key" };
        this.#rearrange();
      },
      page: (page) => this.#turnTo(Number(page)),
    });
  }

  reset() {
    this.#filter.value = "";
    this.#page = 0;
  }

  /**
   * @param {Result[]} results
   * @param {string[]} fields
   * @param {string} zone
   */
  show(results, fields, zone) {
    const isNew = results !== this.#results;
    [this.#results, this.#fields, this.#zone] = [results, fields, zone];
    if (isNew) this.#sort();
    this.#draw();
  }

  /** @returns {Column[]} */
  #columns() {
    const hasWindows = this.#results.some(({ end }) => end !== null);
    /** @type {Column[]} */
    const columns = [
      { id: "key", head: "Key", of: ({ key }) => keyName(key) },
      { id: "time", head: hasWindows ? "Start" : "Time", of: ({ time }) => time, isTime: true },
    ];
    if (hasWindows) columns.push({ id: "end", head: "End", of: ({ end }) => end, isTime: true });
    if (this.#results.some(({ final }) => !final))
      columns.push({ id: "final", head: "State", of: ({ final }) => (final ? "final" : "open") });
    for (const path of this.#fields.slice(0, mostFields))
      columns.push({ id: `.${path}`, head: path, of: ({ fields }) => fields.get(path) });
    return columns;
  }

  // Numbers come before text, and empty cells come last, whichever the direction is.
  #sort() {
    const columns = this.#columns();
    const column = columns.find(({ id }) => id === this.#order.by) ?? /** @type {Column} */ (columns[1]);
    const sign = this.#order.descending ? -1 : 1;
    const wanted = this.#filter.value;
    const cells = this.#results
      .filter(({ key }) => keyName(key).includes(wanted))
      .map((result) => {
        const cell = column.of(result) ?? null;
        const number = numberOf(cell);
        const rank = cell === null ? 2 : Number.isNaN(number) ? 1 : 0;
        return { result, rank, number, text: rank === 1 ? asText(cell) : "" };
      });
    cells.sort(
      (one, other) =>
        one.rank - other.rank ||
        sign * (one.rank === 0 ? one.number - other.number : collator.compare(one.text, other.text)) ||
        (other.result.time ?? 0) - (one.result.time ?? 0) ||
        (other.result.end ?? 0) - (one.result.end ?? 0),
    );
    this.#sorted = cells.map(({ result }) => result);
  }

  #rearrange() {
    this.#sort();
    this.#turnTo(0);
  }

  /** @param {number} page */
  #turnTo(page) {
    this.#page = page;
    this.#draw();
    this.#rows.scrollTop = 0;
  }

  /**
   * @param {Column} column
   * @param {Result} result
   */
  #cell({ id, of, isTime }, result) {
    const cell = of(result) ?? null;
    if (cell === null) return "";
    if (isTime) return localTime(Number(cell), this.#zone);
    const text = asText(cell);
    if (text.length > 80 && id !== "key") return folded(text);
    return text.length > 24 ? html("span", "prose", text) : text;
  }

  #draw() {
    const columns = this.#columns();
    const last = Math.max(0, Math.ceil(this.#sorted.length / pageRows) - 1);
    const page = Math.min(this.#page, last);
    const shown = this.#sorted.slice(page * pageRows, (page + 1) * pageRows);
    const direction = this.#order.descending ? "descending" : "ascending";
    const heads = columns.map(({ id, head }) =>
      button("sort", head, { value: id, classes: `sort ${id === this.#order.by ? direction : ""}` }),
    );
    const rows = shown.map((result) => columns.map((column) => this.#cell(column, result)));
    const ids = shown.map(({ key, time }) => `${time} ${key}`);
    fill(this.#rows, table(heads, rows, "No key contains that text.", ids));
    const hidden = this.#fields.length - mostFields;
    const place =
      `${(page * pageRows + 1).toLocaleString("en")} to ${(page * pageRows + shown.length).toLocaleString("en")} of ` +
      `${counted(this.#sorted.length, "result")}.${hidden > 0 ? ` Cut: the table leaves out ${counted(hidden, "column")}.` : ""}`;
    const turns = Object.entries({ First: 0, Previous: page - 1, Next: page + 1, Last: last }).map(([text, to]) =>
      button("page", text, {
        value: String(to),
        classes: text.toLowerCase(),
        enabled: to !== page && to >= 0 && to <= last,
      }),
    );
    fill(this.#pages, shown.length > 0 ? remark(place) : "", ...(last > 0 ? turns : []));
  }
}
