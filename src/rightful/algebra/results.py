"""What operators return, and how their work is recorded.

Every invocation of an operator has exactly one result, and the two are minted together.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Final, Generic, TypedDict, TypeVar

from rightful.algebra import records
from rightful.core.errors import Damaged, suggest
from rightful.core.iris import Iri
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.transaction import Transaction

Emitted = TypeVar("Emitted")
Declared = TypeVar("Declared", bound=Declaration)

BROKEN_CONE: Final = "broken-cone"


@dataclass(frozen=True, slots=True)
class Emission(Generic[Emitted]):
    """The result of an operator that succeeded.

    Attributes:
        value: What it made, such as evidence or an action.
    """

    value: Emitted


@dataclass(frozen=True, slots=True)
class Rejection:
    """The result (⊥) of an operator whose input was not what it requires. It ends its own branch, and no other.

    Attributes:
        record: The stored rejection. Its `description` says what was wrong.
    """

    record: records.Rejection

    @property
    def reason(self) -> records.RejectionReason:
        """The code for what was wrong, such as `wrong-stage`."""
        return self.record.reason


@dataclass(frozen=True, slots=True)
class NoReading:
    """The result of `interpret` when the evidence points in no direction. Nothing is wrong.

    Attributes:
        record: The stored result.
    """

    record: records.NoReading

    @property
    def reason(self) -> records.NoReadingReason:
        """The code for why there is no meaning."""
        return self.record.reason


@dataclass(frozen=True, slots=True)
class NoSignal:
    """The result of `signal` when `interpret` gave it no meaning to wrap. Nothing is wrong.

    Attributes:
        record: The stored result.
    """

    record: records.NoSignal

    @property
    def reason(self) -> records.NoSignalReason:
        """The code for why there is no signal."""
        return self.record.reason


@dataclass(frozen=True, slots=True)
class Control:
    """The result when `aggregate` holds, or when `select_action` defers, blocks, proposes or queues.

    Attributes:
        record: The stored result. Its class says which of these happened.
    """

    record: records.Hold | records.Deferral | records.Block | records.Request

    @property
    def reason(self) -> records.HoldReason | records.DeferralReason | records.BlockReason | records.RequestReason:
        """The code for why nothing was emitted, such as `cooldown`."""
        return self.record.reason


class Refused(Exception):
    """Raised inside an operator, and recorded as its rejection. It never leaves the operator."""

    def __init__(self, reason: records.RejectionReason, message: str) -> None:
        self.reason: records.RejectionReason = reason
        self.message = message


def broken_cone(damage: Damaged) -> Refused:
    """Make the refusal to go on from grounds that are not all in the store as they were written."""
    message = f"It rests on a damaged entry. {damage.message} Or go on until that entry has left every window."
    return Refused(BROKEN_CONE, message)


class Origin(TypedDict):
    """The attributes by which every result says where it came from. Their classes depend on the operator."""

    was_generated_by: Iri[Any]
    was_derived_from: tuple[Iri[Any], ...]
    purpose: Iri[Any]
    rule: Any
    generated_at_time: datetime


class Invocation:
    """One call of an operator. It notes what the operator reads, and ends as a PROV activity with one result:

    transaction.mint(records.Feature(**invocation.finish(), name=name, ...))
    """

    __slots__ = ("_entity", "_operator", "_purpose", "_time", "_transaction", "_used", "grounds", "name", "rule")

    def __init__(
        self,
        transaction: Transaction,
        operator: type[records.Operator],
        *,
        purpose: Iri | None,
        entity: Iri[records.Entity] | None,
        time: datetime,
        used: Iterable[Iri],
    ) -> None:
        self._transaction = transaction
        self._operator = operator
        self._purpose = purpose
        self._entity = entity
        self._time = time
        # Dictionaries serve as sets that keep their order, since the order is stored.
        self._used = dict.fromkeys(used)
        self.grounds: dict[Iri, None] = {}
        """The records on which the result rests."""
        self.rule: Iri | None = None
        """The declaration that the operator applies."""
        self.name: str | None = None
        """The name by which that declaration was asked for."""

    def use(self, iri: Iri) -> None:
        """Note a record that was read as history. The result does not rest on it."""
        self._used[iri] = None

    def rest_on(self, *grounds: Iri) -> None:
        """Note records on which the result rests."""
        for ground in grounds:
            self.grounds[ground] = None

    def apply(self, declarations: Mapping[str, Declared], name: str) -> Declared:
        """Return the declaration that the operator was asked to apply, and note it as the result's rule."""
        self.name = name
        if name not in declarations:
            raise Refused("not-declared", f"The purpose declares no {name!r}.{suggest(name, declarations)}")
        declaration = declarations[name]
        self.rule = declaration.iri
        return declaration

    def finish(self) -> Origin:
        """Write the activity, and return the attributes that tie its result to it. The caller mints that next."""
        assert self._purpose, "operators run only under a stored purpose"
        activity = self._transaction.mint(self._operator(used=tuple(self._used | self.grounds)))
        return {
            "was_generated_by": activity.iri,
            "was_derived_from": tuple(self.grounds),
            "purpose": self._purpose,
            "rule": self.rule,
            "generated_at_time": self._time,
        }

    def reject(self, refused: Refused) -> Rejection:
        """Write the activity, with a rejection as its result."""
        rejection = records.Rejection(
            **self.finish(), entity=self._entity, name=self.name, reason=refused.reason, description=refused.message
        )
        return Rejection(self._transaction.mint(rejection))
