"""The order in which records were minted. A record can cite only earlier ones, so it respects every dependency."""

from collections.abc import Iterable
from typing import TypeVar

from rightful.core.records import Record
from rightful.journal.journal import Journal

AnyRecord = TypeVar("AnyRecord", bound=Record)


def as_minted(journal: Journal, records: Iterable[AnyRecord]) -> list[AnyRecord]:
    """Sort committed records by their entries' positions, and then by their lines in those entries."""

    def place(record: Record) -> tuple[int, int]:
        entry = journal.entry(record.iri.transaction)
        assert entry
        # Each record is one line, which starts with its name.
        offset = f"\n{entry.body.turtle}".index(f"\n<{record.iri.local}> ")
        return entry.position, offset

    return sorted(records, key=place)
