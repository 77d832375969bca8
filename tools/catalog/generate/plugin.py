"""A provider binary, asked for plans over Terraform's plugin protocol."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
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


class Refusal(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        self.send_error(403)

    do_GET = do_POST = do_PUT = do_CONNECT  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def refusing_proxy() -> Iterator[str]:
    """Some plans call the cloud. This keeps them on loopback, and makes them fail at once."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def encode(value: Json) -> Any:
    return MESSAGES.Value(msgpack=msgpack.packb(value))


class Plugin:
    def __init__(self, binary: Path, config: Json, proxy: str) -> None:
        self.binary, self.config = binary, config
        # No variable is inherited, so the provider sees none of the user's credentials.
        self.environment = HANDSHAKE | {"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy, "HOME": os.devnull}
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self.binary], env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        assert self.process.stdout
        _, self.version, _, address, *_ = self.process.stdout.readline().split("|")
        self.channel = grpc.insecure_channel(f"unix:{address}", [("grpc.default_authority", "localhost")])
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

    def plan(self, type_name: str, prior: Json, proposed: Json, config: Json) -> Plan | None:
        """None when the provider refuses the values."""
        request = MESSAGES.PlanRequest(
            type_name=type_name, prior_state=encode(prior), proposed_new_state=encode(proposed), config=encode(config)
        )
        try:
            response = MESSAGES.PlanResponse.FromString(self.call("PlanResourceChange", request, SECONDS_FOR_A_PLAN))
        except grpc.RpcError as error:
            self.close()
            self.start()
            raise PluginCrashError(type_name) from error
        if any(d.severity == ERROR for d in response.diagnostics):
            return None
        paths = {".".join(s.attribute_name for s in p.steps if s.attribute_name) for p in response.requires_replace}
        return Plan(msgpack.unpackb(response.planned_state.msgpack), paths)
