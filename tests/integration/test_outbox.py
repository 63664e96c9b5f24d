import json
import random
import time

import pytest
from confluent_kafka import Consumer, TopicPartition

from conftest import Rig
from registry import Registry
from servers import ROOT, Postgres, eventually


@pytest.fixture
def table(rig, postgres):
    name = rig.name.replace("-", "_")
    postgres.sql(rig.call("outbox_relay", "--table", name, "--print-table").stdout)
    return name


def relay(rig, postgres, table):
    return [
        "outbox_relay",
        "--postgres",
        postgres.connection,
        "--table",
        table,
        "--brokers",
        rig.brokers,
        "--topic",
        rig.sink,
        "--poll-interval",
        "10ms",
    ]


def insert(table):
    return f"INSERT INTO {table} (type, aggregate_id, data) VALUES ('Placed', %s, %s)"


def test_a_row_that_commits_late_is_not_missed(rig, postgres, table):
    running = rig.start(*relay(rig, postgres, table))
    with postgres.connect() as slow:
        slow.execute(insert(table), ("slow", "1"))
        postgres.sql(insert(table), ("quick", '{"text": "\'; --"}'))
        [record] = rig.read(1)
        event = json.loads(record.value())
        assert (record.key(), event["type"], event["data"]) == (b"quick", "Placed", {"text": "'; --"})
    assert [each.key() for each in rig.read(2)] == [b"quick", b"slow"]
    eventually(lambda: postgres.sql(f"SELECT count(published_at) FROM {table}") == [(2,)])
    assert running.stop() == 0


def test_two_relays_that_are_killed_keep_the_order_and_the_ids(rig, postgres, table):
    relays = [rig.start(*relay(rig, postgres, table)) for _ in range(2)]
    for turn in range(10):
        postgres.sql(
            f"INSERT INTO {table} (type, aggregate_id, data) "
            "SELECT 'Placed', mod(n, 7), to_jsonb(n) FROM generate_series(%s::int, %s::int) n",
            (2000 * turn, 2000 * turn + 1999),
        )
        time.sleep(0.03 * turn)
        relays[turn % 2].kill()
        relays[turn % 2].start()
    eventually(lambda: postgres.sql(f"SELECT count(published_at) FROM {table}") == [(20_000,)])

    end = Consumer({"bootstrap.servers": rig.brokers, "group.id": "reader"}).get_watermark_offsets(
        TopicPartition(rig.sink, 0)
    )[1]
    events = [json.loads(each.value()) for each in rig.read(end)]
    first_copies = list(dict.fromkeys((event["id"], event["data"]) for event in events))
    assert first_copies == postgres.sql(f"SELECT id::text, data FROM {table} ORDER BY position")


def test_a_row_that_does_not_fit_the_schema_stops_it_there(rig, postgres, table, registry):
    good = json.dumps({"customer_id": "c", "total_cents": 1, "currency": "EUR"})
    for data in (good, '{"customer_id": "c"}', good):
        postgres.sql(insert(table), ("a", data))
    postgres.sql(f"UPDATE {table} SET metadata = jsonb_build_object('user_id', NULL)")
    done = rig.call(
        *relay(rig, postgres, table),
        "--avro-schema",
        ROOT / "examples/order.avsc",
        "--schema-registry",
        registry.url,
        status=1,
    )
    assert "position 2" in done.stderr
    assert "data.total_cents" in done.stderr
    assert postgres.sql(f"SELECT position FROM {table} WHERE published_at IS NOT NULL") == [(1,)]


def test_a_row_that_is_too_large_stops_it_there(rig, postgres, table):
    for data in ("1", json.dumps("x" * 20_000)):
        postgres.sql(insert(table), ("a", data))
    assert "position 2" in rig.call(*relay(rig, postgres, table), "-X", "message.max.bytes=10000", status=1).stderr
    assert postgres.sql(f"SELECT position FROM {table} WHERE published_at IS NOT NULL") == [(1,)]


def test_settings_that_can_never_work_stop_it_at_its_start(rig, postgres, table, registry):
    flags = [*relay(rig, postgres, table), "--schema-registry", registry.url]
    assert "give both" in rig.call(*flags, status=2).stderr
    assert (
        "lacks this program's schema"
        in rig.call(*flags, "--avro-schema", ROOT / "examples/order.avsc", "--no-register-schemas", status=1).stderr
    )
    assert (
        "connection string"
        in rig.call(
            "outbox_relay", "--postgres", "shop", "--brokers", rig.brokers, "--topic", rig.sink, status=1
        ).stderr
    )


def fill(postgres: Postgres, table: str, sizes: list[int]) -> None:
    """Inserts rows of one aggregate, with so many bytes of text that does not compress."""
    draw = random.Random(1)
    rows = [("a", json.dumps([number, draw.randbytes(size // 2).hex()])) for number, size in enumerate(sizes)]
    with postgres.connect() as session:
        session.cursor().executemany(insert(table), rows)


def numbers_in(rig: Rig, count: int) -> list[int]:
    return [json.loads(each.value())["data"][0] for each in rig.read(count)]


def test_a_topic_that_takes_small_batches_gets_every_row_in_order(rig: Rig, postgres: Postgres, table: str) -> None:
    rig.sink = rig.create("narrow", {"max.message.bytes": "500000"})
    fill(postgres, table, [1200] * 1000)
    rig.start(*relay(rig, postgres, table))
    eventually(lambda: postgres.sql(f"SELECT count(published_at) FROM {table}") == [(1000,)])
    assert numbers_in(rig, 1000) == list(range(1000))


def test_no_row_passes_one_that_is_too_large_for_its_topic(rig: Rig, postgres: Postgres, table: str) -> None:
    rig.sink = rig.create("narrow", {"max.message.bytes": "10000"})
    fill(postgres, table, [10, 20_000, 10])
    assert "position 2" in rig.call(*relay(rig, postgres, table), status=1).stderr
    assert numbers_in(rig, 1) == [0]


def test_no_row_passes_a_batch_that_the_broker_refuses(rig: Rig, postgres: Postgres, table: str) -> None:
    rig.sink = rig.create("narrow", {"max.message.bytes": "100000"})
    fill(postgres, table, [1200] * 650)
    flags = ["-X", "batch.num.messages=200", "-X", "batch.size=1000000", "-X", "linger.ms=5000"]
    assert "too large" in rig.call(*relay(rig, postgres, table), *flags, status=1).stderr
    assert numbers_in(rig, 1) == [0]
    assert postgres.sql(f"SELECT count(published_at) FROM {table}") == [(0,)]


def test_a_backfill_fits_its_batches_to_its_topic(rig: Rig, registry: Registry) -> None:
    target = rig.create("narrow", {"max.message.bytes": "100000"})
    draw = random.Random(1)
    texts = [draw.randbytes(600).hex() for _ in range(1000)]
    lines = rig.directory / "sales.jsonl"
    lines.write_text("".join(json.dumps({"item": text, "cents": 1}) + "\n" for text in texts))
    replay = ["replay", "--brokers", rig.brokers, "--input", f"{rig.source}={lines}"]
    flags = ["--output", f"{rig.sink}=kafka:{target}", "--schema-registry", registry.url, "-X", "linger.ms=5000"]
    rig.call("integration_program", *replay, *rig.job("json"), *flags)
    assert [json.loads(each.value()[5:])["item"] for each in rig.read(1000, target)] == texts


def test_a_null_user_is_published_and_a_path_through_an_array_is_not(rig: Rig, postgres: Postgres, table: str) -> None:
    master = rig.directory / "master"
    master.write_text("ab" * 32)
    keys = ["--master-key-file", master, "--key-topic", f"{rig.name}-keys", "--create-topics"]
    sealing = ["--seal", "metadata.user_id", "--seal-if-present", "data.contacts.email"]
    contact = {"email": "ann@example.org", "tags": [1, {}]}
    for contacts in (contact, [contact]):
        postgres.sql(insert(table), ("order", json.dumps({"contacts": contacts})))
    postgres.sql(f"UPDATE {table} SET metadata = %s", (json.dumps({"user_id": None}),))
    stopped = rig.call(*relay(rig, postgres, table), *keys, *sealing, status=1)
    assert "position 2" in stopped.stderr
    assert "seal the whole array" in stopped.stderr
    [record] = rig.read(1)
    published = json.loads(record.value())["data"]["contacts"]
    assert published["email"].startswith("sealed:")
    assert published["tags"] == [1, {}]


def test_personal_fields_are_sealed_before_they_reach_kafka(rig: Rig, postgres: Postgres, table: str) -> None:
    master = rig.directory / "master"
    master.write_text("ab" * 32)
    keys = ["--master-key-file", master, "--key-topic", f"{rig.name}-keys"]
    sealing = ["--seal", "data.email", "--seal-if-present", "data.address", "--subject-field", "data.customer"]
    rows = [
        {"customer": "c1", "email": "ann@example.org", "address": {"street": "Mill Lane"}},
        {"customer": 2, "email": "bob@example.net"},
        {"customer": "c3", "email": None},
        {"customer": "c4", "e_mail": "eve@example.com"},
    ]
    for row in rows:
        postgres.sql(insert(table), ("order", json.dumps(row)))
    assert "--master-key-file" in rig.call(*relay(rig, postgres, table), *sealing, status=2).stderr
    stopped = rig.call(*relay(rig, postgres, table), *keys, *sealing, "--create-topics", status=1)
    assert "position 4" in stopped.stderr
    assert "data.email" in stopped.stderr
    published = b"".join(record.value() for record in rig.read(3))
    assert b"example." not in published
    assert b"Mill Lane" not in published

    def unsealed() -> list[list[str | None]]:
        script = f"""
            CREATE TABLE events (data ROW<email STRING, address STRING>)
              WITH ('connector' = 'kafka', 'topic' = '{rig.sink}', 'format' = 'json');
            SELECT UNSEAL(data.email), JSON_VALUE(UNSEAL(data.address), '$.street') FROM events"""
        lines = rig.call("millrace", "replay", "--brokers", rig.brokers, *keys, "-e", script).stdout.splitlines()
        return [list(json.loads(line).values()) for line in lines]

    assert unsealed() == [["ann@example.org", "Mill Lane"], ["bob@example.net", None], [None, None]]
    rig.call("millrace", "forget", "2", "--brokers", rig.brokers, *keys)
    assert unsealed() == [["ann@example.org", "Mill Lane"], [None, None], [None, None]]
