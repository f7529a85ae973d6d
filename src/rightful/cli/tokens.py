"""`tokens create`, `list` and `revoke`."""

import shlex
from typing import Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table, tell
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.times import show_time


def create(
    name: Annotated[str, typer.Argument(help="The principal of every request that carries it.")],
    role: Annotated[str, typer.Option(help="reader, agent, host, approver or admin.")] = "reader",
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a token, and print it this once.

    \b
      rightful tokens create support-bot --role agent
    """
    from rightful.ledger.signing import enrolment_of  # The help does without the store's code.

    with open_ledger(store) as ledger:
        secret = ledger.tokens.create(name, role)
        enrolment = enrolment_of(ledger.session.view(), name)
    if as_json:
        say_json({"name": name, "role": role, "token": secret})
        return
    is_enrolled = enrolment is not None and bool(enrolment.holds_role)
    if role == "approver" and not is_enrolled:
        tell(f"To sign answers, this name must also be enrolled: rightful approvals enrol {shlex.quote(name)}")
    say(secret)


def list_tokens(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List the tokens, without their secrets.

    \b
      rightful tokens list
    """
    with open_ledger(store) as ledger:
        tokens = ledger.tokens.list()
    if as_json:
        say_json(tokens)
        return
    rows = []
    for token in tokens:
        state = "revoked" if token.revoked else "valid"
        rows.append((Iri(token.id).short, token.name, token.role, show_time(token.created), state))
    say_table(("id", "name", "role", "created", "state"), rows)


def revoke(
    which: Annotated[str, typer.Argument(metavar="NAME|ID", help="All of a principal's tokens, or one.")],
    by: ByOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Revoke tokens. A running server refuses them from its next request.

    \b
      rightful tokens revoke support-bot
    """
    with open_ledger(store) as ledger:
        count = ledger.tokens.revoke(which, by=by)
    if as_json:
        say_json({"revoked": count})
    else:
        say(f"Revoked {counted(count, 'token')}.")
