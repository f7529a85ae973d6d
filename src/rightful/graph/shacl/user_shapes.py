"""Vetting a user's shapes. Those that are misspelt, ill-formed, or so large that no engine would end are refused."""

import logging
from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches

from rightful.core.display import printable
from rightful.core.errors import BadInput
from rightful.core.vocabulary import SH
from rightful.graph.shacl.named_shapes import TARGETS
from rightful.graph.shacl.shapes import FIRST, REST, Statements, Term, is_iri
from rightful.graph.shacl.structure import (
    HOLD_A_LIST,
    HOLD_A_SHAPE,
    NODE_KINDS,
    PARAMETERS,
    PATH_OPERATORS,
    in_use,
    innermost_first,
)
from rightful.graph.shacl.well_formed import require_well_formed

MAX_DEPTH = 100
MAX_PARTS = 1_000_000
MAX_QUERY_LENGTH = 100_000
LOG = logging.getLogger("rightful.validate")
_LEAST_LIKENESS = 0.8
_COMMON_TERMS = {
    *(*PARAMETERS, *PATH_OPERATORS, *NODE_KINDS, *(target.removeprefix(SH) for target in TARGETS)),
    *("", "NodeShape", "PropertyShape", "path", "message", "name", "description", "order"),
    *("severity", "Violation", "Warning", "Info", "sparql", "select", "prefixes", "declare", "prefix", "namespace"),
}
_PATH_OPERATORS = {SH + name for name in PATH_OPERATORS}
_SHAPE_OPERATORS = {SH + name for name in (*HOLD_A_SHAPE, *HOLD_A_LIST)}


def check_shapes(shapes: Statements, called: str, *, ignored_terms: Collection[str] | None = None) -> None:
    """Raise BadInput for a misspelt SHACL term, or a shape that is too large or ill-formed.

    `ignored_terms` are waived, as `sh:mincount` or by their IRIs. It is None where a user has no way to waive one.
    """
    _check_terms(shapes, called, ignored_terms)
    _check_nesting(shapes, called)
    _check_queries(shapes, called)
    require_well_formed(shapes, called)


def _check_queries(shapes: Statements, called: str) -> None:
    """Refuse a query that pyshacl would take minutes to parse."""
    for _, text in shapes.pairs(SH + "select", SH + "ask", SH + "construct"):
        if len(text.value) > MAX_QUERY_LENGTH:
            message = f"A query in {called} is longer than the limit of {MAX_QUERY_LENGTH:,} characters."
            raise BadInput("too-large", f"{message} Put a long list of values into the data, or under sh:in.")


def _check_terms(shapes: Statements, called: str, ignored: Collection[str] | None) -> None:
    """Refuse a term such as sh:mincount, which an engine would skip. Warn of one that is like no term of SHACL."""
    used = {predicate for _, predicate, _ in shapes} | {value.value for _, _, value in shapes if is_iri(value)}
    if all(iri.removeprefix(SH) in _COMMON_TERMS for iri in used if iri.startswith(SH)):
        return
    from rdflib.namespace import SH as SHACL  # It has the whole vocabulary, but is slow to import.

    known = {str(term).removeprefix(SH) for term in dir(SHACL)}
    # rdflib lists neither the namespace itself nor the terms that are Python keywords.
    known |= {"", "and", "class", "in", "not", "or"}
    known_or_ignored = known | {term.removeprefix(SH).removeprefix("sh:") for term in ignored or ()}
    properties = [name for name in known if name[:1].islower()]
    every_term = list(known)
    strays: dict[str, str | None] = {}
    for _, predicate, value in shapes:
        uses = [(predicate, properties)]
        if is_iri(value):
            uses.append((value.value, every_term))
        for iri, fitting in uses:
            name = iri.removeprefix(SH)
            if iri.startswith(SH) and name not in known_or_ignored and not strays.get(name):
                strays[name] = _meant(name, fitting)
    for name, meant in strays.items():
        if meant:
            message = f"{called} uses sh:{name}, which is not a SHACL term. Did you mean 'sh:{meant}'?"
            advice = "" if ignored is None else f" If not, give --ignore-term sh:{name}."
            raise BadInput("bad-shapes", message + advice)
    if strays:
        listed = ", ".join(f"sh:{name}" for name in strays)
        LOG.warning("%s uses %s, which SHACL lacks, so nothing is checked by it.", printable(called), printable(listed))


def _meant(name: str, known: list[str]) -> str | None:
    """Find the term of which this may be a misspelling: in its capitals, in a letter or two, or in their order."""
    # Of sh:Shape and sh:shape, the one that starts as the name does comes last, and so is kept.
    ordered = sorted(known, key=lambda term: (term[:1].islower() == name[:1].islower(), term))
    by_small_letters = {term.lower(): term for term in ordered}
    close = get_close_matches(name.lower(), by_small_letters, n=1, cutoff=_LEAST_LIKENESS)
    close += [term for term in by_small_letters if sorted(term) == sorted(name.lower())]
    return by_small_letters[close[0]] if close else None


def refuse_missing_shapes(shapes: Statements, called: str, *, ignored_terms: Collection[str]) -> None:
    """Refuse a reference to a shape that is not described, since every node would conform to it."""
    referred_to = [shape.value for shape in in_use(shapes) if is_iri(shape) and not shapes.said_of(shape)]
    missing = sorted(iri for iri in referred_to if iri not in ignored_terms)
    if missing:
        message = f"{called} refers to {', '.join(missing)} without describing it, so every node would conform to it."
        advice = "Correct the name, or give its file too. To go on without such a shape, give --ignore-term IRI."
        raise BadInput("bad-shapes", f"{message} {advice}")


def _check_nesting(shapes: Statements, called: str) -> None:
    """Bound the work. A part that is used twice is checked twice, so a few lines can outlast any machine.

    Parts that refer to each other count once, as each is checked once for a node.
    """
    parts = _parts_by_holder(shapes)
    sizes: dict[Term, int] = {}
    depths: dict[Term, int] = {}
    for group in innermost_first({holder: [part for part, _ in held] for holder, held in parts.items()}):
        below = [(part, levels) for node in group for part, levels in parts[node] if part in sizes]
        size = len(group) + sum(sizes[part] for part, _ in below)
        depth = max((depths[part] + levels for part, levels in below), default=0)
        if size > MAX_PARTS or depth > MAX_DEPTH:
            limits = f"the limit of {MAX_DEPTH} levels or {MAX_PARTS:,} parts"
            raise BadInput("too-large", f"In {called}, a shape with all that it refers to exceeds {limits}.")
        sizes |= dict.fromkeys(group, size)
        depths |= dict.fromkeys(group, depth)


def _parts_by_holder(shapes: Statements) -> defaultdict[Term, list[tuple[Term, int]]]:
    """List the shapes, paths and lists that each node holds, each with how many levels further down it is."""
    parts: defaultdict[Term, list[tuple[Term, int]]] = defaultdict(list)
    for holder, predicate, value in shapes:
        is_inner_path = predicate in _PATH_OPERATORS and not is_iri(value)
        if predicate == REST:
            # The rest of a list is no deeper than its start.
            parts[holder].append((value, 0))
        elif predicate == FIRST or predicate in _SHAPE_OPERATORS or is_inner_path:
            parts[holder].append((value, 1))
    return parts
