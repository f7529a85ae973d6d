"""The hook's place in a client's settings. Under `hooks`, each client has a list of groups of hooks for each event."""

import json
import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rightful.connectors.json_files import read_json
from rightful.core.errors import BadInput
from rightful.core.strict_json import without_comments
from rightful.integrations.coding_agents import json_edits
from rightful.integrations.coding_agents.clients.claude_code import CLAUDE_CODE
from rightful.integrations.coding_agents.clients.client import Client
from rightful.integrations.coding_agents.command import HookCommand, starts_hook
from rightful.journal.files import sync

MARGIN = 10
"""Seconds by which the client's timeout exceeds the hook's own deadline."""
NO_PASSWORD = "The store's password is left out. Put it in ~/.pgpass, or the hook will block every call."
_EVERY_TOOL = "*"
_EMPTY = "{}\n"


def hook_settings(client: Client, command: HookCommand, *, for_windows: bool = os.name == "nt") -> dict[str, Any]:
    """Give the settings that make a client run the hook, and nothing else."""
    hook = {"type": "command", "command": command.line(client, for_windows=for_windows)}
    if for_windows and client is CLAUDE_CODE:
        # It would otherwise use Git Bash, if that is installed.
        hook["shell"] = "powershell"
    hook |= client.hook_members(command.deadline + MARGIN)
    return {"hooks": {event: [{"matcher": _EVERY_TOOL, "hooks": [hook]}] for event in client.events}}


class _Entry(NamedTuple):
    """Where the hook is in the settings."""

    event: str
    group: int
    position: int
    command: str


class SettingsFile:
    """A client's settings, which may not exist yet. Changes are made in memory, until `save`.

    Raises:
        BadInput: The file cannot be read, or does not have the form of settings.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._saved = _content_of(path)
            self._text = self._saved.removeprefix(BOM_UTF8).decode()
        except OSError as error:
            raise BadInput("unreadable-file", f"Cannot read {path}: {error.strerror}.", file=str(path)) from None
        except UnicodeDecodeError:
            raise BadInput("unreadable-file", f"{path} is not in UTF-8. Save it so.", file=str(path)) from None
        if not without_comments(self._text).strip():
            self._text += _EMPTY if self._text.endswith("\n") or not self._text else f"\n{_EMPTY}"
            return
        document = read_json(path)
        if not (isinstance(document, dict) and isinstance(document.get("hooks", {}), dict)):
            raise BadInput("bad-settings", f"{path} must hold an object, whose `hooks` is one too.", file=str(path))

    @property
    def _document(self) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(without_comments(self._text))
        return document

    @property
    def turns_hooks_off(self) -> bool:
        """Whether the file has Claude Code's or Gemini CLI's switch that keeps the hook from running."""
        document = self._document
        switches = document.get("hooksConfig")
        if isinstance(switches, dict) and (
            switches.get("enabled") is False or "rightful" in switches.get("disabled", ())
        ):
            return True
        return document.get("disableAllHooks") is True

    def commands(self) -> list[str]:
        """List the commands that start the hook."""
        return [entry.command for entry in self._entries()]

    def _entries(self) -> Iterator[_Entry]:
        for event, groups in self._document.get("hooks", {}).items():
            for group_index, group in _objects_in(groups):
                for position, hook in _objects_in(group.get("hooks")):
                    command = hook.get("command")
                    if isinstance(command, str) and starts_hook(command):
                        yield _Entry(event=event, group=group_index, position=position, command=command)

    def merge(self, settings: dict[str, Any]) -> None:
        """Put in what `hook_settings` gives, so that each of its events runs the hook once, for every tool.

        Other hooks keep their positions wherever they can, since Codex trusts a hook by its position.
        """
        if "hooks" not in self._document:
            self._text = json_edits.with_added(self._text, (), {}, key="hooks")
        for event, (group,) in settings["hooks"].items():
            self._merge_group(event, group)

    def _merge_group(self, event: str, group: dict[str, Any]) -> None:
        if event not in self._document["hooks"]:
            self._text = json_edits.with_added(self._text, ("hooks",), [], key=event)
        groups = self._document["hooks"][event]
        if not isinstance(groups, list):
            raise BadInput("bad-settings", f"In {self.path}, hooks.{event} must be a list.", file=str(self.path))
        entries = [entry for entry in self._entries() if entry.event == event]
        kept = next((entry for entry in entries if groups[entry.group].get("matcher") == _EVERY_TOOL), None)
        (hook,) = group["hooks"]
        if kept is None:
            self._text = json_edits.with_added(self._text, ("hooks", event), group)
        elif groups[kept.group]["hooks"][kept.position] != hook:
            place = ("hooks", event, kept.group, "hooks", kept.position)
            self._text = json_edits.with_replaced(self._text, place, hook)
        for entry in reversed(entries):
            if entry != kept:
                self._remove(entry)

    def remove_hook(self) -> None:
        """Take the hook out, for every event."""
        for entry in reversed(list(self._entries())):
            self._remove(entry)

    def _remove(self, entry: _Entry) -> None:
        """Take one entry out, with whatever holds nothing else."""
        events = self._document["hooks"]
        groups = events[entry.event]
        place: json_edits.Place
        if len(groups[entry.group]["hooks"]) > 1:
            place = ("hooks", entry.event, entry.group, "hooks", entry.position)
        elif len(groups) > 1:
            place = ("hooks", entry.event, entry.group)
        elif len(events) > 1:
            place = ("hooks", entry.event)
        else:
            place = ("hooks",)
        self._text = json_edits.without(self._text, place)

    def save(self) -> bool:
        """Write the file whole or not at all, or remove it if nothing is left in it. Say whether it has changed."""
        mark = BOM_UTF8 if self._saved.startswith(BOM_UTF8) else b""
        content = mark + self._text.encode()
        if content == self._saved:
            return False
        try:
            # A client that is running writes to its settings too.
            if _content_of(self.path) != self._saved:
                message = f"{self.path} was changed meanwhile. Run the command again."
                raise BadInput("changed-file", message, file=str(self.path))
            if self._text == _EMPTY and not self.path.is_symlink():
                self.path.unlink(missing_ok=True)
            else:
                # Settings are often a link into a repository of the user's own.
                _replace(self.path.resolve(), content)
        except OSError as error:
            message = f"Cannot write {self.path}: {error.strerror}."
            raise BadInput("unwritable-file", message, file=str(self.path)) from None
        self._saved = content
        return True


def _objects_in(value: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the objects in a list, each after its index. Whatever else a user has put there is passed over."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict):
                yield index, item


def _content_of(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.touch()
        # Settings may hold credentials, so the draft is as private as they are before anything is in it.
        if path.exists():
            shutil.copymode(path, draft)
        draft.write_bytes(content)
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
