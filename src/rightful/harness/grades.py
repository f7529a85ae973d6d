"""The grade of a tool or an agent: how much of the world it reaches, and how it decides what to do.

Grades form a lattice. Using something never lowers a grade, and a higher grade is never easier to characterize.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from rightful.connectors.roles import Role

Coupling: TypeAlias = Literal["sealed", "pinhole", "scoped", "broad", "open"]
"""World coupling: how much of the world something reaches, from least to most."""
Surface: TypeAlias = Literal["literal", "specified", "configured", "trained", "evolved"]
"""Decision surface: how its behaviour is decided, from the easiest to read to the hardest."""
COUPLINGS: tuple[Coupling, ...] = get_args(Coupling)
SURFACES: tuple[Surface, ...] = get_args(Surface)
INTERFACES = (Role.EXECUTOR, Role.HARNESS, Role.INFERENCER, Role.PRINCIPAL)
"""The roles by their interfaces, from the one that rules can enumerate in full to the one that is opaque."""


@dataclass(frozen=True)
class Grade:
    """How much a tool or an agent can do.

    `a | b` is the join: the grade of one of them using the other. `a <= b` is a partial order, so both it and `b <= a`
    may be false.

    Attributes:
        coupling: How much of the world it reaches: sealed, pinhole, scoped, broad or open.
        surface: How its behaviour is decided: literal, specified, configured, trained or evolved.
    """

    coupling: Coupling = "sealed"
    surface: Surface = "literal"

    def __or__(self, other: "Grade") -> "Grade":
        coupling = max(self.coupling, other.coupling, key=COUPLINGS.index)
        surface = max(self.surface, other.surface, key=SURFACES.index)
        return Grade(coupling, surface)

    def __le__(self, other: "Grade") -> bool:
        return self | other == other

    def __str__(self) -> str:
        return f"({self.coupling}, {self.surface})"

    def funnelled(self) -> "Grade":
        """Work out how this looks to others if its replies must keep to a small schema.

        Returns:
            The grade with a surface of at most `specified`. What it can reach is unchanged.
        """
        return Grade(self.coupling, min(self.surface, "specified", key=SURFACES.index))

    @property
    def in_band(self) -> bool:
        """Whether its behaviour can be read from its rules, however much of the world it reaches."""
        return self == self.funnelled()


def join(grades: Iterable[Grade]) -> Grade:
    """Return the lowest grade that is at least each of these."""
    joined = Grade()
    for grade in grades:
        joined |= grade
    return joined


def can_model(observer: Role, observed: Role) -> bool:
    """Say whether one role can model another, which it can if the other's interface is no more opaque than its own."""
    return INTERFACES.index(observed) <= INTERFACES.index(observer)


@dataclass(frozen=True)
class DifficultyScale:
    """The numbers that turn a grade into χ, the difficulty of characterizing what something will do.

    The theory fixes only their order and their first values, so a figure ranks set-ups and measures nothing.

    Attributes:
        inputs: I(w), how many inputs can enter, for each coupling from sealed to open.
        path_bits: log2 P(d), the bits that it takes to name a path of execution, for each surface.
    """

    inputs: tuple[float, ...] = (1, 10, 100, 1_000, 10_000)
    path_bits: tuple[float, ...] = (0, 8, 16, 32, 64)

    def bits(self, surface: Surface) -> float:
        """Measure how many paths lead through a surface.

        Args:
            surface: The reach of a tool.

        Returns:
            log2 P(d), in bits.
        """
        return self.path_bits[SURFACES.index(surface)]

    def chi(self, grade: Grade) -> float:
        """Measure how hard a grade is to reason about.

        Args:
            grade: The grade of a tool or a turn.

        Returns:
            χ = I(w) · log2 P(d), in bits.
        """
        return self.inputs[COUPLINGS.index(grade.coupling)] * self.bits(grade.surface)
