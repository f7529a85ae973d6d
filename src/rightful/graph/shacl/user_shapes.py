"""Reading a user's shapes. Those on which an engine could pass bad data in silence, or never end, are refused."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from rightful.core.errors import BadInput, suggest
from rightful.core.vocabulary import SH
from rightful.graph import files
from rightful.graph.shacl.shapes import FIRST, REST, Statements, Term, is_iri

MAX_DEPTH = 100
MAX_PARTS = 1_000_000
_PATH_OPERATORS = {
    SH + name for name in ("inversePath", "alternativePath", "zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath")
}
_SHAPE_OPERATORS = {SH + name for name in ("node", "property", "not", "and", "or", "xone", "qualifiedValueShape")}


class _Part(NamedTuple):
    """A shape, a path or a list that another one holds."""

    node: Term
    levels_down: int


def read_shapes(path: Path) -> Statements:
    """Read a file of shapes, and check them."""
    shapes = Statements.of(files.read(path))
    check_shapes(shapes, str(path))
    return shapes


def check_shapes(shapes: Statements, called: str) -> None:
    """Raise BadInput for a misspelt SHACL term, a recursive shape, or one that is too large."""
    _check_terms(shapes, called)
    _check_nesting(shapes, called)


def _check_terms(shapes: Statements, called: str) -> None:
    """Refuse a term such as sh:mincount, which an engine would ignore."""
    from rdflib.namespace import SH as SHACL

    known = {str(term) for term in dir(SHACL)}
    # rdflib lists neither the namespace itself nor the terms that are Python keywords.
    known |= {SH + name for name in ("", "and", "class", "in", "not", "or")}
    for _, predicate, value in shapes:
        iris = [predicate, value.value] if is_iri(value) else [predicate]
        for iri in iris:
            if iri.startswith(SH) and iri not in known:
                name = iri.replace(SH, "sh:")
                hint = suggest(name, [term.replace(SH, "sh:") for term in known])
                raise BadInput("bad-shapes", f"{called} uses {name}, which is not a SHACL term.{hint}")


def _check_nesting(shapes: Statements, called: str) -> None:
    """Bound the work. A part that is used twice is checked twice, so a few lines can outlast any machine."""
    parts = _parts_by_holder(shapes)
    sizes: dict[Term, int] = {}
    depths: dict[Term, int] = {}
    for node in _innermost_first(parts, called):
        sizes[node] = 1 + sum(sizes[part.node] for part in parts[node])
        depths[node] = max((depths[part.node] + part.levels_down for part in parts[node]), default=0)
        if sizes[node] > MAX_PARTS or depths[node] > MAX_DEPTH:
            limits = f"the limit of {MAX_DEPTH} levels or {MAX_PARTS:,} parts"
            raise BadInput("too-large", f"In {called}, a shape with all that it refers to exceeds {limits}.")


def _parts_by_holder(shapes: Statements) -> defaultdict[Term, list[_Part]]:
    parts: defaultdict[Term, list[_Part]] = defaultdict(list)
    for holder, predicate, value in shapes:
        is_inner_path = predicate in _PATH_OPERATORS and not is_iri(value)
        if predicate == REST:
            # The rest of a list is no deeper than its start.
            parts[holder].append(_Part(value, levels_down=0))
        elif predicate == FIRST or predicate in _SHAPE_OPERATORS or is_inner_path:
            parts[holder].append(_Part(value, levels_down=1))
    return parts


def _innermost_first(parts: dict[Term, list[_Part]], called: str) -> list[Term]:
    """Order the nodes so that each comes after all that it holds. Raise BadInput if one holds itself."""
    held_nodes = {holder: [part.node for part in held] for holder, held in parts.items()}
    try:
        return list(TopologicalSorter(held_nodes).static_order())
    except CycleError as error:
        cycle = error.args[1]
        shape = next((node for node in cycle if is_iri(node)), "a shape")
        message = f"In {called}, {shape} refers to itself. SHACL leaves the result of a recursive shape undefined."
        raise BadInput("bad-shapes", message) from None
