"""Loads in a history. Each version runs again at its own place, so a row reads the one that it read before.

A load is some steps with its triples, and then one that puts it in force. A history has them only if they can
change an action: if a purpose reads loads, or if loaded shapes can refuse a row.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from rightful.algebra.purposes.model import Purpose
from rightful.algebra.purposes.prefixes import iri_of, terms_of, with_prefixes
from rightful.algebra.purposes.term_checks import check_iris, check_loaded
from rightful.algebra.what_if.steps import LoadStep, RetractLoadStep, Step, TriplesStep
from rightful.core.iris import Iri
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger import records, withdrawals
from rightful.ledger.command import Command
from rightful.ledger.loads import commands, service
from rightful.ledger.loads.knowledge import LoadedGraph
from rightful.ledger.session import Session
from rightful.ledger.view import View

_NOT_IN_HISTORY = "Check its spelling, or load it. A baseline has loads only if one of its purposes read them."


# Reading


def load_steps(entry: Entry, view: View) -> Iterator[Step]:
    """Yield the steps for an entry of a load's subject."""
    command = Command.stored_in(entry.body)
    if commands.LOAD.matches(command):
        minted = turtle.read(entry.header.transaction, entry.body.turtle)
        (record,) = [record for record in minted if isinstance(record, records.Load)]
        graph = LoadedGraph(view, record.iri)
        for text in graph.ntriples():
            yield TriplesStep(position=entry.position, step="triples", text=text)
        yield LoadStep(
            position=entry.position,
            step="load",
            name=record.name,
            version=record.version,
            shapes=record.holds_shapes,
            prefixes=graph.prefixes,
        )
    elif command.kind == "retract":
        retracted = view.record(Iri(command.content["record"]))
        if isinstance(retracted, records.Load):
            yield RetractLoadStep(
                position=entry.position,
                step="retract-load",
                name=retracted.name,
                version=retracted.version,
                reason=command.content["reason"],
                by=command.content["by"],
                received=command.receipt["received"],
            )


# Running


class Loader:
    """Runs the steps of loads in a scratch session. Their triples wait in a folder."""

    def __init__(self, session: Session, folder: Path) -> None:
        self._session = session
        self._folder = folder

    def _file_of(self, step: Step) -> Path:
        return self._folder / f"{step['position']:d}.nt"

    def add_triples(self, step: TriplesStep) -> None:
        """Keep some triples of a load that is to come."""
        with self._file_of(step).open("a", encoding="utf-8", newline="\n") as stream:
            stream.write(step["text"])

    def load(self, step: LoadStep) -> None:
        """Write a load from the triples that were kept for it."""
        file = self._file_of(step)
        service.load(
            self._session,
            [file],
            shapes=step["shapes"],
            name=step["name"],
            version=step["version"],
            prefixes=step["prefixes"],
            by="dry run",
        )
        file.unlink()

    def retract(self, step: RetractLoadStep) -> None:
        """Withdraw a version, unless the history has left it out."""
        subject = commands.subject_of(step["name"])
        iri = commands.versions_of(self._session.view(), subject).get(step["version"])
        if iri:
            received = datetime.fromisoformat(step["received"])
            command = withdrawals.retraction_command(subject, iri, reason=step["reason"], by=step["by"], now=received)
            self._session.writer().submit([command])


# Trying a purpose that was never declared


def with_prefixes_of(history: Iterable[Step], purpose: Purpose, *, stored: dict[str, str]) -> Purpose:
    """Give a purpose the prefixes that it lacks: those that were `stored`, and then those of the latest loads."""
    latest = {step["name"]: step["prefixes"] for step in history if step["step"] == "load" and not step["shapes"]}
    loaded: dict[str, list[str]] = {}
    for prefix, namespace in sorted({pair for prefixes in latest.values() for pair in prefixes.items()}):
        loaded.setdefault(prefix, []).append(namespace)
    purpose = with_prefixes(purpose, stored=stored, loaded=loaded)
    check_iris(purpose)
    return purpose


def loads_needed_early(history: Iterable[Step], purpose: Purpose, *, declared_at: int) -> list[LoadStep]:
    """Choose the later loads without which a purpose could not have been declared at a position.

    For each term that no load had then, this is the first that has it.

    Raises:
        BadInput: No load from then on has one of its terms.
    """
    wanted = {iri_of(purpose, term.text) for term in terms_of(purpose) if term.is_read}
    mentioned: set[str] = set()
    versions: dict[str, str] = {}
    terms_by_name: dict[str, set[str]] = {}
    later: list[tuple[LoadStep, set[str]]] = []
    for step in history:
        if step["step"] == "triples":
            mentioned.update(iri for iri in wanted if f"<{iri}>" in step["text"])
        elif step["step"] == "load":
            if step["shapes"]:
                mentioned = set()
            if step["position"] < declared_at:
                versions[step["name"]] = step["version"]
                terms_by_name[step["name"]] = mentioned
            else:
                later.append((step, mentioned))
            mentioned = set()
        elif step["step"] == "retract-load" and step["position"] < declared_at:
            was_in_force = versions[step["name"]] == step["version"]
            if was_in_force:
                del terms_by_name[step["name"]]

    early: dict[str, LoadStep] = {}
    for load, terms in later:
        if terms.difference(*terms_by_name.values()):
            early[load["name"]] = load
            terms_by_name[load["name"]] = terms
    check_loaded(
        purpose, set().union(*terms_by_name.values()).__contains__, where="of the history", advice=_NOT_IN_HISTORY
    )
    return list(early.values())
