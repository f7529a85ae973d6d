"""Finds in a purpose the values at which its actions turn on, so that a page can draw them and name them."""

from collections import defaultdict

from rightful.algebra.purposes.model import ActionType, Purpose
from rightful.graph.sparql.rules import variable_name
from rightful.web.browsing.comparisons import comparisons


def needed_confidence(purpose: Purpose, action: ActionType) -> float:
    """Return the confidence under which an action is deferred."""
    return max(purpose.policy.restricted_confidence, action.confidence)


def proposed_below(purpose: Purpose, action: ActionType) -> float | None:
    """Return the confidence under which an action that would be emitted is only proposed, if there is one."""
    if purpose.policy.advisory or action.reversibility == "reversible" or _always_needs_approval(action):
        return None
    full_confidence = purpose.policy.full_confidence
    if needed_confidence(purpose, action) < full_confidence:
        return full_confidence
    return None


def _always_needs_approval(action: ActionType) -> bool:
    if action.approval is None:
        return action.reversibility == "irreversible"
    return action.approval.by != "none" and not action.approval.when


def axis_thresholds(purpose: Purpose, axis: str) -> dict[float, list[str]]:
    """Return the actions whose rules compare an axis with each value, from the lowest value to the highest."""
    actions_by_value: defaultdict[float, list[str]] = defaultdict(list)
    for name, action in purpose.actions.items():
        bounds: set[float] = set()
        for comparison in comparisons(action.when):
            if comparison.variable == variable_name(axis):
                bounds.update(comparison.bounds)
        for value in bounds:
            actions_by_value[value].append(name)
    return dict(sorted(actions_by_value.items()))


def confidence_thresholds(purpose: Purpose) -> dict[float, list[str]]:
    """Return the actions that each confidence allows, from the lowest confidence to the highest."""
    actions_by_value: defaultdict[float, list[str]] = defaultdict(list)
    for name, action in purpose.actions.items():
        actions_by_value[needed_confidence(purpose, action)].append(name)
        full_confidence = proposed_below(purpose, action)
        if full_confidence:
            actions_by_value[full_confidence].append(f"{name} unasked")
    return dict(sorted(actions_by_value.items()))
