"""Runs the program millrace on files."""

import json
import subprocess
from decimal import Decimal
from pathlib import Path
from typing import Any

from conftest import PROGRAMS

Row = dict[str, Any]


class Folder:
    """A test's files. The program runs among them, so a query names a file without a path."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, name: str, *lines: str) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text("".join(f"{line}\n" for line in lines))

    def run(self, script: str, *flags: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        self.write("job.sql", script)
        command = [PROGRAMS / "millrace", "replay", "--sql", "job.sql", *flags]
        done = subprocess.run(command, cwd=self.path, capture_output=True, text=True, timeout=60)
        assert done.returncode == status, f"{script[:2000]}\n{done.stderr}"
        return done

    def rows(self, script: str, *flags: str) -> list[Row]:
        return [json.loads(line, parse_float=Decimal) for line in self.run(script, *flags).stdout.splitlines()]

    def tuples(self, script: str, *flags: str) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in self.rows(script, *flags)]

    def describe(self, script: str) -> str:
        return subprocess.check_output([PROGRAMS / "millrace", "describe", "-e", script], cwd=self.path, text=True)

    def refusal(self, script: str, *flags: str) -> str:
        return self.run(script, *flags, status=2).stderr

    def failure(self, script: str, *flags: str) -> str:
        return self.run(script, *flags, status=1).stderr
