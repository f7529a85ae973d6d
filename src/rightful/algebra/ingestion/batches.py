"""Rows to commands, in batches. Memory holds one batch, however long the input is."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

import apsw

from rightful.algebra import registry
from rightful.algebra.ingestion.summary import Fate, Summary
from rightful.algebra.perception import Arrival, Perceiver
from rightful.core.errors import StorageFailure, suggest
from rightful.core.rows import Row
from rightful.ledger.command import Command
from rightful.ledger.writer import Receipt, Writer, command_key

BATCH_ROWS = 500
BATCH_BYTES = 4 * 2**20
BATCH_SECONDS = 1.0
_SUGGESTIONS = 50
_UNREGISTERED = "unregistered-entity"


class Ordinals:
    """Counts identical rows within one input, in a temporary table that spills to disk."""

    def __init__(self) -> None:
        self._db = apsw.Connection("")
        self._db.execute("CREATE TABLE seen (row BLOB PRIMARY KEY, n) WITHOUT ROWID; BEGIN")

    def next_id(self, arrival: Arrival, entity: str) -> str:
        fingerprint = arrival.fingerprint(entity)
        sql = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n"
        try:
            return f"{fingerprint.hex()}-{self._db.execute(sql, (fingerprint,)).get}"
        except apsw.Error as error:
            message = f"A temporary file failed: {error}. Free some space in $TMPDIR, and run again to resume."
            raise StorageFailure("storage", message) from error

    def close(self) -> None:
        self._db.close()


class Addressed(NamedTuple):
    """A row whose entity and id are settled, so that any process can commit it."""

    entity: str
    command: Command
    registers: bool
    on_conflict: Command | None
    """Its refusal, should its own id prove to be another row's. The message still lacks that row."""


class Names(Protocol):
    def add(self, name: str, /) -> None: ...
    def __contains__(self, name: object, /) -> bool: ...
    def __iter__(self) -> Iterator[str]: ...


class Intake:
    """Resolves the entities of rows that have been perceived, and refuses those that have none."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._hints: dict[str, str] = {}

    def commit(self, batch: Sequence[Arrival], derive_id: Callable[[Arrival, str], str]) -> list[Receipt]:
        return commit(self._writer, self.address(batch, derive_id))

    def address(
        self, batch: Sequence[Arrival], derive_id: Callable[[Arrival, str], str], registered: Names | None = None
    ) -> list[Addressed]:
        """`derive_id` is called once for each row, in order, with its entity's name.

        `registered` holds the entities that rows register, if this is called again before those rows are committed.
        """
        view, rows = self._writer.view(), []
        registered = set[str]() if registered is None else registered
        for arrival in batch:
            name, registers = arrival.candidate, False
            if name and (entity := registry.resolve(view, name)):
                name = entity["core:name"]
            elif not arrival.refused and name not in registered:
                if registers := bool(arrival.kind and arrival.kind.entity and arrival.kind.entity.register):
                    registered.add(name)
                else:
                    arrival = arrival.refuse(_UNREGISTERED, self._unregistered(name, registered))
            derived_id, on_conflict = derive_id(arrival, name), None
            command = self._command(arrival, name, derived_id)
            if arrival.declared_id is not None:
                message = f"Its id, {arrival.declared_id!r}, is that of a different row"
                on_conflict = self._command(arrival.refuse("conflicting-id", message), name, derived_id)
            rows.append(Addressed(name, command, registers, on_conflict))
        return rows

    def _command(self, arrival: Arrival, entity: str, derived_id: str) -> Command:
        """A row that was once stored with its source's password is known only in that form, which then adds nothing."""
        command = arrival.command(entity, derived_id)
        if arrival.exact_content is None:
            return command
        exact = replace(arrival, content=arrival.exact_content).command(entity, derived_id)
        key = command_key(self._writer.view(), exact)
        earlier = self._writer.journal.entry_by_command(key) if key else None
        if earlier is None or earlier.body.content == command.content_text():
            return command
        return exact

    def _unregistered(self, name: str, registered: Names) -> str:
        # Comparing a name with every registered one is slow, so only the first few names of a run get a hint.
        if name not in self._hints and len(self._hints) < _SUGGESTIONS:
            stored = self._writer.journal.subjects(registry.IDENTITIES)
            known = [subject.name.removeprefix(registry.IDENTITIES) for subject in stored]
            self._hints[name] = suggest(name, {*known, *registered})
        hint = self._hints.get(name, "")
        return f"The entity {name!r} is not registered.{hint} To register it, list it under `entities` or use --entity."


def commit(writer: Writer, rows: Sequence[Addressed]) -> list[Receipt]:
    """One receipt for each row. A row whose id is another's is kept as a refusal."""
    first, commands, turned_away = list[Command](), list[Command](), set[str]()
    for row in rows:
        if row.registers:
            # The journal must show a row that was refused for want of an entity before that entity.
            (commands if row.entity in turned_away else first).append(registry.registration(row.entity))
        elif row.command.content.get("reason") == _UNREGISTERED:
            turned_away.add(row.entity)
        commands.append(row.command)
    refusals = {id(row.command): row.on_conflict for row in rows}

    def refusal(conflict: Receipt) -> Command:
        refused = refusals[id(conflict.command)]
        assert refused, "a derived id covers the row's content"
        message = f"{refused.receipt['message']}: {str(conflict.run)[:10]}."
        return replace(refused, receipt={**refused.receipt, "message": message})

    return [each for each in writer.submit(first + commands, refusal) if each.command.kind != "register"]


class Ingestion:
    """Feeds inputs to one purpose."""

    def __init__(self, writer: Writer, perceiver: Perceiver, batch: int = BATCH_ROWS) -> None:
        self.summary = Summary(perceiver.purpose.key)
        self._writer, self._intake, self._perceiver, self._batch = writer, Intake(writer), perceiver, batch
        self._registered: Names | None = None

    def feed(self, rows: Iterable[Row | None]) -> None:
        """One input. None among its rows means that the next has not arrived yet, so those before it are committed."""
        with closing(Ordinals()) as ordinals:
            for batch in self._batches(rows):
                self._take(self._intake.address(batch, ordinals.next_id, self._registered))

    def _take(self, rows: Sequence[Addressed]) -> None:
        for receipt in commit(self._writer, rows):
            self.summary.count(Fate.of(receipt, self.summary.purpose))

    def _batches(self, rows: Iterable[Row | None]) -> Iterator[list[Arrival]]:
        batch: list[Arrival] = []
        size, due = 0, time.monotonic() + BATCH_SECONDS
        try:
            for row in rows:
                if row:
                    batch.append(self._perceive(row))
                    size += len(row.text)
                if batch and (not row or len(batch) >= self._batch or size > BATCH_BYTES or time.monotonic() > due):
                    full, batch = batch, []
                    yield full
                    size, due = 0, time.monotonic() + BATCH_SECONDS
        except Exception:
            yield batch  # the rows before a file breaks off are good
            raise
        yield batch

    def _perceive(self, row: Row) -> Arrival:
        arrival, entity = self._perceiver.perceive(row, datetime.now(UTC)), self._perceiver.entity
        if arrival.candidate or not entity:
            return arrival
        # Another version may be able to read this row, and will need to know whom it was about.
        return replace(arrival, candidate=entity, receipt=arrival.receipt | {"candidate": entity})
