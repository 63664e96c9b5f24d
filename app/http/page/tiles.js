import { fill, html } from "./elements.js";
import { amount, span, sum } from "./formats.js";
import { sourcesOf } from "./panels.js";

/** After this many milliseconds without an answer from Kafka, a worker no longer knows the ends of its partitions. */
const longestSilence = 10000;

/**
 * @param {string} name
 * @param {string} value
 * @param {string} detail
 */
function tile(name, value, detail, level = "") {
  return html("div", `tile ${level}`, html("dt", "", name), html("dd", "", value), html("dd", "faint", detail));
}

/** The headline figures. Each is true, or says that it is unknown. */
export class Tiles {
  /**
   * The last counts of every worker that this page has seen. They stay when the worker dies, so no total falls.
   * @type {WorkerView[]}
   */
  #workers = [];

  /** @param {Overview} view */
  count(view) {
    for (const worker of view.workers.filter(({ id }) => id !== "")) {
      const index = this.#workers.findLastIndex(({ id }) => id === worker.id);
      // A process that has restarted under the same id counts from zero.
      const isSame = index >= 0 && (this.#workers[index]?.counts.records_in ?? 0) <= (worker.counts.records_in ?? 0);
      this.#workers[isSame ? index : this.#workers.length] = worker;
    }
  }

  /**
   * @param {Overview} view
   * @param {Overview} earlier An answer from the same workers, for the rates.
   */
  show(view, earlier) {
    const added = (/** @type {WorkerView[]} */ workers, /** @type {string} */ name) =>
      sum(workers.map(({ counts }) => counts[name] ?? 0));
    const hasUnseen = view.workers.some(({ address }) => !this.#workers.some((seen) => seen.address === address));
    const seconds = (Date.parse(view.at) - Date.parse(earlier.at)) / 1000;
    const counter = (/** @type {string} */ title, /** @type {string} */ name, level = "") => {
      const total = added(this.#workers, name);
      const rate = Math.max(0, added(view.workers, name) - added(earlier.workers, name)) / seconds;
      const pace = view.complete && seconds > 0 ? `${amount(Number(rate.toPrecision(3)))}/s now` : "rate unknown";
      return tile(title, hasUnseen ? "unknown" : amount(total), view.live ? pace : "", total > 0 ? level : "");
    };
    fill(
      "tiles",
      counter("Records in", "records_in"),
      counter("Results out", "results"),
      ...(view.live ? progressTiles(view) : []),
      counter("Late", "late_records", "notice"),
      counter("Bad", "bad_records", "problem"),
    );
  }
}

/** @param {Overview} view */
function progressTiles(view) {
  const sources = sourcesOf(view);
  const knowsLag = view.complete && view.report.silence_ms < longestSilence && sources.every(({ lag }) => lag !== null);
  const timed = sources.filter(({ topic }) => view.sources.some((each) => each.topic === topic && each.time_based));
  const ages = timed.flatMap(({ watermark }) => (watermark ? Date.parse(view.at) - Date.parse(watermark) : []));
  const age = ages.length > 0 ? span(Math.max(...ages)) : "none";
  const waiting = timed.length - ages.length;
  return [
    tile("Lag", knowsLag ? amount(sum(sources.map(({ lag }) => lag ?? 0))) : "unknown", "offsets"),
    tile("Watermark age", view.complete ? age : "unknown", waiting > 0 ? `${waiting} without one` : "the oldest"),
  ];
}
