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


@pytest.mark.parametrize(
    ("condition", "is_hinted"),
    [
        ('?time > "2014-04-15"', True),
        ('"2014-04-15T00:00:00Z" < ?time', True),
        ('?time > "2014-04-15"^^xsd:date', True),
        ('?time > "2014-04-15T00:00:00"^^xsd:dateTime', True),
        ('?time > "2014-04-15T00:00:00Z"^^xsd:dateTime', False),
        ('?time > xsd:dateTime("2014-04-15T00:00:00+01:00")', False),
        ('STR(?time) > "2014-04-15"', False),
    ],
)
def test_a_time_that_would_silently_leave_out_rows_is_pointed_out(condition, is_hinted):
    hints = hints_on(f"SELECT ?row {{ ?row alg:time ?time FILTER({condition}) }}")
    assert any("^^xsd:dateTime" in hint for hint in hints) == is_hinted
