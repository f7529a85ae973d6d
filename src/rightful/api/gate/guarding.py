"""The decorator: a Python function behind the gate."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar, cast, overload

from rightful.api.gate.gating import Gating
from rightful.api.gate.verdicts import Verdict
from rightful.core.errors import BadInput, Stopped

P = ParamSpec("P")
R = TypeVar("R")
_DECISION: ContextVar[str | None] = ContextVar("decision", default=None)


class Guarding(Gating):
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
        """
        if function is None:
            return functools.partial(self.guard, name=name, ignore=ignore)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise BadInput("generator", f"{function.__name__} would run after its call had ended. Return a list.")
        tool, signature = name or function.__name__, inspect.signature(function)

        def permit(*args: Any, **kwargs: Any) -> Verdict:
            verdict = self.decide(tool, _arguments(signature, ignore, args, kwargs), decision=_DECISION.get())
            if not verdict.attempt:
                raise Stopped(verdict.outcome, str(verdict), verdict=verdict)
            return verdict

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            verdict = permit(*args, **kwargs)
            try:
                result = function(*args, **kwargs)
            except Exception as error:
                self.observe(verdict, type(error).__name__, failed=True)
                raise
            self.observe(verdict, result)
            return result

        @functools.wraps(function)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            verdict = await asyncio.to_thread(permit, *args, **kwargs)
            try:
                result = await function(*args, **kwargs)
            except Exception as error:
                await asyncio.to_thread(self.observe, verdict, type(error).__name__, failed=True)
                raise
            await asyncio.to_thread(self.observe, verdict, result)
            return result

        return awaited if inspect.iscoroutinefunction(function) else guarded

    @staticmethod
    @contextmanager
    def on(decision: str) -> Iterator[None]:
        """Within it, guarded calls carry out this decision of the memory, for the clause `context`."""
        token = _DECISION.set(decision)
        try:
            yield
        finally:
            _DECISION.reset(token)


def _arguments(signature: inspect.Signature, ignore: Collection[str], args: Any, kwargs: Any) -> dict[str, Any]:
    """With their defaults, since those are what the function will see."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    named, extra = dict[str, Any](), dict[str, Any]()
    for name, value in bound.arguments.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            extra = cast(dict[str, Any], value)
        elif name not in ignore and name != "self":
            named[name] = value
    return extra | named
