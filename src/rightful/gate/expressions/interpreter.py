"""Preparing a rule's tree, once, as nested closures. Operators are strict, and generators are lazy.

Each method of `Preparer` does what depends on its node alone, and returns a function that does the rest on each run.
No text of a rule is ever compiled or run by Python, and no attribute of a Python object is looked up by a name from a
rule, unless a table here lists it.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, TypeAlias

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


class Scope:
    """All that changes during one run of a rule. Each comprehension has a scope of its own, for its variables.

    Attributes:
        seen: The value that each name, member and call last had, for the trace.
    """

    __slots__ = ("meter", "names", "seen", "variables")

    def __init__(self, names: Mapping[str, Any], meter: Meter, seen: dict[ast.expr, Any]) -> None:
        self.names = names
        self.meter = meter
        self.seen = seen
        self.variables: dict[str, Any] = {}


Prepared: TypeAlias = Callable[[Scope], Any]
"""Works out one node. It keeps nothing between runs, so threads may share it."""
Binder: TypeAlias = Callable[[Scope, Any], None]
"""Puts an item into the variables of a `for`."""
_Turns: TypeAlias = Callable[[Scope, Iterable[Any]], Iterator[Scope]]
"""Runs a `for` over some items. It yields the scope whenever its variables hold values that pass each `if`."""


class Preparer:
    """Prepares the nodes of one rule."""

    def __init__(self, loops: Mapping[ast.comprehension, Loop]) -> None:
        self._loops = loops

    def value(self, node: ast.expr, *, opens: bool = True) -> Prepared:
        """Prepare a node that may give any value. Unless it `opens` that, a piece of evidence stays one."""
        work_out = self.node(node)
        if isinstance(node, ast.Constant):
            return work_out

        def value(scope: Scope) -> Any:
            try:
                result = work_out(scope)
                if opens and type(result) in WRAPPER_TYPES:
                    return opened(result)
                return result
            except Problem as problem:
                # A problem is said of the innermost node that it passes through.
                if problem.subject is None:
                    problem.subject = place(node)
                raise

        return value

    def condition(self, node: ast.expr) -> Callable[[Scope], bool]:
        """Prepare a node that must give a boolean."""
        value = self.value(node)
        if isinstance(node, ast.Compare | ast.BoolOp):
            return value  # These give nothing else.

        def condition(scope: Scope) -> bool:
            result = value(scope)
            if type(result) is not bool:
                raise Problem(f"is {type_of(result)}, where True or False is needed", subject=place(node))
            return result

        return condition

    def node(self, node: ast.expr) -> Prepared:
        """Prepare a node by its kind. Its value is not opened, and its problems are not placed."""
        return self.KINDS[type(node)](self, node)

    # Data

    def _constant(self, node: ast.Constant) -> Prepared:
        constant = node.value
        return lambda _: constant

    def _name(self, node: ast.Name) -> Prepared:
        name = node.id

        def read_name(scope: Scope) -> Any:
            if name in scope.variables:
                value = scope.variables[name]
            else:
                try:
                    value = scope.names[name]
                except KeyError:
                    raise Problem("is not known here") from None
                if isinstance(value, str):
                    scope.meter.spend_on_text(len(value))
                    value = from_json(value)
                elif isinstance(value, datetime):
                    value = in_utc(value)
            scope.seen[node] = value
            return value

        return read_name

    def _attribute(self, node: ast.Attribute) -> Prepared:
        owner_in = self.value(node.value)
        name = node.attr

        def read_attribute(scope: Scope) -> Any:
            owner = owner_in(scope)
            value = owner[name] if type(owner) is dict and name in owner else _member(owner, name, node)
            scope.seen[node] = value
            return value

        return read_attribute

    def _subscript(self, node: ast.Subscript) -> Prepared:
        owner_in = self.value(node.value)
        key_in = self.value(node.slice)

        def read_subscript(scope: Scope) -> Any:
            owner = owner_in(scope)
            key = key_in(scope)
            if isinstance(key, str):
                scope.meter.spend_on_text(len(key))
                value = _member(owner, key, node)
            else:
                value = pick(scope.meter, owner, key)
            scope.seen[node] = value
            return value

        return read_subscript

    def _slice(self, node: ast.Slice) -> Prepared:
        bounds = [self.value(bound or ast.Constant(None)) for bound in (node.lower, node.upper, node.step)]
        return lambda scope: slice(*[bound(scope) for bound in bounds])

    # Calls

    def _call(self, node: ast.Call) -> Prepared:
        if isinstance(node.func, ast.Name):
            result_in = self._function(node.func.id, node)
        else:
            assert isinstance(node.func, ast.Attribute)
            result_in = self._method(node.func, node)

        def call(scope: Scope) -> Any:
            scope.meter.spend(2)
            value = result_in(scope)
            scope.seen[node] = value
            return value

        return call

    def _function(self, name: str, node: ast.Call) -> Prepared:
        function = FUNCTIONS[name]
        positional = [self.value(argument, opens=name not in TAKE_EVIDENCE) for argument in node.args]
        named = {keyword.arg: self.value(keyword.value) for keyword in node.keywords if keyword.arg}

        def call_function(scope: Scope) -> Any:
            arguments = [argument(scope) for argument in positional]
            keywords = {keyword: argument(scope) for keyword, argument in named.items()}
            return function(scope.meter, *arguments, **keywords)

        return call_function

    def _method(self, method: ast.Attribute, node: ast.Call) -> Prepared:
        receiver_in = self.value(method.value)
        positional = [self.value(argument) for argument in node.args]
        name = method.attr

        def call_method(scope: Scope) -> Any:
            receiver = receiver_in(scope)
            methods = METHODS.get(type_of(receiver), {})
            if name not in methods:
                raise Problem(f"has no method {name} (it is {type_of(receiver)})", subject=place(method.value))
            if isinstance(receiver, dict) and name in receiver:
                raise Problem(f"has a member {name}, which cannot be called", subject=place(method.value))
            return methods[name].run(scope.meter, receiver, *[argument(scope) for argument in positional])

        return call_method

    # Operators

    def _unary(self, node: ast.UnaryOp) -> Prepared:
        operator = UNARY_OPERATORS[type(node.op)]
        operand = self.value(node.operand)
        return lambda scope: operator(operand(scope))

    def _binary(self, node: ast.BinOp) -> Prepared:
        left = self.value(node.left)
        symbol = SYMBOLS[type(node.op)]
        right = self.value(node.right)
        return lambda scope: calculate(scope.meter, left(scope), symbol, right(scope))

    def _and_or(self, node: ast.BoolOp) -> Prepared:
        decisive = isinstance(node.op, ast.Or)
        operands = [self.condition(operand) for operand in node.values]

        def and_or(scope: Scope) -> bool:
            for operand in operands:
                if operand(scope) is decisive:
                    return decisive
            return not decisive

        return and_or

    def _comparison(self, node: ast.Compare) -> Prepared:
        first = self.value(node.left)
        pairs = zip(node.ops, node.comparators, strict=True)
        links = [(COMPARISONS[type(operator)], self.value(operand)) for operator, operand in pairs]

        def compare(scope: Scope) -> bool:
            left = first(scope)
            for holds, operand in links:
                right = operand(scope)
                if not holds(scope.meter, left, right):
                    return False
                left = right
            return True

        return compare

    def _choice(self, node: ast.IfExp) -> Prepared:
        test = self.condition(node.test)
        body = self.value(node.body, opens=False)
        otherwise = self.value(node.orelse, opens=False)
        return lambda scope: body(scope) if test(scope) else otherwise(scope)

    # Collections

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> Prepared:
        elements = [self.value(element, opens=False) for element in node.elts]
        return lambda scope: [element(scope) for element in elements]

    def _tuple(self, node: ast.Tuple) -> Prepared:
        elements = self._list(node)
        return lambda scope: tuple(elements(scope))

    def _set(self, node: ast.Set) -> Callable[[Scope], Set]:
        elements = self._list(node)
        return lambda scope: set_of(scope.meter, elements(scope))

    def _dict(self, node: ast.Dict) -> Prepared:
        pairs = zip(node.keys, node.values, strict=True)
        members = [(self.value(key), self.value(value, opens=False)) for key, value in pairs if key]
        return lambda scope: _object(scope.meter, ((key(scope), value(scope)) for key, value in members))

    # Comprehensions

    def _generator(self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Prepared:
        turns = self._comprehension(node)
        element = self.value(node.elt, opens=False)
        return lambda scope: Stream(element(inner) for inner in turns(scope))

    def _list_comprehension(self, node: ast.ListComp) -> Prepared:
        elements = self._generator(node)
        return lambda scope: listed(scope.meter, elements(scope))

    def _set_comprehension(self, node: ast.SetComp) -> Callable[[Scope], Set]:
        elements = self._generator(node)
        return lambda scope: set_of(scope.meter, elements(scope))

    def _dict_comprehension(self, node: ast.DictComp) -> Prepared:
        turns = self._comprehension(node)
        key = self.value(node.key)
        value = self.value(node.value, opens=False)
        return lambda scope: _object(scope.meter, ((key(inner), value(inner)) for inner in turns(scope)))

    def _comprehension(self, node: Comprehension) -> Callable[[Scope], Iterator[Scope]]:
        """Prepare the loops of a comprehension. As in Python, the first one's items are worked out at once."""
        items = self._items(node.generators[0])
        turns = self._turns(node.generators)

        def start(scope: Scope) -> Iterator[Scope]:
            scope.meter.spend(8)
            inner = Scope(scope.names, scope.meter, scope.seen)
            inner.variables.update(scope.variables)
            return turns(inner, items(scope))

        return start

    def _items(self, loop: ast.comprehension) -> Prepared:
        source_in = self.value(loop.iter)

        def items(scope: Scope) -> Iterable[Any]:
            source = source_in(scope)
            try:
                return iterable(source)
            except Problem as problem:
                problem.subject = f"the loop over {place(loop.iter)}"
                raise

        return items

    def _turns(self, loops: list[ast.comprehension]) -> _Turns:
        loop, *inner_loops = loops
        steps, varying = self._loops[loop]
        bind = self.binder(loop.target)
        tests = [self.condition(test) for test in loop.ifs]
        inner_items = self._items(inner_loops[0]) if inner_loops else None
        inner_turns = self._turns(inner_loops) if inner_loops else None

        def turns(scope: Scope, items: Iterable[Any]) -> Iterator[Scope]:
            for item in items:
                scope.meter.spend(steps)
                bind(scope, item)
                if not tests or all(test(scope) for test in tests):
                    if inner_items and inner_turns:
                        yield from inner_turns(scope, inner_items(scope))
                    else:
                        yield scope
                # A turn that decides never gets here, so its values stay for the trace.
                for node in varying:
                    scope.seen.pop(node, None)

        return turns

    def binder(self, target: ast.expr) -> Binder:
        """Prepare what stands between `for` and `in`."""
        if isinstance(target, ast.Name):
            name = target.id

            def bind_name(scope: Scope, item: Any) -> None:
                scope.variables[name] = item
                scope.seen[target] = item

            return bind_name

        assert isinstance(target, ast.Tuple)
        binders = [self.binder(element) for element in target.elts]

        def bind_parts(scope: Scope, item: Any) -> None:
            parts = opened(item)
            if not isinstance(parts, list | tuple) or len(parts) != len(binders):
                raise Problem(f"needs a list of {len(binders)} items", subject=place(target))
            for bind, part in zip(binders, parts, strict=True):
                bind(scope, part)

        return bind_parts

    KINDS: ClassVar[dict[type[ast.expr], Callable[["Preparer", Any], Prepared]]] = {
        ast.Attribute: _attribute,
        ast.BinOp: _binary,
        ast.BoolOp: _and_or,
        ast.Call: _call,
        ast.Compare: _comparison,
        ast.Constant: _constant,
        ast.Dict: _dict,
        ast.DictComp: _dict_comprehension,
        ast.GeneratorExp: _generator,
        ast.IfExp: _choice,
        ast.List: _list,
        ast.ListComp: _list_comprehension,
        ast.Name: _name,
        ast.Set: _set,
        ast.SetComp: _set_comprehension,
        ast.Slice: _slice,
        ast.Subscript: _subscript,
        ast.Tuple: _tuple,
        ast.UnaryOp: _unary,
    }


def _object(meter: Meter, pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        # Python would keep the last, and a rule would never see the others.
        if has_member(meter, members, expect(key, TEXT)):
            raise Problem("gives an object the same key twice")
        members[key] = value
    meter.spend_on_new_list(len(members))
    return members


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
