"""Cuts one page out of a long list. The macro `pager`, in parts.html, links to the others."""

from collections.abc import Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Paging(Generic[Item]):
    """The page that holds the item at `start`. Past the end it is the last, since a list may shrink while it is read.

    Attributes:
        total: The length of the whole list.
        start: The position of the page's first item.
        items: The page's items.
        before: Where the previous page starts, if there is one.
        after: Where the next page starts, if there is one.
    """

    def __init__(self, items: Sequence[Item], *, start: int, size: int) -> None:
        self.total = len(items)
        position = max(0, min(start, self.total - 1))
        self.start = position - position % size
        end = self.start + size
        self.items = items[self.start : end]
        self.before = self.start - size if self.start else None
        self.after = end if end < self.total else None
