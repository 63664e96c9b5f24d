import { button, Choice, fill, having, html, onAction, remark } from "./elements.js";
import { asText, counted, localTime, offsetAt, span } from "./formats.js";
import { LineChart, timeSteps } from "./line_chart.js";
import { keyName, ResultTable } from "./result_table.js";
import { numberOf } from "./results.js";
import { busyRange, countsOf, howMany, largestKeys, placedInTime, pointsOf } from "./series.js";

const usualLines = 5;
/** The style sheet has this many colours. */
const mostLines = 8;
const mostSuggestions = 500;

/** @param {string | null} zone */
function isKnownZone(zone) {
  try {
    return zone !== null && Number.isFinite(offsetAt(0, zone));
  } catch {
    return false;
  }
}

/** Shows results as a chart and a table. What the user chooses stays while the results change. */
export class Explorer {
  #measures = new Choice("Measure", () => this.#draw(), html("select", "measure"));
  #zones = new Choice("Time zone", () => this.#draw(), html("select", "zone"));
  #groupings = new Choice("Draw a line for each", () => this.#choose({ keys: null }), html("select", "grouping"));
  #keyField = /** @type {HTMLInputElement} */ (html("input", "add-key"));
  #suggestions = html("datalist", "");
  #chart = new LineChart((range) => this.#zoomTo(range));
  #legend = html("div", "legend");
  #note = html("p", "faint chart-note");
  #table = new ResultTable();
  #empty = html("div", "");
  #body = html("div", "");

  #subject = "";
  /** @type {Result[]} */
  #results = [];
  /** @type {Result[]} */
  #placed = [];
  /** @type {string[]} */
  #fields = [];
  /** @type {string[]} */
  #numbers = [];
  /** @type {string | null} */
  #ownZone = null;
  #width = 0;
  /**
   * The user's choices. Null stands for the largest keys, and for the range where the data is.
   * @type {{keys: string[] | null, range: TimeRange | "all" | null}}
   */
  #chosen = { keys: null, range: null };
  /** @type {{keys: string[], range: TimeRange, whole: TimeRange}} */
  #shown = { keys: [], range: [0, 1], whole: [0, 1] };
  /** @type {Map<string, number>} */
  #colours = new Map();

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#suggestions.id = `${root.id}-keys`;
    having(this.#keyField, { placeholder: "Add a key", "aria-label": "Add a key", list: this.#suggestions.id });
    const zoom = [
      button("earlier", "←", { label: "Earlier" }),
      button("later", "→", { label: "Later" }),
      button("in", "+", { label: "Zoom in" }),
      button("out", "−", { label: "Zoom out" }),
      button("all", "All times"),
      button("reset", "Reset", { label: "Show the largest keys, and the range where the data is" }),
    ];
    const controls = html(
      "div",
      "controls",
      this.#measures.select,
      this.#groupings.select,
      this.#keyField,
      this.#zones.select,
      html("div", "zoom", ...zoom),
    );
    this.#body.append(controls, this.#suggestions, this.#chart.element, this.#legend, this.#note, this.#table.element);
    root.append(this.#empty, this.#body);
    this.#keyField.addEventListener("change", () => this.#addKey());
    this.#keyField.addEventListener("input", () => this.#keyField.setCustomValidity(""));
    onAction(root, {
      earlier: () => this.#move(-0.5, -0.5),
      later: () => this.#move(0.5, 0.5),
      in: () => this.#move(0.25, -0.25),
      out: () => this.#move(-0.5, 0.5),
      all: () => this.#choose({ range: "all" }),
      reset: () => this.#choose({ keys: null, range: null }),
      remove: (key) => this.#choose({ keys: this.#shown.keys.filter((each) => each !== key) }),
    });
  }

  /**
   * @param {string} subject What the results are of. The chosen keys and range are dropped when it changes.
   * @param {Result[]} results Pass another array whenever they have changed.
   * @param {string | null} zone The zone of their windows.
   * @param {string} otherwise The text to show if there are none.
   */
  show(subject, results, zone, otherwise) {
    this.#body.hidden = results.length === 0;
    fill(this.#empty, results.length === 0 ? remark(otherwise) : "");
    if (subject !== this.#subject) {
      this.#chosen = { keys: null, range: null };
      this.#table.reset();
    } else if (results === this.#results && this.#width === this.#body.clientWidth) {
      return;
    }
    [this.#subject, this.#results, this.#ownZone, this.#width] = [subject, results, zone, this.#body.clientWidth];
    /** @type {Map<string, boolean>} */
    const isNumber = new Map();
    for (const { fields } of results) {
      for (const [path, value] of fields) isNumber.set(path, isNumber.get(path) || !Number.isNaN(numberOf(value)));
    }
    this.#fields = [...isNumber.keys()];
    this.#numbers = this.#fields.filter((path) => isNumber.get(path));
    this.#placed = placedInTime(results);
    if (results.length > 0) this.#draw();
  }

  /** @param {{keys?: string[] | null, range?: TimeRange | "all" | null}} choice */
  #choose(choice) {
    this.#chosen = { ...this.#chosen, ...choice };
    this.#draw();
  }

  /** Returns the results under the keys of the chart. Results other than windows may be told apart by a field instead. */
  #grouped() {
    const paths = this.#placed[0]?.end === null && this.#fields.length > 1 ? this.#fields : [];
    const chosen = this.#groupings.offer(
      paths.length > 0 ? ["by record key", ...paths.map((path) => `by ${path}`)] : [],
    );
    const path = paths.find((each) => `by ${each}` === chosen);
    if (path === undefined) return this.#placed;
    return this.#placed.map((result) => ({ ...result, key: asText(result.fields.get(path) ?? "") }));
  }

  #addKey() {
    const name = this.#keyField.value;
    const found = this.#grouped().find(({ key }) => keyName(key) === name);
    if (found) {
      this.#keyField.value = "";
      this.#choose({ keys: [...new Set([...this.#shown.keys, found.key])].slice(-mostLines) });
    } else if (name !== "") {
      this.#keyField.setCustomValidity("No result here has that key.");
      this.#keyField.reportValidity();
    }
  }

  /**
   * Moves the two ends of the range, each by a share of its length.
   * @param {number} firstShare
   * @param {number} lastShare
   */
  #move(firstShare, lastShare) {
    const [first, last] = this.#shown.range;
    this.#zoomTo([first + firstShare * (last - first), last + lastShare * (last - first)]);
  }

  /** @param {TimeRange} range */
  #zoomTo([first, last]) {
    const [earliest, latest] = this.#shown.whole;
    const length = Math.max(10, Math.round(last - first));
    if (length >= latest - earliest) return this.#choose({ range: "all" });
    const start = Math.round(Math.min(Math.max(first, earliest), latest - length));
    this.#choose({ range: [start, start + length] });
  }

  /**
   * A key keeps its colour for as long as it is shown.
   * @param {string[]} keys
   */
  #assignColours(keys) {
    this.#colours = new Map([...this.#colours].filter(([key]) => keys.includes(key)));
    for (const key of keys) {
      let colour = 0;
      while ([...this.#colours.values()].includes(colour)) colour++;
      if (!this.#colours.has(key)) this.#colours.set(key, colour);
    }
  }

  #draw() {
    const usualZone = (isKnownZone(this.#ownZone) && this.#ownZone) || "UTC";
    const zone = this.#zones.offer([...new Set([usualZone, "UTC", ...Intl.supportedValuesOf("timeZone")])]);
    const measure = this.#measures.offer([...this.#numbers, howMany]);
    this.#table.show(this.#results, this.#fields, zone);
    this.#chart.element.hidden = this.#legend.hidden = this.#placed.length === 0;
    if (this.#placed.length === 0) return fill(this.#note, "These results have no event time, so there is no chart.");

    const times = Float64Array.from(this.#placed, ({ time }) => time ?? 0).sort();
    /** @type {TimeRange} */
    const whole = [times[0] ?? 0, times.at(-1) ?? 0];
    const [first, last] = this.#chosen.range === "all" ? whole : (this.#chosen.range ?? busyRange(times));
    /** @type {TimeRange} */
    const range = first < last ? [first, last] : [first - 60000, last + 60000];
    const within = this.#grouped().filter(({ time }) => (time ?? 0) >= first && (time ?? 0) <= last);
    const largest = largestKeys(within, measure);
    const keys = this.#chosen.keys ?? largest.slice(0, usualLines);
    this.#shown = { keys, range, whole };
    this.#assignColours(keys);

    const step = timeSteps.find((each) => each >= (range[1] - range[0]) / 100) ?? (range[1] - range[0]) / 100;
    const series = keys.map((key) => {
      const own = within.filter((result) => result.key === key);
      const points = measure === howMany ? countsOf(own, step) : pointsOf(own, measure);
      return { name: keyName(key), colour: this.#colours.get(key) ?? 0, points };
    });
    this.#chart.draw(series, range, zone);
    const chip = (/** @type {string} */ key) =>
      button("remove", keyName(key), {
        value: key,
        label: `Remove ${keyName(key)}`,
        classes: `series-${this.#colours.get(key)}`,
      });
    fill(this.#legend, ...keys.map(chip));
    const others = largest.filter((key) => !keys.includes(key));
    fill(this.#suggestions, ...others.slice(0, mostSuggestions).map((key) => new Option("", keyName(key))));

    const which = this.#chosen.keys ? `${keys.length} chosen` : `The ${keys.length} largest`;
    const outside = this.#results.length - within.length;
    fill(
      this.#note,
      others.length > 0 ? `${which} of ${counted(keys.length + others.length, "key")}. ` : "",
      measure === howMany ? `Results per ${span(step)}. ` : "",
      `From ${localTime(first, zone)} to ${localTime(last, zone)}, ${zone}. `,
      outside > 0 ? `The chart leaves out ${counted(outside, "result")} at other times. ` : "",
      "Drag to zoom.",
    );
  }
}
