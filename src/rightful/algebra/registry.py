"""Purposes and entities: what must be registered before anything can mean something.

A version of a purpose never changes, and an identifier never moves to another entity.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rightful.algebra.purpose import NAME, Purpose
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.core.spelling import has_surrogate
from rightful.ledger.command import Command, canonical
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

PURPOSES, IDENTITIES, CASES = "purpose/", "identity/", "case/"
OBSERVERS = "observers"
MAX_IDENTIFIER = 256
_FACTS = ("attr:", "rel:")


def case_subject(purpose_key: str, entity: str) -> str:
    """The subject of one entity under one version of a purpose."""
    return f"{CASES}{purpose_key}/{entity}"


def declaration(purpose: Purpose) -> Command:
    return Command("declare", PURPOSES + purpose.key, tree_of(replace(purpose, entities={})))


def declare(run: Transaction) -> None:
    purpose = build(Purpose, dict(run.command.content), Source("the purpose", {}))
    if (known := run.state().get("purpose")) is None:
        run.set_state("purpose", rdf.mint(run, purpose).iri)
        if any(kind.observes for kind in purpose.events.values()) or purpose.name in run.view.state(OBSERVERS):
            run.next.append(Command("subscribe", OBSERVERS, {"purpose": purpose.key}))
        return
    before, after = tree_of(rdf.stored(Purpose, known, run.view)), tree_of(purpose)
    if changed := [key for key in before | after if before.get(key) != after.get(key)]:
        message = (
            f"{purpose.name} {purpose.version} is already in this store, and its {', '.join(changed)} changed since. "
            "Give the changed purpose a new version, or use another store."
        )
        raise BadInput("changed-purpose", message, purpose=purpose.name, version=purpose.version)


def subscribe(run: Transaction) -> None:
    """Of a purpose's versions, the one declared last is the one that observes."""
    purpose = declared(run, run.command.content["purpose"])
    run.set_state(purpose.name, run.mint_properties("alg:Subscription", {"alg:purpose": purpose.iri}).iri)


def declared(source: Transaction | View, key: str) -> Purpose:
    """A stored purpose, in which every declaration knows its IRI."""
    iri = source.state(PURPOSES + key).get("purpose")
    if iri is None:
        raise BadInput("unknown-purpose", f"The purpose {key} is not in this store. Run or declare its file first.")
    return rdf.stored(Purpose, iri, view_of(source))


def resolve(source: Transaction | View, identifier: str) -> Record | None:
    """The registered entity that an identifier names."""
    iri = source.state(IDENTITIES + identifier).get("entity")
    return source.record(iri) if iri else None


def _identity(identifier: str) -> str:
    if not 0 < len(identifier) <= MAX_IDENTIFIER or identifier != identifier.strip() or has_surrogate(identifier):
        problem = f"1 to {MAX_IDENTIFIER} whole characters, with no space at either end"
        raise BadInput("bad-identifier", f"{identifier[:80]!r} cannot name an entity: use {problem}.")
    return IDENTITIES + identifier


def registration(
    name: str,
    attributes: Mapping[str, Any] | None = None,
    relationships: Mapping[str, str] | None = None,
    *,
    from_file: bool = False,
) -> Command:
    """A file is read on every run, so what it says is applied once, and does not undo a later registration."""
    facts = {f"attr:{key}": value for key, value in (attributes or {}).items()}
    facts |= {f"rel:{key}": value for key, value in (relationships or {}).items()}
    for term, value in facts.items():
        key, kind = term.partition(":")[2], type(value)
        if not NAME.fullmatch(key):
            raise BadInput("bad-attribute", f"{key!r} cannot be a name: use letters, digits, - and _.")
        number = kind in (int, float, bool) and term.startswith("attr:") and abs(value) < 2**63
        if not (number or (kind is str and not has_surrogate(value))):
            raise BadInput(
                "bad-attribute", f"{key} is {value!r:.80}. Give text, true or false, or a number below 2^63."
            )
    return Command("register", _identity(name), {"facts": facts, "from_file": from_file})


def register(run: Transaction) -> None:
    """Register an entity, and merge what the command says of it into its profile."""
    name, content = run.subject.name.removeprefix(IDENTITIES), run.command.content
    entity, profile = run.get_record("entity"), run.get_record("profile")
    known = {key: value for key, value in (profile.properties if profile else {}).items() if key.startswith(_FACTS)}
    filed = json.loads(profile["alg:asDeclared"]) if profile else {}
    changes = {}
    for term, value in sorted(content["facts"].items()):
        related = resolve(run, value) if term.startswith("rel:") else None
        if term.startswith("rel:") and related is None:
            raise BadInput("unknown-entity", f"The {term[4:]} of {name!r} is {value!r}, which is not registered.")
        fact = related.iri if related else value
        if repr(filed.get(term)) != repr(value) if content["from_file"] else repr(known.get(term)) != repr(fact):
            changes[term] = fact
    if entity is None:
        entity = run.mint_properties("alg:Entity", {"core:name": name})
        run.set_state("entity", entity.iri)
    elif changes and entity["core:name"] != name:
        raise BadInput("identifier-taken", f"{name!r} is an identifier of {entity['core:name']!r}. Use that name.")
    if changes:
        links = {
            "prov:specializationOf": entity.iri,
            "alg:revises": profile.iri if profile else None,
            "alg:asDeclared": canonical(filed | content["facts"] if content["from_file"] else filed),
        }
        run.set_state("profile", run.mint_properties("alg:Profile", links | known | changes).iri)


def identification(identifier: str, entity: str) -> Command:
    return Command("identify", _identity(identifier), {"entity": entity})


def identify(run: Transaction) -> None:
    """Make another identifier resolve to a registered entity."""
    identifier, name = run.subject.name.removeprefix(IDENTITIES), run.command.content["entity"]
    entity, taken = resolve(run, name), run.get_record("entity")
    if entity is None:
        raise BadInput("unknown-entity", f"{name!r} is not registered.")
    if taken is None:
        run.mint_properties("alg:Identifier", {"core:name": identifier, "alg:entity": entity.iri})
        run.set_state("entity", entity.iri)
    elif taken.iri != entity.iri:
        raise BadInput("identifier-taken", f"{identifier!r} already names {taken['core:name']!r}, not {name!r}.")
