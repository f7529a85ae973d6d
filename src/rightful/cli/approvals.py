"""`approvals`."""

from typing import TYPE_CHECKING, Annotated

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
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.client import Ledger
    from rightful.provenance.approvals.service import Continuation

app = typer.Typer(no_args_is_help=True, help="Answer the queued, proposed and held work.")

RequestArgument = Annotated[str, typer.Argument(help="A request, as `approvals list` shows its id.")]
ReasonOption = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the answer, and signed.")]


@app.command("list")
def list_open(store: StoreOption = None, json: JsonOption = False) -> None:
    """List what waits for a person.

    \b
      rightful approvals list
    """
    with open_ledger(store) as ledger:
        requests = ledger.approvals.list()
    if json:
        return say_json(requests)
    if not requests:
        return say("Nothing waits for approval.")
    rows = []
    for each in requests:
        call = " ".join([each.action or "-", *(f"{name}={value!r}" for name, value in each.arguments.items())])
        rows.append((Iri(each.id).short, each.state, call, each.entity, each.role, show_time(each.time), each.reason))
    return say_table(("id", "state", "action", "entity", "role", "since", "why"), rows)


@app.command()
def enrol(
    name: Annotated[str | None, typer.Argument(help="The approver. Default: your user name.")] = None,
    role: Annotated[
        list[str] | None, typer.Option(help="A role that they hold; repeat it for more. Default: operator.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Leave them no role.")] = False,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Let a person answer requests, and make their key if they have none. It replaces their earlier roles.

    \b
      rightful approvals enrol
      rightful approvals enrol night-shift --role operator --key ~/keys/night-shift.pem
    """
    roles = [] if revoke else role or ["operator"]
    with open_ledger(store) as ledger:
        path = ledger.approvals.enrol(name, roles, key)
    if json:
        return say_json({"roles": roles, "key": path})
    return say(f"Roles: {', '.join(roles) or 'none'}. Whoever can read {path} can sign in this name.")


@app.command()
def approve(
    id: RequestArgument,
    by: ByOption = None,
    reason: ReasonOption = "",
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Approve one exact request. It is decided afresh; the exit status is 1 if no action is emitted.

    \b
      rightful approvals approve 3fa9c1d27b --reason "Checked the camera"
    """
    with open_ledger(store) as ledger:
        continuation = ledger.approvals.approve(id, by=by, reason=reason, key=key)
        _report(ledger, continuation, json)
    if continuation.outcome not in ("emitted", "approved"):
        raise typer.Exit(FINDING)


@app.command()
def deny(
    id: RequestArgument,
    by: ByOption = None,
    reason: ReasonOption = "",
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Deny a request. The same call stays blocked until the request would have expired.

    \b
      rightful approvals deny 3fa9c1d27b --reason "It is only warming up"
    """
    with open_ledger(store) as ledger:
        _report(ledger, ledger.approvals.deny(id, by=by, reason=reason, key=key), json)


def _report(ledger: "Ledger", continuation: "Continuation", json: bool) -> None:
    if json:
        return say_json(continuation)
    if continuation.outcome == "approved":
        return say("Approved. That exact call can be made once in the next 15 minutes, and is then decided afresh.")
    if continuation.outcome not in ("emitted", "denied"):
        say("Your approval is recorded, but the fresh decision emitted no action:", "")
    return say(*ledger.why(continuation.result).lines())
