"""The hash chains in a bundle, which tie its records to an anchor of the store that they came from."""

import hmac
import struct
from base64 import b64decode
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.graph import turtle
from rightful.ledger.integrity.anchors import Anchor
from rightful.provenance.bundles.form import Contradiction

_LINK = struct.Struct(">qq17x32s16s32x32s")
"""The start of what `Header.link` writes. The bytes that are skipped are not needed here."""
_SECRET_BYTES = 32


class _Link(NamedTuple):
    stream: int
    sequence: int
    predecessor: bytes
    transaction: bytes
    result_digest: bytes


class Place(NamedTuple):
    """Where an entry is in the journal."""

    stream: int
    sequence: int

    def is_covered_by(self, anchor: Anchor) -> bool:
        """Say whether an anchor was made at or after this entry."""
        return self.stream in anchor.streams and self.sequence <= anchor.streams[self.stream].sequence


class Chains:
    """The chains of one bundle. Making it raises Contradiction if one breaks, or does not hold the bundle's records."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self._hashes: dict[Place, str] = {}
        self._streams: set[int] = set()
        self.places: dict[str, Place] = {}
        """The place of each transaction whose result is in the bundle."""
        for chain in fields["chains"]:
            self._follow(chain)
        if self._hashes or fields["results"]:
            self._require_records_in_results()

    def _follow(self, chain: list[str]) -> None:
        previous: Place | None = None
        for text in chain:
            data = b64decode(text, validate=True)
            link = _Link(*_LINK.unpack_from(data))
            if not self._continues(link, previous):
                raise Contradiction(f"its chain breaks at entry {link.sequence:,} of stream {link.stream}")
            place = Place(link.stream, link.sequence)
            self._streams.add(link.stream)
            self._hashes[place] = sha256(data).hexdigest()
            self._place_result(link, place)
            previous = place

    def _continues(self, link: _Link, previous: Place | None) -> bool:
        """Say whether a link comes straight after the previous one, or else starts the only chain of its stream."""
        if previous is None:
            return link.stream not in self._streams
        is_next = link.stream == previous.stream and link.sequence == previous.sequence + 1
        return is_next and link.predecessor.hex() == self._hashes[previous]

    def _place_result(self, link: _Link, place: Place) -> None:
        """If the bundle has the result of a link's entry, check it against the link's digest, and note its place."""
        transaction = link.transaction.hex()
        disclosed = self._fields["results"].get(transaction)
        if disclosed is None:
            return
        secret = bytes.fromhex(disclosed[0])
        digest = hmac.digest(secret, disclosed[1].encode(), "sha256")
        if transaction in self.places or len(secret) != _SECRET_BYTES or digest != link.result_digest:
            raise Contradiction(f"the entry {transaction[:10]} is not the one in its chain")
        self.places[transaction] = place

    def _require_records_in_results(self) -> None:
        for transaction, lines in self._fields["records"].items():
            if transaction not in self.places or not set(lines) <= self._lines_in_result(transaction):
                raise Contradiction(f"the records of {transaction[:10]} are not those in its chain")

    def _lines_in_result(self, transaction: str) -> set[str]:
        result: str = self._fields["results"][transaction][1]
        # The first line holds the entry's effects.
        return set(result.split("\n")[1:])

    def findings_against(self, anchor: Anchor) -> Iterator[str]:
        """Yield each way in which the bundle contradicts an anchor. Raise BadInput if it has no chain to compare."""
        if anchor.store != self._fields["store"]:
            yield "The anchor is of another store."
            return
        if not self._hashes:
            raise BadInput("no-chain", "This bundle has no chain to check. Ask for one from `rightful bundle --chain`.")
        if not all(self.places[transaction].is_covered_by(anchor) for transaction in self._leading_to_decision()):
            yield "The anchor does not cover the decision and its grounds: it is older, or they were added."
        covered_streams = {place.stream for place in self.places.values() if place.is_covered_by(anchor)}
        for stream in sorted(covered_streams):
            head = anchor.streams[stream]
            in_bundle = self._hashes.get(Place(stream, head.sequence))
            if in_bundle is None:
                yield f"The anchor is further along stream {stream}: the bundle is older, or the stream was cut."
            elif in_bundle != head.hash:
                yield f"The history of stream {stream} was rewritten, at or before its entry {head.sequence:,}."

    def _leading_to_decision(self) -> list[str]:
        """List the decision's transaction and all that it cites, such as its policy's. Those all came before it."""
        records = self._fields["records"]
        decision = Iri(self._fields["decision"]).transaction
        transactions = [decision]
        unseen = (self.places.keys() & records.keys()) - {decision}
        for transaction in transactions:
            cited = {Iri(iri).transaction for iri in turtle.cited("".join(records[transaction]))}
            transactions += cited & unseen
            unseen -= cited
        return transactions
