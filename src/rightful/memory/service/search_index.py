"""The words of every claim, in an FTS5 file beside the journal. No write touches it, and it can be deleted.

It only proposes topics. What a branch now believes about them is read from the journal.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice

import apsw

from rightful.core import forks
from rightful.core.errors import StorageFailure
from rightful.core.modules import SEARCH_INDEX_FILE
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.journal.byte_locks import ByteLocks, Span
from rightful.journal.entries import Cut
from rightful.journal.files import writable
from rightful.journal.journal import Journal
from rightful.journal.waiting import wait_until

_FORMAT = 1
_BATCH = 2000
_PLACES = 24  # A row's id is its entry's position, then this many bits for its line in the entry.
_WAIT_SECONDS = 600
_TURN = Span(1 << 40)  # Far beyond the bytes that SQLite locks.
_SCHEMA = """
DROP TABLE IF EXISTS words; DROP TABLE IF EXISTS claims; DROP TABLE IF EXISTS reached;
CREATE VIRTUAL TABLE words USING fts5(
    subject, key, text, content='', columnsize=0, detail=full, tokenize='porter unicode61 remove_diacritics 2');
CREATE TABLE claims (id INTEGER PRIMARY KEY, topic TEXT, scope TEXT);
CREATE TABLE reached (cut TEXT, edition TEXT);
INSERT INTO reached VALUES ('{}', '');
"""


@contextmanager
def opened(journal: Journal) -> Iterator["SearchIndex"]:
    """Open a store's search index. Searches take turns, since SQLite's own locks are too easily lost to rely on."""
    path = journal.location.folder / SEARCH_INDEX_FILE
    with forks.postponed(), ExitStack() as cleanup:
        name = ""  # A read-only store gets a temporary index.
        if writable(path.parent) and writable(path):
            name = str(path)
            path.touch(mode=0o600)
            locks = cleanup.enter_context(closing(ByteLocks(path, writable=True)))
            cleanup.callback(locks.unlock, _TURN)
            if not wait_until(lambda: locks.try_lock(_TURN, exclusive=True), _WAIT_SECONDS):
                raise StorageFailure("busy", f"Another search has had {path} for {_WAIT_SECONDS} s. Try again.")
        yield SearchIndex(journal, cleanup.enter_context(closing(apsw.Connection(name))))


class SearchIndex:
    def __init__(self, journal: Journal, db: apsw.Connection) -> None:
        self._journal = journal
        self._db = db
        self._db.set_busy_timeout(_WAIT_SECONDS * 1000)
        self._db.pragma("secure_delete", True)  # Starting again after an erasure must leave no word behind.
        self._edition = journal.edition()

    def _reached(self) -> Cut | None:
        """How far it has read, or None if it is not an index of this journal."""
        if self._db.pragma("user_version") != _FORMAT:
            return None
        text, edition = self._db.execute("SELECT cut, edition FROM reached").get
        cut = Cut.of(json.loads(text))
        return cut if edition == self._edition and self._journal.holds(cut) else None

    def catch_up(self, progress: Progress | None = None) -> None:
        """Read what was committed since the last search. Each batch is kept, so an interruption loses little."""
        now = self._journal.cut()
        while (done := self._reached()) is None or next(self._journal.between(done, now), None):
            self._db.execute("BEGIN IMMEDIATE")
            if (done := self._reached()) is None:
                self._db.execute(_SCHEMA)
                self._db.pragma("user_version", _FORMAT)
            done = self._read(done or Cut(), now)
            self._db.execute("COMMIT")
            if progress:
                progress(min(done.size, now.size), now.size)

    def _read(self, done: Cut, until: Cut) -> Cut:
        entries, words, claims = list(islice(self._journal.between(done, until), _BATCH)), [], []
        for entry in entries:
            for number, line in enumerate(entry.body.turtle.split("\n")):
                if line.startswith("<Belief"):
                    claim, id = turtle.read_line(entry.header.transaction, line), entry.position << _PLACES | number
                    key = claim["mem:topic"], claim["mem:scope"]
                    words.append((id, str(entry.header.subject), " ".join(key), claim["mem:text"]))
                    claims.append((id, *key))
        self._db.executemany("INSERT INTO words (rowid, subject, key, text) VALUES (?, ?, ?, ?)", words)
        self._db.executemany("INSERT INTO claims VALUES (?, ?, ?)", claims)
        done = done.including(entries)
        self._db.execute("UPDATE reached SET cut = ?, edition = ?", (json.dumps(done), self._edition))
        return done

    def matches(self, words: Sequence[str], columns: str, subject: int, position: int) -> Iterator[tuple[str, str]]:
        """The topic and scope of each claim with all the words, on one subject and up to a position, newest first."""
        # Inside double quotes, FTS5 reads nothing as syntax but another quote.
        phrases = " ".join('"' + word.replace('"', '""') + '"' for word in words)
        sql = (
            "SELECT topic, scope FROM words CROSS JOIN claims ON id = words.rowid "
            "WHERE words MATCH ? AND words.rowid < ? ORDER BY words.rowid DESC"
        )
        query = f'subject: "{subject}" AND {{{columns}}}: ({phrases})'
        yield from self._db.execute(sql, (query, position + 1 << _PLACES))
