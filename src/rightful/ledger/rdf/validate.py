"""Validating the store, or RDF files, with SHACL."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import call
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, Protocol, TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput, one_of
from rightful.core.progress import Progress
from rightful.core.subprocess_runner import apart
from rightful.graph import files as rdf_files
from rightful.graph.shacl.engines import Named
from rightful.graph.shacl.reports.rules import Rules
from rightful.graph.shacl.shapes import Statements, our_shapes
from rightful.graph.shacl.sources import sources
from rightful.graph.shacl.validation import may_not_end, validate_graph
from rightful.graph.shacl.violations import THRESHOLDS, Report, Violation, nothing_targeted
from rightful.journal.journal import Journal
from rightful.ledger.index.validation import CoreCheck, check_core, validate_store
from rightful.ledger.session import Session

if TYPE_CHECKING:
    import rdflib

Source: TypeAlias = "str | os.PathLike[str] | IO[bytes] | rdflib.Graph"
Engine: TypeAlias = Literal["auto", "pyshacl"]
Threshold: TypeAlias = Literal["violation", "warning", "info"]
TIMEOUT = 300


class ValidationWorkers(Protocol):
    """Other processes that can share the work of validating a store."""

    def check_entries(self, journal: Journal, progress: Progress | None) -> tuple[int, list[Violation]]:
        """Check each entry against our SHACL Core shapes, and find what one process would."""


def validate(
    session: Session,
    *files: Source,
    shapes: "Source | Sequence[Source] | None" = None,
    prov: bool = False,
    fail_on: Threshold = "violation",
    each: bool = False,
    engine: Engine = "auto",
    timeout: float = TIMEOUT,
    workers: ValidationWorkers | None = None,
    progress: Progress | None = None,
) -> Report:
    """Validate RDF files as one graph or, given none, the store, against our shapes or those in some files.

    In place of a file, give an rdflib graph or a binary stream of Turtle. With `each`, every file is a graph of
    its own, and must hold a target. The report conforms unless a finding is as severe as `fail_on`.
    With `prov`, the PROV constraints are checked in place of our shapes, or beside the given ones.
    `timeout` bounds the seconds for given shapes that hold a query, or a pattern that pyshacl must match.
    `workers` share the work of checking the store against our shapes.
    """
    reference = one_of("engine", engine, ("auto", "pyshacl")) == "pyshacl"
    one_of("threshold", fail_on, THRESHOLDS)
    if not 0 < timeout <= 10**6:
        raise BadInput("bad-timeout", f"The timeout is a number of seconds above 0, up to a million, not {timeout}.")
    if each and not files:
        raise BadInput("no-files", "Name the files to validate one by one.")
    core: CoreCheck = check_core
    if workers is not None:
        if files or prov or shapes is not None or reference:
            message = "Files, --shapes, --prov and --engine pyshacl are validated in one process."
            raise BadInput("conflicting-options", f"{message} Leave out --workers and --scheduler.")
        core = workers.check_entries
    with sources() as given:
        listed = shapes if isinstance(shapes, Sequence) and not isinstance(shapes, str) else [shapes]
        named = [] if shapes is None else list(map(given.path, listed))
        theirs = None if shapes is None else given.shapes(named)
        own = given.shapes([*named, resources.SHAPES / "prov" / "constraints.ttl"]) if prov else theirs
        endless = theirs is not None and may_not_end(theirs, reference=reference or prov)
        run: Callable[[Callable[[], Report]], Report] = partial(apart, timeout=timeout) if endless else call
        paths = list(dict.fromkeys(map(given.path, files)))
        check = partial(_validate_bundles if prov else _validate_files, shapes=own, reference=reference)
        if each:
            report = run(partial(_validate_each, {path: given.names.get(path, str(path)) for path in paths}, check))
        elif paths:
            report = run(partial(check, paths))
        else:
            report = validate_store(
                session.journal(),
                session.index,
                own,
                reference=reference,
                progress=progress,
                core=core,
                whole_graph=(lambda quads: run(partial(check, [given.saved(quads, "the store")]))) if endless else None,
            )
    names = tuple(given.names.get(path, str(path)) for path in paths)
    report = replace(_as_written(report, our_shapes() if own is None else own), fail_on=fail_on, files=names)
    return report if files else replace(report, store=str(session.folder))


def _validate_files(paths: Sequence[Path], shapes: Statements | None, reference: bool) -> Report:
    data = paths[0] if len(paths) == 1 else chain.from_iterable(map(rdf_files.read, paths))
    return validate_graph(data, shapes, reference=reference)


def _validate_bundles(paths: Sequence[Path], shapes: Statements | None, reference: bool) -> Report:
    """In PROV a named graph is a bundle, and each is valid or not by itself."""
    if not any(rdf_files.format_of(path).supports_datasets for path in paths):
        return _validate_files(paths, shapes, reference)
    bundles: dict[object, list[ox.Quad]] = {}
    for quad in chain.from_iterable(map(rdf_files.read, paths)):
        bundles.setdefault(quad.graph_name, []).append(quad)
    reports = [validate_graph(quads, shapes, reference=reference) for quads in bundles.values()]
    return Report.of(sum(each.targets for each in reports), chain.from_iterable(each.violations for each in reports))


def _validate_each(names: dict[Path, str], check: Callable[[Sequence[Path]], Report]) -> Report:
    targets, found = 0, list[Violation]()
    for path, name in names.items():
        report = check([path])
        targets += report.targets
        found += [replace(violation, file=name) for violation in report.violations]
        if not report.targets:
            found.append(nothing_targeted(name))
    return Report.of(targets, found)


def _as_written(report: Report, shapes: Statements) -> Report:
    if not report.violations:
        return report
    rules = Rules(Named(shapes).shapes)
    return replace(Report.of(report.targets, chain(*map(rules.restate, report.violations))), shapes=rules.shapes)
