"""The one way to write a rule's tree. Accounts of limits are named by it, so it may not change.

`ast.unparse` will not do, since what it writes differs between versions of Python.
"""

import ast
import keyword
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

from rightful.gate.expressions.arithmetic import SYMBOLS
from rightful.gate.expressions.display import clip, one_line, quoted
from rightful.gate.expressions.values import as_decimal

Piece: TypeAlias = str | ast.expr
"""Some text, or the node whose text has just ended."""
Comprehension: TypeAlias = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MAX_PLACE_LENGTH = 100

_WORDS: dict[type[ast.AST], str] = {
    ast.Or: "or",
    ast.And: "and",
    ast.Not: "not ",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}
_BRACKETS: dict[type[ast.AST], str] = {
    ast.List: "[]",
    ast.ListComp: "[]",
    ast.Tuple: "()",
    ast.GeneratorExp: "()",
    ast.Set: "{}",
    ast.SetComp: "{}",
    ast.Dict: "{}",
    ast.DictComp: "{}",
}
_LOOSEST_FIRST: list[tuple[type[ast.AST], ...]] = [
    (ast.IfExp,),
    (ast.Or,),
    (ast.And,),
    (ast.Not,),
    (ast.Compare,),
    (ast.BitOr,),
    (ast.BitXor,),
    (ast.BitAnd,),
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod),
    (ast.USub, ast.UAdd),
]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LOOSEST_FIRST) for operator in operators}
_TIGHTEST = len(_LOOSEST_FIRST)


def canonical(node: ast.expr) -> str:
    """Write a tree with no more brackets than it needs."""
    return "".join(piece for piece in pieces(node) if isinstance(piece, str))


def place(node: ast.expr) -> str:
    """Write a part of a rule for a message."""
    return clip(one_line(canonical(node)), _MAX_PLACE_LENGTH)


def member_name(node: ast.AST) -> str | None:
    """Return the `b` of `a.b` or `a["b"]`, and None for any other node."""
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Subscript):
        return literal_text(node.slice)
    return None


def literal_text(node: ast.AST) -> str | None:
    """Return the text that a node spells out, or None if it is anything else."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return None


def pieces(node: ast.expr, least: int = 0) -> Iterator[Piece]:
    """Yield the text of a node, in brackets if its precedence is below `least`, and then the node itself."""
    level = _PRECEDENCE.get(type(getattr(node, "op", node)), _TIGHTEST)
    brackets = _BRACKETS.get(type(node), "()" if level < least else "")
    yield brackets[:1]
    yield from _inside(node, level)
    yield brackets[1:]
    yield node


def _inside(node: ast.expr, level: int) -> Iterator[Piece]:
    match node:
        case ast.Name():
            yield node.id
        case ast.Constant():
            yield _constant(node.value)
        case ast.Attribute() | ast.Subscript():
            yield from _access(node)
        case ast.Call():
            yield from _call(node)
        case ast.UnaryOp():
            yield _WORDS[type(node.op)]
            yield from pieces(node.operand, level)
        case ast.BinOp():
            yield from pieces(node.left, level)
            yield f" {SYMBOLS[type(node.op)]} "
            yield from pieces(node.right, level + 1)
        case ast.BoolOp():
            yield from _joined(f" {_WORDS[type(node.op)]} ", (pieces(value, level + 1) for value in node.values))
        case ast.Compare():
            yield from pieces(node.left, level + 1)
            for operator, operand in zip(node.ops, node.comparators, strict=True):
                yield f" {_WORDS[type(operator)]} "
                yield from pieces(operand, level + 1)
        case ast.IfExp():
            yield from pieces(node.body, level + 1)
            yield " if "
            yield from pieces(node.test, level + 1)
            yield " else "
            yield from pieces(node.orelse, level)
        case ast.Slice():
            bounds = [node.lower, node.upper, node.step] if node.step else [node.lower, node.upper]
            yield from _joined(":", (pieces(bound) if bound else () for bound in bounds))
        case ast.List() | ast.Tuple() | ast.Set():
            yield from _joined(", ", map(pieces, node.elts))
            if isinstance(node, ast.Tuple) and len(node.elts) == 1:
                yield ","
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            yield from _joined(", ", (_pair(key, value) for key, value in pairs if key))
        case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
            yield from _comprehension(node)


def _constant(value: object) -> str:
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, Fraction):
        return f"{as_decimal(value):f}"
    return str(value)


def _access(node: ast.Attribute | ast.Subscript) -> Iterator[Piece]:
    yield from pieces(node.value, _TIGHTEST)
    name = member_name(node)
    if name is not None and _NAME.fullmatch(name) and not keyword.iskeyword(name):
        yield f".{name}"
    elif name is not None:
        yield f"[{quoted(name)}]"
    elif isinstance(node, ast.Subscript):
        yield "["
        yield from pieces(node.slice)
        yield "]"


def _call(node: ast.Call) -> Iterator[Piece]:
    yield from pieces(node.func)
    arguments: list[Iterable[Piece]] = [pieces(argument) for argument in node.args]
    arguments += [[f"{named.arg}=", *pieces(named.value)] for named in node.keywords]
    if len(arguments) == 1 and node.args and isinstance(node.args[0], ast.GeneratorExp):
        # The generator's own brackets serve for the call.
        yield from arguments[0]
        return
    yield "("
    yield from _joined(", ", arguments)
    yield ")"


def _comprehension(node: Comprehension) -> Iterator[Piece]:
    if isinstance(node, ast.DictComp):
        yield from _pair(node.key, node.value)
    else:
        yield from pieces(node.elt)
    for loop in node.generators:
        yield " for "
        yield from pieces(loop.target)
        yield " in "
        yield from pieces(loop.iter, _PRECEDENCE[ast.Or])
        for condition in loop.ifs:
            yield " if "
            yield from pieces(condition, _PRECEDENCE[ast.Or])


def _pair(key: ast.expr, value: ast.expr) -> Iterator[Piece]:
    return _joined(": ", [pieces(key), pieces(value)])


def _joined(separator: str, parts: Iterable[Iterable[Piece]]) -> Iterator[Piece]:
    for position, part in enumerate(parts):
        if position:
            yield separator
        yield from part
