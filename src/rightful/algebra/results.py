"""The four kinds of result. Every invocation of an operator returns exactly one, and is recorded with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.records import ACTIVITY, Record
from rightful.ledger.transaction import Transaction

T = TypeVar("T")
BROKEN_CONE = "broken-cone"


@dataclass(frozen=True, slots=True)
class Emission(Generic[T]):
    """An object entered its space."""

    value: T


@dataclass(frozen=True, slots=True)
class _Absence:
    record: Record

    @property
    def reason(self) -> str:
        return str(self.record["alg:reason"])


class Rejection(_Absence):
    """⊥: the input was not what the operator requires. It ends its own branch, and no other."""


class NoReading(_Absence):
    """η found no direction. Nothing is wrong."""


class NoSignal(_Absence):
    """σ had no reading to wrap."""


class Control(_Absence):
    """Agg held, or ψ deferred, proposed, queued or blocked. The class of the record says which."""


class Refused(Exception):
    """Raised inside an operator and recorded as its rejection. It never leaves the operator."""

    def __init__(self, reason: str, message: str) -> None:
        self.reason, self.message = reason, message


def broken_cone(damage: Damaged) -> Refused:
    """The refusal to go on from grounds that are not all in the store as they were written."""
    message = f"It rests on a damaged entry. {damage.message} Or go on until that entry has left every window."
    return Refused(BROKEN_CONE, message)


class Invocation:
    """One invocation, which becomes a PROV activity together with its one result.

    `used` is everything that it was given or read. `grounds` is the part of that on which the result rests.
    """

    def __init__(
        self,
        run: Transaction,
        operator: str,
        purpose: Iri | None,
        entity: Iri | None,
        time: datetime,
        used: Iterable[Iri],
    ) -> None:
        self.used = dict.fromkeys(used)
        self.grounds: dict[Iri, None] = {}
        self.rule: Iri | None = None
        self.name: str | None = None
        self._run, self._operator = run, operator
        self._frame = {"alg:entity": entity, "alg:purpose": purpose, "prov:generatedAtTime": time}

    def rest_on(self, *grounds: Iri) -> None:
        for ground in grounds:
            self.grounds[ground] = None

    def result(self, type: str, properties: dict[str, Any]) -> Record:
        activity = self._run.mint_properties(self._operator, {"prov:used": tuple(self.used | self.grounds)}, ACTIVITY)
        common = {
            "prov:wasGeneratedBy": activity.iri,
            "prov:wasDerivedFrom": tuple(self.grounds),
            **self._frame,
            "alg:rule": self.rule,
            "core:name": self.name,
        }
        return self._run.mint_properties(type, common | properties)

    def absence(self, type: str, reason: str, message: str | None, more: dict[str, Any] | None = None) -> Record:
        return self.result(type, {"alg:reason": reason, "core:description": message, **(more or {})})

    def reject(self, refused: Refused) -> Rejection:
        return Rejection(self.absence("alg:Rejection", refused.reason, refused.message))
