"""What may be a path or a script among the arguments of a tool of which nothing is known, such as an MCP server's."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from rightful.gate.paths import Script

_PROSE = ("content", "old_string", "new_string", "new_source", "pattern", "prompt", "description", "query", "todos")
_SCRIPTS = ("command", "cmd", "script")
_FOLDERS = ("cwd", "workdir", "directory")
_WEB = ("http://", "https://")


def paths_and_scripts(arguments: Mapping[str, Any]) -> tuple[list[str], list[Script]]:
    """Sort the texts in a call's arguments, at any depth. Prose is passed over, and the rest may be paths."""
    texts = list(_texts_in(arguments))
    paths = [_as_path(text) for name, text in texts if name not in _SCRIPTS and not text.startswith(_WEB)]
    folders = [text for name, text in texts if name in _FOLDERS] or ["."]
    scripts = [Script(text, folder) for name, text in texts if name in _SCRIPTS for folder in folders]
    return paths, scripts


def _as_path(text: str) -> str:
    if not text.startswith("file://"):
        return text
    path = unquote(text.removeprefix("file://").removeprefix("localhost"))
    # As in file:///C:/a.
    return path[1:] if path[2:3] == ":" else path


def _texts_in(value: Any, argument: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text that is not prose, after the name that it is given under."""
    if isinstance(value, str):
        yield argument, value
    elif isinstance(value, Mapping):
        for name, member in value.items():
            if name not in _PROSE:
                yield from _texts_in(member, name)
    elif isinstance(value, list) and argument in _SCRIPTS:
        yield argument, shlex.join(str(word) for word in value)
    elif isinstance(value, list):
        for member in value:
            yield from _texts_in(member, argument)
