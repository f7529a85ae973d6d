"""`erase`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import ByOption, IndexOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import progress_bar, say, say_how_many_more, say_json, say_table
from rightful.cli.retention import say_retention
from rightful.core.display import counted
from rightful.core.errors import BadInput
from rightful.core.iris import Iri

if TYPE_CHECKING:
    from rightful.ledger.erasure.service import Erasure

_MOST_SHOWN = 20


def erase(
    name: Annotated[
        str | None,
        typer.Argument(help="An entity, an actor, ACTOR/BRANCH[/ID], a conversation, a run, a load or a proposal."),
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="On what authority. It is kept: name nobody.")] = "",
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Erase every conversation that has been idle this long, as in 90d."),
    ] = None,
    with_unconfirmed: Annotated[
        bool, typer.Option("--with-unconfirmed", help="With --older-than: erase unconfirmed attempts too.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Otherwise only show what would go.")] = False,
    finish: Annotated[bool, typer.Option("--finish", help="Only complete an erasure that was interrupted.")] = False,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    index: IndexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a subject's content for good, on the signature of somebody enrolled as an eraser.

    An entity takes with it the gate's calls that name it as their `entity`, by any of its identifiers.

    \b
      rightful erase press-1 --reason "Request 2041"
      rightful erase gate/ticket-7 --reason "Request 2042" --yes
      rightful erase --older-than 90d
    """
    if [name is not None, older_than is not None, finish].count(True) != 1:
        raise BadInput("no-subject", "Give either the name of what to erase, or --older-than, or --finish.")
    if with_unconfirmed and older_than is None:
        raise BadInput("conflicting-options", "--with-unconfirmed goes with --older-than.")

    if older_than is not None:
        with open_ledger(store, index) as ledger, progress_bar("Erasing" if yes else "Looking") as progress:
            retention = ledger.erase_older_than(
                older_than, reason, confirm=yes, with_unconfirmed=with_unconfirmed, by=by, key=key, progress=progress
            )
        if as_json:
            say_json(retention)
        else:
            say_retention(retention, confirmed=yes)
        return

    with open_ledger(store, index) as ledger:
        if name is None:
            _say_finished(ledger.finish_erasing(), as_json)
            return
        erasure = ledger.erase(name, reason, confirm=yes, by=by, key=key)
    if as_json:
        say_json(erasure)
        return
    _say_totals(erasure)
    if erasure.records:
        _say_records(erasure, confirmed=yes)
    if erasure.naming or not erasure.records:
        _say_subjects(erasure, confirmed=yes)
    _say_cautions(erasure, confirmed=yes)


def _say_finished(finished: bool, as_json: bool) -> None:
    if as_json:
        say_json({"finished": finished})
    elif finished:
        say("Finished.")
    else:
        say("No erasure is unfinished.")


def _say_totals(erasure: "Erasure") -> None:
    totals = f"{erasure.name}: {sum(erasure.subjects.values()) + sum(erasure.entries.values()):,} entries"
    if erasure.records:
        totals = f"{erasure.name}: the words of {counted(len(erasure.records), 'record')}"
    if erasure.calls:
        totals += f", and {sum(erasure.calls.values()):,} of the gate's calls with their outcomes"
    if erasure.id:
        say(f"Erased {totals}.  [{Iri(erasure.id).short}]")
    else:
        say(f"This would erase {totals}.")


def _say_records(erasure: "Erasure", *, confirmed: bool) -> None:
    """List the records of a memory that the erasure touches, with what becomes of each."""
    rows = [(name, "erased" if confirmed else "goes") for name in erasure.records]
    rows += [(name, "stays, has the same words") for name in erasure.quoting]
    rows += [(name, "stays, needs review, may say it in other words") for name in erasure.resting]
    rows += [(name, f"stays, as {new_name}") for name, new_name in erasure.renamed.items()]
    say_table(("record", "fate"), rows)
    say("Of an erased record, its topic, its scope and an id that somebody chose stay.")


def _say_subjects(erasure: "Erasure", *, confirmed: bool) -> None:
    """List the subjects that the erasure touches, with what becomes of each."""
    removed = "erased" if confirmed else "goes"
    by_fate = {
        removed: erasure.subjects,
        "stays, loses that many calls": erasure.calls,
        "stays, loses that many entries": erasure.entries,
        "stays, cites it": erasure.citing,
        "stays, names it": erasure.naming,
    }
    rows = []
    for fate, subjects in by_fate.items():
        for subject, entries in list(subjects.items())[:_MOST_SHOWN]:
            rows.append((subject, f"{entries:,}", fate))
    say_table(("subject", "entries", "fate"), rows)
    total = sum(len(subjects) for subjects in by_fate.values())
    say_how_many_more(total - len(rows))


def _say_cautions(erasure: "Erasure", *, confirmed: bool) -> None:
    if erasure.unconfirmed:
        attempts = ", ".join(Iri(attempt).short for attempt in erasure.unconfirmed[:_MOST_SHOWN])
        if confirmed:
            advice = "They can no longer be reconciled."
        else:
            advice = "Settle them first, with `rightful gate reconcile`."
        say(f"Nobody knows whether these attempts took effect: {attempts}. {advice}")
    if erasure.entries:
        say("It was once merged into another entity, whose own rows go too where they share an entry with its values.")
        say("Run that entity's rows again to bring those back.")
    if erasure.shared_names:
        values = ", ".join(erasure.shared_names[:_MOST_SHOWN])
        say(f"These have also stood for another entity: {values}.")
        say("Calls and refused rows that have only such a value stay. To erase those, name entity/VALUE.")
    if erasure.loads:
        loads = ", ".join(erasure.loads[:_MOST_SHOWN])
        say(f"These loads stay, with all that they say of it: {loads}.")
        say("After this erasure, erase each as load/NAME, and load it again without the entity.")
    if erasure.citing or erasure.naming:
        say("What stays may hold copies of its values.")
    if confirmed:
        say("Backups and exports that were made before still hold it.")
    else:
        say("Nothing was changed. Add --yes to erase it for good. The reason and your name are kept.")
