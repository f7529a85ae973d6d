"""Refusing a purpose whose own terms could not be used. Each function raises BadInput at the first fault."""

from collections import Counter
from collections.abc import Callable

from rightful.algebra.purposes.load_rules import PlacedRule, load_rules, parts_of
from rightful.algebra.purposes.model import EntityIri, EventType, Lookup, Prefix, Purpose
from rightful.algebra.purposes.prefixes import PLACEHOLDER, PREFIX, check_iri, expand, iri_of, prefix_of, terms_of
from rightful.algebra.variables import variables
from rightful.core.errors import suggest_if_close
from rightful.core.vocabulary import OWL, PREFIXES, RDF, SH
from rightful.graph.sparql.lookups.patterns import UNNAMED, Triple, own_variables, walk
from rightful.graph.sparql.rules import variable_name
from rightful.ledger.loads.rules import check_form

_RESERVED_NAMESPACES = (*PREFIXES.values(), RDF, OWL, SH, *(f"{prefix}:" for prefix in PREFIXES))
"""A field under one of these terms would change what its record is, or what it rests on. `<alg:x>` reads as ours."""


def check_lookups(purpose: Purpose) -> None:
    """Check that each lookup is one pattern, which gives its own variable a value and reads no other lookup."""
    names = {variable_name(name) for name in purpose.lookups}
    for lookup in purpose.lookups.values():
        name = variable_name(lookup.name)
        try:
            is_one_pattern = parts_of(lookup.pattern).rule.is_exists
        except ValueError as error:
            raise lookup.error("", str(error)) from None
        if not is_one_pattern or name not in lookup.pattern.own_variables:
            example = f"{{ ?entity ex:limit ?{name} }}"
            raise lookup.error("", f'a lookup is one pattern that gives ?{name} its value, such as "{example}".')
        for other in sorted(lookup.pattern.variables & names - {name}):
            raise lookup.error("", f"a lookup cannot read ?{other}, which is another. Repeat that one's pattern here.")


def check_spelling(purpose: Purpose) -> None:
    """Check all that can be checked before the loads have given their prefixes."""
    for prefix in purpose.prefixes.values():
        _check_prefix(prefix)
    for term in terms_of(purpose):
        if prefix_of(term.text) is None and expand(term.text, {}) is None:
            raise term.declaration.error(term.key, f"{term.text!r} is neither a prefixed name nor a full IRI.")
    entity_iri = purpose.entity_iri
    if entity_iri and (entity_iri.template or "").count(PLACEHOLDER) > 1:
        raise entity_iri.error("template", f"a template has one {PLACEHOLDER}, where the entity's value goes.")
    for attribute in purpose.attributes.values():
        if attribute.own_property:
            raise attribute.error("property", "only a field has a `property`. Load your facts about entities instead.")
    for event in purpose.events.values():
        for field in event.fields.values():
            if field.own_property and event.sequence:
                problem = "a composite's fields repeat its parts', so a total would count them twice. Map the part's."
                raise field.error("property", problem)


def _check_prefix(prefix: Prefix) -> None:
    if prefix.name != Prefix.EMPTY and not (prefix.name and PREFIX.fullmatch(prefix.name)):
        raise prefix.error("", f"a prefix starts with a letter, and has no colon. The empty one is {Prefix.EMPTY!r}.")
    if prefix.name in PREFIXES:
        raise prefix.error("", f"{prefix.name} is one of Rightful's prefixes, and needs no declaring.")
    try:
        check_iri(prefix.namespace)
    except ValueError as error:
        raise prefix.error("", f"{prefix.namespace!r} cannot be a namespace: {error}.") from None


def check_iris(purpose: Purpose) -> None:
    """Check what the terms stand for, in a purpose whose prefixes have been filled in."""
    if purpose.entity_iri:
        _check_template(purpose, purpose.entity_iri)
    for event in purpose.events.values():
        _check_properties(purpose, event)
    for placed in load_rules(purpose):
        try:
            _check_patterns(purpose, placed)
        except ValueError as error:
            raise placed.declaration.error(placed.key, str(error)) from None


def _check_patterns(purpose: Purpose, placed: PlacedRule) -> None:
    """Raise ValueError for a pattern that could never match, or that would match more than its author meant."""
    parts = list(walk(parts_of(placed.rule).rule))
    if purpose.entity_iri is None and any(isinstance(part, Triple) and part.subject == "?entity" for part in parts):
        raise ValueError("?entity is the entity's name, which is text. To make it your IRI, add `entity-iri`.")
    check_form(placed.rule, inputs=placed.inputs)

    given = set(placed.inputs)
    if isinstance(placed.declaration, Lookup):
        given.add(variable_name(placed.declaration.name))
    known = {f"?{name}" for scope in variables(purpose).values() for name in scope}
    uses = Counter(variable for part in parts for variable in own_variables(part))
    verbs = {part.verb for part in parts if isinstance(part, Triple)}
    for variable, count in uses.items():
        if variable[1:] in given or variable.startswith(UNNAMED):
            continue
        if variable in known:
            raise ValueError(f"{variable} has no value in this rule, so it would match everything. Use another name.")
        if count == 1 and variable not in verbs:
            hint = suggest_if_close(variable, known) or " For anything at all, write []."
            raise ValueError(f"{variable} is used only once, so it would match everything.{hint}")


def _check_template(purpose: Purpose, entity_iri: EntityIri) -> None:
    if entity_iri.template is None:
        return
    try:
        check_iri(iri_of(purpose, entity_iri.template).replace(PLACEHOLDER, "a"))
    except ValueError as error:
        problem = f"{entity_iri.template!r} cannot give IRIs: {error}. Write one such as `ex:fridge-{PLACEHOLDER}`."
        raise entity_iri.error("template", problem) from None


def _check_properties(purpose: Purpose, event: EventType) -> None:
    field_by_iri: dict[str, str] = {}
    for name, field in event.fields.items():
        if field.own_property is None:
            continue
        iri = iri_of(purpose, field.own_property)
        if iri.startswith(_RESERVED_NAMESPACES):
            raise field.error("property", f"{field.own_property} says how records are kept. Use a property of yours.")
        try:
            check_iri(iri)
        except ValueError as error:
            raise field.error("property", f"{field.own_property!r} cannot be a property: {error}.") from None
        if field_by_iri.setdefault(iri, name) != name:
            raise field.error("property", f"{field_by_iri[iri]} has that property too. Give each field its own.")
        takers = [evidence for evidence in purpose.evidence.values() if event.name in evidence.of]
        if not any(name in purpose.fields_of[evidence.name] for evidence in takers):
            raise field.error("property", "it is stored on evidence, and no type of evidence takes this field.")


def check_loaded(purpose: Purpose, is_loaded: Callable[[str], bool], *, where: str, advice: str) -> None:
    """Check that some load has each term that is looked up. `is_loaded` is asked about its IRI."""
    for term in terms_of(purpose):
        if term.is_read and not is_loaded(iri_of(purpose, term.text)):
            raise term.declaration.error(term.key, f"no load {where} has the term {term.text}. {advice}")
