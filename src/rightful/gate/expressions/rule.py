"""A rule that has been parsed and checked, with all that can be known of it before it runs."""

import ast
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeAlias

from rightful.gate.expressions.checks import check_names, check_tree, free_names, variables_of
from rightful.gate.expressions.display import clip, one_line, show
from rightful.gate.expressions.functions import TAKE_EVIDENCE
from rightful.gate.expressions.interpreter import Loop, Prepared, Preparer, Scope
from rightful.gate.expressions.items import SourceFailed
from rightful.gate.expressions.meter import Meter, Problem
from rightful.gate.expressions.readings import NotingMeter, NotingPreparer
from rightful.gate.expressions.sequences import read_in_full
from rightful.gate.expressions.sparql import advice_on_sparql
from rightful.gate.expressions.spelling import Comprehension, Piece, canonical, literal_text, member_name, pieces, place
from rightful.gate.expressions.syntax import Mistake, parse, tokens

_Members: TypeAlias = Iterator[tuple[ast.expr, str | None]]
"""Nodes, each with the name of one of its members if that is spelt out."""

_MAX_TRACE_LENGTH = 500
_SHOWN_CALLS = frozenset({"len", "sum", "min", "max", "first", "get", "count", *TAKE_EVIDENCE})


class Rule:
    """The parsed form of an expression's text. Threads share it, and no run changes it.

    Attributes:
        tree: Its tree, or None if the text is no rule.
        mistake: Why the text is no rule, or None if it is one.
        names: Its free names.
        canonical: Its one spelling.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree: ast.expr | None = None
        self.mistake: Mistake | None = None
        self.names: frozenset[str] = frozenset()
        self.canonical = " ".join(text.split())
        self._trace: list[Piece] = [one_line(self.canonical)]
        self._loops: dict[ast.comprehension, Loop] = {}
        self._prepared: dict[tuple[type[Preparer], bool], Prepared] = {}
        """Its closures, by what prepared them and whether they are a test. Each is made when it is first run."""
        try:
            tree = parse(text)
            check_tree(tree, text)
        except Mistake as mistake:
            self.mistake = advice_on_sparql(text) or mistake.with_traceback(None)
            return
        self.tree = tree
        self.names = frozenset(node.id for node in free_names(tree))
        self.canonical = canonical(tree)
        shown = _shown_nodes(tree)
        self._trace = _trace_pieces(tree, shown)
        self._loops = dict(_loops(tree, shown))

    def mistake_with(self, names: Collection[str]) -> Mistake | None:
        """Find what is wrong with the rule, where these names are known."""
        if self.tree is None:
            return self.mistake
        try:
            check_names(self.tree, self.text, names)
        except Mistake as mistake:
            return mistake
        return None

    def comments(self) -> list[tuple[int, int]]:
        """Return the positions of the first and the last visible character of each comment."""
        found = [token for token in tokens(self.text) if token["comment"]]
        return [(token.start(), token.start() + len(token[0].rstrip()) - 1) for token in found]

    def members_of(self, name: str) -> frozenset[str]:
        """Return the members of a free name that the rule spells out."""
        return self._members_by(_members_read, name) | self.members_sought_in(name)

    def members_sought_in(self, name: str) -> frozenset[str]:
        """Return the members of a free name that the rule looks for."""
        return self._members_by(_members_sought, name)

    def _members_by(self, find: Callable[[ast.expr], _Members], name: str) -> frozenset[str]:
        if self.tree is None:
            return frozenset()
        uses = {node for node in free_names(self.tree) if node.id == name}
        return frozenset(member for owner, member in find(self.tree) if owner in uses and member is not None)

    def run(self, names: Mapping[str, Any], seen: dict[ast.expr, Any], *, is_test: bool) -> tuple[Any, str | None]:
        """Work out the rule, and return its value and its problem. The values for its trace are put in `seen`."""
        return self._run(Preparer, Scope(names, Meter(), seen), is_test=is_test)

    def readings(self, names: Mapping[str, Any], *, is_test: bool) -> list[Any]:
        """Work out the rule again, and return what it read."""
        meter = NotingMeter()
        self._run(NotingPreparer, Scope(names, meter, {}), is_test=is_test)
        return meter.readings

    def _run(self, preparer: type[Preparer], scope: Scope, *, is_test: bool) -> tuple[Any, str | None]:
        if self.tree is None:
            assert self.mistake is not None
            return None, f"the rule is not valid: {one_line(self.mistake.message).rstrip('.')}"
        try:
            work_out = self._prepared.get((preparer, is_test))
            if work_out is None:
                prepare = preparer(self._loops)
                work_out = prepare.condition(self.tree) if is_test else prepare.value(self.tree)
                self._prepared[preparer, is_test] = work_out
            value = work_out(scope)
            if not is_test:
                value = read_in_full(scope.meter, value)
                scope.meter.note("result", value)
            return value, None
        except Problem as problem:
            if problem.subject is None:
                problem.subject = place(self.tree)
            return None, str(problem)
        except SourceFailed as failure:
            error = failure.error
        except Exception as unforeseen:
            # Its message could hold a value of the data.
            return None, f"the rule met a value that it cannot work with ({type(unforeseen).__name__})"
        raise error

    def trace(self, seen: Mapping[ast.expr, Any], *, value: Any, problem: str | None) -> str:
        """Write the rule on one line, with the values that it read and what came of it."""
        line = self._with_values(seen)
        if problem is not None:
            return f"{line} cannot be worked out: {clip(one_line(problem), _MAX_TRACE_LENGTH)}"
        if value is True:
            return f"{line} is true"
        if value is False:
            return f"{line} is false"
        return f"{line} is {show(value)}"

    def _with_values(self, seen: Mapping[ast.expr, Any]) -> str:
        line = ""
        for piece in self._trace:
            if isinstance(piece, str):
                line += piece
            elif piece in seen:
                line += f" ({show(seen[piece])})"
            if len(line) > _MAX_TRACE_LENGTH:
                return clip(line, _MAX_TRACE_LENGTH)
        return line


def _called_name(node: ast.AST) -> str | None:
    """Return the name of the function or method that a node calls, or None if it is no call."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return node.func.id
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr
    return None


def _members_read(tree: ast.expr) -> _Members:
    """Yield each node of which a member is read."""
    methods = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Subscript) and node not in methods:
            yield node.value, member_name(node)


def _members_sought(tree: ast.expr) -> _Members:
    """Yield each node in which a member is looked for."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(attr="get", value=owner)):
                yield owner, literal_text(node.args[0])
            case ast.Compare():
                for left, operator, right in zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                ):
                    if isinstance(operator, ast.In | ast.NotIn):
                        yield right, literal_text(left)


def _shown_nodes(tree: ast.expr) -> set[ast.expr]:
    """Choose the nodes whose values a trace shows: of `order.total`, the whole and not `order`."""
    shown: set[ast.expr] = set()
    methods = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    hidden = set(methods)
    for node in ast.walk(tree):
        called = _called_name(node)
        if isinstance(node, ast.Call):
            if called in _SHOWN_CALLS:
                shown.add(node)
            if called == "len" or called in TAKE_EVIDENCE:
                hidden.update(node.args)
            if called == "get" and isinstance(node.func, ast.Attribute):
                hidden.add(node.func.value)
        elif isinstance(node, ast.Name):
            shown.add(node)
        elif isinstance(node, ast.Attribute | ast.Subscript):
            shown.add(node)
            if node not in methods:
                hidden.add(node.value)
    return shown - hidden


def _trace_pieces(tree: ast.expr, shown: set[ast.expr]) -> list[Piece]:
    """Return the texts of a rule, as few as can be, with the shown nodes between them."""
    result: list[Piece] = []
    text = ""
    for piece in pieces(tree):
        if isinstance(piece, str):
            text += one_line(piece)
        elif piece in shown:
            result += [text, piece]
            text = ""
    return [*result, text]


def _loops(tree: ast.expr, shown: set[ast.expr]) -> Iterator[tuple[ast.comprehension, Loop]]:
    for comprehension in ast.walk(tree):
        if not isinstance(comprehension, Comprehension):
            continue
        outside = set(ast.walk(comprehension.generators[0].iter))
        inside = [node for node in ast.walk(comprehension) if isinstance(node, ast.expr) and node not in outside]
        places = [node for node in inside if node in shown]
        for position, loop in enumerate(comprehension.generators):
            # The variables of nested comprehensions vary with this loop too.
            outer_loops = comprehension.generators[:position]
            inner_loops = [
                node
                for node in ast.walk(comprehension)
                if isinstance(node, ast.comprehension) and node not in outer_loops and node not in outside
            ]
            variables = frozenset().union(*map(variables_of, inner_loops))
            varying = tuple(node for node in places if any(name.id in variables for name in free_names(node)))
            yield loop, Loop(steps=len(inside), varying=varying)
