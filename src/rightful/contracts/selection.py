"""Select: the best cut among verified candidates, by a SAT solver. The result never depends on the order of the input.

A cut is valid if it meets every need of the task and of its own members, has one version of a line at most, holds
no two artifacts that exclude each other, and has no cycle. Needs are settled level by level from the task, each with
the best option for which a valid cut still exists. A need with several best options waits for the others of its
level. If it still has several, or if the best options of two needs exclude each other, the result is a tie.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pysat.card import CardEnc
from pysat.solvers import Solver
from semver import Version


class Option(NamedTuple):
    line: str
    version: Version
    precedence: int = 0
    deprecated: bool = False

    def rank(self) -> tuple[bool, bool, Version]:
        """Its place within its line: the higher, the better."""
        return not self.deprecated, not self.version.prerelease, self.version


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
            return Unsatisfiable(formula.core())
        return _Settling(formula, options, prefer).settle(ordered)


class _Settling:
    """The cut, as it grows level by level. A valid cut that holds it always exists."""

    def __init__(self, formula: "_Formula", options: Mapping[str, Option], prefer: Sequence[str]) -> None:
        self._formula, self._options = formula, options
        self._places = {line: n for n, line in enumerate(dict.fromkeys(prefer))}
        self._cut: set[str] = set()
        self._left: dict[str, set[str]] = {}

    def settle(self, needs: list[Need]) -> Selected | Tie:
        owned = defaultdict(list)
        for need in needs:
            owned[need.owner].append(need)
        level = owned[""]
        while level:
            added, turns = [], defaultdict(list)
            for need in level:
                turns[min(map(self._place, need.options))].append(need)
                self._narrow(need)
            for _, waiting in sorted(turns.items()):
                while waiting := [need for need in waiting if self._cut.isdisjoint(need.options)]:
                    picks = self._picks(waiting)
                    chosen = sorted({pick[0] for pick in picks if len(pick) == 1})
                    if not chosen:
                        return Tie(tuple(picks[0]))
                    if not self._fit(chosen):
                        return Tie(tuple(self._formula.rivals(chosen, self._cut)))
                    self._cut.update(chosen)
                    added += chosen
            level = [need for owner in sorted(added) for need in owned[owner]]
        return Selected(frozenset(self._cut))

    def _place(self, name: str) -> int:
        return self._places.get(self._options[name].line, len(self._places))

    def _fit(self, names: Iterable[str]) -> bool:
        return self._formula.allows([*self._cut, *names])

    def _narrow(self, need: Need) -> None:
        """A need that only one line meets rules out that line's other versions, with no call to the solver."""
        line, *others = {self._options[name].line for name in need.options}
        if not others:
            self._left.setdefault(line, set(need.options)).intersection_update(need.options)

    def _ranked(self, need: Need) -> list[list[str]]:
        """The options of each line, best first."""
        lines = defaultdict(list)
        for name in sorted(sorted(need.options), key=lambda name: self._options[name].rank(), reverse=True):
            line = self._options[name].line
            if line not in self._left or name in self._left[line]:
                lines[line].append(name)
        return list(lines.values())

    def _picks(self, needs: list[Need]) -> list[list[str]]:
        """Each need's best options. Mostly they are the first choices, which one call confirms for many needs."""
        if len(needs) == 1:
            return [self._best(needs[0])]
        firsts = [[names[0] for names in self._ranked(need)] for need in needs]
        if all(len(names) == 1 for names in firsts) and self._fit(names[0] for names in firsts):
            return firsts
        return self._picks(needs[: len(needs) // 2]) + self._picks(needs[len(needs) // 2 :])

    def _best(self, need: Need) -> list[str]:
        def across_lines(name: str) -> tuple[int, int, bool, bool, bool]:
            line, version, precedence, deprecated = self._options[name]
            return self._place(name), -precedence, line != need.target, deprecated, bool(version.prerelease)

        fitting = [next((name for name in names if self._fit([name])), "") for names in self._ranked(need)]
        top = min(map(across_lines, filter(None, fitting)))
        return sorted(name for name in fitting if name and across_lines(name) == top)


def _cycle(edges: Mapping[Any, Iterable[Any]]) -> list[Any]:
    """A path that ends where it starts, if there is one."""
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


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
        rules: list[Need | Limit] = [*needs, *limits, Limit("no-cycle")]
        self._rules = dict(enumerate(rules, len(number) + 1))
        self._needs = list(self._rules)[: len(needs)]
        self._no_cycle = top = len(number) + len(rules)
        self._descents: dict[str, list[tuple[int, tuple[str, ...]]]] = defaultdict(list)
        self._model: set[str] | None = None
        any_of: dict[tuple[str, ...], int] = {}  # Needs with the same options share one clause.
        for switch, rule in self._rules.items():
            clauses = []
            if isinstance(rule, Need):
                if not rule.iterative:
                    self._descents[rule.owner].append((switch, rule.options))
                if rule.options not in any_of:
                    any_of[rule.options] = top = top + 1
                    self._solver.add_clause([-top, *(number[each] for each in rule.options)])
                clauses = [[*([-number[rule.owner]] if rule.owner else []), any_of[rule.options]]]
            elif rule.kind == "exclusion":
                clauses = [[-number[name] for name in rule.names]]
            elif rule.kind == "one-version":
                encoding = CardEnc.atmost(lines[rule.names[0]], 1, top_id=top)
                clauses, top = encoding.clauses, max(top, encoding.nv)
            self._solver.append_formula([[-switch, *clause] for clause in clauses])
        self._top = top
        owned = {name: [any_of[ends] for _, ends in each] for name, each in self._descents.items()}
        self._cyclic = bool(_cycle(dict([*owned.items(), *((n, list(ends)) for ends, n in any_of.items())])))
        self._links: dict[tuple[tuple[str, ...], tuple[str, ...]], int] = {}

    def close(self) -> None:
        self._solver.delete()

    def allows(self, chosen: Iterable[str], switches: list[int] | None = None) -> bool:
        """Whether some cut holds all that is chosen and obeys the rules that are switched on, by default all."""
        chosen = sorted(chosen)
        if switches is None and self._model is not None and self._model.issuperset(chosen):
            return True
        active = self._rules if switches is None else dict.fromkeys(switches)
        assumptions = [*active, *map(self._number.__getitem__, chosen)]
        while self._solve(assumptions):
            model = {self._names[n - 1] for n in self._solver.get_model()[: len(self._names)] if n > 0}
            if not (self._cyclic and self._no_cycle in active and self._rule_out_cycle(model, active)):
                self._model = model if switches is None else self._model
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

    def _rule_out_cycle(self, model: set[str], active: Container[int]) -> bool:
        """With it go all the cycles through the same ranges, of which there can be exponentially many."""
        edges = {
            name: {to: ends for switch, ends in self._descents[name] if switch in active for to in ends if to in model}
            for name in sorted(model)
        }
        if hops := [edges[name][to] for name, to in pairwise(_cycle(edges))]:
            links = [self._link(*pair) for pair in pairwise([*hops, hops[0]])]
            self._solver.add_clause([-n for n in (self._no_cycle, *links)])
        return bool(hops)

    def _link(self, starts: tuple[str, ...], ends: tuple[str, ...]) -> int:
        """A variable that is true if the cut holds one of `starts` with a need whose options are `ends`."""
        if (starts, ends) not in self._links:
            self._links[starts, ends] = self._top = self._top + 1
            for name in starts:
                for switch in (switch for switch, options in self._descents[name] if options == ends):
                    self._solver.add_clause([-self._number[name], -switch, self._top])
        return self._links[starts, ends]

    def core(self) -> tuple[Need | Limit, ...]:
        """A dead end is the plainer cause, so it is preferred to a conflict."""
        suspects = list(self._rules) if self.allows((), self._needs) else self._needs
        return tuple(self._rules[switch] for switch in self._minimal(suspects, []))

    def _minimal(self, suspects: list[int], given: list[int]) -> list[int]:
        """The first minimal set of suspects that, with what is given, cannot be met (QuickXplain)."""
        if given and not self.allows((), given):
            return []
        if len(suspects) == 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        later = self._minimal(second, given + first)
        return self._minimal(first, given + later) + later

    def rivals(self, chosen: list[str], cut: set[str]) -> list[str]:
        """Options that are each the best for a need, and cannot all be had."""
        for name in list(chosen):
            if not self.allows([*cut, *(rest := [other for other in chosen if other != name])]):
                chosen = rest
        return chosen
