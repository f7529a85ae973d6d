"""The words by which a node is labelled in plain PROV-O: its class, and then its line in `why`.

`ledger/rdf/export.py` is in a lower layer than the describers, and finds this file through the registry.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from rightful.core.display import printable
from rightful.core.errors import RightfulError
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.journal import Journal
from rightful.ledger.view import View
from rightful.provenance.describers import Line, clipped, line_of, plain_line, text_of

_WIDTH = 120
_CACHED_ENTRIES = 8
_RECORD_IRI = re.compile(rf"{SCHEME}[0-9a-f]{{{TRANSACTION_DIGITS}}}/\w+")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Labels:
    """Labels the nodes of one store."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._view = View(journal)
        self._turtle_of = lru_cache(maxsize=_CACHED_ENTRIES)(self._read_turtle)

    def __call__(self, iri: str, values: Mapping[str, str]) -> str | None:
        """Label a node, given one value of each of its terms. An association, or a user's node, gets no label."""
        text = _derived_label(values) or self._record_label(Iri(iri)) or _agent_label(values)
        if text is None:
            return None
        return clipped(printable(text), _WIDTH)

    def _read_turtle(self, transaction: str) -> str:
        entry = self._journal.entry(transaction)
        return entry.body.turtle if entry else ""

    def _record_label(self, iri: Iri) -> str | None:
        if not _RECORD_IRI.fullmatch(iri):
            return None
        record = turtle.find(iri, self._turtle_of(iri.transaction))
        if record is None:
            return None
        kind = _WORD_START.sub(" ", iri.kind).capitalize()
        details = self._details_of(record)
        if not details:
            return kind
        return f"{kind}: {details}"

    def _details_of(self, record: Record) -> str:
        """Give a record's line, without its id or the name of its class."""
        label, text = self._line_of(record)
        text = text.removesuffix(f"[{record.iri.short}]").removesuffix(record.iri.short).strip()
        version = text_of(record, "core:version")
        if version and text == text_of(record, "core:name"):
            text += f"@{version}"
        if label.replace(" ", "").lower() in record.iri.kind.lower():
            return text
        return ", ".join(filter(None, [label, text]))

    def _line_of(self, record: Record) -> Line:
        try:
            return line_of(self._view, record)
        except RightfulError:
            # What it cites is erased or damaged, which must not stop the export of what is left.
            return plain_line(record)


def _derived_label(values: Mapping[str, str]) -> str | None:
    if "core:command" in values:
        return f"Transaction: {values['core:command']}"
    if "core:revision" in values:
        return f"Logic: {values['core:name']}, revision {values['core:revision']}"
    return None


def _agent_label(values: Mapping[str, str]) -> str | None:
    if "core:name" in values:
        return f"Agent: {values['core:name']}"
    return None
