import datetime
import decimal
import json
import re
import socket
import ssl
import urllib.request

import pytest

from certificates import Authority
from conftest import Rig
from servers import Postgres, Redis, eventually, free_port


@pytest.fixture
def job(rig, postgres, cache):
    return [*rig.job("rows"), "--postgres", postgres.connection, "--redis", cache.address]


def row(key, text, **more):
    return key, json.dumps({"text": text, **more})


def hold(rig, postgres, cache, expected):
    def both():
        assert dict(postgres.sql(f'SELECT key, text FROM "{rig.sink}"')) == expected
        names = cache.client.keys(f"{rig.sink}:*")
        return {name.split(":", 1)[1]: json.loads(cache.client.get(name))["text"] for name in names} == expected

    return eventually(both)


def test_rows_come_change_and_go_and_their_text_stays_text(rig, postgres, cache, job):
    odd = "'); DROP TABLE x; -- \\u0000 \" é"
    rig.start("integration_program", *rig.live(), *job)
    rig.send(
        row(odd, odd, price=-1250, at="2026-04-10T14:00:00.5Z", blob="AP8=", tags=[1, 2]),
        row("a", "one"),
        row("b", "one"),
    )
    assert hold(rig, postgres, cache, {odd: odd, "a": "one", "b": "one"})
    at = datetime.datetime(2026, 4, 10, 14, 0, 0, 500_000, datetime.UTC)
    assert postgres.sql(f'SELECT price, at, blob, tags FROM "{rig.sink}" WHERE key = %s', (odd,)) == [
        (decimal.Decimal("-12.50"), at, b"\0\xff", [1, 2])
    ]
    rig.send(row("a", "two"), ("b", None), (odd, None))
    assert hold(rig, postgres, cache, {"a": "two"})
    rig.send(row("a", "nul\0"))
    eventually(lambda: postgres.sql(f'SELECT text FROM "{rig.sink}"') == [("nul\ufffd",)])


def test_an_older_version_changes_nothing(rig, postgres, cache, job):
    rig.start("integration_program", *rig.live(), *job)
    rig.send(row("a", "newer"), row("b", "newer"), ("b", None), row("c", "newer"))
    assert hold(rig, postgres, cache, {"a": "newer", "c": "newer"})
    postgres.sql(f"""UPDATE "{rig.sink}_versions" SET version = version * 2""")
    for name, version in cache.client.hgetall(f"{rig.sink}#versions").items():
        cache.client.hset(f"{rig.sink}#versions", name, 2 * int(version.split()[0]))
    rig.send(row("a", "older"), row("b", "older"), ("c", None), row("d", "last"))
    assert hold(rig, postgres, cache, {"a": "newer", "c": "newer", "d": "last"})


def test_a_backlog_outlives_an_outage_and_the_worker(rig, postgres, cache, job):
    postgres.kill()
    address = f"127.0.0.1:{free_port()}"
    worker = rig.start("integration_program", *rig.live(), *job, "--http", address)
    rig.send(*[row(str(number), "x") for number in range(5000)])
    eventually(lambda: cache.client.dbsize() == 5001 and "'sql' falls behind" in worker.log())
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    eventually(
        lambda: re.search(rb"read_model_backlog_rows\S+ 5000\n", client.open(f"http://{address}/metrics").read())
    )
    assert worker.stop() == 0
    postgres.start()
    rig.start("integration_program", *rig.live("another"), *job)
    assert hold(rig, postgres, cache, {str(number): "x" for number in range(5000)})


def test_redis_is_given_its_password(rig, postgres, cache, job):
    cache.client.config_set("requirepass", "s3cret")
    rig.send(row("a", "one"))
    worker = rig.start("integration_program", *rig.live(), *job, "--redis-password", "wrong")
    eventually(lambda: "refuses the user, the password" in worker.log())
    assert worker.stop() == 0
    rig.start("integration_program", *rig.live(), *job, "--redis-password", "s3cret")
    assert hold(rig, postgres, cache, {"a": "one"})


@pytest.mark.parametrize(("host", "other_host"), [("127.0.0.1", "localhost"), ("localhost", "127.0.0.1")])
def test_redis_over_tls_checks_both_certificates(rig: Rig, host: str, other_host: str) -> None:
    authority, port = Authority(rig.directory), free_port()
    served, client = authority.issue("server", host), authority.issue("client")
    tls = ["--tls-port", port, "--tls-cert-file", served, "--tls-key-file", served]
    cache = rig.own(Redis(rig.directory, *tls, "--tls-ca-cert-file", authority.file, "--tls-auth-clients", "yes"))
    rig.send(row("a", "one"))

    def fill(address: str, *flags: object, status: int = 1) -> str:
        replay = ["replay", "--brokers", rig.brokers, *rig.job("redis-tls"), "--fill", "cache"]
        return rig.call("integration_program", *replay, "--redis", f"{address}:{port}", *flags, status=status).stderr

    trust, identity = ["--ca-file", authority.file], ["--certificate-file", client]
    assert "certificate verify failed" in fill(other_host, *trust, *identity)
    assert "certificate verify failed" in fill(host, *identity)
    assert "certificate verify failed" in fill(host, "--ca-file", Authority(rig.directory, "other").file, *identity)
    assert "cannot use the CA file" in fill(host, "--ca-file", rig.directory / "missing", *identity)
    assert "cannot use the key in" in fill(host, *trust, "--certificate-file", authority.file)
    assert "Redis at" in fill(host, *trust)
    assert cache.client.dbsize() == 0
    fill(host, *trust, *identity, status=0)
    assert json.loads(cache.client.get(f"{rig.sink}:a"))["text"] == "one"


def test_redis_over_tls_is_told_its_own_name(rig: Rig) -> None:
    names: list[str | None] = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(Authority(rig.directory).issue("server", "localhost"))
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        replay = ["replay", "--brokers", rig.brokers, *rig.job("redis-tls"), "--fill", "cache"]
        rig.start("integration_program", *replay, "--redis", f"localhost:{listener.getsockname()[1]}")
        with pytest.raises(ssl.SSLError):
            context.wrap_socket(listener.accept()[0], server_side=True)
    assert names == ["localhost"]


def test_a_table_that_does_not_fit_stops_the_worker_and_loses_nothing(rig, postgres, cache, job):
    postgres.sql(f'CREATE TABLE "{rig.sink}" (key text PRIMARY KEY)')
    rig.send(row("a", "one"))
    assert 'column "text"' in rig.call("integration_program", *rig.live(), *job, status=1).stderr
    postgres.sql(f'DROP TABLE "{rig.sink}"')
    rig.start("integration_program", *rig.live(), *job)
    assert hold(rig, postgres, cache, {"a": "one"})


def test_a_replay_fills_only_when_asked_and_only_what_is_empty(rig, postgres, cache, job):
    rig.send(*[row(str(number % 3000), str(number)) for number in range(6000)])
    replay = ["integration_program", "replay", "--brokers", rig.brokers, *job]
    rig.call(*replay)
    assert postgres.sql("SELECT to_regclass(%s)", (f'"{rig.sink}"',)) == [(None,)]
    assert cache.client.dbsize() == 0
    rig.call(*replay, "--fill", "sql", "--fill", "cache")
    assert hold(rig, postgres, cache, {str(number): str(number + 3000) for number in range(3000)})
    for name in ("sql", "cache"):
        assert "holds rows" in rig.call(*replay, "--fill", name, status=2).stderr
    postgres.sql(f'DROP TABLE "{rig.sink}"')
    assert "is gone" in rig.call("integration_program", *rig.live(), *job, status=1).stderr
    assert "cache, sql" in rig.call(*replay, "--fill", "other", status=2).stderr


def test_a_key_too_long_for_the_index_is_set_aside(rig, postgres, cache, job):
    rig.send(*[row("k" * 3000 if number % 10 == 0 else str(number), "x") for number in range(100)])
    rig.start(
        "integration_program", *rig.live(), *job, "--on-bad-record", "dead-letter", "--create-topics", "--partitions", 1
    )
    assert hold(rig, postgres, cache, {str(number): "x" for number in range(100) if number % 10})
    assert b"too many for the index" in rig.read(10, f"{rig.source}.dlt")[0].value()


def test_keys_that_text_cannot_tell_apart_are_set_aside(rig: Rig, postgres: Postgres, job: list[str]) -> None:
    rig.send((b"a\xff", row("", "one")[1]), row("a\0", "two"), row("a\ufffd", "three"))
    rig.start(
        "integration_program", *rig.live(), *job, "--on-bad-record", "dead-letter", "--create-topics", "--partitions", 1
    )
    assert all(b"not UTF-8" in letter.value() for letter in rig.read(2, f"{rig.source}.dlt"))
    eventually(lambda: postgres.sql(f'SELECT key, text FROM "{rig.sink}"') == [("a\ufffd", "three")])


def test_a_time_of_any_year_that_postgresql_has_is_written(rig: Rig, postgres: Postgres, job: list[str]) -> None:
    times = {
        "+058243-02-03T04:05:06.789Z": "58243-02-03 04:05:06.789",
        "+294276-12-31T23:59:59.999Z": "294276-12-31 23:59:59.999",
        "0001-01-01T00:00:00Z": "0001-01-01 00:00:00",
        "0000-02-29T00:00:00Z": "0001-02-29 00:00:00 BC",
        "-004713-11-24T00:00:00Z": "4714-11-24 00:00:00 BC",
    }
    rig.send(*[row(time, "x", at=time) for time in times])
    rig.start("integration_program", *rig.live(), *job)
    query = f"""SELECT key, (at AT TIME ZONE 'UTC')::text FROM "{rig.sink}" """
    eventually(lambda: dict(postgres.sql(query)) == times)


def test_values_beyond_their_columns_are_set_aside(rig: Rig, postgres: Postgres, job: list[str]) -> None:
    unfit = [{"at": "+294277-01-01T00:00:00Z"}, {"at": "-004713-11-23T23:59:59.999Z"}]
    unfit += [{"price": 10**10}, {"price": -(10**10)}]
    rig.send(*[row(str(number), "x", **more) for number, more in enumerate(unfit)], row("a", "x", price=10**10 - 1))
    rig.start(
        "integration_program", *rig.live(), *job, "--on-bad-record", "dead-letter", "--create-topics", "--partitions", 1
    )
    assert all(b"is out of range for column" in letter.value() for letter in rig.read(4, f"{rig.source}.dlt"))
    eventually(lambda: postgres.sql(f'SELECT key, price::text FROM "{rig.sink}"') == [("a", "99999999.99")])
