"""Bind, and BindingValid. A binding says how one capability of a contract is realised in one environment.

It holds only while its provider and its environment stay as they were registered, and it confers no authority.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from rightful.contracts import issuance, matching
from rightful.contracts.artifacts import Artifact, matches_any
from rightful.contracts.identity import content_of, identified, identity, mint_identified
from rightful.contracts.loading import artifact_of
from rightful.contracts.providers import BINDER, Environment, Provider, all_providers, enlisted, signed_by
from rightful.contracts.requests import Allow, Deny
from rightful.core.errors import BadInput, suggest
from rightful.core.records import Record
from rightful.core.times import show_time, timestamp
from rightful.ledger import signing
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.reasons import checked_name
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.provenance.validity import has_expired

BINDINGS = "bindings"
SCHEMA = "rightful.binding/1"


def capabilities(source: Transaction | View, contract: Record) -> list[tuple[Record, Artifact]]:
    """The listing and the description of each capability that a contract pins."""
    view = view_of(source)

    def read(_: object) -> list[tuple[Record, Artifact]]:
        pins = sorted(view.records(contract.all("con:pins")), key=lambda each: each["con:reference"])
        return [(pin, artifact_of(content_of(pin))) for pin in pins if pin["con:reference"].startswith("capability:")]

    return view.cache.get((capabilities, contract.iri), read)


def bind(run: Transaction) -> None:
    """Give every provider its verdict. One match is bound; among several, the caller names one."""
    content, binder = run.command.content, signing.signer(run, BINDER)
    contract, named = issuance.require(run, content["contract"], "con:Contract"), content["provider"]
    listing, capability = _capability(run, contract, content["capability"])
    wanted, place = matching.capability_type(capability), checked_name("environment", content["environment"])
    site, offers = enlisted(run, "environment", place), {each["core:name"]: each for each in all_providers(run)}
    environment = replace(stored(Environment, site["con:declaration"], run.view), name=place) if site else None
    verdicts = {name: matching.verdict(wanted, _provider(run, each), environment) for name, each in offers.items()}
    eligible = [name for name, (code, _) in verdicts.items() if code == matching.ELIGIBLE]
    if named is not None and named not in eligible:
        why = verdicts[named][1] if named in verdicts else f"It is not registered.{suggest(named, verdicts)}"
        raise BadInput("ineligible-provider", f"{named} cannot realise {capability.reference}. {why}")
    chosen = named or (eligible[0] if len(eligible) == 1 else None)
    kind = identified(run, identity(wanted), "con:CapabilityType", BINDINGS) or mint_identified(
        run, "con:CapabilityType", wanted, {}
    )
    about = {"con:contract": contract.iri, "con:reference": capability.reference, "con:capabilityType": kind.iri}
    common = about | signed_by(run, binder)
    ending: dict[str, Any] = {"con:state": "Ambiguous"}
    if chosen and site:
        verdicts[chosen] = (matching.SELECTED, verdicts[chosen][1])
        binding = _binding(run, contract, listing, kind, offers[chosen], site, common)
        ending = {"con:state": "Bound", "con:binding": binding.iri}
    elif not eligible:
        ending = {"con:state": "Unbound", "con:gap": _gap(run, capability, [code for code, _ in verdicts.values()]).iri}
    listed = [
        run.mint_properties(
            "con:ProviderVerdict", {"con:provider": offers[name].iri, "con:code": code, "core:description": text}
        )
        for name, (code, text) in verdicts.items()
    ]
    considered: dict[str, Any] = {
        "con:environmentName": place,
        "con:providerVerdict": tuple([each.iri for each in listed]),
    }
    run.mint_properties("con:BindingCut", {**common, **considered, **ending})


def _capability(run: Transaction, contract: Record, name: str) -> tuple[Record, Artifact]:
    pinned = capabilities(run, contract)
    if found := [(listing, each) for listing, each in pinned if name in (each.line, each.reference)]:
        return found[0]
    hint = suggest(name, [each.reference for _, each in pinned])
    raise BadInput("unknown-capability", f"The contract does not pin the capability {name!r}.{hint}")


def _provider(run: Transaction, offer: Record) -> Provider:
    return replace(stored(Provider, offer["con:declaration"], run.view), name=offer["core:name"])


def _gap(run: Transaction, capability: Artifact, codes: list[str]) -> Record:
    lacks = next((what for code, what in matching.LACKS.items() if code in codes), "implementation")
    about = {"con:target": capability.line, "con:versions": str(capability.version), "con:lacks": lacks}
    return run.mint_properties("con:Gap", {"con:kind": "BindingProvider", **about})


def _binding(
    run: Transaction,
    contract: Record,
    listing: Record,
    kind: Record,
    offer: Record,
    site: Record,
    common: dict[str, Any],
) -> Record:
    provider, until = _provider(run, offer), run.received + timedelta(seconds=run.command.content["seconds"])
    content = {
        "schema": SCHEMA,
        "contract": contract["con:identity"],
        "obligation": listing["con:reference"],
        "capability_type": kind["con:identity"],
        "provider": {"id": provider.name, "digest": offer["con:identity"]},
        "interface_digest": provider.interface_digest,
        "environment": {"id": site["core:name"], "digest": site["con:identity"]},
        "equivalence_evidence": matching.independent_evidence(content_of(kind), provider),
        "verifier": common["core:by"],
        "validity": {"from": timestamp(run.received), "until": timestamp(until)},
    }
    links = {"con:provider": offer.iri, "con:environment": site.iri, "con:validUntil": until}
    grounds = (contract.iri, listing.iri, kind.iri, offer.iri, site.iri)
    binding = mint_identified(run, "con:Binding", content, {**common, **links, "prov:wasDerivedFrom": grounds})
    run.set_state(listing["con:reference"], binding.iri, f"bound/{contract['con:identity']}/{site['core:name']}")
    run.set_state(binding["con:identity"], binding.iri, f"history/{contract['con:identity']}")
    return binding


def bindings_of(source: Transaction | View, contract: Record) -> list[Record]:
    """Every binding that a contract has had, oldest first."""
    found = map(source.record, source.state(BINDINGS, f"history/{contract['con:identity']}").values())
    return sorted(found, key=lambda each: (each["prov:generatedAtTime"], each["con:identity"]))


@dataclass(frozen=True)
class Realisation:
    """The capabilities that an action needs, their bindings, and how those providers and environments stand."""

    needed: list[str]
    bindings: list[Record]
    standing: list[Record]


def needed_for(source: Transaction | View, contract: Record, action: str) -> list[str]:
    pinned = (each for _, each in capabilities(source, contract))
    return [each.reference for each in pinned if matches_any(each.listed("actions") or ("*",), action)]


def standing_of(source: Transaction | View, bindings: Iterable[Record]) -> list[Record]:
    """What is registered now under the names that these bindings were made with."""
    names = {(kind, content_of(each)[kind]["id"]) for each in bindings for kind in ("provider", "environment")}
    return [record for kind, name in sorted(names) if (record := enlisted(source, kind, name))]


def realisation(source: Transaction | View, contract: Record, action: str, environment: str) -> Realisation:
    needed = needed_for(source, contract, action)
    slots = source.state(BINDINGS, f"bound/{contract['con:identity']}/{environment}")
    bindings = [source.record(slots[each]) for each in needed if each in slots]
    return Realisation(needed, bindings, standing_of(source, bindings))


def drift(binding: Record, standing: Iterable[Record]) -> Deny | None:
    """How a binding's provider or environment has changed. Changing it back does not revive the binding."""
    content, now = content_of(binding), {(each["con:kind"], each["core:name"]): each for each in standing}
    for kind, iri in (("provider", binding["con:provider"]), ("environment", binding["con:environment"])):
        name = content[kind]["id"]
        if (current := now.get((kind, name))) is None:
            return Deny(f"{kind.upper()}_WITHDRAWN", f"The {kind} {name} was withdrawn.")
        if kind == "provider" and content_of(current)["declared"]["interface-digest"] != content["interface_digest"]:
            return Deny("INTERFACE_CHANGED", f"The interface of {name} has changed since it was bound.")
        if current.iri != iri:
            return Deny(f"{kind.upper()}_CHANGED", f"The {kind} {name} has changed since it was bound.")
    return None


def binding_valid(realised: Realisation, now: datetime) -> Allow | Deny:
    """BindingValid: every capability that serves the action is bound, unchanged and in date."""
    if not realised.needed:
        return Deny("NO_CAPABILITY", "The contract pins no capability that serves this action.")
    bindings = {each["con:reference"]: each for each in realised.bindings}
    for capability in realised.needed:
        if (binding := bindings.get(capability)) is None:
            return Deny("NO_BINDING", f"{capability} is not bound in this environment.")
        if changed := drift(binding, realised.standing):
            return changed
        if has_expired(binding["con:validUntil"], now):
            return Deny("BINDING_EXPIRED", f"The binding expired at {show_time(binding['con:validUntil'])}.")
        if now < binding["prov:generatedAtTime"]:
            return Deny("NO_BINDING", f"{capability} was not yet bound.")
    return Allow("BOUND", "Every capability that serves the action is bound.")
