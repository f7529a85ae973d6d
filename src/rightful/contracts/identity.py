"""Published identities: SHA-256 over RFC 8785 bytes. They are the same in every store, and need no secret."""

import json
from hashlib import sha256
from typing import Any

import rfc8785

from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

CONTRACTS = "contracts"
"""The subject of receipts, contracts and issuances."""
_ALGORITHM = "sha256:"
_BUCKET = 4


def canonical_text(value: Any) -> str:
    return rfc8785.dumps(value).decode()


def identity_of_text(text: str) -> str:
    return _ALGORITHM + sha256(text.encode()).hexdigest()


def identity(value: Any) -> str:
    return identity_of_text(canonical_text(value))


def short(full: str) -> str:
    return full.removeprefix(_ALGORITHM)[:12]


def content_of(record: Record) -> Any:
    return json.loads(record["con:content"])


def _bucket(digits: str) -> str:
    return f"identities/{digits.removeprefix(_ALGORITHM)[:_BUCKET]}"


def mint_identified(run: Transaction, type: str, content: Any, properties: dict[str, Any]) -> Record:
    """A record that carries canonical bytes and their identity, by which the first such record can be found."""
    text = canonical_text(content)
    name = identity_of_text(text)
    record = run.mint_properties(type, {"con:identity": name, "con:content": text, **properties})
    if name not in run.state(group=_bucket(name)):
        run.set_state(name, record.iri, _bucket(name))
    return record


def identified(source: Transaction | View, text: str, type: str, subject: str = CONTRACTS) -> Record | None:
    """The record of one class whose identity is, or starts with, these digits."""
    digits = text.strip().lower().removeprefix(_ALGORITHM)
    slots = source.state(subject, _bucket(digits)) if digits.isascii() else {}
    kind = type.partition(":")[2]
    found = [iri for name, iri in slots.items() if name.startswith(_ALGORITHM + digits) and iri.kind == kind]
    if len(found) > 1:
        raise BadInput("ambiguous-id", f"Several identities start with {digits}. Give more digits.")
    return source.record(found[0]) if found else None
