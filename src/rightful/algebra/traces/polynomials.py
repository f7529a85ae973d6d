"""The provenance polynomial: a cone in which joint use multiplies and alternatives add.

It is a circuit whose gates are shared as the records are. Expanded, it could have exponentially many terms.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from rightful.algebra import records
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.semirings import Element, Semiring
from rightful.core.iris import Iri
from rightful.core.records import COLLECTION, Record
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View

PROFILE = "profile"
"""The source of every profile."""
LOAD = "load"
"""The source of every version of a load."""


@dataclass(frozen=True, slots=True)
class PolynomialVariable:
    """An indeterminate of a polynomial: an item of evidence, a profile or a load.

    Attributes:
        name: Its name in the polynomial, such as `x1`.
        record: The evidence, the profile or the load.
        source: The source of the evidence's event, or `profile` or `load`.
        trust: The evidence's trust. Any other's is 1.
    """

    name: str
    record: Record
    source: str
    trust: float


@dataclass(frozen=True, slots=True)
class PolynomialGate:
    """One node of a polynomial's circuit: the sum, over every choice of `needs` inputs, of their product.

    Attributes:
        name: Its name in the polynomial, such as `p1`.
        id: The IRI of the record that uses the inputs.
        inputs: The names of indeterminates, and of earlier gates.
        needs: How many inputs are enough. With all of them the gate is a product, and with 1 it is a sum.
    """

    name: str
    id: Iri
    inputs: tuple[str, ...]
    needs: int

    def __str__(self) -> str:
        if self.needs == len(self.inputs):
            return " · ".join(self.inputs)
        if self.needs == 1:
            return " + ".join(self.inputs)
        return f"any {self.needs} of ({', '.join(self.inputs)})"

    def evaluate(self, semiring: Semiring[Element], values: Mapping[str, Element]) -> Element:
        """Compute the gate's value.

        Args:
            semiring: The arithmetic.
            values: The value of each input, by its name.

        Returns:
            The gate's value.
        """
        inputs = [values[name] for name in self.inputs]
        if self.needs == len(inputs):
            return reduce(semiring.multiply, inputs)
        # sums[chosen] is the sum over every choice of that many among the inputs so far.
        sums = [semiring.one] + [semiring.zero] * self.needs
        for value in inputs:
            for chosen in range(self.needs, 0, -1):
                sums[chosen] = semiring.add(sums[chosen], semiring.multiply(sums[chosen - 1], value))
        return sums[-1]


@dataclass(frozen=True)
class Polynomial:
    """Which evidence a record needs together, and which would do instead.

    Attributes:
        output: The name of the gate or the indeterminate that is the whole, or None for the constant 1.
        gates: The gates, each after its inputs.
        indeterminates: The items of evidence, the profiles and the loads.
    """

    output: str | None
    gates: Sequence[PolynomialGate]
    indeterminates: Sequence[PolynomialVariable]

    def evaluate(self, semiring: Semiring[Element], valuation: Callable[[PolynomialVariable], Element]) -> Element:
        """Compute the polynomial's value.

        Args:
            semiring: The arithmetic.
            valuation: Gives the value of an indeterminate. It is called once for each.

        Returns:
            The value of the output.
        """
        values = {variable.name: valuation(variable) for variable in self.indeterminates}
        for gate in self.gates:
            values[gate.name] = gate.evaluate(semiring, values)
        if self.output is None:
            return semiring.one
        return values[self.output]

    def lines(self) -> Iterator[str]:
        """Write the polynomial for a person, from the output down.

        Returns:
            A line for each gate and each indeterminate, which ends with the id of its record.
        """
        if self.output is None:
            yield "1"
        for gate in reversed(self.gates):
            text = f"{gate.name} = {gate}"
            yield f"{text:40}  {gate.id.short}"
        for variable in self.indeterminates:
            text = f"{variable.name}: {variable.source}, trust {variable.trust:g}"
            yield f"{text:40}  {variable.record.iri.short}"

    def __str__(self) -> str:
        return "\n".join(self.lines())


class _Use(NamedTuple):
    """How a record uses its grounds: it needs all the `joint` ones, and `needs` of the `alternatives`."""

    joint: Sequence[Iri]
    alternatives: Sequence[Iri] = ()
    needs: int = 0


def build_polynomial(view: View, cone: dict[Iri, Record]) -> Polynomial:
    """Make the polynomial of the last of these records, each of which comes after its grounds."""
    root = next(reversed(cone))
    # Going down, find the records that count. A window whose signals are alternatives is read through, and does not.
    needed = {root}
    uses: dict[Iri, _Use] = {}
    for iri, record in reversed(cone.items()):
        if iri in needed:
            use = _use_of(record, view, cone)
            uses[iri] = use
            needed.update(use.joint, use.alternatives)

    # Going up, give each of them a name in the circuit.
    circuit = _Circuit()
    names: dict[Iri, str | None] = {}
    for iri, use in reversed(uses.items()):
        record = cone[iri]
        factors = [names[ground] for ground in use.joint]
        if isinstance(record, records.Evidence):
            factors.append(circuit.add_variable(record, source=view.record(record.anchor).source, trust=record.trust))
        elif isinstance(record, records.Profile):
            factors.append(circuit.add_variable(record, source=PROFILE, trust=1.0))
        elif iri.kind == "Load":
            factors.append(circuit.add_variable(record, source=LOAD, trust=1.0))
        elif use.alternatives:
            alternatives = [names[ground] for ground in use.alternatives]
            factors.append(circuit.add_gate(iri, alternatives, needs=use.needs))
        names[iri] = circuit.add_gate(iri, factors)
    return Polynomial(output=names[root], gates=circuit.gates, indeterminates=circuit.variables)


def _use_of(record: Record, view: View, cone: Mapping[Iri, Record]) -> _Use:
    match record:
        case records.Claim() if record.status == "active":
            claim_type = stored(Purpose, record.purpose, view).claims[record.name]
            supporters = set(record.supported_by)
            others = [ground for ground in record.grounds if ground not in supporters]
            return _Use(joint=others, alternatives=record.supported_by, needs=claim_type.min_support)
        case records.AggregatedMeaning():
            policy = stored(Purpose, record.purpose, view).aggregate
            if policy.confidence == "noisy-or":
                items = _through_windows(record.grounds, cone)
                signals = [item for item in items if item.kind == "Signal"]
                others = [item for item in items if item.kind != "Signal"]
                return _Use(joint=others, alternatives=signals, needs=policy.min_signals)
        case records.Meaning() if record.was_generated_by.kind == "Transport":
            # It rests on a signal and on its meaning, which is one use. As two, each arrow would square the whole.
            return _Use(joint=[ground for ground in record.grounds if ground.kind != "Meaning"])
    return _Use(joint=record.grounds)


def _through_windows(grounds: Sequence[Iri], cone: Mapping[Iri, Record]) -> list[Iri]:
    """List the grounds, with the members of each window in place of the window."""
    reached = list(grounds)
    for iri in reached:  # The list grows as it is read.
        record = cone[iri]
        if isinstance(record, records.Window | records.WindowBlock):
            reached += record.had_member
    return [iri for iri in reached if cone[iri].prov_type != COLLECTION]


class _Circuit:
    """Names the parts of a polynomial as they are added. None stands for the constant 1."""

    def __init__(self) -> None:
        self.gates: list[PolynomialGate] = []
        self.variables: list[PolynomialVariable] = []

    def add_variable(self, record: Record, *, source: str, trust: float) -> str:
        name = f"x{len(self.variables) + 1}"
        self.variables.append(PolynomialVariable(name=name, record=record, source=source, trust=trust))
        return name

    def add_gate(self, iri: Iri, given: Sequence[str | None], *, needs: int | None = None) -> str | None:
        """Name a gate that needs all its inputs, or only so many. The constant 1 and a single input need no gate."""
        inputs = tuple(name for name in given if name)
        if not inputs:
            return None
        if len(inputs) == 1:
            return inputs[0]
        name = f"p{len(self.gates) + 1}"
        self.gates.append(PolynomialGate(name=name, id=iri, inputs=inputs, needs=needs or len(inputs)))
        return name
