"""A row's identity, which belongs to no purpose: a digest of its cells, and its ordinal among identical rows.

It follows from the command that stores the row, and from nothing else. So a handler can ask for it without reading a
subject, nothing more is stored, and the rows of every earlier release have one too:

    identity = identity_of(transaction.command)
    identity = identity_of(view.command_of(raw_data.iri))

Stores hold identities, so their form may not change. A credential counts as redacted, even where a purpose kept it.
"""

import json
import re
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from rightful.algebra import commands
from rightful.algebra.ingestion.rematching import WRITTEN
from rightful.core.redaction import redacted
from rightful.core.spelling import loose
from rightful.ledger.command import Command, canonical

ORDINAL = "ordinal"
"""The key, in a row's receipt, of its ordinal. It is there only if the row's id ends with another number."""
MERGED_FROM = "merged_from"
"""The key, in the receipt of a row that a merge has led to another entity, of the one that it named."""
_DERIVED_ID = re.compile(r"[0-9a-f]{32}-(?P<count>\d+)")
_read_as_written = json.JSONDecoder(parse_int=str, parse_float=str).decode
_write_cells = json.JSONEncoder(sort_keys=True).encode


class RowIdentity(NamedTuple):
    """Which row a copy is. As text, it is DIGEST-ORDINAL."""

    digest: str
    ordinal: int
    """Its number among the identical rows of its input, from 1."""

    def __str__(self) -> str:
        return f"{self.digest}-{self.ordinal}"


def is_row(command: Command) -> bool:
    """Say whether a command stores a row that came from outside and has cells, whether or not it was evaluated."""
    if not (commands.OBSERVE.matches(command) or commands.REFUSE.matches(command)):
        return False
    # An event from within the store has no id, even if it is refused.
    return command.id is not None and not command.receipt.get("unreadable")


def identity_of(command: Command) -> RowIdentity:
    """Give the identity of the row, or of the event from within the store, that a command stores.

    It is the same under every purpose and version, in every store, and whether the row came as CSV or as JSON.
    """
    entity = command.receipt.get(MERGED_FROM) or entity_of(command)
    if is_row(command):
        return RowIdentity(digest_of_row(command.receipt, entity), _ordinal_of(command))
    cells = _cells_of(command.receipt)
    return RowIdentity(_digest(cells, entity, command.content["event"], command.content["time"]), ordinal=1)


def entity_of(command: Command) -> str:
    """Name the entity under which a command stores its row. Its subject is KIND/PURPOSE/ENTITY."""
    return command.subject.split("/", 2)[2]


def digest_of_row(receipt: Mapping[str, Any], entity: str) -> str:
    """Digest what a row holds, whatever a purpose reads of it."""
    cells = _cells_of(receipt)
    if receipt.get(WRITTEN, receipt.get("candidate")) in _texts_in(cells.values()):
        return _digest(cells)
    # The row does not say what it is about, so another entity may have one just like it.
    return _digest(cells, entity)


def texts_of_row(receipt: Mapping[str, Any]) -> set[str]:
    """Give every value of a row as text. Any of them may be what names its entity under some purpose."""
    return set(_texts_in(_cells_of(receipt).values()))


def note_ordinal(receipt: dict[str, Any], ordinal: int, *, in_id: int) -> None:
    """Put a row's ordinal into its receipt, unless its id tells it."""
    if ordinal != in_id:
        receipt[ORDINAL] = ordinal


def count_in_id(command: Command) -> int:
    """Return the number with which a row's id ends. An id from the row's own column is had by one row only."""
    row_id = str(command.id)
    if commands.REFUSE.matches(command):
        row_id = row_id.removeprefix(f"{command.content['reason']}:")
    derived = _DERIVED_ID.fullmatch(row_id)
    if derived is None:
        return 1
    return int(derived["count"])


def _ordinal_of(row: Command) -> int:
    ordinal: int = row.receipt.get(ORDINAL) or count_in_id(row)
    return ordinal


def _cells_of(receipt: Mapping[str, Any]) -> dict[str, Any]:
    # A purpose that reads a credential has stored it, and another has not.
    values = redacted(_read_as_written(receipt["payload"]))
    return {loose(column): value for column, value in values.items() if value not in ("", None)}


def _texts_in(values: Iterable[object]) -> list[str]:
    texts = []
    for value in values:
        if isinstance(value, str):
            texts.append(value.strip())
        elif isinstance(value, dict):
            texts += _texts_in(value.values())
        elif isinstance(value, list):
            texts += _texts_in(value)
    return texts


def _digest(cells: Mapping[str, Any], *more: str) -> str:
    text = canonical([_write_cells(cells), *more])
    return sha256(text.encode()).hexdigest()[:32]
