"""Whether a check is out of date: what was found when its files were last read. Nothing here reads a file.

A finding is a line such as `changed  cache.cfg`: a file's state, two spaces and its path. A check with no finding
holds. Files belong to no branch, so a recheck is kept on the branch that recorded the check, and binds every branch.
"""

import shlex
from collections.abc import Iterable, Mapping
from typing import TypeGuard

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.memory import records, slots
from rightful.memory.branches import Branch

OUT_OF_DATE = "out of date"
_WORDS_FOR_STATE = {"changed": "has changed", "missing": "is missing", "unreadable": "cannot be read"}
FILES_NAMED = 5


def is_check(record: Record) -> TypeGuard[records.Observation]:
    """Say whether a record is an observation that names files."""
    return isinstance(record, records.Observation) and bool(record.file_digest)


def findings_in(states: Mapping[str, str]) -> tuple[str, ...]:
    """Write a finding for each file that is not unchanged, given the state of each path."""
    return tuple(sorted(f"{state}  {path}" for path, state in states.items() if state != "unchanged"))


def latest_recheck(source: Transaction | View, check: Iri) -> records.Recheck | None:
    """Return a check's latest recheck. A transaction then commits only if there has been no other."""
    view = view_of(source)
    key = canonical([records.Recheck.type, check])
    iri: Iri[records.Recheck] | None = slots.latest_under(source, view.subject_of(check), key)
    if iri is None or view.erased(iri):
        return None
    return view.record(iri)


def recorded_findings(source: Transaction | View, check: Iri) -> tuple[str, ...]:
    """Return what the store last recorded of a check's files."""
    recheck = latest_recheck(source, check)
    if recheck is None:
        return ()
    return tuple(sorted(recheck.finding))


def recorded_root(source: Transaction | View, check: records.Observation) -> str | None:
    """Return the folder of a check's files as the store has it, if it has one."""
    recheck = latest_recheck(source, check.iri)
    if recheck and recheck.root:
        return recheck.root
    return check.root


def staleness_of(branch: Branch, record: Record) -> str | None:
    """Say which files have put a record out of date, and what to do. It is None unless it is such a check."""
    if not is_check(record):
        return None
    findings = branch.findings_of(record) if branch.findings_of else None
    if findings is None:
        findings = recorded_findings(branch.source, record.iri)
    if not findings:
        return None
    advice = "Check again, and revise what rests on it."
    if record.handoff or not all(finding.startswith("changed") for finding in findings):
        home = branch.view.record(record.branch).name
        command = shlex.join(["rightful", "memory", "recheck", home, record.id, "--root", "FOLDER"])
        advice += f" If the files are elsewhere, run `{command}`."
    return f"{OUT_OF_DATE}: {findings_in_words(findings)}. {advice}"


def findings_in_words(findings: Iterable[str]) -> str:
    """Put the first few findings into words, and count the rest."""
    phrases = []
    for finding in sorted(findings):
        state, _, path = finding.partition("  ")
        phrases.append(f"{path} {_WORDS_FOR_STATE[state]}")
    words = ", ".join(phrases[:FILES_NAMED])
    if len(phrases) > FILES_NAMED:
        words += f", and {len(phrases) - FILES_NAMED:,} more"
    return words
