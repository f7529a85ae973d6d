"""Storage: hash-chained entries, and the tables derived from them. It decides nothing.

Start with `entries.py`, for what a journal holds, and `journal.py`, for what can be asked of one.

- `location.py` says where a store is, and `opening.py` opens the journal there. `scratch.py` makes one to throw away.
- `insertion.py` turns entries into rows, `packing.py` compresses their bodies, and `meta.py` reads a store's format.
- `subject_names.py` seeks among the names of subjects.
- `notes.py` keeps small values that are no part of the record, by which processes share work.
- `inspection.py` checks the tables themselves, for `verify`.
- `engine.py` is what a journal needs of a database. All SQL that differs between databases is in an engine.
- `sqlite.py` is the engine for a folder. Under it are `sqlite_connection.py`, `sqlite_locks.py` and `byte_locks.py`.
  `sqlite_tables.py` has what it shares with the engine in memory.
- `postgres.py` is the engine for PostgreSQL, and `postgres_pool.py` lends it connections.
- `waiting.py` says how long a lock is waited for, and `files.py` makes files that are whole or absent.
"""
