import multiprocessing
import stat
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import apsw
import pytest
from support import purpose, reading, records

from rightful import BadInput, Ledger, StorageFailure
from rightful.journal.sqlite import FORMAT, Journal
from rightful.ledger.command import Command
from rightful.ledger.writer import Writer


def name_it(run):
    run.keep("entity", run.mint("alg:Entity", {"core:name": run.command.content["name"]}).iri)


def naming(name, id=None, subject="a", **receipt):
    return Command("name", subject, {"name": name}, id, receipt)


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "store", create=True)


def test_the_same_id_is_a_duplicate_or_a_conflict_by_content_alone(journal):
    writer = Writer(journal, {"name": name_it})
    commands = [naming("x", "1", line=1), naming("x", "1", line=2), naming("y", "1"), naming("y", "1", "b")]
    assert [r.status for r in writer.submit(commands)] == ["committed", "duplicate", "conflict", "committed"]
    assert [r.status for r in writer.submit(commands)] == ["duplicate", "duplicate", "conflict", "duplicate"]
    assert journal.last_position() == 2


def test_what_violates_a_shape_is_not_committed_and_takes_its_batch_with_it(journal):
    with pytest.raises(BadInput, match="Nothing was written"):
        Writer(journal, {"name": name_it}).submit([naming("x"), naming(None)])
    assert (journal.last_position(), journal.subject("a")) == (0, None)


@pytest.mark.parametrize("exists", [True, False])
def test_a_run_is_decided_again_when_a_subject_that_it_read_has_moved(journal, exists):
    rival, seen = Writer(Journal(journal.folder), {"name": name_it}), []
    rival.submit([naming("old")] * exists)

    def copy_name(run):
        entity = run.held("entity", "a")
        seen.append(entity["core:name"] if entity else "none")
        if len(seen) == 1:
            rival.submit([naming("new")])
        run.mint("alg:Entity", {"core:name": seen[-1]})

    (receipt,) = Writer(journal, {"copy": copy_name}).submit([Command("copy", "b", {})])
    assert (seen, receipt.records[0]["core:name"]) == (["old" if exists else "none", "new"], "new")
    assert journal.subject("b").version == 1


def feed(folder, source):
    with Ledger(folder) as ledger:
        own, common = ([reading(n, 1, source=name) for n in range(60)] for name in (source, "common"))
        return ledger.run(purpose(), own, common, entity="e", batch=3).new


@pytest.mark.parametrize("pool", ["processes", "threads"])
def test_writers_that_start_together_on_one_subject_lose_nothing_and_repeat_nothing(ledger, pool):
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(3, fork) if pool == "processes" else ThreadPoolExecutor(3) as workers:
        assert sum(workers.map(feed, [ledger.folder] * 3, "abc")) == 240
    assert len(records(ledger, "Evidence")) == records(ledger, "AggregatedMeaning")[-1]["alg:count"] == 240
    assert ledger.verify().ok and ledger.replay().ok


def test_a_newer_store_fails_clearly(journal):
    apsw.Connection(str(journal.folder / "journal.sqlite")).pragma("user_version", FORMAT + 1)
    with pytest.raises(StorageFailure, match=f"format {FORMAT + 1}.*Upgrade"):
        Journal(journal.folder)


def test_a_store_is_private_durable_and_append_only(journal):
    Writer(journal, {"name": name_it}).submit([naming("x")])
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [journal.folder, *journal.folder.iterdir()]} == {0}
    assert journal._db.pragma("synchronous") == 2
    for change in ("DELETE FROM entries", "UPDATE entries SET version = 2"):
        with pytest.raises(apsw.ConstraintError):
            journal._db.execute(change)


def test_reading_a_missing_store_does_not_create_it(ledger):
    with pytest.raises(BadInput, match="no store"):
        ledger.verify()
    assert not ledger.folder.exists()


@pytest.mark.parametrize("bad", [0, 50, 99])
def test_a_violation_anywhere_in_a_long_batch_stops_it(journal, bad):
    with pytest.raises(BadInput, match="Nothing was written"):
        Writer(journal, {"name": name_it}).submit([naming(None if n == bad else "x") for n in range(100)])
    assert journal.last_position() == 0
