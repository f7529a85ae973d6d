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
"""What stands for the hash before a stream's first entry."""
ERASURES = "erasures"
"""The subject that records erasures."""
COVERED = "covered"
"""The group of that subject whose slots are each erased subject's key, the `entry_name` of each lone entry, and the
digest of each remainder."""
ERASED = "erased/"
"""An erased subject's name is this, and then its key."""
REDACTED = "redacted"
"""The kind of command in a remainder: the body that is left of an entry from which an erasure took some values."""

_PLACE = struct.Struct(">qqqq?")
_VERSION = struct.Struct(">qq")

Versions = tuple[tuple[int, int], ...]
"""Pairs of a subject's key and its version."""
Slots = dict[tuple[str, str], str]
"""A subject's state: the record in each group and slot."""


@dataclass(frozen=True, slots=True)
class Subject:
    """The unit of concurrency. Headers know it by its random key alone, so that its name can be erased."""

    name: str
    key: int
    secret: bytes
    """The key of the digests of its entries."""
    version: int = 0
    """How many entries it has."""
    head: str = ""
    """The digest of its latest transaction."""

    @staticmethod
    def new(name: str) -> "Subject":
        """Make a subject that has no entries yet, with a random key and secret."""
        return Subject(name=name, key=secrets.randbits(63), secret=secrets.token_bytes(32))

    @property
    def erased(self) -> bool:
        return self.name.startswith(ERASED)

    def digest(self, data: bytes) -> bytes:
        """Compute a digest that nobody can compute again once the subject's secret is gone."""
        return hmac.new(self.secret, data, "sha256").digest()


class Header(NamedTuple):
    """What the hash chain covers of one entry. It says nothing of the entry's content."""

    transaction: str
    subject: int
    """The key of the subject that it wrote to."""
    version: int
    reads: Versions
    """The other subjects that it read."""
    command_key: bytes | None
    """What finds the entry by its command's id, if that has one."""
    command_digest: bytes
    result_digest: bytes

    def link(self, stream: int, sequence: int, predecessor: bytes) -> bytes:
        """Return the bytes that an entry's hash is of."""
        place = _PLACE.pack(stream, sequence, self.subject, self.version, self.command_key is not None)
        digests = predecessor + bytes.fromhex(self.transaction) + self.command_digest + self.result_digest
        return place + digests + (self.command_key or b"") + pack_versions(self.reads)

    def hash(self, stream: int, sequence: int, predecessor: bytes) -> bytes:
        """Compute the entry's hash, at a place in a stream and after the entry whose hash is `predecessor`."""
        return sha256(self.link(stream, sequence, predecessor)).digest()


class Effects(NamedTuple):
    """What an entry does to the derived tables, apart from its grounds, which its records state."""

    live: dict[str, dict[str, str | None]]
    """By group and slot, the record that it puts there, or None if it empties the slot."""
    listed: list[str]
    """The records that it makes findable by their class."""


class Body(NamedTuple):
    """An entry's content, as four texts: the command's content and receipt, and the result's effects and RDF."""

    content: str
    receipt: str
    effects: str
    turtle: str

    def digests(self, subject: Subject) -> tuple[bytes, bytes]:
        """Compute the digest of the command and that of the result."""
        command_digest = subject.digest(f"{self.content}\n{self.receipt}".encode())
        result_digest = subject.digest(f"{self.effects}\n{self.turtle}".encode())
        return command_digest, result_digest

    def remainder_digest(self, subject: Subject, transaction: str) -> str:
        """Compute the digest by which an erasure vouches for this body, as the remainder of a transaction's."""
        return subject.digest("\n".join([transaction, *self]).encode()).hex()

    def read_effects(self) -> Effects:
        return Effects(*json.loads(self.effects))


GONE = Body(content="", receipt="{}", effects="[{},[]]", turtle="")
"""What is read in the place of an erased body: no command, no effects and no records."""


class Draft(NamedTuple):
    """An entry that is ready to append, with what the derived tables need of it."""

    header: Header
    body: Body
    effects: Effects
    grounds: set[str]
    """The transactions that minted the grounds of its records."""


class Placed(NamedTuple):
    """A draft that has been given its place in the journal."""

    position: int
    stream: int
    sequence: int
    hash: bytes
    draft: Draft


class Entry(NamedTuple):
    """A committed entry."""

    position: int
    """This orders it after all that it read. It is not part of the chain, and may skip."""
    stream: int
    sequence: int
    """Its number in its stream, from 1."""
    hash: bytes
    header: Header
    body: Body

    @property
    def erased(self) -> bool:
        return self.body == GONE

    @property
    def redacted(self) -> bool:
        """Whether its body says that it is a remainder. Only an erasure that has its digest shows that it is one."""
        return self.body.content.startswith(f'["{REDACTED}",')


class Head(NamedTuple):
    """The last entry of a stream, with its hash in hexadecimal."""

    position: int
    sequence: int
    hash: str


class Cut(dict[int, Head]):
    """Some of a journal: each stream, up to a head."""

    @property
    def size(self) -> int:
        """How many entries it has."""
        return sum(head.sequence for head in self.values())

    def position(self, stream: int) -> int:
        """Return the position of a stream's head, or 0 if the cut has none of that stream."""
        if stream not in self:
            return 0
        return self[stream].position

    def including(self, entries: Iterable[Entry]) -> "Cut":
        """Return this cut, moved on to take in some entries, which are given in order."""
        latest = {entry.stream: entry for entry in entries if entry.position > self.position(entry.stream)}
        extended = Cut(self)
        for stream, entry in latest.items():
            extended[stream] = Head(position=entry.position, sequence=entry.sequence, hash=entry.hash.hex())
        return extended

    @staticmethod
    def of(loaded: Mapping[str, Sequence[Any]]) -> "Cut":
        """Read a cut that has been through JSON."""
        cut = Cut()
        for stream, (position, sequence, digest) in loaded.items():
            cut[int(stream)] = Head(position=int(position), sequence=int(sequence), hash=str(digest))
        return cut


def entry_name(key: int, version: int) -> str:
    """Name one entry by its subject's key and its version, as an erasure does."""
    return f"{key}#{version}"


def pack_versions(versions: Versions) -> bytes:
    return b"".join([_VERSION.pack(key, version) for key, version in versions])


def unpack_versions(packed: bytes) -> Versions:
    return tuple(_VERSION.iter_unpack(packed))
