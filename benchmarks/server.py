"""Fifty agents at once against one server while another process writes events, beside the same on 0.1.0.

Then one agent, alone and while a slow query runs. `server.py clients` measures only the fifty.
"""

import http.client
import json
import signal
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from common import BASELINE, EXAMPLES, baseline, machine, measure, print_table

from rightful import Ledger

CLIENTS = 50
CALLS = 100
POLICY = """\
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}}
"""
SLOW = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
TOKENS = """
import json, sys
from rightful import Ledger
with Ledger(sys.argv[1]) as ledger:
    print(json.dumps([ledger.tokens.create(f"agent {number}", "agent") for number in range(int(sys.argv[2]))]))
"""
COLUMNS = ["", "Calls a second", "A decision, median", "99th percentile", "Errors", "Not in the journal"]


def post(connection, token, path, body, kind="application/json"):
    # A body that is bytes goes in one packet with the headers.
    connection.request("POST", path, body.encode(), {"Authorization": f"Bearer {token}", "Content-Type": kind})
    answer = connection.getresponse()
    return answer.status, answer.read()


def agent(host, token, name):
    """Its acknowledged decisions with their seconds, and its number of errors."""
    decisions = {}
    errors = 0
    with closing(http.client.HTTPConnection(host)) as connection:
        for number in range(CALLS):
            # A refund makes its order stale for every agent, so each has orders of its own.
            arguments = {"id": f"{name}-{number // 2}"}
            call = {"tool": ("get_order", "refund")[number % 2], "arguments": arguments, "conversation": "c"}
            start = time.perf_counter()
            status, answer = post(connection, token, "/api/decisions", json.dumps(call))
            if status != 200 or not (verdict := json.loads(answer))["attempt"]:
                errors += 1
                continue
            decisions[verdict["id"]] = time.perf_counter() - start
            outcome = json.dumps({"attempt": verdict["attempt"], "result": {"total": 40}})
            errors += post(connection, token, "/api/outcomes", outcome)[0] != 200
    return decisions, errors


class Server:
    """One version's server, on a store that the same version has made."""

    def __init__(self, python, folder):
        self._python = python
        self._store = folder / "store"
        self._policy = folder / "gate.yaml"
        folder.mkdir()
        self._policy.write_text(POLICY)
        self.write_events("first")
        self._tokens = list(enumerate(measure(*python, "-c", TOKENS, self._store, CLIENTS + 2)[0]))

    def write_events(self, entity):
        example = EXAMPLES / "machine-health"
        options = ["--store", self._store, "--entity", entity, "--json"]
        measure(*self._python, "-m", "rightful", "run", example / "purpose.yaml", example / "readings.csv", *options)

    @contextmanager
    def serving(self):
        options = ["--store", self._store, "--policy", self._policy, "--port", "0", "--timeout", "10", "--json"]
        with subprocess.Popen([*self._python, "-m", "rightful", "serve", *options], stdout=subprocess.PIPE) as server:
            try:
                said = json.loads(b"".join(iter(server.stdout.readline, b"}\n")) + b"}")
                self._host = said["address"].removeprefix("http://")
                self._admin = said["token"]
                self.query("ASK {}")
                yield self
            finally:
                server.send_signal(signal.SIGINT)
        with Ledger(self._store) as ledger:
            assert ledger.verify().ok

    def query(self, text):
        with closing(http.client.HTTPConnection(self._host)) as connection:
            post(connection, self._admin, "/sparql", text, "application/sparql-query")

    def load(self, clients):
        """The calls a second of some clients, and the other cells of their row."""
        names, tokens = zip(*[self._tokens.pop() for _ in range(clients)], strict=True)
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            results = list(pool.map(agent, [self._host] * clients, tokens, names))
        rate = clients * CALLS / (time.perf_counter() - start)
        seconds = {id: took for decisions, _ in results for id, took in decisions.items()}
        with Ledger(self._store) as ledger:
            missing = len(seconds.keys() - set(ledger.session.journal().listed("Judgement")))
        cuts = statistics.quantiles(seconds.values(), n=100)
        errors = sum(errors for _, errors in results)
        return [round(rate), f"{cuts[49] * 1000:.1f} ms", f"{cuts[98] * 1000:.1f} ms", errors, missing]


def many_clients(server):
    with ThreadPoolExecutor(1) as beside:
        writer = beside.submit(server.write_events, "second")
        row = server.load(CLIENTS)
        writer.result()
    return row


def beside_slow_query(server):
    with ThreadPoolExecutor(1) as beside:
        slow = beside.submit(server.query, SLOW)
        time.sleep(1)
        row = server.load(1)
        assert not slow.done()
    return row


def main(folder):
    print(machine())
    rows = []
    with Server([sys.executable], folder / "now").serving() as server:
        if sys.argv[1:] != ["clients"]:
            rows.append(["One client", *server.load(1)])
            rows.append(["One client, while a slow query runs", *beside_slow_query(server)])
        now = many_clients(server)
    with Server(baseline(), folder / "before").serving() as server:
        before = many_clients(server)
    rows.append([f"{CLIENTS} clients, while another process writes events", *now])
    rows.append([f"The same, at commit {BASELINE}", *before])
    print_table("The server", COLUMNS, rows)
    print(f"\nWith {CLIENTS} clients, {now[0] / before[0]:.2f} times the rate of {BASELINE}. Both stores verify.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
