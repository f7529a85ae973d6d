"""The examples conclude the same whatever the size of a batch, even where single rows make their rules err."""

import csv
import json
import random
from pathlib import Path

import pytest
from support import T0, conclusions, reasons

from rightful import Ledger

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
MANIFESTS = {path.parent.name: json.loads(path.read_text()) for path in EXAMPLES.glob("*/demo.json")}
NUMBERS = ("value", "celsius", "amount", "totalpaymentamount", "severity", "seats", "nozzle_temper")
# The first two make arithmetic overflow. The others are refused, or leave a variable with no value.
SPOILT = (1.7e308, -1.7e308, "n/a", "")
MAX_ROWS = 30


def read_rows(path):
    lines = path.read_text().splitlines()
    if path.suffix == ".csv":
        return list(csv.DictReader(lines))
    return [json.loads(line) for line in lines]


def spoil(row, chance):
    """Now and then, put a bad value in the place of a number."""
    for column, value in row.items():
        if isinstance(value, dict):
            spoil(value, chance)
        elif column in NUMBERS and value != "" and chance.random() < 0.15:
            row[column] = chance.choice(SPOILT)


def run_example(name, *, store, batch):
    """Run an example on spoilt rows, and return what it concluded and why it rejected anything."""
    chance = random.Random(27)
    folder = EXAMPLES / name
    manifest = MANIFESTS[name]
    with Ledger(store, clock=lambda: T0.replace(year=2030)) as ledger:
        if "arrows" in manifest:
            ledger.arrows.declare(folder / manifest["arrows"])
        for step in manifest["run"]:
            rows = read_rows(folder / step["file"])[:MAX_ROWS]
            for row in rows:
                spoil(row, chance)
            ledger.run(folder / step["purpose"], rows, entity=step.get("entity"), batch=batch, max_unreadable=1)
        return conclusions(ledger), reasons(ledger, "Rejection")


@pytest.mark.parametrize("name", sorted(name for name, manifest in MANIFESTS.items() if "run" in manifest))
def test_conclusions_do_not_depend_on_the_size_of_a_batch(tmp_path, name):
    one_by_one, rejections = run_example(name, store=tmp_path / "1", batch=1)
    assert rejections
    if name == "fines":
        assert "rule-error" in rejections
    for batch in (2, 7, 500):
        together, _ = run_example(name, store=tmp_path / str(batch), batch=batch)
        assert together == one_by_one
