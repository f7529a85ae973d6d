"""The views of a record's trace. Each forgets something, and none needs anything more to be recorded."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from rightful.algebra.numbers import rounded
from rightful.algebra.semirings import CHEAPEST, CLEARANCE, WEAKEST_LINK, Semiring
from rightful.algebra.traces.polynomials import Polynomial, PolynomialVariable, polynomial
from rightful.algebra.traces.terms import TraceTerm, term_tree
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import COLLECTION, Record
from rightful.ledger.cones import cone
from rightful.ledger.order import as_minted
from rightful.ledger.view import View

T = TypeVar("T")
_MEANINGS = ("alg:Meaning", "alg:Signal", "alg:AggregatedMeaning")


@dataclass(frozen=True, slots=True)
class TraceStep:
    """One invocation. `name` is the declaration that it applied, and `reason` says why it emitted nothing."""

    id: Iri
    time: datetime
    operator: str
    name: str | None
    used: Sequence[Iri]
    result: Iri
    reason: str | None


@dataclass(frozen=True, slots=True)
class MeaningEdge:
    """`record` rests on `ground`, which carries a meaning of `purpose`."""

    record: Iri
    ground: Iri
    purpose: str


@dataclass(frozen=True)
class MeaningCone:
    """The edges of a cone that carry a meaning, and the purposes at their ends, the record's own first."""

    purposes: Sequence[str]
    edges: Sequence[MeaningEdge]


@dataclass(frozen=True)
class Trace:
    """How one record came to be. In `cone`, which leaves out the record itself, each comes after its grounds."""

    record: Record
    terms: TraceTerm = field(repr=False)
    log: Sequence[TraceStep] = field(repr=False)
    cone: Sequence[Record] = field(repr=False)
    meaning: MeaningCone = field(repr=False)
    polynomial: Polynomial = field(repr=False)

    @property
    def sources(self) -> list[str]:
        return sorted({each.source for each in self.polynomial.indeterminates})

    def evaluate(self, semiring: Semiring[T], valuation: Callable[[PolynomialVariable], T]) -> T:
        """The polynomial's value. `valuation` is called once for each indeterminate."""
        return self.polynomial.evaluate(semiring, valuation)

    def weakest_link(self, trusts: Mapping[str, float] | None = None) -> float:
        """The least trust in the best derivation. `trusts` replaces the recorded trust of the sources it names."""
        given = _checked("trust", trusts, 1)
        return self.evaluate(WEAKEST_LINK, lambda each: given.get(each.source, each.trust))

    def cheapest(self, costs: Mapping[str, float] | None = None) -> float:
        """The cost of the cheapest derivation. Each use of an item costs what its source does, by default 1."""
        given = _checked("cost", costs)
        if math.isinf(total := self.evaluate(CHEAPEST, lambda each: given.get(each.source, 1.0))):
            raise BadInput("bad-value", "The costs add up to more than a number can hold. Use a larger unit.")
        return rounded(total)

    def clearance(self, levels: Mapping[str, float] | None = None) -> float:
        """The lowest level that can see a whole derivation. A source's level is 0 by default."""
        given = _checked("level", levels)
        return self.evaluate(CLEARANCE, lambda each: given.get(each.source, 0.0))


def _checked(what: str, values: Mapping[str, float] | None, most: float = math.inf) -> dict[str, float]:
    for source, value in (values or {}).items():
        if not (isinstance(value, int | float) and math.isfinite(value) and 0 <= value <= most):
            wanted = "a finite number, 0 or more" if math.isinf(most) else f"a number from 0 to {most:g}"
            raise BadInput("bad-value", f"The {what} of {source!r} is {value!r}. Give {wanted}.")
    return {source: float(value) for source, value in (values or {}).items()}


def build_trace(view: View, record: Record, siblings: Sequence[Record]) -> Trace:
    """`siblings` are the records of its run. An invocation is traced as its result."""
    record = next((each for each in siblings if each.get("prov:wasGeneratedBy") == record.iri), record)
    ordered = cone(view, record)
    records = {each.iri: each for each in ordered}
    log = _log(view, records | {each.iri: each for each in siblings})
    return Trace(record, term_tree(ordered), log, ordered[:-1], _meaning(view, ordered), polynomial(view, records))


def _log(view: View, records: Mapping[Iri, Record]) -> list[TraceStep]:
    assert view.journal
    steps = []
    for result in as_minted(view.journal, [each for each in records.values() if each.get("prov:wasGeneratedBy")]):
        call, time = view.record(result["prov:wasGeneratedBy"]), result["prov:generatedAtTime"]
        name, reason = result.get("core:name"), result.get("alg:reason")
        steps.append(TraceStep(call.iri, time, call.iri.kind, name, call.all("prov:used"), result.iri, reason))
    return steps


def _meaning(view: View, ordered: Sequence[Record]) -> MeaningCone:
    def key(record: Record) -> str:
        purpose = view.record(record["alg:purpose"])
        return f"{purpose['core:name']}@{purpose['core:version']}"

    carried: dict[Iri, str] = {}
    edges: list[MeaningEdge] = []
    met = []
    for record in ordered:
        own = [MeaningEdge(record.iri, ground, carried[ground]) for ground in record.grounds if ground in carried]
        edges += own
        if record.type in _MEANINGS:
            carried[record.iri] = key(record)
        elif own and record.prov_type == COLLECTION:
            carried[record.iri] = own[0].purpose
        if (own or record.iri in carried) and record.get("alg:purpose"):
            met.append(key(record))
    return MeaningCone(list(dict.fromkeys(reversed(met))), edges[::-1])
