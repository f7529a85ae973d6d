"""What the hook and the proxy say and do about a call that waits for a person."""

from rightful.core.iris import Iri
from rightful.gate.asking import ASK_THE_USER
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


def refusal_of(verdict: Verdict) -> str:
    """Tell the agent why its call did not run, and how the user can confirm it outside the client."""
    if verdict.request and verdict.asks_user:
        return f"{verdict} The user confirms it by running: rightful gate confirm {Iri(verdict.request).short}"
    return str(verdict)
