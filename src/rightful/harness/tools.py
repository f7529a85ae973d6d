"""What a tool can do, how that is known, and what a sandbox leaves of it. docs/harness/README.md has the levels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

from rightful.connectors.tool_definitions import Definition
from rightful.harness.grades import Coupling, Grade
from rightful.harness.policy import Mode
from rightful.ledger.declarations.table import Declaration

Effect: TypeAlias = Literal["pure", "read", "write", "network", "spawn", "syscalls"]
Basis: TypeAlias = Literal["declared", "hinted", "inferred", "unknown"]
Reach: TypeAlias = Literal["none", "workspace", "anywhere"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)[1:]
INVARIANTS = ("holds", "can-drift", "can-break")
TRANSITIONS = {"mutation": 3, "amplification": 4, "escape": 7}
"""The level at which each phase transition is crossed."""
TOP = 8


@dataclass(frozen=True)
class Capability:
    """`runs_code` makes it a computation channel. `reason` says in a few words why it was graded so."""

    effects: frozenset[Effect]
    runs_code: bool
    level: int
    basis: Basis
    reason: str

    @property
    def writes(self) -> bool:
        return self.level >= TRANSITIONS["mutation"]


def capability(effects: Iterable[Effect], runs_code: bool, basis: Basis, reason: str) -> Capability:
    """With the level that its effects imply. A program that has the network can write through it."""
    found = frozenset(effects) - {"pure"}
    levels = {"read": 2, "write": 4 if runs_code else 3, "network": 6 if runs_code else 2, "spawn": 7, "syscalls": TOP}
    return Capability(found, runs_code, max((levels[each] for each in found), default=0), basis, reason)


def unknown(reason: str) -> Capability:
    """The worst case."""
    return capability(EFFECTS, True, "unknown", reason)


@dataclass(frozen=True, kw_only=True)
class Sandbox(Declaration):
    """A `workspace` holds none of the agent's settings, instructions or memory. With `limits`, time and memory are
    bounded, and no process outlives its call. What is not stated is not confined."""

    TYPE = "sandbox"
    network: bool = True
    reads: Reach = "anywhere"
    writes: Reach = "anywhere"
    limits: bool = False

    @property
    def confines(self) -> bool:
        return not self.network and self.writes != "anywhere"

    @property
    def tight(self) -> bool:
        return self.confines and self.limits

    @property
    def ceiling(self) -> int:
        if self.writes == "anywhere":
            return TOP
        if self.confines and self.writes == "none":
            return 0 if self.reads == "none" else 2
        return 3 if self.tight else 6 if self.limits else 7

    def over(self, bare: Capability) -> Capability:
        """It lowers the level, and never the kind of channel."""
        gone = {
            "read": self.reads == "none" and not self.network,
            "write": self.writes == "none" and not self.network,
            "network": not self.network,
            "spawn": self.writes != "anywhere" and self.ceiling < TRANSITIONS["escape"],
            "syscalls": self.writes != "anywhere",
        }
        effects = frozenset(each for each in bare.effects if not gone[each])
        return replace(bare, effects=effects, level=min(bare.level, self.ceiling))


@dataclass(frozen=True)
class Dynamics:
    """What a call adds to the context, and does to the world; whether the two part ways; whether rules keep pace."""

    context: str
    world: str
    decoupled: Literal["no", "partly", "yes"]
    convergent: bool


DATA = Dynamics("what it returns", "what it returns", "no", True)
COMPUTATION = Dynamics("little", "unbounded", "yes", False)
SANDBOXED = Dynamics("little", "bounded by the sandbox", "partly", True)
FREE_TEXT = Dynamics("the delegate's whole run", "the delegate's effects", "yes", False)
FUNNELLED = Dynamics("one value of the schema", "bounded by the schema", "no", True)


@dataclass(frozen=True)
class Tool:
    """A tool as one agent has it. `mode` is as configured, `needs` the level that the work needs, `source` its file.

    It is `partly` allowed if the rules let only some of its calls through.
    """

    name: str
    capability: Capability
    definition: Definition | None = None
    mode: Mode | None = None
    sandbox: Sandbox | None = None
    needs: int | None = None
    source: str = ""
    partly: bool = False

    @property
    def digest(self) -> str | None:
        return self.definition.digest if self.definition else None

    @property
    def sandboxed(self) -> Capability:
        return self.sandbox.over(self.capability) if self.sandbox else self.capability

    @property
    def coupling(self) -> Coupling:
        left, box = self.sandboxed, self.sandbox
        if "syscalls" in left.effects or "spawn" in left.effects:
            return "open"
        if "network" in left.effects:
            return "broad"
        if not left.effects:
            return "sealed"
        return "pinhole" if left.level <= 1 or (box and box.confines and box.reads != "anywhere") else "scoped"

    @property
    def grade(self) -> Grade:
        return Grade(self.coupling, "configured" if self.capability.runs_code else "specified")

    @property
    def invariant(self) -> str:
        """Whether what the agent reaches stays within what it was configured to reach."""
        if not self.sandboxed.writes:
            return "holds"
        if not self.capability.runs_code:
            return "can-drift" if self.sandboxed.level < TRANSITIONS["amplification"] else "can-break"
        return "holds" if self.sandbox and self.sandbox.tight else "can-break"

    @property
    def dynamics(self) -> Dynamics:
        if not self.capability.runs_code:
            return COMPUTATION if self.coupling == "open" else DATA  # What it starts goes on out of sight.
        return replace(SANDBOXED, convergent=self.sandbox.tight) if self.sandbox else COMPUTATION
