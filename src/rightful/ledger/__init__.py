"""The one write path: load, decide, validate, append. Every module's commands go through it.

To follow a command, read these in order:

- `session.py`: a store as one process has it open. `dry_run.py` opens one on a journal that is thrown away.
- `command.py`: what is asked, and how a module declares a kind of command.
- `writer.py`: the write path itself. `handlers.py` finds the function that decides a command, and `revisions.py` says
  which revision of its logic that is.
- `transaction.py`: all that such a function can do.
- `view.py`: what it sees. Under that are `cache.py` and `checked_entries.py`, and `implied.py` for the records that
  an entry leaves out.

What handlers and services share:

- `signing.py` checks who signed a command, and `keys/` keeps the private keys.
- `clock.py` keeps a store's time from going back, and `reasons.py` checks the reasons that people give.
- `cones.py` follows a record's grounds, `order.py` sorts records as they were minted, `ids.py` finds a record by the
  id that a person typed, and `batches.py` reads many entries.
- `following.py` keeps what a process remembers of the journal up to date, and drops it when anything is erased.
- `withdrawals.py` records that nothing may rest on a record any more.
- `loads/` keeps the graphs and the shapes that users bring.
- `declarations/` reads the files that users write. `records.py` has the core's classes of record.

Looking after a store:

- `integrity/` verifies, replays and anchors it, `copying.py` backs it up, and `erasure/` removes content for good.
- `index/` and `rdf/` answer queries on it, and `derived.py` adds what follows from an entry to what they see.
- `gitignore.py` keeps it out of git.
"""
