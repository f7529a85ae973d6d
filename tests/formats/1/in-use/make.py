"""Makes the two stores beside this file. It runs only under commit 8cc2932 (0.1.0), and is never run again.

    PYTHONPATH=tests PYTHON_OF_8cc2932 tests/formats/1/in-use/make.py

`whole` is a store in the middle of its work, and `erased` is a copy of it from which an entity and a conversation
were erased. `ids.json` names the records that the tests ask about. Every credential here is made up.
"""

import json
import lzma
import os
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import time_machine
from formats.frozen import MADE_AT, write_keys
from formats.reader import Store

import rightful
from rightful import Ledger
from rightful.connectors.models import ScriptedModel

HERE = Path(__file__).absolute().parent
RELEASE = "8cc2932"


def require_the_release():
    source = Path(rightful.__file__).parent
    commit = subprocess.check_output(["git", "-C", source, "rev-parse", "HEAD"], text=True)
    if not commit.startswith(RELEASE):
        raise SystemExit(f"This runs only under commit {RELEASE}.")


def call(gate, tool, arguments, result="done"):
    """Make a call that must be allowed, and record its result."""
    verdict = gate.decide(tool, arguments)
    assert gate.observe(verdict, result), verdict
    return verdict


def use_contracts(ledger, ids):
    contracts = ledger.contracts
    contracts.publish("catalogue.yaml", by="governor")
    resolution = contracts.resolve("task.yaml")
    contracts.issue(resolution.contract, by="governor")
    contracts.register("providers.yaml", by="governor")
    contracts.bind(resolution.contract, "bench", by="governor")
    contracts.grant("agent", "fix", "part:axle", by="governor")
    revoked = contracts.grant("agent", "fix", "part:brake", by="governor")
    contracts.revoke(revoked.id, "The work is over", by="governor")
    assert contracts.executable(resolution.contract, "agent", "fix", "part:axle", environment="bench")
    ids["contract"] = resolution.contract
    ids["resolution"] = resolution.receipt


def use_memory(ledger, ids):
    memory = ledger.memory("cook")
    operations = [json.loads(line) for line in Path("memory.jsonl").read_text().splitlines()]
    ids["operations"] = memory.apply(operations).ids
    model = ScriptedModel({"text": "Leave the kitchen.", "stance": "answer", "cites": ["fire"]})
    assert memory.decide("fire", "kitchen", "What now?", model, id="leave").ok
    ledger.retract(memory.record("smoke").iri, "It was steam")


def use_harness(ledger):
    ledger.harness.conversation("backup").step("talk.jsonl")
    ledger.harness.import_runs("transcript.json", keep_text=True)


def use_algebra(ledger, ids):
    ledger.arrows.declare("arrows.yaml")
    ledger.run("oven.yaml", "readings.jsonl")
    requests = {request.entity: request.id for request in ledger.approvals.list()}
    ledger.approvals.deny(requests["denied"], by="lead", reason="It is meant to be hot")
    ids["open action"] = requests["waiting"]

    misread = ledger.actions()[1]
    ledger.retract(f"{misread.iri.run}/Evidence1", "The probe was loose")

    gate = ledger.gate("gate.yaml", conversation="kitchen")
    gate.handler("cool")(lambda oven, degrees: "cooling")
    outcomes = {carried.entity: carried.verdict.outcome for carried in gate.carry_out()}
    assert outcomes == {"cooled": "allow", "misread": "deny"}
    ledger.run("oven.yaml", "late-readings.jsonl")


def use_gate(ledger, ids):
    gate = ledger.gate("gate.yaml", conversation="desk")
    ids["paid"] = call(gate, "pay", {"invoice": "paid"}).id
    call(gate, "announce", {"text": "We are open"})
    call(gate, "refund", {"amount": 60})
    call(gate, "text", {"to": "one"})
    call(gate, "text", {"to": "two"})
    call(gate, "fix", {"part": "axle"})
    ledger.calls.label(gate.decide("drop", {}).id, "failure", by="lead")

    call(gate, "look", {"order": "sound"}, {"paid": True})
    call(gate, "look", {"order": "retracted"}, {"paid": True})
    shipped = call(gate, "ship", {"order": "retracted"})
    (fact,) = (iri for clause in shipped.clauses for iri in clause.records if "/Fact" in iri)
    ledger.retract(fact, "The payment bounced")

    ledger.approvals.deny(gate.decide("delete", {"file": "denied"}).request, by="lead")
    ledger.approvals.approve(gate.decide("delete", {"file": "approved"}).request, by="lead")
    ids["open call"] = gate.decide("delete", {"file": "waiting"}).request

    ids["unconfirmed"] = gate.decide("pay", {"invoice": "unconfirmed"}).attempt
    failed = gate.decide("pay", {"invoice": "not-done"})
    gate.observe(failed, "timeout", failed=True)
    ledger.calls.reconcile(failed.attempt, done=False, provider_id="p-1")

    leaving = ledger.gate("gate.yaml", conversation="leaving")
    call(leaving, "pay", {"invoice": "paid-elsewhere"})
    call(leaving, "refund", {"amount": 30})


def fill(ledger):
    ids = {}
    ledger.approvals.enrol("lead", ["operator", "eraser"])
    ledger.approvals.enrol("governor", ["publisher", "issuer", "binder", "grantor"])
    ids["token"] = ledger.tokens.create("viewer", "reader")
    use_contracts(ledger, ids)
    use_memory(ledger, ids)
    use_harness(ledger)
    use_algebra(ledger, ids)
    use_gate(ledger, ids)
    return ids


def keep(name, scratch):
    """Keep a store's journal, and the triples that it exports."""
    with Ledger(name) as ledger:
        assert ledger.verify().ok
        triples = sorted(ledger.export(format="nt").splitlines(keepends=True))
    for text in Store(Path(name)).texts:
        assert scratch.encode() not in text
        assert str(HERE.parents[3]).encode() not in text
    assert not Path(name, "journal.sqlite-wal").exists()
    (HERE / f"{name}.sqlite.xz").write_bytes(lzma.compress(Path(name, "journal.sqlite").read_bytes()))
    (HERE / f"{name}.nt.xz").write_bytes(lzma.compress("".join(triples).encode()))


def main():
    require_the_release()
    os.environ["LOGNAME"] = "maker"  # Whoever is not named is the user.
    # The files are named from the working folder, so that no path of the machine is recorded.
    with TemporaryDirectory() as scratch, chdir(scratch), time_machine.travel(MADE_AT):
        shutil.copytree(HERE / "files", ".", dirs_exist_ok=True)
        write_keys(Path("whole"))
        with Ledger("whole") as ledger:
            ids = fill(ledger)
            ledger.baseline.save(HERE / "baseline.jsonl", replace=True)
            ledger.anchor(HERE / "anchor.json", by="lead")
            ledger.copy("erased")
        with Ledger("erased") as ledger:
            ledger.erase("sold", "On request", confirm=True, by="lead")
            ledger.erase("leaving", "On request", confirm=True, by="lead")
        keep("whole", scratch)
        keep("erased", scratch)
    (HERE / "ids.json").write_text(json.dumps(ids, indent=2) + "\n")


if __name__ == "__main__":
    main()
