"""The order in which records were made. A record can cite only earlier ones, so it respects every dependency."""

from collections.abc import Iterable

from rightful.core.records import Record
from rightful.journal.journal import Journal


def as_minted(journal: Journal, records: Iterable[Record]) -> list[Record]:
    """Committed records, by their entries' positions and then by their lines in those entries."""

    def place(record: Record) -> tuple[int, int]:
        entry = journal.entry(record.iri.transaction)
        assert entry
        return entry.position, f"\n{entry.body.turtle}".index(f"\n<{record.iri.local}> ")

    return sorted(records, key=place)
