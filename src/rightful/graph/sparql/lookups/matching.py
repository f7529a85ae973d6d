"""Finds the matches of one triple pattern or path, and counts the steps. The count depends on no clock or cache."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from rightful.graph.sparql.lookups import terms
from rightful.graph.sparql.lookups.patterns import Chain, Choice, Link, Path, Repeat, Triple, inverse, is_variable
from rightful.graph.sparql.lookups.sources import SmallGraph, Source, Statement

STEPS_OF_A_LOOKUP = 20
"""Each triple that a lookup gives is one more step."""
_CHARACTERS_IN_A_STEP = 200
_LONGEST_SURE_TEXT = 150
"""A load keeps longer objects under digests, where one with a language or a datatype cannot be found by its text."""

Row: TypeAlias = dict[str, str]
"""The value of each variable that is bound."""


class OutOfSteps(Exception):
    """The steps have passed `Matcher.limit`."""


class Matcher:
    """Looks triples up in some graphs, for one evaluation of one rule.

    Attributes:
        limit: The steps that may be taken.
        steps: Those that have been.
        doubts: Why some match may have been missed, each time that one may have been.
        read: The triples that matched, or that gave a subject another value, each after the graph that has it.
        given: The terms that came from outside the graphs: inputs, and what was computed.
    """

    def __init__(self, sources: Sequence[Source], *, limit: int) -> None:
        self._sources = sources
        self.limit = limit
        self.steps = 0
        self.doubts: list[str] = []
        self.read: list[tuple[Source, Statement]] = []
        self.given: set[str] = set()

    def take(self, steps: int) -> None:
        """Count some steps, and raise OutOfSteps if they are too many."""
        self.steps += steps
        if self.steps > self.limit:
            raise OutOfSteps

    def take_for(self, *texts: str) -> None:
        """Count the steps of reading some terms, since an input may have megabytes."""
        self.take(sum(map(len, texts)) // _CHARACTERS_IN_A_STEP)

    def agree(self, sought: str, found: str, *, text: str) -> bool:
        """Say whether two terms are the same. If they only look alike, note a doubt."""
        self.take_for(sought, found)
        verdict = terms.same(sought, found)
        if verdict is None and terms.look_alike(sought, found):
            self.doubts.append(f"`{text}` cannot compare {terms.type_of(sought)} with {terms.type_of(found)}")
        return bool(verdict)

    def extended(self, row: Row, pairs: Iterable[tuple[str, str]], *, text: str) -> Row | None:
        """Match some terms of a pattern with the values that were found for them. Give None if any differs."""
        row = dict(row)
        for term, found in pairs:
            if is_variable(term) and term not in row:
                row[term] = found
            elif not self.agree(row.get(term, term), found, text=text):
                return None
        return row

    # Triple patterns

    def matches(self, triple: Triple, row: Row, *, start: str | None) -> Iterator[Row]:
        """Yield a row with each match of a pattern. The lookup starts at its `subject`, its `object` or neither."""
        subject = row.get(triple.subject, triple.subject)
        term = row.get(triple.object, triple.object)
        if not isinstance(triple.verb, str):
            if start == "subject":
                yield from self._path_matches(triple.verb, row, origin=subject, goal=term, text=triple.text)
            else:
                yield from self._path_matches(inverse(triple.verb), row, origin=term, goal=subject, text=triple.text)
            return

        verb = row.get(triple.verb, triple.verb)
        if not (self._is_node(subject, text=triple.text) and self._is_node(verb, text=triple.text)):
            return
        predicate = None if is_variable(verb) else verb
        if start == "subject":
            candidates = self._about(subject, predicate)
        elif start == "object":
            candidates = self._pointing_to(term, predicate, text=triple.text)
        else:
            candidates = self._listed(verb)
        for source, statement in candidates:
            extended = self.extended(row, zip((subject, verb, term), statement, strict=True), text=triple.text)
            if extended is not None or start == "subject":
                self.read.append((source, statement))
            if extended is not None:
                yield extended
                if len(extended) == len(row):
                    return

    def _is_node(self, term: str, *, text: str) -> bool:
        """Say whether a term can be a subject or a property. If a given one cannot, it was meant as an IRI."""
        if not terms.is_literal(term):
            return True
        if term in self.given:
            self.doubts.append(f"`{text}` has {terms.type_of(term)} where it needs an IRI")
        return False

    # Paths

    def _path_matches(self, path: Path, row: Row, *, origin: str, goal: str, text: str) -> Iterator[Row]:
        for end in self._ends(path, origin, text=text):
            extended = self.extended(row, [(goal, end)], text=text)
            if extended is not None:
                yield extended
                if not is_variable(goal):
                    return

    def _ends(self, path: Path, origin: str, *, text: str) -> Iterator[str]:
        """Yield what a path leads to. Some may come twice."""
        self.take(1)
        match path:
            case Link():
                yield from self._neighbours(path, origin, text=text)
            case Choice():
                for part in path.parts:
                    yield from self._ends(part, origin, text=text)
            case Chain():
                middles = [origin]
                for part in path.parts[:-1]:
                    ends = (end for middle in middles for end in self._ends(part, middle, text=text))
                    middles = list(dict.fromkeys(ends))
                for middle in middles:
                    yield from self._ends(path.parts[-1], middle, text=text)
            case Repeat():
                yield from self._repeated(path, origin, text=text)

    def _repeated(self, path: Repeat, origin: str, *, text: str) -> Iterator[str]:
        seen = set()
        if path.mark != "+":
            seen.add(origin)
            yield origin
        waiting = deque([origin])
        while waiting:
            for end in self._ends(path.path, waiting.popleft(), text=text):
                if end not in seen:
                    seen.add(end)
                    yield end
                    if path.mark != "?":
                        waiting.append(end)

    def _neighbours(self, link: Link, origin: str, *, text: str) -> Iterator[str]:
        if link.is_inverse:
            for source, statement in self._pointing_to(origin, link.property, text=text):
                if self.agree(origin, statement[2], text=text):
                    self.read.append((source, statement))
                    yield statement[0]
        elif self._is_node(origin, text=text):
            for source, statement in self._about(origin, link.property):
                self.read.append((source, statement))
                yield statement[2]

    # Lookups

    def _having(self, predicate: str | None) -> Iterator[Source]:
        """Yield the graphs that may have a property, and count a lookup in each."""
        self.take(1)
        for source in self._sources:
            if predicate is None or predicate in source.properties:
                self.take(STEPS_OF_A_LOOKUP)
                yield source

    def _about(self, subject: str, predicate: str | None) -> Iterator[tuple[Source, Statement]]:
        for source in self._having(predicate):
            for statement in source.about(subject, predicate):
                self.take(1)
                yield source, statement

    def _pointing_to(self, term: str, predicate: str | None, *, text: str) -> Iterator[tuple[Source, Statement]]:
        """Yield the triples that may have an object, and then those whose objects may only look like it."""
        self.take_for(term)
        for source in self._having(predicate):
            for statement in source.pointing_to(term, predicate):
                self.take(1)
                yield source, statement
        if not terms.is_literal(term) and term not in self.given:
            return
        is_long_text = terms.is_literal(term) and len(term) > _LONGEST_SURE_TEXT
        if is_long_text and not all(isinstance(source, SmallGraph) for source in self._sources):
            self.doubts.append(f"`{text}` cannot rule out a text of over {_LONGEST_SURE_TEXT} characters")
        for source in self._having(predicate):
            has_iris = predicate in source.with_iris if predicate else bool(source.with_iris)
            if has_iris and terms.is_literal(term) and term in self.given:
                # An IRI of any namespace might be meant, and no lookup finds them all.
                self.doubts.append(f"`{text}` cannot compare {terms.type_of(term)} with an IRI")
            for other in source.resembling(term, predicate):
                self.take(1 if other else STEPS_OF_A_LOOKUP)
                if other and predicate in (None, other[1]):
                    yield source, other

    def _listed(self, predicate: str) -> Iterator[tuple[Source, Statement]]:
        for source in self._having(predicate):
            assert isinstance(source, SmallGraph), "the planner lets only these be listed"
            for statement in source.properties[predicate]:
                self.take(1)
                yield source, statement
