"""Making what a tool returned or raised ready to be stored, and the usual tests of whether it is a failure."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.gate.checked_json import checked_json
from rightful.gate.envelopes import content_of
from rightful.gate.values import as_json, members_of

_ERROR_TEXT = re.compile(r"\s*(?:Error|(?i:error)\b)")
_ERROR_MEMBERS = ("error", "isError", "is_error")
_SUCCESS_MEMBERS = ("ok", "success")
# Over MCP and in transcripts, every result is a text.
_FALSE_AS_TEXT = ("false", "False")
_NOTHING_AS_TEXT = ("", "null", "None")
_CUT_SHORT = re.compile("Timeout|TimedOut|DeadlineExceeded|Cancelled")


class NotSent(Exception):
    """A handler certainly had no effect: its webhook could not be reached, or its program could not be started."""


class Reading(NamedTuple):
    """What the gate keeps of a result. No field but `kept` holds any of its content."""

    failed: bool = False
    readable: bool = True
    kept: Any = None
    """The result, redacted, if the policy reads it."""
    problem: str | None = None
    """How it failed, or why it could not be read."""
    reports_error: bool = False
    timed_out: bool = False
    not_sent: bool = False


_REPORTED_ERROR = Reading(failed=True, problem="it reported an error")


def read_result(result: Any, *, tool: str, failed: bool, keep: bool, hide: Callable[[Any], Any] | None) -> Reading:
    """Read what a tool returned, or the exception that it raised. With `keep`, its content is wanted.

    `hide` takes the secrets out of that content. It is None if they are not known, and then nothing can be kept.
    """
    if isinstance(result, NotSent):
        return Reading(failed=True, problem="it could not be reached, so nothing was sent", not_sent=True)
    if isinstance(result, BaseException):
        if _was_cut_short(result):
            return Reading(failed=True, problem="it timed out, or was cancelled", timed_out=True)
        return Reading(failed=True, problem=f"it raised {type(result).__name__}")
    if failed:
        return _REPORTED_ERROR
    try:
        content = content_of(result)
    except (ValueError, RecursionError):
        if not keep:
            return Reading()
        return _not_read(tool, "its result is JSON with a repeated key, too long a number or too many levels")
    if content.is_error:
        return _REPORTED_ERROR
    if not keep:
        return Reading(reports_error=reports_error(content.value))
    try:
        value = checked_json(as_json(content.value, "result", is_result=True), "result")
    except BadInput as error:
        return _not_read(tool, _unreadable(error))
    if hide is None:
        problem = "its result may repeat a secret argument, which only the process that judged the call knew"
        return _not_read(tool, problem)
    return Reading(kept=hide(value), reports_error=reports_error(value))


def _not_read(tool: str, problem: str) -> Reading:
    import logging  # Few results get here, and the hook must start quickly.

    logging.getLogger("rightful.gate").warning("%s ran, but gives no evidence: %s.", tool, problem)
    return Reading(readable=False, problem=problem)


def _unreadable(error: BadInput) -> str:
    """Say why a result cannot be read, without the place in it, which may hold some of its content."""
    if error.code == "too-large":
        return f"its result is too large. {error.message.removesuffix('.')}"
    if kind := error.fields.get("type"):
        return f"its result cannot be read, since it holds a value of the type {kind}"
    return "its result cannot be read as JSON, with distinct keys, finite numbers and whole characters"


def reports_error(value: Any) -> bool:
    """Say whether a value is one by which tools report an error."""
    if isinstance(value, str):
        return bool(_ERROR_TEXT.match(value)) or value.strip() in _FALSE_AS_TEXT
    members = members_of(value)
    if members is None:
        return value is False
    if any(members.get(name) is False for name in _SUCCESS_MEMBERS):
        return True
    return any(_is_set(members.get(name)) for name in _ERROR_MEMBERS)


def _is_set(member: Any) -> bool:
    """Say whether a member has a value. One that is no JSON, such as an array of NumPy's, may not say so itself."""
    if member is None or isinstance(member, str | int | float | list | dict):
        return bool(member)
    return True


def is_blank(value: Any) -> bool:
    """Say whether a result is nothing. That is a success for a tool that only acts, and a failure for a lookup."""
    return value is None or (isinstance(value, str) and value.strip() in _NOTHING_AS_TEXT)


def _was_cut_short(error: BaseException) -> bool:
    """Say whether the caller stopped waiting. Each HTTP client has classes of its own for that, so names decide."""
    return any(_CUT_SHORT.search(cls.__name__) for cause in _causes(error) for cls in type(cause).__mro__)


def _causes(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception, and each that led to it."""
    pending = [error]
    seen = set()
    while pending:
        cause = pending.pop()
        if id(cause) in seen:
            continue
        seen.add(id(cause))
        yield cause
        pending += [earlier for earlier in (cause.__cause__, cause.__context__) if earlier is not None]
        if isinstance(cause, BaseExceptionGroup):
            pending += cause.exceptions
