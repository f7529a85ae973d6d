"""A store's time. It does not go back, so what the store has seen expire stays expired."""

import json
import os
from datetime import datetime, timedelta

from rightful.core.errors import Damaged, StorageFailure
from rightful.core.times import show_time
from rightful.journal.journal import RESTORE, Journal

TOLERANCE = timedelta(minutes=5)
"""How far the clock may be behind the store before nothing is decided."""
TRUST = "RIGHTFUL_TRUST_CLOCK"
"""Setting this variable to 1 makes the clock count, whatever time the store has reached."""
_DECISIONS = ("Judgement", "Decision", "Authorization")


def not_before(journal: Journal, now: datetime) -> datetime:
    """Return the clock's reading, or the time that the store has reached if that is later.

    Raises:
        Damaged: An entry that holds the store's time cannot be read.
    """
    if os.environ.get(TRUST) == "1":
        return now
    # The last entry may have been written after a step back. A decision never is, so the latest ones count too.
    try:
        receipts = journal.latest_receipts(_DECISIONS)
    except StorageFailure as error:
        if error.code != "damaged-entry":
            raise
        raise Damaged(error.code, f"{error} It holds the store's time. {RESTORE}", **error.fields) from error
    reached = now
    for receipt in receipts:
        received = json.loads(receipt).get("received")
        if received:
            reached = max(reached, datetime.fromisoformat(received))
    return reached


def deciding_time(journal: Journal, now: datetime) -> datetime:
    """Return the time at which to make a decision, as `not_before` does.

    Raises:
        StorageFailure: The clock is far behind the store. Nothing would age while the time was held still.
    """
    reached = not_before(journal, now)
    if reached - now > TOLERANCE:
        message = (
            f"The clock says {show_time(now)}, but the store has reached {show_time(reached)}, so nothing is decided."
            f" Set the clock right. If it is right now and was wrong then, set {TRUST}=1."
        )
        raise StorageFailure("clock-behind", message)
    return reached
