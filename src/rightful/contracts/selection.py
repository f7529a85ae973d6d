"""Select: the best cut among verified candidates, by a SAT solver. The result never depends on the order of the input.

A cut is valid if it meets every need of the task and of its own members, has one version of a line at most, holds
no two artifacts that exclude each other, and has no cycle. Needs are settled level by level from the task, each with
the best option for which a valid cut still exists. Where that does not name one option, the result is a tie.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Literal, NamedTuple

from pysat.card import CardEnc
from pysat.solvers import Solver
from semver import Version


class Option(NamedTuple):
    line: str
    version: Version
    precedence: int = 0
    deprecated: bool = False


class Need(NamedTuple):
    """A mandatory edge, and the verified versions that would meet it. The task's own have no owner."""

    owner: str
    relation: str
    target: str
    versions: str
    options: tuple[str, ...]
    iterative: bool = False


class Limit(NamedTuple):
    """What a valid cut may not hold."""

    kind: Literal["exclusion", "one-version", "no-cycle"]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selected:
    cut: frozenset[str]


@dataclass(frozen=True)
class Unsatisfiable:
    """`core` cannot be met, but could without any one of its members."""

    core: tuple[Need | Limit, ...]


@dataclass(frozen=True)
class Tie:
    references: tuple[str, ...]


class Exhausted(Exception):
    """The budget of solver steps ran out. A step is one call, or one conflict within a call."""


def select(
    options: Mapping[str, Option],
    needs: Iterable[Need],
    exclusions: Iterable[tuple[str, str]] = (),
    prefer: Sequence[str] = (),
    steps: int = 20_000,
) -> Selected | Unsatisfiable | Tie:
    ordered = sorted(set(needs))
    with closing(_Formula(options, ordered, exclusions, steps)) as formula:
        if not formula.allows(()):
            # A dead end is the plainer cause, so it is preferred to a conflict.
            suspects: Sequence[Need | Limit] = formula.rules if formula.allows((), ordered) else ordered
            return Unsatisfiable(tuple(formula.minimal(list(suspects), [])))
        return _settle(formula, options, ordered, prefer)


def _settle(
    formula: "_Formula", options: Mapping[str, Option], needs: list[Need], prefer: Sequence[str]
) -> Selected | Tie:
    owned = defaultdict(list)
    for need in needs:
        owned[need.owner].append(need)
    place = {line: n for n, line in enumerate(dict.fromkeys(prefer))}
    cut: set[str] = set()
    level = owned[""]

    def turn(need: Need) -> int:
        return min(place.get(options[each].line, len(place)) for each in need.options)

    while level:
        added: list[str] = []
        for now in sorted(set(map(turn, level))):
            unmet = [need for need in level if turn(need) == now and cut.isdisjoint(need.options)]
            picks = [_best(formula, options, need, cut, place, trust=True) for need in unmet]
            if any(len(pick) != 1 for pick in picks) or not formula.allows([*cut, *(pick[0] for pick in picks)]):
                picks = [_best(formula, options, need, cut, place, trust=False) for need in unmet]
            if tied := next((pick for pick in picks if len(pick) > 1), None):
                return Tie(tuple(tied))
            chosen = sorted({pick[0] for pick in picks})
            if not formula.allows([*cut, *chosen]):
                return Tie(tuple(formula.rivals(chosen, cut)))
            cut.update(chosen)
            added += chosen
        level = [need for owner in sorted(added) for need in owned[owner]]
    return Selected(frozenset(cut))


def _best(
    formula: "_Formula", options: Mapping[str, Option], need: Need, cut: set[str], place: Mapping[str, int], trust: bool
) -> list[str]:
    """The options of the highest rank. With `trust`, each line's first choice is taken to fit, to be checked later."""

    def within_line(name: str) -> tuple[bool, bool, Version]:
        return not options[name].deprecated, not options[name].version.prerelease, options[name].version

    def across_lines(name: str) -> tuple[int, int, bool, bool]:
        option = options[name]
        return place.get(option.line, len(place)), -option.precedence, option.line != need.target, option.deprecated

    lines = defaultdict(list)
    for name in sorted(sorted(need.options), key=within_line, reverse=True):
        lines[options[name].line].append(name)
    if trust:  # Another line's older version may outrank, so only a single line is taken on trust.
        return [names[0] for names in lines.values()]
    fitting = [next((name for name in names if formula.allows([*cut, name])), "") for names in lines.values()]
    top = min(map(across_lines, filter(None, fitting)))
    return sorted(name for name in fitting if name and across_lines(name) == top)


class _Formula:
    """One variable for each option, and one that switches each rule on. Cycles are ruled out as they are met."""

    def __init__(
        self, options: Mapping[str, Option], needs: list[Need], exclusions: Iterable[tuple[str, str]], steps: int
    ) -> None:
        self._steps, self._solver, self._names = steps, Solver(name="minisat22"), sorted(options)
        number = self._number = {name: n for n, name in enumerate(self._names, 1)}
        lines = defaultdict(list)
        for name in self._names:
            lines[options[name].line].append(number[name])
        limits = [Limit("one-version", (line,)) for line, versions in sorted(lines.items()) if len(versions) > 1]
        limits += [Limit("exclusion", pair) for pair in sorted({tuple(sorted(pair)) for pair in exclusions})]
        self.rules: list[Need | Limit] = [*needs, *limits, Limit("no-cycle")]
        self._switch = {rule: n for n, rule in enumerate(self.rules, len(number) + 1)}
        self._owned = defaultdict(list)
        self._model: set[str] | None = None
        top = len(number) + len(self.rules)
        for rule, switch in self._switch.items():
            clauses = []
            if isinstance(rule, Need):
                self._owned[rule.owner].append(rule)
                clauses = [[*([-number[rule.owner]] if rule.owner else []), *(number[each] for each in rule.options)]]
            elif rule.kind == "exclusion":
                clauses = [[-number[name] for name in rule.names]]
            elif rule.kind == "one-version":
                encoding = CardEnc.atmost(lines[rule.names[0]], 1, top_id=top)
                clauses, top = encoding.clauses, max(top, encoding.nv)
            self._solver.append_formula([[-switch, *clause] for clause in clauses])

    def close(self) -> None:
        self._solver.delete()

    def allows(self, chosen: Iterable[str], rules: Sequence[Need | Limit] | None = None) -> bool:
        """Whether some cut holds all that is chosen and obeys the rules, by default all of them."""
        chosen = sorted(chosen)
        if rules is None and self._model is not None and self._model.issuperset(chosen):
            return True
        active = self.rules if rules is None else rules
        assumptions = [*map(self._switch.__getitem__, active), *map(self._number.__getitem__, chosen)]
        while self._solve(assumptions):
            model = {self._names[n - 1] for n in self._solver.get_model()[: len(self._names)] if n > 0}
            if not self._rule_out_cycle(model, self._switch.keys() if rules is None else set(rules)):
                self._model = model if rules is None else self._model
                return True
        return False

    def _solve(self, assumptions: list[int]) -> bool:
        before = self._solver.accum_stats()["conflicts"]
        if self._steps < 1:
            raise Exhausted
        self._solver.conf_budget(self._steps)
        answer = self._solver.solve_limited(assumptions)
        self._steps -= 1 + self._solver.accum_stats()["conflicts"] - before
        if answer is None:
            raise Exhausted
        return bool(answer)

    def _rule_out_cycle(self, model: set[str], active: Container[Need | Limit]) -> bool:
        if Limit("no-cycle") not in active:
            return False
        edges = {
            name: {
                to: need
                for need in self._owned[name]
                if need in active and not need.iterative
                for to in need.options
                if to in model
            }
            for name in sorted(model)
        }
        try:
            TopologicalSorter(edges).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            rules = [Limit("no-cycle"), *(edges[name][to] for name, to in pairwise(cycle))]
            self._solver.add_clause(
                [-n for n in (*map(self._switch.__getitem__, rules), *map(self._number.__getitem__, cycle[1:]))]
            )
            return True
        return False

    def minimal(self, suspects: list[Need | Limit], given: list[Need | Limit]) -> list[Need | Limit]:
        """The first minimal set of suspects that, with what is given, cannot be met (QuickXplain)."""
        if given and not self.allows((), given):
            return []
        if len(suspects) == 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        later = self.minimal(second, given + first)
        return self.minimal(first, given + later) + later

    def rivals(self, chosen: list[str], cut: set[str]) -> list[str]:
        """Options that are each the best for a need, and cannot all be had."""
        for name in list(chosen):
            if not self.allows([*cut, *(rest := [other for other in chosen if other != name])]):
                chosen = rest
        return chosen
