"""What an engine answers to a query, and how two answers are compared."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, TypedDict

# Sums of doubles depend on their order, and the engines' mathematical libraries differ in the last digit.
TOLERANCES = {"DOUBLE": 1e-11, "FLOAT": 2e-7}

type Row = tuple[Any, ...]


class SqlType(TypedDict):
    """A type as Flink describes it. The names are those of a row's fields."""

    root: str
    text: str
    names: list[str]
    parts: list["SqlType"]


class Digits(str):
    """A number in JSON. It stays text, so that a decimal keeps all its digits."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Real:
    value: float
    tolerance: float

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Failure:
    message: str
    is_refusal: bool = False


def parse_json(text: str) -> Any:  # noqa: ANN401
    return json.loads(text, parse_float=Digits, parse_int=Digits)


def type_text(of: SqlType) -> str:
    """Spells a type as millrace does, which has no lengths for strings and does not track nulls."""
    root, parts = of["root"], [type_text(part) for part in of["parts"]]
    if root == "ROW":
        parts = [f"{name} {part}" for name, part in zip(of["names"], parts, strict=True)]
    if parts:
        return f"{root}<{', '.join(parts)}>"
    if root.endswith(("CHAR", "BINARY")):
        return "STRING" if root.endswith("CHAR") else "BYTES"
    return re.sub(r" NOT NULL| \*ROWTIME\*", "", of["text"])


def comparable(value: object, of: SqlType) -> Any:  # noqa: ANN401
    """Makes a value from JSON hashable, and leaves out the order of a map's entries."""
    root, parts = of["root"], of["parts"]
    if isinstance(value, dict) and root == "ROW" and len(value) == len(parts):
        return tuple(map(comparable, value.values(), parts))
    if isinstance(value, dict) and root == "MAP":
        return tuple((key, comparable(value[key], parts[1])) for key in sorted(value))
    if isinstance(value, list) and root == "ARRAY":
        return tuple(comparable(item, parts[0]) for item in value)
    if isinstance(value, str) and root in TOLERANCES and re.fullmatch(r"[-+.\deE]+|-?Infinity", value):
        return Real(float(value), TOLERANCES[root])
    if isinstance(value, str) and root == "DECIMAL" and "." in value:
        # JSON has a decimal without its trailing zeros. The scale is compared as a part of the type.
        return Digits(value.rstrip("0").removesuffix("."))
    return json.dumps(value) if isinstance(value, dict | list) else value


def is_close(one: object, other: object) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(is_close, one, other))
    if isinstance(one, Real) and isinstance(other, Real):
        return math.isclose(one.value, other.value, rel_tol=one.tolerance, abs_tol=1e-300)
    return one == other


def difference_of_rows(flink: list[Row], millrace: list[Row]) -> str:
    """Describes how two collections of rows differ, in any order. The text is empty if they agree."""
    missing = list((Counter(flink) - Counter(millrace)).elements())
    extra = []
    for row in (Counter(millrace) - Counter(flink)).elements():
        close = next((other for other in missing if is_close(row, other)), None)
        if close is None:
            extra.append(row)
        else:
            missing.remove(close)
    if not missing and not extra:
        return ""
    lines = [f"Flink has {len(flink)} rows, and millrace has {len(millrace)}."]
    for engine, rows in (("Flink", missing), ("millrace", extra)):
        if rows:
            lines.append(f"Only {engine} has {len(rows)}: {', '.join(sorted(map(repr, rows))[:4])}")
    return "\n".join(lines)
