"""Calls that wait share a commit, and each gets just what it would have got alone."""

import os
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from unittest import mock

import pytest
from support import records
from support.faults import faults

from rightful import BadInput, Ledger, StorageFailure
from rightful.journal.sqlite_connection import Connection
from rightful.ledger import shared_commits
from rightful.ledger.shared_commits import Turns, WaitingCall, after_commit, commit_together


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(shared_commits, "OPEN_SECONDS", 60)
    monkeypatch.setattr(shared_commits, "PATIENCE_SECONDS", 60)


@pytest.fixture
def policy(tmp_path):
    file = tmp_path / "gate.yaml"
    file.write_text("tools: {pay: {mode: allow, key: invoice}, tip: {mode: allow, limits: {cap: {max: 3}}}}")
    return file


@pytest.fixture
def gate(ledger, policy):
    return ledger.gate(policy, create=True)


@pytest.fixture
def commits(gate, monkeypatch):
    """Has an item for each transaction that has written, once it is committed."""
    committed = []
    execute = Connection._execute

    def counting(connection, sql, values=()):
        rows = execute(connection, sql, values)
        if sql == "COMMIT" and connection._writing:
            committed.append(connection)
        return rows

    monkeypatch.setattr(Connection, "_execute", counting)
    return committed


def together(gate, *works):
    calls = [WaitingCall(work) for work in works]
    commit_together(gate.session.journal(), calls[0], deque(calls[1:]))
    return calls


def paying(gate, invoice):
    return partial(gate.decide, "pay", {"invoice": invoice})


def test_each_call_sees_those_before_it_and_all_have_one_commit(ledger, gate, commits):
    calls = together(gate, paying(gate, "a"), paying(gate, "a"), *[partial(gate.decide, "tip", {})] * 4)
    assert [call.result().outcome for call in calls] == ["allow", "deny", "allow", "allow", "allow", "deny"]
    assert len(commits) == 1
    assert ledger.verify().ok and ledger.replay().ok


def test_an_error_is_its_own_calls_alone(ledger, gate, commits):
    first, refused, broken, last = together(
        gate, paying(gate, "a"), paying(gate, {1}), lambda: 1 / 0, paying(gate, "b")
    )
    assert isinstance(refused.error, BadInput) and isinstance(broken.error, ZeroDivisionError)
    assert [attempt.iri for attempt in records(ledger, "Attempt")] == [first.result().attempt, last.result().attempt]
    assert len(commits) == 1


def test_half_of_a_calls_own_transaction_is_never_committed(ledger, gate):
    told = []

    def paying_and_telling():
        after_commit(told.append)
        return gate.decide("pay", {"invoice": "a"})

    def giving_up():
        with gate.session.journal().writing():
            gate.decide("pay", {"invoice": "b"})
            raise BadInput("changed-my-mind", "No.")

    first, undone, last = together(gate, paying_and_telling, giving_up, paying(gate, "b"))
    assert undone.error.code == "changed-my-mind"
    assert not last.is_answered  # It still waits, for the next transaction.
    assert [attempt.iri for attempt in records(ledger, "Attempt")] == [first.result().attempt]
    assert told == [None]


def test_a_read_that_fails_once_fails_no_call(ledger, gate):
    with faults(failing_read=0):
        first, second = together(gate, lambda: "reads nothing", paying(gate, "a"))
    assert first.result() == "reads nothing"
    assert [attempt.iri for attempt in records(ledger, "Attempt")] == [second.result().attempt]


@pytest.mark.parametrize(("fault", "stored"), [("lost", 0), ("unanswered", 2)])
def test_a_commit_that_fails_fails_all_and_one_that_is_found_fails_none(ledger, gate, fault, stored):
    told = []
    with faults(commit=fault):
        calls = together(gate, paying(gate, "a"), paying(gate, "b"), partial(after_commit, told.append))
    assert [isinstance(call.error, StorageFailure) for call in calls] == [not stored] * 3
    assert [failure is None for failure in told] == [bool(stored)]
    assert len(records(ledger, "Attempt")) == stored
    assert gate.decide("pay", {"invoice": "a"}).outcome == ("deny" if stored else "allow")


def test_an_interrupt_leaves_nobody_waiting_and_nobody_allowed(ledger, gate):
    first = WaitingCall(paying(gate, "a"))
    second = WaitingCall(mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        commit_together(gate.session.journal(), first, deque([second]))
    assert (first.error.code, second.error.code) == ("unknown-commit", "unknown-commit")
    assert records(ledger, "Attempt") == []


def test_a_transaction_takes_in_no_more_once_its_time_is_up(gate, monkeypatch):
    monkeypatch.setattr(shared_commits, "OPEN_SECONDS", 0)
    assert [call.is_answered for call in together(gate, paying(gate, "a"), paying(gate, "b"))] == [True, False]


class WatchedQueue(deque):
    def __init__(self):
        super().__init__()
        self.arrivals = threading.Semaphore(0)

    def append(self, call):
        super().append(call)
        self.arrivals.release()


def behind_a_turn(session, works, meanwhile=lambda: None):
    """Have a thread for each work wait behind this one's turn, and give their futures."""
    turns = session._turns
    queue = turns._waiting = WatchedQueue()

    def start_all():
        futures = [threads.submit(work) for work in works]
        assert all(queue.arrivals.acquire(timeout=60) for _ in works)
        meanwhile()
        return futures

    with ThreadPoolExecutor(len(works)) as threads:
        return turns.run(session.journal(), start_all)


def test_threads_share_a_commit_and_keep_their_own_context_and_time(tmp_path, policy, commits):
    caller = ContextVar("caller", default=0)
    ticks = count()
    start = datetime(2030, 1, 1, tzinfo=UTC)

    def clock():
        return start + timedelta(seconds=next(ticks), microseconds=caller.get())

    def pay(number):
        caller.set(number)
        verdict = gate.decide("pay", {"invoice": number})
        assert commits, "it was answered before its commit"
        return verdict

    with Ledger(tmp_path / "timed") as ledger:
        ledger.session.now = clock
        gate = ledger.gate(policy, create=True)
        commits.clear()
        futures = behind_a_turn(ledger.session, [partial(pay, number) for number in range(1, 6)])
        times = {judgement.iri: judgement.generated_at_time for judgement in records(ledger, "Judgement")}
        assert [times[future.result().id].microsecond for future in futures] == [1, 2, 3, 4, 5]
        assert list(times.values()) == sorted(set(times.values()))
        assert len(commits) == 1


def test_a_thread_does_not_wait_long_for_a_slow_turn(gate, monkeypatch):
    monkeypatch.setattr(shared_commits, "PATIENCE_SECONDS", 0)
    with ThreadPoolExecutor(1) as thread:
        verdict = gate.session._turns.run(gate.session.journal(), lambda: thread.submit(paying(gate, "a")).result(60))
    assert verdict.outcome == "allow"


def test_the_main_thread_commits_for_nobody_else(gate):
    turns = Turns()
    other = WaitingCall(paying(gate, "b"))
    turns._waiting.append(other)
    assert turns.run(gate.session.journal(), paying(gate, "a")).outcome == "allow"
    assert not other.is_answered


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_leaves_the_calls_that_wait_to_its_parent(ledger, gate):
    def fork():
        if (child := os.fork()) == 0:
            turns = gate.session._turns
            os._exit(bool(turns._waiting or turns._leader))
        assert os.waitpid(child, 0)[1] == 0

    futures = behind_a_turn(gate.session, [paying(gate, "a"), paying(gate, "b")], fork)
    assert [future.result().outcome for future in futures] == ["allow", "allow"]
