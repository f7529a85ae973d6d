"""Judging entries by loaded shapes, as a commit and `validate` both do.

An entry's own statements give the targets. Each is validated among the triples of its shape's reach alone, which gives
the findings that it has in the whole graph.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from rightful.core.display import short
from rightful.core.errors import BadInput
from rightful.graph.shacl.findings import Violation, merged
from rightful.graph.shacl.paths import TooFar, Triple, Walk
from rightful.graph.shacl.shapes import TYPE, Term
from rightful.graph.shacl.worker import Worker
from rightful.journal.entries import GENESIS, Draft, Entry
from rightful.ledger.loads.accepted_forms import LoadedForms
from rightful.ledger.loads.commands import GRAPHS, LOAD_PREFIX, SHAPES
from rightful.ledger.loads.shapes import LoadedShapes, shapes_in_force
from rightful.ledger.loads.surroundings import BySubject, Surroundings, as_ntriples
from rightful.ledger.loads.vetting import followed_backwards
from rightful.ledger.refusals import ShapeRefusal
from rightful.ledger.view import View

MAX_STEPS = 100_000
"""How many nodes and triples may be read to judge one node by one shape."""
_NODES_TOGETHER = 64
_TYPE = f"<{TYPE}>"
_USERS_PROPERTY = re.compile(r";(<[^>]*>) ")
"""A property that is not ours, in an entry's Turtle."""
_TOO_FAR = f"Judging it would read a whole load, or take over {MAX_STEPS:,} steps. Narrow the shape."


@dataclass
class _Case:
    """The targets that one load of shapes has in some entries, and what must be read to judge them."""

    position: int = 0
    foci: set[tuple[Term, str]] = field(default_factory=set)
    triples: set[Triple] = field(default_factory=set)
    too_far: list[Violation] = field(default_factory=list)


class _Judge:
    """Collects the cases of one load of shapes, to validate many at once."""

    def __init__(self, shapes: LoadedShapes, graph: Surroundings, *, worker: Worker, reference: bool) -> None:
        self.shapes = shapes
        self._graph = graph
        self._worker = worker
        self._reference = reference
        self._cases: list[_Case] = []
        self.waiting = 0
        """How many nodes the cases have."""
        self._targeting: dict[tuple[str, str], list[Term]] = {}
        for target in shapes.targets:
            self._targeting.setdefault((target.kind, target.term), []).append(target.shape)
        self._properties = {term for kind, term in self._targeting if kind in ("targetSubjectsOf", "targetObjectsOf")}

    def add(self, entries: Sequence[Entry], position: int = 0) -> None:
        """Gather what is needed to judge the entries of one command."""
        case = _Case(position)
        for entry in entries:
            case.foci.update(self._foci_in(self._graph.statements_of(entry.header.transaction)))
        for shape, node in list(case.foci):
            walk = Walk(self._graph, limit=MAX_STEPS)
            try:
                walk.follow(self.shapes.reaches.of(shape), [node])
            except TooFar:
                case.foci.remove((shape, node))
                finding = Violation(focus=node.strip("<>"), shape=shape.value, path=None, value=None, message=_TOO_FAR)
                case.too_far.append(finding)
            else:
                case.triples |= walk.triples
        if case.foci or case.too_far:
            self._cases.append(case)
            self.waiting += len(case.foci) + len(case.too_far)

    def _foci_in(self, statements: BySubject) -> Iterator[tuple[Term, str]]:
        for triples in statements.values():
            for subject, predicate, term in triples:
                if predicate == _TYPE:
                    for class_term in self._graph.superclasses(term):
                        for shape in self._targeting.get(("targetClass", class_term), ()):
                            yield shape, subject
                if predicate in self._properties:
                    for shape in self._targeting.get(("targetSubjectsOf", predicate), ()):
                        yield shape, subject
                    for shape in self._targeting.get(("targetObjectsOf", predicate), ()):
                        yield shape, term

    def take_cases(self) -> list[_Case]:
        """Hand over the cases so far."""
        cases = self._cases
        self._cases = []
        self.waiting = 0
        return cases

    def findings(self, cases: Sequence[_Case]) -> list[Violation]:
        """Validate some cases together."""
        findings = [finding for case in cases for finding in case.too_far]
        foci = {focus for case in cases for focus in case.foci}
        if foci:
            triples = as_ntriples({triple for case in cases for triple in case.triples})
            findings += self.shapes.check_nodes(foci, triples, worker=self._worker, reference=self._reference)
        return findings

    def first_refusal(self) -> ShapeRefusal | None:
        """Validate the cases so far, and return the error for the first that has a violation."""
        cases = self.take_cases()
        violations = self._violations(cases)
        if not violations:
            return None
        # A finding may be about a node that several cases reach, so only a case by itself shows whose it is.
        for case in cases:
            if own := violations if len(cases) == 1 else self._violations([case]):
                return _refusal(self.shapes, own, position=case.position)
        return _refusal(self.shapes, violations, position=cases[0].position)

    def _violations(self, cases: Sequence[_Case]) -> list[Violation]:
        return [finding for finding in merged(self.findings(cases)) if finding.reaches("violation")]


def _refusal(shapes: LoadedShapes, violations: list[Violation], *, position: int) -> ShapeRefusal:
    first = violations[0]
    reason = f"It breaks the shape {short(first.shape)} of {shapes.called}: {first.message}"
    refusal = ShapeRefusal("breaks-shape", f"Nothing was written. {reason}", violations=violations)
    refusal.position = position
    refusal.reason = reason
    return refusal


class CommitCheck:
    """The loaded shapes on one batch. Its methods raise ShapeRefusal for the first command that breaks one."""

    def __init__(self, view: View, worker: Worker) -> None:
        self._view = view
        self._worker = worker
        self._graph = Surroundings(view)
        self._judges: list[_Judge] | None = None
        """They are made for the first command that is not exempt."""
        self._new_forms: dict[LoadedForms, list[Hashable]] = {}
        """The forms of the entries that wait to be judged."""

    def take(self, drafts: Sequence[Draft], *, position: int, exempt: bool) -> None:
        """Take the drafts of the command at a position in the batch, and judge them now or with later ones."""
        entries = [
            Entry(position=0, stream=0, sequence=0, hash=GENESIS, header=draft.header, body=draft.body)
            for draft in drafts
        ]
        for entry in entries:
            self._graph.add(entry)
        if exempt:
            return
        if self._judges is None:
            in_force = shapes_in_force(self._view)
            self._judges = [_Judge(shapes, self._graph, worker=self._worker, reference=False) for shapes in in_force]
        for judge in self._judges:
            _require_no_link_backwards(judge.shapes, entries)
            judge.add(self._of_new_forms(entries, judge.shapes), position)
        if any(judge.waiting >= _NODES_TOGETHER for judge in self._judges):
            self.finish()

    def _of_new_forms(self, entries: Sequence[Entry], shapes: LoadedShapes) -> list[Entry]:
        """Leave out the entries of a form that the engine has accepted under these shapes."""
        forms = self._view.cache.get((LoadedForms, shapes, self._graph.loads_in_force), lambda _: LoadedForms(shapes))
        new = []
        for entry in entries:
            key = forms.key_of(entry, self._graph)
            if key not in forms.accepted:
                new.append(entry)
                if key is not None:
                    self._new_forms.setdefault(forms, []).append(key)
        return new

    def subjects(self) -> list[str]:
        """Name the subjects on which the verdict rests: those of the loads that have been read, and their listings."""
        return [name for name in self._view.as_read if name in (GRAPHS, SHAPES) or name.startswith(LOAD_PREFIX)]

    def finish(self) -> None:
        """Judge all that is waiting."""
        refusals = [refusal for judge in self._judges or () if (refusal := judge.first_refusal())]
        if refusals:
            raise min(refusals, key=lambda refusal: refusal.position)
        for forms, keys in self._new_forms.items():
            forms.accept(keys)
        self._new_forms.clear()


def _require_no_link_backwards(shapes: LoadedShapes, entries: Sequence[Entry]) -> None:
    """Refuse records with a property of the user's that some shape follows backwards, and so would not find in them."""
    used = {predicate for entry in entries for predicate in _USERS_PROPERTY.findall(entry.body.turtle)}
    if not used:
        return
    for shape in dict.fromkeys(target.shape for target in shapes.targets):
        for predicate in sorted(used & followed_backwards(shapes.reaches.of(shape))):
            message = (
                f"Nothing was written. These records have {predicate}, which the shape {shape} of {shapes.called} "
                "follows backwards. Only loads can be read so. Map the field to another property, or change the shape."
            )
            raise BadInput("bad-shapes", message)


def check_stored(
    view: View, in_force: Sequence[LoadedShapes], entries: Sequence[Entry], *, worker: Worker, reference: bool
) -> list[Violation]:
    """Find all that is wrong with some stored entries, as the graph is now."""
    graph = Surroundings(view)
    for entry in entries:
        graph.add(entry)
    findings = []
    for shapes in in_force:
        judge = _Judge(shapes, graph, worker=worker, reference=reference)
        for entry in entries:
            judge.add([entry])
            if judge.waiting >= _NODES_TOGETHER or entry is entries[-1]:
                findings += judge.findings(judge.take_cases())
    return findings
