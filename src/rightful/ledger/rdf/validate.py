"""The service that validates the store, or RDF files, with SHACL.

A user's shapes can hold a program that never ends: a query, a rule, or a pattern that backtracks. Such shapes, and
inference, are only ever run in a subprocess, under a deadline.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.defaults import TIMEOUT
from rightful.core.errors import BadInput, one_of
from rightful.core.progress import Progress
from rightful.core.subprocess_runner import Ended, TimedOut, call_in_subprocess
from rightful.graph import files as rdf_files
from rightful.graph.shacl.extensions import refuse_unsupported, warn_of_hierarchy_in
from rightful.graph.shacl.findings import THRESHOLDS, Violation, nothing_targeted
from rightful.graph.shacl.imports import Imports
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.preparation import INFERENCES, Inference, Preparation
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.reports.rules import Rules
from rightful.graph.shacl.shapes import Statements, our_shapes
from rightful.graph.shacl.sources import Sources, sources
from rightful.graph.shacl.user_shapes import check_shapes, refuse_missing_shapes
from rightful.graph.shacl.validation import may_not_end
from rightful.graph.shacl.well_known import refuse_dash_without_import
from rightful.graph.shacl.worker import check_timeout
from rightful.ledger.rdf.erased_in_files import without_erasure_effects
from rightful.ledger.rdf.store_validation import (
    ValidationWorkers,
    validate_by_entry,
    validate_by_loaded_shapes,
    validate_whole,
)
from rightful.ledger.session import Session
from rightful.ledger.view import View

if TYPE_CHECKING:
    import rdflib

Source: TypeAlias = "str | os.PathLike[str] | IO[bytes] | rdflib.Graph"
Engine: TypeAlias = Literal["auto", "pyshacl"]
Threshold: TypeAlias = Literal["violation", "warning", "info"]
_LIKELY_CAUSE = "A query, a rule or an sh:pattern in the shapes may be the cause, or --inference"


def validate(
    session: Session,
    *files: Source,
    shapes: "Source | Sequence[Source] | None" = None,
    ont_graph: "Source | Sequence[Source] | None" = None,
    inference: Inference = "none",
    imports: "Mapping[str, Source | None] | None" = None,
    iterate_rules: bool = False,
    ignore_terms: Sequence[str] = (),
    with_store: bool = False,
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
    one_of("inference", inference, INFERENCES)
    check_timeout(timeout)
    if each and not files:
        raise BadInput("no-files", "Name the files to validate one by one.")
    if each and with_store:
        raise BadInput("conflicting-options", "Give --each or --with-store, not both.")
    with_store = with_store or not files
    by_loaded_shapes = with_store and shapes is None and not prov
    if by_loaded_shapes and (ont_graph is not None or inference != "none"):
        message = "The store's own shapes judge what is stored, as a commit does."
        raise BadInput("conflicting-options", f"{message} Give --shapes too, or leave out --ont-graph and --inference.")
    by_entry = not (files or prov or shapes is not None or reference)
    if workers is not None and not by_entry:
        message = "Files, --shapes, --prov and --engine pyshacl are validated in one process."
        raise BadInput("conflicting-options", f"{message} Leave out --workers and --scheduler.")

    with sources() as given:
        paths = given.paths(files)
        if shapes is None and not prov:  # The files may then be read twice, which a pipe cannot be.
            paths = [given.rereadable(path) for path in paths]
        shape_paths = given.paths(shapes)
        ontology_paths = given.paths(ont_graph)
        reader = Imports(_mapping(given, imports), given=[*shape_paths, *ontology_paths], data=paths, sources=given)
        ontology = reader.read(ontology_paths) if ontology_paths else None
        users_shapes = None
        if shapes is not None:
            users_shapes = _read_shapes(reader, shape_paths, inference=inference, ignore_terms=ignore_terms)
        if users_shapes is not None and ontology is None and set(shape_paths).isdisjoint(paths):
            warn_of_hierarchy_in(users_shapes)
        preparation = Preparation(ontology=ontology, inference=inference, iterate_rules=iterate_rules)
        validator = _choose_validator(users_shapes, preparation, prov=prov, reference=reference, timeout=timeout)
        name_by_path = {path: given.names.get(path, str(path)) for path in paths}
        if each:
            report = validator.run(partial(validator.check_separately, name_by_path))
        elif not with_store:
            report = validator.run(partial(validator.check_files, list(name_by_path)))
        elif by_entry:
            report = validate_by_entry(session.journal(), session.index, workers=workers, progress=progress)
        else:
            check = partial(validator.check_store, given, list(name_by_path))
            report = validate_whole(session.journal(), check, with_loads=shapes is not None, progress=progress)

        report = _restate(report, validator.shapes)
        if by_loaded_shapes:
            view = session.view()
            loaded = validate_by_loaded_shapes(view, timeout=timeout, reference=reference, progress=progress)
            if files:
                loaded = _with_files(loaded, view, list(name_by_path), timeout=timeout, reference=reference)
            report = _together(report, loaded)
    report = replace(report, fail_on=fail_on, files=tuple(name_by_path.values()))
    if not with_store:
        return report
    return replace(report, store=str(session.folder))


@dataclass(frozen=True)
class _Validator:
    """How whole graphs are to be validated. It can be pickled, so its methods can run in a subprocess.

    Attributes:
        shapes: The shapes, or None for ours.
        preparation: What is added to each graph first.
        reference: Whether pyshacl must be the engine.
        by_bundle: Whether each named graph is valid or not by itself, as a bundle is in PROV.
        timeout: The seconds allowed, if the shapes might never end. Otherwise None.
    """

    shapes: Statements | None
    preparation: Preparation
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

    def check_store(self, given: Sources, paths: Sequence[Path], quads: Iterator[ox.Quad]) -> ValidationReport:
        """Validate the store's graph, and any files with it. For a subprocess, it is first written to a file."""
        if self.timeout is None and not paths:
            return self._check_graph(quads)
        saved = given.saved(quads, "the store")
        return self.run(partial(self.check_together, [saved, *paths]))

    def check_files(self, paths: Sequence[Path]) -> ValidationReport:
        """Validate files with no store. Our own shapes pass over the gaps that the files' erasures left."""
        report = self.check_together(paths)
        if self.shapes is not None:
            return report
        return without_erasure_effects(report, partial(_read_all, paths))

    def check_together(self, paths: Sequence[Path]) -> ValidationReport:
        """Validate files as one graph."""
        if self.by_bundle and any(rdf_files.format_of(path).supports_datasets for path in paths):
            return self._check_bundles(paths)
        if len(paths) == 1:  # The engine reads one file faster by itself.
            return self._check_graph(paths[0])
        return self._check_graph(_read_all(paths))

    def check_separately(self, name_by_path: Mapping[Path, str]) -> ValidationReport:
        """Validate each file as a graph of its own, and name the file in each finding."""
        targets = 0
        violations: list[Violation] = []
        for path, name in name_by_path.items():
            report = self.check_files([path])
            targets += report.targets
            violations += [replace(violation, file=name) for violation in report.violations]
            if not report.targets:
                violations.append(nothing_targeted(name))
        return ValidationReport.of(targets, violations)

    def _check_graph(self, data: Iterable[ox.Quad] | Path) -> ValidationReport:
        return self.preparation.validate(data, self.shapes, reference=self.reference)

    def _check_bundles(self, paths: Sequence[Path]) -> ValidationReport:
        quads_by_graph: dict[object, list[ox.Quad]] = {}
        for quad in _read_all(paths):
            quads_by_graph.setdefault(quad.graph_name, []).append(quad)
        targets = 0
        violations: list[Violation] = []
        for quads in quads_by_graph.values():
            report = self._check_graph(quads)
            targets += report.targets
            violations += report.violations
        return ValidationReport.of(targets, violations)


def _mapping(given: Sources, imports: "Mapping[str, Source | None] | None") -> dict[str, Path | None]:
    """Return the file that the user named for each ontology's IRI, or None for one to leave out."""
    if imports is None:
        return {}
    if not isinstance(imports, Mapping):
        message = "Local imports are always followed. `imports` takes a file for each other one: {IRI: FILE}."
        raise BadInput("bad-import", message)
    return {str(iri): None if source is None else given.path(source) for iri, source in imports.items()}


def _read_shapes(
    reader: Imports, paths: Sequence[Path], *, inference: Inference, ignore_terms: Sequence[str]
) -> Statements:
    """Read the user's shapes with all that they import, and check them as one graph."""
    shapes = reader.read(paths)
    called = " and ".join(dict.fromkeys(map(str, paths)))
    refuse_unsupported(shapes, called, inference=inference)
    if isinstance(ignore_terms, str):
        ignore_terms = [ignore_terms]
    check_shapes(shapes, called, ignored_terms=ignore_terms)
    refuse_missing_shapes(shapes, called, ignored_terms=ignore_terms)
    refuse_dash_without_import(shapes, ignored_terms=ignore_terms)
    return shapes


def _choose_validator(
    users_shapes: Statements | None, preparation: Preparation, *, prov: bool, reference: bool, timeout: float
) -> _Validator:
    """Add the PROV constraints to the user's shapes if they are wanted, and decide whether a deadline is needed."""
    all_shapes = users_shapes
    if prov:
        constraints = Statements.of(rdf_files.read(resources.SHAPES / "prov" / "constraints.ttl"))
        all_shapes = Statements(dict.fromkeys(chain(users_shapes or (), constraints)))
    needs_deadline = preparation.may_not_end(users_shapes)
    if users_shapes is not None and may_not_end(users_shapes, reference=reference or prov):
        needs_deadline = True
    return _Validator(
        shapes=all_shapes,
        preparation=preparation,
        reference=reference,
        by_bundle=prov,
        timeout=timeout if needs_deadline else None,
    )


def _with_files(
    stored: ValidationReport, view: View, paths: Sequence[Path], *, timeout: float, reference: bool
) -> ValidationReport:
    """Add to the report of the loaded shapes what they would find if the files were loaded too."""
    # Every command imports this file, and few need these.
    from rightful.ledger.loads.knowledge import Knowledge
    from rightful.ledger.loads.load_check import check_loads
    from rightful.ledger.loads.shapes import shapes_in_force

    def lines_of_files() -> Iterator[str]:
        return (f"{quad.triple} .\n" for quad in _read_all(paths))

    assert view.journal
    with view.journal.reading():
        loads = [graph.ntriples for graph in Knowledge(view).in_force]
        shapes = shapes_in_force(view)
        report = check_loads(view, [*loads, lines_of_files], shapes, timeout=timeout, reference=reference)
    return replace(ValidationReport.of(report.targets, stored.violations + report.violations), shapes=stored.shapes)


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
