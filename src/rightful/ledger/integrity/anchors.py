"""An anchor: the head of every stream at one moment, signed, to be kept where the store's writers cannot reach it.

A head's hash covers its whole stream, so a journal that still holds every head holds all that it held then.
"""

import json
import re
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
"""What is signed starts with this, so that the signature is good for nothing else."""


def require_signed(name: str, genuine: bool, public_key: str, signer: str | None) -> None:
    """Refuse a file whose signature is not `genuine`, or whose key is not the `signer`'s where one is required."""
    if not genuine:
        raise BadInput("bad-signature", f"{name} has been changed since it was signed.")
    if signer is None:
        return
    required_key = signer.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", required_key):
        advice = "Give all 64 hexadecimal digits of the key, as `rightful anchor` prints them."
        raise BadInput("bad-signature", f"The signer that you require is not a public key. {advice}")
    if required_key != public_key:
        raise BadInput("bad-signature", f"{name} was signed with another key: {public_key}.")


def _signed_bytes(fields: dict[str, object]) -> bytes:
    """Return what is signed. To check a file, pass the members that it holds, which may be fewer than today's."""
    return (_DOMAIN + canonical(fields | {"signature": ""})).encode()


@dataclass(frozen=True)
class Anchor:
    """A signed statement of where every stream of a store ended at one moment.

    Attributes:
        store: The store's identity.
        time: When the anchor was made, in ISO 8601.
        streams: The last entry of each stream.
        order: A digest of how the streams' entries were interleaved.
        by: The signer's name.
        public_key: The signer's Ed25519 key, in hexadecimal.
        signature: The signature of all the rest, in hexadecimal.
    """

    store: str
    time: str
    streams: Cut
    order: str
    by: str
    public_key: str
    signature: str = ""

    @staticmethod
    def of(journal: Journal, by: str, key: "Ed25519PrivateKey", now: datetime) -> "Anchor":
        """Make and sign the anchor of a journal as it is now.

        Raises:
            StorageFailure: The journal is too damaged to be anchored.
        """
        try:
            with journal.reading():
                streams = journal.cut()
                order = order_digest(journal, streams)
        except (TypeError, ValueError, AttributeError):
            message = f"The store in {journal.location.name} is damaged, and was not anchored. Run `rightful verify`."
            raise StorageFailure("damaged-store", message) from None
        unsigned = Anchor(
            store=journal.identity,
            time=now.isoformat(),
            streams=streams,
            order=order,
            by=by,
            public_key=key.public_key().public_bytes_raw().hex(),
        )
        signature = key.sign(_signed_bytes(unsigned._fields()))
        return replace(unsigned, signature=signature.hex())

    @staticmethod
    def read(data: bytes, name: str, signer: str | None) -> "Anchor":
        """Read an anchor, and check its signature.

        Args:
            data: The content of its file.
            name: What an error calls the file.
            signer: The public key that it must have, if any is required.

        Raises:
            BadInput: It is not an anchor, has been changed, or was signed with another key.
        """
        try:
            fields = json.loads(data)
            streams = Cut.of(fields["streams"])
            anchor = Anchor(**{**fields, "streams": streams})
            genuine = verifies(anchor.public_key, signature=anchor.signature, message=_signed_bytes(fields))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise BadInput("bad-anchor", f"{name} is not an anchor. `rightful anchor` writes one.") from None
        require_signed(name, genuine=genuine, public_key=anchor.public_key, signer=signer)
        return anchor

    def _fields(self) -> dict[str, object]:
        streams = {str(stream): head for stream, head in self.streams.items()}
        return vars(self) | {"streams": streams}

    def text(self) -> str:
        """Return the content of the anchor's file: one line of JSON."""
        return canonical(self._fields()) + "\n"

    def problems(self, journal: Journal) -> Iterator[str]:
        """Say what a journal, whose chains have verified, has lost since it was anchored. `Ledger.verify` calls this.

        Args:
            journal: The journal.

        Yields:
            Each loss, in words.
        """
        if journal.identity != self.store:
            yield "the anchor is of another store"
            return
        heads = journal.cut()
        if journal.holds(self.streams) and order_digest(journal, self.streams) != self.order:
            yield "entries of different streams were reordered"
        for stream, anchored in sorted(self.streams.items()):
            if stream not in heads:
                yield f"stream {stream}, which had {anchored.sequence:,} entries, was removed"
            elif heads[stream].sequence < anchored.sequence:
                yield f"stream {stream} was cut from {anchored.sequence:,} entries to {heads[stream].sequence:,}"
            elif not journal.holds(Cut({stream: anchored})):
                yield f"the history of stream {stream} was rewritten, at or before its entry {anchored.sequence:,}"
