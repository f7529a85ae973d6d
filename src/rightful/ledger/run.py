"""A run: one command being decided. It is a module's only access to the world.

The run's digest covers its subject's previous run, the subjects that it read, and its command. Every IRI comes from
that digest, so a run reads all its subjects before it mints its first record.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TypeAlias

from rightful.core.records import ENTITY, RUN_DIGITS, SCHEME, Iri, Properties, Record
from rightful.graph import turtle
from rightful.journal.entries import Body, Draft, Effects, Header, Subject
from rightful.ledger.command import Command, canonical
from rightful.ledger.view import LIVE, View


class Run:
    """Reads live state and records, mints records, and says which of them stay live."""

    def __init__(self, view: View, command: Command, *, content: str | None = None, receipt: str | None = None) -> None:
        """Start a run. `content` and `receipt` are the command's two texts, exactly as its entry stores them."""
        self.view = view
        self.command = command
        self.subject = view.subject(command.subject)
        self.sequence = self.subject.version + 1
        self.record = view.record
        self.minted: list[Record] = []
        self.effects = Effects({}, [])
        self.next: list[Command] = []
        """Commands to decide straight after this one, and to commit with it. Each is an entry of its own."""
        self._content = content or command.content_text()
        self._receipt = receipt or canonical(command.receipt)
        self._others: dict[str, Subject] = {}
        self._counts: dict[str, int] = {}
        self._id = ""

    @property
    def id(self) -> str:
        if not self._id:
            heads = [self.subject.head, *(other.head for other in self.others())]
            text = "\n".join([*heads, self._content, self._receipt])
            self._id = self.subject.digest(text.encode()).hex()[:RUN_DIGITS]
        return self._id

    @property
    def received(self) -> datetime:
        """When the command arrived: the only time of day that a run knows."""
        return datetime.fromisoformat(self.command.receipt["received"])

    def others(self) -> list[Subject]:
        """The other subjects that this run has read."""
        return [self._others[name] for name in sorted(self._others)]

    def _reading(self, subject: str | None) -> str:
        name = subject or self.subject.name
        if name != self.subject.name and name not in self._others:
            assert not self._id, f"{name} was first read after a record was minted"
            self._others[name] = self.view.subject(name)
        return name

    def live(self, subject: str | None = None, group: str = LIVE) -> Mapping[str, Iri]:
        """The slots of this run's subject or of another. The run commits only if that subject has not moved."""
        return self.view.live(self._reading(subject), group)

    def slot(self, slot: str, subject: str | None = None, group: str = LIVE) -> Iri | None:
        """One of them, without reading the rest of its group."""
        return self.view.slot(slot, self._reading(subject), group)

    def held(self, slot: str, subject: str | None = None, group: str = LIVE) -> Record | None:
        """The record in a slot."""
        iri = self.slot(slot, subject, group)
        return self.record(iri) if iri else None

    def mint(self, type: str, properties: Properties, role: str = ENTITY) -> Record:
        count = self._counts[type] = self._counts.get(type, 0) + 1
        record = Record(Iri(f"{SCHEME}{self.id}/{type.partition(':')[2]}{count}"), type, properties, role)
        self.minted.append(record)
        self.view.add(record)
        return record

    def keep(self, slot: str, iri: Iri | None, group: str = LIVE) -> None:
        """Put a record in a slot of this run's subject, or empty the slot."""
        if self.view.fill(slot, self.subject.name, group, iri):
            self.effects.live.setdefault(group, {})[slot] = iri

    def enlist(self, record: Record) -> None:
        """Make a record findable by its class, without the index."""
        self.effects.listed.append(record.iri)

    def draft(self, command_key: bytes | None) -> Draft:
        """End the run. Later runs on the same view see what it did."""
        rdf = turtle.write(self.id, self.minted)
        body = Body(self._content, self._receipt, canonical(self.effects), rdf)
        reads = tuple([(other.key, other.version) for other in self.others()])
        header = Header(self.id, self.subject.key, self.sequence, reads, command_key, *body.digests(self.subject))
        self.view.advance(self.subject, self.id)
        return Draft(header, body, self.effects, turtle.ground_runs(rdf))


def view_of(source: Run | View) -> View:
    """For what need not count as read by a run."""
    return source.view if isinstance(source, Run) else source


Handlers: TypeAlias = Mapping[str, Callable[[Run], None]]
"""What each kind of command does. A handler reads no clock, no randomness and no network."""
