"""`erase`."""

from typing import Annotated

import typer

from rightful.cli.common import (
    ByOption,
    IndexOption,
    JsonOption,
    KeyOption,
    StoreOption,
    open_ledger,
    say,
    say_json,
    say_table,
)
from rightful.core.errors import BadInput
from rightful.core.iris import Iri

_SHOWN = 20


def erase(
    name: Annotated[
        str | None, typer.Argument(help="An entity, an actor, ACTOR/BRANCH, a conversation or a recorded run.")
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="On what authority. It is kept: name nobody.")] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Otherwise only show what would go.")] = False,
    finish: Annotated[bool, typer.Option("--finish", help="Only complete an erasure that was interrupted.")] = False,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    index: IndexOption = None,
    json: JsonOption = False,
) -> None:
    """Remove a subject's content for good, on the signature of somebody enrolled as an eraser.

    An entity takes with it the gate's calls that name it as their `entity`, by any of its identifiers.

    \b
      rightful erase press-1 --reason "Request 2041"
      rightful erase gate/ticket-7 --reason "Request 2042" --yes
    """
    if finish == (name is not None):
        raise BadInput("no-subject", "Give either the name of what to erase, or --finish.")
    with open_ledger(store, index) as ledger:
        if name is None:
            done = ledger.finish_erasing()
            return say_json({"finished": done}) if json else say("Finished." if done else "No erasure is unfinished.")
        found = ledger.erase(name, reason, confirm=yes, by=by, key=key)
    if json:
        return say_json(found)
    count = f"{found.name}: {sum(found.subjects.values()):,} entries"
    if found.calls:
        count += f", and {sum(found.calls.values()):,} of the gate's calls with their outcomes"
    say(f"Erased {count}.  [{Iri(found.id).short}]" if found.id else f"This would erase {count}.")
    groups = {
        "erased" if yes else "goes": found.subjects,
        "stays, loses that many calls": found.calls,
        "stays, cites it": found.citing,
        "stays, names it": found.naming,
    }
    rows = [(each, f"{n:,}", fate) for fate, group in groups.items() for each, n in list(group.items())[:_SHOWN]]
    say_table(("subject", "entries", "fate"), rows)
    if hidden := sum(map(len, groups.values())) - len(rows):
        say(f"And {hidden:,} more, which --json lists.")
    if found.unconfirmed:
        attempts = ", ".join(Iri(attempt).short for attempt in found.unconfirmed[:_SHOWN])
        advice = "They can no longer be reconciled." if yes else "Settle them first, with `rightful gate reconcile`."
        say(f"Nobody knows whether these attempts took effect: {attempts}. {advice}")
    if found.citing or found.naming:
        say("What stays may hold copies of its values.")
    if yes:
        return say("Backups and exports that were made before still hold it.")
    return say("Nothing was changed. Add --yes to erase it for good. The reason and your name are kept.")
