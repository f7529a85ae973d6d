"""How far each source is trusted, over time.

All settings are on one subject, which each transaction reads. While that has no entry, nothing else is read.
"""

from datetime import datetime

from rightful.algebra import commands, records, state
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction
from rightful.ledger.withdrawals import withdrawal_of

SOURCES = "sources"
"""The subject that has every setting of a source's trust."""


def set_trust(transaction: Transaction[commands.SetTrustContent]) -> None:
    """Write how far a source is trusted from a time on."""
    content = transaction.command.content
    setting = records.SourceTrust(
        source=content["source"],
        trust=content["trust"],
        time=datetime.fromisoformat(content["since"]),
        description=content["reason"],
        by=content["by"],
        generated_at_time=transaction.received,
    )
    state.trust_setting(setting.source, transaction.sequence).write(transaction, transaction.mint(setting).iri)


def trust_in_force(transaction: Transaction, event: records.Event) -> records.SourceTrust | None:
    """Return the standing setting that began last, at or before an event. Of two with one time, the later made wins."""
    if not transaction.version_of(SOURCES):
        return None
    in_force = None
    for setting in transaction.view.records(state.trust_settings(transaction, SOURCES, event.source)):
        if setting.time > event.time or (in_force and setting.time < in_force.time):
            continue
        if withdrawal_of(transaction, setting.iri) is None:
            in_force = setting
    return in_force


def source_trust_behind(transaction: Transaction, evidence: records.Evidence) -> float:
    """Return the trust that was in force for the source of some evidence when it was admitted, or 1."""
    for ground in evidence.was_derived_from:
        if ground.kind == "SourceTrust":
            setting: Iri[records.SourceTrust] = Iri(ground)
            return transaction.record(setting).trust
    return 1.0
