"""Resolutions, and how the contract that one made stands now."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from rightful.contracts import issuance
from rightful.contracts.binding import BINDINGS, Realisation, binding_valid, bindings_of, standing_of
from rightful.contracts.catalogue import Catalogue
from rightful.contracts.identity import CONTRACTS, content_of
from rightful.contracts.requests import Deny
from rightful.contracts.service import Contracts
from rightful.contracts.service.binding import BindingCut
from rightful.contracts.service.resolving import Resolution
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.ids import locate
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.web.browsing.minted import minted


@dataclass(frozen=True)
class Resolved:
    task: str
    receipt: Record
    contract: Record | None
    issuances: list[Record]
    revoked: list[str]


@dataclass(frozen=True)
class Pin:
    record: Iri
    reference: str
    digest: str
    status: str
    reason: str | None


@dataclass(frozen=True)
class Bound:
    """`fault` says why the binding does not hold now."""

    record: Record
    provider: str
    environment: str
    fault: str | None


@dataclass(frozen=True)
class Commitment:
    """`terms` is the contract's content. `unbound` are the attempts to bind that failed."""

    resolved: Resolved
    resolution: Resolution
    terms: dict[str, Any] | None
    pins: list[Pin]
    bindings: list[Bound]
    unbound: list[tuple[Iri, BindingCut]]


def receipts(session: Session) -> list[Record]:
    """Newest first."""
    return list(minted(session.view(), CONTRACTS, "Receipt"))[::-1]


def resolved(session: Session, receipt: Record) -> Resolved:
    view = session.view()
    task, contract = content_of(receipt)["task"]["id"], issuance.contract_of(view, receipt)
    if contract is None:
        return Resolved(task, receipt, None, [], [])
    revoked = issuance.revoked_pins(Catalogue(view), view, contract)
    return Resolved(task, receipt, contract, issuance.issuances_of(view, contract), revoked)


def _receipt(session: Session, id: str) -> Record:
    if "/" not in id:
        return Contracts(session)._receipt(id)
    _, record = locate(session.journal(), id)
    if record is None or record.type not in ("con:Receipt", "con:Contract"):
        raise BadInput("unknown-id", f"{id!r} is neither a contract nor a receipt.")
    return session.view().record(record["con:receipt"]) if record.type == "con:Contract" else record


def _pins(view: View, contract: Record) -> list[Pin]:
    pins = []
    for each in map(Catalogue(view).listing, view.records(contract.all("con:pins"))):
        reason = next((step.get("core:description") for step in each.taken(each.status)), None)
        pins.append(Pin(each.record.iri, each.reference, each.digest, each.status, reason))
    return sorted(pins, key=lambda pin: pin.reference)


def _bindings(view: View, contract: Record) -> list[Bound]:
    found, seen = [], set()
    for each in reversed(bindings_of(view, contract)):
        provider, environment = (content_of(each)[part]["id"] for part in ("provider", "environment"))
        realised = Realisation([each["con:reference"]], [each], standing_of(view, [each]))
        verdict, slot = binding_valid(realised, datetime.now(UTC)), (each["con:reference"], environment)
        fault = "A later binding replaced it." if slot in seen else verdict.text if isinstance(verdict, Deny) else None
        seen.add(slot)
        found.append(Bound(each, provider, environment, fault))
    return found


def commitment(session: Session, id: str) -> Commitment:
    """`id` is a contract's or a receipt's: its record's id, its identity, or the first digits of that."""
    with session.journal().reading():
        view, desk, found = session.view(), Contracts(session), resolved(session, _receipt(session, id))
        resolution, contract = desk._resolution(found.receipt), found.contract
        if contract is None:
            return Commitment(found, resolution, None, [], [], [])
        cuts = (each for each in minted(view, BINDINGS, "BindingCut") if each["con:contract"] == contract.iri)
        unbound = [(each.iri, desk._cut(each)) for each in cuts if not each.get("con:binding")]
        pins, bindings = _pins(view, contract), _bindings(view, contract)
        return Commitment(found, resolution, content_of(contract), pins, bindings, unbound[::-1])
