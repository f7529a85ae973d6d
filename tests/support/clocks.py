"""A store whose clock a test sets, in minutes from T0."""

from rightful import Ledger
from support import T0, minute, records


class Clocked:
    def __init__(self, store, purpose=None):
        self.now = T0
        self.purpose = purpose
        self.ledger = Ledger(store, clock=lambda: self.now)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.ledger.close()

    def run(self, rows, at=100_000, **options):
        self.now = minute(at)
        return self.ledger.run(self.purpose, rows, **{"entity": "a"} | options)

    def tick(self, at, purpose=None):
        self.now = minute(at)
        return self.ledger.tick(purpose)

    def events(self, *names):
        """The minute of each event of some types, in the order of commit."""
        return [minutes(event.time) for event in records(self.ledger, "Event") if event.name in names]

    def actions(self):
        return [(action.name, minutes(action.generated_at_time)) for action in self.ledger.actions()]


def minutes(time):
    return (time - T0).total_seconds() / 60
