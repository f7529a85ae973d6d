"""The arithmetics in which a provenance polynomial is evaluated. Each answers another question about one record."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Element = TypeVar("Element")


@dataclass(frozen=True)
class Semiring(Generic[Element]):
    """Two operations, and the value that each leaves unchanged.

    Both operations are associative and commutative, and neither may change its arguments. `multiply` distributes over
    `add`, and `zero` times anything is `zero`.

    Attributes:
        zero: The value of having no derivation.
        one: The value of needing nothing.
        add: Joins alternatives.
        multiply: Joins what is used together.
    """

    zero: Element
    one: Element
    add: Callable[[Element, Element], Element]
    multiply: Callable[[Element, Element], Element]


WEAKEST_LINK: Semiring[float] = Semiring(zero=0.0, one=1.0, add=max, multiply=min)
"""Gives the least trust in the best derivation."""
CHEAPEST: Semiring[float] = Semiring(zero=math.inf, one=0.0, add=min, multiply=operator.add)
"""Gives the cost of the cheapest derivation."""
CLEARANCE: Semiring[float] = Semiring(zero=math.inf, one=0.0, add=min, multiply=max)
"""Gives the lowest level that can see a whole derivation."""
