"""An entry says which revision of its module's logic decided it, and replay runs only today's revisions again."""

import json
import lzma
from collections import Counter

import pytest
from formats.frozen import STORES, kept_id, sample_file, unpack
from formats.reader import Store
from support import purpose, readings, rightful
from support.counter import counter

from rightful import Ledger
from rightful.ledger.command import Command
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.revisions import REVISIONS, ModuleHandler
from rightful.ledger.writer import Writer


def stored_commands(folder):
    """The kind and the receipt of each entry that is not erased, read without the product."""
    for text in Store(folder).texts:
        content, receipt, _ = text.split(b"\n", 2)
        yield json.loads(content)[0], json.loads(receipt)


def gate_entries(folder):
    return sum(kind.startswith("gate-") for kind, _ in stored_commands(folder))


def test_each_new_entry_names_the_revision_of_its_module(tmp_path, monkeypatch):
    monkeypatch.setitem(REVISIONS, "gate", 7)
    monkeypatch.setitem(REVISIONS, "core", 3)
    counter(tmp_path).close()
    revisions = {kind: receipt["revision"] for kind, receipt in stored_commands(tmp_path / "store")}
    assert revisions.pop("enrol") == 3
    assert "gate-charge" in revisions, "a command that another sets going is stamped too"
    assert set(revisions.values()) == {7}


def test_a_command_cannot_choose_its_revision(ledger):
    ledger.session.writer(create=True).submit(
        [Command("enrol", "approver/x", {"roles": [], "key": "ab" * 32}, None, {"revision": 99})]
    )
    ledger.close()
    ((kind, receipt),) = stored_commands(ledger.folder)
    assert (kind, receipt["revision"]) == ("enrol", REVISIONS["core"])


def test_changed_logic_is_a_difference_until_its_revision_is_raised(tmp_path, monkeypatch):
    with counter(tmp_path) as ledger:
        assert ledger.replay().as_stored == 0

        monkeypatch.setitem(HANDLERS, "gate-label", ModuleHandler("gate", lambda run: None))
        assert ledger.replay().problems == 1

        monkeypatch.setitem(REVISIONS, "gate", REVISIONS["gate"] + 1)
        replayed = ledger.replay()
    assert replayed.findings == []
    assert replayed.as_stored == gate_entries(ledger.folder)


@pytest.mark.parametrize("step", [1, -1])
def test_todays_entries_are_run_again_on_top_of_those_taken_as_stored(ledger, monkeypatch, step):
    """The other revision may be a later one too, as when two releases share a store."""
    rows = readings(1, 2, 3, 4, 5)
    monkeypatch.setitem(REVISIONS, "algebra", 5)
    ledger.run(purpose(), rows[:3], entity="press-1")
    before = ledger.verify().entries

    monkeypatch.setitem(REVISIONS, "algebra", 5 + step)
    summary = ledger.run(purpose(), rows, entity="press-1")
    assert (summary.duplicates, summary.new) == (3, 2)

    replayed = ledger.replay()
    assert replayed.findings == []
    assert (replayed.as_stored, replayed.entries) == (before, before + 2)
    assert ledger.what_if(purpose()).rows == 5


def test_a_kind_of_command_that_this_release_lacks_is_taken_as_stored(ledger):
    handlers = {"from-another-release": HANDLERS["enrol"]}
    command = Command("from-another-release", "approver/x", {"roles": [], "key": "ab" * 32})
    Writer(ledger.session.journal(create=True), handlers).submit([command])
    replayed = ledger.replay()
    assert (replayed.ok, replayed.as_stored) == (True, 1)


def test_an_erasure_is_reported_whichever_revision_decided_it(tmp_path, monkeypatch):
    monkeypatch.setitem(REVISIONS, "core", REVISIONS["core"] + 1)
    with Ledger(unpack("erased", tmp_path)) as ledger:
        assert ["lead erased" in finding.problem for finding in ledger.replay().findings] == [True, True]


def test_a_contract_of_another_revision_is_taken_as_stored(tmp_path, monkeypatch):
    monkeypatch.setitem(REVISIONS, "contracts", REVISIONS["contracts"] + 1)
    with Ledger(unpack("whole", tmp_path)) as ledger:
        reproduced = ledger.contracts.replay(kept_id("contract"))
    assert "taken as stored" in reproduced.semantic.checked
    assert "0 decisions from the recorded cuts; 1 that another revision" in reproduced.decision.checked


def test_the_command_says_how_many_it_took_as_stored(tmp_path):
    store = unpack("whole", tmp_path)
    modules = Counter(HANDLERS[kind].module for kind, _ in stored_commands(store))
    older = sum(count for module, count in modules.items() if REVISIONS[module] > 1)
    assert older >= gate_entries(store) > 0

    said = rightful("replay", "--store", store)
    assert said.returncode == 0
    assert f"{modules.total() - older} entries replay to the same records" in said.stdout
    assert f"another revision of the logic decided them: {older} of the {modules.total()} entries" in said.stdout

    shared = json.loads(rightful("replay", "--store", store, "--workers", 2, "--json").stdout)
    assert (shared["ok"], shared["entries"], shared["as_stored"]) == (True, modules.total(), older)


@pytest.mark.parametrize("name", STORES)
def test_what_the_first_revisions_decided_replays_while_they_are_current(tmp_path, name):
    with Ledger(unpack(name, tmp_path)) as ledger:
        differences = [finding for finding in ledger.replay().findings if "lead erased" not in finding.problem]
    assert differences == [], "A module decides differently now. Raise its `revision` in rightful/core/modules.py."


@pytest.mark.parametrize("module", [module for module, revision in REVISIONS.items() if revision > 1])
def test_what_a_later_revision_decided_replays_while_it_is_current(tmp_path, module):
    revision = REVISIONS[module]
    sample = sample_file(module, revision)
    make = f"PYTHONPATH=tests python tests/formats/make_sample.py {module}"
    assert sample.exists(), f"Revision {revision} of {module} needs a sample. Run: {make}"

    (tmp_path / "journal.sqlite").write_bytes(lzma.decompress(sample.read_bytes()))
    decided = {(HANDLERS[kind].module, receipt.get("revision")) for kind, receipt in stored_commands(tmp_path)}
    assert (module, revision) in decided

    with Ledger(tmp_path) as ledger:
        differences = [finding for finding in ledger.replay().findings if " erased " not in finding.problem]
    advice = (
        f"A module decides differently now. If revision {revision} of {module} has been released, raise it in "
        f"rightful/core/modules.py. Either way, then run: {make}"
    )
    assert differences == [], advice
