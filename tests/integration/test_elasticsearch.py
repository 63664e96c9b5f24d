"""The read model in Elasticsearch. With MILLRACE_TEST_SEARCH=opensearch, the same tests run on OpenSearch."""

import contextlib
import hashlib
import json
import ssl
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from certificates import Authority
from conftest import Rig
from revenue import Revenue
from search_server import IS_SECURED, PASSWORD, USER, Proxy, Reply, SearchServer
from servers import Process, eventually, free_port
from test_read_models import row
from test_sql_kafka import table


@pytest.fixture
def proxy(search: SearchServer) -> Iterator[Proxy]:
    made = Proxy(search)
    yield made
    made.close()


def start(rig: Rig, *flags: object, state: str = "state") -> Process:
    return rig.start("integration_program", *rig.live(state), *rig.job("search"), *flags)


def fill(rig: Rig, *flags: object, status: int = 0, job: str = "search") -> str:
    replay = ["replay", "--brokers", rig.brokers, *rig.job(job), "--fill", "search"]
    return rig.call("integration_program", *replay, *flags, status=status).stderr


def ids_in(bulk: bytes) -> list[str]:
    """Returns the ids in a bulk request that has no deletes."""
    return [json.loads(line)["index"]["_id"] for line in bulk.splitlines()[::2]]


def await_forgotten_delete(search: SearchServer, index: str) -> None:
    """Deletes a document, and waits until the server accepts an older version of it."""
    probe = f"/{index}/_doc/probe?version_type=external&version="
    assert search.exchange("DELETE", probe + "2")[0] == 404
    eventually(lambda: search.exchange("PUT", probe + "1", b"{}")[0] == 201)
    search.ask("DELETE", probe + "3")


def test_rows_come_change_and_go_and_their_text_stays_text(rig: Rig, search: SearchServer) -> None:
    odd = '"}}\n{"delete":{"_id":"a"}}\n/../?x=%2F \\ \0 é'
    start(rig, *search.flags())
    rig.send(row("a", "green tea"), row("b", "one"), row(odd, odd))
    search.await_texts(rig.sink, {"a": "green tea", "b": "one", odd: odd})
    assert list(search.documents(rig.sink, {"match": {"text": "TEA"}})) == ["a"]
    rig.send(row("a", "two"), ("b", None), (odd, None), ("never", None))
    search.await_texts(rig.sink, {"a": "two"})
    assert list(search.documents(f"{rig.sink}*")) == ["a"]
    claim = search.documents(f"{rig.sink}_versions")["a"]
    assert claim == {
        "format": 1,
        "version": search.ask("GET", f"/{rig.sink}/_doc/a")["_version"],
        "writer": claim["writer"],
        "time": claim["time"],
        "application": rig.name,
    }


def test_no_row_makes_a_new_index_refuse_another(rig: Rig, search: SearchServer) -> None:
    rows: dict[str, dict[str, Any]] = {
        "first": {"text": "2026-04-10", "real": 2, "labels": {"a": 1}, "at": "2026-04-10T14:00:00.500Z"},
        "half": {"text": "no date", "real": 2.5, "labels": {"a": {"b": []}, "a.b": "x", "": 1, ".": 2}},
        "ends": {"text": "x" * 100_000, "real": "NaN", "large": 2**64 - 1, "at": "+294277-01-01T00:00:00.000Z"},
        "wide": {"text": "", "real": "-Infinity", "labels": {str(number): number for number in range(2000)}},
        "deep": {"text": "", "blob": "AP8=", "sales": [{"item": "tea", "cents": 5, "note": None}]},
    }
    rig.send(*[row(key, **fields) for key, fields in rows.items()], row("tree", "", children=[{"text": "leaf"}]))
    fill(rig, *search.flags())
    found = search.documents(rig.sink)
    assert {key: {name: found[key][name] for name in fields} for key, fields in rows.items()} == rows
    assert found["tree"]["children"][0]["text"] == "leaf"
    assert list(search.documents(rig.sink, {"range": {"real": {"gt": 2.25}}})) == ["half"]
    assert list(search.documents(rig.sink, {"range": {"at": {"lt": "2027-01-01"}}})) == ["first"]
    assert list(search.documents(rig.sink, {"term": {"sales.item.keyword": "tea"}})) == ["deep"]


def test_every_key_gets_an_id_of_its_own(rig: Rig, search: SearchServer) -> None:
    digest = "sha256:" + hashlib.sha256(b"k" * 513 + b"\0\1").hexdigest()
    plain = [b"k" * 512, "a\ufffd".encode()]
    hashed = [b"k" * 513, b"k" * 514, "é".encode() * 257, b"", b"a\xff", b"a\xfe", digest.encode()]
    rig.send(*[(key, row("", key.hex())[1]) for key in plain + hashed])
    fill(rig, *search.flags())
    ids = {bytes.fromhex(source["text"]): name for name, source in search.documents(rig.sink).items()}
    assert [ids[key].encode() for key in plain] == plain
    assert all(ids[key].startswith("sha256:") for key in hashed)
    assert ids[b"k" * 513] == digest


def test_a_window_is_a_document_with_its_bounds(rig: Rig, search: SearchServer) -> None:
    for second in (1, 2, 70):
        rig.producer.produce(rig.source, json.dumps({"item": "a_b", "cents": 1}), timestamp=second * 1000)
    rig.send()
    fill(rig, *search.flags(), "--max-delay", "5s", job="search-windows")
    assert search.documents(rig.sink)["a\\_b_1970-01-01T00:00:00.000Z"] == {
        "key": "a_b",
        "window_start": "1970-01-01T00:00:00.000Z",
        "window_end": "1970-01-01T00:01:00.000Z",
        "final": True,
        "value": 2,
    }


@pytest.mark.parametrize("answer", [None, (504, b"Gateway Timeout")])
def test_a_write_that_arrives_after_its_row_was_deleted_changes_nothing(
    rig: Rig, search: SearchServer, proxy: Proxy, answer: Reply | None
) -> None:
    search.ask("PUT", f"/{rig.sink}", {"settings": {"index.gc_deletes": "1ms"}})
    held: list[bytes] = []

    def hold_the_first(body: bytes) -> Reply | None:
        held.append(body)
        return answer if len(held) == 1 else proxy.pass_on(body)

    proxy.on_bulk = hold_the_first
    start(rig, "--search", proxy.url)
    rig.send(row("a", "old"))
    search.await_texts(rig.sink, {"a": "old"})
    rig.send(("a", None))
    search.await_texts(rig.sink, {})
    await_forgotten_delete(search, rig.sink)
    proxy.pass_on(held[0])
    assert search.documents(f"{rig.sink}*") == {}


def test_a_zombie_cannot_bring_a_deleted_row_back(rig: Rig, search: SearchServer, proxy: Proxy) -> None:
    search.ask("PUT", f"/{rig.sink}-v1", {"settings": {"index.gc_deletes": "1ms"}, "aliases": {rig.sink: {}}})
    is_held, may_go = threading.Event(), threading.Event()
    statuses: list[int] = []

    def delay(body: bytes) -> Reply:
        is_held.set()
        may_go.wait(120)
        reply = proxy.pass_on(body)
        statuses.extend(item["index"]["status"] for item in json.loads(reply[1])["items"])
        return reply

    # A replay stands in for the zombie, since it goes on writing its old rows when it is let go.
    proxy.on_bulk = delay
    rig.send(row("a", "old"), row("b", "old"))
    replay = ["replay", "--brokers", rig.brokers, *rig.job("search"), "--fill", "search"]
    zombie = rig.start("integration_program", *replay, "--search", proxy.url)
    assert is_held.wait(90)
    start(rig, *search.flags())
    rig.send(("a", None), row("b", "new"))
    search.await_texts(rig.sink, {"b": "new"})
    await_forgotten_delete(search, rig.sink)
    may_go.set()
    assert zombie.child.wait(90) == 0
    assert set(statuses) == {404}
    search.await_texts(f"{rig.sink}*", {"b": "new"})


def test_after_429_only_the_refused_rows_are_sent_again(rig: Rig, search: SearchServer, proxy: Proxy) -> None:
    busy = {"status": 429, "error": {"type": "es_rejected_execution_exception", "reason": "the queue is full"}}
    refused: list[str] = []
    written: list[str] = []
    whole_refusals = iter(range(2))

    def be_busy(body: bytes) -> Reply:
        if next(whole_refusals, None) is not None:
            return 429, json.dumps(busy).encode()
        items, lines = [], body.splitlines(keepends=True)
        for at, key in enumerate(ids_in(body)):
            if key in ("3", "7") and refused.count(key) < 2:
                refused.append(key)
                items.append({"index": busy})
            else:
                written.append(key)
                items += json.loads(proxy.pass_on(lines[2 * at] + lines[2 * at + 1])[1])["items"]
        return 200, json.dumps({"items": items}).encode()

    proxy.on_bulk = be_busy
    keys = list("0123456789")
    rig.send(*[row(key, "x") for key in keys])
    assert "falls behind" in fill(rig, "--search", proxy.url)
    assert (sorted(refused), sorted(written)) == (["3", "3", "7", "7"], keys)
    search.await_texts(rig.sink, dict.fromkeys(keys, "x"))


def test_rows_wait_while_the_server_itself_answers_429(rig: Rig, search: SearchServer) -> None:
    worker = start(rig, *search.flags())
    rig.send(row("a", "one"))
    search.await_texts(rig.sink, {"a": "one"})
    # The server sets this block when its disk is nearly full.
    search.ask("PUT", f"/{rig.sink}/_settings", {"index.blocks.read_only_allow_delete": True})
    rig.send(row("a", "two"))
    eventually(lambda: "429 cluster_block_exception" in worker.log())
    search.ask("PUT", f"/{rig.sink}/_settings", {"index.blocks.read_only_allow_delete": None})
    search.await_texts(rig.sink, {"a": "two"})


def test_two_workers_share_an_index(rig: Rig, search: SearchServer) -> None:
    other_topic = rig.create("other", {})
    start(rig, *search.flags())
    live = ["run", "--brokers", rig.brokers, "--app-id", f"{rig.name}-other", "--state-dir", rig.directory / "other"]
    job = ["--job", "search", "--source", other_topic, "--sink", rig.sink]
    rig.start("integration_program", *live, *job, *search.flags())
    aliases = []
    for text in "123":
        rig.producer.produce(other_topic, key="b", value=row("b", text)[1])
        rig.send(row("a", text))
        search.await_texts(rig.sink, {"a": text, "b": text})
        aliases.append(search.ask("GET", f"/{rig.sink}/_alias")[rig.sink]["aliases"])
    assert len(aliases[1]) == 2
    assert aliases[1] == aliases[2]


def test_an_alias_counts_as_removed_only_once_all_nodes_acknowledge_a_change(
    rig: Rig, search: SearchServer, proxy: Proxy
) -> None:
    first = start(rig, *search.flags())
    rig.send(row("a", "one"))
    search.await_texts(rig.sink, {"a": "one"})
    assert first.stop() == 0
    changes = []
    all_nodes_answer = threading.Event()

    def on_other(method: str, path: str, body: bytes) -> Reply:
        reply = search.exchange(method, path, body)
        # The worker gets its own alias. After that, a node lags behind.
        if path == "/_aliases" or method == "DELETE":
            changes.append((method, reply[0]))
            is_own_alias = method == "POST" and changes.count(("POST", 200)) == 1
            if reply[0] == 200 and not is_own_alias and not all_nodes_answer.is_set():
                return 200, b'{"acknowledged":false}'
        return reply

    proxy.on_other = on_other
    start(rig, "--search", proxy.url)
    rig.send(row("a", "two"))
    eventually(lambda: changes.count(("DELETE", 404)) >= 2)
    search.await_texts(rig.sink, {"a": "one"})
    all_nodes_answer.set()
    search.await_texts(rig.sink, {"a": "two"})


def test_requests_keep_to_their_limit(rig: Rig, search: SearchServer, proxy: Proxy) -> None:
    expected = {str(number): "x" * (number * 7) for number in range(200)}
    rig.send(*[row(*each) for each in expected.items()])
    fill(rig, "--search", f"http://127.0.0.1:{free_port()}", "--search-spare", proxy.url, "--search-bytes", 20_000)
    assert 10_000 < max(proxy.sizes) <= 20_000
    search.await_texts(rig.sink, expected)


def test_a_request_too_large_for_the_server_is_split(rig: Rig, search: SearchServer) -> None:
    expected = {str(number): "x" * 300_000 for number in range(10)}
    rig.send(*[row(*each) for each in expected.items()])
    fill(rig, *search.flags(), "--search-bytes", 8_000_000)
    search.await_texts(rig.sink, expected)


def test_a_refused_document_stops_the_worker_and_loses_nothing(rig: Rig, search: SearchServer) -> None:
    search.ask("PUT", f"/{rig.sink}", {"mappings": {"properties": {"text": {"type": "long"}}}})
    rig.send(row("a", "1"), row("b", "no number"), row("c", "3"))
    worker = start(rig, *search.flags())
    assert worker.child.wait(90) == 1
    assert 'refuses document "b": 400' in worker.log()
    assert "failed to parse field [text]" in worker.log()
    assert "no number" not in worker.log()
    search.await_texts(rig.sink, {"a": "1", "c": "3"})
    search.ask("PUT", f"/{rig.sink}/_mapping", {"properties": {"text": {"type": "long", "ignore_malformed": True}}})
    start(rig, *search.flags())
    search.await_texts(rig.sink, {"a": "1", "b": "no number", "c": "3"})


def test_a_replay_fills_only_what_is_empty(rig: Rig, search: SearchServer) -> None:
    rig.send(*[row(str(number % 3000), str(number)) for number in range(6000)])
    expected = {str(number): str(number + 3000) for number in range(3000)}
    fill(rig, *search.flags())
    assert "holds rows" in fill(rig, *search.flags(), status=2)
    search.await_texts(rig.sink, expected)
    search.ask("DELETE", f"/{rig.sink}")
    assert "holds rows" in fill(rig, *search.flags(), status=2)
    search.ask("DELETE", f"/{rig.sink}_versions")
    fill(rig, *search.flags())
    search.await_texts(rig.sink, expected)


def test_an_index_that_is_deleted_under_a_worker_is_not_made_anew(rig: Rig, search: SearchServer) -> None:
    worker = start(rig, *search.flags())
    rig.send(row("a", "one"), row("b", "one"))
    search.await_texts(rig.sink, {"a": "one", "b": "one"})
    search.ask("DELETE", f"/{rig.sink}")
    rig.send(("a", None))
    assert worker.child.wait(90) == 1
    assert "is gone" in worker.log()
    assert search.ask("GET", f"/{rig.sink}*") == {}


def test_a_worker_follows_an_alias_to_another_index(rig: Rig, search: SearchServer) -> None:
    old, new = f"{rig.sink}-v1", f"{rig.sink}-v2"
    search.ask("PUT", f"/{old}", {"aliases": {rig.sink: {}}})
    search.ask("PUT", f"/{new}")
    start(rig, *search.flags())
    rig.send(row("a", "one"))
    search.await_texts(old, {"a": "one"})
    move = [{"remove": {"index": old, "alias": rig.sink}}, {"add": {"index": new, "alias": rig.sink}}]
    search.ask("POST", "/_aliases", {"actions": move})
    rig.send(row("a", "two"))
    search.await_texts(new, {"a": "two"})


def test_sql_keeps_an_index(rig: Rig, search: SearchServer) -> None:
    sink = {"connector": "elasticsearch-7", "hosts": search.url, "index": rig.sink, "sink.bulk-flush.max-size": "1mb"}
    if IS_SECURED:
        sink |= {"username": USER, "password": PASSWORD, "ssl.ca-file": str(search.authority.file)}
    source = "id INT, a STRING, b STRING, price DECIMAL(8, 2), PRIMARY KEY (id) NOT ENFORCED"
    columns = "a STRING, b STRING, total DECIMAL(12, 2), n INT, ts TIMESTAMP(3), more ROW<tags ARRAY<INT>, f FLOAT>"
    script = f"""{table("t", source, {"topic": rig.source})}
        {table("totals", f"{columns}, PRIMARY KEY (a, b) NOT ENFORCED", sink)}
        INSERT INTO totals SELECT a, b, SUM(price), -1, TIMESTAMP '2026-04-10 09:00:00.5', ROW(ARRAY[1, -2], 0.1)
        FROM t GROUP BY a, b"""
    worker = rig.start("millrace", *rig.live(), "-e", script)
    sales = [{"id": 1, "a": "x_y", "b": "z", "price": 1.25}, {"id": 2, "a": "x", "b": "y_z", "price": 2}]
    rig.send(*[(json.dumps({"id": sale["id"]}), json.dumps(sale)) for sale in sales])
    eventually(lambda: set(search.documents(rig.sink)) == {"x\\_y_z", "x_y\\_z"})
    rig.send(('{"id":2}', None))
    eventually(lambda: len(search.documents(rig.sink)) == 1)
    query = {"bool": {"must": [{"term": {"total": 1.25}}, {"range": {"ts": {"gt": "2026-04-10T09:00:00.000Z"}}}]}}
    more = {"tags": [1, -2], "f": 0.1}
    assert search.documents(rig.sink, query) == {
        "x\\_y_z": {"a": "x_y", "b": "z", "total": 1.25, "n": -1, "ts": "2026-04-10T09:00:00.500Z", "more": more}
    }
    assert PASSWORD not in worker.log()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"index": "a-{k}"}, "a dynamic index is not supported"),
        ({"index": "a,b"}, "cannot name an index"),
        ({"hosts": "127.0.0.1:1"}, "starts with http://"),
        ({"hosts": "http://me:s3cret@127.0.0.1:1"}, "may hold no login"),
        ({"password": "s3cret"}, "either a user and a password"),
        ({"api-key": "s3cret\r\nHost: x"}, "'encoded' form"),
        ({"api-key": "it''s s3cret", "failure-handler": "ignore"}, "no row is ever dropped"),
        ({"ssl.ca-file": "ca.pem"}, "must start with https://"),
        ({"document-id.key-delimiter": "a"}, "must be punctuation"),
        ({"sink.bulk-flush.max-size": "much"}, "expected a size"),
    ],
)
def test_bad_options_are_refused_without_showing_a_secret(rig: Rig, options: dict[str, str], message: str) -> None:
    sink = options | {
        key: value
        for key, value in {"connector": "opensearch", "hosts": "http://127.0.0.1:1", "index": "i"}.items()
        if key not in options
    }
    script = f"""{table("u", "k STRING, PRIMARY KEY (k) NOT ENFORCED", sink)} INSERT INTO u SELECT k FROM t"""
    said = rig.call("millrace", *rig.live(), "-e", f"CREATE TABLE t (k STRING);\n{script}", status=2).stderr
    assert message in said
    assert "s3cret" not in said


def test_an_api_key_and_a_client_certificate_are_sent_and_never_logged(rig: Rig, search: SearchServer) -> None:
    authority = Authority(rig.directory)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_verify_locations(authority.file)
    tls.load_cert_chain(authority.issue("proxy"))
    tls.verify_mode = ssl.CERT_REQUIRED
    with contextlib.closing(Proxy(search, tls)) as front:
        front.api_key = key = "aWQ6czNjcmV0"
        flags = ["--search", front.url, "--ca-file", authority.file, "--search-api-key", key]
        fill(rig, *flags, status=1)
        worker = start(rig, *flags, "--certificate-file", authority.issue("client"))
        rig.send(row("a", "one"))
        search.await_texts(rig.sink, {"a": "one"})
        front.api_key = "another"
        rig.send(row("a", "two"))
        eventually(lambda: "401, check the user" in worker.log())
        front.api_key = key
        search.await_texts(rig.sink, {"a": "two"})
        assert key not in worker.log()


if IS_SECURED:

    def test_a_wrong_password_authority_or_host_name_is_refused(
        rig: Rig, search: SearchServer, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        right = dict(zip(search.flags()[::2], search.flags()[1::2], strict=True))
        for flag, value, message in (
            ("--search-password", "s3cret", "401, check the user"),
            ("--ca-file", Authority(tmp_path, "other").file, "certificate"),
            ("--search", search.url.replace("127.0.0.1", "localhost"), "no alternative certificate subject name"),
        ):
            said = fill(rig, *[part for pair in (right | {flag: value}).items() for part in pair], status=1)
            assert message in said
            assert "s3cret" not in said
            assert PASSWORD not in said


def test_reprocess_corrects_the_documents_of_a_range(rig: Rig, search: SearchServer) -> None:
    app = Revenue(rig, "search", *search.flags())
    app.sell(range(70))
    app.start("--bug")
    old = app.expected(range(70), bug=True)
    assert len(old) > 500

    def rows() -> dict[tuple[str, int], int]:
        found = search.documents(app.sink).values()
        return {(row["key"], app.minute(row["window_start"])): row["value"] for row in found}

    eventually(lambda: rows() == old)
    flags = ["--from", app.time(10), "--yes"]
    eventually(lambda: app.time(70).replace("+00:00", "") in app.call("reprocess", *flags))
    assert rows() == app.expected(range(10), bug=True) | app.expected(range(10, 70))
    assert "nothing needs to change" in app.call("reprocess", *flags)
