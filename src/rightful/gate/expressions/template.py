"""A message with expressions in braces, such as `Order {args.id} is {order.status}.`"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from rightful.gate.expressions.expression import Expression
from rightful.ledger.declarations.table import Declaration

_MAX_VALUE_LENGTH = 100
_UNKNOWN = "(unknown)"
_BRACE = re.compile(r"\{\{?|\}\}?")


class _Part(NamedTuple):
    """A stretch of a template."""

    start: int
    text: str
    """What stands in the message, unless there is an expression."""
    expression: Expression | None = None
    is_stray_brace: bool = False


class Template(str):
    """The text of a message. `{EXPRESSION}` is filled in, and `{{` and `}}` are braces."""

    def check(self, owner: Declaration, key: str, *, names: Collection[str]) -> None:
        """Check the template on loading, or raise BadInput. The arguments are those of `Expression.check`."""
        for part in _parts(self):
            if part.is_stray_brace:
                problem = f"this {part.text} has no partner. For the brace itself, write {part.text * 2}."
                raise owner.error_in_text(key, self, offset=part.start, problem=problem)
            if part.expression is not None:
                part.expression.check_within(self, part.start + 1, owner=owner, key=key, names=names)

    @property
    def names(self) -> frozenset[str]:
        """The free names of its expressions."""
        return frozenset(name for expression in self.expressions for name in expression.names)

    def members_of(self, name: str) -> frozenset[str]:
        """Return the members of a name that its expressions spell out."""
        return frozenset(member for expression in self.expressions for member in expression.members_of(name))

    def fill(self, names: Mapping[str, Any]) -> str:
        """Write the message. It never raises: a part that cannot be worked out is called unknown."""
        return "".join(_filled(part, names) for part in _parts(self))

    @property
    def expressions(self) -> list[Expression]:
        """The expressions in its braces."""
        return [part.expression for part in _parts(self) if part.expression is not None]


def _filled(part: _Part, names: Mapping[str, Any]) -> str:
    if part.expression is None:
        return part.text
    from rightful.gate.expressions.display import clip, one_line, show

    try:
        evaluation = part.expression.compute(names)
    except Exception:
        # The evidence could not be fetched. The denial that this message explains stands without it.
        return _UNKNOWN
    if evaluation.problem is not None:
        return _UNKNOWN
    if isinstance(evaluation.value, str):
        return clip(one_line(evaluation.value[: _MAX_VALUE_LENGTH + 1]), _MAX_VALUE_LENGTH)
    return show(evaluation.value, _MAX_VALUE_LENGTH)


@lru_cache(maxsize=4096)
def _parts(template: str) -> tuple[_Part, ...]:
    return tuple(_split(str(template)))


def _split(template: str) -> Iterator[_Part]:
    position = 0
    while brace := _BRACE.search(template, position):
        start = brace.start()
        yield _Part(position, template[position:start])
        position = brace.end()
        if len(brace[0]) == 2:
            yield _Part(start, brace[0][0])
        elif brace[0] == "{" and (end := _end_of_expression(template, start)):
            yield _Part(start, template[start:end], Expression(template[start + 1 : end - 1]))
            position = end
        else:
            yield _Part(start, brace[0], is_stray_brace=True)
    yield _Part(position, template[position:])


def _end_of_expression(template: str, start: int) -> int | None:
    """Find the position after the brace that closes the one at `start`. Braces in quotes do not count."""
    from rightful.gate.expressions.syntax import tokens

    depth = 0
    for token in tokens(template[start:]):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return start + token.end()
    return None
