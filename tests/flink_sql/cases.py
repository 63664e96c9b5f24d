"""Reads the queries in the .sql files. docs/testing.md describes their format."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).parent
MARK = re.compile(r"-- (?:listed: (?P<listed>[\w-]+)(?:; right: (?P<right>.+))?|(?P<error>error))$", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    """A script that ends with a query."""

    name: str
    statements: list[str]
    # The name of the entry in differences.toml that says how the engines differ here.
    listed: str | None = None
    must_fail: bool = False
    # The one expression that this case compares, if it is a column of a longer query.
    expression: str = ""
    # Where the engines differ, this is another script, to which Flink gives the answer that millrace must give.
    right: list[str] | None = None


def statements_in(text: str) -> list[str]:
    without_comments = re.sub(r"(?m)^ *--.*\n", "", text)
    return [statement.strip() for statement in re.split(r"(?m);$", without_comments) if statement.strip()]


def with_tables(statements: list[str]) -> list[str]:
    """Declares those tables of tables.sql that the statements name. Settings must come before the tables."""
    words = set(re.findall(r"\w+", " ".join(statements)))
    tables = [table for table in statements_in((HERE / "tables.sql").read_text()) if table.split()[2] in words]
    settings = [statement for statement in statements if statement.startswith("SET ")]
    return [*settings, *tables, *statements[len(settings) :]]


def rewritten(case: Case, change: str) -> list[str]:
    """The change is another expression, or for a whole query OLD => NEW."""
    if case.expression:
        return selecting(case.statements, [change])
    old, new = change.split(" => ")
    return [statement.replace(old, new) for statement in case.statements]


def marked(case: Case, text: str) -> Case:
    mark = MARK.search(text)
    if not mark:
        return case
    right = rewritten(case, mark["right"]) if mark["right"] else None
    return replace(case, listed=mark["listed"], must_fail=bool(mark["error"]), right=right)


def sections_in(folder: str) -> list[tuple[str, str]]:
    sections = []
    for file in sorted((HERE / folder).glob("*.sql")):
        _, *pieces = re.split(r"(?m)^-- case: (.*)\n", file.read_text())
        sections += [
            (f"{folder}/{file.name}: {name}", text) for name, text in zip(pieces[::2], pieces[1::2], strict=True)
        ]
    return sections


def whole_queries() -> list[Case]:
    return [marked(Case(name, with_tables(statements_in(text))), text) for name, text in sections_in("queries")]


def selecting(statements: list[str], expressions: list[str]) -> list[str]:
    """Gives other columns to a query that has its key on the first line, and one expression on each line up to FROM."""
    first, rest = statements[-1].split("\n", 1)
    columns = ",\n".join(f"  {expression} AS v{index}" for index, expression in enumerate(expressions))
    return [*statements[:-1], first + "\n" + columns + rest[rest.index("\nFROM ") :]]


def expression_groups() -> list[list[Case]]:
    """Returns a case for each expression, grouped by the query that has them."""
    groups: list[list[Case]] = []
    for name, text in sections_in("expressions"):
        statements = with_tables(statements_in(text))
        groups.append([])
        for line in statements[-1].split("\nFROM ")[0].split("\n")[1:]:
            expression = MARK.sub("", line).strip().removesuffix(",")
            case = Case(f"{name}: {expression}", selecting(statements, [expression]), expression=expression)
            groups[-1].append(marked(case, line))
    return groups
