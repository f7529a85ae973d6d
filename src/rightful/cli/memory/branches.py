"""`memory fork` and `merge`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rightful.cli.memory.common import BranchArgument, report_result
from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table
from rightful.core.iris import Iri

if TYPE_CHECKING:
    from rightful.memory.results import Belief, Divergence


def fork(
    branch: BranchArgument,
    name: Annotated[str, typer.Argument(help="The new branch.")],
    at: Annotated[int | None, typer.Option(help="A version of the parent. Default: its latest.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a branch that shares the past, and sees no later event of its parent.

    \b
      rightful memory fork reviewer load-test
    """
    with open_ledger(store) as ledger:
        full_name = ledger.memory(branch).fork(name, at).name
    if as_json:
        say_json({"branch": full_name})
    else:
        say(f"recorded: {full_name}")


def merge(
    branch: BranchArgument,
    other: Annotated[str, typer.Argument(help="The branch to take claims from, as ACTOR/BRANCH.")],
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Without it, the differences are only listed.")
    ] = None,
    take: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="In a conflict, the claim that stands. Repeat it.")
    ] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List how two branches differ or, as a steward, merge them with a choice for each conflict.

    \b
      rightful memory merge reviewer reviewer/load-test
      rightful memory merge reviewer reviewer/load-test --take claim-3 --reason "It was measured" --by lead
    """
    with open_ledger(store) as ledger:
        memory = ledger.memory(branch)
        differences = memory.compare(other)
        if reason:
            choices = _choose_sides(differences, take or [])
            result = memory.merge(other, reason, choices, by=by, key=key)
            report_result(result, as_json)
            return
    if as_json:
        say_json(differences)
    elif differences:
        say_table(("topic", "scope", "ours", "theirs", ""), map(_difference_row, differences))
    else:
        say("There is nothing to merge.")


def _choose_sides(
    differences: Sequence["Divergence"], taken: list[str]
) -> list[tuple["Divergence", Literal["ours", "theirs"]]]:
    """Pair each difference with the side that --take names. If it names both sides, or neither, there is no choice."""
    choices: list[tuple[Divergence, Literal["ours", "theirs"]]] = []
    for difference in differences:
        takes_ours = _is_named(difference.ours, taken)
        takes_theirs = _is_named(difference.theirs, taken)
        if takes_ours and not takes_theirs:
            choices.append((difference, "ours"))
        elif takes_theirs and not takes_ours:
            choices.append((difference, "theirs"))
    return choices


def _is_named(belief: "Belief | None", names: list[str]) -> bool:
    if belief is None:
        return False
    return any(name in names for name in (belief.id, belief.record, Iri(belief.record).short))


def _difference_row(difference: "Divergence") -> list[str]:
    if difference.theirs.doubts:
        fate = "stays: needs review"
    elif difference.conflict:
        fate = "CONFLICT"
    else:
        fate = "is taken"
    return [difference.topic, difference.scope, _show_side(difference.ours), _show_side(difference.theirs), fate]


def _show_side(belief: "Belief | None") -> str:
    if belief is None:
        return ""
    return f"{belief.id} ({belief.status}) [{Iri(belief.record).short}]"
