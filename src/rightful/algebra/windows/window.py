"""Sliding windows whose cost for each event does not grow in step with their size.

A window is a collection of items and of blocks. A block is four items, or four smaller blocks, with their totals.
Successive versions of a window share their blocks. When the window's edge enters a block, the block gives way to its
members. So a window's members always stand for exactly the items inside it, and there are O(log n) of them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Generic, NamedTuple, Protocol, TypedDict, TypeVar

from rightful.algebra import records
from rightful.algebra.state import Slot
from rightful.algebra.windows.known_members import KnownMembers
from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

FANOUT = 4
"""How many members a block has."""
_PILE = 3 * FANOUT
"""How many parts of one level may wait near the edge before they are joined all the same."""
_EARLIEST = attrgetter("earliest")
_SIZE = attrgetter("size")

Item = TypeVar("Item", bound=records.WindowMember, contravariant=True)
Totals = TypeVar("Totals")


class Part(NamedTuple, Generic[Totals]):
    """A member of a window: an item or a block."""

    iri: Iri[Any]
    level: int
    """0 for an item. A block is one level above its members."""
    earliest: datetime
    latest: datetime
    size: int
    """How many items it stands for."""
    totals: Totals


class Extent(TypedDict):
    """The attributes that every block has, whatever it adds up."""

    had_member: tuple[Iri[records.WindowMember], ...]
    level: int
    earliest: datetime
    latest: datetime
    count: int


class Tally(Protocol[Item, Totals]):
    """The way in which one kind of window adds up its items."""

    def time_of(self, item: Item) -> datetime:
        """Return the time by which an item enters and leaves the window."""

    def totals_of_item(self, item: Item) -> Totals:
        """Return the totals of one item alone."""

    def totals_of_block(self, block: records.WindowBlock) -> Totals:
        """Read the totals that a block stores."""

    def merge(self, parts: Sequence[Part[Totals]], at: datetime) -> Totals:
        """Add up one or more parts, as of a time that is not before any of their items."""

    def new_block(self, extent: Extent, totals: Totals) -> records.WindowBlock:
        """Make the record of a block, for the window to mint."""


class Window(Generic[Item, Totals]):
    """The window that a slot holds. Changes to it reach the slot only when it is saved."""

    def __init__(self, transaction: Transaction, *, slot: Slot[records.Window], tally: Tally[Item, Totals]) -> None:
        self._transaction = transaction
        self._slot = slot
        self._tally = tally
        self._known: KnownMembers[Part[Totals]] = transaction.view.cache.get(KnownMembers, lambda _: KnownMembers())
        self._iri = slot.iri(transaction)
        self.parts: Sequence[Part[Totals]] = ()
        if self._iri is not None:
            self.parts = self.members_of(self._iri)
            self._known.put(self._iri, self.parts)
        self._saved_parts = self.parts

    @property
    def size(self) -> int:
        """How many items are in the window."""
        return sum(map(_SIZE, self.parts))

    def part_for(self, item: Item) -> Part[Totals]:
        """Make the part by which an item can enter the window."""
        time = self._tally.time_of(item)
        totals = self._tally.totals_of_item(item)
        return Part(iri=item.iri, level=0, earliest=time, latest=time, size=1, totals=totals)

    def members_of(self, collection: Iri[records.Window | records.WindowBlock]) -> Sequence[Part[Totals]]:
        """Return the parts that a block, or a version of the window, is made of."""
        known = self._known.get(collection)
        if known is not None:
            return known
        return [self._read_part(member) for member in self._transaction.record(collection).had_member]

    def _read_part(self, iri: Iri[Any]) -> Part[Totals]:
        record = self._transaction.record(iri)
        if not isinstance(record, records.WindowBlock):
            return self.part_for(record)
        return Part(
            iri=iri,
            level=record.level,
            earliest=record.earliest,
            latest=record.latest,
            size=record.count,
            totals=self._tally.totals_of_block(record),
        )

    def items(self, at: datetime | None = None) -> Iterator[Part[Totals]]:
        """Yield every item, or only those of one time. A block that cannot hold such an item is not read."""
        pending = list(self.parts)
        while pending:
            part = pending.pop()
            if at is not None and not part.earliest <= at <= part.latest:
                continue
            if part.level:
                pending += self.members_of(part.iri)
            else:
                yield part

    def drop(
        self,
        is_touched: Callable[[Part[Totals]], bool],
        *,
        goes_whole: Callable[[Part[Totals]], bool] = lambda _: False,
        keep_damaged: bool = False,
    ) -> None:
        """Remove some items.

        Args:
            is_touched: Whether a part is an item to remove, or a block that holds one. Such a block gives way to
                its members.
            goes_whole: Whether a touched block holds nothing else, and so need not be read.
            keep_damaged: Whether a block with a damaged member stays as it is. That member is then in the window's
                cone, so no action can come of the totals, and rows can go on arriving until the block has passed.
        """
        kept = list(self.parts)
        touched = [position for position, part in enumerate(kept) if is_touched(part)]
        # From the last back, so that no change moves a part that is still to be looked at.
        while touched:
            position = touched.pop()
            part = kept[position]
            members: Sequence[Part[Totals]] = ()
            if part.level and not goes_whole(part):
                try:
                    members = self.members_of(part.iri)
                except Damaged:
                    if not keep_damaged:
                        raise
                    continue
            self._known.forget(part.iri)
            kept[position : position + 1] = members
            touched += [position + offset for offset, member in enumerate(members) if is_touched(member)]
        self.parts = kept

    def slide(self, arrivals: Iterable[Part[Totals]], *, clock: datetime, span: timedelta) -> None:
        """Add the arrivals, and keep only what is later than `clock - span`. This may write new blocks."""
        edge = clock - span
        self.parts = [*self.parts, *arrivals]
        if not self.parts:
            return
        self.drop(lambda part: part.earliest <= edge, goes_whole=lambda part: part.latest <= edge, keep_damaged=True)
        self._compact(middle=clock - span / 2)

    def _compact(self, middle: datetime) -> None:
        """Join parts into blocks, level by level and from the newest back."""
        by_level: defaultdict[int, list[Part[Totals]]] = defaultdict(list)
        for part in self.parts:
            by_level[part.level].append(part)
        compacted: list[Part[Totals]] = []
        level = 0
        while by_level:
            peers = by_level.pop(level, [])
            peers.sort(key=_EARLIEST)
            # Parts in the older half would soon be opened again, so they are joined only when they pile up.
            while len(peers) >= FANOUT and (peers[-FANOUT].earliest > middle or len(peers) >= _PILE):
                by_level[level + 1].append(self._join(peers[-FANOUT:]))
                del peers[-FANOUT:]
            compacted += peers
            level += 1
        self.parts = compacted

    def _join(self, parts: Sequence[Part[Totals]]) -> Part[Totals]:
        """Write a block of parts that are of one level, and in the order of their earliest times."""
        extent = Extent(
            had_member=tuple([part.iri for part in parts]),
            level=parts[0].level + 1,
            earliest=parts[0].earliest,
            latest=max([part.latest for part in parts]),
            count=sum([part.size for part in parts]),
        )
        totals = self._tally.merge(parts, extent["latest"])
        block = self._transaction.mint(self._tally.new_block(extent, totals))
        self._known.put(block.iri, parts)
        return Part(
            iri=block.iri,
            level=block.level,
            earliest=block.earliest,
            latest=block.latest,
            size=block.count,
            totals=totals,
        )

    def save(self) -> Iri[records.Window]:
        """Write the window to its slot if its members have changed, and return its record's IRI."""
        # Parts are compared by their IRIs first, so this stops at the first that differs.
        if self._iri is not None and list(self.parts) == list(self._saved_parts):
            return self._iri
        members = tuple([part.iri for part in self.parts])
        record = self._transaction.mint(records.Window(had_member=members, count=self.size))
        if self._iri is not None:
            self._known.forget(self._iri)
        self._known.put(record.iri, self.parts)
        self._iri = record.iri
        self._saved_parts = self.parts
        self._slot.write(self._transaction, record.iri)
        return record.iri


def items_between(
    view: View, window: Iri[records.Window] | None, *, since: datetime, until: datetime
) -> list[records.Evidence]:
    """List the evidence in any case's window from one time to another, both included. Other blocks are not opened."""
    items = []
    pending = list(view.record(window).had_member) if window else []
    while pending:
        member = view.record(pending.pop())
        if isinstance(member, records.WindowBlock) and member.latest >= since and member.earliest <= until:
            pending += member.had_member
        elif isinstance(member, records.Evidence) and since <= member.time <= until:
            items.append(member)
    return items
