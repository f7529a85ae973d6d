"""The clause `authority`: a grant and a Cedar policy allow the call now. A tool with a contract always needs it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys
from rightful.gate.clauses.contract import ContractKeys, contract_of, finding_of, request_of
from rightful.gate.findings import Finding

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class AuthorityKeys(ToolKeys):
    """Whether a tool with no contract needs authority."""

    authority: bool = False
    """Whether a call needs a grant and a Cedar policy that allow it."""


class AuthorityCheck(Check[AuthorityKeys]):
    keys = AuthorityKeys
    wording_order = 90

    def applies(self, tool: AuthorityKeys) -> bool:
        return tool.authority or tool.keys_of(ContractKeys).contract is not None

    def evaluate(self, tool: AuthorityKeys, inquiry: Inquiry) -> Iterator[Finding]:
        from rightful.contracts.authorization import authorize, policy_cut
        from rightful.contracts.grants import authority_cut

        transaction = inquiry.transaction
        request = inquiry.once(request_of)
        contract = None
        if tool.keys_of(ContractKeys).contract:
            contract = inquiry.once(contract_of)
        grants = authority_cut(transaction, request)
        policies = policy_cut(transaction, request.action, contract)
        outcome = authorize(grants, policies, request, transaction.received)
        yield finding_of(outcome, *grants.grounds, *policies.grounds)

    def describe(self, tool: AuthorityKeys, policy: "Policy") -> Iterator[str]:
        keys = tool.keys_of(ContractKeys)
        entity = f"<{tool.entity}>" if tool.entity else tool.name
        resource = keys.resource.replace("{entity}", entity)
        yield f"You must hold the authority to {keys.action or tool.name} on {resource}."
