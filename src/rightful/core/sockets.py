"""The socket on which a server listens."""

import socket
from pathlib import Path
from typing import Final

from rightful.core.errors import StorageFailure

HTTP_PARSER: Final = "h11"
"""uvicorn would take httptools if it were installed. That is faster, but it takes headers of any size from a stranger,
and drops the body of a request that offers to upgrade to HTTP/2."""
_BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """Open a socket here and not in uvicorn, so that its port is known, and a failure is one of our errors."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        message = f"Cannot listen on {host} port {port}: {error.strerror}. Choose another with --port."
        raise StorageFailure("cannot-listen", message) from None
    # Otherwise each reply waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen_at(path: Path) -> socket.socket:
    """Open a Unix socket. Whoever may enter its folder may connect."""
    return socket.create_server(str(path), family=socket.AF_UNIX, backlog=_BACKLOG)
