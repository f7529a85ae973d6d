"""Paging by position, in a list that changes between two clicks."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from rightful.core.errors import BadInput
from rightful.web.explorer.paging import Cursor, Paging

START = datetime(2026, 3, 2, tzinfo=UTC)


def key(number):
    """Three items share each time."""
    return (START + timedelta(microseconds=number // 3), f"ü{number:04}")


def page_at(items, parameters=None, descending=False):
    return Paging(items, Cursor(**parameters or {}), key=key, size=7, descending=descending)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("way", ["next", "previous"])
def test_no_row_repeats_and_none_that_stays_is_skipped(descending, way):
    for seed in range(20):
        chance = random.Random(seed)
        ends = {0, 999}
        items = ends | set(chance.sample(range(1000), 60))
        stayed = set(items)
        page = page_at(items, descending=descending)
        while way == "previous" and page.next:
            page = page_at(items, page.next, descending)
        seen = list(page.items)
        while getattr(page, way):
            gone = {page.items[0], page.items[-1], *chance.sample(sorted(items), 2)} - ends
            items = (items - gone) | set(chance.sample(range(1000), 3))
            stayed -= gone
            page = page_at(items, getattr(page, way), descending)
            seen = seen + page.items if way == "next" else page.items + seen
        assert seen == sorted(set(seen), reverse=descending)
        assert stayed <= set(seen)


def test_a_page_whose_rows_have_all_gone_shows_that_end_of_the_list():
    second = page_at(range(30), page_at(range(30)).next)
    assert (second.start, second.items) == (7, list(range(7, 14)))
    assert page_at(range(10), second.next).items == list(range(3, 10))
    assert page_at(range(20, 30), second.previous).items == list(range(20, 27))
    assert page_at([], second.next).items == []


@pytest.mark.parametrize(
    "text",
    ["x", "7", "[]", '["soon","a"]', '["2026-03-02T00:00:00","a"]', "[1,2]", pytest.param("[" * 9999, id="deep")],
)
def test_a_cursor_that_names_no_place_is_refused(text):
    with pytest.raises(BadInput, match="no place in the list"):
        page_at(range(30), {"after": text})
