"""Small stores, and damage to them: each column, each row, single bits, and whole histories forged."""

import random
import shutil
from collections import Counter
from contextlib import closing, contextmanager
from itertools import count

import apsw
import psycopg

from rightful import Ledger, RightfulError
from rightful.graph import turtle
from rightful.journal.entries import GENESIS, Draft, Placed
from rightful.ledger.withdrawals import resting_on
from support import ACT, purpose, readings

TABLES = ("entries", "subjects", "meta", "live", "grounds", "listed", "streams")
ACTING = purpose(actions={"go": ACT})


def fill(store):
    """Fill a store. In PostgreSQL it has two streams."""
    with Ledger(store) as first, Ledger(store) as second:
        for n in (1, 2):
            first.run(ACTING, readings(*range(1, n + 1)), entity="e")
            with first.session.journal().reading():  # This keeps one connection busy, so the other writer has another.
                second.run(ACTING, readings(*range(7, n + 7)), entity="f")
        first.retract(first.actions()[0].iri.transaction + "/Evidence1", "A loose wire")
        first.register("one")
        with first.session.journal().reading():
            second.register("two")
    return store


def answers(ledger):
    """All that the journal can be asked, through each of its tables and indexes."""
    journal = ledger.session.journal()
    entries = list(journal.entries())
    subjects = journal.subjects("")
    groups = {(e.header.subject, group) for e in entries for group in e.body.read_effects().live}
    return (
        [(e.stream, e.sequence, e.hash, e.header, e.body) for e in entries],
        [(journal.entry(e.header.transaction) == e, journal.entry_by_version(*e.header[1:3]) == e) for e in entries],
        [journal.entry_by_command(e.header.command_key) == e for e in entries if e.header.command_key],
        [journal.subject(each.name) for each in subjects],
        [journal.state(*group) for group in sorted(groups)],
        journal.state_everywhere("all/withdrawals"),
        [(str(ledger.why(each.iri)), [*resting_on(journal, each["alg:purpose"])]) for each in ledger.actions()],
        journal.cut(),
    )


class Victim:
    """A store of which each `damaged` gives a fresh copy, with its guards off."""

    def __init__(self, store, folder, postgres=None):
        self.store, self.folder, self.postgres, self._names = str(store), folder, postgres, count()
        self.anchor = folder / "anchor.json"
        with Ledger(store) as ledger:
            ledger.anchor(self.anchor)
            self.answers, self.entries = answers(ledger), list(ledger.session.journal().entries())

    def connect(self, store):
        if self.postgres:
            return closing(psycopg.connect(store, autocommit=True, options="-c search_path=rightful"))
        return closing(apsw.Connection(f"{store}/journal.sqlite"))

    def empty(self):
        return self.postgres.database() if self.postgres else self.folder / f"copy{next(self._names)}"

    @contextmanager
    def damaged(self, sql=""):
        if not self.postgres:
            copy = shutil.copytree(self.store, self.empty())
            with self.connect(copy) as db:
                triggers = db.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'").fetchall()
                db.execute("PRAGMA synchronous = OFF;" + "".join(f"DROP TRIGGER {name};" for (name,) in triggers) + sql)
            yield copy
            shutil.rmtree(copy)
            return
        with self.connect(self.store) as db:
            db.execute("CREATE SCHEMA IF NOT EXISTS kept; ALTER TABLE entries DISABLE TRIGGER USER")
            db.execute("".join(f"CREATE TABLE IF NOT EXISTS kept.{t} AS TABLE {t};" for t in TABLES))
            db.execute(sql)
            try:
                yield self.store
            finally:
                restore = "DROP TABLE {0}; CREATE TABLE {0} AS TABLE kept.{0};" if "ALTER" in sql else None
                restore = restore or "DELETE FROM {0}; INSERT INTO {0} TABLE kept.{0};"
                db.execute("".join(restore.format(table) for table in TABLES))

    def judge(self, store):
        """How damage ends. What passes `verify` must leave every answer as it was."""
        try:
            with Ledger(store) as ledger:
                audit = ledger.verify()
                if audit.ok:
                    assert answers(ledger) == self.answers
        except RightfulError as error:
            assert error.code in ("damaged-store", "storage", "newer-format", "no-store"), error
            return "refused", None
        return "harmless" if audit.ok else "found", audit

    def changes(self):
        """SQL for each damage to one row, with the position that `verify` must name if the row is an entry."""
        with self.connect(self.store) as db:
            for table in TABLES:
                cursor = db.execute(f"SELECT * FROM {table} ORDER BY 1")
                columns, rows = [each[0] for each in cursor.description], cursor.fetchall()
                row, other = rows[len(rows) // 2], rows[len(rows) // 2 - 1]
                where = " AND ".join(f"{c} = {self.literal(v)}" for c, v in zip(columns[:3], row, strict=False))
                position = row[0] if table == "entries" else None
                for column, value, neighbour in zip(columns, row, other, strict=True):
                    named = None if column == "position" else position
                    for new in (each for each in [*variants(value), neighbour, None] if repr(each) != repr(value)):
                        yield self.loosened(table, column, value, new, where), named
                yield f"DELETE FROM {table} WHERE {where}", None
                yield f"DELETE FROM {table}", None
                for first in (-1, 0, 10**6) if type(row[0]) is int else ("added",):
                    added = [first, *(variants(each)[0] for each in row[1:])]
                    yield f"INSERT INTO {table} VALUES ({', '.join(map(self.literal, added))})", None

    def loosened(self, table, column, old, new, where):
        """PostgreSQL takes a value of another type only once the column has it, and then in every row."""
        update = f"UPDATE {table} SET {column} = {self.literal(new)} WHERE {where}"
        if not self.postgres or type(new) is type(old) or old is None:
            return update
        if new is None:
            return f"ALTER TABLE {table} ALTER {column} DROP NOT NULL; {update}"
        kind = {int: "bigint", float: "float8", str: "text", bytes: "bytea"}[type(new)]
        return f"ALTER TABLE {table} ALTER {column} TYPE {kind} USING {column}::text::{kind}"

    def literal(self, value):
        if isinstance(value, bytes):
            return f"'\\x{value.hex()}'::bytea" if self.postgres else f"x'{value.hex()}'"
        return "NULL" if value is None else "'" + value.replace("'", "''") + "'" if type(value) is str else str(value)

    def try_changes(self, changes):
        ends = Counter()
        for sql, position in changes:
            try:
                with self.damaged(sql) as store:
                    end, audit = self.judge(store)
            except (apsw.ConstraintError, apsw.MismatchError, psycopg.Error):
                continue  # The engine refused the damage itself.
            except Exception as error:
                error.add_note(sql[:300])
                raise
            if end == "found" and position and " TYPE " not in sql:
                assert audit.findings[0].position == position, (sql[:300], audit)
            ends[end] += 1
        return ends

    def try_flips(self, seeds):
        """Most of a small file is empty, so the bits are chosen among bytes that are not zero."""
        ends, data = Counter(), (self.folder / self.store / "journal.sqlite").read_bytes()
        used = [n for n, byte in enumerate(data) if byte]
        for seed in seeds:
            chance, flipped, copy = random.Random(seed), bytearray(data), self.empty()
            at = chance.choice(used) if seed % 2 else chance.randrange(0, len(data), 8192) + chance.randrange(24)
            flipped[at] ^= 1 << chance.randrange(8)
            copy.mkdir(mode=0o700)
            (copy / "journal.sqlite").write_bytes(flipped)
            try:
                ends[self.judge(copy)[0]] += 1
            except Exception as error:
                error.add_note(f"byte {at}: {data[max(0, at - 20) : at + 20]}")
                raise
            shutil.rmtree(copy)
        return ends

    def forged(self, entries):
        """A store with these entries, in this order, and with every digest, hash and derived row to match."""
        store, heads, placed = self.empty(), {}, []
        with Ledger(self.store) as source, Ledger(store) as target:
            real, journal = source.session.journal(), target.session.journal(create=True)
            for position, entry in zip([each.position for each in self.entries], entries, strict=False):
                command, result = entry.body.digests(real.subject_by_key(entry.header.subject))
                header = entry.header._replace(command_digest=command, result_digest=result)
                sequence, digest = heads.get(entry.stream, (0, GENESIS))
                heads[entry.stream] = sequence + 1, header.hash(entry.stream, sequence + 1, digest)
                draft = Draft(
                    header, entry.body, entry.body.read_effects(), turtle.ground_transactions(entry.body.turtle)
                )
                placed.append(Placed(position, entry.stream, *heads[entry.stream], draft))
            with journal.writing():
                journal.adopt(real.identity, real.last_position())
                journal.introduce(real.subject_by_key(key) for (key,) in real.engine.rows("SELECT key FROM subjects"))
                journal.insert(placed)
        return store


def variants(value):
    """Other values: first those of the same type."""
    if isinstance(value, int):
        return [value + 1, 0, -value - 1, 2**63 - 1, value + 0.5, "x", b"x"]
    if isinstance(value, str):
        return [value + "x", "", value.upper(), value.encode(), 7]
    value = value or b"0123456789abcdef"
    return [value[:-1] + bytes([value[-1] ^ 1]), value[:-1], value + b"\0", b"", value.hex(), 7]


def victims(folder, postgres):
    """SQLite with one stream, and each engine with two."""
    for name in ("one", "several", "postgresql"):
        (folder / name).mkdir()
    database = fill(postgres.database())
    with Ledger(database) as ledger:
        ledger.copy(folder / "several/store")
    return {
        "one": Victim(fill(folder / "one/store"), folder / "one"),
        "several": Victim(folder / "several/store", folder / "several"),
        "postgresql": Victim(database, folder / "postgresql", postgres),
    }
