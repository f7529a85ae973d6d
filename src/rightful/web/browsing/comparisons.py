"""The plain comparisons in a rule, which can be drawn as lines and said in words."""

import math
import re
from dataclasses import dataclass

_NUMBER = r"(?P<number>[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"
_VARIABLE = r"(?P<absolute>ABS\s*\(\s*)?[?$](?P<name>\w+)(?(absolute)\s*\))"
_SIGN = r"\s*(?P<sign>[<>!]=|[<>=])\s*"
_USUAL, _TURNED = (re.compile(each, re.I) for each in (_VARIABLE + _SIGN + _NUMBER, _NUMBER + _SIGN + _VARIABLE))
_JOINT = re.compile(r"(&&|\|\|)")
_WORDS = {">": "above ", ">=": "at least ", "<": "below ", "<=": "at most ", "=": "", "!=": "not "}


@dataclass(frozen=True)
class Comparison:
    variable: str
    absolute: bool
    sign: str
    number: float

    @property
    def bounds(self) -> list[float]:
        """The values of the variable at which its truth changes."""
        if not self.absolute:
            return [self.number]
        return sorted({self.number, -self.number}) if self.number >= 0 else []

    def __str__(self) -> str:
        subject = f"the size of {self.variable}" if self.absolute else self.variable
        return f"{subject} is {_WORDS[self.sign]}{self.number:.12g}"


def _comparison(term: str) -> Comparison | None:
    match = _USUAL.fullmatch(term.strip()) or _TURNED.fullmatch(term.strip())
    if match is None or not math.isfinite(float(match["number"])):
        return None
    sign = match["sign"] if match.re is _USUAL else match["sign"].translate(str.maketrans("<>", "><"))
    return Comparison(match["name"], bool(match["absolute"]), sign, float(match["number"]))


def comparisons(rule: str) -> list[Comparison]:
    """Those that the rule joins by `&&` or `||`. One inside brackets or a string may mean anything, so then none."""
    terms = _JOINT.split(rule)[::2]
    if re.search(r"[\"'{]", rule) or any(term.count("(") != term.count(")") for term in terms):
        return []
    return [found for term in terms if (found := _comparison(term))]


def in_words(rule: str) -> str | None:
    """None unless the whole rule is plain comparisons, with one kind of joint."""
    parts, found = _JOINT.split(rule), comparisons(rule)
    if len(found) != len(parts[::2]) or len(set(parts[1::2])) > 1:
        return None
    return (" or " if "||" in parts else " and ").join(map(str, found))
