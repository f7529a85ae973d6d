"""The options and the report that the subcommands of `memory` share."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rightful.cli.output import FINDING, say, say_json

if TYPE_CHECKING:
    from rightful.memory.results import OperationResult

BranchArgument = Annotated[str, typer.Argument(help="ACTOR/BRANCH, or ACTOR for its main branch.")]
IdOption = Annotated[str | None, typer.Option(help="Its id in the branch. Default: made from its content.")]
ReasonOption = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the change.")]
ClaimStatus = Literal["hypothesis", "supported", "refuted", "unknown"]

_MOST_IDS_SHOWN = 5


def report_result(result: "OperationResult", as_json: bool) -> None:
    """Say what came of writing to a branch, and exit with 1 if that was refused."""
    if as_json:
        say_json(result)
    elif not result.ok:
        say(f"{result.status}: {result.message} Nothing was written.")
    elif len(result.ids) > _MOST_IDS_SHOWN:
        say(f"{result.status}: {len(result.ids):,} operations")
    elif result.ids:
        say(f"{result.status}: {', '.join(result.ids)}")
    else:
        say(result.status)
    if not result.ok:
        raise typer.Exit(FINDING)
