"""Running a tool that the gate has allowed, and writing what came of it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from rightful.gate.attempts import Attempt, record_error, record_result, running
from rightful.gate.envelopes import ERROR_REPLY
from rightful.gate.service import Gate
from rightful.gate.verdicts import withheld

Result = TypeVar("Result")
Pauses: TypeAlias = tuple[type[Exception], ...]
"""The exceptions by which a framework's tool pauses its run. They always pass."""
UNFINISHED = object()
"""Stands for the result of a call that goes on in the background. No outcome is written, so it stays in progress."""


def _as_it_is(result: Any) -> Any:
    return result


@dataclass(frozen=True)
class Permit:
    """Leave to run one call, once."""

    gate: Gate
    attempt: Attempt
    conversation: str | None

    @property
    def is_screened(self) -> bool:
        """Whether the policy's `show` applies, so that the model may have only what the gate has read."""
        return self.attempt.verdict.screened

    def run(self, work: Callable[[], Result], *, read: Callable[[Result], Any] = _as_it_is, pauses: Pauses) -> Result:
        """Run the tool in its conversation, and write the outcome.

        Args:
            work: Calls the tool.
            read: Takes the tool's own result out of the framework's. It may also give `ERROR_REPLY` or `UNFINISHED`.
            pauses: The exceptions that are no failure to keep from the model.

        Raises:
            Stopped: The result or the error is kept from the model.
        """
        try:
            with self._running():
                result = work()
                value = read(result)
        except Exception as error:
            self._end_with_error(error, pauses)
            raise
        self._end_with_result(value)
        return result

    async def run_async(
        self, work: Callable[[], Awaitable[Result]], *, read: Callable[[Result], Any] = _as_it_is, pauses: Pauses
    ) -> Result:
        """Do as `run` does, and keep the waits for the store off the event loop."""
        try:
            with self._running():
                result = await work()
                value = read(result)
        except Exception as error:
            await asyncio.to_thread(self._end_with_error, error, pauses)
            raise
        await asyncio.to_thread(self._end_with_result, value)
        return result

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self.gate.current_conversation.entered(self.conversation), running(self.attempt):
            yield

    def _end_with_result(self, value: Any) -> None:
        if value is not UNFINISHED:
            record_result(self.gate, self.attempt, value)
        if self.is_screened and (value is ERROR_REPLY or value is UNFINISHED):
            raise withheld(self.attempt.verdict)

    def _end_with_error(self, error: Exception, pauses: Pauses) -> None:
        record_error(self.gate, self.attempt, error)
        if self.is_screened and not isinstance(error, pauses):
            # `show` does not read an error, whose words may tell the model as much as a result.
            logging.getLogger("rightful.gate").error("%s failed.", self.attempt.verdict.tool, exc_info=error)
            raise withheld(self.attempt.verdict) from None
