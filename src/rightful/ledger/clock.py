"""A store's time does not go back, so what it has seen expire stays expired."""

import json
import os
from datetime import datetime, timedelta

from rightful.core.errors import Damaged, StorageFailure
from rightful.core.times import show_time
from rightful.journal.journal import RESTORE, Journal

TOLERANCE = timedelta(minutes=5)
TRUST = "RIGHTFUL_TRUST_CLOCK"
_DECISIONS = ("Judgement", "Decision", "Authorization")


def not_before(journal: Journal, now: datetime) -> datetime:
    """The clock's reading, or the time that the store has reached if that is later."""
    if os.environ.get(TRUST) == "1":
        return now
    # The last entry may have been written after a step back. A decision never is.
    try:
        latest = journal.latest(_DECISIONS)
    except StorageFailure as error:
        if error.code != "damaged-entry":
            raise
        raise Damaged(error.code, f"{error} It holds the store's time. {RESTORE}", **error.fields) from error
    times = (json.loads(entry.body.receipt).get("received") for entry in latest)
    return max([now, *map(datetime.fromisoformat, filter(None, times))])


def deciding_time(journal: Journal, now: datetime) -> datetime:
    """The same, for a decision. Nothing ages while time is held still, so a long step back is refused."""
    reached = not_before(journal, now)
    if reached - now > TOLERANCE:
        message = (
            f"The clock says {show_time(now)}, but the store has reached {show_time(reached)}, so nothing is decided."
            f" Set the clock right. If it is right now and was wrong then, set {TRUST}=1."
        )
        raise StorageFailure("clock-behind", message)
    return reached
