"""Select: picks the best valid cut among verified versions. The result never depends on the order of the input.

Needs are settled level by level from the task, each with the best option for which a valid cut still exists. A need
with several best options waits for the others of its level. If it still has several, or if the best options of two
needs exclude each other, the result is a tie.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from semver import Version

from rightful.contracts.resolver.formula import TASK, Formula, Need, Rule


class Option(NamedTuple):
    """What the ranking needs to know of a verified version."""

    line: str
    version: Version
    precedence: int = 0
    deprecated: bool = False

    def rank(self) -> tuple[bool, bool, Version]:
        """Return a key that orders the versions of one line. The higher is the better."""
        return not self.deprecated, not self.version.prerelease, self.version


class _RankAcrossLines(NamedTuple):
    """A key that orders the options of different lines. The lower is the better."""

    preference: int
    negated_precedence: int
    is_stand_in: bool
    is_deprecated: bool
    is_prerelease: bool


@dataclass(frozen=True)
class Selected:
    """There is one best cut."""

    cut: frozenset[str]


@dataclass(frozen=True)
class Unsatisfiable:
    """There is no valid cut. The rules of `core` cannot all hold, but could without any one of them."""

    core: tuple[Rule, ...]


@dataclass(frozen=True)
class Tie:
    """There are valid cuts, and nothing ranks these versions against each other."""

    references: tuple[str, ...]


Selection: TypeAlias = Selected | Unsatisfiable | Tie


def select(
    options: Mapping[str, Option],
    needs: Iterable[Need],
    exclusions: Iterable[tuple[str, str]] = (),
    prefer: Sequence[str] = (),
    steps: int = 20_000,
) -> Selection:
    """Pick the best cut.

    Args:
        options: The verified versions, by reference.
        needs: The mandatory edges of the task and of those versions.
        exclusions: The pairs of versions that cannot both be selected.
        prefer: Lines to rank and settle first, in order.
        steps: The budget for the solver.

    Raises:
        Exhausted: The budget ran out.
    """
    ordered_needs = sorted(set(needs))
    line_of = {reference: option.line for reference, option in options.items()}
    with closing(Formula(line_of=line_of, needs=ordered_needs, exclusions=exclusions, steps=steps)) as formula:
        if not formula.allows(()):
            return Unsatisfiable(formula.unsatisfiable_core())
        return _GrowingCut(formula, options=options, prefer=prefer).settle(ordered_needs)


class _GrowingCut:
    """The versions that have been picked so far. Some valid cut always holds them all."""

    def __init__(self, formula: Formula, *, options: Mapping[str, Option], prefer: Sequence[str]) -> None:
        self._formula = formula
        self._options = options
        self._preference_of_line = {line: position for position, line in enumerate(dict.fromkeys(prefer))}
        self._cut: set[str] = set()
        self._still_possible: dict[str, set[str]] = {}
        """For some lines, the only versions that the needs so far leave open."""

    def settle(self, needs: list[Need]) -> Selected | Tie:
        """Settle the task's needs, then those of what was picked for them, and so on."""
        needs_by_owner = defaultdict(list)
        for need in needs:
            needs_by_owner[need.owner].append(need)
        level = needs_by_owner[TASK]
        while level:
            before = set(self._cut)
            if tie := self._settle_level(level):
                return tie
            level = []
            for owner in sorted(self._cut - before):
                level += needs_by_owner[owner]
        return Selected(frozenset(self._cut))

    def _settle_level(self, level: list[Need]) -> Tie | None:
        """Meet the needs of one level. Those with an option that the task prefers go first."""
        needs_by_preference = defaultdict(list)
        for need in level:
            preference = min(self._preference(reference) for reference in need.options)
            needs_by_preference[preference].append(need)
            self._narrow_line(need)
        for preference in sorted(needs_by_preference):
            if tie := self._settle_together(needs_by_preference[preference]):
                return tie
        return None

    def _settle_together(self, needs: list[Need]) -> Tie | None:
        """Meet needs of equal standing. Each round adds the options that are clearly the best for some need."""
        unmet = self._unmet(needs)
        while unmet:
            best_options = self._best_options_of_each(unmet)
            clear_winners = sorted({best[0] for best in best_options if len(best) == 1})
            if not clear_winners:
                return Tie(tuple(best_options[0]))
            if not self._can_add(clear_winners):
                return Tie(tuple(self._rivals_among(clear_winners)))
            self._cut.update(clear_winners)
            unmet = self._unmet(unmet)
        return None

    def _unmet(self, needs: list[Need]) -> list[Need]:
        return [need for need in needs if self._cut.isdisjoint(need.options)]

    def _preference(self, reference: str) -> int:
        """Return the position of a version's line under `prefer`. All other lines come equal last."""
        return self._preference_of_line.get(self._options[reference].line, len(self._preference_of_line))

    def _can_add(self, references: Iterable[str]) -> bool:
        return self._formula.allows([*self._cut, *references])

    def _rivals_among(self, references: list[str]) -> list[str]:
        """Reduce versions that cannot all be added to a set from which none can be spared."""
        rivals = references
        for reference in references:
            others = [rival for rival in rivals if rival != reference]
            if not self._can_add(others):
                rivals = others
        return rivals

    def _narrow_line(self, need: Need) -> None:
        """If only one line meets a need, rule out its versions that do not. This spares calls to the solver."""
        lines = {self._options[reference].line for reference in need.options}
        if len(lines) == 1:
            possible = self._still_possible.setdefault(lines.pop(), set(need.options))
            possible.intersection_update(need.options)

    def _ranked_by_line(self, need: Need) -> list[list[str]]:
        """List a need's options that are still possible, in one list for each line, best first."""
        by_name = sorted(need.options)
        best_first = sorted(by_name, key=lambda reference: self._options[reference].rank(), reverse=True)
        by_line = defaultdict(list)
        for reference in best_first:
            line = self._options[reference].line
            if line not in self._still_possible or reference in self._still_possible[line]:
                by_line[line].append(reference)
        return list(by_line.values())

    def _best_options_of_each(self, needs: list[Need]) -> list[list[str]]:
        """Find the best options of each need.

        Mostly those are the first choices, which one call to the solver confirms for many needs. If it does not,
        each half of the needs is tried alone.
        """
        if len(needs) == 1:
            return [self._best_options(needs[0])]
        first_choices = []
        for need in needs:
            first_choices.append([ranked[0] for ranked in self._ranked_by_line(need)])
        is_one_line_each = all(len(choices) == 1 for choices in first_choices)
        if is_one_line_each and self._can_add(choices[0] for choices in first_choices):
            return first_choices
        middle = len(needs) // 2
        return self._best_options_of_each(needs[:middle]) + self._best_options_of_each(needs[middle:])

    def _best_options(self, need: Need) -> list[str]:
        """Take each line's best version that can be added, and return those of them that rank equal first."""
        ranks = {}
        for ranked in self._ranked_by_line(need):
            for reference in ranked:
                if self._can_add([reference]):
                    ranks[reference] = self._rank_across_lines(reference, need)
                    break
        best_rank = min(ranks.values())
        return sorted(reference for reference, rank in ranks.items() if rank == best_rank)

    def _rank_across_lines(self, reference: str, need: Need) -> _RankAcrossLines:
        option = self._options[reference]
        return _RankAcrossLines(
            preference=self._preference(reference),
            negated_precedence=-option.precedence,
            is_stand_in=option.line != need.target,
            is_deprecated=option.deprecated,
            is_prerelease=bool(option.version.prerelease),
        )
