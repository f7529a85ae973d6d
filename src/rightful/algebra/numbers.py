"""Arithmetic that gives the same digits on every platform."""

import math
from datetime import timedelta


def rounded(value: float) -> float:
    """To 12 significant digits, below which platforms' `exp` and `hypot` differ."""
    return float(f"{value:.12g}") + 0.0


def decay(age: timedelta, half_life: timedelta) -> float:
    """exp(−λ·age), where λ is ln 2 over the half-life."""
    return rounded(math.exp(-math.log(2) * (age / half_life))) if age else 1.0


def vector(values: dict[str, float]) -> dict[str, float]:
    """The properties of a record that carries a meaning vector."""
    strength = rounded(math.hypot(*values.values()))
    return {f"axis:{name}": value for name, value in values.items()} | {"alg:strength": strength}
