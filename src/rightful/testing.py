"""Assertions for pytest, or any other test runner."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from rightful.client import Ledger
from rightful.core.display import printable
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate.authoring.results import PolicyTestReport
from rightful.gate.authoring.testing import run_tests
from rightful.graph.shacl.preparation import Inference
from rightful.graph.shacl.report import ValidationReport
from rightful.ledger.rdf.validate import Engine, Source, Threshold


def assert_conforms(
    *data: "Source | Ledger",
    shapes: "Source | Sequence[Source] | None" = None,
    ont_graph: "Source | Sequence[Source] | None" = None,
    inference: Inference = "none",
    imports: "Mapping[str, Source | None] | None" = None,
    iterate_rules: bool = False,
    ignore_terms: Sequence[str] = (),
    fail_on: Threshold = "violation",
    each: bool = False,
    engine: Engine = "auto",
) -> ValidationReport:
    """Validate RDF or a store with SHACL, and fail the test unless it conforms.

    Args:
        *data: RDF files, binary streams or rdflib graphs. Or else one `Ledger`, or one store's folder.
        shapes: Your own shapes, in place of Rightful's.
        ont_graph: An ontology, or several, to merge into the data first.
        inference: What to infer first: `none`, `rdfs`, `owlrl` or `both`.
        imports: The file of each `owl:imports` that is not local, by its IRI. None leaves one out.
        iterate_rules: Whether to run the shapes' rules until they add nothing, and not just once.
        ignore_terms: Terms such as `sh:mincount` that the shapes may use, though they look misspelt.
        fail_on: The mildest severity that fails: `violation`, `warning` or `info`.
        each: Whether to validate every file as a graph of its own.
        engine: `pyshacl` for the reference engine, or `auto` for the fastest that can take the shapes.

    Returns:
        The report, which may hold findings that are milder than `fail_on`.

    Raises:
        AssertionError: The data does not conform, or no shape targets any of it. The message is the text report.
        BadInput: No data is given, a store is given with something else, or a file cannot be read.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    sources = [given for given in data if not isinstance(given, Ledger) and not _is_folder(given)]
    has_store = len(sources) < len(data)
    # A pattern that matched no file must not fall back on whichever store is in the working folder.
    if not data or (has_store and len(data) > 1):
        raise BadInput("bad-data", "Give assert_conforms some files or graphs, or else one Ledger or store.")
    store = _location_of(data[0]) if has_store else None
    with Ledger(store) as ledger:
        report = ledger.validate(
            *sources,
            shapes=shapes,
            ont_graph=ont_graph,
            inference=inference,
            imports=imports,
            iterate_rules=iterate_rules,
            ignore_terms=ignore_terms,
            fail_on=fail_on,
            each=each,
            engine=engine,
        )
    if not report.conforms:
        raise AssertionError(report.render().rstrip())
    return report


def assert_policy_passes(policy: File) -> PolicyTestReport:
    """Run the tests in a gate's policy, and fail the test unless they all pass.

    Args:
        policy: The policy's file.

    Returns:
        The report, whose `untested` lists the rules that no test made fail.

    Raises:
        AssertionError: One of its tests fails, or it has none. The message is the text report.
        BadInput: The policy or one of its tests is not valid.
    """
    __tracebackhide__ = True
    report = run_tests(policy)
    if report.failed or not report.passed:
        raise AssertionError("\n".join(map(printable, report.lines())))
    return report


def _is_folder(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and Path(given).is_dir()


def _location_of(store: object) -> str:
    if isinstance(store, Ledger):
        return store.location.setting
    return str(store)
