"""A frame: a small graph in memory that holds what one operator may read, and nothing else.

Each query gets a frame of its own. That is cheaper than removing triples from a shared one, which Oxigraph never
reclaims, and it keeps the stages apart by construction.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

import pyoxigraph as ox

from rightful.core.iris import Iri
from rightful.core.records import Record, Scalar
from rightful.core.resources import QUERIES
from rightful.core.vocabulary import PREFIXES, expand
from rightful.graph.shacl.shapes import TYPE
from rightful.graph.sparql.metering import Meter
from rightful.graph.sparql.rules import Rule
from rightful.graph.turtle import value_of

_DATE_TIME, _DECIMAL = ox.NamedNode(expand("xsd:dateTime")), ox.NamedNode(expand("xsd:decimal"))
_TYPE = ox.NamedNode(TYPE)
_variable = cache(ox.Variable)
_RULES_A_QUERY = 100  # Oxigraph recurses once for each.
_MAX_ASSUMPTIONS = 32


class Fact(NamedTuple):
    """One triple. Its property is a prefixed name."""

    subject: Iri
    property: str
    value: Scalar


@cache
def _named(term: str) -> ox.NamedNode:
    return ox.NamedNode(expand(term))


def _term(value: Any) -> ox.NamedNode | ox.Literal:
    kind = type(value)
    if kind is Iri:
        return ox.NamedNode(value)
    if kind is datetime:
        return ox.Literal(value.isoformat(), datatype=_DATE_TIME)
    return ox.Literal(f"{value:f}", datatype=_DECIMAL) if kind is Decimal else ox.Literal(value)


def triples(records: Iterable[Record], only: Sequence[str] | None = None) -> Iterator[ox.Quad]:
    """The records' classes and their properties: all, or only those named."""
    for record in records:
        node = ox.NamedNode(record.iri)
        yield ox.Quad(node, _TYPE, _named(record.type))
        for name in record.properties if only is None else only:
            for value in record.all(name):
                yield ox.Quad(node, _named(name), _term(value))


@cache
def _query(name: str) -> str:
    """An operator's query, without the comments and prefixes that would be parsed again on every call."""
    text = (QUERIES / "operators" / f"{name}.rq").read_text("utf-8")
    return " ".join(re.sub(r"(?m)^(#|PREFIX ).*", "", text).split())


@lru_cache(maxsize=4096)
def _prefixes(query: str) -> dict[str, str]:
    return {prefix: iri for prefix, iri in PREFIXES.items() if f"{prefix}:" in query}


def _solve(query: str, quads: Iterable[ox.Quad], given: dict[Any, Any], meter: Meter | None = None) -> Any:
    store = ox.Store()
    store.extend(quads)
    functions = meter.functions() if meter else None
    return store.query(query, prefixes=_prefixes(query), substitutions=given, custom_functions=functions)


def select(name: str, quads: Iterable[ox.Quad], **given: Scalar) -> list[Any]:
    """The first column of one of queries/operators, in no order. Parameters are bound as terms."""
    rows = _solve(_query(name), quads, {_variable(key): _term(value) for key, value in given.items()})
    return [value_of(row[0]) for row in rows if row[0] is not None]


@lru_cache(maxsize=4096)
def _rules_query(rules: tuple[Rule, ...], inputs: tuple[tuple[str, str], ...]) -> str:
    return _query("rules") % {
        "results": " ".join([f"?_r{n}" for n in range(len(rules))] + [f"$_{n}" for n in range(len(inputs))]),
        "inputs": " ".join(f"$_{n} {term} ?{variable} ." for n, (variable, term) in enumerate(inputs)),
        "rules": " ".join(f"BIND({rule.runnable(n)} AS ?_r{n})" for n, rule in enumerate(rules)),
    }


def evaluate(
    rules: tuple[Rule, ...], inputs: Mapping[str, Fact], shown: Iterable[Record] = (), *, strict: bool = False
) -> list[Scalar | None]:
    """Each rule's value, or None where it errs or takes too many steps.

    `inputs` bind its variables; its patterns match `shown` too. If `strict`, a rule is true only if it would be
    whichever way the filters that erred had gone, and is otherwise None.
    """
    quads, given = list(triples(shown)), {}
    for n, (subject, name, value) in enumerate(inputs.values()):
        node = given[_variable(f"_{n}")] = ox.NamedNode(subject)
        quads.append(ox.Quad(node, _named(name), _term(value)))
    terms = tuple([(variable, fact.property) for variable, fact in inputs.items()])

    def run(some: tuple[Rule, ...], meter: Meter | None) -> list[Scalar | None]:
        row = next(_solve(_rules_query(some, terms), quads, given, meter))
        return [None if meter and meter.spent(n) else _result(row[n]) for n in range(len(some))]

    def holds_anyway(rule: Rule) -> bool:
        meter, cases = Meter(), [frozenset[str]()]
        for meter.assumed in cases:
            if len(cases) > _MAX_ASSUMPTIONS or run((rule,), meter) != [True]:
                return False
            cases += sorted({meter.assumed | {place} for place in meter.erred["0"]}.difference(cases), key=sorted)
        return True

    values: list[Scalar | None] = []
    for start in range(0, len(rules), _RULES_A_QUERY):
        some = rules[start : start + _RULES_A_QUERY]
        meter = Meter() if any(rule.has_pattern for rule in some) else None
        for n, answer in enumerate(run(some, meter)):
            doubted = strict and meter and answer is True and meter.erred[str(n)]
            values.append(None if doubted and not holds_anyway(some[n]) else answer)
    return values


def _result(term: object) -> Scalar | None:
    try:
        value = None if term is None else value_of(term)
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else None
    except (ValueError, OverflowError):  # a time that SPARQL has and Python has not, such as the year 0
        return None
    return value
