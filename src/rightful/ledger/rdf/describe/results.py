"""What `describe` returns. Each `query` can be given to `Ledger.query` as it is."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rightful.core.records import Scalar
from rightful.graph.sparql.library import Query

ClassKind: TypeAlias = Literal["record", "activity", "declaration", "part"]


@dataclass(frozen=True, kw_only=True)
class ValueCount:
    """One value of a field.

    Attributes:
        value: The value.
        count: How often the field has it.
    """

    value: Scalar
    count: int


@dataclass(frozen=True, kw_only=True)
class DescribedField:
    """A field of an event or of a call, an axis, or a property.

    Attributes:
        name: Its name, such as `temp_c`, `lines[].price` or `ex:iban`.
        type: The type of its values, such as `number` or `number or text`. A load's list of properties gives none.
        count: How many values it has. A null is no value, unless it has no other.
        least: The least of its values of the commonest type, if that type has an order.
        greatest: The greatest of those.
        definition: What it means, if anything says.
        property: The IRI of the user's property under which a purpose stores it too, if any.
        commonest: Its commonest values. These are found only for a field that was asked for by name.
        pattern: The SPARQL pattern that binds `?value` to each of its values.
        query: A query to start from.
    """

    name: str
    type: str | None = None
    count: int
    least: Scalar | None = None
    greatest: Scalar | None = None
    definition: str | None = None
    property: str | None = None
    commonest: list[ValueCount] = field(default_factory=list)
    pattern: str
    query: Query


@dataclass(frozen=True, kw_only=True)
class FieldGroup:
    """Records that have the same fields: the rows of one type of event, signals, calls, or one kind of result.

    Attributes:
        name: The type of event or the kind of evidence, or else `signals` or `arguments`.
        count: How many such records there are now.
        fields: Their fields.
        cut: Whether they have more fields than were looked at.
        query: A query that lists the latest of them.
    """

    name: str
    count: int
    fields: list[DescribedField]
    cut: bool = False
    query: Query


@dataclass(frozen=True, kw_only=True)
class DescribedClass:
    """A class, of Rightful's or of a load's.

    Attributes:
        name: Its prefixed name, or its IRI in angle brackets.
        kind: For one of Rightful's: whether its records are activities, parts of what somebody declared, parts of
            other records, or anything else.
        count: How many members it has, past ones included.
        current: How many of them are current, if it is a class whose members can be.
        definition: What it means, if anything says.
        properties: What its members have, or its current ones. Only a class that was asked for by name has these.
        query: A query that lists some members, or some current ones.
    """

    name: str
    kind: ClassKind = "record"
    count: int
    current: int | None = None
    definition: str | None = None
    properties: list[DescribedField] = field(default_factory=list)
    query: Query


@dataclass(frozen=True, kw_only=True)
class DescribedPurpose:
    """A purpose, as its version in force reads the store's rows.

    Attributes:
        name: Its name.
        version: The version in force.
        other_versions: Its other versions in the store.
        description: What it is for, if it says.
        events: Its types of event, each with its fields.
        signals: Its signals, whose fields are its axes.
    """

    name: str
    version: str
    other_versions: list[str]
    description: str | None
    events: list[FieldGroup]
    signals: FieldGroup | None


@dataclass(frozen=True, kw_only=True)
class DescribedTool:
    """A tool for which the gate was asked.

    Attributes:
        name: Its name.
        calls: How many calls were put to the gate. One that was put again for a person's answer counts once.
        attempts: How many were let through.
        arguments: The fields of those calls' arguments.
        results: The fields of its results, for each kind of evidence that they are.
    """

    name: str
    calls: int
    attempts: int
    arguments: FieldGroup | None
    results: list[FieldGroup]


@dataclass(frozen=True, kw_only=True)
class DescribedLoad:
    """A load in force. Its counts are its own, while its queries see every load.

    Attributes:
        name: Its name.
        version: Its version.
        triples: How many triples it has.
        classes: The classes of which it has members, the largest first.
        properties: The properties that it uses, the commonest first.
    """

    name: str
    version: str
    triples: int
    classes: list[DescribedClass]
    properties: list[DescribedField]


@dataclass(frozen=True, kw_only=True)
class StoreDescription:
    """What a store holds, or all in it that one term names. It is false if that is nothing.

    Attributes:
        purposes: The purposes, by name.
        tools: The tools, the most called first.
        loads: The loads in force, by name.
        classes: Rightful's classes that have records, by name. Or any class that the term names.
        properties: Any property that the term names.
    """

    purposes: list[DescribedPurpose]
    tools: list[DescribedTool]
    loads: list[DescribedLoad]
    classes: list[DescribedClass]
    properties: list[DescribedField] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any([self.purposes, self.tools, self.loads, self.classes, self.properties])
