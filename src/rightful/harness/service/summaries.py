"""The whole of an audit in a few words, for a terminal or a page."""

from rightful.harness.audit import Audit


def summary(audit: Audit) -> dict[str, str]:
    return {
        "grade": str(audit.grade),
        "level": str(audit.level),
        "transitions crossed": ", ".join(audit.transitions) or "none",
        "invariant": audit.invariant,
        "regulation": "convergent" if audit.convergent else "divergent",
        "trust surface": "unknown" if audit.trust_surface is None else str(audit.trust_surface),
        "harness": f"{audit.harness.surface}, {'in' if audit.harness.in_band else 'outside'} the band",
        "χ": f"{audit.chi:,.0f} bits",
    }
