"""What a command's options amount to, however they are written."""

from rightful.connectors.shell.git import GIT_COMMANDS
from rightful.connectors.shell.model import Command
from rightful.connectors.shell.operands import invocation_of
from rightful.connectors.shell.options import is_among
from rightful.connectors.shell.programs import PROGRAMS


def options_of(command: Command) -> set[str]:
    """List a command's options, each under all of its names. `rm -Rf` has `-r`, `-R`, `--recursive`, `-f` and so on."""
    if command.program == "find":
        # Its options are whole words, and no rows of letters.
        return set()
    entry, arguments, subcommand, leading = invocation_of(command)
    given = {option.name for option in (*leading.options, *arguments.options)}
    git_command = subcommand.text if subcommand else None
    if git_command == "push" and any(word.text.startswith("+") for word in arguments.others):
        given.add("--force")
    if git_command == "branch" and "-D" in given:
        given.update(("-d", "-f"))
    names = set(given)
    for group in entry.same:
        if any(is_among(name, group.split()) for name in given):
            names.update(group.split())
    if git_command == "branch" and {"-d", "-f"} <= names:
        names.add("-D")
    return names


def has_only_harmless_options(command: Command) -> bool:
    """Say whether a program is known, and none of its options makes it write or run anything."""
    entry = invocation_of(command).entry
    is_known = command.program in PROGRAMS or entry in GIT_COMMANDS.values()
    uses = {entry.operands, *entry.values, *entry.switches}
    return is_known and not uses & {"write", "remove", "unknown"}
