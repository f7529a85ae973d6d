"""Judging loads by loaded shapes. They are validated whole and together, since any may describe another's nodes."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from rightful.core.iris import SCHEME
from rightful.core.vocabulary import SH
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.paths import CLASSES, Chain, Choice, Repeat, Step, Walk, steps_of
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.shapes import Statements, our_hierarchy
from rightful.graph.shacl.validation import may_not_end, validate_graph
from rightful.graph.shacl.worker import Worker
from rightful.ledger.loads.shapes import LoadedShapes
from rightful.ledger.loads.surroundings import IN_AN_ENTRY, OF_RECORDS, Surroundings, as_ntriples
from rightful.ledger.view import View

Source: TypeAlias = Callable[[], Iterable[str]]
"""Yields one load as N-Triples, in whole lines."""

_TERM_OF_RECORDS = re.compile(f"(?:{'|'.join(map(re.escape, OF_RECORDS))})[^>]*>")


def check_loads(
    view: View, sources: Sequence[Source], shapes: Sequence[LoadedShapes], *, timeout: float, reference: bool = False
) -> ValidationReport:
    """Validate some loads as one graph, with the records that they point to. `timeout` is as for `validate`."""
    if not (sources and shapes):
        return ValidationReport.of(0, [])
    targets = 0
    findings: list[Violation] = []
    with TemporaryDirectory(prefix="rightful-") as folder, closing(Worker()) as worker:
        path = Path(folder, "loads.nt")
        our_terms = _write(path, view, sources, shapes)
        for loaded in shapes:
            graph = _for_loads(loaded, our_terms)
            if graph is None:
                continue
            if may_not_end(graph, reference=reference):
                report = worker.validate(path, graph, called=loaded.called, seconds=timeout, reference=reference)
            else:
                report = validate_graph(path, graph, reference=reference)
            targets += report.targets
            findings += loaded.restated(report.violations)
    return ValidationReport.of(targets, findings)


def _write(path: Path, view: View, sources: Sequence[Source], shapes: Sequence[LoadedShapes]) -> set[str]:
    """Write the graph to a file, and return the terms of ours, of PROV's and of records that the loads have."""
    our_terms: set[str] = set()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for source in sources:
            for text in source():
                file.write(text)
                if any(start in text for start in OF_RECORDS):
                    our_terms.update(_TERM_OF_RECORDS.findall(text))
        named = our_terms.union(*[loaded.queried() for loaded in shapes])
        records = [term for term in named if term.startswith(f"<{SCHEME}") and IN_AN_ENTRY.fullmatch(term)]
        file.write(_about_records(view, records, shapes))
    return our_terms


def _about_records(view: View, records: list[str], shapes: Sequence[LoadedShapes]) -> str:
    """Write what the shapes may read once a path has led from a load to a record."""
    if not records:
        return ""
    reaches = [loaded.reaches.of(target.shape) for loaded in shapes for target in loaded.targets]
    predicates = {step.predicate for reach in reaches for step in steps_of(reach) if step.predicate}
    onwards = Repeat(Choice(tuple(Step(predicate) for predicate in predicates)))
    walk = Walk(Surroundings(view, with_loads=False))
    walk.follow(Chain((onwards, Choice((CLASSES, Step(None))), onwards)), records)
    return as_ntriples(walk.triples)


def _for_loads(shapes: LoadedShapes, our_terms: set[str]) -> Statements | None:
    """Leave out the targets that only records meet. Return None if no target is left."""
    left_out = set()
    for target in shapes.targets:
        iri = target.term[1:-1]
        is_loaded = any(f"<{term}>" in our_terms for term in our_hierarchy().get(iri, [iri]))
        if target.term.startswith(OF_RECORDS) and not is_loaded:
            left_out.add((target.shape, SH + target.kind, target.term))
    if len(left_out) == len(shapes.targets):
        return None
    return Statements(
        (shape, predicate, value)
        for shape, predicate, value in shapes.graph
        if (shape, predicate, str(value)) not in left_out
    )
