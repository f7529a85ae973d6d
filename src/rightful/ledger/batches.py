"""Reading many entries as RDF, with a bounded amount in memory at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rightful.core.errors import StorageFailure
from rightful.journal.entries import Entry


def batches(entries: Iterable[Entry], characters: int) -> Iterator[list[Entry]]:
    """Yield the entries in order, in lists that each hold about so many characters of Turtle."""
    batch = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.body.turtle)
        if size >= characters:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def bodies(entries: Iterable[Entry]) -> list[tuple[str, str]]:
    """List each entry's Turtle after its transaction's digest, to which the IRIs in it are relative."""
    return [(entry.header.transaction, entry.body.turtle) for entry in entries]


def not_rdf(first: int, last: int, error: SyntaxError) -> StorageFailure:
    """Make the error for entries between two positions, one of which does not parse."""
    message = f"An entry from {first} to {last} is not RDF ({error}). Run `rightful verify`."
    return StorageFailure("damaged-entry", message)


@contextmanager
def parsing(batch: list[Entry]) -> Iterator[None]:
    """Open a context in which a syntax error is reported as damage to these entries."""
    try:
        yield
    except SyntaxError as error:
        raise not_rdf(first=batch[0].position, last=batch[-1].position, error=error) from None
