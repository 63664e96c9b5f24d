import { delayChart } from "./charts.js";
import { fill, folded, html, part, remark, table } from "./elements.js";
import { amount, moment, span, sum } from "./formats.js";

/** @param {Overview} view */
function inputsOf(view) {
  const order = (/** @type {InputReport} */ one, /** @type {InputReport} */ other) =>
    one.topic.localeCompare(other.topic) || one.partition - other.partition;
  return view.report.tasks.flatMap((task) => task.inputs).sort(order);
}

/** @param {Overview} view */
export function sourcesOf(view) {
  return inputsOf(view).filter((input) => view.sources.some((source) => source.topic === input.topic));
}

/** @param {Overview} view */
export function showFindings(view) {
  const line = (/** @type {Finding} */ { level, text, advice }) =>
    html("div", `finding ${level}`, text, " ", html("strong", "", advice));
  fill("findings", ...view.findings.map(line));
}

/** @param {Overview} view */
export function showLateness(view) {
  const charts = view.sources.flatMap(({ topic, max_delay_ms: limit }) => {
    const arrivals = view.report.arrivals[topic];
    const count = sum(arrivals?.delays.counts ?? []);
    if (!arrivals || count === 0) return [];
    const caption =
      `${topic}: ${amount(arrivals.overdue)} of ${amount(count)} records came behind the watermark. ` +
      `The furthest out of order was ${span(arrivals.delays.most_ms)}.`;
    return [remark(caption), delayChart(arrivals.delays.counts, view.bounds_ms, limit, part("lateness").clientWidth)];
  });
  const timed = view.sources.some((source) => source.time_based);
  fill(
    "lateness",
    ...(charts.length > 0 ? charts : [remark(timed ? "No records yet." : "This program does not use event time.")]),
  );
}

/** @param {Overview} view */
export function showPartitions(view) {
  const sources = sourcesOf(view);
  const holding = (/** @type {InputReport} */ input) =>
    view.findings.find(({ topic, partition }) => topic === input.topic && partition === input.partition);
  const row = (/** @type {InputReport} */ input) => {
    const finding = holding(input);
    const mark = finding ? html("span", `pill ${finding.level}`, "holds the watermark") : "";
    const name = html("span", "prose", `${input.topic} / ${input.partition} `, mark);
    if (!view.live) return [name, moment(input.newest), amount(input.position)];
    const quiet = sources.includes(input) && input.quiet_ms >= 1000 ? span(input.quiet_ms) : "";
    return [name, moment(input.watermark), input.lag === null ? "unknown" : amount(input.lag), quiet];
  };
  const heads = view.live ? ["Watermark (UTC)", "Lag", "Quiet for"] : ["Newest record (UTC)", "Read up to"];
  const all = [...sources, ...(view.live ? inputsOf(view) : [])];
  const inputs = [...new Set([...all.filter(holding), ...all])];
  fill("partitions", table(["Partition", ...heads], inputs.map(row), "No task is running."));
}

/** @param {Overview} view */
export function showWorkers(view) {
  const chip = (/** @type {string} */ name) => {
    const task = view.report.tasks.find((each) => each.name === name);
    if (!task || task.state === "running") return html("span", "pill", name);
    const share = Math.floor((100 * task.restored) / Math.max(1, task.restored + task.to_restore));
    return html("span", "pill notice", `${name}: ${task.state === "restoring" ? `restoring, ${share}%` : task.state}`);
  };
  const entry = (/** @type {WorkerView} */ { id, address, state, problem, tasks }) => {
    const level = problem ? "problem" : state === "running" ? "fine" : "notice";
    const pill = view.live ? html("span", `pill ${level}`, state) : "";
    const name = html(
      "p",
      "",
      html("strong", "", address || id),
      " ",
      pill,
      " ",
      html("span", "faint", address ? id : ""),
    );
    return html("div", "worker", name, problem ? remark(problem) : "", html("div", "chips", ...tasks.map(chip)));
  };
  fill("workers", ...view.workers.toSorted((one, other) => one.address.localeCompare(other.address)).map(entry));
}

/**
 * @param {Overview} view
 * @param {"late" | "bad"} kind
 */
export function showIncidents(view, kind) {
  // Newer records would push an unfolded one off the list.
  const isHeld = view.live && part(kind).querySelector("details[open]") !== null;
  part(`${kind}-held`).hidden = !isHeld;
  if (isHeld) return;
  const row = (/** @type {Incident} */ { seen_at, topic, partition, offset, cause, key, value }) => [
    ...(view.live ? [moment(seen_at).slice(0, 19)] : []),
    html("span", "prose", `${topic} / ${partition} / ${offset}`),
    html("span", "prose", cause),
    folded(`${key === null ? "" : `${key}: `}${value ?? ""}`),
  ];
  const heads = [...(view.live ? ["Seen (UTC)"] : []), "Topic / partition / offset", "Why", "Record"];
  const ids = view.report[kind].map(({ topic, partition, offset }) => `${topic} ${partition} ${offset}`);
  fill(kind, table(heads, view.report[kind].map(row), "None.", ids));
}
