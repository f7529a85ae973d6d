"""The variables that rules may use, and where each is read from. A rule sees only what its operator may read."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from rightful.algebra.purpose import Purpose
from rightful.graph.sparql.rules import spelling
from rightful.ledger.declarations.table import Declaration

Origin: TypeAlias = Literal[
    "builtin",
    "field",
    "previous",
    "claim",
    "claim-property",
    "feature",
    "attribute",
    "related",
    "since",
    "withdrawn",
    "own",
]
Stage: TypeAlias = Literal["admission", "feature", "meaning", "action"]


class Variable(NamedTuple):
    """`name` is the declared name behind the variable; `term` is the property read from its record."""

    origin: Origin
    name: str
    term: str = ""


def _builtins(*names: str) -> dict[str, Variable]:
    return {name: Variable("builtin", name) for name in names}


def _distinct(declared: Iterable[tuple[Declaration, str, Variable]]) -> dict[str, Variable]:
    found: dict[str, Variable] = {}
    for declaration, name, variable in declared:
        if found.setdefault(spelling(name), variable) != variable:
            raise declaration.error("", f"?{spelling(name)} would mean two things in rules. Rename one of them.")
    return found


def _about_entity(purpose: Purpose) -> Iterator[tuple[Declaration, str, Variable]]:
    for name, attribute in purpose.attributes.items():
        yield attribute, name, Variable("attribute", name, f"attr:{name}")
    for relationship in purpose.relationships:
        yield purpose, relationship, Variable("related", relationship)
        for name in purpose.attributes:
            yield purpose, f"{relationship}_{name}", Variable("related", relationship, f"attr:{name}")
    for name, action in purpose.actions.items():
        yield action, f"since_{name}", Variable("since", name)
        yield action, f"withdrawn_{name}", Variable("withdrawn", name)


def _about_state(purpose: Purpose) -> Iterator[tuple[Declaration, str, Variable]]:
    for event in purpose.events.values():
        for name, field in event.fields.items():
            yield field, name, Variable("field", name, f"field:{name}")
            yield field, f"previous_{name}", Variable("previous", name, f"field:{name}")
    for name, claim in purpose.claims.items():
        yield claim, name, Variable("claim", name)
        yield claim, f"{name}_confidence", Variable("claim-property", name, "alg:confidence")
        for argument in claim.arguments:
            yield claim, f"{name}_{argument}", Variable("claim-property", name, f"arg:{argument}")


def variables(purpose: Purpose) -> dict[Stage, dict[str, Variable]]:
    """The variables of each stage. A declared name hides a built-in one."""
    entity, state = list(_about_entity(purpose)), list(_about_state(purpose))
    features = [(each, name, Variable("feature", name, "prov:value")) for name, each in purpose.features.items()]
    axes = [(each, name, Variable("own", name, f"axis:{name}")) for name, each in purpose.meaning.axes.items()]
    always = _builtins("entity", "clock")
    event = always | _builtins("event", "source", "time", "age", "since_event", "trust")
    aggregate = {
        "confidence": Variable("own", "confidence", "alg:confidence"),
        "strength": Variable("own", "strength", "alg:strength"),
        "signals": Variable("own", "signals", "alg:count"),
    }
    return {
        "admission": event | _distinct(entity + state),
        "feature": event | _builtins("opposed") | _distinct(entity + state),
        "meaning": event | _builtins("opposed") | _distinct(entity + state + features),
        "action": always | aggregate | _builtins("contested") | _distinct(entity + axes),
    }
