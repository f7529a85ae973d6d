"""Findings in the terms of the shapes as their author wrote them, which are not quite those that an engine ran."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyoxigraph as ox

from rightful.core.display import short
from rightful.graph.shacl.engines import UNNAMED, text_of, unmet
from rightful.graph.shacl.shapes import FIRST, RDF, SH, Statements
from rightful.graph.shacl.violations import Result, Violation

_COMPONENT = "ConstraintComponent"
# The class hierarchy is written into the shapes by exchanging these parameters.
_EXCHANGED = {"or": "class", "class": "or", "node": "not"}
_PARAMETERS = {"qualifiedMinCount": "qualifiedValueShape", "qualifiedMaxCount": "qualifiedValueShape"}
_PATHS = {"inversePath": "^{}", "zeroOrMorePath": "{}*", "oneOrMorePath": "{}+", "zeroOrOnePath": "{}?"}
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
        self.about: dict[Any, list[tuple[str, Any]]] = {}
        for subject, name, value in shapes:
            self.about.setdefault(subject, []).append((name, value))
        self._wanted: dict[tuple[str, str], str | None] = {}

    def values(self, shape: str, name: str) -> list[Any]:
        return self.shapes.values(ox.NamedNode(shape), SH + name)

    def restate(self, found: Violation) -> Iterator[Violation]:
        """A finding for each result, which says what the rule wanted if its shape has no message."""
        if not found.results:
            yield found
        for result in found.results:
            written, message = self._as_written(result), found.message
            if message == unmet(result.component):
                if (rule := (written.source, written.component)) not in self._wanted:
                    self._wanted[rule] = self._wants(*rule)
                message = self._wanted[rule] or message
            yield replace(found, message=message, results=(written,))

    def _as_written(self, result: Result) -> Result:
        ran = _parameter(result.component)
        if (other := _EXCHANGED.get(ran)) and not self.values(result.source, ran) and self.values(result.source, other):
            return result._replace(component=SH + other.capitalize() + _COMPONENT)
        return result

    def _wants(self, shape: str, component: str) -> str | None:
        name = _parameter(component)
        names = [name, _PARAMETERS[name]] if name in _PARAMETERS else [name]
        values = [" and ".join(map(self._show, self.values(shape, each))) for each in names]
        if name not in _WANTED or not all(values):
            return None
        if name in ("class", "or") and self.values(shape, "class") and self.values(shape, "or"):
            # Both ran as sh:or, so either may be the one that failed.
            name, values = "node", [self._describe(ox.NamedNode(shape), (SH + "class", SH + "or"))]
        wanted = _WANTED[name].format(*values)
        wanted = wanted.replace("(s)", "" if values[0] == "1" else "s")
        return f"{next(map(self._path, self.values(shape, 'path')), 'The node')} {wanted}."

    def _path(self, path: Any) -> str:
        """A path as SPARQL writes it."""
        if steps := self.shapes.members(path):
            return f"({'/'.join(map(self._path, steps))})"
        for name, inner in self.about.get(path, ()) if isinstance(path, ox.BlankNode) else ():
            if name == SH + "alternativePath":
                return f"({'|'.join(map(self._path, self.shapes.members(inner)))})"
            if form := _PATHS.get(name.removeprefix(SH)):
                return form.format(self._path(inner))
        return short(text_of(path))

    def _show(self, term: Any) -> str:
        if isinstance(term, ox.Literal):
            return f'"{term.value}"' if term.datatype.value.endswith(("#string", "#langString")) else term.value
        if self.shapes.values(term, FIRST) or term.value == RDF + "nil":
            return f"({', '.join(map(self._show, self.shapes.members(term)))})"
        if isinstance(term, ox.BlankNode) or term.value.startswith(UNNAMED):
            return self._describe(term, None)
        return short(term.value)

    def _describe(self, shape: Any, only: tuple[str, ...] | None) -> str:
        said = [(name, value) for name, value in self.about.get(shape, ()) if name in (only or (name,))]
        return f"[{'; '.join(f'{short(name)} {self._show(value)}' for name, value in said if name.startswith(SH))}]"


def _parameter(component: str) -> str:
    name = component.removeprefix(SH).removesuffix(_COMPONENT)
    return name[:1].lower() + name[1:]
