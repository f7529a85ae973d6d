"""`memory check` and `recheck`, which tie an observation to the files that it is about."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.memory.common import BranchArgument, IdOption, report_result
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_json

RootOption = Annotated[Path, typer.Option(metavar="FOLDER", help="The folder that the files' paths are relative to.")]


def check(
    branch: BranchArgument,
    text: str,
    files: Annotated[list[Path], typer.Argument(help="The files that were checked.")],
    id: IdOption = None,
    root: RootOption = Path(),
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record an observation that holds for some files as they are now.

    \b
      rightful memory check reviewer "The cache tests pass" cache.py test_cache.py --id tests-1
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).check(text, files, root=root, id=id)
    report_result(result, as_json)


def recheck(
    branch: BranchArgument, id: str, root: RootOption = Path(), store: StoreOption = None, as_json: JsonOption = False
) -> None:
    """Say which files of a check have changed since. The exit status is 1 if any has, or if the check is withdrawn.

    \b
      rightful memory recheck reviewer tests-1
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).recheck(id, root=root)
    if as_json:
        say_json(result)
    else:
        for path in result.changed:
            say(f"{result.files[path]}: {path}")
        unchanged = len(result.files) - len(result.changed)
        say(f"Unchanged: {unchanged:,} of {len(result.files):,}.")
        if result.withdrawn:
            say(f"withdrawn: {result.withdrawn}")
    if not result.ok:
        raise typer.Exit(FINDING)
