"""SQL jobs on a broker, with a schema registry and PostgreSQL."""

import datetime
import json
import subprocess
import time
from decimal import Decimal
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from conftest import Rig
from registry import Registry
from servers import Postgres, Process, eventually, free_port

UPSERTS = "k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED"
MINUTES = "FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)"


def table(name: str, columns: str, options: dict[str, str]) -> str:
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
    return f"CREATE TABLE {name} ({columns}) WITH ({listed});"


def start(rig: Rig, script: str, *flags: str, state: str = "state") -> Process:
    return rig.start("millrace", *rig.live(state), "-e", script, *flags)


def values(rig: Rig, count: int, topic: str | None = None) -> list[Any]:
    return [json.loads(record.value()) for record in rig.read(count, topic)]


def await_table(rig: Rig, expected: dict[str, int]) -> None:
    """Waits until the sink's last record for each key, if it is not a tombstone, has the expected `n`."""

    def holds() -> bool:
        last = {json.loads(record.key())["k"]: record.value() for record in rig.read(1)}
        assert {key: json.loads(value)["n"] for key, value in last.items() if value} == expected
        return True

    eventually(holds)


def event(key: str, number: int, clock: str = "09:00:00") -> tuple[None, str]:
    return None, json.dumps({"k": key, "n": number, "ts": f"2026-04-10 {clock}"})


def events(rig: Rig, options: dict[str, str] | None = None) -> str:
    columns = "k STRING, n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
    return table("t", columns, {"topic": rig.source, **(options or {})})


def test_a_window_is_queried_outlives_a_crash_and_sets_late_rows_aside(rig: Rig) -> None:
    late = rig.create("late", {})
    script = f"""{events(rig, {"late.topic": late})} {table("sums", "k STRING, n BIGINT", {"topic": rig.sink})}
        INSERT INTO sums SELECT k, SUM(n) {MINUTES} GROUP BY window_start, window_end, k"""
    address = f"127.0.0.1:{free_port()}"
    worker = start(rig, script, "--http", address)
    rig.send(event("a", 20), event("a", 300))
    ask = ["curl", "--silent", f"{address}/stores/sums-windows/keys/a"]
    eventually(lambda: "320" in subprocess.run(ask, capture_output=True, text=True).stdout)
    worker.kill()
    start(rig, script, state="another")
    rig.send(event("a", 1), event("b", 0, "09:01:05"), event("a", 4000))
    assert values(rig, 1) == [{"k": "a", "n": 321}]
    assert [each["value"]["n"] for each in values(rig, 1, late)] == [4000]


def test_upserts_and_tombstones_change_the_groups(rig: Rig) -> None:
    source = {"topic": rig.source, "key.format": "raw", "value.fields-include": "EXCEPT_KEY"}
    script = f"""{table("t", "id STRING, k STRING, PRIMARY KEY (id) NOT ENFORCED", source)}
        {table("counts", UPSERTS, {"topic": rig.sink})} INSERT INTO counts SELECT k, COUNT(*) FROM t GROUP BY k"""
    start(rig, script)
    rig.send(("1", '{"k":"a"}'), ("2", '{"k":"a"}'), ("3", '{"k":"b"}'))
    await_table(rig, {"a": 2, "b": 1})
    rig.send(("1", '{"k":"c"}'), ("3", None), ("never", None))
    await_table(rig, {"a": 1, "c": 1})


def test_debezium_changes_reach_postgres(rig: Rig, postgres: Postgres) -> None:
    server = dict(part.split("=") for part in postgres.connection.split())
    url = f"jdbc:postgresql://{server['host']}:{server['port']}/{server['dbname']}"
    sink = {"connector": "jdbc", "url": url, "username": server["user"], "table-name": "totals"}
    columns = "k STRING, total DECIMAL(12, 2), `day` DATE, whole INT, tenth FLOAT"
    script = f"""{table("t", "k STRING, price DECIMAL(8, 2)", {"topic": rig.source, "format": "debezium-json"})}
        {table("totals", f"{columns}, PRIMARY KEY (k) NOT ENFORCED", sink)}
        INSERT INTO totals SELECT k, SUM(price), DATE '2026-04-10', -1, 0.1 FROM t GROUP BY k"""
    start(rig, script)
    odd, day = "'; DROP TABLE totals; --", datetime.date(2026, 4, 10)
    first, second, moved = {"k": "a", "price": 1.25}, {"k": odd, "price": 2}, {"k": odd, "price": 0.5}
    rig.send(*((None, json.dumps({"op": "c", "after": row})) for row in (first, second)))
    query = "SELECT k, total, day FROM totals ORDER BY total"
    eventually(lambda: postgres.sql(query) == [("a", Decimal("1.25"), day), (odd, Decimal(2), day)])
    assert postgres.sql("SELECT DISTINCT whole, pg_typeof(whole)::text, tenth::text FROM totals") == [
        (-1, "integer", "0.1")
    ]
    rig.send((None, json.dumps({"op": "u", "before": first, "after": moved})), (None, None))
    eventually(lambda: postgres.sql(query) == [(odd, Decimal("2.5"), day)])


def test_avro_needs_no_column_list_and_confluents_client_reads_the_results(
    rig: Rig, registry: Registry, confluent: SchemaRegistryClient
) -> None:
    fields = {
        "item": ["null", "string"],
        "price": {"type": "bytes", "logicalType": "decimal", "precision": 8, "scale": 2},
        "at": {"type": "long", "logicalType": "timestamp-millis"},
        "counts": {"type": "array", "items": "int"},
    }
    schema = {"type": "record", "name": "Sale", "fields": [{"name": key, "type": each} for key, each in fields.items()]}
    at = datetime.datetime(2026, 4, 10, 9, tzinfo=datetime.UTC)
    sale = {"item": None, "price": Decimal("-1.25"), "at": at, "counts": [2, 3]}
    context = SerializationContext(rig.source, MessageField.VALUE)
    rig.send((None, AvroSerializer(confluent, json.dumps(schema))(sale, context)))
    avro = f"'format' = 'avro-confluent', 'avro-confluent.url' = '{registry.url}'"
    script = f"""CREATE TABLE t WITH ('topic' = '{rig.source}', {avro});
        CREATE TABLE u (item STRING, due DECIMAL(10, 2), `at` TIMESTAMP_LTZ(3)) WITH ('topic' = '{rig.sink}', {avro});
        INSERT INTO u SELECT item, price * counts[2], `at` FROM t"""
    start(rig, script)
    written = AvroDeserializer(confluent)(rig.read(1)[0].value(), SerializationContext(rig.sink, MessageField.VALUE))
    assert written == {"item": None, "due": Decimal("-3.75"), "at": at}


def test_csv_keys_and_metadata_are_read_and_written(rig: Rig) -> None:
    columns = "id STRING, note STRING, n INT, place BIGINT METADATA FROM 'offset', headers MAP<STRING, BYTES> METADATA"
    keyed = {"format": "csv", "key.format": "raw", "key.fields": "id", "value.fields-include": "EXCEPT_KEY"}
    script = f"""{table("t", columns, {"topic": rig.source, "csv.field-delimiter": ";", **keyed})}
        {table("u", "id STRING, note STRING, n BIGINT", {"topic": rig.sink, **keyed})}
        INSERT INTO u SELECT COALESCE(UPPER(id), 'none'), note || CAST(headers['h'] AS STRING), n + place FROM t"""
    start(rig, script)
    rig.send(("a", '"x;y";10', {"h": ","}), ("b", "z;10"), (None, "z;10"))
    written = [(each.key(), each.value()) for each in rig.read(3)]
    assert written == [(b"A", b'"x;y,",10'), (b"B", b",11"), (b"none", b",12")]


def test_a_time_to_live_forgets_a_quiet_key(rig: Rig) -> None:
    script = f"""SET 'table.exec.state.ttl' = '1 s'; {events(rig)} {table("sums", UPSERTS, {"topic": rig.sink})}
        INSERT INTO sums SELECT k, SUM(n) FROM t GROUP BY k"""
    start(rig, script)
    rig.send(event("a", 1))
    await_table(rig, {"a": 1})
    time.sleep(2.5)
    rig.send(event("a", 20))
    await_table(rig, {"a": 20})


def test_a_group_of_changing_rows_starts_afresh_after_its_time_to_live(rig: Rig) -> None:
    source = table("t", "id STRING, k STRING, n BIGINT, PRIMARY KEY (id) NOT ENFORCED", {"topic": rig.source})
    script = f"""SET 'table.exec.state.ttl' = '1 s'; {source} {table("sums", UPSERTS, {"topic": rig.sink})}
        INSERT INTO sums SELECT k, SUM(n) + MAX(n) FROM t GROUP BY k"""
    start(rig, script)
    rig.send(('{"id":"1"}', '{"id":"1","k":"a","n":300}'))
    await_table(rig, {"a": 600})
    time.sleep(2.5)
    rig.send(('{"id":"1"}', '{"id":"1","k":"a","n":20}'))
    await_table(rig, {"a": 40})


def test_an_edited_query_keeps_its_state_unless_its_meaning_has_changed(rig: Rig) -> None:
    tables = f"{events(rig)} {table('sums', UPSERTS, {'topic': rig.sink})} INSERT INTO sums "
    worker = start(rig, tables + "SELECT k, SUM(n) FROM t WHERE n > 0 GROUP BY k")
    rig.send(event("a", 1))
    await_table(rig, {"a": 1})
    assert worker.stop() == 0

    check = ["millrace", "check", "--brokers", rig.brokers, "--app-id", rig.name, "-e"]
    for changed in (
        "SUM(n) FROM t WHERE n > 1 GROUP BY k",
        "MAX(n) FROM t WHERE n > 0 GROUP BY k",
        "SUM(2 * n) FROM t WHERE n > 0 GROUP BY k",
        "SUM(n) FROM t WHERE n > 0 GROUP BY k HAVING SUM(n) > 1",
        "MAX(n) FROM (SELECT k, SUM(n) AS n FROM t WHERE n > 0 GROUP BY k) GROUP BY k",
    ):
        done = rig.call(*check, f"{tables} SELECT k, {changed}", status=1)
        assert "sums-groups" in done.stdout + done.stderr
    edited = tables + "select e.k, 100 * sum(e.n) + 0 + 0 + 0 + 0 as total from t e where (e.n > 0) group by e.k"
    rig.call(*check, edited)
    start(rig, edited)
    rig.send(event("a", 2))
    await_table(rig, {"a": 300})
