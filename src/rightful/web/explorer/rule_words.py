"""Says a purpose's rules in words, for rules.html and the pages that use it."""

from collections.abc import Mapping
from decimal import Decimal

from rightful.algebra.purposes.model import RISKS, ActionType, Purpose
from rightful.core.iris import SCHEME, Iri
from rightful.core.records import Scalar
from rightful.core.times import show_duration
from rightful.graph.sparql import frame
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.web.browsing.comparisons import in_words
from rightful.web.browsing.thresholds import needed_confidence, proposed_below

_ANY_ACTION: Iri = Iri(f"{SCHEME}any/Action1")
"""Stands for the action whose arguments a rule reads."""


def who_decides(purpose: Purpose, action: ActionType) -> str:
    """Say who has the last word on an action. The tests come in the order in which the algebra makes them."""
    policy = purpose.policy
    limit = policy.max_blast_radius
    radius = _fixed_blast_radius(action)
    if limit is not None and radius is not None and radius > limit:
        return f"Never emitted: its blast radius is {radius:g}, and the limit is {limit:g}."
    if RISKS.index(action.risk) > RISKS.index(policy.max_risk):
        return "Never emitted: its risk is over the limit."
    if limit is not None and radius is None:
        otherwise = _uncapitalized(_unless_barred(purpose, action))
        return f"Blocked if its blast radius, {action.blast_radius}, is over {limit:g}. Otherwise: {otherwise}"
    return _unless_barred(purpose, action)


def _fixed_blast_radius(action: ActionType) -> float | None:
    """Work out an action's blast radius, or return None if it depends on the events."""
    fixed_arguments = {}
    for name, argument in action.arguments.items():
        value = _fixed_value(argument.value, {})
        if value is not None:
            fixed_arguments[variable_name(name)] = value
    radius = _fixed_value(action.blast_radius, fixed_arguments)
    return float(radius) if isinstance(radius, int | float | Decimal) else None


def _fixed_value(rule: Rule, known: Mapping[str, Scalar]) -> Scalar | None:
    """Work out a rule that reads nothing but some known variables."""
    if rule.has_pattern or not rule.variables <= known.keys():
        return None
    inputs = {
        name: frame.Fact(subject=_ANY_ACTION, property=f"arg:{name}", value=known[name]) for name in rule.variables
    }
    (value,) = frame.evaluate((rule,), inputs)
    return value


def _uncapitalized(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _unless_barred(purpose: Purpose, action: ActionType) -> str:
    """Say who decides on an action that no limit blocks."""
    policy = purpose.policy
    approval = action.approval
    risk = RISKS.index(action.risk)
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
    return f"Needs approval by {approval.by} when {condition}. Otherwise: {_uncapitalized(otherwise)}"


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
