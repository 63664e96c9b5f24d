import { delayChart, lineChart } from "./charts.js";
import { choose, fill, html, part, remark, table } from "./elements.js";
import { amount, moment, numbersIn, span, sum } from "./formats.js";

const howMany = "number of results";

/** @param {Overview} view */
function inputsOf(view) {
  const order = (/** @type {InputReport} */ one, /** @type {InputReport} */ other) =>
    one.topic.localeCompare(other.topic) || one.partition - other.partition;
  return view.report.tasks.flatMap((task) => task.inputs).sort(order);
}

/** @param {Overview} view */
function sourcesOf(view) {
  return inputsOf(view).filter((input) => view.sources.some((source) => source.topic === input.topic));
}

/**
 * @param {Overview} view
 * @param {Measure} measure
 */
export function showTiles(view, measure) {
  const tile = (/** @type {string} */ name, /** @type {string} */ value, level = "") =>
    html("div", `tile ${level}`, html("dt", "", name), html("dd", "", value));
  const flow = (/** @type {string} */ name) => measure((report) => report.counts[name] ?? 0).text;
  const trouble = (/** @type {string} */ title, /** @type {string} */ name, /** @type {Level} */ level) =>
    tile(title, amount(view.report.counts[name] ?? 0), view.report.counts[name] ? level : "");
  const tiles = [tile("Records in", flow("records_in")), tile("Results out", flow("records_out"))];
  if (view.live) {
    const sources = sourcesOf(view);
    const ages = sources.flatMap(({ watermark }) => (watermark ? Date.parse(view.at) - Date.parse(watermark) : []));
    tiles.push(
      tile("Lag", amount(sum(sources.map((input) => input.lag ?? 0)))),
      tile("Watermark age", ages.length > 0 ? span(Math.max(...ages)) : "none"),
    );
  }
  fill("tiles", ...tiles, trouble("Late", "late_records", "notice"), trouble("Bad", "bad_records", "problem"));
}

/** @param {Overview} view */
export function showFindings(view) {
  const line = (/** @type {Finding} */ { level, text, advice }) =>
    html("div", `finding ${level}`, text, " ", html("strong", "", advice));
  fill("findings", ...view.findings.map(line));
}

/**
 * Parses a result, and returns its numbers. For a window's result, it also returns the window's start.
 * @param {string} text
 */
function readResult(text) {
  try {
    const result = JSON.parse(text);
    const isWindow = typeof result?.start === "string" && "final" in result;
    return {
      time: isWindow ? String(result.start) : null,
      numbers: new Map(numbersIn(isWindow ? result.value : result)),
    };
  } catch {
    return { time: null, numbers: new Map() };
  }
}

/** @param {Overview} view */
export function showResults(view) {
  const isWindowed = (/** @type {Trend} */ { points }) =>
    points[0]?.values.some((text) => text && readResult(text).time);
  const filled = view.report.trends.filter((trend) => trend.points.length > 0);
  const topic = choose("result-topic", [
    ...new Set([...filled.filter(isWindowed), ...filled].map((trend) => trend.topic)),
  ]);
  const trends = filled.filter((trend) => trend.topic === topic);
  const samples = trends.flatMap(({ keys, points }) =>
    points.flatMap(({ time, values }) =>
      values.flatMap((text, slot) => {
        if (text === null) return [];
        const result = readResult(text);
        return { key: keys[slot] || "no key", time: Date.parse(result.time ?? time), numbers: result.numbers };
      }),
    ),
  );
  const fields = [...new Set(samples.flatMap(({ numbers }) => [...numbers.keys()]))];
  const field = choose("result-field", topic ? [...fields, howMany] : []);
  const width = part("results").clientWidth;
  if (field === howMany) {
    const counts = new Map();
    for (const { time, count } of trends.flatMap((trend) => trend.points)) {
      counts.set(Date.parse(time), (counts.get(Date.parse(time)) ?? 0) + count);
    }
    return fill("results", lineChart([{ name: howMany, points: [...counts] }], width));
  }
  const keys = [...new Set(samples.map(({ key }) => key))].sort();
  const series = keys.slice(0, 6).map((name) => {
    const own = samples.filter(({ key, numbers }) => key === name && numbers.has(field));
    return { name, points: [...new Map(own.map(({ time, numbers }) => [time, numbers.get(field)]))] };
  });
  fill(
    "results",
    lineChart(series, width),
    keys.length >= 6 ? remark("The chart follows six keys. Look up others under Stores.") : "",
  );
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
    const name = html("span", "", `${input.topic} / ${input.partition} `, mark);
    if (!view.live) return [name, moment(input.newest), amount(input.position)];
    const quiet = sources.includes(input) && input.quiet_ms >= 1000 ? span(input.quiet_ms) : "";
    return [name, moment(input.watermark), input.lag === null ? "" : amount(input.lag), quiet];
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

/** @param {string} text */
function folded(text) {
  const whole = html("code", "", text);
  return text.length <= 80 ? whole : html("details", "", html("summary", "", html("code", "", text)), whole);
}

/**
 * @param {Overview} view
 * @param {"late" | "bad"} kind
 */
export function showIncidents(view, kind) {
  const row = (/** @type {Incident} */ { seen_at, topic, partition, offset, cause, key, value }) => [
    ...(view.live ? [moment(seen_at).slice(0, 19)] : []),
    `${topic} / ${partition} / ${offset}`,
    html("span", "prose", cause),
    folded(`${key === null ? "" : `${key}: `}${value ?? ""}`),
  ];
  const heads = [...(view.live ? ["Seen (UTC)"] : []), "Topic / partition / offset", "Why", "Record"];
  fill(kind, table(heads, view.report[kind].map(row), "None."));
}
