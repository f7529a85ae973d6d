"""An append, a fork and a packet, on a branch of 10,000 records and on one of 1,000,000."""

import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import machine

from rightful import Ledger

SAMPLES, STEPS = 200, (2_000, 200_000)


def operations(first, last):
    """Five records a step: two observations, a new claim, and a revision of one of 50 much-revised claims."""
    for n in range(first, last):
        claim = {"op": "claim", "scope": "all", "text": f"As of step {n}", "status": "supported", "grounds": [f"o{n}"]}
        yield {"op": "observation", "id": f"o{n}", "text": f"Reading {n} was in range"}
        yield {"op": "observation", "id": f"p{n}", "text": f"Probe {n} answered"}
        yield claim | {"id": f"c{n}", "topic": f"t{n}"}
        yield claim | {"id": f"h{n}", "topic": f"hot{n % 50}", "revises": f"h{n - 50}" if n >= 50 else None}


def build(folder, steps):
    with Ledger(folder) as ledger:
        memory, start = ledger.memory("agent"), time.perf_counter()
        memory.init("Be measured")
        for first in range(0, steps, 250):
            assert memory.apply(operations(first, first + 250)).ok
            if first + 250 == STEPS[0]:
                memory.fork("old")
    print(f"{5 * steps:,} records, written at {5 * steps / (time.perf_counter() - start):,.0f} a second")
    return Ledger(folder)


def works(ledger, steps):
    """Each packet is built by a newly opened ledger, so that nothing is cached."""
    chance, memory = random.Random(1), ledger.memory("agent")

    def packet(branch, topic):
        with Ledger(ledger.folder) as cold:
            assert cold.memory(branch).packet(topic, "all")["claim"]

    return {
        "append": lambda n: memory.claim(f"n{n}", "all", "New", grounds=[f"o{chance.randrange(steps)}"]),
        "fork": lambda n: memory.fork(f"f{n}"),
        "packet": lambda _: packet("agent", f"t{chance.randrange(steps)}"),
        "packet, much revised": lambda n: packet("agent", f"hot{n % 50}"),
        "packet, much revised, on an old fork": lambda n: packet("agent/old", f"hot{n % 50}"),
    }


def milliseconds(work, n):
    start = time.perf_counter()
    work(n)
    return (time.perf_counter() - start) * 1000


def main(folder):
    """The two stores take turns, so that a busy moment falls on both."""
    print(machine())
    with build(folder / "small", STEPS[0]) as few, build(folder / "large", STEPS[1]) as many:
        both = works(few, STEPS[0]), works(many, STEPS[1])
        for name in both[0]:
            samples = [[milliseconds(each[name], n) for each in both] for n in range(SAMPLES)]
            small, large = map(statistics.median, zip(*samples, strict=True))
            print(f"{name}: {small:.2f} ms, then {large:.2f} ms: {large / small:.2f}x")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
