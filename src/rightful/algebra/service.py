"""The algebra's service: it declares purposes, registers entities, ingests rows and reads traces.

`Ledger`'s methods of the same names call these functions, and document them for users.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import timedelta
from functools import partial
from itertools import chain, islice
from typing import Protocol, TypeAlias

from rightful.algebra import registry, versions
from rightful.algebra.arrows.registry import notices_of_missing
from rightful.algebra.binding import bind, name_to_register
from rightful.algebra.ingestion import intake
from rightful.algebra.ingestion.batches import Ingestion
from rightful.algebra.ingestion.direction import oldest_first
from rightful.algebra.ingestion.inputs import (
    Input,
    ResultRow,
    check_exists,
    entity_named_by,
    is_export,
    is_file,
    rows_of,
)
from rightful.algebra.ingestion.intake import Addressed, commit
from rightful.algebra.ingestion.row_ids import RowIds
from rightful.algebra.ingestion.stored_rows import StoredRows
from rightful.algebra.ingestion.summary import Fate, IngestionSummary, Tally, fate_of
from rightful.algebra.outcomes import main_result
from rightful.algebra.perception import Perceiver
from rightful.algebra.purposes.loading import load_purpose
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.records import Action
from rightful.algebra.row_retraction import early_purposes, extend_early_retractions
from rightful.algebra.timers.service import starting_commands
from rightful.algebra.traces.views import Trace, build_trace
from rightful.core.defaults import BATCH_ROWS, MAX_UNREADABLE
from rightful.core.errors import BadInput
from rightful.core.garbage import collection_paused
from rightful.core.iris import Iri
from rightful.core.progress import Progress
from rightful.ledger.command import Command
from rightful.ledger.session import Session
from rightful.ledger.writer import Receipt
from rightful.provenance.why import find

PurposeLike: TypeAlias = Purpose | str | os.PathLike[str]
"""A purpose, or the file that has it."""


class IngestionWorkers(Protocol):
    """Other processes that can share the work of an ingestion."""

    def ingestion(
        self,
        session: Session,
        perceiver: Perceiver,
        *,
        tally: Tally,
        batch: int,
        progress: Progress | None,
    ) -> AbstractContextManager[Ingestion]:
        """Open an ingestion. When the context ends, all that it was fed is committed, and counted in `tally`."""


def as_purpose(purpose: PurposeLike) -> Purpose:
    """Return the purpose itself, or load it from its file."""
    if isinstance(purpose, Purpose):
        return purpose
    return load_purpose(purpose)


def declare(session: Session, purpose: PurposeLike) -> Purpose:
    """Write a purpose, and register the entities that its file lists. `run` does this by itself."""
    return _declare_with(session, as_purpose(purpose), entities=(), on_waited=lambda _: None)


def register(
    session: Session,
    name: str,
    *,
    identifiers: Iterable[str] = (),
    attributes: Mapping[str, str | bool | float] | None = None,
    relationships: Mapping[str, str] | None = None,
) -> IngestionSummary:
    """Write a new entity, or add to what is known of one. Each of `identifiers` will resolve to it."""
    if isinstance(identifiers, str):
        identifiers = [identifiers]
    commands: list[Command] = [registry.registration(name, attributes, relationships)]
    commands += [registry.identification(identifier, name) for identifier in identifiers]
    writer = session.writer(create=True)
    _catch_up(session)
    now = session.now()
    tally = Tally(IngestionSummary(purpose=""), started=now, window=timedelta.max)
    intake.register(writer, commands, now=now, on_waited=partial(_count_waited, session, tally))
    return tally.conclude()


def _count_waited(session: Session, tally: Tally, receipt: Receipt) -> None:
    tally.count_waited(fate_of(receipt, tally.summary.purpose, session.journal()))


def run(
    session: Session,
    purpose: PurposeLike,
    *inputs: Input,
    results: Iterable[ResultRow] | None = None,
    stored: bool = False,
    entity: str | None = None,
    entity_from_file: bool = False,
    sheet: str | None = None,
    rows_at: str | None = None,
    workers: IngestionWorkers | None = None,
    progress: Progress | None = None,
    batch: int = BATCH_ROWS,
    max_unreadable: float = MAX_UNREADABLE,
    keep_repeats: bool = False,
    on_row: Callable[[Fate], None] | None = None,
) -> IngestionSummary:
    """Write rows to the store, with all that the purpose concludes from them.

    A row that is already in the store is skipped, so running again resumes.

    `Ledger.run` describes the arguments. `results` are the rows of its `tool`, which come after the other inputs.
    `on_row` is told what became of each row, once that is committed.
    """
    purpose = as_purpose(purpose)
    if not stored:
        _check_entity_options(purpose, entity=entity, entity_from_file=entity_from_file)
    elif inputs or results is not None or entity is not None or entity_from_file:
        message = "--stored takes no files, no --tool and no entity: each row keeps the entity that it was stored with."
        raise BadInput("conflicting-options", message)
    else:
        session.journal()  # With no store, this fails rather than make an empty one.
    if not 0 <= max_unreadable <= 1:
        message = f"The share of unreadable rows is from 0 to 1, or from 0% to 100%, and not {max_unreadable:g}."
        raise BadInput("bad-share", message)
    check_exists(inputs)
    entities = [entity] * len(inputs)
    if entity_from_file:
        entities = [entity_named_by(source) for source in inputs]
    named = [registry.checked_identifier(name) for name in dict.fromkeys([entity, *entities]) if name is not None]

    columns = Perceiver(purpose).columns
    reading_progress = None if workers else progress
    notices: list[str] = []
    readers = [
        rows_of(source, columns, reading_progress, sheet=sheet, rows_at=rows_at, on_notice=notices.append)
        for source in inputs
    ]
    if inputs and is_file(inputs[0]):
        # A file that does not fit is refused before the version is fixed, so the purpose can still be edited.
        first_row = list(islice(readers[0], 1))
        readers[0] = chain(first_row, readers[0])

    started = session.now()
    summary = IngestionSummary(purpose.key, max_unreadable=max_unreadable)
    tally = Tally(summary, started=started, window=purpose.aggregate.window, on_row=on_row)
    count_waited = partial(_count_waited, session, tally)
    perceiver = Perceiver(_declare_with(session, purpose, entities=named, on_waited=count_waited))
    if workers:
        opened = workers.ingestion(session, perceiver, tally=tally, batch=batch, progress=progress)
    else:
        opened = _ingestion_here(session, perceiver, tally=tally, batch=batch)
    with opened as ingestion, closing(RowIds()) as ids_across_inputs:
        row_ids = ids_across_inputs if keep_repeats else None
        if stored:
            reserve = StoredRows(session, perceiver, reading_progress)
            ingestion.feed_stored(reserve, on_duplicate=lambda row: tally.count(Fate(row.receipt["file"])))
            summary.passed_over = reserve.passed_over
        for source, rows, name in zip(inputs, readers, entities, strict=True):
            perceiver.entity = name
            if is_export(source):
                rows = oldest_first(rows, perceiver, now=started)
            ingestion.feed(rows, row_ids)
        if results is not None:
            perceiver.entity = entity
            ingestion.feed(results, row_ids)
    summary.outdated = ingestion.outdated
    summary.notices = [*notices, *ingestion.absent_columns.notices.values()]
    summary.notices += notices_of_missing(session.view(), purpose.key)
    return tally.conclude()


def _declare_with(
    session: Session, purpose: Purpose, *, entities: Sequence[str], on_waited: Callable[[Receipt], None]
) -> Purpose:
    """Write a purpose, its file's entities and those that the user named. Return the purpose as it is stored."""
    writer = session.writer(create=True)
    _catch_up(session)
    view = writer.view()
    purpose = bind(purpose, view)
    commands = registry.declaration_with_entities(purpose)
    commands += [registry.registration(name_to_register(purpose, view, name)) for name in entities]
    commands += starting_commands(view, purpose, now=session.now())
    with versions.declaring(session, [purpose]):
        intake.register(writer, commands, now=session.now(), running=purpose.key, on_waited=on_waited)
    return purpose


def _catch_up(session: Session) -> None:
    """Write what a store of release 0.1.0 lacks. This comes before any row is evaluated, even one that waited."""
    extend_early_retractions(session)
    for name in sorted({key.partition("@")[0] for key in early_purposes(session.view())}):
        versions.relate(session, name)


def _check_entity_options(purpose: Purpose, *, entity: str | None, entity_from_file: bool) -> None:
    if entity is not None and entity_from_file:
        raise BadInput("conflicting-options", "Give --entity or --entity-from-file, not both.")
    rows_name_entities = any(event.time and event.entity for event in purpose.events.values())
    if entity is None and not entity_from_file and not rows_name_entities:
        message = f"The events of {purpose.name} do not say which entity they are about."
        raise BadInput("no-entity", f"{message} Name it with --entity, or use --entity-from-file.")


@contextmanager
def _ingestion_here(session: Session, perceiver: Perceiver, *, tally: Tally, batch: int) -> Iterator[Ingestion]:
    """Open an ingestion that commits each batch at once, in this process."""

    purpose = tally.summary.purpose

    def commit_and_count(rows: Sequence[Addressed]) -> None:
        with collection_paused():
            fates = [fate_of(receipt, purpose, session.journal()) for receipt in commit(session.writer(), rows)]
        for fate in fates:
            tally.count(fate)

    yield Ingestion(session, perceiver, deliver=commit_and_count, batch=batch)


def trace(session: Session, id: str | None = None) -> Trace:
    """Find how a record came to be, by default the latest action. The trace stays usable once the store is closed."""
    entry_records, named = find(session, id)
    return build_trace(session.view(), named or main_result(entry_records), entry_records)


def actions(session: Session, limit: int | None = None) -> list[Action]:
    """List the actions that were emitted, oldest first: all of them, or the latest `limit`."""
    if limit is not None and limit < 0:
        raise BadInput("bad-limit", f"The limit must be 0 or more, not {limit}.")
    newest_first: list[Iri[Action]] = [Iri(iri) for iri in session.journal().listed("Action", limit)]
    return session.view().records(reversed(newest_first))
