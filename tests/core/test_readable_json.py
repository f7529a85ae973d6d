"""Stored JSON is shown with its letters, and still means the same."""

import json
import random

import pytest

from rightful.core.readable_json import readable_json


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (r'{"M\u00fcller":"\u6771\u00C9\ud83d\ude00"}', '{"Müller":"東É😀"}'),
        (r'"C:\\u00fc \\\u00fc"', r'"C:\\u00fc \\ü"'),
        (r'"\u0022\u001b\u202e\u200b\u00a0\u3164\ufe0f\ud800"', None),
        (r"C:\u00fc, which is no JSON", None),
    ],
)
def test_only_what_can_be_seen_loses_its_escape(stored, shown):
    assert readable_json(stored) == (shown or stored)


def test_the_value_never_changes():
    generator = random.Random(26)
    pieces = ["\\", "u", "00fc", '"', "ü", "😀", "\ud83d", "\udc00", "\n", "\u202e", "東"]
    for _ in range(500):
        stored = json.dumps("".join(generator.choices(pieces, k=8)))
        shown = readable_json(stored)
        assert json.loads(shown) == json.loads(stored)
        assert shown.isprintable()
