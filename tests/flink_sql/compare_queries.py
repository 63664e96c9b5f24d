"""Gives the project's queries to Flink and to millrace, and compares the answers."""

from functools import partial
from typing import Any

from answers import Failure, comparable, difference_of_rows, type_text
from cases import Case, expression_groups, selecting, whole_queries
from flink import Flink, Result
from millrace import Millrace
from report import FAILURES_OF_FLINK, Outcome, Report, expected_outcome


def ask_together(flink: Flink, cases: list[Case]) -> None:
    """Saves a job for each expression. If the shared job fails, its halves are tried."""
    if len(cases) < 2:
        return
    whole = selecting(cases[0].statements, [case.expression for case in cases])
    if not flink.answer_together(whole, [case.statements for case in cases]):
        ask_together(flink, cases[: len(cases) // 2])
        ask_together(flink, cases[len(cases) // 2 :])


def difference_of_types(case: Case, wanted: Result, names: list[str], millrace: Millrace) -> str:
    if not case.expression and names != wanted.type["names"]:
        return f"Flink's columns are {wanted.type['names']}, and millrace's are {names}."
    width = len(wanted.type["parts"])
    expected = type_text({**wanted.type, "names": [f"EXPR${index}" for index in range(width)]})
    actual = millrace.row_type(case.statements, width)
    return "" if actual == expected else f"Flink's type is {expected}, and millrace's is {actual}."


def difference_from(wanted: Result | Failure, lines: list[dict[str, Any]]) -> str:
    if isinstance(wanted, Failure):
        return f"Flink: {wanted.message[:400]}"
    return difference_of_rows(wanted.rows, [comparable(line, wanted.type) for line in lines])


def compare(case: Case, flink: Flink, millrace: Millrace) -> tuple[Outcome, str]:
    wanted = flink.answer(case.statements)
    lines = millrace.answer(case.statements)
    if isinstance(wanted, Failure):
        if isinstance(lines, Failure):
            return "both fail", f"Flink: {wanted.message[:400]}\n{lines.message}"
        return "accepted", f"Flink: {wanted.message[:400]}\nmillrace: {lines[:3]}"
    if isinstance(lines, Failure):
        return "refused" if lines.is_refusal else "fails", f"Flink: {wanted.rows[:3]}\n{lines.message}"
    if not wanted.rows:
        return "empty", "Flink gives no rows, so this case proves nothing."
    if case.right and (fault := difference_from(flink.answer(case.right), lines)):
        return "wrong", f"The rows are not those of the case's right query.\n{fault}"
    rows = difference_from(wanted, lines)
    types = difference_of_types(case, wanted, list(lines[0]), millrace) if lines else ""
    return "differs" if rows or types else "agrees", f"{types}\n{rows}".strip()


def compare_queries(flink: Flink, millrace: Millrace, only: str, report: Report) -> None:
    def judge(suite: str, case: Case) -> None:
        report.judge(suite, case.name, partial(compare, case, flink, millrace), case.listed, case.must_fail)

    for group in expression_groups():
        chosen = [case for case in group if only in case.name]
        running = [case for case in chosen if expected_outcome(case.listed, case.must_fail) not in FAILURES_OF_FLINK]
        ask_together(flink, [case for case in running if not flink.knows(case.statements)])
        for case in chosen:
            judge("expressions", case)
    for case in whole_queries():
        if only in case.name:
            judge("queries", case)
