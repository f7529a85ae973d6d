"""Rows to commands, in batches. Memory holds one batch, however long the input is."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

import apsw

from rightful.algebra import registry
from rightful.algebra.perception import Arrival, Perceiver
from rightful.api.summary import Summary
from rightful.core.errors import suggest
from rightful.core.rows import Row
from rightful.ledger.command import Command
from rightful.ledger.writer import Receipt, Writer

BATCH_ROWS = 500
BATCH_BYTES = 4 * 2**20
BATCH_SECONDS = 1.0
_SUGGESTIONS = 50


class Ordinals:
    """Counts identical rows within one input, in a temporary table that spills to disk."""

    def __init__(self) -> None:
        self._db = apsw.Connection("")
        self._db.execute("CREATE TABLE seen (row BLOB PRIMARY KEY, n) WITHOUT ROWID; BEGIN")

    def next_id(self, arrival: Arrival, entity: str) -> str:
        fingerprint = arrival.fingerprint(entity)
        sql = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n"
        return f"{fingerprint.hex()}-{self._db.execute(sql, (fingerprint,)).get}"

    def close(self) -> None:
        self._db.close()


class Intake:
    """Commits rows that have been perceived. It resolves their entities, and keeps those that it must refuse."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._hint = lru_cache(maxsize=None)(self._nearest)

    def commit(self, batch: Sequence[Arrival], derive_id: Callable[[Arrival, str], str]) -> list[Receipt]:
        """One receipt for each row. `derive_id` is called once for each, in order, with its entity's name."""
        view = self._writer.view()
        registered, turned_away = set[str](), set[str]()
        first: list[Command] = []
        commands: list[Command] = []
        rows: list[tuple[Arrival, str]] = []
        for arrival in batch:
            name = arrival.candidate
            if name and (entity := registry.resolve(view, name)):
                name = entity["core:name"]
            elif not arrival.refused and name not in registered:
                if arrival.kind and arrival.kind.entity and arrival.kind.entity.register:
                    # The journal must show a row that was refused for want of an entity before that entity.
                    (commands if name in turned_away else first).append(registry.registration(name))
                    registered.add(name)
                else:
                    arrival = arrival.refuse("unregistered-entity", self._unregistered(name))
                    turned_away.add(name)
            derived_id = derive_id(arrival, name)
            rows.append((arrival, derived_id))
            commands.append(arrival.refusal(derived_id) if arrival.refused else arrival.observation(name, derived_id))
        receipts = [each for each in self._writer.submit(first + commands) if each.command.kind != "register"]
        conflicts = []
        for (arrival, derived_id), receipt in zip(rows, receipts, strict=True):
            if receipt.status == "conflict":
                message = f"Its id, {arrival.declared_id!r}, is that of a different row: {str(receipt.run)[:10]}."
                conflicts.append(arrival.refuse("conflicting-id", message).refusal(derived_id))
        refusals = iter(self._writer.submit(conflicts))
        return [next(refusals) if each.status == "conflict" else each for each in receipts]

    def _unregistered(self, name: str) -> str:
        # Comparing a name with every registered one is slow, so only the first few names of a run get a hint.
        hint = self._hint(name) if self._hint.cache_info().currsize < _SUGGESTIONS else ""
        return f"The entity {name!r} is not registered.{hint} To register it, list it under `entities` or use --entity."

    def _nearest(self, name: str) -> str:
        known = self._writer.journal.subjects(registry.IDENTITIES)
        return suggest(name, (subject.name.removeprefix(registry.IDENTITIES) for subject in known))


class Ingestion:
    """Feeds inputs to one purpose."""

    def __init__(self, writer: Writer, perceiver: Perceiver, batch: int = BATCH_ROWS) -> None:
        self.summary = Summary(perceiver.purpose.key)
        self._intake, self._perceiver, self._batch = Intake(writer), perceiver, batch

    def feed(self, rows: Iterable[Row | None]) -> None:
        """One input. None among its rows means that the next has not arrived yet, so those before it are committed."""
        with closing(Ordinals()) as ordinals:
            for batch in self._batches(rows):
                for receipt in self._intake.commit(batch, ordinals.next_id):
                    self.summary.count(receipt)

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
