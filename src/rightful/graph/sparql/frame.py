"""Runs rules and the operators' queries, each on just what it may read.

A rule with no graph pattern reads only its variables, and is a row of one of `row_queries`. So are the operators' own.

A rule with a pattern gets a frame: a small graph in memory, made for it alone. That is cheaper than removing triples
from a shared one, which Oxigraph never reclaims, and it keeps the operators apart by construction. Its patterns are
matched by `lookups`, which never takes an error for an absence. Oxigraph runs the few that `lookups` cannot match, such
as a sub-select.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

import pyoxigraph as ox

from rightful.core.iris import Iri
from rightful.core.records import Record, Scalar
from rightful.core.resources import QUERIES
from rightful.core.vocabulary import PREFIXES, RDF, expand
from rightful.graph.sparql import row_queries
from rightful.graph.sparql.callbacks import first_value
from rightful.graph.sparql.lookups import terms
from rightful.graph.sparql.lookups.parser import parse
from rightful.graph.sparql.lookups.patterns import Expression
from rightful.graph.sparql.lookups.planner import plan
from rightful.graph.sparql.lookups.solver import solve
from rightful.graph.sparql.lookups.sources import SmallGraph
from rightful.graph.sparql.metering import Meter
from rightful.graph.sparql.rules import Rule
from rightful.graph.sparql.values import python_value, term_of

_TYPE = ox.NamedNode(RDF + "type")
_MAX_RULES_IN_A_QUERY = 100  # Oxigraph recurses once for each.


class Fact(NamedTuple):
    """One triple. Its property is a prefixed name."""

    subject: Iri
    property: str
    value: Scalar


def triples(records: Iterable[Record]) -> Iterator[ox.Quad]:
    """Yield each record's class and its properties."""
    for record in records:
        subject = ox.NamedNode(record.iri)
        yield ox.Quad(subject, _TYPE, _named_node(record.type))
        for name in record.properties:
            for value in record.values_of(name):
                yield ox.Quad(subject, _named_node(name), term_of(value))


def ask(name: str, **given: Scalar) -> bool:
    """Answer a question of queries/operators, with its parameters bound as terms."""
    return row_queries.answer(_operator_query(name), given)[0] is True


def compute(rules: tuple[Rule, ...], values: Mapping[str, Scalar]) -> list[Scalar | None]:
    """Evaluate rules that have no pattern on the values of their variables. A rule that errs gives None."""
    results: list[Scalar | None] = []
    for query in _queries_of(rules):
        results += row_queries.answer(query, values)
    return results


def evaluate(
    rules: tuple[Rule, ...],
    inputs: Mapping[str, Fact],
    shown: Iterable[Record] = (),
    problems: dict[Rule, str] | None = None,
) -> list[Scalar | None]:
    """Evaluate rules, which may have patterns.

    Args:
        rules: Rules that have passed their check.
        inputs: The fact whose value each variable takes.
        shown: Records that the rules' patterns can match, besides those facts.
        problems: Where to note why a rule's pattern has no answer.

    Returns:
        Each rule's value, or None where it errs or takes too many steps.
    """
    plain = tuple([rule for rule in rules if not rule.has_pattern])
    values = compute(plain, {name: fact.value for name, fact in inputs.items()})
    if len(plain) == len(rules):
        return values
    frame = _RuleFrame(inputs, shown)
    for position, rule in enumerate(rules):
        if rule.has_pattern:
            value, problem = frame.match(rule)
            values.insert(position, value)
            if problem and problems is not None:
                problems[rule] = problem
    return values


class _RuleFrame:
    """The graph and the variables on which rules with patterns are evaluated."""

    __slots__ = ("_facts", "_quads")

    def __init__(self, inputs: Mapping[str, Fact], shown: Iterable[Record]) -> None:
        self._facts = inputs
        self._quads = list(triples(shown))
        for fact in inputs.values():
            self._quads.append(ox.Quad(ox.NamedNode(fact.subject), _named_node(fact.property), term_of(fact.value)))

    def match(self, rule: Rule) -> tuple[Scalar | None, str | None]:
        """Evaluate a rule that has a pattern. Return its value, or else None and the reason, if that is known."""
        given = {f"?{name}": str(term_of(fact.value)) for name, fact in self._facts.items() if name in rule.variables}
        planned = _planned(rule, frozenset(given))
        if planned is None:
            return self._match_in_oxigraph(rule)
        # A record may be shown twice, and a graph has each triple once.
        graph = SmallGraph(dict.fromkeys(self._quads))
        solution = solve(planned.rule, inputs=given, sources=[graph], listed=planned.properties)
        if solution.term is None:
            return None, solution.problem
        return python_value(terms.parsed(solution.term)), None

    def _match_in_oxigraph(self, rule: Rule) -> tuple[Scalar | None, str | None]:
        store = ox.Store()
        store.extend(self._quads)
        query = _pattern_query(rule, tuple([(name, fact.property) for name, fact in self._facts.items()]))
        subjects: dict[Any, Any] = {}
        for position, fact in enumerate(self._facts.values()):
            subjects[ox.Variable(f"_{position}")] = ox.NamedNode(fact.subject)
        meter = Meter()
        prefixes = row_queries.prefixes_in(query)
        term = first_value(store, query, prefixes=prefixes, substitutions=subjects, custom_functions=meter.functions())
        value = python_value(term)
        if problem := meter.problem(0):
            return None, problem
        return value, None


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


@cache
def _operator_query(name: str) -> str:
    """Read an operator's query, without the comments that would be parsed again on every call."""
    text = (QUERIES / "operators" / f"{name}.rq").read_text("utf-8")
    words = []
    for line in text.splitlines():
        if not line.startswith("#"):
            words += line.split()
    return " ".join(words)


@lru_cache(maxsize=4096)
def _queries_of(rules: tuple[Rule, ...]) -> list[str]:
    """Write the queries of rules that have no pattern. That is one query, unless the rules are very many."""
    starts = range(0, len(rules), _MAX_RULES_IN_A_QUERY)
    return [_rules_query(rules[start : start + _MAX_RULES_IN_A_QUERY], inputs=row_queries.INPUTS) for start in starts]


@lru_cache(maxsize=4096)
def _pattern_query(rule: Rule, inputs: tuple[tuple[str, str], ...]) -> str:
    """Write a query that reads each variable from its property in the frame. `$_0` is the subject of the first."""
    subjects = [f"$_{position}" for position in range(len(inputs))]
    patterns = [f"$_{position} {term} ?{variable} ." for position, (variable, term) in enumerate(inputs)]
    return _rules_query((rule,), inputs=" ".join(patterns), parameters=subjects)


def _rules_query(rules: tuple[Rule, ...], *, inputs: str, parameters: Iterable[str] = ()) -> str:
    """Write a query that has a column for each rule, and then one for each parameter."""
    results = [f"?_r{position}" for position in range(len(rules))]
    bindings = [f"BIND({rule.runnable(position)} AS ?_r{position})" for position, rule in enumerate(rules)]
    return _operator_query("rules") % {
        "results": " ".join([*results, *parameters]),
        "inputs": inputs,
        "rules": " ".join(bindings),
    }


@cache
def _named_node(term: str) -> ox.NamedNode:
    return ox.NamedNode(expand(term))
