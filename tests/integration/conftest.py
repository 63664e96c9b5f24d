import os
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import SchemaRegistryClient

from registry import Registry
from search_server import SearchServer
from servers import Postgres, Process, Redis, eventually

PROGRAMS = Path(os.environ["MILLRACE_TEST_PROGRAMS"])


class Rig:
    """One test's topics and programs. `source`, `sink` and a backfill's copy of it exist, with one partition."""

    def __init__(self, directory):
        self.directory = directory
        self.brokers = os.environ["MILLRACE_TEST_BROKERS"]
        self.name = f"integration-{uuid.uuid4().hex[:10]}"
        self.processes = []
        self.producer = Producer({"bootstrap.servers": self.brokers, "enable.idempotence": True})
        self.source, self.sink = f"{self.name}-in", f"{self.name}-out"
        admin = AdminClient({"bootstrap.servers": self.brokers})
        for made in admin.create_topics(
            [NewTopic(self.source, 1), NewTopic(self.sink, 1), NewTopic(f"{self.sink}-copy", 1)]
        ).values():
            made.result()

    def create(self, name: str, config: dict[str, str]) -> str:
        """Makes one more topic, and returns its whole name."""
        topic = f"{self.name}-{name}"
        admin = AdminClient({"bootstrap.servers": self.brokers})
        admin.create_topics([NewTopic(topic, 1, config=config)])[topic].result()
        return topic

    def own(self, process):
        self.processes.append(process)
        return process

    def start(self, program, *flags):
        return self.own(Process([PROGRAMS / program, *flags], self.directory / f"{len(self.processes)}.log"))

    def call(self, program, *flags, status=0):
        done = subprocess.run([PROGRAMS / program, *map(str, flags)], capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    def job(self, name):
        return ["--job", name, "--source", self.source, "--sink", self.sink]

    def live(self, state="state"):
        return [
            "run",
            "--brokers",
            self.brokers,
            "--app-id",
            self.name,
            "--state-dir",
            self.directory / state,
            "--instance-id",
            "only",
        ]

    def backfill(self):
        return [
            "replay",
            "--brokers",
            self.brokers,
            "--output",
            f"{self.sink}=kafka:{self.sink}-copy",
        ]

    def send(self, *records):
        for key, value, *headers in records:
            self.producer.produce(self.source, key=key, value=value, headers=headers[0] if headers else None)
        assert self.producer.flush(60) == 0

    def read(self, count, topic=None):
        """Waits until it has at least so many."""
        consumer = Consumer(
            {
                "bootstrap.servers": self.brokers,
                "group.id": "reader",
                "enable.auto.commit": False,
                "fetch.wait.max.ms": 20,
            }
        )
        consumer.assign([TopicPartition(topic or self.sink, 0, OFFSET_BEGINNING)])
        records = []

        def enough():
            records.extend(record for record in consumer.consume(10_000, 0.1) if not record.error())
            return len(records) >= count

        try:
            eventually(enough)
        finally:
            consumer.close()
        return records


@pytest.fixture
def rig(tmp_path):
    made = Rig(tmp_path)
    yield made
    for process in made.processes:
        process.kill()
        print(process.command[0], process.log()[-3000:])


@pytest.fixture
def registry():
    made = Registry()
    yield made
    made.close()


@pytest.fixture
def confluent(registry):
    return SchemaRegistryClient({"url": registry.url})


@pytest.fixture(scope="module")
def postgres():
    server = Postgres()
    yield server
    server.kill()
    shutil.rmtree(server.directory)


@pytest.fixture(scope="module")
def search() -> Iterator[SearchServer]:
    server = SearchServer()
    yield server
    server.remove()


@pytest.fixture
def cache(rig):
    return rig.own(Redis(rig.directory))
