"""Where a resident listens, and what it and a hook say to each other.

    resident: READY
    hook:     a `Request` as JSON, with its `Descriptors`
    resident: TAKEN, and then a `Reply` as JSON. To decline, it hangs up instead.

Until TAKEN, nothing has been read or decided, so the hook can still answer alone. After it, the hook must not.
"""

import json
import os
import socket
import struct
import sys
import zlib
from typing import NamedTuple, TypedDict

READY = b"?"
TAKEN = b"!"
_CREDENTIALS = struct.Struct("iII")  # Linux's `struct ucred`: a process, its user and its group.


class Request(TypedDict):
    """What a hook sends besides its descriptors."""

    circumstances: str
    environment: dict[str, str]
    umask: int


class Descriptors(NamedTuple):
    """The open files that a hook sends."""

    lock: int
    """The resident's lock file, opened for writing. A process that may only read the store cannot send that, though
    it may be able to connect. So the resident writes for nobody who could not have written the store themselves."""
    folder: int
    input: int
    errors: int


def file_stem(words: list[str]) -> str:
    """Name the socket and the lock file for a hook with these arguments. Each client's hook has its own resident."""
    return f"{zlib.crc32(json.dumps(words).encode()):08x}"


def circumstances(words: list[str]) -> str:
    """Describe all that a resident's child cannot take on from a hook, and that must therefore be the same in both."""
    views = [os.stat(f"/proc/self/{name}") for name in ("root", "ns/mnt", "ns/user")]  # noqa: PTH116
    return json.dumps(
        [
            words,
            [sys.executable, sys.path, __file__, sys.getfilesystemencoding()],
            [os.geteuid(), os.getegid(), sorted(os.getgroups())],
            [(view.st_dev, view.st_ino) for view in views],
        ]
    )


def is_same_user(connection: socket.socket) -> bool:
    """Say whether the process at the other end is this user's."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    _, user, _ = _CREDENTIALS.unpack(credentials)
    return bool(user == os.geteuid())


def read_to_end(connection: socket.socket) -> bytes:
    """Read all that the other end still has to say."""
    with connection.makefile("rb") as stream:
        return stream.read()
