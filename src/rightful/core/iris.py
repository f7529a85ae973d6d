"""The IRIs of records.

One is `urn:rightful:TRANSACTION/ClassN`: the digest of the transaction that minted the record, its class and a counter.
The IRI alone therefore locates the record's entry and gives its type. Class names are unique across the modules.
"""

from typing import TYPE_CHECKING, Generic, TypeVar

SCHEME = "urn:rightful:"
TRANSACTION_DIGITS = 32
TRANSACTION_NAME = "Transaction"
"""The local name of a transaction itself, as an activity in the graph. It is no record."""
_LOCAL_START = len(SCHEME) + TRANSACTION_DIGITS + 1

if TYPE_CHECKING:
    import typing_extensions

    from rightful.core.records import Record

    # With a default, a plain `Iri` refers to any record. Python has that only from 3.13.
    Referent = typing_extensions.TypeVar("Referent", bound="Record", covariant=True, default="Record")
else:
    Referent = TypeVar("Referent", covariant=True)


class Iri(str, Generic[Referent]):
    """A reference to a record, as opposed to text. `Iri[Signal]` refers to a signal."""

    __slots__ = ()

    @property
    def transaction(self) -> str:
        """The digest of the transaction that minted the record, in hexadecimal."""
        return self[len(SCHEME) : _LOCAL_START - 1]

    @property
    def local(self) -> str:
        """The record's name within its transaction, such as `Signal1`."""
        return self[_LOCAL_START:]

    @property
    def kind(self) -> str:
        """The name of the record's class, such as `Signal`."""
        return self[_LOCAL_START:].rstrip("0123456789")

    @property
    def short(self) -> str:
        """The form that people read and type, such as `3fa9c1d27b/Signal1`."""
        return f"{self.transaction[:10]}/{self.local}"


def as_iri(text: str) -> Iri:
    """Take a text as a reference to any record. Unlike `Iri` itself, mypy can follow this through `map`."""
    return Iri(text)
