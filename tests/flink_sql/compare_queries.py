"""Gives the project's queries to Flink and to millrace, and compares the answers."""

import textwrap
import tomllib
from collections import Counter
from typing import Literal

from answers import Failure, comparable, difference_of_rows, type_text
from cases import HERE, Case, expression_groups, selecting, whole_queries
from flink import Flink, Result
from millrace import Crash, Millrace

type Outcome = Literal["agrees", "both fail", "differs", "refused", "fails", "accepted", "empty", "crashes"]

DIFFERENCES = tomllib.loads((HERE / "differences.toml").read_text())


def ask_together(flink: Flink, cases: list[Case]) -> None:
    """Saves a job for each expression. If the shared job fails, its halves are tried."""
    if len(cases) < 2:
        return
    whole = selecting(cases[0].statements, [case.expression for case in cases])
    if not flink.answer_together(whole, [case.statements for case in cases]):
        ask_together(flink, cases[: len(cases) // 2])
        ask_together(flink, cases[len(cases) // 2 :])


def difference_of_types(case: Case, wanted: Result, names: list[str], millrace: Millrace) -> str:
    if case.expression is None and names != wanted.type["names"]:
        return f"Flink's columns are {wanted.type['names']}, and millrace's are {names}."
    width = len(wanted.type["parts"])
    expected = type_text({**wanted.type, "names": [f"EXPR${index}" for index in range(width)]})
    actual = millrace.row_type(case.statements, width)
    return "" if actual == expected else f"Flink's type is {expected}, and millrace's is {actual}."


def compare(case: Case, flink: Flink, millrace: Millrace) -> tuple[Outcome, str]:
    wanted = flink.answer(case.statements)
    lines = millrace.replay(case.statements)
    if isinstance(wanted, Failure):
        if isinstance(lines, Failure):
            return "both fail", f"Flink: {wanted.message[:400]}\n{lines.message}"
        return "accepted", f"Flink: {wanted.message[:400]}\nmillrace: {lines[:3]}"
    if isinstance(lines, Failure):
        return "refused" if lines.is_refusal else "fails", f"Flink: {wanted.rows[:3]}\n{lines.message}"
    if not wanted.rows:
        return "empty", "Flink gives no rows, so this case proves nothing."
    rows = difference_of_rows(wanted.rows, [comparable(line, wanted.type) for line in lines])
    types = difference_of_types(case, wanted, list(lines[0]), millrace) if lines else ""
    return "differs" if rows or types else "agrees", f"{types}\n{rows}".strip()


def expected_outcome(case: Case) -> Outcome:
    if case.listed:
        return DIFFERENCES[case.listed]["outcome"]
    return "both fail" if case.must_fail else "agrees"


def compare_queries(flink: Flink, millrace: Millrace, only: str) -> bool:
    """Prints the faults and the counts, and returns whether each case has the outcome that its file gives it."""
    groups = [[case for case in group if only in case.name] for group in expression_groups()]
    for group in groups:
        expected_to_run = [case for case in group if expected_outcome(case) not in ("both fail", "accepted")]
        ask_together(flink, [case for case in expected_to_run if not flink.knows(case.statements)])
    suites = {
        "expressions": [case for group in groups for case in group],
        "queries": [case for case in whole_queries() if only in case.name],
    }
    if not any(suites.values()):
        print(f"No case has '{only}' in its name.")
        return False
    counts = {suite: Counter[str]() for suite in suites}
    for suite, cases in suites.items():
        for case in cases:
            try:
                outcome, detail = compare(case, flink, millrace)
            except Crash as crash:
                outcome, detail = "crashes", str(crash)
            if outcome == expected_outcome(case):
                counts[suite][f"listed as '{outcome}'" if case.listed else outcome] += 1
            else:
                counts[suite]["FAULTS"] += 1
                print(f"FAULT {case.name}\n  The outcome is '{outcome}', and not '{expected_outcome(case)}'.")
                print(textwrap.indent(detail, "  "), flush=True)
    for suite, count in counts.items():
        print(f"{count.total()} {suite}: " + ", ".join(f"{name} {number}" for name, number in count.most_common()))
    unused = set() if only else DIFFERENCES.keys() - {case.listed for cases in suites.values() for case in cases}
    if unused:
        print(f"FAULT No case shows these entries of differences.toml: {', '.join(sorted(unused))}.")
    return not unused and not any(count["FAULTS"] for count in counts.values())
