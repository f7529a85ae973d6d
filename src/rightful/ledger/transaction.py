"""A run: one command being decided. It is a module's only access to the world.

The run's digest covers its subject's previous run, the subjects that it read, and its command. Every IRI comes from
that digest, so a run reads all its subjects before it mints its first record.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TypeAlias, TypeVar

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.records import ENTITY, Properties, Record
from rightful.graph import turtle
from rightful.journal.entries import Body, Draft, Effects, Header, Subject
from rightful.ledger.command import Command, canonical
from rightful.ledger.view import LIVE, View

R = TypeVar("R", bound=Record)


class Transaction:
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
            self._id = self.subject.digest(text.encode()).hex()[:TRANSACTION_DIGITS]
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

    def state(self, subject: str | None = None, group: str = LIVE) -> Mapping[str, Iri]:
        """The slots of this run's subject or of another. The run commits only if that subject has not moved."""
        return self.view.state(self._reading(subject), group)

    def slot(self, slot: str, subject: str | None = None, group: str = LIVE) -> Iri | None:
        """One of them, without reading the rest of its group."""
        return self.view.slot(slot, self._reading(subject), group)

    def get_record(self, slot: str, subject: str | None = None, group: str = LIVE) -> Record | None:
        """The record in a slot."""
        iri = self.slot(slot, subject, group)
        return self.record(iri) if iri else None

    def mint(self, record: R) -> R:
        """Give a new record its IRI, and add it to this transaction's entry."""
        return self._add(record.name_as(self._next_iri(record.type)))

    def mint_properties(self, type: str, properties: Properties, prov_type: str = ENTITY) -> Record:
        """Mint a record from its terms. This is for code that treats all classes alike, such as a declaration's."""
        return self._add(Record.of(self._next_iri(type), type, properties, prov_type))

    def _next_iri(self, type: str) -> Iri:
        count = self._counts.get(type, 0) + 1
        self._counts[type] = count
        return Iri(f"{SCHEME}{self.id}/{type.partition(':')[2]}{count}")

    def _add(self, record: R) -> R:
        self.minted.append(record)
        self.view.add(record)
        return record

    def set_state(self, slot: str, iri: Iri | None, group: str = LIVE) -> None:
        """Put a record in a slot of this run's subject, or empty the slot."""
        if self.view.fill(slot, self.subject.name, group, iri):
            self.effects.live.setdefault(group, {})[slot] = iri

    def index(self, record: Record) -> None:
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


def view_of(source: Transaction | View) -> View:
    """For what need not count as read by a run."""
    return source.view if isinstance(source, Transaction) else source


Handlers: TypeAlias = Mapping[str, Callable[[Transaction], None]]
"""What each kind of command does. A handler reads no clock, no randomness and no network."""
