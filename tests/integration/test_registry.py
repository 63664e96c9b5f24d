import base64
import json
import os
import ssl
import subprocess
import time
from typing import Any

import pytest
from confluent_kafka.schema_registry import Schema

from conftest import Rig
from registry import Registry
from servers import SERVERS, eventually


def sale(**fields):
    return json.dumps(
        {
            "type": "record",
            "name": "Sale",
            "namespace": "shop",
            "fields": [{"name": name, "type": kind} for name, kind in fields.items()],
        }
    )


def framed(number, body):
    return b"\0" + number.to_bytes(4, "big") + body


@pytest.fixture
def record(rig, confluent):
    key = confluent.register_schema(f"{rig.source}-key", Schema('"string"', "AVRO"))
    value = confluent.register_schema(f"{rig.source}-value", Schema(sale(item="string", cents="long"), "AVRO"))
    return framed(key, b"\x02k"), framed(value, b"\x06tea\x04")


def test_an_outage_holds_the_start_and_then_the_records_and_spoils_none(rig, registry, record):
    registry.away = True
    worker = rig.start(
        "integration_program",
        *rig.live(),
        *rig.job("avro"),
        "--schema-registry",
        registry.url,
        "--on-bad-record",
        "skip",
    )
    eventually(lambda: "the start waits" in worker.log())
    registry.away = False
    eventually(lambda: f"{rig.sink}-value" in registry.subjects)
    time.sleep(0.5)
    registry.away = True
    rig.send(record, record, record)
    eventually(lambda: "records wait for their schema" in worker.log())
    assert rig.read(0) == []
    registry.away = False
    assert [each.value()[5:] for each in rig.read(3)] == [b"\x06tea\x08\0"] * 3
    assert worker.stop() == 0
    assert "bad 0" in worker.log()


def test_an_incompatible_output_stops_it_before_anything_is_written(rig, registry, confluent, record):
    rig.send(record)
    confluent.register_schema(f"{rig.sink}-value", Schema(sale(item="string"), "AVRO"))
    flags = [*rig.job("avro"), "--schema-registry", registry.url]
    assert "incompatible" in rig.call("integration_program", *rig.live(), *flags, status=1).stderr
    assert "cents" in rig.call("integration_program", "schemas", *flags, status=1).stdout
    assert rig.read(0) == []


def test_it_only_looks_schemas_up_if_told_to(rig, registry, confluent, record):
    flags = [*rig.job("avro"), "--schema-registry", registry.url, "--no-register-schemas"]
    assert "lacks this program's schema" in rig.call("integration_program", *rig.live(), *flags, status=1).stderr
    for subject in (f"{rig.sink}-key", f"{rig.sink}-value"):
        assert subject not in registry.subjects
        confluent.register_schema(
            subject,
            Schema(rig.call("integration_program", "schemas", *flags, "--subject", subject).stdout.strip(), "AVRO"),
        )
    rig.send(record)
    rig.start("integration_program", *rig.live(), *flags)
    assert len(rig.read(1)) == 1


def test_lying_records_are_bad_ones(rig, registry, record):
    key, value = record
    lies = {
        "does not have schema 999": framed(999, value[5:]),
        "cut short": value[:5] + b"\x80" * 8 + b"\x20",
        "bytes follow its value": value + b"\0",
        "names no schema": b'{"item":"tea"}',
    }
    rig.send(*[(key, lie) for lie in lies.values()], record)
    done = rig.call(
        "integration_program",
        *rig.backfill(),
        *rig.job("avro"),
        "--schema-registry",
        registry.url,
        "--on-bad-record",
        "skip",
    )
    assert [cause for cause in lies if cause not in done.stderr] == []
    assert "written 1, late 0, bad 4" in done.stderr


@pytest.mark.parametrize(
    ("older", "faults"),
    [
        ({"item": "string", "cents": "long"}, {}),
        ({"item": "string", "cents": "int"}, {"FORWARD": "cents", "FULL": "cents"}),
        ({"cents": "long"}, {"BACKWARD": "item", "FULL": "item"}),
    ],
)
def test_older_files_are_judged_by_each_rule(rig, older, faults):
    path = rig.directory / "older.avsc"
    path.write_text(sale(**older), encoding="utf-8-sig")
    for level in ("BACKWARD", "FORWARD", "FULL", "NONE"):
        flags = ["--against", f"{rig.sink}-value={path}", "--compatibility", level]
        done = rig.call("integration_program", "schemas", *rig.job("avro"), *flags, status=int(level in faults))
        assert (f"field '{faults[level]}'" if level in faults else "agrees with") in done.stdout


@pytest.fixture
def tls(rig):
    """A server's context. Its certificate is in certificate.pem, and with its key in both.pem."""
    key, certificate = rig.directory / "key.pem", rig.directory / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [SERVERS / "bin/openssl", *request.split(), "-config", os.devnull, "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    (rig.directory / "both.pem").write_text(certificate.read_text() + key.read_text())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def test_it_shows_a_certificate_of_its_own(rig, tls):
    certificate = rig.directory / "certificate.pem"
    tls.load_verify_locations(certificate)
    tls.verify_mode = ssl.CERT_REQUIRED
    registry = Registry(tls)
    ask = [
        "integration_program",
        "schemas",
        *rig.job("avro"),
        "--schema-registry",
        registry.url,
        "--schema-registry-ca-file",
        certificate,
    ]
    assert "agrees" not in rig.call(*ask, status=1).stdout
    assert "agrees" in rig.call(*ask, "--schema-registry-certificate-file", rig.directory / "both.pem", status=1).stdout
    registry.close()


def test_it_goes_on_to_the_next_url(rig, registry, record):
    first = Registry()
    first.away = True
    rig.send(record)
    done = rig.call(
        "integration_program", *rig.backfill(), *rig.job("avro"), "--schema-registry", f"{first.url},{registry.url}"
    )
    assert "written 1" in done.stderr
    assert first.requests != []
    first.close()


def test_the_404_of_a_proxy_is_an_outage(rig, registry, record):
    worker = rig.start(
        "integration_program",
        *rig.live(),
        *rig.job("avro"),
        "--schema-registry",
        registry.url,
        "--on-bad-record",
        "skip",
    )
    eventually(lambda: f"{rig.sink}-value" in registry.subjects)
    registry.answer = lambda *_: (404, "Not Found")
    rig.send(record)
    eventually(lambda: "not as a registry does" in worker.log())
    del registry.answer
    assert len(rig.read(1)) == 1


def test_a_rule_needs_something_to_judge(rig):
    done = rig.call("integration_program", "schemas", *rig.job("avro"), "--compatibility", "FULL", status=2)
    assert "--against" in done.stderr


def test_a_check_is_not_dropped_for_printing_a_subject(rig: Rig) -> None:
    flags = ["--subject", f"{rig.sink}-value", "--against", f"{rig.sink}-value=older.avsc"]
    assert (
        "would check nothing" in rig.call("integration_program", "schemas", *rig.job("avro"), *flags, status=2).stderr
    )


@pytest.mark.parametrize("kind", ["basic", "bearer"])
def test_it_logs_in_over_tls(rig, tls, kind):
    certificate, secret = rig.directory / "certificate.pem", rig.directory / "secret"
    registry = Registry(
        tls, "Bearer s3cret" if kind == "bearer" else "Basic " + base64.b64encode(b"ops:s3cret").decode()
    )
    secret.write_bytes(b"s3cret\r\n")
    login = (
        ["--schema-registry-token-file", secret]
        if kind == "bearer"
        else ["--schema-registry-user", "ops", "--schema-registry-password-file", secret]
    )
    ask = ["integration_program", "schemas", *rig.job("avro"), "--schema-registry", registry.url]
    trust = ["--schema-registry-ca-file", certificate]
    assert "certificate" in rig.call(*ask, *login, status=1).stderr
    assert "check its login" in rig.call(*ask, *trust, status=1).stderr
    verdicts = rig.call(*ask, *trust, *login, status=1).stdout
    assert f"{rig.sink}-value agrees with the registry" in verdicts
    assert "it is read, and the registry has no such subject" in verdicts
    registry.close()


def test_a_dead_letter_that_is_sent_back_waits_for_its_schema(rig, registry, confluent, record):
    flags = [
        *rig.job("avro"),
        "--schema-registry",
        registry.url,
        "--on-bad-record",
        "dead-letter",
        "--create-topics",
        "--partitions",
        1,
    ]
    rig.send((record[0], framed(4, b"\x04\x06tea")))
    worker = rig.start("integration_program", *rig.live(), *flags)
    assert b"does not have schema 4" in rig.read(1, f"{rig.source}.dlt")[0].value()
    assert worker.stop() == 0
    assert confluent.register_schema("late", Schema(sale(cents="long", item="string"), "AVRO")) == 4
    registry.requests.clear()
    worker.start()
    eventually(lambda: f"subjects/{rig.sink}-value" in registry.requests)
    time.sleep(0.5)
    registry.away = True
    rig.call(
        "integration_program",
        "dead-letters",
        "--resend",
        "--brokers",
        rig.brokers,
        "--app-id",
        rig.name,
        *rig.job("avro"),
    )
    eventually(lambda: "records wait for their schema" in worker.log())
    registry.away = False
    assert rig.read(1)[0].value()[5:] == b"\x06tea\x08\0"


@pytest.mark.parametrize(
    "body", [{"error_code": 0, "message": "No resource"}, {"error_code": 404, "message": "Not Found"}, "Not Found"]
)
def test_a_guid_is_a_bad_record_where_the_registry_has_no_route_for_it(
    rig: Rig, registry: Registry, record: tuple[bytes, bytes], body: Any
) -> None:
    answer = registry.answer
    registry.answer = lambda path, *rest: (404, body) if "guids" in path else answer(path, *rest)
    rig.send((record[0], record[1][5:], [("__value_schema_id", b"\1" + bytes(16))]), record)
    flags = ["--schema-registry", registry.url, "--on-bad-record", "skip"]
    log = rig.call("integration_program", *rig.backfill(), *rig.job("avro"), *flags).stderr
    assert "names a schema by a GUID" in log
    assert "written 1, late 0, bad 1" in log


def test_a_url_with_a_wrong_path_makes_no_bad_records(rig: Rig, registry: Registry) -> None:
    rig.send((None, b"\x06tea\x04", [("__value_schema_id", b"\1" + bytes(16))]))
    replay = ["replay", "--brokers", rig.brokers, "--output", f"{rig.sink}=jsonl:-", "--on-bad-record", "skip"]
    done = rig.call(
        "integration_program", *replay, *rig.job("avro"), "--schema-registry", f"{registry.url}/v0", status=1
    )
    assert "check the path in its URL" in done.stderr
