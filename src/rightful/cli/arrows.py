"""`arrows list`, `declare` and `remove`. Each ends by showing who can now influence whom."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from rightful.client import Ledger


def list_arrows(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Show who can influence whom: the declared arrows, and the pairs that only a path connects.

    \b
      rightful arrows list
    """
    with open_ledger(store) as ledger:
        _say_influences(ledger, as_json)


def declare(
    file: Annotated[Path, typer.Argument(help="The arrows, in YAML or Turtle.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Declare a file's arrows. From then on, each signal of their sources crosses them.

    \b
      rightful arrows declare sales-support/arrows.yaml
    """
    with open_ledger(store) as ledger:
        ledger.arrows.declare(file)
        _say_influences(ledger, as_json)


def remove(
    name: str,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it is closed.")],
    by: ByOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Close an arrow. What has crossed it stays.

    \b
      rightful arrows remove support-to-retention --reason "Replaced by version 2"
    """
    with open_ledger(store) as ledger:
        ledger.arrows.remove(name, reason, by=by)
        _say_influences(ledger, as_json)


def _say_influences(ledger: "Ledger", as_json: bool) -> None:
    influences = ledger.arrows.list()
    if as_json:
        say_json(influences)
        return
    if not influences:
        say("No arrow is declared, so no purpose can borrow another's meaning.")
        return
    rows = []
    for influence in influences:
        how: str = "reachable only" if influence.kind == "path" else influence.kind
        if influence.conditions:
            how += f", if {' and '.join(influence.conditions)}"
        rows.append((influence.source, influence.target, how, " > ".join(influence.arrows), influence.reason))
    say_table(("from", "to", "how", "arrows", "reason"), rows)
