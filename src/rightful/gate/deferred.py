"""Ending a guarded call whose function has returned before its work is done: with a future, or with a stream.

Each is replaced by one of its own kind, which writes the outcome when the work ends. One that is abandoned writes
none, so its call stays in progress.
"""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import aclosing, closing
from types import AsyncGeneratorType, GeneratorType
from typing import TYPE_CHECKING, Any

from rightful.gate.attempts import Attempt, record_error, record_result, running
from rightful.gate.verdicts import Stopped

if TYPE_CHECKING:
    from rightful.gate.service import Gate


def is_deferred(result: Any) -> bool:
    """Say whether a result stands for work that is still to be done."""
    return isinstance(result, Future | GeneratorType | AsyncGeneratorType) or inspect.isawaitable(result)


def ending_later(gate: "Gate", attempt: Attempt, result: Any) -> Any:
    """Give what the caller gets in place of a deferred result."""
    if isinstance(result, Future):
        return _after_future(gate, attempt, result)
    if isinstance(result, GeneratorType):
        return _after_stream(gate, attempt, result)
    if isinstance(result, AsyncGeneratorType):
        return _after_async_stream(gate, attempt, result)
    ending = run_async(gate, attempt, lambda: result)
    if asyncio.isfuture(result):
        # It runs whether or not anybody awaits it, and so must its ending.
        return result.get_loop().create_task(ending)
    return ending


async def run_async(gate: "Gate", attempt: Attempt, start: Callable[[], Awaitable[Any]]) -> Any:
    """Await a call's work and write its outcome, with the waits for the store off the event loop."""
    try:
        with running(attempt):
            result = await start()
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


def _after_stream(gate: "Gate", attempt: Attempt, stream: "GeneratorType[Any, Any, Any]") -> Iterator[Any]:
    """The result is the list of the items. If it must pass `show`, none is handed on before it has."""
    items = []
    try:
        with closing(stream):
            for item in stream:
                items.append(item)
                if not attempt.verdict.screened:
                    yield item
    except Exception as error:
        record_error(gate, attempt, error)
        raise
    record_result(gate, attempt, items)
    if attempt.verdict.screened:
        yield from items


async def _after_async_stream(
    gate: "Gate", attempt: Attempt, stream: "AsyncGeneratorType[Any, Any]"
) -> AsyncIterator[Any]:
    """Do as `_after_stream` does."""
    items = []
    try:
        async with aclosing(stream):
            async for item in stream:
                items.append(item)
                if not attempt.verdict.screened:
                    yield item
    except Exception as error:
        await asyncio.to_thread(record_error, gate, attempt, error)
        raise
    await asyncio.to_thread(record_result, gate, attempt, items)
    if attempt.verdict.screened:
        for item in items:
            yield item
