"""`copy`."""

from typing import Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import progress_bar
from rightful.cli.verify import report_audit


def copy(
    target: Annotated[str, typer.Argument(metavar="FOLDER|URL", help="A new folder, or a database with no store.")],
    replace: Annotated[bool, typer.Option("--replace", help="Set aside a damaged store in that folder.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a store, while it is in use, and verify the copy. This moves it, backs it up and restores it.

    The copy holds no private keys. They are in your configuration folder, which needs a backup of its own.

    \b
      rightful copy backup
      rightful copy --store backup .rightful --replace
      rightful copy postgresql://db.example/ledger
    """
    with open_ledger(store) as ledger, progress_bar("Copying") as progress:
        audit = ledger.copy(target, progress, replace=replace)
    report_audit(audit, as_json, success=f"Copied {audit.entries:,} entries, and the copy verifies.")
