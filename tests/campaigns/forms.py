"""The cache of forms against the engine: `PYTHONPATH=tests python tests/campaigns/forms.py [CASES [FIRST_SEED]]`.

Half the cases are damaged entries under our own shapes. The others are under shapes that a user might load.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from support import damaged_entries, random_forms

CASES_A_SEED = 5000


def main(cases=200_000, first_seed=0):
    with TemporaryDirectory() as folder:
        entries = damaged_entries.sample_entries(Path(folder))
    ours = Counter()
    users = Counter()
    for seed in range(first_seed, first_seed + cases // (2 * CASES_A_SEED)):
        ours += damaged_entries.compare(entries, seed=seed, cases=CASES_A_SEED)
        users += random_forms.compare(seed=seed, shapes=CASES_A_SEED // 100, entries=100)
    print(f"No disagreement. Under our shapes: {dict(ours)}. Under random ones: {dict(users)}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
