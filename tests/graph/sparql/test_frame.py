"""An error inside a rule is never taken for false. None is a rule that errs."""

import pytest
from support import ACT, meaning, purpose, reading, reasons, records

from rightful.core.iris import Iri
from rightful.graph.sparql import frame
from rightful.graph.sparql.rules import Rule

FACTS = {
    "text": frame.Fact(Iri("urn:a"), "field:pressure", "900"),
    "number": frame.Fact(Iri("urn:b"), "field:pressure", 50.0),
    "zero": frame.Fact(Iri("urn:b"), "field:flow", 0.0),
}
ANY = "?e field:pressure ?p"
SUB_SELECT = "{ SELECT ?e ?p { ?e field:pressure ?p } }"


def value_of(text):
    rule = Rule(text)
    rule.check()
    (value,) = frame.evaluate((rule,), FACTS)
    return value


@pytest.mark.parametrize("pressures", [ANY, SUB_SELECT])
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("EXISTS { % FILTER(?p > 100) }", None),
        ("NOT EXISTS { % FILTER(?p > 100) }", None),
        ("NOT EXISTS { % FILTER(?p = 900) }", None),
        ("NOT EXISTS { % BIND(?p * 2 AS ?twice) FILTER(BOUND(?twice) && ?twice > 200) }", None),
        ("{ ?e field:pressure '900' MINUS { % FILTER(?p > 100) } }", None),
        ("{ ?e field:pressure '900' OPTIONAL { % FILTER(?p > 100) } FILTER(!BOUND(?p)) }", None),
        ("NOT EXISTS { % ?e field:flow ?f FILTER(?f / ?f > 1) }", None),
        ("NOT EXISTS { % FILTER(COALESCE(?p > 100, false)) }", True),
        ("NOT EXISTS { % FILTER(isNumeric(?p) && ?p > 100) }", True),
        ("NOT EXISTS { % FILTER(xsd:double(?p) > 100) }", False),
        ("{ % OPTIONAL { ?e field:flow ?f } FILTER(!BOUND(?f) || ?f > 1) }", True),
    ],
)
def test_an_error_in_a_pattern_leaves_it_unknown_unless_it_is_handled(pressures, rule, expected):
    assert value_of(rule.replace("%", f"{pressures} .")) is expected


def test_a_sure_match_settles_a_pattern():
    assert value_of(f"NOT EXISTS {{ {ANY} FILTER(?p > 10) }}") is False


def test_a_long_text_can_be_ruled_out():
    assert value_of(f"NOT EXISTS {{ ?e field:pressure '{'x' * 200}' }}") is True


def test_a_sub_select_still_counts():
    assert value_of(f"{{ {{ SELECT (COUNT(*) AS ?n) {{ {ANY} }} HAVING(COUNT(DISTINCT ?e) > 1) }} FILTER(?n = 2) }}")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("?number / ?zero > 5", None),
        ("!(?zero / ?zero > 5)", None),
        ("?zero / ?zero NOT IN (1, 2)", None),
        ("1 / (1 / ?zero) < 5", None),
        ("IF(?zero / ?zero, 1, 2)", None),
        ("ABS(?number * 1e308) > 5", None),
        ("xsd:double('NaN') != 5", None),
        ("'INF'^^xsd:double > 5", None),
        ("?number < 1e999", None),
        ("?zero != 0 && ?number / ?zero > 5", False),
        ("COALESCE(?number / ?zero, 7) = 7", True),
        ("?number -10 in (80 / 2, 3)", True),
        ("(" * 30 + "?number" + " + 1)" * 30 + " = 80", True),
    ],
)
def test_a_number_that_is_not_finite_is_an_error(rule, expected):
    assert value_of(rule) is expected


def test_rules_with_and_without_patterns_keep_their_order():
    rules = tuple(map(Rule, ["{ ?e field:flow 1 }", "?number + 1", "{ ?e field:flow ?zero }", "?text"]))
    assert frame.evaluate(rules, FACTS) == [False, 51, True, "900"]


@pytest.mark.parametrize(
    ("when", "cause"), [(f"NOT EXISTS {{ {ANY} FILTER(?p > 100) }}", "?p > 100"), ("?value / 0 > 1", "by zero")]
)
def test_the_action_is_stopped_by_a_rejection_that_names_the_cause(ledger, when, cause):
    events = {"reading": {"time": "at", "fields": {"value": "number", "pressure": "text"}}}
    declared = purpose(events=events, meaning=meaning(when=when), actions={"open": ACT})
    ledger.run(declared, [reading(0, 8, pressure="900")], entity="e")
    assert not records(ledger, "Action")
    assert set(reasons(ledger, "Rejection")) == {"rule-error"}
    assert cause in records(ledger, "Rejection")[0].description.partition("cannot be evaluated")[2]
