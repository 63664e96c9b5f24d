"""Spells values from JSON as Flink's Row.toString does, because Flink's test programs expect rows as text."""

import base64
import re
from decimal import Decimal
from typing import Any

from answers import SqlType


def real_text(digits: str) -> str:
    number = Decimal(digits).normalize()
    if not number.is_finite():
        return digits
    is_plain = number == 0 or Decimal("0.001") <= abs(number) < 10**7
    mantissa = f"{number if is_plain else number.scaleb(-number.adjusted()):f}"
    return mantissa + ("" if "." in mantissa else ".0") + ("" if is_plain else f"E{number.adjusted()}")


def time_text(text: str) -> str:
    """A fraction has groups of three digits. Only a time without a zone leaves out seconds that are zero."""
    whole, _, fraction = text.removesuffix("Z").replace(" ", "T").partition(".")
    fraction = re.sub(r"(000)+$", "", fraction.ljust(9, "0"))
    spelled = f"{whole}.{fraction}" if fraction else whole
    return spelled + "Z" if text.endswith("Z") else spelled.removesuffix(":00")


def java_text(value: Any, of: SqlType) -> str:  # noqa: ANN401
    root, parts = of["root"], of["parts"]
    if value is None:
        return "null"
    if root == "ROW":
        return f"+I[{', '.join(java_text(*field) for field in zip(value.values(), parts, strict=True))}]"
    if root == "ARRAY":
        return f"[{', '.join(java_text(item, parts[0]) for item in value)}]"
    if root == "MAP":
        return "{" + ", ".join(f"{key}={java_text(item, parts[1])}" for key, item in value.items()) + "}"
    if root.endswith("BINARY"):
        return str(memoryview(base64.b64decode(value)).cast("b").tolist())
    if root.startswith("TIMESTAMP"):
        return time_text(value)
    if root in ("FLOAT", "DOUBLE"):
        return real_text(value)
    if root == "DECIMAL":
        return f"{Decimal(value):.{re.findall(r'\d+', of['text'])[1]}f}"
    return str(value).lower() if root == "BOOLEAN" else str(value)
