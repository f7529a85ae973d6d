"""`memory propose`, `accept` and `reject`, for a revision that must be tested before it becomes a belief."""

from typing import Annotated

import typer

from rightful.cli.memory.common import BranchArgument, ClaimStatus, IdOption, ReasonOption, report_result
from rightful.cli.options import JsonOption, StoreOption, open_ledger

AssessmentOption = Annotated[str | None, typer.Option("--assessment", metavar="ID", help="The assessment of its test.")]


def propose(
    branch: BranchArgument,
    revises: Annotated[str, typer.Argument(help="The current claim, which this would replace.")],
    text: str,
    criterion: Annotated[str, typer.Option(metavar="NAME", help="What its test must satisfy.")],
    reason: ReasonOption,
    status: ClaimStatus = "hypothesis",
    grounds: Annotated[list[str] | None, typer.Option("--ground", help="An id. Repeat it.")] = None,
    id: IdOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put forward a candidate revision. No belief changes until it is accepted.

    \b
      rightful memory propose reviewer fresh-1 "It goes stale" --criterion revision --reason "A lookup was old"
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).propose(
            revises, text, criterion=criterion, reason=reason, status=status, grounds=grounds, id=id
        )
    report_result(result, as_json)


def accept(
    branch: BranchArgument,
    candidate: str,
    assessment: AssessmentOption = None,
    id: IdOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a tested candidate the current claim. The exit status is 1 if it is untested, not satisfied or stale.

    \b
      rightful memory accept reviewer stale-1 --assessment verdict-1 --id fresh-2
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).accept(candidate, assessment, id=id)
    report_result(result, as_json)


def reject(
    branch: BranchArgument,
    candidate: str,
    reason: ReasonOption,
    assessment: AssessmentOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Close a candidate. It stays in the history, with its tests.

    \b
      rightful memory reject reviewer stale-1 --reason "It could not be reproduced"
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).reject(candidate, reason, assessment=assessment)
    report_result(result, as_json)
