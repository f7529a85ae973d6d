"""Running the triple rules and SPARQL rules of SHACL-AF, with pyshacl. A rule may never end, so use a deadline."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyoxigraph as ox
from pyshacl.functions import apply_functions, gather_functions, unapply_functions
from pyshacl.graph_abstraction import DataGraph
from pyshacl.pytypes import SHACLExecutor
from pyshacl.rules import apply_rules, gather_rules
from pyshacl.target import apply_target_types, gather_target_types

from rightful.core.errors import BadInput
from rightful.core.vocabulary import BASE, SH
from rightful.graph.rdflib_terms import fill, quietly
from rightful.graph.reference import to_rdflib
from rightful.graph.shacl.findings import Violation, text_of
from rightful.graph.shacl.inference import added_to
from rightful.graph.shacl.mends import MendedShapes, with_plain_inverses
from rightful.graph.shacl.reference_queries import QueriedGraph, refuse_requests, with_runnable_queries
from rightful.graph.shacl.shapes import FIRST, TYPE, Statement, Statements, our_hierarchy, with_hierarchy

SETTLED = BASE + "shapes/core#rules-are-settled"
MAX_ROUNDS = 100
_UNSETTLED = (
    "Running the rules again would add this, which was not validated. "
    "Give --iterate-rules, or put the rules in order with sh:order."
)


def run_rules(quads: list[ox.Quad], shapes: Statements, *, iterate: bool) -> tuple[list[ox.Quad], list[Violation]]:
    """Return the statements with those that the rules derive, and a warning if one round was too few.

    Args:
        quads: The data.
        shapes: The shapes that have the rules.
        iterate: Whether to run them until they add nothing, and not just once.

    Raises:
        BadInput: A rule is malformed, would make a request, or never stops adding.
    """
    try:
        with quietly(), _rules_on(quads, _for_pyshacl(shapes)) as run_round:
            derived = run_round()
            further = derived and run_round()
            if not iterate:
                return [*quads, *derived], _unsettled(further)
            for _ in range(MAX_ROUNDS):
                if not further:
                    return [*quads, *derived], []
                derived += further
                further = run_round()
    except (BadInput, MemoryError):
        raise
    except Exception as error:  # pyshacl and rdflib raise plain Exception, too.
        raise BadInput("bad-shapes", f"pyshacl cannot run the rules of these shapes: {error!s:.500}") from error
    message = f"The rules still add to the data after {MAX_ROUNDS} rounds. Leave out --iterate-rules, or change them."
    raise BadInput("bad-shapes", message)


@contextmanager
def _rules_on(quads: list[ox.Quad], shapes: Statements) -> Iterator[Callable[[], list[ox.Quad]]]:
    """Give a function that runs every rule once on a copy of the data, and returns what they added to it."""
    shapes = with_runnable_queries(with_plain_inverses(shapes))
    refuse_requests(shapes)
    shapes_graph = MendedShapes(to_rdflib(shapes.triples()), shapes, prefer_python=False)
    graph = fill(QueriedGraph(shapes_graph.graph), quads)
    executor = SHACLExecutor(advanced_mode=True)
    data = DataGraph.from_rdflib(graph)
    for shape in shapes_graph.shapes:
        shape.set_advanced(True)
    apply_target_types(gather_target_types(shapes_graph))
    functions = gather_functions(executor, shapes_graph)
    rules = gather_rules(executor, shapes_graph)

    def run_round() -> list[ox.Quad]:
        shapes_graph.verdicts.clear()  # They were reached on less data.
        before = set(graph)
        apply_rules(executor, rules, data)
        return list(added_to(graph, before))

    apply_functions(executor, functions, data)
    try:
        yield run_round
    finally:
        unapply_functions(functions, data)


def _for_pyshacl(shapes: Statements) -> Statements:
    """Drop the rules that are switched off, and type the shapes that pyshacl would not know by their place alone."""
    kept: list[Statement] = []
    for shape, predicate, value in with_hierarchy(shapes, our_hierarchy()):
        if predicate != SH + "rule" or (shapes.is_active(shape) and shapes.is_active(value)):
            kept.append((shape, predicate, value))
    untyped = [shape for shape, _ in shapes.pairs(SH + "rule")]
    for _, condition in shapes.pairs(SH + "condition", SH + "filterShape"):
        if shapes.values(condition, FIRST):
            untyped += shapes.members(condition)
        elif condition in {subject for subject, _, _ in kept}:  # A misspelt name must not become an empty shape.
            untyped.append(condition)
    for shape in untyped:
        kind = "PropertyShape" if shapes.values(shape, SH + "path") else "NodeShape"
        kept.append((shape, TYPE, ox.NamedNode(SH + kind)))
    return Statements(kept)


def _unsettled(further: list[ox.Quad]) -> list[Violation]:
    """Warn of one thing that a second round added. A rule that makes blank nodes makes new ones each time."""
    named = [quad for quad in further if not any(isinstance(term, ox.BlankNode) for term in quad.triple)]
    if not named:
        return []
    first = min(named, key=str)
    warning = Violation(
        focus=text_of(first.subject),
        shape=SETTLED,
        path=first.predicate.value,
        value=text_of(first.object),
        message=_UNSETTLED,
        severity="Warning",
    )
    return [warning]
