"""The views of a record's trace. Each forgets something. All are computed at once, so none needs the store later."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from rightful.algebra import records
from rightful.algebra.numbers import rounded
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.semirings import CHEAPEST, CLEARANCE, WEAKEST_LINK, Element, Semiring
from rightful.algebra.traces.polynomials import Polynomial, PolynomialVariable, build_polynomial
from rightful.algebra.traces.terms import TraceTerm, activity_of, term_tree
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import COLLECTION, Record
from rightful.ledger.cones import cone
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.order import as_minted
from rightful.ledger.view import View


@dataclass(frozen=True, slots=True)
class TraceStep:
    """One invocation of an operator.

    Attributes:
        id: The IRI of the invocation.
        time: When it happened, by its entity's clock.
        operator: The operator's name, such as `Admit`.
        name: The declaration that it applied, such as a type of evidence, if it applied one.
        used: All that it was given or read.
        result: The IRI of its result.
        reason: Why it emitted nothing, or None if it emitted.
    """

    id: Iri
    time: datetime
    operator: str
    name: str | None
    used: Sequence[Iri]
    result: Iri
    reason: str | None


@dataclass(frozen=True, slots=True)
class MeaningEdge:
    """One edge of a cone along which a meaning passed.

    Attributes:
        record: The record that rests on `ground`.
        ground: A meaning, a signal, an aggregate or a window of signals.
        purpose: The purpose whose meaning `ground` carries, as NAME@VERSION.
    """

    record: Iri
    ground: Iri
    purpose: str


@dataclass(frozen=True)
class MeaningCone:
    """The part of a cone that carries a meaning.

    Attributes:
        purposes: The purposes at the ends of the edges, with the record's own first.
        edges: The edges, from the record down.
    """

    purposes: Sequence[str]
    edges: Sequence[MeaningEdge]


@dataclass(frozen=True)
class Trace:
    """How one record came to be.

    Attributes:
        record: The record.
        terms: Which operator was applied to what.
        log: The invocations behind the cone, and all those of the record's own entry, in the order of their making.
        cone: Every record that it rests on, each after its grounds. The record itself is left out.
        meaning: The edges of the cone that carry a meaning.
        polynomial: Which evidence is needed together, and which would do instead.
    """

    record: Record
    terms: TraceTerm = field(repr=False)
    log: Sequence[TraceStep] = field(repr=False)
    cone: Sequence[Record] = field(repr=False)
    meaning: MeaningCone = field(repr=False)
    polynomial: Polynomial = field(repr=False)

    @property
    def sources(self) -> list[str]:
        """The sources of the polynomial's indeterminates, sorted."""
        return sorted({variable.source for variable in self.polynomial.indeterminates})

    def evaluate(self, semiring: Semiring[Element], valuation: Callable[[PolynomialVariable], Element]) -> Element:
        """Compute the polynomial's value in any commutative semiring.

        Args:
            semiring: The arithmetic.
            valuation: Gives the value of an indeterminate. It is called once for each.

        Returns:
            The polynomial's value.
        """
        return self.polynomial.evaluate(semiring, valuation)

    def weakest_link(self, trusts: Mapping[str, float] | None = None) -> float:
        """Find the least trust in the best derivation.

        Args:
            trusts: A trust for some sources, in place of the recorded trust of their evidence.

        Returns:
            A trust, from 0 to 1.

        Raises:
            BadInput: A trust is not a number from 0 to 1.
        """
        given = _checked_values(trusts, what="trust", most=1)
        return self.evaluate(WEAKEST_LINK, lambda variable: given.get(variable.source, variable.trust))

    def cheapest(self, costs: Mapping[str, float] | None = None) -> float:
        """Find the cost of the cheapest derivation. Each use of an item is paid for.

        Args:
            costs: What an item of each source costs. The default is 1.

        Returns:
            The total cost.

        Raises:
            BadInput: A cost is negative or not a finite number, or the total is too large.
        """
        given = _checked_values(costs, what="cost")
        total = self.evaluate(CHEAPEST, lambda variable: given.get(variable.source, 1.0))
        if math.isinf(total):
            raise BadInput("bad-value", "The costs add up to more than a number can hold. Use a larger unit.")
        return rounded(total)

    def clearance(self, levels: Mapping[str, float] | None = None) -> float:
        """Find the lowest level that can see a whole derivation.

        Args:
            levels: The level that is needed to see each source. The default is 0.

        Returns:
            That level.

        Raises:
            BadInput: A level is negative or not a finite number.
        """
        given = _checked_values(levels, what="level")
        return self.evaluate(CLEARANCE, lambda variable: given.get(variable.source, 0.0))


def _checked_values(values: Mapping[str, float] | None, *, what: str, most: float = math.inf) -> dict[str, float]:
    """Return the values that a user gave for sources, or raise BadInput for one that is not from 0 to `most`."""
    checked = {}
    for source, value in (values or {}).items():
        if not (isinstance(value, int | float) and math.isfinite(value) and 0 <= value <= most):
            wanted = "a finite number, 0 or more" if math.isinf(most) else f"a number from 0 to {most:g}"
            raise BadInput("bad-value", f"The {what} of {source!r} is {value!r}. Give {wanted}.")
        checked[source] = float(value)
    return checked


def build_trace(view: View, record: Record, siblings: Sequence[Record]) -> Trace:
    """Make the trace of a record. `siblings` are the records of its entry."""
    record = _result_of(record, siblings)
    ordered = cone(view, record)
    by_iri = {member.iri: member for member in ordered}
    logged = by_iri | {sibling.iri: sibling for sibling in siblings}
    return Trace(
        record=record,
        log=_log(view, logged.values(), traced=record),
        terms=term_tree(ordered),
        cone=ordered[:-1],
        meaning=_meaning_cone(view, ordered),
        polynomial=build_polynomial(view, by_iri),
    )


def _result_of(record: Record, siblings: Sequence[Record]) -> Record:
    """Return an invocation's result, which is traced in its place. Return any other record as it is."""
    for sibling in siblings:
        if activity_of(sibling) == record.iri:
            return sibling
    return record


def _log(view: View, logged: Iterable[Record], *, traced: Record) -> list[TraceStep]:
    """List the activities that generated these records. They may be of any module, so terms are read by name."""
    assert view.journal
    results = [record for record in logged if activity_of(record)]
    steps = []
    for result in as_minted(view.journal, results):
        activity = activity_of(result)
        assert activity
        time = result.properties.get("prov:generatedAtTime")
        if not isinstance(time, datetime):
            message = f"{traced.iri.short} is not the work of the algebra's operators, so it has no trace."
            raise BadInput("no-trace", f"{message} Use `rightful why {traced.iri.short}`.")
        step = TraceStep(
            id=activity,
            time=time,
            operator=activity.kind,
            name=_text_of(result, "core:name"),
            used=tuple(used for used in view.record(activity).values_of("prov:used") if isinstance(used, Iri)),
            result=result.iri,
            reason=result.reason if isinstance(result, records.Absence) else None,
        )
        steps.append(step)
    return steps


def _text_of(record: Record, term: str) -> str | None:
    value = record.properties.get(term)
    return value if isinstance(value, str) else None


def _meaning_cone(view: View, ordered: Sequence[Record]) -> MeaningCone:
    """Follow the meanings up through a cone, whose records each come after their grounds."""
    carried: dict[Iri, str] = {}  # The purpose whose meaning each record carries, if it carries one.
    edges: list[MeaningEdge] = []
    purposes = []
    for record in ordered:
        own_edges = []
        for ground in record.grounds:
            if ground in carried:
                own_edges.append(MeaningEdge(record=record.iri, ground=ground, purpose=carried[ground]))
        edges += own_edges

        if isinstance(record, records.Meaning | records.Signal | records.AggregatedMeaning):
            carried[record.iri] = stored(Purpose, record.purpose, view).key
            purposes.append(carried[record.iri])
        elif own_edges and record.prov_type == COLLECTION:
            carried[record.iri] = own_edges[0].purpose
        elif own_edges and isinstance(record, records.Result):
            purposes.append(stored(Purpose, record.purpose, view).key)
    return MeaningCone(purposes=list(dict.fromkeys(reversed(purposes))), edges=edges[::-1])
