"""The limits on one declaration's file. They count what aliases and shared nodes expand to, which can be vast."""

from rightful.core.text_files import MAX_BYTES
from rightful.ledger.declarations.table import Source

MAX_NODES = 200_000
MAX_DEPTH = 32
MAX_EXPANDED = 4 * MAX_BYTES
_TOO_MUCH = (
    f"with its aliases and shared nodes expanded, it exceeds the limit of {MAX_NODES:,} values,"
    f" {MAX_EXPANDED >> 20} MiB or {MAX_DEPTH} levels. Split it into several files."
)


class Budget:
    """Counts what one pass over a file has read."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._values = 0
        self._size = 0

    def spend(self, *, values: int, size: int = 0, depth: int = 0) -> None:
        """Count some values and their characters, which are at a depth, and raise if that passes a limit."""
        self._values += values
        self._size += size
        if self._values > MAX_NODES or self._size > MAX_EXPANDED or depth > MAX_DEPTH:
            raise self._source.error((), _TOO_MUCH)
