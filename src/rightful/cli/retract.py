"""`retract`, and `impact`, which gives the same report and withdraws nothing."""

import json
import shlex
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_how_many_more, say_json, say_table
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.client import Ledger
    from rightful.provenance.describers import Conclusion
    from rightful.provenance.retractions import Impact

_LONGEST_ARGUMENTS = 100
_MOST_SHOWN = 5
_MOST_COPIES_SHOWN = 20
_SHOWN_IN_FULL = ("action", "decision", "effect", "call")
"""What was done may need putting right, so none of it is left out of the table."""
_STANDING_IN_WORDS = {
    "stands": "stands",
    "withdrawn": "is withdrawn",
    "retired": "is retired",
    "out-of-date": "is out of date",
    "needs-review": "needs review",
}


def retract(
    id: Annotated[str, typer.Argument(help="A row, evidence, a claim, a signal or a load, by its id.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it cannot be relied on.")],
    copies: Annotated[
        bool, typer.Option("--copies", help="For the gate's evidence: withdraw every identical copy of it too.")
    ] = False,
    by: ByOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw a fact that proved false, for good, and list what rested on it.

    \b
      rightful retract 3fa9c1d27b/RawData1 --reason "The probe was loose"
      rightful retract 7be04a91c2/Fact1 --reason "The payment bounced" --copies
    """
    with open_ledger(store) as ledger:
        found = ledger.retract(id, reason, by=by, copies=copies)
        options = ["--reason", reason, *_store_option(ledger, store)]
    if by:
        options += ["--by", by]
    _report(found, as_json, retraction_options=options)


def impact(
    id: Annotated[str, typer.Argument(help="An id, as `why` shows it. A run's digits stand for its raw data.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the calls, claims, decisions and actions that rest on a record, and who was told. Nothing is changed.

    \b
      rightful impact 3fa9c1d27b/Evidence1
      rightful impact 7be04a91c2/Fact1
    """
    with open_ledger(store) as ledger:
        found = ledger.impact(id)
        options = ["--reason", "TEXT", *_store_option(ledger, store)]
    _report(found, as_json, retraction_options=options)


def _store_option(ledger: "Ledger", store: str | None) -> list[str]:
    """Repeat the option that named the store. A database's address may hold a password, so it is not repeated."""
    if store is None:
        return []
    return ["--store", "ADDRESS" if ledger.session.location.url else store]


def _report(impact: "Impact", as_json: bool, *, retraction_options: list[str]) -> None:
    if as_json:
        say_json(impact)
        return
    _say_impact(impact)
    if impact.copies:
        _say_copies(impact, retraction_options)


def _say_copies(impact: "Impact", retraction_options: list[str]) -> None:
    say(f"The same result is in {counted(len(impact.copies), 'other record')}, not withdrawn:")
    shown = impact.copies[:_MOST_COPIES_SHOWN]
    rows = [(copy.text, copy.conversation, show_time(copy.time), Iri(copy.id).short) for copy in shown]
    say_table(("copy", "conversation", "time", "id"), rows)
    say_how_many_more(len(impact.copies) - len(shown))
    command = ["rightful", "retract", Iri(impact.record).short, "--copies", *retraction_options]
    say(f"To retract them all: {shlex.join(command)}")


def _say_impact(impact: "Impact") -> None:
    from rightful.provenance.describers import clipped

    by_kind = _conclusions_by_kind(impact)
    state = _STANDING_IN_WORDS[impact.standing]
    counts = ", ".join(counted(len(conclusions), kind) for kind, conclusions in by_kind.items())
    short = Iri(impact.record).short
    if impact.retracted_copies:
        others = counted(len(impact.retracted_copies), "other record")
        say(f"{short} {state}, with the same result in {others}. On them rest: {counts}.")
    elif len(impact.readings) > 1:
        say(f"{short} {state}. Its row is stored {len(impact.readings):,} times, and on those rest: {counts}.")
    else:
        say(f"{short} {state}. On it rest: {counts}.")
    for doubt in impact.doubts:
        say(f"  {doubt}")

    rows = []
    for kind, conclusions in by_kind.items():
        shown = conclusions if kind in _SHOWN_IN_FULL else conclusions[:_MOST_SHOWN]
        for conclusion in shown:
            time_and_id = (show_time(conclusion.time), Iri(conclusion.id).short)
            if kind != "call":
                rows.append((kind, conclusion.name, conclusion.entity, conclusion.purpose, *time_and_id))
    if rows:
        say_table(("kind", "name", "entity", "purpose", "time", "id"), rows)
    if impact.calls:
        _say_calls(impact)
    total = sum(len(conclusions) for conclusions in by_kind.values())
    say_how_many_more(total - len(rows) - len(impact.calls))
    for effect in impact.effects:
        say(f"Done on {effect.values['decision']}: {clipped(effect.values['text'], _LONGEST_ARGUMENTS)}")
    if impact.told:
        say(f"Told, and may need a correction: {', '.join(impact.told)}")
    if impact.entities:
        say(f"May need a correction: {', '.join(impact.entities)}")


def _say_calls(impact: "Impact") -> None:
    """Count the calls by what became of them, and list them all, with those that ran first."""
    from rightful.provenance.describers import clipped

    by_state = impact.calls_by_state()
    counts = [f"{len(calls):,} {state}" for state, calls in by_state.items() if calls or state == "ran"]
    say(f"Calls: {', '.join(counts)}.")
    rows = []
    for call in chain(*by_state.values()):
        arguments = clipped(json.dumps(call.values, ensure_ascii=False, default=str), _LONGEST_ARGUMENTS)
        time_and_id = (show_time(call.time), Iri(call.id).short)
        rows.append((call.name, arguments, call.entity, call.purpose, call.state, *time_and_id))
    say_table(("call", "arguments", "principal", "outcome", "state", "time", "id"), rows)


def _conclusions_by_kind(impact: "Impact") -> dict[str, Sequence["Conclusion"]]:
    """Choose the kinds to count. Those of modules that the record did not reach would only add zeros."""
    of_algebra: dict[str, Sequence[Conclusion]] = {
        "claim": impact.claims,
        "signal": impact.signals,
        "action": impact.actions,
    }
    of_others = {
        "belief": impact.beliefs,
        "retelling": impact.testimony,
        "decision": impact.decisions,
        "effect": impact.effects,
        "call": impact.calls,
        "finding": impact.findings,
    }
    if not any(of_others.values()):
        return of_algebra
    every_kind = {**of_algebra, **of_others}
    return {kind: conclusions for kind, conclusions in every_kind.items() if conclusions}
