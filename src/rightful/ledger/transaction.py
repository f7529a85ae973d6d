"""A transaction: the deciding of one command. It is a handler's only access to the world.

A transaction's digest covers its subject's previous transaction, the other subjects that it read, and its command.
Every IRI comes from that digest, so a transaction reads all its subjects before it mints its first record.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any, Generic, TypeAlias, TypeVar

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.records import ENTITY, Properties, Record
from rightful.graph import turtle
from rightful.journal.entries import Body, Draft, Effects, Header, Subject
from rightful.ledger.command import SALT, Command, CommandKind, Content, KindContent, canonical
from rightful.ledger.view import LIVE, View

AnyRecord = TypeVar("AnyRecord", bound=Record)


class Postponed(Exception):
    """A handler raises this if other commands must come before its own. What it did is undone, and it runs again.

    Attributes:
        first: Those commands. Each is taken when the one before it has been decided, so they may be made as they go.
    """

    def __init__(self, first: Iterable[Command]) -> None:
        super().__init__("other commands must be decided first")
        self.first = first


class Transaction(Generic[Content]):
    """Reads state and records, mints records, and sets its subject's state. Nothing is stored until it commits."""

    def __init__(
        self, view: View, command: Command[Content], *, content: str | None = None, receipt: str | None = None
    ) -> None:
        """Start a transaction. `content` and `receipt` are the command's two texts, just as its entry stores them."""
        self.view = view
        self.command = command
        self.subject = view.subject(command.subject)
        self.sequence = self.subject.version + 1
        """The version that the subject will have after this transaction."""
        self.record = view.record
        """Return the record that has an IRI."""
        self.minted: list[Record] = []
        self.effects = Effects(live={}, listed=[])
        self.next: list[Command] = []
        """Commands to decide straight after this one, and to commit with it. Each is an entry of its own."""
        self._content_text = content or command.content_text()
        self._receipt_text = receipt or canonical(command.receipt)
        self._others: dict[str, Subject] = {}
        self._minted_by_type: dict[str, int] = {}
        self._id = ""
        self._base = ""
        """What the IRIs of its records start with, once it has minted one."""
        self._replaced: list[tuple[str, str, Iri | None]] = []
        """Each slot that was changed, with its group and what it held."""

    @property
    def id(self) -> str:
        """The transaction's digest. Once this has been asked for, no further subject may be read."""
        if not self._id:
            other_heads = [other.head for other in self.others()]
            text = "\n".join([self.subject.head, *other_heads, self._content_text, self._receipt_text])
            self._id = self.subject.digest(text.encode()).hex()[:TRANSACTION_DIGITS]
        return self._id

    @property
    def received(self) -> datetime:
        """When the command arrived: the only time of day that a transaction knows."""
        return datetime.fromisoformat(self.command.receipt["received"])

    def others(self) -> list[Subject]:
        """List the other subjects that this transaction has read, by name."""
        return [self._others[name] for name in sorted(self._others)]

    # Reading

    def _note_read(self, subject: str | None) -> str:
        """Count a subject as read, and return its name. None stands for the transaction's own subject."""
        if not subject:
            return self.subject.name
        if subject != self.subject.name and subject not in self._others:
            assert not self._id, f"{subject} was first read after a record was minted"
            self._others[subject] = self.view.subject(subject)
        return subject

    def state(self, subject: str | None = None, group: str = LIVE) -> Mapping[str, Iri]:
        """Read a group of slots, of this subject or another. The transaction commits only if that has not moved."""
        return self.view.state(self._note_read(subject), group)

    def slot(self, slot: str, subject: str | None = None, group: str = LIVE) -> Iri | None:
        """Read one slot, without the rest of its group."""
        return self.view.slot(slot, self._note_read(subject), group)

    def version_of(self, subject: str) -> int:
        """Read how many entries a subject has."""
        return self.view.subject(self._note_read(subject)).version

    def get_record(self, slot: str, subject: str | None = None, group: str = LIVE) -> Record | None:
        """Read the record in a slot, or return None if the slot is empty."""
        iri = self.slot(slot, subject, group)
        if not iri:
            return None
        return self.record(iri)

    def reading(self, subject: str) -> "Transaction":
        """Give a transaction that reads another subject as if it were its own. Its reads count as this one's."""
        return _Reader(self, subject)

    # Writing

    def mint(self, record: AnyRecord) -> AnyRecord:
        """Give a new record its IRI, and add it to this transaction's entry."""
        kind = record.type
        count = self._minted_by_type.get(kind, 0) + 1
        self._minted_by_type[kind] = count
        if not self._base:
            self._base = f"{SCHEME}{self.id}/"
        iri: Iri = Iri(self._base + _local_name(kind, count))
        self.view.minted[iri] = record.name_as(iri)
        self.minted.append(record)
        return record

    def mint_numbered(self, record: AnyRecord, number: int) -> AnyRecord:
        """Mint a record whose IRI has a given number, passing over any unused ones below it."""
        assert number > self._minted_by_type.get(record.type, 0), "the numbers of a class rise"
        self._minted_by_type[record.type] = number - 1
        return self.mint(record)

    def mint_properties(self, type: str, properties: Properties, prov_type: str = ENTITY) -> Record:
        """Mint a record from its terms. This is for code that treats all classes alike, such as a declaration's."""
        return self.mint(Record.of(None, type, properties, prov_type))

    def set_state(self, slot: str, iri: Iri | None, group: str = LIVE) -> None:
        """Put a record in a slot of this transaction's subject, or empty the slot."""
        held = self.view.fill(slot, self.subject.name, group, iri)
        if held != iri:
            self._replaced.append((slot, group, held))
            self.effects.live.setdefault(group, {})[slot] = iri

    def salt_result(self) -> None:
        """Repeat the command's salt, if it has one, in an idle effect. The result's digest then covers it too."""
        if salt := self.command.receipt.get(SALT):
            self.effects.live[SALT] = {salt: None}

    def undo(self) -> None:
        """Put the view's slots back as they were. The transaction must then be dropped."""
        for slot, group, held in reversed(self._replaced):
            self.view.fill(slot, self.subject.name, group, held)

    def index(self, record: Record) -> None:
        """Make a record findable by its class, through `Journal.listed`."""
        self.effects.listed.append(record.iri)

    def draft(self, command_key: bytes | None) -> Draft:
        """End the transaction, and return its entry. Later transactions on the same view see what it did."""
        rdf = turtle.write(self.id, self.minted)
        body = Body(content=self._content_text, receipt=self._receipt_text, effects=canonical(self.effects), turtle=rdf)
        command_digest, result_digest = body.digests(self.subject)
        header = Header(
            transaction=self.id,
            subject=self.subject.key,
            version=self.sequence,
            reads=tuple([(other.key, other.version) for other in self.others()]),
            command_key=command_key,
            command_digest=command_digest,
            result_digest=result_digest,
        )
        self.view.advance(self.subject, self.id, body)
        return Draft(header=header, body=body, effects=self.effects, grounds=turtle.ground_transactions(rdf))


@lru_cache(maxsize=1024)
def _local_name(type: str, count: int) -> str:
    """Name a record within its transaction: the second `alg:Signal` is `Signal2`."""
    return f"{type.partition(':')[2]}{count}"


class _Reader(Transaction[Any]):
    """Reads for another transaction, and is never committed."""

    def __init__(self, owner: Transaction[Any], subject: str) -> None:
        command = replace(owner.command, subject=subject)
        super().__init__(owner.view, command, content=owner._content_text, receipt=owner._receipt_text)
        self._owner = owner

    def _note_read(self, subject: str | None) -> str:
        return self._owner._note_read(subject or self.subject.name)


def view_of(source: Transaction | View) -> View:
    """Return the view itself, for reading what need not count as read by a transaction."""
    if isinstance(source, Transaction):
        return source.view
    return source


Handler: TypeAlias = Callable[[Transaction[Any]], None]
"""The function that decides one kind of command. It reads no clock, no randomness, no file and no network."""
Handlers: TypeAlias = Mapping[str, Handler]
"""Handlers by the names of their kinds."""


def handles(kind: CommandKind[KindContent], handler: Callable[[Transaction[KindContent]], None]) -> tuple[str, Handler]:
    """Pair a kind of command with its handler, so that mypy checks that they agree on the content."""
    return kind.name, handler


def handler_table(*pairs: tuple[str, Handler]) -> Handlers:
    """Make a module's `HANDLERS` from the pairs that `handles` gives."""
    table = dict(pairs)
    assert len(table) == len(pairs), "a kind of command has one handler"
    return table
