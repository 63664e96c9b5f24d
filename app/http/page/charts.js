import { html, remark, svg } from "./elements.js";
import { amount, span } from "./formats.js";

const margin = { left: 52, right: 14, top: 18, bottom: 22 };

/**
 * Returns round values for the ticks of an axis that covers `low` to `high`.
 * @param {number} low
 * @param {number} high
 */
function ticks(low, high) {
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
function frame(label, width, height, lines) {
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
 * @param {number} time
 * @param {number} range The length of the whole axis, which decides the precision.
 */
function clock(time, range) {
  const text = new Date(time).toISOString().replace("T", " ");
  if (range > 20 * 86400000) return text.slice(0, -14);
  if (range > 86400000) return text.slice(-19, -8);
  return text.slice(-13, range > 600000 ? -8 : -5);
}

/**
 * @param {Series[]} all
 * @param {number} width
 */
export function lineChart(all, width) {
  const shown = all.map(({ name, points }) => ({
    name,
    points: points.filter(([time]) => Number.isFinite(time)).sort(([one], [other]) => one - other),
  }));
  const times = shown.flatMap(({ points }) => points.map(([time]) => time));
  const values = shown.flatMap(({ points }) => points.map(([, value]) => value));
  if (times.length === 0) return remark("No results yet.");
  const height = 220;
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const marks = ticks(Math.min(0, ...values), Math.max(0, ...values));
  const [low, high] = [Math.min(...marks), Math.max(...marks)];
  const x = (/** @type {number} */ time) =>
    margin.left + (last > first ? (time - first) / (last - first) : 0.5) * (width - margin.left - margin.right);
  const y = (/** @type {number} */ value) =>
    margin.top + ((high - value) / (high - low)) * (height - margin.top - margin.bottom);

  const lines = marks.map((mark) => ({ y: y(mark), text: amount(Number(mark.toPrecision(6))) }));
  const chart = frame("Results over event time", width, height, lines);
  const steps = last > first ? Math.max(1, Math.floor(width / 170)) : 0;
  for (let step = 0; step <= steps; step++) {
    const time = first + ((last - first) * step) / (steps || 1);
    const anchor = steps === 0 ? "middle" : step === 0 ? "start" : step === steps ? "end" : "middle";
    chart.append(svg("text", { x: x(time), y: height - 4, "text-anchor": anchor }, clock(time, last - first)));
  }
  for (const [index, { name, points }] of shown.entries()) {
    const dots = points.map(([time, value]) =>
      svg(
        "circle",
        { class: "dot", cx: x(time), cy: y(value), r: points.length > 60 ? 1.5 : 3 },
        svg("title", {}, `${name}: ${value} at ${new Date(time).toISOString()}`),
      ),
    );
    const path = points.map(([time, value]) => `${x(time)},${y(value)}`).join(" ");
    chart.append(svg("g", { class: `series-${index}` }, svg("polyline", { class: "trace", points: path }), ...dots));
  }
  const legend = shown.map(({ name }, index) => html("span", `series-${index}`, name));
  return html("div", "", chart, html("div", "legend", ...legend));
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
