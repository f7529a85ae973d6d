import io
import json

import pytest

from rightful.connectors.lines import MAX_LINE_BYTES
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput

ROWS = [{"time": "a", "value": 1.5}, {"time": "b", "value": 2}]


def read(text, **options):
    return list(read_rows(io.BytesIO(text.encode()), ["time", "value"], **options))


def values(text, **options):
    return [row.values for row in read(text, **options)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        {"data": ROWS},
        {"time": "now", "links": [{"rel": "next"}], "errors": [], "result": {"items": ROWS}},
        {"sites": [{"readings": ROWS[:1]}, {"readings": []}, {"name": "x"}, {"readings": ROWS[1:]}]},
        [{"page": 1, "data": ROWS[:1]}, {"page": 2, "data": []}, {"page": 3, "data": ROWS[1:]}],
    ],
)
def test_the_only_list_that_has_the_columns_is_the_rows(document, indent):
    assert values(json.dumps(document, indent=indent)) == ROWS


def test_pages_may_come_one_a_line_and_one_without_rows_is_not_lost():
    pages = [{"data": ROWS[:1]}, {"error": "busy"}, {"data": ROWS[1:]}]
    assert values("\n".join(map(json.dumps, pages))) == [ROWS[0], {"error": "busy"}, ROWS[1]]


def test_an_answer_on_one_line_may_be_longer_than_a_row():
    rows = [{"time": "a", "value": 1, "note": "x" * (MAX_LINE_BYTES // 2)}] * 3
    assert values(json.dumps({"data": rows})) == rows


def test_an_event_that_holds_a_list_is_still_one_row():
    event = {"time": "c", "value": 3, "earlier": ROWS}
    assert values(json.dumps(event)) == [event]
    assert values(json.dumps(event), rows_at="earlier") == ROWS


def test_several_lists_need_a_choice():
    text = json.dumps({"today": ROWS[:1], "old": {"rows": ROWS[1:]}})
    with pytest.raises(BadInput, match=r"'today', 'old\.rows'\. Choose one with --rows-at"):
        read(text)
    assert values(text, rows_at="old.rows") == ROWS[1:]
    with pytest.raises(BadInput, match=r"no list at 'new'. Its lists are at: 'today'"):
        read(text, rows_at="new")


def test_a_nested_row_keeps_its_line_and_text_and_a_bad_one_hides_no_other():
    rows = read('{\n "data": [\n  {"time": 1, "time": 2},\n  7,\n  {"time": "a",  "value": 1.50}\n ]\n}')
    assert [(row.line, bool(row.problem)) for row in rows] == [(3, True), (4, True), (5, False)]
    assert rows[2].text == '{"time": "a",  "value": 1.50}'


def test_a_repeated_key_hides_no_list():
    with pytest.raises(BadInput, match="repeats the JSON key 'data'"):
        read('{"data": [{"time": "a"}], "data": [{"time": "b"}]}')
