import { Choice, fill, part } from "./elements.js";
import { Explorer } from "./explorer.js";
import { amount, counted, moment, parseExactly } from "./formats.js";
import { isWide, topologyGraph } from "./graph.js";
import { showFindings, showIncidents, showLateness, showPartitions, showWorkers, sourcesOf } from "./panels.js";
import { TopicResults } from "./results.js";
import { ask } from "./store_client.js";
import { StoreBrowser } from "./stores.js";
import { Tiles } from "./tiles.js";

const pause = 2000;
/** Rates are averaged over this many of the latest answers. */
const memory = 6;

/** @type {Frozen | null} */
const frozen = parseExactly(part("frozen").textContent ?? "null");
/** @type {Overview[]} */
let recent = [];

/** @type {Map<string, TopicResults>} */
const collected = new Map();

const tiles = new Tiles();
const topics = new Choice("Topic", draw, part("result-topic"));
const explorer = new Explorer(part("results"));
const browser = new StoreBrowser(frozen);

/** @param {Overview} view */
function collect(view) {
  tiles.count(view);
  for (const { topic } of view.outputs) {
    const results = collected.get(topic) ?? new TopicResults();
    collected.set(topic, results);
    for (const recent of view.report.results) {
      if (recent.topic === topic) results.take(recent);
    }
  }
}

/** @param {Overview} view */
function showResults(view) {
  fill("result-title", view.live ? "Results since the workers started" : "Results");
  const proper = view.outputs.filter(({ late }) => !late).map(({ topic }) => topic);
  const usual =
    proper.find((topic) => collected.get(topic)?.hasWindows) ??
    proper.find((topic) => collected.get(topic)?.list().length) ??
    proper[0];
  const topic = topics.offer([...new Set([...proper, ...collected.keys()])], usual ?? view.outputs[0]?.topic);
  const results = collected.get(topic);
  const missed = results?.missed ?? 0;
  const cut = view.live
    ? "A worker keeps only its latest results, and this page collects them while it is open."
    : "A report keeps only the latest results. The output has them all.";
  const note = missed > 0 ? `Cut: the chart and the table leave out ${counted(missed, "result")}. ${cut}` : "";
  fill("result-note", results ? note : "This program writes to no fixed topic. See its stores below.");
  part("results").hidden = !results;
  const zone = view.outputs.find((output) => output.topic === topic)?.zone ?? null;
  explorer.show(topic, results?.list() ?? [], zone, view.live ? "No results yet." : "No results.");
}

/** @type {Measure} */
function measure(count) {
  const [first, last] = /** @type {[Overview, Overview]} */ ([recent[0], recent.at(-1)]);
  if (frozen) return { value: count(last.report), text: amount(count(last.report)) };
  if (first === last) return { value: 0, text: "" };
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
  tiles.show(view, recent[0] ?? view);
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

/** @param {Overview} view */
function hasNoInput(view) {
  return view.complete && sourcesOf(view).every(({ quiet_ms, lag }) => quiet_ms >= 10000 && !lag);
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
  collect(view);
  const state = view.workers[0]?.state ?? "";
  if (view.findings[0]?.level === "problem") showState("needs attention", "problem");
  else if (state === "running" && hasNoInput(view)) showState("no input", "notice");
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
if (frozen) {
  recent = [frozen.overview];
  collect(frozen.overview);
  showState("finished replay", frozen.overview.findings[0]?.level === "problem" ? "problem" : "fine");
  draw();
} else {
  keepFresh();
}
