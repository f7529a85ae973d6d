"""Retention on 10,000 old conversations, and how long it keeps a live writer in another process waiting.

python benchmarks/retention.py [CONVERSATIONS] [--store URL]
"""

import argparse
import multiprocessing
import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from common import machine, print_table

from rightful import Ledger

POLICY = """
budget: {calls: 100}
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: {mode: allow, level: 2}
  refund: {mode: allow, level: 3, needs: {order: id}, key: id}
"""
NEW_SHARE = 0.1
"""For each old conversation, how many there are that stay."""


def converse(gate, number):
    """Look an order up and refund it."""
    order = {"id": f"A{number}"}
    with gate.conversation(f"ticket-{number}"):
        gate.observe(gate.decide("get_order", order), order | {"note": f"Order {number} of customer {number * 7}"})
        gate.observe(gate.decide("refund", order), "refunded")


def fill(store, policy, numbers, age):
    with Ledger(store, clock=lambda: datetime.now(UTC) - age) as ledger:
        gate = ledger.gate(policy, create=True)
        with ledger.session.journal().writing():
            for number in numbers:
                converse(gate, number)


def write_live(store, policy, ready, stopping, results):
    """Decide a call every 10 ms, and report when each began and how long it took."""
    timings = []
    with Ledger(store) as ledger:
        gate = ledger.gate(policy)
        ready.set()
        while not stopping.wait(0.01):
            with gate.conversation(f"live-{len(timings)}"):
                began = time.time()
                verdict = gate.decide("get_order", {"id": "live"})
                timings.append((began, time.time() - began))
                assert verdict.outcome == "allow", verdict
    results.put(timings)


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def measure(store, policy, count):
    fill(store, policy, range(count), timedelta(days=100))
    fill(store, policy, range(count, count + int(count * NEW_SHARE)), timedelta())
    context = multiprocessing.get_context("spawn")
    ready, stopping, results = context.Event(), context.Event(), context.Queue()
    writer = context.Process(target=write_live, args=[store, policy, ready, stopping, results], daemon=True)
    with Ledger(store) as ledger:
        ledger.approvals.enrol("officer", ["eraser"])
        ledger.session.journal().rewrite()
        before, status_seconds = timed(ledger.status)
        _, preview_seconds = timed(lambda: ledger.erase_older_than("90d"))
        writer.start()
        ready.wait()
        time.sleep(3)
        reports = []
        began = time.time()
        done = ledger.erase_older_than(
            "90d", confirm=True, by="officer", progress=lambda *_: reports.append(time.time())
        )
        ended = time.time()
        stopping.set()
        timings = results.get()
        writer.join()
        after = ledger.status()
        assert len(done.conversations) == count and ledger.verify().ok

    rows = [
        ("Journal before", f"{before.entries:,} entries, {before.journal_bytes / 1e6:.0f} MB"),
        ("Erased", f"{count:,} conversations, {done.entries:,} entries, in {len(done.erasures)} batches"),
        ("Journal after, with the live calls", f"{after.journal_bytes / 1e6:.0f} MB"),
        ("`status`", f"{status_seconds * 1000:.0f} ms"),
        ("Preview", f"{preview_seconds:.1f} s"),
        ("Erasing", f"{ended - began:.1f} s, of which the rewrite took {ended - reports[-1]:.1f} s"),
    ]
    phases = {
        "before": (0, began),
        "during the batches": (began, reports[-1]),
        "during the rewrite": (reports[-1], ended),
    }
    for phase, (start, end) in phases.items():
        waits = [seconds * 1000 for at, seconds in timings if start <= at + seconds and at < end]
        rows.append(
            (f"A live decision {phase}: median, longest", f"{statistics.median(waits):.0f} ms, {max(waits):.0f} ms")
        )
    print_table(machine(), ("What", "Measured"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", nargs="?", type=int, default=10_000)
    parser.add_argument("--store", help="An empty PostgreSQL database. By default, SQLite in a temporary folder.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        policy_file = Path(folder) / "gate.yaml"
        policy_file.write_text(POLICY)
        measure(options.store or Path(folder) / "store", policy_file, options.conversations)
