"""Shapes in which each one that can fire has an IRI, so that any engine's result leads back to its rule."""

import re

import pyoxigraph as ox

from rightful.core.vocabulary import SH
from rightful.graph.shacl.findings import VIOLATION, ValidationResult, Violation, text_of
from rightful.graph.shacl.shapes import Statements, Term, is_iri

TARGETS = tuple(SH + name for name in ("targetClass", "targetNode", "targetSubjectsOf", "targetObjectsOf", "target"))
"""The predicates by which a shape chooses its nodes."""
UNNAMED = "urn:x-rightful:unnamed-shape:"
"""The start of the IRI that is given to a shape which its author wrote as a blank node."""
PLACEHOLDER = re.compile(r"\{[$?](\w+)\}")
"""A variable in a message, such as `{?value}`."""
SPARQL_COMPONENT = SH + "SPARQLConstraintComponent"


class NamedShapes:
    """A graph of shapes, with an IRI in place of each blank node that has a target or is a property shape.

    A `label` is put in those IRIs, to tell them from those of another graph.
    """

    def __init__(self, shapes: Statements, label: str = "") -> None:
        self.shapes = _with_names(shapes, label)
        self._parent_of: dict[Term, Term] = {}
        for parent, child in self.shapes.pairs(SH + "property"):
            self._parent_of.setdefault(child, parent)

    def message(self, *nodes: Term) -> str | None:
        """Return the message of the first of these nodes that has one, in English if there is a choice."""
        for node in nodes:
            if messages := self.shapes.values(node, SH + "message"):
                return text_of(min(messages, key=_english_first))
        return None

    def violation(
        self,
        *,
        source: str,
        component: str,
        focus: str,
        path: str | None,
        value: str | None,
        message: str | None = None,
    ) -> Violation:
        """Make a finding from an engine's result. It goes under the nearest enclosing shape that its author named."""
        enclosing = self._up_to_a_named_shape(ox.NamedNode(source))
        severities = self.shapes.values(enclosing[0], SH + "severity")
        severity = severities[0].value if severities else VIOLATION
        return Violation(
            focus=focus,
            shape=enclosing[-1].value,
            path=path,
            value=value,
            message=message or self.message(*enclosing) or default_message(component),
            severity=severity.removeprefix(SH),
            results=(ValidationResult(source=source, component=component, focus=focus, value=value),),
        )

    def _up_to_a_named_shape(self, shape: ox.NamedNode) -> list[ox.NamedNode]:
        """List a shape and those around it, as far as the first that its author named."""
        enclosing = [shape]
        while enclosing[-1].value.startswith(UNNAMED):
            parent: Term = self._parent_of.get(enclosing[-1])
            if not is_iri(parent) or parent in enclosing:
                break
            enclosing.append(parent)
        return enclosing


def default_message(component: str) -> str:
    """Return the message of a shape that has none."""
    name = component.rpartition("#")[2].removesuffix("ConstraintComponent")
    return f"The {name} constraint is not met."


def _with_names(shapes: Statements, label: str) -> Statements:
    with_targets = [shape for shape, _ in shapes.pairs(*TARGETS)]
    property_shapes = [shape for _, shape in shapes.pairs(SH + "property")]
    names: dict[Term, ox.NamedNode] = {}
    for shape in with_targets + property_shapes:
        if isinstance(shape, ox.BlankNode) and shape not in names:
            names[shape] = ox.NamedNode(f"{UNNAMED}{label}{len(names) + 1}")
    if not names:
        return shapes
    return Statements(
        (names.get(subject, subject), predicate, names.get(value, value)) for subject, predicate, value in shapes
    )


def _english_first(message: Term) -> tuple[bool, str]:
    in_another_language = getattr(message, "language", None) not in ("en", None)
    return in_another_language, text_of(message)
