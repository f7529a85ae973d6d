"""Which findings on a call rest on something that the store lacks.

The checks take a missing value for a reason to deny. So a gap names the obstacles that it may have caused, and a call
is denied only if some obstacle is left that no gap explains.
"""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from rightful.core.redaction import HIDDEN
from rightful.gate import records, state
from rightful.gate.authoring.replay.losses import Loss, Losses, LostSource, is_same_kind, lost_sources
from rightful.gate.budgets.bounds import bounds_on
from rightful.gate.calls import Call
from rightful.gate.clauses import CLAUSES
from rightful.gate.clauses.ask import LOADS_UNFIT
from rightful.gate.clauses.check import Inquiry, ToolKeys
from rightful.gate.clauses.context import ContextKeys
from rightful.gate.clauses.emitted import EmittedKeys
from rightful.gate.clauses.evaluation import Findings
from rightful.gate.clauses.grounded import kinds_that_ground
from rightful.gate.clauses.idempotency import IdempotencyKeys
from rightful.gate.clauses.limits import Limit, LimitKeys
from rightful.gate.clauses.names import name_of
from rightful.gate.clauses.needs import NeedKeys, needed_facts
from rightful.gate.clauses.order import OrderKeys
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.clauses.rules import RuleKeys, conditions_of
from rightful.gate.evidence.kinds import PRINCIPAL
from rightful.gate.findings import Obstacle
from rightful.gate.patterns.paths import Paths, Places, stem_and_rest
from rightful.gate.policy import Policy, ToolRule
from rightful.gate.tool_names import any_covers
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction

REDACTED = Loss("redacted", "The policy reads a value that was redacted.")
ERASED = Loss("erased", "It depends on an entry that was erased.")
_NO_LOAD = Loss("load", "A load that a rule asks about was not in force then, or has been erased.")
_CONVERSATION_KEYS = ("needs", "changes", "rules", "grounded", "after", "not-after", "limits", "grounds")
_HARNESS_KEYS = ("mode", "definition", "commands", "paths", "key", "once", "confirm", "approver")


class Gap(NamedTuple):
    """A loss, as it bears on one call."""

    loss: Loss
    explains: Callable[[Obstacle], bool]
    """Say whether an obstacle may be due to the loss."""
    hides: bool
    """Whether the loss may also hide an obstacle, so that the call is undecided even if it meets none."""


def _under(*keys: str) -> Callable[[Obstacle], bool]:
    return lambda obstacle: obstacle.key in keys


def lack_of_context(transaction: Transaction, policy: Policy, call: Call) -> Loss | None:
    """Say what the host had to give, and did not, for a policy to judge a call at all."""
    tool = policy.rule_for(call.tool)
    if tool is None:
        return None
    if not call.in_conversation and policy.needs_conversation(call.tool, tool):
        return Loss("conversation", "The policy needs a conversation, and none was named.")
    return missing_facts(transaction, policy.session_facts_of(tool))


def missing_facts(transaction: Transaction, names: frozenset[str]) -> Loss | None:
    """Say which of some session facts this conversation was never given, if any."""
    if not names:
        return None
    missing = names.difference(state.session_facts(transaction, transaction.subject.name))
    if not missing:
        return None
    return Loss("session", f"The session fact {', '.join(sorted(missing))} was never given.")


def gap_of_context(loss: Loss) -> Gap:
    """Make the gap of a call that lacks its conversation or a session fact."""
    return Gap(loss, _under(*_CONVERSATION_KEYS), hides=True)


def has_unresolved_paths(call: Call, tool: ToolKeys, earlier: ToolKeys | None) -> bool:
    """Say whether a tool's rule on paths needs any that were not resolved when the call was made."""
    rule = tool.keys_of(PatternKeys).paths
    if rule is None:
        return False
    then = earlier.keys_of(PatternKeys).paths if earlier else None
    if then is None or set(then.arguments) != set(rule.arguments):
        return True
    if call.places is None:
        # An argument was no path, which denies the call under either rule.
        return False
    if "is_partial" in call.places and rule != then:
        return True
    commands = tool.keys_of(PatternKeys).commands
    if commands and commands.argument in call.arguments and "is_script" not in call.places:
        # 0.1.0 did not look for paths in a command.
        return True
    return _lacks_stems(rule, call.places)


def _lacks_stems(rule: Paths, places: Places) -> bool:
    stopping = [pattern for pattern in (*rule.ask, *rule.deny) if not pattern.startswith("**")]
    stems = [stem_and_rest(pattern, is_windows="is_windows" in places)[0] for pattern in (*rule.allow, *stopping)]
    return any(stem not in places["stems"] for stem in stems)


def has_other_patterns(tool: ToolKeys, earlier: ToolKeys | None) -> bool:
    """Say whether an edit has changed a tool's `commands` or `paths`."""
    now = tool.keys_of(PatternKeys)
    then = (earlier or ToolRule(name=tool.name, mode="deny")).keys_of(PatternKeys)
    return (now.commands, now.paths) != (then.commands, then.paths)


class Gaps:
    """Finds the gaps of one call.

    Args:
        inquiry: The call, under the new policy.
        findings: What the new policy's checks have found.
        earlier: The policy that did judge it.
        losses: What earlier entries have left unknown.
    """

    def __init__(self, inquiry: Inquiry, findings: Findings, *, earlier: Policy, losses: Losses) -> None:
        self._inquiry = inquiry
        self._call = inquiry.call
        self._tool = inquiry.tool
        self._findings = findings
        self._earlier = earlier
        self._earlier_tool = earlier.rule_for(inquiry.call.tool) or ToolRule(name=inquiry.call.tool, mode="deny")
        self._losses = losses

    # What was not kept of the call

    def of_call(self, stored: Call, *, said_before: Callable[[], str]) -> Iterator[Gap]:
        """Yield the gaps in the call as it was stored. `said_before` gives all that stood in its way then."""
        if has_unresolved_paths(stored, self._tool, self._earlier_tool):
            loss = Loss("paths", "Its paths, or the folders that the policy names, were not resolved when it was made.")
            yield Gap(loss, _under("paths"), hides=True)
        if self._call.definition is None and not self._earlier_tool.definition:
            yield Gap(Loss("definition", "The tool's definition was not given."), _under("definition"), hides=False)
        new_facts = frozenset(self._inquiry.policy.session).difference(self._earlier.session)
        if missing := missing_facts(self._inquiry.transaction, new_facts):
            yield Gap(missing, _under("grounded"), hides=False)

        def is_new_and_lacks_a_load(obstacle: Obstacle) -> bool:
            return LOADS_UNFIT in obstacle.says and obstacle.says not in said_before()

        yield Gap(_NO_LOAD, is_new_and_lacks_a_load, hides=False)

        hidden = [name for name, value in self._call.arguments.items() if HIDDEN in canonical(value)]

        def is_new_and_redacted(obstacle: Obstacle) -> bool:
            names_it = any(f"argument {name} " in obstacle.says for name in hidden)
            return (names_it or "was redacted" in obstacle.says) and obstacle.says not in said_before()

        yield Gap(REDACTED, is_new_and_redacted, hides=False)
        if not hidden:
            return
        if self._tool.keys_of(IdempotencyKeys).once and stored.sameness is None:
            yield Gap(REDACTED, _under("once", "key"), hides=False)
        if has_other_patterns(self._tool, self._earlier_tool) and set(hidden) & self._matched_arguments():
            yield Gap(REDACTED, _under("commands", "paths", "mode"), hides=True)

    def _matched_arguments(self) -> set[str]:
        keys = self._tool.keys_of(PatternKeys)
        names = set(keys.paths.arguments if keys.paths else ())
        if keys.commands:
            names.add(keys.commands.argument)
        return names

    # What was not kept of the conversation

    def of_evidence(self) -> Iterator[Gap]:
        """Yield the gaps that are due to results and words which were not stored, and to marks."""
        for lost in lost_sources(self._inquiry.transaction):
            yield from self._of_source(lost)
        if not (self._losses.invalidated or self._losses.unscoped or self._losses.erased_until):
            return
        grounds = [ground for ground in self._findings["grounds"].grounds if ground.kind in ("Fact", "Mark")]
        for record in self._inquiry.transaction.view.records(grounds):
            if isinstance(record, records.Fact):
                yield from self._of_marks_on(record)
            elif isinstance(record, records.Mark) and record.attempt in self._losses.unscoped:
                loss = Loss("session", "A call whose scope was never given may have used its evidence up.")
                yield Gap(loss, _under("needs"), hides=False)

    def _of_source(self, lost: LostSource) -> Iterator[Gap]:
        if any_covers(self._tool.keys_of(OrderKeys).after, lost.source):
            yield Gap(lost.loss, _under("after"), hides=False)
        if lost.source == PRINCIPAL:
            yield Gap(lost.loss, _under("grounded"), hides=False)
        for kind in self._inquiry.policy.kinds_from(lost.source):
            if kind.name in self._tool.keys_of(NeedKeys).needs:
                fact = needed_facts(self._inquiry).get(kind.name)
                if fact is None or fact.sequence < lost.sequence:
                    yield Gap(lost.loss, self._reading(kind.name), hides=True)
            if kind.name in self._tool.keys_of(RuleKeys).sees:
                yield Gap(lost.loss, self._reading(kind.name), hides=True)
            if kind.name in kinds_that_ground(self._tool):
                yield Gap(lost.loss, _under("grounded"), hides=False)

    def _of_marks_on(self, fact: records.Fact) -> Iterator[Gap]:
        """Yield a gap if a mark that cannot be carried over may have made a fact stale."""
        kind = self._inquiry.policy.evidence.get(fact.name)
        if kind is None or fact.read_at is None:
            return
        invalidated = self._losses.invalidated.get(kind.name)
        if invalidated and fact.read_at <= invalidated:
            says = f"An invalidation, which is stored only as a digest, may have been of its {kind.name}."
            yield Gap(Loss("invalidation", says), self._reading(kind.name), hides=True)
        erased = self._losses.erased_until
        can_be_used_up = kind.key and not kind.reusable
        is_new = not is_same_kind(kind, self._earlier.evidence.get(kind.name))
        if erased and fact.read_at <= erased and can_be_used_up and is_new:
            yield Gap(ERASED, self._reading(kind.name), hides=True)

    def _reading(self, kind: str) -> Callable[[Obstacle], bool]:
        """Make the test for the obstacles that depend on a kind of evidence."""
        name = name_of(kind)
        parts = {("needs", kind)}
        for condition in conditions_of(self._tool, self._inquiry.policy):
            if name in condition.names:
                parts.add(("rules", condition.name))
        for limit in self._tool.keys_of(LimitKeys).limits.values():
            if any(name in expression.names for expression in limit.expressions.values()):
                parts.add(("limits", limit.name))
        return lambda obstacle: obstacle.key == "grounded" or (obstacle.key, obstacle.name) in parts

    # What is not known to have been spent

    def of_spending(self) -> Iterator[Gap]:
        """Yield the gaps that are due to earlier calls whose charges or keys are unknown."""
        erased = self._losses.erased_until
        then = self._earlier_tool.keys_of(LimitKeys).limits.values()
        for limit in self._tool.keys_of(LimitKeys).limits.values():
            for tool in limit.across or [self._call.tool]:
                uncharged = self._losses.uncharged.get(tool)
                if uncharged and "per" in limit.expressions and self._still_counts(limit, since=uncharged[0]):
                    loss = uncharged[1]._replace(says=f"What an earlier call spent is unknown. {uncharged[1].says}")
                    yield Gap(loss, _under(), hides=True)
            # What an erased call was charged is still stored, but only for the accounts that it had.
            is_new = not any(_accounts_of(limit) == _accounts_of(other) for other in then)
            if erased and is_new and limit.per != "conversation" and self._still_counts(limit, since=erased):
                yield Gap(Loss("erased", f"An erased call may count against {limit.name}."), _under(), hides=True)
        keys = self._tool.keys_of(IdempotencyKeys)
        keys_then = self._earlier_tool.keys_of(IdempotencyKeys)
        if erased and (keys.key not in (None, keys_then.key) or (keys.once and not keys_then.once)):
            yield Gap(Loss("erased", "An erased call may have used its idempotency key."), _under(), hides=True)

    def of_tokens(self) -> Iterator[Gap]:
        """Yield a gap if there is a budget of tokens, and the earlier policy did not count them."""
        if self._earlier.is_graded or not self._inquiry.policy.is_graded:
            return
        if any(budget.tokens is not None for bounds in bounds_on(self._inquiry) for budget in bounds.budgets):
            yield Gap(Loss("tokens", "The tokens of words and results were not counted."), _under(), hides=True)

    def _still_counts(self, limit: Limit, *, since: datetime) -> bool:
        return limit.within is None or self._inquiry.transaction.received < since + limit.within

    # What was erased

    def of_erasure(self, *, read_erased_state: bool, is_before_erasure: bool) -> Iterator[Gap]:
        """Yield the gaps that are due to erased entries which the call did read, or which it would have read."""
        tool = self._tool
        policy = self._inquiry.policy
        harness = CLAUSES[0].checks
        applying = tool.checks
        if read_erased_state and any(check not in harness for check in applying):
            yield Gap(ERASED, lambda obstacle: obstacle.key not in _HARNESS_KEYS, hides=True)
        has_lost_entries = self._inquiry.transaction.subject.name in self._losses.erased_from
        if has_lost_entries and any(check.needs_conversation(tool, policy) for check in applying):
            yield gap_of_context(ERASED)
        if is_before_erasure:
            if tool.keys_of(EmittedKeys).emitted != self._earlier_tool.keys_of(EmittedKeys).emitted:
                yield Gap(ERASED, _under("emitted"), hides=False)
            if tool.keys_of(ContextKeys).context != self._earlier_tool.keys_of(ContextKeys).context:
                yield Gap(ERASED, _under("context"), hides=False)


def deciding_loss(findings: Findings, gaps: list[Gap]) -> Loss | None:
    """Give the loss that keeps a call from being decided, or None if its findings can be believed."""
    obstacles = [obstacle for finding in findings.values() for obstacle in finding.obstacles]
    if any(obstacle.state != "ask" for obstacle in sure_obstacles(findings, gaps)):
        return None
    for gap in gaps:
        if gap.hides or any(map(gap.explains, obstacles)):
            return gap.loss
    return None


def sure_obstacles(findings: Findings, gaps: list[Gap]) -> list[Obstacle]:
    """List the obstacles that no gap explains."""
    obstacles = [obstacle for finding in findings.values() for obstacle in finding.obstacles]
    return [obstacle for obstacle in obstacles if not any(gap.explains(obstacle) for gap in gaps)]


def _accounts_of(limit: Limit) -> object:
    """Give all that decides which accounts a limit reads."""
    return (limit.sum, limit.per, limit.across, limit.counts)
