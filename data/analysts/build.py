"""Builds the store of the page for analysts from what `generate.py` wrote: `python build.py FOLDER`."""

import csv
import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rightful import Gate, Ledger

HERE = Path(__file__).parent
APPROVERS = {"shift-lead": "operator", "controller": "finance", "treasurer": "finance"}
FIND_ROW = """
SELECT ?row $logged $fridge WHERE {
  ?row a alg:RawData ; core:current true ; alg:time $logged ; alg:concerns/core:name $fridge .
}
"""


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def answer(ledger: Ledger, request: str, *, verdict: str, by: str) -> None:
    if verdict == "approve":
        ledger.approvals.approve(request, by=by)
    else:
        ledger.approvals.deny(request, by=by)


def watch_fridges(ledger: Ledger, folder: Path) -> None:
    """Run the first three days under version 1.0.0 and all five under 1.1.0. Then edit, retract and answer."""
    ledger.load(folder / "fridges.ttl")
    ledger.run(HERE / "cold.yaml", folder / "early.csv")
    raised = folder / "raised.yaml"
    raised.write_text((HERE / "cold.yaml").read_text("utf-8").replace("1.0.0", "1.1.0"), "utf-8")
    ledger.run(raised, folder / "readings.csv")

    for row in read_csv(folder / "teams.csv"):
        ledger.register(row["fridge"], attributes={"team": row["team"]})
    for row in read_csv(folder / "retractions.csv"):
        logged = datetime.fromisoformat(row["logged"]).replace(tzinfo=UTC)
        (found,) = ledger.query(FIND_ROW, {"logged": logged, "fridge": row["fridge"]})
        ledger.retract(found["row"], row["reason"])
    for row in read_csv(folder / "answers.csv"):
        (request,) = (request for request in ledger.approvals.list() if request.entity == row["fridge"])
        answer(ledger, request.id, verdict=row["verdict"], by=row["by"])


def pay(ledger: Ledger, gate: Gate, call: dict[str, Any]) -> None:
    """Make one call. If a person is asked, make it again while it waits, and once more after any answer."""
    verdict = gate.decide("pay", call["arguments"])
    if verdict.outcome == "ask":
        verdict = gate.decide("pay", call["arguments"])
        if call["verdict"]:
            answer(ledger, verdict.request, verdict=call["verdict"], by=call["by"])
            verdict = gate.decide("pay", call["arguments"])
    if verdict.attempt and call["bank"] != "silent":
        gate.observe(verdict, call["bank"], failed=call["bank"] == "failed")


def pay_suppliers(ledger: Ledger, folder: Path) -> None:
    """Make each month's calls under that month's register of suppliers."""
    calls = [json.loads(line) for line in (folder / "payments.jsonl").read_text("utf-8").splitlines()]
    for month in ("may", "june"):
        ledger.load(folder / f"{month}.ttl", name="suppliers", version=month)
        gate = ledger.gate(HERE / "gate.yaml", principal="payables", conversation=month)
        for call in calls:
            if call["month"] == month:
                pay(ledger, gate, call)


def build(ledger: Ledger, folder: Path) -> None:
    """Write the whole history to an empty store."""
    for name, role in APPROVERS.items():
        ledger.approvals.enrol(name, [role])
    watch_fridges(ledger, folder)
    pay_suppliers(ledger, folder)


if __name__ == "__main__":
    inputs = Path(sys.argv[1])
    with Ledger(inputs / ".rightful") as opened:
        build(opened, inputs)
