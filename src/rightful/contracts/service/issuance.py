"""Issues, exports, verifies and compares contracts. `Contracts` documents each function's arguments."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rightful.contracts import bundles, commands, description, issuance, records, redacted_receipts, state
from rightful.contracts.contents import IssuanceContent
from rightful.contracts.differences import ContractDifference, comparable_form, differences
from rightful.contracts.identity import canonical_text, content_of, identity
from rightful.contracts.results import ContractVerification, IssuanceResult
from rightful.contracts.service.authority import as_list
from rightful.contracts.usability import ContractUsability, Usability
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.strict_json import refuse_repeated_keys
from rightful.core.text_files import read_text
from rightful.ledger import signing
from rightful.ledger.command import Command
from rightful.ledger.reasons import checked_text
from rightful.ledger.session import Session, user

MAX_BUNDLE_BYTES = 64 * 2**20


def issue(session: Session, contract_id: str, *, by: str | None, key: File | None) -> IssuanceResult:
    """Write an issuance, or the refusal of one."""
    command = issue_command(session, contract_id, by=by, key=key)
    contract = command.content["contract"]
    (committed,) = session.writer().submit([command])
    (record,) = committed.records
    if isinstance(record, records.Issuance):
        return IssuanceResult(state="Issued", contract=contract, issuer=user(by), issuance=record.identity)
    return IssuanceResult(state="Issue-Unauthorized", contract=contract, issuer=user(by), issuance=None)


def issue_command(session: Session, contract_id: str, *, by: str | None, key: File | None) -> Command:
    """Sign an issuance. That of somebody who is no issuer is left unsigned, so that the attempt can be recorded."""
    issuer = user(by)
    contract = issuance.require(session.view(), contract_id)
    private_key = None
    public_key = None
    if signing.holder(session.view(), issuer, issuance.ISSUER):
        private_key = session.signing_key(issuer, issuance.ISSUER, key)
        public_key = private_key.public_key().public_bytes_raw().hex()
    unsigned = issuance.unsigned_issuance(
        contract=contract.identity, issuer=checked_text(issuer), public_key=public_key, now=session.now()
    )
    content: IssuanceContent = {**unsigned, "signature": None}
    if private_key:
        content["signature"] = private_key.sign(issuance.signed_bytes(unsigned)).hex()
    return commands.ISSUE.command(state.CONTRACTS, content, receipt={"received": unsigned["timestamp"]})


def describe(session: Session, contract_id: str) -> description.ContractDescription:
    """Put a contract into words, as of one moment."""
    with session.journal().reading():
        view = session.view()
        return description.describe(view, issuance.require(view, contract_id))


def usability(session: Session, contract_id: str) -> ContractUsability:
    """Say whether a contract can be used now."""
    with session.journal().reading():
        view = session.view()
        return Usability(view, session.now()).of(issuance.require(view, contract_id))


def export(session: Session, contract_id: str) -> bundles.ExportedContract:
    """Gather a contract and all that it names, as of one moment."""
    with session.journal().reading():
        view = session.view()
        return bundles.export(view, issuance.require(view, contract_id))


def redact(
    session: Session,
    contract_id: str,
    *,
    audience: str,
    task: bool,
    rejected: bool,
    names: str | Iterable[str],
    by: str | None,
    key: File | None,
) -> redacted_receipts.RedactedReceipt:
    """Write a receipt for an audience, and sign it for its reader."""
    contract = issuance.require(session.view(), contract_id)
    asked = commands.RedactContent(
        contract=contract.identity, audience=audience, task=task, rejected=rejected, names=sorted(set(as_list(names)))
    )
    (committed,) = session.submit_signed(
        commands.REDACT, state.CONTRACTS, [asked], role=issuance.ISSUER, by=by, key=key
    )
    (record,) = committed.records
    assert isinstance(record, records.RedactedReceipt)
    view = session.view()
    issued = redacted_receipts.issuance_by(view, contract, view.record(record.was_attributed_to))
    content = content_of(record)
    signature = session.signing_key(record.by, issuance.ISSUER, key).sign(canonical_text(content).encode())
    return {
        "format": redacted_receipts.FORMAT,
        "id": record.identity,
        "receipt": content,
        "issuance": content_of(issued),
        "signature": signature.hex(),
    }


def verify(file: File | Mapping[str, Any], trusted_key: str | None) -> ContractVerification:
    """Check an exported contract or a redacted receipt, with no store."""
    bundle = _read_bundle(file, formats=(bundles.FORMAT, redacted_receipts.FORMAT))
    try:
        if bundle["format"] == redacted_receipts.FORMAT:
            faults = list(redacted_receipts.faults(bundle, trusted_key))
            issuances = [bundle["issuance"]]
            contract = bundle["receipt"]["contract"]
        else:
            faults = list(bundles.faults(bundle, trusted_key))
            issuances = bundle["issuances"]
            contract = identity(bundle["contract"])
        issuers = [(issued["issuer"], issued["authority"]["public_key"]) for issued in issuances]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        fault = f"a part is missing or malformed: {error}"
        return ContractVerification(ok=False, contract=str(bundle.get("id")), faults=[fault])
    return ContractVerification(ok=not faults, contract=contract, faults=faults, issuers=issuers)


def diff(session: Session, *, old: File, new: File) -> list[ContractDifference]:
    """List what differs between two contracts."""
    return differences(_comparable_contract(session, old), _comparable_contract(session, new))


def _comparable_contract(session: Session, given: File) -> dict[str, Any]:
    """Read a contract from a file or, if there is no such file, from the store by its identity."""
    if not Path(given).is_file():
        return comparable_form(content_of(issuance.require(session.view(), str(given))))
    try:
        return comparable_form(_read_bundle(given)["contract"])
    except (KeyError, TypeError, AttributeError):
        raise BadInput("bad-bundle", f"The contract in {given} is malformed.") from None


def _read_bundle(file: File | Mapping[str, Any], formats: tuple[str, ...] = (bundles.FORMAT,)) -> Mapping[str, Any]:
    """Read an exported contract. Only the name of its format is checked here."""
    bundle: object = file
    if not isinstance(file, Mapping):
        try:
            bundle = json.loads(read_text(Path(file), MAX_BUNDLE_BYTES), object_pairs_hook=refuse_repeated_keys)
        except (ValueError, RecursionError) as error:
            raise BadInput("bad-bundle", f"{file} is not JSON: {error}.") from None
    if not isinstance(bundle, Mapping) or bundle.get("format") not in formats:
        raise BadInput("bad-bundle", f"This is not an exported contract of the format {bundles.FORMAT}.")
    return bundle
