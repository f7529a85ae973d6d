"""The report of `baseline compare` on a table of decisions."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from rightful.cli.output import say, say_how_many_more, say_table
from rightful.core.display import counted
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.algebra.what_if.actions import ComparedAction
    from rightful.algebra.what_if.decisions.comparison import AgreementCounts, DecisionComparison, MissedDecision

_MOST_NAMES_SHOWN = 12


def say_agreement(comparison: "DecisionComparison", *, most_shown: int) -> None:
    """Write the counts, and then the first misses and extras."""
    total = comparison.total
    counts = f"{total.agreed:,} agreed, {total.missed:,} missed, {total.extra:,} extra"
    say(f"Against {comparison.table}, within {comparison.tolerance}: {counts}. Agreement: {_percent(total)}.")
    say_left_out(comparison.left_out)
    rows = [_counts_row(action, counts) for action, counts in comparison.by_action.items()]
    say_table(("action", "agreed", "missed", "extra", "agreement"), rows)
    if comparison.misses:
        say("", "Missed:")
        say_table(("action", "entity", "time", "line", "instead"), map(_miss_row, comparison.misses[:most_shown]))
        say_how_many_more(len(comparison.misses[most_shown:]))
    if comparison.extras:
        say("", "Extra:")
        say_table(("action", "entity", "time", "purpose"), map(_extra_row, comparison.extras[:most_shown]))
        say_how_many_more(len(comparison.extras[most_shown:]))


def say_left_out(left_out: Mapping[str, int]) -> None:
    """Write which of a table's rows are no part of the comparison, if any."""
    if not left_out:
        return
    counts = Counter(left_out)
    names = [f"{count:,} {name}" for name, count in counts.most_common(_MOST_NAMES_SHOWN)]
    if len(counts) > len(names):
        names.append("and others")
    say(f"Left out by `only`: {counted(counts.total(), 'row')} ({', '.join(names)}).")


def _percent(counts: "AgreementCounts") -> str:
    """Write the agreement rounded down, so that only a full one shows as 100%."""
    thousandths = 1000 * counts.agreed // (counts.agreed + counts.missed + counts.extra)
    return f"{thousandths / 10:.1f}%"


def _counts_row(action: str, counts: "AgreementCounts") -> list[str]:
    return [action, f"{counts.agreed:,}", f"{counts.missed:,}", f"{counts.extra:,}", _percent(counts)]


def _miss_row(miss: "MissedDecision") -> list[object]:
    decision = miss.decision
    action = _with_arguments(decision.action, decision.arguments)
    instead = _describe_instead(miss)
    nearest = miss.nearest_extra
    if nearest and (miss.instead is None or miss.instead.time != nearest.time):
        instead += f"; extra at {show_time(nearest.time)}"
    return [action, decision.entity, show_time(decision.time), decision.line, instead]


def _describe_instead(miss: "MissedDecision") -> str:
    instead = miss.instead
    if not miss.is_declared:
        return "no purpose has this action"
    if instead is None:
        return "no row at that time" if miss.entity else "no such entity"
    words = instead.outcome.replace("-", " ")
    if instead.action:
        words += " " + _with_arguments(instead.action, instead.arguments)
    if instead.reason:
        words += f": {instead.reason}"
    if instead.time != miss.decision.time:
        words += f", at {show_time(instead.time)}"
    return words


def _extra_row(action: "ComparedAction") -> list[str]:
    purpose_name, _, _ = action.purpose.partition("@")
    return [_with_arguments(action.action, action.arguments), action.entity, show_time(action.time), purpose_name]


def _with_arguments(action: str, arguments: Mapping[str, object]) -> str:
    if not arguments:
        return action
    listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return f"{action}({listed})"
