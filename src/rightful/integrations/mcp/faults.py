"""The failures that the proxy tells apart, and how it words them."""

import sys

from mcp import MCPError

from rightful.core.display import printable
from rightful.core.errors import RightfulError

_MAX_REMEMBERED = 1000


class Refused(Exception):
    """The client gets these words in place of a result."""


class NotDone(Exception):
    """A request has certainly not been carried out by its server."""


def first_cause(error: BaseException) -> BaseException:
    """Take the first error out of the groups in which tasks wrap it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe_error(error: BaseException) -> str:
    """Put an error into words. An unknown one is only named, since it may quote the credentials in a URL."""
    cause = first_cause(error)
    if isinstance(cause, RightfulError | MCPError | NotDone):
        return str(cause).rstrip(".")
    if isinstance(cause, OSError) and cause.strerror:
        return cause.strerror
    return type(cause).__name__


def tell(message: str) -> None:
    """Write a line for the operator, on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


class Warnings:
    """Tells the operator of each fault once, however often it is met."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def tell(self, message: str) -> None:
        """Write a line on standard error, unless it has been written before."""
        if message in self._told:
            return
        if len(self._told) >= _MAX_REMEMBERED:
            self._told.clear()
        self._told.add(message)
        tell(message)
