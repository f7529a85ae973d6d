"""Restating findings in the terms of the shapes as their author wrote them, which are not quite those that ran.

A finding whose shape has no message gets one that says what the rule wants, such as "ex:age must be at least 0."
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyoxigraph as ox

from rightful.core.display import short
from rightful.core.vocabulary import RDF, SH
from rightful.graph.shacl.findings import ValidationResult, Violation, text_of
from rightful.graph.shacl.named_shapes import UNNAMED, default_message
from rightful.graph.shacl.shapes import FIRST, Statements, Term

_COMPONENT = "ConstraintComponent"
# Writing the class hierarchy into shapes exchanges some parameters. This maps one that ran to what it may have been.
_WRITTEN_AS = {"or": "class", "class": "or", "node": "not"}
_QUALIFIED_COUNTS = ("qualifiedMinCount", "qualifiedMaxCount")
_PATH_SYNTAX = {"inversePath": "^{}", "zeroOrMorePath": "{}*", "oneOrMorePath": "{}+", "zeroOrOnePath": "{}?"}
# What each parameter demands, with a gap for its value.
_WANTED = {
    "minCount": "needs at least {} value(s). Add one",
    "maxCount": "takes at most {} value(s). Remove the others",
    "class": "must be an instance of {}",
    "datatype": "must be a well-formed literal of datatype {}",
    "nodeKind": "must be of the kind {}",
    "minInclusive": "must be at least {}",
    "maxInclusive": "must be at most {}",
    "minExclusive": "must be more than {}",
    "maxExclusive": "must be less than {}",
    "minLength": "must have at least {} character(s)",
    "maxLength": "must have at most {} character(s)",
    "pattern": "must match {}",
    "languageIn": "must be in one of the languages {}",
    "uniqueLang": "takes one value in each language",
    "equals": "must have the same values as {}",
    "disjoint": "must share no value with {}",
    "lessThan": "must be less than {}",
    "lessThanOrEquals": "must be at most {}",
    "in": "must be one of {}",
    "hasValue": "must have the value {}",
    "closed": "has a property that its closed shape does not list. Remove it",
    "node": "must conform to {}",
    "not": "must not conform to {}",
    "and": "must conform to all of {}",
    "or": "must conform to at least one of {}",
    "xone": "must conform to exactly one of {}",
    "qualifiedMinCount": "needs at least {} value(s) conforming to {}",
    "qualifiedMaxCount": "takes at most {} value(s) conforming to {}",
}


class Rules:
    """Shapes as they were written, with the names that `Named` gives."""

    def __init__(self, shapes: Statements) -> None:
        self.shapes = shapes
        self._messages: dict[tuple[str, str], str | None] = {}
        self._being_shown: set[Term] = set()

    def values(self, shape: str, name: str) -> list[Term]:
        """Return a shape's values for a term of the SHACL namespace, such as `minCount`."""
        return self.shapes.values(ox.NamedNode(shape), SH + name)

    def restate(self, finding: Violation) -> Iterator[Violation]:
        """Yield a finding for each broken rule, which says what the rule wanted if its shape has no message."""
        if not finding.results:
            yield finding
        results_by_message: dict[str, list[ValidationResult]] = {}
        for result in finding.results:
            as_written = self._as_written(result)
            message = finding.message
            if message == default_message(result.component):
                message = self._message_for(as_written) or message
            results_by_message.setdefault(message, []).append(as_written)
        for message, results in results_by_message.items():
            yield replace(finding, message=message, results=tuple(results))

    def _as_written(self, result: ValidationResult) -> ValidationResult:
        """Put back the component that the author wrote, if another one ran in its place."""
        ran = _parameter_of(result.component)
        written = _WRITTEN_AS.get(ran)
        if written and not self.values(result.source, ran) and self.values(result.source, written):
            return result._replace(component=SH + written.capitalize() + _COMPONENT)
        return result

    def _message_for(self, result: ValidationResult) -> str | None:
        rule = (result.source, result.component)
        if rule not in self._messages:
            self._messages[rule] = self._compose_message(result.source, _parameter_of(result.component))
        return self._messages[rule]

    def _compose_message(self, shape: str, parameter: str) -> str | None:
        """Say what one parameter of a shape wants, or return None if there are no words for it."""
        arguments = [self._show_values(shape, parameter)]
        if parameter in _QUALIFIED_COUNTS:
            arguments.append(self._show_values(shape, "qualifiedValueShape"))
        if parameter not in _WANTED or not all(arguments):
            return None
        if parameter in ("class", "or") and self.values(shape, "class") and self.values(shape, "or"):
            # Both ran as sh:or, so either may be the one that failed.
            statements = self.shapes.said_of(ox.NamedNode(shape))
            both = [(predicate, value) for predicate, value in statements if predicate in (SH + "class", SH + "or")]
            parameter = "node"
            arguments = [self._show_shape(both)]

        plural_ending = "" if arguments[0] == "1" else "s"
        demand = _WANTED[parameter].format(*arguments).replace("(s)", plural_ending)
        paths = self.values(shape, "path")
        if paths:
            return f"{self._show_path(paths[0])} {demand}."
        return f"The node {demand}."

    def _show_values(self, shape: str, parameter: str) -> str:
        return " and ".join(self._show(value) for value in self.values(shape, parameter))

    def _show_path(self, path: Term) -> str:
        """Write a path as SPARQL does."""
        if steps := self.shapes.members(path):
            return "(" + "/".join(self._show_path(step) for step in steps) + ")"
        if isinstance(path, ox.BlankNode):
            for predicate, inner in self.shapes.said_of(path):
                if predicate == SH + "alternativePath":
                    return "(" + "|".join(self._show_path(choice) for choice in self.shapes.members(inner)) + ")"
                if template := _PATH_SYNTAX.get(predicate.removeprefix(SH)):
                    return template.format(self._show_path(inner))
        return short(text_of(path))

    def _show(self, term: Term) -> str:
        """Write a parameter's value. An unnamed shape that holds itself is written out once."""
        if term in self._being_shown:
            return "[...]"
        self._being_shown.add(term)
        text = self._show_anew(term)
        self._being_shown.remove(term)
        return text

    def _show_anew(self, term: Term) -> str:
        """Write a literal, a list, an unnamed shape or an IRI."""
        if isinstance(term, ox.Literal):
            is_text = term.datatype.value.endswith(("#string", "#langString"))
            return f'"{term.value}"' if is_text else term.value
        if self.shapes.values(term, FIRST) or term.value == RDF + "nil":
            return "(" + ", ".join(self._show(member) for member in self.shapes.members(term)) + ")"
        if isinstance(term, ox.BlankNode) or term.value.startswith(UNNAMED):
            return self._show_shape(self.shapes.said_of(term))
        return short(term.value)

    def _show_shape(self, statements: Iterable[tuple[str, Term]]) -> str:
        """Write a shape's SHACL parameters between square brackets."""
        parameters = []
        for predicate, value in statements:
            if predicate.startswith(SH):
                parameters.append(f"{short(predicate)} {self._show(value)}")
        return "[" + "; ".join(parameters) + "]"


def _parameter_of(component: str) -> str:
    """Turn `sh:MinCountConstraintComponent` into `minCount`."""
    name = component.removeprefix(SH).removesuffix(_COMPONENT)
    return name[:1].lower() + name[1:]
