"""A purpose says what events mean, and what may be done about them.

Each dataclass is one section of a purpose's file, and each of its fields is a key, whose docstring is its reference.
`spelt` gives a field's key and its RDF term, where those are not its own name. Stores hold both, so neither may
change. A new key also needs a property shape in shapes/purpose.ttl.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import ClassVar, Literal, TypeAlias, get_args

from rightful.core.time_zones import changes_clocks
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.declarations.table import Declaration, Words, spelt

Risk: TypeAlias = Literal["low", "medium", "high", "critical"]
RISKS: tuple[str, ...] = get_args(Risk)
"""The tiers of risk, from the lowest."""
FeatureValueType: TypeAlias = Literal["number", "integer", "score", "duration", "boolean", "text"]
ONE = Rule("1")
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
"""What a purpose, and anything that it declares, may be called."""


@dataclass(frozen=True, kw_only=True)
class Field(Declaration):
    """A typed value that is read from a column of a row, or an attribute of an entity."""

    TYPE = "alg:FieldType"
    SHORTHAND = ("type",)

    type: Literal["number", "integer", "text", "boolean"] = field(metadata=spelt(term="alg:valueType"))
    """The type of the value."""
    column: str | None = field(default=None, metadata=spelt("from"))
    """The column, or a dotted path into JSON. By default it is the field's own name."""
    optional: bool = False
    """Whether the value may be missing."""
    own_property: str | None = field(default=None, metadata=spelt("property", "alg:ownProperty"))
    """One of your own RDF properties, under which the value is stored too."""
    lookup: str | None = field(default=None, metadata=spelt(term="alg:fromLookup"))
    """The lookup that takes its value from the loads, in place of a column."""


@dataclass(frozen=True, kw_only=True)
class TimeColumn(Declaration):
    """Where a row's time is, how it is written, and how far in the future it may lie."""

    TYPE = "alg:TimeColumn"
    SHORTHAND = ("from",)

    column: str = field(metadata=spelt("from"))
    """A column. Several are written as a JSON list, because the values of an RDF property have no order."""
    zone: str | None = None
    """The time zone of times that are written without one, such as `Europe/Paris`."""
    zone_column: str | None = field(default=None, metadata=spelt("zone-from"))
    """The column that gives each row's time zone."""
    format: str | None = None
    """How the time is written, where that cannot be told from the text."""
    earliest: int | None = field(default=None, metadata=spelt(term="alg:earliestYear"))
    """The earliest year that a row's time may have."""
    tolerance: timedelta = field(default=timedelta(minutes=5), metadata=spelt(term="alg:clockTolerance"))
    """How far in the future a row's time may lie."""

    @cached_property
    def columns(self) -> list[str]:
        """The columns that make up the time, in order."""
        with suppress(ValueError):
            if self.column.startswith('["'):
                return [str(column) for column in json.loads(self.column)]
        return [self.column]


@dataclass(frozen=True, kw_only=True)
class Interval(Declaration):
    """Where a row gives the other end of an event that lasts, or its length. The event's `time` is one end."""

    TYPE = "alg:IntervalColumns"
    VARIABLES: ClassVar[tuple[str, ...]] = ("start", "end", "duration")
    """What rules can read of an event that lasts."""

    start: str | None = field(default=None, metadata=spelt(term="alg:startColumn"))
    """The column with the event's start. Its `time` is then its end."""
    end: str | None = field(default=None, metadata=spelt(term="alg:endColumn"))
    """The column with the event's end. Its `time` is then its start."""
    duration: str | None = field(default=None, metadata=spelt(term="alg:durationColumn"))
    """The column with the event's length, as a number of `unit`."""
    unit: Literal["ms", "s", "m", "h", "d"] | None = field(default=None, metadata=spelt(term="alg:durationUnit"))
    """The unit of `duration`."""
    time_is: Literal["start", "end"] | None = None
    """With `duration`: which end of the event its `time` is."""

    @property
    def time_is_start(self) -> bool:
        """Whether the event's time is its start, and not its end."""
        return self.end is not None or self.time_is == "start"

    @cached_property
    def columns(self) -> list[str]:
        """The columns that it reads. Like a time, an end may have several."""
        written = self.start or self.end or self.duration
        return TimeColumn(column=written).columns if written else []


@dataclass(frozen=True, kw_only=True)
class EntityColumn(Declaration):
    """Where a row names its entity, and whether a new name registers one."""

    TYPE = "alg:EntityColumn"
    SHORTHAND = ("from",)

    column: str = field(metadata=spelt("from"))
    """The column that names the entity."""
    register: bool = False
    """Whether a new name registers an entity."""
    exact: bool = field(default=False, metadata=spelt(term="alg:exactNames"))
    """Whether a new name registers even if it differs from a known one only by case, width or punctuation."""


@dataclass(frozen=True, kw_only=True)
class EntityIri(Declaration):
    """How the value that names an entity gives one of the user's IRIs, if it is not written as one."""

    TYPE = "alg:EntityIri"
    SHORTHAND = ("template",)

    template: str | None = field(default=None, metadata=spelt(term="alg:iriTemplate"))
    """The IRI, with a place for the value that names the entity."""
    match: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:matchProperty"))
    """The properties in your loads whose value is the entity's name."""


@dataclass(frozen=True, kw_only=True)
class Prefix(Declaration):
    """The namespace for which one of the user's prefixes stands."""

    TYPE = "alg:Prefix"
    SHORTHAND = ("namespace",)
    EMPTY: ClassVar[str] = ":"
    """The name under which the empty prefix is declared."""

    namespace: str
    """The namespace's IRI."""


@dataclass(frozen=True, kw_only=True)
class Lookup(Declaration):
    """A value that rules take from the loads: the one that a pattern gives the variable of the same name."""

    TYPE = "alg:LoadLookup"
    SHORTHAND = ("pattern",)

    pattern: Rule = field(metadata=spelt(term="alg:patternRule"))
    """A graph pattern over your loads, which binds the variable that has the lookup's name."""


@dataclass(frozen=True, kw_only=True)
class Match(Declaration):
    """The values that a column must have for a row to be of a type of event."""

    TYPE = "alg:Match"
    SHORTHAND = ("one-of",)

    one_of: tuple[str, ...]
    """The values that the column may have."""


@dataclass(frozen=True, kw_only=True)
class ObservedAction(Declaration):
    """Another purpose's action, which is an event to this one."""

    TYPE = "alg:ObservedAction"

    purpose: str = field(metadata=spelt(term="alg:observedPurpose"))
    """The name of the other purpose."""
    action: str = field(metadata=spelt(term="alg:observedAction"))
    """The name of its action."""


@dataclass(frozen=True, kw_only=True)
class EventType(Declaration):
    """A type of event.

    Its events come from rows with a `time`, from a `sequence` of other events, from an action that it `observes`,
    from the `silence` of other events, or from a schedule that says how often, with `every`.
    """

    TYPE = "alg:EventType"

    match: Mapping[str, Match] = field(default_factory=dict)
    time: TimeColumn | None = field(default=None, metadata=spelt(term="alg:timeColumn"))
    interval: Interval | None = field(default=None, metadata=spelt(term="alg:intervalColumns"))
    entity: EntityColumn | None = field(default=None, metadata=spelt(term="alg:entityColumn"))
    id: str | None = field(default=None, metadata=spelt(term="alg:idColumn"))
    """The column with the row's id."""
    source: str | None = field(default=None, metadata=spelt(term="alg:sourceColumn"))
    """The column that names who reported the row. By default, the type of event is the one source."""
    key: str | None = field(default=None, metadata=spelt(term="alg:keyColumn"))
    """A column. A later row with the same value in it supersedes the earlier."""
    sequence: Words | None = field(default=None, metadata=spelt(term="alg:steps"))
    """In place of `time`: the types of event that, in this order, make up this one."""
    within: timedelta | None = None
    """The time within which the whole `sequence` must happen."""
    observes: ObservedAction | None = field(default=None, metadata=spelt(term="alg:observation"))
    decimal: Literal[".", ","] | None = field(default=None, metadata=spelt(term="alg:decimalMark"))
    """The decimal mark, where the file does not show which it is."""
    fields: Mapping[str, Field] = field(default_factory=dict, metadata=spelt(term="alg:fieldType"))
    silence: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:silenceOf"))
    """In place of `time`: the types of event whose absence is this event."""
    silent_for: timedelta | None = field(default=None, metadata=spelt("for", "alg:silentFor"))
    """How long the `silence` must last."""
    every: timedelta | None = None
    """In place of `time`: how often this event happens by the clock."""
    at: str | None = field(default=None, metadata=spelt(term="alg:timeOfDay"))
    """The time of day at which the schedule fires."""
    zone: str | None = field(default=None, metadata=spelt(term="alg:scheduleZone"))
    """The time zone of the schedule."""

    @cached_property
    def carried_fields(self) -> dict[str, Field]:
        """The fields that its events carry themselves. The others are reference material, which `admit` looks up."""
        return {name: declared for name, declared in self.fields.items() if declared.lookup is None}

    @cached_property
    def steps(self) -> list[str]:
        """The steps of a composite event, in order. Any other type of event has none."""
        return (self.sequence or "").split()

    @property
    def is_timer(self) -> bool:
        """Whether it is a silence or a schedule."""
        return bool(self.silence or self.every)


@dataclass(frozen=True, kw_only=True)
class EvidenceType(Declaration):
    """Which events may become evidence, and how far they are trusted."""

    TYPE = "alg:EvidenceType"
    SHORTHAND = ("of",)

    of: tuple[str, ...]
    """The types of event from which it is taken."""
    fields: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:takesField"))
    """The fields that it takes. By default it takes all."""
    admit: Rule | None = field(default=None, metadata=spelt(term="alg:admitRule"))
    """A rule. If it is false, the row is rejected as this evidence."""
    trust: Rule = field(default=ONE, metadata=spelt(term="alg:trustRule"))
    """How far an item is believed, from 0 to 1."""
    relevance: Rule = field(default=ONE, metadata=spelt(term="alg:relevanceRule"))
    """How much an item bears on the purpose, from 0 to 1."""
    fresh_for: timedelta | None = None
    """After this time, an item's fields have no value, and claims that need them lapse."""


@dataclass(frozen=True, kw_only=True)
class Argument(Declaration):
    """The rule that gives one argument of a claim or an action."""

    TYPE = "alg:Argument"
    SHORTHAND = ("value",)

    value: Rule = field(metadata=spelt(term="alg:valueRule"))
    """The rule that computes the argument."""


@dataclass(frozen=True, kw_only=True)
class ClaimType(Declaration):
    """A statement, and the rules by which evidence supports, contradicts or qualifies it."""

    TYPE = "alg:ClaimType"

    of: tuple[str, ...]
    """The types of evidence that it weighs."""
    supports: Rule = field(default=Rule("true"), metadata=spelt(term="alg:supportRule"))
    """A rule that is true of an item that supports the claim."""
    contradicts: Rule | None = field(default=None, metadata=spelt(term="alg:contradictionRule"))
    """A rule that is true of an item that contradicts it. Without one, an item that meets no other rule contradicts."""
    qualifies: Rule | None = field(default=None, metadata=spelt(term="alg:qualificationRule"))
    """A rule that is true of an item that weakens the claim without contradicting it."""
    last: int = 1
    """How many of the latest items of each type it weighs, from 1 to 100."""
    min_support: int = 1
    """How many of those items must support it."""
    opposes: tuple[str, ...] = ()
    """The claims that should not be active together with it. When they are, the context flags both."""
    arguments: Mapping[str, Argument] = field(default_factory=dict, metadata=spelt(term="alg:argument"))

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules that it has, of those that give an item's stance."""
        return [rule for rule in (self.supports, self.contradicts, self.qualifies) if rule]


@dataclass(frozen=True, kw_only=True)
class FeaturePart(Declaration):
    """One typed value of a feature, and the rule that computes it."""

    TYPE = "alg:FeaturePart"
    SHORTHAND = ("value",)

    value: Rule = field(metadata=spelt(term="alg:valueRule"))
    """The rule that computes the part. It may use aggregates, such as `AVG`."""
    type: FeatureValueType = field(default="number", metadata=spelt(term="alg:valueType"))
    """The type of its value. A `score` is from 0 to 1, and a `duration` is in seconds."""
    one_of: tuple[str, ...] = ()
    """The categories that a text may be."""
    means: str | None = None
    """A definition, for people."""

    @cached_property
    def split(self) -> tuple[Rule, dict[str, tuple[str, Rule]]]:
        """The rule with variables in place of its aggregates, and the function and the argument of each of those."""
        return self.value.aggregates()


@dataclass(frozen=True, kw_only=True)
class FeatureType(Declaration):
    """A value, or a structure of named `parts`, that is computed from the newest evidence or from a window of it."""

    TYPE = "alg:FeatureType"
    SHORTHAND = ("value",)

    value: Rule | None = field(default=None, metadata=spelt(term="alg:valueRule"))
    """The rule that computes it. It may use `COUNT`, `SUM`, `AVG`, `MIN`, `MAX` and `STDEV`."""
    type: FeatureValueType = field(default="number", metadata=spelt(term="alg:valueType"))
    """The type of its value. A `score` is from 0 to 1, and a `duration` is in seconds."""
    one_of: tuple[str, ...] = ()
    """The categories that a text may be."""
    of: tuple[str, ...] = ()
    """The types of evidence that its aggregates read."""
    over: timedelta | None = None
    """The window that its aggregates read. It ends at the clock, and includes the new item."""
    means: str | None = None
    """A definition, for people."""
    parts: Mapping[str, FeaturePart] = field(default_factory=dict, metadata=spelt(term="alg:featurePart"))

    @cached_property
    def computed(self) -> list[FeaturePart]:
        """All that is computed for it: its parts, or else its one value as a part with no name."""
        if self.value is None:
            return list(self.parts.values())
        whole = FeaturePart(
            value=self.value, type=self.type, one_of=self.one_of, written_at=self.written_at, written_in=self.written_in
        )
        return [whole]


@dataclass(frozen=True, kw_only=True)
class Range(Declaration):
    """The least and the greatest value of an axis."""

    TYPE = "alg:Range"
    SHORTHAND = ("min", "max")

    minimum: float = field(metadata=spelt("min"))
    """The least value."""
    maximum: float = field(metadata=spelt("max"))
    """The greatest value."""


@dataclass(frozen=True, kw_only=True)
class Axis(Declaration):
    """One dimension of meaning, and the rule that places an event on it."""

    TYPE = "alg:Axis"

    range: Range
    value: Rule = field(metadata=spelt(term="alg:valueRule"))
    """The rule that places an event on the axis."""
    clamp: bool = False
    """Whether a value out of range is moved to the nearest end. Otherwise it is rejected."""
    normalization: Literal["bounded", "log"] = "bounded"
    """How a value is scaled when it becomes a signal."""
    means: str | None = None
    """A definition, for people."""


@dataclass(frozen=True, kw_only=True)
class Component(Declaration):
    """How far a direction goes on one axis."""

    TYPE = "alg:Component"
    SHORTHAND = ("value",)

    value: float = field(metadata=spelt(term="alg:coordinate"))
    """The direction's coordinate on this axis."""


@dataclass(frozen=True, kw_only=True)
class Direction(Declaration):
    """A named vector, with which the rules of actions can compare the aggregate. Its length does not matter."""

    TYPE = "alg:Direction"

    axes: Mapping[str, Component] = field(metadata=spelt(term="alg:component"))

    @cached_property
    def vector(self) -> dict[str, float]:
        """Its value on each axis that it names."""
        return {name: component.value for name, component in self.axes.items()}


@dataclass(frozen=True, kw_only=True)
class MeaningSpace(Declaration):
    """The axes on which events are placed, and when an event is read at all."""

    TYPE = "alg:MeaningSpace"

    axes: Mapping[str, Axis] = field(metadata=spelt(term="alg:axis"))
    of: tuple[str, ...] = ()
    """The types of evidence that prompt a reading. By default all do."""
    when: Rule | None = field(default=None, metadata=spelt(term="alg:condition"))
    """A rule. If it is false there is no reading, which is not the same as a reading of zero."""
    importance: Rule = field(default=ONE, metadata=spelt(term="alg:importanceRule"))
    """A number or a rule that weighs the signal."""
    calibration: float = 1.0
    """A factor on the signal's confidence, from 0 to 1."""
    state_invariant: bool = False
    """Declares that the rules read this event's fields alone. It is checked."""
    normalization: Literal["bounded", "unit-sphere"] = "bounded"
    """`unit-sphere` gives every signal the length 1."""
    directions: Mapping[str, Direction] = field(default_factory=dict, metadata=spelt(term="alg:direction"))


@dataclass(frozen=True, kw_only=True)
class AggregationPolicy(Declaration):
    """How the signals of a window are combined."""

    TYPE = "alg:AggregationPolicy"

    window: timedelta = field(default=timedelta(hours=1), metadata=spelt(term="alg:over"))
    """How long a signal counts."""
    half_life: timedelta | None = None
    """The time in which a signal loses half its weight. By default it is half the window."""
    min_signals: int = 1
    """With fewer signals than this, the aggregate is held and nothing is done."""
    min_confidence: float = 0.0
    """A signal that is less confident than this is left out."""
    compose: Literal["weighted-mean", "sum", "decayed-sum", "percentile", "dominant-side"] = "weighted-mean"
    """How the signals' values are combined."""
    percentile: float = 50.0
    """The percentile that `compose: percentile` takes."""
    confidence: Literal["weakest-link", "product", "noisy-or"] = field(
        default="weakest-link", metadata=spelt(term="alg:confidenceCalculus")
    )
    """How the signals' confidences are combined."""
    on_conflict: Literal["hold", "mark"] = "hold"
    """When signals conflict, `hold` does nothing, and `mark` goes on with less confidence."""
    conflict_beyond: float = 0.0
    """Signals conflict when one is above this and another below its negative. With 0, noise is left out by rule."""


@dataclass(frozen=True, kw_only=True)
class ApprovalGate(Declaration):
    """The role that must approve an action, always or only when a rule is true."""

    TYPE = "alg:ApprovalGate"
    SHORTHAND = ("by",)

    by: str = field(default="operator", metadata=spelt(term="alg:role"))
    """The role that must approve, or `none` for no approval."""
    when: Rule | None = field(default=None, metadata=spelt(term="alg:condition"))
    """A rule. Approval is needed only when it is true."""


@dataclass(frozen=True, kw_only=True)
class ActionType(Declaration):
    """Something that the purpose may conclude should be done, and on what terms."""

    TYPE = "alg:ActionType"

    when: Rule = field(metadata=spelt(term="alg:condition"))
    """A rule on the aggregate. The action is considered when it is true."""
    confidence: float = field(default=0.0, metadata=spelt(term="alg:minConfidence"))
    """Below this confidence, the action is deferred."""
    reversibility: Literal["reversible", "partial", "irreversible"] = "irreversible"
    """Whether it can be undone. An irreversible action needs approval, unless `approval` is `none`."""
    approval: ApprovalGate | None = field(default=None, metadata=spelt(term="alg:approvalGate"))
    risk: Risk = "low"
    """Its tier of risk, which `policy.max-risk` and `policy.escalate` read."""
    blast_radius: Rule = field(default=ONE, metadata=spelt(term="alg:blastRadiusRule"))
    """A number or a rule that says how much the action touches."""
    cooldown: timedelta | None = None
    """How long it is blocked after it was emitted for the entity."""
    retracts: str | None = field(default=None, metadata=spelt(term="alg:retractsType"))
    """The action whose latest emission this one takes back."""
    match: Rule | None = field(default=None, metadata=spelt(term="alg:matchRule"))
    """In a choice: a number or a rule that says how well this action matches."""
    arguments: Mapping[str, Argument] = field(default_factory=dict, metadata=spelt(term="alg:argument"))


@dataclass(frozen=True, kw_only=True)
class Choice(Declaration):
    """Actions that exclude each other. The greatest `match` is the best, and then the one that is listed first."""

    TYPE = "alg:ActionChoice"
    SHORTHAND = ("among",)

    among: Words
    """The names of the actions."""

    @cached_property
    def names(self) -> list[str]:
        """The names of its actions, in order."""
        return self.among.split()


@dataclass(frozen=True, kw_only=True)
class Escalation(Declaration):
    """From this tier of risk up, only this role can approve."""

    TYPE = "alg:Escalation"

    risk: Risk
    """The lowest tier of risk that is escalated."""
    to: str = field(metadata=spelt(term="alg:role"))
    """The role that must then approve."""


@dataclass(frozen=True, kw_only=True)
class ActionPolicy(Declaration):
    """The limits that hold for all of a purpose's actions."""

    TYPE = "alg:ActionPolicy"

    full_confidence: float = 0.8
    """From this confidence, every action may be emitted."""
    restricted_confidence: float = 0.5
    """From this confidence, reversible actions are emitted and others proposed. Below it, all are deferred."""
    max_blast_radius: float | None = None
    """An action with a greater blast radius is blocked."""
    max_risk: Risk = "critical"
    """An action of a higher tier of risk is blocked."""
    escalate: Escalation | None = None
    advisory: bool = False
    """Whether it only proposes what it would otherwise emit."""
    requests_expire: timedelta = timedelta(hours=24)
    """How long a queued or proposed action stays open."""


@dataclass(frozen=True, kw_only=True)
class Setting(Declaration):
    """The value of one of an entity's attributes or relationships, as it is written in the file."""

    TYPE = "alg:Setting"
    SHORTHAND = ("value",)

    value: str = field(metadata=spelt(term="alg:settingValue"))
    """The attribute's value, or the name of the related entity."""


@dataclass(frozen=True, kw_only=True)
class Registration(Declaration):
    """An entity that a purpose's file lists."""

    TYPE = "alg:Registration"

    identifiers: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:alsoKnownAs"))
    """Other names by which rows may refer to the entity."""
    attributes: Mapping[str, Setting] = field(default_factory=dict, metadata=spelt(term="alg:attributeSetting"))
    relationships: Mapping[str, Setting] = field(default_factory=dict, metadata=spelt(term="alg:relationshipSetting"))


@dataclass(frozen=True, kw_only=True)
class Inheritance(Declaration):
    """The parent of a sub-purpose, and the parent's actions that it leaves out."""

    TYPE = "alg:Inheritance"
    SHORTHAND = ("from",)

    file: str | None = field(default=None, metadata=spelt("from"))
    """The parent's file."""
    without: tuple[str, ...] = ()
    """The parent's actions that are left out."""
    parent: str | None = None
    """The parent's name and version, which loading puts in place of its file."""


@dataclass(frozen=True, kw_only=True)
class Purpose(Declaration):
    """One version of a purpose. The manual's page "Writing a purpose" explains each section.

    Attributes:
        name: Its name.
        version: Its version, which cannot change once it is in a store.
        description: What it is for, in words.
        inherits: The purpose that it was made from, if any.
        prefixes: The user's prefixes. A stored purpose also has those that it took from the loads.
        entity_iri: How its entities are the user's IRIs, if they are.
        lookups: The values that its rules take from the loads, by name.
        attributes: The type of each fact about entities that its rules read.
        relationships: The names of the links between entities that its rules follow.
        entities: Entities to register. They are a convenience of its file, and no part of the version.
        events: The types of event, by name.
        evidence: The types of evidence, by name.
        claims: The statements that evidence can support, by name.
        features: The values that are computed from evidence, by name.
        meaning: The axes on which events are placed.
        aggregate: How signals are combined.
        actions: What it may conclude should be done, by name.
        choices: The sets of actions that exclude each other, by name.
        policy: The limits that hold for all its actions.
    """

    TYPE = "alg:Purpose"

    name: str = field(metadata=spelt("purpose", "core:name"))
    version: str = field(metadata=spelt(term="core:version"))
    description: str | None = field(default=None, metadata=spelt(term="core:description"))
    inherits: Inheritance | None = field(default=None, metadata=spelt(term="alg:inheritance"))
    prefixes: Mapping[str, Prefix] = field(default_factory=dict, metadata=spelt(term="alg:prefix"))
    entity_iri: EntityIri | None = None
    lookups: Mapping[str, Lookup] = field(default_factory=dict, metadata=spelt(term="alg:lookup"))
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
    choices: Mapping[str, Choice] = field(default_factory=dict, metadata=spelt(term="alg:choice"))
    policy: ActionPolicy = field(default=ActionPolicy(), metadata=spelt(term="alg:actionPolicy"))

    @cached_property
    def key(self) -> str:
        """Its name and version, as NAME@VERSION."""
        return f"{self.name}@{self.version}"

    @cached_property
    def namespaces(self) -> dict[str, str]:
        """The namespace of each of its prefixes."""
        return {name.removesuffix(Prefix.EMPTY): prefix.namespace for name, prefix in self.prefixes.items()}

    @cached_property
    def has_changing_clocks(self) -> bool:
        """Whether the times of its rows may be in a zone that repeats an hour."""
        times = [event.time for event in self.events.values() if event.time]
        return any(time.zone_column or (time.zone and changes_clocks(time.zone)) for time in times)

    @cached_property
    def choice_of(self) -> dict[str, Choice]:
        """The choice of each action that is in one."""
        return {name: choice for choice in self.choices.values() for name in choice.names}

    @cached_property
    def interval_variables(self) -> tuple[str, ...]:
        """The variables for an event's start, end and length, which its rules have only if some event lasts."""
        if any(event.interval for event in self.events.values()):
            return Interval.VARIABLES
        return ()

    @cached_property
    def timers(self) -> list[EventType]:
        """Its silences and schedules, in the order of their names."""
        return [event for _, event in sorted(self.events.items()) if event.is_timer]

    @cached_property
    def half_life(self) -> timedelta:
        """The time in which a signal loses half its weight."""
        return self.aggregate.half_life or self.aggregate.window / 2

    @cached_property
    def fields_of(self) -> dict[str, dict[str, Field]]:
        """The fields that each type of evidence takes from its events."""
        return {evidence.name: self._fields_taken_by(evidence) for evidence in self.evidence.values()}

    def _fields_taken_by(self, evidence: EvidenceType) -> dict[str, Field]:
        taken = {}
        for event in evidence.of:
            for name, declared in self.events[event].fields.items():
                if not evidence.fields or name in evidence.fields:
                    taken[name] = declared
        return taken

    @cached_property
    def needed_by(self) -> dict[str, list[str]]:
        """The fields that each claim's rules read without a guard. An item with none of them has nothing to say."""
        return {claim.name: self._fields_needed_by(claim) for claim in self.claims.values()}

    def _fields_needed_by(self, claim: ClaimType) -> list[str]:
        unguarded = {variable for rule in claim.rules for variable in rule.unguarded}
        for name, lookup in self.lookups.items():
            if any(variable_name(name) in rule.variables for rule in claim.rules):
                unguarded |= lookup.pattern.variables
        needed = []
        for evidence in claim.of:
            for name in self.fields_of[evidence]:
                if variable_name(name) in unguarded:
                    needed.append(name)
        return needed
