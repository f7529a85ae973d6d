"""What the harness gives an actor: a scope and some tools. Giving less never raises the grade."""

from collections.abc import Mapping
from dataclasses import dataclass

from rightful.connectors.roles import Role
from rightful.harness.grades import Grade, join
from rightful.harness.protocol import PROTOCOL
from rightful.harness.scopes import Scope, tagged

KINDS = ("system", "instruction", "summary", "say", *(move for _, move in PROTOCOL))
"""Every message is of one kind, which is also among its tags."""
_WORST = Grade("open", "configured")


@dataclass(frozen=True)
class Configuration:
    """A product lattice: `<=`, `|` and `&` go by component, and hiding more is lower."""

    sees: frozenset[str] = frozenset()
    hides: frozenset[str] = frozenset()
    tools: frozenset[str] = frozenset()

    @property
    def scope(self) -> Scope:
        return tagged(*self.sees) & ~tagged(*self.hides)

    def __or__(self, other: "Configuration") -> "Configuration":
        return Configuration(self.sees | other.sees, self.hides & other.hides, self.tools | other.tools)

    def __and__(self, other: "Configuration") -> "Configuration":
        return Configuration(self.sees & other.sees, self.hides | other.hides, self.tools & other.tools)

    def __le__(self, other: "Configuration") -> bool:
        return self | other == other

    def bound(self, grades: Mapping[str, Grade], own: Grade = Grade("sealed", "trained")) -> Grade:  # noqa: B008
        """The highest grade of an actor so configured. A tool with no grade is the worst case, and results in view
        are a pinhole on the world even with no tools."""
        seen = Grade("pinhole" if (self.sees - self.hides) & {"result", "tool-result"} else "sealed")
        return join([own, seen, *(grades.get(tool, _WORST) for tool in self.tools)])


DEFAULTS = {
    Role.PRINCIPAL: Configuration(frozenset({"summary", "say", "ask", "grant", "refuse"})),
    Role.INFERENCER: Configuration(frozenset({*KINDS[:4], "propose", "tool-result", "permission-denied"})),
    Role.EXECUTOR: Configuration(frozenset({"execute", "result"})),
    Role.HARNESS: Configuration(frozenset(KINDS)),
}
