"""Hiding what a tool's `secret` names, and sparing what its `not-secret` names. All else is redacted as usual.

A secret is also hidden wherever the call's other arguments, or its result, repeat it. It is stored nowhere, so it is
held in this process's memory from the verdict until the outcome.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from threading import Lock
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.redaction import HIDDEN, Repeats, redacted
from rightful.gate.checked_json import checked_json, parse_if_json
from rightful.gate.clauses.names import RESULT
from rightful.gate.clauses.secrecy import SecrecyKeys, is_within
from rightful.gate.evidence.fields import leaves, spellings
from rightful.gate.policy import Policy
from rightful.gate.tool_names import covers

_MAX_RUNNING = 10_000
_running: dict[str, Repeats] = {}
"""The secrets of the attempts that have no outcome yet, oldest first. A server makes a gate for each request."""
_running_lock = Lock()


class Hiding:
    """What a policy hides of one tool's calls."""

    def __init__(self, policy: Policy, tool: str) -> None:
        rule = policy.rule_for(tool)
        self._not_secret = rule.keys_of(SecrecyKeys).not_secret if rule else ()
        # A call is stored even if it is denied because its patterns disagree, so each of them counts.
        rules = [policy.tools[tool]] if tool in policy.tools else policy.patterns_for(tool)
        if policy.agents:
            # So it is if the tool is another agent's.
            rules = [entry for entry in policy.every_rule if covers(entry.name, tool)]
        self._secret = [path for rule in rules for path in rule.keys_of(SecrecyKeys).secret]

    @property
    def has_secret_arguments(self) -> bool:
        """Whether anything but fields of the result is marked secret."""
        return not all(is_within(path, RESULT) for path in self._secret)

    def secrets_in(self, arguments: Any) -> Repeats:
        """Collect the secrets in a call's exact arguments."""
        return Repeats(self._secret_texts(arguments, ""))

    def arguments(self, exact: Any) -> Any:
        """Copy a call's arguments as they may be stored or shown."""
        if not (self._secret or self._not_secret):
            return redacted(exact)
        return self.secrets_in(exact).hide(self._marked(exact, shown=redacted(exact), path=""))

    def result(self, exact: Any, secrets: Repeats) -> Any:
        """Copy a result as it may be stored, given the secrets in its call's arguments."""
        shown = secrets.hide(self._marked(exact, shown=redacted(exact), path=RESULT))
        return Repeats(self._secret_texts(exact, RESULT)).hide(shown)

    def _marked(self, exact: Any, *, shown: Any, path: str) -> Any:
        """Apply the marks to the value at a path. `shown` is that value as it is redacted by default."""
        if path in self._secret:
            # That nothing was given is no secret, and an approver need not wonder about it.
            return None if exact is None else HIDDEN
        if path in self._not_secret:
            shown = exact
        if not any(is_within(mark, path) for mark in (*self._secret, *self._not_secret)):
            return shown
        if isinstance(exact, list):
            items = shown if isinstance(shown, list) else [HIDDEN] * len(exact)
            return [self._marked(item, shown=items[position], path=path) for position, item in enumerate(exact)]
        if isinstance(exact, Mapping):
            return self._marked_members(exact, shown=shown, path=path)
        # A text may hold the secret member, as JSON does, and no path leads into a text.
        if isinstance(exact, str) and any(is_within(mark, path) for mark in self._secret):
            return HIDDEN
        return shown

    def _marked_members(self, exact: Mapping[str, Any], *, shown: Any, path: str) -> dict[str, Any]:
        if not isinstance(shown, Mapping):
            shown = dict.fromkeys(redacted(dict.fromkeys(exact)), HIDDEN)
        if len(shown) != len(exact):
            # A key was redacted into the spelling of another, so the members can no longer be paired.
            return dict.fromkeys(shown, HIDDEN)
        members = {}
        for key, shown_key in zip(exact, shown, strict=True):
            members[shown_key] = self._marked(exact[key], shown=shown[shown_key], path=_below(path, key))
        return members

    def _secret_texts(self, value: Any, path: str) -> Iterator[str]:
        if path in self._secret:
            for _, leaf in leaves(value):
                yield from spellings(leaf)[:1]
        elif not any(is_within(mark, path) for mark in self._secret):
            return
        elif isinstance(value, Mapping):
            for key, member in value.items():
                yield from self._secret_texts(member, _below(path, key))
        elif isinstance(value, list):
            for item in value:
                yield from self._secret_texts(item, path)
        elif isinstance(value, str):
            with suppress(BadInput, ValueError, RecursionError):
                held = parse_if_json(value)
                if held is not value:
                    yield from self._secret_texts(checked_json(held, "arguments"), path)


def _below(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def hold_secrets(attempt: str, secrets: Repeats) -> None:
    """Keep an attempt's secrets in memory until its outcome. If too many have none, the oldest is forgotten."""
    with _running_lock:
        _running[attempt] = secrets
        if len(_running) > _MAX_RUNNING:
            del _running[next(iter(_running))]


def held_secrets(attempt: str) -> Repeats | None:
    """Give an attempt's secrets, or None if this process does not hold them."""
    return _running.get(attempt)


def forget_secrets(attempt: str) -> None:
    """Stop holding an attempt's secrets."""
    with _running_lock:
        _running.pop(attempt, None)
