"""`bundle`. Checking one is in `verify.py`."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger, refuse_standard_output
from rightful.cli.output import say, say_json
from rightful.core.display import short


def bundle(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")],
    id: Annotated[str | None, typer.Argument(help="As for `why`. Default: the latest decision.")] = None,
    chain: Annotated[
        bool, typer.Option("--chain", help="Let an anchor prove it. Discloses whole entries, and subjects' secrets.")
    ] = False,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sign one decision and its grounds into a file, which `rightful verify FILE` checks with no store.

    \b
      rightful bundle 3fa9c1 -o decision.json
    """
    refuse_standard_output(output)
    with open_ledger(store) as ledger:
        signed = ledger.bundle(id, output, chain=chain, by=by, key=key)
    if as_json:
        say_json({"decision": signed.decision, "records": signed.size, "public_key": signed.public_key})
    else:
        say(f"Bundled {short(signed.decision)} in {signed.size:,} records, with the key {signed.public_key}.")
