"""`approvals list`, `history`, `enrol`, `approve` and `deny`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_json, say_table, tell
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.client import Ledger
    from rightful.provenance.approvals.history import PastRequest
    from rightful.provenance.approvals.requests import Request
    from rightful.provenance.approvals.service import Continuation

RequestArgument = Annotated[str, typer.Argument(help="A request, as `approvals list` shows its id.")]
ReasonOption = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the answer, and signed.")]


def list_requests(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List what waits for a person.

    \b
      rightful approvals list
    """
    with open_ledger(store) as ledger:
        requests = ledger.approvals.list()
    if as_json:
        say_json(requests)
    elif requests:
        say_table(("id", "state", "action", "entity or agent", "role", "since", "why"), map(_request_row, requests))
    else:
        say("Nothing waits for approval.")


def _request_row(request: "Request") -> list[object]:
    why = request.reason
    if request.hidden:
        why += f" {_what_is_hidden(request)}"
    since = show_time(request.time)
    return [Iri(request.id).short, request.state, _call_text(request), request.entity, request.role, since, why.strip()]


def _call_text(request: "Request") -> str:
    """Show what a request asks for. Its arguments are what an answer signs, so they are never cut short."""
    arguments = [f"{_show_name(name)}={value!r}" for name, value in request.arguments.items()]
    return " ".join([request.action or "-", *arguments])


def history(
    unanswered: Annotated[bool, typer.Option("--unanswered", help="List those that ended with no answer.")] = False,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="List at most this many.")] = 50,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the answered requests, the latest first, and what came of each.

    \b
      rightful approvals history
      rightful approvals history --unanswered --limit 10
    """
    with open_ledger(store) as ledger:
        found = ledger.approvals.history(unanswered=unanswered, limit=limit + 1)
    shown = found[:limit]
    if as_json:
        say_json(shown)
    elif shown:
        say_table(("id", "state", "action", "entity or agent", "what came of it"), map(_history_row, shown))
    else:
        say("No request has ended without an answer." if unanswered else "No request has been answered.")
    if len(found) > limit:
        tell(f"These are the latest {limit:,}. Raise --limit to see more.")


def _history_row(past: "PastRequest") -> list[object]:
    story = str(past.fate)
    if past.fate.answer and past.fate.answer.reason:
        story += f" Reason: {past.fate.answer.reason}"
    return [Iri(past.request.id).short, past.fate.state, _call_text(past.request), past.request.entity, story]


def _show_name(name: str) -> str:
    """Quote an argument's name if it could pass for several arguments, or for another name."""
    if name.isascii() and name.replace("-", "_").isidentifier():
        return name
    return repr(name)


def _what_is_hidden(request: "Request") -> str:
    return f"Hidden from you, in whole or in part: {', '.join(map(_show_name, request.hidden))}."


def enrol(
    name: Annotated[str | None, typer.Argument(help="The approver. Default: your user name.")] = None,
    role: Annotated[
        list[str] | None, typer.Option(help="A role that they hold; repeat it for more. Default: operator.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Leave them no role.")] = False,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let a person answer requests, and make their key if they have none. It replaces their earlier roles.

    \b
      rightful approvals enrol
      rightful approvals enrol night-shift --role operator --key ~/keys/night-shift.pem
    """
    if revoke:
        roles = []
    else:
        roles = role or ["operator"]
    with open_ledger(store) as ledger:
        key_file = ledger.approvals.enrol(name, roles, key=key)
    if as_json:
        say_json({"roles": roles, "key": key_file})
    else:
        say(f"Roles: {', '.join(roles) or 'none'}. Whoever can read {key_file} can sign in this name.")


def approve(
    id: RequestArgument,
    by: ByOption = None,
    reason: ReasonOption = "",
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Approve one exact request. It is decided afresh; the exit status is 1 if no action is emitted.

    \b
      rightful approvals approve 3fa9c1d27b --reason "Checked the camera"
    """
    with open_ledger(store) as ledger:
        requests = {request.id: request for request in ledger.approvals.list()}
        answer = ledger.approvals.sign(id, approve=True, by=by, reason=reason, key=key)
        continuation = ledger.approvals.submit(answer)
        _say_continuation(ledger, continuation, as_json=as_json)
    request = requests.get(answer.read().request)
    if request and request.hidden:
        tell(_what_is_hidden(request))
    if continuation.outcome not in ("emitted", "approved"):
        raise typer.Exit(FINDING)


def deny(
    id: RequestArgument,
    by: ByOption = None,
    reason: ReasonOption = "",
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Deny a request. The same call stays blocked until the request would have expired.

    \b
      rightful approvals deny 3fa9c1d27b --reason "It is only warming up"
    """
    with open_ledger(store) as ledger:
        continuation = ledger.approvals.deny(id, by=by, reason=reason, key=key)
        _say_continuation(ledger, continuation, as_json=as_json)


def _say_continuation(ledger: "Ledger", continuation: "Continuation", *, as_json: bool) -> None:
    """Say what followed from an answer."""
    if as_json:
        say_json(continuation)
        return
    if continuation.outcome == "approved":
        say("Approved. That exact call can be made once in the next 15 minutes, and is then decided afresh.")
        return
    if continuation.outcome not in ("emitted", "denied"):
        say("Your approval is recorded, but the fresh decision emitted no action:", "")
    say(*ledger.why(continuation.result).lines())
