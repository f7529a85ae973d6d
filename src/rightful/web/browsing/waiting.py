"""Requests and answers, as an approver sees them in the explorer. Nothing here writes."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from rightful.algebra.outcomes import main_result
from rightful.client import Ledger
from rightful.gate import records as gate
from rightful.gate.state import GATE
from rightful.gate.timelines.places import conversation_of
from rightful.ledger import signing
from rightful.ledger.ids import locate
from rightful.ledger.records import Approval
from rightful.provenance.approvals.fates import Fate
from rightful.provenance.approvals.history import History, Listed
from rightful.provenance.approvals.requests import Request
from rightful.web.browsing.dossier import Dossier
from rightful.web.browsing.lines import Line, line_of
from rightful.web.browsing.readable import Readable, readable

_MOST_EARLIER_ANSWERS = 5
_MOST_EVIDENCE = 12
_FOLDED_FROM = 1000
"""Evidence of this many characters starts folded."""
_LEFT_OUT_FROM = 20_000
"""Evidence of this many characters is only linked to. Arguments are always shown, since they are what is signed."""


class Evidence(NamedTuple):
    """A result, the user's words or a session fact, on which a call rests."""

    line: Line
    time: datetime | None
    """When it was looked up or said."""
    value: Readable | None
    """None if it is too long for a card."""
    is_folded: bool


class Row(NamedTuple):
    """A request that no longer waits, in a list."""

    request: Request
    fate: Fate
    conversation: str | None


@dataclass(frozen=True)
class Card:
    """All that the explorer shows of one request."""

    request: Request
    fate: Fate
    dossier: Dossier
    conversation: str | None
    arguments: Readable
    evidence: list[Evidence]
    more_evidence: int
    earlier: list[Row]
    """The latest answers to other requests for the same call."""
    more_earlier: int
    obstacle: str | None
    """Why this visitor cannot answer it."""


def card_of(ledger: Ledger, history: History, request: Request, *, visitor: str, all_earlier: bool = False) -> Card:
    """Read a request's card, for the visitor who has a name."""
    dossier = Dossier(ledger, request.id)
    fate = ledger.approvals.fate(request.id)
    assert fate, "a request has a fate"
    facts = _facts_under(dossier)
    earlier = history.answers_to_same_call(request)
    shown_count = len(earlier) if all_earlier else _MOST_EARLIER_ANSWERS
    return Card(
        request=request,
        fate=fate,
        dossier=dossier,
        conversation=conversation_of(dossier.view, request.id),
        arguments=readable(request.arguments),
        evidence=[_as_evidence(dossier, fact) for fact in facts[:_MOST_EVIDENCE]],
        more_evidence=len(facts[_MOST_EVIDENCE:]),
        earlier=[row_of(ledger, history, listed) for listed in earlier[:shown_count]],
        more_earlier=len(earlier[shown_count:]),
        obstacle=_obstacle(ledger, request, visitor),
    )


def row_of(ledger: Ledger, history: History, listed: Listed) -> Row:
    """Read one row of the history."""
    past = history.read(listed)
    return Row(request=past.request, fate=past.fate, conversation=conversation_of(ledger.session.view(), listed.id))


def _facts_under(dossier: Dossier) -> list[gate.Fact | gate.SessionFact]:
    """List the evidence in a call's cone, newest first, and then its session facts."""
    if not isinstance(dossier.record, gate.Judgement):
        return []  # The reasons of a purpose's request give its values already.
    results = [record for record in dossier.cone if isinstance(record, gate.Fact)]
    results.sort(key=lambda fact: (fact.generated_at_time, fact.sequence, fact.iri), reverse=True)
    return [*results, *(record for record in dossier.cone if isinstance(record, gate.SessionFact))]


def _as_evidence(dossier: Dossier, fact: gate.Fact | gate.SessionFact) -> Evidence:
    size = len(fact.content)
    value = readable(json.loads(fact.content)) if size < _LEFT_OUT_FROM else None
    if isinstance(fact, gate.SessionFact):
        line = Line(id=fact.iri, label="session fact", text=fact.name)
        return Evidence(line=line, time=None, value=value, is_folded=size >= _FOLDED_FROM)
    line = Line(id=fact.iri, label=" ".join(filter(None, [fact.name, fact.key])), text=f"from {fact.tool}")
    return Evidence(line=line, time=fact.generated_at_time, value=value, is_folded=size >= _FOLDED_FROM)


def _obstacle(ledger: Ledger, request: Request, name: str) -> str | None:
    """Say why somebody cannot answer a request, or return None if they can."""
    is_own_call = request.purpose == GATE and request.entity == name
    if is_own_call:
        return f"{name} made this request, and cannot answer it."
    if signing.holder(ledger.session.view(), name, request.role) is None:
        refusal = signing.not_enrolled(name, request.role)
        return f"{name} is not enrolled to answer this. {refusal.message}"
    return None


class Answered(NamedTuple):
    """An answer that has just been given."""

    request: Request
    fate: Fate
    lines: list[Line]
    """One for the answer, and one for the result if everything was decided afresh with it."""


def answered(ledger: Ledger, id: str) -> Answered | None:
    """Read the answer in a transaction, if it has one."""
    records, _ = locate(ledger.session.journal(), id)
    if not records or not isinstance(records[0], Approval):
        return None
    view = ledger.session.view()
    answer = records[0]
    lines = [line_of(view, answer)]
    result = main_result(records)
    if result.iri != answer.iri:
        lines.append(line_of(view, result))
    fate = ledger.approvals.fate(answer.answers)
    assert fate, "only a request is answered"
    return Answered(request=ledger.approvals.get(answer.answers), fate=fate, lines=lines)
