"""The decorator: a Python function behind the gate."""

import functools
import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar, cast, overload

from rightful.core.errors import BadInput, Stopped
from rightful.core.redaction import redacted_text
from rightful.gate.definitions import definition_of
from rightful.gate.effects import checked_provider_id, keeps_result
from rightful.gate.gating import Gating
from rightful.gate.values import as_json
from rightful.gate.verdicts import Verdict

P = ParamSpec("P")
R = TypeVar("R")
_DECISION: ContextVar[str | None] = ContextVar("decision", default=None)
_ATTEMPT: ContextVar["Attempt | None"] = ContextVar("attempt", default=None)
LOG = logging.getLogger("rightful.gate")


@dataclass
class Attempt:
    """A call that is running. Its `id` is committed already, and can be sent to the provider as a reference."""

    id: str
    verdict: Verdict = field(repr=False)
    _gate: Gating = field(repr=False)
    provider_id: str | None = None

    def identify(self, provider_id: str | int) -> None:
        """Commit what the provider knows this attempt by, so that it can be looked up after a crash."""
        given = checked_provider_id(str(provider_id) if type(provider_id) is int else provider_id)
        self.provider_id = redacted_text(given)
        try:
            self._gate._tell("gate-identify", {"attempt": self.id, "provider_id": self.provider_id})
        except Exception:  # The effect is under way. The outcome carries the identifier too.
            LOG.exception("The provider's identifier of %s, %s, could not be recorded.", self.id, self.provider_id)


class Guarding(Gating):
    definition = staticmethod(definition_of)

    @overload
    def guard(self, function: Callable[P, R], /) -> Callable[P, R]: ...
    @overload
    def guard(
        self, /, *, name: str | None = None, ignore: Collection[str] = ()
    ) -> Callable[[Callable[P, R]], Callable[P, R]]: ...

    def guard(self, function: Any = None, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Any:
        """Decide on each call of a function, sync or async, and raise `Stopped` unless it may run.

        The tool is `name`, by default the function's. `ignore` names parameters that the agent does not supply, such
        as a framework's context. The signature is kept.

        Once the function has run, the caller gets its result or its error, whatever becomes of the record.
        """
        if function is None:
            return functools.partial(self.guard, name=name, ignore=ignore)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise BadInput("generator", f"{function.__name__} would run after its call had ended. Return a list.")
        tool, signature = name or function.__name__, inspect.signature(function)
        ignore = [ignore] if isinstance(ignore, str) else ignore
        definition = definition_of(function)

        def permit(args: Any, kwargs: Any) -> Attempt:
            arguments = _arguments(signature, ignore, args, kwargs)
            verdict = self.decide(tool, arguments, definition=definition, decision=_DECISION.get())
            if not verdict.attempt:
                raise Stopped(verdict.outcome, str(verdict), verdict=verdict)
            return Attempt(verdict.attempt, verdict, self)

        import asyncio

        async def finish(attempt: Attempt, start: Callable[[], Awaitable[Any]]) -> Any:
            try:
                with running(attempt):
                    result = await start()
            except Exception as error:
                await asyncio.to_thread(self._record, attempt, type(error).__name__, failed=True)
                raise
            await asyncio.to_thread(self._record, attempt, result)
            return result

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            attempt = permit(args, kwargs)
            try:
                with running(attempt):
                    result = function(*args, **kwargs)
            except Exception as error:
                self._record(attempt, type(error).__name__, failed=True)
                raise
            if inspect.iscoroutine(result):  # An async function under a plain wrapper has not run yet.
                return finish(attempt, lambda: result)
            self._record(attempt, result)
            return result

        @functools.wraps(function)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await finish(await asyncio.to_thread(permit, args, kwargs), lambda: function(*args, **kwargs))

        return awaited if inspect.iscoroutinefunction(function) else guarded

    @staticmethod
    def attempt() -> Attempt:
        """Inside a guarded function or a handler, its attempt."""
        if (attempt := _ATTEMPT.get()) is None:
            raise BadInput("no-attempt", "There is an attempt only inside a guarded function or a handler.")
        return attempt

    def _record(self, attempt: Attempt, result: Any, *, failed: bool = False) -> None:
        """It never raises: an error here would pass for the function's, and invite a retry."""
        verdict = attempt.verdict
        try:
            seen = as_json(result, "result") if keeps_result(self.policy, verdict.tool) else result
            self.observe(verdict, seen, failed=failed, provider_id=attempt.provider_id)
        except Exception as error:
            LOG.error(
                "%s ran, but its outcome was not recorded, so %s is unconfirmed: %s", verdict.tool, attempt.id, error
            )

    @staticmethod
    @contextmanager
    def on(decision: str) -> Iterator[None]:
        """Within it, guarded calls carry out this decision of the memory, for the clause `context`."""
        token = _DECISION.set(decision)
        try:
            yield
        finally:
            _DECISION.reset(token)


@contextmanager
def running(attempt: Attempt) -> Iterator[None]:
    token = _ATTEMPT.set(attempt)
    try:
        yield
    finally:
        _ATTEMPT.reset(token)


def _arguments(signature: inspect.Signature, ignore: Collection[str], args: Any, kwargs: Any) -> dict[str, Any]:
    """With their defaults, since those are what the function will see."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    named, extra = dict[str, Any](), dict[str, Any]()
    for name, value in bound.arguments.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            extra = cast(dict[str, Any], value)
        elif name != "self":
            named[name] = value
    return {name: as_json(value, name) for name, value in (extra | named).items() if name not in ignore}
