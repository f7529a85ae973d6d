"""Cuts one page out of a long list. The macro `pager`, in parts.html, links to the others.

A link names the key of the row at its page's edge, and not a number of rows. So no row is repeated or skipped when
others come and go between two clicks, even if the named row is one of them.

    def list_things(request: Request, cursor: PageCursor) -> Response:
        paging = Paging(things, cursor, key=lambda thing: (thing.time, thing.id), size=50, descending=True)
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, TypeAlias, TypeVar

from fastapi import Depends

from rightful.core.errors import BadInput

Item = TypeVar("Item")
Key: TypeAlias = tuple[str | float | datetime, ...]
"""What a list is sorted by. No two items have the same, and an item keeps its own."""


@dataclass(frozen=True)
class Cursor:
    """Where a page lies: just after one key, or just before one. With neither, it is the first page."""

    after: str = ""
    before: str = ""


async def _cursor_in_address(after: str = "", before: str = "") -> Cursor:
    return Cursor(after=after, before=before)


PageCursor = Annotated[Cursor, Depends(_cursor_in_address)]


class Paging(Generic[Item]):
    """The page at a cursor. If nothing is left beyond the cursor, it is the page at that end of the list.

    Attributes:
        total: The length of the whole list.
        start: How many items come before the page.
        items: The page's items.
        previous: The parameters of the previous page's address, if there is one.
        next: The same for the next page.
    """

    def __init__(
        self, items: Iterable[Item], cursor: Cursor, *, key: Callable[[Item], Key], size: int, descending: bool = False
    ) -> None:
        """Sort the items by their keys, and take at most `size` of them."""
        ordered = sorted(items, key=key, reverse=descending)
        self.total = len(ordered)
        self.start = 0
        end = size
        if ordered and cursor.after:
            _, past_cursor = _place_of(cursor.after, ordered, key=key, descending=descending)
            self.start = past_cursor if past_cursor < self.total else max(0, self.total - size)
            end = self.start + size
        elif ordered and cursor.before:
            at_cursor, _ = _place_of(cursor.before, ordered, key=key, descending=descending)
            end = at_cursor or size
            self.start = max(0, end - size)

        self.items = ordered[self.start : end]
        self.previous = {"before": _write_key(key(self.items[0]))} if self.start else None
        self.next = {"after": _write_key(key(self.items[-1]))} if end < self.total else None


def _place_of(text: str, ordered: list[Item], *, key: Callable[[Item], Key], descending: bool) -> tuple[int, int]:
    """Count the items that come before a written key: first without the one that has it, and then with it."""
    ascending = ordered[::-1] if descending else ordered
    try:
        sought = _read_key(text, like=key(ordered[0]))
        below = bisect_left(ascending, sought, key=key)
        not_above = bisect_right(ascending, sought, key=key)
    except (ValueError, TypeError, RecursionError):
        raise BadInput("bad-request", "This address names no place in the list. Go to the first page.") from None
    if descending:
        return len(ordered) - not_above, len(ordered) - below
    return below, not_above


def _write_key(key: Key) -> str:
    return json.dumps(key, default=datetime.isoformat, separators=(",", ":"))


def _read_key(text: str, *, like: Key) -> Key:
    """Read a written key. Another key of the same list shows which of its parts are times."""
    parts: list[Any] = []
    for part, example in zip(json.loads(text), like, strict=True):
        parts.append(datetime.fromisoformat(part) if isinstance(example, datetime) else part)
    return tuple(parts)
