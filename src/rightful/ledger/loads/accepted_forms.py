"""The forms of entries that the engine has accepted under one load of shapes, with some loads in force.

An entry has a form here only if each shape that targets its records reads nothing but what the entry stores about that
record. One that follows a path onwards, asks for a class, has a query or meets a derived statement is judged whole.
"""

import re
from collections.abc import Hashable, Iterable
from functools import partial

from rightful.core.vocabulary import PREFIXES, expand
from rightful.graph import turtle
from rightful.graph.forms.form import form_of
from rightful.graph.forms.from_shapes import observations_of_core
from rightful.graph.forms.observations import Observation
from rightful.graph.forms.outlines import Outline
from rightful.graph.forms.plans import Plan, make_plan
from rightful.graph.shacl.paths import Chain, Choice, Path, Step, steps_of
from rightful.graph.shacl.shapes import TYPE
from rightful.journal.entries import Entry
from rightful.ledger.loads.shapes import LoadedShapes
from rightful.ledger.loads.surroundings import Surroundings

_MOST = 1024
# What may be a class in derived Turtle: a prefixed name, or an IRI that names no record.
_MAY_BE_A_CLASS = re.compile(r"(?<=[ ,])(?:[a-z]++:[\w-]++|<(?!urn:rightful:)\w++:[^>]*+>)")


class LoadedForms:
    """The accepted forms. Each method takes the graph of the batch at hand, whose loads must be the same."""

    def __init__(self, shapes: LoadedShapes) -> None:
        self.accepted: set[Hashable] = set()
        self._plans: dict[Outline, Plan | None] = {}
        self._observations = observations_of_core(shapes.graph)
        self._target_classes: set[str] = set()
        properties: set[str] = set()
        for target in shapes.targets:
            reach = shapes.reaches.of(target.shape)
            if target.kind != "targetClass":
                properties.add(target.term)
                continue
            self._target_classes.add(target.term)
            if shapes.reaches.has_query(target.shape) or _steps_away(reach) > 1:
                self._observations.append(Observation(targets=(target.term[1:-1],)))
            else:
                properties.update(step.predicate for step in steps_of(reach) if step.predicate)
        if f"<{TYPE}>" in properties:
            self._observations.append(Observation(targets=()))
        self._spellings = {spelling for term in properties for spelling in (term, turtle.prefixed(term[1:-1]))}
        """How derived Turtle may write the properties that the shapes read."""

    def key_of(self, entry: Entry, graph: Surroundings) -> Hashable | None:
        """Give the key of an entry's form, or None if the entry must be judged whole."""
        form = form_of(entry.header.transaction, entry.body.turtle, partial(self._plan_of, graph=graph))
        if form is None or self._meets(graph.derived_from(entry), graph):
            return None
        return form.key

    def accept(self, keys: Iterable[Hashable]) -> None:
        """Keep the forms of entries in which the engine found no violation."""
        if len(self.accepted) > _MOST:
            self.accepted.clear()
        self.accepted.update(keys)

    def _meets(self, derived: str, graph: Surroundings) -> bool:
        """Say whether some derived statements may have a target of the shapes, or a property that they read."""
        if any(spelling in derived for spelling in self._spellings):
            return True
        for name in set(_MAY_BE_A_CLASS.findall(derived)):
            term = name
            if name.partition(":")[0] in PREFIXES:
                term = f"<{expand(name)}>"
            if not self._target_classes.isdisjoint(graph.superclasses(term)):
                return True
        return False

    def _plan_of(self, outline: Outline, graph: Surroundings) -> Plan | None:
        if outline not in self._plans:
            if len(self._plans) > _MOST:
                self._plans.clear()
            self._plans[outline] = make_plan(outline, self._observations_of(outline, graph))
        return self._plans[outline]

    def _observations_of(self, outline: Outline, graph: Surroundings) -> Iterable[Observation]:
        """Yield the observations, each with the outline's own classes in place of the targets that are above them."""
        classes = {expand(name) for names in turtle.minted_types(outline.text) for name in names}
        above = {iri: {term[1:-1] for term in graph.superclasses(f"<{iri}>")} for iri in classes}
        for observation in self._observations:
            targets = [iri for iri in sorted(classes) if not above[iri].isdisjoint(observation.targets)]
            if targets or not observation.targets:
                yield observation._replace(targets=targets)


def _steps_away(path: Path) -> int:
    """Count the steps that a path takes from its node. Anything but a named property, forwards, counts as several."""
    match path:
        case Step(predicate, backwards) if predicate and not backwards:
            return 1
        case Chain(parts):
            return sum(_steps_away(part) for part in parts)
        case Choice(parts):
            return max((_steps_away(part) for part in parts), default=0)
        case _:
            return 2
