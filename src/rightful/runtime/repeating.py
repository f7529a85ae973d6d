"""Doing one job again and again on a thread of its own. An error is logged, and the job goes on."""

import contextvars
import logging
import threading
import time
from collections.abc import Callable

from rightful.core.errors import RightfulError

LOG = logging.getLogger("rightful.runtime")
POLL_SECONDS = 0.05
"""How often a job looks for what other processes have written."""
_SECONDS_AFTER_ERROR = 1.0
_SECONDS_BETWEEN_REPEATS = 60.0


class ErrorLog:
    """Logs errors, but one that keeps coming only once a minute."""

    def __init__(self) -> None:
        self._last_message = ""
        self._quiet_until = 0.0

    def report(self, what_failed: str, error: BaseException) -> None:
        """Log an error after a sentence. One that is not ours comes with its traceback."""
        message = f"{what_failed} {error}"
        if message == self._last_message and time.monotonic() < self._quiet_until:
            return
        self._last_message = message
        self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_REPEATS
        LOG.error("%s", message, exc_info=None if isinstance(error, RightfulError) else error)


class Repeater:
    """A thread that repeats a step. The step sees the context variables of whoever starts it.

    Args:
        name: What the step does, as the start of a sentence.
        step: Does what there is to do, and returns the seconds after which to call it again.
        stopping: Ends the thread, once it is set and the thread is woken.
    """

    def __init__(self, name: str, step: Callable[[], float], *, stopping: threading.Event) -> None:
        self._name = name
        self._step = step
        self._stopping = stopping
        self._woken = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=[self._repeat], name=self._name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Have the next step taken now."""
        self._woken.set()

    def join(self) -> None:
        """Wait for the thread to end."""
        self.wake()
        if self._thread:
            self._thread.join()

    def _repeat(self) -> None:
        errors = ErrorLog()
        while not self._stopping.is_set():
            try:
                self._woken.wait(self._step())
                self._woken.clear()
            except Exception as error:
                errors.report(f"{self._name} failed, and will be tried again.", error)
                self._stopping.wait(_SECONDS_AFTER_ERROR)
