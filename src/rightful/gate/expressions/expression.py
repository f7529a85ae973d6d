"""The text of a rule, as a declaration holds it, and what comes of working it out."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    import ast

    from rightful.gate.expressions.rule import Rule


@lru_cache(maxsize=4096)
def _parsed(text: str) -> "Rule":
    # The hook starts anew for each call, and a policy with no rules should not pay for this import.
    from rightful.gate.expressions.rule import Rule

    return Rule(str(text))


class Evaluation:
    """What came of working out an expression.

    Attributes:
        value: Its value, or None if there is a problem.
        problem: Why it could not be worked out, or None. It is a clause that holds no value of the data.
    """

    __slots__ = ("_is_test", "_names", "_rule", "_seen", "problem", "value")

    def __init__(self, rule: "Rule", names: Mapping[str, Any], *, is_test: bool) -> None:
        self._rule = rule
        self._names = names
        self._is_test = is_test
        self._seen: dict[ast.expr, Any] = {}
        self.value, self.problem = rule.run(names, self._seen, is_test=is_test)

    def trace(self) -> str:
        """Write one line for the operator, such as `args.amount (90) <= order.total (40) is false`."""
        return self._rule.trace(self._seen, value=self.value, problem=self.problem)

    def readings(self) -> list[Any]:
        """Return each value of the data that was read, as JSON. It works the rule out again, on the same names."""
        return self._rule.readings(self._names, is_test=self._is_test)


class Expression(str):
    """The text of a rule. Any text makes one: it is parsed when it is first used."""

    def check(self, owner: Declaration, key: str, *, names: Collection[str]) -> None:
        """Check the expression, as a policy is loaded.

        Args:
            owner: The declaration that holds it.
            key: Its key there.
            names: The names that it may use.

        Raises:
            BadInput: It is not valid. The message gives the line and the column in the policy's file.
        """
        rule = _parsed(self)
        for start, end in rule.comments():
            if owner.spans_lines(key, self, start=start, end=end):
                problem = "YAML joins these lines, so this comment hides what follows it. Start the rule with |."
                raise owner.error_in_text(key, self, offset=start, problem=problem)
        self.check_within(self, 0, owner=owner, key=key, names=names)

    def check_within(self, text: str, start: int, *, owner: Declaration, key: str, names: Collection[str]) -> None:
        """Check the expression, where it stands at a position in a longer text."""
        mistake = _parsed(self).mistake_with(names)
        if mistake:
            raise owner.error_in_text(key, text, offset=start + mistake.offset, problem=mistake.message)

    @property
    def names(self) -> frozenset[str]:
        """Its free names. There are none if it is not valid."""
        return _parsed(self).names

    def members_of(self, name: str) -> frozenset[str]:
        """Return the members of a name that it spells out, as in `a.b`, `a["b"]`, `"b" in a` and `a.get("b")`."""
        return _parsed(self).members_of(name)

    def members_sought_in(self, name: str) -> frozenset[str]:
        """Return the members of a name that it looks for, and so can do without, as in `"b" in a` and `a.get("b")`."""
        return _parsed(self).members_sought_in(name)

    @property
    def canonical(self) -> str:
        """Its spelling, whatever its spaces, quotes, brackets and comments. It is the same in every release."""
        return _parsed(self).canonical

    @property
    def tree(self) -> "ast.expr | None":
        """Its tree, or None if it is not valid. A number in it is an `int` or a `Fraction`. It is not to be changed."""
        return _parsed(self).tree

    def test(self, names: Mapping[str, Any]) -> Evaluation:
        """Work it out as a rule, which must give a boolean. It raises only what the source of some `Items` raises."""
        return Evaluation(_parsed(self), names, is_test=True)

    def compute(self, names: Mapping[str, Any]) -> Evaluation:
        """Work it out as a value of any type. It raises only what the source of some `Items` raises."""
        return Evaluation(_parsed(self), names, is_test=False)
