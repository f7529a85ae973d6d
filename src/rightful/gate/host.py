"""Writing what the host tells the gate, apart from calls. `Gate` documents each of these under the same name."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from rightful.core.errors import BadInput, suggest
from rightful.core.iris import Iri
from rightful.core.redaction import Repeats, redacted
from rightful.core.tokens import tokens_in
from rightful.gate import commands, records, state
from rightful.gate.budgets.tallies import tally_command
from rightful.gate.budgets.tokens import checked_report, tokens_of_result
from rightful.gate.calls import name_in, scope_name
from rightful.gate.checked_json import checked_json
from rightful.gate.conversations import named_conversation, require_declared_facts
from rightful.gate.delegation.lineage import parent_of, root_of
from rightful.gate.evidence.kinds import PRINCIPAL
from rightful.gate.evidence.marks import mark_name
from rightful.gate.fulfilment.measurements import is_result_read
from rightful.gate.hiding import Hiding, forget_secrets, held_secrets
from rightful.gate.outcomes import checked_provider_id
from rightful.gate.policy import Policy, policy_of
from rightful.gate.preparation import Preparation
from rightful.gate.results import read_result
from rightful.gate.values import as_json
from rightful.gate.verdicts import Verdict, of_class, withheld
from rightful.ledger.command import Command, CommandKind, KindContent, salted_receipt
from rightful.ledger.ids import locate
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session
from rightful.ledger.shared_commits import after_commit
from rightful.ledger.writer import Receipt


class Host:
    """Turns the host's word into commands, and commits them."""

    def __init__(self, session: Session, preparation: Preparation) -> None:
        self._session = session
        self._digest = preparation.digest

    def _submit(self, kind: CommandKind[KindContent], subject: str, content: KindContent) -> Receipt:
        command = kind.command(subject, content, receipt=salted_receipt(self._session.now()))
        return self._session.submit_call(lambda: command)

    def start(self, policy: Policy, conversation: str, facts: Mapping[str, Any]) -> None:
        """Fix a conversation's session facts. If it has just these already, nothing is written.

        A sub-agent has those of its root, so it needs none, and any that are given must be the same.
        """
        if facts or parent_of(conversation) is None:
            require_declared_facts(facts, policy)
        # Only a contract can still have no value. The conversation then has none.
        facts = {name: value for name, value in facts.items() if value is not None and value != ""}
        if not facts:
            return
        exact = checked_json(as_json(facts, "session"), "session facts")
        shown = redacted(exact)
        content = commands.StartContent(facts={name: (shown[name], self._digest(exact[name])) for name in exact})
        self._submit(commands.START, state.conversation_subject(root_of(conversation)), content)

    def observe(
        self,
        verdict: Verdict,
        result: Any,
        *,
        failed: bool,
        provider_id: str | None,
        arguments: Mapping[str, Any] | None,
    ) -> bool:
        """Write an attempt's outcome, under the policy that let it run. Return whether its result was accepted."""
        if not verdict.attempt:
            raise BadInput("not-unconfirmed", "That call was not let through, so it has no outcome.")
        if provider_id:
            provider_id = redacted(checked_provider_id(provider_id))
        view = self._session.view()
        iri: Iri[records.Attempt] = Iri(verdict.attempt)
        keep = False
        hide = None
        is_counted = False
        if not view.erased(iri):
            policy = policy_of(view, view.record(iri))
            keep = is_result_read(view, view.record(iri), policy)
            is_counted = policy.is_graded
            hiding = Hiding(policy, verdict.tool)
            if secrets := _secrets_of(iri, hiding, arguments):
                hide = partial(hiding.result, secrets=secrets)
                provider_id = secrets.hide(provider_id)
        reading = read_result(result, tool=verdict.tool, failed=failed, keep=keep, hide=hide)
        content = commands.OutcomeContent(
            attempt=iri,
            failed=reading.failed,
            readable=reading.readable,
            result=reading.kept,
            digest=self._digest(ascii(result)),
            provider_id=provider_id,
            problem=reading.problem,
            reports_error=reading.reports_error,
            timed_out=reading.timed_out,
        )
        if reading.not_sent:
            content["not_sent"] = True
        if is_counted:
            content["tokens"] = tokens_of_result(result)
        minted = self._submit(commands.OUTCOME, view.subject_of(iri), content).records
        after_commit(partial(_forget_once_stored, iri))
        (outcome,) = of_class(records.Outcome, minted)
        if outcome.withheld and not verdict.shadow:
            raise withheld(verdict)
        return bool(of_class(records.Acceptance, minted))

    def hear(self, policy: Policy, conversation: str | None, text: str) -> None:
        """Write the person's words if the policy reads them, and their tokens if it counts those."""
        now = self._session.now()
        batch: list[Command] = []
        # A sub-agent's prompt is what another agent wrote, though a framework calls it the user's message.
        is_persons = conversation is None or parent_of(conversation) is None
        if is_persons and (policy.keeps_words or policy.reads_result_of(PRINCIPAL)):
            conversation = named_conversation(conversation, "A person's words belong")
            said = redacted(checked_json(text, "text"))
            content = commands.HearContent(policy=policy.version, conversation=conversation, text=said)
            subject = state.conversation_subject(conversation)
            batch.append(commands.HEAR.command(subject, content, receipt=salted_receipt(now)))
        if policy.is_graded and conversation is not None:
            step = commands.TallyContent(cause="words", tokens=tokens_in(str(text)))
            batch.append(tally_command(state.conversation_subject(conversation), step, now))
        if batch:
            self._session.writer().submit(batch)

    def report_usage(self, policy: Policy, conversation: str | None, tokens: int) -> None:
        """Write the tokens that a model has used, if the policy counts them."""
        step = commands.TallyContent(cause="usage", tokens=checked_report(tokens))
        if policy.is_graded:
            subject = state.conversation_subject(named_conversation(conversation, "Usage belongs"))
            self._session.writer().submit([tally_command(subject, step, self._session.now())])

    def confirm(self, request: str, *, principal: str, conversation: str | None) -> None:
        """Write the end user's yes. If a conversation is named, the request must be one of its own."""
        if not isinstance(request, str):
            raise BadInput("not-a-request", "Give the `request` of a verdict that asks the user.")
        judgements = of_class(records.Judgement, locate(self._session.journal(), request)[0])
        if not judgements:
            raise BadInput("not-a-request", f"{request} is not a call's request.")
        iri = judgements[0].repeats or judgements[0].iri
        subject = self._session.view().subject_of(iri)
        if conversation is not None and subject != state.conversation_subject(conversation):
            raise BadInput("not-a-request", "That call was made in another conversation.")
        self._submit(commands.CONFIRM, subject, commands.ConfirmContent(judgement=iri, principal=principal))

    def invalidate(self, policy: Policy, name: str, *, key: str | int | None, scope: Any, reason: str) -> None:
        """Write the mark that makes evidence stale."""
        kind = policy.evidence.get(name)
        if kind is None:
            raise BadInput("unknown-kind", f"The policy has no evidence {name!r}.{suggest(str(name), policy.evidence)}")
        key_name = name_in({"key": key}, "key")
        if key is not None and not (kind.key and key_name):
            problem = "A key is a text or a whole number." if kind.key else f"{name} has no `key`, so give none."
            raise BadInput("bad-key", problem)
        if scope is not None and not kind.scope:
            raise BadInput("bad-scope", f"{name} has no `scope`, so give none.")
        try:
            scope = None if scope is None else scope_name(as_json(scope, "scope"))
        except ValueError as error:
            raise BadInput("bad-scope", f"This is no scope: {error}.") from None
        mark = mark_name(self._session.view(), name, key=key_name, scope=scope)
        content = commands.InvalidateContent(mark=mark, reason=checked_reason(reason))
        self._submit(commands.INVALIDATE, state.SPENDING, content)


def _forget_once_stored(attempt: Iri[records.Attempt], failure: Exception | None) -> None:
    """Forget an attempt's secrets, unless its outcome was not committed and may be reported again."""
    if failure is None:
        forget_secrets(attempt)


def _secrets_of(attempt: str, hiding: Hiding, arguments: Mapping[str, Any] | None) -> Repeats | None:
    """Give the secrets in an attempt's arguments, or None if it may have had some that are not known here."""
    if not hiding.has_secret_arguments:
        return Repeats()
    if secrets := held_secrets(attempt):
        return secrets
    return None if arguments is None else hiding.secrets_in(checked_json(dict(arguments), "arguments"))
