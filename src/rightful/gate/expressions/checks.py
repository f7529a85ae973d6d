"""Which trees are rules. Whatever is not known here is refused, so a new version of Python adds nothing."""

import ast
import inspect
from collections.abc import Collection, Iterator
from fractions import Fraction
from types import NoneType

from rightful.core.errors import suggest, suggest_if_close
from rightful.gate.expressions.arithmetic import SYMBOLS, UNARY_OPERATORS
from rightful.gate.expressions.conversions import compile_pattern, read_zone
from rightful.gate.expressions.functions import FUNCTIONS
from rightful.gate.expressions.interpreter import Preparer
from rightful.gate.expressions.meter import Meter, Problem
from rightful.gate.expressions.methods import METHODS
from rightful.gate.expressions.spelling import Comprehension, literal_text
from rightful.gate.expressions.syntax import Mistake, offset_of

_METHODS_BY_NAME = {name: method for methods in METHODS.values() for name, method in methods.items()}
_CONSTANTS = {"true": "True", "false": "False", "null": "None", "none": "None", "nil": "None"}
_FUNCTIONS_OF_PYTHON = {"int": "number", "float": "number", "Decimal": "number", "next": "first", "date": "time"}
_NOT_ALLOWED = {
    ast.Lambda: "a rule cannot define a function. Use a comprehension.",
    ast.NamedExpr: "a rule cannot assign. To compare, write ==.",
    ast.Starred: "a rule cannot unpack with *. Join lists with +.",
}


def check_tree(tree: ast.expr, text: str) -> None:
    """Raise Mistake if a tree uses what the language lacks. Its free names are checked apart."""
    for node in ast.walk(tree):
        if not isinstance(node, ast.expr):
            continue
        fault = _fault(node)
        if fault:
            raise Mistake(fault, _offset_of_fault(node, text))


def _offset_of_fault(node: ast.expr, text: str) -> int:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        # Point at the method's name, which is where the attribute ends.
        end = ast.Name("", lineno=node.func.end_lineno or 0, col_offset=node.func.end_col_offset or 0)
        return offset_of(end, text) - len(node.func.attr)
    return offset_of(node, text)


def _fault(node: ast.expr) -> str | None:
    """Say what is wrong with one node, if anything is."""
    match node:
        case _ if type(node) not in Preparer.KINDS:
            return _NOT_ALLOWED.get(type(node), "this part of Python is not available in a rule.")
        case ast.Constant() if type(node.value) not in (str, int, Fraction, bool, NoneType):
            return "a rule's values are texts, numbers, True, False and None."
        case ast.BinOp() | ast.UnaryOp() if type(node.op) not in SYMBOLS and type(node.op) not in UNARY_OPERATORS:
            return f"this operator is not available in a rule. There are {' '.join(SYMBOLS.values())}."
        case ast.Dict() if None in node.keys:
            return "a rule cannot unpack with **."
        case ast.Attribute() if node.attr.startswith("__"):
            return f'nothing of Python can be reached. For a member of this name, write ["{node.attr}"].'
        case ast.Subscript() if isinstance(node.slice, ast.Tuple):
            return "square brackets take one position, slice or key."
        case ast.Compare():
            return _fault_in_comparison(node)
        case ast.Call():
            return _fault_in_call(node)
        case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
            return _fault_in_comprehension(node)
    return None


def _fault_in_comparison(node: ast.Compare) -> str | None:
    for operator, right in zip(node.ops, node.comparators, strict=True):
        is_none = isinstance(right, ast.Constant) and right.value is None
        if isinstance(operator, ast.Is | ast.IsNot) and not is_none:
            return "`is` goes only with None. Write == or !=."
        # `status in ("paid")` would hold for "pa", and for an empty text.
        if isinstance(operator, ast.In | ast.NotIn) and literal_text(right) is not None:
            return 'this `in` looks for a part of one text. Write a list, as in ["paid"], or use ==.'
    return None


def _fault_in_comprehension(node: Comprehension) -> str | None:
    for loop in node.generators:
        if loop.is_async:
            return "a rule cannot use async."
        parts = [part for part in ast.walk(loop.target) if isinstance(part, ast.expr)]
        if not all(isinstance(part, ast.Name | ast.Tuple) for part in parts):
            return "`for` takes a name, or several with commas between them."
    return None


def _fault_in_call(node: ast.Call) -> str | None:
    if isinstance(node.func, ast.Attribute):
        return _fault_in_method(node.func.attr, node)
    if not isinstance(node.func, ast.Name):
        return "only functions and methods can be called. Is an `and` missing?"
    name = node.func.id
    if name not in FUNCTIONS:
        likely = [_FUNCTIONS_OF_PYTHON[name]] if name in _FUNCTIONS_OF_PYTHON else FUNCTIONS
        return f"unknown function {name!r}.{suggest(name, likely)} The functions are {', '.join(FUNCTIONS)}."
    keywords = {named.arg or "**": named.value for named in node.keywords}
    try:
        inspect.signature(FUNCTIONS[name]).bind(Meter(), *node.args, **keywords)
    except TypeError as error:
        return f"{name}() cannot take these arguments: {error}."
    if len(keywords) < len(node.keywords):
        return f"{name}() is given the same argument twice."
    return _fault_in_literals(name, node.args)


def _fault_in_method(name: str, node: ast.Call) -> str | None:
    method = _METHODS_BY_NAME.get(name)
    if method is None:
        return f"unknown method {name!r}.{suggest(name, _METHODS_BY_NAME)}"
    if node.keywords:
        return f"{name}() takes its arguments by position."
    if not method.least <= len(node.args) <= method.most:
        wanted = f"{method.least} to {method.most}" if method.least < method.most else str(method.most)
        return f"{name}() is given {len(node.args)} arguments, and takes {wanted}."
    if name == "astimezone":
        return _fault_in_literals(name, node.args)
    return None


def _fault_in_literals(name: str, arguments: list[ast.expr]) -> str | None:
    """Try the patterns, zones, times, durations and numbers that a call spells out."""
    texts = [literal_text(argument) for argument in arguments]
    try:
        if name in ("time", "duration", "number") and None not in texts:
            FUNCTIONS[name](Meter(), *texts)
        elif name in ("time", "astimezone") and texts[-1] is not None:
            read_zone(texts[-1])
        elif name == "matches" and texts[1] is not None:
            compile_pattern(texts[1])
    except Problem as problem:
        return f"{name}() {problem}."
    except ValueError as error:
        return f"the pattern is not valid for RE2: {error}."
    return None


def free_names(node: ast.AST, bound: frozenset[str] = frozenset()) -> Iterator[ast.Name]:
    """Yield each use of a name that is neither a function nor a comprehension's variable."""
    children: list[ast.AST] = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Name) and node.id not in bound:
        yield node
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        children.remove(node.func)
    elif isinstance(node, Comprehension):
        children = [child for child in children if not isinstance(child, ast.comprehension)]
        for loop in node.generators:
            yield from free_names(loop.iter, bound)
            bound |= variables_of(loop)
            for condition in loop.ifs:
                yield from free_names(condition, bound)
    for child in children:
        yield from free_names(child, bound)


def variables_of(loop: ast.comprehension) -> frozenset[str]:
    """Return the names that one `for` binds."""
    return frozenset(node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name))


def check_names(tree: ast.expr, text: str, known: Collection[str]) -> None:
    """Raise Mistake for the first free name that is not known."""
    unknown = [node for node in free_names(tree) if node.id not in known]
    if not unknown:
        return
    node = min(unknown, key=lambda node: (node.lineno, node.col_offset))
    name = node.id
    if name.lower() in _CONSTANTS:
        hint = f" Write {_CONSTANTS[name.lower()]}."
    elif name in FUNCTIONS:
        hint = f" It is a function, so write {name}(...)."
    else:
        names = sorted(known)
        hint = (
            f"{suggest_if_close(name, names)} The names here are {', '.join(names) or 'none'}. A text goes in quotes."
        )
    raise Mistake(f"unknown name {name!r}.{hint}", offset_of(node, text))
