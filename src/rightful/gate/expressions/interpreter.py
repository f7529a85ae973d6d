"""The walk over a rule's tree: simpleeval's, with strict operators and lazy generators.

No attribute of a Python object is ever looked up by a name from a rule, unless a table here lists it.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from simpleeval import SimpleEval

from rightful.gate.expressions.arithmetic import SYMBOLS, UNARY_OPERATORS, calculate
from rightful.gate.expressions.comparisons import COMPARISONS, has_member
from rightful.gate.expressions.functions import FUNCTIONS, TAKE_EVIDENCE, in_utc
from rightful.gate.expressions.meter import Meter, Problem
from rightful.gate.expressions.methods import METHODS, PARTS_OF_TIMES, pick
from rightful.gate.expressions.sequences import iterable, listed, set_of
from rightful.gate.expressions.spelling import Comprehension, member_name, place
from rightful.gate.expressions.values import (
    TEXT,
    WRAPPER_TYPES,
    Set,
    Stream,
    expect,
    from_json,
    opened,
    type_of,
    with_all_keys,
)


class Loop(NamedTuple):
    """What is known of one `for` before it runs."""

    steps: int
    """What one turn costs."""
    varying: tuple[ast.expr, ...]
    """The places in the trace whose values belong to one turn."""


class Interpreter(SimpleEval):  # type: ignore[misc]
    """Works out one rule, once. Each comprehension has an interpreter of its own, which holds its variables.

    Attributes:
        seen: The value that each name, member and call last had, for the trace.
    """

    operators = UNARY_OPERATORS

    def __init__(
        self,
        names: Mapping[str, Any],
        meter: Meter,
        loops: Mapping[ast.comprehension, Loop],
        seen: dict[ast.expr, Any],
    ) -> None:
        # The constructor of `SimpleEval` is not called: it takes longer than most rules, and is not thread-safe.
        self.names = names
        self.meter = meter
        self.loops = loops
        self.seen = seen
        self.variables: dict[str, Any] = {}

    def __del__(self) -> None:
        """Do nothing, since the table of nodes belongs to the class."""

    def _eval(self, node: ast.expr) -> Any:
        """Work out a node, and open its value."""
        try:
            value = self.nodes[type(node)](self, node)
            if type(value) in WRAPPER_TYPES:
                return opened(value)
            return value
        except Problem as problem:
            _locate(problem, node)
            raise

    def _eval_unopened(self, node: ast.expr) -> Any:
        """Work out a node whose value is only passed on, so that a piece of evidence stays one."""
        try:
            return self.nodes[type(node)](self, node)
        except Problem as problem:
            _locate(problem, node)
            raise

    def condition(self, node: ast.expr) -> bool:
        """Work out a node that must give a boolean."""
        value = self._eval(node)
        if type(value) is not bool:
            raise Problem(f"is {type_of(value)}, where True or False is needed", subject=place(node))
        return value

    def value(self, node: ast.expr) -> Any:
        """Work out a node that may give any value."""
        return self._eval(node)

    def _eval_constant(self, node: ast.Constant) -> Any:
        return node.value

    def _eval_name(self, node: ast.Name) -> Any:
        if node.id in self.variables:
            value = self.variables[node.id]
        else:
            try:
                value = self.names[node.id]
            except KeyError:
                raise Problem("is not known here") from None
            if isinstance(value, str):
                self.meter.spend_on_text(len(value))
                value = from_json(value)
            elif isinstance(value, datetime):
                value = in_utc(value)
        self.seen[node] = value
        return value

    def _eval_attribute(self, node: ast.Attribute) -> Any:
        owner = self._eval(node.value)
        if type(owner) is dict and node.attr in owner:
            value = owner[node.attr]
        else:
            value = _member(owner, node.attr, node)
        self.seen[node] = value
        return value

    def _eval_subscript(self, node: ast.Subscript) -> Any:
        owner = self._eval(node.value)
        key = self._eval(node.slice)
        if isinstance(key, str):
            self.meter.spend_on_text(len(key))
            value = _member(owner, key, node)
        else:
            value = pick(self.meter, owner, key)
        self.seen[node] = value
        return value

    def _eval_call(self, node: ast.Call) -> Any:
        self.meter.spend(2)
        if isinstance(node.func, ast.Name):
            value = self._call_function(node.func.id, node)
        else:
            assert isinstance(node.func, ast.Attribute)
            value = self._call_method(node.func, node)
        self.seen[node] = value
        return value

    def _call_function(self, name: str, node: ast.Call) -> Any:
        evaluate = self._eval_unopened if name in TAKE_EVIDENCE else self._eval
        arguments = [evaluate(argument) for argument in node.args]
        keywords = dict(map(self._eval_keyword, node.keywords))
        return FUNCTIONS[name](self.meter, *arguments, **keywords)

    def _call_method(self, method: ast.Attribute, node: ast.Call) -> Any:
        receiver = self._eval(method.value)
        name = method.attr
        methods = METHODS.get(type_of(receiver), {})
        if name not in methods:
            raise Problem(f"has no method {name} (it is {type_of(receiver)})", subject=place(method.value))
        if isinstance(receiver, dict) and name in receiver:
            raise Problem(f"has a member {name}, which cannot be called", subject=place(method.value))
        arguments = [self._eval(argument) for argument in node.args]
        return methods[name].run(self.meter, receiver, *arguments)

    def _eval_binop(self, node: ast.BinOp) -> Any:
        return calculate(self.meter, self._eval(node.left), SYMBOLS[type(node.op)], self._eval(node.right))

    def _eval_boolop(self, node: ast.BoolOp) -> bool:
        decisive = isinstance(node.op, ast.Or)
        for operand in node.values:
            if self.condition(operand) is decisive:
                return decisive
        return not decisive

    def _eval_compare(self, node: ast.Compare) -> bool:
        left = self._eval(node.left)
        for position, operator in enumerate(node.ops):
            right = self._eval(node.comparators[position])
            if not COMPARISONS[type(operator)](self.meter, left, right):
                return False
            left = right
        return True

    def _eval_ifexp(self, node: ast.IfExp) -> Any:
        if self.condition(node.test):
            return self._eval_unopened(node.body)
        return self._eval_unopened(node.orelse)

    def _eval_list(self, node: ast.List | ast.Tuple | ast.Set) -> list[Any]:
        return [self._eval_unopened(element) for element in node.elts]

    def _eval_tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self._eval_list(node))

    def _eval_set(self, node: ast.Set) -> Set:
        return set_of(self.meter, self._eval_list(node))

    def _eval_dict(self, node: ast.Dict) -> dict[str, Any]:
        pairs = zip(node.keys, node.values, strict=True)
        return self._object((self._eval(key), self._eval_unopened(value)) for key, value in pairs if key)

    def _object(self, pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            # Python would keep the last, and a rule would never see the others.
            if has_member(self.meter, members, expect(key, TEXT)):
                raise Problem("gives an object the same key twice")
            members[key] = value
        self.meter.spend_on_new_list(len(members))
        return members

    def _eval_generator(self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Stream:
        return Stream(inner._eval_unopened(node.elt) for inner in self._turns(node))

    def _eval_list_comprehension(self, node: ast.ListComp) -> list[Any]:
        return listed(self.meter, self._eval_generator(node))

    def _eval_set_comprehension(self, node: ast.SetComp) -> Set:
        return set_of(self.meter, self._eval_generator(node))

    def _eval_dict_comprehension(self, node: ast.DictComp) -> dict[str, Any]:
        return self._object((inner._eval(node.key), inner._eval_unopened(node.value)) for inner in self._turns(node))

    def _turns(self, node: Comprehension) -> Iterator["Interpreter"]:
        """Start a comprehension. Its interpreter is yielded whenever its variables hold values that pass each `if`."""
        self.meter.spend(8)
        inner = type(self)(self.names, self.meter, self.loops, self.seen)
        inner.variables.update(self.variables)
        return inner._run_loops(node.generators, self._items_of(node.generators[0]))

    def _items_of(self, loop: ast.comprehension) -> Iterable[Any]:
        value = self._eval(loop.iter)
        try:
            return iterable(value)
        except Problem as problem:
            problem.subject = f"the loop over {place(loop.iter)}"
            raise

    def _run_loops(self, loops: list[ast.comprehension], items: Iterable[Any]) -> Iterator["Interpreter"]:
        loop, *inner_loops = loops
        steps, varying = self.loops[loop]
        for item in items:
            self.meter.spend(steps)
            self._bind(loop.target, item)
            if not loop.ifs or all(map(self.condition, loop.ifs)):
                if inner_loops:
                    yield from self._run_loops(inner_loops, self._items_of(inner_loops[0]))
                else:
                    yield self
            # A turn that decides never gets here, so its values stay for the trace.
            for node in varying:
                self.seen.pop(node, None)

    def _bind(self, target: ast.expr, item: Any) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = item
            self.seen[target] = item
            return
        assert isinstance(target, ast.Tuple)
        parts = opened(item)
        if not isinstance(parts, list | tuple) or len(parts) != len(target.elts):
            raise Problem(f"needs a list of {len(target.elts)} items", subject=place(target))
        for name, part in zip(target.elts, parts, strict=True):
            self._bind(name, part)

    nodes: ClassVar[dict[type[ast.expr], Callable[..., Any]]] = {
        ast.Attribute: _eval_attribute,
        ast.BinOp: _eval_binop,
        ast.BoolOp: _eval_boolop,
        ast.Call: _eval_call,
        ast.Compare: _eval_compare,
        ast.Constant: _eval_constant,
        ast.Dict: _eval_dict,
        ast.DictComp: _eval_dict_comprehension,
        ast.GeneratorExp: _eval_generator,
        ast.IfExp: _eval_ifexp,
        ast.List: _eval_list,
        ast.ListComp: _eval_list_comprehension,
        ast.Name: _eval_name,
        ast.Set: _eval_set,
        ast.SetComp: _eval_set_comprehension,
        ast.Slice: SimpleEval._eval_slice,
        ast.Subscript: _eval_subscript,
        ast.Tuple: _eval_tuple,
        ast.UnaryOp: SimpleEval._eval_unaryop,
    }


def _locate(problem: Problem, node: ast.expr) -> None:
    """Say a problem of the innermost node that it passes through."""
    if problem.subject is None:
        problem.subject = place(node)


def _member(owner: Any, name: str, node: ast.Attribute | ast.Subscript) -> Any:
    """Read a member of an object, or a part of a time."""
    owner_type = type_of(owner)
    if isinstance(owner, dict):
        if name in owner:
            return owner[name]
        with_all_keys(owner)
    if name in PARTS_OF_TIMES.get(owner_type, ()):
        return getattr(owner, name)
    # A key that was worked out is a value of the data, so it is named by its place.
    if isinstance(node, ast.Subscript) and member_name(node) is None:
        name = f"named by {place(node.slice)}"
    predicate = f"has no member {name}"
    if not isinstance(owner, dict):
        predicate += f" (it is {owner_type})"
    raise Problem(predicate, subject=place(node.value))
