"""Random scripts, as read and as bash runs them: `PYTHONPATH=tests python tests/campaigns/shell.py [COUNT [SEED]]`."""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from support.shell_scripts import Sandbox, random_script

from rightful.connectors.shell import read_script


def main(count: int = 10_000, seed: int = 0) -> int:
    """Print each script in which bash ran something that was not listed, and give 1 if there is any."""
    random = Random(seed)
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(Path(folder))
        for index in range(count):
            noise = index % 4
            text = random_script(random, noise=noise)
            script = read_script(text)
            if not script.is_whole or any(command.is_dynamic for command in script.commands):
                totals["unreadable, with noise" if noise else "unreadable"] += 1
            elif unlisted := sandbox.unlisted(script, sandbox.runs_of(text)):
                totals["wrong"] += 1
                print(repr(text), unlisted)
            else:
                totals["right"] += 1
    print(dict(totals))
    return 1 if totals["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
