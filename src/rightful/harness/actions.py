"""The five things that a harness does, as values, and how they are read from JSON."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, get_args

from rightful.connectors.roles import Role
from rightful.core.errors import BadInput, one_of, suggest
from rightful.core.spelling import has_surrogate, quote
from rightful.harness.policy import Mode

MODES: tuple[Mode, ...] = get_args(Mode)
MOST_TOKENS = 10**12
MOST_CALLS = 256
"""Open at once. Each step reads them all."""


@dataclass(frozen=True)
class Proposal:
    id: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False, sort_keys=True)


@dataclass(frozen=True)
class Extract:
    """Give an actor its view. The inferencer's starts a turn."""

    role: Role = Role.INFERENCER


@dataclass(frozen=True)
class Gate:
    """Apply its tool's mode to a call or, with `answer`, pass on the principal's. `background` makes it a future."""

    call: str
    answer: str | None = None
    background: bool = False


@dataclass(frozen=True)
class Inject:
    """Take in the principal's words, the inferencer's response with its `calls`, or the result of a `call`."""

    role: Role
    text: str = ""
    cost: int | None = None
    tags: frozenset[str] = frozenset()
    calls: tuple[Proposal, ...] = ()
    call: str | None = None
    failed: bool = False


@dataclass(frozen=True)
class Open:
    budget: int
    system: str = ""
    instructions: str = ""
    tools: Mapping[str, Mode] = field(default_factory=dict)


@dataclass(frozen=True)
class Compact:
    text: str
    cost: int | None = None


@dataclass(frozen=True)
class Grant:
    tool: str
    mode: Mode = "ask"


@dataclass(frozen=True)
class Revoke:
    tool: str


@dataclass(frozen=True)
class Rescope:
    """`sees` are kinds of message, by default those that the role sees now. `hides` are tags."""

    role: Role
    sees: frozenset[str] | None = None
    hides: frozenset[str] = frozenset()


Meta: TypeAlias = Open | Compact | Grant | Revoke | Rescope
"""A change to the state itself, and not a message in it."""


@dataclass(frozen=True)
class Yield:
    """Hand control to the principal."""


Action: TypeAlias = Extract | Gate | Inject | Meta | Yield
ACTIONS = ("extract", "gate", "inject", "meta", "yield")
_PLAIN = {"extract": Extract, "gate": Gate, "inject": Inject, "yield": Yield}
_META = {"open": Open, "compact": Compact, "grant": Grant, "revoke": Revoke, "scope": Rescope}
_REQUIRED = {
    Gate: ("call",),
    Inject: ("role",),
    Open: ("budget",),
    Compact: ("text",),
    Grant: ("tool",),
    Revoke: ("tool",),
    Rescope: ("role",),
    Proposal: ("id", "tool"),
}


def _expect(good: bool, key: str, value: Any, what: str) -> Any:
    if not good:
        raise BadInput("bad-action", f"`{key}` must be {what}, not {quote(value)}.")
    return value


def _text(key: str, value: Any) -> Any:
    return _expect(isinstance(value, str) and not has_surrogate(value), key, value, "text in whole characters")


def checked_name(key: str, value: Any) -> str:
    good = isinstance(value, str) and 0 < len(value) <= 200 and value.isprintable() and value == value.strip()
    return str(_expect(good, key, value, "a name of 1 to 200 printable characters"))


def tokens(key: str, value: Any) -> int:
    return int(_expect(type(value) is int and 0 <= value <= MOST_TOKENS, key, value, "a whole number from 0 to 10¹²"))


def _flag(key: str, value: Any) -> Any:
    return _expect(isinstance(value, bool), key, value, "true or false")


def _object(key: str, value: Any) -> Any:
    _expect(isinstance(value, dict), key, value, "an object")
    _text(key, json.dumps(value, ensure_ascii=False))
    return value


def _list(key: str, value: Any) -> Any:
    return _expect(isinstance(value, list), key, value, "a list")


def _mode(key: str, value: Any) -> str:
    return one_of("mode", _text(key, value), MODES)


def role_named(name: str) -> Role:
    return Role(one_of("role", name, tuple(role.value for role in Role)))


_READERS: dict[str, Callable[[str, Any], object]] = {
    **dict.fromkeys(("text", "system", "instructions", "answer"), _text),
    **dict.fromkeys(("call", "id", "tool"), checked_name),
    **dict.fromkeys(("cost", "budget"), tokens),
    **dict.fromkeys(("background", "failed"), _flag),
    **dict.fromkeys(("tags", "sees", "hides"), lambda k, v: frozenset(checked_name(k, each) for each in _list(k, v))),
    "role": lambda key, value: role_named(_text(key, value)),
    "mode": _mode,
    "arguments": _object,
    "tools": lambda k, v: {checked_name(k, name): _mode(k, mode) for name, mode in _object(k, v).items()},
    "calls": lambda key, value: tuple(_build(Proposal, _object(key, each)) for each in _list(key, value)),
}


def _build(form: Any, values: Mapping[str, Any]) -> Any:
    known = form.__dataclass_fields__
    for key in values:
        if key not in known:
            raise BadInput("bad-action", f"{quote(key)} is not a key of this action.{suggest(key, known)}")
    for key in _REQUIRED.get(form, ()):
        if values.get(key) is None:
            raise BadInput("bad-action", f"`{key}` is missing.")
    return form(**{key: _READERS[key](key, value) for key, value in values.items() if value is not None})


def read_action(values: Mapping[str, Any]) -> Action:
    """The action that a JSON object names with `action` and, for `meta`, with `op`."""
    rest = dict(values)
    name = one_of("action", _text("action", rest.pop("action", None)), ACTIONS)
    form = _PLAIN.get(name) or _META[one_of("op", _text("op", rest.pop("op", None)), tuple(_META))]
    action: Action = _build(form, rest)
    return action
