"""The provenance polynomial: a cone in which joint use multiplies and alternatives add.

It is a circuit whose gates are shared as the records are. Expanded, it could have exponentially many terms.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

from rightful.algebra.purpose import Purpose
from rightful.algebra.semirings import Semiring
from rightful.core.iris import Iri
from rightful.core.records import COLLECTION, Record
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View

T = TypeVar("T")
PROFILE = "profile"


@dataclass(frozen=True, slots=True)
class PolynomialVariable:
    """An item of evidence, with its event's source, or a profile, whose source is `profile` and whose trust is 1."""

    name: str
    record: Record
    source: str
    trust: float


@dataclass(frozen=True, slots=True)
class PolynomialGate:
    """The sum, over every choice of `needs` of the inputs, of their product. If it needs all, that is one product."""

    name: str
    id: Iri
    inputs: tuple[str, ...]
    needs: int

    def __str__(self) -> str:
        if self.needs == len(self.inputs):
            return " · ".join(self.inputs)
        return " + ".join(self.inputs) if self.needs == 1 else f"any {self.needs} of ({', '.join(self.inputs)})"

    def evaluate(self, semiring: Semiring[T], values: Mapping[str, T]) -> T:
        inputs = [values[name] for name in self.inputs]
        if self.needs == len(inputs):
            return reduce(semiring.multiply, inputs)
        # sums[k] is the sum over every choice of k among the inputs so far.
        sums = [semiring.one] + [semiring.zero] * self.needs
        for value in inputs:
            for k in range(self.needs, 0, -1):
                sums[k] = semiring.add(sums[k], semiring.multiply(sums[k - 1], value))
        return sums[-1]


@dataclass(frozen=True)
class Polynomial:
    """Each gate comes after its inputs. `output` names the whole, and is None for the constant 1."""

    output: str | None
    gates: Sequence[PolynomialGate]
    indeterminates: Sequence[PolynomialVariable]

    def evaluate(self, semiring: Semiring[T], valuation: Callable[[PolynomialVariable], T]) -> T:
        values = {each.name: valuation(each) for each in self.indeterminates}
        for gate in self.gates:
            values[gate.name] = gate.evaluate(semiring, values)
        return values[self.output] if self.output else semiring.one

    def lines(self) -> Iterator[str]:
        if self.output is None:
            yield "1"
        for gate in reversed(self.gates):
            yield f"{f'{gate.name} = {gate}':40}  {gate.id.short}"
        for each in self.indeterminates:
            yield f"{f'{each.name}: {each.source}, trust {each.trust:g}':40}  {each.record.iri.short}"

    def __str__(self) -> str:
        return "\n".join(self.lines())


def polynomial(view: View, records: dict[Iri, Record]) -> Polynomial:
    """The polynomial of the last of these records, each of which comes after its grounds."""
    root = next(reversed(records))
    # A window whose signals are alternatives is read through, so it is not needed as a product.
    needed, uses = {root}, {}
    for iri in reversed(records):
        if iri in needed:
            joint, alternatives, _ = uses[iri] = _uses(view, records, records[iri])
            needed.update(joint, alternatives)
    circuit = _Circuit()
    names: dict[Iri, str | None] = {}
    for iri, (joint, alternatives, needs) in reversed(uses.items()):
        record, factors = records[iri], [names[ground] for ground in joint]
        if record.type == "alg:Evidence":
            source = records[record["alg:anchor"]]["alg:source"]
            factors.append(circuit.indeterminate(record, source, record["alg:trust"]))
        elif record.type == "alg:Profile":
            factors.append(circuit.indeterminate(record, PROFILE, 1.0))
        elif alternatives:
            factors.append(circuit.gate(iri, [names[each] for each in alternatives], needs))
        names[iri] = circuit.gate(iri, factors)
    return Polynomial(names[root], circuit.gates, circuit.indeterminates)


def _uses(view: View, records: Mapping[Iri, Record], record: Record) -> tuple[Sequence[Iri], Sequence[Iri], int]:
    """The grounds that a record uses jointly, those that are alternatives, and how many of those it needs."""
    if record.type == "alg:Claim" and record["alg:status"] == "active":
        claim = stored(Purpose, record["alg:purpose"], view).claims[record["core:name"]]
        supporters = set(record.all("alg:supportedBy"))
        return (
            [iri for iri in record.grounds if iri not in supporters],
            record.all("alg:supportedBy"),
            claim.min_support,
        )
    if record.type == "alg:AggregatedMeaning":
        policy = stored(Purpose, record["alg:purpose"], view).aggregate
        if policy.confidence == "noisy-or":
            reached = list(record.grounds)
            for iri in reached:
                reached += records[iri].all("prov:hadMember")
            items = [iri for iri in reached if records[iri].prov_type != COLLECTION]
            signals = [iri for iri in items if iri.kind == "Signal"]
            return [iri for iri in items if iri.kind != "Signal"], signals, policy.min_signals
    if record.type == "alg:Meaning" and record["prov:wasGeneratedBy"].kind == "Transport":
        # Π rests on a signal and on the meaning in it, which is one use. As two, each arrow would square the whole.
        return [iri for iri in record.grounds if iri.kind != "Meaning"], (), 0
    return record.grounds, (), 0


class _Circuit:
    """Names what it is given. None stands for 1, which needs no gate, and neither does a single input."""

    def __init__(self) -> None:
        self.gates: list[PolynomialGate] = []
        self.indeterminates: list[PolynomialVariable] = []

    def indeterminate(self, record: Record, source: str, trust: float) -> str:
        self.indeterminates.append(PolynomialVariable(f"x{len(self.indeterminates) + 1}", record, source, trust))
        return self.indeterminates[-1].name

    def gate(self, iri: Iri, given: Sequence[str | None], needs: int | None = None) -> str | None:
        inputs = tuple(filter(None, given))
        if len(inputs) < 2:
            return next(iter(inputs), None)
        self.gates.append(PolynomialGate(f"p{len(self.gates) + 1}", iri, inputs, needs or len(inputs)))
        return self.gates[-1].name
