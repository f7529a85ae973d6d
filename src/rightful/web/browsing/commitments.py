"""Gathers what the explorer shows of a resolution, and of how the contract that it made stands now."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rightful.contracts import issuance, records, state
from rightful.contracts.binding import bindings_of
from rightful.contracts.catalogue.snapshot import Catalogue
from rightful.contracts.contents import ArtifactStatus, ContractContent
from rightful.contracts.identity import content_of
from rightful.contracts.results import BindingCut, Resolution
from rightful.contracts.service.binding import describe_cut
from rightful.contracts.service.resolution import describe_resolution, require_receipt
from rightful.contracts.usability import ContractUsability, Usability
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.ids import locate
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.web.browsing.minted import minted


@dataclass(frozen=True)
class ResolutionSummary:
    """One row of the list of resolutions."""

    task: str
    receipt: records.Receipt
    contract: records.Contract | None = None
    issuances: list[records.Issuance] = field(default_factory=list)
    usability: ContractUsability | None = None


@dataclass(frozen=True)
class PinRow:
    """One version that a contract pins, as it stands now."""

    record: Iri
    reference: str
    digest: str
    status: ArtifactStatus
    reason: str | None
    """Why it was deprecated, superseded or revoked."""


@dataclass(frozen=True)
class BindingRow:
    """One binding of a contract, as it stands now."""

    record: records.Binding
    provider: str
    environment: str
    fault: str | None
    """Why it does not hold."""


@dataclass(frozen=True)
class Commitment:
    """The page of one resolution. With no contract, it has only the first two fields."""

    resolved: ResolutionSummary
    resolution: Resolution
    terms: ContractContent | None = None
    pins: list[PinRow] = field(default_factory=list)
    bindings: list[BindingRow] = field(default_factory=list)
    unbound: list[tuple[Iri, BindingCut]] = field(default_factory=list)
    """The attempts to bind that failed, newest first."""


def receipts(session: Session) -> list[records.Receipt]:
    """List the receipts of all resolutions, newest first."""
    found = minted(session.view(), state.CONTRACTS, "Receipt")
    oldest_first = [record for record in found if isinstance(record, records.Receipt)]
    return oldest_first[::-1]


def summaries(session: Session, receipts: Iterable[records.Receipt]) -> list[ResolutionSummary]:
    """Summarise some resolutions, and how their contracts stand."""
    with session.journal().reading():
        view = session.view()
        usability = Usability(view, session.now())
        return [_summary_of(view, receipt, usability) for receipt in receipts]


def _summary_of(view: View, receipt: records.Receipt, usability: Usability) -> ResolutionSummary:
    task = content_of(receipt)["task"]["id"]
    contract = state.contract(view, receipt)
    if contract is None:
        return ResolutionSummary(task=task, receipt=receipt)
    return ResolutionSummary(
        task=task,
        receipt=receipt,
        contract=contract,
        issuances=issuance.issuances_of(view, contract),
        usability=usability.of(contract),
    )


def commitment(session: Session, id: str) -> Commitment:
    """Gather the page of a contract or a receipt. `id` is its record's id, its identity, or the start of that."""
    with session.journal().reading():
        view = session.view()
        usability = Usability(view, session.now())
        summary = _summary_of(view, _find_receipt(session, id), usability)
        resolution = describe_resolution(view, summary.receipt)
        contract = summary.contract
        if contract is None:
            return Commitment(resolved=summary, resolution=resolution)
        return Commitment(
            resolved=summary,
            resolution=resolution,
            terms=content_of(contract),
            pins=_pin_rows(view, contract),
            bindings=_binding_rows(view, contract, usability),
            unbound=_failed_attempts(view, contract),
        )


def _find_receipt(session: Session, id: str) -> records.Receipt:
    if "/" not in id:
        return require_receipt(session.view(), id)
    _, record = locate(session.journal(), id)
    if isinstance(record, records.Receipt):
        return record
    if isinstance(record, records.Contract):
        return session.view().record(record.receipt)
    raise BadInput("unknown-id", f"{id!r} is neither a contract nor a receipt.")


def _pin_rows(view: View, contract: records.Contract) -> list[PinRow]:
    rows = []
    for pinned in Catalogue(view).pinned_by(contract):
        marks = pinned.steps_named(pinned.status)
        row = PinRow(
            record=pinned.record.iri,
            reference=pinned.reference,
            digest=pinned.digest,
            status=pinned.status,
            reason=marks[0].description if marks else None,
        )
        rows.append(row)
    return sorted(rows, key=lambda row: row.reference)


def _binding_rows(view: View, contract: records.Contract, usability: Usability) -> list[BindingRow]:
    """List a contract's bindings, newest first."""
    rows = []
    bound_later = set()
    for binding in reversed(bindings_of(view, contract)):
        content = content_of(binding)
        environment = content["environment"]["id"]
        denial = usability.fault_of_binding(binding)
        fault = denial.text if denial else None
        if (binding.reference, environment) in bound_later:
            fault = "A later binding replaced it."
        bound_later.add((binding.reference, environment))
        rows.append(
            BindingRow(record=binding, provider=content["provider"]["id"], environment=environment, fault=fault)
        )
    return rows


def _failed_attempts(view: View, contract: records.Contract) -> list[tuple[Iri, BindingCut]]:
    oldest_first: list[tuple[Iri, BindingCut]] = []
    for cut in minted(view, state.BINDINGS, "BindingCut"):
        if isinstance(cut, records.BindingCut) and cut.contract == contract.iri and cut.binding is None:
            oldest_first.append((cut.iri, describe_cut(view, cut)))
    return oldest_first[::-1]
