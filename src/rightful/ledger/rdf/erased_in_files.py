"""Tells which findings in an exported file arise only because a record was erased.

An export names each erased record that something still cites, by `core:erased`, and holds nothing else of it. A file
proves no signature, so these statements are taken at their word. `store_validation.py` does the same job for a store.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import pyoxigraph as ox

from rightful.core.modules import MODULES
from rightful.core.vocabulary import expand
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.report import ValidationReport

_ERASED = ox.NamedNode(expand("core:erased"))
_SCOPE_LINKS = {
    ox.NamedNode(expand(term)) for module in MODULES for term in (module.scope_term, module.parent_scope_term) if term
}
"""The properties that lead from a record to its scope, such as a branch of memory, and on to that scope's parent."""


def without_erasure_effects(report: ValidationReport, read: Callable[[], Iterable[ox.Quad]]) -> ValidationReport:
    """Leave out of a report of our own shapes what an erasure accounts for. `read` gives the data anew on each call."""
    if not report.violations:
        return report
    erased = _erased_records(read())
    if not erased:
        return report
    leaning = _records_leaning_on(erased, read())

    def is_explained(violation: Violation) -> bool:
        if violation.value in erased or violation.focus in erased:
            return True
        # A violation with no path comes from a join, which cannot judge a record that leans on an erased one.
        return violation.path is None and violation.focus in leaning

    return replace(report, violations=tuple(found for found in report.violations if not is_explained(found)))


def _erased_records(quads: Iterable[ox.Quad]) -> set[str]:
    """Find the IRIs that the data names as erased."""
    named = [quad.object for quad in quads if quad.predicate == _ERASED]
    return {term.value for term in named if isinstance(term, ox.NamedNode)}


def _records_leaning_on(erased: set[str], quads: Iterable[ox.Quad]) -> set[str]:
    """Find the records that cite an erased one, or whose scope descends from an erased scope."""
    leaning: set[str] = set()
    members_by_scope: dict[str, list[str]] = {}
    for quad in quads:
        if not isinstance(quad.subject, ox.NamedNode) or not isinstance(quad.object, ox.NamedNode):
            continue
        if quad.object.value in erased and quad.predicate != _ERASED:
            leaning.add(quad.subject.value)
        if quad.predicate in _SCOPE_LINKS:
            members_by_scope.setdefault(quad.object.value, []).append(quad.subject.value)

    scopes = list(erased)
    while scopes:
        members = members_by_scope.pop(scopes.pop(), [])
        leaning.update(members)
        scopes += members
    return leaning
