"""A stand-in for Azure on loopback. It signs anybody in, which is all that azurerm needs in order to plan."""

import base64
import json
import ssl
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

from .plugin import Refusal
from .schemas import Json

NOBODY = "00000000-0000-0000-0000-000000000000"


class SignIn(Refusal):
    def do_GET(self) -> None:  # noqa: N802
        if self.path.partition("?")[0].endswith("/providers"):
            return self.answer({"value": []})
        if not self.path.startswith("/metadata/endpoints"):
            return self.send_error(403)
        here = f"https://{self.headers['Host']}"
        sign_in = {"loginEndpoint": here, "audiences": [here], "tenant": "common", "identityProvider": "AAD"}
        suffixes = dict.fromkeys(("storage", "keyVaultDns", "mhsmDns"), "invalid")
        cloud = {"name": "AzureCloud", "resourceManager": here, "microsoftGraphResourceId": here}
        self.answer(cloud | {"authentication": sign_in, "suffixes": suffixes})

    def do_POST(self) -> None:  # noqa: N802
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.endswith("/token"):
            return self.send_error(403)
        claims = base64.urlsafe_b64encode(json.dumps(dict.fromkeys(("oid", "tid", "appid"), NOBODY)).encode())
        self.answer(
            {"access_token": f"e30.{claims.decode().rstrip('=')}.", "token_type": "Bearer", "expires_in": 86400}
        )


@contextmanager
def stand_in() -> Iterator[tuple[dict[str, Json], Path]]:
    """The provider's settings, and the certificate that it has to trust."""
    with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), SignIn) as server:
        command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=loopback"
        subprocess.run(
            [*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True, capture_output=True
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(Path(folder, "certificate"), Path(folder, "key"))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings: dict[str, Json] = dict.fromkeys(
            ("subscription_id", "tenant_id", "client_id", "client_secret"), NOBODY
        )
        settings |= {"metadata_host": f"127.0.0.1:{server.server_port}", "resource_provider_registrations": "none"}
        yield settings | {"use_cli": False, "use_msi": False}, Path(folder, "certificate")
        server.shutdown()
