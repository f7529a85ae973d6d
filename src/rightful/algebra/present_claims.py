"""The claims that a case's next event would find active, once it has mended its state and carried over what is due.

The carry-over is tried on a view that is thrown away. A claim that it copies or weighs anew is not stored yet, so the
stored claim that is most like it stands in for it.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from rightful.algebra import records, state
from rightful.algebra.carried_evidence import row_of
from rightful.algebra.carry_over import carry_over
from rightful.algebra.context import Grounding, ground
from rightful.algebra.purposes.unchanged import unchanged
from rightful.algebra.recovery import earlier_claim
from rightful.algebra.registry import case_subject, declared
from rightful.algebra.related_cases import related_cases
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.validity import Validity, expiry_of

_ANY_LATER_TIME = datetime.max.replace(tzinfo=UTC)


class CurrentClaims(NamedTuple):
    """Some stored claims, and what else than their own case could change the answer."""

    claims: list[records.Claim]
    lapses_at: datetime | None
    """The first time, by the case's clock, at which the answer changes by itself."""
    subjects_read: Sequence[str] = ()


def current_claims(
    view: View, purpose_key: str, entity: records.Entity, *, versions: Sequence[str], clock: datetime
) -> CurrentClaims:
    """Find the claims that hold in a case whose clock reads `clock`. `versions` are those that have had the entity."""
    case = case_subject(purpose_key, entity.name)
    related = related_cases(view, purpose_key, entity.name, versions=versions)
    if not related:
        claims = _active_in(view, case, clock)
        return CurrentClaims(claims, lapses_at=_first_lapse(claims))

    command: Command = Command("trial", case, content={}, receipt=received_at(clock))
    trial = Transaction(View(view.journal), command)
    related = related_cases(trial, purpose_key, entity.name, versions=versions)
    grounding = ground(trial, declared(trial, purpose_key), entity)._replace(related=related)
    carry_over(grounding, _ANY_LATER_TIME)
    foreseen = _active_in(trial.view, case, clock)
    claims = []
    for claim in foreseen:
        if not trial.view.is_uncommitted(claim.iri):
            claims.append(claim)
        elif stand_in := _stand_in_for(claim, grounding, stored=view, clock=clock):
            claims.append(stand_in)
    subjects_read = [subject.name for subject in trial.others()]
    return CurrentClaims(claims, lapses_at=_first_lapse([*foreseen, *claims]), subjects_read=subjects_read)


def _active_in(view: View, case: str, clock: datetime) -> list[records.Claim]:
    """List the claims of one case that stand, are active, and have not lapsed."""
    validity = Validity.on_subject(view, case)
    claims = []
    for slot, held in view.state(case).items():
        if state.split_name(slot)[0] != state.CLAIM:
            continue
        iri = earlier_claim(view, validity, view.record(held))
        claim = view.record(iri) if iri else None
        if isinstance(claim, records.Claim) and claim.status == "active" and not expiry_of(view, claim, clock):
            claims.append(claim)
    return claims


def _stand_in_for(
    foreseen: records.Claim, grounding: Grounding, *, stored: View, clock: datetime
) -> records.Claim | None:
    """Choose, among the entity's own claims of the same definition, the one that shares the most supporting rows."""
    trial = grounding.transaction
    cases = [trial.subject.name]
    for case in grounding.related:
        same_claims = unchanged(declared(stored, case.purpose), grounding.purpose).claims
        if case.entity == grounding.entity.name and foreseen.name in same_claims:
            cases.append(case.subject)

    def supporting_rows(claim: records.Claim) -> set[str]:
        return {row_of(trial, item) for item in trial.view.records(claim.supported_by)}

    candidates = []
    for subject in cases:
        for claim in _active_in(stored, subject, clock):
            if claim.name == foreseen.name and claim.arguments == foreseen.arguments:
                candidates.append(claim)
    rows = supporting_rows(foreseen)
    return max(candidates, key=lambda claim: len(supporting_rows(claim) & rows), default=None)


def _first_lapse(claims: list[records.Claim]) -> datetime | None:
    return min([claim.valid_until for claim in claims if claim.valid_until], default=None)
