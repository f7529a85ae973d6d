"""The first question of the library on a new store, in time and in disk, beside 0.1.0 on a store of its own.

With `--rows N`, only the first N of the 22,695 readings are used.
"""

import argparse
import gzip
import shutil
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, baseline, machine, measure, print_table, shared

PURPOSE = EXAMPLES / "machine-health" / "purpose.yaml"
OTHER_QUESTIONS = ("withheld", "contested", "rejections", "on-withdrawn")


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def ask(python, question, store):
    """Give a question's rows, and its seconds from process start to exit."""
    rows, seconds, _ = measure(*python, "-m", "rightful", "query", question, "--store", store, "--json")
    return rows, seconds


def first_question(python, question, store):
    """Give the number of rows, the seconds of two answers, and the MB of the index and of the whole store."""
    shutil.rmtree(store / "index", ignore_errors=True)
    rows, first = ask(python, question, store)
    sizes = megabytes(store / "index"), megabytes(store)
    _, second = ask(python, question, store)
    return len(rows), first, second, *sizes


def main(folder, count):
    print(machine())
    readings = folder / "readings.csv"
    with gzip.open(shared("nab/realKnownCause/machine_temperature_system_failure.csv.gz"), "rt") as series:
        readings.write_text("".join(islice(series, count + 1)))

    results = {}
    for release, python in {"0.1.0": baseline(), "now": [sys.executable]}.items():
        store = folder / release
        run = ["run", PURPOSE, readings, "--entity", "press-1", "--store", store, "--json"]
        measure(*python, "-m", "rightful", *run)
        results[f"`actions`, {release}"] = first_question(python, "actions", store)
    before, now = results.values()
    assert before[0] == now[0], "both find the same actions"
    for question in OTHER_QUESTIONS:
        results[f"`{question}`"] = first_question([sys.executable], question, folder / "now")

    columns = ["First question", "Rows", "Seconds", "Asked again", "MB of index", "MB of store"]
    table = [[name, rows, *(f"{figure:.2f}" for figure in figures)] for name, (rows, *figures) in results.items()]
    print_table(f"{count:,} readings", columns, table)
    print(f"\nTo 0.1.0: {now[1] / before[1]:.3f} of the time, and {now[4] / before[4]:.3f} of the disk.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=22_695)
    with TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().rows)
