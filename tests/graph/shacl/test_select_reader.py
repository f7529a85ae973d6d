import pytest

from rightful.graph.shacl.select_reader import read_select
from rightful.graph.shacl.targeted_queries import FOCUS, SelectQuery


def test_only_the_variable_is_renamed_and_no_string_or_comment_counts_as_syntax():
    text = 'PREFIX a: <a:> select distinct $this (1 AS ?n) # {\n{ ?this a:minus "$this }", ?thistle # MINUS\n} # LIMIT'
    assert read_select(text, exact_literals=True) == SelectQuery(
        opening="PREFIX a: <a:> select distinct ",
        columns=f"?{FOCUS} (1 AS ?n)",
        pattern=f' ?{FOCUS} a:minus "$this }}", ?thistle # MINUS\n',
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "PREFIX {}",
        "SELECT $this {",
        "ASK { $this ?p ?o }",
        "SELECT * { $this ?p ?o }",
        "SELECT ?o $this { $this ?p ?o }",
        "SELECT $this FROM <a:> { $this ?p ?o }",
        "SELECT $this (COUNT(?o) AS ?value) { $this ?p ?o }",
        "SELECT $this ?failure { $this ?p ?o }",
        "SELECT $this { $this $PATH ?o }",
        "SELECT $this { BIND(1 AS $this) }",
        "SELECT $this { { SELECT $this { $this ?p ?o } } }",
        "SELECT $this { { FILTERBOUND($this) } }",
        "SELECT $this { OPTIONAL { BIND($this AS ?o) } }",
        "SELECT $this { $this ?p ?o } VALUES ?o { 1 }",
    ],
)
def test_a_query_that_may_depend_on_how_this_is_bound_is_left_to_the_reference_engine(text):
    assert read_select(text, exact_literals=False) is None
