"""Holds each outcome against differences.toml, and counts the outcomes."""

import re
import textwrap
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Literal

from cases import HERE
from millrace import Crash

# millrace refuses a script before it reads a row, and fails on a row. It has accepted a script that Flink cannot run.
type Outcome = Literal["agrees", "both fail", "differs", "refused", "fails", "accepted", "empty", "wrong"]

FAILURES_OF_FLINK = ("both fail", "accepted")
DIFFERENCES = tomllib.loads((HERE / "differences.toml").read_text())


def expected_outcome(listed: str | None, must_fail: bool) -> str:
    return str(DIFFERENCES[listed]["outcome"]) if listed else "both fail" if must_fail else "agrees"


class Report:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.shown: set[str | None] = set()

    def judge(
        self, suite: str, name: str, run: Callable[[], tuple[Outcome, str]], listed: str | None, must_fail: bool = False
    ) -> None:
        """A listed difference that has gone, or whose message has changed, is a fault too."""
        expected = expected_outcome(listed, must_fail)
        message = DIFFERENCES[listed].get("message", "") if listed else ""
        self.shown.add(listed)
        try:
            outcome, detail = run()
        except Crash as crash:
            return self._fault(suite, name, str(crash))
        if outcome != expected:
            return self._fault(suite, name, f"The outcome is '{outcome}', and not '{expected}'.\n{detail}")
        if not re.search(message, detail):
            return self._fault(suite, name, f"The message does not match '{message}'.\n{detail}")
        self.counts[suite][f"{outcome}, as listed" if listed else outcome] += 1

    def _fault(self, suite: str, name: str, detail: str) -> None:
        self.counts[suite]["FAULT"] += 1
        print(f"FAULT {name}\n{textwrap.indent(detail, '  ')}", flush=True)

    def finish(self, is_whole: bool) -> bool:
        """Prints the counts, and returns whether the run has passed."""
        for suite, counts in self.counts.items():
            print(f"{counts.total()} {suite}:")
            for outcome, count in counts.most_common():
                print(f"{count:6} {outcome}")
        if not self.counts:
            print("FAULT No case has that text in its name.")
            return False
        if is_whole and (unused := DIFFERENCES.keys() - self.shown):
            print(f"FAULT No case shows these entries of differences.toml: {', '.join(sorted(unused))}.")
            return False
        return not any(counts["FAULT"] for counts in self.counts.values())
