"""Play many seeded histories, in which the index must agree with the services: `present.py [SEEDS] [STEPS]`."""

import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.present_histories import GateHistory, OtherHistory, WeatherHistory

from rightful.ledger.index import upkeep


def main(seeds=100, steps=80):
    seen = Counter()
    for seed in range(seeds):
        upkeep.ENTRIES_IN_A_STEP = (1, 3, 2000)[seed % 3]
        for history in (WeatherHistory, GateHistory, OtherHistory):
            with TemporaryDirectory() as folder:
                os.environ["XDG_CONFIG_HOME"] = folder
                try:
                    seen += history(Path(folder), seed).play(steps)
                except AssertionError as error:
                    error.add_note(f"{history.__name__}, seed {seed}")
                    raise
    print(f"They agreed. Comparisons in which something was current: {dict(seen)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
