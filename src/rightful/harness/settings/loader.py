"""A set-up from files. Nothing that they name is run or contacted."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from rightful.connectors.json_files import read_json
from rightful.connectors.tool_lists import ToolList, read_tool_list
from rightful.core.errors import BadInput, suggest
from rightful.harness.cardinality import cardinality
from rightful.harness.declared import AgentEntry, SetupFile
from rightful.harness.grades import SURFACES
from rightful.harness.inference import graded
from rightful.harness.settings.permissions import Section
from rightful.harness.settings.reader import configured, judge, read_settings
from rightful.harness.setups import Agent, Setup
from rightful.harness.tools import Tool
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.trees import build

MAX_AGENTS = 100


def _read(path: Path) -> ToolList | Section:
    document = read_json(path)
    if found := read_settings(document, path) or read_tool_list(document, path):
        return found
    formats = "a list of MCP, OpenAI or Anthropic tools, a coding agent's settings, or an MCP client's configuration"
    raise BadInput("unknown-format", f"{path} is not {formats}. A recorded run goes after --runs.", file=str(path))


def _settings(found: Iterable[ToolList | Section]) -> list[Section]:
    return [each for each in found if isinstance(each, Section)]


def _merged(found: list[ToolList | Section]) -> list[Tool]:
    """The tools of several files, under the rules of them all. Two definitions of one name stay two tools."""
    listed: dict[tuple[str, str | None], Tool] = {}
    for file in found:
        if isinstance(file, ToolList):
            for definition in file.definitions:
                tool = Tool(definition.name, graded(definition), definition, source=file.source)
                listed.setdefault((tool.name, tool.digest), tool)
    return configured(_settings(found), list(listed.values()))


def _judged(setup: Setup, found: Iterable[list[ToolList | Section]]) -> Setup:
    """With a trained harness, if any agent's settings have a model decide on calls."""
    judged = next(filter(None, (judge(_settings(each)) for each in found)), None)
    if not judged or SURFACES.index(setup.harness) > SURFACES.index("trained"):
        return setup
    return replace(setup, harness="trained", why=judged[0], source=judged[1])


def _agent(file: SetupFile, entry: AgentEntry, found: list[ToolList | Section], folder: Path) -> Agent:
    if not 0 < entry.turn <= entry.window <= 10**9:
        raise entry.error("turn", "a turn is at least 1 token and at most the window, which is 1e9 at most.")
    delegates = {}
    for name, delegate in entry.delegates.items():
        if name not in file.agents:
            raise delegate.error("", f"it is not under `agents`.{suggest(name, file.agents)}")
        delegates[name] = cardinality(read_json(folder / delegate.returns)) if delegate.returns else None
        if delegates[name] == 0:
            raise delegate.error("returns", "this schema admits no reply.")
    own = (entry.surface, entry.window, entry.turn, entry.reads, entry.writes)
    return Agent(entry.name, file.tools(entry, _merged(found)), *own, delegates, file.written_in.name)


def load_setup(paths: Sequence[Path]) -> Setup:
    """YAML is the operator's own file. Other files are the tools of its one agent, or of one called `agent`."""
    own = [path for path in paths if path.suffix.lower() in (".yaml", ".yml")]
    loose = [_read(path) for path in paths if path not in own]
    if not paths or len(own) > 1:
        raise BadInput("bad-files", "Give the files to audit. One at most is YAML, and describes every agent.")
    if not own:
        agent = Agent("agent", tuple(_merged(loose)), source=str(paths[0]))
        return _judged(Setup({agent.name: agent}), [loose])
    file, folder = build(SetupFile, *read_tree(own[0], SetupFile)), own[0].parent
    if not 0 < len(file.agents) <= (1 if loose else MAX_AGENTS):
        raise file.error("agents", f"give 1 to {MAX_AGENTS} agents. With several, list each one's files under `files`.")
    found = {name: [*loose, *(_read(folder / each) for each in entry.files)] for name, entry in file.agents.items()}
    agents = {name: _agent(file, entry, found[name], folder) for name, entry in file.agents.items()}
    return _judged(Setup(agents, file.harness, "the operator says so", file.difficulty(), str(own[0])), found.values())
