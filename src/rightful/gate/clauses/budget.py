"""A tool's `level` and `coupling`, and what the keys `max-level` and `budget` say of its calls.

The harness declares a tool's keys, since it writes them into a starter policy. The rest is in `gate/budgets/`.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from rightful.gate.budgets import prompts
from rightful.gate.budgets.bounds import Bounds, Budget, MaxLevel, bounds_on, caps_on, require_level
from rightful.gate.budgets.tallies import Totals, totals_of
from rightful.gate.budgets.tokens import tokens_of_call
from rightful.gate.calls import Call
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, state_when_broken, with_otherwise
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.commands import TallyContent
from rightful.gate.conversations import NAME_ONE
from rightful.gate.findings import Finding, confidential, found

if TYPE_CHECKING:
    from rightful.gate.budgets.levels import CallGrade
    from rightful.gate.policy import Policy


class Excess(NamedTuple):
    """The bounds that a call passes. A yes that was given before it passed one of them does not cover it."""

    bounds: list[str]

    def readings(self) -> list[str]:
        """Return them as JSON."""
        return self.bounds


class BudgetCheck(Check[ToolKeys]):
    keys = ToolKeys
    main_key = "budget"

    def applies(self, tool: ToolKeys) -> bool:
        return True

    def validate(self, tool: ToolKeys, policy: "Policy") -> None:
        if tool.level is not None:
            require_level(tool, tool.level)
        elif tool.coupling:
            raise tool.error("coupling", "give `level` too. Without it, the tool counts as the worst.")

    def needs_conversation(self, tool: ToolKeys, policy: "Policy") -> bool:
        return any(part.budgets for part in policy.lineage)

    def evaluate(self, tool: ToolKeys, inquiry: Inquiry) -> list[Finding]:
        if not inquiry.policy.is_graded:
            return []
        findings = list(_findings_on(inquiry))
        if passed := [finding.disclosure() or finding.says[0] for finding in findings if finding.state == "ask"]:
            inquiry.evaluations.append(Excess(passed))
        return findings


def _grade_of(inquiry: Inquiry) -> "CallGrade":
    from rightful.gate.budgets.levels import grade_of_call  # Few policies have levels, and the hook must start quickly.

    return inquiry.once(grade_of_call)


def _findings_on(inquiry: Inquiry) -> Iterator[Finding]:
    all_bounds = bounds_on(inquiry)
    caps = _tightest(cap for bounds in all_bounds for cap in bounds.caps)
    for cap in caps:
        yield _finding_on_cap(cap, inquiry).due_to("max-level")
    if not caps:
        yield found("pass", f"{_level_in_words(inquiry)}.")
    if prompts.is_counted(inquiry.transaction, inquiry.call):
        yield found("pass", "It was counted against the budget when the person was prompted.")
    elif inquiry.call.in_conversation:
        for bounds in all_bounds:
            yield from _findings_on_budgets(bounds, inquiry)
    elif all_bounds[0].budgets:
        yield found("fail", NAME_ONE)


def _tightest(caps: Iterable[MaxLevel]) -> list[MaxLevel]:
    """Keep the lowest cap that denies and the lowest that asks. The others can add nothing."""
    lowest: dict[str, MaxLevel] = {}
    for cap in sorted(caps, key=lambda cap: cap.level):
        lowest.setdefault(cap.otherwise, cap)
    return list(lowest.values())


def is_above_cap(name: str, tool: ToolKeys, policy: "Policy") -> bool:
    """Say whether a cap denies every call of a tool. A sandbox, or a command that only reads, may lower a call."""
    levels = [cap.level for cap in caps_on(policy) if cap.otherwise == "deny"]
    if not levels or policy.sandbox_of(name) or tool.keys_of(PatternKeys).commands:
        return False
    from rightful.gate.budgets.levels import grade_of_tool

    return grade_of_tool(name, tool).level > min(levels)


def _level_in_words(inquiry: Inquiry) -> str:
    grade = _grade_of(inquiry)
    text = f"This call has level {grade.level}"
    if grade.reason:
        return f"{text}, as {grade.reason}"
    return text


def _finding_on_cap(cap: MaxLevel, inquiry: Inquiry) -> Finding:
    says = f"{_level_in_words(inquiry)}, and `max-level` is {cap.level}."
    if _grade_of(inquiry).level <= cap.level:
        return found("pass", says)
    return found(state_when_broken(cap.otherwise), says)


def _findings_on_budgets(bounds: Bounds, inquiry: Inquiry) -> Iterator[Finding]:
    totals = totals_of(inquiry.transaction, bounds.subject)
    if totals.grounds:
        yield Finding("pass", grounds=totals.grounds)
    is_own = bounds.subject == inquiry.transaction.subject.name
    whose = "this conversation's" if is_own else "a parent conversation's"
    for budget in bounds.budgets:
        yield from _findings_on_budget(budget, totals, inquiry.call, whose=whose)


def _findings_on_budget(budget: Budget, totals: Totals, call: Call, *, whose: str) -> Iterator[Finding]:
    amounts = (
        ("calls", budget.calls, totals.calls, 1),
        ("tokens", budget.tokens, totals.tokens, tokens_of_call(call.tool, call.arguments)),
    )
    for unit, most, spent, takes in amounts:
        if most is None:
            continue
        says = f"Of {whose} {most:,} {unit}, {spent:,} are spent, and this takes {takes:,}."
        # Other agents may have spent some of it, and an agent is told nothing of their attempts.
        if spent + takes <= most:
            yield confidential(found("pass", says), f"This stays within {whose} {most:,} {unit}.")
        else:
            broken = found(state_when_broken(budget.otherwise), says)
            yield confidential(broken, f"This would go over {whose} budget of {most:,} {unit}.")


def step_of_call(inquiry: Inquiry | None, *, policy: "Policy", call: Call) -> TallyContent | None:
    """Work out what a call adds to its conversation's totals by running, if the policy keeps any.

    It has no inquiry if the policy has no terms for it. Such a call runs only in shadow.
    """
    if not (policy.is_graded and call.in_conversation):
        return None
    from rightful.gate.budgets.levels import UNKNOWN

    grade = _grade_of(inquiry) if inquiry else UNKNOWN
    if inquiry and prompts.is_counted(inquiry.transaction, call):
        return TallyContent(cause="call", level=grade.level, coupling=grade.coupling, calls=0, tokens=0)
    tokens = tokens_of_call(call.tool, call.arguments)
    return TallyContent(cause="call", level=grade.level, coupling=grade.coupling, calls=1, tokens=tokens)


def bounds_in_words(policy: "Policy") -> Iterator[str]:
    """Give the sentences that tell an agent of its budgets and its caps."""
    # A sub-agent spends the budgets of the agents above it too.
    budgets = [budget for part in policy.lineage for budget in part.budgets]
    for otherwise in dict.fromkeys(budget.otherwise for budget in budgets):
        alike = [budget for budget in budgets if budget.otherwise == otherwise]
        amounts = {
            "calls": [budget.calls for budget in alike if budget.calls is not None],
            "tokens": [budget.tokens for budget in alike if budget.tokens is not None],
        }
        most = " and ".join(f"{min(counts):,} {unit}" for unit, counts in amounts.items() if counts)
        yield with_otherwise(f"A conversation, with its sub-agents, may spend at most {most}.", otherwise)
    for cap in _tightest(caps_on(policy)):
        scale = "2 reads, 3 writes, and 4 or more runs code"
        yield with_otherwise(f"A call's level is at most {cap.level}, where {scale}.", cap.otherwise)
