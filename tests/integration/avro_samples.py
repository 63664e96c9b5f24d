"""Writes Avro files with Apache's Python library. As a program, it writes the tide readings to the path it is given."""

import io
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import avro.datafile
import avro.io
import avro.schema

TIDE_SCHEMA = {
    "type": "record",
    "name": "Tide",
    "namespace": "coast",
    "doc": "The height of the water at one gauge.",
    "fields": [
        {"name": "gauge", "type": "string", "order": "ignore"},
        {"name": "time", "type": "long", "order": "descending"},
        {"name": "centimetres", "type": "int"},
    ],
}
# They are from before 1970, so their times are negative.
TIDES = [
    {"gauge": "north-pier", "time": -533_779_200_000, "centimetres": 0},
    {"gauge": "north-pier", "time": -533_757_600_000, "centimetres": 336},
    {"gauge": "north-pier", "time": -533_736_000_000, "centimetres": -48},
    {"gauge": "lock-gate", "time": -470_620_800_000, "centimetres": 205},
    {"gauge": "lock-gate", "time": -470_599_200_000, "centimetres": 17},
    {"gauge": "river-mouth", "time": -439_084_800_000, "centimetres": -130},
]


def write_container(path: Path, schema: Any, values: Iterable[Any], codec: str = "null", **metadata: bytes) -> Path:
    parsed = avro.schema.parse(json.dumps(schema))
    with avro.datafile.DataFileWriter(path.open("wb"), avro.io.DatumWriter(), parsed, codec) as file:
        for name, content in metadata.items():
            file.set_meta(name, content)
        for value in values:
            file.append(value)
    return path


def single_object(schema: Any, value: Any) -> bytes:
    """The value in Avro's single-object encoding, whose header takes ten bytes."""
    parsed = avro.schema.parse(json.dumps(schema))
    body = io.BytesIO()
    avro.io.DatumWriter(parsed).write(value, avro.io.BinaryEncoder(body))
    return b"\xc3\x01" + parsed.fingerprint() + body.getvalue()


if __name__ == "__main__":
    write_container(Path(sys.argv[1]), TIDE_SCHEMA, TIDES)
