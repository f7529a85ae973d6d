"""The form in which records travel in a handoff: steps, one for each version of a branch, oldest first.

A record is named by its origin, the IRI that it had where it was first written, and cites only records before it.
"""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple, TypedDict

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Scalar


class Withdrawn(TypedDict):
    """A retraction that travels with its record."""

    reason: str
    time: str


class Item(TypedDict):
    """One record."""

    origin: str
    type: str
    role: str
    """Its PROV class."""
    properties: dict[str, list[Any]]
    """For each term, a pair: the name of a `ValueKind`, and a list of the values as text."""
    approved: bool
    """Whether a steward had signed it. The signature does not travel."""
    withdrawn: Withdrawn | None


class Step(TypedDict):
    """The records of one version of a branch. `branch` is its name without the actor's."""

    branch: str
    records: list[Item]


class ValueKind(NamedTuple):
    """One kind of value: its Python type, and how it is read from text."""

    python_type: type
    read: Callable[[str], Scalar]


def _read_boolean(text: str) -> bool:
    if text not in ("True", "False"):
        raise ValueError(f"{text!r} is not a boolean")
    return text == "True"


VALUE_KINDS = {
    "text": ValueKind(str, str),
    "record": ValueKind(Iri, Iri),
    "integer": ValueKind(int, int),
    "boolean": ValueKind(bool, _read_boolean),
    "double": ValueKind(float, float),
    "decimal": ValueKind(Decimal, Decimal),
    "time": ValueKind(datetime, datetime.fromisoformat),
}
LOCAL_TERMS = ("mem:branch", "mem:sequence", "mem:handoff", "mem:origin", "prov:wasAttributedTo", "core:signature")
"""The terms that only the receiving store may set."""


def malformed(problem: str) -> BadInput:
    """Make the error for a file that is not a sound handoff."""
    return BadInput("bad-handoff", f"This is not a handoff that can be imported: {problem}. Nothing was written.")
