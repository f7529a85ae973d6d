"""The embedded index: an Oxigraph store on disk that holds the journal's triples up to a cursor. It can be deleted.

The cursor is a file beside the store, where no query can see it. Before each load it names the last entries that the
store may come to hold, and only afterwards says that this is done. So whatever a crash leaves is part of the journal
that the cursor describes. Loading an entry twice changes nothing, since there are no blank nodes. The cursor also
keeps the `Holdings`.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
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
from rightful.ledger.index.holdings import UNREADABLE, Holdings
from rightful.ledger.index.release import release_digest
from rightful.ledger.index.store_editor import StoreEditor
from rightful.ledger.index.upkeep import is_in_time, keep_up

FOLDER = "index"
_CURSOR_DRAFTS = f".{'[0-9a-f]' * 16}.part"
"""The pattern of what a crash leaves of a cursor that was being written."""
_JOINED = "joined-"
"""With a worker's process id added, the folder of the copy to which it has joined a user's files."""
_LOADERS = 2
_BATCH_CHARACTERS = 4_000_000
"""How much Turtle one loader takes at a time. Its memory grows with this, and not with the store."""
_BULK_CHARACTERS = 200_000
"""Below this much Turtle, one of Oxigraph's transactions is faster than its bulk load, which writes new files."""
_MIN_ENTRIES_TO_COMPACT = 1000
"""Fewer entries leave too few files to slow a query."""
_MIN_CHANGES_TO_COMPACT = 100_000
_CHANGES_PER_ENTRY = 50
"""Roughly the triples of an entry, to compare a change of the loads with the size of the index."""
_NEAR_ENTRIES = 1000
_NEAR_SHARE = 0.1
"""An index is nearly current if it lacks at most so many entries, or this share of them."""


class Cursor(NamedTuple):
    """How much of which journal the index holds. It is stored as a JSON array, in this order."""

    edition: str
    """The journal's edition, which an erasure changes, and the release that built the index."""
    done: Cut
    """The index holds all of this."""
    reach: Cut
    """The index holds nothing beyond this."""
    holdings: Holdings


def edition_of(journal: Journal) -> str:
    """Name what an index must have been built from, and by, to be of use."""
    return f"{journal.edition()}/{release_digest()}"


def remove_joined_copy(folder: Path, worker: int) -> None:
    """Delete what a worker of the index in a store's folder leaves if it is ended in a query with joined files."""
    shutil.rmtree(folder / FOLDER / f"{_JOINED}{worker}", ignore_errors=True)


def make_folder(folder: Path) -> None:
    """Make the folder of a store's indexes, unless it is there."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except FileExistsError:
        message = f"The file {folder} is where the store keeps its index. Move it away, or delete it."
        raise StorageFailure("index", message) from None


def remove_folder(folder: Path) -> None:
    """Delete the folder of an Oxigraph store, and the folder of the indexes too if nothing else is in that."""
    if folder.is_dir() and not folder.is_symlink():
        shutil.rmtree(folder)
    else:
        folder.unlink(missing_ok=True)
    with suppress(OSError):  # The other index is in it, or the user's files are.
        folder.parent.rmdir()


def load_batch(store: ox.Store, batch: list[Entry]) -> None:
    """Write the triples of some entries to a store."""
    text = turtle.document(bodies(batch))
    with parsing(batch):
        if len(text) < _BULK_CHARACTERS:
            store.load(text, ox.RdfFormat.TURTLE, lenient=True)
        else:
            store.flush()  # New files pass the log by, so what is in it must be safe first.
            store.bulk_load(text, ox.RdfFormat.TURTLE, lenient=True)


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
        self._present: Holdings | None = None
        """What the last `current` left, if it worked out the present state."""

    def lacking(self, journal: Journal) -> int | None:
        """Count the entries that the index lacks, or return None if there is none. One of no use is deleted."""
        cursor = self._read_cursor(journal)
        if cursor is None:
            self.delete()
            return None
        return journal.cut().size - cursor.done.size

    def is_nearly_current(self, journal: Journal) -> bool:
        """Tell whether the index exists, and would catch up about as quickly as a partial one could be made."""
        lacking = self.lacking(journal)
        return lacking is not None and lacking <= max(_NEAR_ENTRIES, _NEAR_SHARE * journal.cut().size)

    def current(
        self,
        journal: Journal,
        progress: Progress,
        now: datetime | None = None,
        pause: Callable[[], None] = lambda: None,
    ) -> ox.Store:
        """Write to the index all that the journal has, and return the open store.

        Without `now`, the present state is left as it is. `pause` is called between two steps of a long catch-up,
        which it may end by raising: the next one goes on from there.

        Raises:
            OSError, RuntimeError: The index is damaged.
            StorageFailure: An entry is damaged, or a file is in the way of the index.
        """
        cursor = self._read_cursor(journal)
        if cursor is None or not self._has_landmarks(journal, cursor.done):
            cursor = self._start_empty(journal)
        store = self._open()

        def load_entries(until: Cut) -> None:
            nonlocal cursor
            assert cursor
            cursor = self._load_entries(journal, cursor, until=until, progress=progress, pause=pause)

        def keep(holdings: Holdings) -> None:
            nonlocal cursor
            assert cursor
            cursor = cursor._replace(holdings=holdings)
            self._write_cursor(cursor)

        editor = StoreEditor(store, cursor.holdings, keep)
        keep_up(editor, journal, now=now, load_entries=load_entries, progress=progress, pause=pause)
        if editor.changes >= max(cursor.done.size * _CHANGES_PER_ENTRY, _MIN_CHANGES_TO_COMPACT):
            store.optimize()
        self._present = editor.holdings if now else None
        return store

    def is_in_time(self, now: datetime | None) -> bool:
        """Tell whether the last `current` would still do for a query at this time, had the journal not changed."""
        if now is None:
            return True
        return self._present is not None and is_in_time(self._present, now)

    @contextmanager
    def joined(self, ntriples: Sequence[bytearray]) -> Iterator[Path]:
        """Make a copy of the open index that has more triples, give its folder, and delete it afterwards.

        The copy shares the index's files, which never change, so it costs little however large the index is. Only the
        caller ever opens it, so not even a crash shows these triples to another query.
        """
        copy = self._folder / f"{_JOINED}{os.getpid()}"
        try:
            self._open().backup(copy)
            _load_into(copy, ntriples)
            yield copy
        finally:
            shutil.rmtree(copy, ignore_errors=True)

    def _load_entries(
        self, journal: Journal, cursor: Cursor, *, until: Cut, progress: Progress, pause: Callable[[], None]
    ) -> Cursor:
        """Load the entries of a cut that the index lacks, and return the cursor that follows them."""
        held_before = cursor.done.size
        lacking = until.size - held_before

        entries = map(Derivation(journal).completed, journal.between(cursor.done, until))
        pending = batches(entries, _BATCH_CHARACTERS)
        with ThreadPoolExecutor(_LOADERS) as loaders:
            while group := list(islice(pending, _LOADERS)):
                progress(cursor.done.size - held_before, lacking)
                cursor = self._load_group(group, cursor, loaders)
                if cursor.done.size < until.size:
                    pause()

        # Each lookup reads every file that a bulk load left. Merging them only on doubling keeps the cost linear.
        if lacking >= max(held_before, _MIN_ENTRIES_TO_COMPACT):
            self._open().optimize()
        if lacking > 0:
            progress(lacking, lacking)
        return cursor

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
        self._delete_joined_copies()
        remove_folder(self._data_folder)

    def _delete_joined_copies(self) -> None:
        for copy in self._folder.glob(f"{_JOINED}*"):
            if copy.name.removeprefix(_JOINED).isdecimal():
                shutil.rmtree(copy, ignore_errors=True)

    def _start_empty(self, journal: Journal) -> Cursor:
        self.delete()
        make_folder(self._folder)
        self._data_folder.mkdir(mode=0o700)
        cursor = Cursor(edition=edition_of(journal), done=Cut(), reach=Cut(), holdings=Holdings.none())
        self._write_cursor(cursor)
        return cursor

    def _open(self) -> ox.Store:
        if self._store is None:
            self._delete_joined_copies()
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
        load_batch(self._open(), batch)

    def _has_landmarks(self, journal: Journal, done: Cut) -> bool:
        """Check the cursor against the store, since one that has lost files can open as an empty one."""
        for record in landmarks(journal, done):
            statements = self._open().quads_for_pattern(record, None, None)
            if next(statements, None) is None:
                return False
        return True

    def _read_cursor(self, journal: Journal) -> Cursor | None:
        """Return the cursor, unless it is lost, or is of another release, journal or history."""
        try:
            edition, done, reach, holdings = json.loads(self._cursor_file.read_bytes())
            cursor = Cursor(edition=edition, done=Cut.of(done), reach=Cut.of(reach), holdings=Holdings.of(holdings))
            same_history = all(map(journal.holds, (cursor.done, cursor.reach, cursor.holdings.reach)))
        except (OSError, *UNREADABLE):
            return None
        if same_history and cursor.edition == edition_of(journal):
            return cursor
        return None

    def _write_cursor(self, cursor: Cursor) -> None:
        with replacing(self._cursor_file) as file:
            file.write(json.dumps(cursor).encode())


def _load_into(folder: Path, ntriples: Sequence[bytearray]) -> None:
    """Add triples to the store in a folder, and close it again."""
    store = ox.Store(folder)
    for text in ntriples:
        store.bulk_load(bytes(text), ox.RdfFormat.N_TRIPLES, lenient=True)
    store.flush()
