"""Arithmetic on meanings as vectors. An axis that a vector does not name is zero. Results are rounded, for replay."""

import math
from collections.abc import Mapping
from typing import TypeAlias

from rightful.algebra.numbers import rounded

Vector: TypeAlias = Mapping[str, float]

_NOISE = 1e-12


def on_log_scale(value: float) -> float:
    """Return log10(1 + |value|) with the value's sign, so that zero stays zero and no signal changes sides."""
    return rounded(math.copysign(math.log1p(abs(value)) / math.log(10), value))


def on_unit_sphere(vector: Vector) -> dict[str, float] | None:
    """Return the vector of length 1 that points the same way, or None if every axis is zero."""
    if not any(vector.values()):
        return None
    return {name: rounded(value) for name, value in _unit(vector).items()}


def along(vector: Vector, direction: Vector) -> float:
    """Return how far a vector reaches in a direction: its inner product with that direction's unit vector."""
    if not any(vector.values()):
        return 0.0
    return rounded(math.hypot(*vector.values()) * _cosine(vector, direction))


def similarity(vector: Vector, direction: Vector) -> float:
    """Return the cosine of the angle between a vector and a direction, from -1 to 1. For a zero vector it is 0."""
    if not any(vector.values()):
        return 0.0
    return rounded(_cosine(vector, direction))


def _cosine(vector: Vector, direction: Vector) -> float:
    weights = _unit(direction)
    cosine = math.fsum(value * weights.get(name, 0.0) for name, value in _unit(vector).items())
    # At a right angle the terms cancel, and leave only their rounding errors, which must not get a sign.
    if abs(cosine) < _NOISE:
        return 0.0
    return cosine


def _unit(vector: Vector) -> dict[str, float]:
    # Dividing by the largest value first keeps the length from overflowing.
    largest = max(abs(value) for value in vector.values())
    scaled = {name: value / largest for name, value in vector.items()}
    length = math.hypot(*scaled.values())
    return {name: value / length for name, value in scaled.items()}
