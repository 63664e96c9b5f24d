"""The same rows give the same results in every form in which people keep them."""

import gzip
import json
import random
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import pytest
import zstandard

from sales import ENGINES, Row, as_csv, as_json, as_lines, computed, replay, run, sales, totals_of
from sql_replay import Folder

ROWS = sales()


def changed(change: Callable[[Row], Row]) -> list[Row]:
    return [row | change(row) for row in ROWS]


def spelt(pattern: str) -> bytes:
    return as_csv(changed(lambda row: {"at": row["at"].strftime(pattern)})).encode()


def with_null(word: object) -> list[Row]:
    return changed(lambda row: {"cents": word} if row["cents"] is None else {})


def kcat_dump() -> bytes:
    about = {"topic": "sales", "tstype": "create", "ts": 1709596800000, "broker": 1}
    return as_lines(
        about | {"partition": number % 3, "offset": number // 3, "key": row["shop"], "payload": as_json(row)}
        for number, row in enumerate(ROWS)
    ).encode()


def in_two_columns() -> bytes:
    split = changed(lambda row: {"Date": row["at"].strftime("%d/%m/%Y"), "Time": row["at"].strftime("%H:%M")})
    return as_csv([{name: value for name, value in row.items() if name != "at"} for row in split]).encode()


# A file's name, its content, the flags that it needs, and what the error must name without them.
FORMS: list[tuple[str, bytes, list[str], str]] = [
    ("a.csv.gz", gzip.compress(as_csv(ROWS).encode()), [], ""),
    ("a.jsonl.zst", zstandard.compress(as_lines(ROWS).encode()), [], ""),
    ("array.json", as_json(ROWS).encode(), [], ""),
    ("indented-array.json.gz", gzip.compress(as_json(ROWS, indent=2).encode()), [], ""),
    ("indented.json", "\n".join(as_json(row, indent=4) for row in ROWS).encode(), [], ""),
    ("windows.csv", as_csv(ROWS).encode("cp1252"), ["--encoding", "windows-1252"], "--encoding"),
    ("windows.jsonl", as_lines(ROWS).encode("cp1252"), ["--encoding", "windows-1252"], "--encoding"),
    ("wide.csv.gz", gzip.compress(as_csv(ROWS).encode("utf-16")), ["--encoding", "utf-16"], "--encoding"),
    ("minutes.csv", spelt("%Y-%m-%dT%H:%MZ"), [], ""),
    ("comma.csv", spelt("%Y-%m-%d %H:%M:%S,747"), [], ""),
    ("slashes.csv", spelt("%Y/%m/%d %H:%M:%S"), [], ""),
    ("utc.csv", spelt("%Y-%m-%d %H:%M:%S UTC"), [], ""),
    ("log.csv", spelt("%Y%m%d-%H:%M:%S:606"), ["--time-format", "%Y%m%d-%H:%M:%S:%L"], "%Y%m%d-%H:%M:%S:%L"),
    ("split.csv", in_two_columns(), ["--join-columns", "at=Date,Time", "--time-format", "%d/%m/%Y %H:%M"], ""),
    ("records:kcat.json", kcat_dump(), [], ""),
    ("records:console.txt", "".join(f"CreateTime:1\t{row['shop']}\t{as_json(row)}\n" for row in ROWS).encode(), [], ""),
    *(
        (f"null{len(word)}.csv", as_csv(with_null(word)).encode(), ["--null", word], f"--null '{word}'")
        for word in ("NA", "N/A", "NULL", "\\N")
    ),
    ("pandas.jsonl", as_lines(with_null(float("nan"))).encode(), ["--null", "NaN"], "--null=NaN"),
    ("unread-nan.jsonl", as_lines(changed(lambda row: {"unused": float("nan")})).encode(), [], ""),
    ("unread-null.csv", as_csv(changed(lambda row: {"unused": "NA"})).encode(), [], ""),
]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("name", "content", "flags", "advice"), FORMS, ids=[form[0] for form in FORMS])
def test_every_form_gives_the_same_totals(
    tmp_path: Path, engine: str, name: str, content: bytes, flags: list[str], advice: str
) -> None:
    (tmp_path / name.removeprefix("records:")).write_bytes(content)
    assert computed(tmp_path, engine, name, *flags) == totals_of(ROWS)
    # SQL reads the first rows while it sets up, and a fault in the set-up has the status 2.
    status = 2 if engine == "sql" and name in ("wide.csv.gz", "windows.csv", "windows.jsonl") else 1
    if advice:
        assert advice in replay(tmp_path, engine, name, status=status).stderr


def write_folder(folder: Path, files: list[list[Row]]) -> None:
    folder.mkdir()
    for number, rows in enumerate(files):
        if number % 2 == 0:
            (folder / f"{number}.csv").write_text(as_csv([dict(reversed(row.items())) for row in rows]))
        else:
            (folder / f"{number}.csv.gz").write_bytes(gzip.compress(as_csv(rows).encode()))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("layout", ["in order", "backwards", "overlapping"])
def test_a_folder_gives_the_same_totals_however_its_files_overlap(tmp_path: Path, engine: str, layout: str) -> None:
    rows = sales(3050)
    spans = [rows[start : start + 10] for start in range(0, len(rows), 10)]
    layouts = {"in order": spans, "backwards": spans[::-1], "overlapping": [rows[at::305] for at in range(305)]}
    write_folder(tmp_path / "days", layouts[layout])
    assert computed(tmp_path, engine, "days", "--max-delay", "0s") == totals_of(rows)
    assert computed(tmp_path, engine, "days/*.csv*", "--threads", "2") == totals_of(rows)


@pytest.mark.parametrize("seed", range(4))
def test_a_row_of_a_folder_is_late_only_by_the_rows_before_it_in_its_own_file(tmp_path: Path, seed: int) -> None:
    chance = random.Random(seed)
    rows = sales(3000, seed)
    files = []
    for _ in range(60):
        start = chance.randrange(len(rows) - 400)
        files.append(sorted(rows[start : start + 400 : 7], key=lambda row: row["unused"] + chance.uniform(0, 12)))
    on_time = []
    for file in files:
        for number, row in enumerate(file):
            watermark = max(earlier["at"] for earlier in file[: number + 1]) - timedelta(minutes=10)
            if watermark < row["at"].replace(minute=0) + timedelta(hours=1):
                on_time.append(row)
    assert len(on_time) < sum(map(len, files))
    write_folder(tmp_path / "days", files)
    assert computed(tmp_path, "dsl", "days", "--max-delay", "10m", "--threads", str(1 + seed % 2)) == totals_of(on_time)


def test_a_later_file_replaces_the_rows_of_a_table(tmp_path: Path) -> None:
    rows = sales(20_000)
    write_folder(tmp_path / "days", [rows[:19_990], rows[19_990:]])
    done = run(tmp_path, "files_program", "--job", "latest", "--input", "events=days")
    latest = {change["key"]: change["value"]["cents"] for change in map(json.loads, done.stdout.splitlines())}
    assert latest == {row["shop"]: row["cents"] for row in rows}


def test_other_programs_unpack_what_is_written(tmp_path: Path) -> None:
    (tmp_path / "a.jsonl").write_text(as_lines(ROWS))
    for name in ("out.csv", "out.csv.gz", "out.csv.zst"):
        run(tmp_path, "files_program", "--input", "events=a.jsonl", "--output", f"stats={name}")
    plain = (tmp_path / "out.csv").read_bytes()
    assert plain.count(b"\n") == 1 + len(totals_of(ROWS))
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()) == plain
    assert zstandard.decompress((tmp_path / "out.csv.zst").read_bytes(), max_output_size=len(plain)) == plain


@pytest.mark.parametrize("delay", ["unlimited", "1m"])
def test_duplicates_in_a_folder_are_those_of_one_sorted_file(tmp_path: Path, delay: str) -> None:
    chance = random.Random(2)
    rows = [row | {"id": chance.randrange(50)} for row in sales(2000)]
    (tmp_path / "sorted.csv").write_text(as_csv(rows))
    write_folder(tmp_path / "days", [rows[at::40] for at in range(40)])
    flags = "--id-field", "id", "--id-retention", "10m", "--max-delay", delay
    expected = computed(tmp_path, "window_stats", "sorted.csv", *flags)
    assert 1000 < sum(count for count, _ in expected.values()) < 1900
    assert computed(tmp_path, "window_stats", "days", *flags) == expected


def test_sql_refuses_what_would_silently_change_an_inferred_table(tmp_path: Path) -> None:
    folder = Folder(tmp_path)
    folder.write("split/a.csv", "id,amount", "1,5")
    folder.write("split/b.csv", "3,7", "4,8")
    assert "b.csv has none of the columns" in folder.refusal("SELECT SUM(amount) FROM 'split'")
    folder.write("late.csv", "day,zip", *["2024-01-01,12345"] * 10_001, "2024-01-02 10:00:00,02134")
    assert "expected a date" in folder.failure("SELECT DISTINCT `day` FROM 'late.csv'")
    assert "would lose its first character" in folder.failure("SELECT DISTINCT zip FROM 'late.csv'")
    folder.write("case/a.jsonl", '{"Fee":1,"id":"2024/1/15"}')
    folder.write("case/b.jsonl", '{"fee":2}')
    assert folder.rows("SELECT * FROM 'case'") == [{"Fee": 1, "id": "2024/1/15"}, {"Fee": 2, "id": None}]


def test_sql_refuses_a_range_for_rows_that_are_final_only_at_the_end(tmp_path: Path) -> None:
    (tmp_path / "a.jsonl").write_text(as_lines(ROWS))
    table = "CREATE TABLE t (`at` TIMESTAMP(3), shop STRING, WATERMARK FOR `at` AS `at`);"
    flags = "--input", "t=a.jsonl", "--from", "2024-03-05T09:00:00Z"
    assert "WHERE" in Folder(tmp_path).refusal(table + "SELECT COUNT(*) FROM t", *flags)
    assert "WHERE" in Folder(tmp_path).refusal(table + "SELECT shop FROM t ORDER BY shop", *flags)
    assert len(Folder(tmp_path).rows(table + "SELECT shop FROM t", *flags)) == 60
