"""The services that verify a store and anchor it. Neither writes to its journal."""

from dataclasses import replace
from pathlib import Path

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.graph.files import replacing
from rightful.ledger.integrity import anchors, verification
from rightful.ledger.integrity.anchors import Anchor
from rightful.ledger.integrity.audit import Audit
from rightful.ledger.session import Session, user

_NO_ANCHOR = (
    "This does not prove that the newest entries were not cut off, that no stream was removed, or that the history "
    "was not rewritten. That takes --anchor."
)


def verify(
    session: Session, progress: Progress | None = None, *, anchor: File | None = None, signer: str | None = None
) -> Audit:
    """Check the hash chains, each entry's digests, the subjects' versions and the derived tables.

    `Ledger.verify` describes the arguments.
    """
    if anchor is None and signer is not None:
        raise BadInput("no-anchor", "--signer is the key of an anchor. Name the file with --anchor.")
    journal = session.journal()
    if anchor is None:
        audit = verification.verify(journal, progress)
        return replace(audit, unproved=[*audit.unproved, _NO_ANCHOR])

    anchored = read_anchor(anchor, signer)
    audit = verification.verify(journal, progress=progress, anchor_problems=anchored.problems)
    unproved = list(audit.unproved)
    later_entries = audit.entries - anchored.streams.size
    if later_entries > 0:
        unproved.append(f"The anchor does not cover the {later_entries:,} entries that were written after it.")
    if signer is None:
        unproved.append(f"It is only as good as its key, {anchored.public_key}. Require yours with --signer.")
    return replace(audit, unproved=unproved)


def anchor(session: Session, output: File | None = None, *, by: str | None = None, key: File | None = None) -> Anchor:
    """Sign the head of every stream.

    `Ledger.anchor` describes the arguments.
    """
    journal = session.journal()
    signer = user(by)
    private_key = session.find_key(signer, key, create=True).private
    signed = Anchor.of(journal, by=signer, key=private_key, now=session.now())
    if output is not None:
        with replacing(Path(output)) as stream:
            stream.write(signed.text().encode())
    return signed


def read_signed(file: File, kind: str, limit: int) -> bytes:
    """Read a file of at most `limit` bytes, whose signature the caller checks. `kind` is what an error calls it."""
    try:
        with Path(file).open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise BadInput("unreadable", f"Cannot read the {kind} {file}: {error.strerror}.") from None
    if len(data) > limit:
        raise BadInput("too-large", f"{file} is over {limit // 2**20} MiB, which no {kind} is.")
    return data


def read_anchor(file: File, signer: str | None) -> Anchor:
    """Read an anchor's file and check its signature, which must be `signer`'s if that public key is given."""
    data = read_signed(file, kind="anchor", limit=anchors.MAX_BYTES)
    return Anchor.read(data, name=str(file), signer=signer)
