"""The step before validation that adds to the data: an ontology, then what can be inferred, then what rules derive.

The order is pyshacl's. What is added is validated with the data, and is never stored.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal, TypeAlias

import pyoxigraph as ox

from rightful.core.vocabulary import SH
from rightful.graph import files
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.shapes import Statements
from rightful.graph.shacl.validation import validate_graph

Inference: TypeAlias = Literal["none", "rdfs", "owlrl", "both"]
INFERENCES: tuple[Inference, ...] = ("none", "rdfs", "owlrl", "both")


@dataclass(frozen=True)
class Preparation:
    """What is to be added to a graph before it is validated.

    Attributes:
        ontology: Statements to merge into the data, if any.
        inference: Which rules of RDFS and OWL to apply.
        iterate_rules: Whether the shapes' rules run until they add nothing, and not just once.
    """

    ontology: Statements | None = None
    inference: Inference = "none"
    iterate_rules: bool = False

    def may_not_end(self, shapes: Statements | None) -> bool:
        """Say whether preparing needs a deadline."""
        return self.inference != "none" or _has_rules(shapes)

    def validate(
        self, data: Iterable[ox.Quad] | Path, shapes: Statements | None, *, reference: bool
    ) -> ValidationReport:
        """Add to a graph, and validate the result as `validate_graph` does. A contradiction is a violation."""
        if self.ontology is None and not self.may_not_end(shapes):
            return validate_graph(data, shapes, reference=reference)
        quads: Iterable[ox.Quad] = files.read(data) if isinstance(data, Path) else data
        if self.ontology is not None:
            quads = chain(quads, (ox.Quad(*triple) for triple in self.ontology.triples()))

        # These import rdflib, which is slow.
        findings: list[Violation] = []
        if self.inference != "none":
            from rightful.graph.shacl.inference import infer

            quads, contradictions = infer(list(quads), self.inference)
            findings += contradictions
        if shapes is not None and _has_rules(shapes):
            from rightful.graph.shacl.rule_runner import run_rules

            quads, warnings = run_rules(list(quads), shapes, iterate=self.iterate_rules)
            findings += warnings
            shapes = Statements(statement for statement in shapes if statement[1] != SH + "rule")

        report = validate_graph(quads, shapes, reference=reference)
        return ValidationReport.of(report.targets, [*report.violations, *findings])


def _has_rules(shapes: Statements | None) -> bool:
    return shapes is not None and bool(shapes.pairs(SH + "rule"))
