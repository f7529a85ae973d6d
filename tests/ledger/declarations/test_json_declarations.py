import pytest

from rightful.core.errors import BadInput
from rightful.ledger.declarations.yaml_reader import yaml_tree


def test_comments_are_skipped_and_keys_keep_their_lines():
    tree, source = yaml_tree('/* a: b\n*/ {\n\t"url": "http://x/*", // "c": 1\n\t"d": [1, /* 2, */],\n}', "a.json")
    assert tree == {"url": "http://x/*", "d": ["1"]}
    assert "line 4" in source.error(("d",), "wrong").message


def test_yaml_in_flow_style_keeps_its_slashes():
    tree, _ = yaml_tree('{"url": http://x, "paths": [/*, a/*/b]}', "a.yaml")
    assert tree == {"url": "http://x", "paths": ["/*", "a/*/b"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('// Mine\n{"a": 1,\n"a": 2,}', "line 3.*the key 'a' is repeated"),
        ('{"a": 1, // Mine\n"b" 2}', "line 2.*this is not JSON"),
    ],
)
def test_a_fault_among_comments_is_refused_at_its_line(text, message):
    with pytest.raises(BadInput, match=message):
        yaml_tree(text, "a.json")


def test_a_no_break_space_is_named_though_the_parser_stops_further_down():
    with pytest.raises(BadInput, match="no-break spaces"):
        yaml_tree("producer:\u00a0shop\n\nprofiles:\n  a: b\n", "a.yaml")
