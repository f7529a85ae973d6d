"""`gate install` and `uninstall`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.gate.options import SessionOption, read_session_facts
from rightful.cli.options import JsonOption
from rightful.cli.output import say, say_indented, say_json, tell
from rightful.integrations.coding_agents.process import MAX_DEADLINE

if TYPE_CHECKING:
    from rightful.integrations.coding_agents.installation import HookInstallation

ClientArgument = Annotated[str, typer.Argument(metavar="CLIENT", help="claude-code, codex or gemini.")]
ProjectOption = Annotated[Path, typer.Option(metavar="FOLDER", help="The project's folder.")]


def install(
    client: ClientArgument,
    project: ProjectOption = Path(),
    policy: Annotated[
        Path | None, typer.Option(help="The policy, which is written if it is new. Default: gate.yaml in the project.")
    ] = None,
    store: Annotated[
        str | None,
        typer.Option(metavar="FOLDER|URL", help="The store. Default: $RIGHTFUL_STORE, or one outside the project."),
    ] = None,
    principal: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent's name in the records. Default: agent.")
    ] = None,
    session: SessionOption = None,
    deadline: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_DEADLINE, help="Seconds after which the hook blocks the call. Default: 20."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Guard a coding agent in this project: make a store and a starter policy, and add the hook to its settings.

    If the project has the hook already, what you do not give stays as it is.

    \b
      rightful gate install claude-code
      rightful gate install codex --policy ~/policies/strict.yaml
    """
    from rightful.integrations.coding_agents.installation import install_hook

    facts = read_session_facts(session) if session else None
    installation = install_hook(
        client, project, policy=policy, store=store, principal=principal, session=facts, deadline=deadline
    )
    _report(installation, as_json=as_json)


def uninstall(client: ClientArgument, project: ProjectOption = Path(), as_json: JsonOption = False) -> None:
    """Take the hook out of a coding agent's settings. The policy and all that was recorded stay.

    \b
      rightful gate uninstall claude-code
    """
    from rightful.integrations.coding_agents.installation import uninstall_hook

    _report(uninstall_hook(client, project), as_json=as_json)


def _report(installation: "HookInstallation", *, as_json: bool) -> None:
    if as_json:
        say_json(installation)
        return
    say(*installation.done)
    if installation.next_steps:
        say("Next:")
        say_indented(installation.next_steps)
    for warning in installation.warnings:
        tell(f"Warning: {warning}")
