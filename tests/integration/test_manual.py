"""Runs the commands of the README and the manual, with this test's servers in place of the ones that they name."""

import contextlib
import os
import re
import shutil
import subprocess
import tty

import pytest

from conftest import PROGRAMS
from servers import ROOT, SERVERS, Broker, Process, eventually, free_port

PAGES = ["README.md", "CONTRIBUTING.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
ELSEWHERE = {
    "kafka-1:9093": "tests/cluster logs in over TLS",
    "--http-cert-file": "tests/app/http makes certificates and serves HTTPS",
    "cp -r starter": "tests/install copies the starter",
    "jq -c": "it needs jq",
    "unzip -p": "it needs unzip",
    "HOST:PORT": "tests/connectors/files reads such dumps",
}
# These commands may exit with status 1, because no worker has stopped at the record that they name. A wrong flag gives
# status 2, and still fails the test.
REFUSED = ["skip --brokers"]
ENDLESS = re.compile(r"\S+ run --|order_generator --brokers|outbox_relay --postgres")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.S | re.M)


def commands(block):
    joined = re.sub(r"\\\n|\n(?= )", " ", block)
    return [line for line in joined.splitlines() if not line.startswith("#")]


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    server = Broker(tmp_path_factory.mktemp("broker"))
    yield server
    server.kill()


class Terminal:
    """A directory like a checkout's or the starter's, with the programs on the PATH."""

    def __init__(self, rig, broker, postgres, cache, registry):
        self.rig, self.directory = rig, rig.directory
        names = {"orders": "orders_per_minute", "PROGRAM": "integration_program"}
        links = {"old/orders": "orders_per_minute", "new/orders": "orders_per_minute", "build/page_views": "page_views"}
        for link, program in (links | {f"bin/{name}": program for name, program in names.items()}).items():
            (self.directory / link).parent.mkdir(exist_ok=True)
            (self.directory / link).symlink_to(PROGRAMS / program)
        for link, path in {"build/bin": PROGRAMS, "examples": ROOT / "examples", "millrace": ROOT}.items():
            (self.directory / link).symlink_to(path)
        shutil.copy(ROOT / "starter/views.csv", self.directory)
        (self.directory / "token").write_text("secret")
        http = f"127.0.0.1:{free_port()}"
        self.places = {
            r"127\.0\.0\.1:9092|kafka:9092|\$B\b|(?<=--brokers )B\b": broker.address,
            r"(127\.0\.0\.1|0\.0\.0\.0|10\.0\.0\.7|\$POD_IP):8080": http,
            r"127\.0\.0\.1:6379": cache.address,
            r"(?<=--schema-registry )URL": registry.url,
            r"/run/secrets/|/var/lib/": "",
            r"counts-in-sql": "sql --job rows --source orders --on-bad-record skip --redis " + cache.address,
            r"PROGRAM schemas": "PROGRAM schemas --job avro --source totals --sink totals",
            r"^curl": "curl --noproxy '*' --fail",
            r"^redis-cli": f"redis-cli -u redis://{cache.address}",
            r"^createdb shop": "dropdb --if-exists shop && createdb shop",
            r"^sleep 10": "true",
            r" &$": "",
        }
        server = dict(part.split("=") for part in postgres.connection.split())
        self.environment = os.environ | {
            "PATH": f"{self.directory}/bin:{PROGRAMS}:{os.environ['PATH']}:{SERVERS}/bin",
            # State goes to $XDG_STATE_HOME/millrace, and in `directory` that name is a link to the checkout.
            "XDG_STATE_HOME": str(self.directory / "state-home"),
            "PGHOST": server["host"],
            "PGPORT": server["port"],
            "PGUSER": server["user"],
            "PGDATABASE": server["dbname"],
        }
        self.running = []

    def type(self, command):
        if any(part in command for part in ELSEWHERE):
            return None
        if own := re.search(r"(?:^|\s)\./run ([\w-]+)", command):
            assert (ROOT / f"scripts/commands/{own[1]}.sh").exists()
            return None
        for pattern, here in self.places.items():
            command = re.sub(pattern, here, command)
        options = {"cwd": self.directory, "env": self.environment}
        if ENDLESS.search(command):
            log = self.directory / f"{len(self.rig.processes)}.log"
            started = self.rig.own(Process(["bash", "-c", f"exec {command}"], log, **options))
            eventually(
                lambda: started.child.poll() is not None or re.search("is running|writing|publishing", started.log())
            )
            return self.running.append(started)

        def attempt():
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True, timeout=120, **options
            )
            assert done.returncode in ((0, 1) if any(part in command for part in REFUSED) else (0,)), (
                f"{command}\n{done.stderr}"
            )
            return done

        # A worker that is stopped while it joins its group stays a member until its session runs out.
        needs_empty_group = command.startswith(("orders reset", "old/orders state export"))
        asks = needs_empty_group or command.startswith(("curl", "psql shop -c 'TABLE", "orders reprocess"))
        return (eventually(attempt) if asks else attempt()).stdout

    def show(self, command: str) -> str:
        """Runs a command whose output is a terminal. Returns that output, or the error if the script is refused."""
        reader, writer = os.openpty()
        tty.setraw(writer)
        options = {"cwd": self.directory, "env": self.environment, "stdout": writer, "stderr": subprocess.PIPE}
        with subprocess.Popen(["bash", "-o", "pipefail", "-c", command], text=True, **options) as child:
            os.close(writer)
            output = b""
            with open(reader, "rb", buffering=0) as screen, contextlib.suppress(OSError):  # Its end is an error.
                while part := screen.read(4096):
                    output += part
            errors = child.stderr.read()
        assert child.returncode in (0, 2), errors
        return errors if child.returncode else output.decode()

    def stop_all(self):
        while self.running:
            started = self.running.pop()
            assert started.child.poll() is None, started.log()
            started.stop()


@pytest.fixture
def terminal(request, rig, broker, postgres, cache, registry):
    if re.search("outbox|sql-tutorial", request.node.name):  # Their `orders` have another form than the other pages'.
        broker = rig.own(Broker(rig.directory))
    in_checkout = set(ROOT.iterdir())
    made = Terminal(rig, broker, postgres, cache, registry)
    made.type("order_generator --output orders.jsonl --count 500")
    yield made
    assert set(ROOT.iterdir()) == in_checkout


# Commands that set up what a page assumes to exist already.
BEFORE = {
    "docs/failures.md": ["orders run --brokers $B --on-bad-record dead-letter --create-topics"],
    "docs/files.md": [
        "order_generator --output orders.jsonl.zst --count 500",
        "mkdir days && order_generator --output days/first.csv --count 500",
    ],
    "docs/moving-state.md": ["orders run --brokers $B --app-id orders --create-topics"],
    "docs/operations.md": ["orders run --brokers $B --app-id orders --create-topics"],
    "docs/reprocess.md": [
        "order_generator --count 500 --brokers $B --start $(date -u -d -1hour +%FT%TZ)",
        "orders run --brokers $B --app-id orders --create-topics",
    ],
    "docs/outbox.md": ["createdb shop"],
    "docs/schemas.md": [
        "PROGRAM run --job avro --source in --sink totals --brokers $B --schema-registry URL --create-topics"
    ],
    "docs/replay.md": ["order_generator --count 0 --brokers $B --topic minutes-redone --create-topics"],
}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_the_commands_run(terminal, page):
    terminal.type("order_generator --count 0 --brokers $B --create-topics")
    for block in ["\n".join(BEFORE.get(page, [])), *blocks(page, "sh")]:
        if page not in ("docs/tutorial.md", "docs/reprocess.md"):
            terminal.stop_all()
        for command in commands(block):
            terminal.type(command)
    terminal.stop_all()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_the_output_is_as_shown(terminal, page):
    for block in blocks(page, "console"):
        for shown in re.split(r"^\$ ", block, flags=re.M)[1:]:
            # A command goes on past a line that ends in a backslash or within double quotes.
            command, output = re.match(r'((?:"[^"]*"|\\\n|[^\n])*)\n(.*)', shown, re.S).groups()
            is_sql = re.match(r"(build/bin/)?millrace ", command)
            assert (terminal.show(command) if is_sql else terminal.type(command)) == output


@pytest.mark.parametrize(
    ("page", "language"),
    [("README.md", "cpp"), ("docs/tutorial.md", "cpp"), ("docs/kafka-streams.md", "cpp"), ("docs/install.md", "cmake")],
)
def test_quoted_code_is_that_of_a_program_which_is_built(page, language):
    paths = [
        *ROOT.glob("examples/*.cpp"),
        *ROOT.glob("starter/*.?pp"),
        ROOT / "tests/install/components/CMakeLists.txt",
    ]
    quotes = [block for block in blocks(page, language) if "FetchContent" not in block]
    assert quotes != []
    assert [quote for quote in quotes if not any(quote in path.read_text() for path in paths)] == []


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", (ROOT / page).read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (ROOT / page).parent / path if path else ROOT / page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page, path, anchor))
    assert broken == []


def test_send_writes_many_keyed_lines_and_a_tombstone(terminal):
    terminal.type("order_generator --count 0 --brokers $B --topic db.inventory --create-topics")
    change = '{"op":"c","after":{"id":&,"sku":"bolt","quantity":1},"ts_ms":1}'
    terminal.type(
        f"(seq 500 | sed 's/.*/&\\t{change}/'; printf '7\\tnull\\n') | millrace/run send db.inventory $B --keyed"
    )
    assert terminal.type("stock_levels replay --brokers $B --output levels=csv:-").splitlines()[-1] == "bolt,499"
