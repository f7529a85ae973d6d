"""What the adapters say and do about a call that waits for a person."""

import os
import shlex

from rightful.core.iris import Iri
from rightful.gate.asking import ASK_THE_USER
from rightful.gate.clauses.order import MAY_NOT_FOLLOW
from rightful.gate.policy import Policy
from rightful.gate.verdicts import Verdict


def client_can_settle(verdict: Verdict, policy: Policy) -> bool:
    """Say whether the person at a client can answer all that a verdict asks. They are the end user, and an operator."""
    if verdict.approver is None:
        return verdict.asks_user
    rule = policy.rule_for(verdict.tool)
    return rule is not None and rule.confirmable


def question_of(verdict: Verdict) -> str:
    """Say to the person at a client why they are asked. The gate's words on `confirm: user` are for the agent."""
    return " ".join(verdict.reasons).replace(ASK_THE_USER, f"{verdict.tool} needs your confirmation.")


def refusal_of(verdict: Verdict, *, store: str | None = None) -> str:
    """Tell the agent why its call did not run, and how a person can answer outside the client.

    With a `store`, the commands name it, so that they work in any folder.
    """
    text = str(verdict)
    if not verdict.request:
        return text
    request = Iri(verdict.request).short
    target = f"{request} {store_option(store)}" if store else request
    text = text.replace(f"rightful approvals approve {request}", f"rightful approvals approve {target}")
    if verdict.asks_user:
        return f"{text} The user confirms it by running: rightful gate confirm {target}"
    return text


def way_to_start_afresh(verdict: Verdict, *, store: str | None = None) -> str:
    """Say how a person lets a client go on, if `not-after` has denied its call. The text starts with a space."""
    if not any(MAY_NOT_FOLLOW in reason for reason in verdict.reasons):
        return ""
    command = f"rightful gate afresh {Iri(verdict.id).short}"
    if store:
        command += f" {store_option(store)}"
    advice = "A person can clear your context and then let this client start afresh, and you may not do it for them"
    return f" {advice}: {command}"


def store_option(store: str) -> str:
    """Spell `--store` for a person's shell. Those of Windows all take double quotes."""
    if os.name == "nt":
        return f'--store "{store}"'
    return f"--store {shlex.quote(store)}"
