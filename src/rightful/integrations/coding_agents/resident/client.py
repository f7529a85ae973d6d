"""The hook's side of a resident. Every hook imports this, so it imports nothing of the gate."""

import json
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rightful.core.errors import StorageFailure
from rightful.core.resources import RESIDENT_FOLDER
from rightful.integrations.coding_agents.replies import Reply
from rightful.integrations.coding_agents.resident import protocol

SWITCH = "RIGHTFUL_HOOK_RESIDENT"
"""Setting this variable to 0 makes a hook neither ask a resident nor start one."""
_SERVER = "rightful.integrations.coding_agents.resident.server"
_READY_SECONDS = 1


class Resident:
    """The resident for one store and one set of arguments, whether or not it is running."""

    def __init__(self, store: Path, words: list[str]) -> None:
        self._folder = store / RESIDENT_FOLDER
        self._words = words
        self._lock_file = self._folder / f"{protocol.file_stem(words)}.lock"
        self._socket_file = self._lock_file.with_suffix(".socket")

    @staticmethod
    def of_this_process(policy: Path, store: str | None) -> "Resident | None":
        """Give the resident that may answer for this process, if it was started as `hook-settings` starts a hook."""
        if sys.platform != "linux" or os.environ.get(SWITCH) == "0":
            return None
        # A resident is started with these flags, and in another folder.
        has_same_flags = sys.flags.ignore_environment and sys.flags.safe_path
        if not (has_same_flags and store and Path(store).is_absolute() and policy.is_absolute()):
            return None
        return Resident(Path(store), sys.argv[1:])

    def ask(self) -> Reply | None:
        """Have the resident answer the event on standard input. Return None, with that unread, if it does not take it.

        Raises:
            StorageFailure: It took the event, and ended without an answer.
        """
        with socket.socket(socket.AF_UNIX) as connection:
            try:
                is_sent = self._send_request(connection)
            except OSError:
                return None
            if not is_sent or not _is_taken(connection):
                return None
            answer = protocol.read_to_end(connection)
        if not answer:
            raise StorageFailure("storage", "The process that was answering ended early. Try the call again.")
        return Reply(*json.loads(answer))

    def start(self) -> None:
        """Start the resident, unless it is running. This never raises, and does not wait for it."""
        # Most hooks find a resident, and do without these.
        import fcntl
        import subprocess

        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with self._lock_file.open("ab") as lock, socket.socket(socket.AF_UNIX) as listener:
                # The resident inherits the lock, and so holds it for as long as it lives.
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._socket_file.unlink(missing_ok=True)
                with self._address() as address:
                    listener.bind(address)
                listener.listen()
                inherited = [lock.fileno(), listener.fileno()]
                subprocess.Popen(
                    [sys.executable, "-E", "-P", "-m", _SERVER, *map(str, inherited), self._socket_file, *self._words],
                    pass_fds=inherited,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,
                )

    def _send_request(self, connection: socket.socket) -> bool:
        """Connect and, if a resident of this user's is ready in time, send it the request."""
        connection.settimeout(_READY_SECONDS)
        with self._address() as address:
            connection.connect(address)
        if not protocol.is_same_user(connection) or connection.recv(1) != protocol.READY:
            return False
        connection.settimeout(None)

        umask = os.umask(0o077)  # It can be read only by setting it.
        os.umask(umask)
        request = protocol.Request(
            circumstances=protocol.circumstances(self._words), environment=dict(os.environ), umask=umask
        )
        with ExitStack() as opened:
            descriptors = protocol.Descriptors(
                lock=opened.enter_context(_opened(self._lock_file, os.O_WRONLY)),
                folder=opened.enter_context(_opened(Path(), os.O_PATH)),
                input=sys.stdin.fileno(),
                errors=sys.stderr.fileno(),
            )
            # Descriptors need a byte to travel with, and JSON may start with a space.
            socket.send_fds(connection, [b" "], descriptors)
        connection.sendall(json.dumps(request).encode())
        connection.shutdown(socket.SHUT_WR)
        return True

    @contextmanager
    def _address(self) -> Iterator[str]:
        """Give a short path to the socket, since an address may have 107 bytes at most."""
        with _opened(self._folder, os.O_PATH) as folder:
            yield f"/proc/self/fd/{folder}/{self._socket_file.name}"


def _is_taken(connection: socket.socket) -> bool:
    try:
        return connection.recv(1) == protocol.TAKEN
    except ConnectionResetError:  # It ended with the request unread.
        return False


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
