"""What timers cost with 10,000 entities, when none is due and when all are. It takes a new store's address, or none."""

import statistics
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from common import machine

from rightful import Ledger

ENTITIES = 10_000
START = datetime(2026, 3, 2, tzinfo=UTC)
PURPOSE = """
purpose: watch
version: 1.0.0
events:
  reading: {time: time, entity: {from: sensor, register: true, exact: true}, fields: {value: number}}
  quiet: {silence: reading, for: 1h}
evidence: {sample: {of: reading}, gap: {of: quiet}}
meaning: {of: gap, axes: {unwatched: {range: [0, 1], value: "1"}}}
actions: {check: {when: "?unwatched > 0", reversibility: reversible}}
"""


def median_milliseconds(call):
    taken = []
    for _ in range(200):
        start = time.perf_counter()
        call()
        taken.append((time.perf_counter() - start) * 1000)
    return statistics.median(taken)


def main():
    print(machine())
    now = START + timedelta(minutes=30)
    rows = []
    for number in range(ENTITIES):
        reported = START + timedelta(seconds=number / 10)
        rows.append({"sensor": f"s{number}", "time": reported.isoformat(), "value": 1})
    with TemporaryDirectory() as folder:
        purpose = Path(folder, "watch.yaml")
        purpose.write_text(PURPOSE)
        store = sys.argv[1] if len(sys.argv) > 1 else Path(folder, "store")
        with Ledger(store, clock=lambda: now) as ledger:
            ledger.run(purpose, rows)
            print(f"next_due: {median_milliseconds(ledger.next_due):.2f} ms")
            print(f"tick, with nothing due: {median_milliseconds(ledger.tick):.2f} ms")
            now += timedelta(hours=2)
            start = time.process_time()
            summary = ledger.tick()
            assert summary.actions["check"] == ENTITIES
            print(f"tick, with all due: {ENTITIES / (time.process_time() - start):,.0f} firings for each second of CPU")


if __name__ == "__main__":
    main()
