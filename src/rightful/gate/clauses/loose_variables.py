"""Refuses an `ask` that is good SPARQL, and would match far more or far less than its author meant.

SPARQL takes a misspelt variable for a new one, which matches anything. An author who means that writes `[]`.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from rightful.core.errors import suggest_if_close
from rightful.graph.sparql.lookups.patterns import (
    UNNAMED,
    Bind,
    Expression,
    Triple,
    Values,
    is_variable,
    own_variables,
    walk,
)
from rightful.ledger.loads.rules import LoadRule

_LIKE_AN_INPUT = re.compile(r"\?(args?|sessions?)_", re.IGNORECASE)
_INPUTS = "The gate binds ?arg_NAME, ?session_NAME, ?principal and ?now."


def refuse_loose_variables(rule: Expression, *, inputs: Collection[str]) -> None:
    """Raise ValueError for a variable that may be misspelt, or for an input that stands where an IRI must."""
    parts = list(walk(rule))
    triples = [part for part in parts if isinstance(part, Triple)]
    uses = Counter(variable for part in parts for variable in own_variables(part))
    named = [variable for variable in uses if not variable.startswith(UNNAMED)]
    for variable in named:
        if variable not in inputs and _LIKE_AN_INPUT.match(variable):
            raise ValueError(f"{variable} is not bound, so it would match anything. {_INPUTS}")
    for triple in triples:
        for term in (triple.subject, triple.verb):
            if isinstance(term, str) and term in inputs:
                raise _no_iri(term, triple)
        if triple.object in named and triple.object not in inputs and uses[triple.object] == 1:
            hint = suggest_if_close(triple.object, set(named) - {triple.object})
            raise ValueError(
                f"{triple.object} is used only once, so it matches anything. If that is meant, write []. "
                f"{_INPUTS}{hint}"
            )
    computed = [variable for part in parts if isinstance(part, Bind | Values) for variable in own_variables(part)]
    tied = _tied_variables(triples, {*inputs, *computed})
    for triple in triples:
        for variable in own_variables(triple):
            if variable in named and variable not in tied:
                hint = suggest_if_close(variable, sorted(tied.intersection(named)))
                raise ValueError(
                    f"no pattern ties {variable} to the call, so any match of `{triple.text}` would do. "
                    "Put the input in a pattern, and not only in a FILTER. "
                    f"If any will do, write [] for the subject.{hint}"
                )


def _tied_variables(triples: Sequence[Triple], given: set[str]) -> set[str]:
    """Find the variables that patterns join to a given one, to a named subject, or to one that is openly anything."""
    tied = set(given)
    objects = {triple.object for triple in triples}
    for triple in triples:
        is_anything = triple.text.startswith(("[", "_:")) and triple.subject not in objects
        if is_anything or not is_variable(triple.subject):
            tied.update(own_variables(triple))
    size = -1
    while len(tied) > size:
        size = len(tied)
        for triple in triples:
            if not tied.isdisjoint(own_variables(triple)):
                tied.update(own_variables(triple))
    return tied


def refuse_texts_among_iris(rule: LoadRule, *, inputs: Collection[str]) -> None:
    """Raise ValueError for an input that is sought among a property's values, if those are all IRIs."""
    for triple in walk(rule.parsed.rule):
        if isinstance(triple, Triple) and isinstance(triple.verb, str) and triple.object in inputs:
            has_iris = any(triple.verb in graph.with_iris for graph in rule.graphs)
            has_literals = any(triple.verb in graph.with_literals for graph in rule.graphs)
            if has_iris and not has_literals:
                raise _no_iri(triple.object, triple)


def _no_iri(variable: str, triple: Triple) -> ValueError:
    return ValueError(
        f"`{triple.text}` needs an IRI, and {variable} is never one. First make one, by BIND(IRI({variable}) AS ?it) "
        f"or BIND(IRI(CONCAT(STR(ex:), {variable})) AS ?it), or match a property that holds it as a text."
    )
