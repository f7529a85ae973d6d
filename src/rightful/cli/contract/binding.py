"""The `contract` commands that register providers and bind to them."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import (
    FINDING,
    ByOption,
    JsonOption,
    KeyOption,
    StoreOption,
    open_ledger,
    say,
    say_json,
    say_table,
)
from rightful.cli.contract.catalogue import Reason
from rightful.cli.contract.resolving import Contract
from rightful.core.iris import Iri
from rightful.core.times import show_time

app = typer.Typer()

Environment = Annotated[str, typer.Option("--in", metavar="ENVIRONMENT", help="A registered environment.")]


@app.command()
def register(
    files: Annotated[list[Path], typer.Argument(help="Providers and environments, in YAML or Turtle.")],
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Register providers and environments, as a binder. What was bound to one that changes must be bound again.

    \b
      rightful contract register providers.yaml --by operations
    """
    with open_ledger(store) as ledger:
        names = ledger.contracts.register(*files, by=by, key=key)
    return (
        say_json({"registered": names}) if json else say(f"{len(names):,} new or changed.", *(f"  {n}" for n in names))
    )


@app.command()
def withdraw(
    name: Annotated[str, typer.Argument(help="A provider or an environment.")],
    reason: Reason,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Withdraw a provider or an environment, as a binder. Its bindings stop being valid.

    \b
      rightful contract withdraw maintenance-cli@4.6 --reason "No longer maintained" --by operations
    """
    with open_ledger(store) as ledger:
        ledger.contracts.withdraw(name, reason, by=by, key=key)
    return say_json({"withdrawn": name}) if json else say(f"Withdrew {name}.")


@app.command()
def bind(
    contract: Contract,
    environment: Environment,
    capability: Annotated[str | None, typer.Option(metavar="LINE", help="Bind only this capability.")] = None,
    provider: Annotated[str | None, typer.Option(metavar="NAME", help="Which of several matches to use.")] = None,
    lifetime: Annotated[str, typer.Option("--for", metavar="DURATION", help="How long it is valid.")] = "30d",
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Bind a contract's capabilities to providers, as a binder. The exit status is 1 if one is not bound.

    \b
      rightful contract bind 9d41c0 --in staging:api-service@2026-08 --by operations
    """
    with open_ledger(store) as ledger:
        cuts = ledger.contracts.bind(
            contract, environment, capability=capability, provider=provider, lifetime=lifetime, by=by, key=key
        )
    if json:
        say_json(cuts)
    for cut in [] if json else cuts:
        say(f"{cut.capability}: {cut.state}")
        say_table(("provider", "verdict", "why"), [(each.provider, each.code, each.text) for each in cut.verdicts])
        if cut.expires:
            say(f"B_id {cut.binding}, until {show_time(cut.expires)}")
        elif cut.gap:
            say(f"Gap  {Iri(cut.gap).short}  BindingProvider: missing {cut.lacks}")
        else:
            say("Several match. Name one with --provider.")
    if not all(cut.binding for cut in cuts):
        raise typer.Exit(FINDING)
