"""Erasing old conversations on a schedule, as `rightful serve --erase-older-than` does."""

import threading
from dataclasses import dataclass
from datetime import timedelta

from rightful.core.display import counted
from rightful.core.errors import RightfulError
from rightful.core.paths import File
from rightful.core.times import show_duration
from rightful.gate.retention.service import checked_duration, erase_older_than
from rightful.ledger.erasure.command import ROLE
from rightful.ledger.session import Session, user
from rightful.runtime.repeating import LOG, Repeater

_AFTER_A_FAILURE = timedelta(minutes=10)


@dataclass(frozen=True)
class RetentionSchedule:
    """What a server erases by itself, and how often.

    Attributes:
        older_than: For how long a conversation must have been idle, such as `90d`.
        every: The time between two runs. The first is when the server starts.
        with_unconfirmed: Whether to erase attempts whose outcome is unconfirmed too.
        by: Who signs, enrolled in the role `eraser`. By default, the user who runs the server.
        key: The file of their private key, if it is not among that user's keys.
    """

    older_than: timedelta | str
    every: timedelta | str = "24h"
    with_unconfirmed: bool = False
    by: str | None = None
    key: File | None = None


class RetentionJob:
    """Keeps a schedule on a thread of its own. It logs counts and never names, since a log is not erased.

    Raises:
        BadInput: A duration is not valid, or the signer lacks the role or their key.
    """

    def __init__(self, session: Session, schedule: RetentionSchedule) -> None:
        self._session = session
        self._schedule = schedule
        self._age = checked_duration("age", schedule.older_than)
        self._interval = checked_duration("interval", schedule.every)
        self._signer = user(schedule.by)
        session.signing_key(self._signer, ROLE, schedule.key)  # A failure comes now, and not at the first run.
        self._stopping = threading.Event()
        self._thread = Repeater("Erasing old conversations", self.step, stopping=self._stopping)

    def start(self) -> None:
        """Say what will be erased, and begin."""
        unconfirmed = "go too" if self._schedule.with_unconfirmed else "keep their conversations"
        LOG.warning(
            "Retention is on. Now and every %s, %s erases for good the conversations, recorded transcripts and calls "
            "that have been idle for %s. Unconfirmed attempts %s.",
            show_duration(self._interval),
            self._signer,
            show_duration(self._age),
            unconfirmed,
        )
        self._thread.start()

    def stop(self) -> None:
        """Let the batch that has begun commit, and end the thread."""
        self._stopping.set()
        self._thread.join()

    def step(self) -> float:
        """Erase what is old enough, and return the seconds until the next run."""
        try:
            retention = erase_older_than(
                self._session,
                self._age,
                confirm=True,
                with_unconfirmed=self._schedule.with_unconfirmed,
                by=self._signer,
                key=self._schedule.key,
                stopping=self._stopping,
            )
        except RightfulError as error:
            # A run reads the whole store, so it is not tried again at once.
            delay = min(self._interval, _AFTER_A_FAILURE)
            LOG.error("Retention failed, and will be tried again in %s. %s", show_duration(delay), error)
            return delay.total_seconds()
        if retention.erasures:
            LOG.info(
                "Retention erased %s, %s, and %s in no conversation.",
                counted(len(retention.conversations), "conversation"),
                counted(len(retention.transcripts), "transcript"),
                counted(retention.calls, "call"),
            )
        if retention.kept:
            command = f"rightful erase --older-than {show_duration(self._age).replace(' ', '')}"
            LOG.warning("Retention kept %d that are old enough. `%s` says why.", len(retention.kept), command)
        return min(self._interval.total_seconds(), threading.TIMEOUT_MAX)
