"""A provider binary, asked for plans over Terraform's plugin protocol."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
import msgpack

from .schemas import Json

UNKNOWN = msgpack.ExtType(0, b"\0")
ERROR = 1
SECONDS_FOR_A_PLAN = 10
MESSAGES: Any = grpc.protos("generate/plugin.proto")
HANDSHAKE = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
}


class PluginCrashError(Exception):
    """The provider panicked or hung. It has been started again."""


@dataclass
class Plan:
    values: dict[str, Json]
    replaced_by: set[str]
    is_legacy: bool = False
    """The type is built on the older SDK, which blurs null and zero and may overlook a difference."""


class Refusal(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        self.send_error(403)

    do_GET = do_PUT = do_CONNECT  # noqa: N815

    def do_POST(self) -> None:
        """The plan of a DynamoDB table looks for the table, and goes on only if it is told that there is none."""
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.answer({"__type": "ResourceNotFoundException"}, status=400)

    def answer(self, value: Json, status: int = 200) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def refusing_proxy() -> Iterator[str]:
    """Some plans call the cloud. This keeps them on loopback, and makes them fail at once."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def through(proxy: str) -> dict[str, str]:
    """The variables that send a provider's requests to the proxy."""
    return dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "AWS_ENDPOINT_URL_DYNAMODB"), proxy)


def encode(value: Json) -> Any:
    return MESSAGES.Value(msgpack=msgpack.packb(value))


def dotted(path: Any) -> str:
    return ".".join(step.attribute_name for step in path.steps if step.attribute_name)


class Plugin:
    def __init__(self, binary: Path, config: Json, proxy: str, trusted: Path | None = None) -> None:
        self.binary, self.config = binary, config
        self.home = TemporaryDirectory()
        # No variable is inherited, so the provider sees none of the user's credentials.
        self.environment = HANDSHAKE | through(proxy) | {"HOME": self.home.name}
        # The large providers spend most of their time collecting garbage.
        self.environment["GOGC"] = "600"
        if trusted:
            self.environment["SSL_CERT_FILE"] = str(trusted)
        self.last_refusal = ""
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self.binary], env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        assert self.process.stdout
        _, self.version, _, address, *_ = self.process.stdout.readline().split("|")
        options = [("grpc.default_authority", "localhost"), ("grpc.max_receive_message_length", -1)]
        self.channel = grpc.insecure_channel(f"unix:{address}", options)
        if self.config is not None:
            request = MESSAGES.ConfigureRequest(terraform_version="1.15.0", config=encode(self.config))
            method = "Configure" if self.version == "5" else "ConfigureProvider"
            response = MESSAGES.ConfigureResponse.FromString(self.call(method, request, seconds=120))
            if errors := [d.summary for d in response.diagnostics if d.severity == ERROR]:
                raise RuntimeError(f"{self.binary.name} refused its configuration: {errors}")

    def close(self) -> None:
        self.channel.close()
        self.process.kill()
        self.process.communicate()

    def call(self, method: str, request: Any, seconds: int) -> bytes:
        send: Any = self.channel.unary_unary(f"/tfplugin{self.version}.Provider/{method}")
        return bytes(send(request.SerializeToString(), timeout=seconds))

    def call_or_restart(self, method: str, request: Any) -> bytes:
        try:
            return self.call(method, request, SECONDS_FOR_A_PLAN)
        except grpc.RpcError as error:
            self.close()
            self.start()
            raise PluginCrashError(request.type_name) from error

    def validate(self, type_name: str, config: Json) -> list[tuple[str, str]]:
        """The path and the text of each error."""
        method = "ValidateResourceTypeConfig" if self.version == "5" else "ValidateResourceConfig"
        request = MESSAGES.ValidateRequest(type_name=type_name, config=encode(config))
        response = MESSAGES.ValidateResponse.FromString(self.call_or_restart(method, request))
        return [(dotted(d.attribute), f"{d.summary}\n{d.detail}") for d in response.diagnostics if d.severity == ERROR]

    def plan(self, type_name: str, prior: Json, proposed: Json, config: Json) -> Plan | None:
        """None when the provider refuses the values."""
        request = MESSAGES.PlanRequest(
            type_name=type_name, prior_state=encode(prior), proposed_new_state=encode(proposed), config=encode(config)
        )
        response = MESSAGES.PlanResponse.FromString(self.call_or_restart("PlanResourceChange", request))
        if errors := [f"{d.summary} {d.detail}" for d in response.diagnostics if d.severity == ERROR]:
            self.last_refusal = errors[0]
            return None
        paths = set(map(dotted, response.requires_replace))
        return Plan(msgpack.unpackb(response.planned_state.msgpack), paths, response.legacy_type_system)
