"""Declaring purposes, registering entities, and running events."""

import io
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Protocol, TypeAlias, TypeGuard

from rightful.algebra import registry, traces
from rightful.algebra.ingestion.batches import BATCH_ROWS, Ingestion
from rightful.algebra.ingestion.summary import Summary
from rightful.algebra.loading import load_purpose
from rightful.algebra.outcomes import principal
from rightful.algebra.perception import Perceiver
from rightful.algebra.purpose import Purpose
from rightful.algebra.traces import Trace
from rightful.connectors.json_rows import row_from_mapping
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput
from rightful.core.progress import Progress
from rightful.core.records import Record
from rightful.core.rows import Row
from rightful.core.spelling import read_value
from rightful.ledger.command import Command
from rightful.ledger.session import Session
from rightful.ledger.writer import Writer
from rightful.provenance.why import find

PurposeLike: TypeAlias = Purpose | str | os.PathLike[str]
Input: TypeAlias = str | os.PathLike[str] | io.BufferedIOBase | Iterable[Mapping[str, object]]


class IngestionWorkers(Protocol):
    """Other processes that can share the work of an ingestion."""

    def ingestion(
        self, writer: Writer, perceiver: Perceiver, *, batch: int, progress: Progress | None
    ) -> AbstractContextManager[Ingestion]:
        """Open an ingestion. All that it was fed is committed when the context ends."""


def as_purpose(purpose: PurposeLike) -> Purpose:
    return purpose if isinstance(purpose, Purpose) else load_purpose(purpose)


def declare(session: Session, purpose: PurposeLike) -> Purpose:
    """Record a purpose, and register the entities that its file lists. `run` does this by itself."""
    purpose = as_purpose(purpose)
    commands = list(declarations(purpose))
    session.writer(create=True).submit(commands)
    return purpose


def register(
    session: Session,
    name: str,
    *,
    identifiers: Iterable[str] = (),
    attributes: Mapping[str, str | bool | float] | None = None,
    relationships: Mapping[str, str] | None = None,
) -> None:
    """Register an entity, or add to what is known of it. Each of `identifiers` will resolve to it."""
    others = [identifiers] if isinstance(identifiers, str) else identifiers
    commands = [registry.registration(name, attributes, relationships)]
    commands += [registry.identification(other, name) for other in others]
    session.writer(create=True).submit(commands)


def run(
    session: Session,
    purpose: PurposeLike,
    *inputs: Input,
    entity: str | None = None,
    entity_from_file: bool = False,
    workers: IngestionWorkers | None = None,
    progress: Progress | None = None,
    batch: int = BATCH_ROWS,
) -> Summary:
    """Take events to actions. An input is a file, a binary stream, "-" for standard input, or some mappings.

    `entity` is registered, and is the entity of the rows that name none. With `entity_from_file`, that is each
    file's name without its extension. A row that is already in the store is skipped, so running again resumes.
    Each `batch` of rows is one transaction. The entities are shared among the `workers`, if there are any, and
    `progress` then counts rows in place of bytes.
    """
    purpose = as_purpose(purpose)
    if entity is not None and entity_from_file:
        raise BadInput("conflicting-options", "Give --entity or --entity-from-file, not both.")
    named = entity is not None or entity_from_file
    if not named and not any(kind.entity for kind in purpose.events.values() if kind.time):
        message = f"The events of {purpose.name} do not say which entity they are about."
        raise BadInput("no-entity", f"{message} Name it with --entity, or use --entity-from-file.")
    for each in inputs:
        if _is_file(each) and not Path(each).exists():
            raise BadInput("unreadable-file", f"There is no file {each}.", file=str(each))
    entities = [_entity_of(each) if entity_from_file else entity for each in inputs]
    registrations = [registry.registration(name) for name in dict.fromkeys([entity, *entities]) if name is not None]
    perceiver = Perceiver(purpose)
    sources = [_rows_of(each, perceiver.columns, None if workers else progress) for each in inputs]
    if inputs and _is_file(inputs[0]):
        # A file that does not fit is refused before the version is fixed, so the purpose can still be edited.
        sources[0] = chain(list(islice(sources[0], 1)), sources[0])
    writer = session.writer(create=True)
    writer.submit([*declarations(purpose), *registrations])
    opened: AbstractContextManager[Ingestion] = nullcontext(Ingestion(writer, perceiver, batch))
    if workers:
        opened = workers.ingestion(writer, perceiver, batch=batch, progress=progress)
    with opened as ingestion:
        for rows, name in zip(sources, entities, strict=True):
            perceiver.entity = name
            ingestion.feed(rows)
    return ingestion.summary


def trace(session: Session, id: str | None = None) -> Trace:
    """How a record came to be, by default the latest action. The trace stays usable once the store is closed."""
    records, record = find(session, id)
    return traces.trace(session.view(), record or principal(records), records)


def actions(session: Session, limit: int | None = None) -> list[Record]:
    """Give the actions that were emitted, oldest first: all of them, or the latest `limit`."""
    listed = session.journal().listed("Action", limit)
    return session.view().records(reversed(listed))


def _is_file(source: Input) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and source != "-"


def _rows_of(source: Input, columns: Collection[str], progress: Progress | None) -> Iterator[Row | None]:
    if isinstance(source, str | os.PathLike | io.BufferedIOBase):
        return read_rows(source, columns, progress)
    rows = [source] if isinstance(source, Mapping) else source
    return (row_from_mapping("Python", line, row) for line, row in enumerate(rows, 1))


def _entity_of(file: Input) -> str:
    if not _is_file(file):
        raise BadInput("no-entity", "--entity-from-file needs files. Name the entity of other input with --entity.")
    path = Path(file)
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def declarations(purpose: Purpose) -> Iterator[Command]:
    """The purpose itself, and then the entities that its file lists."""
    yield registry.declaration(purpose)
    for entity in purpose.entities.values():
        attributes = {}
        for name, setting in entity.attributes.items():
            try:
                attributes[name] = read_value(setting.value, purpose.attributes[name].type, decimal=".")
            except ValueError as error:
                raise setting.error("", str(error)) from None
        given = {name: value for name, value in attributes.items() if value is not None}
        yield registry.registration(entity.name, given, from_file=True)
        yield from (registry.identification(identifier, entity.name) for identifier in entity.identifiers)
    for entity in purpose.entities.values():
        related = {name: setting.value for name, setting in entity.relationships.items()}
        yield registry.registration(entity.name, {}, related, from_file=True)
