"""Registers providers, and binds contracts to them. `Contracts` documents each function's arguments."""

from collections.abc import Iterable
from datetime import timedelta

from rightful.contracts import commands, issuance, records, state
from rightful.contracts.binding import pinned_capabilities
from rightful.contracts.providers import BINDER, load_providers
from rightful.contracts.results import BindingCut, ProviderVerdict
from rightful.contracts.service.lifetimes import seconds_of
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.ledger.reasons import checked_name, checked_reason
from rightful.ledger.session import Session
from rightful.ledger.view import View


def register(session: Session, files: Iterable[File], *, by: str | None, key: File | None) -> list[str]:
    """Write the providers and environments of some files, and return the names that are new or changed."""
    contents = []
    for file in files:
        contents += load_providers(file)
    receipts = session.submit_signed(commands.REGISTER_PROVIDER, state.PROVIDERS, contents, role=BINDER, by=by, key=key)
    return [receipt.command.content["name"] for receipt in receipts if receipt.records]


def withdraw(session: Session, name: str, *, reason: str, by: str | None, key: File | None) -> None:
    """Write the withdrawal of a provider or an environment."""
    content = commands.WithdrawContent(name=checked_name("name", name), text=checked_reason(reason))
    session.submit_signed(commands.WITHDRAW_PROVIDER, state.PROVIDERS, [content], role=BINDER, by=by, key=key)


def bind(
    session: Session,
    contract_id: str,
    *,
    environment: str,
    capability: str | None,
    provider: str | None,
    lifetime: timedelta | str,
    by: str | None,
    key: File | None,
) -> list[BindingCut]:
    """Write an attempt to bind each of a contract's capabilities, or only one, in one batch."""
    view = session.view()
    contract = issuance.require(view, contract_id)
    capabilities = [pinned.listing.reference for pinned in pinned_capabilities(view, contract)]
    if not capabilities:
        raise BadInput("no-capability", "The contract pins no capability, so there is nothing to bind.")
    if capability:
        capabilities = [capability]
    seconds = seconds_of(lifetime)
    contents = []
    for name in capabilities:
        content = commands.BindContent(
            contract=contract.identity, capability=name, environment=environment, provider=provider, seconds=seconds
        )
        contents.append(content)
    receipts = session.submit_signed(commands.BIND, state.BINDINGS, contents, role=BINDER, by=by, key=key)

    cuts = []
    for receipt in receipts:
        cuts += [record for record in receipt.records if isinstance(record, records.BindingCut)]
    return [describe_cut(session.view(), cut) for cut in cuts]


def describe_cut(view: View, cut: records.BindingCut) -> BindingCut:
    """Describe one attempt to bind a capability."""
    verdicts = []
    for verdict in view.records(cut.provider_verdict):
        provider = view.record(verdict.provider)
        verdicts.append(ProviderVerdict(provider=provider.name, code=verdict.code, text=verdict.description))
    binding = view.record(cut.binding) if cut.binding else None
    return BindingCut(
        state=cut.state,
        capability=cut.reference,
        capability_type=view.record(cut.capability_type).identity,
        environment=cut.environment_name,
        verdicts=verdicts,
        binding=binding.identity if binding else None,
        expires=binding.valid_until if binding else None,
        gap=cut.gap,
        lacks=view.record(cut.gap).lacks if cut.gap else None,
    )
