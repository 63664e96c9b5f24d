"""SQL on files: the manual's examples of functions, inferred tables, event time, errors and limits."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pytest

from servers import ROOT
from sql_replay import Folder

TABLE = "CREATE TABLE t (k STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)"
MINUTES = "FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end"


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    made = Folder(tmp_path)
    made.write("one.csv", "n,text", "1,a")
    return made


def examples_in(text: str) -> list[tuple[str, str | None]]:
    found = re.findall(r"^\| .* \| `(.+)` \| `(.+)` \|$", text, re.M)
    assert len(found) == len(re.findall(r"^\| (?!.*\| Example \|)", text, re.M))
    return [(example.replace("\\|", "|"), None if result == "NULL" else result) for example, result in found]


SCALARS, AGGREGATES = (ROOT / "docs/sql-functions.md").read_text().split("## Aggregate functions")


@pytest.mark.parametrize(("example", "result"), examples_in(SCALARS))
def test_a_function_gives_what_the_manual_shows(folder: Folder, example: str, result: str | None) -> None:
    assert folder.tuples(f"SELECT CAST({example} AS STRING) FROM 'one.csv'") == [(result,)]


@pytest.mark.parametrize(("example", "result"), examples_in(AGGREGATES))
def test_an_aggregate_gives_what_the_manual_shows(folder: Folder, example: str, result: str | None) -> None:
    folder.write("n.jsonl", '{"n":1}', '{"n":2}', '{"n":null}', '{"n":2}')
    assert folder.tuples(f"SELECT CAST({example} AS STRING) FROM 'n.jsonl'") == [(result,)]


def test_inferred_columns_lose_nothing(folder: Folder) -> None:
    folder.write("t.csv", "zip,phone,price,id", "01234,+4930,0.1,9007199254740993", "99999,112,0.2,1", ",,,2")
    assert folder.tuples("SELECT MIN(zip), MIN(phone), SUM(price), MAX(id), COUNT(*) FROM 't.csv'") == [
        ("01234", "+4930", Decimal("0.3"), 9007199254740993, 3)
    ]


def test_a_later_row_that_does_not_fit_gives_a_declaration_that_works(folder: Folder) -> None:
    folder.write("t.csv", "code", *["1"] * 10_000, "C1")
    message = folder.failure("SELECT MAX(code) FROM 't.csv'")
    assert "t.csv" in message and "10002" in message
    flag, declaration = re.findall(r"pass --input (\S+): (CREATE TABLE .*;)", message)[0]
    name = flag.split("=")[0]
    script = f"{declaration.replace('BIGINT', 'STRING')} SELECT MAX(code) FROM `{name}`"
    assert folder.tuples(script, "--input", flag) == [("C1",)]


def test_a_folder_is_one_table(folder: Folder) -> None:
    folder.write("days/1.csv", "ts,n", "2026-04-10 09:00:50,1", "2026-04-10 09:05:00,2")
    folder.write("days/2.csv", "n,ts", "4,2026-04-10 09:00:10")
    assert folder.tuples("SELECT SUM(n) " + MINUTES.replace("TABLE t", "TABLE 'days'")) == [(5,), (2,)]


def test_a_late_row_goes_to_its_topic_whole_even_if_where_drops_it(folder: Folder) -> None:
    times = ["09:00:10", "09:01:04", "09:00:20", "09:01:05", "09:00:30"]
    folder.write("t.csv", "k,n,ts", *(f"a,{2**index},2026-04-10 {time}" for index, time in enumerate(times)))
    query = "SELECT SUM(n) " + MINUTES.replace("GROUP", "WHERE n < 16 GROUP")
    flags = ["--input", "t=t.csv", "--output", "late=late.jsonl"]
    assert folder.tuples(f"{TABLE} WITH ('late.topic' = 'late'); {query}", *flags) == [(5,), (10,)]
    late = json.loads((folder.path / "late.jsonl").read_text())
    assert (late["origin"]["offset"], late["value"]) == (4, {"k": "a", "n": 16, "ts": "2026-04-10 09:00:30"})


def test_days_follow_the_local_clock_through_a_change_of_summer_time(folder: Folder) -> None:
    instants = ["28T22:59:59", "28T23:00:00", "29T21:59:59", "29T22:00:00"]
    folder.write("t.csv", "ts", *(f"2026-03-{instant}Z" for instant in instants))
    assert folder.tuples("""
        SET 'table.local-time-zone' = 'Europe/Berlin';
        SELECT CAST(window_start AS DATE), COUNT(*) FROM TUMBLE(TABLE 't.csv', DESCRIPTOR(ts), INTERVAL '1' DAY)
        GROUP BY window_start, window_end""") == [("2026-03-28", 1), ("2026-03-29", 2), ("2026-03-30", 1)]


def test_several_inserts_fill_their_files(folder: Folder) -> None:
    folder.write("in.csv", "a,1", "b,2", "a,3")
    folder.run("""
        CREATE TABLE t (k STRING, n INT) WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv');
        CREATE TABLE odd (n INT) WITH ('connector' = 'filesystem', 'path' = 'odd.jsonl', 'format' = 'json');
        CREATE TABLE sums (k STRING, n INT) WITH ('connector' = 'filesystem', 'path' = 'sums.csv', 'format' = 'csv');
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO odd SELECT n FROM t WHERE n % 2 = 1;
          INSERT INTO sums SELECT k, SUM(n) FROM t GROUP BY k;
        END;""")
    assert (folder.path / "odd.jsonl").read_text() == '{"n":1}\n{"n":3}\n'
    assert sorted((folder.path / "sums.csv").read_text().split()) == ["a,4", "b,2", "k,n"]


@pytest.mark.parametrize(
    "expression",
    [
        "9223372036854775807 + n",
        "CAST(n * 128 AS TINYINT)",
        "CAST(n * 1000 AS DECIMAL(5, 2))",
        "-9223372036854775807 - n - n",
        "n / (n - 1)",
        "1.5 / (n - 1)",
        "CAST(text AS INT)",
    ],
)
def test_a_wrong_number_is_an_error_that_names_the_row(folder: Folder, expression: str) -> None:
    assert "one.csv" in folder.failure(f"SELECT {expression} FROM 'one.csv'")


def test_a_sum_that_does_not_fit_is_an_error(folder: Folder) -> None:
    folder.write("t.csv", "n", "9223372036854775807", "1")
    assert "BIGINT" in folder.failure("SELECT SUM(n) FROM 't.csv'")


def test_a_branch_that_is_not_taken_cannot_fail(folder: Folder) -> None:
    folder.write("t.csv", "n", "0", "5")
    query = "SELECT CASE WHEN n <> 0 THEN 10 / n END, n <> 0 AND 10 / n > 1 FROM 't.csv'"
    assert folder.tuples(query) == [(None, False), (2, True)]


@pytest.mark.parametrize(
    ("script", "place", "words"),
    [
        ("SELECT k,\n  nn FROM t", "nn", "'n'"),
        ("SELECT k FROM tt", "tt", "'t'"),
        ("SELECT UPPR(k) FROM t", "UPPR", "UPPER"),
        ("SELECT k, n FROM t GROUP BY k", "n FROM", "GROUP BY"),
        ("SELECT 'open FROM t", "'open", "quote"),
        ("SELECT PROCTIME() FROM t", "PROCTIME", "not supported"),
        ("SELECT k FROM t GROUP BY ROLLUP (k)", "ROLLUP", "not supported"),
        ("SELECT k FROM t EMIT CHANGES", "EMIT", "not supported"),
        ("SET 'table.exec.state.tll' = '1 d'", "'table", "table.exec.state.ttl"),
        ("CREATE TABLE u (k STRING) WITH ('topc' = 'x')", "'topc'", "'topic'"),
        ("CREATE TABLE u (k STRING) WITH ('json.ignore-parse-errors' = 'true')", "'true'", "--on-bad-record"),
        ("CREATE TABLE u (n BIGINT); INSERT INTO u SELECT COUNT(*) FROM t", "SELECT", "upsert-kafka"),
    ],
)
def test_a_mistake_is_shown_with_its_place_and_a_way_on(folder: Folder, script: str, place: str, words: str) -> None:
    text = f"{TABLE};\n{script}"
    before = text[: text.rindex(place)].split("\n")
    message = folder.refusal(text, "--input", "t=one.csv")
    assert f"job.sql, line {len(before)}, column {len(before[-1]) + 1}" in message
    assert words in message
    shown, caret = message.rstrip().split("\n")[-2:]
    assert shown[caret.index("^") :].startswith(place)


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("SELECT " + "(" * 100_000 + "n" + ")" * 100_000 + " FROM 'one.csv'", "100"),
        ("SELECT * FROM (" * 10_000 + "SELECT * FROM 'one.csv'" + ")" * 10_000, "100"),
        ("SELECT " + "NOT " * 100_000 + "TRUE FROM 'one.csv'", "100"),
        ("CREATE TABLE t (a " + "ARRAY<" * 100_000 + "INT" + ">" * 100_000 + ")", "100"),
        ("SELECT n" + " + n" * 100_000 + " FROM 'one.csv'", "200"),
        ("SELECT n FROM 'one.csv' --" + "x" * 2**20, "MiB"),
        (
            "CREATE VIEW v0 AS SELECT n FROM 'one.csv';"
            + "".join(f"CREATE VIEW v{i + 1} AS SELECT n FROM v{i} UNION ALL SELECT n FROM v{i};" for i in range(60))
            + "SELECT * FROM v60",
            "500",
        ),
    ],
    ids=["parentheses", "subqueries", "NOT", "types", "a chain", "size", "views that double"],
)
def test_a_script_past_a_limit_is_refused(folder: Folder, script: str, limit: str) -> None:
    message = folder.refusal(script)
    assert limit in message and len(message) < 1000


def test_a_script_from_a_windows_editor_runs(folder: Folder) -> None:
    assert folder.tuples("\ufeff-- a comment\r\nSELECT text\r\nFROM 'one.csv';\r\n") == [("a",)]
