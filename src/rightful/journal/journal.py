"""A journal, in the SQL that both engines share. It inserts and selects, and decides nothing.

An append names the version of every subject that it read, and fails whole if one of them has moved. It takes its
positions while it holds those subjects, so an entry always stands after all that it read, and before their next change.
"""

import heapq
import json
import math
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import zstandard

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.iris import TRANSACTION_DIGITS, Iri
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
    Slots,
    Subject,
    pack_versions,
    unpack_versions,
)
from rightful.journal.location import Location

FORMAT = 1
DERIVED_TABLES = {"live": "1, 2, 3", "grounds": "1, 2", "listed": "1, 2, 3", "streams": "1"}
"""Each with the columns of its key."""
_PAGE = 256
_ALL = 2**62
SCRUB_SECONDS = 30.0

Placed = tuple[int, int, int, bytes, Draft]
"""A draft with its position, stream, sequence number and hash."""


class Moved(Exception):
    """Another writer changed a subject after it was read, or too much time has passed. The write path decides again."""


class RolledBack(StorageFailure):
    """The engine gave up a whole transaction, and certainly kept nothing of it."""


def new_meta() -> list[tuple[str, bytes]]:
    """The dictionary is sample text that primes the compressor. A store keeps its own, so a release may change it."""
    dictionary = Path(__file__).with_name("dictionary.txt").read_bytes()
    return [("identity", secrets.token_bytes(16)), ("dictionary", dictionary)]


class Journal(ABC):
    """A connection to a store's journal, for one thread at a time."""

    location: Location
    _compress: Callable[[bytes], bytes]
    _decompress: Callable[[bytes], bytes]
    _GROUP, _SLOT = "grp = ?2", "slot = ?3"

    def _missing(self) -> BadInput:
        advice = "Name one with --store, or make one with `rightful gate init` or `rightful run`."
        message = f"There is no store in {self.location.name}. {advice}"
        return BadInput("no-store", message, store=self.location.name)

    def _start(self, format: int) -> None:
        if format > FORMAT:
            message = f"The store in {self.location.name} has format {format}; this release reads up to {FORMAT}."
            raise StorageFailure("newer-format", f"{message} Upgrade Rightful.", format=format)
        meta = dict(self._rows("SELECT name, value FROM meta"))
        if format < 1 or not all(type(meta.get(name)) is bytes for name in ("identity", "dictionary")):
            message = f"The store in {self.location.name} is damaged: its format or its table `meta` was changed."
            raise StorageFailure("damaged-store", f"{message} Restore a backup.")
        self.identity: str = meta["identity"].hex()
        dictionary = zstandard.ZstdCompressionDict(meta["dictionary"], dict_type=zstandard.DICT_TYPE_RAWCONTENT)
        # Lower levels search the dictionary too little, and a short match inside a digest costs more than it saves.
        search = zstandard.ZstdCompressionParameters.from_level(9, dict_size=len(dictionary), min_match=6)
        dictionary.precompute_compress(compression_params=search)
        self._compress = zstandard.ZstdCompressor(dict_data=dictionary).compress
        self._decompress = zstandard.ZstdDecompressor(dict_data=dictionary).decompress

    # What an engine provides

    @abstractmethod
    def close(self) -> None: ...

    @property
    @abstractmethod
    def in_transaction(self) -> bool: ...

    @abstractmethod
    def instance(self) -> tuple[object, ...]:
        """What tells a store from all others, and from its own copies, which keep its identity."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """A context in which every read sees the same state. It makes no writer wait."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[None]:
        """A context whose appends commit together, or not at all."""

    @abstractmethod
    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        """Keep others from moving the subjects until `writing` ends, and say whether they are still as given."""

    @abstractmethod
    def hold_all(self) -> None:
        """Wait for every other writer, and keep them all out until `writing` ends."""

    @abstractmethod
    def _rewrite(self) -> bool:
        """Leave nothing that was removed in the engine's files. False if an older reader did not end in time."""

    @abstractmethod
    def _reserve(self, count: int) -> tuple[int, int]:
        """This writer's stream, and the first of so many consecutive positions."""

    @abstractmethod
    def _rows(self, sql: str, *values: Any) -> list[Any]: ...

    @abstractmethod
    def _scan(self, sql: str) -> Iterator[Any]:
        """Rows that need not fit in memory, inside `reading`."""

    @abstractmethod
    def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None: ...

    # Subjects and their live state

    def _subjects(self, where: str, *values: Any) -> list[Subject]:
        rows = self._rows(
            "SELECT name, key, secret, version, run FROM subjects LEFT JOIN entries ON position = "
            f"(SELECT position FROM entries WHERE subject = key ORDER BY version DESC LIMIT 1) WHERE {where}",
            *values,
        )
        return [
            Subject(name, key, secret, version or 0, (run or b"").hex()) for name, key, secret, version, run in rows
        ]

    def subject(self, name: str) -> Subject | None:
        return next(iter(self._subjects("name = ?1", name)), None)

    def subject_by_key(self, key: int) -> Subject | None:
        return next(iter(self._subjects("key = ?1", key)), None)

    def subjects(self, prefix: str) -> list[Subject]:
        """The subjects that have an entry and whose names start with `prefix`, by name."""
        return self._subjects("name >= ?1 AND name < ?2 AND version > 0 ORDER BY name", prefix, prefix + "\U0010ffff")

    def names(self) -> list[Subject]:
        """Every subject that has a name, even one that was only ever read."""
        return [each for each in self._subjects("true ORDER BY name") if not each.erased]

    def largest(self, count: int) -> list[tuple[int, int]]:
        """The key and the number of entries of the subjects that have the most."""
        return self._rows(f"SELECT subject, max(version) FROM entries GROUP BY subject ORDER BY 2 DESC LIMIT {count:d}")

    def state(self, subject: int, group: str) -> dict[str, Iri]:
        sql = f"SELECT slot, record FROM live WHERE subject = ?1 AND {self._GROUP} ORDER BY slot"
        return {slot: Iri(record) for slot, record in self._rows(sql, subject, group)}

    def slot(self, subject: int, group: str, slot: str) -> Iri | None:
        sql = f"SELECT record FROM live WHERE subject = ?1 AND {self._GROUP} AND {self._SLOT}"
        return next((Iri(record) for (record,) in self._rows(sql, subject, group, slot)), None)

    def state_everywhere(self, group: str) -> list[tuple[str, Iri]]:
        """One group's records on all subjects, each with its subject's name. The group's name starts with `all/`."""
        assert group.startswith("all/")
        where = f"substr(grp, 1, 4) = 'all/' AND {self._GROUP.replace('?2', '?1')}"
        sql = f"SELECT name, record FROM live CROSS JOIN subjects WHERE key = subject AND {where} ORDER BY name, slot"
        return [(name, Iri(record)) for name, record in self._rows(sql, group)]

    # Entries

    def _first(self, where: str, *values: Any) -> Entry | None:
        return next((self._entry(*row) for row in self._rows(f"SELECT * FROM entries WHERE {where}", *values)), None)

    def _entry(self, position: int, stream: int, sequence: int, digest: bytes, run: bytes, *rest: Any) -> Entry:
        subject, version, reads, key, command_digest, result_digest, packed = rest
        try:
            header = Header(run.hex(), subject, version, unpack_versions(reads), key, command_digest, result_digest)
            body = Body(*self._decompress(packed).decode().split("\n", 3)) if packed else GONE
        except Exception as error:
            message = f"Entry {position} of the store in {self.location.name} is damaged and cannot be read."
            advice = "Run `rightful verify`, and restore a backup with `rightful copy --replace`."
            raise StorageFailure("damaged-entry", f"{message} {advice}", position=position) from error
        return Entry(position, stream, sequence, digest, header, body)

    def entry(self, run: str) -> Entry | None:
        return self._first("run = ?1", bytes.fromhex(run))

    def entry_and_secret(self, run: str) -> tuple[Entry, bytes | None] | None:
        """Give an entry with the secret that keys its digests, read together so that no erasure comes between."""
        sql = "SELECT secret, entries.* FROM entries LEFT JOIN subjects ON key = subject WHERE run = ?1"
        for secret, *row in self._rows(sql, bytes.fromhex(run)):
            return self._entry(*row), secret
        return None

    def fingerprints(self, positions: Sequence[int]) -> dict[int, int]:
        """Give each of these entries that exists a number that changes if its body, digests or secret do.

        It costs far less than reading the entries. The numbers can be compared within one process only.
        """
        among = "SELECT value FROM json_each(?1)"
        if self.location.url:
            among = "SELECT json_array_elements_text(?1::text::json)::bigint"
        sql = (
            "SELECT position, run, command_digest, result_digest, secret, body "
            f"FROM entries LEFT JOIN subjects ON key = subject WHERE position IN ({among})"
        )
        found = {}
        for start in range(0, len(positions), _PAGE):
            for row in self._rows(sql, json.dumps(positions[start : start + _PAGE])):
                found[row[0]] = hash(row)
        return found

    def forget_pages(self) -> None:
        """Make the next reads come from the files. SQLite would otherwise trust the pages that it has in memory."""
        if not self.location.url:
            self._rows("PRAGMA shrink_memory")

    def entry_by_command(self, command_key: bytes) -> Entry | None:
        return self._first("command_key = ?1", command_key)

    def entry_by_version(self, subject: int, version: int) -> Entry | None:
        return self._first("subject = ?1 AND version = ?2", subject, version)

    def _pages(self, after: int, until: int, stream: int | None = None) -> Iterator[Any]:
        only = "" if stream is None else f"AND stream = {stream:d}"
        sql = f"SELECT * FROM entries WHERE position > ?1 AND position <= ?2 {only} ORDER BY position LIMIT {_PAGE}"
        while after < until and (page := self._rows(sql, after, until)):
            yield from page
            after = page[-1][0] if len(page) == _PAGE else until

    def entries(self, after: int = 0, until: int | None = None) -> Iterator[Entry]:
        """The entries after one position and up to another, by position, as they were when the first was read."""
        until = self.last_position() if until is None else until
        cut = None if self.in_transaction or until - after < _PAGE else self.cut()
        for row in self._pages(after, until):
            if cut is None or row[0] <= cut.position(row[1]):
                yield self._entry(*row)

    def cut(self) -> Cut:
        """All that is committed now."""
        rows = self._rows("SELECT * FROM streams")
        return Cut({stream: Head(position, sequence, digest.hex()) for stream, position, sequence, digest in rows})

    def holds(self, cut: Cut) -> bool:
        """Whether a cut is of this history, and not of another that a backup has replaced."""
        return all((self.hash_at(head.position) or b"").hex() == head.hash for head in cut.values())

    def between(self, done: Cut, until: Cut) -> Iterator[Entry]:
        """The entries of one cut that an earlier one lacks, by position.

        A reader that follows the journal must use this. A position alone would skip an entry that commits late.
        """
        streams = [self._pages(done.position(stream), head.position, stream) for stream, head in until.items()]
        return (self._entry(*row) for row in heapq.merge(*streams))

    def latest(self, kinds: Sequence[str]) -> list[Entry]:
        """The last entry, and the last that listed a record of each of these classes."""
        sources = ["entries", *(f"listed WHERE kind = ?{n}" for n in range(1, len(kinds) + 1))]
        last = "SELECT * FROM entries WHERE position = (SELECT position FROM {} ORDER BY position DESC LIMIT 1)"
        rows = self._rows(" UNION ALL ".join(map(last.format, sources)), *kinds)
        return [self._entry(*row) for row in {row[0]: row for row in rows}.values()]

    def last_position(self) -> int:
        return self._rows("SELECT max(position) FROM entries")[0][0] or 0

    def hash_at(self, position: int) -> bytes | None:
        return next((row[0] for row in self._rows("SELECT hash FROM entries WHERE position = ?1", position)), None)

    def runs(self, prefix: str, limit: int) -> list[str]:
        """The runs whose digests start with these hexadecimal digits."""
        low, high = (bytes.fromhex(prefix.ljust(TRANSACTION_DIGITS, pad)) for pad in "0f")
        rows = self._rows("SELECT run FROM entries WHERE run BETWEEN ?1 AND ?2 ORDER BY run LIMIT ?3", low, high, limit)
        return [run.hex() for (run,) in rows]

    # Derived tables

    def dependants(self, position: int) -> list[int]:
        """The positions of the entries with a record that rests directly on a record of this one."""
        return [row[0] for row in self._rows("SELECT dependant FROM grounds WHERE ground = ?1", position)]

    def listed(self, kind: str, limit: int | None = None) -> list[Iri]:
        """The records of one class that their runs listed, newest first."""
        most = _ALL if limit is None else limit  # As a parameter, it would make SQLite plan the query each time.
        sql = f"SELECT record FROM listed WHERE kind = ?1 ORDER BY position DESC, record DESC LIMIT {most:d}"
        return [Iri(row[0]) for row in self._rows(sql, kind)]

    def table(self, name: str) -> Iterator[Any]:
        """The rows of one of the `DERIVED_TABLES`, in the order of its key."""
        return self._scan(f"SELECT * FROM {name} ORDER BY {DERIVED_TABLES[name]}")

    # Erasure

    def erasures(self) -> int:
        """How many there have been. Whatever keeps records outside the journal must drop them when this changes."""
        sql = "SELECT max(version) FROM entries WHERE subject = (SELECT key FROM subjects WHERE name = ?1)"
        return self._rows(sql, ERASURES)[0][0] or 0

    def edition(self) -> str:
        """The identity under which an index follows this journal. An erasure changes it, so the index starts again."""
        return f"{self.identity}-{count}" if (count := self.erasures()) else self.identity

    def erase(self, keys: Collection[int]) -> None:
        """Remove subjects' bodies, names, secrets and derived rows. Use it after `hold_all`, and then `rewrite`."""
        rows = [(key,) for key in keys]
        self._write("UPDATE entries SET body = ?2 WHERE subject = ?1", [(key, b"") for key in keys])
        self._write(
            "UPDATE subjects SET name = ?2, secret = ?3 WHERE key = ?1", [(k, f"{ERASED}{k}", b"") for k in keys]
        )
        self._write("DELETE FROM live WHERE subject = ?1", rows)
        # Neither table has an index for this, so each is scanned once for all that was erased.
        erased = "(SELECT position FROM entries WHERE length(body) = 0)"
        self._write(f"DELETE FROM listed WHERE position IN {erased}", [()])
        self._write(f"DELETE FROM grounds WHERE dependant IN {erased}", [()])
        sql = "INSERT INTO meta VALUES ('unscrubbed', ?1) ON CONFLICT (name) DO UPDATE SET value = ?1"
        self._write(sql, [(secrets.token_bytes(8),)])

    def erase_entries(self, key: int, versions: Iterable[int], *, live: Slots) -> None:
        """Remove the bodies of some entries of a subject that stays. `live` is what its others' effects add up to.

        Call `erase` afterwards, even with no subjects, since that removes the other derived rows.
        """
        blanked = [(key, version, b"") for version in versions]
        self._write("UPDATE entries SET body = ?3 WHERE subject = ?1 AND version = ?2", blanked)
        self._write("DELETE FROM live WHERE subject = ?1", [(key,)])
        self._write("INSERT INTO live VALUES (?1, ?2, ?3, ?4)", [(key, *place, iri) for place, iri in live.items()])

    def unscrubbed(self) -> bytes | None:
        """A mark of the latest erasure, if what it removed may still lie in some file."""
        return next((row[0] for row in self._rows("SELECT value FROM meta WHERE name = 'unscrubbed'")), None)

    def rewrite(self) -> None:
        if not self._rewrite():
            message = f"Another process is still reading {self.location.name} as it was before. Let it end."
            raise StorageFailure("busy", message)

    def scrubbed(self, mark: bytes) -> None:
        """Take the mark away, unless another erasure has replaced it."""
        with self.writing():
            self._write("DELETE FROM meta WHERE name = 'unscrubbed' AND value = ?1", [(mark,)])

    # Writing

    def append(
        self,
        read: Collection[Subject],
        drafts: Sequence[Draft],
        erasures: int | None = None,
        deadline: float = math.inf,
    ) -> None:
        """Append all the drafts, or none if a subject in `read` has moved, or the number of `erasures` has.

        `deadline` is the monotonic time by which it must hold those subjects.
        """
        with self.writing():
            written = {draft.header.subject for draft in drafts}
            unmoved = self.hold(read, written) and (erasures is None or erasures == self.erasures())
            if not unmoved or time.monotonic() > deadline:
                raise Moved(read, written)
            stream, first = self._reserve(len(drafts))
            head = self._rows("SELECT sequence, hash FROM streams WHERE stream = ?1", stream)
            (sequence, digest), placed = head[0] if head else (0, GENESIS), []
            for position, draft in enumerate(drafts, first):
                sequence += 1
                digest = draft.header.hash(stream, sequence, digest)
                placed.append((position, stream, sequence, digest, draft))
            self.insert(placed)

    def introduce(self, subjects: Iterable[Subject]) -> None:
        """Give subjects their keys and secrets, unless they have them."""
        rows = [(each.key, each.name, each.secret) for each in subjects]
        self._write("INSERT INTO subjects VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING", rows)

    def adopt(self, identity: str, last: int) -> None:
        """Become the same store as another, before taking its entries up to a position."""
        if self.last_position():
            raise BadInput("not-empty", f"The store in {self.location.name} has entries already. Name a new one.")
        self._write("UPDATE meta SET value = ?1 WHERE name = 'identity'", [(bytes.fromhex(identity),)])
        self.identity = identity

    def insert(self, placed: Sequence[Placed]) -> None:
        """Write entries where they stand, and all that is derived from them. Use it inside `writing`."""
        entries, grounds, listed, heads = [], [], [], {}
        live: dict[tuple[int, str, str], str | None] = {}
        for position, stream, sequence, digest, (header, body, effects, ground_runs) in placed:
            run, key, version, reads, *digests = header
            place = (position, stream, sequence, digest, bytes.fromhex(run), key, version, pack_versions(reads))
            entries.append((*place, *digests, b"" if body == GONE else self._compress("\n".join(body).encode())))
            heads[stream] = stream, position, sequence, digest
            grounds += [(position, bytes.fromhex(ground)) for ground in ground_runs]
            listed += [(Iri(record).kind, position, record) for record in effects.listed]
            for group, slots in effects.live.items():
                live.update({(key, group, slot): record for slot, record in slots.items()})
        write, kept = self._write, [(*slot, record) for slot, record in live.items() if record]
        write("INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)", entries)
        self._rest_on(grounds)
        write("INSERT INTO listed VALUES (?1, ?2, ?3)", listed)
        write(f"DELETE FROM live WHERE subject = ?1 AND {self._GROUP} AND {self._SLOT}", list(live))
        write("INSERT INTO live VALUES (?1, ?2, ?3, ?4)", kept)
        moved = "ON CONFLICT (stream) DO UPDATE SET position = ?2, sequence = ?3, hash = ?4"
        write(f"INSERT INTO streams VALUES (?1, ?2, ?3, ?4) {moved}", list(heads.values()))

    def _rest_on(self, grounds: Sequence[tuple[int, bytes]]) -> None:
        self._write("INSERT INTO grounds SELECT position, ?1 FROM entries WHERE run = ?2", grounds)
