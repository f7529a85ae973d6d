"""`Ledger.calls`: what the gate has judged, for the person who looks after it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri, as_iri
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.records import Record
from rightful.core.redaction import redacted
from rightful.gate import explain, records, shadow, state
from rightful.gate.approvals import AWAITING_USER, REQUESTS
from rightful.gate.budgets.growth import GradeStep, growth_of, present_grade
from rightful.gate.calls import Call
from rightful.gate.charges import charges_of
from rightful.gate.clients import client_subject, digest_of_name
from rightful.gate.commands import LABEL, RECONCILE, START_AFRESH, LabelContent, ReconcileContent, StartAfreshContent
from rightful.gate.delegation.chain import makers_of
from rightful.gate.delegation.policies import for_conversation
from rightful.gate.host import Host
from rightful.gate.policy import may_charge, read_policy, stored_policy
from rightful.gate.preparation import Preparation
from rightful.gate.reconciliation import RECONCILER, can_be_reconciled, gives_back, unsigned_reconciliation
from rightful.gate.shadow import ShadowReport
from rightful.gate.verdicts import AnyRecord, Clause, Verdict, of_class
from rightful.ledger.command import FIRST_REVISION, salted_receipt, stored_revision
from rightful.ledger.ids import locate
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance import walker
from rightful.provenance.approvals.life_cycle import has_expired, read_request
from rightful.provenance.describers import Question
from rightful.provenance.explanation import Explanation

if TYPE_CHECKING:
    from rightful.gate.authoring.replay.report import PolicyReplay
    from rightful.gate.authoring.suggest.report import MinimumSupport, PolicyProposal
    from rightful.gate.fulfilment.service import Fulfilment


@dataclass(frozen=True)
class UnconfirmedAttempt:
    """An attempt that is still running, that crashed, or that used an idempotency key and then failed.

    Attributes:
        id: The attempt's id, by which it is reconciled.
        tool: The tool's name.
        arguments: Its arguments, with credentials redacted.
        principal: Who made the call.
        conversation: The conversation's name.
        time: When it was let through.
        provider_id: What the provider knows it by, if the gate was told.
    """

    id: str
    tool: str
    arguments: dict[str, Any]
    principal: str
    conversation: str
    time: datetime
    provider_id: str | None


@dataclass(frozen=True)
class CallToConfirm:
    """A call that waits for the end user's yes, under `confirm: user`.

    Attributes:
        id: The id of its request.
        tool: The tool's name.
        arguments: Its arguments, with credentials redacted.
        principal: Who made the call.
        conversation: The conversation's name.
        time: When it was first made.
    """

    id: str
    tool: str
    arguments: dict[str, Any]
    principal: str
    conversation: str
    time: datetime


class Calls:
    """The calls that the gate has judged. A judgement and its attempt share an entry, so either's id names both."""

    def __init__(self, session: Session) -> None:
        self._session = session

    # A conversation's grade

    def grade(self, conversation: str) -> GradeStep | None:
        """Read a conversation's level, coupling, calls and tokens as they are now. This reads one step.

        Args:
            conversation: The conversation's name.

        Returns:
            Its latest step, or None if it has had none under a policy with a budget or levels.
        """
        return present_grade(self._session.view(), conversation)

    def growth(self, conversation: str) -> list[GradeStep]:
        """List how a conversation's level, coupling, calls and tokens grew.

        Args:
            conversation: The conversation's name.

        Returns:
            Its totals after each step, oldest first.
        """
        return growth_of(self._session.view(), conversation)

    # For the principal who made a call

    def attempted(self, id: str, principal: str) -> tuple[Verdict, str]:
        """Find again the verdict that let one of a principal's calls run.

        Args:
            id: The call's id.
            principal: Who asks.

        Returns:
            The verdict, and the name of the call's conversation.

        Raises:
            BadInput: The principal made no such call, or it was not let through.
        """
        view = self._session.view()
        entry_records, intent = self._own_call(id, principal, at_hand=view.cache.recent_records(Iri(id)))
        (judgement,) = of_class(records.Judgement, entry_records)
        whole = stored_policy(view, view.record(judgement.policy))
        policy = for_conversation(view, whole, principal=intent.principal, conversation=intent.conversation)
        verdict = Verdict.of(entry_records, policy, self._session.view)
        if verdict.attempt is None:
            raise BadInput("not-an-attempt", "That call was not let through, so it has no outcome.")
        return verdict, intent.conversation

    def why(self, id: str, principal: str) -> Explanation:
        """Explain a call to the principal who made it.

        Args:
            id: The call's id.
            principal: Who asks.

        Returns:
            The clauses, without the records behind them, and with nothing of other principals' attempts.

        Raises:
            BadInput: The principal made no such call.
        """
        entry_records, _ = self._own_call(id, principal)
        heading = walker.first_line(Question(self._session.view(), explain.main_record(entry_records)))
        clauses = [self._disclosed(clause, principal) for clause in of_class(records.Clause, entry_records)]
        return replace(heading, because=clauses)

    def _own_call(self, id: str, principal: str, at_hand: Sequence[Record] = ()) -> tuple[list[Record], records.Intent]:
        """Read the records of one of a principal's calls, and its intent. Others' ids are as unknown as false ones.

        Its sub-agents' calls count as its own, since it may make those for them. `at_hand` has the records, if
        the caller has them already.
        """
        with suppress(BadInput):
            entry_records = list(at_hand) or self._records_of_entry(id)
            for intent in of_class(records.Intent, entry_records):
                if principal in makers_of(self._session.view(), intent):
                    return entry_records, intent
        raise BadInput("unknown-id", f"No call by {principal} has that id.")

    def _disclosed(self, record: records.Clause, principal: str) -> Explanation:
        """Explain a clause with only what its principal may know, in the text and in the facts alike."""
        clause = Clause.of(record, self._session.view, principal)
        entry = self._session.journal().entry(record.iri.transaction)
        assert entry
        # The first revision stored no disclosures, so its words on keys and limits may tell of others.
        if stored_revision(entry.body) == FIRST_REVISION and clause.name in ("harness", "grounds"):
            clause = replace(clause, says="")
        known = {
            "core:name": clause.name,
            "gate:state": clause.state,
            "core:description": clause.says,
            "prov:wasDerivedFrom": tuple(map(as_iri, clause.records)),
        }
        facts = {term: value for term, value in known.items() if value}
        text = explain.clause_text(clause.state, clause.says)
        return Explanation(label=clause.name, text=text, id=record.iri, facts=facts)

    def assess(self, contract: str, conversation: str, *, record: bool = True) -> "Fulfilment":
        """Work out a contract's success criteria on what a conversation's calls under it returned.

        Args:
            contract: The contract's identity, or four or more of its first digits.
            conversation: The conversation's name. Its sub-agents' calls count as its own.
            record: Whether to write the finding, so that `why` can explain it.

        Returns:
            The finding, which is true only if every criterion is met by a result that no change has followed.

        Raises:
            BadInput: The contract is unknown, or the finding is to be written and no call has run in the conversation.
        """
        from rightful.gate.fulfilment.service import assess

        return assess(self._session, contract, conversation, record=record)

    # For an end user who has the store, as under the hook or the proxy

    def to_confirm(self) -> list[CallToConfirm]:
        """List the calls that wait for the end user's yes.

        Returns:
            Those of every conversation, oldest first.
        """
        journal = self._session.journal()
        view = self._session.view()
        now = self._session.now()
        with journal.reading():
            requests = [read_request(view, REQUESTS, iri) for _, iri in journal.state_everywhere(AWAITING_USER)]
            calls = [_to_confirm(view, request) for request in requests if not has_expired(REQUESTS, request, now)]
        return sorted(calls, key=lambda call: (call.time, call.id))

    def confirm(self, id: str) -> CallToConfirm:
        """Write the end user's yes to a call of any conversation. A host with many users calls `Gate.confirm`.

        Args:
            id: The id of the call's request.

        Returns:
            The call, which can now be made once.

        Raises:
            BadInput: The call does not wait for the user.
        """
        request = self._find(records.Judgement, id)
        if request is None or request.erased:
            raise BadInput("not-a-request", f"{id} is not a call's request. See `rightful gate confirm`.")
        call = _to_confirm(self._session.view(), request)
        host = Host(self._session, Preparation(self._session, call.principal))
        host.confirm(request.iri, principal=call.principal, conversation=None)
        return call

    def start_afresh(self, id: str) -> str:
        """Write that the client which made a call no longer holds what it has read, so that `not-after` lets it go on.

        The proxy then ends that call's conversation, with its evidence. The client's other running conversations are
        still bound by what they have tried themselves.

        Args:
            id: The id of any call by that client, such as the one that was denied.

        Returns:
            The id of the fresh start.

        Raises:
            BadInput: The id is not a call's, or the call names no client.
        """
        judgement = self._find(records.Judgement, id)
        if judgement is None or judgement.erased:
            raise BadInput("not-a-call", f"{id} is not a call. Give the id that the denial names.")
        view = self._session.view()
        call = Call(**view.command_of(judgement.iri).content["call"])
        if call.client is None:
            raise BadInput("no-client", "Only its own conversation binds that call. To start afresh, name another.")
        content = StartAfreshContent(conversation=digest_of_name(view, call.conversation))
        receipt = salted_receipt(self._session.now())
        command = START_AFRESH.command(client_subject(call.client), content, receipt=receipt)
        (committed,) = self._session.writer().submit([command])
        return committed.records[0].iri

    # For operators

    def unconfirmed(self) -> list[UnconfirmedAttempt]:
        """List the attempts that may or may not have taken effect.

        Returns:
            Those of every conversation, oldest first.
        """
        journal = self._session.journal()
        view = self._session.view()
        with journal.reading():
            attempts = [_unconfirmed(view, iri) for _, iri in state.all_unconfirmed(journal)]
        return sorted(attempts, key=lambda attempt: (attempt.time, attempt.id))

    def reconcile(
        self, id: str, *, done: bool, provider_id: str | None = None, by: str | None = None, key: File | None = None
    ) -> str:
        """Write whether an attempt took effect. It must be unconfirmed, or have failed after it was charged to a limit.

        An operator who is not the call's principal signs it. It goes unsigned only if it gives nothing back, and
        `provider_id` is given without `by` or `key`.

        Args:
            id: The attempt's id.
            done: Whether it took effect. Only False frees its idempotency keys, and releases its charges.
            provider_id: What the provider knows the attempt by.
            by: The operator who signs. By default it is this user.
            key: The file of their private key, if it is not in the usual place.

        Returns:
            The id of the reconciliation.

        Raises:
            BadInput: The attempt is not unconfirmed, the signer may not reconcile it, or an unsigned `provider_id`
                is not the one that is known.
        """
        if not isinstance(done, bool):
            raise BadInput("bad-done", f"`done` is True or False, not {done!r}.")
        attempt = self._find(records.Attempt, id)
        if attempt is None:
            raise BadInput("not-an-attempt", f"{id} is not an attempt. See `rightful gate unconfirmed`.")
        content = ReconcileContent(attempt=attempt.iri, done=done, provider_id=redacted(provider_id))
        view = self._session.view()
        subject = view.subject_of(attempt.iri)
        is_open = can_be_reconciled(view, attempt.iri)
        if is_open and not done and may_charge(view, attempt):
            content["charges"] = charges_of(self._session.journal(), attempt.iri)
        frees = is_open and gives_back(attempt, content)
        if frees or provider_id is None or by or key:
            (receipt,) = self._session.submit_signed(RECONCILE, subject, [content], role=RECONCILER, by=by, key=key)
        else:
            (receipt,) = self._session.writer().submit([unsigned_reconciliation(self._session, content)])
        return receipt.records[0].iri

    def label(self, id: str, label: str, *, reason: str = "", by: str | None = None, key: File | None = None) -> str:
        """Write a signed label on a judged call, in the place of any earlier one.

        Args:
            id: The call's id.
            label: `failure` for a call that the gate ought to stop, or else `fine`.
            reason: Why, in words.
            by: The operator who signs, who must not be the call's principal. By default it is this user.
            key: The file of their private key, if it is not in the usual place.

        Returns:
            The id of the label.

        Raises:
            BadInput: There is no such call or label, or the signer may not label it.
        """
        judgement = self._find(records.Judgement, id)
        if judgement is None:
            raise BadInput("not-a-call", f"{id} is not a judged call. See `rightful gate report`.")
        content = LabelContent(
            judgement=judgement.iri,
            label=one_of("label", label, shadow.LABELS),
            reason=reason and checked_reason(reason),
        )
        subject = self._session.view().subject_of(judgement.iri)
        (receipt,) = self._session.submit_signed(LABEL, subject, [content], role=shadow.LABELLER, by=by, key=key)
        return receipt.records[0].iri

    def report(self, policy: File) -> ShadowReport:
        """Measure a policy against its bar.

        Only the calls that this very version judged count, so the bar cannot be moved afterwards.

        Args:
            policy: The policy's file.

        Returns:
            Its recall and false alarms, with the calls.

        Raises:
            BadInput: The policy cannot be loaded.
        """
        loaded = read_policy(policy)
        journal = self._session.journal()
        view = self._session.view()
        with journal.reading():
            stored = state.policy_with_version(view, loaded.version)
            calls = shadow.judged_calls(journal, view, [stored])[stored] if stored else []
        return shadow.measure(calls, loaded.bar)

    def replay(
        self,
        policy: File,
        *,
        against: File | None = None,
        principal: str | None = None,
        progress: Progress | None = None,
    ) -> "PolicyReplay":
        """Find the recorded calls that a policy would have decided otherwise. Nothing is written.

        History is taken as it happened: a call that ran has run, whatever this policy says of it.

        Args:
            policy: The file of the policy to try.
            against: Whose calls to take: a policy's file, for every version that came from it, or the first digits of
                one version. By default, those of every policy in the store.
            principal: Take only this principal's calls.
            progress: Told how far through the journal the replay is.

        Returns:
            The calls that differ, and those that cannot be decided for want of a stored value.

        Raises:
            BadInput: The policy cannot be loaded, or the store knows nothing of `against` or of `principal`.
            StorageFailure: An entry of the store is damaged.
        """
        from rightful.gate.authoring.replay.service import replay_calls

        return replay_calls(self._session, policy, against=against, principal=principal, progress=progress)

    def suggest(
        self,
        policy: File,
        *transcripts: File,
        minimum: "MinimumSupport | None" = None,
        against: File | None = None,
        principal: str | None = None,
        at: datetime | None = None,
        session: Mapping[str, Any] | None = None,
        session_fields: Mapping[str, str] | None = None,
        last_allowed_if: Mapping[str, Any] | None = None,
        loads: Mapping[str, File] | None = None,
        progress: Progress | None = None,
    ) -> "PolicyProposal":
        """Propose a change to a policy from past calls, and find what it would have decided. Nothing is written.

        Args:
            policy: The policy's file, in YAML or JSON.
            *transcripts: Files of transcripts to learn from. With none, the store is read, and otherwise it is not.
            minimum: The least support that a suggestion needs. By default, 10 calls in 3 conversations.
            against: For the store, whose calls to learn from, as in `replay`. By default, those of the policy's file.
            principal: For transcripts, who made the calls. By default it is `agent`.
            at: For transcripts, the time at which every call is decided.
            session: For transcripts, the session facts that are the same in every conversation.
            session_fields: For each other session fact, the field that holds it.
            last_allowed_if: Fields and their values. A conversation's last call is a denied one unless it has all.
            loads: For transcripts, the graphs that `ask` rules read, as a mapping from names to files.
            progress: Told how far it has come.

        Returns:
            The suggestions, the proposed policy, and the calls that it would have decided otherwise.

        Raises:
            BadInput: The policy or a transcript cannot be read, the store knows nothing of the policy, or an argument
                for transcripts is given without any, or `against` with some.
        """
        from rightful.gate.authoring.suggest.service import suggest

        playback = {
            "principal": principal,
            "at": at,
            "session": session,
            "session_fields": session_fields,
            "last_allowed_if": last_allowed_if,
            "loads": loads,
        }
        return suggest(
            self._session, policy, transcripts, minimum=minimum, against=against, playback=playback, progress=progress
        )

    def _records_of_entry(self, id: str) -> list[Record]:
        return locate(self._session.journal(), id)[0]

    def _find(self, cls: type[AnyRecord], id: str) -> AnyRecord | None:
        """Find the record of one class in the entry that an id names."""
        found = of_class(cls, self._records_of_entry(id))
        return found[0] if found else None


def _to_confirm(view: View, request: records.Judgement) -> CallToConfirm:
    intent = view.record(request.intent)
    return CallToConfirm(
        id=request.iri,
        tool=intent.tool,
        arguments=json.loads(intent.arguments),
        principal=intent.principal,
        conversation=intent.conversation,
        time=request.generated_at_time,
    )


def _unconfirmed(view: View, iri: Iri[records.Attempt]) -> UnconfirmedAttempt:
    attempt = view.record(iri)
    intent = view.record(attempt.intent)
    return UnconfirmedAttempt(
        id=attempt.iri,
        tool=intent.tool,
        arguments=json.loads(intent.arguments),
        principal=intent.principal,
        conversation=intent.conversation,
        time=attempt.started_at_time,
        provider_id=state.provider_id_of(view, iri),
    )
