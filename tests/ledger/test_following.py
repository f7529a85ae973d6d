"""Whatever a process remembers of the journal is dropped when something is erased, or the store is replaced."""

import shutil
from contextlib import closing

import pytest
from support.gates import Desk

from rightful import Ledger
from rightful.journal.entries import Cut
from rightful.ledger.following import Follower, forget_erased
from rightful.provenance.approvals.history import History
from rightful.provenance.approvals.tally import WaitingTally
from rightful.web.browsing.decisions import Decisions


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path)) as desk:
        desk.ledger.approvals.enrol(roles=["operator", "eraser"])
        desk.gate("tools: {close: ask}", conversation="kept").decide("close", {"id": 1})
        yield desk


def held_by(follower):
    """List the collections in a follower's value, without the reading that would bring it up to date."""
    known = follower._known
    return [known] if isinstance(known, dict) else list(vars(known).values())


@pytest.mark.parametrize("swept", [True, False])
@pytest.mark.parametrize("how", ["erased", "replaced"])
def test_every_list_forgets_what_has_left_the_store(desk, tmp_path, how, swept):
    ledger = desk.ledger
    ledger.close()
    backup = shutil.copytree(ledger.folder, tmp_path / "backup")
    desk.gate(conversation="gone").decide("close", {"id": 2})
    decisions, history, tally = Decisions(ledger.session), History(ledger.session), WaitingTally(ledger.session)
    conversations = ledger.conversations
    followers = [decisions._follower, history._follower, tally._follower, conversations._counts]

    def lengths():
        calls = sum(conversation.calls for conversation in conversations.list())
        return [len(decisions.matching("close")), len(history.unanswered(waiting=())), tally.count(), calls]

    assert lengths() == [2, 2, 2, 2]
    forget_erased(ledger.session)
    assert all(any(held_by(follower)) for follower in followers)

    if how == "erased":
        with Ledger(ledger.folder, clock=ledger.session.now) as other:
            other.erase("gate/gone", "Asked for.", confirm=True)
    else:
        ledger.close()
        shutil.rmtree(ledger.folder)
        shutil.copytree(backup, ledger.folder)
    if swept:
        forget_erased(ledger.session)
        assert not any(any(held_by(follower)) for follower in followers)
    assert lengths() == [1, 1, 1, 1]


def test_each_entry_is_taken_in_once_even_after_a_failure(desk):
    failures = [RuntimeError("The store is out of reach.")]

    def catch_up(positions, session, done, present):
        positions += [entry.position for entry in session.journal().between(done, present)]
        if failures:
            raise failures.pop()

    follower = Follower(desk.ledger.session, start=list, catch_up=catch_up)
    with pytest.raises(RuntimeError, match="out of reach"), follower.reading():
        pass
    for number in range(2):
        desk.gate(conversation="kept").decide("close", {"id": number})
        with follower.reading() as positions:
            journal = desk.ledger.session.journal()
            assert positions == [entry.position for entry in journal.between(Cut(), journal.cut())]
