"""What a journal holds, and how it is hashed. docs/format.md describes the format."""

import hmac
import json
import secrets
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

GENESIS = bytes(32)
ERASURES, ERASED = "erasures", "erased/"
"""The subject that records erasures, and what an erased subject is called instead, before its key."""
_VERSION = struct.Struct(">qq")

Versions = tuple[tuple[int, int], ...]
"""Pairs of a subject's key and its version."""
Slots = dict[tuple[str, str], str]
"""A subject's live state: the record in each group and slot."""


@dataclass(frozen=True, slots=True)
class Subject:
    """The unit of concurrency. Headers know it by its random key alone, so that its name can be erased."""

    name: str
    key: int
    secret: bytes
    version: int = 0
    head: str = ""

    @staticmethod
    def new(name: str) -> "Subject":
        return Subject(name, secrets.randbits(63), secrets.token_bytes(32))

    @property
    def erased(self) -> bool:
        return self.name.startswith(ERASED)

    def digest(self, data: bytes) -> bytes:
        """A digest that nobody can recompute once the subject's secret is gone."""
        return hmac.digest(self.secret, data, "sha256")


class Header(NamedTuple):
    """What the hash chain covers of one entry. It says nothing of the entry's content."""

    transaction: str
    subject: int
    version: int
    reads: Versions
    command_key: bytes | None
    command_digest: bytes
    result_digest: bytes

    def link(self, stream: int, sequence: int, predecessor: bytes) -> bytes:
        """The bytes that an entry's hash is of."""
        place = struct.pack(">qqqq?", stream, sequence, self.subject, self.version, self.command_key is not None)
        digests = predecessor + bytes.fromhex(self.transaction) + self.command_digest + self.result_digest
        return place + digests + (self.command_key or b"") + pack_versions(self.reads)

    def hash(self, stream: int, sequence: int, predecessor: bytes) -> bytes:
        return sha256(self.link(stream, sequence, predecessor)).digest()


class Effects(NamedTuple):
    """What an entry does to the derived tables, apart from its grounds, which its records state."""

    live: dict[str, dict[str, str | None]]
    listed: list[str]


class Body(NamedTuple):
    """An entry's two bodies, as four parts: the command's content and receipt, and the result's effects and RDF."""

    content: str
    receipt: str
    effects: str
    turtle: str

    def digests(self, subject: Subject) -> tuple[bytes, bytes]:
        return (
            subject.digest(f"{self.content}\n{self.receipt}".encode()),
            subject.digest(f"{self.effects}\n{self.turtle}".encode()),
        )

    def read_effects(self) -> Effects:
        return Effects(*json.loads(self.effects))


GONE = Body("", "{}", "[{},[]]", "")
"""What is read in the place of an erased body: no command, no effects and no records."""


class Draft(NamedTuple):
    """An entry that is ready to append, with what the derived tables need of it."""

    header: Header
    body: Body
    effects: Effects
    grounds: set[str]


class Entry(NamedTuple):
    """A committed entry. `position` orders it after all that it read. It is not part of the chain, and may skip."""

    position: int
    stream: int
    sequence: int
    hash: bytes
    header: Header
    body: Body

    @property
    def erased(self) -> bool:
        return self.body == GONE


class Head(NamedTuple):
    """The last entry of a stream, with its hash in hexadecimal."""

    position: int
    sequence: int
    hash: str


class Cut(dict[int, Head]):
    """Some of a journal: each stream, up to a head."""

    @property
    def size(self) -> int:
        return sum(head.sequence for head in self.values())

    def position(self, stream: int) -> int:
        return self[stream].position if stream in self else 0

    def including(self, entries: Iterable[Entry]) -> "Cut":
        heads = {e.stream: e for e in entries if e.position > self.position(e.stream)}
        return Cut(self | {stream: Head(e.position, e.sequence, e.hash.hex()) for stream, e in heads.items()})

    @staticmethod
    def of(loaded: Mapping[str, Sequence[Any]]) -> "Cut":
        """A cut that has been through JSON."""
        return Cut({int(stream): Head(int(p), int(s), str(h)) for stream, (p, s, h) in loaded.items()})


def pack_versions(versions: Versions) -> bytes:
    return b"".join([_VERSION.pack(*pair) for pair in versions])


def unpack_versions(packed: bytes) -> Versions:
    return tuple(_VERSION.iter_unpack(packed))
