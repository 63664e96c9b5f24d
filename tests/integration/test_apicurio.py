"""The registry client against a real server, with Confluent's serializers on the other side."""

import json
from collections.abc import Iterator

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from sale_pb2 import Refund, Till

from conftest import Rig
from servers import ROOT, Apicurio
from test_interop import AVRO, BY_TOPIC, JSON, copy, send_two_versions_of_a_type, value_of
from test_registry import framed, sale

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    server = Apicurio(tmp_path_factory.mktemp("apicurio"))
    yield server.url
    server.kill()


@pytest.fixture
def confluent(url: str) -> SchemaRegistryClient:
    return SchemaRegistryClient({"url": url})


@pytest.mark.parametrize("job", ["avro", "json"])
def test_values_pass_both_ways(rig: Rig, url: str, confluent: SchemaRegistryClient, job: str) -> None:
    if job == "avro":
        write = AvroSerializer(confluent, json.dumps(AVRO), conf=BY_TOPIC)
        read = AvroDeserializer(confluent, conf=BY_TOPIC)
    else:
        write = JSONSerializer(json.dumps(JSON), confluent, conf=BY_TOPIC)
        read = JSONDeserializer(None, schema_registry_client=confluent, conf=BY_TOPIC)
    rig.send((None, write({"item": "tea", "cents": 21}, value_of(rig.source))))
    assert "lacks this program's schema" in refusal(rig, url, job, "--no-register-schemas")
    copy(rig, url, job)
    copy(rig, url, job, "--no-register-schemas")
    values = [read(each.value(), value_of(each.topic())) for each in rig.read(2, f"{rig.sink}-copy")]
    assert values == [{"item": "tea", "cents": 42, "note": None}] * 2


def refusal(rig: Rig, url: str, job: str, *flags: str) -> str:
    return rig.call(
        "integration_program", *rig.backfill(), *rig.job(job), "--schema-registry", url, *flags, status=1
    ).stderr


def test_messages_are_told_apart_by_a_descriptor(rig: Rig, url: str, confluent: SchemaRegistryClient) -> None:
    for message in (Refund(reason="torn"), Till.Sale(item="tea", price={"cents": 21})):
        rig.send((None, ProtobufSerializer(type(message), confluent, BY_TOPIC)(message, value_of(rig.source))))
    assert 'it is the message "Refund"' in copy(rig, url, "protobuf", "--on-bad-record", "skip")
    [record] = rig.read(1, f"{rig.sink}-copy")
    doubled = Till.Sale(item="tea", price={"cents": 42})
    registered = confluent.get_latest_version(f"{record.topic()}-value")
    assert record.value() == framed(registered.schema_id, b"\x04\x02\x02" + doubled.SerializeToString())


def test_messages_are_told_apart_by_a_schema_in_text(rig: Rig, url: str, confluent: SchemaRegistryClient) -> None:
    money, till = ((ROOT / "tests/integration" / name).read_text() for name in ("money.proto", "sale.proto"))
    confluent.register_schema(f"{rig.name}-money", Schema(money, "PROTOBUF"))
    references = [SchemaReference("money.proto", f"{rig.name}-money", 1)]
    number = confluent.register_schema(f"{rig.source}-value", Schema(till, "PROTOBUF", references))
    # A file's text has no message for a map's entry, so Sale and Tip are at the places 0 and 1 of Till.
    rig.send(*[(None, framed(number, b"\x04\x02" + place + b"\x0a\x03tea")) for place in (b"\0", b"\2")])
    log = copy(rig, url, "protobuf", "--on-bad-record", "skip")
    assert 'it is the message "Tip"' in log
    assert [Till.Sale.FromString(each.value()[8:]).item for each in rig.read(1, f"{rig.sink}-copy")] == ["tea"]


def test_references_are_followed(rig: Rig, url: str, confluent: SchemaRegistryClient) -> None:
    send_two_versions_of_a_type(rig, confluent)
    copy(rig, url, "avro")
    assert [each.value()[5:] for each in rig.read(1, f"{rig.sink}-copy")] == [b"\x06tea\x08\0"]


def test_a_guid_and_an_unknown_id_are_bad_records(rig: Rig, url: str) -> None:
    rig.send((None, b"\x06tea\x04", [("__value_schema_id", b"\1" + bytes(16))]), (None, framed(99_999, b"")))
    log = copy(rig, url, "avro", "--on-bad-record", "skip")
    assert "names a schema by a GUID" in log
    assert "does not have schema 99999" in log
    assert "written 0, late 0, bad 2" in log


def test_the_server_judges_compatibility(rig: Rig, url: str, confluent: SchemaRegistryClient) -> None:
    confluent.register_schema(f"{rig.source}-key", Schema('"string"', "AVRO"))
    confluent.register_schema(f"{rig.source}-value", Schema(sale(item="string", cents="long"), "AVRO"))
    older = {rig.sink: sale(item="string", cents="int"), f"{rig.sink}-copy": sale(item="string")}
    for topic, text in older.items():
        confluent.register_schema(f"{topic}-value", Schema(text, "AVRO"))
        confluent.set_compatibility(f"{topic}-value", "BACKWARD")
    check = [
        "integration_program",
        "schemas",
        "--job",
        "avro",
        "--source",
        rig.source,
        "--schema-registry",
        url,
        "--sink",
    ]
    assert f"{rig.sink}-value agrees" in rig.call(*check, rig.sink).stdout
    assert "incompatible" in rig.call(*check, f"{rig.sink}-copy", status=1).stdout
    assert "409 Incompatible" in refusal(rig, url, "avro")


def test_a_url_without_the_path_of_the_interface_is_refused(rig: Rig, url: str) -> None:
    assert "check the path in its URL" in refusal(rig, url.removesuffix("/apis/ccompat/v6"), "avro")
