"""Telling the tools that only read from those that may write, so that an agent is never advised to call a writer."""

from typing import TYPE_CHECKING

from rightful.gate.clauses.check import ToolKeys
from rightful.gate.clauses.confirm import ConfirmKeys
from rightful.gate.clauses.idempotency import has_own_keys
from rightful.gate.clauses.needs import NeedKeys, uses_up
from rightful.gate.clauses.patterns import may_ever_run

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


def writes(tool: str, policy: "Policy") -> bool | None:
    """Say whether a tool writes or cannot run, by its `writes`, its other terms or its name. None if none tells."""
    rule = policy.rule_for(tool)
    if rule is not None:
        if not may_ever_run(rule):
            return True
        declared = rule.keys_of(NeedKeys).writes
        if declared is not None:
            return declared
        if _is_guarded_as_a_writer(rule, policy):
            return True
    return name_says_writes(tool)


def _is_guarded_as_a_writer(rule: ToolKeys, policy: "Policy") -> bool:
    keys = rule.keys_of(NeedKeys)
    if keys.changes or has_own_keys(rule) or rule.keys_of(ConfirmKeys).confirm:
        return True
    return any(uses_up(keys, policy.evidence[kind]) for kind in keys.needs)


def name_says_writes(tool: str) -> bool | None:
    """Say whether a tool writes, by the harness's reading of its name. It is None if the name does not tell."""
    # Most calls never get here, and the hook must start quickly.
    from rightful.connectors.tool_definitions import Definition
    from rightful.harness.inference.grading import graded

    capability = graded(Definition(tool))
    return None if capability.basis == "unknown" else capability.writes
