"""The command by which a client starts the hook. On Windows it is for PowerShell, and elsewhere for a POSIX shell."""

import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from rightful.connectors.shell import read_script
from rightful.integrations.coding_agents.clients.claude_code import CLAUDE_CODE
from rightful.integrations.coding_agents.clients.client import Client
from rightful.integrations.coding_agents.process import DEADLINE, PRINCIPAL, usual_arguments

_DID_NOT_RUN = "The gate did not run, so the call is blocked."
_POWERSHELL_QUOTES = "'\u2018\u2019\u201a\u201b"
"""PowerShell takes each of these for a single quote, and reads two of them in a quotation as one."""
_POWERSHELL_WORD = re.compile(f"'((?:[^{_POWERSHELL_QUOTES}]|[{_POWERSHELL_QUOTES}]{{2}})*)'")
_OUR_PROGRAM = re.compile(r"(.*[/\\])?rightful(\.exe)?")


class HookCommand(NamedTuple):
    """The arguments of `gate hook`, under the names that `run_hook` gives them."""

    policy: Path
    store: str | None = None
    root: Path | None = None
    principal: str = PRINCIPAL
    deadline: int = DEADLINE
    facts: tuple[str, ...] = ()
    """The values of `--session`, as they are typed."""

    def line(self, client: Client, *, for_windows: bool) -> str:
        """Write the command so that it exits with 2 on every failure, even if Python cannot start."""
        words = self._words(client)
        if for_windows:
            quoted = " ".join(_quoted_for_powershell(word) for word in words)
            complaint = f"if ($LASTEXITCODE -ne 2) {{ [Console]::Error.WriteLine('{_DID_NOT_RUN}') }}"
            return f"& {quoted}; if (-not $?) {{ {complaint}; exit 2 }}"
        if client.needs_reason:
            return f"{shlex.join(words)} || {{ [ $? = 2 ] || echo '{_DID_NOT_RUN}' >&2; exit 2; }}"
        return f"{shlex.join(words)} || exit 2"

    def _words(self, client: Client) -> list[str]:
        # -E and -P keep the agent's folder off Python's path.
        words = [sys.executable, "-E", "-P", "-m", "rightful", "gate", "hook", str(self.policy)]
        if client is not CLAUDE_CODE:
            words += ["--client", client.name]
        if self.store:
            words += ["--store", self.store]
        if self.root:
            words += ["--root", str(self.root)]
        words += ["--principal", self.principal, "--deadline", str(self.deadline)]
        for fact in self.facts:
            words += ["--session", fact]
        return words


def starts_hook(line: str) -> bool:
    """Say whether a command in a client's settings starts this hook, whoever wrote it."""
    return bool(_hook_words(line))


def read_command(line: str) -> HookCommand | None:
    """Read such a command back, or return None if it is not spelt as `HookCommand.line` spells it."""
    arguments = usual_arguments(_hook_words(line))
    if arguments is None:
        return None
    # A variable or a relative path has its meaning only in the client's shell.
    store = arguments.get("store", "")
    if not (arguments["policy"].is_absolute() and ("://" in store or Path(store).is_absolute())):
        return None
    arguments.pop("client", None)
    arguments["facts"] = tuple(arguments.get("facts", ()))
    return HookCommand(**arguments)


def _hook_words(line: str) -> list[str]:
    """Give a command's words from `gate hook` to its last argument, or none if it runs something else."""
    words = _words_of(line)
    for position, word in enumerate(words):
        if _OUR_PROGRAM.fullmatch(word) and words[position + 1 : position + 3] == ["gate", "hook"]:
            return words[position + 1 :]
    return []


def _words_of(line: str) -> list[str]:
    """Give the words of the part of a line that may start a hook, without what it does on a failure."""
    if line.startswith("& '"):
        quoted = _POWERSHELL_WORD.findall(line.rsplit("; if (-not $?)", 1)[0])
        return [re.sub(f"([{_POWERSHELL_QUOTES}])\\1", r"\1", word) for word in quoted]
    for command in read_script(line).commands:
        words = [word.text for word in command.words]
        if "hook" in words:
            return words
    return []


def _quoted_for_powershell(word: str) -> str:
    doubled = re.sub(f"[{_POWERSHELL_QUOTES}]", r"\g<0>\g<0>", word)
    return f"'{doubled}'"
