"""What another version of a purpose would have done with the same history. Nothing here writes to the user's store.

- `comparison.py` is the service, and the place to start. It uses the next five files in their order.
- `history.py` reads a store's history, as the steps that `steps.py` defines.
- `substitution.py` puts the other version into that history.
- `dry_run.py` runs the steps in a scratch journal.
- `counterparts.py` finds there the record or the request that a step was about in the real store.
- `actions.py` reads the actions of each journal, to be compared.
- `loads.py` reads and runs the steps of loads.
- `baselines.py` freezes a history and its actions in a file, whose format is in `baseline_file.py`.
- `decisions/` holds the actions against a table of another system's decisions, which a baseline can freeze instead.
"""
