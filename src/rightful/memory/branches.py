"""A branch: one actor's view of its history. A fork copies nothing, and reads its ancestors as they were then.

Whatever a branch knows is found by key, at a cost that depends on its depth of forks and not on its size. A key's
earlier values are numbered, so its value at any version is a binary search away.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import ENTITY, Record
from rightful.ledger.command import canonical
from rightful.ledger.declarations.trees import tree_of
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.memory.operations import Inadmissible, Operation

MEMORY, MAIN = "memory/", "main"
MAX_FORKS = 256
_NAME = re.compile(r"[^\W_][\w.-]{0,63}")
_PAGE = 256
KEYS = {
    "mem:Belief": ("mem:topic", "mem:scope"),
    "mem:Dissent": ("mem:topic", "mem:scope"),
    "mem:Orientation": (),
    "mem:Retirement": ("core:withdraws",),
    "mem:Model": ("core:name",),
    "mem:Choice": ("mem:theirs",),
    "mem:Criterion": ("core:name",),
    "mem:Witness": ("mem:candidate",),
    "mem:Assessment": ("mem:criterion", "mem:outcome"),
    "mem:Ruling": ("mem:candidate",),
}
"""For some classes, the properties by which a branch finds the latest record. Any record is also found by its id."""


def full_name(name: str) -> str:
    """`ACTOR/BRANCH`. An actor's name alone is its main branch."""
    actor, slash, branch = name.partition("/")
    if not (_NAME.fullmatch(actor) and _NAME.fullmatch(branch if slash else MAIN)):
        raise BadInput(
            "bad-branch", f"{name[:140]!r} is not ACTOR or ACTOR/BRANCH, each of up to 64 letters, digits, . _ -"
        )
    return f"{actor}/{branch or MAIN}"


def written_by(run: Transaction) -> str:
    """The name of the branch on which a run writes."""
    return run.subject.name.removeprefix(MEMORY)


def digest_of(operation: Operation) -> str:
    return sha256(canonical([type(operation).__name__, tree_of(operation)]).encode()).hexdigest()


class Segment(NamedTuple):
    """A branch's own entries, up to a version."""

    subject: str
    until: int


class Branch:
    """Given a run on this branch, it can add to it."""

    def __init__(self, source: Transaction | View, name: str) -> None:
        self.source, self.view = source, view_of(source)
        self.name, self.subject = name, MEMORY + name
        iri = source.state(self.subject).get("branch")
        if iri is None:
            raise BadInput(
                "unknown-branch", f"There is no branch {name}. Make it with `rightful memory init` or `fork`."
            )
        self.record, self.version = self.view.record(iri), self.view.subject(self.subject).version
        writing = isinstance(source, Transaction) and source.subject.name == self.subject
        self.lineage, link = [Segment(self.subject, self.version + writing)], self.record
        self.erased: Iri | None = None
        """The ancestor that was erased. Nothing is inherited from it, or through it."""
        while parent := link.get("mem:forkOf"):
            until, link = link["mem:forkedAt"], self.view.record(parent)
            if link.erased:
                self.erased = parent
                break
            self.lineage.append(Segment(MEMORY + link["core:name"], until))

    @property
    def actor(self) -> str:
        return self.name.partition("/")[0]

    @property
    def run(self) -> Transaction:
        assert isinstance(self.source, Transaction)
        return self.source

    def _at(self, segment: Segment, key: str) -> Iri | None:
        for slot, iri in self.view.state(segment.subject, key).items():
            count, sequence = map(int, slot.split(":"))
            if sequence <= segment.until:
                return iri

            def earlier(n: int) -> tuple[str, Iri]:
                return next(iter(self.view.state(segment.subject, f"{key}{n}").items()))

            found = bisect_right(range(count), segment.until, key=lambda n: int(earlier(n)[0]))
            return earlier(found - 1)[1] if found else None
        return None

    def latest(self, kind: str, *values: str) -> Record | None:
        """The latest record of one of the `KEYS`' classes with these values, or for the kind "id", that of an id."""
        key = canonical([kind, *values])
        iri = next(filter(None, (self._at(segment, key) for segment in self.lineage)), None)
        return self.view.record(iri) if iri else None

    def named(self, id: str, *kinds: str) -> Record:
        """The record with an id, which must be of one of these classes."""
        record = self.latest("id", id)
        if record is None or record.type not in kinds:
            what = " or ".join(kind.partition(":")[2].lower() for kind in kinds) if len(kinds) < 3 else "ground"
            raise Inadmissible("missing-grounds", f"{self.name} has no {what} with the id {id!r}.")
        return record

    def place(self, record: Record) -> tuple[int, int]:
        """Orders the records that this branch sees. Their times may not, since a clock can step back."""
        subjects = [each.subject for each in reversed(self.lineage)]
        return subjects.index(self.view.subject_of(record.iri)), record["mem:sequence"]

    def sees(self, record: Record) -> bool:
        """Whether a record is in this branch's own or inherited history."""
        if not record.get("mem:sequence"):
            return False
        subject = self.view.subject_of(record.iri)
        return any(subject == each.subject and record["mem:sequence"] <= each.until for each in self.lineage)

    def log(self, since: "Branch | None" = None) -> Iterator[Iri]:
        """Every record that was added, oldest first, less those that another branch sees too."""
        shared = dict(since.lineage) if since else {}
        for subject, until in reversed(self.lineage):
            after = shared.get(subject, 0)
            for page in range(after // _PAGE, until // _PAGE + 1) if after < until else ():
                slots = sorted(self.view.state(subject, f"log/{page}").items())
                yield from (iri for slot, iri in slots if after < int(slot.partition(".")[0]) <= until)

    def repeats(self, operation: Operation) -> bool:
        """Whether this very operation is already here. Its id with other content is a conflict."""
        known = self.latest("id", operation.id)
        if known and known.get("mem:digest") != digest_of(operation):
            raise Inadmissible("conflict", f"The id {operation.id!r} is already in {self.name}, with other content.")
        return known is not None

    def add(
        self, type: str, properties: dict[str, Any], operation: Operation | None = None, role: str = ENTITY
    ) -> Record:
        """Mint a record on this branch, and file it under its id and its key."""
        run = self.run
        stamp: dict[str, Any] = {
            "mem:branch": self.record.iri,
            "mem:sequence": run.sequence,
            "prov:generatedAtTime": run.received,
        }
        identity = {"mem:id": operation.id, "mem:digest": digest_of(operation)} if operation else {}
        record = run.mint_properties(type, {**stamp, **identity, **properties}, role)
        if record.get("mem:id"):
            self._put(canonical(["id", record["mem:id"]]), record.iri)
        if type in KEYS:
            self._put(canonical([type, *(record.get(term) for term in KEYS[type])]), record.iri)
        run.set_state(f"{run.sequence:012}.{len(run.minted):08}", record.iri, f"log/{run.sequence // _PAGE}")
        return record

    def _put(self, key: str, iri: Iri) -> None:
        count = 0
        for slot, earlier in list(self.run.state(group=key).items()):
            number, sequence = slot.split(":")
            self.run.set_state(slot, None, key)
            self.run.set_state(sequence, earlier, key + number)
            count = int(number) + 1
        self.run.set_state(f"{count}:{self.run.sequence}", iri, key)
