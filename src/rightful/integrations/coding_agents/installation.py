"""Installing the hook in a project, and taking it out again.

The settings are written last, so an installation that fails leaves the client as it was.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rightful.core.assignments import as_assignment, read_assignments
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate.clauses.patterns import may_ever_run
from rightful.gate.conversations import require_declared_facts
from rightful.gate.delegation.policies import for_principal, unenforceable_term
from rightful.gate.policy import Policy, load_policy
from rightful.gate.service import open_gate
from rightful.integrations.coding_agents.clients import CLIENTS, client_named
from rightful.integrations.coding_agents.clients.client import Client
from rightful.integrations.coding_agents.command import HookCommand, read_command
from rightful.integrations.coding_agents.process import MAX_DEADLINE
from rightful.integrations.coding_agents.settings import NO_PASSWORD, SettingsFile, hook_settings
from rightful.integrations.coding_agents.stores import default_store, store_of
from rightful.integrations.people import store_option
from rightful.journal.location import Location
from rightful.ledger import signing
from rightful.ledger.session import Session, user
from rightful.provenance.approvals.service import Approvals

STARTER_POLICY = Path(__file__).with_name("starter.yaml")
POLICY_FILE = "gate.yaml"


@dataclass(frozen=True)
class HookInstallation:
    """What `install_hook` or `uninstall_hook` did.

    Attributes:
        client: `claude-code`, `codex` or `gemini`.
        settings: The client's settings file.
        changed: Whether that file was changed.
        policy: The hook's policy file. After `uninstall_hook` it is None if no hook named one.
        store: The hook's store, without any password, or None in the same case.
        done: What was done, in sentences.
        warnings: What may keep the client or the hook from working.
        next_steps: What the person should do now.
    """

    client: str
    settings: Path
    changed: bool
    policy: Path | None
    store: str | None
    done: list[str]
    warnings: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)


def install_hook(
    client: str,
    project: File = ".",
    *,
    policy: File | None = None,
    store: File | None = None,
    principal: str | None = None,
    session: Mapping[str, Any] | None = None,
    deadline: int | None = None,
) -> HookInstallation:
    """Have a coding agent put each of its tool calls in a project to the gate.

    This writes a store, a starter policy unless the file exists, and the client's settings. It enrols the user as an
    operator, unless the store knows them. What is not given stays as any hook that the project has already has it.

    Args:
        client: `claude-code`, `codex` or `gemini`.
        project: The project's folder.
        policy: The policy's file. By default, `gate.yaml` in the project.
        store: The store. By default `RIGHTFUL_STORE`, or else a folder of the project's own among the user's data.
        principal: The agent's name in the records. By default, `agent`.
        session: The session facts, by name: all that the policy lists under `session`.
        deadline: The seconds after which the hook blocks the call. By default, 20.

    Returns:
        What was done, and what to do next.

    Raises:
        BadInput: The client is unknown, or the policy or the settings are wrong or cannot be written.
        StorageFailure: The store cannot be made or written.
    """
    agent = client_named(client)
    root = _project_folder(project)
    settings = SettingsFile(root / agent.settings_file)
    earlier = installed_command(root, settings) or HookCommand(root / POLICY_FILE)
    if deadline is not None and not 1 <= deadline <= MAX_DEADLINE:
        raise BadInput("bad-option", f"The deadline is 1 to {MAX_DEADLINE} seconds.")
    facts = read_assignments(earlier.facts, option="--session") if session is None else session
    location = Location.of(store or earlier.store or os.environ.get("RIGHTFUL_STORE") or store_of(root))
    command = HookCommand(
        policy=Path(policy or earlier.policy).absolute(),
        store=location.public_setting,
        root=root,
        principal=principal or earlier.principal,
        deadline=deadline or earlier.deadline,
        facts=tuple(as_assignment(name, value) for name, value in facts.items()),
    )
    unread = dict.fromkeys(line for line in settings.commands() if read_command(line) is None)
    # Settings that are wrong are found before anything is written.
    settings.merge(hook_settings(agent, command))

    done = [_write_starter_policy(command.policy)]
    loaded = for_principal(load_policy(command.policy), command.principal)
    require_declared_facts(facts, loaded)
    for delegate in loaded.agent.delegates:
        if problem := unenforceable_term(loaded, principal=command.principal, subagent_type=delegate):
            raise BadInput("bad-delegation", problem)
    done += _prepare_store(location, command)
    changed = settings.save()
    done.append(f"Put the hook into {settings.path}." if changed else f"The hook is in {settings.path} already.")
    warnings = _warnings(agent, loaded, settings=settings, location=location, root=root)
    warnings += [f"Replaced this hook. To keep its policy and store, give them as options: {line}" for line in unread]
    return HookInstallation(
        client=agent.name,
        settings=settings.path,
        changed=changed,
        policy=command.policy,
        store=location.public_setting,
        done=done,
        warnings=warnings,
        next_steps=_next_steps(agent, location, root),
    )


def uninstall_hook(client: str, project: File = ".") -> HookInstallation:
    """Take the hook out of a coding agent's settings in a project. The policy and the store stay.

    Args:
        client: `claude-code`, `codex` or `gemini`.
        project: The project's folder.

    Returns:
        What was done.

    Raises:
        BadInput: The client is unknown, or its settings are wrong or cannot be written.
    """
    agent = client_named(client)
    root = _project_folder(project)
    settings = SettingsFile(root / agent.settings_file)
    changed = bool(settings.commands())
    command = _command_in(settings)
    done = [f"{settings.path} has no hook of Rightful's."]
    if changed:
        settings.remove_hook()
        settings.save()
        # The client's folder goes only if it is empty.
        with suppress(OSError):
            settings.path.parent.rmdir()
        done = [f"Took the hook out of {settings.path}."]
    if command:
        done.append(f"Kept the policy {command.policy}, and all that was recorded in {command.store}.")
    return HookInstallation(
        client=agent.name,
        settings=settings.path,
        changed=changed,
        policy=command.policy if command else None,
        store=command.store if command else None,
        done=done,
        warnings=[f"{file} still starts the hook. Remove it there." for file in _hooks_elsewhere(agent, root)],
        next_steps=[f"Restart {agent.title}."] if changed else [],
    )


def _project_folder(project: File) -> Path:
    folder = Path(project).resolve()
    if not folder.is_dir():
        raise BadInput("no-project", f"{folder} is not a folder. Give the project's own.")
    return folder


def _command_in(settings: SettingsFile) -> HookCommand | None:
    """Read the command of the hook that a file has, if it has one that can be read."""
    commands = (read_command(line) for line in settings.commands())
    return next((command for command in commands if command), None)


def installed_command(root: Path, *first: SettingsFile) -> HookCommand | None:
    """Find how a project runs the hook so far: in the settings that are given, or else in any client's.

    A new store would know of no used key and no spent limit. But settings that were copied from another project, or
    from another machine, are not this project's.
    """
    names = [name for other in CLIENTS.values() for name in (other.settings_file, *other.other_settings_files)]
    for file in [*first, *_readable_settings(root, names)]:
        command = _command_in(file)
        if command and (command.root is None or command.root.resolve() == root):
            return command
    return None


def _readable_settings(root: Path, names: Iterable[str]) -> list[SettingsFile]:
    """Read some settings that are only looked at. One that is wrong is no reason to refuse an installation."""
    files = []
    for name in names:
        with suppress(BadInput):
            files.append(SettingsFile(root / name))
    return files


def _hooks_elsewhere(client: Client, root: Path) -> list[Path]:
    """List the other settings of a client that start the hook."""
    return [file.path for file in _readable_settings(root, client.other_settings_files) if file.commands()]


def _write_starter_policy(file: Path) -> str:
    """Write the starter policy, unless the file exists. Say what was done."""
    if os.path.lexists(file):
        return f"Kept the policy {file}."
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(STARTER_POLICY.read_bytes())
    except OSError as error:
        raise BadInput("unwritable-file", f"Cannot write {file}: {error.strerror}.", file=str(file)) from None
    return f"Wrote the starter policy {file}."


def _prepare_store(location: Location, command: HookCommand) -> list[str]:
    """Make the store if there is none, and write the policy and the user's enrolment to it. Say what was done."""
    done = [f"The gate records in {location.name}."]
    with Session(location.setting) as session:
        open_gate(session, command.policy, principal=command.principal, conversation=None, create=True)
        name = user(None)
        # Somebody whose roles were changed or taken away must not get them back by this.
        if signing.enrolment_of(session.view(), name) is None:
            key = Approvals(session).enrol(name)
            done.append(f"Enrolled {name}, who may approve the calls that wait. Their key is {key}.")
    return done


def _warnings(client: Client, policy: Policy, *, settings: SettingsFile, location: Location, root: Path) -> list[str]:
    warnings = []
    denied = [tool for tool in client.essential_tools if not _may_run(policy, tool)]
    if denied:
        warnings.append(
            f"The policy denies {', '.join(denied)}, which {client.title} needs."
            " Name them in it, or install again with the --policy of a new file, which gets the starter policy."
        )
    if settings.turns_hooks_off:
        warnings.append(f"{settings.path} turns the hook off, so nothing is guarded. Remove that setting.")
    for file in _hooks_elsewhere(client, root):
        warnings.append(f"{file} starts the hook too, which would deny each call as a repeat. Remove it there.")
    if location.public_setting != location.setting:
        warnings.append(NO_PASSWORD)
    if not location.url and location.folder.resolve().is_relative_to(root):
        warnings.append("The store is inside the project, where the agent's searches reach it. Give another --store.")
    return warnings


def _may_run(policy: Policy, tool: str) -> bool:
    rule = policy.rule_for(tool)
    return policy.shadow or (rule is not None and may_ever_run(rule))


def _next_steps(client: Client, location: Location, root: Path) -> list[str]:
    option = ""
    if Location.of(default_store(root)) != location:
        option = f" {store_option(location.public_setting)}"
    return [
        client.before_use,
        f"Do not commit the hook in {client.settings_file}: it has paths of this machine.",
        f"In the project, see what waits for you: rightful approvals list{option}",
        f"See why the last call was allowed or stopped: rightful why{option}",
    ]
