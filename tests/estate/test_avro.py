"""Avro against Apache's own files and its Python library."""

import datetime
import decimal
import io
import json
import random
from pathlib import Path

import avro.datafile
import avro.io
import avro.schema
import pytest

DATA = Path(__file__).parent / "avro"


def lines_of(rig, path, *flags):
    done = rig.call(
        "estate_program",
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


def weather():
    return [json.loads(line) for line in (DATA / "weather.json").read_text().splitlines()]


@pytest.mark.parametrize("name", ["weather", "weather-deflate", "weather-snappy", "weather-zstd", "weather-sorted"])
def test_the_weather_files_are_read(rig, name):
    found, _ = lines_of(rig, DATA / f"{name}.avro")
    assert sorted(found, key=str) == sorted(weather(), key=str) if "sorted" in name else found == weather()


@pytest.mark.parametrize("name", ["simple", "withUnion"])
def test_the_other_files_are_read(rig, name):
    with avro.datafile.DataFileReader((DATA / f"{name}.avro").open("rb"), avro.io.DatumReader()) as expected:
        assert lines_of(rig, DATA / f"{name}.avro")[0] == list(expected) != []


def test_apaches_interop_schema_is_read_and_written(rig, registry):
    text = (DATA / "interop.avsc").read_text()
    schema = avro.schema.parse(text)
    value = {
        "intField": 12,
        "longField": 2**40,
        "stringField": "hey",
        "boolField": True,
        "floatField": 1234.5,
        "doubleField": -0.1,
        "bytesField": b"\xff\0",
        "nullField": None,
        "arrayField": [5.0, 0.0],
        "mapField": {"a": {"label": "a"}},
        "unionField": [b"x"],
        "enumField": "C",
        "fixedField": bytes(range(16)),
        "recordField": {"label": "outer", "children": [{"label": "inner", "children": []}]},
    }
    body = io.BytesIO()
    avro.io.DatumWriter(schema).write(value, avro.io.BinaryEncoder(body))
    rig.send((None, b"\xc3\x01" + schema.fingerprint() + body.getvalue()))
    rig.call("estate_program", *rig.backfill(), *rig.job("any"), "--schema", text, "--schema-registry", registry.url)
    assert rig.read(1, f"{rig.sink}-copy")[0].value()[5:] == body.getvalue()


def test_a_single_object_is_read_under_its_own_schema_alone(rig, registry):
    rig.send((None, (DATA / "test_message.bin").read_bytes()))
    replay = ["estate_program", "replay", "--brokers", rig.brokers, *rig.job("any"), "--output", f"{rig.sink}=jsonl:-"]
    replay += ["--schema-registry", registry.url]
    found = rig.call(*replay, "--schema", (DATA / "test_schema.avsc").read_text()).stdout
    assert json.loads(found) == {"id": 42, "name": "Bill", "tags": ["dog_lover", "cat_hater"]}
    assert "fingerprint" in rig.call(*replay, "--schema", '"long"', status=1).stderr


def test_window_stats_reads_a_file(rig):
    question = [
        "--time-field",
        "time",
        "--key-field",
        "station",
        "--value-field",
        "temp",
        "--window",
        "tumbling:1h",
        "--output",
        "stats=jsonl:-",
    ]
    results = [
        rig.call("window_stats", "replay", "--input", f"events={DATA / name}", *question).stdout
        for name in ("weather-snappy.avro", "weather.json")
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
    path = rig.directory / "values.avro"
    with avro.datafile.DataFileWriter(
        path.open("wb"), avro.io.DatumWriter(), schema, ["null", "deflate"][seed % 2]
    ) as file:
        for value in values:
            file.append(value)
    rig.call(
        "estate_program",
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
