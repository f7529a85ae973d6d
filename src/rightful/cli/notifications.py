"""`approvals notifications`, and the options by which `serve` and `run --follow` notify."""

from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_json, say_table
from rightful.core.iris import Iri
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.runtime.notifications.deliveries import Delivery

NotifyOption = Annotated[bool, typer.Option("--notify", help="Post each waiting request to $RIGHTFUL_NOTIFY_URL.")]
NotifyArgumentsOption = Annotated[bool, typer.Option("--notify-arguments", help="The same, with its arguments.")]
PublicUrlOption = Annotated[str | None, typer.Option(metavar="URL", help="The explorer's address, for their links.")]


def list_notifications(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List who has been told of what waits. The exit status is 1 if a notification has failed.

    \b
      rightful approvals notifications
    """
    with open_ledger(store) as ledger:
        deliveries = ledger.notifications.list()
    if as_json:
        say_json(deliveries)
    elif deliveries:
        say_table(("request", "recipient", "state", "tries", "next try", "problem"), map(_row_of, deliveries))
    else:
        say("No notification has been tried for any request that waits.")
    if any(delivery.problem for delivery in deliveries):
        raise typer.Exit(FINDING)


def _row_of(delivery: "Delivery") -> list[object]:
    next_try = show_time(delivery.next_try) if delivery.next_try else "-"
    request = Iri(delivery.request).short
    return [request, delivery.recipient, delivery.state, delivery.tries, next_try, delivery.problem or "-"]
