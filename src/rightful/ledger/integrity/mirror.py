"""Copying a journal's entries, a batch at a time, into a second journal that starts empty.

The second journal rebuilds the derived tables through the same code that wrote them. So at any point it has the state
that the original had then, and memory holds only one batch.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.journal.entries import Draft, Entry, Placed
from rightful.journal.journal import Journal
from rightful.ledger.erasure.cover import Cover

_BATCH_ENTRIES = 500
_CACHED_SUBJECTS = 4096


class Mirror:
    """Fills a journal with the subjects, positions and hashes of the original."""

    def __init__(self, original: Journal, target: Journal) -> None:
        self.subject = lru_cache(maxsize=_CACHED_SUBJECTS)(original.subject_by_key)
        """Find one of the original's subjects by its key."""
        self.cover = Cover(original)
        """What the original's signed erasures cover."""
        self._target = target
        self._pending: list[Placed] = []
        self._introduced: set[int] = set()

    def introduce(self, entries: Sequence[Entry]) -> None:
        """Write the subjects that these entries read or write, unless that has been done."""
        keys = set()
        for entry in entries:
            keys.add(entry.header.subject)
            keys.update(key for key, _ in entry.header.reads)
        new_keys = keys - self._introduced
        if not new_keys:
            return
        self._introduced |= new_keys
        with self._target.writing():
            subjects = [self.subject(key) for key in new_keys]
            self._target.introduce([subject for subject in subjects if subject is not None])

    def add(self, entry: Entry) -> Draft:
        """Keep an entry for the next `flush`, and return it with what is derived from it."""
        body = entry.body
        draft = Draft(
            header=entry.header, body=body, effects=body.read_effects(), grounds=turtle.ground_transactions(body.turtle)
        )
        self._pending.append(
            Placed(position=entry.position, stream=entry.stream, sequence=entry.sequence, hash=entry.hash, draft=draft)
        )
        return draft

    def flush(self) -> None:
        """Write the entries that have been added."""
        with self._target.writing():
            self._target.insert(self._pending)
        self._pending.clear()


def entry_batches(journal: Journal, progress: Progress | None, until: int | None = None) -> Iterator[list[Entry]]:
    """Yield a journal's entries in order, up to a position, and report the progress after each batch."""
    if until is None:
        until = journal.last_position()
    batch: list[Entry] = []
    try:
        for entry in journal.entries(until=until):
            batch.append(entry)
            if len(batch) == _BATCH_ENTRIES:
                yield batch
                batch = []
                if progress:
                    progress(entry.position, until)
    except Exception:
        yield batch  # An entry before the one that cannot be read may be the first that is wrong.
        raise
    yield batch
    if progress:
        progress(until, until)
