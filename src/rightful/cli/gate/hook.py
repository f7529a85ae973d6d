"""`gate hook` and `hook-settings`. With its usual arguments the hook never gets here: `__main__.py` starts it."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.gate.options import SessionOption, read_session_facts
from rightful.cli.gate.policy import PolicyArgument
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say_json, tell
from rightful.integrations.coding_agents.process import DEADLINE, MAX_DEADLINE, PRINCIPAL, run_hook

RootOption = Annotated[Path | None, typer.Option(help="Where the policy's relative paths start. Default: the project.")]
PrincipalOption = Annotated[str, typer.Option(metavar="NAME", help="The agent's name in the records.")]
DeadlineOption = Annotated[
    int, typer.Option(min=1, max=MAX_DEADLINE, help="Seconds after which the hook blocks the call.")
]


def hook(
    policy: PolicyArgument,
    store: StoreOption = None,
    root: RootOption = None,
    principal: PrincipalOption = PRINCIPAL,
    session: SessionOption = None,
    deadline: DeadlineOption = DEADLINE,
    as_json: JsonOption = False,
) -> None:
    """Answer one of Claude Code's tool events, on standard input. A denial and every failure exit with 2.

    \b
      rightful gate hook gate.yaml < event.json
    """
    facts = session or ()
    run_hook(policy, store=store, root=root, principal=principal, deadline=deadline, facts=facts, always_json=as_json)


def hook_settings(
    policy: PolicyArgument,
    store: StoreOption = None,
    root: RootOption = None,
    principal: PrincipalOption = PRINCIPAL,
    session: SessionOption = None,
    deadline: DeadlineOption = DEADLINE,
    as_json: JsonOption = False,
) -> None:
    """Print what to add to Claude Code's settings. Run it in the project's folder. It changes no settings.

    \b
      rightful gate hook-settings gate.yaml
      rightful gate hook-settings gate.yaml --session user_id=ann --session level:=2
    """
    from rightful.integrations.coding_agents.hook import settings

    facts = read_session_facts(session)
    with open_ledger(store) as ledger:
        hooks = settings(
            ledger.session, policy, root=root or Path(), principal=principal, deadline=deadline, facts=facts
        )
    say_json(hooks)
    if ledger.location.public_setting != ledger.location.setting:
        tell("The store's password is left out. Put it in ~/.pgpass, or the hook will block every call.")
    if not as_json:
        tell("Merge this into .claude/settings.local.json, and restart Claude Code.")
