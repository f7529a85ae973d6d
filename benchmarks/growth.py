"""How time and memory grow with the store. Give a folder to keep the stores for another run: the largest takes long."""

import random
import shutil
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, machine, rightful

from rightful import Ledger

PURPOSE = EXAMPLES / "machine-health" / "purpose.yaml"
POLICY = """\
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}, limits: {daily: {max: 1000000, within: 24h}}}
"""
START, STEP, SAMPLES = datetime(2000, 1, 1, tzinfo=UTC), timedelta(minutes=5), 100


def readings(folder, count):
    """Generated noise, with a fault in every 1,000 readings."""
    noise, path = random.Random(1), folder / f"{count}.csv"
    with path.open("w") as file:
        file.write("timestamp,value\n")
        for n in range(count):
            file.write(f"{START + n * STEP:%Y-%m-%d %H:%M},{noise.gauss(60 if n % 1000 > 994 else 80, 2):.2f}\n")
    return path


def bulk(folder, count):
    """The seconds and megabytes of each command that reads or writes everything."""
    store = folder / "bulk"
    commands = {
        "run": ["run", PURPOSE, readings(folder, count), "--entity", "press-1"],
        "replay": ["replay"],
        "verify": ["verify"],
        "export": ["export", "-o", "/dev/null", "--format", "ntriples"],
        "index catch-up": ["query", "ASK {}"],
    }
    costs = {name: rightful(*command, "--store", store)[1:] for name, command in commands.items()}
    print(f"{count:,} events: {(store / 'journal.sqlite').stat().st_size / count:,.0f} bytes of journal each")
    shutil.rmtree(store)
    return costs


def filled(folder, count):
    store = folder / f"store-{count}"
    if not (store / "filled").exists():
        rightful("run", PURPOSE, readings(folder, count), "--entity", "press-1", "--store", store)
        (store / "filled").touch()
    return store


def points(folder, count):
    """Median milliseconds. Each sample opens the store anew, so nothing is cached."""
    store, times = filled(folder, count), {"a gate decision": [], "why": [], "opening a frame, for one more event": []}
    (folder / "gate.yaml").write_text(POLICY)
    for n in range(SAMPLES):
        with Ledger(store) as ledger:
            gate, purpose = ledger.gate(folder / "gate.yaml", conversation=f"talk-{n}"), ledger.declare(PURPOSE)
            gate.observe(gate.decide("get_order", {"id": n}), {"total": 40})
            action = ledger.actions(1)[0].iri
            later = ledger.session.journal().subjects("case/")[0].version
            row = {"timestamp": START + later * STEP, "value": 80}
            works = (
                lambda: gate.decide("refund", {"id": n}),  # noqa: B023
                lambda: ledger.why(action),  # noqa: B023
                lambda: ledger.run(purpose, [row], entity="press-1"),  # noqa: B023
            )
            for taken, work in zip(times.values(), works, strict=True):
                start = time.perf_counter()
                work()
                taken.append((time.perf_counter() - start) * 1000)
    return {name: statistics.median(taken) for name, taken in times.items()}


def main(folder):
    print(machine())
    small, large = bulk(folder, 5_000), bulk(folder, 50_000)
    for name, (seconds, memory) in large.items():
        ratios = f"{seconds / small[name][0]:.1f}x the time and {memory / small[name][1]:.2f}x the memory"
        print(f"{name}: {seconds:.1f} s and {memory:.0f} MB, which is {ratios} of a tenth")
    small, large = points(folder, 10_000), points(folder, 1_000_000)
    for name, taken in large.items():
        print(f"{name}: {small[name]:.2f} ms at 10,000 events, {taken:.2f} at 1,000,000: {taken / small[name]:.2f}x")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
