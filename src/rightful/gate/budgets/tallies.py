"""A conversation's running totals: the highest level and coupling so far, and the calls and tokens that it has spent.

Each step adds a tally that carries the totals, so a decision reads one however long the conversation is. A tally is an
entry of its own, which commits with its cause and holds only numbers. So erasing a call gives nothing back. A
sub-agent's step also adds a tally to each of its ancestors, which stays when the sub-agent's conversation is erased.
An erased conversation's totals stay in its mark, and a conversation of the same name goes on from those.

A limit's charges cannot do this job. Each belongs to an attempt, which words and reported usage lack, and all are on
one subject, for which every call of every conversation would then contend.
"""

from datetime import datetime
from typing import NamedTuple, get_args

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.commands import TALLY, TallyContent
from rightful.gate.conversation_marks import mark_of
from rightful.gate.delegation.lineage import ancestors
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

_GROUP = "tally"
_LATEST = "latest"
_LAST_RISE = "last-rise"
_COUPLINGS: tuple[records.TallyCoupling, ...] = get_args(records.TallyCoupling)


def latest_tally(source: Transaction | View, subject: str) -> records.Tally | None:
    """Read a conversation's totals. It has none until its first step is counted."""
    iri = source.slot(_LATEST, subject, _GROUP)
    if iri is None:
        return None
    return source.record(Iri[records.Tally](iri))


class Totals(NamedTuple):
    """What counts against a conversation. The defaults are those with which one starts."""

    level: int = 0
    coupling: records.TallyCoupling = "sealed"
    calls: int = 0
    tokens: int = 0
    estimated_tokens: int = 0
    grounds: tuple[Iri, ...] = ()
    """The tally or the mark that has them."""


def totals_of(source: Transaction | View, subject: str) -> Totals:
    """Read what counts against a conversation, which includes what it had spent before it was erased."""
    holder = latest_tally(source, subject) or mark_of(source, subject)
    if holder is None:
        return Totals()
    return Totals(
        level=holder.level,
        coupling=holder.coupling,
        calls=holder.calls,
        tokens=holder.tokens,
        estimated_tokens=holder.estimated_tokens,
        grounds=(holder.iri,),
    )


def tally_command(subject: str, step: TallyContent, now: datetime) -> Command:
    """Make the command that adds a step to a conversation's totals."""
    return TALLY.command(subject, step, receipt=received_at(now))


def send_step(transaction: Transaction, step: TallyContent) -> None:
    """Add the command that counts a step of this conversation, so that the two commit together."""
    transaction.next.append(tally_command(transaction.subject.name, step, transaction.received))


def add_step(transaction: Transaction[TallyContent]) -> None:
    """Write a conversation's totals after one more step, and pass its own steps on to its ancestors."""
    step = transaction.command.content
    subject = transaction.subject.name
    # A sub-agent tells each of its ancestors itself.
    above = [] if step["cause"] == "sub-agent" else ancestors(transaction, subject)
    before = totals_of(transaction, subject)
    latest = latest_tally(transaction, subject)
    added, estimated = _tokens_after(step, estimated=before.estimated_tokens)
    last_rise = transaction.slot(_LAST_RISE, group=_GROUP)
    tally = records.Tally(
        conversation=state.conversation_name(subject),
        sequence=latest.sequence + 1 if latest else 1,
        cause=step["cause"],
        attempt=Iri(step["attempt"]) if "attempt" in step else None,
        passed_from=Iri(step["passed_from"]) if "passed_from" in step else None,
        last_rise=Iri(last_rise) if last_rise else None,
        level=max(before.level, step.get("level", 0)),
        coupling=max(before.coupling, step.get("coupling", "sealed"), key=_COUPLINGS.index),
        calls=before.calls + step.get("calls", 0),
        tokens=before.tokens + added,
        estimated_tokens=estimated,
        generated_at_time=transaction.received,
    )
    transaction.mint(tally)
    transaction.set_state(_LATEST, tally.iri, _GROUP)
    if (tally.level, tally.coupling) != (before.level, before.coupling):
        transaction.set_state(_LAST_RISE, tally.iri, _GROUP)
    passed_on = TallyContent(
        cause="sub-agent",
        passed_from=tally.iri,
        level=tally.level,
        coupling=tally.coupling,
        calls=step.get("calls", 0),
        tokens=added,
    )
    transaction.next += [tally_command(ancestor, passed_on, transaction.received) for ancestor in above]


def _tokens_after(step: TallyContent, *, estimated: int) -> tuple[int, int]:
    """Give the tokens that a step adds, and how many estimated ones then wait for the host's next report."""
    match step["cause"]:
        case "usage":
            # The model has read what was estimated since the last report, so this one includes it.
            return max(step["tokens"] - estimated, 0), 0
        case "sub-agent":
            return step["tokens"], estimated
    return step["tokens"], estimated + step["tokens"]
