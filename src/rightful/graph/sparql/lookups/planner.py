"""Orders a rule's patterns so that each is looked up from a term that is known, and refuses a rule where none is.

The solver passes what it has found into each later pattern, whereas SPARQL works from the inside out. The two differ
only where a variable may be unbound, or is hidden from a pair of braces. Authors seldom mean either, and both are
refused here.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from rightful.core.errors import suggest_if_close
from rightful.graph.sparql.lookups.patterns import (
    UNNAMED,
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
    variables_in,
)


@dataclass(frozen=True)
class _Scope:
    """The variables at one place in a rule.

    Attributes:
        bound: Those that are sure to have a value when the solver gets there.
        perhaps: Those that may or may not have one.
        visible: Those that SPARQL lets this place see, and that are sure to have a value.
        perhaps_visible: Those that it may see, and that may or may not have one.
        given: Those that every group sees: the inputs, and inside an EXISTS all that was visible outside it.
    """

    bound: frozenset[str]
    perhaps: frozenset[str]
    visible: frozenset[str]
    perhaps_visible: frozenset[str]
    given: frozenset[str]

    @classmethod
    def starting_with(cls, given: frozenset[str], perhaps: frozenset[str] = frozenset()) -> "_Scope":
        return cls(bound=given, perhaps=perhaps, visible=given, perhaps_visible=frozenset(), given=given)

    def inside_braces(self) -> "_Scope":
        return replace(self, visible=self.given, perhaps_visible=frozenset())

    def binding(self, sure: Iterable[str], perhaps: Iterable[str] = ()) -> "_Scope":
        sure = frozenset(sure)
        perhaps = frozenset(perhaps)
        return replace(
            self,
            bound=self.bound | sure,
            perhaps=(self.perhaps | perhaps) - self.bound - sure,
            visible=self.visible | sure,
            perhaps_visible=(self.perhaps_visible | perhaps) - self.visible - sure,
        )

    def require_seen(self, variables: frozenset[str], place: str) -> None:
        """Refuse a variable whose value the solver would pass to a place from which SPARQL hides it."""
        outside = (self.bound - self.visible) | (self.perhaps - self.perhaps_visible)
        for variable in sorted(variables & outside):
            raise ValueError(
                f"{place} cannot see {_shown(variable)}, which gets its value outside the braces around it. "
                "Move it out of them, or repeat inside them the pattern that gives the value."
            )

    def require_sure(self, variables: frozenset[str], text: str) -> None:
        """Refuse a pattern on a variable that may be unbound."""
        for variable in sorted(variables & self.perhaps):
            raise ValueError(
                f"in `{text}`, {_shown(variable)} may have no value, and would then match everything. "
                "Put this pattern inside the OPTIONAL or the UNION that gives the value."
            )


def plan(rule: Expression, *, inputs: frozenset[str], can_list: Callable[[str], bool]) -> Expression:
    """Give a rule with its patterns in the order in which they are to be matched.

    Args:
        rule: The rule, as it was parsed.
        inputs: The variables that have values from the start.
        can_list: Says whether all the triples of a property can be listed, because they are few and at hand.

    Raises:
        ValueError: No order will do. The message says why.
    """
    return _Planner(can_list).expression(rule, _Scope.starting_with(inputs))


class _Planner:
    def __init__(self, can_list: Callable[[str], bool]) -> None:
        self._can_list = can_list

    def expression(self, expression: Expression, scope: _Scope) -> Expression:
        scope.require_seen(variables_in(expression), f"`{expression.text}`")
        known = scope.visible | scope.perhaps_visible
        for variable in expression.variables:
            if variable not in known:
                hint = suggest_if_close(variable, [name for name in sorted(known) if not name.startswith(UNNAMED)])
                raise ValueError(f"`{expression.text}` reads {variable}, to which nothing there gives a value.{hint}")
        inner = _Scope.starting_with(scope.visible, perhaps=scope.perhaps_visible)
        tests = tuple((variable, self._group(group, inner)[0]) for variable, group in expression.tests)
        return replace(expression, tests=tests)

    def _group(self, group: Group, outside: _Scope, *, filters_see_outside: bool = False) -> tuple[Group, _Scope]:
        """Plan a group, and give the scope at its end."""
        scope = outside.inside_braces()
        planned: list[Element] = []
        joined: list[Triple | Union | Values] = []
        for element in group.elements:
            if isinstance(element, Triple | Union | Values):
                joined.append(element)
                continue
            scope = self._join(joined, scope, into=planned)
            joined = []
            assert not isinstance(element, Join), "a rule is planned once"
            step, scope = self._in_place(element, scope)
            planned.append(step)
        scope = self._join(joined, scope, into=planned)

        for_filters = scope
        if filters_see_outside:
            for_filters = scope.binding(outside.visible, perhaps=outside.perhaps_visible)
        filters = tuple(self.expression(condition, for_filters) for condition in group.filters)
        return Group(tuple(planned), filters), scope

    def _in_place(self, element: Optional | Minus | Bind, scope: _Scope) -> tuple[Element, _Scope]:
        """Plan an element whose meaning depends on what stands before it."""
        if isinstance(element, Bind):
            if element.variable in scope.bound | scope.perhaps:
                raise ValueError(f"BIND gives a value to {element.variable}, which has one already. Use another name.")
            expression = self.expression(element.expression, scope)
            return Bind(expression, element.variable), scope.binding([element.variable])
        if isinstance(element, Optional):
            scope.require_seen(variables_in(element), "an OPTIONAL")
            group, end = self._group(element.group, scope, filters_see_outside=True)
            return Optional(group), scope.binding((), perhaps=end.visible | end.perhaps_visible)

        scope.require_seen(variables_in(element), "a MINUS")
        group, end = self._group(element.group, scope)
        if not _matched_variables(group) & scope.visible:
            raise ValueError(
                "a MINUS shares no variable with what stands before it, so it would remove nothing. "
                "Put it after the patterns that it narrows, or use FILTER NOT EXISTS."
            )
        return Minus(group), scope

    def _join(self, elements: Sequence[Triple | Union | Values], scope: _Scope, *, into: list[Element]) -> _Scope:
        """Order elements that SPARQL joins. What a variable leads to comes before what only a constant does."""
        triples = [element for element in elements if isinstance(element, Triple)]
        blocks = [element for element in elements if not isinstance(element, Triple)]
        while triples or blocks:
            reached = self._reached(triples, scope.bound, from_constants=False)
            block = None
            if not reached:
                block = _promising(blocks, scope.bound)
            if not reached and not block:
                reached = self._reached(triples, scope.bound, from_constants=True)
            if reached:
                for triple in reached:
                    scope.require_sure(variables_in(triple), triple.text)
                into.append(Join(tuple(reached)))
                triples = [triple for triple in triples if triple not in reached]
                scope = scope.binding(variables_in(into[-1]))
                continue
            if not blocks:
                raise _unreachable(triples[0], scope)
            block = block or blocks[0]
            blocks.remove(block)
            step, scope = self._block(block, scope)
            into.append(step)
        return scope

    def _reached(self, triples: Sequence[Triple], bound: frozenset[str], *, from_constants: bool) -> list[Triple]:
        """List the triples that lookups lead to, one from another."""
        reached: list[Triple] = []
        known = set(bound)
        is_growing = True
        while is_growing:
            is_growing = False
            for triple in triples:
                ends = (triple.subject, triple.object)
                is_next = not known.isdisjoint(ends) or (from_constants and self._starts_by_itself(triple))
                if is_next and triple not in reached:
                    reached.append(triple)
                    known.update(variables_in(triple))
                    is_growing = True
        return reached

    def _starts_by_itself(self, triple: Triple) -> bool:
        if not (is_variable(triple.subject) and is_variable(triple.object)):
            return True
        return isinstance(triple.verb, str) and self._can_list(triple.verb)

    def _block(self, block: Union | Values, scope: _Scope) -> tuple[Element, _Scope]:
        if isinstance(block, Values):
            scope.require_sure(variables_in(block), block.text)
            return block, scope.binding(block.variables)
        planned = [self._group(branch, scope) for branch in block.branches]
        sure = frozenset.intersection(*(end.visible for _, end in planned))
        perhaps = frozenset[str]().union(*(end.visible | end.perhaps_visible for _, end in planned))
        return Union(tuple(group for group, _ in planned)), scope.binding(sure, perhaps=perhaps)


def _promising(blocks: Sequence[Union | Values], bound: frozenset[str]) -> Union | Values | None:
    """Choose the block to match next: a union whose every branch has a bound variable, or else some VALUES."""
    for block in blocks:
        if isinstance(block, Union) and all(variables_in(branch) & bound for branch in block.branches):
            return block
    return next((block for block in blocks if isinstance(block, Values)), None)


def _matched_variables(group: Group) -> frozenset[str]:
    """Give the variables that every solution of a planned group takes from a triple or from VALUES."""
    matched: frozenset[str] = frozenset()
    for element in group.elements:
        if isinstance(element, Join | Values):
            matched |= variables_in(element)
        elif isinstance(element, Union):
            matched |= frozenset.intersection(*map(_matched_variables, element.branches))
    return matched


def _unreachable(triple: Triple, scope: _Scope) -> ValueError:
    scope.require_sure(variables_in(triple), triple.text)
    known = [name for name in sorted(scope.bound) if not name.startswith(UNNAMED)]
    hint = suggest_if_close(triple.subject, known) or suggest_if_close(triple.object, known)
    return ValueError(
        f"nothing leads to `{triple.text}`, so a whole load would have to be searched. "
        f"Its subject or its object must be an input, a constant, or a variable of a pattern that has one.{hint}"
    )


def _shown(variable: str) -> str:
    return variable.removeprefix(UNNAMED)
