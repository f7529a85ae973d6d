"""`contract register`, `withdraw` and `bind`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.contract.common import ContractArgument, EnvironmentOption, ReasonOption
from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_indented, say_json, say_table
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.contracts.results import BindingCut


def register(
    files: Annotated[list[Path], typer.Argument(help="Providers and environments, in YAML or Turtle.")],
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Register providers and environments, as a binder. What was bound to one that changes must be bound again.

    \b
      rightful contract register providers.yaml --by operations
    """
    with open_ledger(store) as ledger:
        names = ledger.contracts.register(*files, by=by, key=key)
    if as_json:
        say_json({"registered": names})
    else:
        say(f"{len(names):,} new or changed.")
        say_indented(names)


def withdraw(
    name: Annotated[str, typer.Argument(help="A provider or an environment.")],
    reason: ReasonOption,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw a provider or an environment, as a binder. Its bindings stop being valid.

    \b
      rightful contract withdraw maintenance-cli@4.6 --reason "No longer maintained" --by operations
    """
    with open_ledger(store) as ledger:
        ledger.contracts.withdraw(name, reason, by=by, key=key)
    if as_json:
        say_json({"withdrawn": name})
    else:
        say(f"Withdrew {name}.")


def bind(
    contract: ContractArgument,
    environment: EnvironmentOption,
    capability: Annotated[str | None, typer.Option(metavar="LINE", help="Bind only this capability.")] = None,
    provider: Annotated[str | None, typer.Option(metavar="NAME", help="Which of several matches to use.")] = None,
    lifetime: Annotated[str, typer.Option("--for", metavar="DURATION", help="How long it is valid.")] = "30d",
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bind a contract's capabilities to providers, as a binder. The exit status is 1 if one is not bound.

    \b
      rightful contract bind 9d41c0 --in staging:api-service@2026-08 --by operations
    """
    with open_ledger(store) as ledger:
        results = ledger.contracts.bind(
            contract, environment, capability=capability, provider=provider, lifetime=lifetime, by=by, key=key
        )
    if as_json:
        say_json(results)
    else:
        for result in results:
            _say_binding(result)
    if not all(result.binding for result in results):
        raise typer.Exit(FINDING)


def _say_binding(result: "BindingCut") -> None:
    """Say how each provider fared for one capability, and whether it is now bound."""
    say(f"{result.capability}: {result.state}")
    rows = [(verdict.provider, verdict.code, verdict.text) for verdict in result.verdicts]
    say_table(("provider", "verdict", "why"), rows)
    if result.expires:
        say(f"B_id {result.binding}, until {show_time(result.expires)}")
    elif result.gap:
        say(f"Gap  {Iri(result.gap).short}  BindingProvider: missing {result.lacks}")
    else:
        say("Several match. Name one with --provider.")
