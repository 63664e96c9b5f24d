import { button, Choice, fill, folded, html, onAction, part, table } from "./elements.js";
import { Explorer } from "./explorer.js";
import { amount, asText, counted, localTime, moment } from "./formats.js";
import { resultOfWindow } from "./results.js";
import { fetchPage, fetchWindows, newestWindow, searchPath } from "./store_client.js";

/** Shows the contents of stores. Once it has found keys, it queries only on request, so an open tab scans nothing. */
export class StoreBrowser {
  #choice = new Choice("Store", () => this.#search(), part("store"));
  #explorer = new Explorer(part("store-chart"));
  #frozen;
  /** @type {StoreListing[]} */
  #stores = [];
  /** @type {Record<string, string>} */
  #zones = {};
  /** @type {StoreListing | undefined} */
  #store;
  #text = "";
  /**
   * The paths of the pages that lead to the present one, which is the last.
   * @type {string[]}
   */
  #paths = [];
  /** @type {StorePage | null} */
  #page = null;
  /** @type {{key: unknown, results: Result[]} | null} */
  #opened = null;
  /** The number of the latest request. Answers to earlier requests are dropped. */
  #turn = 0;
  /** Until the store has keys or the user asks for something, each refresh looks again. */
  #keepsLooking = true;

  /** @param {Frozen | null} frozen */
  constructor(frozen) {
    this.#frozen = frozen;
    part("store-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#search();
    });
    onAction(part("store-card"), {
      previous: () => this.#load(this.#paths.slice(0, -1)),
      next: () => this.#load([...this.#paths, this.#page?.next?.slice(1) ?? ""]),
      open: (index) => this.#open(this.#page?.rows[Number(index)]?.key),
      reload: () => this.#open(this.#opened?.key),
      close: () => this.#close(),
    });
  }

  /** @param {Overview} view */
  async offer(view) {
    [this.#stores, this.#zones] = [view.stores, view.zones];
    if (this.#opened?.results.length) this.#drawWindows("");
    if (!this.#keepsLooking) return;
    const turn = this.#turn + 1;
    await this.#search("");
    this.#keepsLooking = turn === this.#turn && !this.#page?.rows.length;
  }

  async #search(text = /** @type {HTMLInputElement} */ (part("store-key")).value) {
    this.#keepsLooking = false;
    const name = this.#choice.offer(this.#stores.map((store) => store.name));
    this.#store = this.#stores.find((store) => store.name === name);
    this.#text = text;
    if (this.#store) await this.#load([searchPath(this.#store, text)]);
    else fill("store-note", "This program has no store that can be read.");
  }

  /**
   * @param {StoreListing} store
   * @param {string} path
   */
  async #pageAt(store, path) {
    if (!this.#frozen) return fetchPage(path);
    const kept = this.#frozen.pages[store.name];
    if (!kept) throw new Error("its values have no codec, and so no JSON");
    return { ...kept, rows: kept.rows.filter(({ key }) => asText(key).startsWith(this.#text)) };
  }

  /** @param {string[]} paths */
  async #load(paths) {
    const store = /** @type {StoreListing} */ (this.#store);
    const turn = ++this.#turn;
    this.#close();
    try {
      const page = await this.#pageAt(store, paths.at(-1) ?? "");
      const newest = [];
      for (const row of page.rows) newest.push(await newestWindow(store, row, page.watermark));
      if (turn !== this.#turn) return;
      [this.#paths, this.#page] = [paths, page];
      this.#drawPage(store, page, newest);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#page = null;
      fill("store-note", `The store cannot be read: ${/** @type {Error} */ (error).message}.`);
      fill("store-rows");
      fill("store-pages");
    }
  }

  /**
   * Says why a page has no rows.
   * @param {StoreListing} store
   * @param {StorePage} page
   */
  #absence(store, { missing, next }) {
    const tasks = Object.keys(missing).join(", ");
    if (tasks) return `No such key on the tasks that answer. It may be on one that does not: ${tasks}.`;
    if (next) return "No such key among those in this report. It may be among the keys that the report leaves out.";
    if (this.#text !== "") return `The store has no key that matches “${this.#text}”.`;
    return store.kind === "windows" && store.retention_ms === null
      ? "No window is open, and this store retains no closed ones. Those are under Results."
      : "The store is empty.";
  }

  /**
   * @param {StoreListing} store
   * @param {StorePage} page
   * @param {(WindowResult | undefined)[]} newest Each row's newest window.
   */
  #drawPage(store, page, newest) {
    const kept = this.#frozen?.pages[store.name];
    const cut = kept?.next ? ` Cut: the report has only the first ${counted(kept.rows.length, "key")}.` : "";
    const asOf = kept
      ? `State at the end of the replay.${cut}`
      : `Committed state${page.watermark ? `, as of the watermark ${moment(page.watermark)} UTC` : ""}.`;
    fill("store-note", asOf, ...Object.entries(page.missing).map(([task, why]) => ` Task ${task} is missing: ${why}.`));

    const zone = this.#zones[store.name] ?? "UTC";
    const rows = page.rows.map(({ key, value, windows, next_from }, index) => {
      const latest = newest[index];
      if (!windows || !latest) return [html("span", "prose", asText(key)), folded(JSON.stringify(value))];
      const start = resultOfWindow(latest).time;
      return [
        button("open", asText(key) || '""', { value: String(index), classes: "link" }),
        `${next_from ? "over " : ""}${amount(windows.length)}`,
        `${start === null ? latest.start : localTime(start, zone)}${latest.final ? "" : ", open"}`,
        folded(JSON.stringify(latest.value)),
      ];
    });
    const heads = store.kind === "windows" ? ["Key", "Windows", `Latest (${zone})`, "Value"] : ["Key", "Value"];
    const ids = page.rows.map(({ key }) => asText(key));
    fill("store-rows", table(heads, rows, this.#absence(store, page), ids));
    part("store-rows").scrollTop = 0;
    const turns = [
      html("p", "faint", `Page ${this.#paths.length}`),
      button("previous", "Previous", { enabled: this.#paths.length > 1 }),
      button("next", "Next", { enabled: page.next !== null }),
    ];
    fill("store-pages", ...(!kept && (page.next || this.#paths.length > 1) ? turns : []));
  }

  #close() {
    this.#opened = null;
    part("store-detail").hidden = true;
  }

  /**
   * Shows a key's windows as they are now, and not as they were when the page of keys was read.
   * @param {unknown} key
   */
  async #open(key) {
    const store = /** @type {StoreListing} */ (this.#store);
    const turn = ++this.#turn;
    const windows = this.#frozen
      ? (this.#page?.rows.find((row) => row.key === key)?.windows ?? [])
      : await fetchWindows(store, key).catch((/** @type {Error} */ error) => error);
    if (turn !== this.#turn) return;
    this.#opened = { key, results: windows instanceof Error ? [] : windows.map(resultOfWindow) };
    part("store-detail").hidden = false;
    const reload = this.#frozen ? "" : button("reload", "Refresh");
    fill("store-detail-heading", html("h3", "", `The windows of ${asText(key)}`), reload, button("close", "Close"));
    this.#drawWindows(
      windows instanceof Error ? `They cannot be read: ${windows.message}.` : "The key has no windows any more.",
    );
    part("store-detail-heading").scrollIntoView({ block: "nearest" });
  }

  /** @param {string} otherwise */
  #drawWindows(otherwise) {
    const name = this.#store?.name ?? "";
    const subject = `${name} ${asText(this.#opened?.key)}`;
    this.#explorer.show(subject, this.#opened?.results ?? [], this.#zones[name] ?? null, otherwise);
  }
}
