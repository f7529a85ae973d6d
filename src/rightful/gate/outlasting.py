"""Working out the marks of conversations that are about to be erased. `conversation_marks.py` says what those are."""

from collections.abc import Collection, Iterable
from datetime import datetime

from rightful.gate import conversation_marks, state
from rightful.gate.approvals import REQUESTS
from rightful.gate.budgets.tallies import totals_of
from rightful.gate.clauses.order import OrderKeys
from rightful.gate.clients import digest_of_name
from rightful.gate.commands import MARK_ERASED, KeptOfConversation, MarkErasedContent
from rightful.gate.conversations import is_unnamed
from rightful.gate.delegation.attempts import tools_tried_in
from rightful.gate.delegation.lineage import parent_of
from rightful.gate.policy import stored_policy
from rightful.gate.tool_names import ANY_TOOL, covers
from rightful.gate.toolset.changes import grants_in
from rightful.journal.entries import Subject
from rightful.ledger.command import Command, received_at
from rightful.ledger.records import Approval
from rightful.ledger.view import View
from rightful.provenance.approvals import life_cycle


def marking_commands(view: View, subjects: Collection[Subject], now: datetime) -> list[Command]:
    """Make the command that leaves a mark of each conversation among some subjects, if there is any."""
    conversations = [subject.name for subject in subjects if subject.name.startswith(state.CONVERSATIONS)]
    if not conversations:
        return []
    vocabulary = _Vocabulary(view)
    kept_by_digest = {}
    for subject in conversations:
        kept = _kept_of(view, subject, vocabulary=vocabulary, now=now)
        # Of the calls that are in no conversation, only a denial binds later ones.
        if kept["denied_calls"] or not is_unnamed(state.conversation_name(subject)):
            kept_by_digest[digest_of_name(view, subject)] = kept
    if not kept_by_digest:
        return []
    return [MARK_ERASED.command(state.GATE, MarkErasedContent(conversations=kept_by_digest), receipt=received_at(now))]


class _Vocabulary:
    """The names and patterns of tools that the stored policies have. Any other name may be content, as a URI is."""

    def __init__(self, view: View) -> None:
        self._names = {ANY_TOOL}
        for record in view.records(state.all_policies(view)):
            policy = stored_policy(view, record)
            for tool in policy.every_rule:
                self._names.update([tool.name, *tool.keys_of(OrderKeys).not_after])
            for kind in policy.evidence.values():
                self._names.update(kind.tools)

    def spell(self, tools: Iterable[str]) -> set[str]:
        """Give each tool's own name if a policy has it, and otherwise the longest pattern that covers it."""
        spelt = set()
        for tool in tools:
            if tool in self._names:
                spelt.add(tool)
            else:
                covering = sorted(name for name in self._names if covers(name, tool))
                spelt.add(max(covering, key=len))
        return spelt


def _kept_of(view: View, subject: str, *, vocabulary: _Vocabulary, now: datetime) -> KeptOfConversation:
    """Gather all that restricts a conversation, with what an earlier erasure left of it."""
    tried = vocabulary.spell(tools_tried_in(view, subject))
    asked = vocabulary.spell(grant.tool for grant in grants_in(view, subject) if grant.mode == "ask")
    facts = _fixed_facts(view, subject)
    denials = _denials(view, subject, now)
    if earlier := conversation_marks.mark_of(view, subject):
        tried.update(earlier.tried_tools)
        asked.update(earlier.asked_tools)
        facts.update(earlier.fixed_facts)
        denials.update(conversation_marks.standing_denials(earlier, now))
    totals = totals_of(view, subject)
    return KeptOfConversation(
        level=totals.level,
        coupling=totals.coupling,
        calls=totals.calls,
        tokens=totals.tokens,
        estimated_tokens=totals.estimated_tokens,
        tried_tools=sorted(tried),
        asked_tools=sorted(asked),
        fixed_facts=sorted(facts),
        denied_calls=sorted(denials),
    )


def _fixed_facts(view: View, subject: str) -> set[str]:
    if parent_of(subject) is not None:
        return set()  # A sub-agent has those of its root.
    facts = view.records(state.session_facts(view, subject).values())
    return {conversation_marks.fixed_fact(view, subject, name=fact.name, digest=fact.digest) for fact in facts}


def _denials(view: View, subject: str, now: datetime) -> set[str]:
    denials = set()
    for answer in view.records(view.state(subject, REQUESTS.answer_group).values()):
        assert isinstance(answer, Approval)
        request = life_cycle.request_of(view, REQUESTS, answer)
        until = REQUESTS.expiry(request)
        if answer.verdict == "denied" and now < until:
            digest = view.record(request.intent).digest
            denials.add(conversation_marks.denied_call(view, subject, digest=digest, until=until))
    return denials
