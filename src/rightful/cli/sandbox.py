"""`sandbox`."""

import json
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rightful.cli.gate.options import SessionOption, read_session_facts
from rightful.cli.options import JsonOption, StoreOption
from rightful.cli.output import tell
from rightful.core.errors import BadInput, missing_extra, suggest

if TYPE_CHECKING:
    from rightful.integrations.coding_agents.command import HookCommand
    from rightful.integrations.sandboxed_gate.agent import SandboxedAgent
    from rightful.sandbox.launch import Launch
    from rightful.sandbox.runner import Ending
    from rightful.sandbox.terms import SandboxTerms

_UNNAMED = "(unnamed)"
_REACH = "none|workspace|anywhere"


def sandbox(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="The program and its arguments.")],
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A gate policy: its sandbox, and its gate.")
    ] = None,
    setup: Annotated[Path | None, typer.Option(metavar="FILE", help="A set-up file, for its sandbox.")] = None,
    name: Annotated[str | None, typer.Option(help="Which of the file's sandboxes, if it has several.")] = None,
    network: Annotated[bool | None, typer.Option("--network/--no-network", help="All of it, or none.")] = None,
    unix_sockets: Annotated[
        bool | None, typer.Option("--unix-sockets/--no-unix-sockets", help="Whether it may use Unix sockets.")
    ] = None,
    reads: Annotated[str | None, typer.Option(metavar=_REACH, help="Default: workspace.")] = None,
    writes: Annotated[str | None, typer.Option(metavar=_REACH, help="Default: none.")] = None,
    workspace: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Default: this folder.")] = None,
    also_reads: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Read this too. Repeat it.")] = None,
    also_writes: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Write this too. Repeat it.")] = None,
    environment: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Pass it on. Repeat it.")] = None,
    limits: Annotated[bool | None, typer.Option("--limits/--no-limits", help="Whether the next three bind.")] = None,
    time: Annotated[str | None, typer.Option(metavar="DURATION", help="Default: 1h.")] = None,
    memory_mb: Annotated[int | None, typer.Option(metavar="N", help="Default: 4096.")] = None,
    processes: Annotated[int | None, typer.Option(metavar="N", help="With threads. Default: 1024.")] = None,
    no_gate: Annotated[bool, typer.Option("--no-gate", help="Do not serve the policy's gate inside.")] = False,
    api: Annotated[bool, typer.Option("--api", help="Serve the HTTP routes for calls inside too.")] = False,
    principal: Annotated[str | None, typer.Option(metavar="NAME", help="Who the agent is. Default: agent.")] = None,
    conversation: Annotated[str | None, typer.Option(metavar="NAME", help="Put all its calls in this one.")] = None,
    session: SessionOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a command, an MCP server or a coding agent in a sandbox, and exit with its status.

    By default it has no network, reads only this folder and the system's programs, and writes nothing that lasts.
    Standard output is the command's, so --json writes how it ended on standard error.

    \b
      rightful sandbox -- python report.py
      rightful sandbox --writes workspace --time 10m -- make test
      rightful sandbox --policy gate.yaml --name coder -- claude
    """
    from rightful.integrations.coding_agents.process import PRINCIPAL
    from rightful.integrations.coding_agents.stores import default_store
    from rightful.integrations.sandboxed_gate.agent import SandboxedAgent
    from rightful.journal.location import Location
    from rightful.sandbox.launch import GateFiles, Launch

    serves_gate = policy is not None and not no_gate
    if not serves_gate and (api or principal or conversation or session):
        options = "--api, --principal, --conversation and --session"
        raise BadInput("bad-options", f"{options} are for the gate. Give --policy, and leave --no-gate out.")
    given = {
        "network": network,
        "unix-sockets": unix_sockets,
        "reads": reads,
        "writes": writes,
        "workspace": workspace,
        "also-reads": also_reads,
        "also-writes": also_writes,
        "environment": environment,
        "limits": limits,
        "time": time,
        "memory-mb": memory_mb,
        "processes": processes,
    }
    terms = _with_options(_declared(policy=policy, setup=setup, name=name), given)
    if api and not terms.unix_sockets:
        raise BadInput("bad-options", "--api is served on a Unix socket. Give the sandbox `unix-sockets: true`.")

    # What is not given stays as the project's hook has it, if one is installed.
    hook = _installed_hook(Path.cwd())
    location = Location.of(store or (hook and hook.store) or default_store(Path()))
    files = GateFiles.of(location, policy or setup)
    if hook and hook.store:
        files = files._replace(others=(hook.policy, Location.of(hook.store).folder))
    launch = Launch(terms=terms, words=command, folder=Path.cwd(), gate_files=files)
    agent = None
    if serves_gate:
        assert policy
        agent = SandboxedAgent(
            sandbox=terms,
            workspace=launch.workspace(),
            policy=policy.absolute(),
            store=location.setting,
            principal=principal or (hook.principal if hook else PRINCIPAL),
            facts=read_session_facts(session or (list(hook.facts) if hook else None)),
            conversation=conversation,
        )

    ending = _run(launch, agent, serves_api=api)
    if as_json:
        sys.stderr.write(json.dumps({"sandbox": terms.name, "terms": terms.in_full(), **ending._asdict()}) + "\n")
    else:
        for message in ending.messages:
            tell(message)
    raise typer.Exit(ending.status)


def _declared(*, policy: Path | None, setup: Path | None, name: str | None) -> "SandboxTerms":
    """Find the sandbox that a file names. With no file, or one that has no sandbox, give the default terms."""
    from rightful.sandbox.terms import SandboxTerms

    if policy and setup:
        raise BadInput("bad-options", "Give --policy or --setup, not both.")
    declared: Mapping[str, SandboxTerms] = {}
    if policy:
        from rightful.gate.policy import load_policy

        declared = load_policy(policy).sandboxes
    elif setup:
        from rightful.harness.declared import SetupFile
        from rightful.ledger.declarations.files import read_tree
        from rightful.ledger.declarations.trees import build

        declared = build(SetupFile, *read_tree(setup, SetupFile)).sandboxes

    if name is None:
        if len(declared) > 1:
            raise BadInput("bad-options", f"{policy or setup} has the sandboxes {', '.join(declared)}. Give --name.")
        return next(iter(declared.values()), SandboxTerms(name=_UNNAMED))
    if not (policy or setup):
        raise BadInput("bad-options", "--name chooses among a file's sandboxes. Give --policy or --setup too.")
    if name not in declared:
        raise BadInput("bad-options", f"{policy or setup} has no sandbox {name!r}.{suggest(name, declared)}")
    return declared[name]


def _with_options(declared: "SandboxTerms", options: Mapping[str, Any]) -> "SandboxTerms":
    """Read the options as the keys that they are named after. A list adds to the file's, and any other replaces it."""
    from dataclasses import replace

    from rightful.ledger.declarations.scalars import text_of
    from rightful.ledger.declarations.table import Source
    from rightful.ledger.declarations.trees import build, tree_of

    def as_written(value: object) -> str:
        return text_of(value.absolute() if isinstance(value, Path) else value)

    given = {key: value for key, value in options.items() if value is not None}
    terms = declared
    if given:
        tree = tree_of(declared)
        for key, value in given.items():
            if isinstance(value, list):
                tree[key] = [*tree.get(key, ()), *map(as_written, value)]
            else:
                tree[key] = as_written(value)
        terms = replace(build(type(declared), tree, Source("The options", {})), name=declared.name)
    terms.check()
    return terms


def _installed_hook(project: Path) -> "HookCommand | None":
    from rightful.core.client_files import CLIENTS

    # Reading settings takes a while, and most folders have none.
    if not any(next((project / client.folder).glob("*.json"), None) for client in CLIENTS):
        return None
    from rightful.integrations.coding_agents.installation import installed_command

    return installed_command(project)


def _run(launch: "Launch", agent: "SandboxedAgent | None", *, serves_api: bool) -> "Ending":
    from rightful.core.tracing import exporting_spans
    from rightful.integrations.sandboxed_gate.server import serving_hook
    from rightful.sandbox.runner import Sandbox

    if agent is None:
        return Sandbox(launch).run_in_foreground()
    with exporting_spans(tell), ExitStack() as stack:
        # A socket's path must be short, and no other sandbox has this machine's /tmp.
        sockets = Path(stack.enter_context(TemporaryDirectory(prefix="rightful-", dir="/tmp")))
        box = Sandbox(launch._replace(sockets=sockets))
        stack.enter_context(serving_hook(agent, sockets, replaced_file=box.replaced_file))
        if serves_api:
            try:
                from rightful.web.sandboxed import serving_api
            except ModuleNotFoundError as error:
                raise missing_extra(f"--api needs {error.name}", "web") from None
            stack.enter_context(serving_api(agent, sockets))
        return box.run_in_foreground()
