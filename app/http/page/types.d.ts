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
interface Trend {
  topic: string;
  keys: (string | null)[];
  points: { time: string; count: number; values: (string | null)[] }[];
}

interface WorkReport {
  counts: Record<string, number>;
  edges: number[][];
  tasks: TaskReport[];
  arrivals: Record<string, Arrivals>;
  trends: Trend[];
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
  stores: StoreListing[];
  bounds_ms: number[];
  report: WorkReport;
}

interface WindowResult {
  start: string;
  end: string;
  final: boolean;
  value: unknown;
}
interface StoreRow {
  key: unknown;
  value?: unknown;
  windows?: WindowResult[];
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

/** A line of a chart. Each point is a time and a value. */
interface Series {
  name: string;
  points: [number, number][];
}

/** Turns a count into a rate per second. Gives the total in a replay's report, and until two answers have come. */
type Measure = (count: (report: WorkReport) => number) => { value: number; text: string };
