"""`NAME=TEXT` and `NAME:=JSON` on a command line."""

import pytest

from rightful.core.assignments import read_assignments
from rightful.core.errors import BadInput


def test_a_value_is_text_unless_it_is_marked_as_json():
    words = ["a=7", "b:=7", "c=x:=y=z", 'd:=["x", true]']
    assert read_assignments(words, option="--session") == {"a": "7", "b": 7, "c": "x:=y=z", "d": ["x", True]}


@pytest.mark.parametrize("words", [["ann"], ["=ann"], [":=1"], ["a=1", "a:=1"], ["a:=ann"], ["a:=NaN"]])
def test_a_malformed_assignment_is_refused_without_repeating_its_value(words):
    with pytest.raises(BadInput, match="--session") as refusal:
        read_assignments(words, option="--session")
    assert "ann" not in str(refusal.value)
