"""Writers that fork and read the store's files: `PYTHONPATH=tests python tests/campaigns/forks.py [ROUNDS [SEED]]`.

In each round, an application pays the same invoices from several threads and forked workers, which also race for one
limit. Meanwhile other threads of those processes read and copy the store's files, and other processes open and close
the store. Each payment is reported over a pipe, so the store is never its own witness. A quarter as many rounds then
run on PostgreSQL, unless `--sqlite` is given.
"""

import ctypes
import json
import os
import random
import shutil
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from support import records
from support.postgres import Postgres

from rightful import Ledger

INVOICES = [f"A{number}" for number in range(20)]
TIPS = 15
POLICY = {
    "tools": {
        "pay": {"mode": "allow", "key": "invoice"},
        "tip": {"mode": "allow", "limits": {"all": {"max": TIPS}}},
    }
}
ENDINGS = ("waits", "closes", "exits", "is killed", "daemonises", "forks from C")
PATIENCE = 120


class Round:
    """One round's store, its choices, and the pipe on which all its processes report."""

    def __init__(self, store, folder, ending, seed):
        self.store = store
        self.policy = folder / "gate.yaml"
        self.scratch = folder / "copies"
        self.ending = ending
        self.chance = random.Random(seed)
        self.source, self.sink = os.pipe()

    def say(self, *words):
        os.write(self.sink, json.dumps(words).encode() + b"\n")

    def reporting_errors(self, task, *arguments):
        try:
            task(*arguments)
        except BaseException:
            self.say("error", traceback.format_exc()[-1500:])

    def thread(self, task, *arguments):
        started = threading.Thread(target=self.reporting_errors, args=[task, *arguments], daemon=True)
        started.start()
        return started

    def process(self, task, *arguments, fork=os.fork):
        seed = self.chance.random()
        child = fork()
        if child == 0:
            signal.alarm(PATIENCE)
            self.chance.seed(seed)
            self.say("started")
            self.reporting_errors(task, *arguments)
            self.say("ended")
            os._exit(0)
        return child

    def pay(self, gate):
        for invoice in self.chance.sample(INVOICES, len(INVOICES)):
            for tool, arguments in (("pay", {"invoice": invoice}), ("tip", {})):
                verdict = gate.decide(tool, arguments)
                self.say("verdict", verdict.id, arguments.get("invoice", tool) if verdict.attempt else None)

    def read_files(self):
        """Do what a tool that searches or backs up the project does. Each close drops SQLite's locks."""
        closed = 0
        while isinstance(self.store, Path):
            for file in self.store.glob("journal*"):
                with suppress(FileNotFoundError), file.open("rb") as stream:
                    stream.read(4096)
                    closed += 1
            if self.chance.random() < 0.005:
                with suppress(shutil.Error):
                    shutil.copytree(self.store, self.scratch / str(os.getpid()), dirs_exist_ok=True)
                self.say("copied")
            if closed >= 100:
                self.say("closed files", closed)
                closed = 0
            time.sleep(0.0002)

    def worker(self, gate):
        self.thread(self.read_files)
        if self.chance.random() < 0.5:
            self.pay(gate)
            return
        with Ledger(self.store) as ledger:
            self.pay(ledger.gate(self.policy))

    def daemon(self, gate):
        os.setsid()
        self.process(self.worker, gate)

    def visitor(self):
        for _ in range(8):
            with Ledger(self.store) as ledger:
                ledger.calls.unconfirmed()
            self.say("visited")
            time.sleep(self.chance.random() * 0.03)
        with Ledger(self.store) as ledger:
            assert ledger.verify().ok, "a reader saw a store that was not whole"

    def application(self):
        ledger = Ledger(self.store)
        gate = ledger.gate(self.policy)
        workers = []
        if self.ending == "forks from C":  # As uWSGI does: with one thread, and none of Python's hooks.
            workers.append(self.process(self.worker, gate, fork=ctypes.PyDLL(None).fork))
        self.thread(self.read_files)
        threads = [self.thread(self.pay, gate) for _ in range(2)]
        for _ in range(2):
            time.sleep(self.chance.random() * 0.03)
            workers.append(self.process(self.daemon if self.ending == "daemonises" else self.worker, gate))
        time.sleep(self.chance.random() * 0.03)
        if self.ending == "is killed":
            self.say("ended")
            os.kill(os.getpid(), signal.SIGKILL)
        if self.ending in ("exits", "daemonises"):
            return
        for thread in threads:
            thread.join()
        if self.ending == "waits":
            for worker in workers:
                os.waitpid(worker, 0)
        ledger.close()

    def play(self):
        """Return all that the round's processes said. The pipe ends when the last of them has."""
        children = [self.process(self.application), self.process(self.visitor), self.process(self.visitor)]
        os.close(self.sink)
        with os.fdopen(self.source) as lines:
            said = [json.loads(line) for line in lines]
        for child in children:
            os.waitpid(child, 0)
        return said


def check(store, said, ending):
    """Return what is wrong with a round, or None."""
    kinds = Counter(words[0] for words in said)
    if kinds["error"]:
        return next(words[1] for words in said if words[0] == "error")
    if kinds["started"] != kinds["ended"]:
        return "a process crashed or hung"
    verdicts = dict(words[1:] for words in said if words[0] == "verdict")
    paid = Counter(filter(None, verdicts.values()))
    due = Counter({"tip": TIPS}) + Counter(INVOICES)
    if doubled := paid - due:
        return f"paid too often: {dict(doubled)}"
    # An application that stops dead may leave a payment in each of its two threads committed, and not yet reported.
    unreported = 2 if ending in ("exits", "is killed", "daemonises") else 0
    if (due - paid).total() > unreported:
        return f"never paid: {dict(due - paid)}"
    with Ledger(store) as ledger:
        if not ledger.verify().ok:
            return "the store does not verify"
        if lost := verdicts.keys() - {judgement.iri for judgement in records(ledger, "Judgement")}:
            return f"{len(lost)} acknowledged verdicts are lost"
        if len(records(ledger, "Attempt")) != due.total():
            return "the store has another number of attempts than is due"
    return None


def campaign(rounds, seed, new_store):
    counts = Counter({"failures": 0})
    for number in range(rounds):
        with TemporaryDirectory(prefix="rightful-forks-") as scratch:
            folder = Path(scratch)
            store = new_store(folder)
            (folder / "gate.yaml").write_text(json.dumps(POLICY))
            with Ledger(store) as ledger:  # Children inherit what this imports and compiles.
                ledger.gate(folder / "gate.yaml", create=True).decide("unknown", {})
            ending = ENDINGS[number % len(ENDINGS)]
            said = Round(store, folder, ending, f"{seed}/{number}").play()
            if problem := check(store, said, ending):
                counts["failures"] += 1
                print(f"Round {number + 1} of seed {seed}, whose parent {ending}: {problem}", file=sys.stderr)
        kinds = Counter(words[0] for words in said)
        counts["rounds"] += 1
        counts["forks with the store open"] += kinds["started"] - 3
        counts["acknowledged verdicts"] += kinds["verdict"]
        counts["openings by other processes"] += kinds["visited"]
        counts["copies of the folder"] += kinds["copied"]
        counts["files read and closed"] += sum(words[1] for words in said if words[0] == "closed files")
    return counts


if __name__ == "__main__":
    given = [int(word) for word in sys.argv[1:] if word != "--sqlite"]
    rounds, seed = (*given, *(200, 1)[len(given) :])
    results = {"sqlite": campaign(rounds, seed, lambda folder: folder / "store")}
    if "--sqlite" not in sys.argv:
        with closing(Postgres()) as server:
            results["postgresql"] = campaign(rounds // 4, seed, lambda folder: server.database())
    print(json.dumps(results, indent=2))
    sys.exit(any(counts["failures"] for counts in results.values()))
