"""`baseline save` and `compare`, and the report of a comparison, which `replay --with` also gives."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.agreement import say_agreement, say_left_out
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, progress_bar, say, say_how_many_more, say_json, say_table
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.algebra.what_if.actions import ComparedAction
    from rightful.algebra.what_if.comparison import ActionComparison, ActionDifference
    from rightful.algebra.what_if.decisions.comparison import DecisionComparison
    from rightful.algebra.what_if.dry_run import UnappliedStep

WithOption = Annotated[
    str | None, typer.Option("--with", metavar="PURPOSE", help="A purpose's file, to run in place of its old version.")
]
AgainstOption = Annotated[
    str | None, typer.Option(metavar="VERSION", help="The version to replace. Default: the latest that was used.")
]
FileArgument = Annotated[str, typer.Argument(help="The baseline's file.")]

_MOST_SHOWN = 50


def save(
    file: FileArgument,
    decisions: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Another system's decisions, to freeze in place of the actions.")
    ] = None,
    layout: Annotated[
        str | None, typer.Option(metavar="FILE", help="The table's columns, its names for actions, and the tolerance.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the file if it exists.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Freeze the store's inputs, versions and actions in one private file.

    \b
      rightful baseline save baseline.jsonl
      rightful baseline save old-system.jsonl --decisions decisions.csv --layout layout.yaml
    """
    with open_ledger(store) as ledger, progress_bar("Saving") as progress:
        saved = ledger.baseline.save(file, decisions=decisions, layout=layout, replace=replace, progress=progress)
    if as_json:
        say_json(saved)
        return
    rows = counted(saved.rows, "row")
    purposes = ", ".join(saved.purposes)
    if decisions is None:
        frozen = f"{rows} and {counted(saved.actions, 'action')} of {purposes}"
    else:
        frozen = f"{rows} of {purposes} and {counted(saved.decisions, 'decision')}"
    say(f"Froze {frozen} in {saved.file}.")
    say_left_out(saved.left_out)
    say(f"Digest: {saved.digest}")


def compare(
    file: FileArgument, purpose: WithOption = None, against: AgainstOption = None, as_json: JsonOption = False
) -> None:
    """Run a baseline's inputs again, and exit 1 if the actions differ or some were erased. It needs no store.

    Against a table of decisions, it gives the agreement, the misses and the extras.

    \b
      rightful baseline compare baseline.jsonl
      rightful baseline compare baseline.jsonl --with purpose.yaml
    """
    with open_ledger(None) as ledger, progress_bar("Comparing") as progress:
        comparison = ledger.baseline.compare(file, purpose, against=against, progress=progress)
    report_comparison(comparison, as_json)


def report_comparison(comparison: "ActionComparison | DecisionComparison", as_json: bool) -> None:
    """Write how the actions differ, and exit with 1 if they do."""
    from rightful.algebra.what_if.comparison import ActionComparison

    if as_json:
        say_json({"ok": comparison.ok, **vars(comparison)})
    else:
        _say_what_ran(comparison)
        if isinstance(comparison, ActionComparison):
            _say_differences(comparison)
        else:
            say_agreement(comparison, most_shown=_MOST_SHOWN)
        _say_unapplied(comparison.unapplied)
    if not comparison.ok:
        raise typer.Exit(FINDING)


def _say_what_ran(comparison: "ActionComparison | DecisionComparison") -> None:
    if comparison.purpose:
        versions = f"{comparison.purpose} in place of {comparison.against}"
    else:
        versions = "The frozen versions"
    rows = counted(comparison.rows, "row")
    if comparison.refused:
        rows += f" ({comparison.refused:,} refused)"
    say(f"{versions}, on {rows}.")


def _say_differences(comparison: "ActionComparison") -> None:
    counts = Counter[str](difference.change for difference in comparison.differences)
    changes = ", ".join(f"{counts[change]:,} {change}" for change in ("added", "dropped", "changed"))
    say(f"Actions: {changes}, {comparison.unchanged:,} the same.")
    if comparison.differences:
        header = ("change", "action", "entity", "purpose", "time", "id", "detail")
        say_table(header, map(_difference_row, comparison.differences[:_MOST_SHOWN]))
    say_how_many_more(len(comparison.differences[_MOST_SHOWN:]))


def _say_unapplied(steps: "list[UnappliedStep]") -> None:
    for unapplied in steps[:_MOST_SHOWN]:
        if unapplied.kind == "erasure":
            say(f"Incomplete: {unapplied.reason}.  [{unapplied.record}]")
        else:
            say(f"Not applied: the {unapplied.kind} for {unapplied.record}, because {unapplied.reason}.")
    say_how_many_more(len(steps[_MOST_SHOWN:]))


def _difference_row(difference: "ActionDifference") -> list[str]:
    action = difference.before or difference.after
    assert action, "a difference has at least one side"
    if difference.before and difference.after:
        details = _changed_details(difference.before, difference.after)
    else:
        details = [f"{name} {value}" for name, value in _details(action).items()]
    purpose_name, _, _ = action.purpose.partition("@")
    id = Iri(action.id).short if action.id else ""
    time = show_time(action.time)
    return [difference.change, action.action, action.entity, purpose_name, time, id, ", ".join(details)]


def _changed_details(before: "ComparedAction", after: "ComparedAction") -> list[str]:
    old = _details(before)
    new = _details(after)
    changes = []
    for name in old | new:
        if old.get(name) != new.get(name):
            changes.append(f"{name} {old.get(name, 'none')} -> {new.get(name, 'none')}")
    return changes


def _details(action: "ComparedAction") -> dict[str, object]:
    details: dict[str, object] = {f"?{name}": value for name, value in action.arguments.items()}
    details["confidence"] = action.confidence
    details["approval"] = action.approval
    return details
