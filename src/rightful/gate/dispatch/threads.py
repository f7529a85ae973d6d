"""Running a function, sync or async, for a limited time. It sees the caller's context variables."""

import asyncio
import contextvars
import inspect
import threading
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import Any

from rightful.core.subprocess_runner import Deadline, TimedOut


class HandlerFailed(Exception):
    """A handler did not succeed, and may have had its effect all the same. The message holds no secret."""


class Runner:
    """Runs one handler's calls.

    Those that are async share an event loop, so that the handler can keep connections from call to call. It is the
    handler's own, so that one which blocks holds up no other.
    """

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def run(self, call: Callable[[], Any], timeout: float | None) -> Any:
        """Make a call, and await its result if that is awaitable. With no timeout, it is made in this thread.

        Raises:
            TimedOut: The time is up. What is async has been cancelled, but a plain function cannot be stopped.
        """
        deadline = Deadline(timeout)
        if timeout is None:
            result = call()
        else:
            result = _result_by(deadline, _in_new_thread(call))
        if inspect.isawaitable(result):
            return _result_by(deadline, asyncio.run_coroutine_threadsafe(_awaited(result), self._running_loop()))
        return result

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run_until_stopped, args=[self._loop], name="handler", daemon=True).start()
                weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop)
            return self._loop


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def _result_by(deadline: Deadline, future: Future[Any]) -> Any:
    # `result` would raise the same TimeoutError as a function may.
    if not wait([future], deadline.remaining()).done and (future.cancel() or not future.done()):
        raise TimedOut
    return future.result()


def _in_new_thread(call: Callable[[], Any]) -> Future[Any]:
    """Start a call in a thread that does not keep the process alive, as one of a pool would."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:
            future.set_exception(_as_failure(error))

    threading.Thread(target=contextvars.copy_context().run, args=[work], name="handler", daemon=True).start()
    return future


async def _awaited(result: Awaitable[Any]) -> Any:
    try:
        return await result
    except (SystemExit, KeyboardInterrupt, asyncio.CancelledError) as error:
        # The first two would end the event loop, and the last would never wake whoever waits.
        raise _as_failure(error) from error


def _as_failure(error: BaseException) -> HandlerFailed:
    return HandlerFailed(f"It raised {type(error).__name__}.")
