"""`gate confirm`, `unconfirmed`, `reconcile`, `label` and `report`, on calls that the gate has judged."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.gate.policy import PolicyArgument
from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_json, say_table
from rightful.core.iris import Iri
from rightful.core.readable_json import readable_json
from rightful.core.times import show_to_the_second

if TYPE_CHECKING:
    from rightful.gate.shadow import ShadowReport

_MOST_SHOWN = 20
_CALL_WIDTH = 80
_STATUS_SENTENCES = {
    "met": "The bar is met.",
    "missed": "The bar is missed.",
    "undecided": "The bar is not met yet: it takes a failure, a fine call, and labels in enough conversations.",
    "no-bar": "The policy declares no bar.",
}


def confirm(
    id: Annotated[str | None, typer.Argument(help="A call's request. Without it, list the calls that wait.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say yes, as the end user, to a call of a tool with `confirm: user`. The agent can then make it, once.

    \b
      rightful gate confirm
      rightful gate confirm 3fa9c1d27b
    """
    with open_ledger(store) as ledger:
        calls = ledger.calls.to_confirm() if id is None else [ledger.calls.confirm(id)]
    if as_json:
        say_json(calls if id is None else calls[0])
        return
    if not calls:
        say("No call waits for the user.")
    for call in calls:
        # A yes covers the exact arguments, so they are never cut short.
        heading = f"{Iri(call.id).short} " if id is None else "Confirmed:"
        say(f"{heading} {call.tool} {readable_json(json.dumps(call.arguments))}")


def unconfirmed(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List the attempts that may or may not have taken effect. The exit status is 1 if there are any.

    \b
      rightful gate unconfirmed
    """
    with open_ledger(store) as ledger:
        attempts = ledger.calls.unconfirmed()
    if as_json:
        say_json(attempts)
    elif attempts:
        rows = []
        for attempt in attempts:
            call = _show_call(attempt.tool, attempt.arguments)
            since = show_to_the_second(attempt.time)
            rows.append((Iri(attempt.id).short, call, attempt.provider_id, since))
        say_table(("id", "call", "provider's id", "since"), rows)
    else:
        say("No attempt is unconfirmed.")
    if attempts:
        raise typer.Exit(FINDING)


def reconcile(
    id: Annotated[str, typer.Argument(help="An attempt, as `gate unconfirmed` shows its id.")],
    done: Annotated[bool, typer.Option("--done/--not-done", help="Whether it took effect.")],
    provider_id: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the provider knows it by. Enough for --done.")
    ] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what came of an unconfirmed attempt. Only --not-done lets its idempotency key be used again.

    That takes the signature of an enrolled operator who is not the call's principal.

    \b
      rightful gate reconcile 3fa9c1d27b --done --provider-id ch_1042
      rightful gate reconcile 3fa9c1d27b --not-done --by night-shift
    """
    with open_ledger(store) as ledger:
        record = ledger.calls.reconcile(id, done=done, provider_id=provider_id, by=by, key=key)
    if as_json:
        say_json({"reconciliation": record, "done": done})
    elif done:
        say("Reconciled as done.")
    else:
        say("Reconciled as not done. The call may be made again.")


def label(
    id: Annotated[str, typer.Argument(help="A call, as `gate report` shows its id.")],
    label: Annotated[str, typer.Argument(metavar="failure|fine", help="A failure is a call that ought to be stopped.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept with the label, and signed.")] = "",
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sign that a judged call was a failure, or fine. The latest label stands.

    \b
      rightful gate label 3fa9c1d27b failure --reason "Refunded twice"
    """
    with open_ledger(store) as ledger:
        record = ledger.calls.label(id, label, reason=reason, by=by, key=key)
    if as_json:
        say_json({"id": record, "label": label})
    else:
        say(f"Labelled: {label}.")


def report(policy: PolicyArgument, store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Give a policy's recall and false alarms on labelled calls. The exit status is 1 until its bar is met.

    \b
      rightful gate report gate.yaml
    """
    with open_ledger(store) as ledger:
        measured = ledger.calls.report(policy)
    if as_json:
        say_json(measured)
    else:
        _say_report(measured)
    if measured.status in ("missed", "undecided"):
        raise typer.Exit(FINDING)


def _say_report(report: "ShadowReport") -> None:
    unlabelled = [call for call in report.calls if call.label is None]
    rows = []
    for call in unlabelled[-_MOST_SHOWN:]:
        rows.append((Iri(call.id).short, call.outcome, _show_call(call.tool, call.arguments)))
    if rows:
        say_table(("id", "outcome", "latest calls with no label"), rows)

    recall = _show_share(report.caught, report.failures, of="failures")
    if report.least_recall is not None:
        recall += f" (bar: at least {report.least_recall:.1%})"
    false_alarms = _show_share(report.alarmed, report.fine, of="fine calls")
    if report.most_false_alarms is not None:
        false_alarms += f" (bar: at most {report.most_false_alarms:.1%})"
    conversations = f"{report.conversations:,}"
    if report.least_conversations is not None:
        conversations += f" (bar: at least {report.least_conversations:,})"
    say(
        f"Calls judged by this version of the policy: {len(report.calls):,}, of which {len(unlabelled):,} unlabelled.",
        f"Conversations with a labelled call: {conversations}",
        f"Recall: {recall}",
        f"False alarms: {false_alarms}",
        _STATUS_SENTENCES[report.status],
    )


def _show_share(part: int, whole: int, *, of: str) -> str:
    if not whole:
        return f"undefined, with no {of} yet"
    return f"{part / whole:.1%}, {part:,} of {whole:,} {of}"


def _show_call(tool: str, arguments: object) -> str:
    """Show a call in one cell of a table, cut short if need be."""
    text = f"{tool} {json.dumps(arguments, ensure_ascii=False)}"
    if len(text) <= _CALL_WIDTH:
        return text
    return text[: _CALL_WIDTH - 1] + "…"
