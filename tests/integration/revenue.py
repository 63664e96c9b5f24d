"""Drives correction_program, and works out independently what it should give."""

import json
import random
import time
import urllib.request
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from conftest import Rig
from servers import Process, free_port

MINUTE = 60_000
PARTITIONS = 3

# The revenue of each item in each minute, which is counted from the first.
Rows = dict[tuple[str, int], int]


@dataclass
class Sale:
    item: str
    cents: int
    at: int
    cancelled: bool = False


class Revenue:
    """An application whose sales begin two hours ago, and whose output topic is compacted."""

    def __init__(self, rig: Rig, job: str, *flags: object) -> None:
        self.rig, self.app_id, self.job, self.flags = rig, rig.name, job, flags
        self.sink = f"{rig.name}-rows"
        self.first = (int(time.time() * 1000) // MINUTE - 120) * MINUTE
        self.sales: list[Sale] = []
        self.address = f"127.0.0.1:{free_port()}"
        topic = NewTopic(self.sink, PARTITIONS, config={"cleanup.policy": "compact"})
        admin = AdminClient({"bootstrap.servers": rig.brokers})
        admin.create_topics([topic])[self.sink].result()

    def send(self, *sales: Sale) -> None:
        self.sales += sales
        for sale in sales:
            self.rig.producer.produce(self.rig.source, json.dumps(vars(sale)), sale.item, timestamp=sale.at)
        assert self.rig.producer.flush(60) == 0

    def sell(self, minutes: range) -> None:
        """Sends the sales of these minutes. The last one closes all earlier minutes, with and without the bug."""
        chance = random.Random(minutes.start)
        items = ["new", *(f"item-{number}" for number in range(12))]
        for minute in minutes:
            times = sorted(self.first + minute * MINUTE + chance.randrange(MINUTE) for _ in range(16))
            self.send(
                *[Sale(chance.choice(items), chance.randrange(1, 999), at, chance.random() < 0.3) for at in times]
            )
        self.send(Sale("last", 1, self.first + minutes.stop * MINUTE))

    def expected(self, minutes: range, bug: bool = False) -> Rows:
        rows: Counter[tuple[str, int]] = Counter()
        for sale in self.sales:
            minute = (sale.at - self.first) // MINUTE
            if minute in minutes and (sale.item != "new" if bug else not sale.cancelled):
                rows[sale.item, minute] += sale.cents
        return dict(rows)

    def time(self, minute: int) -> str:
        return datetime.fromtimestamp((self.first + minute * MINUTE) / 1000, UTC).isoformat()

    def minute(self, start: str | datetime) -> int:
        moment = datetime.fromisoformat(start) if isinstance(start, str) else start
        return (round(moment.timestamp() * 1000) - self.first) // MINUTE

    def command(self, name: str, *flags: object) -> list[object]:
        rig = self.rig
        place = ["--brokers", rig.brokers, "--app-id", self.app_id, "--state-dir", rig.directory / "state"]
        job = ["--job", self.job, "--source", rig.source, "--sink", self.sink, "--partitions", PARTITIONS]
        return ["correction_program", name, *place, *job, *self.flags, *flags]

    def start(self, *flags: object) -> Process:
        return self.rig.start(
            *self.command("run", "--create-topics", "--effects-from", "beginning", "--http", self.address, *flags)
        )

    def call(self, name: str, *flags: object, status: int = 0) -> str:
        done = self.rig.call(*self.command(name, *flags), status=status)
        return done.stderr + done.stdout

    def records(self, topic: str | None = None, isolation: str = "read_committed") -> list[Message]:
        consumer = Consumer(
            {
                "bootstrap.servers": self.rig.brokers,
                "group.id": "reader",
                "isolation.level": isolation,
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 10,
            }
        )
        consumer.assign([TopicPartition(topic or self.sink, each, OFFSET_BEGINNING) for each in range(PARTITIONS)])
        found, ended = [], set()
        while len(ended) < PARTITIONS:
            record = consumer.poll(60)
            if record.error():
                assert record.error().code() == KafkaError._PARTITION_EOF
                ended.add(record.partition())
            else:
                found.append(record)
        consumer.close()
        return found

    def latest(self) -> dict[str, Any]:
        values = {record.key().decode(): record.value() for record in self.records()}
        return {key: json.loads(value) for key, value in values.items() if value is not None}

    def topic_rows(self) -> Rows:
        return {(row["key"], self.minute(row["start"])): row["value"] for row in self.latest().values()}

    def stored_rows(self) -> Rows:
        client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            rows = json.load(client.open(f"http://{self.address}/stores/revenue"))["rows"]
        except OSError as error:
            raise AssertionError("the worker does not answer") from error
        windows = [window for row in rows for window in row["windows"] if window["final"]]
        return {(window["key"], self.minute(window["start"])): window["value"] for window in windows}
