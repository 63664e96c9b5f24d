"""Avro against what Apache's Python library writes and reads."""

import datetime
import decimal
import io
import json
import random
from typing import Any

import avro.datafile
import avro.io
import avro.schema
import pytest

from avro_samples import TIDE_SCHEMA, TIDES, single_object, write_container
from conftest import Rig
from registry import Registry


def lines_of(rig, path, *flags):
    done = rig.call(
        "integration_program",
        "replay",
        "--job",
        "any",
        "--schema",
        '"null"',
        "--input",
        f"in={path}",
        "--output",
        "out=jsonl:-",
        *flags,
    )
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def record_of(name: str, /, **fields: Any) -> dict[str, Any]:
    return {"type": "record", "name": name, "fields": [{"name": key, "type": each} for key, each in fields.items()]}


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_a_file_is_read_with_each_compression(rig: Rig, codec: str) -> None:
    path = write_container(rig.directory / "tides.avro", TIDE_SCHEMA, TIDES, codec)
    assert codec.encode() in path.read_bytes()
    assert lines_of(rig, path)[0] == TIDES


def test_a_file_with_metadata_of_its_own_is_read_in_its_order(rig: Rig) -> None:
    by_height = sorted(TIDES, key=lambda tide: tide["centimetres"])
    path = write_container(rig.directory / "tides.avro", TIDE_SCHEMA, by_height, "deflate", sorted_by=b"centimetres")
    assert lines_of(rig, path)[0] == by_height


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        (record_of("Berth", ship="string"), [{"ship": "Petrel"}, {"ship": ""}]),
        (record_of("Berth", ship=["string", "null"]), [{"ship": "Petrel"}, {"ship": None}, {"ship": "Tern"}]),
    ],
)
def test_a_file_of_plain_records_or_of_unions_is_read(rig: Rig, schema: Any, values: list[Any]) -> None:
    assert lines_of(rig, write_container(rig.directory / "berths.avro", schema, values))[0] == values


def test_a_schema_with_every_type_is_read_and_written(rig: Rig, registry: Registry) -> None:
    schema = record_of(
        "harbour.Voyage",
        ship="string",
        seal={"type": "fixed", "name": "Seal", "size": 12},
        crew="int",
        grams="long",
        draught="float",
        heading="double",
        is_laden="boolean",
        reserved="null",
        stamp="bytes",
        state={"type": "enum", "name": "State", "symbols": ["moored", "sailing", "lost"]},
        soundings={"type": "array", "items": "double"},
        ports={"type": "map", "values": record_of("Port", country="string")},
        papers=["long", "boolean", {"type": "array", "items": "bytes"}],
        cargo=record_of("Crate", mark="string", holds={"type": "array", "items": "Crate"}),
    )
    value = {
        "ship": "Petrel",
        "seal": bytes(range(12)),
        "crew": 9,
        "grams": 2**41,
        "draught": 6.25,
        "heading": -0.3,
        "is_laden": True,
        "reserved": None,
        "stamp": b"\xfe\0",
        "state": "lost",
        "soundings": [7.0, 0.0],
        "ports": {"Bergen": {"country": "NO"}},
        "papers": [b"p"],
        "cargo": {"mark": "tea", "holds": [{"mark": "tin", "holds": []}]},
    }
    sent = single_object(schema, value)
    rig.send((None, sent))
    flags = ["--schema", json.dumps(schema), "--schema-registry", registry.url]
    rig.call("integration_program", *rig.backfill(), *rig.job("any"), *flags)
    assert rig.read(1, f"{rig.sink}-copy")[0].value()[5:] == sent[10:]


def test_a_single_object_is_read_under_its_own_schema_alone(rig: Rig, registry: Registry) -> None:
    schema = record_of("harbour.Pilot", badge="long", name="string", waters={"type": "array", "items": "string"})
    value = {"badge": 71, "name": "Ines", "waters": ["estuary", "sound"]}
    rig.send((None, single_object(schema, value)))
    replay = [
        "integration_program",
        "replay",
        "--brokers",
        rig.brokers,
        *rig.job("any"),
        "--output",
        f"{rig.sink}=jsonl:-",
    ]
    replay += ["--schema-registry", registry.url]
    assert json.loads(rig.call(*replay, "--schema", json.dumps(schema)).stdout) == value
    assert "fingerprint" in rig.call(*replay, "--schema", '"long"', status=1).stderr


@pytest.mark.parametrize("map_first", [False, True])
def test_a_union_of_a_record_and_a_map_keeps_its_branch(rig: Rig, registry: Registry, map_first: bool) -> None:
    branches = [record_of("Point", x="long"), {"type": "map", "values": "long"}][:: -1 if map_first else 1]
    schema = record_of("Mark", place=branches)
    header = single_object(schema, {"place": {"x": 1}})[:10]
    as_record, as_map = (b"\x02", b"\0") if map_first else (b"\0", b"\x02")
    bodies = [as_record + b"\x0e", as_map + b"\x02\x02x\x0e\0", as_map + b"\x02\x02y\x0e\0"]
    rig.send(*[(None, header + body) for body in bodies])
    flags = ["--schema", json.dumps(schema), "--schema-registry", registry.url]
    rig.call("integration_program", *rig.backfill(), *rig.job("any"), *flags)
    assert [each.value()[5:] for each in rig.read(3, f"{rig.sink}-copy")] == bodies


def test_window_stats_reads_a_file(rig: Rig) -> None:
    question = ["--time-field", "time", "--key-field", "gauge", "--value-field", "centimetres"]
    question += ["--window", "tumbling:1h", "--output", "stats=jsonl:-"]
    lines = rig.directory / "tides.jsonl"
    lines.write_text("".join(json.dumps(tide) + "\n" for tide in TIDES))
    results = [
        rig.call("window_stats", "replay", "--input", f"events={path}", *question).stdout
        for path in (write_container(rig.directory / "tides.avro", TIDE_SCHEMA, TIDES, "snappy"), lines)
    ]
    assert results[0] == results[1] != ""


def test_a_damaged_block_costs_only_its_own_records(rig):
    path = rig.directory / "blocks.avro"
    with avro.datafile.DataFileWriter(path.open("wb"), avro.io.DatumWriter(), avro.schema.parse('"string"')) as file:
        for word in ("one", "two", "three"):
            file.append(word)
            file.sync()
    path.write_bytes(path.read_bytes().replace(b"\x08\x06two", b"\x80" * 8 + b"\x20\x06two"))
    found, log = lines_of(rig, path, "--on-bad-record", "skip")
    assert found == ["one", "three"]
    assert "block 2 is damaged" in log


class Maker:
    """Random schemas, each with a function that makes its values."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def text(self):
        return "".join(self.random.choices('ab"\\\n\0é世🙂', k=self.random.randrange(5)))

    def number(self, bits):
        return self.random.choice(
            [
                -(2 ** (bits - 1)),
                2 ** (bits - 1) - 1,
                self.random.randrange(-200, 200),
                self.random.getrandbits(bits - 1),
            ]
        )

    def scalar(self):
        draw = self.random
        epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
        return draw.choice(
            [
                ("boolean", lambda: draw.random() < 0.5),
                ("int", lambda: self.number(32)),
                ("long", lambda: self.number(64)),
                ("float", lambda: draw.randrange(-(2**20), 2**20) / 64),
                ("double", lambda: draw.uniform(-1, 1) * 10 ** draw.randrange(-30, 30)),
                ("string", self.text),
                ("bytes", lambda: draw.randbytes(draw.randrange(6))),
                ({"type": "fixed", "name": self.name(), "size": 3}, lambda: draw.randbytes(3)),
                ({"type": "enum", "name": self.name(), "symbols": ["A", "B", "C"]}, lambda: draw.choice("ABC")),
                ({"type": "int", "logicalType": "date"}, lambda: epoch.date() + datetime.timedelta(self.number(16))),
                (
                    {"type": "long", "logicalType": "timestamp-millis"},
                    lambda: epoch + datetime.timedelta(milliseconds=self.number(42)),
                ),
                (
                    {"type": "long", "logicalType": "timestamp-micros"},
                    lambda: epoch + datetime.timedelta(microseconds=self.number(52)),
                ),
                (
                    {"type": "bytes", "logicalType": "decimal", "precision": 22, "scale": 3},
                    lambda: decimal.Decimal(self.number(64)).scaleb(-3),
                ),
            ]
        )

    def record(self, depth):
        fields = {self.name(): self.any(depth - 1) for _ in range(self.random.randrange(1, 8))}
        schema = {
            "type": "record",
            "name": self.name(),
            "fields": [{"name": name, "type": each[0]} for name, each in fields.items()],
        }
        return schema, lambda: {name: each[1]() for name, each in fields.items()}

    def any(self, depth):
        draw = self.random
        kind = draw.choice(["scalar", "record", "array", "map", "union"]) if depth > 0 else "scalar"
        if kind in ("scalar", "record"):
            return self.scalar() if kind == "scalar" else self.record(depth)
        schema, make = self.any(depth - 1)
        if kind == "array":
            return {"type": "array", "items": schema}, lambda: [make() for _ in range(draw.randrange(4))]
        if kind == "map":
            return {"type": "map", "values": schema}, lambda: {self.text(): make() for _ in range(draw.randrange(4))}
        if isinstance(schema, list):
            return schema, make
        return draw.sample(["null", schema], 2), lambda: draw.choice([None, make()])


@pytest.mark.parametrize("seed", range(12))
def test_random_values_come_back_as_apache_wrote_them(rig, registry, seed):
    maker = Maker(seed)
    described, make = maker.record(5)
    described["fields"].append({"name": "more", "type": (more := maker.record(1))[0]})
    schema = avro.schema.parse(json.dumps(described))
    values = [make() | {"more": more[1]()} for _ in range(30)]
    path = write_container(rig.directory / "values.avro", described, values, ["null", "deflate"][seed % 2])
    rig.call(
        "integration_program",
        *rig.backfill(),
        *rig.job("any"),
        "--schema",
        json.dumps(described),
        "--input",
        f"{rig.source}={path}",
        "--schema-registry",
        registry.url,
    )
    reader = avro.io.DatumReader(schema)
    assert [
        reader.read(avro.io.BinaryDecoder(io.BytesIO(each.value()[5:]))) for each in rig.read(30, f"{rig.sink}-copy")
    ] == values
