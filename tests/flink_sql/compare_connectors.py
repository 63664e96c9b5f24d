"""Has each engine read what the other has written to Kafka or to PostgreSQL.

The right answer is what Flink reads from its own writes.
"""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic
from registry import Registry
from servers import Broker, Postgres

from answers import Failure, Row, comparable, difference_of_rows
from cases import Case, marked, sections_in, statements_in, with_tables
from flink import Flink, Result
from millrace import Millrace
from report import Outcome, Report

TOPIC = re.compile(r"'topic(?:-pattern)?' = '(.+?)'")
DATABASE_TABLE = re.compile(r"'table-name' = '([\w-]+)'")
ONE_WAY = "-- only Flink writes\n"
POSTGRESQL = re.compile(r"-- columns in PostgreSQL: (.*)")


class Servers:
    def __init__(self, broker: Broker, registry: Registry, postgres: Postgres) -> None:
        self.broker, self.registry, self.postgres = broker, registry, postgres
        self.admin = AdminClient({"bootstrap.servers": broker.address, "log_level": 0})
        self.numbers = count()

    def connected(self, statements: list[str]) -> list[str]:
        """Gives a script the servers' addresses, and topics and tables that no other script has written."""
        number = next(self.numbers)
        database = dict(setting.split("=") for setting in self.postgres.connection.split())
        url = f"jdbc:postgresql://{database['host']}:{database['port']}/{database['dbname']}"
        login = f"'url' = '{url}', 'username' = '{database['user']}', 'password' = 'unused'"
        script = "\0".join(statements).replace("'REGISTRY'", f"'{self.registry.url}'")
        script = DATABASE_TABLE.sub(rf"'table-name' = '\1_{number}', {login}", script)
        script = TOPIC.sub(lambda option: re.sub(r";|'$", rf"-{number}\g<0>", option[0]), script)
        script = TOPIC.sub(rf"\g<0>, 'properties.bootstrap.servers' = '{self.broker.address}'", script)
        for topic in set(re.findall(r"'topic' = '([\w-]+)'", script)):
            self.admin.create_topics([NewTopic(topic, 3, config={"retention.ms": "-1"})])[topic].result()
        return script.split("\0")


@contextmanager
def running_servers() -> Iterator[Servers]:
    with tempfile.TemporaryDirectory() as directory, closing(Registry()) as registry, ExitStack() as stack:
        broker = Broker(Path(directory))
        stack.callback(broker.kill)
        postgres = Postgres()
        stack.callback(shutil.rmtree, postgres.directory)
        stack.callback(postgres.kill)
        yield Servers(broker, registry, postgres)


def bounded(statements: list[str]) -> list[str]:
    """Has Flink stop at the end of each topic, as a replay does."""
    return [TOPIC.sub(r"\g<0>, 'scan.bounded.mode' = 'latest-offset'", statement) for statement in statements]


def for_reading(statements: list[str]) -> list[str]:
    """Returns the query, and the tables that it names."""
    *others, query = statements
    words = re.findall(r"\w+", query)
    return [*(each for each in others if each.startswith("CREATE") and each.split()[2] in words), query]


def publishing(statements: list[str]) -> list[str]:
    """Returns the flags that make a replay write to the servers. A read model has its table's name."""
    flags = ["--input-complete"]
    for statement in statements:
        if topic := TOPIC.search(statement):
            flags += ["--output", f"{topic[1]}=kafka:{topic[1]}"]
        if DATABASE_TABLE.search(statement):
            flags += ["--fill", statement.split()[2]]
    return flags


def outcome_of(wanted: Result | Failure, read: Callable[[Result], list[Row] | Failure]) -> tuple[Outcome, str]:
    if isinstance(wanted, Failure) or not wanted.rows:
        return "empty", f"Flink gives no rows, so this case proves nothing: {wanted}"
    found = read(wanted)
    if isinstance(found, Failure):
        return "refused" if found.is_refusal else "fails", found.message
    difference = difference_of_rows(wanted.rows, found)
    return "differs" if difference else "agrees", difference


def compare_case(case: Case, text: str, servers: Servers, flink: Flink, millrace: Millrace, report: Report) -> None:
    written_by_flink = servers.connected(case.statements)
    # millrace creates its table in the database, and Flink does not.
    if columns := POSTGRESQL.search(text):
        servers.postgres.sql(f"CREATE TABLE {DATABASE_TABLE.findall(' '.join(written_by_flink))[0]} ({columns[1]})")
    wanted = flink.answer_afresh(bounded(written_by_flink))

    def judge(direction: str, read: Callable[[Result], list[Row] | Failure], listed: str | None) -> None:
        report.judge("connectors", f"{case.name}, {direction}", partial(outcome_of, wanted, read), listed)

    def read_by_millrace(reference: Result) -> list[Row] | Failure:
        lines = millrace.replay(for_reading(written_by_flink))
        return lines if isinstance(lines, Failure) else [comparable(line, reference.type) for line in lines]

    def written_by_millrace(_: Result) -> list[Row] | Failure:
        statements = servers.connected(case.statements)
        if isinstance(failure := millrace.replay(statements[:-1], *publishing(statements)), Failure):
            return failure
        found = flink.answer_afresh(bounded(for_reading(statements)))
        return Failure(f"Flink cannot read it: {found.message}") if isinstance(found, Failure) else found.rows

    # A listed difference concerns millrace's writing, if it writes at all.
    if not columns:
        judge("read by millrace", read_by_millrace, case.listed if ONE_WAY in text else None)
    if ONE_WAY not in text:
        judge("written by millrace", written_by_millrace, case.listed)


def compare_connectors(flink: Flink, millrace: Millrace, only: str, report: Report) -> None:
    chosen = [(name, text) for name, text in sections_in("connectors") if only in name]
    if not chosen:
        return
    with running_servers() as servers:
        for name, text in chosen:
            case = marked(Case(name, with_tables(statements_in(text))), text)
            compare_case(case, text, servers, flink, millrace, report)
