import stat

import apsw
import pytest
from support.no_syncs import open_as_asked

from rightful import BadInput, StorageFailure
from rightful.journal.entries import ERASURES
from rightful.journal.meta import FORMAT
from rightful.journal.sqlite import SqliteJournal
from rightful.journal.sqlite_connection import Connection
from rightful.ledger.command import Command
from rightful.ledger.writer import Writer


def name_it(run):
    run.set_state("entity", run.mint_properties("alg:Entity", {"core:name": run.command.content["name"]}).iri)


def naming(name, id=None, subject="a", **receipt):
    return Command("name", subject, {"name": name}, id, receipt)


@pytest.fixture
def journal(tmp_path):
    return SqliteJournal(tmp_path / "store", create=True)


def test_what_violates_a_shape_is_not_committed_and_takes_its_batch_with_it(journal):
    with pytest.raises(BadInput, match="Nothing was written"):
        Writer(journal, {"name": name_it}).submit([naming("x"), naming(None)])
    assert (journal.last_position(), journal.subject("a")) == (0, None)


def test_a_newer_store_fails_clearly(journal):
    apsw.Connection(str(journal.location.folder / "journal.sqlite")).pragma("user_version", FORMAT + 1)
    with pytest.raises(StorageFailure, match=f"format {FORMAT + 1}.*Upgrade"):
        SqliteJournal(journal.location.folder)


@pytest.fixture
def real_syncs(monkeypatch):
    monkeypatch.setattr(Connection, "_open", open_as_asked)


def test_a_store_is_private_and_durable(real_syncs, journal):
    Writer(journal, {"name": name_it}).submit([naming("x")])
    assert {
        stat.S_IMODE(path.stat().st_mode) & 0o077
        for path in [journal.location.folder, *journal.location.folder.iterdir()]
    } == {0}
    assert journal.engine.rows("PRAGMA synchronous") == [(2,)]
    assert journal.engine.rows("PRAGMA fullfsync") == [(1,)]


def test_reading_a_missing_store_does_not_create_it(ledger):
    with pytest.raises(BadInput, match="no store"):
        ledger.verify()
    assert not ledger.folder.exists()


@pytest.mark.parametrize("bad", [0, 50, 99])
def test_a_violation_anywhere_in_a_long_batch_stops_it(journal, bad):
    with pytest.raises(BadInput, match="Nothing was written"):
        Writer(journal, {"name": name_it}).submit([naming(None if n == bad else "x") for n in range(100)])
    assert journal.last_position() == 0


def test_what_a_writer_has_just_committed_is_forgotten_when_another_erases_it(journal):
    writer, other = (Writer(each, {"name": name_it}) for each in (journal, SqliteJournal(journal.location.folder)))
    iri = writer.submit([naming("x")])[0].records[0].iri
    assert (writer.view().subject_of(iri), writer.view().record(iri)["core:name"]) == ("a", "x")
    with other.journal.writing():
        other.journal.erase([other.journal.subject("a").key])
        other.submit([naming("an erasure", subject=ERASURES)])
    for read in (writer.view().subject_of, writer.view().record):
        with pytest.raises(StorageFailure, match="is gone"):
            read(iri)


UNRECORDED = {
    "empties a slot": lambda run: run.set_state("entity", None),
    "fills a slot": lambda run: run.set_state("copy", run.slot("entity"), "other"),
    "lists a record": lambda run: run.index(run.get_record("entity")),
    "sets a command going": lambda run: run.next.append(naming("z")),
}


@pytest.mark.parametrize("effect", UNRECORDED)
def test_effects_without_a_record_are_an_error_that_takes_the_batch_with_it(journal, effect):
    writer = Writer(journal, {"name": name_it, "unrecorded": UNRECORDED[effect]})
    writer.submit([naming("x")])
    with pytest.raises(StorageFailure, match="the command unrecorded has effects") as caught:
        writer.submit([naming("y", subject="b"), Command("unrecorded", "a", {})])
    assert caught.value.code == "unrecorded-effects"
    assert journal.last_position() == 1


def test_a_command_that_leaves_a_slot_as_it_was_is_unchanged(journal):
    writer = Writer(journal, {"name": name_it, "again": lambda run: run.set_state("entity", run.slot("entity"))})
    receipts = writer.submit([naming("x"), Command("again", "a", {})])
    assert [receipt.status for receipt in receipts] == ["committed", "unchanged"]
