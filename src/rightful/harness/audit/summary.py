"""The whole of an audit in a few words, for a terminal or a page."""

from rightful.harness.audit.report import HarnessAudit


def summarize(audit: HarnessAudit) -> dict[str, str]:
    """Write each of an audit's overall results, under its label."""
    band = "in the band" if audit.harness.in_band else "outside the band"
    return {
        "grade": str(audit.grade),
        "level": str(audit.level),
        "transitions crossed": ", ".join(audit.transitions) or "none",
        "invariant": audit.invariant,
        "regulation": "convergent" if audit.convergent else "divergent",
        "trust surface": "unknown" if audit.trust_surface is None else str(audit.trust_surface),
        "harness": f"{audit.harness.surface}, {band}",
        "χ": f"{audit.chi:,.0f} bits",
    }
