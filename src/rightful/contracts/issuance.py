"""Assemble and Issue. Every resolution leaves a receipt; a closed one leaves a contract; issuing signs its identity."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from rightful.contracts.artifacts import Task
from rightful.contracts.catalogue import Catalogue
from rightful.contracts.identity import CONTRACTS, canonical_text, content_of, identified, identity, mint_identified
from rightful.contracts.narrative import divergences, narrate
from rightful.contracts.resolution import Resolved, resolve
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.core.times import timestamp
from rightful.ledger import signing
from rightful.ledger.command import Command, received_at
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

ISSUE_SCHEMA, EXPLANATION_SCHEMA = "rightful.issuance/1", "rightful.explanation/1"
ISSUER = "issuer"


def resolution(task: Task, proposals: Iterable[Mapping[str, Any]], snapshot: int | None, now: datetime) -> Command:
    content = {"task": tree_of(task), "proposals": sorted(proposals, key=canonical_text), "snapshot": snapshot}
    return Command("resolve", CONTRACTS, content, None, received_at(now))


def assemble(run: Transaction) -> None:
    content = run.command.content
    task, catalogue = build(Task, content["task"], Source("the task", {})), Catalogue(run, content["snapshot"])
    resolved = resolve(catalogue, task, content["proposals"])
    core, pinned = resolved.core, tuple([each.record.iri for each in resolved.cut])
    verdicts = [
        run.mint_properties("con:Verdict", {"con:reference": each["id"], "con:code": each["code"]})
        for each in core["rejected"]
    ]
    properties = {
        "con:task": rdf.mint(run, task).iri,
        "con:state": core["state"],
        "con:snapshot": catalogue.snapshot,
        "con:proposals": canonical_text(content["proposals"]),
        "con:verdict": tuple([each.iri for each in verdicts]),
        "con:gap": tuple([_gap(run, catalogue, task, each).iri for each in core["gaps"]]),
        "prov:wasDerivedFrom": pinned,
        "prov:generatedAtTime": run.received,
    }
    receipt = mint_identified(run, "con:Receipt", core, properties)
    if "explanation" not in run.state(group=_group(receipt)):
        _explanation(run, receipt, narrate(core))
    if resolved.contract and not identified(run, identity(resolved.contract), "con:Contract"):
        links = {"con:receipt": receipt.iri, "con:pins": pinned, "prov:wasDerivedFrom": (receipt.iri, *pinned)}
        contract = mint_identified(run, "con:Contract", resolved.contract, {"core:name": task.name, **links})
        run.set_state("contract", contract.iri, _group(receipt))


def _gap(run: Transaction, catalogue: Catalogue, task: Task, gap: Mapping[str, str]) -> Record:
    """What was searched, within which bounds and to what end, is in the receipt that lists the gap."""
    properties = {
        "con:kind": gap["kind"],
        "con:target": gap["target"],
        "con:versions": gap["versions"],
        "con:origin": gap["origin"] or None,
        "con:risk": task.risk,
        "con:kinds": catalogue.profile(gap["target"].partition(":")[0], task.risk).kinds,
    }
    return run.mint_properties("con:Gap", properties)


def _group(receipt: Record) -> str:
    """Receipts with one identity share their explanation and their contract."""
    return f"resolution/{receipt['con:identity']}"


def contract_of(view: View, receipt: Record) -> Record | None:
    iri = view.state(CONTRACTS, _group(receipt)).get("contract")
    return view.record(iri) if iri else None


def resolve_again(view: View, receipt: Record) -> Resolved:
    """The same task and proposals, on the same snapshot."""
    task = rdf.stored(Task, receipt["con:task"], view)
    return resolve(Catalogue(view, receipt["con:snapshot"]), task, json.loads(receipt["con:proposals"]))


def _explanation(run: Transaction, receipt: Record, text: str) -> None:
    content = {"schema": EXPLANATION_SCHEMA, "resolution": receipt["con:identity"], "text": text}
    explanation = mint_identified(run, "con:Explanation", content, {"con:receipt": receipt.iri})
    run.set_state("explanation", explanation.iri, _group(receipt))


def explanation_of(view: View, receipt: Record) -> Record:
    """The latest."""
    return view.record(view.state(CONTRACTS, _group(receipt))["explanation"])


def rewording(receipt: str, text: str) -> Command:
    return Command("reword", CONTRACTS, {"receipt": receipt, "text": text})


def reword(run: Transaction) -> None:
    receipt, text = require(run, run.command.content["receipt"], "con:Receipt"), run.command.content["text"]
    if found := divergences(content_of(receipt), text):
        raise BadInput("divergent-explanation", f"The explanation departs from its core: {'; '.join(found[:5])}.")
    _explanation(run, receipt, text)


def require(source: Transaction | View, text: str, type: str) -> Record:
    if record := identified(source, text, type):
        return record
    what = type.partition(":")[2].lower()
    raise BadInput(
        "unknown-id", f"No {what} has an identity that starts with {text!r}. Give four or more of its digits."
    )


def unsigned_issuance(contract: str, issuer: str, public_key: str | None, now: datetime) -> dict[str, Any]:
    """What an issuer signs. The identity of the issuance covers the signature too."""
    authority = {"role": ISSUER, "public_key": public_key}
    time = timestamp(now)
    return {"schema": ISSUE_SCHEMA, "contract": contract, "issuer": issuer, "authority": authority, "timestamp": time}


def issuance(unsigned: Mapping[str, Any], signature: str | None) -> Command:
    return Command("issue", CONTRACTS, {**unsigned, "signature": signature}, None, {"received": unsigned["timestamp"]})


def well_signed(issued: Mapping[str, Any]) -> bool:
    """Whether an issuance was signed by the key that it names."""
    signed = canonical_text({key: value for key, value in issued.items() if key != "signature"})
    return signing.verifies(issued["authority"]["public_key"], issued["signature"], signed.encode())


def issue(run: Transaction) -> None:
    """A lack of authority is a terminal state on the record, and never a gap."""
    content, catalogue = run.command.content, Catalogue(run)
    contract, issuer = require(run, content["contract"], "con:Contract"), signing.holder(run, content["issuer"], ISSUER)
    common = {"con:contract": contract.iri, "core:by": content["issuer"], "prov:generatedAtTime": run.received}
    if not (issuer and issuer["core:publicKey"] == content["authority"]["public_key"] and well_signed(content)):
        run.mint_properties("con:IssueRefusal", {"con:state": "Issue-Unauthorized", **common})
        return
    if revoked := revoked_pins(catalogue, run.view, contract):
        raise BadInput("revoked-artifact", f"The contract pins {revoked[0]}, which is revoked. Resolve the task again.")
    issued = mint_identified(run, "con:Issuance", dict(content), {"prov:wasAttributedTo": issuer.iri, **common})
    run.set_state(issued["con:identity"], issued.iri, f"issuances/{contract['con:identity']}")


def issuances_of(source: Transaction | View, contract: Record) -> list[Record]:
    """Oldest first."""
    issued = [source.record(iri) for iri in source.state(CONTRACTS, f"issuances/{contract['con:identity']}").values()]
    return sorted(issued, key=lambda each: (each["prov:generatedAtTime"], each["con:identity"]))


def revoked_pins(catalogue: Catalogue, view: View, contract: Record) -> list[str]:
    listings = map(catalogue.listing, view.records(contract.all("con:pins")))
    return [each.reference for each in listings if each.status == "revoked"]
