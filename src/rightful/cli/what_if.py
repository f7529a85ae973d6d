"""`baseline`, and the report that it shares with `replay --with`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import FINDING, JsonOption, StoreOption, open_ledger, progress_bar, say, say_json, say_table
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.algebra.what_if.actions import ComparedAction
    from rightful.algebra.what_if.comparison import ActionComparison, ActionDifference

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Freeze inputs and actions, and compare with them.")

WithOption = Annotated[
    str | None, typer.Option("--with", metavar="PURPOSE", help="A purpose's file, to run in place of its old version.")
]
AgainstOption = Annotated[
    str | None, typer.Option(metavar="VERSION", help="The version to replace. Default: the latest that was used.")
]
_File = Annotated[str, typer.Argument(help="The baseline's file.")]
_SHOWN = 50


@app.command()
def save(
    file: _File,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the file if it exists.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Freeze the store's inputs, versions and actions in one private file.

    \b
      rightful baseline save baseline.jsonl
    """
    with open_ledger(store) as ledger, progress_bar("Saving") as progress:
        saved = ledger.baseline.save(file, replace=replace, progress=progress)
    if json:
        return say_json(saved)
    frozen = f"{counted(saved.rows, 'row')} and {counted(saved.actions, 'action')} of {', '.join(saved.purposes)}"
    return say(f"Froze {frozen} in {saved.file}.", f"Digest: {saved.digest}")


@app.command()
def compare(file: _File, purpose: WithOption = None, against: AgainstOption = None, json: JsonOption = False) -> None:
    """Run a baseline's inputs again, and exit 1 if the actions differ or some were erased. It needs no store.

    \b
      rightful baseline compare baseline.jsonl
      rightful baseline compare baseline.jsonl --with purpose.yaml
    """
    with open_ledger(None) as ledger, progress_bar("Comparing") as progress:
        comparison = ledger.baseline.compare(file, purpose, against=against, progress=progress)
    report(comparison, json)


def report(comparison: "ActionComparison", json: bool) -> None:
    if json:
        say_json({"ok": comparison.ok, **vars(comparison)})
    else:
        _describe(comparison)
    if not comparison.ok:
        raise typer.Exit(FINDING)


def _describe(found: "ActionComparison") -> None:
    counts = Counter[str](each.change for each in found.differences)
    changes = ", ".join(f"{counts[change]:,} {change}" for change in ("added", "dropped", "changed"))
    ran = f"{found.purpose} in place of {found.against}" if found.purpose else "The frozen versions"
    refused = f" ({found.refused:,} refused)" if found.refused else ""
    say(f"{ran}, on {counted(found.rows, 'row')}{refused}.", f"Actions: {changes}, {found.unchanged:,} the same.")
    if found.differences:
        header = ("change", "action", "entity", "purpose", "time", "id", "detail")
        say_table(header, map(_row, found.differences[:_SHOWN]))
    for each in found.unapplied[:_SHOWN]:
        if each.kind == "erasure":
            say(f"Incomplete: {each.reason}.  [{each.record}]")
        else:
            say(f"Not applied: the {each.kind} for {each.record}, because {each.reason}.")
    if hidden := len(found.differences[_SHOWN:]) + len(found.unapplied[_SHOWN:]):
        say(f"And {hidden:,} more, which --json lists.")


def _row(difference: "ActionDifference") -> tuple[str, ...]:
    before, after = difference.before, difference.after
    act = before or after
    assert act
    if before and after:
        old, new = _details(before), _details(after)
        detail = [f"{k} {old.get(k, 'none')} -> {new.get(k, 'none')}" for k in old | new if old.get(k) != new.get(k)]
    else:
        detail = [f"{name} {value}" for name, value in _details(act).items()]
    where = act.entity, act.purpose.partition("@")[0], show_time(act.time), Iri(act.id).short if act.id else ""
    return difference.change, act.action, *where, ", ".join(detail)


def _details(act: "ComparedAction") -> dict[str, object]:
    arguments = {f"?{name}": value for name, value in act.arguments.items()}
    return arguments | {"confidence": act.confidence, "approval": act.approval}
