"""`merge` and `trust`. Each prints the id by which it can be retracted."""

from typing import Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json
from rightful.core.iris import Iri


def merge(
    duplicate: Annotated[str, typer.Argument(help="Any identifier of the entity that gives up its name.")],
    into: Annotated[str, typer.Option(metavar="ENTITY", help="Any identifier of the entity that keeps its name.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="How they were found to be one.")],
    by: ByOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Merge two entities that were found to be one.

    \b
      rightful merge PRN-0003 --into printer-3 --reason "The same serial number"
    """
    with open_ledger(store) as ledger:
        merged = ledger.merge(duplicate, into=into, reason=reason, by=by)
    _say_recorded(merged, f"{duplicate} is merged into {into}", as_json=as_json)


def trust(
    source: Annotated[str, typer.Argument(help="The source, as its events name it.")],
    value: Annotated[float, typer.Argument(help="How far it is believed, from 0 to 1.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it is trusted that far.")],
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="The time of the first event that it holds for. By default, now.")
    ] = None,
    by: ByOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set how far a source is trusted, from a time on.

    \b
      rightful trust probe-2 0.4 --since 2026-03-02T09:00Z --reason "It drifts"
    """
    with open_ledger(store) as ledger:
        setting = ledger.trust(source, value, reason=reason, since=since, by=by)
    _say_recorded(setting, f"Its trust is at most {value:g} from {since or 'now'} on", as_json=as_json)


def _say_recorded(id: str, what: str, *, as_json: bool) -> None:
    if as_json:
        say_json({"id": id})
    else:
        say(f"{what}: {Iri(id).short}")
