"""The resident itself. It ends when it has been idle, when its socket is gone, and when its code or policy changes."""

import fcntl
import gc
import json
import os
import select
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from rightful.integrations.coding_agents import hook, process
from rightful.integrations.coding_agents.replies import Reply, failure_of
from rightful.integrations.coding_agents.resident import protocol
from rightful.ledger.session import Session

_IDLE_SECONDS = 600
_LOOK_SECONDS = 2
"""How often an idle resident looks whether its socket is still there."""


class Server:
    """Forks a child for each hook that connects."""

    def __init__(self, *, lock: int, listener: socket.socket, socket_file: Path, words: list[str]) -> None:
        arguments = process.usual_arguments(words)
        assert arguments, "only a hook with the usual arguments starts a resident"
        self._deadline: int = arguments.pop("deadline", process.DEADLINE)
        self._arguments = arguments
        self._lock = lock
        self._listener = listener
        self._socket_file = socket_file
        self._circumstances = protocol.circumstances(words)

    def serve(self) -> None:
        """Answer hooks, until there is a reason to end."""
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system then clears away the children that have ended.
        own_socket = _stamp(self._socket_file)
        _rehearse(self._arguments)
        sources = [self._arguments["policy"], *_loaded_files()]
        as_loaded = [_stamp(file) for file in sources]

        self._listener.settimeout(_LOOK_SECONDS)
        last_asked = time.monotonic()
        while time.monotonic() - last_asked < _IDLE_SECONDS:
            if _stamp(self._socket_file) != own_socket:
                return
            try:
                connection, _ = self._listener.accept()
            except TimeoutError:
                continue
            with connection:
                if [_stamp(file) for file in sources] != as_loaded:
                    break
                if os.fork() == 0:
                    self._be_the_hook(connection)
            last_asked = time.monotonic()
        self._socket_file.unlink(missing_ok=True)

    def _be_the_hook(self, connection: socket.socket) -> NoReturn:
        """In a child, answer one event, or decline it."""
        try:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            # Native code can starve the thread that ends this process with its hook.
            signal.alarm(self._deadline + 1)
            self._listener.close()
            own_lock = os.fstat(self._lock)
            os.close(self._lock)
            if self._take_on_request(connection, own_lock):
                threading.Thread(target=_end_with_hook, args=[connection], daemon=True).start()
                connection.sendall(protocol.TAKEN)
                connection.sendall(json.dumps(_reply(self._arguments)).encode())
                # The hook need not wait while this process is cleared away, nor its client for the end of its errors.
                os.close(sys.stderr.fileno())
                connection.shutdown(socket.SHUT_WR)
        finally:
            os._exit(0)

    def _take_on_request(self, connection: socket.socket, own_lock: os.stat_result) -> bool:
        """Take on a hook's input, folder and environment. Return False if this process may not stand in for it."""
        if not protocol.is_same_user(connection):
            return False
        connection.sendall(protocol.READY)
        _, received, _, _ = socket.recv_fds(connection, 1, len(protocol.Descriptors._fields))
        descriptors = protocol.Descriptors(*received)
        request: protocol.Request = json.loads(protocol.read_to_end(connection))
        if request["circumstances"] != self._circumstances or not _is_open_for_writing(descriptors.lock, own_lock):
            return False

        os.fchdir(descriptors.folder)
        os.dup2(descriptors.input, sys.stdin.fileno())
        os.dup2(descriptors.errors, sys.stderr.fileno())
        for descriptor in descriptors:
            os.close(descriptor)
        os.umask(request["umask"])
        os.environ.clear()
        os.environ.update(request["environment"])
        time.tzset()
        return True


def _end_with_hook(connection: socket.socket) -> NoReturn:
    """End this process when the hook hangs up. Its call is blocked by then, so no allowance must be recorded for it."""
    hanging_up = select.poll()
    hanging_up.register(connection, select.POLLHUP)
    hanging_up.poll()
    os._exit(0)


def _reply(arguments: dict[str, Any]) -> Reply:
    try:
        return process.answer_here(**arguments)
    except Exception as error:
        return Reply(blocks=failure_of(error))


def _is_open_for_writing(descriptor: int, file: os.stat_result) -> bool:
    mode = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
    return mode == os.O_WRONLY and os.path.samestat(os.fstat(descriptor), file)


def _rehearse(arguments: dict[str, Any]) -> None:
    """Put a shell command to the gate as a dry run, so that each child finds what that needs imported and parsed."""
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "rehearsal",
        "tool_use_id": "rehearsal",
        "cwd": str(arguments.get("root", "/")),
        "tool_name": "Bash",
        "tool_input": {"command": "git status && ls ."},
    }
    # Whatever fails here fails again in the child, which reports it.
    with suppress(Exception), Session(arguments["store"]) as session:
        hook.answer(
            session, arguments["policy"], json.dumps(event).encode(), amend=lambda read: read._replace(is_dry_run=True)
        )


def _loaded_files() -> list[str]:
    """List the files of the modules that are loaded, less Python's own. An upgrade replaces some of them."""
    files = []
    for name, module in sys.modules.items():
        file = vars(module).get("__file__")
        if file and name.partition(".")[0] not in sys.stdlib_module_names:
            files.append(file)
    return files


def _stamp(file: str | Path) -> tuple[int, int, int] | None:
    """Give what changes whenever a file is written, replaced or removed."""
    try:
        status = os.stat(file)  # noqa: PTH116  # Making a Path for each would take longer than the call.
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def main() -> None:
    """Serve on the descriptors that the hook which started this process has opened."""
    gc.disable()  # A collection in a child would copy most of its parent's memory.
    lock, listener, socket_file, *words = sys.argv[1:]
    Server(
        lock=int(lock), listener=socket.socket(fileno=int(listener)), socket_file=Path(socket_file), words=words
    ).serve()


if __name__ == "__main__":
    main()
