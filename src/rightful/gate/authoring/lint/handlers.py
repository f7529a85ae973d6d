"""The lint's checks on handlers. They read the declarations, and import and run nothing."""

import re
import shlex
from collections.abc import Iterator
from urllib.parse import urlsplit

from rightful.gate.authoring.lint.findings import LintFinding, finding
from rightful.gate.authoring.lint.survey import Survey
from rightful.gate.clauses.emitted import EmittedKeys
from rightful.gate.clauses.handler import Handler, HandlerKeys, is_loopback

_FOR_A_SHELL = re.compile(r"\|\|?|&&?|\d?>>?\S*|<\S*|\S*(\$\w|\{[\w.-]+\})\S*")


def _handlers(survey: Survey) -> dict[str, Handler]:
    declared = {name: rule.keys_of(HandlerKeys).handler for name, rule in survey.policy.tools.items()}
    return {name: handler for name, handler in declared.items() if handler}


def commands_written_for_a_shell(survey: Survey) -> Iterator[LintFinding]:
    """Find pipes, redirections, variables and placeholders in commands, which get them as plain words."""
    for handler in _handlers(survey).values():
        if word := next(filter(_FOR_A_SHELL.fullmatch, shlex.split(handler.command or "")), None):
            problem = f"No shell reads the command and nothing is filled in, so the program gets {word!r} as it is."
            fix = "Put this in a script, which reads the call as JSON from its standard input."
            yield finding("not-a-shell", handler, "command", problem=problem, fix=fix)


def secrets_over_plain_http(survey: Survey) -> Iterator[LintFinding]:
    """Find webhooks that would send a secret to another machine unencrypted."""
    for handler in _handlers(survey).values():
        webhook = handler.webhook
        if not (webhook and webhook.url and (webhook.token_from or webhook.headers_from)):
            continue
        parts = urlsplit(webhook.url)
        if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
            problem = "The webhook's secret would cross the network unencrypted."
            yield finding("plain-http", webhook, "url", problem=problem, fix="Use https://.")


def actions_with_two_handlers(survey: Survey) -> Iterator[LintFinding]:
    """Find tools that carry out the same action. An emission is good for one call, so only one of them runs."""
    first_tools: dict[tuple[str, str], str] = {}
    for name, handler in _handlers(survey).items():
        emitted = survey.policy.tools[name].keys_of(EmittedKeys).emitted
        assert emitted
        first = first_tools.setdefault((emitted.purpose, emitted.action), name)
        if first != name:
            problem = f"{first} carries out {emitted.action} too, and each emission goes to just one of the two."
            yield finding("shared-action", handler, problem=problem, fix="Give the purpose an action for each.")
