"""Looking after a store: checking it and anchoring it."""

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

    With an `anchor`, check also that nothing which it covers is gone. `signer` is the public key that it must have.
    """
    if anchor is None and signer is not None:
        raise BadInput("no-anchor", "--signer is the key of an anchor. Name the file with --anchor.")
    journal, held = session.journal(), None if anchor is None else read_anchor(anchor, signer)
    checked = verification.verify(journal, progress, held.problems if held else None)
    if held is None:
        return replace(checked, unproved=[*checked.unproved, _NO_ANCHOR])
    later, unproved = checked.entries - held.streams.size, [*checked.unproved]
    if later > 0:
        unproved.append(f"The anchor does not cover the {later:,} entries that were written after it.")
    if signer is None:
        unproved.append(f"It is only as good as its key, {held.public_key}. Require yours with --signer.")
    return replace(checked, unproved=unproved)


def anchor(session: Session, output: File | None = None, *, by: str | None = None, key: File | None = None) -> Anchor:
    """Sign the head of every stream, and write that to `output` if it is given. The key is made if it is new."""
    journal, name = session.journal(), user(by)
    anchor = Anchor.of(journal, name, session.find_key(name, key, create=True).private, session.now())
    if output is not None:
        with replacing(Path(output)) as stream:
            stream.write(anchor.text().encode())
    return anchor


def read_signed(file: File, kind: str, limit: int) -> bytes:
    try:
        with Path(file).open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise BadInput("unreadable", f"Cannot read the {kind} {file}: {error.strerror}.") from None
    if len(data) > limit:
        raise BadInput("too-large", f"{file} is over {limit // 2**20} MiB, which no {kind} is.")
    return data


def read_anchor(file: File, signer: str | None) -> Anchor:
    return Anchor.read(read_signed(file, "anchor", anchors.MAX_BYTES), str(file), signer)
