"""`gate unconfirmed`, `gate reconcile`, `gate label` and `gate report`."""

from json import dumps
from typing import Annotated

import typer

from rightful.cli.common import (
    FINDING,
    ByOption,
    JsonOption,
    KeyOption,
    StoreOption,
    open_ledger,
    say,
    say_json,
    say_table,
)
from rightful.cli.gate.checking import PolicyArgument
from rightful.core.iris import Iri
from rightful.core.times import show_time

app = typer.Typer()

_SHOWN = 20
_WIDTH = 80
_STATUS = {
    "met": "The bar is met.",
    "missed": "The bar is missed.",
    "undecided": "The bar is not met yet: it takes a call labelled a failure, and one labelled fine.",
    "no-bar": "The policy declares no bar.",
}


def _call(tool: str, arguments: object) -> str:
    text = f"{tool} {dumps(arguments, ensure_ascii=False)}"
    return text if len(text) <= _WIDTH else text[: _WIDTH - 1] + "…"


@app.command()
def unconfirmed(store: StoreOption = None, json: JsonOption = False) -> None:
    """List the attempts that may or may not have taken effect. The exit status is 1 if there are any.

    \b
      rightful gate unconfirmed
    """
    with open_ledger(store) as ledger:
        found = ledger.calls.unconfirmed()
    if json:
        say_json(found)
    elif found:
        rows = [
            (Iri(e.id).short, _call(e.tool, e.arguments), e.provider_id, show_time(e.time.replace(microsecond=0)))
            for e in found
        ]
        say_table(("id", "call", "provider's id", "since"), rows)
    else:
        say("No attempt is unconfirmed.")
    if found:
        raise typer.Exit(FINDING)


@app.command()
def reconcile(
    id: Annotated[str, typer.Argument(help="An attempt, as `gate unconfirmed` shows its id.")],
    done: Annotated[bool, typer.Option("--done/--not-done", help="Whether it took effect.")],
    provider_id: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the provider knows it by. Enough for --done.")
    ] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Say what came of an unconfirmed attempt. Only --not-done lets its idempotency key be used again.

    That takes the signature of an enrolled operator who is not the call's principal.

    \b
      rightful gate reconcile 3fa9c1d27b --done --provider-id ch_1042
      rightful gate reconcile 3fa9c1d27b --not-done --by night-shift
    """
    with open_ledger(store) as ledger:
        record = ledger.calls.reconcile(id, done=done, provider_id=provider_id, by=by, key=key)
    if json:
        return say_json({"reconciliation": record, "done": done})
    return say("Reconciled as done." if done else "Reconciled as not done. The call may be made again.")


@app.command()
def label(
    id: Annotated[str, typer.Argument(help="A call, as `gate report` shows its id.")],
    label: Annotated[str, typer.Argument(metavar="failure|fine", help="A failure is a call that ought to be stopped.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept with the label, and signed.")] = "",
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Sign that a judged call was a failure, or fine. The latest label stands.

    \b
      rightful gate label 3fa9c1d27b failure --reason "Refunded twice"
    """
    with open_ledger(store) as ledger:
        record = ledger.calls.label(id, label, reason=reason, by=by, key=key)
    return say_json({"id": record, "label": label}) if json else say(f"Labelled: {label}.")


def _share(name: str, part: int, whole: int, of: str, bound: str, bar: float | None) -> str:
    measured = f"{part / whole:.1%}, {part:,} of {whole:,} {of}" if whole else f"undefined, with no {of} yet"
    return f"{name}: {measured}" + ("" if bar is None else f" (bar: {bound} {bar:.1%})")


@app.command()
def report(policy: PolicyArgument, store: StoreOption = None, json: JsonOption = False) -> None:
    """Give a policy's recall and false alarms on labelled calls. The exit status is 1 until its bar is met.

    \b
      rightful gate report gate.yaml
    """
    with open_ledger(store) as ledger:
        found = ledger.calls.report(policy)
    if json:
        say_json(found)
    else:
        waiting = [each for each in found.calls if each.label is None]
        if rows := [(Iri(each.id).short, each.outcome, _call(each.tool, each.arguments)) for each in waiting[-_SHOWN:]]:
            say_table(("id", "outcome", "latest calls with no label"), rows)
        say(
            f"Calls judged by this version of the policy: {len(found.calls):,}, of which {len(waiting):,} unlabelled.",
            _share("Recall", found.caught, found.failures, "failures", "at least", found.least_recall),
            _share("False alarms", found.alarmed, found.fine, "fine calls", "at most", found.most_false_alarms),
            _STATUS[found.status],
        )
    if found.status in ("missed", "undecided"):
        raise typer.Exit(FINDING)
