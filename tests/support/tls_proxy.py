"""nginx on loopback, set up as the manual says, with a certificate that is made for it."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.postgres import free_port

HOST = "rightful.test"
"""The name that clients use. It is never looked up: they are told to connect to loopback."""

_MANUAL = Path(__file__).parents[2] / "docs" / "guides" / "operate.md"
# One process, which writes only in its folder. It calls from 127.0.0.2, since uvicorn treats 127.0.0.1 as special,
# and a proxy in a container or on another machine must work too.
_CONFIGURATION = """\
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temporary;
    proxy_temp_path temporary;
    fastcgi_temp_path temporary;
    scgi_temp_path temporary;
    uwsgi_temp_path temporary;
    proxy_bind 127.0.0.2;
    {server}
}}
"""


@dataclass(frozen=True)
class TlsProxy:
    """A running proxy."""

    port: int
    certificate: Path

    @property
    def address(self):
        return f"https://{HOST}:{self.port}"

    def client(self):
        """Return a client that trusts only this proxy's certificate, and that follows no redirect."""

        def name_the_host(request):
            request.headers["Host"] = f"{HOST}:{self.port}"
            request.extensions["sni_hostname"] = HOST

        return httpx.Client(
            base_url=f"https://127.0.0.1:{self.port}",
            verify=ssl.create_default_context(cafile=self.certificate),
            event_hooks={"request": [name_the_host]},
            trust_env=False,
            timeout=120,
        )


@contextmanager
def tls_proxy(upstream):
    """Run nginx in front of the server at the address `upstream`."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        pytest.skip("nginx is not installed: see .ci/run")
    with TemporaryDirectory() as name:
        folder = Path(name)
        port = free_port()
        _write_certificate(folder)
        server = _server_of_the_manual(port=port, folder=folder, upstream=upstream)
        (folder / "nginx.conf").write_text(_CONFIGURATION.format(server=server))
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                _wait_until_listening(process, port)
                yield TlsProxy(port, folder / "certificate.pem")
            finally:
                process.kill()


def _server_of_the_manual(*, port, folder, upstream):
    """Return the manual's `server` block, with the test's own addresses and files."""
    (block,) = re.findall(r"^```nginx\n(.*?)^```", _MANUAL.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    replacements = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "rightful.example.com": HOST,
        "/etc/ssl/rightful": str(folder),
        "http://127.0.0.1:8719": upstream,
    }
    for documented, ours in replacements.items():
        assert documented in block
        block = block.replace(documented, ours)
    return block


def _write_certificate(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), critical=False)
    pem = serialization.Encoding.PEM
    (folder / "certificate.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "key.pem").write_bytes(private)


def _wait_until_listening(process, port):
    while process.poll() is None:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            time.sleep(0.01)
        else:
            return
    pytest.fail("nginx did not start. Its reason is on standard error.")
