"""Runs rules and the operators' queries on a frame: a small graph in memory that holds only what they may read.

Each query gets a frame of its own. That is cheaper than removing triples from a shared one, which Oxigraph never
reclaims, and it keeps the operators apart by construction.

A rule's patterns are matched by `lookups`, which never takes an error for an absence. Oxigraph runs the other rules,
and the few patterns that `lookups` cannot match, such as a sub-select.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

import pyoxigraph as ox

from rightful.core.iris import Iri
from rightful.core.records import Record, Scalar
from rightful.core.resources import QUERIES
from rightful.core.vocabulary import PREFIXES, RDF, expand
from rightful.graph.sparql.lookups import terms
from rightful.graph.sparql.lookups.expressions import FINITE, Functions
from rightful.graph.sparql.lookups.parser import parse
from rightful.graph.sparql.lookups.patterns import Expression
from rightful.graph.sparql.lookups.planner import plan
from rightful.graph.sparql.lookups.solver import solve
from rightful.graph.sparql.lookups.sources import SmallGraph
from rightful.graph.sparql.metering import Meter
from rightful.graph.sparql.rules import Rule
from rightful.graph.turtle import value_of

_DATE_TIME = ox.NamedNode(expand("xsd:dateTime"))
_DECIMAL = ox.NamedNode(expand("xsd:decimal"))
_TYPE = ox.NamedNode(RDF + "type")
_FINITE_CALL = str(FINITE)
_MAX_RULES_IN_A_QUERY = 100  # Oxigraph recurses once for each.

_Inputs: TypeAlias = tuple[tuple[str, str], ...]
"""Each variable that rules may read, with the property that holds its value."""

_variable = cache(ox.Variable)


class Fact(NamedTuple):
    """One triple. Its property is a prefixed name."""

    subject: Iri
    property: str
    value: Scalar


def triples(records: Iterable[Record], only: Sequence[str] | None = None) -> Iterator[ox.Quad]:
    """Yield each record's class and its properties: all of them, or only those named."""
    for record in records:
        subject = ox.NamedNode(record.iri)
        yield ox.Quad(subject, _TYPE, _named_node(record.type))
        names = record.properties if only is None else only
        for name in names:
            for value in record.values_of(name):
                yield ox.Quad(subject, _named_node(name), term_of(value))


def select(name: str, quads: Iterable[ox.Quad], **given: Scalar) -> list[Any]:
    """Run a query of queries/operators, with parameters bound as terms. Return its first column, in no order."""
    substitutions = {_variable(parameter): term_of(value) for parameter, value in given.items()}
    rows = _solve(_operator_query(name), quads=quads, substitutions=substitutions)
    return [value_of(row[0]) for row in rows if row[0] is not None]


def evaluate(
    rules: tuple[Rule, ...],
    inputs: Mapping[str, Fact],
    shown: Iterable[Record] = (),
    problems: dict[Rule, str] | None = None,
) -> list[Scalar | None]:
    """Evaluate rules on one frame.

    Args:
        rules: Rules that have passed their check.
        inputs: The fact whose value each variable takes.
        shown: Records that the rules' patterns can match, besides those facts.
        problems: Where to note why a rule's pattern has no answer.

    Returns:
        Each rule's value, or None where it errs or takes too many steps.
    """
    frame = _RuleFrame(inputs, shown)
    plain = tuple([rule for rule in rules if not rule.has_pattern])
    values: list[Scalar | None] = []
    for start in range(0, len(plain), _MAX_RULES_IN_A_QUERY):
        values += frame.run(plain[start : start + _MAX_RULES_IN_A_QUERY])
    for position, rule in enumerate(rules):
        if rule.has_pattern:
            value, problem = frame.match(rule)
            values.insert(position, value)
            if problem and problems is not None:
                problems[rule] = problem
    return values


class _RuleFrame:
    """The graph and the variables on which rules are evaluated."""

    __slots__ = ("_facts", "_inputs", "_quads", "_subjects")

    def __init__(self, inputs: Mapping[str, Fact], shown: Iterable[Record]) -> None:
        self._facts = inputs
        self._quads = list(triples(shown))
        self._inputs = tuple([(variable, fact.property) for variable, fact in inputs.items()])
        self._subjects = {}
        for position, fact in enumerate(inputs.values()):
            subject = ox.NamedNode(fact.subject)
            self._subjects[_variable(f"_{position}")] = subject
            self._quads.append(ox.Quad(subject, _named_node(fact.property), term_of(fact.value)))

    def run(self, rules: tuple[Rule, ...], meter: Meter | None = None) -> list[Scalar | None]:
        """Evaluate rules in one query. Those with a pattern need a meter."""
        query = _rules_query(rules, self._inputs)
        row = next(_solve(query, quads=self._quads, substitutions=self._subjects, meter=meter))
        return [python_value(row[position]) for position in range(len(rules))]

    def match(self, rule: Rule) -> tuple[Scalar | None, str | None]:
        """Evaluate a rule that has a pattern. Return its value, or else None and the reason, if that is known."""
        given = {f"?{name}": str(term_of(fact.value)) for name, fact in self._facts.items() if name in rule.variables}
        planned = _planned(rule, frozenset(given))
        if planned is None:
            meter = Meter()
            (value,) = self.run((rule,), meter)
            if problem := meter.problem(0):
                return None, problem
            return value, None
        # A record may be shown twice, and a graph has each triple once.
        graph = SmallGraph(dict.fromkeys(self._quads))
        solution = solve(planned.rule, inputs=given, sources=[graph], listed=planned.properties)
        if solution.term is None:
            return None, solution.problem
        return python_value(terms.parsed(solution.term)), None


class _Planned(NamedTuple):
    rule: Expression
    properties: frozenset[str]


@lru_cache(maxsize=4096)
def _planned(rule: Rule, inputs: frozenset[str]) -> _Planned | None:
    """Plan a rule for `lookups`, or return None if only Oxigraph can match its patterns."""
    try:
        parsed = parse(rule.sparql, PREFIXES.__getitem__)
        return _Planned(plan(parsed.rule, inputs=inputs, can_list=parsed.properties.__contains__), parsed.properties)
    except (ValueError, KeyError):
        return None


def _solve(query: str, *, quads: Iterable[ox.Quad], substitutions: dict[Any, Any], meter: Meter | None = None) -> Any:
    store = ox.Store()
    store.extend(quads)
    functions = None
    if meter:
        functions = meter.functions()
    elif _FINITE_CALL in query:
        functions = Functions().table()
    return store.query(query, prefixes=_prefixes_in(query), substitutions=substitutions, custom_functions=functions)


@cache
def _operator_query(name: str) -> str:
    """Read an operator's query, without the comments and prefixes that would be parsed again on every call."""
    text = (QUERIES / "operators" / f"{name}.rq").read_text("utf-8")
    words = []
    for line in text.splitlines():
        if not line.startswith(("#", "PREFIX ")):
            words += line.split()
    return " ".join(words)


@lru_cache(maxsize=4096)
def _rules_query(rules: tuple[Rule, ...], inputs: _Inputs) -> str:
    """Write the query that gives one row, with a column for each rule. `$_0` is the subject of the first input."""
    results = [f"?_r{position}" for position in range(len(rules))]
    subjects = [f"$_{position}" for position in range(len(inputs))]
    patterns = [f"$_{position} {term} ?{variable} ." for position, (variable, term) in enumerate(inputs)]
    bindings = [f"BIND({rule.runnable(position)} AS ?_r{position})" for position, rule in enumerate(rules)]
    return _operator_query("rules") % {
        "results": " ".join(results + subjects),
        "inputs": " ".join(patterns),
        "rules": " ".join(bindings),
    }


@lru_cache(maxsize=4096)
def _prefixes_in(query: str) -> dict[str, str]:
    """Return only the prefixes that a query may use, as Oxigraph checks each one on every call."""
    return {prefix: iri for prefix, iri in PREFIXES.items() if f"{prefix}:" in query}


@cache
def _named_node(term: str) -> ox.NamedNode:
    return ox.NamedNode(expand(term))


def term_of(value: Any) -> ox.NamedNode | ox.Literal:
    """Give the term for a value of a record."""
    kind = type(value)
    if kind is Iri:
        return ox.NamedNode(value)
    if kind is datetime:
        return ox.Literal(value.isoformat(), datatype=_DATE_TIME)
    if kind is Decimal:
        return ox.Literal(f"{value:f}", datatype=_DECIMAL)
    return ox.Literal(value)


def python_value(term: object) -> Scalar | None:
    """Convert a rule's result. A time with no zone names no instant, and counts as an error."""
    if term is None:
        return None
    try:
        value = value_of(term)
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else None
    except (ValueError, OverflowError):  # SPARQL has times that Python has not, such as the year 0.
        return None
    return value
