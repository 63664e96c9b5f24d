"""Parquet that DuckDB and pyarrow write is read right, and they read what millrace writes."""

import datetime
import json
import random
import subprocess
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import PROGRAMS
from sales import ENGINES, START, as_lines, computed, replay, run, sales, totals_of
from sql_replay import Folder

ROWS = sales(6000)
SALES = pa.Table.from_pylist(ROWS)
ITEM = pa.struct({"name": pa.string(), "price": pa.decimal128(10, 2)})
EVERYTHING = pa.table(
    {
        "id": pa.array([2**64 - 1, 0], pa.uint64()),
        "small": pa.array([-128, None], pa.int8()),
        "ok": [True, False],
        "ratio": pa.array([0.1, float("inf")], pa.float32()),
        "amount": [1e-7, -2.5],
        "day": [datetime.date(1969, 12, 31), datetime.date(9999, 12, 31)],
        "millis": pa.array([-1, 1709596800123], pa.timestamp("ms", "UTC")),
        "nanos": pa.array([-1, 1709596800123456789], pa.timestamp("ns", "UTC")),
        "took": pa.array([1500, 0], pa.duration("ms")),
        "blob": [b"\x00\xff", b""],
        "best": pa.array([{"name": "é\n", "price": Decimal("12.50")}, None], ITEM),
        "items": pa.array(
            [[{"name": "a", "price": Decimal(3)}, {"name": "b", "price": Decimal("-0.01")}], []], pa.list_(ITEM)
        ),
        "counts": pa.array([[("a", 1), ("b", None)], []], pa.map_(pa.string(), pa.int32())),
        "extra": pa.array(['{"a":[1]}', '"text"'], pa.json_()),
    }
)
EVERYTHING_AS_JSON = [
    {
        "id": 2**64 - 1,
        "small": -128,
        "ok": True,
        "ratio": 0.1,
        "amount": 1e-7,
        "day": "1969-12-31T00:00:00.000Z",
        "millis": "1969-12-31T23:59:59.999Z",
        "nanos": "1969-12-31T23:59:59.999999999Z",
        "took": 1_500_000,
        "blob": "AP8=",
        "best": {"name": "é\n", "price": 1250},
        "items": [{"name": "a", "price": 300}, {"name": "b", "price": -1}],
        "counts": {"a": 1, "b": None},
        "extra": {"a": [1]},
    },
    {
        "id": 0,
        "small": None,
        "ok": False,
        "ratio": "Infinity",
        "amount": -2.5,
        "day": "9999-12-31T00:00:00.000Z",
        "millis": "2024-03-05T00:00:00.123Z",
        "nanos": "2024-03-05T00:00:00.123456789Z",
        "took": 0,
        "blob": "",
        "best": None,
        "items": [],
        "counts": {},
        "extra": "text",
    },
]


def copied(folder: Path, name: str, *flags: str) -> list[Any]:
    done = run(folder, "files_program", "--job", "copy", "--input", f"events={name}", "--output", "stats=-", *flags)
    return [json.loads(line) for line in done.stdout.splitlines()]


def with_column(name: str, kind: pa.DataType) -> pa.Table:
    return SALES.set_column(SALES.column_names.index(name), name, SALES[name].cast(kind))


def ruin(path: Path, groups: range, columns: list[str]) -> None:
    """Overwrites these parts of the file, so that a run fails if it reads them."""
    content = bytearray(path.read_bytes())
    for group in map(pq.read_metadata(path).row_group, groups):
        for column in map(group.column, range(group.num_columns)):
            if column.path_in_schema in columns:
                start = column.dictionary_page_offset or column.data_page_offset
                content[start : start + column.total_compressed_size] = b"\xff" * column.total_compressed_size
    path.write_bytes(content)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_same_rows_give_the_same_totals_however_they_were_written(tmp_path: Path, engine: str) -> None:
    tables = [
        with_column("at", pa.timestamp(unit, zone)) for unit in ("s", "us", "ns") for zone in ("Asia/Tokyo", None)
    ]
    tables += [with_column("shop", kind) for kind in (pa.large_string(), pa.dictionary(pa.int32(), pa.string()))]
    tables += [with_column("cents", kind) for kind in (pa.uint16(), pa.int32(), pa.decimal128(24, 3), pa.float64())]
    for number, table in enumerate(tables):
        compression = ["none", "snappy", "gzip", "brotli", "zstd", "lz4"][number % 6]
        version = ["1.0", "2.0"][number % 2]
        pq.write_table(table, tmp_path / f"{number}.parquet", 5000, compression=compression, data_page_version=version)
    pq.write_table(SALES, tmp_path / "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    duckdb.from_arrow(SALES).to_parquet(str(tmp_path / "duck.parquet"))
    for number, file in enumerate(sorted(tmp_path.glob("*.parquet"))):
        assert computed(tmp_path, engine, file.name, "--threads", str(1 + number % 2)) == totals_of(ROWS), file.name


@pytest.mark.parametrize("engine", ENGINES)
def test_folders_that_name_a_value_give_a_column(tmp_path: Path, engine: str) -> None:
    pq.write_to_dataset(SALES, tmp_path / "arrow", ["shop"])
    some = SALES.slice(0, 100)
    duckdb.from_arrow(some).to_parquet(str(tmp_path / "duck"), partition_by=["shop", "cents"])
    assert computed(tmp_path, engine, "arrow", "--max-delay", "0s") == totals_of(ROWS)
    assert computed(tmp_path, engine, "duck/**/*.parquet") == totals_of(ROWS[:100])


def test_a_time_without_a_zone_is_in_the_zone_of_the_flag(tmp_path: Path) -> None:
    pq.write_table(with_column("at", pa.timestamp("us")), tmp_path / "a.parquet", 100)
    shifted = [row | {"at": row["at"] - datetime.timedelta(hours=9)} for row in ROWS]
    flags = "--time-zone", "Asia/Tokyo", "--from", "2024-03-06T00:00:00Z", "--to", "2024-03-07T00:00:00Z"
    assert computed(tmp_path, "dsl", "a.parquet", *flags) == totals_of(row for row in shifted if row["at"].day == 6)


@pytest.mark.parametrize("engine", ENGINES)
def test_only_the_needed_columns_and_row_groups_are_read(tmp_path: Path, engine: str) -> None:
    pq.write_table(SALES, tmp_path / "a.parquet", 600)
    ruin(tmp_path / "a.parquet", range(10), ["unused"])
    assert computed(tmp_path, engine, "a.parquet") == totals_of(ROWS)
    for groups in (range(2), range(5, 10)):
        ruin(tmp_path / "a.parquet", groups, ["at"])
    ranged = computed(tmp_path, engine, "a.parquet", "--from", "2024-03-06", "--to", "2024-03-07")
    assert ranged == totals_of(row for row in ROWS if row["at"].day == 6)
    assert "a.parquet is damaged" in replay(tmp_path, engine, "a.parquet", status=1).stderr


def test_a_row_group_beyond_the_range_still_makes_later_rows_late(tmp_path: Path) -> None:
    rows = ROWS[:30] + ROWS[100:130] + ROWS[30:60]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet", 30)
    flags = "--max-delay", "1m", "--to", (START + datetime.timedelta(hours=1)).isoformat()
    assert computed(tmp_path, "dsl", "a.parquet", *flags) == totals_of(ROWS[:30])


def test_a_late_row_and_a_dead_letter_are_whole(tmp_path: Path) -> None:
    pq.write_table(pa.Table.from_pylist([ROWS[100], ROWS[1], ROWS[101] | {"at": None}]), tmp_path / "a.parquet")
    flags = "--max-delay", "0s", "--on-bad-record", "dead-letter", "--output", "events.dlt=dead.jsonl"
    replay(tmp_path, "window_stats", "a.parquet", *flags)
    assert json.loads((tmp_path / "late.out.jsonl").read_text())["value"]["unused"] == 1 / 8
    replay(tmp_path, "dsl", "a.parquet", *flags)
    assert str(101 / 8) in (tmp_path / "dead.jsonl").read_text()
    assert "a.parquet, row 3" in replay(tmp_path, "dsl", "a.parquet", status=1).stderr


def test_every_kind_of_column_is_read_into_a_struct(tmp_path: Path) -> None:
    pq.write_table(EVERYTHING, tmp_path / "a.parquet")
    assert copied(tmp_path, "a.parquet") == EVERYTHING_AS_JSON
    # With dead letters, each row is read from its JSON.
    assert copied(tmp_path, "a.parquet", "--on-bad-record", "dead-letter") == EVERYTHING_AS_JSON


def test_columns_without_nulls_are_rounded_down_and_checked_like_any_other(tmp_path: Path) -> None:
    def write(ids: list[int]) -> None:
        micros = pa.array([-1, 1709596800123999], pa.timestamp("us", "UTC"))
        table = EVERYTHING.drop_columns(["id", "millis"]).append_column("millis", micros)
        pq.write_table(table.append_column("id", pa.array(ids, pa.int64())), tmp_path / "a.parquet")

    write([2**63 - 1, 0])
    assert copied(tmp_path, "a.parquet") == [EVERYTHING_AS_JSON[0] | {"id": 2**63 - 1}, EVERYTHING_AS_JSON[1]]
    write([1, -1])
    with pytest.raises(AssertionError, match="row 2: field 'id'"):
        copied(tmp_path, "a.parquet")


def test_pyarrow_and_duckdb_read_every_kind_of_member(tmp_path: Path) -> None:
    (tmp_path / "a.jsonl").write_text(as_lines(EVERYTHING_AS_JSON))
    run(tmp_path, "files_program", "--job", "copy", "--input", "events=a.jsonl", "--output", "stats=out.parquet")
    written = pq.read_table(tmp_path / "out.parquet", page_checksum_verification=True)
    assert written["took"].to_pylist() == [1_500_000, 0]
    assert written["small"].to_pylist() == [-128, None]
    assert written.drop(["took", "small"]).equals(EVERYTHING.drop(["took", "small"]))
    query = "SELECT id, day, best.price, items[2].price, counts['a'], extra->>'$.a[0]', epoch_ms(millis), blob"
    assert duckdb.sql(f"{query} FROM '{tmp_path}/out.parquet'").fetchall()[0] == (
        2**64 - 1,
        datetime.date(1969, 12, 31),
        Decimal("12.50"),
        Decimal("-0.01"),
        1,
        "1",
        -1,
        b"\x00\xff",
    )
    duckdb.sql(f"COPY (FROM '{tmp_path}/out.parquet') TO '{tmp_path}/duck.parquet'")
    assert copied(tmp_path, "out.parquet") == EVERYTHING_AS_JSON
    # DuckDB keeps a time that has a zone in microseconds.
    without_nanos = [row | {"nanos": None} for row in EVERYTHING_AS_JSON]
    assert [row | {"nanos": None} for row in copied(tmp_path, "duck.parquet")] == without_nanos


def test_windows_tables_and_empty_outputs_are_written(tmp_path: Path) -> None:
    (tmp_path / "a.jsonl").write_text(as_lines(ROWS))
    flags = "--input", "events=a.jsonl", "--output", "stats=out.parquet"
    fields = "--time-field", "at", "--key-field", "shop", "--value-field", "cents", "--window", "tumbling:1h"
    run(tmp_path, "window_stats", *flags, *fields, "--output", "stats-late=late.parquet")
    results = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert {(row["key"], row["start"]): (row["value"]["count"], row["value"]["sum"]) for row in results} == totals_of(
        ROWS
    )
    assert duckdb.sql(f"SELECT COUNT(*) FROM '{tmp_path}/late.parquet'").fetchall()[0] == (0,)
    run(tmp_path, "files_program", "--job", "latest", *flags)
    changes = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert {row["key"]: row["value"]["at"] for row in changes if not row["deleted"]} == {
        row["shop"]: row["at"] for row in ROWS
    }


def test_sql_keeps_the_types_of_columns(tmp_path: Path) -> None:
    columns = """1 AS n, 12345678901234567890.123456789::DECIMAL(38, 9) AS d, DATE '2024-03-05' AS day,
        '2024-03-05' AS text, TIMESTAMP '2024-03-05 10:15:30.123456' AS clock,
        TIMESTAMPTZ '2024-03-05 10:15:30+01' AS instant, [{'a': 1.5::DOUBLE}, NULL] AS list, MAP {'k': [1]} AS map,
        'x'::BLOB AS bytes, NULL::BOOLEAN AS nothing"""
    others = "UUID '123e4567-e89b-12d3-a456-426614174000' AS id, TIME '10:15:30.5' AS tea"
    duckdb.sql(f"COPY (SELECT {columns}) TO '{tmp_path}/a.parquet'; COPY (SELECT {others}) TO '{tmp_path}/b.parquet'")
    folder = Folder(tmp_path)
    folder.run("SELECT * FROM 'a.parquet'", "--output", "result=out.parquet")
    assert (
        duckdb.sql(f"FROM '{tmp_path}/out.parquet'").to_arrow_table().to_pylist()
        == duckdb.sql(f"SELECT {columns}").to_arrow_table().to_pylist()
    )
    assert folder.tuples("SELECT * FROM 'b.parquet'") == [("123e4567-e89b-12d3-a456-426614174000", "10:15:30.500000")]
    assert folder.tuples("SELECT COUNT(*) AS n FROM '[ab].parquet'") == [(2,)]
    table = """CREATE TABLE {} (n INT, d DECIMAL(22, 2))
               WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'parquet');"""
    folder.run(table.format("a", "a.parquet") + table.format("b", "copy") + "INSERT INTO b SELECT * FROM a")
    assert pq.read_table(tmp_path / "copy").to_pylist() == [{"n": 1, "d": Decimal("12345678901234567890.12")}]


def test_a_damaged_file_is_an_error_and_never_a_crash_or_a_wrong_total(tmp_path: Path) -> None:
    pq.write_table(SALES.slice(0, 300), tmp_path / "a.parquet", 100, write_page_checksum=True)
    whole = (tmp_path / "a.parquet").read_bytes()
    for content in (b"", b"at,shop\n", whole[:-1], whole[: len(whole) // 2]):
        (tmp_path / "b.parquet").write_bytes(content)
        assert "b.parquet is damaged, or is not Parquet" in replay(tmp_path, "dsl", "b.parquet", status=1).stderr
    right = run(tmp_path, "files_program", "--input", "events=a.parquet").stdout
    footer = len(whole) - pq.read_metadata(tmp_path / "a.parquet").serialized_size - 8
    chance = random.Random(5)
    for _ in range(60):
        at = chance.randrange(len(whole))
        (tmp_path / "b.parquet").write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        command = [PROGRAMS / "files_program", "replay", "--input", "events=b.parquet"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        # A footer has no checksum, so damage there may give a valid file with other columns.
        assert (done.returncode == 1 and "b.parquet" in done.stderr) or (
            done.returncode == 0 and (done.stdout == right or at >= footer)
        ), (at, done.stderr)


def test_a_page_beyond_the_memory_is_refused(tmp_path: Path) -> None:
    pq.write_table(pa.Table.from_pylist([ROWS[0] | {"shop": "x" * (40 << 20)}]), tmp_path / "a.parquet")
    assert "raise --memory" in replay(tmp_path, "dsl", "a.parquet", "--memory", "32MiB", status=1).stderr


def test_long_values_from_a_dictionary_are_read_in_small_chunks(tmp_path: Path) -> None:
    rows = [row | {"shop": "x" * 50_000} for row in ROWS[:3000]]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert computed(tmp_path, "dsl", "a.parquet", "--memory", "32MiB") == totals_of(rows)


def test_a_character_may_not_span_two_rows(tmp_path: Path) -> None:
    halves = pa.array([b"a\xc3", b"\xa9b"]).view(pa.string())
    pq.write_table(SALES.slice(0, 2).set_column(1, "shop", halves), tmp_path / "a.parquet")
    assert "row 1: field 'shop': the text is not UTF-8" in replay(tmp_path, "dsl", "a.parquet", status=1).stderr


def test_durations_in_any_unit_are_seconds_in_sql(tmp_path: Path) -> None:
    for unit, ticks in (("s", 1), ("ms", 1500)):
        pq.write_table(pa.table({"took": pa.array([ticks], pa.duration(unit))}), tmp_path / f"{unit}.parquet")
    assert Folder(tmp_path).tuples("SELECT SUM(took) FROM '*.parquet'") == [(Decimal("2.5"),)]


def test_a_number_of_no_declared_type_is_never_rounded(tmp_path: Path) -> None:
    lines = as_lines([ROWS[100], ROWS[0] | {"unused": "@", "ratio": 0.1}]).replace('"@"', "12345678901234567890.12")
    (tmp_path / "a.jsonl").write_text(lines)
    flags = "--time-field", "at", "--window", "tumbling:1h", "--max-delay", "0s", "--output", "stats-late=late.parquet"
    run(tmp_path, "window_stats", "--input", "events=a.jsonl", *flags)
    late = pq.read_table(tmp_path / "late.parquet")["value"][0].as_py()
    assert (late["unused"], late["ratio"]) == ("12345678901234567890.12", 0.1)
