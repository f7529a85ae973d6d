"""How the gate's records read. To describe a class, add a case to `line`, and to `_reasons` if it has any to show.

A call is explained by its six clauses as they stood, each with the records behind it.
"""

import json
from collections.abc import Sequence

from rightful.core.iris import Iri
from rightful.core.readable_json import readable_json
from rightful.core.records import Record
from rightful.core.redaction import HIDDEN, hidden_members
from rightful.core.times import show_to_the_second
from rightful.gate import records
from rightful.gate.budgets.growth import step_of
from rightful.gate.evidence.copies import copies_of
from rightful.gate.evidence.kinds import USER_WORDS
from rightful.ledger.records import Approval, Load
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of
from rightful.provenance import walker
from rightful.provenance.approvals.answers import how_signed
from rightful.provenance.describers import (
    Conclusion,
    Copy,
    Describer,
    Line,
    Node,
    Question,
    Visit,
    clipped,
    grounds_to_show,
    prefix_of,
    text_of,
    with_id,
)
from rightful.provenance.explain import line as shared_line
from rightful.sandbox.terms import terms_in_words

_REASONS_SHOWN = 6
_ARGUMENTS_WIDTH = 160


def line(view: View, record: Record) -> Line:
    """Say how one of the gate's records reads, or one of core's that a clause cites."""
    label = record.iri.kind.lower()
    match record:
        case records.Judgement():
            return _judgement_line(view, record)
        case records.Clause():
            return Line(record.name, clause_text(record.state, record.description))
        case records.Fact() if record.name == USER_WORDS.name:
            return Line("user's words", clipped(json.loads(record.content)["text"], _ARGUMENTS_WIDTH))
        case records.Fact():
            name = " ".join(filter(None, [record.name, record.key]))
            return Line("evidence", f"{name}, from {record.tool}")
        case records.FailedLookup():
            name = " ".join(filter(None, [record.name, record.key]))
            return Line("failed lookup", f"{name}: {record.description}")
        case records.MeasuredResult():
            intent = view.record(view.record(record.attempt).intent)
            return Line("result", f"of {_call_text(intent)}: {_json_text(record.content)}")
        case records.Fulfilment() | records.ObligationFinding():
            from rightful.gate.fulfilment import describe  # It needs the contracts module, which few policies use.

            return describe.line(view, record)
        case records.FactBlock():
            return Line("block", "of evidence that the rules read")
        case records.Mark():
            return _mark_line(record)
        case records.Release():
            return Line(label, f"of {record.amount}, to its limit")
        case records.Tally():
            return _tally_line(view, record)
        case records.SessionFact():
            return Line("session fact", f"{record.name} is {_json_text(record.content)}")
        case records.Delegation():
            return _delegation_line(record)
        case records.SubAgentReply():
            return _reply_line(record)
        case records.Confirmation():
            return Line(label, f"by the user, {show_to_the_second(record.generated_at_time)}")
        case records.Closure():
            return Line(label, f"of a request, because {record.description}")
        case records.ToolGrant():
            mode = f" as {record.mode}" if record.mode else ""
            signer = view.record(record.was_attributed_to).name
            return Line("grant", _tool_change_text(record, f"{mode}, signed by {signer}"))
        case records.ToolRevocation():
            return Line("revocation", _tool_change_text(record, f", by {record.by}"))
        case records.RevocationMark():
            return Line("revocation", f"of {record.tool}, {show_to_the_second(record.generated_at_time)}")
        case records.Narrowing():
            return Line("tools", f"with which {record.conversation} was opened")
        case records.NarrowingMark():
            return Line("tools", "with which an erased conversation of this name was opened")
        case records.ConversationMark():
            return _erased_conversation_line(record)
        case records.Exposure():
            return Line(label, f"of a client, or of a sub-agent's root, to the result of {record.attempt.short}")
        case records.FreshStart():
            return Line("fresh start", f"of a client, {show_to_the_second(record.generated_at_time)}")
        case records.GatePolicy():
            return Line("policy", f"version {record.version[:12]}")
        case records.Adoption():
            return Line(label, f"of the policy {view.record(record.policy).version[:12]}")
        case records.Intent():
            return Line(label, _call_text(record))
        case records.Attempt():
            intent = view.record(record.intent)
            return Line(label, f"of {intent.tool} by {caller(intent)}")
        case records.Outcome():
            if record.description:
                return _ending_line(view, record, f"ran, but {record.description}")
            return _ending_line(view, record, "failed" if record.failed else "succeeded")
        case records.Acceptance():
            return _ending_line(view, record, "was accepted")
        case records.Reconciliation():
            return _ending_line(view, record, "was done" if record.done else "was not done")
        case records.ProviderReference():
            return Line("provider's id", record.provider_id)
        case records.Return():
            return Line(label, "to its purpose, as an event")
        case records.CallLabel():
            return Line("label", "failure" if record.failure else "fine")
        case Approval():
            approver = view.record(record.was_attributed_to)
            return Line(label, f"{record.verdict} by {approver.name}, {how_signed(record)}")
    return Line(label, text_of(record, "core:description"))


def clause_text(state: str, says: str | None) -> str:
    """Put a clause's state into words, with what it says if it says anything."""
    text = state.replace("-", " ")
    if says:
        text += f": {says}"
    return text


def _tally_line(view: View, tally: records.Tally) -> Line:
    step = step_of(view, tally)
    cause = " ".join(filter(None, [step.cause, step.tool]))
    return Line("grade", f"{step}, at step {step.number} ({cause})")


def _erased_conversation_line(mark: records.ConversationMark) -> Line:
    text = f"of this name, {show_to_the_second(mark.generated_at_time)}"
    if mark.calls or mark.tokens:
        text += f"; level {mark.level}, {mark.coupling}, calls {mark.calls:,}, tokens {mark.tokens:,}"
    if mark.tried_tools:
        text += f"; it had tried {', '.join(sorted(mark.tried_tools))}"
    return Line("erased conversation", text)


def _delegation_line(delegation: records.Delegation) -> Line:
    tools = "all the tools that both have" if "*" in delegation.given_tools else ", ".join(delegation.given_tools)
    text = f"by {delegation.delegator} to {delegation.principal}, of {tools or 'no tool'}"
    for kind, keys in json.loads(delegation.given_evidence).items():
        text += f"; evidence of {kind} {', '.join(keys or ())}".rstrip()
    for unit, most in (("calls", delegation.given_calls), ("tokens", delegation.given_tokens)):
        if most is not None:
            text += f"; at most {most:,} {unit}"
    return Line("delegation", text)


def _reply_line(reply: records.SubAgentReply) -> Line:
    text = _json_text(reply.content)
    if reply.description:
        text += f". {reply.description}"
    return Line("withheld reply" if reply.withheld else "reply", text)


def _tool_change_text(change: records.ToolGrant | records.ToolRevocation, how: str) -> str:
    when = show_to_the_second(change.generated_at_time)
    text = f"of {change.tool} in {change.conversation}{how}, {when}"
    if change.description:
        text += f": {change.description}"
    return text


def _mark_line(mark: records.Mark) -> Line:
    when = show_to_the_second(mark.generated_at_time)
    if mark.attempt is None:
        return Line("invalidation", f"{mark.description}, {when}")
    if mark.settles_at:
        return Line("change", f"the call {mark.attempt.short} began to use it up, {when}")
    return Line("change", f"the call {mark.attempt.short} used it up, {when}")


def _json_text(stored: str) -> str:
    return clipped(readable_json(stored), _ARGUMENTS_WIDTH)


def _call_text(intent: records.Intent) -> str:
    """Show a call, and say so if that is not all of it: a person may be about to sign it."""
    arguments = readable_json(intent.arguments)
    text = f"{intent.tool} {clipped(arguments, _ARGUMENTS_WIDTH)}"
    if len(arguments) > _ARGUMENTS_WIDTH:
        text += f" (cut short, of {len(arguments):,} characters)"
    if HIDDEN in intent.arguments:
        text += f" (hidden: {', '.join(hidden_members(json.loads(intent.arguments)))})"
    return text


def caller(intent: records.Intent) -> str:
    """Name who made a call, with their subagent if it came from one."""
    if not intent.subagent:
        return intent.principal
    if not intent.subagent_type:
        return f"{intent.principal} (subagent {intent.subagent})"
    return f"{intent.principal} ({intent.subagent_type} subagent {intent.subagent})"


def _judgement_line(view: View, judgement: records.Judgement) -> Line:
    intent = view.record(judgement.intent)
    when = show_to_the_second(judgement.generated_at_time)
    text = f"{_call_text(intent)} by {caller(intent)}, {when}"
    if intent.sandbox_terms:
        text += f", in the sandbox {intent.sandbox} ({terms_in_words(json.loads(intent.sandbox_terms))})"
    if judgement.shadow:
        text += ", in shadow and not enforced"
    return Line(judgement.outcome, text)


def _ending_line(view: View, ending: records.Outcome | records.Acceptance | records.Reconciliation, verb: str) -> Line:
    """Say what came of an attempt, and who vouches for that."""
    attempt = view.record(ending.attempt)
    text = f"{view.record(attempt.intent).tool} {verb}"
    if isinstance(ending, records.Reconciliation) and ending.was_attributed_to:
        text += f", signed by {view.record(ending.was_attributed_to).name}"
    return Line(ending.iri.kind.lower(), text)


def _reasons(record: Record) -> Sequence[Iri]:
    """Give the records to show below one of the gate's."""
    match record:
        case records.Judgement():
            return sorted(iri for iri in record.grounds if iri.kind == "Clause")
        case records.Clause() | records.ObligationFinding():
            return (*record.grounds, *record.was_influenced_by)
        case records.Fulfilment() | records.MeasuredResult():
            return record.grounds
        case records.FactBlock() | records.FailedLookup() | records.Delegation() | records.SubAgentReply():
            return record.grounds
        case records.ProviderReference():
            return [record.attempt]
        case records.RevocationMark():
            return [record.revocation]
        case records.Return():
            return [record.returns]
        case records.Tally() if record.last_rise:
            return [record.last_rise]
        case records.CallLabel() | records.Closure():
            return [record.judgement]
    return []


def main_record(entry_records: Sequence[Record]) -> Record:
    """Pick an entry's judgement, or else its last record."""
    for record in entry_records:
        if isinstance(record, records.Judgement):
            return record
    return entry_records[-1]


def conclusion(view: View, record: Record) -> Conclusion:
    """Put a judged call, or the finding on a contract, into plain values."""
    if isinstance(record, records.Fulfilment):
        from rightful.gate.fulfilment import describe

        return describe.conclusion(view, record)
    assert isinstance(record, records.Judgement)
    intent = view.record(record.intent)
    return Conclusion(
        id=record.iri,
        entity=intent.principal,
        purpose=record.outcome,
        name=intent.tool,
        time=record.generated_at_time,
        values=json.loads(intent.arguments),
    )


def copies(view: View, record: Record) -> list[Copy]:
    """Put the identical copies of a fact into plain values. No other record has any."""
    if not isinstance(record, records.Fact):
        return []
    return [
        Copy(id=fact.iri, text=line(view, fact).text, conversation=fact.conversation, time=fact.generated_at_time)
        for fact in copies_of(view, record)
    ]


def reached_through(view: View, record: Record) -> list[Iri]:
    """List the other records through which something may rest on one."""
    from rightful.gate import consequences  # The hook must start quickly, and never needs it.

    return consequences.reached_through(view, record)


def retracted_but_uncited(view: View, clause: records.Clause) -> list[Iri]:
    """List the retracted facts on which a clause rests without citing them."""
    from rightful.gate import consequences

    return [fact.iri for fact in consequences.uncited_grounds(view, clause) if withdrawal_of(view, fact.iri)]


class _Outline:
    """Shows every clause. Unless all is asked for, each has only its first few records, and those only one line."""

    def __init__(self, question: Question) -> None:
        self._view = question.view
        self._complete = question.complete
        self._asked_about = question.record.iri

    def node(self, visit: Visit) -> Node:
        record = visit.record
        if record.erased:
            return Node(label=record.iri.kind.lower(), text=with_id("erased", record), facts={})
        if isinstance(record, Load):
            return self._load_node(record)
        if prefix_of(record) in ("gate", "core"):
            return self._own_node(record)
        return self._cited_node(record)

    def _own_node(self, record: Record) -> Node:
        label, text = line(self._view, record)
        reasons = _reasons(record)
        if isinstance(record, records.Attempt) and record.iri == self._asked_about:
            reasons = [record.used]
        if isinstance(record, records.Clause):
            reasons = [*retracted_but_uncited(self._view, record), *reasons]
        left_out = len(reasons) - _REASONS_SHOWN
        if left_out > 0 and not self._complete and not isinstance(record, records.Judgement | records.Fulfilment):
            reasons = reasons[:_REASONS_SHOWN]
            text += f"  (+{left_out} more)"
        if isinstance(record, records.Fact | records.MeasuredResult) and withdrawal_of(self._view, record.iri):
            text += "  WITHDRAWN"
        if not isinstance(record, records.Clause):
            text = with_id(text, record)
        return Node(label=label, text=text, facts=record.facts, below=grounds_to_show(self._view, reasons))

    def _load_node(self, load: Load) -> Node:
        label, text = shared_line(self._view, load)
        if withdrawal_of(self._view, load.iri):
            text += "  WITHDRAWN"
        return Node(label=label, text=text, facts=load.facts)

    def _cited_node(self, record: Record) -> Node:
        """Show another module's record as that module would."""
        cited = walker.explain_cited(self._view, record)
        below = cited.because if self._complete else ()
        return Node(label=cited.label, text=cited.text, facts=cited.facts, below=below)


DESCRIBER = Describer(
    line=line,
    outline=_Outline,
    main_record=main_record,
    conclusion=conclusion,
    copies=copies,
    reached_through=reached_through,
    retractable=(records.Fact.type, records.FailedLookup.type, records.MeasuredResult.type),
)
