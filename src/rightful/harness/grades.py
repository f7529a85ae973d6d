"""The grade lattice, world coupling by decision surface, and characterization difficulty on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Literal, TypeAlias, get_args

from rightful.connectors.roles import Role

Coupling: TypeAlias = Literal["sealed", "pinhole", "scoped", "broad", "open"]
Surface: TypeAlias = Literal["literal", "specified", "configured", "trained", "evolved"]
COUPLINGS: tuple[Coupling, ...] = get_args(Coupling)
SURFACES: tuple[Surface, ...] = get_args(Surface)
INTERFACES = (Role.EXECUTOR, Role.HARNESS, Role.INFERENCER, Role.PRINCIPAL)
"""The roles by their interfaces, from the one that rules can enumerate in full to the one that is opaque."""


@dataclass(frozen=True)
class Grade:
    """`|` is the join, which is the grade of one using the other. `<=` is partial."""

    coupling: Coupling = "sealed"
    surface: Surface = "literal"

    def __or__(self, other: "Grade") -> "Grade":
        coupling = max(self.coupling, other.coupling, key=COUPLINGS.index)
        return Grade(coupling, max(self.surface, other.surface, key=SURFACES.index))

    def __le__(self, other: "Grade") -> bool:
        return self | other == other

    def __str__(self) -> str:
        return f"({self.coupling}, {self.surface})"

    def funnelled(self) -> "Grade":
        """The interface grade of one whose replies keep to a small schema. What it can reach is unchanged."""
        return Grade(self.coupling, min(self.surface, "specified", key=SURFACES.index))

    @property
    def in_band(self) -> bool:
        """Whether its behaviour can be read from its rules, however much of the world it reaches."""
        return self == self.funnelled()


def join(grades: Iterable[Grade]) -> Grade:
    return reduce(Grade.__or__, grades, Grade())


def can_model(observer: Role, observed: Role) -> bool:
    return INTERFACES.index(observed) <= INTERFACES.index(observer)


@dataclass(frozen=True)
class Difficulty:
    """I(w) for each coupling, and log2 P(d) for each surface. The theory fixes only their order and their first
    values, so a figure ranks set-ups and measures nothing."""

    inputs: tuple[float, ...] = (1, 10, 100, 1_000, 10_000)
    path_bits: tuple[float, ...] = (0, 8, 16, 32, 64)

    def bits(self, surface: Surface) -> float:
        return self.path_bits[SURFACES.index(surface)]

    def chi(self, grade: Grade) -> float:
        """χ = I(w) · log P(d), in bits."""
        return self.inputs[COUPLINGS.index(grade.coupling)] * self.bits(grade.surface)
