"""What SHACL Core can observe of an entry's values. A term that is not known here may observe anything."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import pyoxigraph as ox

from rightful.core.iris import SCHEME
from rightful.core.vocabulary import SH, XSD
from rightful.graph.forms.observations import LONGEST_MATCHED, Aspect, Observation
from rightful.graph.forms.twins import TWINS_KEPT
from rightful.graph.shacl.shapes import Statements, Term, is_iri

# These observe nothing, or only what every form has. A query has observations of its own.
_IN_EVERY_FORM = {
    *("targetClass", "path", "message", "severity", "deactivated", "name", "description", "order", "group"),
    *("class", "nodeKind", "datatype", "closed", "ignoredProperties", "languageIn", "uniqueLang", "sparql"),
}
_COUNTS = {"minCount": 0, "qualifiedMinCount": 0, "maxCount": 1, "qualifiedMaxCount": 1}
"""How far beyond its argument each of these must count."""
_HOLD_A_SHAPE = ("property", "node", "not", "qualifiedValueShape")
_HOLD_A_LIST = ("and", "or", "xone")
_BOUNDS = ("minInclusive", "maxInclusive", "minExclusive", "maxExclusive")
_COMPARISONS: dict[str, Aspect] = {
    "equals": "equality",
    "disjoint": "equality",
    "lessThan": "order",
    "lessThanOrEquals": "order",
}
_DEEPEST_NESTING = 16
_MOST_VISITS = 10_000

# A number that a float holds exactly enough to be compared with those of an entry.
_SHORT_NUMBER = re.compile(r"(?=[^eE]{1,15}(?:[eE]|\Z))[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]{1,2})?")
_NUMBERS = (XSD + "integer", XSD + "decimal", XSD + "double")
_ZONED_TIME = re.compile(r"[1-8]\d{3}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?(Z|[+-](0\d|1[0-3]):[0-5]\d)")
# A pattern that Python and both engines read alike: no escape, no flag, no operation on sets, no stacked quantifiers.
_CHARACTER = r"[A-Za-z0-9_ ,:;@#/=.-]"
_SET = rf"\[\^?(?:(?!--){_CHARACTER})+\]"
_QUANTIFIER = r"(?:[?*+]|\{[0-9]+(?:,[0-9]*)?\})"
_PLAIN_PATTERN = re.compile(rf"(?:[(|^$]|\)\??|(?:{_CHARACTER}|{_SET}){_QUANTIFIER}?)*")
_MOST_LOOPS = 3
_MOST_CHOICES = 4


def observations_of_core(shapes: Statements) -> list[Observation]:
    """List what the Core constraints of some shapes observe. Their targets must already include every subclass."""
    found: list[Observation] = []
    for shape in dict.fromkeys(shape for shape, _ in shapes.pairs(SH + "targetClass")):
        targets = tuple(sorted({target.value for target in shapes.values(shape, SH + "targetClass")}))
        found += _Walk(shapes).through(shape, Observation(targets, on_targets=True), at_targets=True, depth=0)
    for _, predicate in shapes.pairs(SH + "targetSubjectsOf", SH + "targetObjectsOf"):
        found.append(Observation(targets=(), needs=(predicate.value,)))
    if shapes.pairs(SH + "targetNode", SH + "target", SH + "parameter"):
        found.append(Observation(targets=()))
    return list(dict.fromkeys(found))


class _Walk:
    """Follows one shape into those that it holds."""

    def __init__(self, shapes: Statements) -> None:
        self._shapes = shapes
        self._visits = 0

    def through(self, shape: Term, focus: Observation, *, at_targets: bool, depth: int) -> Iterator[Observation]:
        """Yield what a shape observes.

        Args:
            shape: The shape.
            focus: Where its focus nodes come from: the properties whose values they are, or none for records.
            at_targets: Whether its focus nodes are the targets themselves.
            depth: How many shapes hold it. A recursive shape is given up on.
        """
        self._visits += 1
        if depth > _DEEPEST_NESTING or self._visits > _MOST_VISITS:
            yield Observation(focus.targets)
            return
        values = focus
        paths = self._shapes.values(shape, SH + "path")
        if len(paths) == 1 and is_iri(paths[0]):
            values = focus._replace(properties=(paths[0].value,), on_targets=at_targets)
        elif paths:
            values = focus._replace(properties=self._properties_in(paths, focus), on_targets=False)
            # Equal values that are reached in two ways count as one.
            yield values._replace(aspect="equality")

        for predicate, argument in self._shapes.said_of(shape):
            name = predicate.removeprefix(SH)
            if name in _HOLD_A_SHAPE or name in _HOLD_A_LIST:
                for held in self._shapes.members(argument) if name in _HOLD_A_LIST else [argument]:
                    yield from self.through(held, values, at_targets=at_targets and not paths, depth=depth + 1)
            elif name in _COMPARISONS:
                compared = (*values.properties, argument.value)
                yield values._replace(
                    properties=compared, on_targets=values.on_targets and at_targets, aspect=_COMPARISONS[name]
                )
            elif name != predicate:
                yield from self._of_constraint(name, argument, values, is_simple=all(map(is_iri, paths)))

    def _properties_in(self, paths: list[Term], focus: Observation) -> tuple[str, ...]:
        """List the properties whose values a longer path may end at. It may also end where it began."""
        properties = list(focus.properties)
        nodes = list(paths)
        for node in nodes:  # The list grows as it is read.
            if is_iri(node):
                properties.append(node.value)
            else:
                nodes += [part for _, part in self._shapes.said_of(node) if part not in nodes]
        return tuple(properties)

    def _of_constraint(
        self, name: str, argument: Term, values: Observation, *, is_simple: bool
    ) -> Iterator[Observation]:
        for aspect, text in self._aspects(name, argument):
            if aspect == "anything" or (aspect == "pattern" and not (is_simple and values.properties)):
                # The values may be records, whose IRIs no form has.
                yield Observation(values.targets)
            elif values.properties:
                yield values._replace(aspect=aspect, argument=text)

    def _aspects(self, name: str, argument: Term) -> list[tuple[Aspect, str]]:
        if name == "datatype" and argument.value == XSD + "decimal":
            # Whether a decimal is well formed depends on its size, as its place beside a bound does.
            return [("number", "0")]
        if name in _IN_EVERY_FORM:
            return []
        if name == "in":
            return [aspect for member in self._shapes.members(argument) for aspect in aspects_of_constant(member)]
        if name == "hasValue":
            return aspects_of_constant(argument)
        if name in _COUNTS:
            return [("count", "")] if int(argument.value) + _COUNTS[name] > TWINS_KEPT else []
        if name in _BOUNDS:
            return [_bound(argument)]
        if name == "minLength":
            return [_has_length(int(argument.value))]
        if name == "maxLength":
            return [_has_length(int(argument.value) + 1)]
        if name == "pattern" and _is_plain(argument.value):
            return [("pattern", argument.value)]
        return [("anything", "")]


def _has_length(least: int) -> tuple[Aspect, str]:
    """Give a pattern that a text of at least this length matches, among those short enough to be matched."""
    length = min(max(least, 0), LONGEST_MATCHED + 1)
    return "pattern", f"^.{{{length}}}"


def _is_plain(pattern: str) -> bool:
    """Say whether Python reads a pattern as the engines do, and has few ways in which to backtrack."""
    loops = sum(pattern.count(sign) for sign in "*+{")
    choices = sum(pattern.count(sign) for sign in "?(")
    if loops > _MOST_LOOPS or choices > _MOST_CHOICES or not _PLAIN_PATTERN.fullmatch(pattern):
        return False
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


def aspects_of_constant(term: Term) -> list[tuple[Aspect, str]]:
    """Say what it takes to tell whether a value equals a term, whether an engine compares spellings or values."""
    if is_iri(term):
        return [("anything", "")] if term.value.startswith(SCHEME) else []
    if not isinstance(term, ox.Literal):
        return [("anything", "")]
    if term.datatype.value == XSD + "string":
        return [("constant", term.value)]
    if term.datatype.value == XSD + "boolean":
        return [("constant", "true")]
    return [("constant", term.value), _bound(term)]


def _bound(term: Term) -> tuple[Aspect, str]:
    if isinstance(term, ox.Literal):
        if term.datatype.value in _NUMBERS and _SHORT_NUMBER.fullmatch(term.value):
            return "number", term.value
        if term.datatype.value == XSD + "dateTime" and _ZONED_TIME.fullmatch(term.value):
            with suppress(ValueError):
                return "time", datetime.fromisoformat(term.value).isoformat()
    return "anything", ""
