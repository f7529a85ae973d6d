"""What a module says of its own records, so that shared code can explain them without importing the module.

Each module's `explain.py` has a `DESCRIBER`. To say how a new class of record reads, add a case to `line` in that file.
A record of a class without a case still gets a line, which is labelled with its class.

Describing only reads what was recorded. It runs no rule again, and writes nothing.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from rightful.core.iris import Iri
from rightful.core.modules import MODULE_BY_PREFIX
from rightful.core.records import Record
from rightful.ledger.view import View
from rightful.provenance.explanation import Explanation

if TYPE_CHECKING:
    from rightful.ledger.session import Session

CORE = "core"


class Line(NamedTuple):
    """How a record reads by itself. Making one reads no cone."""

    label: str
    text: str


@dataclass(frozen=True)
class Conclusion:
    """A claim, signal, action, belief, decision, effect, testimony, call or finding on a contract, in plain values.

    Attributes:
        id: The IRI of its record.
        entity: What it is about. For a record of memory this is the actor, and for a call the principal.
        purpose: Its purpose, as NAME@VERSION. For a record of memory, the branch. For a call, the outcome.
        name: Its name, or a call's tool. A signal has none.
        time: When it was reached.
        values: Its arguments, or a signal's axes. For a belief or a decision, its topic, scope and text.
            For an effect, its text, its decision and whom it went `to`. For testimony, its text and whom it is `from`.
        state: For a call in an `Impact`, what became of it. One that was let through `ran`, `failed` or is
            `unconfirmed`. Any other was `denied`, or else asked: it is `waiting` or `approved`, has `expired` or
            `lapsed`, is `void`, or was `made-again` and then let through.

    For a finding on a contract, `entity` is the conversation, `purpose` the contract and `name` what was found.
    """

    id: str
    entity: str
    purpose: str
    name: str | None
    time: datetime
    values: dict[str, Any]
    state: str | None = None

    @staticmethod
    def of(record: Record, view: View) -> "Conclusion":
        """Put a record into plain values. It must be of one of the kinds above."""
        conclude = describer_of(record).conclusion
        assert conclude, f"the module of {record.type} draws no conclusions"
        return conclude(view, record)


@dataclass(frozen=True)
class Copy:
    """A record that holds the very same result as another.

    Attributes:
        id: The IRI of its record.
        text: What it is, such as `order A1, from get_order`.
        conversation: The conversation that holds it.
        time: When it was stored.
    """

    id: str
    text: str
    conversation: str
    time: datetime


class Question(NamedTuple):
    """One asking of `why`."""

    view: View
    record: Record
    siblings: Sequence[Record] = ()
    """All the records of its entry."""
    complete: bool = False
    """Whether to show the grounds that are usually left out for brevity."""
    known_at: datetime | None = None
    """A withdrawal that was made after this time is not shown."""


class Ground(NamedTuple):
    """A record for the walker to go down to."""

    record: Record
    note: str = ""
    """What the node above wants added to its text. It comes back in the `Visit`."""


class Visit(NamedTuple):
    """A record at one place in the tree."""

    record: Record
    depth: int = 0
    repeated: bool = False
    """Whether it has been shown already, higher up."""
    note: str = ""

    @property
    def is_root(self) -> bool:
        """Whether this is the record that was asked about."""
        return self.depth == 0


class Node(NamedTuple):
    """What to show for one visit."""

    label: str
    text: str
    facts: Mapping[str, Any]
    below: Sequence[Ground | Explanation] = ()
    """In order, the grounds to go down to and any lines that are ready to show."""


class Outline(Protocol):
    """Chooses what the answer to one question shows. That of the record asked about is used for the whole tree."""

    def node(self, visit: Visit) -> Node:
        """Say how a record reads at this place, and what to show below it. It may be another module's."""


def last_record(records: Sequence[Record]) -> Record:
    """Give the record that a transaction minted last."""
    return records[-1]


class SharedRecord(Protocol):
    """Something of which the store has several records that stand or fall together, as a row has for each purpose."""

    def records(self) -> list[Iri]:
        """List those records."""

    def retract(self, *, reason: str, by: str) -> list[Iri]:
        """Withdraw them all in one commit, and list them."""


class Describer(NamedTuple):
    """All that one module says of its records."""

    line: Callable[[View, Record], Line]
    outline: Callable[[Question], Outline]
    main_record: Callable[[Sequence[Record]], Record] = last_record
    """Pick, among an entry's records, the one to explain when an id names only the entry."""
    conclusion: Callable[[View, Record], Conclusion] | None = None
    retractable: Collection[str] = ()
    """The types of record that a user may retract."""
    copies: Callable[[View, Record], list[Copy]] | None = None
    """List a record's identical copies, oldest first, for a retraction to offer."""
    shared: Callable[["Session", Record], SharedRecord | None] | None = None
    """Give what a record is one of several records of, if it is."""
    reached_through: Callable[[View, Record], list[Iri]] | None = None
    """List other records, such that what has one of them in its cone rests on this one too."""
    results: Collection[str] = ()
    """The types of record that speak for their whole entry, even if it also has records of core's."""


@cache
def _describer(prefix: str) -> Describer:
    module = MODULE_BY_PREFIX.get(prefix, MODULE_BY_PREFIX[CORE])
    describer: Describer = module.part("explain").DESCRIBER
    return describer


def prefix_of(record: Record) -> str:
    """Give the prefix of the module whose record this is, such as `alg`."""
    return record.type.partition(":")[0]


def describer_of(record: Record) -> Describer:
    """Find the describer of a record's module. Core describes the records of no module, such as erased ones."""
    return _describer(prefix_of(record))


def line_of(view: View, record: Record) -> Line:
    """Give any record's line, in the words of its own module."""
    return describer_of(record).line(view, record)


def is_retractable(record: Record) -> bool:
    """Say whether a user may retract a record."""
    return record.type in describer_of(record).retractable


def copies_of(view: View, record: Record) -> list[Copy]:
    """List the records that hold the very same result as this one, whether or not they are withdrawn."""
    find = describer_of(record).copies
    if find is None:
        return []
    return find(view, record)


def is_result(record: Record) -> bool:
    """Say whether a record speaks for its whole entry."""
    return record.type in describer_of(record).results


def first_result(records: Iterable[Record]) -> Record | None:
    """Find a record that speaks for an entry, if it has one."""
    return next(filter(is_result, records), None)


def plain_line(record: Record) -> Line:
    """Give the line of a record that nobody describes: its class, and its name or else its id."""
    return Line(record.iri.kind, text_of(record, "core:name") or record.iri.short)


def grounds_to_show(view: View, iris: Iterable[Iri]) -> list[Ground]:
    """Read records for the walker to go down to."""
    return [Ground(record) for record in view.records(iris)]


def links_of(record: Record, *terms: str) -> list[Iri]:
    """Give the records that a record of any class refers to by these terms."""
    return [value for term in terms for value in record.values_of(term) if isinstance(value, Iri)]


def text_of(record: Record, term: str) -> str:
    """Give the value of a term as text, for a record of any class. It is empty if there is none."""
    return str(record.properties.get(term) or "")


def with_id(text: str, record: Record) -> str:
    """Put after a text the id by which to ask about its record."""
    return f"{text}  [{record.iri.short}]"


def clipped(text: str, width: int) -> str:
    """Cut a text to a width, of which the last character then shows that it was cut."""
    if len(text) <= width:
        return text
    return text[: width - 1] + "…"
