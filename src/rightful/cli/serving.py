"""`serve` and `tokens`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import (
    ByOption,
    IndexOption,
    JsonOption,
    StoreOption,
    open_ledger,
    say,
    say_json,
    say_table,
    tell,
)
from rightful.core.display import counted
from rightful.core.errors import missing_extra
from rightful.core.iris import Iri
from rightful.core.times import show_time

tokens = typer.Typer(no_args_is_help=True, help="Say who may use the server.")


def serve(
    policy: Annotated[Path | None, typer.Option(metavar="FILE", help="Decide on calls by this gate policy.")] = None,
    purpose: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Take events for it. Repeat it.")] = None,
    tools: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Show its audit. Repeat it.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8700,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Beyond loopback, put TLS in front.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Another name for this host.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="How long a query may take.")] = 30,
    max_rows: Annotated[int, typer.Option(min=1, metavar="N", help="Where a query's result is cut.")] = 10_000,
    store: StoreOption = None,
    index: IndexOption = None,
    json: JsonOption = False,
) -> None:
    """Serve the explorer, SPARQL and the API. The admin's token is $RIGHTFUL_TOKEN, or else is made and printed.

    \b
      rightful serve
      rightful serve --policy gate.yaml --purpose purpose.yaml --port 9000
    """
    from rightful.provenance.tokens.service import new_secret

    try:
        from rightful.web import app
        from rightful.web.service import Settings
    except ModuleNotFoundError as error:
        raise missing_extra(f"The server needs {error.name}", "web") from None
    given = os.environ.get("RIGHTFUL_TOKEN")
    made = None if given else new_secret()

    def ready(address: str, link: str) -> None:
        if json:
            say_json({"address": address, "link": link, "token": made})
        else:
            say(f"Explorer:  {link}", f"SPARQL:    {address}/sparql", f"API:       {address}/openapi.json")
            say(f"Token:     {made or '$RIGHTFUL_TOKEN'}  (admin, until the server stops)")
        sys.stdout.flush()
        tell("The explorer's link signs one browser in, once. Ctrl-C stops the server.")

    hosts = [host, *(allow_host or ())]
    settings = Settings(given or made, policy, purpose or (), hosts, timeout, max_rows, tools or ())
    with open_ledger(store, index) as ledger:
        app.serve(ledger, settings, host, port, ready)


@tokens.command()
def create(
    name: Annotated[str, typer.Argument(help="The principal of every request that carries it.")],
    role: Annotated[str, typer.Option(help="reader, agent, approver or admin.")] = "reader",
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Make a token, and print it this once.

    \b
      rightful tokens create support-bot --role agent
    """
    with open_ledger(store) as ledger:
        secret = ledger.tokens.create(name, role)
    if json:
        return say_json({"name": name, "role": role, "token": secret})
    if role == "approver":
        tell("To sign answers, this name must also be enrolled: see `rightful approvals enrol`.")
    return say(secret)


@tokens.command("list")
def list_tokens(store: StoreOption = None, json: JsonOption = False) -> None:
    """List the tokens, without their secrets.

    \b
      rightful tokens list
    """
    with open_ledger(store) as ledger:
        found = ledger.tokens.list()
    if json:
        return say_json(found)
    rows = [(Iri(t.id).short, t.name, t.role, show_time(t.created), "revoked" if t.revoked else "valid") for t in found]
    return say_table(("id", "name", "role", "created", "state"), rows)


@tokens.command()
def revoke(
    which: Annotated[str, typer.Argument(metavar="NAME|ID", help="All of a principal's tokens, or one.")],
    by: ByOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Revoke tokens. A running server refuses them from its next request.

    \b
      rightful tokens revoke support-bot
    """
    with open_ledger(store) as ledger:
        count = ledger.tokens.revoke(which, by=by)
    return say_json({"revoked": count}) if json else say(f"Revoked {counted(count, 'token')}.")
