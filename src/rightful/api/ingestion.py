"""Rows to commands, in batches. Memory holds one batch, however long the input is."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache

import apsw

from rightful.algebra import registry
from rightful.algebra.perception import Arrival, Perceiver
from rightful.api.summary import Summary
from rightful.core.errors import suggest
from rightful.core.rows import Row
from rightful.ledger.command import Command
from rightful.ledger.writer import Writer

BATCH_ROWS = 500
BATCH_BYTES = 4 * 2**20
BATCH_SECONDS = 1.0
_SUGGESTIONS = 50


class Ordinals:
    """Counts identical rows within one input, in a temporary table that spills to disk."""

    def __init__(self) -> None:
        self._db = apsw.Connection("")
        self._db.execute("CREATE TABLE seen (row BLOB PRIMARY KEY, n) WITHOUT ROWID; BEGIN")

    def next_id(self, fingerprint: bytes) -> str:
        sql = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n"
        return f"{fingerprint.hex()}-{self._db.execute(sql, (fingerprint,)).get}"

    def close(self) -> None:
        self._db.close()


class Ingestion:
    """Feeds inputs to one purpose."""

    def __init__(self, writer: Writer, perceiver: Perceiver, batch: int = BATCH_ROWS) -> None:
        self.summary = Summary(perceiver.purpose.key)
        self._writer, self._perceiver, self._batch = writer, perceiver, batch
        self._hint = lru_cache(maxsize=None)(self._nearest)

    def feed(self, rows: Iterable[Row | None]) -> None:
        """One input. None among its rows means that the next has not arrived yet, so those before it are committed."""
        with closing(Ordinals()) as ordinals:
            for batch in self._batches(rows):
                self.commit(batch, ordinals)

    def _batches(self, rows: Iterable[Row | None]) -> Iterator[list[Arrival]]:
        batch: list[Arrival] = []
        size, due = 0, time.monotonic() + BATCH_SECONDS
        try:
            for row in rows:
                if row:
                    batch.append(self._perceiver.perceive(row, datetime.now(UTC)))
                    size += len(row.text)
                if batch and (not row or len(batch) >= self._batch or size > BATCH_BYTES or time.monotonic() > due):
                    full, batch = batch, []
                    yield full
                    size, due = 0, time.monotonic() + BATCH_SECONDS
        except Exception:
            yield batch  # the rows before a file breaks off are good
            raise
        yield batch

    def commit(self, batch: list[Arrival], ordinals: Ordinals) -> None:
        view = self._writer.view()
        registrations: dict[str, Command] = {}
        rows: list[tuple[Arrival, str]] = []
        commands = []
        for arrival in batch:
            name = arrival.candidate
            if name and (entity := registry.resolve(view, name)):
                name = entity["core:name"]
            elif not arrival.refused and name not in registrations:
                if arrival.kind and arrival.kind.entity and arrival.kind.entity.register:
                    registrations[name] = registry.registration(name)
                else:
                    arrival = arrival.refuse("unregistered-entity", self._unregistered(name))
            derived_id = ordinals.next_id(arrival.fingerprint(name))
            rows.append((arrival, derived_id))
            commands.append(arrival.refusal(derived_id) if arrival.refused else arrival.observation(name, derived_id))
        receipts = self._writer.submit([*registrations.values(), *commands])[len(registrations) :]
        conflicts = []
        for (arrival, derived_id), receipt in zip(rows, receipts, strict=True):
            if receipt.status == "conflict":
                message = f"Its id, {arrival.declared_id!r}, is that of a different row: {str(receipt.run)[:10]}."
                conflicts.append(arrival.refuse("conflicting-id", message).refusal(derived_id))
            else:
                self.summary.count(receipt)
        for receipt in self._writer.submit(conflicts):
            self.summary.count(receipt)

    def _unregistered(self, name: str) -> str:
        # Comparing a name with every registered one is slow, so only the first few names of a run get a hint.
        hint = self._hint(name) if self._hint.cache_info().currsize < _SUGGESTIONS else ""
        return f"The entity {name!r} is not registered.{hint} To register it, list it under `entities` or use --entity."

    def _nearest(self, name: str) -> str:
        known = self._writer.journal.subjects(registry.IDENTITIES)
        return suggest(name, (subject.name.removeprefix(registry.IDENTITIES) for subject in known))
