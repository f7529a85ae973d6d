"""Finding the values of a rule's variables, and noting on the invocation each record from which one is read.

Some records are history: they are noted as used, but stay out of the result's cone. These are the earlier evidence that
`admit` reads, the earlier claims that `admit` and `form_claim` read, and all earlier actions. Otherwise each record
would rest on the one before it, for ever.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from rightful.algebra import records, state, vectors
from rightful.algebra.context import Context
from rightful.algebra.own_properties import without_own_properties
from rightful.algebra.results import Invocation
from rightful.algebra.source_trust import source_trust_behind, trust_in_force
from rightful.algebra.variables import Stage, Variable, interval_values
from rightful.core.records import Record, Scalar
from rightful.provenance.validity import Validity


@dataclass(slots=True)
class VariableReader:
    """Reads variables for the rules of one invocation."""

    context: Context
    invocation: Invocation
    stage: Stage
    event: records.Event | None
    item: records.RawData | records.Evidence | records.AggregatedMeaning | None
    """The record that the rules are about, if they are about just one."""
    evidence: Sequence[records.Evidence]
    features: Sequence[records.Feature]
    read: list[Record]
    """The records that have been read as grounds. The reader adds to it."""

    def value_of(self, variable: Variable) -> Scalar | None:
        """Return the value of a variable that is no lookup, or None if it has none."""
        if not variable.term:
            return self._compute(variable)
        record = self.holder_of(variable)
        if record is None:
            return None
        values = record.values_of(variable.term)
        if not values:
            return None
        self._note(record)
        return values[0]

    def holder_of(self, variable: Variable) -> Record | None:
        """Return the record from which a variable is read."""
        match variable.origin:
            case "field":
                return self._holder_of_field(variable.name)
            case "feature":
                for feature in self.features:
                    if feature.name == variable.name:
                        return feature
            case "own":
                return self.item
            case "previous":
                return self.context.previous_fields.get(variable.name)
            case "attribute":
                return self.context.profile
            case "claim-property":
                return self.context.active_claims.get(variable.name)
            case "related":
                return self.context.related_profiles.get(variable.name)
        return None

    def _holder_of_field(self, name: str) -> Record | None:
        holder = self.item or self.context.fields.get(name)
        # A meaning that is declared not to depend on state may read only the evidence of its own event.
        if self.stage == "meaning" and self.context.purpose.meaning.state_invariant and holder not in self.evidence:
            return None
        return holder

    # Variables that are worked out

    def _compute(self, variable: Variable) -> Scalar | None:
        match variable.origin:
            case "claim":
                return self._is_claimed(variable.name)
            case "related":
                return self._name_of_related(variable.name)
            case "since":
                return self._seconds_since_action(variable.name)
            case "withdrawn":
                return self._is_undermined(variable.name)
            case "interval":
                return self._of_interval(variable.name)
            case "similarity" | "along":
                return self._compare_with_direction(variable)
        return self._builtin(variable.name)

    def _of_interval(self, name: str) -> Scalar | None:
        record = self.item if isinstance(self.item, records.Evidence) else self.event
        if record is None:
            return None
        # The results of the other stages rest on their item or their event's evidence, whatever their rules read.
        if self.stage == "feature":
            self.invocation.rest_on(*[item.iri for item in self.evidence])
        return interval_values(record).get(name)

    def _compare_with_direction(self, variable: Variable) -> float:
        assert isinstance(self.item, records.AggregatedMeaning), "only the rules of actions have these variables"
        direction = self.context.purpose.meaning.directions[variable.name].vector
        if variable.origin == "along":
            return vectors.along(self.item.axes, direction)
        return vectors.similarity(self.item.axes, direction)

    def _is_claimed(self, predicate: str) -> bool:
        claim = self.context.claims.get(predicate)
        if claim is None:
            return False
        self._note(claim)
        return claim.status == "active"

    def _name_of_related(self, relationship: str) -> str | None:
        profile = self.context.profile
        if profile is None or relationship not in profile.relationships:
            return None
        self._note(profile)
        return self.context.transaction.record(profile.relationships[relationship]).name

    def _seconds_since_action(self, action_name: str) -> float | None:
        action = self.context.acted.get(action_name)
        if action is None:
            return None
        self.invocation.use(action.iri)
        # An approved action is emitted at the time of the answer, which may be later than the next event.
        return max(0.0, self._seconds_since(action.generated_at_time))

    def _is_undermined(self, action_name: str) -> bool:
        action = self.context.acted.get(action_name)
        if action is None:
            return False
        self.invocation.use(action.iri)
        transaction = self.context.transaction
        if self.context.related and (case := transaction.view.subject_of(action.iri)) != transaction.subject.name:
            return not Validity.on_subject(transaction.view, case).stands(action)
        return state.undermined_action(action_name).iri(self.context.transaction) == action.iri

    def _builtin(self, name: str) -> Scalar | None:
        context = self.context
        time = self._time()
        match name:
            case "entity" if context.purpose.entity_iri:
                return context.about
            case "entity" | "entity_name":
                return context.entity.name
            case "clock":
                return context.clock
            case "time":
                return time
            case "age" if time:
                return self._seconds_since(time)
            case "since_event" if context.previous_clock:
                return self._seconds_since(context.previous_clock)
            case "event" if self.event:
                return self.event.name
            case "source" if self.event:
                return self.event.source
            case "trust" if isinstance(self.item, records.Evidence):
                return self.item.trust
            case "trust":
                return min((item.trust for item in self.evidence), default=None)
            case "source_trust":
                return self._source_trust()
            case "opposed":
                self.invocation.rest_on(*context.record.opposed_claim)
                return bool(context.record.opposed_claim)
            case "contested" if isinstance(self.item, records.AggregatedMeaning):
                return bool(self.item.conflict_on)
        return None

    def _source_trust(self) -> float | None:
        transaction = self.context.transaction
        if isinstance(self.item, records.RawData) and self.event:
            setting = trust_in_force(transaction, self.event)
            return setting.trust if setting else 1.0
        items = [self.item] if isinstance(self.item, records.Evidence) else self.evidence
        for item in items:
            self._note(item)
        return min((source_trust_behind(transaction, item) for item in items), default=None)

    def _time(self) -> datetime | None:
        """Return the time of what the rules are about."""
        if isinstance(self.item, records.Evidence):
            return self.item.time
        if self.event is not None:
            return self.event.time
        return None

    def _seconds_since(self, time: datetime) -> float:
        return (self.context.clock - time).total_seconds()

    # Noting what was read

    def _note(self, record: Record) -> None:
        """Note a record that a rule has read, as a ground or as history."""
        if self._is_history(record):
            self.invocation.use(record.iri)
        else:
            self.invocation.rest_on(record.iri)
            self.read.append(record)

    def _is_history(self, record: Record) -> bool:
        if self.stage != "admission":
            return False
        if isinstance(record, records.Evidence):
            # Only `admit` has raw data as its item. A claim does rest on the evidence that it reads.
            return isinstance(self.item, records.RawData)
        return isinstance(record, records.Claim)

    def visible_to_patterns(self) -> list[Record]:
        """List what a graph pattern can match. It may read any of that, so all of it is noted."""
        context = self.context
        profiles = list(context.related_profiles.values())
        if context.profile is not None:
            profiles.insert(0, context.profile)

        readable: list[Record] = [*profiles, *self.features]
        if self.item is not None:
            readable.append(self.item)
        if self.stage != "action":
            readable += [*context.active_claims.values(), *context.fields.values(), *context.recent]
        for record in readable:
            self._note(record)
        for action in context.acted.values():
            self.invocation.use(action.iri)

        entities = [context.entity]
        for profile in profiles:
            entities += context.transaction.view.records(profile.relationships.values())
        return [*entities, *map(without_own_properties, readable), *context.acted.values()]
