"""The rules of a valid cut, as a formula for a SAT solver.

A cut is valid if it meets every need of the task and of its own members, has at most one version of a line, holds
no two artifacts that exclude each other, and has no cycle.

The solver's work counts towards a task's bound on steps, and so can decide a resolution's state. To change the
numbering of the variables, or the order of the clauses or of the calls, is therefore to change the module's revision.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

from pysat.card import CardEnc
from pysat.solvers import Solver

TASK = ""
"""The owner of the task's own needs."""

Options: TypeAlias = tuple[str, ...]
"""The references of the verified versions that would meet a need."""


class Need(NamedTuple):
    """A mandatory edge. If its owner is in the cut, one of its options must be."""

    owner: str
    relation: str
    target: str
    versions: str
    options: Options
    iterative: bool = False
    """Whether it may close a cycle."""


class Limit(NamedTuple):
    """Something that a valid cut may not hold: both of two versions, two versions of a line, or a cycle."""

    kind: Literal["exclusion", "one-version", "no-cycle"]
    names: tuple[str, ...] = ()


Rule: TypeAlias = Need | Limit


class Exhausted(Exception):
    """The budget of solver steps ran out. A step is one call, or one conflict within a call."""


class Formula:
    """Answers whether a valid cut exists that holds some versions.

    Each version has a variable, which is true if it is in the cut. Each rule has one too, its *switch*, so that the
    solver can be asked about only some of the rules. Cycles are ruled out one by one, as the solver proposes them.
    """

    def __init__(
        self, *, line_of: Mapping[str, str], needs: list[Need], exclusions: Iterable[tuple[str, str]], steps: int
    ) -> None:
        """Encode the rules. `line_of` gives the line of every version that there is to choose from."""
        self._solver = Solver(name="minisat22")
        self._steps_left = steps
        self._references = sorted(line_of)
        self._variable_of = {reference: number for number, reference in enumerate(self._references, start=1)}
        self._variables_by_line: dict[str, list[int]] = defaultdict(list)
        for reference in self._references:
            self._variables_by_line[line_of[reference]].append(self._variable_of[reference])

        rules: list[Rule] = [*needs, *self._limits(exclusions)]
        self._rule_of = dict(enumerate(rules, start=len(self._references) + 1))
        """The rules, by their switches."""
        self._need_switches = list(self._rule_of)[: len(needs)]
        self._no_cycle_switch = len(self._references) + len(rules)
        self._last_variable = self._no_cycle_switch

        self._any_of: dict[Options, int] = {}
        """For each set of options, the variable which requires that one of them is in the cut."""
        self._acyclic_needs: dict[str, list[tuple[int, Options]]] = defaultdict(list)
        """For each owner, the switch and the options of each need that may not close a cycle."""
        self._links: dict[tuple[Options, Options], int] = {}
        self._valid_cut: set[str] | None = None
        """The last cut that was found to obey all the rules."""

        for switch, rule in self._rule_of.items():
            self._encode(switch, rule)
        self._may_have_cycle = self._needs_form_cycle()

    def close(self) -> None:
        """Free the solver."""
        self._solver.delete()

    # Encoding

    def _limits(self, exclusions: Iterable[tuple[str, str]]) -> list[Limit]:
        limits = []
        for line, variables in sorted(self._variables_by_line.items()):
            if len(variables) > 1:
                limits.append(Limit("one-version", (line,)))
        for pair in sorted({tuple(sorted(pair)) for pair in exclusions}):
            limits.append(Limit("exclusion", pair))
        limits.append(Limit("no-cycle"))
        return limits

    def _new_variable(self) -> int:
        self._last_variable += 1
        return self._last_variable

    def _encode(self, switch: int, rule: Rule) -> None:
        """Add the clauses of a rule, each of which holds only if the rule's switch is on."""
        if isinstance(rule, Need):
            self._encode_need(switch, rule)
        elif rule.kind == "exclusion":
            not_both = [-self._variable_of[reference] for reference in rule.names]
            self._solver.add_clause([-switch, *not_both])
        elif rule.kind == "one-version":
            at_most_one = CardEnc.atmost(self._variables_by_line[rule.names[0]], 1, top_id=self._last_variable)
            self._last_variable = max(self._last_variable, at_most_one.nv)
            self._solver.append_formula([[-switch, *clause] for clause in at_most_one.clauses])

    def _encode_need(self, switch: int, need: Need) -> None:
        if not need.iterative:
            self._acyclic_needs[need.owner].append((switch, need.options))
        # Needs with the same options share one long clause.
        if need.options not in self._any_of:
            self._any_of[need.options] = self._new_variable()
            options = [self._variable_of[reference] for reference in need.options]
            self._solver.add_clause([-self._any_of[need.options], *options])
        clause = [-switch]
        if need.owner != TASK:
            clause.append(-self._variable_of[need.owner])
        self._solver.add_clause([*clause, self._any_of[need.options]])

    def _needs_form_cycle(self) -> bool:
        """Say whether there is a cycle among all the versions together. If not, no cut needs to be searched for one."""
        # The graph goes from an owner, through a node for a set of options, to each of those. That keeps it small.
        graph: dict[str | int, Iterable[str | int]] = {}
        for owner, needs in self._acyclic_needs.items():
            graph[owner] = [self._any_of[options] for _, options in needs]
        for options, variable in self._any_of.items():
            graph[variable] = options
        return bool(_find_cycle(graph))

    # Solving

    def allows(self, chosen: Iterable[str]) -> bool:
        """Say whether some valid cut holds all of these versions."""
        chosen = sorted(chosen)
        if self._valid_cut is not None and self._valid_cut.issuperset(chosen):
            return True
        cut = self._find_cut(chosen, self._rule_of)
        if cut is None:
            return False
        self._valid_cut = cut
        return True

    def _can_obey(self, switches: list[int]) -> bool:
        """Say whether some cut obeys these rules, whatever it does about the others."""
        return self._find_cut([], dict.fromkeys(switches)) is not None

    def _find_cut(self, chosen: list[str], switched_on: Mapping[int, object]) -> set[str] | None:
        """Find a cut that holds the chosen versions and obeys the rules whose switches are the keys given."""
        assumptions = [*switched_on, *(self._variable_of[reference] for reference in chosen)]
        must_check_cycles = self._may_have_cycle and self._no_cycle_switch in switched_on
        while self._solve(assumptions):
            literals = self._solver.get_model()[: len(self._references)]
            cut = {self._references[literal - 1] for literal in literals if literal > 0}
            cycle = self._cycle_in(cut, switched_on) if must_check_cycles else []
            if not cycle:
                return cut
            self._rule_out(cycle)
        return None

    def _solve(self, assumptions: list[int]) -> bool:
        """Call the solver once, and charge its work to the budget. Raise Exhausted if that runs out."""
        if self._steps_left < 1:
            raise Exhausted
        conflicts_before = self._solver.accum_stats()["conflicts"]
        self._solver.conf_budget(self._steps_left)
        is_satisfiable = self._solver.solve_limited(assumptions)
        conflicts = self._solver.accum_stats()["conflicts"] - conflicts_before
        self._steps_left -= 1 + conflicts
        if is_satisfiable is None:
            raise Exhausted
        return bool(is_satisfiable)

    # Cycles

    def _cycle_in(self, cut: set[str], switched_on: Container[int]) -> list[Options]:
        """Find a cycle in a cut, and return the options of each need along it. With no cycle, the list is empty."""
        edges: dict[str, dict[str, Options]] = {}
        for owner in sorted(cut):
            edges[owner] = {}
            for switch, options in self._acyclic_needs[owner]:
                if switch in switched_on:
                    edges[owner].update({target: options for target in options if target in cut})
        return [edges[owner][target] for owner, target in pairwise(_find_cycle(edges))]

    def _rule_out(self, cycle: list[Options]) -> None:
        """Forbid every cycle through these sets of options at once, as there can be exponentially many."""
        links = [self._link(owners, options) for owners, options in pairwise([*cycle, cycle[0]])]
        self._solver.add_clause([-self._no_cycle_switch, *(-link for link in links)])

    def _link(self, owners: Options, options: Options) -> int:
        """Return a variable that is true if the cut holds one of the owners, and that has a need with these options."""
        if (owners, options) in self._links:
            return self._links[owners, options]
        link = self._new_variable()
        self._links[owners, options] = link
        for owner in owners:
            for switch, needed in self._acyclic_needs[owner]:
                if needed == options:
                    self._solver.add_clause([-self._variable_of[owner], -switch, link])
        return link

    # Explaining a failure

    def unsatisfiable_core(self) -> tuple[Rule, ...]:
        """Find rules that cannot all hold, but could without any one of them. There must be no valid cut."""
        # A need that nothing meets is a plainer cause than a conflict, so the needs alone are tried first.
        suspects = self._need_switches
        if self._can_obey(suspects):
            suspects = list(self._rule_of)
        return tuple(self._rule_of[switch] for switch in self._minimal_conflict(suspects, given=[]))

    def _minimal_conflict(self, suspects: list[int], *, given: list[int]) -> list[int]:
        """Find the first minimal set of suspects that cannot hold together with what is given (QuickXplain)."""
        if given and not self._can_obey(given):
            return []
        if len(suspects) == 1:
            return suspects
        middle = len(suspects) // 2
        from_second_half = self._minimal_conflict(suspects[middle:], given=given + suspects[:middle])
        from_first_half = self._minimal_conflict(suspects[:middle], given=given + from_second_half)
        return from_first_half + from_second_half


def _find_cycle(graph: Mapping[Any, Iterable[Any]]) -> list[Any]:
    """Find a path that ends where it starts. With no such path, the list is empty."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        # The sorter takes each edge to point at a predecessor, so it reports the path backwards.
        return list(reversed(error.args[1]))
    return []
