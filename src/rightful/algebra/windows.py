"""Sliding windows whose cost per event does not grow in step with their size.

A window is a collection of items and of blocks, each block being four items or four smaller blocks with their
totals. Runs share the blocks. When the window's edge enters a block, the block gives way to its members, so the
members of a window are always exactly the items inside it, and there are O(log n) of them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.records import COLLECTION, Record
from rightful.ledger.transaction import Transaction

FANOUT = 4
BLOCK = "alg:WindowBlock"


class Part(NamedTuple):
    """An item, at level 0, or a block."""

    iri: Iri
    level: int
    earliest: datetime
    latest: datetime
    size: int
    totals: Any


class Tally(Protocol):
    """What a window adds up."""

    def of_item(self, item: Record) -> tuple[datetime, Any]: ...
    def of_block(self, block: Record) -> Any: ...
    def merge(self, parts: Sequence[Part], at: datetime) -> Any: ...
    def properties(self, totals: Any) -> dict[str, Any]: ...


class Window:
    """The window that a slot holds."""

    def __init__(self, run: Transaction, slot: str, tally: Tally) -> None:
        self._run, self._slot, self._tally = run, slot, tally
        self._iri = run.state().get(slot)
        self.parts: Sequence[Part] = run.view.cache.get((Window, self._iri), self._members) if self._iri else ()
        self._recorded: Sequence[Part] = self.parts

    def _members(self, key: tuple[Any, Iri]) -> list[Part]:
        return [self.part(self._run.record(iri)) for iri in self._run.record(key[1]).all("prov:hadMember")]

    def part(self, record: Record) -> Part:
        if record.type != BLOCK:
            time, totals = self._tally.of_item(record)
            return Part(record.iri, 0, time, time, 1, totals)
        extent = (record["alg:level"], record["alg:earliest"], record["alg:latest"], record["alg:count"])
        return Part(record.iri, *extent, self._tally.of_block(record))

    def items(self, within: Callable[[Part], bool] = lambda _: True) -> Iterator[Part]:
        """The items, from those parts only for which `within` holds."""
        pending = list(self.parts)
        while pending:
            if within(part := pending.pop()):
                if part.level:
                    pending += self._members((Window, part.iri))
                else:
                    yield part

    def drop(
        self,
        touched: Callable[[Part], bool],
        whole: Callable[[Part], bool] = lambda _: False,
        *,
        keep_damaged: bool = False,
    ) -> None:
        """Remove the touched items. A touched block gives way to its members, unless it goes `whole`.

        With `keep_damaged`, a block that has a damaged member stays as it is. That member is then in the window's cone,
        so no action can come of the totals, and rows can go on arriving until the whole block has passed.
        """
        kept, pending = [], list(reversed(self.parts))
        while pending:
            if not touched(part := pending.pop()):
                kept.append(part)
            elif part.level and not whole(part):
                try:
                    pending += reversed(self._members((Window, part.iri)))
                except Damaged:
                    if not keep_damaged:
                        raise
                    kept.append(part)
        self.parts = kept

    def slide(self, clock: datetime, span: timedelta, arrivals: Iterable[Part]) -> None:
        """Hold what is later than `clock - span`, the arrivals included."""
        edge, middle = clock - span, clock - span / 2
        self.parts = [*self.parts, *arrivals]
        self.drop(lambda part: part.earliest <= edge, lambda part: part.latest <= edge, keep_damaged=True)
        levels: dict[int, list[Part]] = {}
        for part in self.parts:
            levels.setdefault(part.level, []).append(part)
        self.parts, level = [], 0
        while levels:
            peers = sorted(levels.pop(level, []), key=lambda part: part.earliest)
            # Parts near the edge would soon be opened again, so they are joined only when they pile up.
            while len(peers) >= FANOUT and (peers[-FANOUT].earliest > middle or len(peers) >= 3 * FANOUT):
                levels.setdefault(level + 1, []).append(self._join(peers[-FANOUT:]))
                del peers[-FANOUT:]
            self.parts += peers
            level += 1

    def _join(self, parts: Sequence[Part]) -> Part:
        level, earliest, latest = parts[0].level + 1, parts[0].earliest, max(part.latest for part in parts)
        size, totals = sum(part.size for part in parts), self._tally.merge(parts, latest)
        properties: dict[str, Any] = {
            "prov:hadMember": tuple([part.iri for part in parts]),
            "alg:level": level,
            "alg:earliest": earliest,
            "alg:latest": latest,
            "alg:count": size,
        }
        block = self._run.mint_properties(BLOCK, properties | self._tally.properties(totals), COLLECTION)
        return Part(block.iri, level, earliest, latest, size, totals)

    @property
    def size(self) -> int:
        return sum([part.size for part in self.parts])

    def save(self) -> Iri:
        """The window's record, which is new only if its members changed."""
        members = tuple([part.iri for part in self.parts])
        if self._iri is None or members != tuple([part.iri for part in self._recorded]):
            self._iri = self._run.mint_properties(
                "alg:Window", {"prov:hadMember": members, "alg:count": self.size}, COLLECTION
            ).iri
            self._recorded = self._run.view.cache.put((Window, self._iri), self.parts)
            self._run.set_state(self._slot, self._iri)
        return self._iri
