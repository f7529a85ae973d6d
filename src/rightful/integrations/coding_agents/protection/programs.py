"""The commands that change the gate, or a client's settings, without naming a file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from rightful.core.command_line import Access, all_commands
from rightful.gate.paths.touches import Touches

_OPEN_COMMANDS = [name.split() for name, command in all_commands() if command.access is Access.READS]
"""The words of each command that a guarded agent may run."""
_BARRED_FIRST_WORDS = {name.split()[0] for name, command in all_commands() if command.access is not Access.READS}

_CLIENTS = {"claude": "claude", "claude-code": "claude", "codex": "codex", "gemini": "gemini", "gemini-cli": "gemini"}
"""Each client's program, by its own name and by that of its package."""
_CHANGE_HOOKS = {("codex", "features"), ("gemini", "hooks"), ("gemini", "hook"), ("claude", "config")}
_CHANGE_TOOLS = ("mcp", "plugin", "plugins", "extension", "extensions", "skill", "skills")
_ONLY_SHOW = ("list", "ls", "get", "help", "validate", "serve", "--help", "-h")


def runs_barred_command(touches: Touches) -> bool:
    """Say whether a call runs Rightful for anything that is not open to agents."""
    for program, *arguments in touches.commands:
        if _name_of(program) == "rightful" and not _is_open(arguments):
            return True
    for program, *arguments in _tails(touches):
        # Among an unknown program's words, `rightful` may be plain text, as in `pip install rightful pytest`.
        arguments = [argument for argument in arguments if argument != "--"]
        is_run = _name_of(program) == "rightful" and _BARRED_FIRST_WORDS.intersection(arguments[:1])
        if is_run and not _is_open(arguments):
            return True
    return False


def changes_hooks(touches: Touches) -> bool:
    """Say whether a call runs a client's command that can turn hooks off."""
    return any(command in _CHANGE_HOOKS for command in _client_commands(touches))


def changing_tools(touches: Touches) -> str | None:
    """Name a client's command in a call that changes its MCP servers, plugins or skills."""
    for client, group in _client_commands(touches):
        if group in _CHANGE_TOOLS:
            return f"{client} {group}"
    return None


def _client_commands(touches: Touches) -> Iterator[tuple[str, str]]:
    """Yield a client and a word of its command, such as `claude` and `mcp`, unless the next word only shows things."""
    for program, *arguments in (*touches.commands, *_tails(touches)):
        if client := _CLIENTS.get(_name_of(program)):
            for group, verb in pairwise(arguments):
                if verb not in _ONLY_SHOW:
                    yield client, group


def _tails(touches: Touches) -> Iterator[Sequence[str]]:
    """Yield the first few words from each place in what may be a command."""
    for row in touches.guessed_commands:
        for start in range(len(row)):
            yield row[start : start + 5]


def _name_of(program: str) -> str:
    """Give the name in a word such as `.venv/bin/rightful`, `rightful@0.2`, `rightful.cli` or `$(which rightful)`."""
    name = program.replace("\\", "/").rpartition("/")[2].rpartition(" ")[2].lower()
    return "".join(takewhile(lambda character: character.isalnum() or character in "-_", name))


def _is_open(arguments: Sequence[str]) -> bool:
    """Say whether Rightful's arguments ask for help or name an open command. An unknown command is not open."""
    names = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    options = list(arguments[len(names) :])
    if not arguments or (options[:1] == ["--version"] and not names):
        return True
    if options[:1] == ["--help"] and len(names) <= 2 and all(name.replace("-", "").isalpha() for name in names):
        return True
    return any(names[: len(command)] == command for command in _OPEN_COMMANDS)
