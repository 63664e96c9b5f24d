"""A stand-in for a Schema Registry: the routes that millrace and Confluent's Python client use.

Subjects are BACKWARD compatible, which Apache's library judges for Avro without references. Other schemas always pass.
It answers as Confluent's server does, and serves what Apicurio's lacks: GUIDs, normalizing, TLS, logins and outages.
"""

import base64
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import avro.schema
from avro.compatibility import ReaderWriterCompatibilityChecker
from google.protobuf.descriptor_pb2 import FileDescriptorProto


def refusal(code, message):
    return int(str(code)[:3]), {"error_code": code, "message": message}


def normal_form(schema: dict[str, Any]) -> dict[str, Any]:
    """A normalized Protobuf file is kept as text, so its descriptor has each map's entry after the other messages."""
    if schema["schemaType"] != "PROTOBUF":
        return schema
    file = FileDescriptorProto.FromString(base64.b64decode(schema["schema"]))
    messages = list(file.message_type)
    for message in messages:
        message.nested_type.sort(key=lambda nested: nested.options.map_entry)
        messages.extend(message.nested_type)
        for field in message.field:
            field.ClearField("json_name")
    return schema | {"schema": base64.b64encode(file.SerializeToString()).decode()}


class Registry:
    def __init__(self, tls=None, authorization=None):
        self.schemas = []
        self.subjects = {}
        self.requests = []
        self.away = False
        lock = threading.Lock()
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                posted = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                path = [unquote(part) for part in urlsplit(self.path).path.strip("/").split("/")]
                query = parse_qs(urlsplit(self.path).query.lower())
                with lock:
                    registry.requests.append("/".join(path))
                    if registry.away:
                        status, body = refusal(50301, "Away")
                    elif authorization not in (None, self.headers.get("Authorization")):
                        status, body = refusal(401, "Unauthorized")
                    else:
                        status, body = registry.answer(path, json.loads(posted) if posted else None, query)
                text = json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def described(self, number, subject=None):
        found = {**self.schemas[number - 1], "id": number, "guid": str(uuid.UUID(int=number))}
        if found["schemaType"] == "AVRO":
            del found["schemaType"]
        return {**found, "subject": subject, "version": self.subjects[subject].index(number) + 1} if subject else found

    def faults(self, subject, schema):
        if subject not in self.subjects or schema["schemaType"] != "AVRO" or schema["references"]:
            return []
        older = avro.schema.parse(self.schemas[self.subjects[subject][-1] - 1]["schema"])
        result = ReaderWriterCompatibilityChecker().get_compatibility(avro.schema.parse(schema["schema"]), older)
        return [f"{kind.name}: {', '.join(result.messages)}" for kind in result.incompatibilities]

    def answer(self, path, posted, query):
        schema = posted and {
            "schemaType": posted.get("schemaType") or "AVRO",
            "schema": posted["schema"],
            "references": posted.get("references") or [],
        }
        if schema and query.get("normalize") == ["true"]:
            schema = normal_form(schema)
        match path:
            case ["schemas", "ids" | "guids" as kind, name]:
                number = int(name) if kind == "ids" else uuid.UUID(name).int
                return (200, self.described(number)) if 0 < number <= len(self.schemas) else refusal(40403, "No schema")
            case ["subjects", subject, "versions"] if schema:
                if faults := self.faults(subject, schema):
                    return refusal(409, f"Schema being registered is incompatible with an earlier schema: {faults}")
                if schema not in self.schemas:
                    self.schemas.append(schema)
                number = self.schemas.index(schema) + 1
                if number not in self.subjects.setdefault(subject, []):
                    self.subjects[subject].append(number)
                return 200, self.described(number, subject)
            case ["subjects", subject, *_] | ["compatibility", "subjects", subject, *_] if subject not in self.subjects:
                return refusal(40401, "No subject")
            case ["subjects", subject]:
                held = [number for number in self.subjects[subject] if self.schemas[number - 1] == schema]
                return (200, self.described(held[0], subject)) if held else refusal(40403, "No schema")
            case ["subjects", subject, "versions", version]:
                if version != "latest" and not 0 < int(version) <= len(self.subjects[subject]):
                    return refusal(40402, "No version")
                return 200, self.described(
                    self.subjects[subject][-1 if version == "latest" else int(version) - 1], subject
                )
            case ["compatibility", "subjects", subject, "versions"]:
                faults = self.faults(subject, schema)
                return 200, {"is_compatible": not faults, "messages": faults}
        return refusal(404, "HTTP 404 Not Found")
