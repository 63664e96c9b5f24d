import { frame, margin, ticks } from "./charts.js";
import { fill, html, svg } from "./elements.js";
import { amount, localTime, offsetAt } from "./formats.js";

const [second, minute, hour, day] = [1000, 60000, 3600000, 86400000];
export const timeSteps = [
  ...[1, 10, 100, 500],
  ...[second, minute].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * hour),
  ...[1, 2, 4, 7, 14].map((count) => count * day),
];

/**
 * Returns at most about `count` times that are round on the zone's clocks, with their labels.
 * @param {TimeRange} range
 * @param {number} count
 * @param {string} zone
 */
function timeTicks([first, last], count, zone) {
  const rough = (last - first) / count;
  const step = timeSteps.find((each) => each >= rough);
  const start = new Date(first + offsetAt(first, zone));
  const months = [1, 2, 3, 6].find((each) => each * 30 * day >= rough) ?? 12 * Math.ceil(rough / (365 * day));
  const localAt = (/** @type {number} */ index) =>
    step
      ? (Math.floor(start.getTime() / step) + index) * step
      : Date.UTC(start.getUTCFullYear(), (Math.floor(start.getUTCMonth() / months) + index) * months);
  // Short steps go by the offset at the start, so that an hour which the clocks repeat gets its ticks too.
  const instantOf = (/** @type {number} */ local) =>
    local - offsetAt(step && step <= hour ? first : local - offsetAt(local, zone), zone);
  const times = Array.from({ length: count + 3 }, (_, index) => localAt(index))
    .filter((local) => Math.abs(local) < 8.6e15)
    .map(instantOf);
  return times
    .filter((time) => time >= first && time <= last)
    .map((time) => {
      const [date = "", clock = ""] = localTime(time, zone).split(" ");
      if (!step) return { time, text: date.slice(0, -3) };
      if (step >= day || clock === "00:00:00") return { time, text: date };
      return { time, text: step >= minute ? clock.slice(0, 5) : clock };
    });
}

/** Draws every point of some series over time. The pointer reads values off, and dragging it chooses a range. */
export class LineChart {
  #drawing = html("div", "");
  #selection = html("div", "selection");
  #readout = html("div", "readout");
  element = html("div", "plot", this.#drawing, this.#selection, this.#readout);
  /** @type {Series[]} */
  #series = [];
  /** @type {TimeRange} */
  #range = [0, 1];
  #zone = "UTC";
  /** @type {number | null} */
  #draggedFrom = null;

  /** @param {(range: TimeRange) => void} onZoom */
  constructor(onZoom) {
    const across = (/** @type {PointerEvent} */ event) => event.clientX - this.element.getBoundingClientRect().left;
    this.#leave();
    this.element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#draggedFrom = across(event);
      this.element.setPointerCapture(event.pointerId);
    });
    this.element.addEventListener("pointermove", (event) => this.#point(across(event)));
    this.element.addEventListener("pointerup", (event) => {
      const [from, to] = [this.#draggedFrom ?? across(event), across(event)];
      this.#leave();
      if (Math.abs(to - from) < 6) this.#point(to);
      else onZoom([this.#timeAt(Math.min(from, to)), this.#timeAt(Math.max(from, to))]);
    });
    this.element.addEventListener("pointercancel", () => this.#leave());
    this.element.addEventListener("mouseleave", () => this.#leave());
  }

  /**
   * @param {Series[]} series Their points must be within the range.
   * @param {TimeRange} range
   * @param {string} zone
   */
  draw(series, range, zone) {
    [this.#series, this.#range, this.#zone] = [series, range, zone];
    const [width, height] = [this.element.clientWidth, 260];
    const values = series.flatMap(({ points }) => points.map(({ value }) => value));
    const extreme = (/** @type {(one: number, other: number) => number} */ pick) =>
      values.reduce((best, value) => pick(best, value), 0);
    const marks = ticks(extreme(Math.min), extreme(Math.max));
    const [low, high] = [Math.min(...marks), Math.max(...marks)];
    const y = (/** @type {number} */ value) =>
      margin.top + ((high - value) / (high - low)) * (height - margin.top - margin.bottom);
    const lines = marks.map((mark) => ({ y: y(mark), text: amount(Number(mark.toPrecision(6))) }));
    const chart = frame("Results over event time", width, height, lines);
    for (const { time, text } of timeTicks(range, Math.max(3, Math.floor(width / 120)), zone)) {
      const x = this.#placeOf(time);
      chart.append(
        svg("line", { class: "grid", x1: x, x2: x, y1: margin.top, y2: height - margin.bottom + 4 }),
        svg(
          "text",
          { class: "time", x: Math.min(x, width - 4 * text.length), y: height - 4, "text-anchor": "middle" },
          text,
        ),
      );
    }
    // The first series is drawn last, so that it is on top.
    for (const { colour, points } of series.toReversed()) {
      const at = (/** @type {Series["points"][number]} */ { time, value }) =>
        `${this.#placeOf(time).toFixed(1)},${y(value).toFixed(1)}`;
      const isSparse = points.length < width / 10;
      const dots = points.filter(({ joined }, index) => isSparse || !(joined || points[index + 1]?.joined));
      const trace = points.map((point, index) => `${point.joined && index > 0 ? "L" : "M"}${at(point)}`).join("");
      chart.append(
        svg(
          "g",
          { class: `series-${colour}` },
          svg("path", { class: "trace", d: trace }),
          svg("path", {
            class: "dots",
            "stroke-width": isSparse ? 6 : 3,
            d: dots.map((dot) => `M${at(dot)}h0`).join(""),
          }),
        ),
      );
    }
    fill(this.#drawing, chart);
  }

  #pixelsPerMillisecond() {
    return (this.element.clientWidth - margin.left - margin.right - 8) / (this.#range[1] - this.#range[0]);
  }

  /** @param {number} time */
  #placeOf(time) {
    return margin.left + 4 + (time - this.#range[0]) * this.#pixelsPerMillisecond();
  }

  /** @param {number} place */
  #timeAt(place) {
    return this.#range[0] + (place - margin.left - 4) / this.#pixelsPerMillisecond();
  }

  #leave() {
    this.#draggedFrom = null;
    this.#selection.hidden = this.#readout.hidden = true;
  }

  /** @param {number} place */
  #point(place) {
    const wanted = this.#timeAt(place);
    let nearest = Number.POSITIVE_INFINITY;
    for (const { time } of this.#series.flatMap(({ points }) => points)) {
      if (Math.abs(time - wanted) < Math.abs(nearest - wanted)) nearest = time;
    }
    if (!Number.isFinite(nearest)) return;
    const [from, to] =
      this.#draggedFrom === null ? [this.#placeOf(nearest), this.#placeOf(nearest)] : [this.#draggedFrom, place];
    this.#selection.style.left = `${Math.min(from, to) - 1}px`;
    this.#selection.style.width = `${Math.abs(to - from) + 2}px`;
    const lines = this.#series.flatMap(({ name, colour, points }) => {
      const point = points.findLast(({ time }) => time === nearest);
      return point ? html("div", `series-${colour}`, `${point.value} · ${name}`) : [];
    });
    fill(this.#readout, html("div", "", localTime(nearest, this.#zone)), ...lines);
    const isLeft = place < this.element.clientWidth / 2;
    this.#readout.style.left = isLeft ? `${place + 14}px` : "";
    this.#readout.style.right = isLeft ? "" : `${this.element.clientWidth - place + 14}px`;
    this.#selection.hidden = this.#readout.hidden = false;
  }
}
