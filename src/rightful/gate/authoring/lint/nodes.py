"""What the schemas say of each part of an expression."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from rightful.gate.expressions import Expression
from rightful.gate.expressions.checks import variables_of
from rightful.gate.expressions.spelling import Comprehension, canonical, literal_text, member_name
from rightful.gate.schemas.outlines import Outline, json_type_of

NOT_LITERAL: Any = object()
_NUMBER = Outline.of({"type": "number"})
_LENGTH = Outline.of({"type": "integer", "minimum": 0})
_OUTLINES_OF_CALLS = {"len": _LENGTH, "number": _NUMBER}


class Access(NamedTuple):
    """A place at which an expression spells out a member."""

    node: ast.expr
    owner: ast.expr
    member: str
    is_sought: bool
    """True for `"b" in a` and `a.get("b")`, which do without it."""


class Comparison(NamedTuple):
    """One link of a chain such as `0 < a <= b`."""

    left: ast.expr
    operator: ast.cmpop
    right: ast.expr


def comparisons_in(node: ast.Compare) -> Iterator[Comparison]:
    """Yield the links of a chain."""
    return map(Comparison, [node.left, *node.comparators], node.ops, node.comparators)


def is_call_of(function: str, node: ast.AST) -> bool:
    """Say whether a node calls a function."""
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == function


def literal_of(node: ast.expr) -> Any:
    """Give the value of a part that reads no name, if it is a scalar or a list of them, and else `NOT_LITERAL`."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        items = [literal_of(item) for item in node.elts]
        return NOT_LITERAL if any(item is NOT_LITERAL or isinstance(item, list) for item in items) else items
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        number = literal_of(node.operand)
        if number is not NOT_LITERAL and json_type_of(number) == "number":
            return -number
    return NOT_LITERAL


class Nodes:
    """The parts of some expressions, with what is known of each.

    Attributes:
        accesses: Each place at which a member is spelt out.
    """

    def __init__(self, expressions: Iterable[Expression], names: Mapping[str, Outline]) -> None:
        self.accesses: list[Access] = []
        self._outlines: dict[ast.AST, Outline] = {}
        self._within_arguments: set[ast.AST] = set()
        for expression in expressions:
            assert expression.tree is not None
            self._visit(expression.tree, {name: (outline, name == "args") for name, outline in names.items()})

    def outline_of(self, node: ast.AST) -> Outline:
        """Give the values that a part may have."""
        return self._outlines.get(node) or Outline()

    def is_argument(self, node: ast.AST) -> bool:
        """Say whether a part is the call's arguments, or something within them."""
        return node in self._within_arguments

    def _visit(self, node: ast.AST, scope: dict[str, tuple[Outline, bool]]) -> None:
        """Note what is known of a node. The scope has each name's outline, and whether it is within the arguments."""
        if isinstance(node, Comprehension):
            self._visit_comprehension(node, dict(scope))
            return
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            # The name of a method is no member, and that of a function is no name.
            owner = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            children = [*owner, *node.args, *node.keywords]
        for child in children:
            self._visit(child, scope)
        match node:
            case ast.Name() if node.id in scope:
                self._note(node, *scope[node.id])
            case ast.Attribute() | ast.Subscript():
                self._visit_access(node)
            case ast.Call():
                self._visit_call(node)
            case ast.Compare():
                for left, operator, right in comparisons_in(node):
                    member = literal_text(left)
                    if member is not None and isinstance(operator, ast.In | ast.NotIn):
                        self.accesses.append(Access(left, right, member, is_sought=True))

    def _note(self, node: ast.AST, outline: Outline, is_argument: bool) -> None:
        self._outlines[node] = outline
        if is_argument:
            self._within_arguments.add(node)

    def _visit_access(self, node: ast.Attribute | ast.Subscript) -> None:
        owner = self.outline_of(node.value)
        member = member_name(node)
        if member is not None:
            self.accesses.append(Access(node, node.value, member, is_sought=False))
            self._note(node, owner.member(member), self.is_argument(node.value))
        elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            self._note(node, owner.item(), self.is_argument(node.value))

    def _visit_call(self, node: ast.Call) -> None:
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in _OUTLINES_OF_CALLS:
                self._note(node, _OUTLINES_OF_CALLS[name], False)
            case ast.Call(func=ast.Name(id="first"), args=[items, *default]):
                self._note(node, self._or_default(self.outline_of(items).item(), default), self.is_argument(items))
            case ast.Call(func=ast.Attribute(attr="get", value=owner), args=[ast.Constant(str(member)), *default]):
                self.accesses.append(Access(node, owner, member, is_sought=True))
                outline = self._or_default(self.outline_of(owner).member(member), default or [ast.Constant(None)])
                self._note(node, outline, self.is_argument(owner))

    def _or_default(self, outline: Outline, default: list[ast.expr]) -> Outline:
        if not default:
            return outline
        value = literal_of(default[0])
        if value is NOT_LITERAL:
            return Outline()
        return Outline.any_of([outline, Outline([{"const": value}])])

    def _visit_comprehension(self, node: Comprehension, scope: dict[str, tuple[Outline, bool]]) -> None:
        for loop in node.generators:
            self._visit(loop.iter, scope)
            for name in variables_of(loop):
                scope.pop(name, None)
            for target, items in _sources_of(loop):
                scope[target.id] = (self.outline_of(items).item(), self.is_argument(items))
            for condition in loop.ifs:
                self._visit(condition, scope)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.comprehension):
                self._visit(child, scope)


def _sources_of(loop: ast.comprehension) -> list[tuple[ast.Name, ast.expr]]:
    """Pair a loop's variables with the lists whose items they hold, where that is plain."""
    match loop:
        case ast.comprehension(target=ast.Name() as target):
            return [(target, loop.iter)]
        case ast.comprehension(target=ast.Tuple(elts=targets), iter=ast.Call(func=ast.Name(id="zip"), args=lists)):
            pairs = zip(targets, lists, strict=False)
            return [(target, items) for target, items in pairs if isinstance(target, ast.Name)]
    return []


def spelling_of(access: Access) -> str:
    """Write a member as `a.b`, however it is reached."""
    return canonical(ast.Subscript(access.owner, ast.Constant(access.member)))
