"""One erasure takes an entity under every spelling, and nothing that may be another's."""

import json

import pytest
from support import records
from support.fridges import EX, MASTER, about, fridges, load, rows
from typer.testing import CliRunner

from rightful import BadInput, Ledger
from rightful.cli import app

BY_SERIAL = {"match": ["ex:serial", "ex:tag"]}
SWAPPED = MASTER.replace("SN-1", "SN-0").replace("SN-2", "SN-1").replace("SN-0", "SN-2")


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "store") as ledger:
        load(ledger, tmp_path)
        ledger.approvals.enrol("officer", ["eraser"])
        yield ledger


def call(ledger, *values):
    policy = ledger.folder.parent / "gate.yaml"
    policy.write_text("tools: {open: {mode: allow, entity: fridge}}")
    gate = ledger.gate(policy, conversation="desk")
    for value in values:
        gate.decide("open", {"fridge": value})


def called(ledger):
    return [json.loads(intent["gate:arguments"])["fridge"] for intent in records(ledger, "Intent")]


def erase(ledger, name):
    return ledger.erase(name, "Request 7", confirm=True, by="officer")


def test_every_name_takes_both_the_rows_and_the_calls(ledger, tmp_path):
    ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1), ("SN-2", 1), ("SN-5", 1)))
    load(ledger, tmp_path, MASTER.replace("SN-1", "SN-5"))
    call(ledger, "SN-1", "sn-1", "SN-5", 101, "ex:dairy", f"<{EX}dairy>", "SN-2")
    previews = [ledger.erase(name, "Request 7") for name in ("ex:dairy", "SN-1", "entity/SN-5", "101", EX + "dairy")]
    assert all(preview == previews[0] for preview in previews)
    assert previews[0].loads == ["master@1", "master@2"]
    with pytest.raises(BadInput, match="leave the name out"):
        ledger.erase("ex:dairy", "The owner of SN-1 asked")

    erased = erase(ledger, "SN-1")
    assert (called(ledger), about(ledger), records(ledger, "Rejection")) == (["SN-2"], ["fish"], [])
    assert list(erased.naming) == ["load/master"]
    assert ledger.verify().ok


def test_a_value_that_has_moved_is_listed_and_left(ledger, tmp_path):
    ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1), ("SN-2", 1)))
    load(ledger, tmp_path, SWAPPED)
    call(ledger, "SN-1", "SN-2", 101)
    with pytest.raises(BadInput, match="entity/SN-1, entity/ex:dairy, entity/ex:fish"):
        ledger.erase("SN-1", "Request 7")
    preview = CliRunner().invoke(app, ["erase", "ex:dairy", "--reason", "Asked", "--store", str(ledger.folder)]).output
    assert "another entity: SN-1, SN-2." in preview
    assert "These loads stay, with all that they say of it: master@1, master@2." in preview

    erased = erase(ledger, "ex:dairy")
    assert (erased.shared_names, erased.naming["gate/desk"]) == (["SN-1", "SN-2"], 2)
    assert called(ledger) == ["SN-1", "SN-2"]
    erase(ledger, "entity/SN-1")
    assert (called(ledger), about(ledger)) == (["SN-2"], ["fish"])
    for name in ("SN-1", "entity/SN-1"):
        with pytest.raises(BadInput):
            ledger.erase(name, "Request 7")


def test_the_rows_still_give_the_value_once_the_load_is_erased(ledger):
    ledger.run(fridges(BY_SERIAL), rows(("SN-1", 1), ("SN-2", 1)))
    call(ledger, "SN-1", "SN-2")
    erase(ledger, "load/master")
    assert erase(ledger, "SN-1").loads == []
    assert (called(ledger), about(ledger)) == (["SN-2"], ["fish"])


@pytest.mark.parametrize(
    ("entity_iri", "value", "is_registered"),
    [(BY_SERIAL, "SN-1", False), (BY_SERIAL, "SN-1", True), ("ex:", "dairy", False)],
)
def test_an_entity_that_has_had_no_row_goes_by_every_name(ledger, entity_iri, value, is_registered):
    if is_registered:
        ledger.register(value)
    ledger.declare(fridges(entity_iri))
    call(ledger, value, "ex:dairy", "ex:fish")
    assert ledger.erase(value, "Request 7") == ledger.erase("ex:dairy", "Request 7")
    erase(ledger, "ex:dairy")
    assert (called(ledger), records(ledger, "Entity")) == (["ex:fish"], [])
