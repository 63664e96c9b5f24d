"""Processes that a test owns, on loopback."""

import os
import pwd
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import psycopg
import redis
from confluent_kafka import KafkaException, Producer

ROOT = Path(__file__).parents[2]
SERVERS = Path(os.environ["MILLRACE_TEST_SERVERS"])


def eventually(condition, seconds=90):
    """Returns what `condition` does once that is true. A failed assertion or connection counts as false."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            found = condition()
            assert found
            return found
        except (AssertionError, psycopg.Error, redis.RedisError, KafkaException):
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Process:
    def __init__(self, command, log, **options):
        self.command, self.path, self.options = [str(part) for part in command], log, options
        self.start()

    def start(self):
        with self.path.open("ab") as log:
            self.child = subprocess.Popen(self.command, stdout=log, stderr=log, start_new_session=True, **self.options)

    def log(self):
        return self.path.read_text(errors="replace")

    def kill(self):
        if self.child.poll() is None:
            self.child.kill()
            self.child.wait()

    def stop(self):
        self.child.terminate()
        return self.child.wait(60)


class Postgres(Process):
    """It will not run as root, so root runs it as nobody."""

    def __init__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="millrace-postgres."))
        options = {"cwd": self.directory}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        initdb = [
            SERVERS / "bin/initdb",
            "--no-sync",
            "--auth=trust",
            "--username=test",
            "--encoding=UTF8",
            "--no-locale",
            "data",
        ]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        port = free_port()
        self.connection = f"host=127.0.0.1 port={port} user=test dbname=postgres"
        command = [SERVERS / "bin/postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off"]
        super().__init__(command, self.directory / "log", **options)

    def start(self):
        super().start()
        eventually(lambda: self.sql("SELECT 1"))

    def kill(self):
        """All of its processes quit with no checkpoint, as in a crash."""
        if self.child.poll() is None:
            self.child.send_signal(signal.SIGQUIT)
            self.child.wait()

    def connect(self, **options):
        return psycopg.connect(self.connection, **options)

    def sql(self, statement, parameters=None):
        with self.connect() as session:
            cursor = session.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None


class Redis(Process):
    def __init__(self, directory, *flags):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self.client = redis.Redis("127.0.0.1", port, decode_responses=True)
        command = [
            SERVERS / "bin/redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            port,
            "--appendonly",
            "yes",
            "--appendfsync",
            "always",
            *flags,
        ]
        super().__init__(command, directory / "redis.log", cwd=directory)

    def start(self):
        super().start()
        eventually(self.client.ping)


class HttpServer(Process):
    """Its start waits until it answers, and shows its log if it does not."""

    def start(self) -> None:
        super().start()
        try:
            eventually(lambda: self.child.poll() is not None or self.is_serving(), 240)
            assert self.child.poll() is None
        except BaseException:
            self.kill()
            print(self.log())
            raise

    def is_serving(self) -> bool:
        raise NotImplementedError


class Apicurio(HttpServer):
    """A real schema registry. It is installed first, if need be."""

    def __init__(self, directory: Path) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
        script = ["bash", ROOT / "tests/integration/run_apicurio.sh"]
        subprocess.run(script, check=True)
        super().__init__([*script, port], directory / "apicurio.log", cwd=directory)

    def is_serving(self) -> bool:
        try:
            with urllib.request.urlopen(f"{self.url}/subjects", timeout=10):
                return True
        except OSError:
            return False


class Broker(Process):
    """One that may be killed."""

    def __init__(self, directory):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        command = ["bash", ROOT / "tests/support/run_kafka.sh", "broker", directory / "kafka", port, free_port()]
        super().__init__(command, directory / "kafka.log")

    def start(self):
        super().start()
        client = Producer({"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200})
        eventually(lambda: client.list_topics(timeout=1).brokers, 180)
