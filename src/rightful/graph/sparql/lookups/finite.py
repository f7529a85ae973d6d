"""Makes an infinite or NaN number an error where it arises. To SPARQL, `1e0 / 0 > 5` is true, and `NaN > 5` false."""

import math
import re
from collections.abc import Sequence

from rightful.graph.sparql.lookups.expressions import COMPARISONS, FINITE, Piece

_SEPARATORS = frozenset([*COMPARISONS, "||", "&&", "!", ",", "AS", "DISTINCT"])
_ARITHMETIC = frozenset("+-*/")
_MAKES_A_DOUBLE = re.compile(r"[:#](?:double|float)>?$|^STRDT$")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def checked(pieces: Sequence[Piece]) -> list[Piece]:
    """Put each operand that could be infinite or NaN, at any depth, inside a call that errs if it is."""
    result: list[Piece] = []
    operand: list[Piece] = []
    for position, piece in enumerate(pieces):
        following = [later.code for later in pieces[position + 1 : position + 2]]
        if piece.code in _SEPARATORS or (piece.code == "NOT" and following == ["IN"]):
            result += [*_checked_operand(operand), piece]
            operand = []
        else:
            operand.append(piece)
    return result + _checked_operand(operand)


def checked_but_for_result(pieces: Sequence[Piece]) -> list[Piece]:
    """Check a whole rule, apart from a number that is its result. The caller sees that, and can say what it is."""
    if any(piece.code in _SEPARATORS for piece in pieces):
        return checked(pieces)
    return _checked_inside(pieces)


def _checked_inside(operand: Sequence[Piece]) -> list[Piece]:
    return [Piece(piece.code, checked(piece.inside)) for piece in operand]


def _checked_operand(operand: Sequence[Piece]) -> list[Piece]:
    pieces = _checked_inside(operand)
    if _may_not_be_finite([piece.code for piece in operand]):
        return [Piece(str(FINITE)), Piece("(", pieces)]
    return pieces


def _may_not_be_finite(codes: Sequence[str]) -> bool:
    # A star by itself is that of COUNT(*).
    if len(codes) > 1 and not _ARITHMETIC.isdisjoint(codes):
        return True
    for position, code in enumerate(codes):
        if _MAKES_A_DOUBLE.search(code) or code in ("SUM", "AVG"):
            return True
        # In `?a -1`, the sign is a part of the number.
        if _NUMBER.fullmatch(code) and (position > 0 or math.isinf(float(code))):
            return True
    return False
