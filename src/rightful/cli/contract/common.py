"""The options and the wording that the subcommands of `contract` share."""

from collections.abc import Mapping
from typing import Annotated

import typer

ContractArgument = Annotated[str, typer.Argument(help="A contract's K_id, or its first digits.")]
EnvironmentOption = Annotated[str, typer.Option("--in", metavar="ENVIRONMENT", help="A registered environment.")]
ReasonOption = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the step.")]
SnapshotOption = Annotated[int | None, typer.Option(help="Read the catalogue as it was at this snapshot.")]


def show_difference(difference: Mapping[str, object]) -> str:
    """Show one difference between two versions or contracts, as added (+), removed (-) or changed (~)."""
    what = difference["what"]
    old = difference["old"]
    new = difference["new"]
    if old is None:
        return f"+ {what}: {new}"
    if new is None:
        return f"- {what}: {old}"
    return f"~ {what}: {old} -> {new}"
