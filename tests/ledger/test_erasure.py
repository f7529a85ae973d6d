"""Erased values are in no file, the chain still verifies, and what rested on them grounds nothing."""

import json
from contextlib import closing
from datetime import UTC, datetime

import apsw
import psycopg
import pytest
from support import ACT, meaning, purpose, reading, readings, records, talks
from support.leftovers import holding
from support.remembering import actor

from rightful import Ledger
from rightful.connectors.transcripts.items import Transcript
from rightful.core.errors import BadInput, Erased, StorageFailure
from rightful.harness.transcripts.recording import import_command
from rightful.journal import sqlite
from rightful.ledger import signing
from rightful.ledger.command import Command
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.integrity import audit
from rightful.ledger.integrity.replayer import replay_journal
from rightful.ledger.writer import Writer
from rightful.web.browsing.decisions import Decisions

POLICY = {
    "evidence": {"order": {"from": ["look"]}},
    "tools": {
        "look": "allow",
        "pay": {"mode": "allow", "key": "ref", "limits": {"daily": {"max": 2}}},
        "refund": {"mode": "allow", "needs": {"order": None}},
        "cool": {"mode": "allow", "entity": "machine", "emitted": {"purpose": "test@1", "action": "cool"}},
    },
}
LINKED = purpose(
    attributes={"size": "number"},
    relationships=["line"],
    meaning=meaning("?value + COALESCE(?line_size, 0)"),
    aggregate={"window": "1h"},
    actions={"cool": ACT},
)


def erase(ledger, name):
    ledger.approvals.enrol("officer", ["eraser"])
    return ledger.erase(name, "Request 7", confirm=True, by="officer")


def gate(ledger, folder, conversation):
    (folder / "gate.yaml").write_text(json.dumps(POLICY))
    return ledger.gate(folder / "gate.yaml", conversation=conversation, create=True)


def test_planted_values_are_in_no_file_and_the_chain_verifies(store, tmp_path, request):
    with Ledger(store) as ledger, Ledger(store) as other:
        ledger.register("plantedname", identifiers=["plantedalias"])
        ledger.run(purpose(), [reading(0, 1, note="plantedrow"), reading(1, "plantedbad")], entity="plantedalias")
        ledger.run(purpose(), readings(1, 2), entity="kept")
        (talk := gate(ledger, tmp_path, "plantedtalk")).observe(
            talk.decide("look", {"q": "plantedarg"}), "plantedanswer"
        )
        ledger.harness.conversation("plantedchat").step([talks.OPEN, talks.says("plantedmessage")])
        run = Transcript("plantedrun", "openai", next(iter(talks.RUNS.values())))
        ledger.session.writer().submit([import_command(run, talks.NOW)])
        memory = actor(ledger, "plantedactor")
        memory.claim("plantedtopic", "all", "plantedword", grounds=["o1"])
        assert memory.search("plantedword").hits and other.query('ASK { ?e core:name "plantedname" }')
        anchor, names = (
            ledger.anchor(tmp_path / "anchor.json"),
            ["plantedalias", "plantedtalk", "plantedchat", "plantedrun", "plantedactor"],
        )
        journal = ledger.session.journal()
        hidden = [b"planted", *(each.secret for each in journal.names() if "planted" in each.name)]
        theirs = "SELECT body FROM entries JOIN subjects ON key = subject WHERE name LIKE '%planted%'"
        hidden += [body[-24:] for (body,) in journal.engine.rows(theirs)]
        assert ledger.erase(names[0], "Request 7").id is None and len(holding(ledger, request, b"planted")) > 8
        lost = sum(sum(erase(ledger, name).subjects.values()) for name in names)
        assert holding(ledger, request, *hidden) == []
        checked = other.verify(anchor=tmp_path / "anchor.json", signer=anchor.public_key)
        assert (checked.ok, checked.lost) == (True, lost)
        replayed = other.replay()
        assert (replayed.problems, replayed.lost) == (5, lost) and all("erased" in str(f) for f in replayed.findings)
        assert [row["name"] for row in other.query("SELECT ?name { ?e a alg:Entity ; core:name ?name }")] == ["kept"]
        assert other.validate().conforms and ledger.copy(tmp_path / "copy").lost == lost
        other.run(purpose(), readings(1), entity="plantedname")
        assert len(records(other, "Signal")) == 3 and other.verify().ok


def test_what_rested_on_an_erased_entity_grounds_nothing(ledger, tmp_path):
    ledger.register("L", attributes={"size": 20})
    ledger.register("e", relationships={"line": "L"})

    def emit(value):
        ledger.run(LINKED, [reading(0, value, at=datetime.now(UTC).isoformat())], entity="e")
        return ledger.actions()[-1]

    action, live = emit(1), gate(ledger, tmp_path, "talk")
    (profile,) = [each for each in records(ledger, "Profile") if each.get("attr:size")]
    with Ledger(ledger.folder) as other:
        assert set(erase(other, "L").citing) == {"identity/e", "case/test@1/e"}
    assert live.decide("cool", {"machine": "e"}).outcome == "deny"
    assert "erased: Request 7" in str(ledger.why(action.iri)) and ledger.trace(action.iri)
    assert [found.id for found in ledger.impact(profile.iri).actions] == [action.iri]
    with pytest.raises(Erased, match="erased by officer"):
        ledger.why(profile.iri)
    aggregate = ledger.session.view().record(emit(2)["alg:aggregate"])
    assert (aggregate["alg:count"], aggregate["axis:x"]) == (1, 2)
    assert live.decide("cool", {"machine": "e"}).outcome == "allow"
    assert ledger.validate().conforms
    whole, journal = ledger.replay(), ledger.session.journal()
    shares = [replay_journal(journal, HANDLERS, share=lambda key, n=n: key % 2 == n) for n in range(2)]
    assert whole.problems == 1 and audit.Audit.of(shares) == whole
    ledger.baseline.save(tmp_path / "baseline")
    assert [each.kind for each in ledger.baseline.compare(tmp_path / "baseline").unapplied] == ["erasure"]


def test_a_comparison_of_an_erased_history_is_no_success(ledger):
    for entity in ("gone", "kept"):
        ledger.run(purpose(), readings(1), entity=entity)
    assert ledger.what_if(purpose()).ok
    erase(ledger, "gone")
    compared = ledger.what_if(purpose())
    assert (compared.differences, compared.ok) == ([], False)


def test_a_running_explorer_forgets_erased_decisions(ledger, tmp_path):
    gone, kept = (gate(ledger, tmp_path, name).decide("look", {}).id for name in ("gone", "kept"))
    decisions = Decisions(ledger.session)
    assert [each.id for each in decisions.matching("")] == [kept, gone]
    with Ledger(ledger.folder) as other:
        erase(other, "gone")
    assert [each.id for each in decisions.matching("")] == [kept]


def test_a_conversation_loses_its_evidence_and_frees_nothing(ledger, tmp_path):
    live = gate(ledger, tmp_path, "talk")
    live.observe(live.decide("look", {}), {"total": 1})
    assert {live.decide(*call).outcome for call in [("refund", {}), ("pay", {"ref": "a"})]} == {"allow"}
    with Ledger(ledger.folder) as other:
        erase(other, "gate/talk")
    verdicts = [live.decide("refund", {}), *(live.decide("pay", {"ref": ref}) for ref in "abc")]
    assert [each.outcome for each in verdicts] == ["deny", "deny", "allow", "deny"]
    assert "erased" in str(ledger.why(verdicts[1].id)) and ledger.replay().problems == 1


def test_testimony_and_forks_of_an_erased_branch_need_review(ledger, tmp_path):
    main = actor(ledger)
    middle = main.fork("middle")
    leaf, hearer = middle.fork("leaf"), ledger.memory("hearer")
    leaf.claim("disk", "all", "It fills", status="supported", grounds=["o1"])
    middle.observe("It was full", id="o2")
    hearer.init("Listen")
    hearer.event("testimony", id="told", from_="reviewer/middle", record="o2")
    hearer.claim("disk", "all", "It may fill", status="supported", grounds=["told"])
    erase(ledger, "reviewer/middle")
    assert [each.application for branch in (leaf, hearer) for each in branch.beliefs()] == ["needs-review"] * 2
    assert main.belief("cache", "static").application != "needs-review"
    with pytest.raises(Erased, match="orientation"):
        leaf.packet("disk", "all")
    assert leaf.orient(0, "To go on", by="lead", purpose="Start again").ok and leaf.packet("disk", "all")
    assert ledger.replay().problems == 1 and ledger.validate().conforms
    ledger.export(tmp_path / "export.ttl")
    assert ledger.validate(tmp_path / "export.ttl").conforms


def test_a_writer_that_read_before_decides_again(store):
    with Ledger(store) as ledger, Ledger(store) as other:
        ledger.register("gone")
        journal, seen = ledger.session.journal(), []

        def note(run):
            seen.append(bool(run.view.state("identity/gone")))  # A read that no version guards.
            signing.enrol(run)

        def writing():
            del journal.writing
            erase(other, "gone")
            return journal.writing()

        journal.writing = writing
        Writer(journal, {"note": note}).submit([Command("note", "approver/x", {"roles": [], "key": "ab" * 32})])
        assert seen == [True, False]


def test_names_and_authority_are_checked(ledger, tmp_path):
    ledger.run(purpose(), readings(1), entity="same")
    gate(ledger, tmp_path, "same").decide("look", {})
    ledger.approvals.enrol("lead")
    for name, reason, code in [
        ("same", "Asked", "ambiguous-subject"),
        ("test", "Asked", "shared-subject"),
        ("approver/lead", "Asked", "shared-subject"),
        ("", "Asked", "unknown-subject"),
        ("gate/same", "Asked by same.", "named-in-reason"),
        ("gate/same", " ", "no-reason"),
    ]:
        with pytest.raises(BadInput) as raised:
            ledger.erase(name, reason)
        assert raised.value.code == code
    with pytest.raises(BadInput, match="role eraser"):
        ledger.erase("entity/same", "Asked", confirm=True, by="lead")
    assert list(ledger.erase("entity/same", "Asked").naming) == ["gate/same"]


def test_an_index_that_was_out_of_reach_starts_again(ledger, monkeypatch):
    actor(ledger).search("cache")
    assert ledger.query("ASK { ?belief a mem:Belief }")
    monkeypatch.setattr("rightful.ledger.erasure.service.discard_index", lambda session: None)
    erase(ledger, "reviewer")
    ledger.memory("other").init("Search")
    assert not ledger.memory("other").search("cache").hits and not ledger.query("ASK { ?belief a mem:Belief }")
    assert not holding(ledger, None, b"is fresh", b"lookups", b"static")


def test_a_role_that_cannot_rewrite_the_tables_is_told(database):
    with Ledger(database) as owner, psycopg.connect(database, autocommit=True) as db:
        owner.register("e")
        db.execute("CREATE ROLE clerk LOGIN IN ROLE pg_read_all_data, pg_write_all_data")
        with Ledger(database.replace("tester@", "clerk@")) as clerk, pytest.raises(StorageFailure, match="owner"):
            erase(clerk, "e")
        assert owner.finish_erasing()


def test_a_body_that_goes_without_an_erasure_is_a_finding(ledger):
    for name in ("first", "second"):
        ledger.register(name)
    erase(ledger, "first")
    journal = ledger.session.journal()
    with journal.writing():
        journal.erase([journal.subject("identity/second").key])
    for checked in (ledger.verify(), ledger.replay()):
        assert (checked.findings[0].position, "no signed erasure" in checked.findings[0].problem) == (2, True)


def test_scrubbing_that_a_reader_holds_up_is_finished_later(ledger, request, monkeypatch):
    ledger.register("plantedname")
    monkeypatch.setattr(sqlite, "SCRUB_SECONDS", 0)
    with closing(apsw.Connection(str(ledger.folder / "journal.sqlite"))) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM subjects").fetchall()
        with pytest.raises(StorageFailure, match="erase --finish"):
            erase(ledger, "plantedname")
        assert holding(ledger, request, b"planted") and "interrupted" in str(ledger.verify().findings[0])
        reader.execute("COMMIT")
        assert ledger.finish_erasing() and not holding(ledger, request, b"planted") and ledger.verify().ok
