"""Real SPARQL servers on loopback: Oxigraph's, and Virtuoso."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from support.postgres import free_port

PASSWORD = "a-password-to-hide"
ROW_CAP = 2000
_INI = """\
[Database]
DatabaseFile=v.db
ErrorLogFile=v.log
LockFile=v.lck
TransactionFile=v.trx
xa_persistent_file=v.pxa
[Parameters]
ServerPort=127.0.0.1:{sql}
DisableUnixSocket=1
DirsAllowed=.
[HTTPServer]
ServerPort=127.0.0.1:{http}
ServerThreads=4
[SPARQL]
ResultSetMaxRows={cap}
"""


def program(name):
    places = [Path(sys.executable).parent, Path(__file__).parents[2] / ".ci/peers/virtuoso/bin", os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(map(str, places)))
    return Path(found or pytest.skip(f"{name} is not installed: see .ci/run")).resolve()


class Server:
    def launch(self, *command):
        self._child = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def wait(self):
        deadline = time.monotonic() + 120
        while self._child.poll() is None and time.monotonic() < deadline:
            try:
                if httpx.get(self.open, params={"query": "ASK {}"}, verify=False).is_success:
                    return
            except httpx.TransportError:
                time.sleep(0.05)
        self.close()
        pytest.fail(f"The server in {self.folder} did not start.")

    def close(self):
        self._child.kill()
        self._child.wait()


class Oxigraph(Server):
    def __init__(self, folder):
        self.folder, self._bind = folder, f"127.0.0.1:{free_port()}"
        self.url = self.open = f"http://{self._bind}/query"
        self.start()

    def start(self, command="serve"):
        self.launch(program("oxigraph"), command, "--location", "data", "--bind", self._bind)
        self.wait()

    def holds(self, iri):
        """Say whether any of the server's graphs describes an IRI."""
        query = f"ASK {{ GRAPH ?graph {{ <{iri}> ?property ?value }} }}"
        return httpx.get(self.open, params={"query": query}, verify=False).json()["boolean"]


class Virtuoso(Server):
    """Anybody may read at `open`. At `url`, a user may write, with Digest."""

    def __init__(self, folder):
        self.folder, sql, http, server = folder, free_port(), free_port(), program("virtuoso-t")
        self.open, self.url = (f"http://127.0.0.1:{http}/{path}" for path in ("sparql", "sparql-auth"))
        self.settings = {"USER": "writer", "PASSWORD": PASSWORD, "AUTH": "digest"}
        (folder / "virtuoso.ini").write_text(_INI.format(sql=sql, http=http, cap=ROW_CAP))
        self.launch(server, "+foreground", "+configfile", "virtuoso.ini")
        self.wait()
        setup = f"DB.DBA.USER_CREATE('writer', '{PASSWORD}'); GRANT SPARQL_UPDATE TO \"writer\";"
        setup += "DB.DBA.RDF_DEFAULT_USER_PERMS_SET('writer', 3);"
        command = [server.with_name("isql"), f"127.0.0.1:{sql}", "dba", "dba", f"exec={setup}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
