"""An append, a fork and a packet, on a branch of 10,000 records and on the same branch at 1,000,000."""

import random
import statistics
import time
from tempfile import TemporaryDirectory

from common import machine

from rightful import Ledger

SAMPLES = 200


def operations(first, last):
    """Five records a step: two observations, a new claim, and a revision of one of 50 much-revised claims."""
    for n in range(first, last):
        claim = {"op": "claim", "scope": "all", "text": f"As of step {n}", "status": "supported", "grounds": [f"o{n}"]}
        yield {"op": "observation", "id": f"o{n}", "text": f"Reading {n} was in range"}
        yield {"op": "observation", "id": f"p{n}", "text": f"Probe {n} answered"}
        yield claim | {"id": f"c{n}", "topic": f"t{n}"}
        yield claim | {"id": f"h{n}", "topic": f"hot{n % 50}", "revises": f"h{n - 50}" if n >= 50 else None}


def median_ms(work):
    times = []
    for n in range(SAMPLES):
        start = time.perf_counter()
        work(n)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def measure(folder, steps):
    """Each packet is built by a newly opened ledger, so that nothing is cached."""
    chance = random.Random(1)

    def packet(branch, topic):
        with Ledger(folder) as cold:
            assert cold.memory(branch).packet(topic, "all")["claim"]

    with Ledger(folder) as ledger:
        memory = ledger.memory("agent")
        return {
            "append": median_ms(
                lambda n: memory.claim(f"n{steps}-{n}", "all", "New", grounds=[f"o{chance.randrange(steps)}"])
            ),
            "fork": median_ms(lambda n: memory.fork(f"f{steps}-{n}")),
            "packet": median_ms(lambda _: packet("agent", f"t{chance.randrange(steps)}")),
            "packet, much revised": median_ms(lambda n: packet("agent", f"hot{n % 50}")),
            "packet, much revised, on the oldest fork": median_ms(lambda n: packet("agent/f2000-0", f"hot{n % 50}")),
        }


def main(folder):
    print(machine())
    figures, done = [], 0
    for steps in (2_000, 200_000):
        with Ledger(folder) as ledger:
            memory, start = ledger.memory("agent"), time.perf_counter()
            memory.init("Be measured")
            for first in range(done, steps, 250):
                assert memory.apply(operations(first, first + 250)).ok
        print(f"{5 * steps:,} records, written at {5 * (steps - done) / (time.perf_counter() - start):,.0f} a second")
        figures.append(measure(folder, done := steps))
    for name in figures[0]:
        small, large = (each[name] for each in figures)
        print(f"{name}: {small:.2f} ms, then {large:.2f} ms: {large / small:.2f}x")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(scratch)
