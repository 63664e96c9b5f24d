"""Runs Flink's own test programs on millrace, and compares its final rows with those that the programs expect.

A program's tables become files. The rows from before and after its savepoint are given in one run.
"""

import json
import re
from collections import Counter
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from answers import Failure, difference_of_rows, parse_json
from inputs import clear_written
from java_text import java_text
from millrace import Millrace
from report import DIFFERENCES, Outcome, Report

type Step = dict[str, Any]

PROCESSING_TIME = re.compile(r"(?i),\s*`?(\w+)`? AS PROCTIME\(\)")


def names(text: str, name: str) -> bool:
    return bool(re.search(rf"(?i)\b{name}\b", text))


def statements_of(steps: list[Step]) -> list[str]:
    """A bare query is a program's SQL for its Table API calls, whose rows go to its only sink."""
    sink = next((step["name"] for step in steps if "expected" in step), None)
    statements = [text.strip().removesuffix(";") for step in steps for text in step.get("statements", [])]
    statements = [text.replace("`default_catalog`.`default_database`.", "") for text in statements]
    return [f"INSERT INTO {sink} {text}" if re.match(r"(?i)SELECT|\(", text) else text for text in statements]


def obstacle(steps: list[Step]) -> str:
    """Says why a program cannot be given to millrace at all. The text is empty if it can."""
    kinds = {step["kind"] for step in steps}
    script = " ".join(statements_of(steps))
    functions = ["inlineFunction", *(step["name"] for step in steps if step["kind"] == "FUNCTION")]
    if any(names(script, function) for function in functions):
        return "it calls a function that is written in Java"
    if "MODEL" in kinds:
        return "it calls a model"
    if "FAILING_SQL" in kinds:
        return "it expects one of Flink's error messages"
    if "TEMPORAL_FUNCTION" in kinds or not names(script, "INSERT"):
        return "it needs the Table API"
    return ""


def only_adds(source: Step) -> bool:
    return source["mode"] == "I" and all(kind == "+I" for kind, _ in source["changes"])


def records_of(source: Step) -> list[str]:
    """Returns the lines of a source's file. A source that changes its rows gets Debezium's records."""
    if only_adds(source):
        return [row for _, row in source["changes"]]
    records = []
    table: dict[str, str] = {}
    before = "null"
    for kind, row in source["changes"]:
        if source["key"]:
            # An upsert does not say which row it replaces, and a delete may have only the key.
            key = json.dumps([json.loads(row)[column] for column in source["key"]])
            if kind == "-U":
                continue
            before = table.pop(key, "null")
            table |= {} if kind == "-D" else {key: row}
        else:
            before = row if kind.startswith("-") else "null"
        after = "null" if kind.startswith("-") else row
        if (before, after) != ("null", "null"):
            operation = "c" if before == "null" else "d" if after == "null" else "u"
            records.append(f'{{"before":{before},"after":{after},"op":"{operation}"}}')
    return records


def declare(table: Step, script: str, directory: Path) -> str:
    """Leaves out a column of processing time that the script does not name, and makes metadata a plain column."""
    schema = ", ".join(table["schema"]).replace(" METADATA", "")
    schema = PROCESSING_TIME.sub(lambda column: column[0] if names(script, column[1]) else "", schema)
    path = f"written/{table['name']}.jsonl"
    is_source = "changes" in table
    if is_source:
        (directory / path).write_text("".join(record + "\n" for record in records_of(table)))
    format_name = "debezium-json" if is_source and not only_adds(table) else "json"
    options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = '{format_name}'"
    return f"CREATE TABLE {table['name']} ({schema}) WITH ({options})"


def expected_rows(sink: Step) -> list[str]:
    """Returns the rows that are left when the expected changes have been applied."""
    changes: list[str] = sink["final" if "final" in sink else "expected"]
    if not sink["key"]:
        added = Counter("+I" + change[2:] for change in changes if change.startswith("+"))
        added.subtract("+I" + change[2:] for change in changes if change.startswith("-"))
        return list(added.elements())
    table: dict[tuple[str, ...], str] = {}
    for change in changes:
        fields = change[3:-1].split(", ")
        key = tuple(fields[sink["type"]["names"].index(column)] for column in sink["key"])
        if change.startswith("+"):
            table[key] = "+I" + change[2:]
        else:
            table.pop(key, None)
    return list(table.values())


def compare(steps: list[Step], millrace: Millrace) -> tuple[Outcome, str]:
    statements = statements_of(steps)
    script = " ".join(statements)
    tables = [step for step in steps if "schema" in step and names(script, step["name"])]
    settings = [f"SET '{step['key']}' = '{step['value']}'" for step in steps if step["kind"] == "CONFIG"]
    clear_written(millrace.directory)
    failure = millrace.replay([*settings, *(declare(each, script, millrace.directory) for each in tables), *statements])
    if isinstance(failure, Failure):
        return "refused" if failure.is_refusal else "fails", failure.message
    wanted, found = [], []
    for sink in (table for table in tables if "expected" in table):
        lines = (millrace.directory / "written" / f"{sink['name']}.jsonl").read_text().splitlines()
        wanted += [(sink["name"], row) for row in expected_rows(sink)]
        found += [(sink["name"], java_text(parse_json(line), sink["type"])) for line in lines]
    if not wanted and not found:
        return "empty", "The program leaves no rows, so it proves nothing."
    difference = difference_of_rows(wanted, found)
    return "differs" if difference else "agrees", difference


def entry_for(name: str) -> str | None:
    for key, entry in DIFFERENCES.items():
        if any(fnmatchcase(name, pattern) for pattern in entry.get("programs", [])):
            return key
    return None


def compare_programs(programs: list[dict[str, Any]], millrace: Millrace, only: str, report: Report) -> None:
    for name, steps in ((program["name"], program["steps"]) for program in programs if only in program["name"]):
        if reason := obstacle(steps):
            report.counts["programs"][f"not run, because {reason}"] += 1
        else:
            report.judge("programs", name, partial(compare, steps, millrace), entry_for(name))
