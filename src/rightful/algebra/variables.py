"""The variables that rules may use, and where each is read from. A rule sees only what its operator may read."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from rightful.algebra import records
from rightful.algebra.purposes.model import Purpose
from rightful.graph.sparql.rules import variable_name
from rightful.ledger.declarations.table import Declaration

Origin: TypeAlias = Literal[
    "builtin",  # ?clock, ?age and the like
    "field",  # The newest value of a field
    "interval",  # The start, the end or the length of an event that lasts
    "previous",  # The value of a field before this event
    "claim",  # Whether a claim is active
    "claim-property",  # The confidence, or an argument, of an active claim
    "feature",  # The value of a feature, or of one of its parts
    "attribute",  # An attribute of the entity
    "related",  # The name, or an attribute, of a related entity
    "since",  # The seconds since an action was last emitted
    "withdrawn",  # Whether an action's last emission rests on something withdrawn
    "lookup",  # A value from the loads
    "similarity",  # The cosine of the aggregate and a direction
    "along",  # How far the aggregate reaches in a direction
    "own",  # A property of the aggregate that an action's rules are about
]

Stage: TypeAlias = Literal["admission", "feature", "meaning", "action"]
"""The point in the chain at which a rule runs. The rules of both evidence and claims run at admission."""


class Variable(NamedTuple):
    """Where the value of one variable comes from."""

    origin: Origin
    name: str
    """The name that the purpose declares, such as that of the field."""
    term: str = ""
    """The property that holds the value, if it is read from a record."""


class _Declared(NamedTuple):
    """A variable that a declaration gives rise to."""

    declaration: Declaration
    name: str
    variable: Variable


def variables(purpose: Purpose) -> dict[Stage, dict[str, Variable]]:
    """Return the variables of each stage, by their names in rules. A declared name hides a built-in one.

    Raises:
        BadInput: Two declarations give the same name to different variables.
    """
    of_entity = list(_entity_variables(purpose))
    of_state = list(_state_variables(purpose))
    of_features = list(_feature_variables(purpose))
    of_axes = list(_axis_variables(purpose))

    always = _builtins("entity", "clock")
    if purpose.entity_iri:
        always |= _builtins("entity_name")
    of_event = always | _builtins("event", "source", "time", "age", "since_event", "trust", "source_trust")
    of_event |= {name: Variable("interval", name) for name in purpose.interval_variables}
    of_aggregate = {
        "confidence": Variable("own", "confidence", term="alg:confidence"),
        "strength": Variable("own", "strength", term="alg:strength"),
        "signals": Variable("own", "signals", term="alg:count"),
    }
    scopes: dict[Stage, dict[str, Variable]] = {
        "admission": of_event | _by_name(of_entity + of_state),
        "feature": of_event | _builtins("opposed") | _by_name(of_entity + of_state),
        "meaning": of_event | _builtins("opposed") | _by_name(of_entity + of_state + of_features),
        "action": always | of_aggregate | _builtins("contested") | _by_name(of_entity + of_axes),
    }
    _add_lookups(purpose, scopes)
    return scopes


def interval_values(record: records.Event | records.Evidence) -> dict[str, datetime | float]:
    """Return a record's start, its end and its length in seconds, by variable. One that does not last has none."""
    if record.start_time is None or record.end_time is None:
        return {}
    length = record.end_time - record.start_time
    return {"start": record.start_time, "end": record.end_time, "duration": length.total_seconds()}


def lookup_inputs(purpose: Purpose, scopes: Mapping[Stage, Mapping[str, Variable]]) -> dict[str, frozenset[str]]:
    """Name the variables of each lookup that the purpose gives a value at any stage. The pattern binds the others."""
    given = {name for scope in scopes.values() for name, variable in scope.items() if variable.origin != "lookup"}
    return {name: lookup.pattern.variables & given for name, lookup in purpose.lookups.items()}


def _add_lookups(purpose: Purpose, scopes: dict[Stage, dict[str, Variable]]) -> None:
    """Add each lookup to the stages that have all its inputs."""
    for name, inputs in lookup_inputs(purpose, scopes).items():
        name_in_rules = variable_name(name)
        if any(name_in_rules in scope for scope in scopes.values()):
            raise purpose.lookups[name].error("", f"?{name_in_rules} would mean two things in rules. Rename it.")
        for scope in scopes.values():
            if inputs <= scope.keys():
                scope[name_in_rules] = Variable("lookup", name)


def _builtins(*names: str) -> dict[str, Variable]:
    return {name: Variable("builtin", name) for name in names}


def _by_name(declared: Iterable[_Declared]) -> dict[str, Variable]:
    """Index variables by their names in rules, and refuse a name that would have two meanings."""
    found: dict[str, Variable] = {}
    for declaration, name, variable in declared:
        name_in_rules = variable_name(name)
        if found.setdefault(name_in_rules, variable) != variable:
            raise declaration.error("", f"?{name_in_rules} would mean two things in rules. Rename one of them.")
    return found


def _entity_variables(purpose: Purpose) -> Iterator[_Declared]:
    """Yield the variables for the entity's attributes, its relations and its past actions."""
    for name, attribute in purpose.attributes.items():
        yield _Declared(attribute, name, variable=Variable("attribute", name, term=f"attr:{name}"))
    for relationship in purpose.relationships:
        yield _Declared(purpose, relationship, variable=Variable("related", relationship))
        for name in purpose.attributes:
            variable = Variable("related", relationship, term=f"attr:{name}")
            yield _Declared(purpose, f"{relationship}_{name}", variable=variable)
    for name, action in purpose.actions.items():
        yield _Declared(action, f"since_{name}", variable=Variable("since", name))
        yield _Declared(action, f"withdrawn_{name}", variable=Variable("withdrawn", name))


def _state_variables(purpose: Purpose) -> Iterator[_Declared]:
    """Yield the variables for fields and claims."""
    for event in purpose.events.values():
        for name, field in event.fields.items():
            yield _Declared(field, name, variable=Variable("field", name, term=f"field:{name}"))
            yield _Declared(field, f"previous_{name}", variable=Variable("previous", name, term=f"field:{name}"))
    for name, claim in purpose.claims.items():
        yield _Declared(claim, name, variable=Variable("claim", name))
        yield _Declared(claim, f"{name}_confidence", variable=Variable("claim-property", name, term="alg:confidence"))
        for argument in claim.arguments:
            variable = Variable("claim-property", name, term=f"arg:{argument}")
            yield _Declared(claim, f"{name}_{argument}", variable=variable)


def _feature_variables(purpose: Purpose) -> Iterator[_Declared]:
    for name, feature in purpose.features.items():
        if not feature.parts:
            yield _Declared(feature, name, variable=Variable("feature", name, term="prov:value"))
        for part in feature.parts.values():
            yield _Declared(part, f"{name}_{part.name}", variable=Variable("feature", name, term=f"field:{part.name}"))


def _axis_variables(purpose: Purpose) -> Iterator[_Declared]:
    for name, axis in purpose.meaning.axes.items():
        yield _Declared(axis, name, variable=Variable("own", name, term=f"axis:{name}"))
    for name, direction in purpose.meaning.directions.items():
        yield _Declared(direction, f"similarity_{name}", variable=Variable("similarity", name))
        yield _Declared(direction, f"along_{name}", variable=Variable("along", name))
