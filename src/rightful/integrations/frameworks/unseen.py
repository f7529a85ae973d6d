"""Tools whose calls never reach the gate, such as a web search that the model's provider runs.

A policy cannot hold for them. So an agent may have one only if the policy asks nothing of it, and nothing of its calls.
"""

from rightful.core.errors import BadInput
from rightful.gate.policy import Policy, ToolRule


def require_may_run_unseen(policy: Policy, tool: str) -> None:
    """Raise BadInput unless a policy simply allows a tool, and no other tool depends on its calls."""
    if policy.shadow or _is_simply_allowed(policy, tool):
        return
    message = (
        f"The gate cannot see the calls of {tool}, so it cannot hold them to the policy."
        f" Take the tool from the agent, or write `{tool}: allow` with no other terms, and name it nowhere else."
    )
    raise BadInput("unseen-tool", message)


def _is_simply_allowed(policy: Policy, tool: str) -> bool:
    rule = policy.rule_for(tool)
    if rule is None or rule != ToolRule(name=rule.name, mode="allow"):
        return False
    return not (policy.needs_conversation(tool, rule) or policy.kinds_from(tool))
