"""The reprocess command, and the removal of orphans after a reset."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from confluent_kafka import Producer
from psycopg import Connection

from conftest import Rig
from revenue import MINUTE, PARTITIONS, Revenue, Rows, Sale
from servers import Postgres, Process, Redis, eventually

COMPLETE = "the removal of orphans after the reset is complete"


class Minutes(Revenue):
    """Writes the revenue of each minute to a topic, a table, Redis and a store."""

    def __init__(self, rig: Rig, postgres: Postgres, cache: Redis) -> None:
        super().__init__(rig, "minutes", "--postgres", postgres.connection, "--redis", cache.address)
        self.postgres, self.cache = postgres, cache

    def table_rows(self) -> Rows:
        rows = self.postgres.sql(f'SELECT key, window_start, value FROM "{self.sink}"')
        return {(item, self.minute(start)): value for item, start, value in rows}

    def cached_rows(self) -> Rows:
        names = self.cache.client.keys(f"{self.sink}:*")
        parts = [name.split(":", 2) for name in names]
        values = [json.loads(value or '{"value":null}')["value"] for value in self.cache.client.mget(names)]
        return {(item, self.minute(start)): value for (_, item, start), value in zip(parts, values, strict=True)}

    def await_rows(self, expected: Rows, stored: Rows | None = None) -> None:
        def holds() -> bool:
            assert self.table_rows() == expected
            assert self.cached_rows() == expected
            assert self.topic_rows() == expected
            assert self.stored_rows() == (expected if stored is None else stored)
            return True

        eventually(holds)

    def run_with_bug(self, minutes: range) -> None:
        self.sell(minutes)
        worker = self.start("--bug")
        self.await_rows(self.expected(minutes, bug=True))
        assert worker.stop() == 0

    def await_closed(self, minute: int) -> None:
        """Waits until the workers have committed that all rows before this minute have been written."""
        until = self.time(minute).replace("+00:00", "")
        eventually(lambda: self.call("reprocess", "--from", self.time(0)).count(f" to {until}") == 4)


@pytest.fixture
def app(rig: Rig, postgres: Postgres, cache: Redis) -> Minutes:
    return Minutes(rig, postgres, cache)


# The command lists the topic and then the table, and later corrects them in the same order.
UNTIL_IT_READS_THE_TABLE = "ACCESS EXCLUSIVE"
UNTIL_IT_WRITES_THE_TABLE = "SHARE"


@contextmanager
def paused_reprocess(app: Minutes, lock: str, *flags: object) -> Iterator[tuple[Process, Connection[Any]]]:
    """Gives the command once it waits for a lock, and the session that has that lock until the block ends."""
    with app.postgres.connect() as session:
        session.execute(f'LOCK TABLE "{app.sink}", "{app.sink}_versions" IN {lock} MODE')
        command = app.rig.start(*app.command("reprocess", *flags))
        eventually(lambda: app.postgres.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        yield command, session


def test_a_range_is_corrected_beside_a_worker_although_the_command_is_killed(app: Minutes) -> None:
    app.run_with_bug(range(30))
    app.start()
    app.sell(range(30, 40))
    later = app.expected(range(30, 40))
    before = app.expected(range(30), bug=True) | later
    app.await_rows(before)
    app.await_closed(40)
    old, new = app.expected(range(10, 20), bug=True), app.expected(range(10, 20))
    changed = sum(key in old and old[key] != value for key, value in new.items())
    added, deleted = len(new.keys() - old.keys()), len(old.keys() - new.keys())
    assert min(changed, added, deleted) > 0
    records, announced = len(app.records()), len(app.records(f"{app.rig.source}-announced"))
    versions = f'SELECT key, version FROM "{app.sink}_versions"'
    old_versions = set(app.postgres.sql(versions))
    flags = ["--from", app.time(10), "--to", app.time(20)]

    shown = app.call("reprocess", *flags)
    assert shown.count(f"{changed} changed, {added} added, {deleted} deleted, {len(new) - changed - added} equal") == 4
    assert f"topic '{app.rig.source}-announced' is left as it is: it gets a stream of records" in shown
    assert shown.count("old: none") == shown.count("new: none") == 4 * 3
    assert shown.endswith("nothing has changed; to do this, add --yes\n")
    assert (len(app.records()), set(app.postgres.sql(versions))) == (records, old_versions)

    with paused_reprocess(app, UNTIL_IT_WRITES_THE_TABLE, *flags, "--yes") as (killed, _):
        killed.kill()
    assert f"topic '{app.sink}' has been corrected" in killed.log()
    assert app.table_rows() == before
    repeated = app.rig.start(*app.command("reprocess", *flags, "--yes"))
    app.sell(range(40, 45))
    assert repeated.child.wait(120) == 0
    newest = app.expected(range(40, 45))
    app.await_rows({key: value for key, value in before.items() if key not in old} | new | newest)
    assert len(app.records()) == records + changed + added + deleted + len(newest)
    assert len(set(app.postgres.sql(versions)) - old_versions) == changed + added + deleted + len(newest)
    eventually(lambda: len(app.records(f"{app.rig.source}-announced")) == announced + len(newest))
    assert "announced\n" not in killed.log() + repeated.log()
    assert app.call("reprocess", *flags, "--yes").endswith("nothing needs to change\n")

    # A correction can itself be corrected, and so undone.
    app.await_closed(45)
    app.call("reprocess", *flags, "--yes", "--bug")
    app.await_rows(before | newest)
    app.call("reprocess", "--from", app.time(0), "--yes")
    app.await_rows(app.expected(range(45)))


def test_a_kill_within_a_kafka_transaction_leaves_none_of_its_corrections(app: Minutes) -> None:
    app.run_with_bug(range(5))
    app.start()
    app.await_closed(5)
    flags = ["--from", app.time(0), "--yes"]
    # Before the command commits, it reads up to its own records. An open transaction before them makes it wait there.
    blocker = Producer({"bootstrap.servers": app.rig.brokers, "transactional.id": f"{app.app_id}-blocker"})
    blocker.init_transactions(60)
    with paused_reprocess(app, UNTIL_IT_READS_THE_TABLE, *flags) as (command, _):
        blocker.begin_transaction()
        for partition in range(PARTITIONS):
            blocker.produce(app.sink, "1", "blocker", partition=partition)
        assert blocker.flush(60) == 0
        written = len(app.records(isolation="read_uncommitted"))
    eventually(lambda: len(app.records(isolation="read_uncommitted")) > written)
    command.kill()
    assert f"topic '{app.sink}' has been corrected" not in command.log()
    blocker.abort_transaction(60)
    old, new = app.expected(range(5), bug=True), app.expected(range(5))
    assert app.topic_rows() == old

    app.call("reprocess", *flags)
    app.await_rows(new)
    assert len(app.records()) == len(old) + sum(old.get(key) != new.get(key) for key in old | new)


def test_a_row_that_is_written_after_the_listing_is_kept(app: Minutes) -> None:
    app.run_with_bug(range(5))
    app.start()
    app.await_closed(5)
    flags = ["--from", app.time(0), "--yes"]
    old, new = app.expected(range(5), bug=True), app.expected(range(5))
    changed = min(key for key in old.keys() & new.keys() if old[key] != new[key])
    vanished = min(old.keys() - new.keys())
    with paused_reprocess(app, UNTIL_IT_READS_THE_TABLE, *flags) as (command, _):
        for record in app.records():
            row = json.loads(record.value())
            if (row["key"], app.minute(row["start"])) in (changed, vanished):
                app.rig.producer.produce(app.sink, json.dumps(row | {"value": -1}), record.key(), record.partition())
        assert app.rig.producer.flush(60) == 0
    assert command.child.wait(120) == 0
    assert command.log().count(f"{len(old.keys() - new.keys())} deleted") == 4
    assert app.topic_rows() == new | {changed: -1, vanished: -1}

    # With the bug, the command would undo its corrections of the table.
    added = min(new.keys() - old.keys())
    with paused_reprocess(app, UNTIL_IT_WRITES_THE_TABLE, *flags, "--bug") as (command, session):
        for item, minute in (changed, added):
            row = (item, app.time(minute))
            session.execute(f'UPDATE "{app.sink}" SET value = -1 WHERE key = %s AND window_start = %s', row)
            session.execute(
                f"""UPDATE "{app.sink}_versions" SET version = version + 1000000
                    WHERE key::json->>'key' = %s AND (key::json->>'window_start')::timestamptz = %s""",
                row,
            )
    assert command.child.wait(120) == 0
    assert app.table_rows() == old | {changed: -1, added: -1}


def test_windows_in_processing_time_are_left(rig: Rig) -> None:
    app = Revenue(rig, "clock")
    app.send(Sale("a", 1, app.first, cancelled=True))
    app.start("--bug")
    eventually(app.latest)
    assert "its windows are in processing time" in app.call("reprocess", "--from", "1d", "--yes", status=1)
    assert [row["value"] for row in app.latest().values()] == [1]


def test_the_rows_of_others_are_left_alone(app: Minutes) -> None:
    app.run_with_bug(range(5))
    app.start()
    app.await_closed(5)
    start = app.time(2).replace("+00:00", ".000Z")
    stranger = json.dumps({"key": "stranger", "start": start, "value": 7})
    app.rig.producer.produce(app.sink, stranger, f"stranger@{start}", timestamp=app.first + 3 * MINUTE - 1)
    assert app.rig.producer.flush(60) == 0
    kept, unknown = sorted(app.expected(range(5), bug=True).keys() - app.expected(range(5)).keys())[:2]
    for (item, minute), application in [(kept, "another"), (unknown, None)]:
        app.postgres.sql(
            f"""UPDATE "{app.sink}_versions" SET application = %s, event_time = NULL
                WHERE key::json->>'key' = %s AND (key::json->>'window_start')::timestamptz = %s""",
            (application, item, app.time(minute)),
        )
    app.postgres.sql(
        f"""UPDATE "{app.sink}_versions" SET event_time = %s WHERE application = 'another'""", (app.first,)
    )
    right, old = app.expected(range(5)), app.expected(range(5), bug=True)

    shown = app.call("reprocess", "--from", app.time(0), "--yes")
    assert shown.count("1 more rows are left alone") == 3
    assert app.topic_rows() == right | {("stranger", 2): 7}
    assert app.table_rows() == right | {kept: old[kept], unknown: old[unknown]}
    app.call("reprocess", "--from", app.time(0), "--yes", "--sole-writer")
    assert app.topic_rows() == right
    assert app.table_rows() == right | {kept: old[kept]}


def test_the_early_result_of_an_open_window_stays(rig: Rig) -> None:
    app = Revenue(rig, "weeks")
    now = int(time.time() * 1000)
    app.send(Sale("old", 1, now - 30 * 24 * 60 * MINUTE, cancelled=True), Sale("open", 2, now))
    app.start("--bug")
    eventually(lambda: len(app.latest()) == 2)
    # This moves the watermark past the Kafka timestamp of the first early result.
    app.send(Sale("later", 3, int(time.time() * 1000)))
    eventually(lambda: len(app.latest()) == 3)
    eventually(lambda: "0 changed, 0 added, 1 deleted" in app.call("reprocess", "--from", "60d", "--yes"))
    assert sorted(row["key"] for row in app.latest().values()) == ["later", "open"]


@pytest.mark.parametrize(("bounds", "expected"), [((12, 90), (0, 5, 3)), ((0, 8), (0, 14, 7))])
def test_a_session_that_ends_elsewhere_is_replaced(
    rig: Rig, bounds: tuple[int, int], expected: tuple[int, int, int]
) -> None:
    app = Revenue(rig, "sessions")
    app.send(*[Sale("a", cents, app.first + at * MINUTE, at == 14) for at, cents in [(0, 1), (5, 2), (14, 4)]])
    app.send(Sale("last", 1, app.first + 100 * MINUTE))
    # In the second case, the corrected program is the one that counts the cancelled sale.
    old, new = (["--bug"], []) if expected[1] == 5 else ([], ["--bug"])
    app.start(*old)
    eventually(app.latest)
    flags = ["--from", app.time(bounds[0]), "--to", app.time(bounds[1]), "--yes", *new]
    eventually(lambda: "1 changed" in app.call("reprocess", *flags))
    sessions = [(app.minute(row["start"]), app.minute(row["end"]), row["value"]) for row in app.latest().values()]
    assert sessions == [expected]


def test_a_vanished_row_stays_if_its_key_leaves_out_the_window(rig: Rig) -> None:
    app = Revenue(rig, "latest")
    app.send(Sale("a", 1, app.first), Sale("a", 2, app.first + MINUTE, True), Sale("b", 4, app.first + MINUTE))
    app.send(Sale("last", 1, app.first + 2 * MINUTE))
    app.start("--bug")
    eventually(lambda: app.topic_rows() == {("a", 1): 2, ("b", 1): 4})
    flags = ["--from", app.time(1), "--yes"]
    eventually(lambda: "nothing shows that its keys name their windows" in app.call("reprocess", *flags, status=1))
    assert app.topic_rows() == {("a", 1): 2, ("b", 1): 4}
    app.call("reprocess", "--from", app.time(0), "--yes")
    assert app.topic_rows() == {("a", 0): 1, ("b", 1): 4}


def test_deleting_a_row_needs_consent_if_no_key_in_the_range_shows_its_window(rig: Rig) -> None:
    app = Revenue(rig, "latest")
    sales = [("a", 0, False), ("a", 1, True), ("b", 1, False), ("c", 2, False), ("last", 3, False)]
    app.send(*[Sale(item, 1, app.first + minute * MINUTE, cancelled) for item, minute, cancelled in sales])
    app.start("--bug")
    eventually(lambda: ("c", 2) in app.topic_rows())
    flags = ["--from", app.time(1), "--yes"]
    eventually(lambda: "its keys do not show their windows" in app.call("reprocess", *flags, status=1))
    assert app.topic_rows() == {("a", 1): 1, ("b", 1): 1, ("c", 2): 1}


def test_a_compacted_input_needs_consent(rig: Rig) -> None:
    rig.source = rig.create("compacted", {"cleanup.policy": "compact"})
    app = Revenue(rig, "sessions")
    app.send(Sale("a", 1, app.first, True), Sale("last", 1, app.first + 100 * MINUTE))
    app.start("--bug")
    eventually(app.latest)
    flags = ["--from", app.time(0), "--yes"]
    eventually(lambda: "is compacted" in app.call("reprocess", *flags, status=1))
    assert len(app.latest()) == 1
    app.call("reprocess", *flags, "--allow-partial")
    assert app.latest() == {}


def test_running_totals_need_a_reset_which_leaves_no_orphans(rig: Rig, postgres: Postgres) -> None:
    app = Revenue(rig, "totals", "--postgres", postgres.connection)
    app.send(Sale("a", 1, app.first), Sale("a", 2, app.first + 1, True), Sale("gone", 4, app.first + 2, True))

    def await_totals(expected: dict[str, int], others: dict[str, int]) -> None:
        eventually(lambda: dict(postgres.sql(f'SELECT key, value FROM "{app.sink}"')) == expected)
        eventually(lambda: app.latest() == expected | others)

    rig.producer.produce(app.sink, "9", "stranger")
    assert rig.producer.flush(60) == 0
    worker = app.start("--bug")
    await_totals({"a": 3, "gone": 4}, {"stranger": 9})
    refusal = app.call("reprocess", "--from", app.time(0), "--yes", status=1)
    assert refusal.count("To correct them, use reset") == 2
    assert worker.stop() == 0

    app.call("reset", "--yes", "--keep-orphans")
    worker = app.start()
    await_totals({"a": 1, "gone": 4}, {"stranger": 9})
    assert worker.stop() == 0
    assert f"topic '{app.sink}' has 1 rows that another program" in app.call("reset", "--yes", status=1)
    app.call("reset", "--yes", "--keep-unknown-rows")
    worker = rig.start(*app.command("run"))
    eventually(lambda: COMPLETE in worker.log())
    await_totals({"a": 1}, {"stranger": 9})
    assert "keeps 1 rows from before the reset" in worker.log()
    assert worker.stop() == 0
    app.call("reset", "--yes", "--sole-writer")
    app.start()
    await_totals({"a": 1}, {})


@pytest.mark.parametrize("first", [0, 10])
def test_a_reset_deletes_the_orphans_of_the_windows_that_it_reads_again(app: Minutes, first: int) -> None:
    app.run_with_bug(range(20))
    # The window in which the input begins again is withheld, and so keeps its rows.
    app.call("reset", "--yes", *(["--to", app.time(first - 1).replace(":00+", ":30+")] if first else []))
    worker = app.start()
    eventually(lambda: COMPLETE in worker.log())
    right = app.expected(range(first, 20))
    assert app.expected(range(first, 20), bug=True).keys() - right.keys()
    app.await_rows(app.expected(range(first), bug=True) | right, stored=right)


def test_a_reset_deletes_rows_that_reprocess_has_added(app: Minutes) -> None:
    app.run_with_bug(range(5))
    app.call("reprocess", "--from", app.time(0), "--yes")
    assert app.table_rows() == app.expected(range(5))
    app.call("reset", "--yes")
    worker = app.start("--bug")
    eventually(lambda: COMPLETE in worker.log())
    app.await_rows(app.expected(range(5), bug=True))


def test_a_changed_query_goes_on_under_a_new_revision(rig: Rig, postgres: Postgres) -> None:
    app = Revenue(rig, "sql")
    server = dict(part.split("=") for part in postgres.connection.split())
    script = f"""
        CREATE TABLE sales (item STRING, cents BIGINT, cancelled BOOLEAN, at TIMESTAMP_LTZ(3), WATERMARK FOR at AS at)
        WITH ('connector' = 'kafka', 'topic' = '{rig.source}', 'format' = 'json');
        CREATE TABLE visits (item STRING, window_start TIMESTAMP(3), window_end TIMESTAMP(3), cents BIGINT,
                             PRIMARY KEY (item, window_start, window_end) NOT ENFORCED)
        WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://127.0.0.1:{server["port"]}/postgres',
              'username' = 'test', 'table-name' = '{app.sink}');
        CREATE VIEW counted AS SELECT * FROM sales WHERE %s;
        INSERT INTO visits SELECT item, window_start, window_end, SUM(cents)
        FROM SESSION(TABLE counted PARTITION BY item, DESCRIPTOR(at), INTERVAL '10' MINUTE)
        GROUP BY item, window_start, window_end"""

    def command(name: str, condition: str, *flags: object) -> list[object]:
        place = ["--brokers", rig.brokers, "--app-id", rig.name, "--state-dir", rig.directory / "state"]
        return ["millrace", name, *place, "-e", script % condition, *flags]

    def totals() -> list[int]:
        return [cents for (cents,) in postgres.sql(f"""SELECT cents FROM "{app.sink}" WHERE item = 'a' ORDER BY 1""")]

    app.send(*[Sale("a", cents, app.first + at * MINUTE, at == 14) for at, cents in [(0, 1), (5, 2), (14, 4)]])
    app.send(Sale("last", 1, app.first + 100 * MINUTE))
    worker = rig.start(*command("run", "cents > 0"))
    eventually(lambda: totals() == [7])
    assert worker.stop() == 0
    assert "give a new --revision" in rig.call(*command("run", "NOT cancelled"), status=1).stderr
    worker = rig.start(*command("run", "NOT cancelled", "--revision", "two"))
    app.send(Sale("a", 8, app.first + 101 * MINUTE), Sale("last", 1, app.first + 119 * MINUTE))
    eventually(lambda: totals() == [7, 8])
    assert worker.stop() == 0
    assert "give a new --revision" in rig.call(*command("run", "cents > 1", "--revision", "two"), status=1).stderr

    reprocess = command("reprocess", "NOT cancelled", "--revision", "two", "--from", app.time(0), "--yes")
    assert "1 wrong sessions outside the range" in rig.call(*reprocess, "--to", app.time(10), status=1).stderr
    assert totals() == [7, 8]
    rig.call(*reprocess)
    assert totals() == [3, 8]


def test_reprocess_needs_a_range_and_an_application(app: Minutes) -> None:
    assert "needs --from" in app.call("reprocess", status=2)
    assert "must be before --to" in app.call("reprocess", "--from", "1h", "--to", "2h", status=2)
    assert app.app_id in app.call("reprocess", "--from", "1h", status=1)
