"""Writing a bundle, and verifying one. A bundle is written only after it has been verified as its reader would."""

from pathlib import Path

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.graph.files import replacing
from rightful.ledger.integrity.service import read_anchor, read_signed
from rightful.ledger.session import Session, user
from rightful.provenance.bundles.contents import gather, too_large
from rightful.provenance.bundles.file import Bundle, read, seal
from rightful.provenance.bundles.form import MAX_BYTES
from rightful.provenance.why import why


def bundle(
    session: Session,
    id: str | None,
    output: File,
    *,
    chain: bool = False,
    by: str | None = None,
    key: File | None = None,
) -> Bundle:
    """Sign what `why` explains, with its grounds, and write it to a file.

    `Ledger.bundle` describes the arguments.
    """
    signer = user(by)
    path = Path(output)
    if path.suffix.lower() == ".gz":
        raise BadInput("unwritable", f"A bundle is not compressed. Name it {path.stem}.")
    with session.journal().reading():
        explanation = why(session, id)
        fields = gather(session.view(), explanation, chain=chain)
    private_key = session.find_key(signer, key, create=True).private
    data = seal(fields | {"by": signer, "time": session.now().isoformat()}, private_key)
    if len(data) > MAX_BYTES:
        raise too_large("This decision")
    verified = read(data, f"The bundle from {session.location.name}")
    with replacing(path) as stream:
        stream.write(data)
    return verified


def verify_bundle(file: File, *, signer: str | None = None, anchor: File | None = None) -> Bundle:
    """Check a bundle. This needs no store.

    `Ledger.verify_bundle` describes the arguments.
    """
    trusted_anchor = None
    if anchor is not None:
        trusted_anchor = read_anchor(anchor, None)
    data = read_signed(file, "bundle", MAX_BYTES)
    return read(data, str(file), signer=signer, anchor=trusted_anchor)
