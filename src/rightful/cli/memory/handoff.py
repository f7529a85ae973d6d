"""`memory export` and `import`, which take a branch to another store."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.memory.common import BranchArgument, report_result
from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json

SizeLimitOption = Annotated[
    int | None, typer.Option(metavar="BYTES", help="The most that the file may take. Default: 8 MiB.")
]
UnpackedLimitOption = Annotated[
    int | None, typer.Option(metavar="BYTES", help="The most that it may unpack to. Default: 64 MiB.")
]


def export(
    branch: BranchArgument,
    file: Path,
    limit: SizeLimitOption = None,
    unpacked_limit: UnpackedLimitOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a branch, with what it inherits, as one compressed and hashed file. Over a limit, nothing is written.

    \b
      rightful memory export reviewer reviewer.handoff --limit 16384
    """
    limits = _given_limits(limit, unpacked_limit)
    with open_ledger(store) as ledger:
        handoff = ledger.memory(branch).export(file, **limits)
    if as_json:
        say_json(handoff)
    else:
        say(f"{handoff.file}: {handoff.branch} at version {handoff.version}, {handoff.size:,} bytes")
        say(f"sha256: {handoff.sha256}")


def import_handoff(
    actor: Annotated[str, typer.Argument(help="The actor's name in this store, where it must be new.")],
    file: Path,
    sha256: Annotated[str | None, typer.Option(metavar="HASH", help="The hash that the sender reported.")] = None,
    limit: SizeLimitOption = None,
    unpacked_limit: UnpackedLimitOption = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start an actor from an exported branch, as a steward: all of the file, or none.

    \b
      rightful memory import reviewer reviewer.handoff --by lead
    """
    limits = _given_limits(limit, unpacked_limit)
    with open_ledger(store) as ledger:
        result = ledger.memory(actor).import_(file, sha256=sha256, by=by, key=key, **limits)
    report_result(result, as_json)


def _given_limits(limit: int | None, unpacked_limit: int | None) -> dict[str, int]:
    """Keep the limits that the user gave, so that the API's defaults hold for the others."""
    limits = {"limit": limit, "unpacked_limit": unpacked_limit}
    return {name: size for name, size in limits.items() if size is not None}
