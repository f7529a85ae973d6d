"""Reading a policy from its file, and refusing what is wrong in it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rightful.core.errors import suggest_if_close
from rightful.core.paths import File
from rightful.gate.budgets.bounds import validate_bounds
from rightful.gate.clauses.names import ALWAYS, name_of
from rightful.gate.evidence.kinds import PRINCIPAL, USER_WORDS
from rightful.gate.expressions import Expression, Template
from rightful.gate.policy.model import Policy, ToolRule
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.table import Declaration, Source
from rightful.ledger.declarations.trees import build

TESTS = "tests"
"""The key of a policy's tests. They decide nothing, so they are neither stored nor part of its version."""


def read_policy(file: File) -> Policy:
    """Read a policy file, without looking at what its keys say. That is enough to know its version.

    Raises:
        BadInput: The file cannot be read, or has a key or a type of value that no policy has.
    """
    return policy_in(*read_tree(file, Policy))


def policy_in(tree: Any, source: Source) -> Policy:
    """Build the policy in the tree of a file, as `read_policy` does."""
    if isinstance(tree, dict):
        tree.pop(TESTS, None)
    policy = build(Policy, tree, source)
    if not policy.agents:
        return policy
    from rightful.gate.delegation.returns import with_schemas_read  # That module needs this one.

    return with_schemas_read(policy, Path(source.name).parent)


def load_policy(file: File | Policy) -> Policy:
    """Read a policy file, unless it is read already, and have each check look at its keys.

    Raises:
        BadInput: The file cannot be read, or is no valid policy. The message gives the line.
    """
    policy = file if isinstance(file, Policy) else read_policy(file)
    _validate_shared(policy)
    _validate_tools(policy.tools.values(), policy)
    if policy.agents:
        _validate_agents(policy)
    return policy


def _validate_tools(tools: Iterable[ToolRule], policy: Policy) -> None:
    for tool in tools:
        for check in tool.checks:
            check.validate(tool, policy)
        for expression in policy.expressions_of(tool):
            _require_session_facts(tool, expression, policy)


def _validate_agents(policy: Policy) -> None:
    # These modules need this one.
    from rightful.gate.delegation.policies import for_principal
    from rightful.gate.delegation.returns import require_valid_schema

    for agent in policy.agents.values():
        its_policy = for_principal(policy, agent.name)
        _validate_tools(its_policy.tools.values(), its_policy)
        for delegate in agent.delegates.values():
            require_valid_schema(delegate)


def _validate_shared(policy: Policy) -> None:
    """Refuse what is wrong among the keys at the top of the file."""
    validate_bounds(policy)
    bar = policy.bar
    if bar and not (0 <= bar.recall <= 1 and 0 <= bar.false_alarms <= 1):
        raise bar.error("", "`recall` and `false-alarms` are shares, from 0 to 1.")
    if bar and bar.conversations < 1:
        raise bar.error("conversations", "give a whole number, of at least 1.")
    for sandbox in policy.sandboxes.values():
        sandbox.check()
    for kind in policy.evidence.values():
        if kind.name == USER_WORDS.name:
            raise kind.error("", "the gate keeps this name for `grounded`. Choose another.")
        policy.require_tools(kind, "from", [name for name in kind.tools if name != PRINCIPAL])
        if kind.scope is not None:
            kind.scope.check(kind, "scope", names=["session"])
            _require_session_facts(kind, kind.scope, policy)
    for condition in policy.rules.values():
        condition.check([*ALWAYS, *map(name_of, policy.evidence)])


def _require_session_facts(owner: Declaration, expression: Expression | Template, policy: Policy) -> None:
    for name in sorted(expression.members_of("session").difference(policy.session)):
        hint = suggest_if_close(name, policy.session) or f" Add `session: [{name}]` at the top of the file."
        raise owner.error("", f"it reads session.{name}, which the policy does not list under `session`.{hint}")
