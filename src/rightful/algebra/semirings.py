"""The arithmetics in which a provenance polynomial is evaluated. Each answers another question of the same record."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Semiring(Generic[T]):
    """`add` joins alternatives and `multiply` joins what is used together. Neither may change its arguments.

    Both are associative and commutative, `multiply` distributes over `add`, and `zero` times anything is `zero`.
    """

    zero: T
    one: T
    add: Callable[[T, T], T]
    multiply: Callable[[T, T], T]


WEAKEST_LINK: Semiring[float] = Semiring(0.0, 1.0, max, min)
CHEAPEST: Semiring[float] = Semiring(math.inf, 0.0, min, operator.add)
CLEARANCE: Semiring[float] = Semiring(math.inf, 0.0, min, max)
