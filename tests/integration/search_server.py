"""A real Elasticsearch or OpenSearch on loopback, and a proxy through which a test disturbs the requests to it."""

import base64
import contextlib
import http.client
import http.server
import json
import os
import pwd
import shutil
import signal
import ssl
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from certificates import Authority
from servers import ROOT, HttpServer, eventually, free_port

PRODUCT = os.environ.get("MILLRACE_TEST_SEARCH", "elasticsearch")
# The build of OpenSearch has no security plugin.
IS_SECURED = PRODUCT == "elasticsearch"
# USER has only the privileges that the manual names.
USER, ADMINISTRATOR, PASSWORD = "writer", "administrator", "pass-w0rd"

Reply = tuple[int, bytes]


class SearchServer(HttpServer):
    """Elasticsearch demands TLS and a login. Neither server runs as root, so root runs it as nobody."""

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="millrace-search."))
        self.directory.chmod(0o755)
        script = ROOT / "tests/integration/copy_search_server.sh"
        subprocess.run(["bash", script, PRODUCT, self.directory], check=True)
        home = self.directory / "server"
        self.port = free_port()
        self.url = f"{'https' if IS_SECURED else 'http'}://127.0.0.1:{self.port}"
        self.authority = Authority(home / "config")
        prefix = "ES" if IS_SECURED else "OPENSEARCH"
        options: dict[str, Any] = {
            "cwd": home,
            "env": {
                "PATH": os.defpath,
                f"{prefix}_JAVA_HOME": self.directory / "java",
                f"{prefix}_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-UsePerfData",
                f"{prefix}_TMPDIR": home / "logs",
            },
        }
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (home / f"config/{PRODUCT}.yml").write_text(json.dumps(self.settings()))
        for file in (home / "config").iterdir():
            file.chmod(0o755)
        if IS_SECURED:
            rights = {"indices": [{"names": ["integration-*"], "privileges": ["manage", "read", "write"]}]}
            (home / "config/roles.yml").write_text(f"writer: {json.dumps(rights)}\n")
            for user, role in ((USER, "writer"), (ADMINISTRATOR, "superuser")):
                add_user = [home / "bin/elasticsearch-users", "useradd", user, "-p", PASSWORD, "-r", role]
                subprocess.run(add_user, check=True, **options)
        try:
            super().__init__([home / "bin" / PRODUCT], self.directory / "log", **options)
        except BaseException:
            shutil.rmtree(self.directory)
            raise

    def settings(self) -> dict[str, Any]:
        common = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": False,
            "http.max_content_length": "1mb",
        }
        if not IS_SECURED:
            return common
        # Elasticsearch needs the certificate and its key in two files.
        certificate = self.authority.issue("node")
        key = certificate.with_suffix(".key")
        public, begin, private = certificate.read_text().partition("-----BEGIN PRIVATE KEY")
        certificate.write_text(public)
        key.write_text(begin + private)
        return common | {
            "xpack.security.enabled": True,
            "xpack.security.http.ssl": {"enabled": True, "certificate": certificate.name, "key": key.name},
        }

    def is_serving(self) -> bool:
        try:
            return self.exchange("GET", "/_cluster/health?wait_for_status=yellow&timeout=5s")[0] == 200
        except OSError:
            return False

    def kill(self) -> None:
        """Kills the whole process group, since the server is a child of its launcher."""
        if self.child.poll() is None:
            os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()

    def remove(self) -> None:
        self.kill()
        shutil.rmtree(self.directory)

    def flags(self) -> list[str]:
        """The flags with which `integration_program` reaches the server."""
        login = ["--search-user", USER, "--search-password", PASSWORD, "--ca-file", str(self.authority.file)]
        return ["--search", self.url, *(login if IS_SECURED else [])]

    def exchange(self, method: str, path: str, body: bytes = b"") -> Reply:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)
        headers = {"Content-Type": "application/json"}
        if IS_SECURED:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.load_verify_locations(self.authority.file)
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=90, context=context)
            headers["Authorization"] = "Basic " + base64.b64encode(f"{ADMINISTRATOR}:{PASSWORD}".encode()).decode()
        with contextlib.closing(connection):
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def ask(self, method: str, path: str, body: Any = None) -> Any:
        status, answer = self.exchange(method, path, b"" if body is None else json.dumps(body).encode())
        assert status < 300, answer
        return json.loads(answer)

    def documents(self, index: str, query: Any = None) -> dict[str, Any]:
        """Returns what a search finds, by id."""
        self.ask("POST", f"/{index}/_refresh")
        found = self.ask("POST", f"/{index}/_search", {"size": 10_000, "query": query or {"match_all": {}}})
        return {hit["_id"]: hit["_source"] for hit in found["hits"]["hits"]}

    def await_texts(self, index: str, expected: dict[str, str]) -> None:
        """Waits until the index has exactly these ids, each with this `text`."""

        def holds() -> bool:
            assert {key: source["text"] for key, source in self.documents(index).items()} == expected
            return True

        eventually(holds)


class Proxy:
    """Passes requests on to the server, and adds the login.

    The bulk requests that write documents go to `on_bulk`. If that returns None, the connection is closed unanswered.
    If `api_key` is set, the proxy demands it. The server's build lacks the analyzers that it needs to store API keys.
    """

    def __init__(self, server: SearchServer, tls: ssl.SSLContext | None = None) -> None:
        self.server = server
        self.api_key: str | None = None
        self.on_bulk: Callable[[bytes], Reply | None] = self.pass_on
        self.on_other: Callable[[str, str, bytes], Reply] = server.exchange
        self.sizes: list[int] = []
        proxy = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                proxy.sizes.append(len(body))
                reply: Reply | None
                if proxy.api_key and self.headers["Authorization"] != f"ApiKey {proxy.api_key}":
                    reply = 401, json.dumps({"error": {"reason": self.headers["Authorization"]}}).encode()
                elif self.path.startswith("/_bulk"):
                    reply = proxy.on_bulk(body)
                else:
                    reply = proxy.on_other(self.command, self.path, body)
                if reply is None:
                    self.close_connection = True
                    return
                self.send_response_only(reply[0])
                self.send_header("Content-Length", str(len(reply[1])))
                self.end_headers()
                self.wfile.write(reply[1])

            do_POST = do_PUT = do_DELETE = do_GET

        self.listener = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.listener.socket = tls.wrap_socket(self.listener.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.listener.server_port}"
        threading.Thread(target=self.listener.serve_forever, daemon=True).start()

    def pass_on(self, body: bytes) -> Reply:
        return self.server.exchange("POST", "/_bulk", body)

    def close(self) -> None:
        self.listener.shutdown()
        self.listener.server_close()
