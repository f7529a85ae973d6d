"""The partial index: an Oxigraph store on disk with only the records that the library's questions have read so far.

It answers those questions while there is no full index that is nearly current. Records are only ever added, and a
question's rows are the same on any graph that lies between what it reads and the whole.

Its cursor is a triple in a graph that no question sees, so it is lost, or taken back by a crash, together with the
records. As in the full index, the cursor first names the entries that the store may come to hold.
"""

import json
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.progress import Progress
from rightful.core.vocabulary import BASE, PREFIXES, RDF, expand
from rightful.journal.entries import Cut
from rightful.journal.journal import Journal
from rightful.ledger.index.embedded import FOLDER, edition_of, load_batch, make_folder, remove_folder
from rightful.ledger.index.excerpts import Excerpts, places_of
from rightful.ledger.index.holdings import UNREADABLE
from rightful.ledger.index.reads import EVERYTHING, IMPACT, Read
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.view import View

_PARTIAL = "partial"
_NOTES = ox.NamedNode("urn:rightful:index:notes")
_CURSOR = ox.NamedNode("urn:rightful:index:cursor")
_HAS_READ = ox.NamedNode("urn:rightful:index:has-read")
_HAS_TRACED = ox.NamedNode("urn:rightful:index:has-traced")
_TYPE = ox.NamedNode(f"{RDF}type")
_NAMESPACES_OF_RECORDS = (f"<{BASE}", f"<{PREFIXES['prov']}")
_BATCH_CHARACTERS = 16_000_000
"""How much Turtle the entries may have from which one batch is cut."""
_ENTRIES_BETWEEN_REPORTS = 5000
_MIN_BATCHES_TO_COMPACT = 4


class _Cursor(NamedTuple):
    """How much of which journal the index holds."""

    edition: str
    reach: Cut
    """The index holds nothing beyond this."""
    done: dict[Read, Cut]
    """For each read of a class or a property, the entries of which the index holds all that it finds."""

    def written(self) -> str:
        return json.dumps([self.edition, self.reach, list(self.done.items())])

    @staticmethod
    def of(written: str) -> "_Cursor":
        edition, reach, done = json.loads(written)
        return _Cursor(edition, reach=Cut.of(reach), done={Read(*read): Cut.of(cut) for read, cut in done})


class PartialIndex:
    """The partial index of one store. Its user holds the embedded index's lock from the first `current` to `close`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / FOLDER / _PARTIAL
        self._store: ox.Store | None = None
        self._cursor = _Cursor(edition="", reach=Cut(), done={})
        self._answerable: set[tuple[Read, ...]] = set()
        """The reads of each question that `current` has met since the cursor's reach last moved."""

    def exists(self) -> bool:
        return self._folder.is_dir()

    def current(self, journal: Journal, reads: tuple[Read, ...], progress: Progress) -> ox.Store | None:
        """Write to the index what some reads find in the journal, and return the open store.

        Returns:
            None if the question needs the full index: it reads everything, a load could match its patterns, or it
            names no stored record.

        Raises:
            OSError, RuntimeError: The index is damaged.
            StorageFailure: An entry is damaged, or a file is in the way of the index.
        """
        with journal.reading():
            cut = journal.cut()
            if _loads_speak_of_records(journal):
                return None
        store = self._open_at(journal, cut)
        for condition, group in groupby(reads, key=lambda read: read.condition):
            if condition and not store.query(f"ASK {condition}", prefixes=PREFIXES):
                continue
            if not self._read(journal, [read._replace(condition="") for read in group], progress):
                return None
        self._answerable.add(reads)
        return store

    def answers(self, reads: tuple[Read, ...]) -> bool:
        """Tell whether the open store would still do for a question, had the journal not changed."""
        return reads in self._answerable

    def keep_up(self, journal: Journal, pause: Callable[[], None]) -> None:
        """Write to the index what the reads so far find in the new entries. `pause` is called after each batch."""
        self._open_at(journal, journal.cut())
        searches = [read for read in self._cursor.done if read.step != IMPACT]
        self._search(journal, searches, progress=lambda done, total: None, pause=pause)

    def close(self) -> None:
        """Let go of the store. Oxigraph closes its files once nothing refers to it."""
        self._store = None
        self._answerable.clear()

    def delete(self) -> None:
        """Delete the index's files."""
        self.close()
        if self._folder.parent.is_dir():
            remove_folder(self._folder)

    def _open_at(self, journal: Journal, cut: Cut) -> ox.Store:
        """Open the store, or an empty one if it is of another release, journal or history, and note its new reach."""
        edition = edition_of(journal)
        cursor = self._read_cursor()
        if cursor is None or cursor.edition != edition or not journal.holds(cursor.reach):
            self.delete()
            cursor = _Cursor(edition, reach=Cut(), done={})
        self._cursor = cursor
        if cursor.reach != cut or not cut:
            self._answerable.clear()
            self._write_cursor(cursor._replace(reach=cut))
        return self._open()

    def _open(self) -> ox.Store:
        if self._store is None:
            make_folder(self._folder.parent)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._store = ox.Store(self._folder)
        return self._store

    def _read(self, journal: Journal, reads: Sequence[Read], progress: Progress) -> bool:
        """Write what some reads find. Return False if only the full index can have it."""
        if any(read.start == EVERYTHING for read in reads):
            return False
        of_many = [read for read in reads if not read.is_of_one_record]
        self._search(journal, [Read(read.start) if read.step == IMPACT else read for read in of_many], progress)
        for read in of_many:
            if read.step == IMPACT and self._done(read) != self._cursor.reach:
                self._trace(journal, read)
        return all(self._look_up(journal, read) for read in reads if read.is_of_one_record)

    def _search(
        self, journal: Journal, reads: Sequence[Read], progress: Progress, pause: Callable[[], None] = lambda: None
    ) -> None:
        """Bring some reads up to the cursor's reach. Those that have come equally far share one pass."""
        while behind := [read for read in reads if self._done(read) != self._cursor.reach]:
            together = [read for read in behind if self._done(read) == self._done(behind[0])]
            self._pass(journal, together, progress=progress, pause=pause)

    def _done(self, read: Read) -> Cut:
        return self._cursor.done.get(read, Cut())

    def _pass(self, journal: Journal, reads: Sequence[Read], *, progress: Progress, pause: Callable[[], None]) -> None:
        start = self._done(reads[0])
        until = self._cursor.reach
        lacking = until.size - start.size
        progress(0, lacking)

        excerpts = Excerpts(journal)
        latest = {}
        batches = 0
        for count, entry in enumerate(excerpts.search(journal.between(start, until, places_of(reads)), reads), 1):
            latest[entry.stream] = entry
            is_full = excerpts.characters >= _BATCH_CHARACTERS
            if is_full or count % _ENTRIES_BETWEEN_REPORTS == 0:
                done = start.including(latest.values())
                load_batch(self._open(), excerpts.take())
                self._note_done(reads, done)
                batches += is_full
                progress(done.size - start.size, lacking)
                pause()
        load_batch(self._open(), excerpts.take())
        self._note_done(reads, until)
        # Each lookup reads every file that a bulk load left. Merging them only on doubling keeps the cost linear.
        if batches >= _MIN_BATCHES_TO_COMPACT and lacking >= start.size:
            self._open().optimize()
        progress(lacking, lacking)

    def _note_done(self, reads: Sequence[Read], done: Cut) -> None:
        self._write_cursor(self._cursor._replace(done=self._cursor.done | dict.fromkeys(reads, done)))

    def _trace(self, journal: Journal, read: Read) -> None:
        """Write what rests on the roots of a read: all of it for a new root, and for the others what is new."""
        store = self._open()
        term = ox.NamedNode(expand(read.start))
        roots: set[ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple]
        if read.is_of_a_class:
            roots = {quad.subject for quad in store.quads_for_pattern(None, _TYPE, term, ox.DefaultGraph())}
        else:
            roots = {quad.object for quad in store.quads_for_pattern(None, term, None, ox.DefaultGraph())}
        traced = {quad.object for quad in store.quads_for_pattern(term, _HAS_TRACED, None, _NOTES)}

        excerpts = Excerpts(journal)
        for some, done in ((traced, self._done(read)), (roots - traced, Cut())):
            iris = [root.value for root in some if isinstance(root, ox.NamedNode)]
            for _ in excerpts.trace(iris, done=done, until=self._cursor.reach):
                if excerpts.characters >= _BATCH_CHARACTERS:
                    load_batch(store, excerpts.take())
        load_batch(store, excerpts.take())
        store.extend(ox.Quad(term, _HAS_TRACED, root, _NOTES) for root in roots - traced)
        self._note_done([read], self._cursor.reach)

    def _look_up(self, journal: Journal, read: Read) -> bool:
        """Write what a read of one record finds, which never changes. Return False if no such record is stored."""
        note = ox.Quad(_CURSOR, _HAS_READ, ox.Literal(json.dumps(read)), _NOTES)
        if note in self._open():
            return True
        excerpts = Excerpts(journal)
        if not excerpts.look_up(read):
            return False
        found = excerpts.take()
        if found[-1].position > self._cursor.reach.position(found[-1].stream):
            return False  # It was committed a moment ago, after the question was asked.
        load_batch(self._open(), found)
        self._open().add(note)
        return True

    def _read_cursor(self) -> _Cursor | None:
        if not self.exists():
            self.close()
            return None
        try:
            (quad,) = self._open().quads_for_pattern(_CURSOR, _CURSOR, None, _NOTES)
            assert isinstance(quad.object, ox.Literal)
            return _Cursor.of(quad.object.value)
        except UNREADABLE:
            return None

    def _write_cursor(self, cursor: _Cursor) -> None:
        """Replace the cursor, in one transaction."""
        old = f"DELETE WHERE {{ GRAPH {_NOTES} {{ {_CURSOR} {_CURSOR} ?old }} }}"
        new = f"INSERT DATA {{ GRAPH {_NOTES} {{ {_CURSOR} {_CURSOR} {ox.Literal(cursor.written())} }} }}"
        self._open().update(f"{old}; {new}")
        self._cursor = cursor


def _loads_speak_of_records(journal: Journal) -> bool:
    """Say whether a load in force uses a property of ours or of PROV. No other can match a question's patterns."""
    graphs = Knowledge(View(journal)).in_force
    return any(name.startswith(_NAMESPACES_OF_RECORDS) for graph in graphs for name in graph.properties)
