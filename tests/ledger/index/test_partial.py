"""The partial index gives the rows of the whole graph, and loads little. test_library.py has more stores for it."""

from contextlib import closing
from importlib import import_module

import pytest
from formats import frozen
from support import ACT, purpose, reading, records
from support.library_cases import STORES
from support.partial_index import InMemory, check_places, compare, compare_library, count, quiet, whole_graph

from rightful import Ledger
from rightful.core.modules import MODULE_BY_PREFIX
from rightful.core.resources import QUERIES
from rightful.graph.sparql import library, syntax
from rightful.ledger.index import embedded, partial, warming
from rightful.ledger.index.partial import PartialIndex
from rightful.ledger.index.reads import CONE, EVERYTHING, IMPACT, Read, declared_reads
from rightful.ledger.index.warming import Warmer

WATCH = purpose(actions={"go": ACT})
ACTIONS = declared_reads(library.find("actions").text, {})


def early_rows(folder):
    """One row waits for its entity and is then evaluated, and one still waits."""
    ledger = Ledger(folder / "store")
    events = {"reading": {"time": "at", "entity": "who", "fields": {"value": "number"}}}
    strict = purpose(events=events, actions={"go": ACT})
    early = [reading(0, 1) | {"who": "late"}, reading(1, 1) | {"who": "never"}]
    ledger.run(strict, early)
    ledger.register("late")
    ledger.run(strict, early)
    return ledger, {"record": ledger.actions()[0].iri}


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "store") as ledger:
        ledger.run(WATCH, [reading(0, 1), reading(1, 2)], entity="first")
        yield ledger


def test_rows_that_came_early_are_counted_as_in_the_whole_graph(tmp_path):
    ledger, given = early_rows(tmp_path)
    with ledger:
        assert compare_library(ledger, given) >= {"rejections", "rejected-rows"}
        assert compare(ledger, whole_graph(ledger), library.find("why"), given)


@pytest.mark.parametrize("name", frozen.STORES)
def test_a_store_of_the_first_release_gives_the_rows_of_the_whole_graph(tmp_path, name):
    with Ledger(frozen.unpack(name, tmp_path)) as ledger:
        call = ledger.session.journal().listed("Judgement")[0]
        assert compare_library(ledger, {"record": call, "call": call}) >= {"actions", "calls", "why"}
        check_places(ledger.session.journal())


def test_why_shows_the_fields_that_only_another_purpose_read_from_a_row(tmp_path):
    with Ledger(tmp_path / "store") as ledger:
        wider = {"reading": {"time": "at", "fields": {"value": "number", "load": "number"}}}
        for watch in (purpose(purpose="wider", events=wider), WATCH):
            ledger.run(watch, [reading(0, 1) | {"load": 7}], entity="first")
        assert "load" in {row["variable"] for row in ledger.query("why", {"record": ledger.actions()[0].iri})}


def test_every_question_says_what_it_reads_in_terms_that_records_have():
    known = {"", CONE, IMPACT, EVERYTHING, "<urn:x>"}
    for module in MODULE_BY_PREFIX.values():
        for record_class in vars(import_module(module.records)).values():
            if "_ATTRIBUTES" in getattr(record_class, "__dict__", ()) and hasattr(record_class, "type"):
                known |= {record_class.type, *record_class._ATTRIBUTES}
    assert all(declared_reads(query.text, {"record": "<urn:x>", "call": "<urn:x>"}) for query in library.library())
    for query in [*library.library(), *map(library.find, (QUERIES / "names").glob("*.rq"))]:
        for read in declared_reads(query.text, {"record": "<urn:x>", "call": "<urn:x>"}):
            assert {read.start, read.step} <= known, query.name


def test_a_question_that_reads_whole_classes_reads_each_one_that_it_names():
    for query in library.library():
        reads = declared_reads(query.text, {"record": "<urn:x>", "call": "<urn:x>"})
        if all(read.is_of_a_class and not read.step for read in reads):
            named = {name for name in syntax.prefixed_names(query.text) if Read(name).is_of_a_class}
            assert named <= {read.start for read in reads}, query.name


def test_rare_records_of_the_gate_give_the_rows_of_the_whole_graph(tmp_path):
    """A tool is revoked and granted, a call is denied, a provider names one, and the user's words are retracted."""
    (tmp_path / "gate.yaml").write_text("tools: {pay: {mode: allow, grounded: [to]}, mail: ask}")
    with Ledger(tmp_path / "store") as ledger:
        gate = ledger.gate(tmp_path / "gate.yaml", conversation="talk", create=True)
        ledger.approvals.enrol("lead")
        gate.hear("Pay Kim")

        @gate.guard
        def pay(to):
            gate.attempt().identify("p-1")
            assert compare_library(ledger, {}) >= {"unconfirmed"}

        pay("Kim")
        ledger.approvals.approve(gate.decide("mail", {}).request, by="lead")
        talk = ledger.harness.conversation("talk")
        talk.revoke("pay", by="lead")
        talk.grant("pay", by="lead")
        ledger.retract(records(ledger, "Fact")[0].iri, "Misheard", by="lead")
        call = ledger.session.journal().listed("Judgement")[-1]
        found = compare_library(ledger, {"conversation": "talk", "record": call})
        assert found >= {"tool-grants", "tool-calls", "on-withdrawn", "why"}


def test_one_index_follows_new_entries_retractions_and_an_erasure(ledger, monkeypatch):
    monkeypatch.setattr(partial, "_BATCH_CHARACTERS", 1)
    first = ledger.actions()[0].iri
    steps = [
        lambda: None,
        lambda: ledger.retract(f"{first.transaction}/RawData1", "Loose", by="lead"),
        lambda: ledger.run(WATCH, [reading(0, 1), reading(1, 2)], entity="second"),
        lambda: ledger.retract(f"{ledger.actions()[-1].iri.transaction}/RawData1", "Loose too", by="lead"),
    ]
    sizes = []
    with closing(PartialIndex(ledger.folder / "elsewhere")) as index:
        (ledger.folder / "elsewhere").mkdir()
        for step in steps:
            step()
            whole = whole_graph(ledger)
            found = [compare(ledger, whole, library.find(name), {}, index) for name in ("actions", "on-withdrawn")]
            sizes.append(len(found[1]))
        assert sizes[0] == 0 < sizes[1] == sizes[2] < sizes[3]
        ledger.approvals.enrol("lead", ["eraser"])
        ledger.erase("second", "Asked to", confirm=True, by="lead")
        assert count(index.current(ledger.session.journal(), ACTIONS, quiet), '?entity core:name "second"') == 0


def test_a_later_call_on_a_load_that_was_traced_before_is_counted(tmp_path):
    with STORES["loaded"](tmp_path)[0] as ledger:
        index = InMemory(tmp_path)
        before = compare(ledger, whole_graph(ledger), library.find("loads"), {}, index)
        ledger.gate(tmp_path / "stock.yaml", conversation="stock").decide("fit", {"part": "b"})
        assert compare(ledger, whole_graph(ledger), library.find("loads"), {}, index) != before


def test_only_what_is_read_is_unpacked_and_loaded_and_a_later_question_adds_to_it(ledger, monkeypatch):
    ledger.run(WATCH, [reading(n, -1) for n in range(5)], entity="quiet")
    journal = ledger.session.journal()
    unpacked = []
    entry_from = journal._entry_from
    monkeypatch.setattr(journal, "_entry_from", lambda row: unpacked.append(row[0]) or entry_from(row))
    index = InMemory(ledger.folder)
    store = index.current(journal, ACTIONS, quiet)
    assert (count(store, "?id a alg:Action"), count(store, "?id a alg:RawData")) == (2, 0)
    assert len(unpacked) == 2 + 2 + 1  # The actions, the entities and the purpose.
    assert index.current(journal, (*ACTIONS, Read("alg:RawData")), quiet) is store
    assert count(store, "?id a alg:RawData") == 7


def test_nothing_survives_of_a_history_that_a_backup_replaced(ledger, tmp_path):
    ledger.copy(tmp_path / "backup")
    ledger.run(WATCH, [reading(0, 1)], entity="lost")
    index = InMemory(tmp_path)
    index.current(ledger.session.journal(), ACTIONS, quiet)
    with Ledger(tmp_path / "backup") as restored:
        restored.run(WATCH, [reading(0, 1), reading(1, 1)], entity="other")
        assert len(compare(restored, whole_graph(restored), library.find("actions"), {}, index)) == 4


def indexes(ledger):
    return {path.name for path in (ledger.folder / "index").glob("*") if path.is_dir()}


def test_the_full_index_is_made_for_a_users_query_and_then_takes_the_place_of_the_partial(ledger):
    answer = ledger.query("actions")
    assert indexes(ledger) == {"partial"}
    ledger.close()
    for file in (ledger.folder / "index" / "partial").glob("MANIFEST*"):
        file.write_text("damage")
    assert ledger.query("actions") == answer

    edited = library.find("actions").text.replace("alg:Action ;", "alg:Action ; alg:rule/core:name [] ;")
    assert ledger.query(library.parse("actions", edited)) == answer
    assert ledger.query("actions") == answer
    assert indexes(ledger) == {"oxigraph"}


def test_a_full_index_far_behind_is_passed_over_and_one_from_before_an_erasure_is_deleted(ledger, monkeypatch):
    monkeypatch.setattr(embedded, "_NEAR_ENTRIES", 1)
    journal = ledger.session.journal()
    with closing(embedded.EmbeddedIndex(ledger.folder)) as index:
        index.current(journal, quiet)
        assert index.is_nearly_current(journal)
        ledger.run(WATCH, [reading(0, 1)], entity="second")
        assert not index.is_nearly_current(journal)
        assert indexes(ledger) == {"oxigraph"}
        monkeypatch.setattr(journal, "erasures", lambda: 1)  # As if on another host.
        assert not index.is_nearly_current(journal)
        assert indexes(ledger) == set()


def test_a_load_that_could_match_a_question_leaves_it_to_the_full_index(ledger, tmp_path):
    action = ledger.actions()[0].iri
    (tmp_path / "notes.ttl").write_text(f"<urn:x:note> <http://www.w3.org/ns/prov#wasDerivedFrom> <{action}> .")
    ledger.load(tmp_path / "notes.ttl")
    assert InMemory(tmp_path).current(ledger.session.journal(), ACTIONS, quiet) is None
    assert ledger.query("inputs", {"record": "urn:x:note"})


def test_a_server_warms_only_the_index_that_there_is(ledger):
    warmer = Warmer(ledger.session)
    warmer.take_turn()
    assert not (ledger.folder / "index").exists()
    assert ledger.session.index._worker is None

    for question, kept in (("actions", "partial"), ("ASK {}", "oxigraph")):
        ledger.query(question)
        ledger.run(WATCH, [reading(0, 1)], entity=kept)
        assert warmer.take_turn() == warming._CHECK_SECONDS
        caught_up = []
        ledger.query(question, progress=lambda *step, seen=caught_up: seen.append(step))
        assert (caught_up, indexes(ledger)) == ([], {kept})


def test_a_catch_up_that_is_paused_after_every_step_ends(ledger, monkeypatch):
    monkeypatch.setattr(partial, "_BATCH_CHARACTERS", 1)
    index = InMemory(ledger.folder)
    journal = ledger.session.journal()
    store = index.current(journal, ACTIONS, quiet)
    ledger.run(WATCH, [reading(0, 1), reading(1, 2)], entity="second")
    for expected in (2, 3, 4):  # The entity comes first.
        with pytest.raises(ZeroDivisionError):
            index.keep_up(journal, pause=lambda: 1 / 0)
        assert count(store, "?id a alg:Action") == expected
