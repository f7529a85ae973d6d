"""What every journal does, on SQLite and on PostgreSQL alike."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing

import pytest
from support import ACT, conclusions, purpose, reading, readings, records

from rightful import BadInput, Ledger, StorageFailure
from rightful.core.resources import EXAMPLES
from rightful.demos.airline import ROLES, SIGNER, TOPIC, Desk
from rightful.journal.location import Location
from rightful.journal.opening import open_journal
from rightful.ledger.command import Command
from rightful.ledger.writer import Writer


def name_it(run):
    run.set_state("entity", run.mint_properties("alg:Entity", {"core:name": run.command.content["name"]}).iri)


def naming(name, id=None, subject="a", **receipt):
    return Command("name", subject, {"name": name}, id, receipt)


@pytest.fixture
def journal(store):
    with closing(open_journal(Location.of(store), create=True)) as opened:
        yield opened


def test_the_same_id_is_a_duplicate_or_a_conflict_by_content_alone(journal):
    writer = Writer(journal, {"name": name_it})
    commands = [naming("x", "1", line=1), naming("x", "1", line=2), naming("y", "1"), naming("y", "1", "b")]
    assert [r.status for r in writer.submit(commands)] == ["committed", "duplicate", "conflict", "committed"]
    assert [r.status for r in writer.submit(commands)] == ["duplicate", "duplicate", "conflict", "duplicate"]
    assert journal.cut().size == 2


@pytest.mark.parametrize("exists", [True, False])
def test_a_run_is_decided_again_when_a_subject_that_it_read_has_moved(journal, exists):
    rival, seen = Writer(open_journal(journal.location), {"name": name_it}), []
    rival.submit([naming("old")] * exists)

    def copy_name(run):
        entity = run.get_record("entity", "a")
        seen.append(entity["core:name"] if entity else "none")
        if len(seen) == 1:
            rival.submit([naming("new")])
        run.mint_properties("alg:Entity", {"core:name": seen[-1]})

    (receipt,) = Writer(journal, {"copy": copy_name}).submit([Command("copy", "b", {})])
    assert (seen, receipt.records[0]["core:name"]) == (["old" if exists else "none", "new"], "new")
    assert journal.subject("b").version == 1


def test_a_reader_sees_one_state_and_makes_no_writer_wait(journal):
    rival = Writer(open_journal(journal.location), {"name": name_it})
    rival.submit([naming("old")])
    with journal.reading():
        before = journal.cut()
        rival.submit([naming("new")])
        assert (journal.cut(), journal.subject("a").version) == (before, 1)
    assert [json.loads(each.body.content)[2] for each in journal.between(before, journal.cut())] == [{"name": "new"}]


def test_a_transaction_that_fails_keeps_nothing(journal):
    with pytest.raises(ZeroDivisionError), journal.writing():
        Writer(journal, {"name": name_it}).submit([naming("x")])
        raise ZeroDivisionError
    assert (journal.cut(), journal.subject("a")) == ({}, None)


def test_names_are_kept_exactly_and_sort_by_their_bytes(journal):
    long = "".join(f"{n * n:x}" for n in range(9000))
    names = sorted(["B", "a", "a\0b", "a\1", "a\1\1", "é", "日本", "'; --", "?1 $1 %s", long, long + "!"])

    def keep(run):
        iri = run.mint_properties("alg:Entity", {"core:name": "x"}).iri
        for name in reversed(names):
            run.set_state(name, iri, run.subject.name)

    Writer(journal, {"keep": keep}).submit([Command("keep", f"p/{name}", {}) for name in names])
    assert [each.name for each in journal.subjects("p/")] == [f"p/{name}" for name in names]
    assert all(list(journal.state(each.key, each.name)) == names for each in journal.subjects("p/"))


def test_entries_are_append_only(journal):
    Writer(journal, {"name": name_it}).submit([naming("x")])
    for change in ("DELETE FROM entries", "UPDATE entries SET version = 2"):
        with pytest.raises(StorageFailure, match="append-only"):
            journal.engine.rows(change)


def test_reading_a_missing_store_does_not_create_it(store):
    for _ in range(2):
        with pytest.raises(BadInput, match="no store"):
            Ledger(store).verify()


def feed(store, source):
    with Ledger(store) as ledger:
        own, common = ([reading(n, 1, source=name) for n in range(12)] for name in (source, "common"))
        alone = ledger.run(purpose(), own, entity=source, batch=3).new
        return alone + ledger.run(purpose(), own, common, entity="shared", batch=3).new


@pytest.mark.parametrize("pool", ["processes", "threads"])
@pytest.mark.takes_turns("store")
def test_eight_writers_on_shared_and_separate_subjects_lose_nothing_and_repeat_nothing(store, pool):
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(8, fork) if pool == "processes" else ThreadPoolExecutor(8) as workers:
        assert sum(workers.map(feed, [store] * 8, "abcdefgh")) == 8 * 12 + 9 * 12
    with Ledger(store) as ledger:
        counts = [each["alg:count"] for each in records(ledger, "AggregatedMeaning")]
        assert (len(records(ledger, "Evidence")), max(counts)) == (8 * 12 + 9 * 12, 9 * 12)
        assert ledger.verify().ok and ledger.replay().ok


def test_the_conclusions_are_those_of_any_other_store(store, tmp_path):
    hourly = purpose(actions={"go": ACT}, aggregate={"window": "1h"})
    with Ledger(store) as here, Ledger(tmp_path / "plain") as plain:
        for ledger in (here, plain):
            ledger.run(hourly, readings(1, 2, 3), entity="e")
            assert len(ledger.retract(records(ledger, "Evidence")[0].iri, "Wrong", by="lead").actions) == 3
            ledger.run(hourly, [reading(9, 1)], entity="e")
        assert conclusions(here) == conclusions(plain)


def test_a_grant_revoked_through_one_writer_is_refused_by_another_on_its_next_call(store):
    with Ledger(store) as ledger, Ledger(store) as other:
        ledger.approvals.enrol(SIGNER, (*ROLES, "steward"))
        desk = Desk(ledger.session, EXAMPLES / "airline")
        desk.look_up()
        desk.report_delay(None)
        desk.deliberate()
        assert [each.state for each in desk.pay(10**6).fields["verdict"].clauses if each.name == "authority"] == [
            "pass"
        ]
        for grant in other.contracts.grants(desk.gate.principal):
            other.contracts.revoke(grant.id, "No more", by=SIGNER)
        assert [each.name for each in desk.pay(100).fields["verdict"].clauses if each.state != "pass"] == ["authority"]
        assert other.memory(desk.memory.name).search(TOPIC).hits
        assert other.validate().conforms and other.verify().ok and other.replay().ok
