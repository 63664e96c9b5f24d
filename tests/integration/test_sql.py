"""SQL on files: the manual's examples of functions, inferred tables, event time, errors and limits."""

import json
import random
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


@pytest.mark.parametrize(
    ("late", "field"), [('{"a":1,"z":2}', "z"), ('{"a":1,"b":[{"c":1},{"z":2}]}', "b.z"), ('{"a":1,"A":2}', "A")]
)
def test_a_star_never_leaves_out_a_field_that_first_comes_after_the_sample(
    folder: Folder, late: str, field: str
) -> None:
    sample = ['{"a":1,"b":[{"c":1}]}'] * 10_000
    folder.write("a.jsonl", *sample, '{"A":1,"z":null}', late)
    assert f'line 10002: it has the field "{field}"' in folder.failure(
        "SELECT * FROM 'a.jsonl'", "--on-bad-record", "skip"
    )
    assert len(folder.rows("SELECT * FROM (SELECT a FROM 'a.jsonl')")) == 10_002
    assert folder.tuples("SELECT SUM(a) FROM (SELECT * FROM 'a.jsonl')") == [(10_002,)]


def test_an_object_that_is_used_whole_never_loses_a_field_that_first_comes_after_the_sample(folder: Folder) -> None:
    sample = ['{"o":{"n":1,"list":[{"c":1}]},"p":{"d":1}}'] * 10_000
    late = '{"o":{"n":1,"list":[{"c":1,"z":%s}]},"p":{"d":1}}'
    folder.write("a.jsonl", *sample, late % "null", late % "2")
    folder.write("same.jsonl", sample[0])
    folder.write("wider.jsonl", sample[0].replace('"n":1', '"n":1.5'))
    for query in (
        "SELECT o FROM 'a.jsonl'",
        "SELECT o.list[1] FROM 'a.jsonl'",
        "SELECT CAST(o.list AS STRING) FROM 'a.jsonl'",
        "SELECT COUNT(DISTINCT o) FROM 'a.jsonl'",
        "SELECT e.* FROM 'a.jsonl', UNNEST(o.list) AS e",
        "SELECT e FROM 'a.jsonl', UNNEST(o.list) AS e",
        "SELECT e FROM 'a.jsonl', UNNEST(o.list) WITH ORDINALITY AS t(e, i)",
        "SELECT COUNT(*) FROM 'a.jsonl' JOIN 'same.jsonl' USING (o)",
        "SELECT COUNT(*) FROM 'same.jsonl' WHERE o IN (SELECT o FROM 'a.jsonl')",
        "SELECT COUNT(*) FROM (SELECT DISTINCT o FROM 'a.jsonl')",
        "SELECT p FROM 'a.jsonl' ORDER BY o LIMIT 1",
        "SELECT o FROM (SELECT * FROM 'a.jsonl' UNION ALL SELECT * FROM 'wider.jsonl')",
        "SELECT o FROM 'same.jsonl' UNION ALL SELECT o FROM 'a.jsonl'",
        "CREATE VIEW v AS SELECT o.list AS l FROM 'a.jsonl'; SELECT l FROM v",
    ):
        assert 'line 10002: it has the field "o.list.z"' in folder.failure(query), query
    for query in (
        "SELECT p, o.n, o.list[1].c, CARDINALITY(o.list) FROM 'a.jsonl' WHERE o IS NOT NULL",
        "SELECT o.n FROM (SELECT * FROM 'a.jsonl')",
        "SELECT c FROM 'a.jsonl', UNNEST(o.list)",
        "WITH t AS (SELECT o FROM 'a.jsonl') SELECT o.n FROM t",
        "SELECT same.o, a.o.n FROM 'a.jsonl' JOIN 'same.jsonl' ON a.o.n = same.o.n",
        "SELECT o.n FROM (SELECT o FROM 'a.jsonl' UNION ALL SELECT o FROM 'wider.jsonl') WHERE o.n < 1.5",
    ):
        assert len(folder.rows(query)) == 10_002, query
    assert folder.tuples("SELECT COUNT(o) FROM 'a.jsonl'") == [(10_002,)]


def test_a_new_field_stops_only_the_queries_that_use_its_own_object_whole(folder: Folder) -> None:
    order = '{"bill":{"city":"a"},"ship":{"city":"b"%s}}'
    folder.write("a.jsonl", *[order % ""] * 10_000, order % ',"note":1')
    assert len(folder.rows("SELECT bill, ship.city FROM 'a.jsonl'")) == 10_001
    assert 'line 10001: it has the field "ship.note"' in folder.failure("SELECT bill.city, ship FROM 'a.jsonl'")


def test_an_object_with_very_many_names_is_a_map_that_holds_the_values_of_all_of_them(folder: Folder) -> None:
    objects = ",".join(f'"k{key}":{{"a":{key}}}' for key in range(70))
    folder.write("a.jsonl", '{"m":{' + objects + ',"last":{"a":0.5,"b":9}}}')
    assert folder.tuples("SELECT m['k1'].b, m['last'].b, m['last'].a = 0.5 FROM 'a.jsonl'") == [(None, 9, True)]
    assert len(folder.rows("SELECT * FROM 'a.jsonl'")) == 1


def test_a_message_about_a_path_shows_it_as_the_script_has_it(folder: Folder) -> None:
    folder.write("n.dat", "n", "1")
    message = folder.refusal("SELECT * FROM 'n.dat'")
    assert "column 15: 'n.dat': the file's name does not tell its format" in message
    assert "as in csv:FILE" in message
    assert folder.tuples("SELECT * FROM 'csv:n.dat'") == [(1,)]
    assert "it names no file" in folder.refusal("SELECT * FROM 'csv:'")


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


def test_a_column_that_only_some_files_have_is_null_in_the_others(folder: Folder) -> None:
    folder.write("days/1.csv", "n", "1")
    folder.write("days/2.csv", "note,N", "new,2.5")
    assert folder.tuples("SELECT * FROM 'days' ORDER BY n") == [(1, None), (Decimal("2.5"), "new")]
    assert folder.tuples("SELECT COUNT(note) AS notes FROM 'days' HAVING notes > 0") == [(1,)]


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
    assert sorted((folder.path / "sums.csv").read_text().split()) == ["a,4", "b,2"]


def timed_rows(folder: Folder, *rows: tuple[str, str | None, int]) -> None:
    """Writes t.jsonl, whose rows have a key, a text and a minute."""
    lines = (json.dumps({"k": key, "x": text, "ts": f"2026-04-10 09:{minute:02}:00"}) for key, text, minute in rows)
    folder.write("t.jsonl", *lines)


def test_a_list_over_a_frame_has_only_its_own_rows(folder: Folder) -> None:
    timed_rows(folder, ("a", "x", 0), ("b", None, 1), ("a", None, 2), ("a", "y", 3), ("a", None, 4), ("a", None, 5))
    query = "SELECT LISTAGG(x) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM 't.jsonl'"
    assert folder.tuples(query) == [("x",), (None,), ("x",), ("x,y",), ("y",), ("y",)]


@pytest.mark.parametrize("frame", ["", "ROWS 5 PRECEDING"])
def test_a_time_to_live_makes_a_frame_forget_a_quiet_key(folder: Folder, frame: str) -> None:
    timed_rows(folder, ("a", "x", 0), ("a", "y", 9), ("a", "z", 18), ("a", "x", 29), ("a", "x", 30))
    assert folder.tuples(f"""
        SET 'table.exec.state.ttl' = '10 min';
        SELECT COUNT(*) OVER w, COUNT(DISTINCT x) OVER w FROM 't.jsonl'
        WINDOW w AS (PARTITION BY k ORDER BY ts {frame})""") == [(1, 1), (2, 2), (3, 3), (1, 1), (2, 1)]


def test_distinct_rows_are_listed_in_the_order_of_their_values(folder: Folder) -> None:
    timed_rows(folder, ("b", None, 0), ("a", None, 1), ("c", None, 2), ("a", None, 3))
    assert folder.tuples("SELECT LISTAGG(k) FROM (SELECT DISTINCT k FROM 't.jsonl')") == [("a,b,c",)]


@pytest.mark.parametrize(
    "join",
    [
        "a.k = b.k",
        "a.k = b.k AND a.ts = b.ts",
        "a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '0' SECOND",
    ],
)
def test_a_join_gives_its_rows_even_if_no_column_is_used(folder: Folder, join: str) -> None:
    timed_rows(folder, ("a", None, 0), ("b", None, 1))
    assert folder.tuples(f"SELECT COUNT(*) FROM 't.jsonl' a JOIN 't.jsonl' b ON {join}") == [(2,)]


def test_a_temporal_join_gives_its_rows_even_if_no_column_is_used(folder: Folder) -> None:
    timed_rows(folder, ("a", None, 0), ("b", None, 1))
    script = """
        CREATE TABLE v (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts, PRIMARY KEY (k) NOT ENFORCED);
        SELECT 1 FROM 't.jsonl' t JOIN v FOR SYSTEM_TIME AS OF t.ts ON v.k = t.k"""
    assert folder.tuples(script, "--input", "v=t.jsonl") == [(1,), (1,)]


def test_an_aggregate_without_keys_has_a_row_even_if_its_input_has_none(folder: Folder) -> None:
    assert folder.tuples("SELECT COUNT(*), SUM(n), MAX(text) FROM 'one.csv' WHERE n > 1") == [(0, None, None)]
    assert folder.tuples("SELECT COUNT(*) FROM 'one.csv' WHERE n > 1 GROUP BY text") == []
    folder.write("changes.jsonl", '{"op":"c","after":{"n":1}}', '{"op":"d","before":{"n":1}}')
    script = "CREATE TABLE t (n INT) WITH ('format' = 'debezium-json'); SELECT COUNT(*), MIN(n) FROM t"
    assert folder.tuples(script, "--input", "t=changes.jsonl") == [(0, None)]


def test_a_column_may_be_named_weight(folder: Folder) -> None:
    folder.write("t.jsonl", '{"id":1,"weight":2,"tags":["a"]}', '{"id":1,"weight":3,"tags":["b"]}')
    script = """
        CREATE TABLE t (id INT, weight BIGINT, tags ARRAY<STRING>, PRIMARY KEY (id) NOT ENFORCED);
        SELECT weight, tag FROM t CROSS JOIN UNNEST(tags) AS u (tag)"""
    assert folder.tuples(script, "--input", "t=t.jsonl") == [(3, "b")]


def test_the_limit_of_a_ranking_may_follow_another_condition(folder: Folder) -> None:
    folder.write("t.csv", "n", "1", "3", "2")
    ranked = "SELECT 2 * n AS twice, ROW_NUMBER() OVER (ORDER BY n DESC) AS place FROM 't.csv'"
    assert folder.tuples(f"SELECT twice FROM ({ranked}) WHERE twice < 6 AND place <= 2") == [(4,)]


def test_qualify_keeps_the_first_rows(folder: Folder) -> None:
    folder.write("t.csv", "k,n", "a,1", "b,3", "a,4", "c,2")
    number = "ROW_NUMBER() OVER (ORDER BY SUM(n) DESC)"
    assert folder.tuples(f"SELECT k FROM 't.csv' GROUP BY k QUALIFY {number} = 2") == [("b",)]
    assert folder.tuples(f"SELECT k, {number} AS place FROM 't.csv' GROUP BY k QUALIFY place < 2") == [("a", 1)]


def test_a_string_takes_any_json_value(folder: Folder) -> None:
    values = ['"a"', "7", '"b"', "1.50", "true", '{"a":[1,2]}', '"c"'] * 50
    folder.write("t.jsonl", *(f'{{"s": {value}}}' for value in values))
    found = folder.tuples("CREATE TABLE t (s STRING); SELECT s FROM t", "--input", "t=t.jsonl")
    assert found == [(value.strip('"'),) for value in values]


@pytest.mark.parametrize("function", ["MAX", "MIN"])
@pytest.mark.parametrize(
    ("rows", "condition"),
    [
        ("t", "r.ts >= m.window_start AND r.ts < m.window_end"),
        ("t", "r.ts BETWEEN m.window_end - INTERVAL '1' MINUTE AND m.window_end"),
        (
            "TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)",
            "r.window_start = m.window_start AND r.window_end = m.window_end",
        ),
    ],
)
def test_dropping_beaten_rows_early_changes_no_result(folder: Folder, function: str, rows: str, condition: str) -> None:
    chance = random.Random(1)
    seconds = [max(0, index * 2 - chance.choice([0, 0, 0, 4, 40])) for index in range(1500)]
    times = (f"2026-04-10 09:{second // 60:02}:{second % 60:02}" for second in seconds)
    folder.write("t.csv", "k,n,ts", *(f"{index},{chance.randrange(40)},{time}" for index, time in enumerate(times)))
    best = f"SELECT window_start, window_end, {function}(n) AS best {MINUTES}"
    query = f"{TABLE}; SELECT r.k, m.window_end FROM {rows} r JOIN ({best}) m ON {condition} AND r.n = m.best"
    plans = [folder.describe(each) for each in (query, query + " + 0")]
    assert ["best so far" in plan for plan in plans] == [True, False]
    found = sorted(folder.tuples(query, "--input", "t=t.csv"))
    assert len(found) >= 50 and found == sorted(folder.tuples(query + " + 0", "--input", "t=t.csv"))


@pytest.mark.parametrize(
    ("aggregated", "condition"),
    [
        ("WHERE n < 5 GROUP BY", "r.ts >= m.window_start AND r.ts < m.window_end AND r.n = m.best"),
        ("GROUP BY k,", "r.ts >= m.window_start AND r.ts < m.window_end AND r.n = m.best"),
        ("GROUP BY", "r.ts >= m.window_start AND r.ts < m.window_end AND r.n <= m.best"),
        ("GROUP BY", "r.ts >= m.window_start AND r.ts < m.window_end + INTERVAL '1' SECOND AND r.n = m.best"),
        ("GROUP BY", "r.ts < m.window_end AND r.n = m.best"),
    ],
)
def test_no_row_is_dropped_early_if_a_beaten_one_can_match(folder: Folder, aggregated: str, condition: str) -> None:
    best = "SELECT window_start, window_end, MAX(n) AS best " + MINUTES.replace("GROUP BY", aggregated)
    assert "best so far" not in folder.describe(f"{TABLE}; SELECT r.k FROM t r JOIN ({best}) m ON {condition}")


def test_joins_that_only_look_alike_stay_apart(folder: Folder) -> None:
    folder.write("a.csv", "k,x", "1,1")
    folder.write("b.csv", "k,x", "1,2")
    assert sorted(
        folder.tuples("""
            SELECT COALESCE(b.x, 0) FROM 'a.csv' LEFT JOIN 'b.csv' ON a.k = b.k AND a.x < b.x UNION ALL
            SELECT COALESCE(b.x, 0) FROM 'b.csv' RIGHT JOIN 'a.csv' ON a.k = b.k AND b.x < a.x""")
    ) == [(0,), (2,)]


def test_times_without_a_zone_stay_as_written_in_keys_and_in_rows(folder: Folder) -> None:
    first, second = "2026-04-10 09:00:00", "2026-04-10 10:00:00"
    records = [{"key": {"ts": time}, "value": {"ts": time, "r": {"at": time}}} for time in (first, second)]
    folder.write("t.jsonl", *map(json.dumps, [*records, {"key": {"ts": first}, "value": None}]))
    script = """
        CREATE TABLE t (ts TIMESTAMP(3), r ROW<`at` TIMESTAMP(3)>, PRIMARY KEY (ts) NOT ENFORCED);
        SELECT ts, r.`at` FROM t"""
    assert folder.tuples(script, "--input", "t=records:t.jsonl", "--time-zone", "Asia/Tokyo") == [(second, second)]


def test_a_failing_group_is_never_set_aside(folder: Folder) -> None:
    folder.write("t.csv", "k,n", "a,1", "a,-1")
    message = folder.failure("SELECT 10 / SUM(n) FROM 't.csv' GROUP BY k", "--on-bad-record", "dead-letter")
    assert "division by zero" in message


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
        ("SELECT SUM(k) FROM t", "SUM", "TRY_CAST"),
        ("SELECT k, FROM t", "FROM", "comma"),
        ("SELECT k::INT FROM t", "::", "CAST"),
        ("SELECT k FROM t WHERE ts > 'noon'", ">", "2026-04-10"),
        ("SELECT k FROM t WHERE k NOT IN (SELECT k FROM t)", "IN (", "LEFT JOIN"),
        ("SELECT * FROM 'csv:-'", "'csv", "--input"),
        ("SELECT * FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY, INTERVAL '1' HOUR)", "HOP", "slide first"),
        ("SELECT k FROM t; SET 'table.exec.source.idle-timeout' = '1 s'", "'table", "before the first query"),
        ("CREATE TABLE u (n INT, `offset` BIGINT METADATA) WITH ('format' = 'debezium-json')", "`offset`", "KEY"),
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
        (
            "CREATE VIEW v0 AS SELECT * FROM TUMBLE(TABLE 'one.csv', DESCRIPTOR(text), INTERVAL '1' DAY);"
            + "".join(
                f"CREATE VIEW v{i + 1} AS SELECT window_start, window_end, n{' + 1' * 190} AS n FROM v{i};"
                for i in range(120)
            )
            + "SELECT SUM(n) FROM v120 GROUP BY window_start, window_end",
            "1000",
        ),
    ],
    ids=["parentheses", "subqueries", "NOT", "types", "a chain", "size", "views that double", "views of chains"],
)
def test_a_script_past_a_limit_is_refused(folder: Folder, script: str, limit: str) -> None:
    message = folder.refusal(script)
    assert limit in message and len(message) < 1000


def test_a_replay_does_not_ignore_a_time_to_start_at(folder: Folder) -> None:
    start = "'scan.startup.mode' = 'timestamp', 'scan.startup.timestamp-millis' = '1'"
    assert "--from" in folder.refusal(f"{TABLE} WITH ({start}); SELECT k FROM t", "--input", "t=one.csv")


def test_a_script_from_a_windows_editor_runs(folder: Folder) -> None:
    assert folder.tuples("\ufeff-- a comment\r\nSELECT text\r\nFROM 'one.csv';\r\n") == [("a",)]
