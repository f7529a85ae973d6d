"""Says whether a provider realises a capability. Neither one's name counts, and nor does the transport."""

import re
import unicodedata
from collections.abc import Container, Iterable
from typing import Literal, NamedTuple, TypeAlias

from rightful.contracts.artifacts import Artifact, matches_any
from rightful.contracts.contents import CapabilityTypeContent
from rightful.contracts.providers import Environment, Provider, own_names
from rightful.contracts.records import GapLacks

SCHEMA = "rightful.capability-type/1"

MatchCode: TypeAlias = Literal[
    "SELECTED", "ELIGIBLE", "EVIDENCE_INSUFFICIENT", "INELIGIBLE_ENVIRONMENT", "SEMANTIC_MISMATCH"
]


class Match(NamedTuple):
    """How well a provider fits: a reason code, and the same in words."""

    code: MatchCode
    text: str


def _normalise(text: str) -> str:
    """Put a word in NFKC, fold its case, and write one hyphen for each run of spaces, `_` or `-`."""
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    return re.sub(r"[\s_-]+", "-", folded)


def _normalise_all(texts: Iterable[str]) -> set[str]:
    return {_normalise(text) for text in texts}


def capability_type(capability: Artifact) -> CapabilityTypeContent:
    """Reduce a capability to what it asks of a provider."""

    def words(key: str) -> list[str]:
        return sorted(_normalise_all(capability.listed(key)))

    return {
        "schema": SCHEMA,
        "inputs": words("inputs"),
        "outputs": words("outputs"),
        "effects": words("effects"),
        "trust": words("trust"),
        "proof": words("proof"),
    }


def independent_evidence(wanted: CapabilityTypeContent, provider: Provider) -> dict[str, list[str]]:
    """For each proof that is wanted and shown, list who vouches for it, other than the provider and its producer."""
    own = _normalise_all(own_names(provider))
    evidence = {}
    for kind, attestation in provider.evidence.items():
        proof = _normalise(kind)
        verifiers = [verifier for verifier in attestation.by if _normalise(verifier) not in own]
        if proof in wanted["proof"] and verifiers:
            evidence[proof] = verifiers
    return evidence


def match_provider(wanted: CapabilityTypeContent, provider: Provider, environment: Environment | None) -> Match:
    """Judge a provider by its meaning, then by where it runs, and then by its evidence."""
    if faults := _semantic_faults(wanted, provider):
        return Match("SEMANTIC_MISMATCH", f"It {'; it '.join(faults)}.")
    if fault := _environment_fault(provider, environment):
        return Match("INELIGIBLE_ENVIRONMENT", fault)
    if unproven := set(wanted["proof"]) - set(independent_evidence(wanted, provider)):
        return Match("EVIDENCE_INSUFFICIENT", f"It has no independent evidence of {_listed(unproven)}.")
    return Match("ELIGIBLE", "It matches, with independent evidence.")


def _semantic_faults(wanted: CapabilityTypeContent, provider: Provider) -> list[str]:
    return [
        *_compare("inputs", needed=wanted["inputs"], offered=provider.inputs, may_offer_more=False),
        *_compare("outputs", needed=wanted["outputs"], offered=provider.outputs, may_offer_more=True),
        *_compare("effects", needed=wanted["effects"], offered=provider.effects, may_offer_more=False),
        *_compare("trust", needed=wanted["trust"], offered=provider.trust, may_offer_more=True),
    ]


def _compare(what: str, *, needed: list[str], offered: Iterable[str], may_offer_more: bool) -> list[str]:
    offered_words = _normalise_all(offered)
    missing = set(needed) - offered_words
    extra = offered_words - set(needed)
    faults = []
    if missing:
        faults.append(f"lacks the {what} {_listed(missing)}")
    if extra and not may_offer_more:
        faults.append(f"has the extra {what} {_listed(extra)}")
    return faults


def _environment_fault(provider: Provider, environment: Environment | None) -> str | None:
    if environment is None:
        return "The environment is not registered."
    if not matches_any(provider.runs_in, environment.name):
        return f"It does not run in {environment.name}."
    forbidden = _normalise_all(environment.forbids)
    if banned := {use for use in _normalise_all(provider.uses) if matches_any(forbidden, use)}:
        return f"The environment forbids {_listed(banned)}."
    return None


def _listed(words: set[str]) -> str:
    return ", ".join(sorted(words))


def nearest_lack(codes: Container[MatchCode]) -> GapLacks:
    """Say what the provider that came nearest lacks, given the codes of providers of which none is eligible."""
    if "EVIDENCE_INSUFFICIENT" in codes:
        return "evidence"
    if "INELIGIBLE_ENVIRONMENT" in codes:
        return "environment"
    return "implementation"
