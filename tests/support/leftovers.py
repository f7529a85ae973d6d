"""Searching every byte of a store for what should be gone."""

from contextlib import suppress

import psycopg


def holding(ledger, request, *values):
    """The files and the decompressed entries that hold any of these."""
    files = [path for path in ledger.folder.rglob("*") if path.is_file()]
    if ledger.location.url:
        with psycopg.connect(ledger.location.url, autocommit=True) as db:
            db.execute("CHECKPOINT")
            (oid,) = db.execute("SELECT oid FROM pg_database WHERE datname = current_database()").fetchone()
        files += (request.getfixturevalue("postgres").folder / f"data/base/{oid}").iterdir()
    contents = {}
    for path in files:
        with suppress(FileNotFoundError):  # The index merges its files as it goes.
            contents[path] = path.read_bytes()
    contents |= {entry.position: "".join(entry.body).encode() for entry in ledger.session.journal().entries()}
    return [name for name, data in contents.items() if any(value in data for value in values)]
