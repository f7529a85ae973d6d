"""The cache of forms beside the engine alone, on the entries of several kinds of work: `forms.py [ROWS]`.

Times are CPU, in microseconds an entry. The engine has the batches that the writer made, in parts of at most 32.
"""

import gzip
import json
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from common import EXAMPLES, machine, print_table, shared
from inputs import INPUTS

from rightful import Ledger
from rightful.gate.authoring import dry_run
from rightful.graph.shacl.commit_check import check_commit
from rightful.ledger.accepted_forms import AcceptedForms

CHECKED_TOGETHER = 32


def run(folder, purpose, lines, **options):
    suffix = "jsonl" if lines[0].startswith("{") else "csv"
    (folder / f"rows.{suffix}").write_text("\n".join(lines) + "\n")
    with Ledger(folder / "store") as ledger:
        ledger.run(EXAMPLES / purpose / "purpose.yaml", folder / f"rows.{suffix}", **options)


def machine_health(folder, rows):
    with gzip.open(shared("nab/realKnownCause/machine_temperature_system_failure.csv.gz"), "rt") as file:
        run(folder, "machine-health", [line.rstrip() for line in islice(file, rows + 1)], entity="press-1")


def airline(folder, _):
    files = []
    for recorded in json.loads(gzip.decompress(shared("tau-airline/gpt-4o-airline.json.gz").read_bytes())):
        files.append(folder / f"{len(files)}.json")
        files[-1].write_text(json.dumps(recorded["traj"]), "utf-8")
    list(dry_run.check(EXAMPLES / "airline" / "gate.yaml", *files))


def verdicts(folder, rows):
    (folder / "gate.yaml").write_text("tools: {pay: {mode: allow, rules: {small: args.amount < 900}}}")
    with Ledger(folder / "store") as ledger:
        gate = ledger.gate(folder / "gate.yaml", create=True)
        for number in range(rows // 4):
            gate.decide("pay", {"payee": "shop", "amount": number})


WORK = {
    "machine-health": machine_health,
    "print-farm": lambda folder, rows: run(folder, "print-farm", INPUTS["print-farm"].lines(rows)),
    "fines": lambda folder, rows: run(folder, "fines", INPUTS["fines"].lines(rows)),
    "airline": airline,
    "verdicts": verdicts,
}


def batches_of(work, rows):
    batches = []
    with TemporaryDirectory() as folder, patch.object(AcceptedForms, "check", lambda _, batch: batches.append(batch)):
        work(Path(folder), rows)
    return batches


def microseconds(check, batches):
    start = time.process_time()
    for batch in batches:
        assert not check(batch)
    return round((time.process_time() - start) * 1e6 / sum(map(len, batches)))


def measure(batches):
    parts = [batch[at : at + CHECKED_TOGETHER] for batch in batches for at in range(0, len(batch), CHECKED_TOGETHER)]
    engine = microseconds(check_commit, parts)
    cache = AcceptedForms(None)
    cold = microseconds(cache.check, batches)
    warm = min(microseconds(cache.check, batches) for _ in range(3))
    forms = [cache.form_of(*entry) for batch in batches for entry in batch]
    distinct = len({form.key for form in forms if form})
    formless = forms.count(None)
    return len(forms), distinct, formless, f"{1 - (distinct + formless) / len(forms):.1%}", engine, cold, warm


def main(rows=4000):
    print(machine())
    columns = ["Work", "Entries", "Forms", "With no form", "Hits", "The engine", "From an empty cache", "Warm"]
    print_table("SHACL at a commit", columns, [(name, *measure(batches_of(work, rows))) for name, work in WORK.items()])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
