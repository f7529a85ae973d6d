"""What a caller and the index's worker say to each other.

The caller sends one `Setup`, and then a `Request` at a time. To each request the worker gives any number of `Waiting`,
`CatchingUp`, `Started` and `RowBatch` replies, and ends with an `Answer` or a `RightfulError`.
"""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.core.defaults import MAX_RESULT
from rightful.core.errors import BadInput, StorageFailure
from rightful.ledger.index.reads import Read
from rightful.ledger.index.server import Server

if TYPE_CHECKING:
    from rightful.graph.sparql.results import Document


class Setup(NamedTuple):
    """Which store the worker serves."""

    store: str
    """The store's folder, or its address with any password."""
    folder: Path
    """The folder in which the embedded index is kept."""


class Request(NamedTuple):
    """A query, and how to answer it."""

    text: str
    prefixes: dict[str, str]
    terms: dict[str, str]
    """The value of each parameter, in N-Triples syntax."""
    written: str | None = None
    """The text as its author wrote it, if `text` differs. A mistake is reported by its place in this."""
    now: datetime | None = None
    """The caller's clock. Without it, the present state is not brought up to date."""
    reads: tuple[Read, ...] = ()
    """All that the query reads, if the partial index may answer it."""
    joined: Sequence[bytearray] = ()
    """The N-Triples of each file that this query alone sees. They go with the embedded index only."""
    as_text: bool = False
    """Give the values in rows as text, and not as Python values."""
    max_rows: int | None = None
    formats: tuple[str, ...] | None = None
    """Give a document, in the first of these formats that fits."""
    max_bytes: int = MAX_RESULT
    """The greatest size of that document."""
    wait: float | None = None
    """The seconds that may be spent waiting for other queries."""
    server: Server | None = None
    """The SPARQL server that answers, in place of the embedded index."""
    suspect_damage: bool = False
    """The query has just run out of memory on the embedded index, which damage to the index can cause."""
    warming: bool = False
    """Nobody waits for this. Take a short turn at catching up the index that there is, and say whether it is done."""
    discard: bool = False
    """Run no query. Delete the embedded index, and the store's graphs in the server."""


class Waiting(NamedTuple):
    """The query is not running, so its time does not count. Any rows that were sent so far are void."""


class CatchingUp(NamedTuple):
    """How many entries, or triples of loads, the index has taken in, out of those that it lacked."""

    done: int
    total: int


class Started(NamedTuple):
    """The query is running, on an index that lacks so many entries."""

    behind: int


class RowBatch(NamedTuple):
    """The next rows of the result."""

    rows: list[Any]


class Answer(NamedTuple):
    """The result of a query. The worker sends it without its rows, and the caller adds those of the batches."""

    boolean: bool | None = None
    """The result of an ASK."""
    columns: list[str] | None = None
    """The variables of a SELECT."""
    rows: Sequence[Any] = ()
    """Lists of values for a SELECT, and lines of N-Triples for a CONSTRUCT or a DESCRIBE."""
    cut: bool = False
    """Whether there were more rows than `max_rows`."""
    document: "Document | None" = None
    """The whole result, if the request named `formats`."""


def out_of_memory() -> BadInput:
    """Make the error for a query that needs more memory than the worker may have."""
    return BadInput("out-of-memory", "The query was stopped because it needs too much memory. Narrow it.")


def too_large() -> BadInput:
    """Make the error for a result that would take more than `MAX_RESULT`."""
    return BadInput("too-large", "The result is too large. Add a LIMIT, or use `rightful export`.")


def busy(entries_to_go: int = 0) -> StorageFailure:
    """Make the error for a query that did not get its turn in time."""
    if entries_to_go:
        message = f"The index is catching up, with {entries_to_go:,} entries or triples to go. Try again."
        return StorageFailure("busy", message)
    return StorageFailure("busy", "The index is busy with other queries, or is catching up. Try again.")
