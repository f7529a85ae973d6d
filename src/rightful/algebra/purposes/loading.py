"""Reading a purpose, and refusing one that could not run: unknown names, unsafe rules, impossible settings."""

import os
import re
from collections.abc import Collection, Iterable, Mapping

from rightful.algebra.purpose import NAME, ClaimType, FeatureType, Purpose
from rightful.algebra.purposes.inheritance import inherit
from rightful.algebra.variables import Variable, variables
from rightful.core.errors import suggest
from rightful.core.times import check_time_settings
from rightful.graph.sparql.rules import Rule, spelling
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.rdf import check_shapes
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.declarations.trees import build

MAX_ANCESTORS = 8
_VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")


def load_purpose(file: str | os.PathLike[str]) -> Purpose:
    """The purpose in a YAML or Turtle file. An error names the file, the line and the fix."""
    return _load(file, MAX_ANCESTORS)


def _load(file: str | os.PathLike[str], generations: int) -> Purpose:
    tree, source = read_tree(file, Purpose)
    if generations < 0:
        raise source.error(("inherits",), f"it inherits from itself, or through more than {MAX_ANCESTORS} purposes.")
    return check_purpose(build(Purpose, inherit(tree, source, lambda parent: _load(parent, generations - 1)), source))


def check_purpose(purpose: Purpose) -> Purpose:
    _check_names(purpose)
    check_shapes(purpose)
    _check_events(purpose)
    scopes = variables(purpose)
    for kind in purpose.evidence.values():
        check_known(kind, "of", kind.of, purpose.events, "type of event")
        check_known(kind, "fields", kind.fields, [f for of in kind.of for f in purpose.events[of].fields], "field")
    for kind in purpose.evidence.values():
        scope = _own_fields(scopes["admission"], [f for of in kind.of for f in purpose.events[of].fields])
        if scope.get("trust") == Variable("builtin", "trust"):
            del scope["trust"]
        for key, rule in [("admit", kind.admit), ("trust", kind.trust), ("relevance", kind.relevance)]:
            check_rule(kind, key, rule, scope)
            if key != "admit" and rule and not 0 <= (rule.constant or 0) <= 1:
                raise kind.error(key, f"{key} is between 0 and 1.")
    for claim in purpose.claims.values():
        _check_claim(purpose, claim, scopes["admission"])
    for feature in purpose.features.values():
        _check_feature(purpose, feature, scopes["feature"])
    _check_meaning(purpose, scopes["meaning"])
    for action in purpose.actions.values():
        scope = scopes["action"]
        check_known(
            action, "retracts", filter(None, [action.retracts]), purpose.actions.keys() - {action.name}, "action"
        )
        check_rule(action, "when", action.when, scope)
        for name, argument in action.arguments.items():
            check_rule(argument, "", argument.value, scope)
            if spelling(name) in scope and argument.value.strip() != f"?{spelling(name)}":
                raise argument.error("", f"?{spelling(name)} already means something else. Rename the argument.")
        with_arguments = [*scope, *map(spelling, action.arguments)]
        check_rule(action, "blast-radius", action.blast_radius, with_arguments)
        if action.approval:
            check_rule(action.approval, "when", action.approval.when, with_arguments)
    for entity in purpose.entities.values():
        check_known(entity, "attributes", entity.attributes, purpose.attributes, "attribute")
        check_known(entity, "relationships", entity.relationships, purpose.relationships, "relationship")
    return purpose


def check_known(where: Declaration, key: str, names: Iterable[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise where.error(key, f"no {what} named {name!r} is declared.{suggest(name, known)}")


def check_rule(where: Declaration, key: str, rule: Rule | None, scope: Collection[str]) -> None:
    if rule is None:
        return
    try:
        rule.check()
    except ValueError as error:
        raise where.error(key, str(error)) from None
    for name in sorted(rule.variables - rule.own_variables):
        if name not in scope:
            hint = suggest(f"?{name}", (f"?{known}" for known in scope))
            raise where.error(key, f"this rule cannot read ?{name}.{hint}")


def _check_names(purpose: Purpose) -> None:
    advice = "start with a letter, and use up to 64 letters, digits, - and _. A column's own name goes in `from`."
    groups: list[Mapping[str, Declaration]] = [purpose.attributes, purpose.events, purpose.evidence, purpose.claims]
    groups += [purpose.features, purpose.meaning.axes, purpose.actions]
    groups += [event.fields for event in purpose.events.values()]
    groups += [claim.arguments for claim in purpose.claims.values()]
    groups += [action.arguments for action in purpose.actions.values()]
    named = [(purpose, "purpose", purpose.name), *((purpose, "relationships", name) for name in purpose.relationships)]
    for where, key, name in [*named, *((each, "", each.name) for group in groups for each in group.values())]:
        if not NAME.fullmatch(name):
            raise where.error(key, f"{name!r} cannot be a name: {advice}")
    if not _VERSION.fullmatch(purpose.version):
        raise purpose.error("version", f"{purpose.version!r} is not a version, such as 1.0.0.")


def _check_events(purpose: Purpose) -> None:
    simple = [name for name, event in purpose.events.items() if not event.sequence]
    for event in purpose.events.values():
        if [event.time, event.sequence, event.observes].count(None) != 2:
            raise event.error("", "say where its events come from, with one of `time`, `sequence` and `observes`.")
        if (event.sequence is None) != (event.within is None) or (event.sequence and len(event.sequence.split()) < 2):
            raise event.error("sequence", "a sequence has two or more steps, and a time `within` which they happen.")
        check_known(event, "sequence", (event.sequence or "").split(), simple, "type of event that is not a sequence")
        if event.time is None and (event.match or event.entity or event.id or event.source or event.key):
            raise event.error("", "`match`, `entity`, `id`, `source` and `key` are for events that come from rows.")
        try:
            if event.time:
                check_time_settings(event.time.zone, event.time.format)
        except ValueError as error:
            raise event.error("time", str(error)) from None
    unmatched = [event for event in purpose.events.values() if event.time and not event.match]
    if len(unmatched) > 1:
        problem = f"nothing tells its rows from those of {unmatched[0].name!r}. Add `match: {{COLUMN: VALUE}}`."
        raise unmatched[1].error("", problem)


def _own_fields(scope: Mapping[str, Variable], fields: Collection[str]) -> dict[str, Variable]:
    """A rule about one item reads the fields of that item alone."""
    return {name: each for name, each in scope.items() if each.origin != "field" or each.name in fields}


def _check_claim(purpose: Purpose, claim: ClaimType, scope: Mapping[str, Variable]) -> None:
    check_known(claim, "of", claim.of, purpose.evidence, "type of evidence")
    check_known(claim, "opposes", claim.opposes, purpose.claims.keys() - {claim.name}, "other claim")
    scope = _own_fields(scope, [name for of in claim.of for name in purpose.fields_of[of]])
    for key, rule in [("supports", claim.supports), ("contradicts", claim.contradicts), ("qualifies", claim.qualifies)]:
        check_rule(claim, key, rule, scope)
    for argument in claim.arguments.values():
        check_rule(argument, "", argument.value, scope)
    read = (scope[name] for rule in claim.rules for name in rule.variables if name in scope)
    if claim.last > 1 and any(variable.origin == "previous" for variable in read):
        raise claim.error("last", "?previous_… is the value before the newest item, so it goes with `last: 1` only.")
    if claim.min_support > claim.last * len(claim.of):
        raise claim.error(
            "min-support", f"the claim weighs too few items to reach it. Add `last: {claim.min_support}`."
        )


def _check_feature(purpose: Purpose, feature: FeatureType, scope: Mapping[str, Variable]) -> None:
    check_known(feature, "of", feature.of, purpose.evidence, "type of evidence")
    try:
        outer, calls = feature.parts
    except ValueError as error:
        raise feature.error("value", str(error)) from None
    if not (bool(calls) == bool(feature.of) == bool(feature.over)):
        problem = "`of`, `over` and an aggregate such as AVG(?value) go together. Give all three, or none."
        raise feature.error("value", problem)
    for _, argument in calls.values():
        check_rule(feature, "value", argument, [spelling(f) for of in feature.of for f in purpose.fields_of[of]])
    check_rule(feature, "value", outer, [*scope, *calls])
    if feature.one_of and feature.type != "text":
        raise feature.error("one-of", "categories are text. Add `type: text`.")


def _check_meaning(purpose: Purpose, scope: Mapping[str, Variable]) -> None:
    space = purpose.meaning
    check_known(space, "of", space.of, purpose.evidence, "type of evidence")
    rules = [(space, "when", space.when), (space, "importance", space.importance)]
    for where, key, rule in [*rules, *((axis, "value", axis.value) for axis in space.axes.values())]:
        check_rule(where, key, rule, scope)
        if space.state_invariant and rule:
            stateless = {name for name, each in scope.items() if each.origin == "field"} | {"event", "source", "time"}
            if rule.has_pattern or rule.variables - stateless:
                raise where.error(key, "the meaning is declared state-invariant, but this rule reads the context.")
