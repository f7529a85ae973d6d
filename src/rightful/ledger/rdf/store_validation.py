"""Validating a store with SHACL, in memory that does not grow with the store.

Our SHACL Core shapes look at one entry, so they are checked a few entries at a time. Our SPARQL constraints join
entries, so they run on the index. Only other people's shapes, and the reference engine, need the whole graph at once.

Loaded shapes judge a few entries at a time too, but all the loads at once.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, Protocol

import pyoxigraph as ox

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.modules import MODULES
from rightful.core.progress import Progress
from rightful.core.records import Record
from rightful.graph.shacl import constraints
from rightful.graph.shacl.citations import SHAPE, Citations
from rightful.graph.shacl.commit_check import our_local_shapes
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.shapes import Statements, expand_targets, our_hierarchy, our_shapes
from rightful.graph.shacl.validation import validate_graph
from rightful.graph.shacl.worker import Worker
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.batches import batches, bodies, parsing
from rightful.ledger.erasure.cover import Cover
from rightful.ledger.index.messages import Request
from rightful.ledger.index.service import Index
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.rdf.selection import Selection, Slice
from rightful.ledger.view import View

_BATCH_CHARACTERS = 1_000_000
_RECORD_IRI = re.compile(rf"{SCHEME}[0-9a-f]{{{TRANSACTION_DIGITS}}}/\w+")


class EntryFindings(NamedTuple):
    """How many targets our SHACL Core shapes have in some entries, and what is wrong with them."""

    targets: int
    violations: list[Violation]


class ValidationWorkers(Protocol):
    """Other processes that can share the work of validating a store."""

    def check_entries(self, journal: Journal, progress: Progress | None) -> EntryFindings:
        """Find what `check_entries` would in the whole journal."""


def validate_by_entry(
    journal: Journal, index: Index, *, workers: ValidationWorkers | None, progress: Progress | None
) -> ValidationReport:
    """Validate a store against our shapes. This brings the index up to date."""
    shapes = NamedShapes(expand_targets(our_shapes(), our_hierarchy()))
    joins = constraints.plan(shapes)
    if joins is None:  # Some constraint cannot be put as one query on the index.
        return validate_whole(journal, validate_graph, progress=progress)

    if workers is None:
        targets, violations = check_entries(journal, progress)
    else:
        targets, violations = workers.check_entries(journal, progress)

    def select(query: str, prefixes: dict[str, str]) -> list[dict[str, str | None]]:
        request = Request(text=query, prefixes=prefixes, terms={}, as_text=True)
        answer = index.ask(request, timeout=None, progress=progress)
        return [dict(zip(answer.columns or (), row, strict=True)) for row in answer.rows]

    for constraint in joins:
        violations += constraints.run(shapes, constraint, select)
    return ValidationReport.of(targets, _without_erasure_effects(journal, violations))


def validate_whole(
    journal: Journal,
    validate: Callable[[Iterator[ox.Quad]], ValidationReport],
    *,
    with_loads: bool = False,
    progress: Progress | None,
) -> ValidationReport:
    """Hand the store's whole graph to `validate`, and add the citations of records that are missing.

    Our shapes are about records alone, so the loads in force come only `with_loads`.
    """
    everything = Slice(journal, Selection(), progress)
    loaded = everything.loaded_quads() if with_loads else ()
    with everything.parsing():
        report = validate(chain(everything.quads(), loaded))
    violations = list(report.violations)
    citations = _citations_in(journal)
    for batch in _entry_batches(journal):
        violations += citations.dangling(bodies(batch))
    return ValidationReport.of(report.targets, _without_erasure_effects(journal, violations))


def validate_by_loaded_shapes(
    view: View, *, timeout: float, reference: bool, progress: Progress | None
) -> ValidationReport:
    """Validate the loads in force, and the records, against the shapes in force. Only loaded nodes are counted.

    The entry of a denial is not judged. It has to hold what was asked for, which may be just what a shape forbids.
    """
    # Every command imports this file, and few need these.
    from rightful.ledger.loads.exemptions import is_denial
    from rightful.ledger.loads.load_check import check_loads
    from rightful.ledger.loads.record_check import check_stored
    from rightful.ledger.loads.shapes import shapes_in_force

    journal = view.journal
    assert journal
    with journal.reading(), closing(Worker()) as worker:
        in_force = shapes_in_force(view)
        if not in_force:
            return ValidationReport.of(0, [])
        sources = [graph.ntriples for graph in Knowledge(view).in_force]
        of_loads = check_loads(view, sources, in_force, timeout=timeout, reference=reference)
        of_records: list[Violation] = []
        for batch in _entry_batches(journal, progress):
            with parsing(batch):
                judged = [entry for entry in batch if not is_denial(entry)]
                of_records += check_stored(view, in_force, judged, worker=worker, reference=reference)
    violations = [*of_loads.violations, *_without_erased_values(journal, of_records)]
    shapes = Statements(statement for loaded in in_force for statement in loaded.graph)
    return replace(ValidationReport.of(of_loads.targets, violations), shapes=shapes)


def check_entries(
    journal: Journal, progress: Progress | None = None, *, after: int = 0, until: int | None = None
) -> EntryFindings:
    """Check the entries between two positions against our SHACL Core shapes. By default it checks all."""
    citations = _citations_in(journal)
    shapes = our_local_shapes()
    targets = 0
    violations: list[Violation] = []
    for batch in _entry_batches(journal, progress, after=after, until=until):
        texts = bodies(batch)
        dangling = list(citations.dangling(texts))
        missing = {violation.value or "" for violation in dangling}
        violations += dangling
        with parsing(batch):
            violations += shapes.check(texts, absent=missing)
        targets += shapes.count_targets(texts)
    return EntryFindings(targets, violations)


def _entry_batches(
    journal: Journal, progress: Progress | None = None, *, after: int = 0, until: int | None = None
) -> Iterator[list[Entry]]:
    last = journal.last_position() if until is None else until
    for batch in batches(journal.entries(after, last), _BATCH_CHARACTERS):
        yield batch
        if progress:
            progress(batch[-1].position, last)


def _citations_in(journal: Journal) -> Citations:
    def turtle_of(transaction: str) -> str | None:
        entry = journal.entry(transaction)
        return entry.body.turtle if entry else None

    return Citations(turtle_of)


def _without_erasure_effects(journal: Journal, violations: list[Violation]) -> list[Violation]:
    """Leave out what is wrong only because a record was erased."""
    if not journal.erasures():
        return violations
    erasures = _Erasures(journal)
    return [violation for violation in violations if not erasures.explain(violation)]


def _without_erased_values(journal: Journal, violations: list[Violation]) -> list[Violation]:
    """Leave out the findings whose value is a record that was erased."""
    erasures = _Erasures(journal)
    return [violation for violation in violations if not erasures.took_value_of(violation)]


class _Erasures:
    """What was erased from a journal on proper authority. An entry that was blanked without it excuses nothing."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._cover = Cover(journal)
        self._view = View(journal)
        self._erased_by_transaction: dict[str, bool] = {}

    def explain(self, violation: Violation) -> bool:
        """Tell whether an erasure accounts for a violation."""
        if self.took_value_of(violation):
            return True
        if violation.shape == SHAPE or not _RECORD_IRI.fullmatch(violation.focus):
            return False
        focus = self._view.record(Iri(violation.focus))
        if focus.erased:
            return True
        # A violation with no path comes from a join, which cannot judge a record that leans on an erased one.
        leaned_on = [*_cited_by(focus), *self._scopes_of(focus)]
        return violation.path is None and any(self._is_erased(iri) for iri in leaned_on)

    def took_value_of(self, violation: Violation) -> bool:
        """Tell whether the value at fault is a record that was erased."""
        value = violation.value or ""
        return bool(_RECORD_IRI.fullmatch(value)) and self._is_erased(Iri(value))

    def _is_erased(self, iri: Iri) -> bool:
        transaction = iri.transaction
        if transaction not in self._erased_by_transaction:
            entry = self._journal.entry(transaction)
            self._erased_by_transaction[transaction] = bool(entry and entry.erased and self._cover.of(entry))
        return self._erased_by_transaction[transaction]

    def _scopes_of(self, record: Record) -> Iterator[Iri]:
        """Yield the scope in which a record lies, and its ancestors. It sees their records through each one between."""
        for module in MODULES:
            scope = record.properties.get(module.scope_term)
            while isinstance(scope, Iri):
                yield scope
                scope = self._view.record(scope).properties.get(module.parent_scope_term)


def _cited_by(record: Record) -> Iterator[Iri]:
    for term in record.properties:
        for value in record.values_of(term):
            if isinstance(value, Iri):
                yield value
