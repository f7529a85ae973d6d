"""A purpose: the frame in which events mean something, and the warrant for what may be done about them.

These dataclasses are the table from which purposes are read and written. docs/algebra/purposes.md explains each key.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Literal, TypeAlias, get_args

from rightful.graph.sparql.rules import Rule, spelling
from rightful.ledger.declarations.table import Declaration, Words, spelt

Risk: TypeAlias = Literal["low", "medium", "high", "critical"]
RISKS: tuple[str, ...] = get_args(Risk)
ONE = Rule("1")
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True, kw_only=True)
class Field(Declaration):
    TYPE, SHORTHAND = "alg:FieldType", ("type",)
    type: Literal["number", "integer", "text", "boolean"] = field(metadata=spelt(term="alg:valueType"))
    column: str | None = field(default=None, metadata=spelt("from"))
    optional: bool = False


@dataclass(frozen=True, kw_only=True)
class TimeColumn(Declaration):
    TYPE, SHORTHAND = "alg:TimeColumn", ("from",)
    column: str = field(metadata=spelt("from"))
    zone: str | None = None
    format: str | None = None
    tolerance: timedelta = field(default=timedelta(minutes=5), metadata=spelt(term="alg:clockTolerance"))


@dataclass(frozen=True, kw_only=True)
class EntityColumn(Declaration):
    TYPE, SHORTHAND = "alg:EntityColumn", ("from",)
    column: str = field(metadata=spelt("from"))
    register: bool = False


@dataclass(frozen=True, kw_only=True)
class Match(Declaration):
    TYPE, SHORTHAND = "alg:Match", ("one-of",)
    one_of: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ObservedAction(Declaration):
    TYPE = "alg:ObservedAction"
    purpose: str = field(metadata=spelt(term="alg:observedPurpose"))
    action: str = field(metadata=spelt(term="alg:observedAction"))


@dataclass(frozen=True, kw_only=True)
class EventType(Declaration):
    """Its events come from rows with a `time`, from a `sequence` of events, or from an action that it `observes`."""

    TYPE = "alg:EventType"
    match: Mapping[str, Match] = field(default_factory=dict)
    time: TimeColumn | None = field(default=None, metadata=spelt(term="alg:timeColumn"))
    entity: EntityColumn | None = field(default=None, metadata=spelt(term="alg:entityColumn"))
    id: str | None = field(default=None, metadata=spelt(term="alg:idColumn"))
    source: str | None = field(default=None, metadata=spelt(term="alg:sourceColumn"))
    key: str | None = field(default=None, metadata=spelt(term="alg:keyColumn"))
    sequence: Words | None = field(default=None, metadata=spelt(term="alg:steps"))
    within: timedelta | None = None
    observes: ObservedAction | None = field(default=None, metadata=spelt(term="alg:observation"))
    decimal: Literal[".", ","] | None = field(default=None, metadata=spelt(term="alg:decimalMark"))
    fields: Mapping[str, Field] = field(default_factory=dict, metadata=spelt(term="alg:fieldType"))


@dataclass(frozen=True, kw_only=True)
class EvidenceType(Declaration):
    TYPE, SHORTHAND = "alg:EvidenceType", ("of",)
    of: tuple[str, ...]
    fields: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:takesField"))
    admit: Rule | None = field(default=None, metadata=spelt(term="alg:admitRule"))
    trust: Rule = field(default=ONE, metadata=spelt(term="alg:trustRule"))
    relevance: Rule = field(default=ONE, metadata=spelt(term="alg:relevanceRule"))
    fresh_for: timedelta | None = None


@dataclass(frozen=True, kw_only=True)
class Argument(Declaration):
    TYPE, SHORTHAND = "alg:Argument", ("value",)
    value: Rule = field(metadata=spelt(term="alg:valueRule"))


@dataclass(frozen=True, kw_only=True)
class ClaimType(Declaration):
    TYPE = "alg:ClaimType"
    of: tuple[str, ...]
    supports: Rule = field(default=Rule("true"), metadata=spelt(term="alg:supportRule"))
    contradicts: Rule | None = field(default=None, metadata=spelt(term="alg:contradictionRule"))
    qualifies: Rule | None = field(default=None, metadata=spelt(term="alg:qualificationRule"))
    last: int = 1
    min_support: int = 1
    opposes: tuple[str, ...] = ()
    arguments: Mapping[str, Argument] = field(default_factory=dict, metadata=spelt(term="alg:argument"))

    @cached_property
    def rules(self) -> list[Rule]:
        return [rule for rule in (self.supports, self.contradicts, self.qualifies) if rule]


@dataclass(frozen=True, kw_only=True)
class FeatureType(Declaration):
    TYPE, SHORTHAND = "alg:FeatureType", ("value",)
    value: Rule = field(metadata=spelt(term="alg:valueRule"))
    type: Literal["number", "integer", "score", "duration", "boolean", "text"] = field(
        default="number", metadata=spelt(term="alg:valueType")
    )
    one_of: tuple[str, ...] = ()
    of: tuple[str, ...] = ()
    over: timedelta | None = None
    means: str | None = None

    @cached_property
    def parts(self) -> tuple[Rule, dict[str, tuple[str, Rule]]]:
        return self.value.aggregates()


@dataclass(frozen=True, kw_only=True)
class Range(Declaration):
    TYPE, SHORTHAND = "alg:Range", ("min", "max")
    minimum: float = field(metadata=spelt("min"))
    maximum: float = field(metadata=spelt("max"))


@dataclass(frozen=True, kw_only=True)
class Axis(Declaration):
    TYPE = "alg:Axis"
    range: Range
    value: Rule = field(metadata=spelt(term="alg:valueRule"))
    clamp: bool = False
    means: str | None = None


@dataclass(frozen=True, kw_only=True)
class MeaningSpace(Declaration):
    TYPE = "alg:MeaningSpace"
    axes: Mapping[str, Axis] = field(metadata=spelt(term="alg:axis"))
    of: tuple[str, ...] = ()
    when: Rule | None = field(default=None, metadata=spelt(term="alg:condition"))
    importance: Rule = field(default=ONE, metadata=spelt(term="alg:importanceRule"))
    calibration: float = 1.0
    state_invariant: bool = False


@dataclass(frozen=True, kw_only=True)
class AggregationPolicy(Declaration):
    TYPE = "alg:AggregationPolicy"
    window: timedelta = field(default=timedelta(hours=1), metadata=spelt(term="alg:over"))
    half_life: timedelta | None = None
    min_signals: int = 1
    min_confidence: float = 0.0
    compose: Literal["weighted-mean", "sum", "decayed-sum", "percentile", "dominant-side"] = "weighted-mean"
    percentile: float = 50.0
    confidence: Literal["weakest-link", "product", "noisy-or"] = field(
        default="weakest-link", metadata=spelt(term="alg:confidenceCalculus")
    )
    on_conflict: Literal["hold", "mark"] = "hold"
    conflict_beyond: float = 0.0


@dataclass(frozen=True, kw_only=True)
class ApprovalGate(Declaration):
    TYPE, SHORTHAND = "alg:ApprovalGate", ("by",)
    by: str = field(default="operator", metadata=spelt(term="alg:role"))
    when: Rule | None = field(default=None, metadata=spelt(term="alg:condition"))


@dataclass(frozen=True, kw_only=True)
class ActionType(Declaration):
    TYPE = "alg:ActionType"
    when: Rule = field(metadata=spelt(term="alg:condition"))
    confidence: float = field(default=0.0, metadata=spelt(term="alg:minConfidence"))
    reversibility: Literal["reversible", "partial", "irreversible"] = "irreversible"
    approval: ApprovalGate | None = field(default=None, metadata=spelt(term="alg:approvalGate"))
    risk: Risk = "low"
    blast_radius: Rule = field(default=ONE, metadata=spelt(term="alg:blastRadiusRule"))
    cooldown: timedelta | None = None
    retracts: str | None = field(default=None, metadata=spelt(term="alg:retractsType"))
    arguments: Mapping[str, Argument] = field(default_factory=dict, metadata=spelt(term="alg:argument"))


@dataclass(frozen=True, kw_only=True)
class Escalation(Declaration):
    TYPE = "alg:Escalation"
    risk: Risk
    to: str = field(metadata=spelt(term="alg:role"))


@dataclass(frozen=True, kw_only=True)
class ActionPolicy(Declaration):
    TYPE = "alg:ActionPolicy"
    full_confidence: float = 0.8
    restricted_confidence: float = 0.5
    max_blast_radius: float | None = None
    max_risk: Risk = "critical"
    escalate: Escalation | None = None
    advisory: bool = False
    requests_expire: timedelta = timedelta(hours=24)


@dataclass(frozen=True, kw_only=True)
class Setting(Declaration):
    TYPE, SHORTHAND = "alg:Setting", ("value",)
    value: str = field(metadata=spelt(term="alg:settingValue"))


@dataclass(frozen=True, kw_only=True)
class Registration(Declaration):
    TYPE = "alg:Registration"
    identifiers: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:alsoKnownAs"))
    attributes: Mapping[str, Setting] = field(default_factory=dict, metadata=spelt(term="alg:attributeSetting"))
    relationships: Mapping[str, Setting] = field(default_factory=dict, metadata=spelt(term="alg:relationshipSetting"))


@dataclass(frozen=True, kw_only=True)
class Inheritance(Declaration):
    TYPE, SHORTHAND = "alg:Inheritance", ("from",)
    file: str | None = field(default=None, metadata=spelt("from"))
    without: tuple[str, ...] = ()
    parent: str | None = None
    """The parent's name and version, which loading puts in place of its file."""


@dataclass(frozen=True, kw_only=True)
class Purpose(Declaration):
    """One version of a purpose. `entities` is a convenience of its file, and no part of the version."""

    TYPE = "alg:Purpose"
    name: str = field(metadata=spelt("purpose", "core:name"))
    version: str = field(metadata=spelt(term="core:version"))
    description: str | None = field(default=None, metadata=spelt(term="core:description"))
    inherits: Inheritance | None = field(default=None, metadata=spelt(term="alg:inheritance"))
    attributes: Mapping[str, Field] = field(default_factory=dict, metadata=spelt(term="alg:attributeType"))
    relationships: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:relationshipType"))
    entities: Mapping[str, Registration] = field(default_factory=dict, metadata=spelt(term="alg:registration"))
    events: Mapping[str, EventType] = field(metadata=spelt(term="alg:eventType"))
    evidence: Mapping[str, EvidenceType] = field(metadata=spelt(term="alg:evidenceType"))
    claims: Mapping[str, ClaimType] = field(default_factory=dict, metadata=spelt(term="alg:claimType"))
    features: Mapping[str, FeatureType] = field(default_factory=dict, metadata=spelt(term="alg:featureType"))
    meaning: MeaningSpace = field(metadata=spelt(term="alg:meaningSpace"))
    aggregate: AggregationPolicy = field(default=AggregationPolicy(), metadata=spelt(term="alg:aggregationPolicy"))
    actions: Mapping[str, ActionType] = field(default_factory=dict, metadata=spelt(term="alg:actionType"))
    policy: ActionPolicy = field(default=ActionPolicy(), metadata=spelt(term="alg:actionPolicy"))

    @cached_property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    @cached_property
    def half_life(self) -> timedelta:
        return self.aggregate.half_life or self.aggregate.window / 2

    @cached_property
    def fields_of(self) -> dict[str, dict[str, Field]]:
        """The fields that each type of evidence takes from its events."""
        return {
            kind.name: {
                name: declared
                for event in kind.of
                for name, declared in self.events[event].fields.items()
                if not kind.fields or name in kind.fields
            }
            for kind in self.evidence.values()
        }

    @cached_property
    def needed_by(self) -> dict[str, list[str]]:
        """The fields that each claim's rules read without a guard. An item with none of them has nothing to say."""
        return {
            claim.name: [
                name
                for kind in claim.of
                for name in self.fields_of[kind]
                if any(spelling(name) in rule.unguarded for rule in claim.rules)
            ]
            for claim in self.claims.values()
        }
