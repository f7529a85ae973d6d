"""Assertions for pytest, or any other test runner."""

import os
from collections.abc import Sequence
from pathlib import Path

from rightful.client import Ledger
from rightful.core.display import printable
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate.authoring.results import PolicyTestReport
from rightful.gate.authoring.testing import run_tests
from rightful.graph.shacl.report import ValidationReport
from rightful.ledger.rdf.validate import Engine, Source, Threshold


def assert_conforms(
    *data: "Source | Ledger",
    shapes: "Source | Sequence[Source] | None" = None,
    fail_on: Threshold = "violation",
    each: bool = False,
    engine: Engine = "auto",
) -> ValidationReport:
    """Validate RDF or a store with SHACL, and fail the test unless it conforms.

    Args:
        *data: RDF files, binary streams or rdflib graphs. Or else one `Ledger`, or one store's folder.
        shapes: Your own shapes, in place of Rightful's.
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
        report = ledger.validate(*sources, shapes=shapes, fail_on=fail_on, each=each, engine=engine)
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
