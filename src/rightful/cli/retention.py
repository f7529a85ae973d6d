"""Retention: what `erase --older-than` writes, and the options by which `serve` keeps a schedule."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.output import say, say_how_many_more, say_table
from rightful.core.display import counted, short
from rightful.core.errors import BadInput
from rightful.core.times import show_to_the_second

if TYPE_CHECKING:
    from rightful.gate.retention.service import Retention
    from rightful.runtime.retention import RetentionSchedule

AgeOption = Annotated[
    str | None, typer.Option(metavar="AGE", help="Erase conversations that are idle this long, as in 90d.")
]
EveryOption = Annotated[str | None, typer.Option(metavar="INTERVAL", help="How often to do that. Default: 24h.")]
UnconfirmedOption = Annotated[bool, typer.Option("--erase-unconfirmed", help="Erase unconfirmed attempts too.")]
EraserOption = Annotated[str | None, typer.Option(metavar="NAME", help="Who signs that. Default: your user name.")]
EraserKeyOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Their private key.")]

_MOST_SHOWN = 10
_WHY_KEPT = {
    "request": "stays, has a request that is open or whose answer stands",
    "unconfirmed": "stays, has an unconfirmed attempt",
    "unreturned": "stays, has an outcome that has not returned to its purpose",
}


def schedule_of(
    older_than: str | None, *, every: str | None, with_unconfirmed: bool, by: str | None, key: Path | None
) -> "RetentionSchedule | None":
    """Make the schedule that the options of `serve` ask for, if they ask for one."""
    from rightful.runtime.retention import RetentionSchedule

    if older_than is not None:
        interval = RetentionSchedule.every if every is None else every
        return RetentionSchedule(older_than, every=interval, with_unconfirmed=with_unconfirmed, by=by, key=key)
    if every or with_unconfirmed or by or key:
        raise BadInput("conflicting-options", "Nothing would be erased. Give --erase-older-than AGE too.")
    return None


def say_retention(retention: "Retention", *, confirmed: bool) -> None:
    """Say what went or would go, what stays, and what to do next."""
    _say_totals(retention, confirmed=confirmed)
    _say_fates(retention, confirmed=confirmed)
    obstacles = set(retention.kept.values())
    if "unconfirmed" in obstacles:
        say("`rightful gate unconfirmed` lists the attempts to reconcile. --with-unconfirmed erases them as they are.")
    if "unreturned" in obstacles:
        say("`rightful serve --policy FILE` returns the outcomes. --with-unconfirmed erases them as they are.")
    if not retention.entries:
        return
    if retention.citing:
        say("What cites it may hold copies of its values. The gate's own subjects hold only amounts and digests.")
    if confirmed:
        say("Backups and exports that were made before still hold it.")
    else:
        say("Nothing was changed. Add --yes to erase it for good. The reason and your name are kept.")


def _say_totals(retention: "Retention", *, confirmed: bool) -> None:
    idle = f"last active before {show_to_the_second(retention.before)}"
    if not retention.entries:
        say(f"There is nothing to erase that was {idle}.")
        return
    things = [counted(len(retention.conversations), "conversation")]
    if retention.transcripts:
        things.append(counted(len(retention.transcripts), "recorded transcript"))
    if retention.calls:
        things.append(f"{counted(retention.calls, 'call')} in no conversation")
    totals = f"{', '.join(things)}, {idle}: {retention.entries:,} entries"
    if confirmed:
        say(f"Erased {totals}, in {counted(len(retention.erasures), 'signed erasure')}.")
    else:
        say(f"This would erase {totals}.")


def _say_fates(retention: "Retention", *, confirmed: bool) -> None:
    names_by_fate = {"erased" if confirmed else "goes": retention.conversations + retention.transcripts}
    for name, obstacle in retention.kept.items():
        names_by_fate.setdefault(_WHY_KEPT[obstacle], []).append(short(name))
    names_by_fate["stays, was active meanwhile"] = retention.active
    names_by_fate["stays, cites it"] = list(retention.citing)
    rows = [(name, fate) for fate, names in names_by_fate.items() for name in names[:_MOST_SHOWN]]
    if rows:
        say_table(("name", "fate"), rows)
    say_how_many_more(sum(map(len, names_by_fate.values())) - len(rows))
