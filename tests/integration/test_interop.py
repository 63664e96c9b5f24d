"""Confluent's serializers write what millrace reads, and read what it writes."""

import json
from typing import Any

import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from sale_pb2 import Refund, Till

from avro_samples import single_object, write_container
from conftest import Rig
from registry import Registry

BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}
AVRO = {
    "type": "record",
    "name": "Sale",
    "fields": [
        {"name": "cents", "type": "int"},
        {"name": "shelves", "type": {"type": "array", "items": "double"}, "default": [1.5]},
        {"name": "item", "type": "string"},
    ],
}
JSON = {"title": "Sale", "type": "object", "properties": {"item": {"type": "string"}, "cents": {"type": "integer"}}}


def key_of(topic, headers=None):
    return SerializationContext(topic, MessageField.KEY, headers)


def value_of(topic, headers=None):
    return SerializationContext(topic, MessageField.VALUE, headers)


@pytest.mark.parametrize("in_headers", [False, True])
@pytest.mark.parametrize("job", ["avro", "json"])
def test_keys_and_values_pass_both_ways(rig, registry, confluent, job, in_headers):
    options = BY_TOPIC | ({"schema.id.serializer": header_schema_id_serializer} if in_headers else {})
    if job == "avro":
        keys, values = (AvroSerializer(confluent, json.dumps(each), conf=options) for each in ("string", AVRO))
        read = AvroDeserializer(confluent, conf=BY_TOPIC)
    else:
        keys, values = (
            JSONSerializer(json.dumps(each), confluent, conf=options)
            for each in ({"title": "Key", "type": "string"}, JSON)
        )
        read = JSONDeserializer(None, schema_registry_client=confluent, conf=BY_TOPIC)
    for number in range(50):
        headers = []
        key = keys(f"k{number}", key_of(rig.source, headers))
        rig.send((key, values({"item": "pão", "cents": -number}, value_of(rig.source, headers)), headers))
    registry.requests.clear()
    worker = rig.start("integration_program", *rig.live(), *rig.job(job), "--schema-registry", registry.url)
    records = rig.read(50)
    assert len([path for path in registry.requests if path.startswith("schemas/")]) == 2
    assert [
        (read(each.key(), key_of(rig.sink, each.headers())), read(each.value(), value_of(rig.sink, each.headers())))
        for each in records
    ] == [(f"k{number}", {"item": "pão", "cents": -2 * number, "note": None}) for number in range(50)]
    assert worker.stop() == 0


def test_a_nested_message_with_an_import_passes_both_ways(rig, registry, confluent):
    def written(message):
        return ProtobufSerializer(type(message), confluent, BY_TOPIC)(message, value_of(rig.source))

    rig.send(("a", written(Refund(reason="torn"))), ("b", written(Till.Sale(item="tea", price={"cents": 21}))))
    done = rig.call(
        "integration_program",
        *rig.backfill(),
        *rig.job("protobuf"),
        "--schema-registry",
        registry.url,
        "--on-bad-record",
        "skip",
    )
    assert 'it is the message "Refund", and the codec reads Sale' in done.stderr
    [record] = rig.read(1, f"{rig.sink}-copy")
    read = ProtobufDeserializer(Till.Sale, BY_TOPIC, confluent)
    assert read(record.value(), value_of(record.topic())) == Till.Sale(item="tea", price={"cents": 42})
    assert [each.name for each in confluent.get_latest_version(f"{record.topic()}-value").schema.references] == [
        "money.proto"
    ]


def test_window_stats_reads_a_topic_whose_schema_refers_to_another(rig, registry, confluent):
    confluent.register_schema("price", Schema(json.dumps(AVRO), "AVRO"))
    fields = [
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "sale", "type": "Sale"},
    ]
    schema = Schema(
        json.dumps({"type": "record", "name": "Sold", "fields": fields}), "AVRO", [SchemaReference("Sale", "price", 1)]
    )
    write = AvroSerializer(confluent, schema, conf=BY_TOPIC)
    rig.send(
        *[
            ("k", write({"at": 1_000_000 * cents, "sale": {"item": "tea", "cents": cents}}, value_of(rig.source)))
            for cents in (1, 2, 61)
        ]
    )
    question = ["--source", rig.source, "--time-field", "at", "--value-field", "sale.cents", "--window", "tumbling:1m"]
    done = rig.call(
        "window_stats",
        "replay",
        "--brokers",
        rig.brokers,
        "--schema-registry",
        registry.url,
        *question,
        "--output",
        "stats=jsonl:-",
    )
    assert [json.loads(line)["value"]["sum"] for line in done.stdout.splitlines()] == [3, 61]


def copy(rig: Rig, url: str, job: str, *flags: str) -> str:
    """Runs the job over all of the source, into the sink's copy. Returns its log."""
    return rig.call("integration_program", *rig.backfill(), *rig.job(job), "--schema-registry", url, *flags).stderr


def test_a_schema_of_only_bytes_has_no_length_on_a_topic(
    rig: Rig, registry: Registry, confluent: SchemaRegistryClient
) -> None:
    values = [b"\x06tea", b"", bytes(range(200))]
    write = AvroSerializer(confluent, '"bytes"', conf=BY_TOPIC)
    sent = [write(value, value_of(rig.source)) for value in values]
    rig.send(*[(None, each) for each in sent], (None, single_object("bytes", b"alone")))
    copy(rig, registry.url, "any", "--schema", '"bytes"')
    path = write_container(rig.directory / "bytes.avro", "bytes", [b"filed"])
    copy(rig, registry.url, "any", "--schema", '"bytes"', "--input", f"{rig.source}={path}")
    read = AvroDeserializer(confluent, conf=BY_TOPIC)
    records = rig.read(5, f"{rig.sink}-copy")
    # Confluent's deserializer refuses the empty value that its own serializer writes.
    assert len(records.pop(1).value() or b"") == len(sent[1] or b"") == 5
    found = [read(each.value(), value_of(each.topic())) for each in records]
    assert found == [values[0], values[2], b"alone", b"filed"]


def test_a_message_whose_schema_is_named_in_a_header_is_read(
    rig: Rig, registry: Registry, confluent: SchemaRegistryClient
) -> None:
    options = BY_TOPIC | {"schema.id.serializer": header_schema_id_serializer}
    sale = Till.Sale(item="tea", price={"cents": 21})
    for message in (Refund(reason="torn"), sale):
        headers = []
        value = ProtobufSerializer(type(message), confluent, options)(message, value_of(rig.source, headers))
        rig.send((None, value, headers))
    # The same with an id in place of the GUID.
    framed = ProtobufSerializer(Till.Sale, confluent, BY_TOPIC)(sale, value_of(rig.source))
    rig.send((None, value, [("__value_schema_id", framed.removesuffix(value))]))
    log = copy(rig, registry.url, "protobuf", "--on-bad-record", "skip")
    assert 'it is the message "Refund"' in log
    assert "written 2" in log
    read = ProtobufDeserializer(Till.Sale, BY_TOPIC, confluent)
    for record in rig.read(2, f"{rig.sink}-copy"):
        assert read(record.value(), value_of(record.topic(), record.headers())).price.cents == 42


def test_a_normalized_schema_with_a_map_is_found_and_gives_the_path(
    rig: Rig, registry: Registry, confluent: SchemaRegistryClient
) -> None:
    sale = Till.Sale(item="tea", price={"cents": 21})
    write = ProtobufSerializer(Till.Sale, confluent, BY_TOPIC | {"normalize.schemas": True})
    frame = write(sale, value_of(f"{rig.sink}-copy"))[:5]
    # Sale is the first of Till's messages in the registry, and the last place is that of the map's entry. Python's
    # serializer gives that place to a Tip.
    first, last = b"\x04\x02\x00", b"\x04\x02\x04"
    rig.send((None, frame + first + sale.SerializeToString()), (None, frame + last + b"\x0a\x01w"))
    log = copy(rig, registry.url, "protobuf", "--no-register-schemas", "--on-bad-record", "skip")
    assert 'it is the message "Tip"' in log
    sale.price.cents = 42
    assert [each.value() for each in rig.read(1, f"{rig.sink}-copy")] == [frame + first + sale.SerializeToString()]


def test_a_path_that_leaves_out_a_map_entry_leads_to_its_message(
    rig: Rig, registry: Registry, confluent: SchemaRegistryClient
) -> None:
    sale = Till.Sale(item="tea")
    framed = ProtobufSerializer(Till.Sale, confluent, BY_TOPIC)(sale, value_of(rig.source))
    assert framed[5:8] == b"\x04\x02\x02"
    rig.send((None, framed[:7] + b"\0" + framed[8:]))
    copy(rig, registry.url, "protobuf")
    assert [Till.Sale.FromString(each.value()[8:]).item for each in rig.read(1, f"{rig.sink}-copy")] == ["tea"]


def send_two_versions_of_a_type(rig: Rig, confluent: SchemaRegistryClient) -> None:
    """Sends a Sale whose schema refers to Paid and Owed, which use versions 1 and 2 of Money. Both are in version 1."""

    def register(name: str, fields: list[dict[str, Any]], **versions: int) -> int:
        references = [SchemaReference(each, f"{rig.name}-{each}", version) for each, version in versions.items()]
        text = json.dumps({"type": "record", "name": name, "fields": fields})
        return confluent.register_schema(f"{rig.name}-{name}", Schema(text, "AVRO", references))

    units = {"name": "units", "type": "int"}
    register("Money", [units])
    register("Money", [units, {"name": "currency", "type": "string", "default": "EUR"}])
    register("Paid", [{"name": "sum", "type": "Money"}], Money=1)
    register("Owed", [{"name": "sum", "type": "Money"}], Money=2)
    fields = {"paid": "Paid", "owed": "Owed", "item": "string", "cents": "long"}
    number = register("Sale", [{"name": name, "type": kind} for name, kind in fields.items()], Paid=1, Owed=1)
    rig.send((None, b"\0" + number.to_bytes(4, "big") + b"\x02\x04\x06tea\x04"))


def test_the_first_version_of_a_name_that_is_referred_to_twice_is_used(
    rig: Rig, registry: Registry, confluent: SchemaRegistryClient
) -> None:
    send_two_versions_of_a_type(rig, confluent)
    copy(rig, registry.url, "avro")
    assert [each.value()[5:] for each in rig.read(1, f"{rig.sink}-copy")] == [b"\x06tea\x08\0"]
