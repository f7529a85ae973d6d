"""`anchor`. Checking a store against one is in `verify.py`."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger, output_file
from rightful.cli.output import say, tell


def anchor(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sign the head of every stream, as JSON. Keep it where the store's writers cannot change it.

    \b
      rightful anchor -o anchor.json
    """
    file = output_file(output)
    with open_ledger(store) as ledger:
        signed = ledger.anchor(file, by=by, key=key)
    if as_json or file is None:
        say(signed.text().rstrip())
    tell(f"Anchored {signed.streams.size:,} entries, with the key {signed.public_key}.")
