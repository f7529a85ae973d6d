"""An anchor: the head of every stream at one moment, signed, to be kept where the store's writers cannot reach it.

A head's hash covers its whole stream, so a journal that still holds every head holds all that it held then.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from rightful.core.errors import BadInput, StorageFailure
from rightful.journal.entries import Cut
from rightful.journal.inspection import order_digest
from rightful.journal.journal import Journal
from rightful.ledger.command import canonical
from rightful.ledger.signing import verifies

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

MAX_BYTES = 2**20
_DOMAIN = "rightful anchor 1\n"


def require_signed(name: str, genuine: bool, public_key: str, signer: str | None) -> None:
    if not genuine:
        raise BadInput("bad-signature", f"{name} has been changed since it was signed.")
    if signer is not None and signer.strip().lower() != public_key:
        raise BadInput("bad-signature", f"{name} was signed with another key: {public_key}.")


def _message(fields: dict[str, object]) -> bytes:
    """Give what is signed. To check a file, pass the members that it holds, which may be fewer than today's."""
    return (_DOMAIN + canonical(fields | {"signature": ""})).encode()


@dataclass(frozen=True)
class Anchor:
    store: str
    time: str
    streams: Cut
    order: str
    by: str
    public_key: str
    signature: str = ""

    @staticmethod
    def of(journal: Journal, by: str, key: "Ed25519PrivateKey", now: datetime) -> "Anchor":
        public_key = key.public_key().public_bytes_raw().hex()
        try:
            with journal.reading():
                cut = journal.cut()
                unsigned = Anchor(journal.identity, now.isoformat(), cut, order_digest(journal, cut), by, public_key)
        except (TypeError, ValueError, AttributeError):
            message = f"The store in {journal.location.name} is damaged, and was not anchored. Run `rightful verify`."
            raise StorageFailure("damaged-store", message) from None
        return replace(unsigned, signature=key.sign(_message(unsigned._fields())).hex())

    @staticmethod
    def read(data: bytes, name: str, signer: str | None) -> "Anchor":
        """Refuses one that has been changed, or that another key than `signer` has signed."""
        try:
            fields = json.loads(data)
            anchor = Anchor(**fields | {"streams": Cut.of(fields["streams"])})
            genuine = verifies(anchor.public_key, anchor.signature, _message(fields))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise BadInput("bad-anchor", f"{name} is not an anchor. `rightful anchor` writes one.") from None
        require_signed(name, genuine, anchor.public_key, signer)
        return anchor

    def _fields(self) -> dict[str, object]:
        return vars(self) | {"streams": {str(stream): head for stream, head in self.streams.items()}}

    def text(self) -> str:
        return canonical(self._fields()) + "\n"

    def problems(self, journal: Journal) -> Iterator[str]:
        """What a journal whose chains verify has lost since."""
        if journal.identity != self.store:
            yield "the anchor is of another store"
            return
        now = journal.cut()
        if journal.holds(self.streams) and order_digest(journal, self.streams) != self.order:
            yield "entries of different streams were reordered"
        for stream, head in sorted(self.streams.items()):
            if stream not in now:
                yield f"stream {stream}, which had {head.sequence:,} entries, was removed"
            elif now[stream].sequence < head.sequence:
                yield f"stream {stream} was cut from {head.sequence:,} entries to {now[stream].sequence:,}"
            elif not journal.holds(Cut({stream: head})):
                yield f"the history of stream {stream} was rewritten, at or before its entry {head.sequence:,}"
