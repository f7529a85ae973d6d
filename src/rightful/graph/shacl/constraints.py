"""`sh:sparql` constraints, each run once for all the nodes of a target rather than once for every node.

That gives the same findings only if binding `$this` by a first triple pattern is the same as binding it beforehand.
Shapes for which this reading cannot show that have no plan, and go to the reference engine.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.graph.shacl.engines import PLACEHOLDER, TARGETS, Named
from rightful.graph.shacl.shapes import OWL, RDFS, SH, TYPE, Statements, is_iri
from rightful.graph.shacl.violations import Violation
from rightful.graph.sparql.text import check_offline, code_of

Select: TypeAlias = Callable[[str, dict[str, str]], Iterable[Mapping[str, str | None]]]
"""Runs a query with some prefixes, and gives each term of each row as `text_of` does."""

_HEAD = re.compile(
    r"\s*(?:PREFIX\s+[\w.-]*:\s*)*SELECT\s+(?:DISTINCT\s+)?[$?]this\b"
    r"(?:\s*[$?]\w+|\s*\([^(){}]*\bAS\s+[$?]\w+\s*\))*\s*(?:WHERE\s*)?\{",
    re.IGNORECASE,
)
_UNSAFE = re.compile(
    r"(?<![\w$?:-])(SELECT|MINUS|VALUES|SERVICE|GRAPH|LATERAL)(?![\w:-])"
    r"|[$?](PATH|currentShape|shapesGraph|failure)\b|\bAS\s+[$?]this\b",
    re.IGNORECASE,
)
_EMPTY_LIST = re.compile(r"\bIN\s*\(\s*\)", re.IGNORECASE)  # The `shacl` package takes NOT IN () to be false.
_REWRITTEN = re.compile(r"\b(DATATYPE|STR|SAMETERM)\s*\((?!\?\w+\) = xsd:dateTime\b)", re.IGNORECASE)
_STRUCTURE = re.compile(r"(?<![\w$?:-])(?:(EXISTS|OPTIONAL)\s*\{|FILTER\b|BIND\b)|[{}]", re.IGNORECASE)
_NEEDS_REFERENCE = ("target", "expression", "validator", "nodeValidator", "propertyValidator", "returnType", "js")
_FIRST_PATTERN = {
    SH + "targetClass": f"$this <{TYPE}> {{}} .",
    SH + "targetSubjectsOf": "$this {} [] .",
    SH + "targetObjectsOf": "[] {} $this .",
}
FOCUS = "this_of_any_target"  # An engine would bind `$this` itself.
_MAX_BRACKETS = 200  # Oxigraph's parser recurses, and would overflow the stack of this process.


@dataclass(frozen=True, slots=True)
class Constraint:
    """One constraint, as a query for each target of its shape."""

    shape: str
    message: str | None
    queries: tuple[str, ...]
    targets: tuple[str, ...]
    """The IRI of the class or property that each query targets."""
    prefixes: dict[str, str]


def _independent(code: str) -> bool:
    """Whether no inner group of this pattern, which starts after its opening brace, looks at outer variables."""
    groups = ["TOP"]
    for token in _STRUCTURE.finditer(code):
        word = (token[1] or token[0]).upper()
        if word == "}":
            groups.pop()
            if not groups:
                return not code[token.end() :].strip()
            continue
        sees_this = "EXISTS" in groups or groups == ["TOP"] or (groups, word) == (["TOP", "OPTIONAL"], "FILTER")
        if word in ("FILTER", "BIND", "OPTIONAL") and not sees_this:
            return False
        if word not in ("FILTER", "BIND"):
            groups.append(word)
    return False


def _prefixes(shapes: Statements, constraint: Any) -> dict[str, str]:
    sources = list(shapes.values(constraint, SH + "prefixes"))
    for source in sources:
        sources += [other for other in shapes.values(source, OWL + "imports") if other not in sources]
    return {
        prefix.value: namespace.value
        for source in sources
        for declared in shapes.values(source, SH + "declare")
        for prefix in shapes.values(declared, SH + "prefix")
        for namespace in shapes.values(declared, SH + "namespace")
    }


def _renamed(query: str) -> str:
    for match in reversed(list(re.finditer(r"[$?]this\b", code_of(query)))):
        query = f"{query[: match.start()]}?{FOCUS}{query[match.end() :]}"
    return query


def _constraint(named: Named, shape: Any, constraint: Any, nested: set[Any], exact_literals: bool) -> Constraint | None:
    shapes = named.shapes
    texts = shapes.values(constraint, SH + "select")
    targets = [(name, target) for name in TARGETS for target in shapes.values(shape, name)]
    if len(texts) != 1 or not targets or not all(name in _FIRST_PATTERN and is_iri(target) for name, target in targets):
        return None
    if shapes.values(shape, SH + "path"):
        return None
    if shapes.is_class(shape) or shape in nested:
        return None
    text, prefixes = texts[0].value, _prefixes(shapes, constraint)
    code = code_of(text)
    head = _HEAD.match(code)
    if not head or _UNSAFE.search(code, head.end()) or "failure" in head[0] or not _independent(code[head.end() :]):
        return None
    if _EMPTY_LIST.search(text):
        return None
    if sum(map(text.count, "({[!<")) > _MAX_BRACKETS or (exact_literals and _REWRITTEN.search(code)):
        return None
    queries = tuple(
        _renamed(f"{text[: head.end()]} {_FIRST_PATTERN[name].format(target)} {text[head.end() :]}")
        for name, target in targets
    )
    try:
        check_offline(queries[0], prefixes)
        ox.Store().query(queries[0], prefixes=prefixes)
    except (SyntaxError, ValueError, RuntimeError, BadInput):
        return None
    return Constraint(
        shape=shape.value,
        message=named.message(constraint, shape),
        queries=queries,
        targets=tuple(target.value for _, target in targets),
        prefixes=prefixes,
    )


def needs_reference(shapes: Statements) -> bool:
    """Whether shapes use features that only pyshacl has."""
    return bool(shapes.pairs(*(SH + name for name in _NEEDS_REFERENCE)))


def plan(named: Named, *, exact_literals: bool = False) -> list[Constraint] | None:
    """The constraints to run beside SHACL Core, or None if these shapes need the reference engine.

    With `exact_literals`, so do shapes that could tell a literal from its canonical form, which is
    what functions see in these engines.
    """
    shapes = named.shapes
    if needs_reference(shapes):
        return None
    nested = {value for _, name, value in shapes if not name.startswith(RDFS)}
    found = [
        _constraint(named, shape, constraint, nested, exact_literals)
        for shape, constraint in shapes.pairs(SH + "sparql")
        if shapes.is_active(shape) and shapes.is_active(constraint)
    ]
    return None if None in found else [constraint for constraint in found if constraint]


def run(named: Named, constraint: Constraint, select: Select) -> Iterator[Violation]:
    for query in constraint.queries:
        for row in select(query, constraint.prefixes):
            focus, value = row[FOCUS] or "", row.get("value")
            message = constraint.message and _fill(constraint.message, {**row, "this": focus})
            value = focus if value is None else value
            yield named.violation(constraint.shape, "SPARQL", focus, row.get("path"), value, message)


def _fill(message: str, row: Mapping[str, str | None]) -> str:
    return PLACEHOLDER.sub(lambda match: match[0] if (text := row.get(match[1])) is None else text, message)
