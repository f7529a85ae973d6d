"""The series of the Numenta Anomaly Benchmark through machine-health, by the command: no workers, one and two.

The target is two workers at least 1.7 times as fast as one. Give a number to run only so many of the series.
With `--quick`, only one worker and two are run.
"""

import re
from argparse import ArgumentParser
from collections import defaultdict
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, machine, one_core, rightful, shared

from rightful import Ledger


def conclusions(store):
    """For each subject, a digest of its results in order, without their IRIs."""
    digests = defaultdict(sha256)
    with Ledger(store) as ledger:
        journal = ledger.session.journal()
        for entry in journal.entries():
            results = [line for line in entry.body.turtle.split("\n") if ";prov:wasGeneratedBy " in line]
            digests[entry.header.subject].update(re.sub("<urn:[^>]*>", "", "\n".join(results)).encode())
        return {journal.subject_by_key(key).name: digest.digest() for key, digest in digests.items()}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("series", type=int, nargs="?")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    files = sorted(shared("nab").glob("*/*.csv*"))[: arguments.series]
    configurations = {"none": 0, "1": 1, "1, on one core": 1, "2": 2}
    if arguments.quick:
        configurations = {"1": 1, "2": 2}
    command = ["run", EXAMPLES / "machine-health" / "purpose.yaml", *files, "--entity-from-file"]
    print(f"{len(files)} series. {machine()}\n\n| Workers | Rows | Seconds | Rows a second |\n|---|---|---|---|")
    seconds, concluded = {}, []
    for label, workers in configurations.items():
        with TemporaryDirectory() as folder, one_core() if "core" in label else nullcontext():
            options = ["--store", Path(folder) / "store", *(["--workers", workers] if workers else [])]
            summary, seconds[label], _ = rightful(*command, *options)
            concluded.append((summary["outcomes"], summary["actions"], conclusions(options[1])))
        rows, taken = summary["new"], seconds[label]
        print(f"| {label} | {rows:,} | {taken:.1f} | {rows / taken:,.0f} |", flush=True)
    if any(each != concluded[0] for each in concluded):
        raise SystemExit("The conclusions differ.")
    print("\nThe conclusions agree.")
    for label in seconds:
        if label != "2":
            print(f"Two workers are {seconds[label] / seconds['2']:.2f} times as fast as {label}.")


if __name__ == "__main__":
    main()
