"""What reasoning finds. An IRI is given in full, and a blank node or a literal as N-Triples writes it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """An asserted triple or an axiom."""

    subject: str
    predicate: str
    object: str


@dataclass(frozen=True)
class Cause:
    """Why an individual is in a class: a triple, then axioms. There are no steps if it takes more than a chain."""

    type: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Inconsistency:
    """A contradiction. If an individual is in two disjoint classes, there is a cause for each."""

    message: str
    individual: str | None = None
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class Reasoned:
    """`triples` counts what was checked beside the ontology, and `inferred` what was written, if anything was."""

    consistent: bool
    triples: int
    inferred: int | None
    inconsistencies: tuple[Inconsistency, ...]
