"""Refusing a purpose that could not run: unknown names, unsafe rules and impossible settings.

The shapes check each key alone, and these functions check keys against one another. Each raises BadInput at the first
fault, and may assume that the checks before it have passed.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from rightful.algebra.purposes.load_rules import parts_of
from rightful.algebra.purposes.model import (
    NAME,
    ActionType,
    ClaimType,
    EventType,
    EvidenceType,
    FeaturePart,
    FeatureType,
    Purpose,
    TimeColumn,
)
from rightful.algebra.purposes.term_checks import check_lookups, check_spelling
from rightful.algebra.timers.checks import check_timer
from rightful.algebra.variables import Variable, variables
from rightful.core.errors import suggest
from rightful.core.spelling import loose
from rightful.core.times import FIRST_YEAR, LAST_YEAR, check_time_settings, is_pattern
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.declarations.rdf import check_shapes
from rightful.ledger.declarations.table import Declaration

_VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")
_PARTS_OF_A_TIME = ("year", "month", "day", "date", "time", "hour", "minute", "second")
_STATELESS_BUILTINS = {"event", "source", "time"}

_Scope: TypeAlias = Mapping[str, Variable]
"""The variables that a rule may read, by name."""


def check_purpose(purpose: Purpose) -> Purpose:
    """Return the purpose if it can run. Otherwise raise BadInput, with the place of its first fault and the fix."""
    _check_names(purpose)
    check_shapes(purpose)
    _check_events(purpose)
    scopes = variables(purpose)
    check_lookups(purpose)
    _check_reference_fields(purpose, scopes["admission"])
    for evidence in purpose.evidence.values():
        _check_known(evidence, "of", names=evidence.of, known=purpose.events, what="type of event")
        _check_known(evidence, "fields", names=evidence.fields, known=_event_fields(purpose, evidence), what="field")
    for evidence in purpose.evidence.values():
        _check_evidence_rules(purpose, evidence, scopes["admission"])
    for claim in purpose.claims.values():
        _check_claim(purpose, claim, scopes["admission"])
    for feature in purpose.features.values():
        _check_feature(purpose, feature, scopes["feature"])
    _check_meaning(purpose, scopes["meaning"])
    for action in purpose.actions.values():
        _check_action(purpose, action, scopes["action"])
    _check_choices(purpose)
    for entity in purpose.entities.values():
        _check_known(entity, "attributes", names=entity.attributes, known=purpose.attributes, what="attribute")
        _check_known(
            entity, "relationships", names=entity.relationships, known=purpose.relationships, what="relationship"
        )
    check_spelling(purpose)
    return purpose


def _check_known(where: Declaration, key: str, *, names: Iterable[str], known: Collection[str], what: str) -> None:
    """Check that the names under a key are all declared."""
    for name in names:
        if name not in known:
            raise where.error(key, f"no {what} named {name!r} is declared.{suggest(name, known)}")


def _check_rule(where: Declaration, key: str, *, rule: Rule | None, scope: Collection[str]) -> None:
    """Check that the rule under a key, if there is one, is safe to run and reads only what it may."""
    if rule is None:
        return
    try:
        if rule.other_prefixes:
            parts_of(rule)
        else:
            rule.check()
    except ValueError as error:
        raise where.error(key, str(error)) from None
    for name in sorted(rule.variables - rule.own_variables):
        if name not in scope:
            hint = suggest(f"?{name}", (f"?{known}" for known in scope))
            raise where.error(key, f"this rule cannot read ?{name}.{hint}")


def _check_names(purpose: Purpose) -> None:
    _check_name(purpose, "purpose", purpose.name)
    for name in purpose.relationships:
        _check_name(purpose, "relationships", name)
    for section in _named_sections(purpose):
        for declaration in section.values():
            _check_name(declaration, "", declaration.name)
    if not _VERSION.fullmatch(purpose.version):
        raise purpose.error("version", f"{purpose.version!r} is not a version, such as 1.0.0.")


def _check_name(where: Declaration, key: str, name: str) -> None:
    if not NAME.fullmatch(name):
        advice = "start with a letter, and use up to 64 letters, digits, - and _. A column's own name goes in `from`."
        raise where.error(key, f"{name!r} cannot be a name: {advice}")


def _named_sections(purpose: Purpose) -> Iterator[Mapping[str, Declaration]]:
    """Yield each mapping whose keys are names that the purpose's author chose."""
    yield purpose.lookups
    yield purpose.attributes
    yield purpose.events
    yield purpose.evidence
    yield purpose.claims
    yield purpose.features
    yield purpose.meaning.axes
    yield purpose.actions
    yield purpose.choices
    yield purpose.meaning.directions
    for event in purpose.events.values():
        yield event.fields
    for claim in purpose.claims.values():
        yield claim.arguments
    for feature in purpose.features.values():
        yield feature.parts
    for action in purpose.actions.values():
        yield action.arguments


def _check_events(purpose: Purpose) -> None:
    possible_steps = [name for name, event in purpose.events.items() if not event.sequence]
    for event in purpose.events.values():
        check_timer(purpose, event)
        _check_event(event, possible_steps)
        _check_interval(event)
    unmatched = [event for event in purpose.events.values() if event.time and not event.match]
    if len(unmatched) > 1:
        problem = f"nothing tells its rows from those of {unmatched[0].name!r}. Add `match: {{COLUMN: VALUE}}`."
        raise unmatched[1].error("", problem)


def _check_event(event: EventType, possible_steps: Collection[str]) -> None:
    origins = [origin for origin in (event.time, event.sequence, event.observes) if origin is not None]
    if len(origins) + event.is_timer != 1:
        keys = "`time`, `sequence`, `observes`, `silence` and `every`"
        raise event.error("", f"say where its events come from, with one of {keys}.")

    steps = (event.sequence or "").split()
    only_one_is_given = (event.sequence is None) != (event.within is None)
    if only_one_is_given or (event.sequence and len(steps) < 2):
        raise event.error("sequence", "a sequence has two or more steps, and a time `within` which they happen.")
    _check_known(event, "sequence", names=steps, known=possible_steps, what="type of event that is not a sequence")

    if event.time:
        check_time_column(event.time)
    elif event.match or event.entity or event.id or event.source or event.key:
        raise event.error("", "`match`, `entity`, `id`, `source` and `key` are for events that come from rows.")


def _check_interval(event: EventType) -> None:
    interval = event.interval
    if interval is None:
        return
    if event.time is None:
        raise event.error("interval", "it is for events that come from rows, whose `time` is one of the two ends.")
    if len([column for column in (interval.start, interval.end, interval.duration) if column]) != 1:
        raise interval.error("", "`time` is one end already. Give just one of `start`, `end` and `duration`.")
    settings = (interval.duration, interval.unit, interval.time_is)
    if any(settings) and not all(settings):
        problem = "`duration`, `unit` and `time-is` go together, as in {duration: minutes, unit: m, time-is: end}."
        raise interval.error("", problem)
    if list(map(loose, interval.columns)) == list(map(loose, event.time.columns)):
        raise interval.error("", "`time` reads the same column. Name the column of the other end.")
    if other_end := interval.start or interval.end:
        check_time_column(replace(event.time, column=other_end, written_at=interval.written_at))


def check_time_column(time: TimeColumn) -> None:
    """Raise BadInput if no time could be read as this declares."""
    try:
        check_time_settings(time.zone, time.format)
    except ValueError as error:
        raise time.error("", str(error)) from None
    if time.earliest is not None and not FIRST_YEAR <= time.earliest <= LAST_YEAR:
        raise time.error("earliest", "give a year of four digits, such as 1970.")
    names = [loose(column) for column in time.columns]
    if len(set(names)) < len(names):
        raise time.error("from", "it lists a column twice.")
    # Listed as year, day and month, the first twelve days of each month would be read as other dates.
    parts = [name for name in names if name in _PARTS_OF_A_TIME]
    if parts != sorted(parts, key=_PARTS_OF_A_TIME.index) and not is_pattern(time.format):
        raise time.error("from", "list the columns from the largest unit down, as in [year, month, day, hour].")


def _check_reference_fields(purpose: Purpose, admission: _Scope) -> None:
    """Check each field that is taken from the loads."""
    for attribute in purpose.attributes.values():
        if attribute.lookup:
            raise attribute.error("lookup", "only a field has a `lookup`. A rule can read the lookup itself.")
    for event in purpose.events.values():
        for field in event.fields.values():
            if field.lookup is None:
                continue
            _check_known(field, "lookup", names=[field.lookup], known=purpose.lookups, what="lookup")
            if field.column:
                raise field.error("from", "a field comes from a column or from a `lookup`. Give only one.")
            if variable_name(field.lookup) not in admission:
                raise field.error("lookup", f"{field.lookup} reads what is not known yet when evidence is admitted.")


def _event_fields(purpose: Purpose, evidence: EvidenceType) -> list[str]:
    """List the fields of the events that a type of evidence is made from."""
    return [name for event in evidence.of for name in purpose.events[event].fields]


def _evidence_fields(purpose: Purpose, evidence_types: Iterable[str]) -> list[str]:
    """List the fields that some types of evidence take."""
    return [name for evidence in evidence_types for name in purpose.fields_of[evidence]]


def _with_only_fields(scope: _Scope, fields: Collection[str]) -> dict[str, Variable]:
    """Narrow a scope for a rule about one item, which reads the fields of that item alone."""
    return {name: variable for name, variable in scope.items() if variable.origin != "field" or variable.name in fields}


def _check_evidence_rules(purpose: Purpose, evidence: EvidenceType, admission: _Scope) -> None:
    scope = _with_only_fields(admission, _event_fields(purpose, evidence))
    # These rules give an item its trust, so they cannot read it. A field of that name is another matter.
    if scope.get("trust") == Variable("builtin", "trust"):
        del scope["trust"]
    _check_rule(evidence, "admit", rule=evidence.admit, scope=scope)
    for key, rule in {"trust": evidence.trust, "relevance": evidence.relevance}.items():
        _check_rule(evidence, key, rule=rule, scope=scope)
        if rule.constant is not None and not 0 <= rule.constant <= 1:
            raise evidence.error(key, f"{key} is between 0 and 1.")


def _check_claim(purpose: Purpose, claim: ClaimType, admission: _Scope) -> None:
    _check_known(claim, "of", names=claim.of, known=purpose.evidence, what="type of evidence")
    other_claims = purpose.claims.keys() - {claim.name}
    _check_known(claim, "opposes", names=claim.opposes, known=other_claims, what="other claim")

    scope = _with_only_fields(admission, _evidence_fields(purpose, claim.of))
    _check_rule(claim, "supports", rule=claim.supports, scope=scope)
    _check_rule(claim, "contradicts", rule=claim.contradicts, scope=scope)
    _check_rule(claim, "qualifies", rule=claim.qualifies, scope=scope)
    for argument in claim.arguments.values():
        _check_rule(argument, "", rule=argument.value, scope=scope)

    previous_values = {name for name, variable in scope.items() if variable.origin == "previous"}
    if claim.last > 1 and any(rule.variables & previous_values for rule in claim.rules):
        raise claim.error("last", "?previous_… is the value before the newest item, so it goes with `last: 1` only.")
    if claim.min_support > claim.last * len(claim.of):
        problem = f"the claim weighs too few items to reach it. Add `last: {claim.min_support}`."
        raise claim.error("min-support", problem)


def _check_feature(purpose: Purpose, feature: FeatureType, scope: _Scope) -> None:
    _check_known(feature, "of", names=feature.of, known=purpose.evidence, what="type of evidence")
    if (feature.value is None) == (not feature.parts):
        raise feature.error("", "give it either a `value`, or named `parts` that each have one.")
    if feature.parts and (feature.type != "number" or feature.one_of):
        raise feature.error("", "each part has its own `type` and `one-of`. Move them there.")

    item_scope = [variable_name(name) for name in _evidence_fields(purpose, feature.of)]
    if any(purpose.events[event].interval for evidence in feature.of for event in purpose.evidence[evidence].of):
        item_scope += purpose.interval_variables
    aggregates = [_aggregates_of(part) for part in feature.computed]
    window_settings = (any(aggregates), feature.of, feature.over)
    if any(window_settings) and not all(window_settings):
        problem = "`of`, `over` and an aggregate such as AVG(?value) go together. Give all three, or none."
        raise feature.error("parts" if feature.parts else "value", problem)
    for part in feature.computed:
        _check_feature_part(part, scope=scope, item_scope=item_scope)


def _aggregates_of(part: FeaturePart) -> dict[str, tuple[str, Rule]]:
    try:
        _, aggregates = part.split
    except ValueError as error:
        raise part.error("value", str(error)) from None
    return aggregates


def _check_feature_part(part: FeaturePart, *, scope: _Scope, item_scope: Collection[str]) -> None:
    outer_rule, aggregates = part.split
    for _function, argument in aggregates.values():
        if argument.other_prefixes:
            raise part.error("value", "an aggregate reads only an item's fields. Read the loads outside it.")
        _check_rule(part, "value", rule=argument, scope=item_scope)
    _check_rule(part, "value", rule=outer_rule, scope=[*scope, *aggregates])
    if part.one_of and part.type != "text":
        raise part.error("one-of", "categories are text. Add `type: text`.")


def _check_meaning(purpose: Purpose, scope: _Scope) -> None:
    space = purpose.meaning
    _check_known(space, "of", names=space.of, known=purpose.evidence, what="type of evidence")
    of_event = {name for name, variable in scope.items() if variable.origin in ("field", "interval")}
    stateless = _STATELESS_BUILTINS | of_event

    def check(where: Declaration, key: str, rule: Rule | None) -> None:
        _check_rule(where, key, rule=rule, scope=scope)
        if space.state_invariant and rule and (rule.has_pattern or rule.variables - stateless):
            raise where.error(key, "the meaning is declared state-invariant, but this rule reads the context.")

    check(space, "when", space.when)
    check(space, "importance", space.importance)
    for axis in space.axes.values():
        check(axis, "value", axis.value)
    for direction in space.directions.values():
        _check_known(direction, "axes", names=direction.axes, known=space.axes, what="axis")
        if not any(direction.vector.values()):
            raise direction.error("axes", "it points nowhere. Give an axis a value other than 0.")


def _check_choices(purpose: Purpose) -> None:
    for choice in purpose.choices.values():
        _check_known(choice, "", names=choice.names, known=purpose.actions, what="action")
        if not choice.names or len(set(choice.names)) < len(choice.names):
            raise choice.error("", "list the actions that exclude each other, each once, as in [stop, slow].")
        for name in choice.names:
            other = purpose.choice_of[name]
            if other is not choice:
                raise choice.error("", f"{name} is in the choice {other.name} too. Join the two, or keep it in one.")
        unmeasured = [name for name in choice.names if purpose.actions[name].match is None]
        if 0 < len(unmeasured) < len(choice.names):
            problem = f"others in the choice {choice.name} have a `match`. Give one to all of them, or to none."
            raise purpose.actions[unmeasured[0]].error("", problem)
    for action in purpose.actions.values():
        if action.match is not None and action.name not in purpose.choice_of:
            raise action.error("match", f"it is compared with nothing. List {action.name} under `choices`.")


def _check_action(purpose: Purpose, action: ActionType, scope: _Scope) -> None:
    if action.retracts:
        other_actions = purpose.actions.keys() - {action.name}
        _check_known(action, "retracts", names=[action.retracts], known=other_actions, what="action")
    _check_rule(action, "when", rule=action.when, scope=scope)
    _check_rule(action, "match", rule=action.match, scope=scope)
    for name, argument in action.arguments.items():
        _check_rule(argument, "", rule=argument.value, scope=scope)
        # An argument may have a variable's name only if it passes that variable on unchanged.
        variable = variable_name(name)
        if variable in scope and argument.value.strip() != f"?{variable}":
            raise argument.error("", f"?{variable} already means something else. Rename the argument.")

    with_arguments = [*scope, *map(variable_name, action.arguments)]
    _check_rule(action, "blast-radius", rule=action.blast_radius, scope=with_arguments)
    if action.approval:
        _check_rule(action.approval, "when", rule=action.approval.when, scope=with_arguments)
