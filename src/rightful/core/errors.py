"""Rightful's errors, and the exit and HTTP status of each.

Every one is a `RightfulError`. A finding, such as a rejection or a violation, is returned and never raised.
"""

from collections.abc import Iterable
from typing import TypeVar

_CODES_BY_HTTP_STATUS = {
    401: ("unauthenticated", "not-signed-in"),
    403: ("forbidden", "not-approver", "own-request", "link-from-elsewhere"),
    404: ("not-found", "unknown-id", "unknown-purpose", "unknown-conversation", "no-policy"),
    405: ("bad-method",),
    406: ("not-acceptable", "not-xml", "not-jsonld"),
    409: ("closed-request", "not-unconfirmed"),
    410: ("erased",),
    413: ("too-large",),
    415: ("bad-media-type",),
    421: ("unknown-host",),
    422: ("breaks-shape", "withheld"),
    # The SPARQL Protocol gives this to a query that is well formed, and that the service fails or refuses to run.
    500: ("timeout", "out-of-memory", "query-crashed", "too-many-rows", "result-too-large"),
}


class RightfulError(Exception):
    """The base of every error that Rightful raises.

    Attributes:
        code: A stable name for the error, such as `unknown-id`. Programs should test this, not the message.
        message: What went wrong, where, and how to fix it.
        fields: Details for programs, which depend on the code.
    """

    def __init__(self, code: str, message: str, **fields: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.fields = fields

    def __str__(self) -> str:
        return self.message

    @property
    def exit_status(self) -> int:
        """The status with which a command ends: 2 for bad input, and otherwise 3."""
        return 2 if isinstance(self, BadInput) else 3

    @property
    def http_status(self) -> int:
        """The status with which the server answers. Unless the code has its own, it is 400 for bad input, or 503."""
        for status, codes in _CODES_BY_HTTP_STATUS.items():
            if self.code in codes:
                return status
        return 400 if isinstance(self, BadInput) else 503


class BadInput(RightfulError):
    """The caller's input was refused. Nothing of it was written."""


class Erased(BadInput):
    """What was asked for cannot be had without a record that was erased."""


class StorageFailure(RightfulError):
    """The store, the index or a service failed. Nothing acknowledged was lost."""


class Damaged(StorageFailure):
    """An entry that was needed is missing, or is not as it was written."""


def suggest(word: str, known: Iterable[str], *, least_likeness: float = 0) -> str:
    """Write a sentence, with a space before it, that names the known word most like an unknown one. It may be empty."""
    from difflib import get_close_matches  # Only a failing command should pay for this import.

    matches = get_close_matches(word, list(known), n=1, cutoff=least_likeness)
    if not (matches and matches[0]):
        return ""
    return f" Did you mean {matches[0]!r}?"


def suggest_if_close(word: str, known: Iterable[str]) -> str:
    """Suggest a known word only if the unknown one may be a misspelling of it. Use it where there is other advice."""
    return suggest(word, known, least_likeness=0.5)


_Word = TypeVar("_Word", bound=str)


def one_of(what: str, word: str, known: tuple[_Word, ...], *, code: str | None = None) -> _Word:
    """Return the word if it is known. Otherwise raise BadInput, whose code is by default `unknown-` and `what`."""
    if word not in known:
        message = f"The {what} is one of {', '.join(known)}, not {word!r}.{suggest(word, known)}"
        raise BadInput(code or f"unknown-{what}", message)
    # This is the same text, and has the narrower type that the known words may have.
    return known[known.index(word)]


def missing_extra(need: str, extra: str) -> BadInput:
    """Make the error for an optional package that is not installed. `need` is a clause such as "Workers need Dask"."""
    return BadInput("no-extra", f"{need}. Add it with: pip install 'rightful[{extra}]'")
