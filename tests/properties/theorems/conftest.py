import json
import os
from collections import Counter
from copy import deepcopy
from functools import cache

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from properties.theorems.judge import Graph
from properties.theorems.worlds import play, worlds

from rightful import Ledger

DEPTH = int(os.environ.get("THEOREM_DEPTH", "1"))
WORLDS = worlds()


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """The graph of a world. Every theorem draws the same worlds, and each is played once."""
    graph = cache(lambda text: Graph(play(json.loads(text), tmp_path_factory.mktemp("world"))))
    return lambda world: graph(json.dumps(world))


def for_each(cases, examples, action):
    # Shrinking plays hundreds of worlds, so it is left to a deep search.
    phases = [Phase.generate, Phase.shrink] if DEPTH > 1 else [Phase.generate]

    @seed(1)
    @settings(max_examples=examples * DEPTH, phases=phases, suppress_health_check=list(HealthCheck))
    @given(cases)
    def each(case):
        action(case)

    each()


@cache
def drawn(cases, examples):
    """The cases of a search that does not shrink. They are the same each time, and slow to draw."""
    found = []
    for_each(cases, examples, found.append)
    return found


@pytest.fixture
def holds(full_size):
    """Checks a property, which yields a word for each thing that it met. It fails if it never meets a witness.

    Short of `full_size`, a property of worlds stops after a third of them, or as soon after that as it has met every
    witness. The `rare` witnesses, which take nearly all the worlds to meet, are then not required.
    """

    def check(theorem, witnesses, cases=WORLDS, examples=36, rare=""):
        if full_size or DEPTH > 1:
            witnesses = f"{witnesses} {rare}"
        met = Counter()
        if cases is WORLDS and DEPTH == 1:
            for count, world in enumerate(drawn(cases, examples), 1):
                print("The world:", world)  # After a failure, the last of these is the one to look at.
                met.update(theorem(deepcopy(world)))
                if not full_size and 3 * count >= examples and met.keys() >= set(witnesses.split()):
                    break
        else:
            for_each(cases, examples, lambda case: met.update(theorem(case)))
        assert not set(witnesses.split()) - met.keys(), f"The generated cases are too poor. They had only {met}."

    return check


@pytest.fixture
def conforms(tmp_path):
    def check(sandbox):
        (tmp_path / "sandbox.ttl").write_text(sandbox.turtle(), "utf-8")
        report = Ledger(tmp_path).validate(tmp_path / "sandbox.ttl")
        assert report.violations == ()
        return report.conforms

    return check
