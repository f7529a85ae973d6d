"""Purposes and entities: what must be in the store before an event can mean anything.

Each kind of command here has a function that makes it, followed by its handler. A version of a purpose never changes,
and an identifier never moves to another entity: a merge only leads on from the one that it names.
"""

import json
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rightful.algebra import commands, records, state
from rightful.algebra.purposes.model import NAME, Purpose, Registration
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Scalar, Value
from rightful.core.spelling import has_surrogate, read_value
from rightful.journal.journal import Journal
from rightful.ledger.command import Command, canonical
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of

# What the names of the subjects start with.
PURPOSES = "purpose/"
IDENTITIES = "identity/"
CASES = "case/"
REFUSED = "refused/"
RETRACTED = "retracted/"

OBSERVERS = "observers"
"""The subject that has, for each purpose that observes others' actions, the version that does so."""
MAX_IDENTIFIER = 256
FOR_LINK = "for_link"
"""The key that marks the receipt of an identification which a link set going."""

# What the terms of an entity's facts start with.
ATTRIBUTE = "attr:"
RELATIONSHIP = "rel:"


def case_subject(purpose_key: str, entity: str) -> str:
    """Name the subject of one entity under one version of a purpose."""
    return f"{CASES}{purpose_key}/{entity}"


# Purposes


def declared(source: Transaction | View, key: str) -> Purpose:
    """Read a stored purpose by its NAME@VERSION. Every declaration in it knows its IRI."""
    iri = state.PURPOSE.iri(source, PURPOSES + key)
    if iri is None:
        raise BadInput("unknown-purpose", f"The purpose {key} is not in this store. Run or declare its file first.")
    return rdf.stored(Purpose, iri, view_of(source))


def purpose_keys(journal: Journal) -> list[str]:
    """List the store's purposes, as NAME@VERSION."""
    return [subject.name.removeprefix(PURPOSES) for subject in journal.subjects(PURPOSES)]


def declaration(purpose: Purpose) -> Command[commands.DeclareContent]:
    """Make the command that stores a purpose. Its file's entities are no part of the version, and are left out."""
    return commands.DECLARE.command(PURPOSES + purpose.key, tree_of(replace(purpose, entities={})))


def declare(transaction: Transaction[commands.DeclareContent]) -> None:
    """Write a version of a purpose. If the store has it already, check that it has not changed."""
    purpose = build(Purpose, dict(transaction.command.content), Source("the purpose", {}))
    known = state.PURPOSE.iri(transaction)
    if known is not None:
        _check_unchanged(rdf.stored(Purpose, known, transaction.view), purpose)
        return

    state.PURPOSE.write(transaction, Iri(rdf.mint(transaction, purpose).iri))
    observes = any(event.observes for event in purpose.events.values())
    # A version that observes nothing must still take the place of an earlier one that did.
    if observes or state.subscription(purpose.name).iri(transaction.view, OBSERVERS):
        transaction.next.append(commands.SUBSCRIBE.command(OBSERVERS, {"purpose": purpose.key}))


def _check_unchanged(stored: Purpose, purpose: Purpose) -> None:
    before = tree_of(stored)
    after = tree_of(purpose)
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    if changed:
        message = (
            f"{purpose.name} {purpose.version} is already in this store, and its {', '.join(changed)} changed since. "
            "Give the changed purpose a new version, or use another store."
        )
        raise BadInput("changed-purpose", message, purpose=purpose.name, version=purpose.version)


def subscribe(transaction: Transaction[commands.SubscribeContent]) -> None:
    """Write that a version of a purpose observes actions, in place of any version that was declared before it."""
    purpose = declared(transaction, transaction.command.content["purpose"])
    assert purpose.iri, "a stored purpose knows its IRI"
    subscription = transaction.mint(records.Subscription(purpose=Iri(purpose.iri)))
    state.subscription(purpose.name).write(transaction, subscription.iri)


def declaration_with_entities(purpose: Purpose) -> list[Command]:
    """Make the commands that store a purpose, and then the entities that its file lists."""
    return [declaration(purpose), *listed_entities(purpose)]


def listed_entities(purpose: Purpose) -> list[Command]:
    """Make the commands that register the entities that a purpose's file lists."""
    listed: list[Command] = []
    for entity in purpose.entities.values():
        listed.append(registration(entity.name, _read_attributes(purpose, entity), from_file=True))
        listed += [identification(identifier, entity.name) for identifier in entity.identifiers]
    # Relationships come last, because both their ends must be registered.
    for entity in purpose.entities.values():
        relationships = {name: setting.value for name, setting in entity.relationships.items()}
        listed.append(registration(entity.name, relationships=relationships, from_file=True))
    return listed


def _read_attributes(purpose: Purpose, entity: Registration) -> dict[str, object]:
    """Read an entity's attributes, which are text in the file, as the types that the purpose gives them."""
    attributes: dict[str, object] = {}
    for name, setting in entity.attributes.items():
        try:
            value = read_value(setting.value, purpose.attributes[name].type, decimal=".")
        except ValueError as error:
            raise setting.error("", str(error)) from None
        if value is not None:
            attributes[name] = value
    return attributes


# Entities


def resolve(source: Transaction | View, identifier: str) -> records.Entity | None:
    """Return the entity that an identifier leads to, through any merges, or None."""
    entity = registered_as(source, identifier)
    if entity and (merges := merges_from(source, entity)):
        return source.record(merges[-1].entity)
    return entity


def registered_as(source: Transaction | View, identifier: str) -> records.Entity | None:
    """Return the entity for which an identifier was registered, even if that has been merged into another."""
    return state.ENTITY.read(source, IDENTITIES + identifier)


def merges_from(source: Transaction | View, entity: records.Entity) -> list[records.EntityMerge]:
    """List the standing merges that lead from an entity to the one that it now is."""
    merges: list[records.EntityMerge] = []
    while not entity.erased:
        iri = state.MERGED_INTO.iri(source, IDENTITIES + entity.name)
        if iri is None or withdrawal_of(source, iri):
            break
        merges.append(source.record(iri))
        entity = source.record(merges[-1].entity)
    return merges


def identifiers(journal: Journal) -> list[str]:
    """List the names of the store's entities, and their other identifiers."""
    return [subject.name.removeprefix(IDENTITIES) for subject in journal.subjects(IDENTITIES)]


def is_identifier(text: str) -> bool:
    """Say whether a text can name an entity."""
    return 0 < len(text) <= MAX_IDENTIFIER and text == text.strip() and not has_surrogate(text)


def checked_identifier(identifier: str) -> str:
    """Return a text, or raise BadInput if it cannot name an entity."""
    if not is_identifier(identifier):
        problem = f"1 to {MAX_IDENTIFIER} whole characters, with no space at either end"
        raise BadInput("bad-identifier", f"{identifier[:80]!r} cannot name an entity: use {problem}.")
    return identifier


def _identity_subject(identifier: str) -> str:
    return IDENTITIES + checked_identifier(identifier)


def registration(
    name: str,
    attributes: Mapping[str, object] | None = None,
    relationships: Mapping[str, str] | None = None,
    *,
    from_file: bool = False,
) -> Command[commands.RegisterContent]:
    """Make the command that registers an entity, or adds to its facts.

    A purpose's file is read for every ingestion. So a fact that is `from_file` is applied once, and does not undo what
    a later registration says.
    """
    facts: dict[str, Any] = {}
    for key, value in (attributes or {}).items():
        facts[f"{ATTRIBUTE}{key}"] = value
    for key, value in (relationships or {}).items():
        facts[f"{RELATIONSHIP}{key}"] = value
    for term, value in facts.items():
        _check_fact(term, value)
    return commands.REGISTER.command(_identity_subject(name), {"facts": facts, "from_file": from_file})


def _check_fact(term: str, value: Any) -> None:
    key = term.partition(":")[2]
    if not NAME.fullmatch(key):
        raise BadInput("bad-attribute", f"{key!r} cannot be a name: use letters, digits, - and _.")
    # A subclass, such as an enum, would not read back from the store as it was given.
    is_number = type(value) in (int, float, bool) and term.startswith(ATTRIBUTE) and abs(value) < 2**63
    is_text = type(value) is str and not has_surrogate(value)
    if not (is_number or is_text):
        raise BadInput("bad-attribute", f"{key} is {value!r:.80}. Give text, true or false, or a number below 2^63.")


def register(transaction: Transaction[commands.RegisterContent]) -> None:
    """Write an entity if it is new, and a new profile for it if the command changes any of its facts."""
    name = transaction.subject.name.removeprefix(IDENTITIES)
    entity = state.ENTITY.read(transaction)
    profile = state.PROFILE.read(transaction)
    changes = _changed_facts(transaction, name, profile)

    if entity is None:
        entity = transaction.mint(records.Entity(name=name))
        state.ENTITY.write(transaction, entity.iri)
    elif changes and entity.name != name:
        raise BadInput("identifier-taken", f"{name!r} is an identifier of {entity.name!r}. Use that name.")
    elif changes and not transaction.command.content["from_file"] and (merges := merges_from(transaction, entity)):
        survivor = transaction.record(merges[-1].entity)
        raise BadInput("identifier-taken", f"{name!r} was merged into {survivor.name!r}. Use that name.")
    if not changes:
        return

    content = transaction.command.content
    filed = _filed_facts(profile)
    if content["from_file"]:
        filed |= content["facts"]
    attributes, relationships = _revised_facts(profile, changes)
    revised = records.Profile(
        specialization_of=entity.iri,
        revises=profile.iri if profile else None,
        as_declared=canonical(filed),
        attributes=attributes,
        relationships=relationships,
    )
    state.PROFILE.write(transaction, transaction.mint(revised).iri)


def _revised_facts(
    profile: records.Profile | None, changes: Mapping[str, Scalar]
) -> tuple[dict[str, Scalar], dict[str, Iri[records.Entity]]]:
    """Return the attributes and the relationships that an entity has after some changes, by name."""
    attributes: dict[str, Scalar] = {}
    relationships: dict[str, Iri[records.Entity]] = {}
    if profile:
        attributes.update(profile.attributes)
        relationships.update(profile.relationships)
    for term, fact in changes.items():
        if term.startswith(RELATIONSHIP):
            relationships[term.removeprefix(RELATIONSHIP)] = Iri(fact)
        else:
            attributes[term.removeprefix(ATTRIBUTE)] = fact
    return attributes, relationships


def _known_facts(profile: records.Profile | None) -> dict[str, Value]:
    """Return a profile's attributes and relationships, by term."""
    if profile is None:
        return {}
    return {term: value for term, value in profile.properties.items() if term.startswith((ATTRIBUTE, RELATIONSHIP))}


def _filed_facts(profile: records.Profile | None) -> dict[str, Any]:
    """Return what purposes' files last said of an entity, by term."""
    if profile is None:
        return {}
    return dict(json.loads(profile.as_declared))


def _changed_facts(
    transaction: Transaction[commands.RegisterContent], name: str, profile: records.Profile | None
) -> dict[str, Scalar]:
    """Return the facts of a registration that are news, as a profile holds them."""
    content = transaction.command.content
    known = _known_facts(profile)
    filed = _filed_facts(profile)
    changes: dict[str, Scalar] = {}
    for term, given in sorted(content["facts"].items()):
        fact: Scalar = given
        if term.startswith(RELATIONSHIP):
            related = registered_as(transaction, given)
            if related is None:
                relationship = term.removeprefix(RELATIONSHIP)
                message = f"The {relationship} of {name!r} is {given!r}, which is not registered."
                raise BadInput("unknown-entity", message)
            fact = related.iri

        # Python finds 1, 1.0 and True equal, so their texts are compared.
        if content["from_file"]:
            is_news = repr(filed.get(term)) != repr(given)
        else:
            is_news = repr(known.get(term)) != repr(fact)
        if is_news:
            changes[term] = fact
    return changes


def identification(identifier: str, entity: str) -> Command[commands.IdentifyContent]:
    """Make the command that gives an entity another identifier."""
    return commands.IDENTIFY.command(_identity_subject(identifier), {"entity": entity})


def identify(transaction: Transaction[commands.IdentifyContent]) -> None:
    """Write that another identifier resolves to a registered entity."""
    identifier = transaction.subject.name.removeprefix(IDENTITIES)
    name = transaction.command.content["entity"]
    entity = registered_as(transaction, name)
    if entity is None:
        raise BadInput("unknown-entity", f"{name!r} is not registered.")

    owner = state.ENTITY.read(transaction)
    if owner is None:
        transaction.mint(records.Identifier(name=identifier, entity=entity.iri))
        state.ENTITY.write(transaction, entity.iri)
    elif owner.iri != entity.iri and not _are_merged(transaction, owner, entity):
        command = shlex.join(["rightful", "merge", owner.name, "--into", name, "--reason", "TEXT"])
        message = f"{identifier!r} already names {owner.name!r}, not {name!r}. If the two are one, run `{command}`."
        raise BadInput("identifier-taken", message)


def _are_merged(transaction: Transaction, *entities: records.Entity) -> bool:
    survivors = [resolve(transaction, entity.name) for entity in entities]
    return len({survivor.iri for survivor in survivors if survivor}) == 1


def linking(name: str, iri: str) -> Command[commands.LinkContent]:
    """Make the command that says which of the user's IRIs a registered entity is."""
    return commands.LINK.command(_identity_subject(name), {"iri": iri})


def link(transaction: Transaction[commands.LinkContent]) -> None:
    """Write that an entity is one of the user's IRIs, which becomes one of its identifiers. A link never changes."""
    name = transaction.subject.name.removeprefix(IDENTITIES)
    iri = transaction.command.content["iri"]
    entity = state.ENTITY.read(transaction)
    if entity is None:
        raise BadInput("unknown-entity", f"{name!r} is not registered.")
    earlier = state.ENTITY_LINK.read(transaction)
    if earlier is None:
        linked = transaction.mint(records.EntityLink(entity=entity.iri, about=Iri(iri)))
        state.ENTITY_LINK.write(transaction, linked.iri)
        transaction.next.append(replace(identification(iri, name), receipt={FOR_LINK: True}))
    elif earlier.about != iri:
        raise BadInput("identifier-taken", f"{name!r} has just become <{earlier.about}>. Run again to resume.")
