"""`Gate`: all that a program does with a policy. Its methods say what they promise, and other files do the work.

The hook makes a `Gate` before every tool call, so the decorator and the dispatcher are imported on first use.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, overload
from weakref import WeakSet

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate import approvals, clients
from rightful.gate.checked_files import with_checked_files
from rightful.gate.checked_json import checked_json
from rightful.gate.contract_words import facts_naming_contracts
from rightful.gate.conversations import unnamed_conversation
from rightful.gate.current_conversation import CurrentConversation
from rightful.gate.deciding import decide_command
from rightful.gate.delegation import policies
from rightful.gate.delegation.lineage import parent_of
from rightful.gate.describe import describe_policy
from rightful.gate.edits import require_loads_if_new, require_loads_in, take_up
from rightful.gate.hiding import Hiding, hold_secrets
from rightful.gate.host import Host
from rightful.gate.paths import Site
from rightful.gate.policy import Policy, load_policy
from rightful.gate.preparation import Preparation, Trusted
from rightful.gate.spans import Decided, traced
from rightful.gate.verdicts import Verdict
from rightful.ledger.clock import deciding_time
from rightful.ledger.command import Command
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session

if TYPE_CHECKING:
    from rightful.gate.attempts import Attempt
    from rightful.gate.delegation.service import GivenEvidence, SubAgent
    from rightful.gate.dispatcher import CarriedAction, Dispatcher
    from rightful.gate.sandboxed import CommandResult

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


class KnowsArguments(Protocol):
    """Something that knows which arguments one tool takes, or several."""

    def require_fit(self, policy: Policy) -> None:
        """Raise BadInput if a policy names an argument that such a tool lacks."""


class Gate:
    """One policy, in front of one principal's calls. Threads and tasks may share it, each in its own conversation.

    Get one from `Ledger.gate`.
    """

    def __init__(
        self,
        session: Session,
        policy: Policy,
        principal: str,
        conversation: str | None,
        *,
        file: File | None = None,
        trust_clock: bool = False,
    ) -> None:
        """Write the policy to the store, unless it is there already. `file` is where it was loaded from.

        The conversation, if one is named, has whatever session facts the store knows of it. With `trust_clock`, a call
        is decided at the clock's time even if the store has reached a later one. That is for dry runs, whose recorded
        times may go back.
        """
        self._policy = policy.whole
        self._principal = checked_name("principal", principal)
        policies.require_not_misspelt(self._policy, principal)
        if conversation is not None:
            checked_name("conversation", conversation)
        self.current_conversation = CurrentConversation(conversation)
        self.session = session
        # The working folder may change before the file is read again.
        self._file = None if file is None else Path(file).absolute()
        self._trust_clock = trust_clock
        # Those of the guarded functions, handlers and adapters that still exist. An edited policy must fit them.
        self._signatures: WeakSet[KnowsArguments] = WeakSet()
        take_up(session, self._policy, self._file)
        self._preparation = Preparation(session, self._principal)
        self._host = Host(session, self._preparation)

    @property
    def policy(self) -> Policy:
        """The policy in force, as it is for whoever makes the calls."""
        return self._policy_in(self.current_conversation.name())

    @property
    def principal(self) -> str:
        """Who makes the calls. In a sub-agent's conversation, that is the sub-agent."""
        return policies.caller_under(self.policy, self._principal)

    def _policy_in(self, conversation: str | None) -> Policy:
        if conversation is None or parent_of(conversation) is None:
            return policies.for_principal(self._policy, self._principal)
        view = self.session.view()
        return policies.for_conversation(view, self._policy, principal=self._principal, conversation=conversation)

    def reload(self) -> bool:
        """Take up the policy's file as it is now. A gate never does so by itself, since a half-saved file may load.

        Requests are closed if their tool's terms have changed. Calls that are running end under the old policy.

        Returns:
            Whether the policy has changed.

        Raises:
            BadInput: The file does not load, names an argument that a guarded function or a handler lacks, or has an
                `ask` that the loads cannot answer. The old policy then stays in force.
        """
        if self._file is None:
            raise BadInput("no-policy", "This gate's policy did not come from a file.")
        edited = load_policy(self._file)
        for signature in list(self._signatures):
            self._require_fit(signature, edited)
        require_loads_in(self.session, edited)
        take_up(self.session, edited, self._file)
        has_changed = edited.version != self._policy.version
        self._policy = edited
        return has_changed

    @contextmanager
    def conversation(self, name: str, /, **facts: Any) -> Iterator[None]:
        """Put the calls inside a `with` block into one conversation. Tasks inherit it, and a new thread does not.

        Evidence, `after`, `not-after` and session facts belong to a conversation. Naming it again continues it.

        Args:
            name: The conversation's name, such as a ticket's.
            **facts: Its session facts: all that the policy lists under `session`, though one that names its
                contract may be left out. They must never come from the agent.

        Returns:
            A context manager.

        Raises:
            BadInput: A fact is unknown, missing or None, or is not the one with which the conversation began. Or the
                name is that of a sub-agent's conversation which does not stand, or is another agent's.
        """
        policies.require_standing(self._policy_in(checked_name("conversation", name)))
        self._host.start(self._policy, name, facts)
        with self.current_conversation.entered(name):
            yield

    @contextmanager
    def delegate(
        self,
        principal: str,
        /,
        *,
        tools: Collection[str] | None = None,
        evidence: "GivenEvidence" = (),
        budget: Mapping[str, int] | None = None,
        name: str | None = None,
    ) -> Iterator["SubAgent"]:
        """Start a sub-agent of the present conversation, and make the calls inside a `with` block its own. This writes.

        It has its parent's session facts. Its calls must meet its parent's terms as well as its own.

        Args:
            principal: The sub-agent, which the policy must list under its parent's `delegates`.
            tools: The tools that it is given. By default, all that both it and its parent have.
            evidence: The kinds of its parent's evidence that it may rest on, or for each kind the keys of some items.
                `principal` stands for the user's words. By default it is given none.
            budget: The most `calls` and `tokens` that it may spend. Its parent's budget is spent too, and binds it.
            name: Its name among its parent's sub-agents. Giving the same again continues it. By default it is new.

        Returns:
            A context manager, which gives the sub-agent.

        Raises:
            BadInput: No conversation is named, the policy does not allow this sub-agent, one of these tools or this
                budget, or sub-agents are nested too deeply.
        """
        from rightful.gate.delegation import service

        sub_agent = service.start(self, principal, tools=tools, evidence=evidence, budget=budget, name=name)
        with self.current_conversation.entered(sub_agent.conversation):
            yield sub_agent

    def reply(self, value: Any) -> Any:
        """Write the reply of the sub-agent whose conversation this is, and check it against its `returns`.

        Args:
            value: What it answers: JSON values, or a text that holds them.

        Returns:
            The value that its parent may see. Pass on this, and nothing else of the sub-agent's.

        Raises:
            ReplyWithheld: The value does not fit. The message holds nothing of it.
            BadInput: The value is not JSON, or this is not the conversation of a sub-agent that stands.
        """
        from rightful.gate.delegation import service

        return service.reply(self, value)

    def rules(self) -> str:
        """Put the policy into words that an agent can act on.

        Returns:
            Text for the agent's prompt, on each tool that is not denied, with the terms of its contract.
        """
        facts = facts_naming_contracts(self._policy, self.session, self.current_conversation.name())
        return describe_policy(self.policy, self.session, facts)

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
        schema: Mapping[str, Any] | None = None,
        client: str | None = None,
        subagent: str | None = None,
        subagent_type: str | None = None,
    ) -> Verdict:
        """Judge a call, and write the verdict. Run the tool only if that has an `attempt`, and then call `observe`.

        The keyword arguments are trusted, so they must never come from the agent. Any error means no.

        Args:
            tool: The tool's name.
            arguments: Its exact arguments, as JSON values. Credentials are redacted before they are stored.
            definition: The digest of the tool's definition as it is now, to compare with the policy's pin.
            decision: The id of the memory's decision that the call carries out, for the clause `context`, or
                `@latest`. The gate checks it, so this one argument may come from the agent.
            key: An idempotency key for the call.
            confirmed: The name of a client in which a person has confirmed this very call.
            site: Where the call is made, for rules on paths.
            schema: The JSON Schema of the tool's arguments. Arguments that break it are denied.
            client: The name of the program that holds the agent's context. `not-after` then also counts what it has
                tried in its other conversations, until `Calls.start_afresh`.
            subagent: The id of a coding agent's subagent that makes the call in its parent's conversation.
            subagent_type: That subagent's type, such as `code-reviewer`. If the policy lists it among the principal's
                `delegates`, the call must meet that agent's terms too.

        Returns:
            The verdict, which is committed already.

        Raises:
            BadInput: The arguments are not JSON or are too large, a name is malformed, or the policy names an
                argument that `schema` lacks.
            StorageFailure: The verdict could not be written, or the clock is behind the store.
        """
        trusted = Trusted(
            definition=definition,
            decision=decision,
            key=key,
            confirmed=confirmed,
            site=site,
            schema=schema,
            client=client,
            subagent=subagent,
            subagent_type=subagent_type,
        )
        return self._decide(tool, arguments, trusted)

    def _decide(self, tool: str, arguments: Mapping[str, Any], trusted: Trusted) -> Verdict:
        return traced(partial(self._commit_verdict, tool, arguments, trusted), session=self.session, tool=tool)

    def _commit_verdict(self, tool: str, arguments: Mapping[str, Any], trusted: Trusted) -> Decided:
        policy = self.policy
        receipt = self.session.submit_call(self._command_for(policy, tool, arguments, trusted, records=True))
        verdict = Verdict.of(receipt.records, policy, self.session.view)
        hiding = Hiding(policy, tool)
        if verdict.attempt and hiding.has_secret_arguments:
            hold_secrets(verdict.attempt, hiding.secrets_in(checked_json(dict(arguments), "arguments")))
        return Decided(verdict, receipt.records)

    def check(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        *,
        definition: str | None = None,
        decision: str | None = None,
        key: str | None = None,
        site: Site | None = None,
        schema: Mapping[str, Any] | None = None,
        client: str | None = None,
        subagent_type: str | None = None,
    ) -> Verdict:
        """Say what `decide` would say now. This records, spends and uses up nothing, so it is no leave to run the tool.

        Args:
            tool: The tool's name.
            arguments: Its exact arguments, as JSON values.
            definition: As for `decide`.
            decision: As for `decide`.
            key: As for `decide`.
            site: As for `decide`.
            schema: As for `decide`.
            client: As for `decide`.
            subagent_type: As for `decide`.

        Returns:
            A verdict with no id, no attempt and no request.

        Raises:
            BadInput: The arguments are not JSON or are too large, a name is malformed, or the policy names an
                argument that `schema` lacks.
            StorageFailure: The store cannot be read, or the clock is behind it.
        """
        trusted = Trusted(
            definition=definition,
            decision=decision,
            key=key,
            site=site,
            schema=schema,
            client=client,
            subagent_type=subagent_type,
        )
        return replace(self._preview(tool, arguments, trusted), id="", attempt=None, request=None)

    def _preview(self, tool: str, arguments: Mapping[str, Any], trusted: Trusted) -> Verdict:
        policy = self.policy
        receipt = self.session.writer().dry_run(self._command_for(policy, tool, arguments, trusted, records=False))
        return Verdict.of(receipt.records, policy, self.session.view)

    def _command_for(
        self, policy: Policy, tool: str, arguments: Mapping[str, Any], trusted: Trusted, *, records: bool
    ) -> Callable[[], Command]:
        """Give the function that makes a call's command, with the time at which it is asked."""
        call = self._preparation.call(
            policy, self.current_conversation.name(), tool=tool, arguments=arguments, trusted=trusted
        )
        calls = with_checked_files(self.session, policy, call, records=records)
        return lambda: decide_command(policy.version, next(calls), self._deciding_time())

    def _deciding_time(self) -> datetime:
        if self._trust_clock:
            return self.session.now()
        return deciding_time(self.session.journal(), self.session.now())

    def observe(
        self,
        verdict: Verdict,
        result: Any,
        *,
        failed: bool = False,
        provider_id: str | None = None,
        arguments: Mapping[str, Any] | None = None,
    ) -> bool:
        """Write what came of an attempt. An accepted result becomes evidence, if the policy says so.

        Args:
            verdict: The verdict that let the call run.
            result: What the tool returned, or the exception that it raised. It takes the same values as `guard`, and
                text that is JSON is read as JSON. It is stored only if the policy reads it.
            failed: Whether the tool failed.
            provider_id: What the provider knows the attempt by.
            arguments: The call's exact arguments. They are needed only if some are `secret` and another process judged
                the call: without them its result is not stored, and is no evidence.

        Returns:
            Whether the result was accepted.

        Raises:
            Stopped: The result fails the policy's `show`, so the agent must get this error in its place.
            BadInput: The verdict has no unconfirmed attempt, or `provider_id` is malformed.
            StorageFailure: The outcome could not be written, so the attempt stays unconfirmed. If the verdict is
                `screened`, keep the result from the agent.
        """
        return self._host.observe(verdict, result, failed=failed, provider_id=provider_id, arguments=arguments)

    # What the host knows, and the model cannot say

    def hear(self, text: str) -> None:
        """Write what the person said, if the policy has `grounded` or takes evidence from `principal`.

        Under a policy with a budget or levels, their tokens are counted.
        In a sub-agent's conversation they are no evidence, since its prompt comes from an agent.

        Args:
            text: The person's own words.

        Raises:
            BadInput: The text is too large, or no conversation is named.
        """
        self._host.hear(self.policy, self.current_conversation.name(), text)

    def report_usage(self, tokens: int) -> None:
        """Write what one request to the model has used, if the policy has a budget or levels.

        It takes the place of the gate's estimates since the last report, unless those are more.

        Args:
            tokens: The request's input and output tokens together, as the provider counts them.

        Raises:
            BadInput: The count is not a whole number from 0 to 1,000,000,000, or no conversation is named.
        """
        self._host.report_usage(self.policy, self.current_conversation.name(), tokens)

    def confirm(self, request: str) -> None:
        """Pass on the end user's yes to a call, for a tool with `confirm: user`. The same call can then be made, once.

        Args:
            request: The `request` of a verdict that `asks_user`.

        Raises:
            BadInput: The request does not wait for the user, or is another principal's or another conversation's.
        """
        self._host.confirm(request, principal=self.principal, conversation=self.current_conversation.name())

    def invalidate(self, kind: str, key: str | int | None = None, *, reason: str, scope: Any = None) -> None:
        """Write that something has changed in the world, so that what was read of it is stale in every conversation.

        Args:
            kind: The kind of evidence.
            key: The key of one item. By default, every item.
            reason: Why, in words. Agents are told it, and it is never erased.
            scope: For a kind with a `scope`, its value. By default, every scope.

        Raises:
            BadInput: The policy has no such kind, or the kind has no key or no scope.
        """
        self._host.invalidate(self.policy, kind, key=key, scope=scope, reason=reason)

    def has_asked(self, tool: str, arguments: Mapping[str, Any]) -> bool:
        """Say whether the gate has asked a person about this exact call.

        Args:
            tool: The tool's name.
            arguments: Its exact arguments, as JSON values.

        Returns:
            True if there is a request that nobody has answered, even one that has expired.
        """
        conversation = self.current_conversation.name()
        digest = self._preparation.call_digest(conversation, tool, arguments)
        return approvals.is_unanswered(self.session.view(), conversation or unnamed_conversation(digest), digest)

    def has_ended(self, client: str) -> bool:
        """Say whether `Calls.start_afresh` has ended the present conversation, so that the host should name a new one.

        Args:
            client: As for `decide`.

        Returns:
            False if no conversation is named.
        """
        conversation = self.current_conversation.name()
        if conversation is None:
            return False
        digest = self._preparation.client_digest(client, self.policy)
        return clients.has_ended(self.session.view(), digest, conversation)

    def request_to_user(self, tool: str, arguments: Mapping[str, Any]) -> str | None:
        """Find the request by which this exact call waits for the end user's yes.

        Args:
            tool: The tool's name.
            arguments: Its exact arguments, as JSON values.

        Returns:
            What `confirm` takes, or None if the call does not wait for the user.
        """
        conversation = self.current_conversation.name()
        digest = self._preparation.call_digest(conversation, tool, arguments)
        place = conversation or unnamed_conversation(digest)
        requests = approvals.slots_of_call(self.session.view(), place, approvals.AWAITING_USER, digest)
        return next(iter(requests.values()), None)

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
        result or its error, even if the outcome cannot be written. A result that fails `show` is `Stopped` too.
        Arguments that break the function's signature or its annotations are denied. A generator is judged when its
        first item is asked for, and any stream has succeeded only once it has ended.

        Args:
            function: The tool: a function, a method of any kind, a partial or a callable object.
            name: The tool's name in the policy. By default it is the function's.
            ignore: The parameters that the agent does not supply, such as a framework's context.

        Returns:
            A function with the same signature.

        Raises:
            BadInput: The policy names an argument that the function lacks.
        """
        from rightful.gate import decorator
        from rightful.gate.schemas.callables import name_of
        from rightful.gate.schemas.signatures import Signature

        if function is None:
            return partial(self.guard, name=name, ignore=ignore)
        if isinstance(function, classmethod | staticmethod):
            return type(function)(self.guard(function.__func__, name=name, ignore=ignore))
        ignored = [ignore] if isinstance(ignore, str) else ignore
        signature = Signature(function, tool=name or name_of(function), ignore=ignored)
        guarded = decorator.guard(function, gate=self, session=self.session, signature=signature)
        self.hold_policy_to(signature)
        return guarded

    def sandboxed(self, function: Callable[Parameters, Sequence[str]], /) -> "Callable[Parameters, CommandResult]":
        """Make a tool of a function that returns a command. Use it as `@gate.sandboxed`.

        Each call is judged as under `guard`, and the command then runs in the sandbox that the policy gives the tool.
        It starts in the folder that is current now. The function itself runs in this process.

        Args:
            function: Named as the tool, it returns a program and its arguments, such as `["bash", "-c", command]`.

        Returns:
            A function with the same parameters, which returns what came of the command.

        Raises:
            BadInput: The policy gives the tool no sandbox, or names an argument that the function lacks.
            StorageFailure: bubblewrap is missing, or cannot make namespaces.
        """
        from rightful.gate.sandboxed import sandboxed

        return sandboxed(function, gate=self, policy_file=self._file)

    def hold_policy_to(self, tools: KnowsArguments) -> None:
        """Refuse the policy, now and after any edit, if it names an argument that a tool lacks. Adapters call this.

        Args:
            tools: What knows the tools' arguments. The gate asks it for as long as it exists.

        Raises:
            BadInput: The policy in force names such an argument.
        """
        self._require_fit(tools, self._policy)
        self._signatures.add(tools)

    def _require_fit(self, tools: KnowsArguments, policy: Policy) -> None:
        for part in policies.for_principal_and_delegates(policy, self._principal):
            tools.require_fit(part)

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
            decision: The decision's id, or `@latest` for the agent's own latest on each tool's topic and scope.

        Returns:
            A context manager, within which the decision is named.
        """
        from rightful.gate.decorator import carrying_out

        return carrying_out(decision)

    # The actions that purposes emit

    def handler(self, tool: str, *, timeout: float | None = None) -> Callable[[Function], Function]:
        """Register the function that carries out an action. Use it as `@gate.handler("TOOL")`.

        The function is called with the tool's `entity` and the action's arguments, by name. One that is async runs on
        an event loop of its own.

        Args:
            tool: A tool that the policy ties to an action, with `emitted`.
            timeout: The seconds after which it is given up, and its attempt stays unconfirmed. With this, a plain
                function runs in a thread of its own.

        Returns:
            A decorator, which gives the function back unchanged.

        Raises:
            BadInput: The policy has no such tool or is in shadow. The decorator raises it if the function is a
                generator, if the tool has a handler already, or if the policy names an argument that it lacks.
        """
        return self._dispatcher.handler(tool, timeout)

    def carry_out(self) -> "list[CarriedAction]":
        """Put emitted actions to the gate, and run the handler of each that is allowed. This writes.

        It takes each entity's latest emission of each handled action, unless that has expired or been tried. A
        handler's error does not stop the others. Outcomes then return as events, those left by a crash too. An action
        that is stopped as it was before gets its earlier verdict, and nothing is written.

        Returns:
            What became of each action.

        Raises:
            BadInput: A handler that the policy declares cannot be found, a handler does not take its action's
                arguments, or the policy's `emitted` does not fit the purpose. No handler has then run.
        """
        return self._dispatcher.carry_out()

    @cached_property
    def _dispatcher(self) -> "Dispatcher":
        from rightful.gate.dispatcher import Dispatcher

        dispatcher = Dispatcher(self, file=self._file, decide=self._decide, preview=self._preview)
        self.hold_policy_to(dispatcher)
        return dispatcher


def dispatcher_of(gate: Gate) -> "Dispatcher":
    """Give the runtime what holds a gate's handlers. It is no part of the public interface."""
    return gate._dispatcher


def open_gate(
    session: Session,
    policy: File,
    *,
    principal: str,
    conversation: str | None,
    facts: Mapping[str, Any] | None = None,
    create: bool = False,
) -> Gate:
    """Load a policy's file, and make its gate. With `create`, make the store, though only for a policy that loads."""
    if facts and conversation is None:
        raise BadInput("no-conversation", "Session facts belong to a conversation. Name one.")
    loaded = load_policy(policy)
    session.journal(create=create)
    require_loads_if_new(session, loaded)
    gate = Gate(session, loaded, principal=principal, conversation=conversation, file=policy)
    if conversation is not None:
        # Entering a conversation fixes its facts, or finds that they have changed.
        with gate.conversation(conversation, **(facts or {})):
            pass
    return gate
