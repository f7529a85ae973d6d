"""The service that merges entities and sets the trust of sources. `Ledger.merge` and `Ledger.trust` document it."""

from datetime import datetime

from rightful.algebra import commands, records, registry
from rightful.algebra.source_trust import SOURCES
from rightful.algebra.versions import indexing_of_emissions
from rightful.core.errors import BadInput, suggest
from rightful.core.redaction import without_url_password
from rightful.core.spelling import has_surrogate
from rightful.core.times import given_time
from rightful.ledger.command import salted_receipt
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user


def merge(session: Session, duplicate: str, *, into: str, reason: str, by: str | None) -> str:
    """Write that two entities are one, and return the id of the merge."""
    reason = checked_reason(reason)
    journal = session.journal()
    with journal.writing():
        journal.hold_all()
        merged_name = _name_of(session, duplicate)
        survivor_name = _name_of(session, into)
        if merged_name == survivor_name:
            raise BadInput("same-entity", f"{duplicate!r} and {into!r} are one entity already, {survivor_name!r}.")
        content = commands.MergeContent(into=survivor_name, reason=reason, by=user(by))
        subject = registry.IDENTITIES + merged_name
        command = commands.MERGE.command(subject, content, receipt=salted_receipt(session.now()))
        receipt, *_ = session.writer().submit([command, *indexing_of_emissions(session)])
    return receipt.records[0].iri


def _name_of(session: Session, identifier: str) -> str:
    entity: records.Entity | None = registry.resolve(session.view(), registry.checked_identifier(identifier))
    if entity is None:
        hint = suggest(identifier, registry.identifiers(session.journal()))
        raise BadInput("unknown-entity", f"{identifier!r} is not registered.{hint}")
    return entity.name


def set_trust(
    session: Session, source: str, trust: float, *, reason: str, since: datetime | str | None, by: str | None
) -> str:
    """Write how far a source is trusted from a time on, and return the id of the setting."""
    if not source or source != source.strip() or has_surrogate(source) or "\0" in source:
        raise BadInput("bad-source", f"{source[:80]!r} cannot name a source. Write it as its events do.")
    if isinstance(trust, bool) or not 0 <= trust <= 1:
        raise BadInput("bad-trust", f"A source's trust is a number from 0 to 1, and not {trust!r}.")
    now = session.now()
    content = commands.SetTrustContent(
        source=without_url_password(source),
        trust=float(trust),
        since=(given_time(since) or now).isoformat(),
        reason=checked_reason(reason),
        by=user(by),
    )
    command = commands.SET_TRUST.command(SOURCES, content, receipt=salted_receipt(now))
    (receipt,) = session.writer(create=True).submit([command])
    return receipt.records[0].iri
