import { svg } from "./elements.js";
import { amount, span } from "./formats.js";

export const margin = { left: 52, right: 14, top: 18, bottom: 22 };

/**
 * Returns round values for the ticks of an axis that covers `low` to `high`.
 * @param {number} low
 * @param {number} high
 */
export function ticks(low, high) {
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(2, Math.ceil(high / step) - first + 1) }, (_, index) => (first + index) * step);
}

/**
 * @param {string} label
 * @param {number} width
 * @param {number} height
 * @param {{y: number, text: string}[]} lines
 */
export function frame(label, width, height, lines) {
  return svg(
    "svg",
    { width, height, role: "img", "aria-label": label },
    ...lines.flatMap(({ y, text }) => [
      svg("line", { class: "grid", x1: margin.left, x2: width - margin.right, y1: y, y2: y }),
      svg("text", { x: margin.left - 6, y: y + 4, "text-anchor": "end" }, text),
    ]),
  );
}

/**
 * Draws a histogram of delays. Both axes are logarithmic, so that the few delayed records are visible beside the many
 * that were in order.
 * @param {number[]} counts The number of records in each bucket.
 * @param {number[]} bounds The upper bound of each bucket, in milliseconds.
 * @param {number | null} limit
 * @param {number} width
 */
export function delayChart(counts, bounds, limit, width) {
  const height = 150;
  const most = bounds[counts.findLastIndex((count) => count > 0)] ?? 0;
  const octaves = Math.log2(Math.max(most, limit ?? 0, 1000)) + 4.5;
  const x = (/** @type {number} */ delay) =>
    margin.left + ((delay < 1 ? 2 : Math.log2(delay) + 3) / octaves) * (width - margin.left - margin.right);
  const decades = Math.ceil(Math.log10(Math.max(10, ...counts)));
  const y = (/** @type {number} */ count) =>
    height - margin.bottom - ((Math.log10(count) + 0.5) / (decades + 0.5)) * (height - margin.top - margin.bottom);

  const powers = Array.from({ length: decades + 1 }, (_, power) => power).filter(
    (power) => decades < 5 || power % 2 === 0,
  );
  const lines = powers.map((power) => ({ y: y(10 ** power), text: amount(10 ** power) }));
  const chart = frame("Records by how far out of order they came", width, height, lines);
  for (const [bucket, count] of counts.entries()) {
    if (count === 0) continue;
    const [from, to] = [bounds[bucket - 1] ?? 0, bounds[bucket] ?? 0];
    const [left, right] = bucket === 0 ? [margin.left, (margin.left + x(0)) / 2 + 4] : [x(from), x(to)];
    const place = {
      x: left,
      y: y(count),
      width: Math.max(1, right - left - 1),
      height: height - margin.bottom - y(count),
    };
    const level = bucket === 0 ? "fine" : limit !== null && from >= limit ? "problem" : "";
    const title = `${amount(count)} records ${bucket === 0 ? "in order" : `up to ${span(to)} out of order`}`;
    chart.append(svg("rect", { class: `bar ${level}`, ...place }, svg("title", {}, title)));
  }
  chart.append(svg("text", { x: margin.left + 8, y: height - 4, "text-anchor": "middle" }, "in order"));
  let free = margin.left + 58;
  for (const delay of [10, 100, 1000, 10000, 60000, 600000, 3600000, 86400000, 864000000]) {
    if (x(delay) < free || x(delay) > width - 20) continue;
    chart.append(svg("text", { x: x(delay), y: height - 4, "text-anchor": "middle" }, span(delay)));
    free = x(delay) + 46;
  }
  if (limit !== null) {
    const anchor = x(limit) > width / 2 ? "end" : "start";
    chart.append(
      svg("line", { class: "limit", x1: x(limit), x2: x(limit), y1: margin.top - 4, y2: height - margin.bottom }),
      svg("text", { x: x(limit), y: 10, "text-anchor": anchor }, `max_delay ${span(limit)}`),
    );
  }
  return chart;
}
