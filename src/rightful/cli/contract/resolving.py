"""The `contract` commands that resolve, issue, export and compare."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import FINDING, ByOption, JsonOption, KeyOption, StoreOption, open_ledger, say, say_json
from rightful.cli.contract.catalogue import Snapshot, change
from rightful.core.iris import Iri

if TYPE_CHECKING:
    from rightful.contracts.results import Resolution

app = typer.Typer()

Contract = Annotated[str, typer.Argument(help="A contract's K_id, or its first digits.")]


@app.command()
def resolve(
    task: Annotated[Path, typer.Argument(help="The task, in YAML or Turtle.")],
    propose: Annotated[
        list[str] | None, typer.Option(metavar="FILE|VERSION", help="A candidate from outside. Repeat it for more.")
    ] = None,
    snapshot: Snapshot = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Select the exact versions for a task. The exit status is 1 if there is no contract; there is always a receipt.

    \b
      rightful contract resolve task.yaml --propose suggested.yaml
    """
    proposals = [each if "@" in each and not Path(each).exists() else Path(each) for each in propose or ()]
    with open_ledger(store) as ledger:
        _resolution(resolution := ledger.contracts.resolve(task, proposals=proposals, snapshot=snapshot), json)
    if not resolution.contract:
        raise typer.Exit(FINDING)


@app.command()
def receipt(
    id: Annotated[str, typer.Argument(help="An R_id or a K_id, or its first digits.")],
    reword: Annotated[Path | None, typer.Option(metavar="FILE", help="Pin this text as the explanation.")] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Show what was selected and rejected, and why.

    \b
      rightful contract receipt 9d41c0
    """
    from rightful.ledger.declarations.files import read_text

    with open_ledger(store) as ledger:
        _resolution(ledger.contracts.reword(id, read_text(reword)) if reword else ledger.contracts.receipt(id), json)


@app.command()
def issue(
    contract: Contract, by: ByOption = None, key: KeyOption = None, store: StoreOption = None, json: JsonOption = False
) -> None:
    """Sign a contract, as an issuer. The exit status is 1 without that role.

    \b
      rightful contract issue 9d41c0 --by governance
    """
    with open_ledger(store) as ledger:
        issued = ledger.contracts.issue(contract, by=by, key=key)
    if json:
        say_json(issued)
    elif issued.issuance:
        say(f"Issued by {issued.issuer}.", f"K_id {issued.contract}", f"I_id {issued.issuance}")
    else:
        say(f"{issued.state}: {issued.issuer} is not enrolled with this key in the role issuer.")
    if not issued.issuance:
        raise typer.Exit(FINDING)


@app.command()
def export(contract: Contract, store: StoreOption = None, json: JsonOption = False) -> None:
    """Write a contract as one JSON file that verifies with no store.

    \b
      rightful contract export 9d41c0 > contract.json
    """
    with open_ledger(store) as ledger:
        say_json(ledger.contracts.export(contract))


@app.command()
def verify(
    file: Path,
    trust: Annotated[str | None, typer.Option(metavar="HEX", help="The issuer's public key, as you know it.")] = None,
    json: JsonOption = False,
) -> None:
    """Check an exported contract's identities, explanation and signatures. It needs no store.

    \b
      rightful contract verify contract.json
    """
    from rightful.contracts.service import Contracts

    verified = Contracts.verify(file, trusted_key=trust)
    if json:
        say_json(verified)
    elif verified.ok:
        say(
            f"{verified.contract} verifies.",
            *(f"Issued by {name}, with the key {key}" for name, key in verified.issuers),
        )
        say(*([] if trust else ["The file itself names that key. To check whose it is, give it with --trust."]))
    else:
        say("It does not verify:", *(f"  {fault}" for fault in verified.faults))
    if not verified.ok:
        raise typer.Exit(FINDING)


@app.command()
def diff(old: str, new: str, store: StoreOption = None, json: JsonOption = False) -> None:
    """Compare two contracts, each a K_id or an exported file. The exit status is 1 if they differ.

    \b
      rightful contract diff contract.json 5be207
    """
    with open_ledger(store) as ledger:
        found = ledger.contracts.diff(old, new)
    if json:
        say_json(found)
    else:
        say(*(map(change, found) if found else ["They are the same contract."]))
    if found:
        raise typer.Exit(FINDING)


def _resolution(resolution: "Resolution", json: bool) -> None:
    if json:
        return say_json(resolution)
    say(*resolution.text.splitlines(), "", f"R_id {resolution.receipt}")
    say(*(f"Gap  {Iri(gap.id).short}  {gap.kind}: {gap.target}" for gap in resolution.gaps))
    return say(f"K_id {resolution.contract}" if resolution.contract else "There is no contract.")
