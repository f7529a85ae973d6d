"""Validating a store in memory that does not grow with it: Core on a few entries at a time, joins on the index."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TypeAlias

import pyoxigraph as ox

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.modules import MODULES
from rightful.core.progress import Progress
from rightful.core.records import Record
from rightful.graph.shacl import constraints
from rightful.graph.shacl.citations import SHAPE, Citations
from rightful.graph.shacl.commit_check import our_local_shapes
from rightful.graph.shacl.engines import Named
from rightful.graph.shacl.shapes import Statements, expand_targets, our_hierarchy, our_shapes
from rightful.graph.shacl.validation import validate_graph
from rightful.graph.shacl.violations import Report, Violation
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.batches import batches, bodies, parsing
from rightful.ledger.erasure.whole import Cover
from rightful.ledger.index.asking import Index, Request
from rightful.ledger.rdf.selection import Selection, Slice
from rightful.ledger.view import View

_BATCH = 1_000_000
_RECORD = re.compile(rf"{SCHEME}[0-9a-f]{{{TRANSACTION_DIGITS}}}/\w+")
CoreCheck: TypeAlias = Callable[[Journal, Progress | None], tuple[int, list[Violation]]]


def _batches(
    journal: Journal, progress: Progress | None, after: int = 0, until: int | None = None
) -> Iterator[list[Entry]]:
    last = journal.last_position() if until is None else until
    for batch in batches(journal.entries(after, last), _BATCH):
        yield batch
        if progress:
            progress(batch[-1].position, last)


def _citations(journal: Journal) -> Citations:
    return Citations(lambda run: entry.body.turtle if (entry := journal.entry(run)) else None)


def _scopes_of(record: Record, view: View) -> Iterator[Iri]:
    """Yield the scope in which a record lies, and its ancestors. It sees their records through each one between."""
    for module in MODULES:
        scope = record.properties.get(module.scope_term)
        while isinstance(scope, Iri):
            yield scope
            scope = view.record(scope).properties.get(module.parent_scope_term)


def _excused(journal: Journal, found: list[Violation]) -> list[Violation]:
    """Leave out what is wrong only because a cited record was erased. A join cannot judge whatever cites one."""
    if not journal.erasures():
        return found
    cover, view = Cover(journal), View(journal)

    @cache
    def erased(run: str) -> bool:
        return bool((entry := journal.entry(run)) and entry.erased and cover.of(entry))

    def excused(finding: Violation) -> bool:
        if finding.value and _RECORD.fullmatch(finding.value) and erased(Iri(finding.value).transaction):
            return True
        if finding.shape == SHAPE or not _RECORD.fullmatch(finding.focus):
            return False
        focus = view.record(Iri(finding.focus))
        cited = [each for name in focus.properties for each in focus.all(name) if isinstance(each, Iri)]
        cited += _scopes_of(focus, view)
        return focus.erased or (finding.path is None and any(erased(iri.transaction) for iri in cited))

    return [finding for finding in found if not excused(finding)]


def check_core(
    journal: Journal, progress: Progress | None, after: int = 0, until: int | None = None
) -> tuple[int, list[Violation]]:
    """The number of targets, and the findings of our Core shapes, in the entries between two positions."""
    citations, local, targets, found = _citations(journal), our_local_shapes(), 0, list[Violation]()
    for batch in _batches(journal, progress, after, until):
        texts = bodies(batch)
        dangling = list(citations.dangling(texts))
        with parsing(batch):
            found += dangling + local.check(texts, absent={finding.value or "" for finding in dangling})
        targets += local.count_targets(texts)
    return targets, found


def validate_store(
    journal: Journal,
    index: Index,
    shapes: Statements | None,
    *,
    reference: bool,
    progress: Progress | None,
    core: CoreCheck = check_core,
    whole_graph: Callable[[Iterator[ox.Quad]], Report] | None = None,
) -> Report:
    """Other shapes than ours may look anywhere, so they, like the reference engine, get the whole graph at once."""
    named = Named(expand_targets(our_shapes(), our_hierarchy()))
    store_wide = None if reference or shapes is not None else constraints.plan(named)
    if store_wide is None:
        whole = Slice(journal, Selection(), progress)
        with whole.parsing():
            report = (whole_graph or partial(validate_graph, shapes=shapes, reference=reference))(whole.quads())
        citations, found = _citations(journal), list[Violation]()
        for batch in _batches(journal, None):
            found += citations.dangling(bodies(batch))
        return Report.of(report.targets, _excused(journal, [*report.violations, *found]))

    targets, found = core(journal, progress)

    def select(query: str, prefixes: dict[str, str]) -> list[dict[str, str | None]]:
        answer = index.ask(Request(query, prefixes, {}, as_text=True), None, progress)
        return [dict(zip(answer.columns or (), row, strict=True)) for row in answer.rows]

    for constraint in store_wide:
        found += constraints.run(named, constraint, select)
    return Report.of(targets, _excused(journal, found))
