"""The service that lets the versions of a purpose know of each other, and finds the one in force.

A handler cannot list subjects, so what is found here goes to it in commands.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rightful.algebra import commands, records, state
from rightful.algebra.emissions import rows_that_caused
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.registry import PURPOSES
from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.journal.journal import Journal
from rightful.ledger.command import FIRST_REVISION, Command, received_at, stored_revision
from rightful.ledger.session import Session
from rightful.ledger.view import View


def versions_of(journal: Journal, name: str) -> list[str]:
    """List the versions of a purpose as NAME@VERSION, in the order of their declaration. The last is in force."""
    positions = {}
    for subject in journal.subjects(f"{PURPOSES}{name}@"):
        if declaration := journal.entry_by_version(subject.key, 1):
            positions[subject.name.removeprefix(PURPOSES)] = declaration.position
    return sorted(positions, key=positions.__getitem__)


def version_in_force(view: View, purpose: str) -> str:
    """Return NAME@VERSION as it is, and for a NAME the version that was declared last, or the NAME if none was."""
    if "@" in purpose:
        return purpose
    assert view.journal
    return [purpose, *versions_of(view.journal, purpose)][-1]


@contextmanager
def declaring(session: Session, purposes: Sequence[Purpose]) -> Iterator[None]:
    """Relate the versions of some purposes, once the block has declared them.

    A further version commits together with its relations, so that no timer fires in it before it knows of the others.
    """
    journal = session.journal()
    known = [(purpose.key, versions_of(journal, purpose.name)) for purpose in purposes]
    with ExitStack() as stack:
        if any(keys and key not in keys for key, keys in known):
            stack.enter_context(journal.writing())
            journal.hold_all()
        yield
        for purpose in purposes:
            relate(session, purpose.name)


def relate(session: Session, name: str) -> None:
    """Write, on each version of a purpose, which others there are."""
    if not _relations_lacking(session, name):
        return
    journal = session.journal()
    with journal.writing():
        journal.hold_all()
        session.writer().submit([*_relations_lacking(session, name), *indexing_of_emissions(session)])


def _relations_lacking(session: Session, name: str) -> list[Command]:
    keys = versions_of(session.journal(), name)
    view = session.view()
    lacking: list[Command] = []
    for key in keys:
        others = sorted(set(keys) - {key, *state.other_versions(view, PURPOSES + key)})
        if others:
            lacking.append(commands.RELATE_VERSIONS.command(PURPOSES + key, {"versions": others}))
    return lacking


def indexing_of_emissions(session: Session) -> list[Command]:
    """Make the commands that keep the emissions of release 0.1.0 under the rows that caused them."""
    view = session.view()
    rows_by_case: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for case, action, rows in _first_revision_emissions(session.journal(), view):
        if any(state.emission_caused_by(row, action.name).iri(view, case) is None for row in rows):
            rows_by_case[case][action.iri] = rows
    indexing: list[Command] = []
    for case, rows_by_action in rows_by_case.items():
        content = commands.IndexEmissionsContent(purpose=case.split("/")[1], rows=rows_by_action)
        indexing.append(commands.INDEX_EMISSIONS.command(case, content, receipt=received_at(session.now())))
    return indexing


def _first_revision_emissions(journal: Journal, view: View) -> Iterator[tuple[str, records.Action, list[str]]]:
    """Yield each emission of release 0.1.0, after its case and before the rows that caused it."""
    for listed in journal.listed("Action"):
        entry = journal.entry(listed.transaction)
        if entry is None or entry.erased or stored_revision(entry.body) != FIRST_REVISION:
            continue
        iri: Iri[records.Action] = Iri(listed)
        try:
            action = view.record(iri)
            slot = state.signal_acted_on(action.name)
            signal = entry.body.read_effects().live.get(slot.group, {}).get(slot.name)
            yield view.subject_of(iri), action, rows_that_caused(view, action, signal=Iri(signal) if signal else None)
        except Damaged:
            # One damaged entry must not keep every purpose from a new version. `verify` reports it.
            continue
