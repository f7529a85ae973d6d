"""Long histories against each model, and then each planted fault until its model notices it."""

import argparse
import os
from collections import Counter
from tempfile import TemporaryDirectory

import pytest
from properties.evidence.machine import Evidence
from properties.faults import IN_EVIDENCE, IN_THE_WHOLE, planted
from properties.histories import explore
from properties.whole.machine import Whole

from rightful import RightfulError

STEPS = 30
# The product answers otherwise than the model, refuses what the model takes, or takes what the model refuses.
DISAGREEMENTS = (AssertionError, RightfulError, pytest.fail.Exception)
MODELS = {"whole": (Whole, IN_THE_WHOLE), "evidence": (Evidence, IN_EVIDENCE)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", choices=MODELS, help="run only this one")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--histories", type=int, default=40, help="how many to compare with each model")
parser.add_argument("--audited", type=int, default=2, help="how many more to validate and replay after each step")
parser.add_argument("--no-faults", action="store_true", help="plant none")
given = parser.parse_args()


def is_noticed(machine, fault):
    """Say whether a fault fails the histories that have just passed without it."""
    with planted(fault):
        try:
            explore(machine, given.seed, given.histories, STEPS, audited=False)
        except DISAGREEMENTS:
            print(f"Noticed: {fault}", flush=True)
            return True
    print(f"MISSED: {fault}", flush=True)
    return False


def campaign(machine, faults):
    """Run one model's histories, and return the faults that it misses."""
    met = Counter()
    explore(machine, given.seed, given.histories, STEPS, audited=False, counts=met)
    explore(machine, given.seed + 1, given.audited, STEPS, counts=met)
    for name, number in sorted(met.items()):
        print(f"{number:8,}  {name}", flush=True)
    if given.no_faults:
        return []
    return [fault for fault in faults if not is_noticed(machine, fault)]


configuration = TemporaryDirectory(prefix="rightful-")
os.environ["XDG_CONFIG_HOME"] = configuration.name
missed = []
for model in [given.model] if given.model else MODELS:
    print(f"The model {model!r}:", flush=True)
    missed += campaign(*MODELS[model])
raise SystemExit(1 if missed else 0)
