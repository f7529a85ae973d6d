"""The handoff file: one line with its format and a SHA-256, then the bytes that this covers, which are zlib of JSON.

Reading trusts nothing. The hash, the unpacked size and the form are checked in that order, before any record is used.
"""

import json
import re
import zlib
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha256
from math import isfinite
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.records import ACTIVITY, COLLECTION, ENTITY
from rightful.graph import turtle
from rightful.graph.shacl.shapes import our_hierarchy
from rightful.ledger.command import canonical
from rightful.memory import records
from rightful.memory.branches import MAIN, actor_of, full_name
from rightful.memory.handoff.steps import LOCAL_TERMS, VALUE_KINDS, Step, malformed

LIMIT = 8 << 20
"""The most bytes that a file has, by default."""
UNPACKED_LIMIT = 64 << 20
"""The most bytes that its JSON has, by default."""

_FORMAT = b"rightful-handoff/1 sha256:"
_HEADER = re.compile(re.escape(_FORMAT) + rb"([0-9a-f]{64})\n")
_ORIGIN = re.compile(rf"{SCHEME}[0-9a-f]{{{TRANSACTION_DIGITS}}}/[A-Za-z]+[0-9]+")
_TERM = re.compile(r"(mem|core|prov):[a-z][A-Za-z0-9]*")
_GROUND_TERMS = ("prov:wasDerivedFrom", "prov:hadMember")
_ITEM_KEYS = {"origin", "type", "role", "properties", "approved", "withdrawn"}
_ROLES = (ENTITY, ACTIVITY, COLLECTION, "prov:Agent")
_MAX_EXPONENT = 400
_WRONG_FORM = (zlib.error, ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What the checks raise when they meet a value of a type that they do not expect."""


class Encoded(NamedTuple):
    """The bytes of a file, and the hash in its first line."""

    data: bytes
    sha256: str


class Decoded(NamedTuple):
    """What a file holds, once it has been checked."""

    branch: str
    """The name that the branch had in the sending store."""
    steps: list[Step]
    sha256: str


def too_large(what: str, limit: int, option: str) -> BadInput:
    """Make the error for a handoff that passes a limit. `what` continues the words "The handoff"."""
    message = f"The handoff {what} more than {limit:,} bytes, and is never cut. Raise {option}. Nothing was written."
    return BadInput("handoff-too-large", message, limit=limit)


def _unpacks_too_large(limit: int) -> BadInput:
    return too_large("unpacks to", limit, option="--unpacked-limit")


def encode(branch: str, steps: Iterable[Step], limit: int, unpacked_limit: int) -> Encoded:
    """Make the bytes of a file. It stops reading the steps once they cannot fit.

    Raises:
        BadInput: The file or its JSON would pass a limit.
    """
    kept = []
    size = 0
    for step in steps:
        kept.append(step)
        size += len(canonical(step))
        if size > unpacked_limit:
            raise _unpacks_too_large(unpacked_limit)
    text = canonical({"branch": branch, "steps": kept}).encode()
    if len(text) > unpacked_limit:
        raise _unpacks_too_large(unpacked_limit)
    packed = zlib.compress(text, 9)
    digest = sha256(packed).hexdigest()
    data = _FORMAT + digest.encode() + b"\n" + packed
    if len(data) > limit:
        raise too_large(f"takes {len(data):,} bytes, which is", limit, option="--limit")
    return Encoded(data, digest)


def decode(data: bytes, expected: str | None, unpacked_limit: int) -> Decoded:
    """Check the bytes of a file, and read them. `expected` is the hash that the sender reported, if it is known.

    Raises:
        BadInput: The file is no handoff, has another hash, or unpacks to more than the limit.
    """
    stated_digest, packed = _split_header(data)
    digest = sha256(packed).hexdigest()
    if digest != stated_digest:
        raise BadInput("bad-hash", "The file does not match its own hash: it was changed or cut short. Fetch it again.")
    if expected is not None and digest != expected.lower().removeprefix("sha256:"):
        raise BadInput("bad-hash", f"This is not the file that was expected: its hash is {digest}.")
    try:
        text = _unpack(packed, unpacked_limit)
        content = json.loads(text)
        _require(canonical(content).encode() == text, "its JSON is not canonical")
        _check_content(content)
    except _WRONG_FORM:
        raise malformed("its content is not in the form of one") from None
    return Decoded(branch=content["branch"], steps=content["steps"], sha256=digest)


def _split_header(data: bytes) -> tuple[str, bytes]:
    """Return the hash in the first line, and all that follows that line."""
    if header := _HEADER.match(data):
        return header[1].decode(), data[header.end() :]
    if _FORMAT in data[:64]:
        raise malformed("its first line was changed, as by saving it as text. It is binary: copy it again as such")
    raise malformed(f"it does not start with {_FORMAT.decode()}")


def _unpack(packed: bytes, limit: int) -> bytes:
    stream = zlib.decompressobj()
    # One byte more than the limit is enough to tell, so a small file cannot fill the memory.
    text = stream.decompress(packed, limit + 1)
    if len(text) > limit:
        raise _unpacks_too_large(limit)
    _require(stream.eof and not stream.unused_data, "it is not one whole compressed stream")
    return text


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise malformed(problem)


def _check_content(content: Any) -> None:
    _require(content.keys() == {"branch", "steps"} and content["steps"], "it has no steps")
    steps = content["steps"]
    actor = actor_of(full_name(content["branch"]))
    _require(f"{actor}/{steps[-1]['branch']}" == content["branch"], "it ends on another branch")
    _require(steps[0]["branch"] == MAIN, "it does not start on main")
    classes = {records.Memorandum.type, *map(turtle.prefixed, our_hierarchy())}
    for step in steps:
        _require(step.keys() == {"branch", "records"} and step["records"], "a step has no records")
        # This raises unless the step's branch has a valid name.
        full_name(actor + "/" + step["branch"])
        for item in step["records"]:
            _check_item(item, classes)


def _check_item(item: Any, classes: Collection[str]) -> None:
    _require(item.keys() == _ITEM_KEYS and _ORIGIN.fullmatch(item["origin"]), "a record is not in the form of one")
    is_known = item["type"] in classes and item["type"].startswith("mem:")
    _require(is_known, f"this release has no memory record of the class {item['type'][:80]!r}")
    _require(item["role"] in _ROLES, "a record has an unknown role")
    for term, (kind, texts) in item["properties"].items():
        _require(_TERM.fullmatch(term) and term not in LOCAL_TERMS, f"a file may not set {term[:80]!r}")
        _require(kind == "record" or term not in _GROUND_TERMS, "a ground is not a record")
        _require(isinstance(texts, list) and texts, "a property has no values")
        for text in texts:
            _check_value(kind, text)
    withdrawn = item["withdrawn"]
    if withdrawn is not None:
        _check_value("text", withdrawn["reason"])
        _check_value("time", withdrawn["time"])


def _check_value(kind: str, text: Any) -> None:
    # This raises unless the value is text, with no half of a surrogate pair.
    text.encode()
    value = VALUE_KINDS[kind].read(text)
    if kind == "record":
        _require(_ORIGIN.fullmatch(text), "a reference is not in the form of one")
    if isinstance(value, datetime):
        _require(value.tzinfo, "a time has no zone")
        # This raises if the time is out of range in UTC, in which it is stored.
        value.astimezone(UTC)
    if isinstance(value, float | Decimal):
        _require(isfinite(value), "a number is not finite")
    if isinstance(value, Decimal):
        _require(abs(value.adjusted()) < _MAX_EXPONENT, "a number has too many digits")
