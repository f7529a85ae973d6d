"""Whether a rule is true whenever it can be worked out, or never is.

A part that is compared with literals is tried with one value from each range that those mark off. Any other test is
tried as both true and false. Parts are taken to vary freely, so an answer is never wrong, though there may be none.
"""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from rightful.gate.authoring.lint.nodes import NOT_LITERAL, Comparison, Nodes, comparisons_in, literal_of
from rightful.gate.expressions import Expression
from rightful.gate.expressions.checks import free_names
from rightful.gate.expressions.spelling import canonical
from rightful.gate.schemas.outlines import Form, Outline, json_type_of

_MAX_TRIALS = 2000
_Relation = Callable[[Any, Any], bool]
_RELATIONS: dict[type[ast.cmpop], _Relation] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.NotEq: operator.ne,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_BOUNDS: dict[str, _Relation] = {
    "minimum": operator.ge,
    "exclusiveMinimum": operator.gt,
    "maximum": operator.le,
    "exclusiveMaximum": operator.lt,
}
_BOUNDS_ON_LENGTH = {"array": ("minItems", "maxItems"), "string": ("minLength", "maxLength")}


class _Open(Exception):
    """A trial has reached a part to which it has given no value yet."""

    def __init__(self, part: str, values: Sequence[Any]) -> None:
        self.part = part
        self.values = values


class _Unworkable(Exception):
    """With a trial's values, the rule cannot be worked out."""


def constant_value(rules: Sequence[Expression], names: Mapping[str, Outline]) -> bool | None:
    """Give True if some rules hold whenever they can be worked out, False if they never all hold, and else None."""
    trees = [rule.tree for rule in rules if rule.tree is not None]
    return _Search(ast.BoolOp(ast.And(), trees), Nodes(rules, names)).constant_value()


class _Search:
    """The search for values that make one test true, and for values that make it false."""

    def __init__(self, tree: ast.expr, nodes: Nodes) -> None:
        self._tree = tree
        self._nodes = nodes
        self._given: dict[str, Any] = {}
        self._literals: dict[str, list[Any]] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Compare):
                for left, _, right in comparisons_in(node):
                    self._note_literal(left, literal_of(right))
                    self._note_literal(right, literal_of(left))

    def _note_literal(self, part: ast.expr, literal: Any) -> None:
        if literal is not NOT_LITERAL:
            self._literals.setdefault(canonical(part), []).extend(literal if isinstance(literal, list) else [literal])

    def constant_value(self) -> bool | None:
        answers = set()
        trials: list[dict[str, Any]] = [{}]
        for _ in range(_MAX_TRIALS):
            if not trials:
                return True in answers
            self._given = trials.pop()
            try:
                answers.add(self._test(self._tree))
            except _Open as reached:
                trials += [{**self._given, reached.part: value} for value in reached.values]
            except _Unworkable:
                continue
            if len(answers) == 2:
                break
        return None

    def _chosen(self, part: str, values: Sequence[Any]) -> Any:
        if part not in self._given:
            raise _Open(part, values)
        return self._given[part]

    def _either(self, test: str) -> bool:
        return bool(self._chosen(f"whether {test}", [False, True]))

    def _test(self, node: ast.expr) -> bool:
        match node:
            case ast.BoolOp(op=ast.And()):
                return all(map(self._test, node.values))
            case ast.BoolOp():
                return any(map(self._test, node.values))
            case ast.UnaryOp(op=ast.Not()):
                return not self._test(node.operand)
            case ast.IfExp():
                return self._test(node.body if self._test(node.test) else node.orelse)
            case _ if not any(free_names(node)):
                evaluation = Expression(canonical(node)).test({})
                if evaluation.problem:
                    raise _Unworkable
                return bool(evaluation.value)
            case ast.Compare():
                return all(map(self._compare, comparisons_in(node)))
            case ast.Call(func=ast.Name(id="all" | "any" as name), args=[ast.GeneratorExp() | ast.ListComp() as items]):
                # There may be no items, so only the answer for none can be the answer for all.
                on_nothing = name == "all"
                if self._is_always(items.elt, on_nothing):
                    return on_nothing
        return self._either(canonical(node))

    def _is_always(self, test: ast.expr, answer: bool) -> bool:
        return _Search(test, self._nodes).constant_value() is answer

    def _compare(self, comparison: Comparison) -> bool:
        left, sign, right = comparison
        if isinstance(sign, ast.In | ast.NotIn):
            return self._is_in(left, right) == isinstance(sign, ast.In)
        relation = _RELATIONS[type(sign)]
        literals = [literal_of(left), literal_of(right)]
        if any(literal is not NOT_LITERAL and not isinstance(literal, list) for literal in literals):
            return _related(relation, self._value(left), self._value(right))
        first, second = canonical(left), canonical(right)
        if first == second:
            return relation(0, 0)
        # All that matters of two unknown values is which is the greater, or that neither is, as with two sets.
        order = self._chosen(f"the order of {sorted([first, second])}", [-1, 0, 1, float("nan")])
        return relation(order, 0) if first < second else relation(0, order)

    def _is_in(self, item: ast.expr, container: ast.expr) -> bool:
        choices = literal_of(container)
        if isinstance(choices, list):
            value = self._value(item)
            return sum(_related(operator.eq, value, choice) for choice in choices) > 0
        member = literal_of(item)
        outline = self._nodes.outline_of(container)
        if isinstance(member, str) and outline.types == frozenset({"object"}) and outline.requires(member):
            return True
        return self._either(f"{canonical(item)} is in {canonical(container)}")

    def _value(self, node: ast.expr) -> Any:
        literal = literal_of(node)
        if literal is not NOT_LITERAL:
            return literal
        part = canonical(node)
        if part in self._given:
            return self._given[part]
        raise _Open(part, _values_to_try(self._outline_of(node), self._literals.get(part, [])))

    def _outline_of(self, node: ast.expr) -> Outline:
        match node:
            case ast.Call(func=ast.Name(id="len"), args=[measured]):
                return Outline(map(_length_of, self._nodes.outline_of(measured).forms))
        return self._nodes.outline_of(node)


def _length_of(form: Form) -> Form:
    least, most = _BOUNDS_ON_LENGTH.get(str(form.get("type")), ("", ""))
    return {"type": "integer", "minimum": form.get(least, 0), "maximum": form.get(most)}


def _related(relation: _Relation, left: Any, right: Any) -> bool:
    """Compare two scalars as a rule does."""
    if left is None or right is None:
        if relation not in (operator.eq, operator.ne):
            raise _Unworkable
    elif json_type_of(left) != json_type_of(right):
        raise _Unworkable
    return relation(left, right)


def exact(value: Any) -> Any:
    """Give a value of a schema as rules read it."""
    return Fraction(str(value)) if isinstance(value, float) else value


def _is_number(value: Any) -> bool:
    return json_type_of(value) == "number"


def _values_to_try(outline: Outline, literals: list[Any]) -> list[Any]:
    """List values that between them compare with some literals in every way that the outline allows."""
    if outline.choices is not None:
        return [exact(choice) for choice in outline.choices]
    values: list[Any] = []
    if outline.types is None or "null" in outline.types:
        values.append(None)
    if any(isinstance(literal, bool) for literal in literals):
        values += [False, True]
    if numbers := list(filter(_is_number, literals)):
        values += _numbers_around(numbers, outline)
    texts = [literal for literal in literals if isinstance(literal, str)]
    # Where it is compared only with None, a text stands for every other value.
    if texts or all(literal is None for literal in literals):
        values += ["", *texts, *(f"{text}\0" for text in texts)]
    return values


def _numbers_around(numbers: list[Any], outline: Outline) -> list[Any]:
    bounds = [exact(form[key]) for form in outline.forms for key in _BOUNDS if _is_number(form.get(key))]
    marks = sorted({*numbers, *bounds})
    around = [marks[0] - 1, *marks, *(Fraction(low + high, 2) for low, high in pairwise(marks)), marks[-1] + 1]
    forms = [form for form in outline.forms if form.get("type") != "null"]
    return [number for number in around if any(_is_within(number, form) for form in forms)]


def _is_within(number: Any, form: Form) -> bool:
    return all(holds(number, exact(form[key])) for key, holds in _BOUNDS.items() if _is_number(form.get(key)))
