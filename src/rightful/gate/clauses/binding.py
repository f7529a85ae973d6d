"""The clause `binding`: the providers that the contract needs for the action are bound, unchanged and in date.

It comes with the key `contract`, whose sentence covers it too.
"""

from collections.abc import Iterator

from rightful.gate.clauses.check import Check, Inquiry
from rightful.gate.clauses.contract import ContractKeys, contract_of, finding_of, request_of
from rightful.gate.findings import Finding


class BindingCheck(Check[ContractKeys]):
    keys = ContractKeys
    main_key = "binding"

    def applies(self, tool: ContractKeys) -> bool:
        return tool.contract is not None

    def evaluate(self, tool: ContractKeys, inquiry: Inquiry) -> Iterator[Finding]:
        from rightful.contracts.binding import binding_valid, realisation

        assert tool.contract
        transaction = inquiry.transaction
        action = inquiry.once(request_of).action
        realised = realisation(transaction, inquiry.once(contract_of), action, tool.contract.environment)
        yield finding_of(binding_valid(realised, transaction.received), *realised.bindings)
