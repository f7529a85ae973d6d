"""Reading many entries as RDF, a bounded amount at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rightful.core.errors import StorageFailure
from rightful.journal.entries import Entry


def batches(entries: Iterable[Entry], characters: int) -> Iterator[list[Entry]]:
    """The entries in order, in lists that each hold about so much Turtle."""
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.body.turtle)
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def bodies(entries: Iterable[Entry]) -> list[tuple[str, str]]:
    return [(entry.header.transaction, entry.body.turtle) for entry in entries]


def not_rdf(first: int, last: int, error: SyntaxError) -> StorageFailure:
    return StorageFailure(
        "damaged-entry", f"An entry from {first} to {last} is not RDF ({error}). Run `rightful verify`."
    )


@contextmanager
def parsing(batch: list[Entry]) -> Iterator[None]:
    """A context in which a syntax error is damage to these entries."""
    try:
        yield
    except SyntaxError as error:
        raise not_rdf(batch[0].position, batch[-1].position, error) from None
