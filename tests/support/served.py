"""A server for tests: in this process without a socket, or on a port of loopback."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from fastapi.testclient import TestClient

from rightful.web.app import create_app
from rightful.web.service import Settings

ADMIN = "the-token-of-the-admin"
POLICY = """\
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}}
  close_account: ask
"""


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def policy(folder):
    (folder / "gate.yaml").write_text(POLICY)
    return folder / "gate.yaml"


def client(ledger, **settings):
    """It sends the admin's token, unless a request has other headers."""
    return TestClient(create_app(ledger, Settings(ADMIN, **settings)), "http://127.0.0.1:8700", headers=bearer(ADMIN))


@contextmanager
def listening(ledger, **settings):
    """The address of a running server."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings.setdefault("public_url", f"http://127.0.0.1:{listener.getsockname()[1]}")
        app = create_app(ledger, Settings(ADMIN, **settings))
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=3))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            while not server.started and thread.is_alive():
                time.sleep(0.01)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True  # A forced exit would leave the runtime's threads running.
            thread.join()
