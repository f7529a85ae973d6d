"""`contract show` and `assess`: what a contract asks for, and whether that was done."""

from typing import Annotated

import typer

from rightful.cli.contract.common import ContractArgument
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_json
from rightful.core.iris import Iri


def show(
    contract: ContractArgument,
    complete: Annotated[bool, typer.Option("--all", help="Print the skills' long instructions too.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a contract in words: its actions, role, skills, constraints and criteria.

    \b
      rightful contract show 9d41c0
    """
    with open_ledger(store) as ledger:
        description = ledger.contracts.describe(contract)
        obstacles = ledger.contracts.usability(contract).obstacles
    if as_json:
        say_json(description)
    else:
        say(*description.text(complete=complete).splitlines())
        if obstacles:
            say("", "What stands in its way", *(f"  {obstacle.text}" for obstacle in obstacles))


def assess(
    contract: ContractArgument,
    conversation: Annotated[str, typer.Option(metavar="NAME", help="The conversation in which the work was done.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find a contract fulfilled, broken or not yet known, and record that. The exit status is 1 unless it is fulfilled.

    \b
      rightful contract assess 9d41c0 --conversation ticket-7
    """
    with open_ledger(store) as ledger:
        fulfilment = ledger.calls.assess(contract, conversation)
    if as_json:
        say_json(fulfilment)
    else:
        say(*fulfilment.lines())
        say(f"For the grounds: rightful why {Iri(fulfilment.id).short}")
    if not fulfilment:
        raise typer.Exit(FINDING)
