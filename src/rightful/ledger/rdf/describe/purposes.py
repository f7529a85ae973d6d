"""Purposes, with their events and axes. docs/graph/present.md says which copy of a row is current."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from rightful.ledger.rdf.describe import fields
from rightful.ledger.rdf.describe.asking import Asker, literal
from rightful.ledger.rdf.describe.fields import Column
from rightful.ledger.rdf.describe.results import DescribedField, DescribedPurpose, FieldGroup

_PLAN = "prov:wasGeneratedBy/prov:qualifiedAssociation/prov:hadPlan"


class _Records(NamedTuple):
    """Two patterns that have each of the same records once."""

    variable: str
    counted: str
    listed: str
    """This one binds `?time` and `?entity` too."""


def describe_purposes(asker: Asker) -> list[DescribedPurpose]:
    """Describe each purpose by its version in force."""
    versions = asker.bundled("purposes")
    in_force = [version for version in versions if version["inForce"]]
    purposes = []
    for purpose in in_force:
        others = [other for other in versions if other["name"] == purpose["name"] and other is not purpose]
        described = DescribedPurpose(
            name=purpose["name"],
            version=purpose["version"],
            other_versions=[other["version"] for other in others],
            description=purpose["description"],
            events=_events(asker, purpose, is_alone=len(in_force) == 1),
            signals=_signals(asker, purpose),
        )
        purposes.append(described)
    return purposes


def _events(asker: Asker, purpose: Mapping[str, Any], *, is_alone: bool) -> list[FieldGroup]:
    rows_by_event = defaultdict(list)
    for row in asker.bundled("events", purpose=purpose["id"]):
        rows_by_event[row["event"]].append(row)

    events = []
    for event, rows in rows_by_event.items():
        if rows[0]["fromRows"]:
            records = _current_rows(asker, event, purpose=purpose["name"], is_alone=is_alone)
        else:
            records = _derived_events(event, purpose=purpose["name"])
        types = {row["field"]: row["type"] for row in rows if row["field"]}
        group = _group(asker, event, records, prefix="field:", types=types)
        properties = {row["field"]: _iri_of(asker, row["property"], purpose) for row in rows if row["property"]}
        described = [replace(field, property=properties.get(field.name)) for field in group.fields]
        events.append(replace(group, fields=described))
    return events


def _iri_of(asker: Asker, name: str, purpose: Mapping[str, Any]) -> str:
    """Write out a name as a purpose does."""
    prefix, _, local = name.partition(":")
    for row in asker.bundled("prefixes", purpose=purpose["id"]):
        if row["prefix"].removesuffix(":") == prefix:
            return f"{row['namespace']}{local}"
    return name.removeprefix("<").removesuffix(">")


def _current_rows(asker: Asker, event: str, *, purpose: str, is_alone: bool) -> _Records:
    """Find the simplest pattern that has each standing row of a type of event once, whichever version read it."""
    current = "?row a alg:RawData ; core:current true"
    named = f"{current} ; core:name {literal(event)}"
    context = " ; alg:time ?time ; alg:concerns/core:name ?entity"
    if is_alone:
        return _Records("?row", counted=f"{named} .", listed=f"{named}{context} .")
    own = f"{named} ; {_PLAN}/core:name {literal(purpose)}"
    count = asker.count(own)

    # Where two purposes read the same row, its current copy is the other's, under the other's name for the event.
    copies = (
        f"?copy core:name {literal(event)} ; alg:payload ?payload . "
        f"?result prov:wasDerivedFrom ?copy ; alg:purpose/core:name {literal(purpose)} ; alg:entity/core:name ?entity"
    )
    shared = f"{current}{context} ; alg:payload ?payload . {{ SELECT DISTINCT ?payload ?entity {{ {copies} }} }}"
    if asker.count(shared) > count:
        return _Records("?row", counted=shared, listed=shared)
    if asker.count(named) == count:
        own = named
    return _Records("?row", counted=f"{own} .", listed=f"{own}{context} .")


def _derived_events(event: str, *, purpose: str) -> _Records:
    """Find the composite events, or the observed actions, of the version in force."""
    pattern = (
        f"?row a alg:RawData ; core:name {literal(event)} ; alg:time ?time ; {_PLAN} {_in_force(purpose)} . "
        f"?event prov:wasDerivedFrom ?row ; alg:candidate ?entity . {_standing('?row')}"
    )
    return _Records("?row", counted=pattern, listed=pattern)


def _signals(asker: Asker, purpose: Mapping[str, Any]) -> FieldGroup:
    signals = f"?signal a alg:Signal ; alg:purpose {_in_force(purpose['name'])}"
    context = " ; alg:emittedAt ?time ; alg:entity/core:name ?entity"
    standing = _standing("?signal")
    records = _Records("?signal", counted=f"{signals} . {standing}", listed=f"{signals}{context} . {standing}")
    meanings = {row["axis"]: row["means"] for row in asker.bundled("axes", purpose=purpose["id"])}
    group = _group(asker, "signals", records, prefix="axis:", types=dict.fromkeys(meanings, "number"))
    return replace(group, fields=[replace(axis, definition=meanings[axis.name]) for axis in group.fields])


def _in_force(purpose: str) -> str:
    return f"[ core:name {literal(purpose)} ; core:current true ]"


def _standing(record: str) -> str:
    """Write the pattern that leaves out what rests on anything withdrawn."""
    return f"MINUS {{ [] core:withdraws ?ground . {record} (prov:wasDerivedFrom|prov:hadMember)* ?ground }}"


def _group(asker: Asker, name: str, records: _Records, *, prefix: str, types: Mapping[str, str]) -> FieldGroup:
    """Describe some records' declared fields, whose terms have a prefix."""
    record = records.variable
    types_by_term = {prefix + field_name: declared for field_name, declared in types.items()}
    count, tallies = fields.measure_columns(asker, records.counted, record=record, types=types_by_term)
    described: list[DescribedField] = []
    columns = []
    for field_name, declared in types.items():
        term = prefix + field_name
        values = fields.with_properties(records.listed, record=record, properties=f"{term} ?value")
        query = fields.query_on_values(asker, tallies[term], values, of=field_name, by="entity")
        field = fields.described(field_name, tallies[term], pattern=values, query=query)
        described.append(replace(field, type=declared))
        columns.append(Column(field_name, term, is_always_there=field.count == count))
    first = ["?time", "?entity"]
    listing = fields.listing(records.listed, first=first, record=record, columns=columns, order="DESC(?time) ?entity")
    query = asker.offer(f"Which are the latest {record.removeprefix('?')}s?", listing)
    return FieldGroup(name=name, count=count, fields=described, query=query)
