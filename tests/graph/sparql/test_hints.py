import pytest

from rightful.graph.sparql.hints import hints_on


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("?row field:mm ?x", "a alg:RawData ; core:current true"),
        ("?row a alg:Evidence ; core:current true ; field:mm ?x", "evidence goes stale"),
        ("?call gate:argument/field:amount ?x", "gate:attempted true"),
        ("?evidence alg:supports ?x", "Write ^alg:supportedBy."),
    ],
)
def test_a_likely_mistake_gets_its_own_advice(pattern, advice):
    (hint,) = hints_on(f"SELECT (SUM(?x) AS ?total) {{ {pattern} }}")
    assert advice in hint


@pytest.mark.parametrize(
    "pattern",
    [
        "?row a alg:RawData ; core:current true ; field:mm ?x",
        "?call gate:attempted true ; gate:argument/field:amount ?x",
        "?fact gate:data/field:total ?x",
        "?evidence ^alg:supportedBy ?x",
    ],
)
def test_a_right_query_gets_none(pattern):
    assert hints_on(f"SELECT (SUM(?x) AS ?total) {{ {pattern} }}") == []
