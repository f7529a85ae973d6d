"""Says a purpose's rules in words, for rules.html and the pages that use it."""

from rightful.algebra.purposes.model import RISKS, ActionType, Purpose
from rightful.core.times import show_duration
from rightful.web.browsing.comparisons import in_words
from rightful.web.browsing.thresholds import needed_confidence, proposed_below


def who_decides(purpose: Purpose, action: ActionType) -> str:
    """Say who has the last word on an action. The tests come in the order in which the algebra makes them."""
    policy = purpose.policy
    approval = action.approval
    risk = RISKS.index(action.risk)
    if risk > RISKS.index(policy.max_risk):
        return "Never emitted: its risk is over the limit."
    if policy.escalate and risk >= RISKS.index(policy.escalate.risk):
        return f"Escalated to {policy.escalate.to}."
    if approval is None and action.reversibility == "irreversible":
        return "Needs a person's approval."

    otherwise = _without_approval(purpose, action)
    if approval is None or approval.by == "none":
        return otherwise
    if not approval.when:
        return f"Needs approval by {approval.by}."
    condition = in_words(approval.when) or approval.when
    return f"Needs approval by {approval.by} when {condition}. Otherwise: {otherwise.lower()}"


def _without_approval(purpose: Purpose, action: ActionType) -> str:
    """Say what becomes of an action that needs nobody's approval."""
    if purpose.policy.advisory:
        return "Proposed to a person."
    full_confidence = proposed_below(purpose, action)
    if full_confidence:
        return f"Automatic from a confidence of {full_confidence:g}, and proposed to a person below it."
    return "Automatic."


RULE_WORDS = {
    "in_words": in_words,
    "who_decides": who_decides,
    "needed_confidence": needed_confidence,
    "show_duration": show_duration,
}
"""The functions that those templates call."""
