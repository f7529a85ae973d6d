"""Carrying over the newest fields, the windows of evidence and the claims of related cases, where they still apply.

This comes before an event is evaluated, and in a context of its own, at the time of the latest item that is carried.
So it is as if the case had had those rows itself, whatever becomes of the event. Signals and aggregates belong to a
meaning, and never carry over. `carry_over_entries.py` says how the copies come to have an entry of their own.
"""

from contextlib import suppress
from datetime import UTC, datetime

from rightful.algebra import commands, records, state
from rightful.algebra.carried_evidence import copy_evidence, row_of
from rightful.algebra.carry_over_offers import Offer
from rightful.algebra.context import Context, Grounding, ground
from rightful.algebra.emissions import command_behind, row_in
from rightful.algebra.live_evidence import displace_oldest, recency_of
from rightful.algebra.operators.claims import form_claim
from rightful.algebra.operators.contexts import project_context, with_live_records
from rightful.algebra.purposes.model import ClaimType
from rightful.algebra.recovery import earlier_claim, recover, take_key_for_copy
from rightful.algebra.registry import case_subject, declared, resolve
from rightful.algebra.related_cases import RelatedCase
from rightful.algebra.results import Emission
from rightful.algebra.windows.window import Window
from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction
from rightful.ledger.withdrawals import rest_on_subject

_EARLIEST = datetime.min.replace(tzinfo=UTC)


def carry_over_first(transaction: Transaction[commands.CarryOverContent]) -> None:
    """Write the carry-over for which another command was postponed."""
    content = transaction.command.content
    purpose = declared(transaction, content["purpose"])
    entity = resolve(transaction, transaction.subject.name.removeprefix(case_subject(purpose.key, "")))
    assert entity, "the postponed command was about a registered entity"
    carry_over(ground(transaction, purpose, entity), datetime.fromisoformat(content["time"]))
    mark = transaction.mint(records.CrossReference(refers_to=(entity.iri,)))
    state.CARRIED.write(transaction, mark.iri)


def carry_over(grounding: Grounding, time: datetime) -> None:
    """Write into a case what its related cases hold from before an event at `time`, and it lacks."""
    offers = [offer for offer in _offers(grounding, time) if offer.items()]
    if not offers:
        return
    transaction = grounding.transaction
    latest = max([item for offer in offers for item in offer.items()], key=recency_of)
    context = project_context(grounding, latest.time, withdrawals=recover(grounding)).value
    for offer in offers:
        to_weigh = _Carrier(context, offer).carry()
        # A copy may have superseded one of the case's own rows.
        recover(grounding)
        context = with_live_records(context)
        for claim_type in to_weigh:
            _weigh_again(context, claim_type)
    state.CONTEXT.write(transaction, context.record.iri)
    if latest.time == context.clock:
        state.CLOCK_ROW.write(transaction, transaction.record(latest.anchor).was_derived_from[0])


def _offers(grounding: Grounding, time: datetime) -> list[Offer]:
    """List what the related cases have for an event at `time`."""
    previous = state.CONTEXT.read(grounding.transaction)
    clock = previous.generated_at_time if previous else _EARLIEST
    offers = []
    for case in grounding.related:
        # A case whose state is damaged offers nothing, so that a new version is a way to go on without it.
        with suppress(Damaged):
            if not case.only_during and (offer := _offer_of(grounding, case, clock=clock, time=time)):
                offers.append(offer)
    return offers


def _offer_of(grounding: Grounding, case: RelatedCase, *, clock: datetime, time: datetime) -> Offer | None:
    """Return what a related case has for the time that the clock will pass over. Write that the two have met."""
    transaction = grounding.transaction
    latest = state.CONTEXT.read(transaction, case.subject)
    assert latest, "a related case has had an event"
    its_clock = latest.generated_at_time
    if its_clock >= time and (row := row_in(transaction.command)):
        # Whatever this case makes of the row stands, even if it admits nothing.
        state.evaluated_row(row).write(transaction, latest.iri)

    since = clock
    until = max(time, clock)
    met = state.met_case(case.subject, case.merges)
    if met.iri(transaction) is None:
        met.write(transaction, latest.iri)
        since = _EARLIEST
    lost = [iri for iri in state.lost_copies(transaction) if transaction.view.subject_of(iri) == case.subject]
    for original in lost:
        state.lost_copy(original).write(transaction, None)
    if not lost and (since == until or since > its_clock):
        return None
    return Offer(grounding, case, since=since, until=until, its_clock=its_clock, lost=lost)


class _Carrier:
    """Copies one offer into the context's case."""

    def __init__(self, context: Context, offer: Offer) -> None:
        self._context = context
        self._transaction = context.transaction
        self._offer = offer
        self._case = offer.case
        self._copies: dict[Iri, records.Evidence | None] = {}
        """The copy of each item, or None if a later row with its key is here."""

    def carry(self) -> list[ClaimType]:
        """Write the copies. Return the claims that could not be copied, since the case weighs its own items too."""
        for field, items in self._offer.by_field.items():
            self._carry_into([state.newest_evidence(field)], items)
        for name, items in self._offer.by_window.items():
            self._carry_window(name, items)
        claim_types = [self._context.purpose.claims[name] for name in sorted(self._offer.unchanged.claims)]
        return [claim_type for claim_type in claim_types if self._carry_claim(claim_type)]

    def _mint_carry_over(self, original: records.Evidence | records.Claim) -> records.CarryOver:
        carried = self._transaction.mint(records.CarryOver(was_derived_from=(original.iri, *self._case.merges)))
        for merge in self._case.merges:
            rest_on_subject(self._transaction, self._transaction.view.subject_of(merge), through=merge)
        rest_on_subject(self._transaction, self._case.subject, through=original.iri)
        return carried

    def _copy(self, item: records.Evidence) -> records.Evidence | None:
        if item.iri in self._copies:
            return self._copies[item.iri]
        copy = None
        key = command_behind(self._transaction, item.anchor).content.get("key")
        carried = self._mint_carry_over(item)
        if key is None or take_key_for_copy(self._transaction, item, key=key, carry_over=carried.iri):
            copy = copy_evidence(self._context, item, carry_over=carried)
        self._copies[item.iri] = copy
        return copy

    def _has_row_of(self, item: records.Evidence, held: list[records.Evidence]) -> bool:
        row = row_of(self._transaction, item)
        same_time = [other for other in held if other.time == item.time and other.name == item.name]
        return any(row_of(self._transaction, other) == row for other in same_time)

    def _carry_into(self, slots: list[state.Slot[records.Evidence]], items: list[records.Evidence]) -> bool:
        """Copy items into some slots, over older ones. Say whether any entered."""
        took_any = False
        for item in items:
            held = [other for slot in slots if (other := slot.read(self._transaction))]
            is_too_old = len(held) == len(slots) and all(item.time < other.time for other in held)
            if is_too_old or self._has_row_of(item, held):
                continue
            copy = self._copy(item)
            if copy and displace_oldest(self._transaction, slots, copy):
                took_any = True
        return took_any

    def _carry_window(self, name: str, items: list[records.Evidence]) -> None:
        feature, statistic = self._offer.windows[name]
        assert feature.over, "a feature with a statistic is checked to have `over`"
        clock = self._context.clock
        window = Window(self._transaction, slot=statistic.slot, tally=statistic.tally)
        arrivals = []
        for item in items:
            held = self._transaction.view.records(part.iri for part in window.items(at=item.time))
            if item.time > clock - feature.over and not self._has_row_of(item, held) and (copy := self._copy(item)):
                arrivals.append(window.part_for(copy))
        if arrivals:
            window.slide(arrivals, clock=clock, span=feature.over)
            window.save()

    def _carry_claim(self, claim_type: ClaimType) -> bool:
        """Carry a claim and the items that it weighs. Say whether the case must weigh its items again."""
        slots_by_type = self._context.plan.claims[claim_type.name].slots
        offered = self._offer.by_claim
        took = [self._carry_into(slots, offered[claim_type.name, name]) for name, slots in slots_by_type.items()]
        if not any(took):
            return False
        copies = {copy.iri for copy in self._copies.values() if copy}
        weighed = {slot.iri(self._transaction) for slots in slots_by_type.values() for slot in slots} - {None}
        return not (weighed <= copies and self._copy_claim(claim_type))

    def _copy_claim(self, claim_type: ClaimType) -> bool:
        """Copy the related case's claim, if it has one. Return False if the items must be weighed here instead."""
        transaction = self._transaction
        name = claim_type.name
        held = state.latest_claim(name).read(transaction, self._case.subject)
        if state.failed_claim(name).iri(transaction, self._case.subject):
            return False
        if held is None:
            return name not in self._context.claims
        iri = earlier_claim(transaction.view, self._offer.validity, held)
        if iri is None:
            # It has fallen, and nothing is known to stand in its place.
            return True
        original = transaction.record(iri)
        assert isinstance(original, records.Claim)
        items = [item for item in transaction.view.records(original.grounds) if isinstance(item, records.Evidence)]
        if not all(item.name in self._offer.unchanged.evidence and self._offer.comes_before(item) for item in items):
            return False
        copies: dict[Iri, Iri[records.Evidence]] = {item.iri: copy.iri for item in items if (copy := self._copy(item))}
        if len(copies) < len(items):
            return False

        invocation = self._context.invoke(records.FormClaim)
        invocation.apply(self._context.purpose.claims, name)
        invocation.rest_on(*[copies.get(iri, iri) for iri in original.grounds if iri.kind != "CarryOver"])
        invocation.rest_on(self._mint_carry_over(original).iri)
        claim = records.Claim(
            **invocation.finish(),
            entity=self._context.entity.iri,
            about=self._context.about,
            name=name,
            status=original.status,
            confidence=original.confidence,
            revises=state.latest_claim(name).iri(transaction),
            valid_until=original.valid_until,
            supported_by=tuple([copies[item] for item in original.supported_by]),
            contradicted_by=tuple([copies[item] for item in original.contradicted_by]),
            qualified_by=tuple([copies[item] for item in original.qualified_by]),
            neutral_evidence=tuple([copies[item] for item in original.neutral_evidence]),
            arguments=original.arguments,
        )
        state.latest_claim(name).write(transaction, transaction.mint(claim).iri)
        return True


def _weigh_again(context: Context, claim_type: ClaimType) -> None:
    """Form a claim from the fresh items that its slots now hold."""
    slots_by_type = context.plan.claims[claim_type.name].slots
    held = {slot.iri(context.transaction) for slots in slots_by_type.values() for slot in slots}
    items = [item for item in context.recent if item.iri in held]
    if not items:
        return
    formed = form_claim(context, items, predicate=claim_type.name)
    if isinstance(formed, Emission):
        state.latest_claim(claim_type.name).write(context.transaction, formed.value.iri)
