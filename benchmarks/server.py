"""Fifty agents at once against one server, while another process writes events and a slow query runs."""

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

from common import EXAMPLES, machine, rightful

from rightful import Ledger

CLIENTS, CALLS = 50, 100
POLICY = """\
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}}
"""
SLOW = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@contextmanager
def serving(store, policy):
    options = ["--store", store, "--policy", policy, "--port", "0", "--timeout", "10", "--json"]
    with subprocess.Popen([sys.executable, "-m", "rightful", "serve", *options], stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(b"".join(iter(server.stdout.readline, b"}\n")) + b"}")
        finally:
            server.send_signal(signal.SIGINT)


def post(connection, token, path, body, kind="application/json"):
    connection.request("POST", path, body, {"Authorization": f"Bearer {token}", "Content-Type": kind})
    answer = connection.getresponse()
    return answer.status, answer.read()


def agent(host, token):
    """Its acknowledged decisions with their seconds, and its number of errors."""
    decisions, errors = {}, 0
    with closing(http.client.HTTPConnection(host)) as connection:
        for n in range(CALLS):
            call = {"tool": ("get_order", "refund")[n % 2], "arguments": {"id": n // 2}, "conversation": "c"}
            start = time.perf_counter()
            status, answer = post(connection, token, "/api/decisions", json.dumps(call))
            if status != 200 or not (verdict := json.loads(answer))["attempt"]:
                errors += 1
                continue
            decisions[verdict["id"]] = time.perf_counter() - start
            outcome = json.dumps({"attempt": verdict["attempt"], "result": {"total": 40}})
            errors += post(connection, token, "/api/outcomes", outcome)[0] != 200
    return decisions, errors


def load(label, ledger, host, clients):
    tokens = [ledger.tokens.create(f"{label} {n}", "agent") for n in range(clients)]
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        results = list(pool.map(agent, [host] * clients, tokens))
    rate = clients * CALLS / (time.perf_counter() - start)
    seconds = {id: took for decisions, _ in results for id, took in decisions.items()}
    missing = len(seconds.keys() - set(ledger.session.journal().listed("Judgement")))
    cuts = statistics.quantiles(seconds.values(), n=100)
    print(
        f"{label}: {rate:,.0f} calls/s; a decision {cuts[49] * 1000:.1f} ms, at the 99th percentile "
        f"{cuts[98] * 1000:.1f} ms; {sum(errors for _, errors in results)} errors; "
        f"{len(seconds):,} acknowledged, {missing} of them not in the journal"
    )


def main(folder):
    print(machine())
    store, example = folder / "store", EXAMPLES / "machine-health"
    (folder / "gate.yaml").write_text(POLICY)
    events = ["run", example / "purpose.yaml", example / "readings.csv", "--store", store, "--entity"]
    rightful(*events, "first")
    with Ledger(store) as ledger, serving(store, folder / "gate.yaml") as said, ThreadPoolExecutor(1) as beside:
        host = said["address"].removeprefix("http://")
        post(http.client.HTTPConnection(host), said["token"], "/sparql", "ASK {}", "application/sparql-query")
        load("one client", ledger, host, 1)
        slow = beside.submit(
            post, http.client.HTTPConnection(host), said["token"], "/sparql", SLOW, "application/sparql-query"
        )
        time.sleep(1)
        load("one client, beside a slow query", ledger, host, 1)
        assert not slow.done()
        slow.result()
        writer = beside.submit(rightful, *events, "second")
        load(f"{CLIENTS} clients", ledger, host, CLIENTS)
        writer.result()
        print("The store verifies:", ledger.verify().ok)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
