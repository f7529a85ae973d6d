import random
import time

import pytest
from rdflib import Variable
from rdflib.plugins.sparql.algebra import traverse
from rdflib.plugins.sparql.parser import parseQuery

from rightful.core.errors import BadInput
from rightful.graph.sparql import library, syntax
from rightful.graph.sparql.rules import Rule


def texts(tokens):
    return [token.text for token in tokens]


def test_strings_iris_and_comments_hide_what_they_hold():
    query = "?a <b:c#?d> '''it's ?e }''' # ?f {\n ex:g\\#h $i"
    assert texts(syntax.tokenize(query)) == ["?a", "<b:c#?d>", "'''it's ?e }'''", "ex:g\\#h", "$i"]
    assert syntax.query_variables(query) == {"a", "i"}


def test_in_a_rule_angles_compare_and_a_keyword_needs_no_space():
    assert texts(syntax.tokenize_rule("?a<1&&?b>2")) == ["?a", "<", "1", "&&", "?b", ">", "2"]
    assert texts(syntax.tokenize_rule("filterBOUND('a'@en)")) == ["filter", "BOUND", "(", "'a'@en", ")"]


@pytest.mark.parametrize("tokenize", [syntax.tokenize, syntax.tokenize_rule])
def test_tokens_lose_nothing_of_any_text(tokenize):
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices("?$a1e.:_-<>\"'\\#@^&(){} \n", k=20)) + "\n."
        tokens = list(tokenize(text))
        assert "".join(token.space + token.text for token in tokens) == text
        assert [text[token.start : token.end] for token in tokens] == texts(tokens)


def test_the_variables_of_library_queries_are_those_that_rdflib_parses():
    for query in library.library()[::4]:
        nodes = []
        traverse(parseQuery(query.text)[1], visitPre=nodes.append)
        expected = {str(node) for node in nodes if isinstance(node, Variable)}
        assert syntax.variables(syntax.tokenize(query.text)) == expected
        assert syntax.query_variables(query.text) == expected


def test_calls_are_found_with_their_arguments():
    nodes = syntax.nest(syntax.tokenize_rule("if(?a, CONCAT(?b, ','), 3)"))
    counts = {function: len(syntax.split(content, ",")) for function, content in syntax.parentheses(nodes)}
    assert counts == {"IF": 3, "CONCAT": 2}


def test_a_pattern_binds_by_triples_as_and_values_but_not_by_filters():
    rule = Rule("?x && EXISTS { ?s alg:p [ alg:q ?o ] BIND(?y AS ?z) VALUES (?v) { (1) } FILTER(?w) }")
    assert rule.own_variables == {"s", "o", "z", "v"}


def test_a_tree_deeper_than_the_stack_can_be_walked():
    nodes = syntax.nest(syntax.tokenize("(" * 5000))
    assert sum(1 for _ in syntax.walk(nodes)) == 5000


@pytest.mark.parametrize("piece", ["a.", "a-", " ", '\\"', "<", "ex:a.", "1"])
def test_a_long_query_is_read_in_linear_time(piece):
    started = time.process_time()
    list(syntax.tokenize(piece * 50_000))
    assert time.process_time() - started < 2


@pytest.mark.parametrize("piece", ["-", ":"])
def test_a_long_rule_is_read_in_linear_time(piece):
    started = time.process_time()
    assert not Rule(piece * 100_000).has_pattern
    assert time.process_time() - started < 2


def test_a_deep_query_is_refused_without_reading_it_all():
    query = library.parse("", "# $a: anything\nASK " + "{" * 4_000_000)
    started = time.process_time()
    with pytest.raises(BadInput, match="200 groups at most"):
        library.bind(query, {"a": 1}, str)
    assert time.process_time() - started < 1


def test_an_outline_leaves_out_what_does_not_bear_on_scope():
    query = "SELECT ?a { ?a ex:b 1, '?c' FILTER(!bound($d) || 1 + 2) } # ?e"
    assert texts(syntax.outline(query)) == ["SELECT", "?a", "{", "?a", "(", "bound", "(", "$d", ")", ")", "}"]
