"""Ids that are derived from what a row holds.

Identical rows in one input are different rows, so an id ends with the row's ordinal among those. The same input
therefore always gives the same ids, and reading it again adds nothing.
"""

import apsw

from rightful.algebra.perception import Arrival
from rightful.core.errors import StorageFailure

_COUNT_ROW = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n"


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
        """Count a row, and return its id."""
        fingerprint = arrival.fingerprint(entity)
        try:
            ordinal = self._database.execute(_COUNT_ROW, (fingerprint,)).get
        except apsw.Error as error:
            raise temporary_file_failed(error) from error
        return f"{fingerprint.hex()}-{ordinal}"

    def close(self) -> None:
        """Delete the temporary table."""
        self._database.close()
