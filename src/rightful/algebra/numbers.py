"""Arithmetic that gives the same digits on every platform, so that a store replays anywhere."""

import math
from collections.abc import Mapping
from datetime import timedelta


def rounded(value: float) -> float:
    """Round to 12 significant digits. Beyond those, platforms differ in `exp` and `hypot`."""
    # Adding zero turns -0.0 into 0.0.
    return float(f"{value:.12g}") + 0.0


def decay(age: timedelta, half_life: timedelta) -> float:
    """Return the share of a weight that is left at an age: 1 at first, and half as much after each half-life."""
    if not age:
        return 1.0
    return rounded(math.exp(-math.log(2) * (age / half_life)))


def strength_of(axes: Mapping[str, float]) -> float:
    """Return the length of a meaning's vector."""
    return rounded(math.hypot(*axes.values()))
