"""What a journal holds, and how it is hashed. docs/architecture.md describes the format."""

import hmac
import json
import secrets
import struct
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

GENESIS = bytes(32)
_VERSION = struct.Struct(">qq")

Versions = tuple[tuple[int, int], ...]
"""Pairs of a subject's key and its version."""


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

    def digest(self, data: bytes) -> bytes:
        """A digest that nobody can recompute once the subject's secret is gone."""
        return hmac.digest(self.secret, data, "sha256")


class Header(NamedTuple):
    """What the hash chain covers of one entry. It says nothing of the entry's content."""

    run: str
    subject: int
    version: int
    reads: Versions
    command_key: bytes | None
    command_digest: bytes
    result_digest: bytes

    def hash(self, stream: int, sequence: int, predecessor: bytes) -> bytes:
        place = struct.pack(">qqqq?", stream, sequence, self.subject, self.version, self.command_key is not None)
        digests = predecessor + bytes.fromhex(self.run) + self.command_digest + self.result_digest
        return sha256(place + digests + (self.command_key or b"") + pack_versions(self.reads)).digest()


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


class Draft(NamedTuple):
    """An entry that is ready to append, with what the derived tables need of it."""

    header: Header
    body: Body
    effects: Effects
    grounds: set[str]


class Entry(NamedTuple):
    """A committed entry. `position` is the order of commit in this store, and is not part of the chain."""

    position: int
    stream: int
    sequence: int
    hash: bytes
    header: Header
    body: Body


def pack_versions(versions: Versions) -> bytes:
    return b"".join([_VERSION.pack(*pair) for pair in versions])


def unpack_versions(packed: bytes) -> Versions:
    return tuple(_VERSION.iter_unpack(packed))
