// The parts of /overview and /stores that the page reads. engine/metrics/report.hpp and the C++ files in app/http/ say
// what the members mean.

type Level = "problem" | "notice" | "fine";

interface Finding {
  level: Level;
  text: string;
  advice: string;
  topic: string | null;
  partition: number | null;
}
interface WorkerView {
  id: string;
  address: string;
  state: string;
  problem: string;
  tasks: string[];
  counts: Record<string, number>;
}
interface NodeView {
  label: string;
  kind: string;
  from: number[];
}
interface SourceView {
  topic: string;
  time_based: boolean;
  max_delay_ms: number | null;
}
interface StoreListing {
  name: string;
  kind: "rows" | "windows";
  key: string;
  holds: string;
  retention_ms: number | null;
}
interface InputReport {
  topic: string;
  partition: number;
  position: number;
  lag: number | null;
  watermark: string | null;
  newest: string | null;
  quiet_ms: number;
}
interface TaskReport {
  name: string;
  state: string;
  restored: number;
  to_restore: number;
  inputs: InputReport[];
}
interface Arrivals {
  delays: { counts: number[]; most_ms: number };
  overdue: number;
}
interface Incident {
  seen_at: string;
  topic: string;
  partition: number;
  offset: number;
  cause: string;
  key: string | null;
  value: string | null;
}
interface RecentResults {
  topic: string;
  log: number;
  total: number;
  rows: [time: number | null, key: string, value: string | null][];
}
interface OutputView {
  topic: string;
  late: boolean;
  zone: string | null;
}

interface WorkReport {
  silence_ms: number;
  counts: Record<string, number>;
  edges: number[][];
  tasks: TaskReport[];
  arrivals: Record<string, Arrivals>;
  results: RecentResults[];
  late: Incident[];
  bad: Incident[];
}

interface Overview {
  app: string;
  live: boolean;
  at: string;
  findings: Finding[];
  workers: WorkerView[];
  nodes: NodeView[];
  sources: SourceView[];
  outputs: OutputView[];
  stores: StoreListing[];
  zones: Record<string, string>;
  complete: boolean;
  bounds_ms: number[];
  report: WorkReport;
}

interface WindowResult {
  key: unknown;
  start: string;
  end: string;
  final: boolean;
  value: unknown;
}
interface StoreRow {
  key: unknown;
  value?: unknown;
  windows?: WindowResult[];
  next_from?: string;
}
interface StorePage {
  watermark: string | null;
  rows: StoreRow[];
  next: string | null;
  missing: Record<string, string>;
}

/** The server's answers, embedded in a replay's report. */
interface Frozen {
  overview: Overview;
  pages: Record<string, StorePage>;
}

/** A result as the chart and the table show it. Times are in milliseconds. */
interface Result {
  key: string;
  /** A window's start, or else the record's event time. */
  time: number | null;
  /** A window's end. */
  end: number | null;
  final: boolean;
  /** The value's members, by their dotted paths. */
  fields: Map<string, unknown>;
}

/** A line of a chart. Its points are in the order of their times. */
interface Series {
  name: string;
  colour: number;
  /** A point is `joined` to the one before it unless a gap lies between them. */
  points: { time: number; value: number; joined: boolean }[];
}

/** The first and the last time of a chart. */
type TimeRange = [number, number];

/** Turns a count into a rate per second, whose text is empty until two answers have come. A report gives the total. */
type Measure = (count: (report: WorkReport) => number) => { value: number; text: string };
