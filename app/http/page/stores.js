import { lineChart } from "./charts.js";
import { choose, fill, html, part, remark, table } from "./elements.js";
import { moment, numbersIn } from "./formats.js";

/** @param {unknown} key */
function keyText(key) {
  return typeof key === "string" ? key : JSON.stringify(key);
}

/** @param {unknown} value */
function code(value) {
  const text = JSON.stringify(value);
  return html("code", "", text.length > 2000 ? `${text.slice(0, 2000)}…` : text);
}

/** Shows the contents of stores. After the first page, it queries only on request, so an open tab scans nothing. */
export class StoreBrowser {
  /** @type {StoreListing[]} */
  #stores = [];
  /** @type {string | null} */
  #next = null;
  /** The number of the latest request. Answers to earlier requests are dropped. */
  #turn = 0;
  /** Whether any request has succeeded. Until then each refresh tries again, because the worker may be starting. */
  #answered = false;
  #ask;
  #frozen;

  /**
   * @param {(path: string) => Promise<unknown>} ask
   * @param {Frozen | null} frozen
   */
  constructor(ask, frozen) {
    this.#ask = ask;
    this.#frozen = frozen;
    part("store").addEventListener("change", () => this.#search());
    part("store-more").addEventListener("click", () => this.#load(() => this.#page(this.#next?.slice(1) ?? "")));
    part("store-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#search();
    });
  }

  /** @param {Overview} view */
  offer(view) {
    this.#stores = view.stores;
    if (!this.#answered) this.#search();
  }

  /** @param {string} path */
  async #page(path) {
    return /** @type {StorePage} */ (await this.#ask(path));
  }

  #search() {
    const stores = this.#stores;
    const name = choose(
      "store",
      stores.map((store) => store.name),
    );
    const text = /** @type {HTMLInputElement} */ (part("store-key")).value;
    const store = stores.find((each) => each.name === name);
    if (!store) return fill("store-note", "This program has no store that can be read.");
    this.#load(async () => {
      const kept = this.#frozen?.pages[name];
      if (kept) return { ...kept, rows: kept.rows.filter((row) => keyText(row.key).startsWith(text)) };
      if (text === "" || /^(optional<)?string/.test(store.key)) {
        return this.#page(`stores/${name}?limit=20&prefix=${encodeURIComponent(text)}`);
      }
      const one = /** @type {StoreRow & StorePage} */ (
        await this.#ask(`stores/${name}/keys/${encodeURIComponent(text)}`)
      );
      return { watermark: one.watermark, rows: [one], next: null, missing: {} };
    });
  }

  /** @param {() => Promise<StorePage>} fetchPage */
  async #load(fetchPage) {
    const turn = ++this.#turn;
    const answer = await fetchPage().catch((/** @type {Error} */ error) => error);
    if (turn !== this.#turn) return;
    this.#answered ||= !(answer instanceof Error);
    this.#next = answer instanceof Error ? null : answer.next;
    part("store-more").hidden = this.#next === null || this.#frozen !== null;
    fill("store-chart");
    if (answer instanceof Error) {
      fill("store-note", answer.message);
      return part("store-rows").replaceChildren();
    }
    const missing = Object.entries(answer.missing).map(([task, why]) => ` Task ${task} is missing: ${why}.`);
    const asOf = this.#frozen
      ? `State at the end of the replay${answer.next ? ", first keys only" : ""}. Only retained windows remain.`
      : `Committed state${answer.watermark ? `, as of the watermark ${moment(answer.watermark)} UTC` : ""}.`;
    fill("store-note", asOf, ...missing);
    const heads = answer.rows[0]?.windows ? ["Key", "Windows", "Latest (UTC)", "Value"] : ["Key", "Value"];
    part("store-rows").replaceChildren(
      table(
        heads,
        answer.rows.map((row) => this.#row(row)),
        "No keys.",
      ),
    );
  }

  /** @param {StoreRow} row */
  #row({ key, value, windows }) {
    const latest = windows?.at(-1);
    if (!windows || !latest) return [html("span", "prose", keyText(key)), code(value)];
    const link = html("button", "link", keyText(key));
    link.addEventListener("click", () => this.#showWindows(keyText(key), windows));
    return [link, String(windows.length), `${moment(latest.start)}${latest.final ? "" : ", open"}`, code(latest.value)];
  }

  /**
   * @param {string} key
   * @param {WindowResult[]} windows
   */
  #showWindows(key, windows) {
    const [field] = numbersIn(windows[0]?.value)[0] ?? [];
    /** @type {[number, number][]} */
    const points = windows.flatMap(({ start, value }) => {
      const found = numbersIn(value).find(([path]) => path === field);
      return found ? [[Date.parse(start), found[1]]] : [];
    });
    const width = part("store-chart").clientWidth;
    const rows = windows.map(({ start, end, final, value }) => [
      moment(start),
      moment(end),
      final ? "final" : "open",
      code(value),
    ]);
    fill(
      "store-chart",
      field ? lineChart([{ name: `${field} of ${key}`, points }], width) : remark(key),
      html("div", "scrolls", table(["Start (UTC)", "End", "", "Value"], rows.reverse(), "")),
    );
  }
}
