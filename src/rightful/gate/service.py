"""`Gate`: putting a call to the gate, and telling it what came of it.

The hook makes a `Gate` before every tool call, so the decorator and the dispatcher are imported on first use.
"""

import secrets
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.core.redaction import redacted
from rightful.gate import approvals, records, state
from rightful.gate.calls import Call, normalize_value
from rightful.gate.checked_json import checked_json, parse_if_json
from rightful.gate.clauses.idempotency import IdempotencyKeys
from rightful.gate.commands import HEAR, OUTCOME, HearContent, OutcomeContent
from rightful.gate.deciding import decide_command
from rightful.gate.describe import describe_policy
from rightful.gate.evidence import PRINCIPAL
from rightful.gate.outcomes import checked_provider_id
from rightful.gate.paths import Site, with_resolved_paths
from rightful.gate.policy import Policy, declaration, load_policy
from rightful.gate.verdicts import Verdict
from rightful.ledger.clock import deciding_time
from rightful.ledger.command import canonical, salted_receipt
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session

if TYPE_CHECKING:
    from rightful.gate.attempts import Attempt
    from rightful.gate.dispatcher import CarriedAction, Dispatcher

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


class Gate:
    """One policy, in front of one principal's calls in one conversation. Threads may share it.

    Get one from `Ledger.gate`. Evidence, `after` and `not-after` hold within its conversation.

    Attributes:
        policy: The policy, as it was loaded.
        principal: Who makes the calls.
        conversation: The conversation's name. If none was given, it is a new one.
    """

    def __init__(
        self, session: Session, policy: Policy, principal: str, conversation: str | None, *, trust_clock: bool = False
    ) -> None:
        """Write the policy to the store, unless it is there already.

        With `trust_clock`, a call is decided at the clock's time even if the store has reached a later one. That is
        for dry runs, whose recorded times may go back.
        """
        self.policy = policy
        self.principal = checked_name("principal", principal)
        self.conversation = checked_name("conversation", conversation or secrets.token_hex(16))
        self._session = session
        self._trust_clock = trust_clock
        if not state.policy_with_version(session.view(), policy.version):
            session.writer().submit([declaration(policy)])
        self._keyed_digest = session.view().subject(state.GATE).digest

    def rules(self) -> str:
        """Put the policy into words that an agent can act on.

        Returns:
            Text for the agent's prompt, on each tool that is not denied.
        """
        return describe_policy(self.policy)

    # Calls that you run yourself

    def decide(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        *,
        definition: str | None = None,
        decision: str | None = None,
        key: str | None = None,
        confirmed: str | None = None,
        site: Site | None = None,
    ) -> Verdict:
        """Judge a call, and write the verdict. Run the tool only if that has an `attempt`, and then call `observe`.

        The keyword arguments are trusted, so they must never come from the agent. Any error means no.

        Args:
            tool: The tool's name.
            arguments: Its exact arguments, as JSON values. Credentials are redacted before they are stored.
            definition: The digest of the tool's definition as it is now, to compare with the policy's pin.
            decision: The id of the memory's decision that the call carries out, for the clause `context`.
            key: An idempotency key for the call.
            confirmed: The name of a client in which a person has confirmed this very call.
            site: Where the call is made, for rules on paths.

        Returns:
            The verdict, which is committed already.

        Raises:
            BadInput: The arguments are not JSON or are too large, or a name is malformed.
            StorageFailure: The verdict could not be written, or the clock is behind the store.
        """
        exact = checked_json(dict(arguments), "arguments")
        checked_name("tool", tool)
        rule = self.policy.tools.get(tool)
        sameness = None
        if rule and rule.keys_of(IdempotencyKeys).once:
            sameness = self._digest(normalize_value(exact))
        call = Call(
            principal=self.principal,
            conversation=self.conversation,
            tool=tool,
            arguments=redacted(exact),
            digest=self._call_digest(tool, exact),
            definition=_checked_word(definition),
            decision=_checked_word(decision),
            key=_checked_word(key),
            confirmed=_checked_word(confirmed),
            sameness=sameness,
        )
        call = with_resolved_paths(call, rule, exact=exact, site=site or Site())
        writer = self._session.writer()
        receipt = writer.submit_now(lambda: decide_command(self.policy.version, call, self._deciding_time()))
        return Verdict.of(receipt.records, self._session.view())

    def observe(self, verdict: Verdict, result: Any, *, failed: bool = False, provider_id: str | None = None) -> bool:
        """Write what came of an attempt. An accepted result becomes evidence, if the policy says so.

        Args:
            verdict: The verdict that let the call run.
            result: What the tool returned. Text that is JSON is read as JSON. It is stored only if the policy reads it.
            failed: Whether the tool failed.
            provider_id: What the provider knows the attempt by.

        Returns:
            Whether the result was accepted.

        Raises:
            BadInput: The verdict has no unconfirmed attempt, or `provider_id` is malformed.
            StorageFailure: The outcome could not be written, so the attempt stays unconfirmed.
        """
        if not verdict.attempt:
            raise BadInput("not-unconfirmed", "That call was not let through, so it has no outcome.")
        if provider_id:
            provider_id = redacted(checked_provider_id(provider_id))
        kept = None
        readable = True
        if self.policy.reads_result_of(verdict.tool) and not failed:
            try:
                result = parse_if_json(result)
                kept = redacted(checked_json(result, "result"))
            except (BadInput, ValueError, RecursionError):
                # What cannot be read is no evidence, and the call has been made all the same.
                readable = False
        content = OutcomeContent(
            attempt=verdict.attempt,
            failed=failed,
            readable=readable,
            result=kept,
            digest=self._digest(ascii(result)),
            provider_id=provider_id,
        )
        subject = self._session.view().subject_of(Iri(verdict.attempt))
        command = OUTCOME.command(subject, content, receipt=salted_receipt(self._session.now()))
        (receipt,) = self._session.writer().submit([command])
        return any(isinstance(record, records.Acceptance) for record in receipt.records)

    def hear(self, text: str) -> None:
        """Write what the person said, if the policy takes evidence from `principal`.

        Args:
            text: The person's own words.

        Raises:
            BadInput: The text is too large.
        """
        if not self.policy.reads_result_of(PRINCIPAL):
            return
        said = redacted(checked_json(text, "text"))
        content = HearContent(policy=self.policy.version, conversation=self.conversation, text=said)
        subject = state.conversation_subject(self.conversation)
        self._session.writer().submit([HEAR.command(subject, content, receipt=salted_receipt(self._session.now()))])

    def has_asked(self, tool: str, arguments: Mapping[str, Any]) -> bool:
        """Say whether the gate has asked a person about this exact call.

        Args:
            tool: The tool's name.
            arguments: Its exact arguments, as JSON values.

        Returns:
            True if there is a request that nobody has answered, even one that has expired.
        """
        call = approvals.exact_call(self.policy.version, self._call_digest(tool, arguments))
        return approvals.is_unanswered(self._session.view(), self.conversation, call)

    def _deciding_time(self) -> datetime:
        if self._trust_clock:
            return self._session.now()
        return deciding_time(self._session.journal(), self._session.now())

    def _call_digest(self, tool: str, arguments: Mapping[str, Any]) -> str:
        return self._digest([self.principal, self.conversation, tool, arguments])

    def _digest(self, value: Any) -> str:
        """Digest a value with the store's key, so that what was redacted cannot be guessed from an export."""
        return self._keyed_digest(canonical(value).encode()).hex()

    # Python functions

    @overload
    def guard(
        self, function: Callable[Parameters, Result], /, *, name: str | None = None, ignore: Collection[str] = ()
    ) -> Callable[Parameters, Result]: ...

    @overload
    def guard(
        self, /, *, name: str | None = None, ignore: Collection[str] = ()
    ) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]: ...

    def guard(self, function: Any = None, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Any:
        """Put a function, sync or async, behind the gate. Use it as `@gate.guard` or `@gate.guard(name=...)`.

        Each call is judged, and raises `Stopped` unless it may run. Once the function has run, the caller gets its
        result or its error, even if the outcome cannot be written.

        Args:
            function: The tool.
            name: The tool's name in the policy. By default it is the function's.
            ignore: The parameters that the agent does not supply, such as a framework's context.

        Returns:
            A function with the same signature.

        Raises:
            BadInput: The function is a generator, which would run after its call had ended.
        """
        from rightful.gate import decorator

        if function is None:
            return partial(self.guard, name=name, ignore=ignore)
        return decorator.guard(function, gate=self, session=self._session, name=name, ignore=ignore)

    @staticmethod
    def definition(function: Callable[..., Any]) -> str:
        """Digest what a model is told of a function: its name, signature and docstring, and not its body.

        Args:
            function: The tool, guarded or not.

        Returns:
            The value to pin under `definition` in a policy. It is the same in every process.
        """
        from rightful.gate.definitions import definition_of

        return definition_of(function)

    @staticmethod
    def attempt() -> "Attempt":
        """Give a guarded function or a handler its own attempt, while it runs.

        Returns:
            The attempt, whose id can be sent to the provider.

        Raises:
            BadInput: No guarded function or handler is running.
        """
        from rightful.gate.attempts import current_attempt

        return current_attempt()

    @staticmethod
    def on(decision: str) -> AbstractContextManager[None]:
        """Name the decision of the memory that guarded calls carry out, for the clause `context`.

        Args:
            decision: The decision's id.

        Returns:
            A context manager, within which the decision is named.
        """
        from rightful.gate.decorator import carrying_out

        return carrying_out(decision)

    # The actions that purposes emit

    def handler(self, tool: str) -> Callable[[Function], Function]:
        """Register the function that carries out an action. Use it as `@gate.handler("TOOL")`.

        The function is called with the tool's `entity` and the action's arguments, by name.

        Args:
            tool: A tool that the policy ties to an action, with `emitted`.

        Returns:
            A decorator, which gives the function back unchanged.

        Raises:
            BadInput: The policy has no such tool or is in shadow. The decorator raises it if the function is async or
                a generator, or if the tool has a handler already.
        """
        return self._dispatcher.handler(tool)

    def carry_out(self) -> "list[CarriedAction]":
        """Put emitted actions to the gate, and run the handler of each that is allowed. This writes.

        It takes each entity's latest emission of each handled action, unless that has expired or been tried. A
        handler's error does not stop the others. Outcomes then return as events, those left by a crash too.

        Returns:
            What became of each action.

        Raises:
            BadInput: A handler does not take its action's arguments, or the policy's `emitted` does not fit the
                purpose. No handler has then run.
        """
        return self._dispatcher.carry_out()

    @cached_property
    def _dispatcher(self) -> "Dispatcher":
        from rightful.gate.dispatcher import Dispatcher

        return Dispatcher(self, self._session)


def open_gate(
    session: Session, policy: File, *, principal: str, conversation: str | None, create: bool = False
) -> Gate:
    """Load a policy's file, and make its gate. With `create`, make the store, though only for a policy that loads."""
    loaded = load_policy(policy)
    session.journal(create=create)
    return Gate(session, loaded, principal=principal, conversation=conversation)


def _checked_word(word: str | None) -> str | None:
    """Check a name or a digest that an adapter gives, if it gives one."""
    if not word:
        return word
    return checked_name("adapter's word", word)
