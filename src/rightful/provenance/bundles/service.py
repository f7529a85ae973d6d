"""One decision, for somebody who has no store."""

from functools import partial
from pathlib import Path

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.graph.files import replacing
from rightful.ledger.integrity.service import read_anchor, read_signed
from rightful.ledger.session import Session, user
from rightful.provenance.bundles import contents as bundling
from rightful.provenance.bundles import file as bundles
from rightful.provenance.bundles.file import Bundle
from rightful.provenance.why import why
from rightful.provenance.withdrawals import withdrawal_of


def bundle(
    session: Session,
    id: str | None,
    output: File,
    *,
    chain: bool = False,
    by: str | None = None,
    key: File | None = None,
) -> Bundle:
    """Sign what `why` explains, with its grounds, into a file. The key is made if it is new.

    With `chain` it can be checked against an anchor, but discloses whole entries and their subjects' secrets.
    """
    name, path = user(by), Path(output)
    if path.suffix.lower() == ".gz":
        raise BadInput("unwritable", f"A bundle is not compressed. Name it {path.stem}.")
    from rightful.contracts.revocations import ending
    from rightful.memory.branches import Branch

    with session.journal().reading():
        told, view = why(session, id), session.view()
        decision = view.record(Iri(told.id))
        withdrawal = (
            Branch(view, view.record(branch)["core:name"]).withdrawal
            if (branch := decision.get("mem:branch"))
            else partial(withdrawal_of, view)
        )
        fields = bundling.contents(view, decision, told, lambda r: withdrawal(r.iri) or ending(view, r), chain)
    signing_key = session.find_key(name, key, create=True).private
    data = bundles.seal(fields | {"by": name, "time": session.now().isoformat()}, signing_key)
    if len(data) > bundles.MAX_BYTES:
        raise bundling.too_large("This decision")
    made = bundles.read(data, f"The bundle from {session.location.name}")
    with replacing(path) as stream:
        stream.write(data)
    return made


def verify_bundle(file: File, *, signer: str | None = None, anchor: File | None = None) -> Bundle:
    """Check a bundle, with no store. `signer` is the public key that it must have, and `anchor` one you trust."""
    held = None if anchor is None else read_anchor(anchor, None)
    return bundles.read(read_signed(file, "bundle", bundles.MAX_BYTES), str(file), signer, held)
