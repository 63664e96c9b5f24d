import { fill, part } from "./elements.js";
import { amount, moment, parseExactly } from "./formats.js";
import { isWide, topologyGraph } from "./graph.js";
import {
  showFindings,
  showIncidents,
  showLateness,
  showPartitions,
  showResults,
  showTiles,
  showWorkers,
} from "./panels.js";
import { StoreBrowser } from "./stores.js";

const pause = 2000;
/** Rates are averaged over this many of the latest answers. */
const memory = 6;

/** @type {Frozen | null} */
const frozen = parseExactly(part("frozen").textContent ?? "null");
/** @type {Overview[]} */
let recent = [];

/** @param {string} path */
async function ask(path) {
  // The base URL leaves out any password in the page's own address, because `fetch` would refuse it.
  const response = await fetch(new URL(path, location.origin + location.pathname), {
    signal: AbortSignal.timeout(10000),
  });
  const answer = parseExactly(await response.text());
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const browser = new StoreBrowser(ask, frozen);

/** @type {Measure} */
function measure(count) {
  const [first, last] = /** @type {[Overview, Overview]} */ ([recent[0], recent.at(-1)]);
  if (first === last) return { value: count(last.report), text: amount(count(last.report)) };
  const seconds = (Date.parse(last.at) - Date.parse(first.at)) / 1000;
  const value = Math.max(0, count(last.report) - count(first.report)) / seconds;
  return { value, text: `${amount(Number(value.toPrecision(3)))}/s` };
}

/**
 * @param {string} text
 * @param {Level} level
 */
function showState(text, level) {
  fill("state", text);
  part("state").className = `pill ${level}`;
}

function draw() {
  const view = recent.at(-1);
  if (!view) return;
  document.title = `${view.app} · millrace`;
  fill("app", view.app);
  fill("stamp", `${moment(view.at).slice(0, 19)} UTC`);
  if (isWide(view.nodes) && !part("graph-card").classList.contains("wide")) {
    part("graph-card").classList.add("wide");
    part("store-card").before(part("graph-card"));
  }
  showTiles(view, measure);
  showFindings(view);
  showResults(view);
  showLateness(view);
  showPartitions(view);
  fill("graph", topologyGraph(view.nodes, measure, part("graph").clientWidth));
  showWorkers(view);
  showIncidents(view, "late");
  showIncidents(view, "bad");
  browser.offer(view);
}

async function refresh() {
  /** @type {Overview | Error} */
  const view = await ask("overview").catch((/** @type {Error} */ error) => error);
  document.body.classList.toggle("stale", view instanceof Error);
  if (view instanceof Error) return showState(`no answer: ${view.message}`, "problem");
  // A new process counts from zero, so answers from before a change of workers are dropped.
  const members = (/** @type {Overview} */ { workers }) =>
    workers
      .map(({ id, state }) => id + state)
      .sort()
      .join();
  recent = [...recent.filter((earlier) => members(earlier) === members(view)), view].slice(-memory);
  const state = view.workers[0]?.state ?? "";
  if (view.findings[0]?.level === "problem") showState("needs attention", "problem");
  else showState(state, state === "running" ? "fine" : "notice");
  draw();
}

async function keepFresh() {
  try {
    if (!document.hidden || recent.length === 0) await refresh();
  } finally {
    setTimeout(keepFresh, pause);
  }
}

addEventListener("resize", draw);
for (const id of ["result-topic", "result-field"]) part(id).addEventListener("change", draw);
if (frozen) {
  recent = [frozen.overview];
  showState("finished replay", "fine");
  draw();
} else {
  keepFresh();
}
