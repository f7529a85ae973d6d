"""A journal, in the SQL that all engines share. It inserts and selects, and decides nothing.

An append names the version of every subject that it read, and fails whole if one of them has moved. It takes its
positions while it holds those subjects, so an entry always stands after all that it read, and before their next change.

The column `run` holds a transaction's digest, and the table `live` holds the subjects' state.
"""

import heapq
import json
import math
import secrets
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, NamedTuple

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.iris import TRANSACTION_DIGITS, Iri
from rightful.journal.engine import Engine, introduce
from rightful.journal.entries import (
    ERASED,
    ERASURES,
    GENESIS,
    GONE,
    Body,
    Cut,
    Draft,
    Entry,
    Head,
    Header,
    Placed,
    Slots,
    Subject,
    unpack_versions,
)
from rightful.journal.insertion import INSERT_SLOT, insert_entries

DERIVED_TABLES = {"live": "1, 2, 3", "grounds": "1, 2", "listed": "1, 2, 3", "streams": "1"}
"""Each derived table, with the columns of its key."""
RESTORE = "Run `rightful verify`, and restore a backup with `rightful copy --replace`."
"""The advice that goes with a damaged entry."""

_PAGE_ROWS = 256
_NO_LIMIT = 2**62
_LAST_CHARACTER = "\U0010ffff"
_SUBJECTS_WITH_HEADS = (
    "SELECT name, key, secret, version, run FROM subjects LEFT JOIN entries ON position = "
    "(SELECT position FROM entries WHERE subject = key ORDER BY version DESC LIMIT 1)"
)


@cache
def _latest_bodies(kinds: int) -> str:
    """Make the query for the last entry, and the last that listed each of so many classes."""
    sources = ["entries"]
    for number in range(1, kinds + 1):
        sources.append(f"listed WHERE kind = ?{number}")
    last_of = "SELECT position, body FROM entries WHERE position = (SELECT max(position) FROM {})"
    return " UNION ALL ".join(map(last_of.format, sources))


class Moved(Exception):
    """Another writer changed a subject after it was read, or too much time has passed. The write path decides again."""

    def __init__(self, read: Collection[Subject], written: Collection[int]) -> None:
        super().__init__(read, written)
        self.read = read
        self.written = written


class Among(NamedTuple):
    """Some entries, which the tables find without unpacking any. The texts are our own, and never a user's."""

    listing: Sequence[str]
    """Those that list a record of one of these classes."""
    on_subjects: Sequence[str]
    """And those of the subjects whose names start with one of these."""

    def condition(self) -> str:
        """Write this as a condition on the table `entries`."""
        tests = []
        for kind in self.listing:
            tests.append(f"EXISTS (SELECT 1 FROM listed WHERE kind = '{kind}' AND position = entries.position)")
        for prefix in self.on_subjects:
            starts = f"substr(name, 1, {len(prefix)}) = '{prefix}'"
            tests.append(f"EXISTS (SELECT 1 FROM subjects WHERE key = entries.subject AND {starts})")
        return " OR ".join(tests)


class Journal:
    """A connection to a store's journal, for one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        """The database. Only this package gives it SQL."""
        self.location = engine.location
        self.shares_commits = engine.has_one_writer
        """Whether calls that wait gain by sharing a transaction."""
        self.failed_writes = 0
        """How many `writing` contexts have ended in an error. One inside another may leave half of its work done."""

    @property
    def identity(self) -> str:
        """The store's identity, in hexadecimal. Its copies keep it."""
        return self.engine.identity

    def instance(self) -> tuple[object, ...]:
        """Return what tells this store from all others, even from its own copies."""
        return self.engine.instance()

    def size(self) -> int:
        """Return the bytes that the journal takes on disk."""
        return self.engine.size()

    def close(self) -> None:
        self.engine.close()

    def _value(self, sql: str, *values: Any) -> Any:
        """Return the first column of a query's first row, or None if it has no rows."""
        rows = self.engine.rows(sql, *values)
        if not rows:
            return None
        return rows[0][0]

    # Transactions

    @property
    def in_transaction(self) -> bool:
        return self.engine.in_transaction

    def reading(self) -> AbstractContextManager[None]:
        """Open a context in which every read sees the same state. It makes no writer wait."""
        return self.engine.reading()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Open a context whose appends commit together, or not at all."""
        try:
            with self.engine.writing():
                yield
        except BaseException:
            self.failed_writes += 1
            raise

    def revision(self) -> object:
        """Return what equals an earlier result only if nothing has been written since. Use it inside a transaction."""
        return self.engine.revision()

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        """Keep others from moving the subjects until `writing` ends, and say whether they are still as given."""
        return self.engine.hold(subjects, written)

    def hold_all(self) -> None:
        """Wait for every other writer, and keep them all out until `writing` ends."""
        self.engine.hold_all()

    # Subjects and their state

    def _subjects(self, where: str, *values: Any) -> list[Subject]:
        subjects = []
        for name, key, secret, version, head in self.engine.rows(f"{_SUBJECTS_WITH_HEADS} WHERE {where}", *values):
            # A subject that was only ever read has no entry, and so neither a version nor a head.
            subjects.append(Subject(name=name, key=key, secret=secret, version=version or 0, head=(head or b"").hex()))
        return subjects

    def subject(self, name: str) -> Subject | None:
        return next(iter(self._subjects("name = ?1", name)), None)

    def subject_by_key(self, key: int) -> Subject | None:
        return next(iter(self._subjects("key = ?1", key)), None)

    def subjects(self, prefix: str) -> list[Subject]:
        """List the subjects that have an entry and whose names start with `prefix`, by name."""
        where = "name >= ?1 AND name < ?2 AND version > 0 ORDER BY name"
        return self._subjects(where, prefix, prefix + _LAST_CHARACTER)

    def names(self) -> list[Subject]:
        """List every subject that still has its name, even one that was only ever read."""
        return [subject for subject in self._subjects("true ORDER BY name") if not subject.erased]

    def largest(self, count: int) -> list[tuple[int, int]]:
        """List the key and the number of entries of the subjects that have the most."""
        sql = f"SELECT subject, max(version) FROM entries GROUP BY subject ORDER BY 2 DESC LIMIT {count:d}"
        return self.engine.rows(sql)

    def state(self, subject: int, group: str) -> dict[str, Iri]:
        """Read one group of a subject's slots, in the order of their names."""
        sql = f"SELECT slot, record FROM live WHERE subject = ?1 AND {self.engine.dialect.group_matches} ORDER BY slot"
        return {slot: Iri(record) for slot, record in self.engine.rows(sql, subject, group)}

    def slot(self, subject: int, group: str, slot: str) -> Iri | None:
        """Read one slot, or return None if it is empty."""
        dialect = self.engine.dialect
        sql = f"SELECT record FROM live WHERE subject = ?1 AND {dialect.group_matches} AND {dialect.slot_matches}"
        record = self._value(sql, subject, group, slot)
        if record is None:
            return None
        return Iri(record)

    def slot_on_subjects(self, prefix: str, group: str, slot: str) -> list[Iri]:
        """Read one slot of every subject whose name starts with a prefix, leaving out those in which it is empty."""
        dialect = self.engine.dialect
        sql = (
            "SELECT record FROM subjects CROSS JOIN live WHERE name >= ?1 AND name < ?4 AND subject = key "
            f"AND {dialect.group_matches} AND {dialect.slot_matches}"
        )
        return [Iri(record) for (record,) in self.engine.rows(sql, prefix, group, slot, prefix + _LAST_CHARACTER)]

    def state_under(self, subject: int, prefix: str) -> list[tuple[str, str, str]]:
        """List the group, slot and record of each of a subject's slots whose group starts with a prefix.

        A group whose name is another's and then a number is passed over, at no cost. PostgreSQL has an index only for
        `withdrawn/` and for the keys of memory's classes, so the prefix is one of those.
        """
        assert prefix.startswith(("withdrawn/", '["mem:'))
        return self.engine.rows(self.engine.dialect.groups_starting, subject, prefix, prefix + _LAST_CHARACTER)

    def state_everywhere(self, group: str) -> list[tuple[str, Iri]]:
        """List one group's records on all subjects, each with its subject's name. The group starts with `all/`."""
        assert group.startswith("all/")
        group_matches = self.engine.dialect.group_matches.replace("?2", "?1")
        # The test of the prefix is what lets the database use its index of these groups.
        sql = (
            "SELECT name, record FROM live CROSS JOIN subjects "
            f"WHERE key = subject AND substr(grp, 1, 4) = 'all/' AND {group_matches} ORDER BY name, slot"
        )
        return [(name, Iri(record)) for name, record in self.engine.rows(sql, group)]

    def first_groups(self, prefix: str, limit: int) -> list[tuple[str, str]]:
        """List the first groups, by name, that start with a prefix under `all/due/`, each with a slot's subject."""
        assert prefix.startswith("all/due/")
        # SQLite's index of these groups needs the first test of the prefix, and PostgreSQL's needs the second.
        sql = (
            "SELECT grp, (SELECT name FROM subjects WHERE key = subject) FROM live "
            "WHERE substr(grp, 1, 4) = 'all/' AND substr(grp, 1, 8) = 'all/due/' "
            f"AND grp >= ?1 AND grp < ?2 ORDER BY grp LIMIT {limit:d}"
        )
        return self.engine.rows(sql, prefix, prefix + _LAST_CHARACTER)

    # Single entries

    def _entry_from(self, row: Sequence[Any]) -> Entry:
        position, stream, sequence, digest, transaction, subject, version, reads = row[:8]
        command_key, command_digest, result_digest, packed_body = row[8:]
        try:
            header = Header(
                transaction=transaction.hex(),
                subject=subject,
                version=version,
                reads=unpack_versions(reads),
                command_key=command_key,
                command_digest=command_digest,
                result_digest=result_digest,
            )
            body = self.engine.packer.unpack(packed_body)
        except Exception as error:  # Damage can put any value in any column.
            raise self._unreadable(position) from error
        return Entry(position=position, stream=stream, sequence=sequence, hash=digest, header=header, body=body)

    def _unreadable(self, position: int) -> StorageFailure:
        message = f"Entry {position} of the store in {self.location.name} is damaged and cannot be read. {RESTORE}"
        return StorageFailure("damaged-entry", message, position=position)

    def _entry_where(self, where: str, *values: Any) -> Entry | None:
        rows = self.engine.rows(f"SELECT * FROM entries WHERE {where}", *values)
        if not rows:
            return None
        return self._entry_from(rows[0])

    def entry(self, transaction: str) -> Entry | None:
        """Find an entry by its transaction's digest. This does not check it against its digests."""
        return self._entry_where("run = ?1", bytes.fromhex(transaction))

    def entry_by_command(self, command_key: bytes) -> Entry | None:
        return self._entry_where("command_key = ?1", command_key)

    def entry_by_version(self, subject: int, version: int) -> Entry | None:
        return self._entry_where("subject = ?1 AND version = ?2", subject, version)

    def entry_row(self, transaction: str) -> Sequence[Any] | None:
        """Read an entry as it is stored, with its subject's secret, so that no erasure comes between the two."""
        sql = "SELECT secret, entries.* FROM entries LEFT JOIN subjects ON key = subject WHERE run = ?1"
        rows = self.engine.rows(sql, bytes.fromhex(transaction))
        return rows[0] if rows else None

    def entry_and_secret(self, row: Sequence[Any]) -> tuple[Entry, bytes | None]:
        """Unpack what `entry_row` gave: the entry, and the secret that keys its digests."""
        return self._entry_from(row[1:]), row[0]

    def transactions_starting(self, prefix: str, limit: int) -> list[str]:
        """List the digests of the transactions that start with these hexadecimal digits."""
        lowest = bytes.fromhex(prefix.ljust(TRANSACTION_DIGITS, "0"))
        highest = bytes.fromhex(prefix.ljust(TRANSACTION_DIGITS, "f"))
        sql = "SELECT run FROM entries WHERE run BETWEEN ?1 AND ?2 ORDER BY run LIMIT ?3"
        return [digest.hex() for (digest,) in self.engine.rows(sql, lowest, highest, limit)]

    def latest_receipts(self, kinds: Sequence[str]) -> list[str]:
        """List the receipts of the last entry, and of the last that listed a record of each of these classes."""
        receipts = []
        for position, packed_body in dict(self.engine.rows(_latest_bodies(len(kinds)), *kinds)).items():
            try:
                receipts.append(self.engine.packer.unpack(packed_body).receipt)
            except Exception as error:
                raise self._unreadable(position) from error
        return receipts

    def last_position(self) -> int:
        return self._value("SELECT max(position) FROM entries") or 0

    def hash_at(self, position: int) -> bytes | None:
        digest: bytes | None = self._value("SELECT hash FROM entries WHERE position = ?1", position)
        return digest

    def fingerprints(self, positions: Sequence[int]) -> dict[int, int]:
        """Give each of these entries that exists a number that changes if its body, digests or secret do.

        It costs far less than reading the entries. The numbers can be compared within one process only.
        """
        sql = (
            "SELECT position, run, command_digest, result_digest, secret, body "
            f"FROM entries LEFT JOIN subjects ON key = subject WHERE position IN ({self.engine.dialect.json_integers})"
        )
        found = {}
        for start in range(0, len(positions), _PAGE_ROWS):
            for row in self.engine.rows(sql, json.dumps(positions[start : start + _PAGE_ROWS])):
                found[row[0]] = hash(row)
        return found

    def forget_pages(self) -> None:
        """Make the next reads come from the files. SQLite would otherwise trust the pages that it has in memory."""
        self.engine.forget_pages()

    # Many entries

    def _rows_between(
        self, after: int, until: int, stream: int | None = None, among: Among | None = None
    ) -> Iterator[Any]:
        """Yield rows of `entries` a page at a time, so that no statement stays open while the caller works."""
        where = "position > ?1 AND position <= ?2"
        if stream is not None:
            where += f" AND stream = {stream:d}"
        if among is not None:
            where += f" AND ({among.condition()})"
        sql = f"SELECT * FROM entries WHERE {where} ORDER BY position LIMIT {_PAGE_ROWS}"
        while after < until:
            page = self.engine.rows(sql, after, until)
            yield from page
            if len(page) < _PAGE_ROWS:
                return
            after = page[-1][0]

    def entries(self, after: int = 0, until: int | None = None) -> Iterator[Entry]:
        """Yield the entries after one position and up to another, in order, as they were when the first was read."""
        if until is None:
            until = self.last_position()
        # Between two pages, another stream may commit entries at lower positions. A cut keeps them out.
        cut = None
        if not self.in_transaction and until - after >= _PAGE_ROWS:
            cut = self.cut()
        for row in self._rows_between(after, until):
            position, stream = row[:2]
            if cut is None or position <= cut.position(stream):
                yield self._entry_from(row)

    def entries_of(self, subject: int, after: int = 0) -> Iterator[Entry]:
        """Yield a subject's entries after one of its versions, in order. To stop early costs little."""
        page_rows = 4
        while True:
            sql = f"SELECT * FROM entries WHERE subject = ?1 AND version > ?2 ORDER BY version LIMIT {page_rows:d}"
            page = self.engine.rows(sql, subject, after)
            for row in page:
                entry = self._entry_from(row)
                after = entry.header.version
                yield entry
            if len(page) < page_rows:
                return
            page_rows = min(4 * page_rows, _PAGE_ROWS)

    def remaining_entries(self, subject: int) -> list[Entry]:
        """List the entries of a subject that have not been erased, in order."""
        sql = "SELECT * FROM entries WHERE subject = ?1 AND length(body) > 0 ORDER BY version"
        return [self._entry_from(row) for row in self.engine.rows(sql, subject)]

    def entries_without_id(self, subject: int) -> list[Entry]:
        """List the entries of a subject whose commands have no id, in order."""
        sql = "SELECT * FROM entries WHERE subject = ?1 AND command_key IS NULL ORDER BY version"
        return [self._entry_from(row) for row in self.engine.rows(sql, subject)]

    def cut(self) -> Cut:
        """Return all that is committed now."""
        cut = Cut()
        for stream, position, sequence, digest in self.engine.rows("SELECT * FROM streams"):
            cut[stream] = Head(position=position, sequence=sequence, hash=digest.hex())
        return cut

    def holds(self, cut: Cut) -> bool:
        """Say whether a cut is of this history, and not of another that a backup has replaced."""
        return all((self.hash_at(head.position) or b"").hex() == head.hash for head in cut.values())

    def between(self, done: Cut, until: Cut, among: Among | None = None) -> Iterator[Entry]:
        """Yield the entries of one cut that an earlier one lacks, by position: all of them, or those `among` some.

        A reader that follows the journal must use this. A position alone would skip an entry that commits late.
        """
        streams = []
        for stream, head in until.items():
            streams.append(
                self._rows_between(after=done.position(stream), until=head.position, stream=stream, among=among)
            )
        return (self._entry_from(row) for row in heapq.merge(*streams))

    def subjects_between(self, done: Cut, until: Cut) -> list[str]:
        """Name the subjects to which those same entries wrote. It costs far less than reading them."""
        sql = (
            "SELECT name FROM subjects WHERE key IN "
            "(SELECT subject FROM entries WHERE position > ?1 AND position <= ?2 AND stream = ?3) ORDER BY name"
        )
        names: list[str] = []
        for stream, head in until.items():
            if head.position > done.position(stream):
                names += [name for (name,) in self.engine.rows(sql, done.position(stream), head.position, stream)]
        return list(dict.fromkeys(names))

    # Derived tables

    def dependants(self, position: int) -> list[int]:
        """List the positions of the entries with a record that rests directly on a record of this one."""
        rows = self.engine.rows("SELECT dependant FROM grounds WHERE ground = ?1", position)
        return [dependant for (dependant,) in rows]

    def listed(self, kind: str, limit: int | None = None) -> list[Iri]:
        """List the records of one class that their transactions indexed, newest first."""
        if limit is None:
            limit = _NO_LIMIT
        # As a parameter, the limit would make SQLite plan the query each time.
        sql = f"SELECT record FROM listed WHERE kind = ?1 ORDER BY position DESC, record DESC LIMIT {limit:d}"
        return [Iri(record) for (record,) in self.engine.rows(sql, kind)]

    def table(self, name: str) -> Iterator[Any]:
        """Yield the rows of one of the `DERIVED_TABLES`, in the order of its key. Use it inside `reading`."""
        return self.engine.scan(f"SELECT * FROM {name} ORDER BY {DERIVED_TABLES[name]}")

    # Erasure

    def erasures(self) -> int:
        """Count the erasures. Whatever keeps records outside the journal must drop them when this changes."""
        sql = "SELECT max(version) FROM entries WHERE subject = (SELECT key FROM subjects WHERE name = ?1)"
        return self._value(sql, ERASURES) or 0

    def edition(self) -> str:
        """Return the name under which an index follows this journal. An erasure changes it, so the index restarts."""
        erasures = self.erasures()
        if not erasures:
            return self.identity
        return f"{self.identity}-{erasures}"

    def erase(self, keys: Collection[int], *, in_part: Collection[int] = ()) -> None:
        """Remove subjects' bodies, names, secrets and derived rows. Use it after `hold_all`, and then `rewrite`.

        `in_part` has the keys of the subjects that stay, and of which `replace_bodies` has emptied some entries.
        """
        write = self.engine.write
        # Each table is given one statement, since some have no index for it and are scanned.
        of_subjects = f"subject IN ({self.engine.dialect.json_integers})"
        whole = json.dumps(list(keys))
        write(f"UPDATE entries SET body = ?2 WHERE {of_subjects}", [(whole, b"")])
        nameless = [(key, f"{ERASED}{key}", b"") for key in keys]
        write("UPDATE subjects SET name = ?2, secret = ?3 WHERE key = ?1", nameless)
        write(f"DELETE FROM live WHERE {of_subjects}", [(whole,)])
        touched = [(json.dumps([*keys, *in_part]),)]
        erased = f"FROM entries WHERE {of_subjects} AND length(body) = 0"
        write(f"DELETE FROM listed WHERE position IN (SELECT position {erased})", touched)
        # A ground stands before its dependant, so the rows of newer entries need not be looked at.
        is_earlier = f"ground < (SELECT max(position) {erased})"
        write(f"DELETE FROM grounds WHERE {is_earlier} AND dependant IN (SELECT position {erased})", touched)
        mark_unscrubbed = "INSERT INTO meta VALUES ('unscrubbed', ?1) ON CONFLICT (name) DO UPDATE SET value = ?1"
        write(mark_unscrubbed, [(secrets.token_bytes(8),)])

    def replace_bodies(self, key: int, bodies: Mapping[int, Body], *, live: Slots) -> None:
        """Write `GONE` or a remainder over some versions of a subject that stays. `live` is its state after that.

        Call `erase` afterwards, with this key `in_part`, since that removes the other derived rows.
        """
        write = self.engine.write
        rows = [(key, version, self.engine.packer.pack(body)) for version, body in bodies.items()]
        guards = []
        if any(body != GONE for body in bodies.values()):
            # The trigger is lifted in this transaction alone, so no other connection ever finds it missing.
            guards = self.engine.rows(self.engine.dialect.body_guard)
        for lift, _ in guards:
            write(lift, [()])
        write("UPDATE entries SET body = ?3 WHERE subject = ?1 AND version = ?2", rows)
        for _, put_back in guards:
            write(put_back, [()])
        write("DELETE FROM live WHERE subject = ?1", [(key,)])
        write(INSERT_SLOT, [(key, group, slot, iri) for (group, slot), iri in live.items()])

    def unscrubbed(self) -> bytes | None:
        """Return the mark of the latest erasure, if what it removed may still lie in some file."""
        mark: bytes | None = self._value("SELECT value FROM meta WHERE name = 'unscrubbed'")
        return mark

    def rewrite(self) -> None:
        """Write the database's files anew, so that they hold nothing that was removed."""
        if not self.engine.rewrite():
            message = f"Another process is still reading {self.location.name} as it was before. Let it end."
            raise StorageFailure("busy", message)

    def scrubbed(self, mark: bytes) -> None:
        """Remove an erasure's mark, unless another erasure has replaced it."""
        with self.writing():
            self.engine.write("DELETE FROM meta WHERE name = 'unscrubbed' AND value = ?1", [(mark,)])

    # Writing

    def append(
        self,
        read: Collection[Subject],
        drafts: Sequence[Draft],
        erasures: int | None = None,
        deadline: float = math.inf,
        revision: object = None,
    ) -> None:
        """Append all the drafts, or none.

        Args:
            read: Every subject that the drafts read or write, as it was before them.
            drafts: The new entries, in order.
            erasures: How many erasures there had been when the drafts were decided.
            deadline: The monotonic time by which the subjects must be held.
            revision: The journal's `revision` when they were decided. If it is the same, nothing can have moved.

        Raises:
            Moved: A subject has moved, there has been another erasure, or the deadline has passed.
        """
        written = {draft.header.subject for draft in drafts}
        with self.engine.writing():
            if revision == self.revision():
                # Those without entries may still have to be written.
                unmoved = self.engine.hold([subject for subject in read if not subject.version], written)
            else:
                unmoved = self.engine.hold(read, written) and (erasures is None or erasures == self.erasures())
            if not unmoved or time.monotonic() > deadline:
                raise Moved(read, written)
            self.insert(self._place(drafts))

    def _place(self, drafts: Sequence[Draft]) -> list[Placed]:
        """Give drafts the next positions, and chain them to the head of this writer's stream."""
        stream, first_position = self.engine.reserve(len(drafts))
        sequence = 0
        digest = GENESIS
        heads = self.engine.rows("SELECT sequence, hash FROM streams WHERE stream = ?1", stream)
        if heads:
            sequence, digest = heads[0]
        placed = []
        for position, draft in enumerate(drafts, first_position):
            sequence += 1
            digest = draft.header.hash(stream=stream, sequence=sequence, predecessor=digest)
            placed.append(Placed(position=position, stream=stream, sequence=sequence, hash=digest, draft=draft))
        return placed

    def insert(self, placed: Sequence[Placed]) -> None:
        """Write entries where they stand, and all that is derived from them. Use it inside `writing`."""
        insert_entries(self.engine, placed)

    def introduce(self, subjects: Iterable[Subject]) -> None:
        """Write subjects with their keys and secrets, unless they are there. Use it inside `writing`."""
        introduce(self.engine, subjects)

    def adopt(self, identity: str, last: int) -> None:
        """Become the same store as another, before taking its entries up to a position. Use it inside `writing`."""

        def take_identity() -> None:
            if self.last_position():
                raise BadInput("not-empty", f"The store in {self.location.name} has entries already. Name a new one.")
            self.engine.write("UPDATE meta SET value = ?1 WHERE name = 'identity'", [(bytes.fromhex(identity),)])
            self.engine.identity = identity

        self.engine.receive_copy(last, take_identity)
