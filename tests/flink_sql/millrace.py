"""Runs scripts with the program millrace."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from answers import Failure, parse_json
from inputs import clear_written

STATUS_OF_FAILURE = 1
STATUS_OF_REFUSAL = 2


class Crash(Exception):
    """The program has hung, or has ended with a status that it does not document. No list may excuse that."""


def without_inserts(statements: list[str]) -> list[str]:
    return [statement for statement in statements if not statement.startswith(("INSERT", "EXECUTE"))]


@dataclass(frozen=True)
class Millrace:
    program: Path
    directory: Path

    def replay(self, statements: list[str], *flags: str) -> list[dict[str, Any]] | Failure:
        """Returns the lines of standard output."""
        command = [str(self.program), "replay", "-e", ";\n".join(statements), "--log-level", "error", *flags]
        try:
            ended = subprocess.run(command, cwd=self.directory, capture_output=True, timeout=60)
        except subprocess.TimeoutExpired as timeout:
            raise Crash("millrace has not ended within a minute.") from timeout
        message = ended.stderr.decode(errors="replace").strip()
        if ended.returncode in (STATUS_OF_FAILURE, STATUS_OF_REFUSAL):
            return Failure(message, ended.returncode == STATUS_OF_REFUSAL)
        if ended.returncode != 0:
            raise Crash(f"millrace has ended with status {ended.returncode}. {message}")
        return [parse_json(line.decode()) for line in ended.stdout.splitlines()]

    def answer(self, statements: list[str]) -> list[dict[str, Any]] | Failure:
        """Runs all the INSERT statements as one job, and then the query, which may read what they have written."""
        if without_inserts(statements) != statements:
            clear_written(self.directory)
            if isinstance(failure := self.replay(statements[:-1]), Failure):
                return failure
        return self.replay(without_inserts(statements))

    def row_type(self, statements: list[str], width: int) -> str:
        """Returns the types of the last statement's columns, which millrace names when it refuses to assign them."""
        columns = ", ".join(f"c{index}" for index in range(width))
        probe = f"INSERT INTO probe SELECT ROW({columns}) FROM ({statements[-1]}\n) AS probed ({columns})"
        refusal = self.replay([*without_inserts(statements[:-1]), "CREATE TABLE probe (v BOOLEAN)", probe])
        found = isinstance(refusal, Failure) and re.search(r"gives it an? (ROW<.*>)", refusal.message)
        return found[1] if found else f"unknown, because the probe gave {refusal}"
