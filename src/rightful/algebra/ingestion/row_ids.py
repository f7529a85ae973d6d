"""Ids that are derived from what a row holds.

Identical rows in one input are different rows, so an id ends with the row's ordinal among those. The same input
therefore always gives the same ids, and reading it again adds nothing.
"""

import apsw

from rightful.algebra.entity_iris import UNREGISTERED
from rightful.algebra.perception import Arrival
from rightful.algebra.row_identity import digest_of_row, note_ordinal
from rightful.core.errors import StorageFailure

_ADD_ROW = "INSERT OR IGNORE INTO seen VALUES (?, 1)"
_COUNT_REPEAT = "UPDATE seen SET n = n + 1 WHERE row = ? RETURNING n"


def temporary_file_failed(error: apsw.Error) -> StorageFailure:
    """Make the error for a temporary table that could not be written."""
    message = f"A temporary file failed: {error}. Free some space in $TMPDIR, and run again to resume."
    return StorageFailure("storage", message)


class RowIds:
    """Gives ids to the rows of one input. It counts them in a temporary table, which spills to disk."""

    def __init__(self) -> None:
        self._database = apsw.Connection("")
        self._database.execute("CREATE TABLE seen (row BLOB PRIMARY KEY, n) WITHOUT ROWID; BEGIN")

    def next_id(self, arrival: Arrival, entity: str) -> str:
        """Count a row, and return its id. If the id does not tell the row's own ordinal, its receipt is given that."""
        fingerprint = arrival.fingerprint(entity)
        count = self._count(fingerprint)
        is_whole = not arrival.refused or arrival.refused.reason == UNREGISTERED
        if is_whole and arrival.declared_id is None and not arrival.is_stored_form:
            # A purpose may read two rows alike that are not, as with 9 and 9.0, or tell two apart by a credential.
            ordinal = self._count(digest_of_row(arrival.receipt, entity).encode())
            note_ordinal(arrival.receipt, ordinal, in_id=count)
        return f"{fingerprint.hex()}-{count}"

    def _count(self, key: bytes) -> int:
        try:
            # RETURNING costs more than the insertion itself, and few rows are repeats.
            self._database.execute(_ADD_ROW, (key,))
            if self._database.changes():
                return 1
            count: int = self._database.execute(_COUNT_REPEAT, (key,)).get
        except apsw.Error as error:
            raise temporary_file_failed(error) from error
        return count

    def close(self) -> None:
        """Delete the temporary table."""
        self._database.close()
