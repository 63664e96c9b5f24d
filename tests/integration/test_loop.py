"""Orders in PostgreSQL, the outbox, Kafka in Avro, windows, and read models, with each part killed in turn."""

import datetime
import json
import time

from servers import ROOT, Broker, eventually

PLACE = """
WITH placed AS (
  INSERT INTO orders (customer_id, currency, total_cents, at)
  SELECT 'c' || mod(n, 37), (ARRAY['EUR', 'BRL'])[1 + mod(n, 2)], mod(n * 7919, 10000),
    timestamptz '2026-04-10Z' + n * interval '1s'
  FROM generate_series(%s::int, %s::int) n RETURNING *)
INSERT INTO outbox (type, aggregate_id, occurred_at, data)
SELECT 'OrderPlaced', id, at, to_jsonb(placed) FROM placed ORDER BY id"""


def test_the_read_models_end_equal_to_a_query_over_the_orders(rig, postgres, cache, registry):
    broker = rig.own(Broker(rig.directory))
    rig.brokers = broker.address
    postgres.sql("CREATE TABLE orders (id serial, customer_id text, currency text, total_cents bigint, at timestamptz)")
    postgres.sql(rig.call("outbox_relay", "--print-table").stdout)
    shared = [
        "--postgres",
        postgres.connection,
        "--schema-registry",
        registry.url,
        "--create-topics",
        "--partitions",
        2,
    ]
    relay = rig.start(
        "outbox_relay",
        *shared,
        "--brokers",
        broker.address,
        "--topic",
        "orders",
        "--avro-schema",
        ROOT / "examples/order.avsc",
    )
    placed = 0

    def place():
        nonlocal placed
        postgres.sql(PLACE, (placed, placed + 199))
        placed += 200

    def in_redis(prefix):
        return {name: json.loads(cache.client.get(name)) for name in cache.client.keys(f"{prefix}:*")}

    def agree():
        minutes = postgres.sql(
            "SELECT currency, date_trunc('minute', at), count(*), sum(total_cents) FROM orders GROUP BY 1, 2"
        )
        customers = postgres.sql("SELECT customer_id, count(*), sum(total_cents) FROM orders GROUP BY 1")
        assert sorted(postgres.sql("SELECT key, window_start, count, total_cents FROM minutes")) == sorted(minutes)
        assert sorted(postgres.sql("SELECT key, count, total_cents FROM customers")) == sorted(customers)
        assert in_redis("customers") == {
            f"customers:{key}": {"count": count, "total_cents": total} for key, count, total in customers
        }
        assert {name: row["value"] for name, row in in_redis("minutes").items()} == {
            f"minutes:{key}:{start.astimezone(datetime.UTC):%Y-%m-%dT%H:%M}:00.000Z": {
                "count": count,
                "total_cents": total,
            }
            for key, start, count, total in minutes
        }
        return minutes

    place()
    eventually(lambda: postgres.sql("SELECT count(published_at) FROM outbox") == [(200,)])
    worker = rig.start("order_read_models", *rig.live(), *shared, "--redis", cache.address)
    eventually(agree)
    for victim in (relay, worker, cache, postgres, broker):
        place()
        time.sleep(0.15)
        victim.kill()
        if victim is not postgres:
            place()
        time.sleep(1)
        victim.start()
        place()
        eventually(agree)

    # As after a crash between publishing and marking.
    postgres.sql("UPDATE outbox SET published_at = NULL WHERE position > %s", (placed - 500,))
    place()
    assert len(eventually(agree)) > 100
    assert (relay.stop(), worker.stop()) == (0, 0)
