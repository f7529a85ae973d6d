"""Seeded histories, after each step of which the index must say what the services do.

The index crashes now and then, and is not asked after every step, so it also catches up on several at once.
"""

import random
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta

import pyoxigraph as ox

from rightful import BadInput, Ledger
from rightful.algebra import chain, registry
from rightful.algebra.approvals import REQUESTS
from rightful.algebra.context import ground
from rightful.core.iris import Iri
from rightful.gate.evidence.seen import Seen
from rightful.gate.evidence.validity import KnownEvidence
from rightful.ledger.command import Command, received_at
from rightful.ledger.rdf.present import present_lines
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import Validity
from support import minute, records
from support.in_memory_index import Crash, MemoryIndex
from support.weather import frost, row, weather


class History:
    """A store with a clock. A subclass's steps are its methods that start with `do_`, in proportion to `WEIGHTS`."""

    def __init__(self, folder, seed):
        self.chance = random.Random(seed)
        self.folder = folder
        self.now = minute(100_000)
        self.ledger = Ledger(folder / "store", clock=lambda: self.now)
        self.ledger.approvals.enrol("lead", ["operator", "approver", "grantor", "delegator"])
        self.index = MemoryIndex(self.ledger)
        self.seen = Counter()
        """How often each thing that was checked was not empty."""

    def play(self, steps):
        with self.ledger:
            for _ in range(steps):
                (step,) = self.chance.choices(list(self.WEIGHTS), self.WEIGHTS.values())
                getattr(self, f"do_{step}")()
                luck = self.chance.random()
                if luck < 0.2:
                    self.index.writes_left = self.chance.randrange(9)
                    with suppress(Crash):
                        self.index.statements()
                    self.index.writes_left = None
                elif luck < 0.8:
                    self.check()
                    self._check_export()
        return self.seen

    def _check_export(self):
        journal = self.ledger.session.journal()
        with ExitStack() as temporary, journal.reading():
            lines = list(present_lines(journal, self.now, temporary))
        exported = ox.Store()  # It spells numbers as the index does.
        exported.load("".join(lines), ox.RdfFormat.N_TRIPLES)
        assert len(exported) == len(lines)
        assert {f"{quad.triple} .\n" for quad in exported} == self.index.statements()

    def agree(self, expected, *kinds):
        assert self.index.current(*kinds) == set(expected), kinds
        self.seen[kinds[0]] += bool(expected)

    def agree_on_requests(self):
        self.agree([request.id for request in self.ledger.approvals.list()], "QueueEntry", "Hold", "Judgement")

    def reader(self, subject):
        return Transaction(self.ledger.session.view(), Command("read", subject, {}, receipt=received_at(self.now)))

    def do_wait(self):
        self.now += timedelta(minutes=self.chance.choice([1, 5, 10, 10, 25, 24 * 60]))

    def do_answer(self):
        if requests := self.ledger.approvals.list():
            answer = self.chance.choice([self.ledger.approvals.approve, self.ledger.approvals.deny])
            answer(self.chance.choice(requests).id, by="lead")

    def retract_one(self, *kinds):
        found = [record for record in records(self.ledger) if record.iri.kind in kinds]
        if found:
            record = self.chance.choice(found[-8:])
            self.ledger.retract(record.iri, "Wrong")
            return record
        return None


def _is_copy(record):
    """Say whether a record was carried over from another version, and so is no row's own."""
    return any(ground.kind == "CarryOver" for ground in record.grounds)


def _original_of(view, claim):
    """Return the claim from which one was copied, however many times over, or else that claim itself."""
    for basis in view.record(claim).grounds:
        if basis.kind == "CarryOver":
            return _original_of(view, view.record(basis).was_derived_from[0])
    return claim


class WeatherHistory(History):
    WEIGHTS = {"rows": 5, "again": 2, "wait": 3, "answer": 1, "retract": 2, "edit": 1, "tie": 2}  # noqa: RUF012

    def __init__(self, folder, seed):
        super().__init__(folder, seed)
        self.rows = []
        self.declared = []
        self.minute = 0
        self.retracted = set()

    def run(self, purpose, rows):
        self.ledger.run(purpose, rows)
        if purpose not in self.declared:
            self.declared.append(purpose)

    def do_rows(self):
        self.minute += self.chance.choice([-10, 1, 5, 10, 20])
        rain = self.chance.choice([0, 2, 7, 9])
        new = row(self.minute, self.chance.choice("ab"), rain, self.chance.choice([-1, 3]), id=len(self.rows))
        self.rows.append(new)
        self.run(weather(self.chance.choice("1112")), [new])

    def do_tie(self):
        """Give one version a row of the same time and station as the last, which the other version may have had."""
        if self.rows:
            new = {**self.rows[-1], "rain": self.chance.choice([0, 2]), "id": len(self.rows)}
            self.rows.append(new)
            self.run(weather(self.chance.choice("12")), [new])

    def do_again(self):
        self.run(self.chance.choice([weather("2"), frost()]), self.rows[-3:])

    def do_retract(self):
        record = self.retract_one("RawData", "Evidence", "Claim")
        if record and record.iri.kind != "Claim" and not _is_copy(record):
            self.retracted.add(self.payload_in(record.iri))

    def do_edit(self):
        self.ledger.register(self.chance.choice("ab"), attributes={"height": self.chance.randrange(3)})

    def payload_in(self, iri):
        return self.ledger.session.view().command_of(iri).receipt["payload"]

    def check(self):
        everything = records(self.ledger)
        self.agree_on_requests()
        self.agree({purpose.name: self.iri_of(purpose) for purpose in self.declared}.values(), "Purpose")
        profiles = {record.specialization_of: record.iri for record in everything if record.iri.kind == "Profile"}
        self.agree(profiles.values(), "Profile")
        self.agree([record.iri for record in everything if record.iri.kind == "Entity"], "Entity")
        self.check_claims()
        self.check_evidence([record for record in everything if record.iri.kind == "Evidence"])

        stored = {record.payload for record in everything if record.iri.kind == "RawData"}
        counted = [self.payload_in(iri) for iri in self.index.current("RawData")]
        assert sorted(counted) == sorted(stored - self.retracted)

    def iri_of(self, purpose):
        return registry.declared(self.ledger.session.view(), purpose.key).iri

    def check_claims(self):
        """The current claims are those with which a later event would begin, with all that it would carry over."""
        furthest = {}
        for purpose in self.declared:
            for station in "ab":
                case = registry.case_subject(purpose.key, station)
                transaction = self.reader(case)
                if not transaction.subject.version:
                    continue
                view = transaction.view
                reached = view.record(view.slot("context", case)).generated_at_time
                clock = max(REQUESTS.clock(view, case, self.now), reached + timedelta(microseconds=1))
                grounding = ground(transaction, registry.declared(view, purpose.key), registry.resolve(view, station))
                claims = [self.as_stored(view, iri) for iri in chain.begin(grounding, clock).record.active_claim]
                if reached >= furthest.get((purpose.name, station), (reached,))[0]:
                    furthest[purpose.name, station] = (reached, claims)
        self.agree([claim for _, claims in furthest.values() for claim in claims], "Claim")

    def as_stored(self, view, claim):
        """Return a claim that is stored. For a copy that is yet to be, its original or any stored copy will do."""
        if not view.is_uncommitted(claim):
            return claim
        original = _original_of(view, claim)
        shown = [iri for iri in self.index.current("Claim") if _original_of(view, Iri(iri)) == original]
        return min(shown, default=original)

    def check_evidence(self, evidence):
        view = self.ledger.session.view()
        evidence = [item for item in evidence if not _is_copy(item)]
        latest = {}
        for purpose in self.declared:
            own = [item for item in evidence if item.purpose == self.iri_of(purpose)]
            ran = [raw for raw in records(self.ledger, "RawData") if f"/{purpose.key}/" in view.subject_of(raw.iri)]
            latest |= {(purpose.name, raw.payload): None for raw in ran}
            latest |= {(purpose.name, self.payload_in(item.iri)): item for item in own}
        standing = []
        for item in filter(None, latest.values()):
            clock = REQUESTS.clock(view, view.subject_of(item.iri), self.now)
            if Validity(view).stands(item) and (item.valid_until is None or clock < item.valid_until):
                standing.append(item.iri)
        self.agree(standing, "Evidence")


_POLICY = """
evidence:
  account: {{from: [get_account, find, move], key: id, fresh-for: {fresh}, keep: {keep}}}
  notes: {{from: [{notes}], keep: all}}
tools:
  "get_*": allow
  find: allow
  move: {{mode: allow, needs: {{account: id}}}}
  withdraw: {{mode: allow, needs: {{account: id}}}}
  wire: ask
"""


class GateHistory(History):
    WEIGHTS = {"call": 12, "finish": 2, "wait": 3, "answer": 1, "retract": 1, "edit": 1, "stale": 1, "hear": 1}  # noqa: RUF012

    def __init__(self, folder, seed):
        super().__init__(folder, seed)
        self.running = []
        self.do_edit()

    def do_edit(self):
        choice = self.chance.choice
        notes = choice(["get_note, principal"] * 3 + ["principal"])
        text = _POLICY.format(fresh=choice(["10m", "1h"]), keep=choice(["latest", "latest", "all"]), notes=notes)
        (self.folder / "gate.yaml").write_text(text)
        self.gates = {name: self.ledger.gate(self.folder / "gate.yaml", conversation=name) for name in "xy"}

    def any_gate(self):
        return self.gates[self.chance.choice("xxy")]

    def do_call(self):
        gate = self.any_gate()
        tool = self.chance.choice(["get_account"] * 3 + ["find", "find", "get_note", "move", "withdraw", "wire"])
        key = self.chance.choice("AB")
        verdict = gate.decide(tool, {"name" if tool == "find" else "id": key})
        if verdict.attempt:
            self.running.append((gate, verdict, key))
            if self.chance.random() < 0.8:
                self.do_finish(-1)

    def do_finish(self, which=0):
        if self.running:
            gate, verdict, key = self.running.pop(which)
            gate.observe(verdict, {"id": key}, failed=self.chance.random() < 0.15)

    def do_retract(self):
        with suppress(BadInput):
            self.retract_one("Fact", "FailedLookup")

    def do_stale(self):
        self.any_gate().invalidate("account", self.chance.choice(["A", "B", None]), reason="Changed")

    def do_hear(self):
        self.any_gate().hear("Hello")

    def check(self):
        self.agree_on_requests()
        policy = self.gates["x"].policy
        stored = records(self.ledger, "GatePolicy")
        self.agree([record.iri for record in stored if record.version == policy.version], "GatePolicy")
        usable = []
        for name in self.gates:
            for kind in policy.evidence.values():
                seen = Seen(KnownEvidence(self.reader(f"gate/{name}"), policy, kind))
                with suppress(Exception):  # A list that may lack items says so at its end.
                    list(seen.current)
                usable += [ground for ground in seen.grounds if ground.kind == "Fact"]
        self.agree(usable, "Fact")


class OtherHistory(History):
    WEIGHTS = {"believe": 5, "fork": 1, "end": 1, "grant": 2, "revoke": 1, "wait": 2, "load": 1, "retract": 1}  # noqa: RUF012

    def __init__(self, folder, seed):
        super().__init__(folder, seed)
        self.branches = [self.ledger.memory("ada")]
        self.branches[0].init("Tell what was seen")

    def do_believe(self):
        branch = self.chance.choice(self.branches)
        topic = self.chance.choice("pq")
        earlier = branch.belief(topic, "all")
        branch.claim(topic, "all", "So", id=f"c{self.chance.random()}"[::-1], revises=earlier and earlier.id)

    def do_fork(self):
        self.branches.append(self.chance.choice(self.branches).fork(f"fork{len(self.branches)}"))

    def do_end(self):
        branch = self.chance.choice(self.branches)
        for belief in branch.beliefs()[:1]:
            branch.retire(belief.id, "Old")

    def do_grant(self):
        self.now += timedelta(seconds=1)
        active = [grant.id for grant in self.ledger.contracts.grants("lead") if grant.status == "ACTIVE"]
        options = {"parent": active[-1]} if active and self.chance.random() < 0.6 else {"lifetime": "20m"}
        with suppress(BadInput):
            self.ledger.contracts.grant(
                "lead", "read", "*", delegations=int("parent" not in options), by="lead", **options
            )

    def do_revoke(self):
        if grants := self.ledger.contracts.grants("lead"):
            with suppress(BadInput):
                self.ledger.contracts.revoke(self.chance.choice(grants[-3:]).id, "Ended", by="lead")

    def do_load(self):
        (self.folder / "file.nt").write_text(f'<urn:a> <urn:b> "{self.chance.random()}" .')
        self.ledger.load(self.folder / "file.nt", name=self.chance.choice("mn"))

    def do_retract(self):
        with suppress(BadInput):
            self.retract_one("Load", "Belief")

    def check(self):
        self.agree([load.id for load in self.ledger.loads() if load.state == "in-force"], "Load")
        active = {grant.id for grant in self.ledger.contracts.grants("lead") if grant.status == "ACTIVE"}
        self.agree([grant.iri for grant in records(self.ledger, "Grant") if grant.identity in active], "Grant")
        view = self.ledger.session.view()
        held = []
        for branch in self.branches:
            for belief in branch.beliefs():
                is_own = view.subject_of(belief.record) == f"memory/{branch.name}"
                if is_own and not any(doubt.startswith(f"{belief.id} withdrawn") for doubt in belief.doubts):
                    held.append(belief.record)
        self.agree(held, "Belief")
