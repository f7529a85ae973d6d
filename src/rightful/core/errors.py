"""One exception root. A finding, such as a rejection or a violation, is returned and never raised."""

from collections.abc import Iterable

_HTTP_STATUS = {
    401: ("unauthenticated", "not-signed-in"),
    403: ("forbidden", "not-approver", "own-request"),
    404: ("not-found", "unknown-id", "unknown-purpose", "no-policy"),
    405: ("bad-method",),
    406: ("not-acceptable", "not-xml", "not-jsonld"),
    409: ("closed-request", "not-unconfirmed"),
    410: ("erased",),
    413: ("too-large",),
    415: ("bad-media-type",),
    421: ("unknown-host",),
    # The SPARQL Protocol gives this to a query that is well formed, and that the service fails or refuses to run.
    500: ("timeout", "out-of-memory", "query-crashed", "too-many-rows", "result-too-large"),
}


class RightfulError(Exception):
    """An error with a stable `code`, a message that names the place and the fix, and `fields` for programs."""

    def __init__(self, code: str, message: str, **fields: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.fields = fields

    def __str__(self) -> str:
        return self.message

    @property
    def exit_status(self) -> int:
        return 2 if isinstance(self, BadInput) else 3

    @property
    def http_status(self) -> int:
        usual = 400 if isinstance(self, BadInput) else 503
        return next((status for status, codes in _HTTP_STATUS.items() if self.code in codes), usual)


class BadInput(RightfulError):
    """The caller's input was refused. Nothing of it was written."""


class Erased(BadInput):
    """What was asked for cannot be had without a record that was erased."""


class StorageFailure(RightfulError):
    """The store, the index or a service failed. Nothing acknowledged was lost."""


class Damaged(StorageFailure):
    """An entry that was needed is missing, or is not as it was written."""


class Stopped(RightfulError):
    """The gate did not let a guarded function run. `code` is `deny` or `ask`, and `fields` has the `verdict`."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word most like `word`, if there is any known word."""
    from difflib import get_close_matches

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


def missing_extra(need: str, extra: str) -> BadInput:
    """`need` says what needs which package, as in "Workers need Dask"."""
    return BadInput("no-extra", f"{need}. Add it with: pip install 'rightful[{extra}]'")
