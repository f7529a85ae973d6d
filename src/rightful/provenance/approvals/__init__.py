"""Requests that wait for a person, and their signed answers.

- `answers.py`: what an approver signs.
- `tally.py`: which requests are open, for a server that asks every second.
- `fates.py`: what became of a request. Each module's own `fates.py` works that out.
- `history.py`: the list of all requests and answers, which follows the journal.
- `kinds.py`: what a module must say about its own requests, and how its `approvals.py` is found.
- `life_cycle.py`: how any request is opened, expires and is answered, and how long its answer stands.
- `requests.py`: a request in plain values.
- `service.py`: `ledger.approvals`, which lists requests and signs and submits answers.
"""
