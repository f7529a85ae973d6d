"""The operator's own file: agents, their tools, sandboxes, storage and delegation.

docs/harness/README.md has its keys.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from rightful.connectors.tool_definitions import Definition
from rightful.core.errors import suggest
from rightful.harness.grades import COUPLINGS, SURFACES, Difficulty, Surface
from rightful.harness.inference import graded
from rightful.harness.policy import Mode
from rightful.harness.tools import TOP, Capability, Effect, Sandbox, Tool, capability
from rightful.ledger.declarations.table import Declaration, Words


@dataclass(frozen=True, kw_only=True)
class ToolEntry(Declaration):
    """Its name may be a pattern. With `effects`, it is a declaration of what the tool does."""

    TYPE = "tool"
    SHORTHAND = ("effects",)
    effects: tuple[Effect, ...] = ()
    runs_code: bool | None = None
    level: int | None = None
    mode: Mode | None = None
    sandbox: str | None = None
    needs: int | None = None


@dataclass(frozen=True, kw_only=True)
class DelegateEntry(Declaration):
    """`returns` is the file of a JSON Schema."""

    TYPE = "delegate"
    SHORTHAND = ("returns",)
    returns: str | None = None


@dataclass(frozen=True, kw_only=True)
class AgentEntry(Declaration):
    TYPE = "agent"
    files: tuple[str, ...] = ()
    tools: Mapping[str, ToolEntry] = field(default_factory=dict)
    surface: Surface = "trained"
    window: int = 200_000
    turn: int = 2_000
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    delegates: Mapping[str, DelegateEntry] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SetupFile(Declaration):
    TYPE = "setup"
    agents: Mapping[str, AgentEntry]
    sandboxes: Mapping[str, Sandbox] = field(default_factory=dict)
    harness: Surface = "specified"
    inputs: Words | None = None
    path_bits: Words | None = None

    def difficulty(self) -> Difficulty:
        default = Difficulty()
        inputs = self._scale("inputs", self.inputs, COUPLINGS) or default.inputs
        return Difficulty(inputs, self._scale("path-bits", self.path_bits, SURFACES) or default.path_bits)

    def _scale(self, key: str, words: str | None, names: tuple[str, ...]) -> tuple[float, ...] | None:
        if words is None:
            return None
        try:
            values = tuple(map(float, words.split()))
        except ValueError:
            values = ()
        if len(values) != len(names) or values != tuple(sorted(each for each in values if 0 <= each <= 1e15)):
            raise self.error(key, f"give a number from 0 to 1e15, none less than the last, for {', '.join(names)}.")
        return values

    def tools(self, agent: AgentEntry, found: Iterable[Tool]) -> tuple[Tool, ...]:
        """An agent's tools: those in its files and those that it names. A name outranks a pattern, and a longer
        pattern a shorter, key by key."""
        tools, source = list(found), self.written_in.name
        named = {tool.name for tool in tools}
        for name, entry in agent.tools.items():
            if "*" not in name and name not in named:
                if agent.files and not entry.effects:
                    raise entry.error("", f"the files have no such tool. Give its `effects`.{suggest(name, named)}")
                tools.append(Tool(name, graded(Definition(name)), source=source))
        for name in sorted(agent.tools, key=lambda name: ("*" not in name, len(name))):
            pattern = name.replace("[", "[[]").replace("?", "[?]")
            matched = [n for n, tool in enumerate(tools) if fnmatchcase(tool.name, pattern)]
            if not matched:
                raise agent.tools[name].error("", "this pattern matches no tool.")
            for n in matched:
                tools[n] = self._applied(agent.tools[name], tools[n])
        return tuple(tools)

    def _applied(self, entry: ToolEntry, tool: Tool) -> Tool:
        for key, level in (("level", entry.level), ("needs", entry.needs)):
            if level is not None and not 0 <= level <= TOP:
                raise entry.error(key, f"a level is 0 to {TOP}.")
        if entry.sandbox and entry.sandbox not in self.sandboxes:
            raise entry.error("sandbox", f"it is not under `sandboxes`.{suggest(entry.sandbox, self.sandboxes)}")
        return replace(
            tool,
            capability=_declared(entry, tool.capability),
            mode=entry.mode or tool.mode,
            partly=tool.partly and not entry.mode,
            sandbox=self.sandboxes[entry.sandbox] if entry.sandbox else tool.sandbox,
            needs=tool.needs if entry.needs is None else entry.needs,
        )


def _declared(entry: ToolEntry, known: Capability) -> Capability:
    """Unless the entry says otherwise, a tool that is known to run code still does, as does one that starts
    processes."""
    if not entry.effects:
        if entry.level is not None or entry.runs_code is not None:
            raise entry.error("", "give `effects` too, such as [read, write].")
        return known
    escapes = not {"spawn", "syscalls"}.isdisjoint(entry.effects)
    presumed = escapes or (known.runs_code and known.basis != "unknown")
    runs_code = presumed if entry.runs_code is None else entry.runs_code
    implied = capability(entry.effects, runs_code, "declared", "the operator's word")
    stated = implied if entry.level is None else replace(implied, level=entry.level)
    if stated.writes != implied.writes:
        raise entry.error("level", f"its effects give level {implied.level}, and levels from 3 are those that write.")
    if escapes and stated.level < implied.level:
        raise entry.error("level", f"its effects give level {implied.level}. Only a sandbox lowers that.")
    return stated
