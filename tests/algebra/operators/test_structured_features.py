"""A feature's declared type may be a structured value."""

import json

import pytest
from support import ACT, exported_graph, meaning, purpose, reading, readings, reasons, records

from rightful import BadInput

PARTS = {
    "low": "MIN(?value)",
    "top-half": "MAX(?value) / 2",
    "twice": "MIN(?value * 2)",
    "count": {"value": "COUNT(*)", "type": "integer"},
    "rising": {"value": "?value > AVG(?value)", "type": "boolean"},
    "band": {"value": "IF(?value > 5, 'high', 'low')", "type": "text", "one-of": ["high", "low"]},
}
WINDOW = {"of": "sample", "over": "1h"}


def spread(parts=PARTS, value="?spread_top_half - ?spread_low", **feature):
    features = {"spread": WINDOW | {"parts": parts} | feature}
    return purpose(features=features, meaning=meaning(value), actions={"go": ACT})


def test_rules_why_and_sparql_read_the_typed_parts(ledger):
    ledger.run(spread(), readings(2, 4, 9), entity="e")
    feature = records(ledger, "Feature")[-1]
    expected = {"band": "high", "count": 3, "low": 2.0, "rising": True, "top-half": 4.5, "twice": 4.0}
    assert repr(dict(feature.fields)) == repr(json.loads(feature.value)) == repr(expected)
    assert feature.confidence == 0.8
    assert [signal.axes["x"] for signal in records(ledger, "Signal")] == [1 - 2, 2 - 2, 4.5 - 2]
    assert "spread (band high, count 3, low 2, rising true, top-half 4.5, twice 4)" in str(ledger.why(feature.iri))
    query = "SELECT ?count WHERE { ?f a alg:Feature ; field:rising true ; field:count ?count } ORDER BY ?count"
    assert exported_graph(ledger)(query) == [(2,), (3,)]
    assert ledger.replay().ok


def test_a_retraction_reaches_the_window_of_every_part(ledger):
    ledger.run(spread(), readings(2, 4), entity="e")
    ledger.retract(records(ledger, "Evidence")[0].iri, "Wrong")
    ledger.run(spread(), [reading(2, 9)], entity="e")
    fields = records(ledger, "Feature")[-1].fields
    assert (fields["low"], fields["twice"], fields["count"]) == (4, 8, 2)


def test_one_bad_part_rejects_the_whole(ledger):
    parts = {"low": "MIN(?value)", "share": {"value": "?value", "type": "score"}}
    ledger.run(spread(parts, value="?spread_low"), readings(2), entity="e")
    assert reasons(ledger, "Rejection")[0] == "out-of-range"
    assert records(ledger, "Feature") == records(ledger, "Signal") == []


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"parts": {}, "value": "1"}, "named `parts`"),
        ({"type": "text"}, "Move them there"),
        ({"parts": {"low": "?value"}, "value": "1"}, "go together"),
        ({"parts": {"low": "MIN(?valu)"}}, r"parts.low.value: this rule cannot read \?valu"),
        ({"parts": {"a b": "MIN(?value)"}}, "cannot be a name"),
        ({"value": "?spread"}, r"cannot read \?spread\..*\?spread_"),
    ],
)
def test_a_bad_structure_is_told_the_fix(changes, says):
    with pytest.raises(BadInput, match=says):
        spread(**changes)


def test_a_feature_has_a_value_or_parts_and_not_both():
    with pytest.raises(BadInput, match="either a `value`"):
        purpose(features={"both": {"value": "1", "parts": {"one": "1"}}})
