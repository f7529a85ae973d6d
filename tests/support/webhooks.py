"""A webhook on a port of loopback, which keeps what it is sent."""

import json
import queue
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

PATIENCE = 60


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict
    time: float
    data: bytes


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        webhook = self.server.webhook
        size = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(size)
        if not size or len(data) < size:
            return  # The sender was killed.
        received = Received(self.path, dict(self.headers), json.loads(data), time.time(), data)
        webhook.received.append(received)
        webhook.arrivals.put(received)
        status, headers, body = webhook.answer(received)
        with suppress(OSError):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Webhook:
    """It has its port from the start, and refuses connections until `listen`. Set `answer` to change its replies."""

    def __init__(self):
        self.received = []
        self.arrivals = queue.SimpleQueue()
        self.answer = lambda received: (200, {}, b"")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.webhook = self
        self._server.request_queue_size = socket.SOMAXCONN
        self._server.handle_error = lambda *_: None
        self._server.socket.bind(("127.0.0.1", 0))
        self._is_listening = False
        self.url = f"http://127.0.0.1:{self._server.socket.getsockname()[1]}/alarms"

    def listen(self):
        self._server.server_activate()
        self._is_listening = True
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def next(self):
        return self.arrivals.get(timeout=PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._is_listening:
            self._server.shutdown()
        self._server.server_close()
