"""Fitting a purpose to a store before it is declared: the loads give it their prefixes, and must have its terms.

This happens each time that a file is run. So a purpose whose load is gone is refused before it has taken any row.
"""

from rightful.algebra import registry, state
from rightful.algebra.entity_iris import EntityFinder
from rightful.algebra.load_reader import prepared
from rightful.algebra.purposes.load_rules import load_rules
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.purposes.prefixes import reads_loads, terms_of, with_prefixes
from rightful.algebra.purposes.term_checks import check_iris, check_loaded
from rightful.algebra.results import Refused
from rightful.core.errors import BadInput
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.view import View


def bind(purpose: Purpose, view: View) -> Purpose:
    """Return the purpose as the store is to hold it. One that has no terms of the user's is returned as it is.

    Raises:
        BadInput: A prefix or a term is unknown, or one of the file's entities goes by another name.
    """
    if not (reads_loads(purpose) or any(terms_of(purpose))):
        return purpose
    stored: dict[str, str] = {}
    if state.PURPOSE.iri(view, registry.PURPOSES + purpose.key):
        stored = registry.declared(view, purpose.key).namespaces
    knowledge = Knowledge(view)
    purpose = with_prefixes(purpose, stored=stored, loaded=knowledge.namespaces())
    check_iris(purpose)
    _check_rules(purpose, knowledge)

    def is_loaded(iri: str) -> bool:
        return any(graph.mentions(f"<{iri}>") for graph in knowledge.in_force)

    check_loaded(purpose, is_loaded, where="in force", advice=_advice(knowledge))
    if purpose.entity_iri:
        _check_listed_entities(purpose, view)
    return purpose


def _check_rules(purpose: Purpose, knowledge: Knowledge) -> None:
    """Refuse a rule that would err for every row."""
    for placed in load_rules(purpose):
        try:
            gap = prepared(placed.rule, purpose, knowledge, inputs=placed.inputs).gap()
        except ValueError as error:
            raise placed.declaration.error(placed.key, str(error)) from None
        if gap:
            raise placed.declaration.error(placed.key, f"{gap}.")


def _advice(knowledge: Knowledge) -> str:
    advice = "Check its spelling, or add it with `rightful load`."
    retracted = [f"{graph.record.name}@{graph.record.version}" for graph in knowledge.retracted]
    if retracted:
        advice += f" Retracted: {', '.join(retracted)}."
    return advice


def _check_listed_entities(purpose: Purpose, view: View) -> None:
    """Refuse an entry of `entities` whose rows go to an entity of another name, where its facts would be of no use."""
    finder = EntityFinder(view, purpose)
    for listed in purpose.entities.values():
        try:
            found = finder.find(listed.name)
        except Refused:
            continue
        if found.is_registered and found.name != listed.name:
            raise listed.error(
                "", f"{listed.name!r} is the entity that is registered as {found.name!r}. Use that name."
            )


def name_to_register(purpose: Purpose, view: View, given: str) -> str:
    """Return the name of the entity that is meant by a name that the user gave, as with --entity.

    Raises:
        BadInput: The purpose's entities are IRIs, and this name gives none.
    """
    if purpose.entity_iri is None:
        return given
    try:
        return EntityFinder(view, purpose).find(given).name
    except Refused as refused:
        raise BadInput("unknown-entity", refused.message) from None
