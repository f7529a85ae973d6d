"""The series of the Numenta Anomaly Benchmark through machine-health, by the command: no workers, one and two.

The target is two workers at least 1.6 times as fast as one. Give a number to run only so many of the series.
"""

import re
import sys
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
    files = sorted(shared("nab").glob("*/*.csv*"))[: int(sys.argv[1]) if sys.argv[1:] else None]
    command = ["run", EXAMPLES / "machine-health" / "purpose.yaml", *files, "--entity-from-file"]
    print(f"{len(files)} series. {machine()}\n\n| Workers | Rows | Seconds | Rows a second |\n|---|---|---|---|")
    seconds, concluded = {}, []
    for label, workers in {"none": 0, "1": 1, "1, on one core": 1, "2": 2}.items():
        with TemporaryDirectory() as folder, one_core() if "core" in label else nullcontext():
            options = ["--store", Path(folder) / "store", *(["--workers", workers] if workers else [])]
            summary, seconds[label], _ = rightful(*command, *options)
            concluded.append((summary["outcomes"], summary["actions"], conclusions(options[1])))
        rows, taken = summary["new"], seconds[label]
        print(f"| {label} | {rows:,} | {taken:.1f} | {rows / taken:,.0f} |", flush=True)
    if any(each != concluded[0] for each in concluded):
        raise SystemExit("The conclusions differ.")
    free, confined = (seconds[label] / seconds["2"] for label in ("1", "1, on one core"))
    print(f"\nThe conclusions agree. Two workers are {free:.2f} times as fast as one, and {confined:.2f} on one core.")


if __name__ == "__main__":
    main()
