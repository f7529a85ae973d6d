"""The caller's side of `warm.py`: processes that are forked from one that has done their imports.

Nothing here imports the package `support`, since `warm.py` loads this file too.
"""

import marshal
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

NUMBER = struct.Struct("i")
"""The server answers with two of these: the id of the process, and later its exit status."""
WORKERS = ("rightful.ledger.index.worker", "rightful.graph.shacl.worker")
_CLIENT = """#!{python} -ISs
import _socket, marshal, posix, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({address!r})
streams = b"".join(each.to_bytes(4, sys.byteorder) for each in range(3))
asked = marshal.dumps((sys.argv, posix.getcwd(), posix.environ, posix.getpgrp()))
server.sendmsg([asked], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
posix._exit(int.from_bytes(server.recv(8, _socket.MSG_WAITALL)[4:8], sys.byteorder) % 256)
"""


class WarmServer:
    """A run of `warm.py`, for "commands" or for "workers". It starts when it is first needed.

    With `running_in`, it stands for one that another process has started in that folder, and will close.
    """

    def __init__(self, kind, workers=None, running_in=None):
        self._kind = kind
        self._workers = workers
        self._environment = dict(os.environ)  # A test may have changed it by the time that the server starts.
        self._resources = ExitStack()
        self._starting = threading.Lock()
        self._folder = running_in and Path(running_in)

    @property
    def folder(self):
        """Where its socket is, and the programs `rightful` and `python-block` that call on it."""
        with self._starting:
            if self._folder is None:
                self._folder = self._start()
        return self._folder

    @property
    def address(self):
        return str(self.folder / "socket")

    def close(self):
        self._resources.close()

    def _start(self):
        # It is not under `tmp_path`, because a socket's path must be short.
        folder = Path(self._resources.enter_context(TemporaryDirectory()))
        address = str(folder / "socket")
        client = folder / "rightful"
        client.write_text(_CLIENT.format(python=sys.executable, address=address))
        client.chmod(0o700)
        (folder / "python-block").symlink_to(client)
        with socket.socket(socket.AF_UNIX) as listening:
            listening.bind(address)
            listening.listen()
            command = [sys.executable, "-P", Path(__file__).with_name("warm.py"), self._kind, str(listening.fileno())]
            if self._workers:
                command.append(self._workers.address)
            pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
            server = subprocess.Popen(command, pass_fds=[listening.fileno()], env=self._environment, **pipes)
        self._resources.enter_context(server)
        self._resources.callback(server.kill)
        return folder


class ForkedWorker:
    """A worker that a `WarmServer` has forked, with as much of `subprocess.Popen` as the product uses."""

    def __init__(self, address, module, argument, environment):
        self.returncode = None
        self._server = socket.socket(socket.AF_UNIX)
        self._server.connect(address)
        its_input, our_output = os.pipe()
        our_input, its_output = os.pipe()
        streams = [its_input, its_output, os.open(os.devnull, os.O_WRONLY)]
        encoded = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
        asked = marshal.dumps(([module, argument], str(Path.cwd()), encoded, None))
        socket.send_fds(self._server, [asked], streams)
        for stream in streams:
            os.close(stream)
        self.stdin = os.fdopen(our_output, "wb")
        self.stdout = os.fdopen(our_input, "rb")
        (self.pid,) = NUMBER.unpack(self._server.recv(NUMBER.size))

    def __del__(self):
        self._server.close()

    def wait(self, timeout=None):
        # `select.select` would refuse a descriptor past 1023.
        news = select.poll()
        news.register(self._server, select.POLLIN)
        if not news.poll(None if timeout is None else timeout * 1000):
            raise subprocess.TimeoutExpired("worker", timeout)
        status = self._server.recv(NUMBER.size, socket.MSG_PEEK)  # Another thread may be waiting for it too.
        # A worker ends when its server does.
        self.returncode = NUMBER.unpack(status)[0] if status else 0
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def kill(self):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def fork_workers(patch, server):
    """Have this process get the workers of the index and of SHACL from a server. Its own forks start theirs anew."""
    from rightful.core import subprocess_runner

    start_anew = subprocess_runner._start_module
    owner = os.getpid()

    def start(module, argument, **options):
        if module in WORKERS and os.getpid() == owner:
            return ForkedWorker(server.address, module, argument, options["env"])
        return start_anew(module, argument, **options)

    patch.setattr(subprocess_runner, "_start_module", start)
