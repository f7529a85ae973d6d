"""The words of every claim, in an FTS5 file beside the journal. No write touches it, and it can be deleted.

It only proposes topics. What a branch now believes about them is read from the journal.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import apsw

from rightful.core import forks
from rightful.core.errors import StorageFailure
from rightful.core.modules import SEARCH_INDEX_FILE
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.journal.byte_locks import ByteLocks, Span
from rightful.journal.entries import Cut, Entry
from rightful.journal.files import writable
from rightful.journal.journal import Journal
from rightful.journal.waiting import wait_until
from rightful.memory import records

ClaimKey: TypeAlias = tuple[str, str]
"""The topic and the scope of a claim."""

_FORMAT = 1
_ENTRIES_PER_BATCH = 2000
_LINE_BITS = 24
"""A row's id is its entry's position, and then this many bits for its line in the entry."""
_WAIT_SECONDS = 600
_TURN = Span(1 << 40)
"""The byte that a search locks. It is far beyond those that SQLite locks."""
_TEMPORARY_DATABASE = ""
_SCHEMA = """
DROP TABLE IF EXISTS words; DROP TABLE IF EXISTS claims; DROP TABLE IF EXISTS reached;
CREATE VIRTUAL TABLE words USING fts5(
    subject, key, text, content='', columnsize=0, detail=full, tokenize='porter unicode61 remove_diacritics 2');
CREATE TABLE claims (id INTEGER PRIMARY KEY, topic TEXT, scope TEXT);
CREATE TABLE reached (cut TEXT, edition TEXT);
INSERT INTO reached VALUES ('{}', '');
"""
_MATCHES = """
SELECT topic, scope FROM words CROSS JOIN claims ON id = words.rowid
WHERE words MATCH ? AND words.rowid < ? ORDER BY words.rowid DESC
"""


@contextmanager
def open_index(journal: Journal) -> Iterator["SearchIndex"]:
    """Open a store's search index, and create its file if need be. A read-only store gets a temporary one."""
    path = journal.location.folder / SEARCH_INDEX_FILE
    with forks.postponed(), ExitStack() as cleanup:
        database = _TEMPORARY_DATABASE
        if writable(path.parent) and writable(path):
            database = str(path)
            path.touch(mode=0o600)
            _take_turn(path, cleanup)
        connection = cleanup.enter_context(closing(apsw.Connection(database)))
        yield SearchIndex(journal, connection)


def _take_turn(path: Path, cleanup: ExitStack) -> None:
    """Lock the file until `cleanup` ends. SQLite's own locks are too easily lost to rely on."""
    locks = cleanup.enter_context(closing(ByteLocks(path, writable=True)))
    cleanup.callback(locks.unlock, _TURN)
    if not wait_until(lambda: locks.try_lock(_TURN, exclusive=True), _WAIT_SECONDS):
        raise StorageFailure("busy", f"Another search has had {path} for {_WAIT_SECONDS} s. Try again.")


class SearchIndex:
    """An open search index, and the journal that it follows."""

    def __init__(self, journal: Journal, connection: apsw.Connection) -> None:
        self._journal = journal
        self._connection = connection
        self._connection.set_busy_timeout(_WAIT_SECONDS * 1000)
        # Starting again after an erasure must leave no word behind.
        self._connection.pragma("secure_delete", True)
        self._edition = journal.edition()

    def catch_up(self, progress: Progress | None = None) -> None:
        """Index what was committed since the last search. Each batch is kept, so an interruption loses little."""
        goal = self._journal.cut()
        while self._is_behind(goal):
            self._connection.execute("BEGIN IMMEDIATE")
            reached = self._reached()
            if reached is None:
                self._connection.execute(_SCHEMA)
                self._connection.pragma("user_version", _FORMAT)
                reached = Cut()
            reached = self._index_batch(reached, goal)
            self._connection.execute("COMMIT")
            if progress:
                progress(min(reached.size, goal.size), goal.size)

    def _is_behind(self, goal: Cut) -> bool:
        reached = self._reached()
        if reached is None:
            return True
        return next(self._journal.between(reached, goal), None) is not None

    def _reached(self) -> Cut | None:
        """Return how far the index has read, or None if it is not an index of this journal."""
        if self._connection.pragma("user_version") != _FORMAT:
            return None
        cut_text, edition = self._connection.execute("SELECT cut, edition FROM reached").get
        cut = Cut.of(json.loads(cut_text))
        if edition != self._edition or not self._journal.holds(cut):
            return None
        return cut

    def _index_batch(self, reached: Cut, goal: Cut) -> Cut:
        """Write the claims of the next entries into the index, and return how far it has then read."""
        entries = list(islice(self._journal.between(reached, goal), _ENTRIES_PER_BATCH))
        word_rows = []
        claim_rows = []
        for entry in entries:
            for row_id, claim in _claims_in(entry):
                word_rows.append((row_id, str(entry.header.subject), f"{claim.topic} {claim.scope}", claim.text))
                claim_rows.append((row_id, claim.topic, claim.scope))
        self._connection.executemany("INSERT INTO words (rowid, subject, key, text) VALUES (?, ?, ?, ?)", word_rows)
        self._connection.executemany("INSERT INTO claims VALUES (?, ?, ?)", claim_rows)
        reached = reached.including(entries)
        self._connection.execute("UPDATE reached SET cut = ?, edition = ?", (json.dumps(reached), self._edition))
        return reached

    def matches(self, words: Sequence[str], *, in_text: bool, subject_key: int, until: int) -> Iterator[ClaimKey]:
        """Yield the key of each claim that has all the words, on one subject and up to a position, newest first.

        The words are looked for in the topic and the scope, and with `in_text` also in the text.
        """
        columns = "key text" if in_text else "key"
        phrases = " ".join(map(_quoted, words))
        query = f'subject: "{subject_key}" AND {{{columns}}}: ({phrases})'
        first_row_after = (until + 1) << _LINE_BITS
        yield from self._connection.execute(_MATCHES, (query, first_row_after))


def _claims_in(entry: Entry) -> Iterator[tuple[int, records.Belief]]:
    """Yield each belief of an entry, with the id of its row. No other record is parsed."""
    for line_number, line in enumerate(entry.body.turtle.split("\n")):
        if line.startswith("<Belief"):
            claim = turtle.read_line(entry.header.transaction, line)
            assert isinstance(claim, records.Belief)
            yield (entry.position << _LINE_BITS) | line_number, claim


def _quoted(word: str) -> str:
    """Quote a word for FTS5, which reads nothing inside double quotes as syntax but another quote."""
    escaped = word.replace('"', '""')
    return f'"{escaped}"'
