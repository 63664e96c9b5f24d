"""Times the job `keyed` on files: in SQL, in DuckDB, in the DSL and in window_stats.

docs/benchmark-method.md has the method.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

# There are 10,000 orders a second from 10,000 customers, up to 1 s out of order.
ORDERS = """
    SELECT 'evt-' || i AS id, 'OrderPlaced' AS type, 1 AS version,
           strftime(epoch_ms(1775829600000 + i // 10 - (hash(i, 1) % 1000)::BIGINT), '%Y-%m-%dT%H:%M:%S.%gZ')
             AS occurred_at,
           'order-' || i AS aggregate_id,
           {'customer_id': 'cust-' || hash(i, 2) % 10000, 'total_cents': 100 + hash(i, 3) % 50000, 'currency': 'BRL'}
             AS data,
           {'correlation_id': 'req-' || lpad(i::VARCHAR, 32, '0')} AS metadata
    FROM range(@) AS numbers(i)"""
FIELDS = "customer_id STRING, total_cents BIGINT"
MILLRACE = """
    CREATE TABLE orders (occurred_at TIMESTAMP_LTZ(3), {columns},
                         WATERMARK FOR occurred_at AS occurred_at - INTERVAL '1' SECOND);
    SELECT {within}customer_id AS key, window_start AS `start`, COUNT(*) AS `count`, SUM({within}total_cents) AS total
    FROM TUMBLE(TABLE orders, DESCRIPTOR(occurred_at), INTERVAL '1' MINUTE)
    GROUP BY window_start, window_end, {within}customer_id"""
DUCKDB = """
    SELECT {within}customer_id AS key, date_trunc('minute', occurred_at) AS start, COUNT(*) AS count,
           SUM({within}total_cents) AS total
    FROM {table} GROUP BY ALL"""
DUCKDB_TABLES = {
    "jsonl": f"read_ndjson('@', columns = {{occurred_at: 'TIMESTAMP', data: 'STRUCT({FIELDS})'}})",
    "csv": """read_csv('@', auto_detect = false, header = true, columns = {
        id: 'TEXT', type: 'TEXT', version: 'INT', occurred_at: 'TIMESTAMP', aggregate_id: 'TEXT', customer_id: 'TEXT',
        total_cents: 'BIGINT', currency: 'TEXT', correlation_id: 'TEXT'})""",
}
# Where each engine's results have the count and the total.
TOTALS = {"DSL": "value.count, value.total_cents", "window_stats": "value.count, value.sum"}


@dataclass(frozen=True)
class Case:
    engine: str
    format: str
    threads: int


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def median_and_range(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


class Benchmark:
    def __init__(self, programs: Path, directory: Path, events: int) -> None:
        self.programs, self.directory = programs, directory
        self.results = directory / "results.jsonl"
        self.duck = duckdb.connect(config={"preserve_insertion_order": True})
        self.duck.execute(f"CREATE VIEW orders AS {ORDERS.replace('@', str(events))}")
        self.duck.execute(f"COPY orders TO '{directory}/orders.jsonl' (FORMAT json)")
        flat = "SELECT * EXCLUDE (data, metadata), data.*, metadata.* FROM orders"
        self.duck.execute(f"COPY ({flat}) TO '{directory}/orders.csv'")
        self.duck.execute(f"COPY ({flat} LIMIT 1000) TO '{directory}/small.csv'")
        timed = "(SELECT data, occurred_at::TIMESTAMP AS occurred_at FROM orders)"
        self.duck.execute("CREATE TABLE expected AS " + DUCKDB.format(within="data.", table=timed))
        self.duck.execute("SET preserve_insertion_order = false")

    def replay(self, program: str, *flags: str) -> None:
        with self.results.open("w") as output:
            command = [str(self.programs / program), "replay", *flags]
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)

    def run(self, case: Case) -> None:
        path = f"{self.directory}/orders.{case.format}"
        within = "data." if case.format == "jsonl" else ""
        flags = ["--input", f"orders={path}", "--threads", str(case.threads)]
        if case.engine == "DuckDB":
            query = DUCKDB.format(within=within, table=DUCKDB_TABLES[case.format].replace("@", path))
            self.duck.execute(f"SET threads = {case.threads}; COPY ({query}) TO '{self.results}' (FORMAT json)")
        elif case.engine == "SQL":
            script = MILLRACE.format(within=within, columns=f"data ROW<{FIELDS}>" if within else FIELDS)
            self.replay("millrace", *flags, "-e", script)
        elif case.engine == "DSL":
            self.replay("yardstick", *flags, "--output", "totals=jsonl:-")
        else:
            flags += ["--source", "orders", "--output", "stats=jsonl:-", "--window", "tumbling:1m", "--max-delay", "1s"]
            flags += ["--time-field", "occurred_at", "--key-field", f"{within}customer_id"]
            self.replay("window_stats", *flags, "--value-field", f"{within}total_cents")

    def measure(self, case: Case) -> Cost:
        wall, cpu = time.perf_counter(), cpu_seconds()
        self.run(case)
        cost = Cost(time.perf_counter() - wall, cpu_seconds() - cpu)
        found = f"(SELECT key, start::TIMESTAMP, {TOTALS.get(case.engine, 'count, total')} FROM '{self.results}')"
        wrong = f"({found} EXCEPT ALL FROM expected) UNION ALL (FROM expected EXCEPT ALL {found}) LIMIT 3"
        if rows := self.duck.execute(wrong).fetchall():
            sys.exit(f"{case} has wrong or missing results, such as {rows}")
        return cost

    def milliseconds_for_a_small_file(self) -> float:
        began = time.perf_counter()
        self.replay("millrace", "-e", f"SELECT COUNT(*) AS n FROM '{self.directory}/small.csv'")
        took = time.perf_counter() - began
        if self.results.read_text() != '{"n":1000}\n':
            sys.exit("the count of the small file is wrong")
        return took * 1000


def report(costs: dict[Case, list[Cost]]) -> None:
    print("| Input | Threads | Engine | Wall s | CPU s | Wall, times DuckDB's | CPU, times the DSL's |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for case, runs in costs.items():
        duck = costs[Case("DuckDB", case.format, case.threads)]
        dsl = costs.get(Case("DSL", case.format, case.threads), [])
        series = [
            [run.wall for run in runs],
            [run.cpu for run in runs],
            [run.wall / other.wall for run, other in zip(runs, duck, strict=True)],
            [run.cpu / other.cpu for run, other in zip(runs, dsl, strict=False)],
        ]
        cells = " | ".join(median_and_range(values) if values else "" for values in series)
        print(f"| {case.format} | {case.threads} | {case.engine} | {cells} |")


def parse_options(benchmark: str, description: str, events: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"./run bench {benchmark}", description=description)
    parser.add_argument("--events", type=int, default=events, help="orders in the input")
    parser.add_argument("--runs", type=int, default=5, help="how often each measurement is repeated")
    parser.add_argument("--check", action="store_true", help="only check the results, on a tiny input")
    for name in ("--programs", "--directory"):
        parser.add_argument(name, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.events < 1000 or options.runs < 1:
        parser.error("--events must be at least 1000, and --runs at least 1")
    return options


def main() -> None:
    options = parse_options("sql", __doc__, 5_000_000)
    events, runs = (50_000, 1) if options.check else (options.events, options.runs)

    benchmark = Benchmark(options.programs, options.directory, events)
    cases = [Case(engine, "jsonl", 1) for engine in ("DuckDB", "SQL", "DSL", "window_stats")]
    cases += [Case(engine, *rest) for rest in (("jsonl", 2), ("csv", 1), ("csv", 2)) for engine in ("DuckDB", "SQL")]
    costs: dict[Case, list[Cost]] = {case: [] for case in cases}
    for case in cases * runs:
        costs[case].append(benchmark.measure(case))
    starts = [benchmark.milliseconds_for_a_small_file() for _ in range(3 * runs)]
    print("All engines give the same results from files", file=sys.stderr)
    if not options.check:
        report(costs)
        print(f"\nFrom start to the answer, on 1,000 rows: {median_and_range(starts)} ms")


if __name__ == "__main__":
    main()
