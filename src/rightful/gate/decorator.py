"""`Gate.guard`: a Python function behind the gate.

The function runs only once its attempt is committed. After that the caller gets its result or its error, whatever
becomes of the record, unless the policy's `show` keeps the result from it.
"""

import asyncio
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput
from rightful.gate.attempts import Attempt, record_error, record_result, running
from rightful.gate.deferred import ending_later, is_deferred, run_async
from rightful.gate.definitions import definition_of
from rightful.gate.paths import Site
from rightful.gate.schemas.signatures import Signature
from rightful.gate.verdicts import Stopped
from rightful.ledger.session import Session

if TYPE_CHECKING:
    from rightful.gate.service import Gate

_DECISION: ContextVar[str | None] = ContextVar("decision", default=None)


@contextmanager
def carrying_out(decision: str) -> Iterator[None]:
    """Name the decision of the memory that guarded calls carry out, in this thread or task."""
    token = _DECISION.set(decision)
    try:
        yield
    finally:
        _DECISION.reset(token)


def guard(function: Callable[..., Any], *, gate: "Gate", session: Session, signature: Signature) -> Callable[..., Any]:
    """Wrap a function, so that each of its calls is put to a gate. The wrapper is async if the function is."""
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise BadInput("generator", f"{function.__name__} would run after its call had ended. Return a list.")
    tool = _GuardedTool(function, gate=gate, session=session, signature=signature)

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        return tool.call(args, kwargs)

    @functools.wraps(function)
    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        return await tool.call_async(args, kwargs)

    return guarded_async if inspect.iscoroutinefunction(function) else guarded


class _GuardedTool:
    """One function, and the gate in front of it."""

    def __init__(self, function: Callable[..., Any], *, gate: "Gate", session: Session, signature: Signature) -> None:
        self._function = function
        self._gate = gate
        self._session = session
        self._signature = signature
        self._definition = definition_of(function)

    def call(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """Judge a call, run it, and write its outcome."""
        attempt = self._permit(args, kwargs)
        try:
            with running(attempt):
                result = self._function(*args, **kwargs)
        except Exception as error:
            record_error(self._gate, attempt, error)
            raise
        if is_deferred(result):
            return ending_later(self._gate, attempt, result)
        record_result(self._gate, attempt, result)
        return result

    async def call_async(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """Do as `call` does, and keep the waits for the store off the event loop."""
        attempt = await asyncio.to_thread(self._permit, args, kwargs)
        return await run_async(self._gate, attempt, lambda: self._function(*args, **kwargs))

    def _permit(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Attempt:
        """Commit a verdict, and raise `Stopped` unless the call may run."""
        arguments, objection = self._signature.read(args, kwargs)
        verdict = self._gate.decide(
            self._signature.tool,
            arguments,
            definition=self._definition,
            decision=_DECISION.get(),
            site=Site(barred=objection),
        )
        if not verdict.attempt:
            raise Stopped(verdict.outcome, str(verdict), verdict=verdict)
        return Attempt(verdict.attempt, verdict, self._session)
