"""SHACL Core, by the fast engine (the `shacl` package) where it is installed, and otherwise by pyshacl.

Both give the same findings.
"""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.graph.shacl.findings import Violation, text_of
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.shapes import Statements
from rightful.graph.turtle import term_of

Check: TypeAlias = Callable[[str], list[Violation]]
"""Validates a Turtle document. Raises SyntaxError if the text is not one."""
EngineResult: TypeAlias = Any
"""A result of the fast engine. Its terms are texts in N-Triples syntax."""


def has_fast_engine() -> bool:
    """Say whether the `shacl` package is installed. It has no build for some platforms."""
    return find_spec("shacl") is not None


def compile_core(shapes: Statements) -> Check:
    """Prepare our own shapes once, to check many documents. `fast_path.py` does so for anybody's."""
    named = NamedShapes(shapes)
    if has_fast_engine():
        return _compile_for_fast_engine(named)
    return compile_for_pyshacl(named)


def _compile_for_fast_engine(named: NamedShapes) -> Check:
    import shacl

    compiled = shacl.Shapes.from_text(named.shapes.ntriples(), "ntriples")

    def check(document: str) -> list[Violation]:
        try:
            results = compiled.validate_turtle(document).results
        except ValueError as error:
            raise SyntaxError(str(error)) from None
        return [violation_of(named, result) for result in results]

    return check


def compile_for_pyshacl(named: NamedShapes) -> Check:
    """Prepare shapes once, for the reference engine."""
    from rightful.graph.reference import Reference

    reference = Reference(named)

    def check(document: str) -> list[Violation]:
        report = reference.validate(ox.parse(document, ox.RdfFormat.TURTLE))
        return list(report.violations)

    return check


def violation_of(named: NamedShapes, result: EngineResult, component: str | None = None) -> Violation:
    """Turn a result of the fast engine into a finding, under its own component unless another is given."""
    return named.violation(
        source=text_of_ntriples(result.source_shape or ""),
        component=component or result.component_iri,
        focus=text_of_ntriples(result.focus_node),
        path=_single_property(result.path),
        value=result.value and text_of_ntriples(result.value),
    )


def _single_property(path: str | None) -> str | None:
    """Return the IRI of a path such as `<a>`, and None for a longer one such as `<a>/<b>`."""
    if path and path.startswith("<") and path.find(">") == len(path) - 1:
        return path[1:-1]
    return None


def text_of_ntriples(term: str) -> str:
    """Give a term that is written in N-Triples syntax as a finding does."""
    if term.startswith('"'):
        return text_of(term_of(term, lenient=True))
    if term.startswith("<"):
        return term[1:-1]
    return term
