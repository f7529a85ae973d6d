"""Finding the rules of a purpose that read loads: its lookups, and each rule that has a prefix of the user's."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from rightful.algebra.purposes.model import Purpose
from rightful.algebra.variables import Stage, lookup_inputs, variables
from rightful.core.vocabulary import PREFIXES, XSD
from rightful.graph.sparql.lookups.parser import Parsed, parse
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.declarations.table import Declaration, table
from rightful.ledger.declarations.trees import children

_RECORD_TERMS = tuple(f"<{namespace}" for namespace in PREFIXES.values() if namespace != XSD)


class PlacedRule(NamedTuple):
    """A rule that reads loads, and where its purpose has it."""

    rule: Rule
    declaration: Declaration
    key: str
    inputs: frozenset[str]
    """Those of its variables to which the purpose gives values."""


def parts_of(rule: Rule) -> Parsed:
    """Parse a rule before its prefixes are known, or raise ValueError. Only the user's namespaces are made up."""
    rule.check_limits()
    return parse(rule.sparql, lambda prefix: PREFIXES.get(prefix, f"urn:x-rightful:prefix:{prefix}:"))


def names_our_terms(parsed: Parsed) -> bool:
    """Say whether a rule has one of Rightful's terms, and so may be about the records of its context too."""
    return any(iri.startswith(_RECORD_TERMS) for iri in parsed.spellings)


def load_rules(purpose: Purpose) -> list[PlacedRule]:
    """List a purpose's rules that read loads."""
    scopes = variables(purpose)
    placed = []
    for name, inputs in lookup_inputs(purpose, scopes).items():
        lookup = purpose.lookups[name]
        placed.append(PlacedRule(lookup.pattern, declaration=lookup, key="", inputs=inputs))
    sections: list[tuple[Stage, Declaration]] = [("meaning", purpose.meaning)]
    sections += [("admission", part) for part in (*purpose.evidence.values(), *purpose.claims.values())]
    for stage, section in sections:
        placed += _within(section, scopes[stage])
    for feature in purpose.features.values():
        for part in feature.computed:
            rule, statistics = part.split
            if rule.other_prefixes:
                inputs = rule.variables.intersection([*scopes["feature"], *statistics])
                placed.append(PlacedRule(rule, declaration=part, key="value", inputs=inputs))
    for action in purpose.actions.values():
        placed += _within(action, [*scopes["action"], *map(variable_name, action.arguments)])
    return placed


def _within(declaration: Declaration, scope: Collection[str]) -> Iterator[PlacedRule]:
    for column in table(type(declaration)).values():
        value = getattr(declaration, column.attribute)
        if column.nested:
            for part in children(declaration, column):
                yield from _within(part, scope)
        elif isinstance(value, Rule) and value.other_prefixes:
            yield PlacedRule(value, declaration=declaration, key=column.key, inputs=value.variables.intersection(scope))
