"""A contract as one file, which verifies with no store; and the differences between two contracts or two artifacts."""

from collections.abc import Iterator, Mapping
from typing import Any

from rightful.contracts.identity import content_of, identity
from rightful.contracts.issuance import EXPLANATION_SCHEMA, explanation_of, issuances_of, well_signed
from rightful.contracts.narrative import divergences
from rightful.core.records import Record
from rightful.ledger.view import View

FORMAT = "rightful.bundle/1"


def bundle(view: View, contract: Record) -> dict[str, Any]:
    receipt = view.record(contract["con:receipt"])
    return {
        "format": FORMAT,
        "id": contract["con:identity"],
        "contract": content_of(contract),
        "resolution": content_of(receipt),
        "explanation": content_of(explanation_of(view, receipt)),
        "artifacts": [content_of(each) for each in view.records(contract.all("con:pins"))],
        "issuances": [content_of(each) for each in issuances_of(view, contract)],
    }


def faults(file: Mapping[str, Any], trusted_key: str | None) -> Iterator[str]:
    """All that is wrong with a bundle of the right form."""
    contract, core, explanation = file["contract"], file["resolution"], file["explanation"]
    if identity(contract) != file["id"]:
        yield "the contract does not have the identity that the file gives it"
    if identity(core) != contract["resolution"] or core["selected"] != contract["artifacts"]:
        yield "the resolution is not the one that the contract pins"
    if [{"id": each["id"], "digest": identity(each)} for each in file["artifacts"]] != contract["artifacts"]:
        yield "the artifacts are not those that the contract pins"
    if (explanation["schema"], explanation["resolution"]) != (EXPLANATION_SCHEMA, contract["resolution"]):
        yield "the explanation is of another resolution"
    yield from (f"the explanation departs from the core: {each}" for each in divergences(core, explanation["text"]))
    for issued in file["issuances"]:
        if issued["contract"] != identity(contract) or not well_signed(issued):
            yield f"the issuance by {issued['issuer']} is not a signature of this contract"
    keys = [issued["authority"]["public_key"] for issued in file["issuances"]]
    if not keys:
        yield "nobody has issued it"
    elif trusted_key and trusted_key.lower() not in keys:
        yield "it was not issued with the trusted key"


def differences(old: Mapping[str, Any], new: Mapping[str, Any], path: str = "") -> list[dict[str, Any]]:
    """What was added, removed or changed, by path. Lists are sets."""
    found: list[dict[str, Any]] = []
    for key in sorted({*old, *new}):
        before, after, here = old.get(key), new.get(key), f"{path}.{key}" if path else key
        if all(isinstance(value, dict | None) for value in (before, after)):
            found += differences(before or {}, after or {}, here)
        elif all(isinstance(value, list | None) for value in (before, after)):
            found += [{"what": here, "old": item, "new": None} for item in before or [] if item not in (after or [])]
            found += [{"what": here, "old": None, "new": item} for item in after or [] if item not in (before or [])]
        elif before != after:
            found.append({"what": here, "old": before, "new": after})
    return found


def commitments(contract: Mapping[str, Any]) -> dict[str, Any]:
    """A contract in the form in which two are compared: by line, so that a new version is one change."""

    def line(reference: str) -> str:
        return reference.partition("@")[0]

    artifacts = {line(each["id"]): f"{each['id'].partition('@')[2]} {each['digest']}" for each in contract["artifacts"]}
    edges = [f"{line(each['from'])} {each['relation']} {line(each['to'])}" for each in contract["edges"]]
    obligations = {key: contract["obligations"][key] for key in ("actions", "resources")}
    kept = {key: contract[key] for key in ("task", "resolution", "exclusions")}
    return {"artifacts": artifacts, "edges": edges, "obligations": obligations, **kept}
