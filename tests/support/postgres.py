"""A real PostgreSQL on loopback, and a relay in front of it that can lose a commit or its answer."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg
import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self):
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1], shutil.which("initdb")]
        if not found[0]:
            pytest.skip("PostgreSQL is not installed")
        self._programs, self._names = Path(found[0]).resolve().parent, count()
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=tester", "--encoding=UTF8", "--locale=C.UTF-8")
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        # With fsync, a start after a crash first flushes each file of every test's database, which can take minutes.
        # `crash` ends only processes, so what they wrote is kept either way.
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c deadlock_timeout=100ms -c fsync=off"
        self._run("pg_ctl", "start", "--timeout=600", "-l", self.folder / "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def database(self):
        """The address of a new database."""
        name, server = f"store{next(self._names)}", f"postgresql://tester@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            # From version 15, the default puts the whole template in the log, which a start after a crash must replay.
            strategy = "STRATEGY FILE_COPY" if connection.info.server_version >= 150000 else ""
            connection.execute(f"CREATE DATABASE {name} {strategy}")
        return f"{server}/{name}?sslmode=disable"


class Relay:
    """With `lose` set, it drops the connection of the next commit that follows an append: `before` or `after` it."""

    def __init__(self, port):
        self._listener, self._target, self.lose = socket.create_server(("127.0.0.1", 0)), port, None
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", self._target))
                for pair in ((client, server), (server, client)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass, args=pair, daemon=True).start()

    def _pass(self, source, target):
        writing = False
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                writing = b"READ COMMITTED" in data if b"BEGIN ISOLATION" in data else writing
                if self.lose and writing and b"COMMIT\0" in data:
                    lose, self.lose = self.lose, None
                    source.shutdown(socket.SHUT_RDWR)
                    target.sendall(data * (lose == "after"))
                    break
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)
