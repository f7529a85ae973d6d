"""The embedded index: an Oxigraph store on disk that holds the journal's triples up to a cursor. It can be deleted.

The cursor is a file beside the store, where no query can see it. Before each load it names the last entries that the
store may come to hold, and only afterwards says that this is done. So whatever a crash leaves is part of the journal
that the cursor describes. Loading an entry twice changes nothing, since there are no blank nodes.
"""

import json
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.errors import StorageFailure
from rightful.core.iris import SCHEME
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.graph.files import replacing
from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Journal
from rightful.ledger.batches import batches, bodies, parsing
from rightful.ledger.derived import Derivation

FOLDER = "index"
_CURSOR_DRAFTS = f".{'[0-9a-f]' * 16}.part"
"""The pattern of what a crash leaves of a cursor that was being written."""
_LOADERS = 2
_BATCH_CHARACTERS = 4_000_000
"""How much Turtle one loader takes at a time. Its memory grows with this, and not with the store."""
_BULK_CHARACTERS = 200_000
"""Below this much Turtle, one of Oxigraph's transactions is faster than its bulk load, which writes new files."""
_MIN_ENTRIES_TO_COMPACT = 1000
"""Fewer entries leave too few files to slow a query."""


class Cursor(NamedTuple):
    """How much of which journal the index holds. It is stored as a JSON array, in this order."""

    edition: str
    """The journal's edition, which an erasure changes."""
    done: Cut
    """The index holds all of this."""
    reach: Cut
    """The index holds nothing beyond this."""


def landmarks(journal: Journal, done: Cut) -> Iterator[ox.NamedNode]:
    """Yield a record of the first entry and one of the last. An index that lacks either has lost what it held."""
    last_position = max((head.position for head in done.values()), default=0)
    first = list(islice(journal.between(Cut(), done), 1))
    last = list(journal.entries(last_position - 1, last_position))
    for entry in first + last:
        if entry.body.turtle:
            name = turtle.name_on(entry.body.turtle)
            yield ox.NamedNode(f"{SCHEME}{entry.header.transaction}/{name}")


class EmbeddedIndex:
    """The embedded index of one store. Its user holds the lock from the first `current` until `close`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / FOLDER
        self._data_folder = self._folder / "oxigraph"
        self._cursor_file = self._folder / "cursor.json"
        self._rebuilt_file = self._folder / "rebuilt"
        self._store: ox.Store | None = None

    def current(self, journal: Journal, progress: Progress) -> ox.Store:
        """Write to the index every entry that the journal has now, and return the open store.

        Raises:
            OSError, RuntimeError: The index is damaged.
            StorageFailure: An entry is damaged, or a file is in the way of the index.
        """
        cursor = self._read_cursor(journal)
        if cursor is None or not self._has_landmarks(journal, cursor.done):
            cursor = self._start_empty(journal)
        store = self._open()
        now = journal.cut()
        held_before = cursor.done.size
        lacking = now.size - held_before

        entries = map(Derivation(journal).completed, journal.between(cursor.done, now))
        pending = batches(entries, _BATCH_CHARACTERS)
        with ThreadPoolExecutor(_LOADERS) as loaders:
            while group := list(islice(pending, _LOADERS)):
                progress(cursor.done.size - held_before, lacking)
                cursor = self._load_group(group, cursor, loaders)

        # Each lookup reads every file that a bulk load left. Merging them only on doubling keeps the cost linear.
        if lacking >= max(held_before, _MIN_ENTRIES_TO_COMPACT):
            store.optimize()
        if lacking > 0:
            progress(lacking, lacking)
        return store

    def start_again_once(self, journal: Journal) -> bool:
        """Empty an index that may be damaged, and return True. Return False if it was itself begun in this way."""
        if self._rebuilt_file.exists():
            return False
        self._start_empty(journal)
        self._rebuilt_file.touch()
        return True

    def close(self) -> None:
        """Let go of the store. Oxigraph closes its files once nothing refers to it."""
        self._store = None

    def delete(self) -> None:
        """Delete the index's own files. A store may share its folder with the user's, who may have an `index` too."""
        self.close()
        if not self._folder.is_dir():
            return
        # The cursor goes first, so that what a crash leaves is never taken for a whole index.
        for file in (self._cursor_file, self._rebuilt_file, *self._folder.glob(_CURSOR_DRAFTS)):
            file.unlink(missing_ok=True)
        if self._data_folder.is_dir() and not self._data_folder.is_symlink():
            shutil.rmtree(self._data_folder)
        else:
            self._data_folder.unlink(missing_ok=True)
        with suppress(OSError):  # The user's files are in it.
            self._folder.rmdir()

    def _start_empty(self, journal: Journal) -> Cursor:
        self.delete()
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
        except FileExistsError:
            message = f"The file {self._folder} is where the store keeps its index. Move it away, or delete it."
            raise StorageFailure("index", message) from None
        self._data_folder.mkdir(mode=0o700)
        cursor = Cursor(edition=journal.edition(), done=Cut(), reach=Cut())
        self._write_cursor(cursor)
        return cursor

    def _open(self) -> ox.Store:
        if self._store is None:
            self._store = ox.Store(self._data_folder)
        return self._store

    def _load_group(self, group: list[list[Entry]], cursor: Cursor, loaders: ThreadPoolExecutor) -> Cursor:
        """Load some batches side by side, and return the cursor that follows them."""
        entries = list(chain.from_iterable(group))
        cursor = cursor._replace(reach=cursor.reach.including(entries))
        self._write_cursor(cursor)
        list(loaders.map(self._load, group))  # Reading the results waits for each load, and raises its error.
        self._open().flush()
        cursor = cursor._replace(done=cursor.done.including(entries))
        self._write_cursor(cursor)
        return cursor

    def _load(self, batch: list[Entry]) -> None:
        text = turtle.document(bodies(batch))
        store = self._open()
        with parsing(batch):
            if len(text) < _BULK_CHARACTERS:
                store.load(text, ox.RdfFormat.TURTLE, lenient=True)
            else:
                store.bulk_load(text, ox.RdfFormat.TURTLE, lenient=True)

    def _has_landmarks(self, journal: Journal, done: Cut) -> bool:
        """Check the cursor against the store, since one that has lost files can open as an empty one."""
        for record in landmarks(journal, done):
            statements = self._open().quads_for_pattern(record, None, None)
            if next(statements, None) is None:
                return False
        return True

    def _read_cursor(self, journal: Journal) -> Cursor | None:
        """Return the cursor, unless it is lost, or is of another journal or of a history that this one lacks."""
        try:
            edition, done, reach = json.loads(self._cursor_file.read_bytes())
            cursor = Cursor(edition=edition, done=Cut.of(done), reach=Cut.of(reach))
            same_history = journal.holds(cursor.done) and journal.holds(cursor.reach)
        except (OSError, ValueError, TypeError, AttributeError, OverflowError):
            return None
        if same_history and cursor.edition == journal.edition():
            return cursor
        return None

    def _write_cursor(self, cursor: Cursor) -> None:
        with replacing(self._cursor_file) as file:
            file.write(json.dumps(cursor).encode())
