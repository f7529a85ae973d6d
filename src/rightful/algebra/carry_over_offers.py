"""Choosing the evidence that a related case has to offer. Nothing here writes.

A case is offered what the other holds of the time that its clock is about to pass over. The first time that it meets
the other, it is offered all that is earlier. So a case that goes through the same rows again is offered nothing.
It is also offered again, whatever their time, the items whose copies it has lost to another entity's erasure.
"""

from collections.abc import Collection
from datetime import datetime

from rightful.algebra import records, state
from rightful.algebra.carried_evidence import row_of
from rightful.algebra.context import Grounding
from rightful.algebra.emissions import row_in
from rightful.algebra.live_evidence import recency_of
from rightful.algebra.operators.features import Statistic, statistics_of
from rightful.algebra.purposes.model import FeatureType
from rightful.algebra.purposes.unchanged import Unchanged, unchanged
from rightful.algebra.recovery import earlier_evidence
from rightful.algebra.registry import declared
from rightful.algebra.related_cases import RelatedCase
from rightful.algebra.windows.window import items_between
from rightful.core.iris import Iri
from rightful.provenance.validity import Validity


class Offer:
    """The standing evidence that one related case has for a case. Each list of it runs from old to new.

    Attributes:
        case: The related case.
        validity: Says which of its records stand.
        unchanged: The definitions that the two cases have in common.
        windows: The feature and the statistic of each window over unchanged evidence, by the name of its slot.
        by_field: The newest evidence of each field.
        by_window: The items of each of `windows`.
        by_claim: The items that each unchanged claim weighs, by the claim and the type of evidence.
    """

    def __init__(
        self,
        grounding: Grounding,
        case: RelatedCase,
        *,
        since: datetime,
        until: datetime,
        its_clock: datetime,
        lost: Collection[Iri[records.Evidence]],
    ) -> None:
        self.case = case
        self._transaction = grounding.transaction
        self._since = since
        self._until = until
        self._lost = set(lost)
        self._is_ahead = its_clock > until
        self._row = row_in(self._transaction.command)
        view = self._transaction.view
        purpose = grounding.purpose
        source = declared(view, case.purpose)
        self.validity = Validity.on_subject(self._transaction, case.subject)
        self.unchanged = view.cache.get((Unchanged, source.iri, purpose.iri), lambda _: unchanged(source, purpose))

        # The name of a window's slot is the rest of its definition.
        self.windows: dict[str, tuple[FeatureType, Statistic]] = {}
        for feature in purpose.features.values():
            if self.unchanged.evidence.issuperset(feature.of):
                for statistic in statistics_of(view, purpose, feature):
                    self.windows[statistic.slot.name] = (feature, statistic)
        self._twin = self._find_twin() if its_clock >= until else None
        """The related case's evidence from the very row that is being decided, if it has had that row."""

        fields = {field for name in self.unchanged.evidence for field in purpose.fields_of[name]}
        self.by_field = {field: self._due(self._newest(field)) for field in sorted(fields)}
        lost_times = [item.time for item in view.records(lost) if not item.erased]
        earliest = min([since, *lost_times])
        self.by_window = {name: self._due(self._in_window(name, since=earliest)) for name in self.windows}
        self.by_claim: dict[tuple[str, str], list[records.Evidence]] = {}
        for name in sorted(self.unchanged.claims):
            for evidence_type, slots in grounding.plan.claims[name].slots.items():
                self.by_claim[name, evidence_type] = self._due(self._held(slots))

    def items(self) -> list[records.Evidence]:
        """List all that is offered. An item may come several times."""
        lists = [*self.by_field.values(), *self.by_window.values(), *self.by_claim.values()]
        return [item for items in lists for item in items]

    def comes_before(self, item: records.Evidence) -> bool:
        """Say whether an item of the related case comes before the event that is being decided."""
        if item.time > self._until:
            return False
        if self._twin is not None:
            return (item.sequence, item.time) < (self._twin.sequence, self._twin.time)
        return item.time < self._until or not self._is_ahead

    def _held(self, slots: list[state.Slot[records.Evidence]]) -> list[records.Evidence]:
        held = [slot.read(self._transaction, self.case.subject) for slot in slots]
        return [item for item in held if item is not None]

    def _newest(self, field: str) -> list[records.Evidence]:
        held = self._held([state.newest_evidence(field)])
        if not held or self.validity.stands(held[0]):
            return held
        # That case mends its own state only at its next event.
        earlier = earlier_evidence(self._transaction.view, self.validity, held[0], field=field)
        return [self._transaction.record(earlier)] if earlier else []

    def _in_window(self, name: str, *, since: datetime) -> list[records.Evidence]:
        _, statistic = self.windows[name]
        window = statistic.slot.iri(self._transaction, self.case.subject)
        return items_between(self._transaction.view, window, since=since, until=self._until)

    def _find_twin(self) -> records.Evidence | None:
        pending = self._held(state.evidence_slots(self._transaction, self.case.subject))
        for name in self.windows:
            pending += self._in_window(name, since=self._until)
        seen = set()
        while pending:
            item = pending.pop()
            if item.iri in seen or item.time != self._until:
                continue
            seen.add(item.iri)
            if row_of(self._transaction, item) == self._row:
                return item
            pending += self._transaction.view.records(item.follows)
        return None

    def _due(self, items: list[records.Evidence]) -> list[records.Evidence]:
        due = []
        for item in items:
            if item.name not in self.unchanged.evidence or not self.comes_before(item):
                continue
            if item.time < self._since and item.iri not in self._lost:
                continue
            row = row_of(self._transaction, item)
            if row != self._row and not state.evaluated_row(row).iri(self._transaction):
                due.append(item)
        fallen = self.validity.fallen(due)
        return sorted([item for item in due if item.iri not in fallen], key=recency_of)
