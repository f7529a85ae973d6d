"""Finding references to records that do not exist. SHACL on a few entries alone has to take them on trust."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, as_iri
from rightful.core.vocabulary import BASE
from rightful.graph import turtle
from rightful.graph.shacl.findings import Violation
from rightful.graph.turtle import EntryBody

SHAPE = BASE + "shapes/core#cited-record-exists"
_MESSAGE = "This record cites one that is not in the store. Run `rightful verify`."
_DIGEST = re.compile(f"[0-9a-f]{{{TRANSACTION_DIGITS}}}")


class Citations:
    """Checks entries against a store. `body_of` gives the body of a transaction's entry, or None if there is none."""

    def __init__(self, body_of: Callable[[str], str | None]) -> None:
        self._body_of = body_of
        self._stored_names = lru_cache(maxsize=4096)(self._read_names)

    def _read_names(self, transaction: str) -> frozenset[str]:
        # A damaged reference may hold anything where the digest should be.
        if not _DIGEST.fullmatch(transaction):
            return frozenset()
        return turtle.minted_names(self._body_of(transaction) or "")

    def dangling(self, bodies: Sequence[EntryBody]) -> Iterator[Violation]:
        """Yield a finding for each reference to a missing record. Its value is that record's IRI."""
        names_in_batch = {transaction: turtle.minted_names(body) for transaction, body in bodies}
        for transaction, body in bodies:
            base = f"{SCHEME}{transaction}/"
            # The IRI of each missing record, by the way in which the body writes it.
            missing = {name: base + name for name in turtle.names_in(body) - names_in_batch[transaction]}
            for iri in map(as_iri, turtle.cited(body)):
                names = names_in_batch.get(iri.transaction) or self._stored_names(iri.transaction)
                if iri.local not in names:
                    missing[iri] = str(iri)
            for reference, missing_iri in missing.items():
                for name in _records_citing(reference, body):
                    yield Violation(focus=base + name, shape=SHAPE, path=None, value=missing_iri, message=_MESSAGE)


def _records_citing(reference: str, body: str) -> list[str]:
    return [turtle.name_on(line) for line in body.split("\n") if f"<{reference}>" in line]
