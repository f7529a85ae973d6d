"""Assertions for pytest, or any other test runner."""

import os
from collections.abc import Sequence
from pathlib import Path

from rightful.client import Ledger
from rightful.core.errors import BadInput
from rightful.graph.shacl.violations import Report
from rightful.ledger.rdf.validate import Engine, Source, Threshold


def assert_conforms(
    *data: "Source | Ledger",
    shapes: "Source | Sequence[Source] | None" = None,
    fail_on: Threshold = "violation",
    each: bool = False,
    engine: Engine = "auto",
) -> Report:
    """Fail with the text report unless RDF files, rdflib graphs, a `Ledger` or a store's folder conform."""
    __tracebackhide__ = True
    sources = [item for item in data if not isinstance(item, Ledger) and not _is_folder(item)]
    # A pattern that matched no file must not fall back on whichever store is in the working folder.
    if not data or (len(data) > 1 and len(sources) < len(data)):
        raise BadInput("bad-data", "Give assert_conforms some files or graphs, or else one Ledger or store.")
    store = data[0].location.setting if isinstance(data[0], Ledger) else None if sources else str(data[0])
    with Ledger(store) as ledger:
        report = ledger.validate(*sources, shapes=shapes, fail_on=fail_on, each=each, engine=engine)
    if not report.conforms:
        raise AssertionError(report.render().rstrip())
    return report


def _is_folder(item: object) -> bool:
    return isinstance(item, str | os.PathLike) and Path(item).is_dir()
