"""A mistake in a query is reported on the line where its author made it."""

import random
import re

import pytest

from rightful.core.vocabulary import KNOWN_PREFIXES
from rightful.graph.sparql import library
from rightful.graph.sparql.mistakes import MAX_SEARCHED, find_mistake

# Each changes one line, and stands for a slip that a person makes.
SLIPS = {
    "no full stop": (r" [.;]$", ""),
    "unknown prefix": (r"^( .* (?:core|alg|mem)):", r"\1x:"),
    "no question mark": (r" \?", " "),
    "no closing brace": (r"(\{.*)\}", r"\1"),
    "no closing quote": (r'"([^"]*)$', r"\1"),
    "misspelt keyword": ("FILTER|OPTIONAL", "FILTR"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_in_a_library_query_is_found_on_its_line(slip):
    pattern, replacement = SLIPS[slip]
    places = [
        (query, number)
        for query in library.library()
        for number, line in enumerate(query.text.split("\n"), 1)
        if re.search(pattern, line) and "#" not in line
    ]
    found = []
    for query, number in random.Random(26).sample(places, 25):
        lines = query.text.split("\n")
        lines[number - 1] = re.sub(pattern, replacement, lines[number - 1], count=1)
        if mistake := find_mistake("\n".join(lines), KNOWN_PREFIXES):  # The last full stop of a group is optional.
            found.append((query.name, number, mistake.line))
    assert len(found) > 10
    assert [place for place in found if place[1] != place[2]] == []


@pytest.mark.parametrize(
    ("text", "line", "column", "said"),
    [
        ("SELECT ?a ?b {\n ?a ?b ?c\n}\nGROUP BY ?a\nLIMIT 1", 1, 11, "?b is selected twice, or is neither"),
        ("SELECT ?a\n(?b + ?c AS ?d) ?c {\n ?a ?b ?c\n}\nGROUP BY ?a", 2, 2, "?b is selected"),
        ("SELECT * {\n ?a ?b ?c\n BIND (1 AS ?c)\n ?d ?e ?f\n}", 3, 13, "?c has a value already"),
        ("SELECT ?a WHERE\n  { ?a ?b ?c }\n  UNION\n  { ?a ?b ?d }\n}", 1, 16, "a { is missing"),
        ("ASK {\n  FILTER (1 < 2\n  ?a ?b ?c\n}", 2, 10, "this ( is not closed"),
        ("ASK {\n  ?a ?b ?c\n}\n}\n", 4, 1, "this } closes nothing"),
        ("ASK {\r\n  ?a ?b\r\n}\r\n", 2, 8, "a triple's object is missing"),
        ("ASK {\n  'Müller 😀' ?b ?c ?d\n}", 2, 20, "at `?d`"),
        ("ASK {}\nLIMIT\n# the end", 2, 6, "ends too early"),
        ("ASK {\n ?a a algg:Action }", 2, 7, "Did you mean 'alg:'?"),
        ("# only this", 1, 1, "nothing but comments"),
        ("ASK { ?service ?b ?c .\n ! ! }", 2, 2, "at `!`"),
    ],
)
def test_the_place_and_the_problem(text, line, column, said):
    mistake = find_mistake(text, KNOWN_PREFIXES)
    assert (mistake.line, mistake.column) == (line, column)
    assert said in mistake.problem


def test_a_query_has_no_mistake_and_a_huge_text_gets_the_parsers_place():
    assert find_mistake("ASK { ?a webservice:b ?c }", {"webservice": "https://example.org/"}) is None
    assert find_mistake("#" * MAX_SEARCHED + "\nASK {", {}).line == 2
