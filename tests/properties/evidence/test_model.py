"""A seeded share of the histories. The rest is a campaign."""

from properties.evidence.machine import Evidence
from properties.histories import explore


def test_the_gate_agrees_with_the_model_and_the_store_validates_and_replays():
    counts = explore(Evidence, 1, histories=1, steps=2) + explore(Evidence, 10, histories=6, steps=8, audited=False)
    reasons = ["deny: used up", "deny: in progress", "deny: failed", "deny: a stale alarm", "ask: new"]
    reasons += ["deny: over the limit", "deny: too many failures", "allow: a freed key"]
    assert all(counts[reason] for reason in reasons), counts
