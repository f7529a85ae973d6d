"""The context: all that an operator's rules can read. `operators/contexts.py` makes it, in two stages.

The admission context is the state before this transaction, so `admit` and `form_claim` cannot see what the transaction
concludes. The full context adds its evidence and claims. Neither holds a meaning, a signal or an aggregate.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from rightful.algebra import records, state
from rightful.algebra.entity_iris import iri_in_case
from rightful.algebra.load_reader import LoadReader
from rightful.algebra.plan import Plan, plan_of
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.registry import IDENTITIES
from rightful.algebra.related_cases import RelatedCase, related_cases
from rightful.algebra.results import Invocation, Refused
from rightful.algebra.source_trust import SOURCES
from rightful.algebra.windows.evidence_totals import WindowSummary
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.transaction import Transaction
from rightful.ledger.withdrawals import Withdrawals
from rightful.provenance.validity import Validity


class Grounding(NamedTuple):
    """Whom a transaction is about, and for what purpose. The attributes are as in `Context`."""

    transaction: Transaction
    purpose: Purpose
    plan: Plan
    entity: records.Entity
    about: Iri | None
    profile: records.Profile | None
    related_profiles: Mapping[str, records.Profile]
    loads: LoadReader | None
    related: Sequence[RelatedCase]


def ground(transaction: Transaction, purpose: Purpose, entity: records.Entity) -> Grounding:
    """Read the subjects that a case depends on. Call this before the transaction mints anything."""
    # Making this reads the subjects on which the case's live state rests.
    Withdrawals(transaction, transaction.subject.name)
    transaction.version_of(SOURCES)
    profile = _profile_of(transaction, entity)
    related_profiles = {}
    if profile is not None:
        related_profiles = _related_profiles(transaction, purpose, profile)
    plan = plan_of(transaction.view, purpose)
    return Grounding(
        transaction=transaction,
        purpose=purpose,
        plan=plan,
        entity=entity,
        about=iri_in_case(transaction, purpose, entity),
        profile=profile,
        related_profiles=related_profiles,
        loads=LoadReader(transaction, purpose, plan.load_rules) if plan.load_rules else None,
        related=related_cases(transaction, purpose.key, entity.name),
    )


def _profile_of(transaction: Transaction, entity: records.Entity) -> records.Profile | None:
    return state.PROFILE.read(transaction, IDENTITIES + entity.name)


def _related_profiles(
    transaction: Transaction, purpose: Purpose, profile: records.Profile
) -> dict[str, records.Profile]:
    """Read the profile of each entity to which this one is related in a way that the purpose declares."""
    profiles = {}
    for relationship in purpose.relationships:
        related = profile.relationships.get(relationship)
        if related is None or transaction.view.erased(related):
            continue
        related_profile = _profile_of(transaction, transaction.record(related))
        if related_profile is not None:
            profiles[relationship] = related_profile
    return profiles


class Context(NamedTuple):
    """What an operator may know of one entity, under one purpose, at one time.

    `Sandbox.start` gives an admission context, and `assemble_context` makes a full one from that.

    Attributes:
        transaction: The transaction to which operators write.
        purpose: The purpose whose declarations they apply.
        plan: What has been worked out from that purpose, once for all its rows.
        entity: The entity that the events are about.
        about: The user's IRI that the entity is, if the purpose has `entity-iri`.
        profile: The entity's attributes and relationships, if it has any.
        related_profiles: The profiles of the entities that it is related to, by relationship.
        loads: What reads the loads in force, if any of the purpose's rules does.
        related: The other cases from which state carries over.
        record: The stored record of this context.
        stage: `admission` for `admit` and `form_claim`, and `full` for the operators after them.
        clock: The time of the case's latest event. It never goes back.
        previous_clock: The clock before this transaction, or None at the case's first event.
        claims: The latest claim on each predicate, which may be its retraction.
        fields: The evidence that holds the newest value of each field.
        previous_fields: The same, as it was before this transaction.
        recent: The evidence that the claims weigh.
        acted: The latest emission of each action.
        withdrawals: The withdrawals that bear on the case.
        window_summaries: The windows of evidence that have moved to this clock, by slot. Features share them.
    """

    transaction: Transaction
    purpose: Purpose
    plan: Plan
    entity: records.Entity
    about: Iri | None
    profile: records.Profile | None
    related_profiles: Mapping[str, records.Profile]
    loads: LoadReader | None
    related: Sequence[RelatedCase]
    record: records.Context
    stage: records.ContextStage
    clock: datetime
    previous_clock: datetime | None
    claims: Mapping[str, records.Claim]
    fields: Mapping[str, records.Evidence]
    previous_fields: Mapping[str, records.Evidence]
    recent: Sequence[records.Evidence]
    acted: Mapping[str, records.Action]
    withdrawals: Withdrawals
    window_summaries: dict[str, WindowSummary]

    @property
    def active_claims(self) -> dict[str, records.Claim]:
        """The claims that have not been retracted, by predicate."""
        return active_among(self.claims)

    def invoke(self, operator: type[records.Operator], *inputs: Record) -> Invocation:
        """Begin an invocation of an operator that is given this context.

        Args:
            operator: The class of the activity.
            *inputs: The other records that it uses.

        Returns:
            The invocation, through which the operator records its one result.
        """
        used: list[Iri] = [self.record.iri]
        for record in inputs:
            used.append(record.iri)
        return Invocation(
            self.transaction, operator, purpose=self.purpose.iri, entity=self.entity.iri, time=self.clock, used=used
        )

    def require_stage(self, stage: records.ContextStage) -> None:
        """Refuse, on an operator's behalf, a context of the other stage.

        Args:
            stage: The stage that the operator takes.

        Raises:
            Refused: This context is of the other stage.
        """
        if self.stage != stage:
            raise Refused("wrong-stage", f"This operator takes the {stage} context, not the {self.stage} one.")

    def require_inputs(self, expected: type[Record], inputs: Iterable[Record]) -> None:
        """Refuse, on an operator's behalf, an input of another class, purpose or entity, or a withdrawn one.

        Args:
            expected: The class that the operator takes.
            inputs: The records that it was given.

        Raises:
            Refused: An input is unfit, and the reason says how.
        """
        for record in inputs:
            if record.type != expected.type:
                raise Refused("wrong-type", f"This operator takes {expected.type} here, not {record.type}.")
            # Raw data and events have no purpose and no entity, and a meaning has no entity.
            if getattr(record, "purpose", None) not in (None, self.purpose.iri):
                raise Refused("wrong-purpose", f"Its {record.type} belongs to another purpose, or to another version.")
            if getattr(record, "entity", None) not in (None, self.entity.iri):
                raise Refused("wrong-entity", f"Its {record.type} is about another entity.")
            if self.withdrawals and not self._stands(record):
                raise Refused("withdrawn", f"Its {record.type} rests on something that was withdrawn.")

    def _stands(self, record: Record) -> bool:
        # What this transaction minted was made from inputs that had been checked.
        if record.iri.transaction == self.transaction.id:
            return True
        return Validity(self.transaction, withdrawals=self.withdrawals).stands(record)


def active_among(claims: Mapping[str, records.Claim]) -> dict[str, records.Claim]:
    """Leave out the claims that are retractions."""
    return {predicate: claim for predicate, claim in claims.items() if claim.status == "active"}
