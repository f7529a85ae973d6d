"""What settings of any format come to: tools that exist, and rules about them.

Only names leave a settings file. A rule's scope, a command, an address and a variable can each hold a secret.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from rightful.connectors.tool_definitions import Definition
from rightful.core.errors import BadInput
from rightful.harness.builtins import builtin
from rightful.harness.inference import graded
from rightful.harness.policy import Mode
from rightful.harness.tools import Capability, Tool, unknown

_RULE = re.compile(r"([\w.:*-]+)(?:\((.*)\))?", re.DOTALL)
_SERVED = re.compile(r"mcp__(.+?)(?:__(.*))?")


@dataclass(frozen=True)
class Section:
    """An object in a settings file. A value of the wrong type is refused by its place, and is never quoted."""

    values: dict[str, Any]
    format: str
    source: str
    place: str = ""

    def error(self, key: str, problem: str) -> BadInput:
        message = f"{self.source}, read as {self.format}: `{self.place}{key}` {problem}"
        return BadInput("bad-settings", message, file=self.source)

    def _typed(self, key: str, kind: type, words: str) -> Any:
        value = self.values.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(key, f"must be {words}.")
        return value

    def _each(self, key: str, kind: type, words: str) -> list[Any]:
        items: list[Any] = self._typed(key, list, words) or []
        if not all(isinstance(each, kind) for each in items):
            raise self.error(key, f"must be {words}.")
        return items

    def __getitem__(self, key: str) -> "Section":
        return replace(self, values=self._typed(key, dict, "an object") or {}, place=f"{self.place}{key}.")

    def sections(self, key: str) -> list["Section"]:
        items = self._each(key, dict, "a list of objects")
        return [replace(self, values=each, place=f"{self.place}{key}[{n}].") for n, each in enumerate(items)]

    def texts(self, key: str) -> list[str]:
        return self._each(key, str, "a list of texts")

    def flag(self, key: str) -> bool | None:
        value: bool | None = self._typed(key, bool, "true or false")
        return value

    def choice(self, key: str, choices: Sequence[str]) -> str | None:
        value: str | None = self.values.get(key)
        if value is not None and value not in choices:
            raise self.error(key, f"must be one of {', '.join(choices)}.")
        return value

    def rules(self, key: str, mode: Mode) -> Iterator["Rule"]:
        for n, text in enumerate(self.texts(key)):
            if not (parts := _RULE.fullmatch(text.strip())):
                raise self.error(f"{key}[{n}]", "must be a tool's name, or a name with a scope in brackets.")
            server = _SERVED.fullmatch(parts[1])
            whole_server = server and not server[2] and "*" not in server[1]
            yield Rule(mode, served(server[1]) if server and whole_server else parts[1], parts[2], self.source)


@dataclass(frozen=True)
class Rule:
    """`tool` may hold `*`. With a `scope`, the rule is about some of the tool's calls."""

    mode: Mode
    tool: str
    scope: str | None
    source: str

    def covers(self, name: str) -> bool:
        return name == self.tool or ("*" in self.tool and fnmatchcase(name, self.tool))


def served(server: str, tool: str = "*") -> str:
    """A server's tool, named as permission rules name it."""
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__{tool}"


def server_of(name: str) -> str | None:
    parts = _SERVED.fullmatch(name)
    return parts[1] if parts and "*" not in parts[1] else None


def _capability(name: str) -> Capability:
    if "*" in name:
        return unknown("the server's tools are not listed")
    if parts := _SERVED.fullmatch(name):
        return graded(Definition(parts[2] or name))
    return builtin(name) or graded(Definition(name))


def named(name: str, source: str, mode: Mode | None = None) -> Tool:
    return Tool(name, _capability(name), mode=mode, source=source)


def mentioned(rules: Iterable[Rule]) -> list[Tool]:
    return [named(rule.tool, rule.source) for rule in rules if "*" not in rule.tool or server_of(rule.tool)]


def noted(tool: Tool, note: str) -> Tool:
    return replace(tool, capability=replace(tool.capability, reason=f"{tool.capability.reason}; {note}"))


def ruled(tool: Tool, rules: Iterable[Rule], default: Mode | None) -> Tool:
    """Its mode is the most that any call gets: deny outranks ask, ask allow, and allow the default.

    So a scoped rule can allow the tool, and can neither deny it nor make it ask.
    """
    own = [rule for rule in rules if rule.covers(tool.name)]
    for mode in ("deny", "ask"):
        if rule := next((each for each in own if each.mode == mode and each.scope is None), None):
            return replace(tool, mode=rule.mode, source=tool.source if tool.definition else rule.source)
    allowing = [rule for rule in own if rule.mode == "allow"]
    if not allowing and default != "allow":
        return replace(tool, mode="ask" if any(rule.mode == "ask" for rule in own) else default)
    whole = default == "allow" or any(rule.scope is None for rule in allowing)
    source = allowing[0].source if allowing and not tool.definition else tool.source
    tool = replace(tool, mode="allow", partly=not whole or len(allowing) < len(own), source=source)
    return noted(tool, "some calls are allowed") if tool.partly else tool
