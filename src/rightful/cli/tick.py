"""`tick`, which fires the timers that are due."""

from typing import Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json
from rightful.cli.run import say_conclusions, spell_store_option
from rightful.core.iris import Iri
from rightful.core.times import show_time


def tick(
    purpose: Annotated[
        str | None, typer.Argument(help="A stored purpose's name, or its file. By default, every purpose.")
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fire the schedules and silences that are due by now, and look again at decisions that waited.

    Each fires once, at its own due time, so it is safe to run this often and from several places.

    \b
      rightful tick
      rightful tick cold-chain
    """
    with open_ledger(store) as ledger:
        summary = ledger.tick(purpose)
        next_due = ledger.next_due()
    if as_json:
        say_json(summary)
        return
    if not summary.fired:
        say("Nothing is due.")
    say_conclusions(summary)
    if next_due:
        say(f"The next timer is due at {show_time(next_due)}.")
    if latest := summary.latest_action or summary.latest_result:
        say(f"Next: rightful why {Iri(latest).short}{spell_store_option(ledger, store)}")
