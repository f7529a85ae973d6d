"""Running live: firing timers, carrying out actions and following files, until told to stop.

It decides nothing, and keeps nothing that a kill could lose. The store says what is due and what has been tried.

    service.py     `Runtime`, which `serve` and `run --follow` share
    repeating.py   Doing one job again and again, through its errors
    timers.py      The job that fires what is due by the clock
    actions.py     The job that hands actions to their handlers' threads
    notifications/ The job that tells a webhook or a callback of each request that waits
    following.py   The job that ingests a growing file
    retention.py   The job that erases old conversations on a schedule
    status.py      `Ledger.status`: the store's size, and the work that waits in it
"""
