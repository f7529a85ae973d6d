import random

import pytest
from support import T0, meaning, purpose, reading, readings, reasons, records

from rightful import algebra

HOT = {"of": "sample", "supports": "?value > 100", "contradicts": "?value < 90"}
IS_HOT = meaning("IF(?hot, 1, 0)")


def states(ledger):
    return [signal["axis:x"] for signal in records(ledger, "Signal")]


def test_a_claim_stands_until_contradicted_and_keeps_its_lineage(ledger):
    ledger.run(purpose(claims={"hot": HOT}, meaning=IS_HOT), readings(95, 101, 95, 102, 80, 95, 103), entity="e")
    assert states(ledger) == [0, 1, 1, 1, 0, 0, 1]
    claims = records(ledger, "Claim")
    assert [claim["alg:status"] for claim in claims] == ["active", "active", "retracted", "active"]
    assert [claim.get("alg:revises") for claim in claims] == [None, *(claim.iri for claim in claims[:-1])]
    assert reasons(ledger, "Rejection") == ["too-little-support"] * 3


def test_without_a_contradiction_rule_whatever_does_not_support_contradicts(ledger):
    claims = {"hot": {"of": "sample", "supports": "?value > 100"}}
    ledger.run(purpose(claims=claims, meaning=IS_HOT), readings(101, 95), entity="e")
    assert states(ledger) == [1, 0]


def test_the_stance_map_gives_the_confidence(ledger):
    hot = HOT | {"qualifies": "?value = 99", "last": 5, "min-support": 2, "arguments": {"peak": "?value"}}
    ledger.run(purpose(claims={"hot": hot}), readings(101, 80, 99, 95, 105), entity="e")
    (claim,), items = records(ledger, "Claim"), [item.iri for item in records(ledger, "Evidence")]
    stances = [claim.values_of(f"alg:{s}") for s in ("supportedBy", "contradictedBy", "qualifiedBy", "neutralEvidence")]
    assert stances == [(items[0], items[4]), (items[1],), (items[2],), (items[3],)]
    assert claim["alg:confidence"] == pytest.approx(0.8 * 2 / (2 + 1 + 0.5))
    assert claim["arg:peak"] == 105


def test_an_item_that_takes_both_sides_is_a_rejection(ledger):
    ledger.run(purpose(claims={"hot": HOT | {"contradicts": "?value > 0"}}), readings(101), entity="e")
    assert reasons(ledger, "Rejection") == ["inconsistent-stance"]


def test_opposed_active_claims_are_flagged(ledger):
    claims = {"hot": HOT, "idle": {"of": "sample", "supports": "?value < 99", "opposes": "hot"}}
    ledger.run(purpose(claims=claims, meaning=meaning("IF(?opposed, 1, 0)")), readings(101, 95, 80), entity="e")
    assert states(ledger) == [0, 1, 0]
    flagged = [len(c.values_of("alg:opposedClaim")) for c in records(ledger, "Context") if c["alg:stage"] == "full"]
    assert flagged == [0, 2, 0]


def test_admission_and_claims_cannot_see_this_runs_claims(ledger):
    claims = {"hot": HOT, "seen": {"of": "sample", "supports": "?hot || EXISTS { ?k core:name 'hot' }"}}
    evidence = {"sample": {"of": "reading", "trust": "IF(?hot, 0.5, 1)"}}
    ledger.run(
        purpose(claims=claims, evidence=evidence, meaning=meaning("IF(?seen, 1, 0)")), readings(101, 101), entity="e"
    )
    assert states(ledger) == [0, 1]
    assert [item["alg:trust"] for item in records(ledger, "Evidence")] == [1, 0.5]
    assert {ground.kind for claim in records(ledger, "Claim") for ground in claim.grounds} == {"Evidence"}


def test_a_claim_lapses_with_its_evidence(ledger):
    evidence = {"sample": {"of": "reading", "fresh-for": "10m"}}
    rows = [reading(0, 101), reading(9, 95), reading(10, 95)]
    ledger.run(purpose(claims={"hot": HOT}, evidence=evidence, meaning=IS_HOT), rows, entity="e")
    assert states(ledger) == [1, 1, 0]


def test_a_report_without_the_field_does_not_freeze_a_claim(ledger):
    optional = {"type": "number", "optional": True}
    events = {"reading": {"time": "at", "fields": {"value": optional, "fan": optional}}}
    rows = [reading(n, value, fan=1) for n, value in enumerate([200, None, 20, None, 20, None])]
    ledger.run(purpose(events=events, claims={"hot": HOT | {"last": 2}}, meaning=IS_HOT), rows, entity="e")
    assert (states(ledger), reasons(ledger, "Rejection")) == ([1, 1, 1, 1, 0, 0], [])


def test_a_claim_rests_on_the_earlier_value_that_it_compares_with(ledger):
    evidence = {"sample": {"of": "reading", "trust": "IF(?value < 5, 0.1, 1)"}}
    claims = {"jump": {"of": "sample", "supports": "?value > ?previous_value + 10"}}
    ledger.run(purpose(evidence=evidence, claims=claims), readings(1, 50), entity="e")
    (claim,) = records(ledger, "Claim")
    assert (set(claim.grounds), claim["alg:confidence"]) == ({item.iri for item in records(ledger, "Evidence")}, 0.1)


@pytest.mark.parametrize(("rule", "values", "grounds"), [("!?hot", (101, 80), [1]), ("?opposed", (101,), [0, 1])])
def test_a_meaning_rests_on_the_claims_behind_a_negation_or_an_opposition(ledger, rule, values, grounds):
    claims = {"hot": HOT, "warm": {"of": "sample", "supports": "?value > 100", "opposes": "hot"}}
    if rule == "!?hot":
        del claims["warm"]
    ledger.run(purpose(claims=claims, meaning=meaning(when=rule)), readings(*values), entity="e")
    found = {iri for iri in records(ledger, "Meaning")[-1].grounds if iri.kind == "Claim"}
    assert found == {records(ledger, "Claim")[n].iri for n in grounds}


def test_a_time_that_python_cannot_hold_is_a_rejection(ledger):
    claims = {"due": {"of": "sample", "arguments": {"on": "xsd:dateTime('0000-01-01T00:00:00Z')"}}}
    ledger.run(purpose(claims=claims), readings(1), entity="e")
    assert reasons(ledger, "Rejection") == ["rule-error"]


def confidence_of_claim(items, min_support=1):
    """Weigh readings whose sign is their stance and whose size is their trust."""
    declared = purpose(
        evidence={"sample": {"of": "reading", "trust": "ABS(?value)"}},
        claims={"hot": {"of": "sample", "supports": "?value > 0", "min-support": min_support, "last": 9}},
    )
    sandbox = algebra.Sandbox()
    context = sandbox.start(declared, "e", T0)
    arrivals = [sandbox.perceive(context, "reading", {"value": value}) for value in items]
    evidence = [algebra.admit(context, raw, event, "sample").value for raw, event in arrivals]
    return algebra.form_claim(context, evidence, "hot").value.confidence


@pytest.mark.parametrize(("min_support", "expected"), [(1, 0.9), (2, 0.8), (3, 0.3)])
def test_a_claim_is_as_confident_as_the_weakest_supporter_that_it_needs(min_support, expected):
    assert confidence_of_claim([0.9, 0.8, 0.3], min_support) == expected


@pytest.mark.parametrize("seed", range(12))
def test_support_never_lowers_repetition_never_makes_and_contradiction_lowers_confidence(seed):
    chance = random.Random(seed)
    needed = chance.randint(1, 3)
    supporters = [chance.uniform(0.05, 1) for _ in range(needed + chance.randint(0, 2))]
    items = supporters + [-chance.uniform(0.05, 1) for _ in range(chance.randint(0, 2))]
    further = chance.uniform(0.01, 1)
    before = confidence_of_claim(items, needed)
    assert confidence_of_claim([*items, further], needed) >= before
    assert confidence_of_claim([*items, -further], needed) < before
    assert confidence_of_claim(items + supporters * 3, needed) <= max(supporters) + 1e-12


def test_a_weak_supporter_that_a_pattern_reads_limits_the_confidence(ledger):
    evidence = {"sample": {"of": "reading", "trust": "IF(?value < 5, 0.1, 1)"}}
    claims = {"up": {"of": "sample", "supports": "{ ?other field:value ?v FILTER(?v <= ?value) }", "last": 2}}
    ledger.run(purpose(evidence=evidence, claims=claims), readings(1, 50), entity="e")
    assert records(ledger, "Claim")[-1].confidence == 0.1
