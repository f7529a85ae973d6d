"""The operations on a branch. Each has a closed form: an unknown type or key is refused.

docs/memory/README.md lists them.
"""

from dataclasses import dataclass, field
from typing import Literal

from rightful.core.errors import BadInput
from rightful.ledger.declarations.table import Declaration, spelt


class Inadmissible(BadInput):
    """A well-formed operation that the branch's state does not admit. The API returns it as a result."""


@dataclass(frozen=True, kw_only=True)
class Operation(Declaration):
    """`TYPE` is the class of the record that it leaves. Its id is unique in a branch and all that it inherits."""

    id: str = ""


@dataclass(frozen=True, kw_only=True)
class Voice(Declaration):
    TYPE = "mem:Orientation"
    attention: str | None = None
    uncertainty: str | None = None
    disagreement: str | None = None


@dataclass(frozen=True, kw_only=True)
class Init(Operation):
    TYPE = "mem:Orientation"
    purpose: str
    commitments: tuple[str, ...] = ()
    voice: Voice = Voice()


@dataclass(frozen=True, kw_only=True)
class Orient(Init):
    previous: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class Fork(Operation):
    """It is written to the new branch. `at` is a version of the parent, by default its latest."""

    TYPE = "mem:Branch"
    parent: str = field(metadata=spelt("from"))
    at: int | None = None


@dataclass(frozen=True, kw_only=True)
class Retire(Operation):
    TYPE = "mem:Retirement"
    ground: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Session(Operation):
    TYPE = "mem:Session"
    model: str | None = None
    environment: str | None = None


@dataclass(frozen=True, kw_only=True)
class Event(Operation):
    """`time` is when it happened, which need not be when it is recorded."""

    text: str
    time: str | None = None
    session: str | None = None


@dataclass(frozen=True, kw_only=True)
class Observation(Event):
    """What the actor itself saw. `of` is the effect that it saw, if it was one."""

    TYPE = "mem:Observation"
    source: str | None = None
    of: str | None = None


@dataclass(frozen=True, kw_only=True)
class Effect(Event):
    """Something that was done, perhaps on a `decision`. Whether it worked is for an observation to say."""

    TYPE = "mem:Effect"
    decision: str | None = None


@dataclass(frozen=True, kw_only=True)
class Testimony(Event):
    """What somebody else said: in `text`, or as the event or claim that has the id `record` on the branch `from`."""

    TYPE = "mem:Testimony"
    text: str = ""
    teller: str = field(metadata=spelt("from"))
    record: str | None = None


@dataclass(frozen=True, kw_only=True)
class Claim(Event):
    TYPE = "mem:Belief"
    topic: str
    scope: str
    status: Literal["hypothesis", "supported", "refuted", "unknown"] = "hypothesis"
    application: Literal["in-use", "analysis-only"] = "in-use"
    grounds: tuple[str, ...] = ()
    revises: str | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Relationship(Event):
    """`text` is the agreement."""

    TYPE = "mem:Relationship"
    participants: tuple[str, ...]
    scope: str


@dataclass(frozen=True, kw_only=True)
class Episode(Event):
    """`text` is the question, and `limit` says how far its lesson goes."""

    TYPE = "mem:Episode"
    choice: str
    consequence: str
    limit: str
    grounds: tuple[str, ...] = ()
