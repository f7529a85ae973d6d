"""The `contract` commands that grant, revoke, decide and replay."""

from json import loads
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from rightful.cli.contract.binding import Environment
from rightful.cli.contract.catalogue import Reason
from rightful.cli.contract.resolving import Contract
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.strict_json import unique
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.contracts.results import AuthorizationDecision, Grant

app = typer.Typer()

Context = Annotated[str, typer.Option(metavar="JSON", help="The request's context. It is not trusted.")]
Facts = Annotated[Path | None, typer.Option(metavar="FILE", help="Trusted JSON: entities, full uids and context.")]


@app.command()
def grant(
    principal: str,
    action: Annotated[list[str], typer.Option(metavar="PATTERN", help="Repeat it for more. A final * is anything.")],
    resource: Annotated[list[str], typer.Option(metavar="PATTERN", help="Likewise.")],
    lifetime: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Default: a day, or as long as the parent.")
    ] = None,
    delegations: Annotated[int, typer.Option(help="How many times it may be handed down.")] = 0,
    parent: Annotated[str | None, typer.Option("--from", metavar="GRANT", help="Delegate from this grant.")] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Give authority as a grantor or, with --from, hand down part of a grant that you hold.

    \b
      rightful contract grant release-agent --action deploy --resource 'service:*' --for 8h --by security
    """
    with open_ledger(store) as ledger:
        made = ledger.contracts.grant(
            principal, action, resource, lifetime=lifetime, delegations=delegations, parent=parent, by=by, key=key
        )
    return say_json(made) if json else _grants([made])


@app.command()
def revoke(
    grant: Annotated[str, typer.Argument(help="A grant's identity, or its first digits.")],
    reason: Reason,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Revoke a grant, and all that was delegated from it.

    \b
      rightful contract revoke 71be04 --reason "The change window has closed" --by security
    """
    with open_ledger(store) as ledger:
        revoked = ledger.contracts.revoke(grant, reason, by=by, key=key)
    return say_json(revoked) if json else _grants([revoked])


@app.command()
def grants(principal: str, store: StoreOption = None, json: JsonOption = False) -> None:
    """List a principal's grants, and whether each still holds.

    \b
      rightful contract grants release-agent
    """
    with open_ledger(store) as ledger:
        held = ledger.contracts.grants(principal)
    return say_json(held) if json else _grants(held)


@app.command()
def authorize(
    principal: str,
    action: str,
    resource: str,
    context: Context = "{}",
    cedar: Facts = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Ask the grants and the policies, with no contract. The exit status is 1 unless the answer is Allow.

    \b
      rightful contract authorize release-agent deploy service:api --context '{"ticket": "CHG-1"}'
    """
    with open_ledger(store) as ledger:
        _decision(ledger.contracts.authorize(principal, action, resource, **_given(context, cedar)), json)


@app.command()
def executable(
    contract: Contract,
    principal: str,
    action: str,
    resource: str,
    environment: Environment,
    context: Context = "{}",
    cedar: Facts = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Decide whether an action is permitted, bound and authorized now. The exit status is 1 if it is not.

    \b
      rightful contract executable 9d41c0 release-agent deploy service:api --in staging
    """
    with open_ledger(store) as ledger:
        given = _given(context, cedar)
        _decision(
            ledger.contracts.executable(contract, principal, action, resource, environment=environment, **given), json
        )


@app.command()
def replay(contract: Contract, store: StoreOption = None, json: JsonOption = False) -> None:
    """Report semantic, decision and operational reproducibility. The exit status is 1 if any differs.

    \b
      rightful contract replay 9d41c0
    """
    with open_ledger(store) as ledger:
        found = ledger.contracts.replay(contract)
    levels = {"Semantic": found.semantic, "Decision": found.decision, "Operational": found.operational}
    if json:
        say_json(found)
    for name, level in [] if json else levels.items():
        say(f"{name}: {'the same' if level.ok else 'DIFFERS'}. Checked {level.checked}.")
        say(*(f"  {each}" for each in level.differences))
    if not all(level.ok for level in levels.values()):
        raise typer.Exit(FINDING)


def _given(context: str, cedar: Path | None) -> dict[str, Any]:
    from rightful.ledger.declarations.files import read_text

    given = {}
    for name, text in (("context", context), ("cedar", read_text(cedar) if cedar else "{}")):
        try:
            given[name] = loads(text, object_pairs_hook=unique)
        except (ValueError, RecursionError) as error:
            raise BadInput("bad-request", f"--{name} is not JSON: {error}.") from None
    return given


def _grants(held: list["Grant"]) -> None:
    from rightful.contracts.identity import short

    rows = [
        (short(g.id), g.status, " ".join(g.actions), " ".join(g.resources), show_time(g.expires), g.by) for g in held
    ]
    say_table(("grant", "status", "actions", "resources", "until", "by"), rows)


def _decision(decision: "AuthorizationDecision", json: bool) -> None:
    if json:
        say_json(decision)
    else:
        answer = decision.outcome if decision else f"{decision.outcome}({decision.reason})"
        say(f"{decision.state}: {answer}" if decision.state else answer, decision.text)
        say(f"Recorded as {Iri(decision.id).short}.")
    if not decision:
        raise typer.Exit(FINDING)
