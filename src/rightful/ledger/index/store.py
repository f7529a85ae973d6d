"""The index on disk: an Oxigraph store that holds the journal's triples up to a cursor, and can be deleted any time.

Loading an entry twice changes nothing, since there are no blank nodes. So the cursor is a file beside the store, where
no query can see it. Before each load it names the last entries that the store may come to hold, and only
afterwards says that this is done. Whatever a crash leaves is thus part of the journal that the cursor describes.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.errors import StorageFailure
from rightful.core.iris import SCHEME
from rightful.graph import turtle
from rightful.graph.files import replacing
from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Journal
from rightful.ledger.batches import batches, bodies, parsing

FOLDER = "index"
_DATA = "oxigraph"
_REBUILT = "rebuilt"
_DRAFTS = f".{'[0-9a-f]' * 16}.part"  # What a crash leaves of a cursor that was being written.
_CHUNK = 4_000_000  # Characters of Turtle for one loader. Its memory grows with this, and not with the store.
_LOADERS = 2
_BULK = 200_000  # Below this, a transaction is faster than writing new files.
_COMPACT = 1000  # Entries. Fewer leave too few files to slow a query.


class Cursor(NamedTuple):
    journal: str
    done: Cut
    reach: Cut


def landmarks(journal: Journal, done: Cut) -> Iterator[ox.NamedNode]:
    """A record of the first entry and of the last. An index that lacks one has lost what its cursor says it holds."""
    last = max((head.position for head in done.values()), default=0)
    for entry in [*islice(journal.between(Cut(), done), 1), *journal.entries(last - 1, last)]:
        if body := entry.body.turtle:
            yield ox.NamedNode(f"{SCHEME}{entry.header.transaction}/{turtle.name_on(body)}")


class IndexStore:
    """The index of one store. Its user holds the lock from the first `current` until `close`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / FOLDER
        self._cursor_file = self._folder / "cursor.json"
        self._store: ox.Store | None = None

    def close(self) -> None:
        self._store = None

    def delete(self) -> None:
        """Delete the index's own files. A store may share its folder with the user's, who may have an `index` too."""
        self.close()
        if not self._folder.is_dir():
            return
        # The cursor goes first, so that what a crash leaves is never taken for a whole index.
        for file in (self._cursor_file, self._folder / _REBUILT, *self._folder.glob(_DRAFTS)):
            file.unlink(missing_ok=True)
        data = self._folder / _DATA
        if data.is_dir() and not data.is_symlink():
            shutil.rmtree(data)
        else:
            data.unlink(missing_ok=True)
        with suppress(OSError):
            self._folder.rmdir()

    def suspect(self, journal: Journal) -> bool:
        """Start again, unless this index is itself such a fresh start. Then it is the query that is at fault."""
        note = self._folder / _REBUILT
        if note.exists():
            return False
        self._start(journal)
        note.touch()
        return True

    def _start(self, journal: Journal) -> Cursor:
        self.delete()
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
        except FileExistsError:
            message = f"The file {self._folder} is where the store keeps its index. Move it away, or delete it."
            raise StorageFailure("index", message) from None
        (self._folder / _DATA).mkdir(mode=0o700)
        return self._write_cursor(Cursor(journal.edition(), Cut(), Cut()))

    def current(self, journal: Journal, progress: Callable[[int, int], None]) -> ox.Store:
        """The store, holding every entry that the journal has now. Damage raises OSError or RuntimeError."""
        cursor = self._read_cursor(journal)
        if cursor is None or not self._holds(journal, cursor.done):
            cursor = self._start(journal)
        store, start, now = self._open(), cursor.done.size, journal.cut()
        pending = batches(journal.between(cursor.done, now), _CHUNK)
        with ThreadPoolExecutor(_LOADERS) as loaders:
            while group := list(islice(pending, _LOADERS)):
                progress(cursor.done.size - start, now.size - start)
                entries = [entry for batch in group for entry in batch]
                cursor = self._write_cursor(cursor._replace(reach=cursor.reach.including(entries)))
                list(loaders.map(self._load, group))
                store.flush()
                cursor = self._write_cursor(cursor._replace(done=cursor.done.including(entries)))
        # Each lookup reads every file that a bulk load left. Merging them only on doubling keeps the cost linear.
        if now.size - start >= max(start, _COMPACT):
            store.optimize()
        if now.size > start:
            progress(now.size - start, now.size - start)
        return store

    def _open(self) -> ox.Store:
        if self._store is None:
            self._store = ox.Store(self._folder / _DATA)
        return self._store

    def _load(self, batch: list[Entry]) -> None:
        text, store = turtle.document(bodies(batch)), self._open()
        with parsing(batch):
            (store.load if len(text) < _BULK else store.bulk_load)(text, ox.RdfFormat.TURTLE, lenient=True)

    def _holds(self, journal: Journal, done: Cut) -> bool:
        """A store that has lost files can open as an empty one."""
        return all(next(self._open().quads_for_pattern(each, None, None), None) for each in landmarks(journal, done))

    def _read_cursor(self, journal: Journal) -> Cursor | None:
        """The cursor, unless it is lost, or belongs to another journal or to a history that this one does not have."""
        try:
            identity, done, reach = json.loads(self._cursor_file.read_bytes())
            cursor = Cursor(identity, Cut.of(done), Cut.of(reach))
            known = journal.holds(cursor.done) and journal.holds(cursor.reach)
        except (OSError, ValueError, TypeError, AttributeError, OverflowError):
            return None
        return cursor if known and cursor.journal == journal.edition() else None

    def _write_cursor(self, cursor: Cursor) -> Cursor:
        with replacing(self._cursor_file) as file:
            file.write(json.dumps(cursor).encode())
        return cursor
