"""What recorded runs did, against what was configured. A report holds no message, argument or result."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from rightful.connectors.tool_definitions import Definition
from rightful.connectors.transcripts.items import Call, Transcript
from rightful.harness.builtins import builtin
from rightful.harness.commands import leading_words, only_reads
from rightful.harness.exchanges import Exchange, Exchanges, RunBreak
from rightful.harness.grades import Grade, join
from rightful.harness.inference import bare_name, graded
from rightful.harness.setups import Setup
from rightful.harness.tools import Tool, capability

APPROVALS = 3
"""How many approvals make a suggestion, by default."""


@dataclass(frozen=True)
class Turn:
    """`grade` is the inferencer's joined with that of this turn's calls, and `reached` the join of the turns so far."""

    turn: int
    calls: int
    level: int
    grade: Grade
    reached: Grade


@dataclass(frozen=True)
class Excess:
    """A call above the configured grade or level."""

    turn: int
    call: str
    tool: str
    level: int
    grade: Grade
    basis: str


@dataclass(frozen=True)
class RunReport:
    """What is configured is the set-up or, with none, the tools that the log offers. With neither, it is None."""

    name: str
    source: str
    format: str
    fragment: bool
    turns: int
    calls: int
    results: int
    level: int
    grade: Grade
    configured_level: int | None
    configured_grade: Grade | None
    trajectory: list[Turn]
    breaks: list[RunBreak]
    excess: list[Excess]


@dataclass(frozen=True)
class ToolUse:
    """`used_level` is the highest among the calls that may have run, or None if there was none."""

    name: str
    calls: int
    level: int
    used_level: int | None
    basis: str


@dataclass(frozen=True)
class Suggestion:
    """Allow a data channel, or the shell commands that start with the words in `command`."""

    tool: str
    command: str | None
    approvals: int


@dataclass(frozen=True)
class Report:
    """`unused` is None if neither a set-up nor any log says what was granted. `clean` overlooks mild breaks."""

    runs: list[RunReport]
    tools: list[ToolUse]
    level: int
    grade: Grade
    unused: list[str] | None
    suggestions: list[Suggestion]
    clean: bool

    @property
    def used(self) -> dict[str, int]:
        return {each.name: each.used_level for each in self.tools if each.used_level is not None}


@dataclass(frozen=True)
class _Use:
    """`acting` is the tool as this call used it, or None if the call was stopped."""

    exchange: Exchange
    call: Call
    tool: Tool
    acting: Tool | None


class _Tools:
    """Which tool a call is to. A log does not say which agent called, so the agents' tools are pooled."""

    def __init__(self, setup: Setup | None) -> None:
        agents = list(setup.agents.values()) if setup else []
        every = [tool for agent in agents for tool in agent.tools]
        self.configured = {t.name: t for t in sorted(every, key=lambda t: (t.mode != "deny", t.sandboxed.level))}
        self.granted = [tool for agent in agents for tool in agent.granted] if setup else None
        self.own = join(Grade("sealed", each.surface) for each in agents) if setup else Grade("sealed", "trained")
        self._patterns = sorted((t for t in self.configured.values() if "*" in t.name), key=lambda t: -len(t.name))
        self._graded: dict[str, Tool] = {}

    def offered(self, definition: Definition) -> Tool:
        """Runs mostly offer the same tools, so the latest grading of each name is kept."""
        known = self._graded.get(definition.name)
        if known is None or known.definition != definition:
            only_named = not (definition.schema or definition.description)
            found = (builtin(definition.name) if only_named else None) or graded(definition)
            known = self._graded[definition.name] = Tool(definition.name, found, definition)
        return known

    def called(self, name: str, offered: Mapping[str, Tool]) -> Tool:
        """A coding agent calls a server's tool `mcp__SERVER__TOOL`, and the server's own list has only `TOOL`.

        Settings give a server whose tools they do not list as a pattern.
        """
        bare = bare_name(name)
        matching = (tool for tool in self._patterns if fnmatchcase(name, tool.name))
        known = self.configured.get(name) or self.configured.get(bare) or next(matching, None) or offered.get(name)
        return known or (self.offered(Definition(name)) if bare == name else Tool(name, graded(Definition(bare))))


def _use(exchange: Exchange, call: Call, tool: Tool) -> _Use:
    if (exchange.refused or tool.mode == "deny") and not exchange.ran:
        return _Use(exchange, call, tool, None)
    reading = capability(["read"], True, tool.capability.basis, "a plain command that reads")
    lower = tool.capability.runs_code and tool.capability.level > reading.level and only_reads(call)
    return _Use(exchange, call, tool, replace(tool, capability=reading) if lower else tool)


def _level(tools: Iterable[Tool]) -> int:
    return max((each.sandboxed.level for each in tools), default=0)


def _trajectory(turns: int, uses: list[_Use], own: Grade) -> list[Turn]:
    by_turn: dict[int, list[_Use]] = {turn: [] for turn in range(1, turns + 1)}
    for use in uses:
        by_turn.setdefault(use.call.turn, []).append(use)
    found, reached = [], own
    for turn in sorted(by_turn):
        acting = [each.acting for each in by_turn[turn] if each.acting]
        grade = join([own, *(each.grade for each in acting)])
        reached |= grade
        found.append(Turn(turn, len(by_turn[turn]), _level(acting), grade, reached))
    return found


def _run(source: str, transcript: Transcript, tools: _Tools) -> tuple[RunReport, list[_Use]]:
    exchanges, offered = Exchanges(transcript), {each.name: tools.offered(each) for each in transcript.offered or ()}
    uses = [_use(each, each.call, tools.called(each.call.tool, offered)) for each in exchanges.all if each.call]
    granted, level, grade, excess = tools.granted, None, None, []
    if granted is None and transcript.offered is not None:
        # A provider's own tools are offered under other names than they are called by.
        granted = [*offered.values(), *(each.tool for each in uses if each.call.hosted)]
    if granted is not None:
        level, grade = _level(granted), join([tools.own, *(each.grade for each in granted)])
        excess = [
            Excess(use.call.turn, use.call.id, use.call.tool, tool.sandboxed.level, tool.grade, tool.capability.basis)
            for use in uses
            if (tool := use.acting) and use.exchange.ran and (tool.sandboxed.level > level or not tool.grade <= grade)
        ]
    denied = {each.call.tool for each in uses if each.tool.mode == "deny"}
    unlisted = {each.call.tool for each in uses if each.tool.name not in tools.configured}
    turns = max((each.turn for each in transcript.items), default=0)
    trajectory = _trajectory(turns, uses, tools.own)
    found = RunReport(
        name=transcript.name,
        source=source,
        format=transcript.format,
        fragment=transcript.fragment,
        turns=turns,
        calls=len(uses),
        results=sum(len(each.answers) for each in exchanges.all),
        level=max((each.level for each in trajectory), default=0),
        grade=trajectory[-1].reached if trajectory else tools.own,
        configured_level=level,
        configured_grade=grade,
        trajectory=trajectory,
        breaks=exchanges.breaks(denied, unlisted if tools.granted is not None else ()),
        excess=excess,
    )
    return found, uses


def _tool_uses(uses: list[_Use]) -> list[ToolUse]:
    by_name: dict[str, list[_Use]] = {}
    for use in uses:
        by_name.setdefault(use.tool.name, []).append(use)
    found = []
    for name, same in sorted(by_name.items()):
        tool = max((each.tool for each in same), key=lambda each: each.sandboxed.level)
        acting = [each.acting for each in same if each.acting]
        used = _level(acting) if acting else None
        found.append(ToolUse(name, len(same), tool.sandboxed.level, used, tool.capability.basis))
    return found


def _suggestions(uses: list[_Use], approvals: int) -> list[Suggestion]:
    """Only a person's recorded approval counts, and one refusal rules a suggestion out."""
    approved: Counter[tuple[str, str | None]] = Counter()
    refused = set()
    for use in uses:
        tool, code = use.tool, use.tool.capability.runs_code
        if use.exchange.refused:
            refused.add((tool.name, leading_words(use.call, plain_only=False) if code else None))
        elif (tool.partly or tool.mode in (None, "ask")) and any(
            each.move == "grant" for each in use.exchange.permissions
        ):
            words = leading_words(use.call) if code else None
            if words or not code:
                approved[tool.name, words] += 1
    return [
        Suggestion(*rule, count) for rule, count in approved.most_common() if count >= approvals and rule not in refused
    ]


def report(runs: Sequence[tuple[str, Transcript]], setup: Setup | None = None, approvals: int = APPROVALS) -> Report:
    """`runs` gives each transcript with the name of its file."""
    tools = _Tools(setup)
    each_run = [_run(source, transcript, tools) for source, transcript in runs]
    reports, uses = [found for found, _ in each_run], [use for _, found in each_run for use in found]
    offers = [transcript.offered for _, transcript in runs if transcript.offered is not None]
    granted = {t.name for t in tools.granted} if tools.granted is not None else {d.name for o in offers for d in o}
    return Report(
        runs=reports,
        tools=_tool_uses(uses),
        level=max((each.level for each in reports), default=0),
        grade=join([tools.own, *(each.grade for each in reports)]),
        unused=sorted(granted - {each.tool.name for each in uses}) if setup or offers else None,
        suggestions=_suggestions(uses, approvals),
        clean=not any(run.excess or not all(each.mild for each in run.breaks) for run in reports),
    )
