"""Ingestion: taking rows into the store, as the command `run` does.

A row passes through the files in this order:

- `inputs.py` reads the rows of a file, a stream or some mappings.
- `batches.py` has `Ingestion`, which has each row perceived and gathers the rows into batches.
- `repeated_hours.py` holds back the rows in the hour that clocks repeat, until their order places them.
- `row_ids.py` derives an id for a row, by which the store knows it when it comes again.
- `intake.py` finds each row's entity, makes its command, and commits a batch.
- `lookalikes.py` finds a known name from which a new one differs only by case, width or punctuation.
- `rematching.py` knows a row again after a new load has given it another entity.
- `summary.py` counts what became of the rows.
"""
