"""Seeded expressions and queries against DuckDB, where the two dialects agree."""

import datetime
import json
import random
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pytest

from sql_expressions import LEAVES, expression
from sql_replay import Folder

COLUMNS = "id BIGINT, k STRING, note STRING, a BIGINT, b BIGINT, price DECIMAL(6, 2), ok BOOLEAN, ts TIMESTAMP(3)"
START = datetime.datetime(2024, 1, 30, 23)


def random_row(chance: random.Random, number: int) -> dict[str, Any]:
    values = {
        "k": chance.choice(["a", "b", "ab", "é", ""]),
        "note": "".join(chance.choices('abAÉ "%,\\', k=chance.randrange(6))),
        "a": chance.randint(-9, 9),
        "b": chance.randint(-500, 500),
        "price": chance.randint(-2000, 2000) / 100,
        "ok": chance.random() < 0.5,
    }
    # The times are all different, and less than an hour out of order.
    time = START + datetime.timedelta(minutes=number * 2 + chance.randrange(50), milliseconds=number)
    present = {name: value if chance.random() > 0.15 else None for name, value in values.items()}
    return {"id": number, **present, "ts": time.isoformat(" ", "milliseconds")}


def comparable(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+", value):
        return datetime.datetime.fromisoformat(value)
    return Decimal(str(value)) if isinstance(value, float) else value


class Engines:
    """Both engines, with the same two tables `t` and `u`."""

    def __init__(self, path: Path, seed: int) -> None:
        self.chance = random.Random(seed)
        self.folder = Folder(path)
        self.duck = duckdb.connect(config={"threads": 1})
        for name in "tu":
            self.folder.write(f"{name}.jsonl", *(json.dumps(random_row(self.chance, each)) for each in range(200)))
            self.duck.execute(f"CREATE TABLE {name} ({COLUMNS.replace('(3)', '')})")
            self.duck.execute(f"COPY {name} FROM '{path / name}.jsonl' (FORMAT json)")

    def compare(self, ours: str, theirs: str) -> int:
        """Returns the number of rows, after checking that both engines give the same ones."""
        tables = "".join(
            f"""CREATE TABLE {name} ({COLUMNS}, WATERMARK FOR ts AS ts - INTERVAL '1' HOUR)
                WITH ('connector' = 'filesystem', 'path' = '{name}.jsonl', 'format' = 'json');"""
            for name in "tu"
        )
        found, expected = (
            Counter(tuple(map(comparable, row)) for row in rows)
            for rows in (self.folder.tuples(tables + ours), self.duck.execute(theirs).fetchall())
        )
        assert found == expected, ours
        return expected.total()


@pytest.mark.parametrize("seed", range(10))
def test_random_expressions(tmp_path: Path, seed: int) -> None:
    engines = Engines(tmp_path, seed)
    for _ in range(10):
        pairs = [expression(engines.chance, kind, 4) for kind in list(LEAVES) * 2]
        assert engines.compare(*(f"SELECT id, {', '.join(side)} FROM t" for side in zip(*pairs, strict=True))) == 200


@pytest.mark.parametrize("seed", range(10, 20))
def test_random_grouped_queries(tmp_path: Path, seed: int) -> None:
    engines = Engines(tmp_path, seed)
    kinds = ["bool", "text", "int", "decimal", "text", "time", "bool", "bool"]
    groups = """SELECT {0} AS x, {1} AS y, COUNT(*) AS n, SUM({2}) AS total, SUM({3}), COUNT(DISTINCT {4}), MAX({5}),
                MIN({4}) FILTER (WHERE {6}) FROM @ WHERE {7} OR a > 0 GROUP BY {0}, {1}"""
    hours = "TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR)"
    for _ in range(4):
        pairs = [expression(engines.chance, kind, 2) for kind in kinds]
        ours, theirs = (groups.format(*side) for side in zip(*pairs, strict=True))
        windows = ours.replace("@", hours) + ", window_start, window_end"
        ours, theirs = ours.replace("@", "t"), theirs.replace("@", "t")
        assert engines.compare(ours, theirs) > 0
        assert engines.compare(windows, theirs + ", date_trunc('hour', ts)") > 0
        # The outer query has to take back the rows that the inner one changes.
        outer = "SELECT n % 3, COUNT(*), MIN(total), MAX(y), COUNT(DISTINCT x) FROM ({}) GROUP BY n % 3"
        assert engines.compare(outer.format(ours), outer.format(theirs)) > 0


def windows(function: str, *minutes: int, table: str = "t") -> str:
    return f"{function}(TABLE {table}, DESCRIPTOR(ts), {', '.join(f"INTERVAL '{each}' MINUTE" for each in minutes)})"


JOINS = ["INNER", "LEFT", "RIGHT", "FULL"]
PAIRS = "SELECT t.id AS l, u.id AS r FROM {} {} JOIN {} ON t.a = u.a AND {}"
RANKED = "SELECT id, place FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {}) AS place FROM {}) WHERE {}"
FRAMED = "SELECT id, SUM(b) OVER w, MIN(note) OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY ts {} AND CURRENT ROW)"
HALF_HOUR = "time_bucket(INTERVAL 30 MINUTE, {})"
IN_BOTH_DIALECTS = [
    *(PAIRS.format("t", join, "u", "t.b > u.b") for join in JOINS),
    *(
        PAIRS.format("t", join, "u", "u.ts BETWEEN t.ts - INTERVAL '5' MINUTE AND t.ts + INTERVAL '20' MINUTE")
        for join in JOINS
    ),
    RANKED.format("k", "b DESC NULLS LAST, id", "t", "place <= 3"),
    RANKED.format("a", "ts", "t", "place = 1"),
    RANKED.format("a", "ts DESC", "t", "place = 1"),
    FRAMED.format("ROWS BETWEEN 3 PRECEDING"),
    FRAMED.format("RANGE BETWEEN INTERVAL '30' MINUTE PRECEDING"),
    FRAMED.format("RANGE BETWEEN UNBOUNDED PRECEDING"),
    "SELECT id, LAG(b, 2) OVER (PARTITION BY k ORDER BY ts) FROM t",
    "SELECT DISTINCT k, ok FROM t",
    "SELECT COUNT(DISTINCT a) FILTER (WHERE ok), COUNT(DISTINCT b), SUM(DISTINCT a) FROM t GROUP BY k",
    "SELECT a FROM t UNION SELECT b % 20 FROM u",
    "SELECT id FROM t WHERE b IN (SELECT b FROM u)",
    "SELECT k, SUM(b) FROM t GROUP BY k HAVING COUNT(*) % 2 = 0 OR k IS NULL",
    "SELECT id FROM t ORDER BY price DESC NULLS LAST, id LIMIT 7",
    "SELECT t.id, n FROM t LEFT JOIN (SELECT a, COUNT(*) AS n FROM u GROUP BY a) c ON t.a = c.a AND n > 8",
]
IN_EACH_DIALECT = [
    (
        f"SELECT window_start, k, SUM(b) FROM {windows('HOP', 30, 90)} GROUP BY window_start, window_end, k",
        f"SELECT {HALF_HOUR.format('ts')} - to_minutes(30 * i), k, SUM(b) FROM t, range(3) r(i) GROUP BY ALL",
    ),
    (
        f"SELECT window_end, k, SUM(b) FROM {windows('CUMULATE', 20, 60)} GROUP BY window_start, window_end, k",
        """SELECT date_trunc('hour', ts) + to_minutes(20 * i), k, SUM(b) FROM t, range(1, 4) r(i)
           WHERE minute(ts) < 20 * i GROUP BY ALL""",
    ),
    (
        f"""SELECT window_start, k, COUNT(*) FROM {windows("SESSION", 15, table="t PARTITION BY k")}
            GROUP BY window_start, window_end, k""",
        """WITH g AS (SELECT *, ts - LAG(ts) OVER (PARTITION BY k ORDER BY ts) > INTERVAL 15 MINUTE AS starts FROM t),
                s AS (SELECT *, COUNT(*) FILTER (starts) OVER (PARTITION BY k ORDER BY ts) AS session FROM g)
           SELECT MIN(ts), k, COUNT(*) FROM s GROUP BY k, session""",
    ),
    (
        RANKED.format("window_start, window_end", "b NULLS LAST, id", windows("TUMBLE", 30), "place <= 2"),
        RANKED.format(HALF_HOUR.format("ts"), "b NULLS LAST, id", "t", "place <= 2"),
    ),
    *(
        (
            PAIRS.format(
                f"{windows('TUMBLE', 30)} t",
                join,
                f"{windows('TUMBLE', 30, table='u')} u",
                "t.window_start = u.window_start AND t.window_end = u.window_end",
            ),
            PAIRS.format("t", join, "u", f"{HALF_HOUR.format('t.ts')} = {HALF_HOUR.format('u.ts')}"),
        )
        for join in JOINS
    ),
    (
        """CREATE VIEW latest AS SELECT * FROM (
             SELECT *, ROW_NUMBER() OVER (PARTITION BY a ORDER BY ts DESC) AS place FROM u) WHERE place = 1;
           SELECT t.id, v.id FROM t LEFT JOIN latest FOR SYSTEM_TIME AS OF t.ts AS v ON t.a = v.a""",
        "SELECT t.id, u.id FROM t ASOF LEFT JOIN u ON t.a = u.a AND t.ts >= u.ts",
    ),
]


@pytest.mark.parametrize(("ours", "theirs"), [(query, query) for query in IN_BOTH_DIALECTS] + IN_EACH_DIALECT)
def test_windows_joins_rankings_and_frames(tmp_path: Path, ours: str, theirs: str) -> None:
    assert Engines(tmp_path, len(ours)).compare(ours, theirs) > 0
