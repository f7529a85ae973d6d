"""Ending a guarded call whose function has returned before its work is done: with a future, or with a stream.

Each is replaced by one of its own kind, which writes the outcome when the work ends. One that is abandoned writes
none, so its call stays in progress.
"""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from io import IOBase
from types import AsyncGeneratorType
from typing import TYPE_CHECKING, Any

from rightful.gate.attempts import Attempt, record_error, record_result, running
from rightful.gate.streams import watched
from rightful.gate.verdicts import Stopped

if TYPE_CHECKING:
    from rightful.gate.service import Gate


def is_deferred(result: Any) -> bool:
    """Say whether a result stands for work that is still to be done."""
    # An open file is an iterator too, but the work of opening it is done.
    is_stream = isinstance(result, Iterator | AsyncIterator) and not isinstance(result, IOBase)
    return is_stream or isinstance(result, Future) or inspect.isawaitable(result)


def ending_later(gate: "Gate", attempt: Attempt, result: Any) -> Any:
    """Give what the caller gets in place of a deferred result."""
    if isinstance(result, Future):
        return _after_future(gate, attempt, result)
    if not inspect.isawaitable(result):
        return watched(gate, attempt, result)
    ending = run_async(gate, attempt, lambda: result)
    if asyncio.isfuture(result):
        # It runs whether or not anybody awaits it, and so must its ending.
        return result.get_loop().create_task(ending)
    return ending


async def run_async(gate: "Gate", attempt: Attempt, start: Callable[[], Any]) -> Any:
    """Await a call's work and write its outcome, with the waits for the store off the event loop."""
    try:
        with running(attempt):
            result = start()
            if not isinstance(result, AsyncGeneratorType):
                result = await result
    except Exception as error:
        await asyncio.to_thread(record_error, gate, attempt, error)
        raise
    if is_deferred(result):
        return ending_later(gate, attempt, result)
    await asyncio.to_thread(record_result, gate, attempt, result)
    return result


def _after_future(gate: "Gate", attempt: Attempt, work: "Future[Any]") -> "Future[Any]":
    ended: Future[Any] = Future()
    # The caller cannot cancel it, since that would not stop the work.
    ended.set_running_or_notify_cancel()

    def end(_: object) -> None:
        try:
            result = work.result()
        except BaseException as error:
            if isinstance(error, Exception):
                record_error(gate, attempt, error)
            ended.set_exception(error)
            return
        try:
            record_result(gate, attempt, result)
        except Stopped as withheld:
            ended.set_exception(withheld)
        else:
            ended.set_result(result)

    work.add_done_callback(end)
    return ended
