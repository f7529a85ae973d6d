"""A Ledger or a gate that was made before a fork works in the child, and neither process harms the other."""

import ctypes
import multiprocessing
import os
import signal
import threading
from contextlib import closing

import pytest
from support import ACT, purpose, readings, records

from rightful import Ledger, StorageFailure

FORK = multiprocessing.get_context("fork")
INVOICES = [f"A{number}" for number in range(5)]
PATIENCE = 60


@pytest.fixture
def policy(tmp_path):
    file = tmp_path / "gate.yaml"
    file.write_text("tools: {pay: {mode: allow, key: invoice}, tip: {mode: allow, limits: {cap: {max: 20}}}}")
    return file


def paid(gate):
    return sum(gate.decide("pay", {"invoice": invoice}).outcome == "allow" for invoice in INVOICES)


def in_child(task, fork=os.fork):
    """Start a task in a forked child. Returns a function that waits for its result, or for the code of its error."""
    source, sink = FORK.Pipe(duplex=False)
    child = fork()
    if child == 0:
        signal.alarm(PATIENCE)
        try:
            sink.send(task())
        except BaseException as error:
            sink.send(getattr(error, "code", repr(error)))
        finally:
            os._exit(0)
    sink.close()

    def result():
        with closing(source):
            answer = source.recv()
        os.waitpid(child, 0)
        return answer

    return result


@pytest.mark.parametrize("own_ledger", [False, True])
def test_a_child_loses_nothing_when_its_parent_closes(store, policy, own_ledger):
    opened = FORK.Event()
    closed = FORK.Event()

    def pay_later():
        used = Ledger(store).gate(policy) if own_ledger else gate
        opened.set()
        closed.wait()
        return paid(used)

    with Ledger(store) as ledger:
        gate = ledger.gate(policy, create=True)
        result = in_child(pay_later)
        assert opened.wait(PATIENCE)
    closed.set()
    assert result() == 5
    with Ledger(store) as ledger:
        assert paid(ledger.gate(policy)) == 0
        assert len(ledger.calls.unconfirmed()) == 5


def test_forked_workers_and_their_parent_share_one_limit(store, policy):
    def tips():
        return sum(gate.decide("tip", {}).outcome == "allow" for _ in range(10))

    with Ledger(store) as ledger:
        gate = ledger.gate(policy, create=True)
        results = [in_child(tips) for _ in range(4)]
        assert tips() + sum(result() for result in results) == 20
        assert len(records(ledger, "Judgement")) == 50
        assert ledger.verify().ok


def test_a_fork_that_skips_the_hooks_of_python_is_noticed(store, policy):
    def fork_from_c():  # In a child, which has one thread, as such a server's master has.
        gate.decide("tip", {})
        result = in_child(lambda: paid(gate), fork=ctypes.PyDLL(None).fork)
        return paid(gate) + result()

    with Ledger(store) as ledger:
        gate = ledger.gate(policy, create=True)
        assert in_child(fork_from_c)() == 5
        assert ledger.verify().ok


def test_a_fork_waits_for_a_write_on_another_thread(ledger, policy):
    gate = ledger.gate(policy, create=True)
    writing = threading.Event()

    def write_slowly():
        with ledger.session.journal().writing():
            ledger.register("slow")
            writing.set()
            threading.Event().wait(0.2)

    thread = threading.Thread(target=write_slowly)
    thread.start()
    writing.wait()
    result = in_child(lambda: (paid(gate), len(records(ledger, "Entity"))))
    thread.join()
    assert result() == (5, 1)


def test_a_child_forked_inside_a_read_has_a_transaction_of_its_own(store, policy):
    with Ledger(store) as ledger:
        gate = ledger.gate(policy, create=True)
        with ledger.session.journal().reading():
            assert records(ledger, "Attempt") == []
            assert in_child(lambda: paid(gate))() == 5
            assert records(ledger, "Attempt") == []
        assert len(records(ledger, "Attempt")) == 5


def test_a_child_forked_inside_a_write_is_refused_and_spoils_nothing(ledger, policy):
    gate = ledger.gate(policy, create=True)
    with ledger.session.journal().writing():
        ledger.register("kept")
        assert in_child(lambda: paid(gate))() == "forked"
    assert len(records(ledger, "Entity")) == 1
    assert ledger.verify().ok


def test_a_child_does_not_keep_the_lock_of_a_parent_that_was_killed(store, policy, monkeypatch):
    monkeypatch.setenv("RIGHTFUL_LOCK_TIMEOUT", "5")
    finished = FORK.Event()

    def die_while_writing():
        journal = ledger.session.journal()
        with journal.writing():
            journal.hold_all()
            if os.fork() == 0:
                finished.wait(PATIENCE)
                os._exit(0)
            os.kill(os.getpid(), signal.SIGKILL)

    with Ledger(store) as ledger:
        gate = ledger.gate(policy, create=True)
        parent = os.fork()
        if parent == 0:
            try:
                die_while_writing()
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(parent, 0)[1]) == -signal.SIGKILL
        try:
            assert paid(gate) == 5
        finally:
            finished.set()


def test_a_child_runs_long_batches_and_queries_after_its_parent_has(ledger):
    def run_and_count(entity):
        ledger.run(purpose(actions={"go": ACT}), readings(*range(-70, 0)), entity=entity)
        return len(ledger.query("SELECT * { ?evidence a alg:Evidence }"))

    def in_turn():
        try:
            return run_and_count("child")
        finally:
            ledger.close()

    assert run_and_count("parent") == 70
    assert in_child(in_turn)() == 140
    assert run_and_count("again") == 210


def test_a_child_does_not_take_another_store_for_its_own(ledger, policy, tmp_path):
    gate = ledger.gate(policy, create=True)
    with Ledger(tmp_path / "other") as other:
        other.register("first")
    ledger.folder.rename(tmp_path / "moved")
    other.folder.rename(ledger.folder)
    assert in_child(lambda: paid(gate))() == "damaged-store"
    with pytest.raises(StorageFailure, match="replaced"):
        paid(gate)
