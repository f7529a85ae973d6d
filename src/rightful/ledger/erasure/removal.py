"""The one commit in which content leaves the journal, together with the signed record of that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from rightful.core.iris import Iri
from rightful.journal.entries import ERASURES, Subject
from rightful.ledger import signing
from rightful.ledger.command import Command, received_at
from rightful.ledger.erasure import OLDER_THAN
from rightful.ledger.erasure.command import erasure_content, remainder_digests
from rightful.ledger.erasure.partial import Part, erase_part
from rightful.ledger.erasure.redaction import Redaction, redact
from rightful.ledger.erasure.references import References
from rightful.ledger.erasure.targets import erasable_modules
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.ledger.withdrawals import retraction_command

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


class Authority(NamedTuple):
    """Who signs an erasure, and why."""

    by: str
    key: "Ed25519PrivateKey"
    reason: str
    older_than: datetime | None = None
    """If it is made for retention, the time before which all that it takes was last active."""


@dataclass(frozen=True, kw_only=True)
class Removal:
    """What one erasure takes: whole subjects, parts of others, and values of entries that stay."""

    subjects: Sequence[Subject]
    parts: Sequence[Part]
    references: References
    outlasting: Sequence[Command]
    """What `outlasting_commands` gives for the subjects."""
    redaction: Redaction = field(default_factory=Redaction)


def outlasting_commands(view: View, subjects: Collection[Subject], now: datetime) -> list[Command]:
    """Ask each module for the commands that keep what must go on binding once these subjects are erased."""
    return [command for module in erasable_modules() for command in module.outlasting(view, subjects, now)]


def remove(session: Session, removal: Removal, authority: Authority, now: datetime) -> Iri:
    """Write an erasure and remove its content, and return its record. Use it inside `writing`, after `hold_all`."""
    journal = session.journal()
    content = erasure_content(
        subjects=removal.subjects,
        parts=removal.parts,
        references=removal.references,
        reason=authority.reason,
        by=authority.by,
    )
    if removal.redaction.entries:
        content["redacted"] = remainder_digests(journal, removal.redaction.entries)
    if authority.older_than:
        content[OLDER_THAN] = authority.older_than.isoformat()
    command = Command("erase", ERASURES, content, receipt=received_at(now))
    (receipt,) = session.writer().submit([signing.signed(command, authority.key)])
    erasure = receipt.records[0].iri

    gone = [subject.name for subject in removal.subjects]
    following = list(removal.outlasting)
    for part in removal.parts:
        following += erase_part(journal, part, erasure=erasure, now=now, gone=gone)
    redact(journal, removal.redaction.entries)
    view = session.view()
    for iri in removal.redaction.erased:
        reason = f"erased: {authority.reason}"
        following.append(retraction_command(view.subject_of(iri), iri, reason, by=authority.by, now=now))
    journal.erase([subject.key for subject in removal.subjects], in_part=[part.subject.key for part in removal.parts])
    session.writer().submit(following)
    return erasure
