"""The handoff file: one line with its format and a SHA-256, then the bytes that this covers, which are zlib of JSON.

Reading trusts nothing: size, hash, unpacked size and form are checked in that order, before any record is looked at.
"""

import json
import re
import zlib
from collections.abc import Iterable
from datetime import UTC
from hashlib import sha256
from math import isfinite
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.records import ACTIVITY, COLLECTION, ENTITY
from rightful.graph import turtle
from rightful.graph.shacl.shapes import our_hierarchy
from rightful.ledger.command import canonical
from rightful.memory.branches import full_name
from rightful.memory.handoff.export import LOCAL, VALUES, Step
from rightful.memory.handoff.importer import malformed

LIMIT, UNPACKED_LIMIT = 8 << 20, 64 << 20
_FORMAT = b"rightful-handoff/1 sha256:"
_HEADER = re.compile(re.escape(_FORMAT) + rb"([0-9a-f]{64})\n")
_ORIGIN = re.compile(rf"{SCHEME}[0-9a-f]{{{TRANSACTION_DIGITS}}}/[A-Za-z]+[0-9]+")
_TERM = re.compile(r"(mem|core|prov):[a-z][A-Za-z0-9]*")
_GROUNDS = ("prov:wasDerivedFrom", "prov:hadMember")
_ITEM = {"origin", "type", "role", "properties", "approved", "withdrawn"}


def too_large(what: str, limit: int, option: str) -> BadInput:
    message = f"The handoff {what} more than {limit:,} bytes, and is never cut. Raise {option}. Nothing was written."
    return BadInput("handoff-too-large", message, limit=limit)


def encode(branch: str, steps: Iterable[Step], limit: int, unpacked_limit: int) -> tuple[bytes, str]:
    """The file and its hash. It stops reading the steps once they cannot fit."""
    kept, size = [], 0
    for step in steps:
        kept.append(step)
        if (size := size + len(canonical(step))) > unpacked_limit:
            break
    text = canonical({"branch": branch, "steps": kept}).encode()
    if len(text) > unpacked_limit:
        raise too_large("unpacks to", unpacked_limit, "--unpacked-limit")
    packed = zlib.compress(text, 9)
    digest = sha256(packed).hexdigest()
    data = _FORMAT + digest.encode() + b"\n" + packed
    if len(data) > limit:
        raise too_large(f"takes {len(data):,} bytes, which is", limit, "--limit")
    return data, digest


def decode(data: bytes, expected: str | None, unpacked_limit: int) -> tuple[str, list[Step], str]:
    """The branch's name, its steps and the file's hash."""
    header = _HEADER.match(data)
    if not header and _FORMAT in data[:64]:
        raise malformed("its first line was changed, as by saving it as text. It is binary: copy it again as such")
    if not header:
        raise malformed(f"it does not start with {_FORMAT.decode()}")
    packed = data[header.end() :]
    if (digest := sha256(packed).hexdigest()) != header[1].decode():
        raise BadInput("bad-hash", "The file does not match its own hash: it was changed or cut short. Fetch it again.")
    if expected is not None and digest != expected.lower().removeprefix("sha256:"):
        raise BadInput("bad-hash", f"This is not the file that was expected: its hash is {digest}.")
    try:
        stream = zlib.decompressobj()
        text = stream.decompress(packed, unpacked_limit + 1)
        if len(text) > unpacked_limit:
            raise too_large("unpacks to", unpacked_limit, "--unpacked-limit")
        _require(stream.eof and not stream.unused_data, "it is not one whole compressed stream")
        content = json.loads(text)
        _require(canonical(content).encode() == text, "its JSON is not canonical")
        _check(content)
    except (zlib.error, ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        raise malformed("its content is not in the form of one") from None
    return content["branch"], content["steps"], digest


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise malformed(problem)


def _check(content: Any) -> None:
    classes = {"mem:Memorandum", *map(turtle.prefixed, our_hierarchy())}
    _require(content.keys() == {"branch", "steps"} and content["steps"], "it has no steps")
    actor = full_name(content["branch"]).partition("/")[0]
    _require(f"{actor}/{content['steps'][-1]['branch']}" == content["branch"], "it ends on another branch")
    _require(content["steps"][0]["branch"] == "main", "it does not start on main")
    for step in content["steps"]:
        _require(step.keys() == {"branch", "records"} and step["records"], "a step has no records")
        full_name(actor + "/" + step["branch"])
        for item in step["records"]:
            _require(item.keys() == _ITEM and _ORIGIN.fullmatch(item["origin"]), "a record is not in the form of one")
            known = item["type"] in classes and item["type"].startswith("mem:")
            _require(known, f"this release has no memory record of the class {item['type'][:80]!r}")
            _require(item["role"] in (ENTITY, ACTIVITY, COLLECTION, "prov:Agent"), "a record has an unknown role")
            for term, (kind, texts) in item["properties"].items():
                _require(_TERM.fullmatch(term) and term not in LOCAL, f"a file may not set {term[:80]!r}")
                _require(kind == "record" or term not in _GROUNDS, "a ground is not a record")
                _check_values(kind, texts)
            if (withdrawn := item["withdrawn"]) is not None:
                _check_values("text", [withdrawn["reason"]])
                _check_values("time", [withdrawn["time"]])


def _check_values(kind: str, texts: Any) -> None:
    _require(isinstance(texts, list) and texts, "a property has no values")
    for text in texts:
        text.encode()
        value = VALUES[kind][1](text)
        _require(kind != "record" or _ORIGIN.fullmatch(text), "a reference is not in the form of one")
        _require(kind != "time" or (value.tzinfo and value.astimezone(UTC)), "a time has no zone")
        _require(kind not in ("double", "decimal") or isfinite(value), "a number is not finite")
        _require(kind != "decimal" or abs(value.adjusted()) < 400, "a number has too many digits")
