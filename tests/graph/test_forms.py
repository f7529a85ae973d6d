"""Two entries have one form only if the shapes cannot tell them apart."""

from functools import partial

import pytest
from support import random_forms

from rightful.core.vocabulary import PREFIXES, expand
from rightful.graph.forms.form import form_of
from rightful.graph.forms.from_queries import observations_of_query
from rightful.graph.forms.plans import make_plan


def form(properties, pattern="$this field:other ?other", triggers=()):
    """The key of a claim's form, under one query."""
    observations = observations_of_query(pattern, PREFIXES, targets=[expand("alg:Claim")], triggers=triggers)
    body = f"<Claim1> a alg:Claim,prov:Entity;{properties} .\n"
    found = form_of("a" * 32, body, partial(make_plan, observations=observations))
    return found and found.key


def members(digits):
    return "prov:hadMember " + ",".join(f"<urn:rightful:{digit * 32}/Evidence1>" for digit in digits)


def test_under_random_shapes_a_form_has_one_verdict():
    counts = random_forms.compare(seed=0, shapes=60, entries=20)
    assert counts["known"] > 300
    assert counts["refused"] > 100


def test_what_no_shape_observes_is_not_in_the_form():
    assert (
        form('field:a "secret";field:b 1;field:c true') == form('field:a "\\"";field:b -70;field:c false') is not None
    )


@pytest.mark.parametrize(
    ("pattern", "one", "alike", "unlike"),
    [
        ("$this field:a ?v ; field:b ?v", ('"x"', '"x"'), ('"y"', '"y"'), ('"x"', '"y"')),
        ("$this field:a ?a ; field:b ?b FILTER (?a < ?b)", ('"a"', '"b"'), ('"x"', '"y"'), ('"y"', '"x"')),
        ("$this field:a ?a ; field:b ?b FILTER (?a = ?b)", ("2", "2e0"), ("3", "3e0"), ("3", "2e0")),
        ("$this field:a ?a FILTER (?a > 5)", ("6", "0"), ("7", "1"), ("5", "0")),
        ('$this field:a ?a FILTER (?a > "m")', ('"n"', "0"), ('"z"', "1"), ('"b"', "0")),
        ("$this field:a ?a FILTER (?a)", ('"x"', "0"), ('"y"', "0"), ('""', "0")),
        ("$this field:a true", ("true", "true"), ("true", "false"), ("false", "true")),
    ],
)
def test_a_query_observes_what_it_compares(pattern, one, alike, unlike):
    first, second, third = [form(f"field:a {a};field:b {b}", pattern) for a, b in (one, alike, unlike)]
    assert None not in (first, third)
    assert first == second != third


@pytest.mark.parametrize(
    "rest",
    [
        "FILTER (?a + 1 = 3)",
        "FILTER (?a -1 = 3)",
        "FILTER (?a * ?a = 4)",
        "FILTER (STRLEN(STR(?a)) = 3)",
        "FILTER (xsd:string(?a) = 'x')",
        'FILTER (?a = "2"^^xsd:int)',
        "; ?any ?value",
        ". $this ?any 3",
        ". $this !field:b ?value",
        ". $this !(field:b|field:c) ?value",
        ". ?a a ?class",
        "{ SELECT (COUNT(*) AS ?count) { ?s field:b ?o } }",
    ],
)
def test_a_query_that_computes_or_reads_any_property_leaves_no_form_where_it_could_match(rest):
    pattern = f"$this field:a ?a {rest}"
    assert form("field:a 2", pattern) is None
    assert form("field:a 2", pattern, triggers=["field:a 2"]) is None
    assert form("field:a 2", pattern, triggers=["field:a 3"]) is not None
    assert form("field:b 2", pattern) is not None


def test_a_long_list_has_the_form_of_a_short_one_unless_a_query_could_tell():
    assert (
        form(members("1"))
        != form(members("12"))
        == form(members("12345"))
        != form(members("1234") + "," + members("1")[15:])
    )
    three = "$this prov:hadMember ?a, ?b, ?c FILTER (?a != ?b && ?b != ?c && ?a != ?c)"
    assert form(members("12"), three) != form(members("123"), three)
