"""SHACL Core, by the `shacl` package where it is installed and otherwise by pyshacl, with the same findings."""

import re
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.graph.shacl.shapes import SH, Statements, is_iri
from rightful.graph.shacl.violations import VIOLATION, Lexical, Result, Violation
from rightful.graph.turtle import term_of

TARGETS = tuple(SH + name for name in ("targetClass", "targetNode", "targetSubjectsOf", "targetObjectsOf", "target"))
UNNAMED = "urn:x-rightful:unnamed-shape:"
PLACEHOLDER = re.compile(r"\{[$?](\w+)\}")

Check: TypeAlias = Callable[[str], list[Violation]]
"""Validates a Turtle document. Raises SyntaxError if it is not one."""


class Named:
    """Shapes in which each one that can fire has an IRI, so that any engine's result leads back to its rule."""

    def __init__(self, shapes: Statements) -> None:
        firing = [shape for shape, _ in shapes.pairs(*TARGETS)] + [shape for _, shape in shapes.pairs(SH + "property")]
        blank = dict.fromkeys(shape for shape in firing if isinstance(shape, ox.BlankNode))
        name = {shape: ox.NamedNode(f"{UNNAMED}{n}") for n, shape in enumerate(blank, 1)}.get
        self.shapes = Statements((name(s, s), p, name(o, o)) for s, p, o in shapes) if blank else shapes
        self._parents = {child: parent for parent, child in reversed(self.shapes.pairs(SH + "property"))}

    def message(self, *nodes: Any) -> str | None:
        """The message of the first of these nodes that has one, in English if there is a choice."""
        for node in nodes:
            if messages := self.shapes.values(node, SH + "message"):
                return min((getattr(m, "language", None) not in ("en", None), text_of(m)) for m in messages)[1]
        return None

    def violation(
        self, source: str, component: str, focus: str, path: str | None, value: str | None, message: str | None = None
    ) -> Violation:
        """A finding, under the nearest enclosing shape that its author named."""
        chain = [ox.NamedNode(source)]
        while chain[-1].value.startswith(UNNAMED):
            parent: Any = self._parents.get(chain[-1])
            if not is_iri(parent) or parent in chain:
                break
            chain.append(parent)
        component = component if ":" in component else f"{SH}{component}ConstraintComponent"
        message = message or self.message(*chain) or unmet(component)
        severity = next((term.value for term in self.shapes.values(chain[0], SH + "severity")), VIOLATION)
        results = (Result(source, component, focus, value),)
        return Violation(focus, chain[-1].value, path, value, message, severity.removeprefix(SH), results=results)


def unmet(component: str) -> str:
    """The message of a shape that has none."""
    return f"The {component.rpartition('#')[2].removesuffix('ConstraintComponent')} constraint is not met."


def has_fast_engine() -> bool:
    return find_spec("shacl") is not None


def compile_core(shapes: Statements) -> Check:
    named = Named(shapes)
    if not has_fast_engine():
        from rightful.graph.reference import Reference

        reference = Reference(named)
        return lambda text: list(reference.validate(ox.parse(text, ox.RdfFormat.TURTLE)).violations)

    import shacl

    validate = shacl.Shapes.from_text(named.shapes.ntriples(), "ntriples").validate_turtle

    def check(text: str) -> list[Violation]:
        try:
            results = validate(text).results
        except ValueError as error:
            raise SyntaxError(str(error)) from None
        return [finding(named, result) for result in results]

    return check


def finding(named: Named, result: Any) -> Violation:
    """A result of the `shacl` package."""
    return named.violation(
        plain(result.source_shape or ""),
        result.component_iri,
        plain(result.focus_node),
        path[1:-1] if (path := result.path) and path[0] == "<" and path.find(">") == len(path) - 1 else None,
        result.value and plain(result.value),
    )


def text_of(term: Any) -> str:
    """How a finding gives a term: an IRI or a literal as its text, and a blank node as `_:label`."""
    if isinstance(term, ox.Literal):
        return Lexical.of(term)
    return term.value if isinstance(term, ox.NamedNode) else str(term)


def plain(term: str) -> str:
    """The text of a term that is given in N-Triples syntax."""
    if term.startswith('"'):
        return text_of(term_of(term, lenient=True))
    return term[1:-1] if term.startswith("<") else term
