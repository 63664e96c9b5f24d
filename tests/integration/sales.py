"""Seeded sales, their totals by shop and hour, and three programs that compute those totals from files."""

import csv
import datetime
import io
import json
import random
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from conftest import PROGRAMS

Row = dict[str, Any]
Totals = dict[tuple[str, datetime.datetime], tuple[int, int]]

ENGINES = ["dsl", "sql", "window_stats"]
START = datetime.datetime(2024, 3, 5, tzinfo=datetime.UTC)
QUERY = """SELECT shop AS `key`, window_start AS `start`, COUNT(*) AS `count`, SUM(cents) AS `sum`
           FROM TUMBLE(TABLE '{path}', DESCRIPTOR(`at`), INTERVAL '1' HOUR) GROUP BY shop, window_start, window_end"""


def sales(count: int = 600, seed: int = 1) -> list[Row]:
    """They are a minute apart, and in order."""
    chance = random.Random(seed)
    return [
        {
            "at": START + datetime.timedelta(minutes=number),
            "shop": chance.choice(["Köln", "São Paulo", 'the "€", shop']),
            "cents": chance.randrange(1000) if chance.random() < 0.9 else None,
            "unused": number / 8,
        }
        for number in range(count)
    ]


def totals_of(rows: Iterable[Row]) -> Totals:
    totals: Totals = {}
    for row in rows:
        key = row["shop"], row["at"].replace(minute=0, second=0)
        count, cents = totals.get(key, (0, 0))
        totals[key] = count + 1, cents + (row["cents"] or 0)
    return totals


def as_json(value: Any, **options: Any) -> str:
    return json.dumps(value, default=datetime.datetime.isoformat, ensure_ascii=False, **options)


def as_lines(rows: Iterable[Row]) -> str:
    return "".join(as_json(row) + "\n" for row in rows)


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def run(folder: Path, program: str, *flags: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    """The hard limit on open files is far below the number of files in some tests."""
    command = ["bash", "-c", 'ulimit -n 48 && exec "$@"', "-", str(PROGRAMS / program), "replay", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=100)
    assert done.returncode == status, done.stderr
    return done


def replay(folder: Path, engine: str, path: str, *flags: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    if engine == "sql":
        return run(folder, "millrace", "-e", QUERY.format(path=path), *flags, status=status)
    flags += ("--input", f"events={path}", "--output", "stats=jsonl:-", "--output", "stats-late=late.out.jsonl")
    if engine == "dsl":
        return run(folder, "files_program", *flags, status=status)
    flags += ("--time-field", "at", "--key-field", "shop", "--value-field", "cents", "--window", "tumbling:1h")
    return run(folder, "window_stats", *flags, status=status)


def computed(folder: Path, engine: str, path: str, *flags: str) -> Totals:
    totals: Totals = {}
    for line in replay(folder, engine, path, *flags).stdout.splitlines():
        result = json.loads(line)
        key = result["key"], datetime.datetime.fromisoformat(result["start"]).replace(tzinfo=datetime.UTC)
        assert key not in totals
        value = result.get("value", result)
        totals[key] = value["count"], value["sum"] or 0
    return totals
