"""SIGKILL at seeded random points: `PYTHONPATH=tests python tests/campaigns/crashes.py [KILLS [SEED]]`.

The store is never its own witness. A child reports each acknowledgement over a pipe, and an effect is a line in a
file. The child also reports marks, such as the start of a commit. A kill comes at a random time after a random mark,
and a byte of shared memory says what the child was doing then.
"""

import json
import mmap
import os
import random
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import apsw
from support import ACT, conclusions, key_file, purpose, reading, records

from rightful import Ledger, Stopped
from rightful.core.vocabulary import KNOWN_PREFIXES
from rightful.ledger import shared_commits
from rightful.ledger.index import embedded as index_store
from rightful.ledger.keys import keyring as keys

PURPOSE = purpose(
    features={"mean": {"of": "sample", "value": "AVG(?value)", "over": "10m"}},
    actions={"act": ACT | {"cooldown": "4m"}},
)
ASKING = purpose(purpose="asking", actions={"stop": ACT | {"approval": "operator"}})
ROWS = [reading(n, n * 37 % 11 - 3) for n in range(18)]
POLICY = {
    "evidence": {"order": {"from": ["look"], "key": "invoice"}},
    "tools": {
        "look": "allow",
        "pay": {"mode": "allow", "key": "invoice", "needs": {"order": "invoice"}, "limits": {"all": {"max": 50}}},
        "wire": {"mode": "ask", "key": "invoice"},
    },
}
INVOICES = ["a", "b", "c"]
QUERY = """SELECT ?what (COUNT(*) AS ?count) {
  { ?record a ?what FILTER(STRSTARTS(STR(?what), STR(alg:))) }
  UNION { ?record a alg:Action ; alg:approvalState ?what }
  UNION { ?record a core:Approver ; core:name ?what }
  UNION { ?record a gate:Attempt ; gate:intent ?intent . ?intent gate:arguments ?what ; gate:tool ?tool
          FILTER(?tool != "look") FILTER NOT EXISTS { ?undone gate:attempt ?record ; gate:done false } }
} GROUP BY ?what ORDER BY STR(?what)"""
PLACES = ("working", "making a file", "in a transaction", "in COMMIT", "loading the index", "finished")
PATIENCE = 120


class Witness:
    """The child's side of the pipe."""

    def __init__(self, pipe=None, place=None):
        self._pipe, self._place = pipe, place

    def say(self, kind, value):
        if self._pipe:
            os.write(self._pipe, json.dumps([kind, value]).encode() + b"\n")

    def mark(self, place="working"):
        self._place[0] = PLACES.index(place)
        self.say("mark", time.monotonic())

    def watch(self):
        def traced(event):
            starts, sql = event["code"] == apsw.SQLITE_TRACE_STMT, event["sql"]
            if sql == "BEGIN IMMEDIATE" and starts:
                self.mark("in a transaction")
            elif sql == "COMMIT" and PLACES[self._place[0]] in ("in a transaction", "in COMMIT"):
                self.mark("in COMMIT" if starts else "working")

        def marked(function, place):
            def during(*arguments):
                self.mark(place)
                function(*arguments)
                self.mark()

            return during

        events = apsw.SQLITE_TRACE_STMT | apsw.SQLITE_TRACE_PROFILE
        apsw.connection_hooks.append(lambda connection: connection.trace_v2(events, traced))
        for module in (keys, sys.modules["rightful.journal.sqlite"]):
            module.create_once = marked(module.create_once, "making a file")
        index_store.EmbeddedIndex._load = marked(index_store.EmbeddedIndex._load, "loading the index")


def creation(ledger, witness):
    ledger.approvals.enrol("lead")
    witness.say("key", key_file(ledger, "lead").read_text())


def ingestion(ledger, witness):
    for end in (6, 12, 18):
        witness.say("rows", ledger.run(PURPOSE, ROWS[:end], entity="press", batch=3).rows)


def guarded(ledger, witness, tool, alone=True):
    gate = ledger.gate(ledger.folder.parent / "gate.yaml", conversation="talk")

    @gate.guard(name=tool)
    def effect(invoice):
        witness.say("record", gate.attempt().id)
        if tool != "look":
            with (ledger.folder.parent / "effects").open("a") as file:
                file.write(f"{invoice} {gate.attempt().id}\n")
        return {"invoice": invoice}

    def call(invoice):
        attempts = {each.id for each in ledger.calls.unconfirmed()}
        try:
            effect(invoice)
        except Stopped as stopped:
            witness.say("record", stopped.fields["verdict"].id)
            return stopped.fields["verdict"].request
        assert not alone or {each.id for each in ledger.calls.unconfirmed()} == attempts
        return witness.say("outcome", tool)

    return call


def calls(ledger, witness):
    look, pay = guarded(ledger, witness, "look"), guarded(ledger, witness, "pay")
    for invoice in INVOICES:
        look(invoice)
        pay(invoice)


def sharing(ledger, witness):
    """A thread for each invoice. They wait behind a first turn, so that their calls share commits from the start."""
    look, pay = guarded(ledger, witness, "look", alone=False), guarded(ledger, witness, "pay", alone=False)
    turns = ledger.session._turns

    def start_all():
        started = [threads.submit(lambda invoice: (look(invoice), pay(invoice)), invoice) for invoice in INVOICES]
        while len(turns._waiting) < len(INVOICES):
            time.sleep(0.001)
        return started

    with patch.object(shared_commits, "PATIENCE_SECONDS", PATIENCE), ThreadPoolExecutor(len(INVOICES)) as threads:
        for future in turns.run(ledger.session.journal(), start_all):
            future.result()


def approvals(ledger, witness):
    wire = guarded(ledger, witness, "wire")
    for invoice in INVOICES:
        if request := wire(invoice):
            witness.say("record", ledger.approvals.approve(request, by="lead").approval)
            wire(invoice)
    for request in ledger.approvals.list():
        witness.say("record", ledger.approvals.approve(request.id, by="lead").result)


def index(ledger, witness):
    """The query worker's catching up, in small steps and in this process, where a kill can be aimed at it."""
    index_store._BATCH_CHARACTERS, index_store._BULK_CHARACTERS = 20_000, 20_000
    index_store.EmbeddedIndex(ledger.folder).current(ledger.session.journal(), lambda *_: witness.mark())


WORK = (creation, ingestion, calls, sharing, approvals, index)


def prepare(work, folder):
    folder.mkdir()
    (folder / "gate.yaml").write_text(json.dumps(POLICY))
    (folder / "effects").touch()
    with Ledger(folder / "store") as ledger:
        if work in (calls, sharing, approvals):
            creation(ledger, Witness())
        if work is approvals:
            for entity in ("left", "right"):
                ledger.run(ASKING, [reading(0, 5)], entity=entity)
        if work is index:
            ingestion(ledger, Witness())


def forked(task, kill=None):
    """What a child said, and where it ended. `kill` is the number of a mark, and the seconds to wait after it."""
    (source, sink), place = os.pipe(), mmap.mmap(-1, 1)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(PATIENCE)
            task(Witness(sink, place))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    os.close(sink)
    said, marks = [], 0
    with os.fdopen(source) as lines:
        for line in lines:
            said.append(json.loads(line))
            marks += said[-1][0] == "mark"
            if kill and marks > kill[0]:
                time.sleep(kill[1])
                os.kill(child, signal.SIGKILL)
                kill = None
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), f"a child ended with status {status}"
    return said, PLACES[place[0]]


def attempt(work, folder, kill=None):
    def task(witness):
        witness.watch()
        witness.mark()
        with Ledger(folder / "store") as ledger:
            work(ledger, witness)
        witness.mark("finished")

    return forked(task, kill)


def effects(folder):
    done = [line.split() for line in (folder / "effects").read_text().splitlines()]
    assert len(dict(done)) == len(done), f"an effect ran twice: {done}"
    return dict(done)


def nothing_is_lost(ledger, said):
    told = {kind: [value for each, value in said if each == kind] for kind in ("record", "rows", "outcome", "key")}
    if not (ledger.folder / "journal.sqlite").exists():
        assert not any(told.values()), "the store is gone"
        return
    kept = records(ledger)
    kinds = Counter(each.type for each in kept)
    assert {*told["record"], *effects(ledger.folder.parent).values()} <= {each.iri for each in kept}
    assert kinds["alg:RawData"] >= max(told["rows"], default=0)
    assert kinds["gate:Acceptance"] >= len(told["outcome"])
    for key in told["key"]:
        assert kinds["core:Approver"] and key_file(ledger, "lead").read_text() == key
    assert ledger.verify().ok


def rows(work, ledger):
    """A worker is a new interpreter, so only an index that was killed is worth one."""
    if work is index:
        return ledger.query(QUERY)
    store = index_store.EmbeddedIndex(ledger.folder).current(ledger.session.journal(), lambda *_: None)
    return [[term.value for term in row] for row in store.query(QUERY, prefixes=KNOWN_PREFIXES)]


def recover(work, folder, said):
    """Check what the kill left, retry blindly, reconcile as an operator would, and give the end state."""

    def task(witness):
        with Ledger(folder / "store") as ledger:
            nothing_is_lost(ledger, said)
            if work is not index:  # The query catches up, in the real worker.
                work(ledger, Witness())
            if unconfirmed := ledger.calls.unconfirmed():
                for each in unconfirmed:
                    ledger.calls.reconcile(each.id, done=each.id in effects(folder).values(), by="lead")
                work(ledger, Witness())
            nothing_is_lost(ledger, said)
            assert ledger.replay().ok
            concluded = conclusions(ledger) if work in (ingestion, index) else []
            witness.say("end", [sorted(effects(folder)), repr(rows(work, ledger)), repr(concluded)])

    return forked(task)[0][0][1]


def campaign(kills, seed, root):
    chance, counts, trial, plans = random.Random(seed), Counter(), root / "trial", []

    def fresh(work):
        shutil.rmtree(trial, ignore_errors=True)
        return shutil.copytree(root / work.__name__, trial)

    for work in WORK:
        prepare(work, root / work.__name__)
        if work is not index:  # Children inherit what this imports and compiles.
            with Ledger(fresh(work) / "store") as ledger:
                work(ledger, Witness())
                assert ledger.replay().ok
    for work in WORK:
        said, _ = attempt(work, fresh(work))
        times = sorted(value for kind, value in said if kind == "mark")  # The index has two loaders.
        gaps = [later - earlier for earlier, later in pairwise(times)]
        plans.append((work, gaps, undisturbed := recover(work, trial, said)))
        assert undisturbed[0] == (INVOICES if work in (calls, sharing, approvals) else []) and undisturbed[1] != "[]"
    while (number := counts["kills"]) < kills:
        work, gaps, undisturbed = plans[number % len(plans)]
        # Half the kills are spread evenly over time, and half over marks, which favours the short steps.
        (mark,) = chance.choices(range(len(gaps)), chance.choice([gaps, None]))
        said, place = attempt(work, fresh(work), (mark, chance.random() * gaps[mark]))
        if place == "finished":
            counts["too late, and drawn again"] += 1
            continue
        counts.update(["kills", work.__name__, place])
        counts["acknowledgements"] += sum(kind != "mark" for kind, _ in said)
        try:
            assert recover(work, trial, said) == undisturbed, "running again gave another result"
        except AssertionError as error:
            sys.exit(f"Kill {number + 1} of seed {seed}, in {work.__name__} after mark {mark} ({place}): {error}")
    return counts


if __name__ == "__main__":
    given = [int(each) for each in sys.argv[1:]]
    with TemporaryDirectory(prefix="rightful-crashes-") as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        print(json.dumps(campaign(*given, *(200, 1)[len(given) :], Path(scratch)), indent=2, sort_keys=True))
