import json
import random

import pytest

from rightful.connectors.json_files import read_json
from rightful.core.errors import BadInput
from rightful.core.strict_json import without_comments

TRICKY = ["//", "/*", "*/", ",]", ", }", '"', "\\", "'", "é", "a"]


def test_comments_and_trailing_commas_change_no_value_and_move_nothing():
    choices = random.Random(20)

    def tricky():
        return "".join(choices.choices(TRICKY, k=3))

    def gap():
        return choices.choice(["", " ", f"//{tricky()}\n", f"/* {tricky().replace('*', '')}\n*/"])

    for _ in range(500):
        key = tricky()
        item = tricky()
        tokens = ["{", json.dumps(key), ":", "[", json.dumps(item), ",", "1", ",", "]", ",", "}", ""]
        text = "".join(gap() + token for token in tokens)
        plain = without_comments(text)
        assert json.loads(plain) == {key: [item, 1]}
        assert list(map(len, plain.split("\n"))) == list(map(len, text.split("\n")))


def test_settings_may_have_comments_but_no_repeated_key_or_open_comment(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text('// Mine\n{"deny": ["Read(//café/**)",],}', "cp1252")
    assert read_json(path) == {"deny": ["Read(//café/**)"]}
    for text, message in (('{"a": 1, /**/ "a": 2}', "repeats the JSON key"), ('{"a": 1} /* b', "never closed")):
        path.write_text(text)
        with pytest.raises(BadInput, match=message):
            read_json(path)
