"""Measures the job `keyed` on each form of file: its CPU time, and its peak memory as the input grows tenfold.

docs/benchmark-method.md has the method.
"""

import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb

from files import DUCKDB, ORDERS, median_and_range, parse_options

# Each form's path, and how DuckDB writes it. The folder has a file for each 5,000 orders.
FORMS = {
    "JSON Lines": ("orders.jsonl", "FORMAT json"),
    "Parquet": ("orders.parquet", "FORMAT parquet"),
    "JSON Lines in zstd": ("orders.jsonl.zst", "FORMAT json, COMPRESSION zstd"),
    "JSON Lines in gzip": ("orders.jsonl.gz", "FORMAT json, COMPRESSION gzip"),
    "a JSON array": ("orders.json", "FORMAT json, ARRAY true"),
    "a folder": ("orders", "FORMAT json, PARTITION_BY part"),
}


@dataclass(frozen=True)
class Cost:
    cpu: float
    megabytes: float


def read_into_page_cache(path: Path) -> None:
    for file in path.rglob("*.json") if path.is_dir() else [path]:
        with file.open("rb", buffering=0) as stream:
            while stream.read(1 << 20):
                pass


class Orders:
    """The same orders in every form."""

    def __init__(self, programs: Path, directory: Path, events: int) -> None:
        self.programs, self.directory = programs, directory / str(events)
        self.directory.mkdir()
        self.duck = duckdb.connect()
        self.duck.execute(f"CREATE VIEW orders AS {ORDERS.replace('@', str(events))}")
        timed = "(SELECT * REPLACE (occurred_at::TIMESTAMP AS occurred_at) FROM orders)"
        self.duck.execute("CREATE TABLE expected AS " + DUCKDB.format(within="data.", table=timed))
        self.duck.execute("SET threads = 1")
        for form, (path, options) in FORMS.items():
            parts = "(SELECT *, id[5:]::BIGINT // 5000 AS part FROM orders)"
            rows = {"Parquet": timed, "a folder": parts}.get(form, "orders")
            self.duck.execute(f"COPY {rows} TO '{self.directory / path}' ({options})")

    def measure(self, form: str) -> Cost:
        results = self.directory / "results.jsonl"
        read_into_page_cache(self.directory / FORMS[form][0])
        command = [str(self.programs / "yardstick"), "replay", "--input", f"orders={self.directory / FORMS[form][0]}"]
        done = subprocess.run(
            [sys.executable, "-S", "-c", MEASURE, *command, "--output", f"totals={results}"],
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        found = f"(SELECT key, start::TIMESTAMP, value.count, value.total_cents FROM '{results}')"
        wrong = f"({found} EXCEPT ALL FROM expected) UNION ALL (FROM expected EXCEPT ALL {found}) LIMIT 3"
        if rows := self.duck.execute(wrong).fetchall():
            sys.exit(f"{form} gives wrong or missing results, such as {rows}")
        return Cost(*map(float, done.stdout.split()))


# A process inherits its parent's peak memory, so the program is started from a small one.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
sys.exit(status != 0)
"""


def main() -> None:
    options = parse_options("files", __doc__, 10_000_000)
    events, runs = (100_000, 1) if options.check else (options.events, options.runs)

    small, large = (Orders(options.programs, options.directory, count) for count in (events // 10, events))
    costs: dict[str, list[Cost]] = {form: [] for form in FORMS}
    for form in [*FORMS] * runs:
        costs[form].append(large.measure(form))
    small_peaks = {form: small.measure(form).megabytes for form in FORMS}
    print("All forms of file give the same results", file=sys.stderr)
    if options.check:
        return
    print("| Input | CPU ns for each event | Times that of JSON Lines | Peak MB at a tenth | Peak MB |")
    print("|---|--:|--:|--:|--:|")
    for form, own in costs.items():
        nanos = statistics.median(run.cpu for run in own) * 1e9 / events
        ratios = median_and_range([run.cpu / plain.cpu for run, plain in zip(own, costs["JSON Lines"], strict=True)])
        print(
            f"| {form} | {nanos:.0f} | {ratios} | {small_peaks[form]:.0f} | {max(run.megabytes for run in own):.0f} |"
        )


if __name__ == "__main__":
    main()
