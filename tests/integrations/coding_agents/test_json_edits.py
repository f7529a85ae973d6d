import json
import random

import pytest

from rightful.core.strict_json import without_comments
from rightful.integrations.coding_agents.json_edits import with_added, with_replaced, without

GAPS = ("", "", " ", "\n  ", "\r\n\t", ' /* a, "b" ] */ ', " // c, }\n", "\n// d\n")
LEAVES = (1, None, "// no comment, ]", "é", {}, [])


def random_value(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    items = [random_value(rng, rng.randrange(depth)) for _ in range(rng.randrange(4))]
    return items if rng.random() < 0.5 else {f"k{index}": item for index, item in enumerate(items)}


def spelt(rng, value):
    """Write a value with random space, comments and trailing commas."""
    if isinstance(value, dict):
        brackets = "{}"
        parts = [f'"{key}"{rng.choice(GAPS)}:{rng.choice(GAPS)}{spelt(rng, item)}' for key, item in value.items()]
    elif isinstance(value, list):
        brackets = "[]"
        parts = [spelt(rng, item) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    inside = ",".join(rng.choice(GAPS) + part + rng.choice(GAPS) for part in parts)
    trailing_comma = "," if parts and rng.random() < 0.2 else ""
    return brackets[0] + inside + trailing_comma + rng.choice(GAPS) + brackets[1]


def read(text):
    return json.loads(without_comments(text))


def count_comments(text):
    return [text.count(comment.strip()) for comment in GAPS[5:]]


@pytest.mark.parametrize("seed", range(3))
def test_an_edit_of_the_text_is_the_same_edit_of_the_value_and_keeps_comments(seed):
    rng = random.Random(seed)
    for _ in range(150):
        inner = random_value(rng, 3)
        text = spelt(rng, {"before": 0, "inner": inner, "after": 1})
        is_list = isinstance(inner, list)
        name = len(inner) if is_list else "new"

        added = with_added(text, ["inner"], {"a": [1]}, key=None if is_list else name)
        assert read(added)["inner"] == ([*inner, {"a": [1]}] if is_list else inner | {name: {"a": [1]}})
        assert read(with_replaced(added, ["inner", name], 7))["inner"][name] == 7
        restored = without(added, ["inner", name])
        assert (read(restored), count_comments(restored)) == (read(text), count_comments(text))

        if inner:
            removed = rng.choice(range(len(inner)) if is_list else list(inner))
            del inner[removed]
            assert read(without(text, ["inner", removed])) == {"before": 0, "inner": inner, "after": 1}


def test_strict_json_stays_strict():
    for text in ('{"a": 1}', '{"a": 1, "b": 2}', '{\n"b": 2,\n"a": 1\n}'):
        assert "a" not in json.loads(without(text, ["a"]))
        assert json.loads(with_added(text, [], 3, key="c"))["c"] == 3
