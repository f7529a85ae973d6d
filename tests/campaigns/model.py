"""Long histories against the model of the whole, and then each planted fault until the model notices it."""

import argparse
import os
from collections import Counter
from tempfile import TemporaryDirectory

from properties.whole.faults import FAULTS, planted
from properties.whole.machine import explore

STEPS = 30
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--histories", type=int, default=60, help="how many to compare with the model")
parser.add_argument("--audited", type=int, default=4, help="how many more to validate and replay after each step")
parser.add_argument("--no-faults", action="store_true", help="plant none")
given = parser.parse_args()


def noticed(fault):
    """By the histories that have just passed without it."""
    with planted(fault):
        try:
            explore(given.seed, given.histories, STEPS, audited=False)
        except AssertionError:
            print(f"Noticed: {fault}", flush=True)
            return True
    print(f"MISSED: {fault}", flush=True)
    return False


configuration = TemporaryDirectory(prefix="rightful-")
os.environ["XDG_CONFIG_HOME"] = configuration.name
met = Counter()
explore(given.seed, given.histories, STEPS, audited=False, counts=met)
explore(given.seed + 1, given.audited, STEPS, counts=met)
for name, number in sorted(met.items()):
    print(f"{number:8,}  {name}", flush=True)
raise SystemExit(0 if given.no_faults or all(list(map(noticed, FAULTS))) else 1)
