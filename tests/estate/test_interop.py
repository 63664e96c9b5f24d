"""Confluent's serializers write what millrace reads, and read what it writes."""

import json

import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    header_schema_id_serializer,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from sale_pb2 import Refund, Till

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
    worker = rig.start("estate_program", *rig.live(), *rig.job(job), "--schema-registry", registry.url)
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
        "estate_program",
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
