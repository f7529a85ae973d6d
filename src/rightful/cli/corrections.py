"""`retract` and `impact`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import ByOption, JsonOption, StoreOption, open_ledger, say, say_json, say_table
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.provenance.retractions import Impact

_SHOWN = 5


def retract(
    id: Annotated[str, typer.Argument(help="Raw data, evidence, a claim or a signal, as `why` shows its id.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it cannot be relied on.")],
    by: ByOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Withdraw a ground, for good, and list what rested on it.

    \b
      rightful retract 3fa9c1d27b/RawData1 --reason "The probe was loose"
    """
    with open_ledger(store) as ledger:
        _report(ledger.retract(id, reason, by=by), json)


def impact(
    id: Annotated[str, typer.Argument(help="A record. A run's digits stand for its raw data.")],
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """List the claims, signals and past actions that rest on a record. Nothing is changed.

    \b
      rightful impact 3fa9c1d27b/Evidence1
    """
    with open_ledger(store) as ledger:
        _report(ledger.impact(id), json)


def _report(found: "Impact", json: bool) -> None:
    if json:
        return say_json(found)
    groups = {"claim": found.claims, "signal": found.signals, "action": found.actions}
    if found.beliefs or found.decisions or found.calls:
        groups = {kind: group for kind, group in groups.items() if group} | {
            "belief": found.beliefs,
            "decision": found.decisions,
            "call": found.calls,
        }
    counts = ", ".join(counted(len(group), kind) for kind, group in groups.items())
    say(f"{Iri(found.record).short} {'is withdrawn' if found.withdrawal else 'stands'}. On it rest: {counts}.")
    rows = [
        (kind, each.name, each.entity, each.purpose, show_time(each.time), Iri(each.id).short)
        for kind, group in groups.items()
        for each in (group if kind in ("action", "decision", "call") else group[:_SHOWN])
    ]
    if rows:
        say_table(("kind", "name", "entity", "purpose", "time", "id"), rows)
    if hidden := sum(map(len, groups.values())) - len(rows):
        say(f"And {hidden:,} more, which --json lists.")
    return say(f"May need a correction: {', '.join(found.entities)}") if found.entities else None
