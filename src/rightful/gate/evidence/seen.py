"""The facts of a kind in `sees`, as the lists that rules read. Only as many are read as the rules ask for."""

from collections.abc import Iterator
from itertools import islice

from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.evidence import slots
from rightful.gate.evidence.validity import KnownEvidence, item_of
from rightful.gate.expressions import Item, Items

_FEW = 8
_MAX_PARSED = 10_000


def _gap_in(known: KnownEvidence) -> str | None:
    """Say why there may be items that the conversation does not hold, if there may."""
    if lookup := next(iter(known.open.values()), None):
        says = known.why_open(lookup).says
        return says[0].lower() + says[1:].removesuffix(".")
    if tool := known.unread_source():
        return f"{tool} was last called before the policy kept its results as {known.kind.name}, so call it again"
    return None


class Seen:
    """One kind of evidence, for the rules of one call.

    Attributes:
        current: Its current items, oldest first.
        with_stale: The same, and the stale ones among them.
        passed_stale: Whether `current` has been read past a stale item. Until then the two lists are alike.
    """

    def __init__(self, known: KnownEvidence) -> None:
        self._known = known
        self._read: dict[Iri, None] = {}
        gap = _gap_in(known)
        self.passed_stale = False
        self.current = Items(self._items(with_stale=False), gap)
        self.with_stale = Items(self._items(with_stale=True), gap)

    @property
    def grounds(self) -> list[Iri]:
        """The facts that the rules have read."""
        return list(self._read)

    def _not_replaced(self) -> Iterator[Iri[records.Fact]]:
        transaction = self._known.transaction
        kind = self._known.kind
        yield from slots.first_revision_facts(transaction, kind.name)
        kept = slots.kept_facts(transaction, kind.name)
        if kind.keep == "all":
            yield from kept
            return
        # An earlier policy may have kept all.
        for iri in islice(kept, _FEW):
            if self._known.is_retracted(iri):
                continue
            if slots.fact_with_key(transaction, kind.name, self._parsed(iri)[0].key) == iri:
                yield iri
        # A rule that gets this far may well read them all, and then one read of every slot is quicker.
        latest = slots.latest_facts(transaction, kind.name)
        yield from (iri for iri in kept if iri in latest)

    def _items(self, *, with_stale: bool) -> Iterator[Item]:
        for iri in self._not_replaced():
            if self._known.is_retracted(iri):
                continue
            fact, item = self._parsed(iri)
            if not with_stale and self._known.why_stale(fact):
                self.passed_stale = True
                continue
            self._read[iri] = None
            yield item

    def _parsed(self, iri: Iri[records.Fact]) -> tuple[records.Fact, Item]:
        """Read a fact through the cache. Its entry is checked all the same, with the rest of the call's cone."""
        view = self._known.transaction.view
        # They share one place in the cache, so that a long list does not push everything else out of it.
        parsed: dict[Iri, tuple[records.Fact, Item]] = view.cache.get(Seen, lambda _: {})
        if iri not in parsed:
            if len(parsed) >= _MAX_PARSED:
                parsed.clear()
            fact = view.record(iri)
            parsed[iri] = (fact, item_of(fact))
        return parsed[iri]
