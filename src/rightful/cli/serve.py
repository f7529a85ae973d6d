"""`serve`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli import retention
from rightful.cli.notifications import NotifyArgumentsOption, NotifyOption, PublicUrlOption
from rightful.cli.options import IndexOption, JsonOption, StoreOption, open_ledger
from rightful.cli.output import log_to_standard_error, say, say_json, tell
from rightful.core.errors import missing_extra
from rightful.core.tracing import exporting_spans


def serve(
    policy: Annotated[Path | None, typer.Option(metavar="FILE", help="The gate's policy. SIGHUP reloads it.")] = None,
    purpose: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Take events for it. Repeat it.")] = None,
    tools: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Show its audit. Repeat it.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8700,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Beyond loopback, put TLS in front.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Another name for this host.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="How long a query may take.")] = 30,
    max_rows: Annotated[int, typer.Option(min=1, metavar="N", help="Where a query's result is cut.")] = 10_000,
    notify: NotifyOption = False,
    notify_arguments: NotifyArgumentsOption = False,
    public_url: PublicUrlOption = None,
    erase_older_than: retention.AgeOption = None,
    erase_every: retention.EveryOption = None,
    erase_unconfirmed: retention.UnconfirmedOption = False,
    erase_by: retention.EraserOption = None,
    erase_key: retention.EraserKeyOption = None,
    store: StoreOption = None,
    index: IndexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the explorer, SPARQL and the API. The admin's token is $RIGHTFUL_TOKEN, or else is made and printed.

    It also fires the purposes' timers, and carries out actions by the handlers that the policy declares.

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

    # Only a token that is made here is ever printed.
    given_token = os.environ.get("RIGHTFUL_TOKEN")
    new_token = None if given_token else new_secret()

    def announce(address: str, link: str) -> None:
        if as_json:
            say_json({"address": address, "link": link, "token": new_token})
        else:
            say(
                f"Explorer:  {link}",
                f"SPARQL:    {address}/sparql",
                f"API:       {address}/openapi.json",
                f"Token:     {new_token or '$RIGHTFUL_TOKEN'}  (admin, until the server stops)",
            )
        sys.stdout.flush()  # A program that reads the address from a pipe needs it now.
        tell("The explorer's link signs one browser in, once. Ctrl-C stops the server.")

    settings = Settings(
        token=given_token or new_token,
        policy=policy,
        purposes=purpose or (),
        hosts=[host, *(allow_host or ())],
        timeout=timeout,
        max_rows=max_rows,
        tools=tools or (),
        notify=notify,
        notify_arguments=notify_arguments,
        public_url=public_url,
        retention=retention.schedule_of(
            erase_older_than, every=erase_every, with_unconfirmed=erase_unconfirmed, by=erase_by, key=erase_key
        ),
    )
    log_to_standard_error()
    with open_ledger(store, index) as ledger, exporting_spans(tell):
        app.serve(ledger, settings, host=host, port=port, ready=announce)
