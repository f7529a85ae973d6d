"""Whether a provider realises a capability. Neither one's name counts, and nor does the transport."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from rightful.contracts.artifacts import Artifact, matches_any
from rightful.contracts.providers import Environment, Provider, own_names

NORMALISATION = "rightful.capability-type/1"
ELIGIBLE, SELECTED = "ELIGIBLE", "SELECTED"
LACKS = {
    "EVIDENCE_INSUFFICIENT": "evidence",
    "INELIGIBLE_ENVIRONMENT": "environment",
    "SEMANTIC_MISMATCH": "implementation",
}
"""What a gap lacks, by the verdict of the provider that came nearest. The nearest is first."""


def _word(text: str) -> str:
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFKC", text).casefold().strip())


def _words(texts: Iterable[str]) -> set[str]:
    return set(map(_word, texts))


def capability_type(capability: Artifact) -> dict[str, Any]:
    """Five sorted sets of words, each in NFKC, case-folded, and with one hyphen for a run of spaces, `_` or `-`."""
    keys = ("inputs", "outputs", "effects", "trust", "proof")
    return {"schema": NORMALISATION, **{key: sorted(_words(capability.listed(key))) for key in keys}}


def independent_evidence(wanted: dict[str, Any], provider: Provider) -> dict[str, list[str]]:
    """For each proof that is wanted and shown, who vouches for it, other than the provider and its producer."""
    own, found = _words(own_names(provider)), {}
    for kind, attestation in provider.evidence.items():
        if _word(kind) in wanted["proof"] and (others := [by for by in attestation.by if _word(by) not in own]):
            found[_word(kind)] = others
    return found


def verdict(wanted: dict[str, Any], provider: Provider, environment: Environment | None) -> tuple[str, str]:
    """A reason code, and the same in words. Inputs and effects must be equal; outputs and trust may be more."""
    faults = []
    for key in ("inputs", "outputs", "effects", "trust"):
        needed, offered = set(wanted[key]), _words(getattr(provider, key))
        if missing := needed - offered:
            faults.append(f"lacks the {key} {', '.join(sorted(missing))}")
        if key in ("inputs", "effects") and (extra := offered - needed):
            faults.append(f"has the extra {key} {', '.join(sorted(extra))}")
    if faults:
        return "SEMANTIC_MISMATCH", f"It {'; it '.join(faults)}."
    if environment is None:
        return "INELIGIBLE_ENVIRONMENT", "The environment is not registered."
    if not matches_any(provider.runs_in, environment.name):
        return "INELIGIBLE_ENVIRONMENT", f"It does not run in {environment.name}."
    if banned := sorted(use for use in _words(provider.uses) if matches_any(list(_words(environment.forbids)), use)):
        return "INELIGIBLE_ENVIRONMENT", f"The environment forbids {', '.join(banned)}."
    if unproven := sorted(set(wanted["proof"]) - set(independent_evidence(wanted, provider))):
        return "EVIDENCE_INSUFFICIENT", f"It has no independent evidence of {', '.join(unproven)}."
    return ELIGIBLE, "It matches, with independent evidence."
