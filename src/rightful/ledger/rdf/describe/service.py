"""The service that describes a store, or all in it that one term names."""

import json
from collections.abc import Iterator
from dataclasses import replace

from rightful.core.errors import BadInput, suggest_if_close
from rightful.core.modules import MODULES
from rightful.core.progress import Progress
from rightful.core.spelling import has_surrogate
from rightful.ledger.rdf.describe import fields, terms
from rightful.ledger.rdf.describe.asking import Asker
from rightful.ledger.rdf.describe.loads import describe_load
from rightful.ledger.rdf.describe.purposes import describe_purposes
from rightful.ledger.rdf.describe.results import DescribedField, FieldGroup, StoreDescription
from rightful.ledger.rdf.describe.tools import describe_tool
from rightful.ledger.session import Session


def describe(
    session: Session, term: str | None = None, *, timeout: float | None = 60, progress: Progress | None = None
) -> StoreDescription:
    """Describe a store, or what a term names in it. `Ledger.describe` describes the arguments."""
    asker = Asker(session, timeout=timeout, progress=progress)
    if term is None:
        return _whole(asker)
    if has_surrogate(term):
        raise BadInput("unknown-term", f"{term!r} is not UTF-8 text, so it names nothing.")

    # A prefixed name is quick to look up, and so is tried first.
    by_iri = _terms_at(asker, asker.meanings_of(term))
    if by_iri and not _is_name_of_tool_or_load(asker, term):
        return by_iri
    whole = _whole(asker)
    found = _narrowed(asker, whole, term)
    by_iri = by_iri or _terms_at(asker, _iris_ending_in(asker, whole, term))
    found = replace(found, classes=by_iri.classes, properties=by_iri.properties)
    if not found:
        hint = suggest_if_close(term, _names_in(whole))
        message = f"This store has no class, property, field, axis, purpose, tool or load called {term!r}.{hint}"
        raise BadInput("unknown-term", f"{message} `rightful describe` lists what it has.")
    return found


def _whole(asker: Asker) -> StoreDescription:
    return StoreDescription(
        purposes=describe_purposes(asker),
        tools=[describe_tool(asker, row) for row in asker.bundled("tools")],
        loads=[describe_load(asker.as_in(load), load) for load in asker.loads],
        classes=terms.own_classes(asker),
    )


def _is_name_of_tool_or_load(asker: Asker, term: str) -> bool:
    return term in [row["tool"] for row in asker.bundled("tools")] + [load.record.name for load in asker.loads]


def _terms_at(asker: Asker, iris: list[str]) -> StoreDescription:
    """Describe those of some IRIs that are classes or properties. Fields and axes belong to purposes and tools."""
    classes = []
    properties = []
    for iri in iris:
        if terms.is_field(asker, iri):
            continue
        if described_class := terms.class_named(asker, iri):
            classes.append(described_class)
        elif described_property := terms.property_named(asker, iri):
            properties.append(described_property)
    return StoreDescription(purposes=[], tools=[], loads=[], classes=classes, properties=properties)


def _iris_ending_in(asker: Asker, whole: StoreDescription, word: str) -> list[str]:
    """Find the classes and the loads' properties that a word names without its prefix."""
    names = [name for name in _terms_in(whole) if terms.last_word(name) == word]
    if word[:1].isupper():  # One of our classes may have no records of its own.
        names += [f"{module.prefix}:{word}" for module in MODULES]
    return sorted({iri for name in names for iri in asker.meanings_of(name)})


def _narrowed(asker: Asker, whole: StoreDescription, term: str) -> StoreDescription:
    """Keep the purposes, tools and loads that a term names, and of the others just the fields that it names."""
    purposes = []
    for purpose in whole.purposes:
        if term in (purpose.name, f"{purpose.name}@{purpose.version}"):
            purposes.append(purpose)
            continue
        events = _groups_with(asker, purpose.events, term, prefix="field:")
        signals = _group_with(asker, purpose.signals, term, prefix="axis:")
        if events or signals:
            purposes.append(replace(purpose, events=events, signals=signals))

    tools = []
    for tool in whole.tools:
        if term == tool.name:
            tools.append(tool)
            continue
        arguments = _group_with(asker, tool.arguments, term, prefix="field:")
        results = _groups_with(asker, tool.results, term, prefix="field:")
        if arguments or results:
            tools.append(replace(tool, arguments=arguments, results=results))

    loads = [load for load in whole.loads if term in (load.name, f"{load.name}@{load.version}")]
    return StoreDescription(purposes=purposes, tools=tools, loads=loads, classes=[])


def _groups_with(asker: Asker, groups: list[FieldGroup], term: str, *, prefix: str) -> list[FieldGroup]:
    """Keep a type of event or a kind of result that a term names, and of the others the fields that it names."""
    kept = []
    for group in groups:
        if group.name == term:
            kept.append(group)
        elif narrowed := _group_with(asker, group, term, prefix=prefix):
            kept.append(narrowed)
    return kept


def _group_with(asker: Asker, group: FieldGroup | None, term: str, *, prefix: str) -> FieldGroup | None:
    if group is None:
        return None
    iris = asker.meanings_of(term)
    named = []
    for field in group.fields:
        if _is_named(field, term) or _is_named(field, term.removeprefix(prefix)) or field.property in iris:
            named.append(field)
    if not named:
        return None
    return replace(group, fields=[fields.with_commonest(asker, field) for field in named])


def _is_named(field: DescribedField, name: str) -> bool:
    """Say whether a name is a field's whole path or its last key, which may be in quotes there."""
    path = f".{field.name}"
    endings = (f".{name}", f".{json.dumps(name, ensure_ascii=False)}")
    return path.endswith(endings) or path.rstrip("[]").endswith(endings)


def _terms_in(whole: StoreDescription) -> Iterator[str]:
    for described in whole.classes:
        yield described.name
    for load in whole.loads:
        yield from (described.name for described in load.classes)
        yield from (described.name for described in load.properties)


def _names_in(whole: StoreDescription) -> set[str]:
    names = {*_terms_in(whole), *(load.name for load in whole.loads)}
    groups: list[FieldGroup | None] = []
    for purpose in whole.purposes:
        names.add(purpose.name)
        groups += [*purpose.events, purpose.signals]
    for tool in whole.tools:
        names.add(tool.name)
        groups += [tool.arguments, *tool.results]
    for group in filter(None, groups):
        names.update(field.name for field in group.fields)
    return names
