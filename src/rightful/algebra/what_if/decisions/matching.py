"""Pairing two series of times, one to one."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple


class _Pairing(NamedTuple):
    """Some pairs, as the last of them and the pairing that it extends."""

    size: int
    total_gap: timedelta
    last: tuple[int, int] | None = None
    earlier: "_Pairing | None" = None


def _merit(pairing: _Pairing) -> tuple[int, timedelta]:
    return pairing.size, -pairing.total_gap


def pair_times(left: Sequence[datetime], right: Sequence[datetime], tolerance: timedelta) -> list[tuple[int, int]]:
    """Pair as many times as can be, each at most `tolerance` from its partner, with the least total gap.

    Taking the nearest partner first would not do, since it may be another time's only one. Two pairs that cross can
    always be uncrossed at no loss, so this aligns the two series, as an edit distance does.

    Args:
        left: Times, in order.
        right: Times, in order.
        tolerance: The widest gap in a pair.

    Returns:
        Each pair as its position in `left` and its position in `right`, in order.
    """
    # best[n] is the best pairing of the left times so far with the first n right times.
    best = [_Pairing(size=0, total_gap=timedelta(0))]
    for left_position, time in enumerate(left):
        start = bisect_left(right, -tolerance, key=lambda other: other - time)
        end = bisect_right(right, tolerance, key=lambda other: other - time)
        best += [best[-1]] * (end + 1 - len(best))
        without_either = best[start]
        for right_position in range(start, end):
            paired = _Pairing(
                size=without_either.size + 1,
                total_gap=without_either.total_gap + abs(right[right_position] - time),
                last=(left_position, right_position),
                earlier=without_either,
            )
            without_left = best[right_position + 1]
            without_right = best[right_position]
            best[right_position + 1] = max(without_left, without_right, paired, key=_merit)
            without_either = without_left

    pairs = []
    pairing = best[-1]
    while pairing.last and pairing.earlier:
        pairs.append(pairing.last)
        pairing = pairing.earlier
    return pairs[::-1]
