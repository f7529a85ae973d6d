"""A closure of 200 artifacts in a small and a large catalogue, and catalogues made to stop the resolver."""

import json
import random
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import HERE, machine, measure, rightful

from rightful import Ledger

sys.path.append(str(HERE.parent / "tests"))
from support.catalogues import Shelf, chain, pigeons

CLOSURE, VERSIONS, SIZES, REPEATS = 200, 5, (5_000, 50_000), 5
NEEDS = {"blueprint:work": "*"}


def group(name):
    """One file: 200 lines of five versions. All but the last few form a graph in which each requires up to three."""
    dice, lines = random.Random(name), [f"skill:{name}-{n}" for n in range(CLOSURE - 2)]
    root = {"actions": [name], "instantiates": {lines[0]: "^1"}}
    artifacts = {f"blueprint:{name}": root, f"constraint:{name}": {"applies-to": [name], "forbids": ["harm"]}}
    for n, line in enumerate(lines):
        later = lines[2 * n + 1 : 2 * n + 3] + dice.sample(lines[n + 1 :], min(1, len(lines) - n - 1))
        artifacts[line] = {"requires": {each: dice.choice(["^1", ">=1.1", "<1.4"]) for each in later}}
    return {f"{line}@1.{v}.0": keys for line, keys in artifacts.items() for v in range(VERSIONS)}


def timed(store, task, repeats):
    """The seconds of each resolution in one process, the first of which opens the store."""
    seconds, start = [], time.perf_counter()
    with Ledger(store) as ledger:
        for _ in range(repeats):
            found = ledger.contracts.resolve(task)
            seconds.append(time.perf_counter() - start)
            assert len(found.selected) == CLOSURE, found.text
            start = time.perf_counter()
    return seconds


def build(folder, size):
    start = time.perf_counter()
    with Ledger(folder / "store") as ledger:
        shelf = Shelf(ledger, folder)
        for name in ["work", *(f"other{n}" for n in range(size // (CLOSURE * VERSIONS) - 1))]:
            shelf.publish(group(name))
        print(f"publishing {size:,} versions: {time.perf_counter() - start:.1f} s")
        return folder / "store", shelf.task(NEEDS, actions=["work"])


def scaling(folder):
    stores, times = [build(folder / str(size), size) for size in SIZES], {}
    for _ in range(REPEATS):
        for size, (store, task) in zip(SIZES, stores, strict=True):
            (first, *warm), _, _ = measure(sys.executable, __file__, store, task)
            _, command, _ = rightful("contract", "resolve", task, "--store", store)
            for way, seconds in {"API, warm": median(warm), "API, new process": first, "command": command}.items():
                times.setdefault(way, {}).setdefault(size, []).append(seconds)
    for way, by_size in times.items():
        small, large = (median(by_size[size]) for size in SIZES)
        print(f"{way}: {small:.2f} s in {SIZES[0]:,}, {large:.2f} s in {SIZES[1]:,}: {large / small:.2f}x (target 2x)")


def stopping(folder):
    cases = {
        "a ring of 200 lines of 5 versions": (chain(200, 5, "ring", ring=True), "skill:ring0"),
        "a ring of 2 lines of 300 versions": (chain(2, 300, "pair", ring=True), "skill:pair0"),
        "a chain of 1,000 lines": (chain(1000, 1), "skill:chain0"),
        "21 pigeons in 20 holes": (pigeons(20), "skill:pigeon"),
    }
    with Ledger(folder / "store") as ledger:
        shelf = Shelf(ledger, folder)
        for name, (artifacts, line) in cases.items():
            task, start = shelf.publish(artifacts).task({line: "*"}), time.perf_counter()
            found = ledger.contracts.resolve(task)
            bound = f" ({found.core['exhausted']})" if found.core["exhausted"] else ""
            print(f"{name}: {found.state}{bound} in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(timed(Path(sys.argv[1]), Path(sys.argv[2]), 4)))
    else:
        print(machine())
        with TemporaryDirectory() as scratch:
            scaling(Path(scratch))
            stopping(Path(scratch))
