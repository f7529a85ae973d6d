"""`memory init` and `orient`, which say what an actor is for."""

from typing import Annotated

import typer

from rightful.cli.memory.common import BranchArgument, ReasonOption, report_result
from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger

CommitmentsOption = Annotated[list[str] | None, typer.Option("--commitment", help="Repeat it for each.")]
AttentionOption = Annotated[str | None, typer.Option(help="To whom and what it attends.")]
UncertaintyOption = Annotated[str | None, typer.Option(help="How it says where its knowledge ends.")]
DisagreementOption = Annotated[str | None, typer.Option(help="How it stays useful when it disagrees.")]


def init(
    actor: str,
    purpose: Annotated[str, typer.Option(metavar="TEXT", help="Why it takes part.")],
    commitments: CommitmentsOption = None,
    attention: AttentionOption = None,
    uncertainty: UncertaintyOption = None,
    disagreement: DisagreementOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start an actor's memory, with its first orientation.

    \b
      rightful memory init reviewer --purpose "Tell what was seen from what is assumed"
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(actor).init(
            purpose, commitments or (), attention=attention, uncertainty=uncertainty, disagreement=disagreement
        )
    report_result(result, as_json)


def orient(
    branch: BranchArgument,
    previous: Annotated[int, typer.Option(help="The version that this replaces.")],
    reason: ReasonOption,
    purpose: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    commitments: CommitmentsOption = None,
    attention: AttentionOption = None,
    uncertainty: UncertaintyOption = None,
    disagreement: DisagreementOption = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Revise the orientation, as a steward. What is not given stays.

    \b
      rightful memory orient reviewer --previous 1 --reason "It is read on phones" --attention "Conclusion first"
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).orient(
            previous,
            reason,
            by=by,
            key=key,
            purpose=purpose,
            commitments=commitments or None,
            attention=attention,
            uncertainty=uncertainty,
            disagreement=disagreement,
        )
    report_result(result, as_json)
