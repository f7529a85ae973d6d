"""How long a call waits for another writer, on either engine, and what it says when it gives up."""

import os
import time
from collections.abc import Callable

from rightful.core.errors import BadInput, StorageFailure

TIMEOUT_VARIABLE = "RIGHTFUL_LOCK_TIMEOUT"
DEFAULT_TIMEOUT = 15.0
"""Less than the hook's own deadline, so that the hook too can say what holds the lock."""
_MAX_TIMEOUT = 86_400
_FIRST_PAUSE = 0.0005
LONGEST_PAUSE = 0.01
"""The most seconds between two attempts of `wait_until`."""


def lock_timeout() -> float:
    """Return the seconds for which a call may wait for one lock."""
    text = os.environ.get(TIMEOUT_VARIABLE)
    if not text:
        return DEFAULT_TIMEOUT
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _MAX_TIMEOUT:
        message = f"{TIMEOUT_VARIABLE} is a number of seconds, above 0 and up to {_MAX_TIMEOUT}, and not {text!r}."
        raise BadInput("bad-timeout", message)
    return seconds


def wait_until(attempt: Callable[[], bool], seconds: float) -> bool:
    """Repeat an attempt until it succeeds or the time is up, and say whether it succeeded."""
    deadline = time.monotonic() + seconds
    pause = _FIRST_PAUSE
    while not attempt():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
        pause = min(pause + _FIRST_PAUSE, LONGEST_PAUSE)
    return True


def locked(store: str, holder: str) -> StorageFailure:
    """Return the error for a wait that ran out. `holder` says what holds the lock, as in "process 4711"."""
    message = (
        f"Gave up on the store in {store} after {lock_timeout():g} s, and wrote nothing. It is locked by {holder}. "
        f"Resume or end that, or allow more seconds with {TIMEOUT_VARIABLE}."
    )
    return StorageFailure("locked", message, holder=holder)
