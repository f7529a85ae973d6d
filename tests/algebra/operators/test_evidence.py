import pytest
from support import ACT, READING, meaning, minute, purpose, reading, readings, reasons, records


def test_a_rejected_row_keeps_its_event_and_raw_data_and_goes_no_further(ledger):
    strict = purpose(evidence={"sample": {"of": "reading", "admit": "?value > 0"}})
    assert ledger.run(strict, readings(-1), entity="e").outcomes == {"rejected": 1}
    assert [len(records(ledger, kind)) for kind in ("Event", "RawData", "Evidence", "Interpret")] == [1, 1, 0, 0]
    assert reasons(ledger, "Rejection") == ["not-admitted"]


def test_a_rejection_ends_its_own_branch_only(ledger):
    evidence = {"sample": "reading", "strict": {"of": "reading", "admit": "false"}}
    two = purpose(evidence=evidence, features={"broken": "1 + 'a'"}, actions={"go": ACT})
    assert ledger.run(two, readings(1), entity="e").actions == {"go": 1}
    assert reasons(ledger, "Rejection") == ["not-admitted", "rule-error"]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [("?value > 'a'", "rule-error"), ("?previous_value > 0", "rule-error"), ("?value", "wrong-value-type")],
)
def test_a_rule_that_errs_is_not_false(ledger, rule, reason):
    ledger.run(purpose(evidence={"sample": {"of": "reading", "admit": rule}}), readings(1), entity="e")
    assert reasons(ledger, "Rejection") == [reason]


def test_quality_is_structured(ledger):
    events = {"reading": READING | {"fields": {"value": "number", "note": {"type": "text", "optional": True}}}}
    sample = {"of": "reading", "trust": "IF(?source = 'lab', 0.9, 0.5)", "relevance": 0.25}
    graded = purpose(events=events, evidence={"sample": sample}, aggregate={"half-life": "10m"})
    ledger.run(graded, [reading(20, 1, source="lab", note="ok"), reading(0, 1)], entity="e")
    terms = ("alg:trust", "alg:completeness", "alg:recency", "alg:relevance")
    found = [[item[term] for term in terms] for item in records(ledger, "Evidence")]
    assert found == [[0.9, 1.0, 1.0, 0.25], [0.5, 0.5, 0.25, 0.25]]


def test_a_late_row_is_read_at_the_clock_and_does_not_displace_newer_state(ledger):
    rows = [reading(10, 1), reading(5, 2), reading(11, 3)]
    ledger.run(purpose(meaning=meaning("?value * 10 + COALESCE(?previous_value, 0)")), rows, entity="e")
    found = [(s["axis:x"], s["alg:emittedAt"], s["prov:generatedAtTime"]) for s in records(ledger, "Signal")]
    assert found == [(10, minute(10), minute(10)), (21, minute(5), minute(10)), (31, minute(11), minute(11))]


def test_partial_reports_merge_until_they_go_stale(ledger):
    optional = {"type": "number", "optional": True}
    partial = purpose(
        events={"reading": {"time": "at", "fields": {"value": optional, "limit": optional}}},
        evidence={
            "sample": {"of": "reading", "fields": "value"},
            "setting": {"of": "reading", "fields": "limit", "fresh-for": "10m"},
        },
        meaning=meaning("?value - ?limit", of="sample"),
    )
    rows = [reading(0, None, limit=5), reading(9, 7), reading(10, 8), reading(11, None)]
    ledger.run(partial, rows, entity="e")
    assert [signal["axis:x"] for signal in records(ledger, "Signal")] == [2]
    assert reasons(ledger, "Rejection") == ["rule-error", "rule-error", "nothing-to-admit"]
    assert "?limit has no value" in records(ledger, "Rejection")[0]["core:description"]


def test_rules_read_attributes_relationships_trust_and_history(ledger):
    rule = "?size + ?line_size + IF(?line = 'L', 100, 0) + ?trust + COALESCE(?since_event, 0)"
    related = purpose(attributes={"size": "number"}, relationships=["line"], meaning=meaning(rule))
    ledger.register("L", attributes={"size": 20})
    ledger.register("e", attributes={"size": 1}, relationships={"line": "L"})
    ledger.run(related, readings(0), entity="e")
    ledger.register("L", attributes={"size": 30})
    ledger.run(related, readings(0, 0), entity="e")
    assert [signal["axis:x"] for signal in records(ledger, "Signal")] == pytest.approx([121.8, 191.8])
    assert ledger.replay().ok


def test_a_graph_pattern_sees_the_context_and_no_meaning(ledger):
    claims = {"hot": {"of": "sample", "supports": "?value > 5"}}
    rule = (
        "IF(EXISTS { ?k a alg:Claim ; alg:supportedBy/field:value ?v FILTER(?v > 8) }, 1, 0)"
        " + IF(EXISTS { ?any axis:x ?x }, 100, 0)"
    )
    ledger.run(purpose(claims=claims, meaning=meaning(rule)), readings(6, 9, 1), entity="e")
    assert [signal["axis:x"] for signal in records(ledger, "Signal")] == [0, 1, 0]
    assert records(ledger, "Claim")[1].iri in records(ledger, "Meaning")[1].grounds


def test_a_pattern_with_an_unknown_value_does_not_match_everything(ledger):
    ledger.run(purpose(meaning=meaning(when="{ ?e field:value ?previous_value }")), readings(1), entity="e")
    assert reasons(ledger, "Rejection") == ["rule-error", "rule-error"]
