"""The service that validates the store, or RDF files, with SHACL.

A user's shapes can hold a program that never ends: a query, or a pattern that backtracks. Such shapes are only ever
run in a subprocess, under a deadline.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput, one_of
from rightful.core.progress import Progress
from rightful.core.subprocess_runner import Ended, TimedOut, call_in_subprocess
from rightful.graph import files as rdf_files
from rightful.graph.shacl.findings import THRESHOLDS, Violation, nothing_targeted
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.reports.rules import Rules
from rightful.graph.shacl.shapes import Statements, our_shapes
from rightful.graph.shacl.sources import Sources, sources
from rightful.graph.shacl.validation import may_not_end, validate_graph
from rightful.graph.shacl.worker import TIMEOUT, check_timeout
from rightful.ledger.rdf.store_validation import (
    ValidationWorkers,
    validate_by_entry,
    validate_by_loaded_shapes,
    validate_whole,
)
from rightful.ledger.session import Session

if TYPE_CHECKING:
    import rdflib

Source: TypeAlias = "str | os.PathLike[str] | IO[bytes] | rdflib.Graph"
Engine: TypeAlias = Literal["auto", "pyshacl"]
Threshold: TypeAlias = Literal["violation", "warning", "info"]
_LIKELY_CAUSE = "A query or an sh:pattern in the shapes may be the cause"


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
) -> ValidationReport:
    """Validate RDF files as one graph or, given none, the store.

    `Ledger.validate` describes the arguments.
    """
    reference = one_of("engine", engine, ("auto", "pyshacl")) == "pyshacl"
    one_of("threshold", fail_on, THRESHOLDS)
    check_timeout(timeout)
    if each and not files:
        raise BadInput("no-files", "Name the files to validate one by one.")
    by_entry = not (files or prov or shapes is not None or reference)
    if workers is not None and not by_entry:
        message = "Files, --shapes, --prov and --engine pyshacl are validated in one process."
        raise BadInput("conflicting-options", f"{message} Leave out --workers and --scheduler.")

    with sources() as given:
        validator = _choose_validator(given, shapes, prov=prov, reference=reference, timeout=timeout)
        paths = [given.path(file) for file in files]
        name_by_path = {path: given.names.get(path, str(path)) for path in paths}
        if each:
            report = validator.run(partial(validator.check_separately, name_by_path))
        elif files:
            report = validator.run(partial(validator.check_together, list(name_by_path)))
        elif by_entry:
            report = validate_by_entry(session.journal(), session.index, workers=workers, progress=progress)
        else:
            check = partial(validator.check_store, given)
            report = validate_whole(session.journal(), check, with_loads=shapes is not None, progress=progress)

    report = _restate(report, validator.shapes)
    if not files and validator.shapes is None:
        loaded = validate_by_loaded_shapes(session.view(), timeout=timeout, reference=reference, progress=progress)
        report = _together(report, loaded)
    report = replace(report, fail_on=fail_on, files=tuple(name_by_path.values()))
    if files:
        return report
    return replace(report, store=str(session.folder))


@dataclass(frozen=True)
class _Validator:
    """How whole graphs are to be validated. It can be pickled, so its methods can run in a subprocess.

    Attributes:
        shapes: The shapes, or None for ours.
        reference: Whether pyshacl must be the engine.
        by_bundle: Whether each named graph is valid or not by itself, as a bundle is in PROV.
        timeout: The seconds allowed, if the shapes might never end. Otherwise None.
    """

    shapes: Statements | None
    reference: bool
    by_bundle: bool
    timeout: float | None

    def run(self, check: Callable[[], ValidationReport]) -> ValidationReport:
        """Run a check: in a subprocess if it might never end, and otherwise here."""
        if self.timeout is None:
            return check()
        try:
            return call_in_subprocess(check, self.timeout)
        except TimedOut:
            message = f"Validation took longer than {self.timeout:g} s. {_LIKELY_CAUSE}."
            raise BadInput("timeout", f"{message} Simplify it, or raise --timeout.") from None
        except Ended as ended:
            message = f"Validation ran out of stack or memory. {_LIKELY_CAUSE}. Simplify it, or validate less at once."
            raise BadInput("query-crashed", message, detail=ended.stderr) from None

    def check_store(self, given: Sources, quads: Iterator[ox.Quad]) -> ValidationReport:
        """Validate the store's graph. For a subprocess, it is first written to a temporary file."""
        if self.timeout is None:
            return validate_graph(quads, self.shapes, reference=self.reference)
        saved = given.saved(quads, "the store")
        return self.run(partial(self.check_together, [saved]))

    def check_together(self, paths: Sequence[Path]) -> ValidationReport:
        """Validate files as one graph."""
        if self.by_bundle and any(rdf_files.format_of(path).supports_datasets for path in paths):
            return self._check_bundles(paths)
        if len(paths) == 1:  # The engine reads one file faster by itself.
            return validate_graph(paths[0], self.shapes, reference=self.reference)
        return validate_graph(_read_all(paths), self.shapes, reference=self.reference)

    def check_separately(self, name_by_path: Mapping[Path, str]) -> ValidationReport:
        """Validate each file as a graph of its own, and name the file in each finding."""
        targets = 0
        violations: list[Violation] = []
        for path, name in name_by_path.items():
            report = self.check_together([path])
            targets += report.targets
            violations += [replace(violation, file=name) for violation in report.violations]
            if not report.targets:
                violations.append(nothing_targeted(name))
        return ValidationReport.of(targets, violations)

    def _check_bundles(self, paths: Sequence[Path]) -> ValidationReport:
        quads_by_graph: dict[object, list[ox.Quad]] = {}
        for quad in _read_all(paths):
            quads_by_graph.setdefault(quad.graph_name, []).append(quad)
        targets = 0
        violations: list[Violation] = []
        for quads in quads_by_graph.values():
            report = validate_graph(quads, self.shapes, reference=self.reference)
            targets += report.targets
            violations += report.violations
        return ValidationReport.of(targets, violations)


def _choose_validator(
    given: Sources, shapes: "Source | Sequence[Source] | None", *, prov: bool, reference: bool, timeout: float
) -> _Validator:
    """Read the user's shapes, add the PROV constraints if they are wanted, and decide whether a deadline is needed."""
    paths: list[Path] = []
    users_shapes = None
    if shapes is not None:
        listed = shapes if isinstance(shapes, Sequence) and not isinstance(shapes, str) else [shapes]
        paths = [given.path(source) for source in listed]
        users_shapes = given.shapes(paths)
    all_shapes = users_shapes
    if prov:
        all_shapes = given.shapes([*paths, resources.SHAPES / "prov" / "constraints.ttl"])
    needs_deadline = users_shapes is not None and may_not_end(users_shapes, reference=reference or prov)
    return _Validator(
        shapes=all_shapes, reference=reference, by_bundle=prov, timeout=timeout if needs_deadline else None
    )


def _together(ours: ValidationReport, loaded: ValidationReport) -> ValidationReport:
    """Join the reports of our shapes and of the loaded ones."""
    report = ValidationReport.of(ours.targets + loaded.targets, ours.violations + loaded.violations)
    if not report.violations:
        return report
    return replace(report, shapes=Statements([*(ours.shapes or ()), *(loaded.shapes or ())]))


def _read_all(paths: Sequence[Path]) -> Iterator[ox.Quad]:
    return chain.from_iterable(rdf_files.read(path) for path in paths)


def _restate(report: ValidationReport, shapes: Statements | None) -> ValidationReport:
    """Put each finding in terms of the shapes as they were written, and not as the engine was given them."""
    if not report.violations:
        return report
    if shapes is None:
        shapes = our_shapes()
    rules = Rules(NamedShapes(shapes).shapes)
    violations: list[Violation] = []
    for violation in report.violations:
        violations += rules.restate(violation)
    return replace(ValidationReport.of(report.targets, violations), shapes=rules.shapes)
