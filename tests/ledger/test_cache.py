"""What a writer keeps spares it reading, stays bounded, and never hides damage or an erasure."""

import pytest

from rightful import Ledger
from rightful.core import resources
from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.journal.journal import Journal
from rightful.ledger import cache as caches
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

ENTITIES = 70
"""More than the transactions that a writer keeps whole."""


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "store") as ledger:
        yield ledger


@pytest.fixture
def feed(ledger, tmp_path):
    """Give each entity one reading at an hour, and return the writer's cache."""
    purpose = tmp_path / "watch.yaml"
    example = (resources.EXAMPLES / "machine-health" / "purpose.yaml").read_text("utf-8")
    entity = "    entity: {from: name, register: true, exact: true}\n"
    purpose.write_text(example.replace("    fields:", entity + "    fields:"), "utf-8")

    def feed(hour):
        rows = [{"timestamp": f"2026-03-02T0{hour}:00:00Z", "name": f"m{n}", "value": hour} for n in range(ENTITIES)]
        ledger.run(purpose, rows)
        return ledger.session.writer().view().cache

    return feed


def test_live_records_are_not_read_back_and_take_no_more_room_as_history_grows(feed, monkeypatch):
    feed(1)
    size = len(feed(2).live)
    read = []
    entry_row = Journal.entry_row
    monkeypatch.setattr(Journal, "entry_row", lambda self, run: read.append(run) or entry_row(self, run))
    assert len(feed(3).live) == size > ENTITIES
    assert read == []


def test_live_records_are_bounded_and_are_those_of_the_journal(ledger, feed, monkeypatch):
    monkeypatch.setattr(caches, "_MAX_LIVE_RECORDS", 20)
    live = feed(1).live
    assert 0 < len(live) <= 20
    from_journal = View(ledger.session.journal())
    assert all(from_journal.record(iri).properties == record.properties for iri, record in live.items())


def test_an_erasure_empties_it_and_an_earlier_batch_cannot_fill_it_again():
    view = View()
    transaction = Transaction(view, Command("test", "subject", {}))
    transaction.set_state("slot", transaction.mint_properties("alg:Entity", {"core:name": "Ada"}).iri)
    draft = transaction.draft(None)
    view.keep_live_records()
    view.cache.keep_entry(("row",), draft)
    assert view.cache.live
    assert view.cache.entry_stored_as(transaction.id, ("row",))

    view.cache.follow_erasures(1)
    view.keep_live_records()
    assert not view.cache.live
    assert view.cache.entry_stored_as(transaction.id, ("row",)) is None


@pytest.mark.parametrize("column", ["body", "result_digest", "secret"])
def test_an_entry_that_was_intact_is_checked_again_once_its_row_differs(ledger, feed, monkeypatch, column):
    cache = feed(1)
    journal = ledger.session.journal()
    transaction = Iri(next(iter(cache.live))).transaction
    entry = checked_entry(journal, transaction, cache)
    assert checked_entry(journal, transaction, cache) is entry

    row = list(journal.entry_row(transaction))
    row[{"secret": 0, "result_digest": -2, "body": -1}[column]] = bytes(32)
    monkeypatch.setattr(Journal, "entry_row", lambda *_: tuple(row))
    with pytest.raises(Damaged):
        checked_entry(journal, transaction, cache)
