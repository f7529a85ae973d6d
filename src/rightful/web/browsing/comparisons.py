"""Finds the plain comparisons in a rule, such as `?heat > 9`, which can be drawn as lines and said in words."""

import math
from dataclasses import dataclass

from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Kind, Node

_WORDS_BY_SIGN = {">": "above ", ">=": "at least ", "<": "below ", "<=": "at most ", "=": "", "!=": "not "}
_MIRRORED_SIGNS = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "=": "=", "!=": "!="}
_CONNECTIVES = ("&&", "||")


@dataclass(frozen=True)
class Comparison:
    """`variable sign number`, or with `absolute`, `ABS(variable) sign number`."""

    variable: str
    absolute: bool
    sign: str
    number: float

    @property
    def bounds(self) -> list[float]:
        """The values of the variable at which its truth changes."""
        if not self.absolute:
            return [self.number]
        if self.number < 0:
            return []
        return sorted({self.number, -self.number})

    def __str__(self) -> str:
        subject = f"the size of {self.variable}" if self.absolute else self.variable
        return f"{subject} is {_WORDS_BY_SIGN[self.sign]}{self.number:.12g}"


def comparisons(rule: str) -> list[Comparison]:
    """Return the plain comparisons that the rule joins by `&&` or `||`.

    A rule with a string, a pattern or a connective inside brackets could mean anything by them, so it gives none.
    """
    nodes = syntax.nest(syntax.tokenize_rule(rule))
    for token, children in syntax.walk(nodes):
        if token.kind is Kind.STRING or token.text == "{" or _connectives(children):
            return []
    candidates = [_comparison(operand) for operand in syntax.split(nodes, *_CONNECTIVES)]
    return [comparison for comparison in candidates if comparison]


def in_words(rule: str) -> str | None:
    """Say a rule in words, or return None unless it is all plain comparisons, joined by one kind of connective."""
    found = comparisons(rule)
    connectives = _connectives(syntax.nest(syntax.tokenize_rule(rule)))
    if len(found) != len(connectives) + 1 or len(set(connectives)) > 1:
        return None
    conjunction = " or " if "||" in connectives else " and "
    return conjunction.join(str(comparison) for comparison in found)


def _connectives(nodes: list[Node]) -> list[str]:
    return [node.token.text for node in nodes if node.token.text in _CONNECTIVES]


def _comparison(nodes: list[Node]) -> Comparison | None:
    """Read `subject sign number` or `number sign subject`."""
    if len(nodes) < 3:
        return None
    if nodes[0].token.kind is Kind.NUMBER:
        number_node, sign_node, *subject = nodes
        sign = _MIRRORED_SIGNS.get(sign_node.token.text, "")
    else:
        *subject, sign_node, number_node = nodes
        sign = sign_node.token.text
    if sign not in _WORDS_BY_SIGN or number_node.token.kind is not Kind.NUMBER:
        return None

    absolute = len(subject) == 2 and subject[0].token.keyword == "ABS" and subject[1].token.text == "("
    if absolute:
        subject = subject[1].children
    variable = subject[0].token.variable if len(subject) == 1 else None
    number = float(number_node.token.text)
    if variable is None or not math.isfinite(number):
        return None
    return Comparison(variable=variable, absolute=absolute, sign=sign, number=number)
