"""What reasoning finds. An IRI is given in full, and a blank node or a literal as N-Triples writes it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReasoningStep:
    """One link in a chain of reasoning: an asserted triple or an axiom.

    Attributes:
        subject: The triple's subject.
        predicate: The IRI of its property.
        object: Its value.
    """

    subject: str
    predicate: str
    object: str


@dataclass(frozen=True)
class Cause:
    """Why an individual is in a class.

    Attributes:
        type: The IRI of the class.
        steps: An asserted triple, then the axioms that lead from it to the class. Empty if no single chain does.
    """

    type: str
    steps: tuple[ReasoningStep, ...]


@dataclass(frozen=True)
class Inconsistency:
    """A contradiction.

    Attributes:
        message: What is contradictory, as a sentence.
        individual: The individual that is in two disjoint classes, or None for another kind of contradiction.
        causes: Why that individual is in each of the two classes, or why a value must be of some datatype.
    """

    message: str
    individual: str | None = None
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class Reasoned:
    """The result of reasoning on some data.

    Attributes:
        consistent: Whether no contradiction was found.
        triples: How many triples were checked, beside those of the ontology.
        inferred: How many inferred triples were written, or None if no output was asked for.
        inconsistencies: The contradictions.
    """

    consistent: bool
    triples: int
    inferred: int | None
    inconsistencies: tuple[Inconsistency, ...]
