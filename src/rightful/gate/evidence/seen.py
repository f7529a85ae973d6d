"""The facts of a kind in `sees`, as the lists that rules read. Only as many are read as the rules ask for."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.conversation_marks import mark_of, may_have_tried
from rightful.gate.delegation.given import Share
from rightful.gate.evidence import slots
from rightful.gate.evidence.kinds import PRINCIPAL
from rightful.gate.evidence.validity import KnownEvidence, item_of
from rightful.gate.expressions import Item, Items

_FEW = 8
_MAX_PARSED = 10_000
_UNFINISHED_ABOVE = "a lookup by the agent that delegated this work has failed or has not ended"


def _gap_in(known: KnownEvidence) -> str | None:
    """Say why there may be items that the conversation does not hold, if there may."""
    if lookup := next(iter(known.open.values()), None):
        says = known.why_open(lookup).says
        return says[0].lower() + says[1:].removesuffix(".")
    if tool := known.unread_source():
        return f"{tool} was last called before the policy kept its results as {known.kind.name}, so call it again"
    if _may_have_lost_items(known):
        return f"what this conversation knew of {known.kind.name} was erased, so start a new one"
    return None


def _may_have_lost_items(known: KnownEvidence) -> bool:
    """Say whether an erased conversation of this name may have held items that nothing has replaced."""
    kind = known.kind
    mark = mark_of(known.transaction, known.transaction.subject.name)
    if mark is None:
        return False
    if kind.key is None and kind.keep == "latest" and known.has_looked_up(None):
        return False
    return kind.comes_from(PRINCIPAL) or may_have_tried(mark, kind.tools)


class Seen:
    """One kind of evidence, for the rules of one call. In a sub-agent's lists, what it was given comes first.

    Attributes:
        current: Its current items, oldest first.
        with_stale: The same, and the stale ones among them.
        passed_stale: Whether `current` has been read past a stale item. Until then the two lists are alike.
        with_ancestors: For a sub-agent, both lists again with all that its ancestors know, given or not. The agent
            must be told nothing of these.
    """

    def __init__(self, known: KnownEvidence) -> None:
        self._known = known
        self._read: dict[Iri, None] = {}
        gap = _gap_in(known)
        if gap is None and any(_gap_in(above) for above, _ in known.of_ancestors):
            gap = _UNFINISHED_ABOVE
        self.passed_stale = False
        self.current = Items(self._visible(with_stale=False), gap)
        self.with_stale = Items(self._visible(with_stale=True), gap)
        self.with_ancestors: list[Items] = []
        if known.of_ancestors:
            self.with_ancestors = [Items(self._everything(with_stale=stale), gap) for stale in (False, True)]

    @property
    def grounds(self) -> list[Iri]:
        """The facts that the rules have read, and the open lookup that stopped any rule which read them all."""
        return list(self._read)

    def _visible(self, *, with_stale: bool) -> Iterator[Item]:
        """Yield what the conversation was given and has not looked up again itself, and then its own."""
        lists = [self._items(self._known, with_stale=with_stale)]
        nearer = [self._known]
        for above, share in self._known.of_ancestors:
            if not share.is_empty:
                is_wanted = partial(_is_given_and_stands, share=share, nearer=tuple(nearer))
                lists.insert(0, self._items(above, with_stale=with_stale, is_wanted=is_wanted))
            nearer.append(above)
        yield from chain(*lists)
        if lookup := next(iter(self._known.open.values()), None):
            self._read[lookup] = None

    def _everything(self, *, with_stale: bool) -> Iterator[Item]:
        for above, _ in reversed(self._known.of_ancestors):
            yield from self._items(above, with_stale=with_stale)
        yield from self._items(self._known, with_stale=with_stale)

    def _not_replaced(self, known: KnownEvidence) -> Iterator[Iri[records.Fact]]:
        transaction = known.transaction
        kind = known.kind
        yield from slots.first_revision_facts(transaction, kind.name)
        kept = slots.kept_facts(transaction, kind.name)
        if kind.keep == "all":
            yield from kept
            return
        # An earlier policy may have kept all.
        for iri in islice(kept, _FEW):
            if known.is_retracted(iri):
                continue
            if slots.fact_with_key(transaction, kind.name, self._parsed(iri)[0].key) == iri:
                yield iri
        # A rule that gets this far may well read them all, and then one read of every slot is quicker.
        latest = slots.latest_facts(transaction, kind.name)
        yield from (iri for iri in kept if iri in latest)

    def _items(
        self, known: KnownEvidence, *, with_stale: bool, is_wanted: Callable[[records.Fact], bool] | None = None
    ) -> Iterator[Item]:
        for iri in self._not_replaced(known):
            if known.is_retracted(iri):
                continue
            fact, item = self._parsed(iri)
            if is_wanted and not is_wanted(fact):
                continue
            if not with_stale and known.why_stale(fact):
                self.passed_stale = True
                continue
            self._read[iri] = None
            yield item

    def _parsed(self, iri: Iri[records.Fact]) -> tuple[records.Fact, Item]:
        """Read a fact through the cache. Its entry is checked all the same, with the rest of the call's cone."""
        reader = self._known.transaction
        view = reader.view
        # They share one place in the cache, so that a long list does not push everything else out of it.
        parsed: dict[tuple[Iri, str], tuple[records.Fact, Item]] = view.cache.get(Seen, lambda _: {})
        place = (iri, reader.subject.name)
        if place not in parsed:
            if len(parsed) >= _MAX_PARSED:
                parsed.clear()
            fact = view.record(iri)
            parsed[place] = (fact, item_of(fact, reader))
        return parsed[place]


def _is_given_and_stands(fact: records.Fact, *, share: Share, nearer: Sequence[KnownEvidence]) -> bool:
    """Say whether an ancestor's fact was given, and no conversation below that has a lookup in its place."""
    if not share.has(fact.key):
        return False
    return not any(known.kind.keep == "latest" and known.has_looked_up(fact.key) for known in nearer)
