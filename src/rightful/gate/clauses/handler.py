"""The key `handler`: what carries out the action that a tool has under `emitted`.

This file only reads its text: `gate/dispatch/` imports, starts and calls what it names. `preparation.py` bars
every other caller of such a tool.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from rightful.core.redaction import redacted_text
from rightful.gate.clauses.check import Check, ToolKeys, declares_keys
from rightful.gate.clauses.emitted import EmittedKeys
from rightful.gate.tool_names import is_pattern
from rightful.ledger.declarations.table import CommandLine, Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy

_LONGEST_TIMEOUT = timedelta(days=1)
_FUNCTION = r"[^\W\d][\w.]*:[^\W\d][\w.]*"
_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_HEADER = r"[A-Za-z0-9][A-Za-z0-9_-]*"
_OWN_HEADERS = ("host", "content-type", "content-length", "transfer-encoding", "accept-encoding", "idempotency-key")
_SIGNATURE_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")


@dataclass(frozen=True, kw_only=True)
class Header(Declaration):
    """A header of a webhook, whose value is in an environment variable."""

    TYPE = "header"
    SHORTHAND = ("variable",)
    variable: str
    """The environment variable that holds the header's value."""


@dataclass(frozen=True, kw_only=True)
class Webhook(Declaration):
    """An address to which the arguments are posted as JSON."""

    TYPE = "webhook"
    SHORTHAND = ("url",)
    url: str | None = None
    """The address. It is stored with the policy, so it must hold no secret."""
    url_from: str | None = None
    """In place of `url`: the environment variable that holds the address."""
    token_from: str | None = None
    """The environment variable that holds a bearer token."""
    secret_from: str | None = None
    """The environment variable that holds the secret with which each post is signed, as in Standard Webhooks."""
    headers_from: Mapping[str, Header] = field(default_factory=dict)
    """Other headers, each with the environment variable that holds its value."""


@dataclass(frozen=True, kw_only=True)
class Handler(Declaration):
    """What carries out the emitted action: a Python function, a command or a webhook."""

    TYPE = "handler"
    python: str | None = None
    """MODULE:FUNCTION. The module is installed, or lies beside the policy."""
    command: CommandLine | None = None
    """A program and its fixed arguments. No shell reads them, and the call comes as JSON on standard input."""
    webhook: Webhook | None = None
    timeout: timedelta = timedelta(seconds=30)
    """How long it may take. After that its attempt stays unconfirmed."""


@declares_keys
class HandlerKeys(ToolKeys):
    """What carries out a tool's action, if the policy says."""

    handler: Handler | None = None


class HandlerCheck(Check[HandlerKeys]):
    keys = HandlerKeys

    def applies(self, tool: HandlerKeys) -> bool:
        return tool.handler is not None

    def validate(self, tool: HandlerKeys, policy: "Policy") -> None:
        handler = tool.handler
        assert handler
        if tool.keys_of(EmittedKeys).emitted is None:
            raise handler.error("", "a handler carries out an emitted action. Add `emitted: {purpose: …, action: …}`.")
        if is_pattern(tool.name):
            raise handler.error("", "a pattern cannot have a handler. Name one tool.")
        if [handler.python, handler.command, handler.webhook].count(None) != 2:
            raise handler.error("", "give exactly one of `python`, `command` and `webhook`.")
        if not timedelta() < handler.timeout <= _LONGEST_TIMEOUT:
            raise handler.error("timeout", "it must be more than nothing, and at most a day.")
        if handler.python is not None and not re.fullmatch(_FUNCTION, handler.python):
            raise handler.error("python", "write MODULE:FUNCTION, as in alerts:page for `page` in alerts.py.")
        if handler.command is not None:
            _validate_command(handler, handler.command)
        if handler.webhook is not None:
            validate_webhook(handler.webhook)


def _validate_command(handler: Handler, command: str) -> None:
    try:
        words = shlex.split(command)
    except ValueError:
        raise handler.error("command", "a quote is not closed. Close it, or give a list of words.") from None
    if not words or "\0" in command:
        raise handler.error("command", "name a program, and then its arguments.")
    if redacted_text(command) != command:
        raise handler.error("command", "it holds a credential, and the policy is stored. Pass that in the environment.")


def validate_webhook(webhook: Webhook) -> None:
    """Refuse a webhook that is malformed or holds a secret, without repeating any of it."""
    if (webhook.url is None) == (webhook.url_from is None):
        raise webhook.error("", "give exactly one of `url` and `url-from`.")
    if webhook.url is not None:
        if problem := problem_with_url(webhook.url):
            raise webhook.error("url", f"it {problem}")
        if "@" in urlsplit(webhook.url).netloc or redacted_text(webhook.url) != webhook.url:
            raise webhook.error("url", "it holds a credential, and the policy is stored. Use `url-from: VARIABLE`.")
    variables = [
        ("url-from", webhook.url_from),
        ("token-from", webhook.token_from),
        ("secret-from", webhook.secret_from),
    ]
    taken = {*_OWN_HEADERS, "authorization"} if webhook.token_from else set(_OWN_HEADERS)
    if webhook.secret_from:
        taken.update(_SIGNATURE_HEADERS)
    for name, header in webhook.headers_from.items():
        if not re.fullmatch(_HEADER, name) or name.lower() in taken:
            raise header.error("", "this is no header's name, or the header is set already. Choose another.")
        taken.add(name.lower())
        variables.append(("headers-from", header.variable))
    for key, variable in variables:
        if variable is not None and not (re.fullmatch(_VARIABLE, variable) and redacted_text(variable) == variable):
            raise webhook.error(key, "give the name of an environment variable, with no $, and not its value.")


def problem_with_url(url: str) -> str | None:
    """Say what keeps a text from being a webhook's address, without repeating any of it. It follows the word "it"."""
    if re.search(r"[{}]", url):
        return "has braces, but nothing is filled in. The arguments come in the body."
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or " " in url or not url.isprintable():
        return "must be an address that starts with https:// or http://. For one in a variable, use `url-from`."
    return None


def is_loopback(host: str) -> bool:
    """Say whether a host's name or address stands for this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
