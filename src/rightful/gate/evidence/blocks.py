"""Citing many facts through a few blocks, which later calls share.

A list of facts is cut after each IRI whose checksum says so, and each piece becomes a block. The same is done to the
blocks, until few are left. So a fact that is added, replaced or retracted changes only the blocks that hold it, and
a call stores O(log n) for n facts. A block is found again by the digest of its members.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any
from zlib import crc32

from rightful.core.iris import Iri
from rightful.gate import records
from rightful.ledger.cones import require_intact
from rightful.ledger.transaction import Transaction

_FEW = 16
_AVERAGE_MEMBERS = 8
_BLOCKS = "blocks"


def require_intact_for(transaction: Transaction, tool: str, grounds: Sequence[Iri]) -> None:
    """Raise `Damaged` unless the cones of a call's grounds are intact.

    What was found is remembered for each tool, so one that reads many facts does not slow the others down.
    """
    require_intact(transaction.view, f"{transaction.subject.name} {tool}", grounds)


def cited(transaction: Transaction, tool: str, grounds: Sequence[Iri]) -> tuple[Iri, ...]:
    """Give the grounds to store for a call, with blocks in the place of many facts. This may mint blocks."""
    if len(grounds) <= _FEW:
        return tuple(grounds)
    others = [ground for ground in grounds if ground.kind != "Fact"]
    parts = [ground for ground in grounds if ground.kind == "Fact"]
    reused: list[Iri] = []
    while len(parts) > _FEW:
        joined = _join_pieces(transaction, parts, reused)
        if len(joined) == len(parts):
            break
        parts = joined
    require_intact_for(transaction, tool, reused)
    return (*others, *parts)


def _join_pieces(transaction: Transaction, parts: Sequence[Iri], reused: list[Iri]) -> list[Iri]:
    """Put a block in the place of each whole piece. What follows the last cut stays, since it will grow."""
    joined: list[Iri] = []
    piece: list[Iri] = []
    for part in parts:
        piece.append(part)
        if len(piece) > 1 and crc32(part.encode()) % _AVERAGE_MEMBERS == 0:
            joined.append(_block_of(transaction, piece, reused))
            piece = []
    return joined + piece


def _block_of(transaction: Transaction, members: list[Iri[Any]], reused: list[Iri]) -> Iri:
    slot = sha256(" ".join(members).encode()).hexdigest()[:32]
    if block := transaction.slot(slot, group=_BLOCKS):
        reused.append(block)
        return block
    block = transaction.mint(records.FactBlock(had_member=tuple(members))).iri
    transaction.set_state(slot, block, _BLOCKS)
    return block
