"""Finds a planned rule's answer: true, false, or unknown.

Only sure solutions are passed on. Where one may have been missed, a doubt is noted, and a pattern that has no solution
but some doubt is unknown. So neither NOT EXISTS, MINUS nor OPTIONAL can take a doubt for an absence.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from rightful.graph.sparql import metering
from rightful.graph.sparql.lookups import terms
from rightful.graph.sparql.lookups.expressions import work_out
from rightful.graph.sparql.lookups.matching import STEPS_OF_A_LOOKUP, Matcher, OutOfSteps, Row
from rightful.graph.sparql.lookups.patterns import (
    Bind,
    Element,
    Expression,
    Group,
    Join,
    Minus,
    Optional,
    Triple,
    Union,
    Values,
    is_variable,
)
from rightful.graph.sparql.lookups.sources import Source, Statement

_FIRST_TRIAL = 1000
_STEPS_OF_AN_EXPRESSION = STEPS_OF_A_LOOKUP


class Solution(NamedTuple):
    """What came of a rule.

    Attributes:
        term: Its value, or None if that is unknown.
        problem: Why it is unknown. It names no value of the graphs.
        read: The triples that its patterns read, each after the graph that gave it.
        steps: The steps that it took.
    """

    term: str | None
    problem: str | None
    read: list[tuple[Source, Statement]]
    steps: int


class _Way(NamedTuple):
    """A pattern, and the end from which to look it up. The lowest rank is tried first."""

    rank: int
    triple: Triple
    start: str | None


def solve(
    rule: Expression,
    *,
    inputs: Mapping[str, str],
    sources: Sequence[Source],
    listed: frozenset[str],
    wanted: str | None = None,
) -> Solution:
    """Work out a planned rule on the union of some graphs. `listed` are the properties that the plan may list.

    With `wanted`, give that variable's only value in the rule's one pattern. To have none is no problem.
    """
    matcher = Matcher(sources, limit=metering.MAX_STEPS)
    matcher.given.update(inputs.values())
    try:
        solver = _Solver(matcher, listed)
        term = solver.only_value(rule, dict(inputs), wanted) if wanted else solver.value(rule, dict(inputs))
    except OutOfSteps:
        return Solution(None, f"it takes over {metering.MAX_STEPS:,} steps", read=[], steps=matcher.steps)
    problem = matcher.doubts[0] if term is None and matcher.doubts else None
    return Solution(term, problem, read=matcher.read, steps=matcher.steps)


class _Solver:
    def __init__(self, matcher: Matcher, listed: frozenset[str]) -> None:
        self._matcher = matcher
        self._listed = listed

    def value(self, expression: Expression, row: Row) -> str | None:
        """Work out an expression. If it errs, note a doubt and give None."""
        doubts = self._matcher.doubts
        earlier = len(doubts)
        values = dict(row)
        for variable, group in expression.tests:
            exists = self._exists(group, row)
            if expression.is_exists or expression.is_not_exists:
                if exists is None:
                    return None
                return terms.TRUE if exists == expression.is_exists else terms.FALSE
            if exists is not None:
                values[variable] = terms.TRUE if exists else terms.FALSE
        self._matcher.take(_STEPS_OF_AN_EXPRESSION)
        self._matcher.take_for(*(values.get(variable, "") for variable in expression.variables))
        term, problem = work_out(expression, values)
        if term is None:
            doubts.append(f"`{expression.text}` {problem}")
        else:
            # As in `true || EXISTS {…}`, the value does not depend on what was in doubt.
            del doubts[earlier:]
        return term

    def only_value(self, expression: Expression, row: Row, variable: str) -> str | None:
        """Give the value that a variable has in every solution of an EXISTS. If that is unsure, note a doubt."""
        assert expression.is_exists, "only a pattern has solutions"
        found = None
        for solution in self._solutions(expression.tests[0][1], row):
            term = solution.get(variable)
            if term and found and not terms.same(term, found):
                self._matcher.doubts.append(f"{variable} has more than one value")
                break
            found = found or term
        return None if self._matcher.doubts else found

    def _exists(self, group: Group, row: Row) -> bool | None:
        doubts = self._matcher.doubts
        earlier = len(doubts)
        if next(self._solutions(group, row), None) is not None:
            del doubts[earlier:]
            return True
        if len(doubts) > earlier:
            return None
        return False

    def _solutions(self, group: Group, row: Row) -> Iterator[Row]:
        rows: Iterable[Row] = [row]
        for element in group.elements:
            rows = _each(partial(self._extensions, element), rows)
        for solution in rows:
            if self._passes(group.filters, solution):
                yield solution

    def _passes(self, filters: Sequence[Expression], row: Row) -> bool:
        """Say whether every filter is true. One that is false leaves no doubt, even if another errs."""
        doubts = self._matcher.doubts
        earlier = len(doubts)
        for condition in filters:
            if self.value(condition, row) == terms.FALSE:
                del doubts[earlier:]
                return False
        return len(doubts) == earlier

    def _extensions(self, element: Element, row: Row) -> Iterator[Row]:
        self._matcher.take(1)
        match element:
            case Join():
                yield from self._joined(element.triples, row)
            case Union():
                for branch in element.branches:
                    yield from self._solutions(branch, row)
            case Optional():
                earlier = len(self._matcher.doubts)
                found = list(self._solutions(element.group, row))
                if not found and len(self._matcher.doubts) == earlier:
                    yield row
                yield from found
            case Minus():
                if self._exists(element.group, row) is False:
                    yield row
            case Bind():
                if term := self.value(element.expression, row):
                    self._matcher.given.add(term)
                    yield row | {element.variable: term}
            case Values():
                yield from self._among(element, row)

    def _among(self, values: Values, row: Row) -> Iterator[Row]:
        for listed in values.rows:
            self._matcher.take(1)
            extended = self._matcher.extended(row, zip(values.variables, listed, strict=True), text=values.text)
            if extended is not None:
                yield extended

    # Choosing the next lookup

    def _joined(self, triples: Sequence[Triple], row: Row) -> Iterator[Row]:
        if not triples:
            yield row
            return
        ways = sorted((way for triple in triples for way in self._ways(triple, row)), key=lambda way: way.rank)
        chosen, rows = self._cheapest(ways, row)
        others = [triple for triple in triples if triple is not chosen]
        for extended in rows:
            yield from self._joined(others, extended)

    def _ways(self, triple: Triple, row: Row) -> Iterator[_Way]:
        """Yield the ways to look a pattern up. A test ranks first, and a variable's value before a constant."""
        ends = {"subject": triple.subject, "object": triple.object}
        known = {start: term for start, term in ends.items() if term in row or not is_variable(term)}
        for start, term in known.items():
            rank = 0 if len(known) == len(ends) else 2
            yield _Way(rank if term in row else rank + 1, triple, start)
        if not known and triple.verb in self._listed:
            yield _Way(2, triple, None)

    def _cheapest(self, ways: Sequence[_Way], row: Row) -> tuple[Triple, Iterable[Row]]:
        """Try each way with a few steps, and then with more and more, until one is done.

        A load keeps no statistics. This costs a few times what the best way does, however many matches the others have.
        """
        if len(ways) == 1:
            return ways[0].triple, self._matcher.matches(ways[0].triple, row, start=ways[0].start)
        allowance = _FIRST_TRIAL
        while True:
            for way in ways:
                rows = self._trial(way, row, allowance=allowance)
                if rows is not None:
                    return way.triple, rows
            allowance *= 4

    def _trial(self, way: _Way, row: Row, *, allowance: int) -> list[Row] | None:
        """Give all the matches that a way finds, or None if that takes more steps than are allowed."""
        matcher = self._matcher
        limit = matcher.limit
        doubts = len(matcher.doubts)
        read = len(matcher.read)
        matcher.limit = min(limit, matcher.steps + allowance)
        try:
            return list(matcher.matches(way.triple, row, start=way.start))
        except OutOfSteps:
            if matcher.steps > limit:
                raise
            del matcher.doubts[doubts:]
            del matcher.read[read:]
            return None
        finally:
            matcher.limit = limit


def _each(extend: Callable[[Row], Iterator[Row]], rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        yield from extend(row)
