"""The algebra records, generated from the ontology and the shapes. Edit those, then `make generate`."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, TypeAlias

from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Record, Scalar

if TYPE_CHECKING:
    import rightful.ledger.records as core

ContextStage: TypeAlias = Literal["admission", "full"]
EventTypeDecimalMark: TypeAlias = Literal[".", ","]
FieldTypeValueType: TypeAlias = Literal["number", "integer", "text", "boolean"]
FeatureTypeValueType: TypeAlias = Literal["number", "integer", "score", "duration", "boolean", "text"]
MeaningSpaceNormalization: TypeAlias = Literal["bounded", "unit-sphere"]
AxisNormalization: TypeAlias = Literal["bounded", "log"]
IntervalColumnsDurationUnit: TypeAlias = Literal["ms", "s", "m", "h", "d"]
IntervalColumnsTimeIs: TypeAlias = Literal["start", "end"]
AggregationPolicyCompose: TypeAlias = Literal["weighted-mean", "sum", "decayed-sum", "percentile", "dominant-side"]
AggregationPolicyConfidenceCalculus: TypeAlias = Literal["weakest-link", "product", "noisy-or"]
AggregationPolicyOnConflict: TypeAlias = Literal["hold", "mark"]
ActionTypeReversibility: TypeAlias = Literal["reversible", "partial", "irreversible"]
ActionTypeRisk: TypeAlias = Literal["low", "medium", "high", "critical"]
ActionPolicyMaxRisk: TypeAlias = Literal["low", "medium", "high", "critical"]
EvidenceValidation: TypeAlias = Literal["types", "rule"]
ClaimStatus: TypeAlias = Literal["active", "retracted"]
ActionApprovalState: TypeAlias = Literal[
    "autonomous", "human-approved", "emitted-after-deferral", "human-approved-after-deferral", "escalated-then-emitted"
]
RejectionReason: TypeAlias = Literal[
    "bad-row",
    "unknown-event",
    "unregistered-entity",
    "conflicting-id",
    "future",
    "superseded",
    "nothing-to-admit",
    "wrong-stage",
    "wrong-type",
    "wrong-purpose",
    "wrong-entity",
    "not-declared",
    "withdrawn",
    "expired",
    "broken-cone",
    "stale",
    "not-admitted",
    "too-little-support",
    "inconsistent-stance",
    "empty-window",
    "no-arrow",
    "arrow-policy",
    "rule-error",
    "wrong-value-type",
    "out-of-range",
    "not-finite",
    "breaks-shape",
]
NoReadingReason: TypeAlias = Literal["other-evidence", "no-direction", "zero-vector"]
NoSignalReason: TypeAlias = Literal["no-reading"]
HoldReason: TypeAlias = Literal["empty-window", "too-few-signals", "conflict", "no-weight"]
DeferralReason: TypeAlias = Literal[
    "no-direction", "nothing-to-retract", "low-confidence", "passed-over", "awaiting-approval"
]
BlockReason: TypeAlias = Literal["not-in-repertoire", "blast-radius", "risk-tier", "denied", "cooldown", "nothing-new"]
RequestReason: TypeAlias = Literal["escalated", "needs-approval", "advisory", "restricted"]


class SpaceObject(Record):
    """A record of one of the twelve main kinds, or spaces, that lead from an entity and its events to an action."""

    type = "alg:SpaceObject"
    prov_type = "prov:Entity"

    _ATTRIBUTES = {}
    _REPEATED = frozenset()


class Result(Record):
    """The output of a step that can fail: what it made, or else why it made nothing."""

    type = "alg:Result"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]

    _ATTRIBUTES = {"prov:generatedAtTime": "generated_at_time", "alg:purpose": "purpose"}
    _REPEATED = frozenset()


class WindowMember(Record):
    """Anything that a window can hold: evidence, a signal or a block."""

    type = "alg:WindowMember"
    prov_type = "prov:Entity"

    _ATTRIBUTES = {}
    _REPEATED = frozenset()


class Profile(Record):
    """One version of an entity's attributes, and of its relationships to other entities."""

    type = "alg:Profile"
    prov_type = "prov:Entity"

    specialization_of: Iri[Entity]
    revises: Iri[Profile] | None = None
    as_declared: str
    attributes: Mapping[str, Scalar] = MappingProxyType({})
    relationships: Mapping[str, Iri[Entity]] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:specializationOf": "specialization_of",
        "alg:revises": "revises",
        "alg:asDeclared": "as_declared",
    }
    _REPEATED = frozenset()
    _OPEN = {"attr:": "attributes", "rel:": "relationships"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Profile,prov:Entity"
            f";prov:specializationOf <{self.specialization_of.removeprefix(base)}>"
        )
        if self.revises is not None:
            line += f";alg:revises <{self.revises.removeprefix(base)}>"
        line += f";alg:asDeclared {literals.text(self.as_declared)}"
        if self.attributes:
            line += literals.write_properties(self.attributes, base, "attr:")
        if self.relationships:
            line += literals.write_properties(self.relationships, base, "rel:")
        return line


class Identifier(Record):
    """Another name by which events may refer to a registered entity."""

    type = "alg:Identifier"
    prov_type = "prov:Entity"

    name: str
    entity: Iri[Entity]

    _ATTRIBUTES = {"core:name": "name", "alg:entity": "entity"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Identifier,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:entity <{self.entity.removeprefix(base)}>"
        )
        return line


class EntityLink(Record):
    """A record of which of the user's own IRIs a registered entity is."""

    type = "alg:EntityLink"
    prov_type = "prov:Entity"

    entity: Iri[Entity]
    about: Iri

    _ATTRIBUTES = {"alg:entity": "entity", "alg:about": "about"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:EntityLink,prov:Entity"
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:about <{self.about.removeprefix(base)}>"
        )
        return line


class Timer(Record):
    """A record of when a schedule, a silence or another look at a decision is next due for an entity. A later one of
    the same name replaces it.
    """

    type = "alg:Timer"
    prov_type = "prov:Entity"

    name: str
    due_at: datetime
    counts_from: datetime
    last_event: Iri[Event] | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:dueAt": "due_at",
        "alg:countsFrom": "counts_from",
        "alg:lastEvent": "last_event",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Timer,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:dueAt {literals.instant(self.due_at)}"
            f";alg:countsFrom {literals.instant(self.counts_from)}"
        )
        if self.last_event is not None:
            line += f";alg:lastEvent <{self.last_event.removeprefix(base)}>"
        return line


class Subscription(Record):
    """A record of which version of a purpose receives other purposes' actions as events. A later one replaces it."""

    type = "alg:Subscription"
    prov_type = "prov:Entity"

    purpose: Iri[Purpose]

    _ATTRIBUTES = {"alg:purpose": "purpose"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Subscription,prov:Entity"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
        )
        return line


class RowRetraction(Record):
    """A record that a row is retracted under every purpose, those that read it later included. Each copy that was
    stored by then has a core:Withdrawal.
    """

    type = "alg:RowRetraction"
    prov_type = "prov:Entity"

    row: str
    description: str
    by: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "alg:row": "row",
        "core:description": "description",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:RowRetraction,prov:Entity"
            f";alg:row {literals.text(self.row)}"
            f";core:description {literals.text(self.description)}"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class CarryOver(Record):
    """The link by which evidence or a claim was copied from another case. It rests on the original, and the copy rests
    on it.
    """

    type = "alg:CarryOver"
    prov_type = "prov:Entity"

    was_derived_from: tuple[Iri[Evidence | Claim | EntityMerge], ...]

    _ATTRIBUTES = {"prov:wasDerivedFrom": "was_derived_from"}
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:CarryOver,prov:Entity"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class EntityMerge(Record):
    """A record that two entities were found to be one. Until it is withdrawn, the duplicate's identifiers lead to its
    alg:entity.
    """

    type = "alg:EntityMerge"
    prov_type = "prov:Entity"

    duplicate: Iri[Entity]
    entity: Iri[Entity]
    description: str
    by: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "alg:duplicate": "duplicate",
        "alg:entity": "entity",
        "core:description": "description",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:EntityMerge,prov:Entity"
            f";alg:duplicate <{self.duplicate.removeprefix(base)}>"
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";core:description {literals.text(self.description)}"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class SourceTrust(Record):
    """A record of how far a source is believed, for events from a time on. Evidence that was admitted under it rests on
    it.
    """

    type = "alg:SourceTrust"
    prov_type = "prov:Entity"

    source: str
    trust: float
    time: datetime
    description: str
    by: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "alg:source": "source",
        "alg:trust": "trust",
        "alg:time": "time",
        "core:description": "description",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:SourceTrust,prov:Entity"
            f";alg:source {literals.text(self.source)}"
            f";alg:trust {literals.double(self.trust)}"
            f";alg:time {literals.instant(self.time)}"
            f";core:description {literals.text(self.description)}"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class CrossReference(Record):
    """A note of earlier records that later decisions must take into account. It rests on none of them."""

    type = "alg:CrossReference"
    prov_type = "prov:Entity"

    refers_to: tuple[Iri, ...]

    _ATTRIBUTES = {"alg:refersTo": "refers_to"}
    _REPEATED = frozenset(["refers_to"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:CrossReference,prov:Entity"
        if self.refers_to:
            line += f";alg:refersTo {literals.references(self.refers_to, base)}"
        return line


class Operator(Record):
    """One run of one of the nine steps that lead from an event to an action. It generates exactly one record."""

    type = "alg:Operator"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])


class Entity(SpaceObject):
    """A registered thing that events are about, such as a machine or a customer."""

    type = "alg:Entity"
    prov_type = "prov:Entity"

    name: str

    _ATTRIBUTES = {"core:name": "name"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Entity,prov:Entity;core:name {literals.text(self.name)}"
        return line


class Context(SpaceObject):
    """What was known of one entity under one purpose while an event was being evaluated, such as which claims were
    active.
    """

    type = "alg:Context"
    prov_type = "prov:Entity"

    stage: ContextStage
    sequence: int | None = None
    active_claim: tuple[Iri[Claim], ...] = ()
    opposed_claim: tuple[Iri[Claim], ...] = ()
    extends: Iri[Context] | None = None
    was_generated_by: Iri[ProjectContext] | None = None
    generated_at_time: datetime
    entity: Iri[Entity]
    purpose: Iri[Purpose]

    _ATTRIBUTES = {
        "alg:stage": "stage",
        "alg:sequence": "sequence",
        "alg:activeClaim": "active_claim",
        "alg:opposedClaim": "opposed_claim",
        "alg:extends": "extends",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:generatedAtTime": "generated_at_time",
        "alg:entity": "entity",
        "alg:purpose": "purpose",
    }
    _REPEATED = frozenset(["active_claim", "opposed_claim"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Context,prov:Entity"
        if self.was_generated_by is not None:
            line += f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:stage {literals.text(self.stage)}"
        )
        if self.sequence is not None:
            line += f";alg:sequence {self.sequence:d}"
        if self.active_claim:
            line += f";alg:activeClaim {literals.references(self.active_claim, base)}"
        if self.opposed_claim:
            line += f";alg:opposedClaim {literals.references(self.opposed_claim, base)}"
        if self.extends is not None:
            line += f";alg:extends <{self.extends.removeprefix(base)}>"
        return line


class Event(SpaceObject):
    """A record that something happened at a time, before anybody has judged whether it matters."""

    type = "alg:Event"
    prov_type = "prov:Entity"

    name: str
    time: datetime
    source: str
    candidate: str
    was_derived_from: tuple[Iri[RawData], ...] = ()
    announces: Iri[Action] | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:time": "time",
        "alg:source": "source",
        "alg:candidate": "candidate",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:announces": "announces",
        "alg:startTime": "start_time",
        "alg:endTime": "end_time",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Event,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:time {literals.instant(self.time)}"
            f";alg:source {literals.text(self.source)}"
            f";alg:candidate {literals.text(self.candidate)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.announces is not None:
            line += f";alg:announces <{self.announces.removeprefix(base)}>"
        if self.start_time is not None:
            line += f";alg:startTime {literals.instant(self.start_time)}"
        if self.end_time is not None:
            line += f";alg:endTime {literals.instant(self.end_time)}"
        return line


class RawData(SpaceObject):
    """One row of input, kept as it arrived, with the file and line that it came from."""

    type = "alg:RawData"
    prov_type = "prov:Entity"

    name: str | None = None
    payload: str
    file: str
    line: int
    time: datetime | None = None
    received_at: datetime
    was_derived_from: tuple[Iri, ...] = ()
    timer: Iri[Timer] | None = None
    observes: Iri[Event] | None = None
    fields: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:payload": "payload",
        "alg:file": "file",
        "alg:line": "line",
        "alg:time": "time",
        "alg:receivedAt": "received_at",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:timer": "timer",
        "alg:observes": "observes",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"field:": "fields"}

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:RawData,prov:Entity"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        line += f";alg:payload {literals.text(self.payload)};alg:file {literals.text(self.file)};alg:line {self.line:d}"
        if self.time is not None:
            line += f";alg:time {literals.instant(self.time)}"
        line += f";alg:receivedAt {literals.instant(self.received_at)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.timer is not None:
            line += f";alg:timer <{self.timer.removeprefix(base)}>"
        if self.observes is not None:
            line += f";alg:observes <{self.observes.removeprefix(base)}>"
        if self.fields:
            line += literals.write_properties(self.fields, base, "field:")
        return line


class Emission(Result, SpaceObject):
    """The output of a step that succeeded, such as a claim or an action."""

    type = "alg:Emission"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]

    _ATTRIBUTES = {"prov:generatedAtTime": "generated_at_time", "alg:purpose": "purpose"}
    _REPEATED = frozenset()


class Absence(Result):
    """The output of a step that made nothing. It gives the reason."""

    type = "alg:Absence"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: str
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])


class EventType(Record):
    """The part of a purpose that says how to recognise and read one kind of row."""

    type = "alg:EventType"
    prov_type = "prov:Entity"

    name: str
    silence_of: tuple[str, ...] = ()
    silent_for: str | None = None
    every: str | None = None
    time_of_day: str | None = None
    schedule_zone: str | None = None
    match: tuple[Iri[Match], ...] = ()
    time_column: Iri[TimeColumn] | None = None
    entity_column: Iri[EntityColumn] | None = None
    id_column: str | None = None
    source_column: str | None = None
    decimal_mark: EventTypeDecimalMark | None = None
    field_type: tuple[Iri[FieldType], ...] = ()
    key_column: str | None = None
    steps: str | None = None
    within: str | None = None
    observation: Iri[ObservedAction] | None = None
    interval_columns: Iri[IntervalColumns] | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:silenceOf": "silence_of",
        "alg:silentFor": "silent_for",
        "alg:every": "every",
        "alg:timeOfDay": "time_of_day",
        "alg:scheduleZone": "schedule_zone",
        "alg:match": "match",
        "alg:timeColumn": "time_column",
        "alg:entityColumn": "entity_column",
        "alg:idColumn": "id_column",
        "alg:sourceColumn": "source_column",
        "alg:decimalMark": "decimal_mark",
        "alg:fieldType": "field_type",
        "alg:keyColumn": "key_column",
        "alg:steps": "steps",
        "alg:within": "within",
        "alg:observation": "observation",
        "alg:intervalColumns": "interval_columns",
    }
    _REPEATED = frozenset(["silence_of", "match", "field_type"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:EventType,prov:Entity;core:name {literals.text(self.name)}"
        if self.silence_of:
            line += f";alg:silenceOf {literals.any_value(self.silence_of, base)}"
        if self.silent_for is not None:
            line += f";alg:silentFor {literals.text(self.silent_for)}"
        if self.every is not None:
            line += f";alg:every {literals.text(self.every)}"
        if self.time_of_day is not None:
            line += f";alg:timeOfDay {literals.text(self.time_of_day)}"
        if self.schedule_zone is not None:
            line += f";alg:scheduleZone {literals.text(self.schedule_zone)}"
        if self.match:
            line += f";alg:match {literals.references(self.match, base)}"
        if self.time_column is not None:
            line += f";alg:timeColumn <{self.time_column.removeprefix(base)}>"
        if self.entity_column is not None:
            line += f";alg:entityColumn <{self.entity_column.removeprefix(base)}>"
        if self.id_column is not None:
            line += f";alg:idColumn {literals.text(self.id_column)}"
        if self.source_column is not None:
            line += f";alg:sourceColumn {literals.text(self.source_column)}"
        if self.decimal_mark is not None:
            line += f";alg:decimalMark {literals.text(self.decimal_mark)}"
        if self.field_type:
            line += f";alg:fieldType {literals.references(self.field_type, base)}"
        if self.key_column is not None:
            line += f";alg:keyColumn {literals.text(self.key_column)}"
        if self.steps is not None:
            line += f";alg:steps {literals.text(self.steps)}"
        if self.within is not None:
            line += f";alg:within {literals.text(self.within)}"
        if self.observation is not None:
            line += f";alg:observation <{self.observation.removeprefix(base)}>"
        if self.interval_columns is not None:
            line += f";alg:intervalColumns <{self.interval_columns.removeprefix(base)}>"
        return line


class Match(Record):
    """A condition that tells one type of event from others: the values that a column must have."""

    type = "alg:Match"
    prov_type = "prov:Entity"

    name: str
    one_of: tuple[str, ...]

    _ATTRIBUTES = {"core:name": "name", "alg:oneOf": "one_of"}
    _REPEATED = frozenset(["one_of"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Match,prov:Entity;core:name {literals.text(self.name)}"
        if self.one_of:
            line += f";alg:oneOf {literals.any_value(self.one_of, base)}"
        return line


class TimeColumn(Record):
    """The part of an event type that says where a row's time is, and how it is written."""

    type = "alg:TimeColumn"
    prov_type = "prov:Entity"

    column: str
    zone: str | None = None
    zone_column: str | None = None
    format: str | None = None
    earliest_year: int | None = None
    clock_tolerance: str | None = None

    _ATTRIBUTES = {
        "alg:column": "column",
        "alg:zone": "zone",
        "alg:zoneColumn": "zone_column",
        "alg:format": "format",
        "alg:earliestYear": "earliest_year",
        "alg:clockTolerance": "clock_tolerance",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:TimeColumn,prov:Entity;alg:column {literals.text(self.column)}"
        if self.zone is not None:
            line += f";alg:zone {literals.text(self.zone)}"
        if self.zone_column is not None:
            line += f";alg:zoneColumn {literals.text(self.zone_column)}"
        if self.format is not None:
            line += f";alg:format {literals.text(self.format)}"
        if self.earliest_year is not None:
            line += f";alg:earliestYear {self.earliest_year:d}"
        if self.clock_tolerance is not None:
            line += f";alg:clockTolerance {literals.text(self.clock_tolerance)}"
        return line


class EntityColumn(Record):
    """The part of an event type that says where a row names its entity."""

    type = "alg:EntityColumn"
    prov_type = "prov:Entity"

    column: str
    register: bool | None = None
    exact_names: bool | None = None

    _ATTRIBUTES = {"alg:column": "column", "alg:register": "register", "alg:exactNames": "exact_names"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:EntityColumn,prov:Entity;alg:column {literals.text(self.column)}"
        if self.register is not None:
            line += f";alg:register {literals.boolean(self.register)}"
        if self.exact_names is not None:
            line += f";alg:exactNames {literals.boolean(self.exact_names)}"
        return line


class FieldType(Record):
    """The name and type of one field of an event, or of one attribute of entities."""

    type = "alg:FieldType"
    prov_type = "prov:Entity"

    name: str
    value_type: FieldTypeValueType
    column: str | None = None
    optional: bool | None = None
    own_property: str | None = None
    from_lookup: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:valueType": "value_type",
        "alg:column": "column",
        "alg:optional": "optional",
        "alg:ownProperty": "own_property",
        "alg:fromLookup": "from_lookup",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:FieldType,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:valueType {literals.text(self.value_type)}"
        )
        if self.column is not None:
            line += f";alg:column {literals.text(self.column)}"
        if self.optional is not None:
            line += f";alg:optional {literals.boolean(self.optional)}"
        if self.own_property is not None:
            line += f";alg:ownProperty {literals.text(self.own_property)}"
        if self.from_lookup is not None:
            line += f";alg:fromLookup {literals.text(self.from_lookup)}"
        return line


class EvidenceType(Record):
    """The part of a purpose that says which events become one kind of evidence, and how far they are trusted."""

    type = "alg:EvidenceType"
    prov_type = "prov:Entity"

    name: str
    alg_of: tuple[str, ...]
    takes_field: tuple[str, ...] = ()
    admit_rule: str | None = None
    trust_rule: str | None = None
    relevance_rule: str | None = None
    fresh_for: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:of": "alg_of",
        "alg:takesField": "takes_field",
        "alg:admitRule": "admit_rule",
        "alg:trustRule": "trust_rule",
        "alg:relevanceRule": "relevance_rule",
        "alg:freshFor": "fresh_for",
    }
    _REPEATED = frozenset(["alg_of", "takes_field"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:EvidenceType,prov:Entity;core:name {literals.text(self.name)}"
        if self.alg_of:
            line += f";alg:of {literals.any_value(self.alg_of, base)}"
        if self.takes_field:
            line += f";alg:takesField {literals.any_value(self.takes_field, base)}"
        if self.admit_rule is not None:
            line += f";alg:admitRule {literals.text(self.admit_rule)}"
        if self.trust_rule is not None:
            line += f";alg:trustRule {literals.text(self.trust_rule)}"
        if self.relevance_rule is not None:
            line += f";alg:relevanceRule {literals.text(self.relevance_rule)}"
        if self.fresh_for is not None:
            line += f";alg:freshFor {literals.text(self.fresh_for)}"
        return line


class ClaimType(Record):
    """The part of a purpose that names a statement, and says which evidence supports or contradicts it."""

    type = "alg:ClaimType"
    prov_type = "prov:Entity"

    name: str
    alg_of: tuple[str, ...]
    support_rule: str | None = None
    contradiction_rule: str | None = None
    qualification_rule: str | None = None
    last: int | None = None
    min_support: int | None = None
    opposes: tuple[str, ...] = ()
    argument: tuple[Iri[Argument], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:of": "alg_of",
        "alg:supportRule": "support_rule",
        "alg:contradictionRule": "contradiction_rule",
        "alg:qualificationRule": "qualification_rule",
        "alg:last": "last",
        "alg:minSupport": "min_support",
        "alg:opposes": "opposes",
        "alg:argument": "argument",
    }
    _REPEATED = frozenset(["alg_of", "opposes", "argument"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:ClaimType,prov:Entity;core:name {literals.text(self.name)}"
        if self.alg_of:
            line += f";alg:of {literals.any_value(self.alg_of, base)}"
        if self.support_rule is not None:
            line += f";alg:supportRule {literals.text(self.support_rule)}"
        if self.contradiction_rule is not None:
            line += f";alg:contradictionRule {literals.text(self.contradiction_rule)}"
        if self.qualification_rule is not None:
            line += f";alg:qualificationRule {literals.text(self.qualification_rule)}"
        if self.last is not None:
            line += f";alg:last {self.last:d}"
        if self.min_support is not None:
            line += f";alg:minSupport {self.min_support:d}"
        if self.opposes:
            line += f";alg:opposes {literals.any_value(self.opposes, base)}"
        if self.argument:
            line += f";alg:argument {literals.references(self.argument, base)}"
        return line


class Argument(Record):
    """A named value that claims or actions of one type carry, with the rule that computes it."""

    type = "alg:Argument"
    prov_type = "prov:Entity"

    name: str
    value_rule: str

    _ATTRIBUTES = {"core:name": "name", "alg:valueRule": "value_rule"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Argument,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:valueRule {literals.text(self.value_rule)}"
        )
        return line


class FeatureType(Record):
    """The part of a purpose that says how to compute one feature."""

    type = "alg:FeatureType"
    prov_type = "prov:Entity"

    name: str
    value_rule: str | None = None
    value_type: FeatureTypeValueType | None = None
    one_of: tuple[str, ...] = ()
    alg_of: tuple[str, ...] = ()
    over: str | None = None
    means: str | None = None
    feature_part: tuple[Iri[FeaturePart], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:valueRule": "value_rule",
        "alg:valueType": "value_type",
        "alg:oneOf": "one_of",
        "alg:of": "alg_of",
        "alg:over": "over",
        "alg:means": "means",
        "alg:featurePart": "feature_part",
    }
    _REPEATED = frozenset(["one_of", "alg_of", "feature_part"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:FeatureType,prov:Entity;core:name {literals.text(self.name)}"
        if self.value_rule is not None:
            line += f";alg:valueRule {literals.text(self.value_rule)}"
        if self.value_type is not None:
            line += f";alg:valueType {literals.text(self.value_type)}"
        if self.one_of:
            line += f";alg:oneOf {literals.any_value(self.one_of, base)}"
        if self.alg_of:
            line += f";alg:of {literals.any_value(self.alg_of, base)}"
        if self.over is not None:
            line += f";alg:over {literals.text(self.over)}"
        if self.means is not None:
            line += f";alg:means {literals.text(self.means)}"
        if self.feature_part:
            line += f";alg:featurePart {literals.references(self.feature_part, base)}"
        return line


class MeaningSpace(Record):
    """The part of a purpose that lists its axes, and says which events are scored on them."""

    type = "alg:MeaningSpace"
    prov_type = "prov:Entity"

    axis: tuple[Iri[Axis], ...]
    alg_of: tuple[str, ...] = ()
    condition: str | None = None
    importance_rule: str | None = None
    calibration: float | None = None
    state_invariant: bool | None = None
    direction: tuple[Iri[Direction], ...] = ()
    normalization: MeaningSpaceNormalization | None = None

    _ATTRIBUTES = {
        "alg:axis": "axis",
        "alg:of": "alg_of",
        "alg:condition": "condition",
        "alg:importanceRule": "importance_rule",
        "alg:calibration": "calibration",
        "alg:stateInvariant": "state_invariant",
        "alg:direction": "direction",
        "alg:normalization": "normalization",
    }
    _REPEATED = frozenset(["axis", "alg_of", "direction"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:MeaningSpace,prov:Entity"
        if self.axis:
            line += f";alg:axis {literals.references(self.axis, base)}"
        if self.alg_of:
            line += f";alg:of {literals.any_value(self.alg_of, base)}"
        if self.condition is not None:
            line += f";alg:condition {literals.text(self.condition)}"
        if self.importance_rule is not None:
            line += f";alg:importanceRule {literals.text(self.importance_rule)}"
        if self.calibration is not None:
            line += f";alg:calibration {literals.double(self.calibration)}"
        if self.state_invariant is not None:
            line += f";alg:stateInvariant {literals.boolean(self.state_invariant)}"
        if self.direction:
            line += f";alg:direction {literals.references(self.direction, base)}"
        if self.normalization is not None:
            line += f";alg:normalization {literals.text(self.normalization)}"
        return line


class Axis(Record):
    """One scale on which a purpose scores events, with the rule that gives the score."""

    type = "alg:Axis"
    prov_type = "prov:Entity"

    name: str
    range: Iri[Range]
    value_rule: str
    clamp: bool | None = None
    means: str | None = None
    normalization: AxisNormalization | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:range": "range",
        "alg:valueRule": "value_rule",
        "alg:clamp": "clamp",
        "alg:means": "means",
        "alg:normalization": "normalization",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Axis,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:range <{self.range.removeprefix(base)}>"
            f";alg:valueRule {literals.text(self.value_rule)}"
        )
        if self.clamp is not None:
            line += f";alg:clamp {literals.boolean(self.clamp)}"
        if self.means is not None:
            line += f";alg:means {literals.text(self.means)}"
        if self.normalization is not None:
            line += f";alg:normalization {literals.text(self.normalization)}"
        return line


class Range(Record):
    """The lowest and the highest score that an axis allows."""

    type = "alg:Range"
    prov_type = "prov:Entity"

    minimum: float
    maximum: float

    _ATTRIBUTES = {"alg:minimum": "minimum", "alg:maximum": "maximum"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Range,prov:Entity"
            f";alg:minimum {literals.double(self.minimum)}"
            f";alg:maximum {literals.double(self.maximum)}"
        )
        return line


class Direction(Record):
    """A named vector on a purpose's axes, with which the rules of actions can compare an aggregate."""

    type = "alg:Direction"
    prov_type = "prov:Entity"

    name: str
    component: tuple[Iri[Component], ...]

    _ATTRIBUTES = {"core:name": "name", "alg:component": "component"}
    _REPEATED = frozenset(["component"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Direction,prov:Entity;core:name {literals.text(self.name)}"
        if self.component:
            line += f";alg:component {literals.references(self.component, base)}"
        return line


class Component(Record):
    """The value of a direction on the axis of the same name."""

    type = "alg:Component"
    prov_type = "prov:Entity"

    name: str
    coordinate: float

    _ATTRIBUTES = {"core:name": "name", "alg:coordinate": "coordinate"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Component,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:coordinate {literals.double(self.coordinate)}"
        )
        return line


class ActionChoice(Record):
    """A set of actions that exclude each other, so that only the best match for an aggregate is considered."""

    type = "alg:ActionChoice"
    prov_type = "prov:Entity"

    name: str
    among: str

    _ATTRIBUTES = {"core:name": "name", "alg:among": "among"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:ActionChoice,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:among {literals.text(self.among)}"
        )
        return line


class IntervalColumns(Record):
    """The part of a type of event that says where rows give the other end, or the length, of an event that lasts."""

    type = "alg:IntervalColumns"
    prov_type = "prov:Entity"

    start_column: str | None = None
    end_column: str | None = None
    duration_column: str | None = None
    duration_unit: IntervalColumnsDurationUnit | None = None
    time_is: IntervalColumnsTimeIs | None = None

    _ATTRIBUTES = {
        "alg:startColumn": "start_column",
        "alg:endColumn": "end_column",
        "alg:durationColumn": "duration_column",
        "alg:durationUnit": "duration_unit",
        "alg:timeIs": "time_is",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:IntervalColumns,prov:Entity"
        if self.start_column is not None:
            line += f";alg:startColumn {literals.text(self.start_column)}"
        if self.end_column is not None:
            line += f";alg:endColumn {literals.text(self.end_column)}"
        if self.duration_column is not None:
            line += f";alg:durationColumn {literals.text(self.duration_column)}"
        if self.duration_unit is not None:
            line += f";alg:durationUnit {literals.text(self.duration_unit)}"
        if self.time_is is not None:
            line += f";alg:timeIs {literals.text(self.time_is)}"
        return line


class FeaturePart(Record):
    """One named and typed value of a structured feature, with the rule that computes it."""

    type = "alg:FeaturePart"
    prov_type = "prov:Entity"

    name: str
    value_rule: str
    value_type: FeatureTypeValueType | None = None
    one_of: tuple[str, ...] = ()
    means: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:valueRule": "value_rule",
        "alg:valueType": "value_type",
        "alg:oneOf": "one_of",
        "alg:means": "means",
    }
    _REPEATED = frozenset(["one_of"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:FeaturePart,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:valueRule {literals.text(self.value_rule)}"
        )
        if self.value_type is not None:
            line += f";alg:valueType {literals.text(self.value_type)}"
        if self.one_of:
            line += f";alg:oneOf {literals.any_value(self.one_of, base)}"
        if self.means is not None:
            line += f";alg:means {literals.text(self.means)}"
        return line


class AggregationPolicy(Record):
    """The part of a purpose that says which signals count, how they are weighed and how they are combined."""

    type = "alg:AggregationPolicy"
    prov_type = "prov:Entity"

    over: str | None = None
    half_life: str | None = None
    min_signals: int | None = None
    min_confidence: float | None = None
    compose: AggregationPolicyCompose | None = None
    percentile: float | None = None
    confidence_calculus: AggregationPolicyConfidenceCalculus | None = None
    on_conflict: AggregationPolicyOnConflict | None = None
    conflict_beyond: float | None = None

    _ATTRIBUTES = {
        "alg:over": "over",
        "alg:halfLife": "half_life",
        "alg:minSignals": "min_signals",
        "alg:minConfidence": "min_confidence",
        "alg:compose": "compose",
        "alg:percentile": "percentile",
        "alg:confidenceCalculus": "confidence_calculus",
        "alg:onConflict": "on_conflict",
        "alg:conflictBeyond": "conflict_beyond",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:AggregationPolicy,prov:Entity"
        if self.over is not None:
            line += f";alg:over {literals.text(self.over)}"
        if self.half_life is not None:
            line += f";alg:halfLife {literals.text(self.half_life)}"
        if self.min_signals is not None:
            line += f";alg:minSignals {self.min_signals:d}"
        if self.min_confidence is not None:
            line += f";alg:minConfidence {literals.double(self.min_confidence)}"
        if self.compose is not None:
            line += f";alg:compose {literals.text(self.compose)}"
        if self.percentile is not None:
            line += f";alg:percentile {literals.double(self.percentile)}"
        if self.confidence_calculus is not None:
            line += f";alg:confidenceCalculus {literals.text(self.confidence_calculus)}"
        if self.on_conflict is not None:
            line += f";alg:onConflict {literals.text(self.on_conflict)}"
        if self.conflict_beyond is not None:
            line += f";alg:conflictBeyond {literals.double(self.conflict_beyond)}"
        return line


class ActionType(Record):
    """The part of a purpose that names one action, and says when it is due."""

    type = "alg:ActionType"
    prov_type = "prov:Entity"

    name: str
    condition: str
    min_confidence: float | None = None
    reversibility: ActionTypeReversibility | None = None
    approval_gate: Iri[ApprovalGate] | None = None
    risk: ActionTypeRisk | None = None
    blast_radius_rule: str | None = None
    cooldown: str | None = None
    argument: tuple[Iri[Argument], ...] = ()
    retracts_type: str | None = None
    match_rule: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:condition": "condition",
        "alg:minConfidence": "min_confidence",
        "alg:reversibility": "reversibility",
        "alg:approvalGate": "approval_gate",
        "alg:risk": "risk",
        "alg:blastRadiusRule": "blast_radius_rule",
        "alg:cooldown": "cooldown",
        "alg:argument": "argument",
        "alg:retractsType": "retracts_type",
        "alg:matchRule": "match_rule",
    }
    _REPEATED = frozenset(["argument"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:ActionType,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:condition {literals.text(self.condition)}"
        )
        if self.min_confidence is not None:
            line += f";alg:minConfidence {literals.double(self.min_confidence)}"
        if self.reversibility is not None:
            line += f";alg:reversibility {literals.text(self.reversibility)}"
        if self.approval_gate is not None:
            line += f";alg:approvalGate <{self.approval_gate.removeprefix(base)}>"
        if self.risk is not None:
            line += f";alg:risk {literals.text(self.risk)}"
        if self.blast_radius_rule is not None:
            line += f";alg:blastRadiusRule {literals.text(self.blast_radius_rule)}"
        if self.cooldown is not None:
            line += f";alg:cooldown {literals.text(self.cooldown)}"
        if self.argument:
            line += f";alg:argument {literals.references(self.argument, base)}"
        if self.retracts_type is not None:
            line += f";alg:retractsType {literals.text(self.retracts_type)}"
        if self.match_rule is not None:
            line += f";alg:matchRule {literals.text(self.match_rule)}"
        return line


class ApprovalGate(Record):
    """The part of an action type that says who must approve it, and when."""

    type = "alg:ApprovalGate"
    prov_type = "prov:Entity"

    role: str | None = None
    condition: str | None = None

    _ATTRIBUTES = {"alg:role": "role", "alg:condition": "condition"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:ApprovalGate,prov:Entity"
        if self.role is not None:
            line += f";alg:role {literals.text(self.role)}"
        if self.condition is not None:
            line += f";alg:condition {literals.text(self.condition)}"
        return line


class ActionPolicy(Record):
    """The part of a purpose that sets the confidence thresholds and the limits for all its actions."""

    type = "alg:ActionPolicy"
    prov_type = "prov:Entity"

    full_confidence: float | None = None
    restricted_confidence: float | None = None
    max_blast_radius: float | None = None
    max_risk: ActionPolicyMaxRisk | None = None
    escalate: Iri[Escalation] | None = None
    advisory: bool | None = None
    requests_expire: str | None = None

    _ATTRIBUTES = {
        "alg:fullConfidence": "full_confidence",
        "alg:restrictedConfidence": "restricted_confidence",
        "alg:maxBlastRadius": "max_blast_radius",
        "alg:maxRisk": "max_risk",
        "alg:escalate": "escalate",
        "alg:advisory": "advisory",
        "alg:requestsExpire": "requests_expire",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:ActionPolicy,prov:Entity"
        if self.full_confidence is not None:
            line += f";alg:fullConfidence {literals.double(self.full_confidence)}"
        if self.restricted_confidence is not None:
            line += f";alg:restrictedConfidence {literals.double(self.restricted_confidence)}"
        if self.max_blast_radius is not None:
            line += f";alg:maxBlastRadius {literals.double(self.max_blast_radius)}"
        if self.max_risk is not None:
            line += f";alg:maxRisk {literals.text(self.max_risk)}"
        if self.escalate is not None:
            line += f";alg:escalate <{self.escalate.removeprefix(base)}>"
        if self.advisory is not None:
            line += f";alg:advisory {literals.boolean(self.advisory)}"
        if self.requests_expire is not None:
            line += f";alg:requestsExpire {literals.text(self.requests_expire)}"
        return line


class Escalation(Record):
    """The part of a purpose's policy that sends actions at or above some risk to a named role."""

    type = "alg:Escalation"
    prov_type = "prov:Entity"

    risk: ActionTypeRisk
    role: str

    _ATTRIBUTES = {"alg:risk": "risk", "alg:role": "role"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Escalation,prov:Entity"
            f";alg:risk {literals.text(self.risk)}"
            f";alg:role {literals.text(self.role)}"
        )
        return line


class Registration(Record):
    """An entry in a purpose file that registers an entity. The entity is stored, and this entry is not."""

    type = "alg:Registration"
    prov_type = "prov:Entity"

    name: str
    also_known_as: tuple[str, ...] = ()
    attribute_setting: tuple[Iri[Setting], ...] = ()
    relationship_setting: tuple[Iri[Setting], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "alg:alsoKnownAs": "also_known_as",
        "alg:attributeSetting": "attribute_setting",
        "alg:relationshipSetting": "relationship_setting",
    }
    _REPEATED = frozenset(["also_known_as", "attribute_setting", "relationship_setting"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Registration,prov:Entity;core:name {literals.text(self.name)}"
        if self.also_known_as:
            line += f";alg:alsoKnownAs {literals.any_value(self.also_known_as, base)}"
        if self.attribute_setting:
            line += f";alg:attributeSetting {literals.references(self.attribute_setting, base)}"
        if self.relationship_setting:
            line += f";alg:relationshipSetting {literals.references(self.relationship_setting, base)}"
        return line


class Setting(Record):
    """The value of one attribute or relationship in a registration."""

    type = "alg:Setting"
    prov_type = "prov:Entity"

    name: str
    setting_value: str

    _ATTRIBUTES = {"core:name": "name", "alg:settingValue": "setting_value"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Setting,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:settingValue {literals.text(self.setting_value)}"
        )
        return line


class ObservedAction(Record):
    """The part of an event type that names another purpose's action. Each emission of that action becomes an event of
    this type.
    """

    type = "alg:ObservedAction"
    prov_type = "prov:Entity"

    observed_purpose: str
    observed_action: str

    _ATTRIBUTES = {"alg:observedPurpose": "observed_purpose", "alg:observedAction": "observed_action"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:ObservedAction,prov:Entity"
            f";alg:observedPurpose {literals.text(self.observed_purpose)}"
            f";alg:observedAction {literals.text(self.observed_action)}"
        )
        return line


class Inheritance(Record):
    """The part of a purpose that names the parent from which it takes its actions and other sections."""

    type = "alg:Inheritance"
    prov_type = "prov:Entity"

    parent: str
    without: tuple[str, ...] = ()

    _ATTRIBUTES = {"alg:parent": "parent", "alg:without": "without"}
    _REPEATED = frozenset(["without"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Inheritance,prov:Entity;alg:parent {literals.text(self.parent)}"
        if self.without:
            line += f";alg:without {literals.any_value(self.without, base)}"
        return line


class Prefix(Record):
    """The part of a purpose that gives the namespace of one of the user's prefixes."""

    type = "alg:Prefix"
    prov_type = "prov:Entity"

    name: str
    namespace: str

    _ATTRIBUTES = {"core:name": "name", "alg:namespace": "namespace"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Prefix,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:namespace {literals.text(self.namespace)}"
        )
        return line


class EntityIri(Record):
    """The part of a purpose that says how the value which names an entity gives one of the user's IRIs."""

    type = "alg:EntityIri"
    prov_type = "prov:Entity"

    iri_template: str | None = None
    match_property: tuple[str, ...] = ()

    _ATTRIBUTES = {"alg:iriTemplate": "iri_template", "alg:matchProperty": "match_property"}
    _REPEATED = frozenset(["match_property"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:EntityIri,prov:Entity"
        if self.iri_template is not None:
            line += f";alg:iriTemplate {literals.text(self.iri_template)}"
        if self.match_property:
            line += f";alg:matchProperty {literals.any_value(self.match_property, base)}"
        return line


class LoadLookup(Record):
    """The part of a purpose that names a value which its rules take from the user's loaded graphs."""

    type = "alg:LoadLookup"
    prov_type = "prov:Entity"

    name: str
    pattern_rule: str

    _ATTRIBUTES = {"core:name": "name", "alg:patternRule": "pattern_rule"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:LoadLookup,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";alg:patternRule {literals.text(self.pattern_rule)}"
        )
        return line


class Arrow(Record):
    """A declaration that meanings may pass from one version of a purpose to another purpose, and of how their scores
    are converted.
    """

    type = "alg:Arrow"
    prov_type = "prov:Entity"

    source_purpose: str
    target_purpose: str
    axis_map: tuple[Iri[AxisMap], ...] = ()
    axis_default: tuple[Iri[AxisDefault], ...] = ()
    description: str | None = None
    via: str | None = None
    min_confidence: float | None = None
    condition: str | None = None
    name: str

    _ATTRIBUTES = {
        "alg:sourcePurpose": "source_purpose",
        "alg:targetPurpose": "target_purpose",
        "alg:axisMap": "axis_map",
        "alg:axisDefault": "axis_default",
        "core:description": "description",
        "alg:via": "via",
        "alg:minConfidence": "min_confidence",
        "alg:condition": "condition",
        "core:name": "name",
    }
    _REPEATED = frozenset(["axis_map", "axis_default"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Arrow,prov:Entity"
            f";alg:sourcePurpose {literals.text(self.source_purpose)}"
            f";alg:targetPurpose {literals.text(self.target_purpose)}"
        )
        if self.axis_map:
            line += f";alg:axisMap {literals.references(self.axis_map, base)}"
        if self.axis_default:
            line += f";alg:axisDefault {literals.references(self.axis_default, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.via is not None:
            line += f";alg:via {literals.text(self.via)}"
        if self.min_confidence is not None:
            line += f";alg:minConfidence {literals.double(self.min_confidence)}"
        if self.condition is not None:
            line += f";alg:condition {literals.text(self.condition)}"
        line += f";core:name {literals.text(self.name)}"
        return line


class AxisMap(Record):
    """The part of an arrow that computes one axis of its target from one of its source, by a scale and an offset."""

    type = "alg:AxisMap"
    prov_type = "prov:Entity"

    source_axis: str
    scale: float | None = None
    offset: float | None = None
    name: str

    _ATTRIBUTES = {"alg:sourceAxis": "source_axis", "alg:scale": "scale", "alg:offset": "offset", "core:name": "name"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:AxisMap,prov:Entity"
            f";alg:sourceAxis {literals.text(self.source_axis)}"
        )
        if self.scale is not None:
            line += f";alg:scale {literals.double(self.scale)}"
        if self.offset is not None:
            line += f";alg:offset {literals.double(self.offset)}"
        line += f";core:name {literals.text(self.name)}"
        return line


class AxisDefault(Record):
    """The part of an arrow that gives a fixed score to an axis of its target that nothing maps to."""

    type = "alg:AxisDefault"
    prov_type = "prov:Entity"

    offset: float
    name: str

    _ATTRIBUTES = {"alg:offset": "offset", "core:name": "name"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:AxisDefault,prov:Entity"
            f";alg:offset {literals.double(self.offset)}"
            f";core:name {literals.text(self.name)}"
        )
        return line


class ArrowFile(Record):
    """A file that lists arrows, and the files of their purposes. The arrows are stored, and it is not."""

    type = "alg:ArrowFile"
    prov_type = "prov:Entity"

    _ATTRIBUTES = {}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:ArrowFile,prov:Entity"
        return line


class Window(Record):
    """The evidence or the signals that lie within a span of time. Its members are single items, and blocks of them."""

    type = "alg:Window"
    prov_type = "prov:Collection"

    had_member: tuple[Iri[WindowMember], ...] = ()
    count: int

    _ATTRIBUTES = {"prov:hadMember": "had_member", "alg:count": "count"}
    _REPEATED = frozenset(["had_member"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Window,prov:Collection"
        if self.had_member:
            line += f";prov:hadMember {literals.references(self.had_member, base)}"
        line += f";alg:count {self.count:d}"
        return line


class WindowBlock(WindowMember):
    """A group of items or of smaller blocks, with their totals. Windows share blocks, so that none has to list every
    item.
    """

    type = "alg:WindowBlock"
    prov_type = "prov:Collection"

    had_member: tuple[Iri[WindowMember], ...]
    count: int
    level: int
    latest: datetime
    sum: Decimal | None = None
    sum_of_squares: Decimal | None = None
    least: Decimal | None = None
    greatest: Decimal | None = None
    trust: float | None = None
    tally: str | None = None
    earliest: datetime

    _ATTRIBUTES = {
        "prov:hadMember": "had_member",
        "alg:count": "count",
        "alg:level": "level",
        "alg:latest": "latest",
        "alg:sum": "sum",
        "alg:sumOfSquares": "sum_of_squares",
        "alg:least": "least",
        "alg:greatest": "greatest",
        "alg:trust": "trust",
        "alg:tally": "tally",
        "alg:earliest": "earliest",
    }
    _REPEATED = frozenset(["had_member"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:WindowBlock,prov:Collection"
        if self.had_member:
            line += f";prov:hadMember {literals.references(self.had_member, base)}"
        line += (
            f";alg:level {self.level:d}"
            f";alg:earliest {literals.instant(self.earliest)}"
            f";alg:latest {literals.instant(self.latest)}"
            f";alg:count {self.count:d}"
        )
        if self.sum is not None:
            line += f";alg:sum {literals.decimal(self.sum)}"
        if self.sum_of_squares is not None:
            line += f";alg:sumOfSquares {literals.decimal(self.sum_of_squares)}"
        if self.least is not None:
            line += f";alg:least {literals.decimal(self.least)}"
        if self.greatest is not None:
            line += f";alg:greatest {literals.decimal(self.greatest)}"
        if self.trust is not None:
            line += f";alg:trust {literals.double(self.trust)}"
        if self.tally is not None:
            line += f";alg:tally {literals.text(self.tally)}"
        return line


class Purpose(SpaceObject):
    """One version of a file that says what events mean, and what may be done about them."""

    type = "alg:Purpose"
    prov_type = "prov:Entity"

    aggregation_policy: Iri[AggregationPolicy]
    name: str
    version: str
    description: str | None = None
    attribute_type: tuple[Iri[FieldType], ...] = ()
    relationship_type: tuple[str, ...] = ()
    registration: tuple[Iri[Registration], ...] = ()
    event_type: tuple[Iri[EventType], ...]
    evidence_type: tuple[Iri[EvidenceType], ...]
    claim_type: tuple[Iri[ClaimType], ...] = ()
    feature_type: tuple[Iri[FeatureType], ...] = ()
    meaning_space: Iri[MeaningSpace]
    action_type: tuple[Iri[ActionType], ...] = ()
    action_policy: Iri[ActionPolicy] | None = None
    inheritance: Iri[Inheritance] | None = None
    prefix: tuple[Iri[Prefix], ...] = ()
    entity_iri: Iri[EntityIri] | None = None
    lookup: tuple[Iri[LoadLookup], ...] = ()
    choice: tuple[Iri[ActionChoice], ...] = ()

    _ATTRIBUTES = {
        "alg:aggregationPolicy": "aggregation_policy",
        "core:name": "name",
        "core:version": "version",
        "core:description": "description",
        "alg:attributeType": "attribute_type",
        "alg:relationshipType": "relationship_type",
        "alg:registration": "registration",
        "alg:eventType": "event_type",
        "alg:evidenceType": "evidence_type",
        "alg:claimType": "claim_type",
        "alg:featureType": "feature_type",
        "alg:meaningSpace": "meaning_space",
        "alg:actionType": "action_type",
        "alg:actionPolicy": "action_policy",
        "alg:inheritance": "inheritance",
        "alg:prefix": "prefix",
        "alg:entityIri": "entity_iri",
        "alg:lookup": "lookup",
        "alg:choice": "choice",
    }
    _REPEATED = frozenset(
        [
            "attribute_type",
            "relationship_type",
            "registration",
            "event_type",
            "evidence_type",
            "claim_type",
            "feature_type",
            "action_type",
            "prefix",
            "lookup",
            "choice",
        ]
    )

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Purpose,prov:Entity"
            f";alg:aggregationPolicy <{self.aggregation_policy.removeprefix(base)}>"
            f";core:name {literals.text(self.name)}"
            f";core:version {literals.text(self.version)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.attribute_type:
            line += f";alg:attributeType {literals.references(self.attribute_type, base)}"
        if self.relationship_type:
            line += f";alg:relationshipType {literals.any_value(self.relationship_type, base)}"
        if self.registration:
            line += f";alg:registration {literals.references(self.registration, base)}"
        if self.event_type:
            line += f";alg:eventType {literals.references(self.event_type, base)}"
        if self.evidence_type:
            line += f";alg:evidenceType {literals.references(self.evidence_type, base)}"
        if self.claim_type:
            line += f";alg:claimType {literals.references(self.claim_type, base)}"
        if self.feature_type:
            line += f";alg:featureType {literals.references(self.feature_type, base)}"
        line += f";alg:meaningSpace <{self.meaning_space.removeprefix(base)}>"
        if self.action_type:
            line += f";alg:actionType {literals.references(self.action_type, base)}"
        if self.action_policy is not None:
            line += f";alg:actionPolicy <{self.action_policy.removeprefix(base)}>"
        if self.inheritance is not None:
            line += f";alg:inheritance <{self.inheritance.removeprefix(base)}>"
        if self.prefix:
            line += f";alg:prefix {literals.references(self.prefix, base)}"
        if self.entity_iri is not None:
            line += f";alg:entityIri <{self.entity_iri.removeprefix(base)}>"
        if self.lookup:
            line += f";alg:lookup {literals.references(self.lookup, base)}"
        if self.choice:
            line += f";alg:choice {literals.references(self.choice, base)}"
        return line


class ProjectContext(Operator):
    """The step that gathers what earlier events left known of an entity, as the context for admitting a new row."""

    type = "alg:ProjectContext"
    prov_type = "prov:Activity"

    used: tuple[Iri[Context | Entity], ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:ProjectContext,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class Admit(Operator):
    """The step that accepts a row as evidence, or rejects it."""

    type = "alg:Admit"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Admit,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class FormClaim(Operator):
    """The step that weighs the evidence for and against a statement, to make a claim or take it back."""

    type = "alg:FormClaim"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:FormClaim,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class ComputeFeature(Operator):
    """The step that computes the value of one declared feature for an entity."""

    type = "alg:ComputeFeature"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:ComputeFeature,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class Interpret(Operator):
    """The step that scores an event on a purpose's axes, from its evidence and the features."""

    type = "alg:Interpret"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Interpret,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class Signalize(Operator):
    """The step that turns a meaning into a signal, by giving it a confidence and a weight."""

    type = "alg:Signalize"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Signalize,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class Aggregate(Operator):
    """The step that combines an entity's recent signals, or waits if they are too few or conflict."""

    type = "alg:Aggregate"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Aggregate,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class SelectAction(Operator):
    """The step that decides, from an aggregated meaning and the purpose's policy, whether to emit an action, ask a
    person, wait or refuse.
    """

    type = "alg:SelectAction"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:SelectAction,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class Transport(Operator):
    """The step that converts a meaning from another purpose's axes to this purpose's, along a declared arrow."""

    type = "alg:Transport"
    prov_type = "prov:Activity"

    used: tuple[Iri, ...]

    _ATTRIBUTES = {"prov:used": "used"}
    _REPEATED = frozenset(["used"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a alg:Transport,prov:Activity"
        if self.used:
            line += f";prov:used {literals.references(self.used, base)}"
        return line


class Evidence(Emission, WindowMember):
    """A row that a purpose has accepted as saying something about an entity, with its typed fields and its quality."""

    type = "alg:Evidence"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    about: Iri | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    name: str
    time: datetime
    anchor: Iri[Event]
    valid_until: datetime | None = None
    trust: float
    relevance: float
    rule: Iri[EvidenceType]
    sequence: int
    completeness: float
    recency: float
    validation: EvidenceValidation
    follows: tuple[Iri[Evidence], ...] = ()
    was_generated_by: Iri[Admit]
    was_derived_from: tuple[Iri[RawData | Event | Profile | core.Load | CarryOver | SourceTrust], ...]
    entity: Iri[Entity]
    fields: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:about": "about",
        "alg:startTime": "start_time",
        "alg:endTime": "end_time",
        "core:name": "name",
        "alg:time": "time",
        "alg:anchor": "anchor",
        "alg:validUntil": "valid_until",
        "alg:trust": "trust",
        "alg:relevance": "relevance",
        "alg:rule": "rule",
        "alg:sequence": "sequence",
        "alg:completeness": "completeness",
        "alg:recency": "recency",
        "alg:validation": "validation",
        "alg:follows": "follows",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["follows", "was_derived_from"])
    _OPEN = {"field:": "fields"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Evidence,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:rule <{self.rule.removeprefix(base)}>"
            f";core:name {literals.text(self.name)}"
            f";alg:anchor <{self.anchor.removeprefix(base)}>"
        )
        if self.follows:
            line += f";alg:follows {literals.references(self.follows, base)}"
        line += f";alg:time {literals.instant(self.time)};alg:sequence {self.sequence:d}"
        if self.valid_until is not None:
            line += f";alg:validUntil {literals.instant(self.valid_until)}"
        line += (
            f";alg:trust {literals.double(self.trust)}"
            f";alg:relevance {literals.double(self.relevance)}"
            f";alg:completeness {literals.double(self.completeness)}"
            f";alg:recency {literals.double(self.recency)}"
            f";alg:validation {literals.text(self.validation)}"
        )
        if self.about is not None:
            line += f";alg:about <{self.about.removeprefix(base)}>"
        if self.start_time is not None:
            line += f";alg:startTime {literals.instant(self.start_time)}"
        if self.end_time is not None:
            line += f";alg:endTime {literals.instant(self.end_time)}"
        if self.fields:
            line += literals.write_properties(self.fields, base, "field:")
        return line


class Claim(Emission):
    """A statement about an entity, made or taken back, with the evidence for and against it."""

    type = "alg:Claim"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    about: Iri | None = None
    name: str
    confidence: float
    valid_until: datetime | None = None
    rule: Iri[ClaimType]
    status: ClaimStatus
    revises: Iri[Claim] | None = None
    supported_by: tuple[Iri[Evidence], ...] = ()
    contradicted_by: tuple[Iri[Evidence], ...] = ()
    qualified_by: tuple[Iri[Evidence], ...] = ()
    neutral_evidence: tuple[Iri[Evidence], ...] = ()
    was_generated_by: Iri[FormClaim]
    was_derived_from: tuple[Iri[Evidence | Profile | core.Load | CarryOver], ...]
    entity: Iri[Entity]
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:about": "about",
        "core:name": "name",
        "alg:confidence": "confidence",
        "alg:validUntil": "valid_until",
        "alg:rule": "rule",
        "alg:status": "status",
        "alg:revises": "revises",
        "alg:supportedBy": "supported_by",
        "alg:contradictedBy": "contradicted_by",
        "alg:qualifiedBy": "qualified_by",
        "alg:neutralEvidence": "neutral_evidence",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["supported_by", "contradicted_by", "qualified_by", "neutral_evidence", "was_derived_from"])
    _OPEN = {"arg:": "arguments"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Claim,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:rule <{self.rule.removeprefix(base)}>"
            f";core:name {literals.text(self.name)}"
            f";alg:status {literals.text(self.status)}"
            f";alg:confidence {literals.double(self.confidence)}"
        )
        if self.supported_by:
            line += f";alg:supportedBy {literals.references(self.supported_by, base)}"
        if self.about is not None:
            line += f";alg:about <{self.about.removeprefix(base)}>"
        if self.valid_until is not None:
            line += f";alg:validUntil {literals.instant(self.valid_until)}"
        if self.revises is not None:
            line += f";alg:revises <{self.revises.removeprefix(base)}>"
        if self.contradicted_by:
            line += f";alg:contradictedBy {literals.references(self.contradicted_by, base)}"
        if self.qualified_by:
            line += f";alg:qualifiedBy {literals.references(self.qualified_by, base)}"
        if self.neutral_evidence:
            line += f";alg:neutralEvidence {literals.references(self.neutral_evidence, base)}"
        if self.arguments:
            line += literals.write_properties(self.arguments, base, "arg:")
        return line


class Feature(Emission):
    """One value, or one structure of named parts, that was computed for an entity from its evidence and its context."""

    type = "alg:Feature"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    name: str
    confidence: float
    context: Iri[Context]
    rule: Iri[FeatureType]
    value: Scalar
    was_generated_by: Iri[ComputeFeature]
    was_derived_from: tuple[Iri[Window | Evidence | Claim | Profile | core.Load], ...] = ()
    entity: Iri[Entity]
    fields: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "core:name": "name",
        "alg:confidence": "confidence",
        "alg:context": "context",
        "alg:rule": "rule",
        "prov:value": "value",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"field:": "fields"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Feature,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:rule <{self.rule.removeprefix(base)}>"
            f";core:name {literals.text(self.name)}"
            f";alg:context <{self.context.removeprefix(base)}>"
            f";prov:value {literals.any_value(self.value, base)}"
            f";alg:confidence {literals.double(self.confidence)}"
        )
        if self.fields:
            line += literals.write_properties(self.fields, base, "field:")
        return line


class Meaning(Emission):
    """The scores of one event on a purpose's axes."""

    type = "alg:Meaning"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    strength: float
    rule: Iri[MeaningSpace | Arrow]
    name: str | None = None
    was_generated_by: Iri[Interpret | Transport]
    was_derived_from: tuple[Iri[Evidence | Feature | Claim | Profile | Meaning | Signal | core.Load], ...]
    entity: Iri[Entity] | None = None
    axes: Mapping[str, float] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:strength": "strength",
        "alg:rule": "rule",
        "core:name": "name",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"axis:": "axes"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Meaning,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:rule <{self.rule.removeprefix(base)}>"
            f";alg:strength {literals.double(self.strength)}"
        )
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        if self.entity is not None:
            line += f";alg:entity <{self.entity.removeprefix(base)}>"
        if self.axes:
            line += literals.write_properties(self.axes, base, "axis:")
        return line


class Signal(Emission, WindowMember):
    """A meaning together with its event, its confidence and a weight that fades with age. Signals are what is
    aggregated.
    """

    type = "alg:Signal"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    about: Iri | None = None
    anchor: Iri[Event]
    source: str
    confidence: float
    trust: float
    relevance: float
    strength: float
    rule: Iri[MeaningSpace]
    meaning: Iri[Meaning]
    context: Iri[Context]
    importance: float
    revises: Iri[Signal] | None = None
    was_generated_by: Iri[Signalize]
    was_derived_from: tuple[Iri[Meaning | Event | Evidence | Feature | Claim | Profile | core.Load], ...]
    entity: Iri[Entity]
    emitted_at: datetime
    axes: Mapping[str, float] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:about": "about",
        "alg:anchor": "anchor",
        "alg:source": "source",
        "alg:confidence": "confidence",
        "alg:trust": "trust",
        "alg:relevance": "relevance",
        "alg:strength": "strength",
        "alg:rule": "rule",
        "alg:meaning": "meaning",
        "alg:context": "context",
        "alg:importance": "importance",
        "alg:revises": "revises",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "alg:emittedAt": "emitted_at",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"axis:": "axes"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Signal,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:rule <{self.rule.removeprefix(base)}>"
            f";alg:meaning <{self.meaning.removeprefix(base)}>"
            f";alg:anchor <{self.anchor.removeprefix(base)}>"
            f";alg:context <{self.context.removeprefix(base)}>"
            f";alg:emittedAt {literals.instant(self.emitted_at)}"
            f";alg:source {literals.text(self.source)}"
            f";alg:confidence {literals.double(self.confidence)}"
            f";alg:trust {literals.double(self.trust)}"
            f";alg:relevance {literals.double(self.relevance)}"
            f";alg:importance {literals.double(self.importance)}"
            f";alg:strength {literals.double(self.strength)}"
        )
        if self.about is not None:
            line += f";alg:about <{self.about.removeprefix(base)}>"
        if self.revises is not None:
            line += f";alg:revises <{self.revises.removeprefix(base)}>"
        if self.axes:
            line += literals.write_properties(self.axes, base, "axis:")
        return line


class AggregatedMeaning(Emission):
    """An entity's recent signals combined into one score for each axis, with one confidence. Only this can lead to an
    action.
    """

    type = "alg:AggregatedMeaning"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    confidence: float
    strength: float
    conflict_on: tuple[str, ...] = ()
    valid_until: datetime
    rule: Iri[AggregationPolicy]
    count: int
    was_generated_by: Iri[Aggregate]
    was_derived_from: tuple[Iri[Window], ...]
    entity: Iri[Entity]
    axes: Mapping[str, float] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:confidence": "confidence",
        "alg:strength": "strength",
        "alg:conflictOn": "conflict_on",
        "alg:validUntil": "valid_until",
        "alg:rule": "rule",
        "alg:count": "count",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["conflict_on", "was_derived_from"])
    _OPEN = {"axis:": "axes"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:AggregatedMeaning,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:rule <{self.rule.removeprefix(base)}>"
            f";alg:confidence {literals.double(self.confidence)}"
            f";alg:count {self.count:d}"
            f";alg:validUntil {literals.instant(self.valid_until)}"
            f";alg:strength {literals.double(self.strength)}"
        )
        if self.conflict_on:
            line += f";alg:conflictOn {literals.any_value(self.conflict_on, base)}"
        if self.axes:
            line += literals.write_properties(self.axes, base, "axis:")
        return line


class Action(Emission):
    """A purpose's conclusion that something should be done about an entity. It does not show that it was done: only the
    gate carries it out.
    """

    type = "alg:Action"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    about: Iri | None = None
    name: str
    confidence: float
    rule: Iri[ActionType]
    aggregate: Iri[AggregatedMeaning]
    approval_state: ActionApprovalState
    after_deferral: Iri[Deferral] | None = None
    reversibility: ActionTypeReversibility
    risk: ActionTypeRisk
    blast_radius: float
    approval: Iri[core.Approval] | None = None
    retracts: Iri[Action] | None = None
    was_generated_by: Iri[SelectAction]
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:about": "about",
        "core:name": "name",
        "alg:confidence": "confidence",
        "alg:rule": "rule",
        "alg:aggregate": "aggregate",
        "alg:approvalState": "approval_state",
        "alg:afterDeferral": "after_deferral",
        "alg:reversibility": "reversibility",
        "alg:risk": "risk",
        "alg:blastRadius": "blast_radius",
        "alg:approval": "approval",
        "alg:retracts": "retracts",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"arg:": "arguments"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Action,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:rule <{self.rule.removeprefix(base)}>"
            f";core:name {literals.text(self.name)}"
            f";alg:aggregate <{self.aggregate.removeprefix(base)}>"
            f";alg:confidence {literals.double(self.confidence)}"
            f";alg:approvalState {literals.text(self.approval_state)}"
            f";alg:reversibility {literals.text(self.reversibility)}"
            f";alg:risk {literals.text(self.risk)}"
            f";alg:blastRadius {literals.double(self.blast_radius)}"
        )
        if self.about is not None:
            line += f";alg:about <{self.about.removeprefix(base)}>"
        if self.after_deferral is not None:
            line += f";alg:afterDeferral <{self.after_deferral.removeprefix(base)}>"
        if self.approval is not None:
            line += f";alg:approval <{self.approval.removeprefix(base)}>"
        if self.retracts is not None:
            line += f";alg:retracts <{self.retracts.removeprefix(base)}>"
        if self.arguments:
            line += literals.write_properties(self.arguments, base, "arg:")
        return line


class Rejection(Absence):
    """A record that a step could not accept its input. Steps that do not need its output go on."""

    type = "alg:Rejection"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: RejectionReason
    description: str
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...] = ()
    was_generated_by: Iri[Operator]
    entity: Iri[Entity] | None = None

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "prov:wasGeneratedBy": "was_generated_by",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Rejection,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.entity is not None:
            line += f";alg:entity <{self.entity.removeprefix(base)}>"
        line += (
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        line += f";alg:reason {literals.text(self.reason)};core:description {literals.text(self.description)}"
        return line


class NonEmission(Absence):
    """A record that a step's input was sound, and gave it nothing to report."""

    type = "alg:NonEmission"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: str
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...] = ()
    entity: Iri[Entity]

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["was_derived_from"])


class ControlRecord(Absence):
    """A record that a purpose's policy made a step wait, ask a person or refuse."""

    type = "alg:ControlRecord"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: str
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...] = ()
    entity: Iri[Entity]

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
    }
    _REPEATED = frozenset(["was_derived_from"])


class NoReading(NonEmission):
    """A record that an event got no scores, because the purpose's condition for scoring it was false. That is not a
    score of zero.
    """

    type = "alg:NoReading"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: NoReadingReason
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...] = ()
    entity: Iri[Entity]
    was_generated_by: Iri[Interpret]

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:NoReading,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        line += f";alg:reason {literals.text(self.reason)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        return line


class NoSignal(NonEmission):
    """A record that no signal was made, because the event got no scores."""

    type = "alg:NoSignal"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: NoSignalReason
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    was_generated_by: Iri[Signalize]

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:NoSignal,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        line += f";alg:reason {literals.text(self.reason)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        return line


class Hold(ControlRecord):
    """A record that signals were not combined, because they were too few or conflicted."""

    type = "alg:Hold"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: HoldReason
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...] = ()
    entity: Iri[Entity]
    conflict_on: tuple[str, ...] = ()
    valid_until: datetime | None = None
    role: str | None = None
    was_generated_by: Iri[Aggregate]

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "alg:conflictOn": "conflict_on",
        "alg:validUntil": "valid_until",
        "alg:role": "role",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset(["was_derived_from", "conflict_on"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Hold,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        line += f";alg:reason {literals.text(self.reason)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.conflict_on:
            line += f";alg:conflictOn {literals.any_value(self.conflict_on, base)}"
        if self.valid_until is not None:
            line += f";alg:validUntil {literals.instant(self.valid_until)}"
        if self.role is not None:
            line += f";alg:role {literals.text(self.role)}"
        return line


class ActionControl(ControlRecord):
    """A record of why an action was not emitted: it was deferred, blocked, proposed or queued."""

    type = "alg:ActionControl"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: str
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    was_generated_by: Iri[SelectAction]
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"arg:": "arguments"}


class Deferral(ActionControl):
    """A record that an action is not due yet, for instance because the confidence is too low."""

    type = "alg:Deferral"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: DeferralReason
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    was_generated_by: Iri[SelectAction]
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"arg:": "arguments"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Deferral,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        line += f";alg:reason {literals.text(self.reason)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.arguments:
            line += literals.write_properties(self.arguments, base, "arg:")
        return line


class Block(ActionControl):
    """A record that an action is forbidden, whoever might approve it."""

    type = "alg:Block"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: BlockReason
    description: str | None = None
    name: str | None = None
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    was_generated_by: Iri[SelectAction]
    retracts: Iri[Action] | None = None
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
        "alg:retracts": "retracts",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"arg:": "arguments"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Block,prov:Entity"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        line += f";alg:reason {literals.text(self.reason)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.retracts is not None:
            line += f";alg:retracts <{self.retracts.removeprefix(base)}>"
        if self.arguments:
            line += literals.write_properties(self.arguments, base, "arg:")
        return line


class Request(ActionControl):
    """A record that an action waits for a person. It expires if nobody answers."""

    type = "alg:Request"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: RequestReason
    description: str
    name: str
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    was_generated_by: Iri[SelectAction]
    about: Iri | None = None
    valid_until: datetime
    role: str
    after_deferral: Iri[Deferral] | None = None
    approval: Iri[core.Approval] | None = None
    retracts: Iri[Action] | None = None
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
        "alg:about": "about",
        "alg:validUntil": "valid_until",
        "alg:role": "role",
        "alg:afterDeferral": "after_deferral",
        "alg:approval": "approval",
        "alg:retracts": "retracts",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"arg:": "arguments"}


class Proposal(Request):
    """A request that recommends an action which the purpose may not emit by itself, because it is advisory or not
    confident enough.
    """

    type = "alg:Proposal"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: RequestReason
    description: str
    name: str
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    was_generated_by: Iri[SelectAction]
    about: Iri | None = None
    valid_until: datetime
    role: str
    after_deferral: Iri[Deferral] | None = None
    approval: Iri[core.Approval] | None = None
    retracts: Iri[Action] | None = None
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
        "alg:about": "about",
        "alg:validUntil": "valid_until",
        "alg:role": "role",
        "alg:afterDeferral": "after_deferral",
        "alg:approval": "approval",
        "alg:retracts": "retracts",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"arg:": "arguments"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:Proposal,prov:Entity"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";alg:reason {literals.text(self.reason)}"
            f";core:description {literals.text(self.description)}"
            f";core:name {literals.text(self.name)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.about is not None:
            line += f";alg:about <{self.about.removeprefix(base)}>"
        line += f";alg:validUntil {literals.instant(self.valid_until)};alg:role {literals.text(self.role)}"
        if self.after_deferral is not None:
            line += f";alg:afterDeferral <{self.after_deferral.removeprefix(base)}>"
        if self.approval is not None:
            line += f";alg:approval <{self.approval.removeprefix(base)}>"
        if self.retracts is not None:
            line += f";alg:retracts <{self.retracts.removeprefix(base)}>"
        if self.arguments:
            line += literals.write_properties(self.arguments, base, "arg:")
        return line


class QueueEntry(Request):
    """A request for the approval that an action needs before it is emitted."""

    type = "alg:QueueEntry"
    prov_type = "prov:Entity"

    generated_at_time: datetime
    purpose: Iri[Purpose]
    reason: RequestReason
    description: str
    name: str
    rule: Iri[core.Declaration] | None = None
    was_derived_from: tuple[Iri, ...]
    entity: Iri[Entity]
    was_generated_by: Iri[SelectAction]
    about: Iri | None = None
    valid_until: datetime
    role: str
    after_deferral: Iri[Deferral] | None = None
    approval: Iri[core.Approval] | None = None
    retracts: Iri[Action] | None = None
    arguments: Mapping[str, Scalar] = MappingProxyType({})

    _ATTRIBUTES = {
        "prov:generatedAtTime": "generated_at_time",
        "alg:purpose": "purpose",
        "alg:reason": "reason",
        "core:description": "description",
        "core:name": "name",
        "alg:rule": "rule",
        "prov:wasDerivedFrom": "was_derived_from",
        "alg:entity": "entity",
        "prov:wasGeneratedBy": "was_generated_by",
        "alg:about": "about",
        "alg:validUntil": "valid_until",
        "alg:role": "role",
        "alg:afterDeferral": "after_deferral",
        "alg:approval": "approval",
        "alg:retracts": "retracts",
    }
    _REPEATED = frozenset(["was_derived_from"])
    _OPEN = {"arg:": "arguments"}

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a alg:QueueEntry,prov:Entity"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";alg:purpose <{self.purpose.removeprefix(base)}>"
            f";alg:reason {literals.text(self.reason)}"
            f";core:description {literals.text(self.description)}"
            f";core:name {literals.text(self.name)}"
        )
        if self.rule is not None:
            line += f";alg:rule <{self.rule.removeprefix(base)}>"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";alg:entity <{self.entity.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        if self.about is not None:
            line += f";alg:about <{self.about.removeprefix(base)}>"
        line += f";alg:validUntil {literals.instant(self.valid_until)};alg:role {literals.text(self.role)}"
        if self.after_deferral is not None:
            line += f";alg:afterDeferral <{self.after_deferral.removeprefix(base)}>"
        if self.approval is not None:
            line += f";alg:approval <{self.approval.removeprefix(base)}>"
        if self.retracts is not None:
            line += f";alg:retracts <{self.retracts.removeprefix(base)}>"
        if self.arguments:
            line += literals.write_properties(self.arguments, base, "arg:")
        return line
