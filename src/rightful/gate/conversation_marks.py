"""What outlasts an erased conversation, so that one which comes back under its name gets no more than it would have.

A mark is kept on `GATE`, under the digest of the conversation's name. It holds numbers, keyed digests, and names that a
stored policy has anyway. `outlasting.py` works that out, and the mark commits with the erasure.

No transaction commits across an erasure, and a mark changes only with one. So a mark need not count as read.
"""

from collections.abc import Iterable
from datetime import datetime

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.clients import digest_of_name
from rightful.gate.commands import MarkErasedContent
from rightful.gate.tool_names import may_overlap
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

_ERASED = "erased-conversations"


def mark_of(source: Transaction | View, subject: str) -> records.ConversationMark | None:
    """Read what is left of the erased conversations that had this name. In a store with no erasure, read nothing."""
    view = view_of(source)
    if not view.erasures:
        return None
    iri = view.slot(digest_of_name(view, subject), state.GATE, _ERASED)
    if iri is None:
        return None
    return view.record(Iri[records.ConversationMark](iri))


def mark_erased(transaction: Transaction[MarkErasedContent]) -> None:
    """Write, on `GATE`, a mark for each conversation that an erasure takes."""
    for conversation, kept in sorted(transaction.command.content["conversations"].items()):
        mark = records.ConversationMark(
            level=kept["level"],
            coupling=kept["coupling"],
            calls=kept["calls"],
            tokens=kept["tokens"],
            estimated_tokens=kept["estimated_tokens"],
            tried_tools=tuple(kept["tried_tools"]),
            asked_tools=tuple(kept["asked_tools"]),
            fixed_facts=tuple(kept["fixed_facts"]),
            denied_calls=tuple(kept["denied_calls"]),
            generated_at_time=transaction.received,
        )
        transaction.set_state(conversation, transaction.mint(mark).iri, _ERASED)


def may_have_tried(mark: records.ConversationMark, names: Iterable[str]) -> bool:
    """Say whether the conversation may have tried a tool that one of these names or patterns stands for."""
    return any(may_overlap(name, tried) for name in names for tried in mark.tried_tools)


def fixed_fact(view: View, subject: str, *, name: str, digest: str) -> str:
    """Spell a session fact as a mark keeps it. Equal values of two conversations have different spellings."""
    return f"{digest_of_name(view, state.compound_name(subject, name, digest))} {name}"


def had_another_fact(view: View, subject: str, *, name: str, digest: str) -> bool:
    """Say whether an erased conversation of this name had a session fact with another value."""
    mark = mark_of(view, subject)
    if mark is None:
        return False
    earlier = [fact for fact in mark.fixed_facts if fact.partition(" ")[2] == name]
    return bool(earlier) and fixed_fact(view, subject, name=name, digest=digest) not in earlier


def denied_call(view: View, subject: str, *, digest: str, until: datetime) -> str:
    """Spell a person's denial of an exact call as a mark keeps it."""
    return f"{_call_name(view, subject, digest)} {until.isoformat()}"


def standing_denials(mark: records.ConversationMark, now: datetime) -> list[str]:
    """List a mark's denials that have not lapsed."""
    return [denial for denial in mark.denied_calls if now < datetime.fromisoformat(denial.partition(" ")[2])]


def mark_denying(transaction: Transaction, digest: str) -> records.ConversationMark | None:
    """Find this conversation's mark, if a person's denial of an exact call still stands in it."""
    subject = transaction.subject.name
    mark = mark_of(transaction, subject)
    if mark is None:
        return None
    name = _call_name(transaction.view, subject, digest)
    is_denied = any(denial.startswith(name) for denial in standing_denials(mark, transaction.received))
    return mark if is_denied else None


def _call_name(view: View, subject: str, digest: str) -> str:
    return digest_of_name(view, state.compound_name(subject, digest))
