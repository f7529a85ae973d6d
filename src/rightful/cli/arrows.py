"""`arrows`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import ByOption, JsonOption, StoreOption, open_ledger, say, say_json, say_table

if TYPE_CHECKING:
    from rightful.client import Ledger

app = typer.Typer(no_args_is_help=True, help="Declare and audit the ways by which meaning passes between purposes.")


@app.command("list")
def list_influence(store: StoreOption = None, json: JsonOption = False) -> None:
    """Show who can influence whom: the declared arrows, and the pairs that only a path connects.

    \b
      rightful arrows list
    """
    with open_ledger(store) as ledger:
        _report(ledger, json)


@app.command()
def declare(
    file: Annotated[Path, typer.Argument(help="The arrows, in YAML or Turtle.")],
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Declare a file's arrows. From then on, each signal of their sources crosses them.

    \b
      rightful arrows declare sales-support/arrows.yaml
    """
    with open_ledger(store) as ledger:
        ledger.arrows.declare(file)
        _report(ledger, json)


@app.command()
def remove(
    name: str,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it is closed.")],
    by: ByOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Close an arrow. What has crossed it stays.

    \b
      rightful arrows remove support-to-retention --reason "Replaced by version 2"
    """
    with open_ledger(store) as ledger:
        ledger.arrows.remove(name, reason, by=by)
        _report(ledger, json)


def _report(ledger: "Ledger", json: bool) -> None:
    found = ledger.arrows.list()
    if json:
        return say_json(found)
    if not found:
        return say("No arrow is declared, so no purpose can borrow another's meaning.")
    rows = [
        (
            each.source,
            each.target,
            "reachable only" if each.kind == "path" else each.kind,
            " > ".join(each.arrows),
            each.reason,
        )
        for each in found
    ]
    return say_table(("from", "to", "how", "arrows", "reason"), rows)
