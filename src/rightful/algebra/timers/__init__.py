"""Timers: schedules, silence, and looking again at a decision that waits. Each firing is a recorded command.

A timer is part of a case's state. It fires before the first later event of its case, or when `tick` finds it due.

- `calendar.py` works out when a type of event is next due, and `checks.py` refuses one that could not run.
- `pending.py` keeps a case's timers in its slots, which are also the store's index of due times.
- `arming.py` sets them after each event, and `waiting.py` finds when a decision can next come out differently.
- `due.py` makes the commands that fire them, in order, and `firing.py` decides those commands.
- `renewal.py` makes a silence due again, when its action has expired untried.
- `service.py` fires them by the session's clock.
"""
