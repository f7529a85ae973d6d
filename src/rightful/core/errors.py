"""One exception root. A finding, such as a rejection or a violation, is returned and never raised."""

from collections.abc import Iterable
from difflib import get_close_matches


class RightfulError(Exception):
    """An error with a stable `code`, a message that names the place and the fix, and `fields` for programs."""

    def __init__(self, code: str, message: str, **fields: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.fields = fields

    def __str__(self) -> str:
        return self.message


class BadInput(RightfulError):
    """The caller's input was refused. Nothing of it was written."""


class StorageFailure(RightfulError):
    """The store, the index or a service failed. Nothing acknowledged was lost."""


class Stopped(RightfulError):
    """The gate did not let a guarded function run. `code` is `deny` or `ask`, and `fields` has the `verdict`."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word most like `word`, if there is any known word."""
    return next(iter(get_close_matches(word, list(known), n=1, cutoff=0)), None)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown word."""
    match = nearest(word, known)
    return f" Did you mean {match!r}?" if match else ""


def one_of(what: str, word: str, known: tuple[str, ...]) -> str:
    if word not in known:
        message = f"The {what} is one of {', '.join(known)}, not {word!r}.{suggest(word, known)}"
        raise BadInput(f"unknown-{what}", message)
    return word
