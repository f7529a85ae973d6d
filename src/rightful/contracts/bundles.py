"""A contract as one file, which can be verified with no store."""

from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from rightful.contracts import contents, records
from rightful.contracts.identity import content_of, identity
from rightful.contracts.issuance import is_well_signed, issuances_of
from rightful.contracts.resolver.narrative import divergences
from rightful.contracts.resolver.receipts import EXPLANATION_SCHEMA, explanation_of
from rightful.ledger.view import View

FORMAT = "rightful.bundle/1"


class ExportedContract(TypedDict):
    """A contract with all that is needed to verify it.

    Attributes:
        format: The name of this format.
        id: The identity of the contract, K_id.
        contract: The contract's content.
        resolution: The core of the resolution that made it.
        explanation: The latest explanation of that resolution.
        artifacts: The content of each version that it pins.
        issuances: Its signed issuances, oldest first.
    """

    format: str
    id: str
    contract: contents.ContractContent
    resolution: contents.ResolutionCore
    explanation: contents.ExplanationContent
    artifacts: list[dict[str, Any]]
    issuances: list[contents.IssuanceContent]


def export(view: View, contract: records.Contract) -> ExportedContract:
    """Gather a contract and all that it names."""
    receipt = view.record(contract.receipt)
    return {
        "format": FORMAT,
        "id": contract.identity,
        "contract": content_of(contract),
        "resolution": content_of(receipt),
        "explanation": content_of(explanation_of(view, receipt)),
        "artifacts": [content_of(listing) for listing in view.records(contract.pins)],
        "issuances": [content_of(issuance) for issuance in issuances_of(view, contract)],
    }


def faults(file: Mapping[str, Any], trusted_key: str | None) -> Iterator[str]:
    """Yield all that is wrong with an exported contract. A malformed part raises whatever error it causes."""
    yield from _content_faults(file)
    yield from _issuance_faults(file, trusted_key)


def _content_faults(file: Mapping[str, Any]) -> Iterator[str]:
    contract = file["contract"]
    core = file["resolution"]
    explanation = file["explanation"]
    if identity(contract) != file["id"]:
        yield "the contract does not have the identity that the file gives it"
    if identity(core) != contract["resolution"] or core["selected"] != contract["artifacts"]:
        yield "the resolution is not the one that the contract pins"
    pins = [{"id": artifact["id"], "digest": identity(artifact)} for artifact in file["artifacts"]]
    if pins != contract["artifacts"]:
        yield "the artifacts are not those that the contract pins"
    if (explanation["schema"], explanation["resolution"]) != (EXPLANATION_SCHEMA, contract["resolution"]):
        yield "the explanation is of another resolution"
    for divergence in divergences(core, explanation["text"]):
        yield f"the explanation departs from the core: {divergence}"


def _issuance_faults(file: Mapping[str, Any], trusted_key: str | None) -> Iterator[str]:
    for issuance in file["issuances"]:
        if issuance["contract"] != identity(file["contract"]) or not is_well_signed(issuance):
            yield f"the issuance by {issuance['issuer']} is not a signature of this contract"
    keys = [issuance["authority"]["public_key"] for issuance in file["issuances"]]
    if not keys:
        yield "nobody has issued it"
    elif trusted_key and trusted_key.lower() not in keys:
        yield "it was not issued with the trusted key"
