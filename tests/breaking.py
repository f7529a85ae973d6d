"""Ways in which one entry of a test's own store is damaged, behind the back of any ledger that has it open."""

from contextlib import closing

import apsw
import psycopg

from rightful import Ledger

DAMAGES = ("unreadable", "altered", "missing", "blanked")


def _execute(ledger, sql, *values):
    if url := ledger.location.url:
        with closing(psycopg.connect(url, autocommit=True, options="-c search_path=rightful")) as db:
            db.execute("ALTER TABLE entries DISABLE TRIGGER USER")
            db.execute(sql.replace("?", "%s"), values)
        return
    with closing(apsw.Connection(str(ledger.folder / "journal.sqlite"))) as db:
        db.execute("DROP TRIGGER IF EXISTS entries_no_update; DROP TRIGGER IF EXISTS entries_no_delete")
        db.execute(sql, values)


def damage(ledger, record, how):
    """Damage the entry that holds a record, and give the start of its run, by which messages name it."""
    journal = ledger.session.journal()
    entry = journal.entry(record.iri.transaction)
    if how == "missing":
        _execute(ledger, "DELETE FROM entries WHERE position = ?", entry.position)
    else:
        # An altered entry still decompresses, and all its records still parse.
        altered = entry.body._replace(turtle=entry.body.turtle.replace(" .\n", ';prov:value "changed" .\n', 1))
        bodies = {"unreadable": b"not zstd", "altered": journal.engine.packer.pack(altered), "blanked": b""}
        _execute(ledger, "UPDATE entries SET body = ? WHERE position = ?", bodies[how], entry.position)
    return record.iri.transaction[:10]


def overwrite_on_disk(ledger, record):
    """Zero part of an entry in SQLite's file, as a failing disk would, while the ledger has the page in memory."""
    journal = ledger.session.journal()
    _execute(ledger, "PRAGMA wal_checkpoint(TRUNCATE)")
    ((body,),) = journal.engine.rows("SELECT body FROM entries WHERE run = ?1", bytes.fromhex(record.iri.transaction))
    piece = body[len(body) // 3 :][:40]
    with (ledger.folder / "journal.sqlite").open("r+b") as file:
        data = file.read()
        assert piece in data
        file.seek(0)
        file.write(data.replace(piece, bytes(len(piece))))
    return record.iri.transaction[:10]


def reopened(ledger):
    """The same store as a new process finds it, with nothing cached."""
    return Ledger(ledger.location.url or ledger.folder)
