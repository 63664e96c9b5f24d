// Turns results into the lines of a chart.
import { numberOf } from "./results.js";

/** The measure that every topic has, even one without numbers. */
export const howMany = "number of results";

/**
 * Returns the range in which the results lie, without the few that are far from all others. It starts from the middle
 * half of the times, and grows over each gap that is short, or that has enough results beyond it to be worth the room.
 * @param {Float64Array} times Sorted, and not empty.
 * @returns {TimeRange}
 */
export function busyRange(times) {
  const at = (/** @type {number} */ index) => times[index] ?? Number.NaN;
  let [low, high] = [Math.floor((times.length - 1) / 4), Math.ceil(((times.length - 1) * 3) / 4)];
  if (at(low) === at(high)) return [at(0), at(times.length - 1)];
  const longestGap = (/** @type {number} */ beyond) => (at(high) - at(low)) * (0.05 + (20 * beyond) / times.length);
  for (;;) {
    if (at(low) - at(low - 1) <= longestGap(low)) low--;
    else if (at(high + 1) - at(high) <= longestGap(times.length - 1 - high)) high++;
    else return [at(low), at(high)];
  }
}

/**
 * Returns the keys that have the measure, largest first. Windows are added up. Other results may be running totals, so
 * for them the highest value counts.
 * @param {Result[]} results
 * @param {string} measure
 */
export function largestKeys(results, measure) {
  /** @type {Map<string, number>} */
  const sizes = new Map();
  for (const { key, end, fields } of results) {
    const size = measure === howMany ? 1 : Math.abs(numberOf(fields.get(measure)));
    const before = sizes.get(key) ?? 0;
    if (!Number.isNaN(size))
      sizes.set(key, end !== null || measure === howMany ? before + size : Math.max(before, size));
  }
  return [...sizes].sort(([, one], [, other]) => other - one).map(([key]) => key);
}

/**
 * Returns the points of one key's results. A window is joined to the one before it only if no time lies between them.
 * Other results are joined unless they are much further apart than is usual for the key.
 * @param {Result[]} results
 * @param {string} measure
 * @returns {Series["points"]}
 */
export function pointsOf(results, measure) {
  const all = results
    .map(({ time, end, fields }) => ({ time: time ?? 0, end, value: numberOf(fields.get(measure)) }))
    .filter(({ value }) => !Number.isNaN(value))
    .sort((one, other) => one.time - other.time || (one.end ?? 0) - (other.end ?? 0));
  const gaps = all.map(({ time }, index) => time - (all[index - 1]?.time ?? time)).filter((gap) => gap > 0);
  const usualGap = Float64Array.from(gaps).sort()[Math.floor((gaps.length - 1) / 2)] ?? 0;
  return all.map(({ time, value }, index) => {
    const before = all[index - 1];
    return { time, value, joined: before !== undefined && time <= (before.end ?? before.time + 10 * usualGap) };
  });
}

/**
 * Counts results in intervals of `step` milliseconds, and gives each count the time of the interval's first result.
 * @param {Result[]} results
 * @param {number} step
 * @returns {Series["points"]}
 */
export function countsOf(results, step) {
  /** @type {Series["points"]} */
  const points = [];
  for (const time of Float64Array.from(results, (result) => result.time ?? 0).sort()) {
    const last = points.at(-1);
    const apart = Math.floor(time / step) - Math.floor((last?.time ?? Number.NaN) / step);
    if (last && apart === 0) last.value++;
    else points.push({ time, value: 1, joined: apart === 1 });
  }
  return points;
}

/**
 * Returns the results that have a time. The steps of cumulating windows share their start, so each is moved to the
 * start of its last step.
 * @param {Result[]} results
 */
export function placedInTime(results) {
  const timed = results.filter(({ time }) => time !== null);
  /** @type {Map<string, number>} */
  const ends = new Map();
  return timed
    .sort((one, other) => (one.end ?? 0) - (other.end ?? 0))
    .map((result) => {
      if (result.end === null) return result;
      const id = `${result.time} ${result.key}`;
      const stepStart = ends.get(id);
      ends.set(id, result.end);
      return stepStart === undefined || stepStart === result.end ? result : { ...result, time: stepStart };
    });
}
