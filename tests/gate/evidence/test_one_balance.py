"""Workers who all read one balance of 40 and withdraw it are paid 40 in all, though the policy has no limit."""

import multiprocessing
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from rightful import Ledger, Stopped

POLICY = """
evidence:
  account: {from: get_account, key: id}
tools:
  get_account: allow
  withdraw: {mode: allow, needs: {account: id}, rules: {covered: 0 < args.amount <= account.balance}}
"""
BALANCE = 40
PATIENCE = 60
FORK = multiprocessing.get_context("fork")


class Bank:
    """One account, in memory that processes share. It pays whatever it is asked to, and takes its time."""

    def __init__(self):
        self.balance = FORK.Value("i", BALANCE)
        self.emptied = FORK.Event()

    def get_account(self, id: str):
        return {"id": id, "balance": self.balance.value}

    def withdraw(self, id: str, amount: int):
        time.sleep(0.05)
        with self.balance.get_lock():
            self.balance.value -= amount
            if self.balance.value <= 0:
                self.emptied.set()


def work(gate, bank, *, conversation, barrier, portion):
    """Read the balance, wait until all have, and withdraw it. With a `portion`, go on until nothing is left."""
    get_account = gate.guard(bank.get_account)
    withdraw = gate.guard(bank.withdraw)
    deadline = time.monotonic() + PATIENCE
    with gate.conversation(conversation):
        balance = get_account("A")["balance"]
        barrier.wait(PATIENCE)
        pause = 0.1
        while balance > 0:
            with suppress(Stopped):
                withdraw("A", min(balance, portion or balance))
            if portion is None:
                return
            assert time.monotonic() < deadline, f"{balance} was never paid"
            # Workers back off. In one conversation, nothing stands for a key while any of them is looking it up.
            bank.emptied.wait(random.uniform(0, pause))
            pause *= 2
            balance = get_account("A")["balance"]


def in_threads(store, policy, bank, jobs):
    with Ledger(store) as ledger, ThreadPoolExecutor(len(jobs)) as pool:
        gate = ledger.gate(policy)
        for future in [pool.submit(work, gate, bank, **job) for job in jobs]:
            future.result()


def in_processes(store, policy, bank, jobs):
    processes = [FORK.Process(target=in_threads, args=(store, policy, bank, [job])) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * len(jobs)


@pytest.mark.parametrize(
    ("run_all", "workers", "shared", "portion"),
    [
        pytest.param(in_threads, 32, True, None, id="threads in one conversation try once"),
        pytest.param(in_threads, 32, False, 20, id="threads in their own go on until it is empty"),
        pytest.param(in_processes, 4, False, None, id="processes in their own try once"),
        pytest.param(in_processes, 4, True, 20, id="processes in one conversation go on until it is empty"),
    ],
)
@pytest.mark.takes_turns("store")
def test_the_balance_is_paid_exactly_once(store, tmp_path, run_all, workers, shared, portion):
    policy = tmp_path / "gate.yaml"
    policy.write_text(POLICY)
    with Ledger(store) as ledger:
        ledger.gate(policy, create=True)
    bank = Bank()
    barrier = FORK.Barrier(workers)
    conversations = ["all" if shared else f"worker-{number}" for number in range(workers)]
    jobs = [{"conversation": name, "barrier": barrier, "portion": portion} for name in conversations]

    run_all(store, policy, bank, jobs)

    assert bank.balance.value == 0
    with Ledger(store) as ledger:
        # A guard only logs an outcome that it cannot write. That would leave its attempt unconfirmed.
        assert ledger.calls.unconfirmed() == []
