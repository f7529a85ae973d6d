"""The hook inside a sandbox. It only passes an event on, so it imports nothing of the gate.

A request is the client's name on a line, and then the event. The reply is a JSON object, with the fields of a `Reply`.
Both travel as sequenced packets, since that is the one type of Unix socket that every sandbox with a gate may make.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from rightful.core.errors import StorageFailure
from rightful.core.resources import SANDBOX_FOLDER
from rightful.integrations.coding_agents.replies import Reply

if TYPE_CHECKING:
    import socket

HOOK_SOCKET = "hook.sock"
_PACKET_BYTES = 1 << 15


def send_message(connection: "socket.socket", message: bytes) -> None:
    """Send a message as packets that `receive_message` can take whole."""
    for start in range(0, len(message), _PACKET_BYTES):
        connection.send(message[start : start + _PACKET_BYTES])


def receive_message(connection: "socket.socket", *, limit: int | None = None) -> bytes:
    """Read packets until the other side has sent all, or more than `limit` bytes."""
    message = bytearray()
    while packet := connection.recv(_PACKET_BYTES):
        message += packet
        if limit is not None and len(message) > limit:
            break
    return bytes(message)


def is_in_sandbox() -> bool:
    """Say whether this process is in one of Rightful's sandboxes. A client may take variables from its hooks."""
    return Path(SANDBOX_FOLDER).is_dir()


def ask_outside(event: bytes, *, client: str | None) -> Reply:
    """Have the gate outside the sandbox answer an event.

    Raises:
        StorageFailure: No gate is served to this sandbox, or it did not answer.
    """
    import socket  # A hook outside a sandbox does without it.

    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
            connection.connect(f"{SANDBOX_FOLDER}/{HOOK_SOCKET}")
            send_message(connection, f"{client or ''}\n".encode() + event)
            connection.shutdown(socket.SHUT_WR)
            return Reply(**json.loads(receive_message(connection)))
    except (OSError, ValueError):
        fix = "Start it by `rightful sandbox --policy FILE -- COMMAND`."
        raise StorageFailure("no-gate", f"No gate answers in this sandbox. {fix}") from None
