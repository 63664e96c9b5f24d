"""Runs the Java side, which is in bench/peers/flink-sql/."""

import hashlib
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from answers import Failure, Row, SqlType, comparable, parse_json
from inputs import clear_written


@dataclass(frozen=True)
class Result:
    type: SqlType
    rows: list[Row]


def result_in(text: str) -> Result | Failure:
    answer = parse_json(text)
    if "error" in answer:
        return Failure(answer["error"])
    return Result(answer["type"], [comparable(row, answer["type"]) for row in answer["rows"]])


def export_programs(java: list[str], directory: Path) -> list[dict[str, Any]]:
    file = directory / "programs.json"
    subprocess.run([*java, "millrace.sql.ExportPrograms", file], check=True)
    programs: list[dict[str, Any]] = json.loads(file.read_text())
    return programs


class Flink:
    """Answers queries in one JVM, and keeps each answer in a file that is named after all that it depends on."""

    def __init__(self, java: list[str], inputs: Path, kept: Path) -> None:
        self.java, self.inputs, self.kept = java, inputs, kept
        self.process: subprocess.Popen[str] | None = None
        kept.mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def knows(self, statements: list[str]) -> bool:
        return self._file_for(statements).exists()

    def answer(self, statements: list[str]) -> Result | Failure:
        if not self.knows(statements):
            self._keep(statements, self._ask(statements))
        return result_in(self._file_for(statements).read_text())

    def answer_afresh(self, statements: list[str]) -> Result | Failure:
        """Keeps no answer. This is for scripts that use a server."""
        return result_in(self._ask(statements))

    def answer_together(self, whole: list[str], parts: list[list[str]]) -> bool:
        """Answers many queries with one job, if it succeeds.

        Each part selects the first column of the whole query and one more, in the order of the whole's columns.
        """
        answer = parse_json(self._ask(whole))
        if "error" in answer:
            return False
        names, types = answer["type"]["names"], answer["type"]["parts"]
        for column, statements in enumerate(parts, 1):
            pair = [names[0], names[column]]
            of = {**answer["type"], "names": pair, "parts": [types[0], types[column]]}
            rows = [{name: row[name] for name in pair} for row in answer["rows"]]
            self._keep(statements, json.dumps({"type": of, "rows": rows}))
        return True

    def _keep(self, statements: list[str], answer: str) -> None:
        unfinished = self._file_for(statements).with_suffix(".part")
        unfinished.write_text(answer)
        unfinished.rename(self._file_for(statements))

    def _file_for(self, statements: list[str]) -> Path:
        script = ";".join(statements)
        digest = hashlib.sha256(script.encode())
        for path in re.findall(r"'path' = '(?!written/)(.*?)'", script):
            digest.update((self.inputs / path).read_bytes())
        return self.kept / f"{digest.hexdigest()[:24]}.json"

    def _ask(self, statements: list[str]) -> str:
        if not self.process:
            self.process = subprocess.Popen(
                [*self.java, "millrace.sql.AnswerQueries"],
                cwd=self.inputs,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
        assert self.process.stdin and self.process.stdout
        clear_written(self.inputs)
        print(json.dumps(statements), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise RuntimeError(f"Flink has ended while it ran this query: {statements[-1]}")
        return answer
