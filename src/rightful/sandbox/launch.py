"""One command in one sandbox, with all that is needed to start it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rightful.core.errors import BadInput
from rightful.journal.location import Location
from rightful.sandbox.terms import SandboxTerms

_ALWAYS_PASSED = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "NO_COLOR", "TZ", "LANG", "LANGUAGE")


class GateFiles(NamedTuple):
    """The files of the gate that starts a sandbox. Each path is absolute."""

    store: Path
    """The store's folder, which need not exist."""
    policy: Path | None = None
    """The policy or set-up file that declares the sandbox."""
    others: Sequence[Path] = ()
    """The policy and the store of a hook that the project has."""

    @staticmethod
    def of(store: Location, policy: Path | None) -> "GateFiles":
        """Name the files of a store and a policy."""
        return GateFiles(store=store.folder.absolute(), policy=policy.absolute() if policy else None)


class Launch(NamedTuple):
    """A command, and the sandbox in which it is to run."""

    terms: SandboxTerms
    words: Sequence[str]
    folder: Path
    """Where it starts, if the sandbox has that folder."""
    gate_files: GateFiles
    variables: Mapping[str, str] = {}
    """Environment variables that were set for this command alone."""
    sockets: Path | None = None
    """The folder of the sockets on which the gate is served to it, if it is."""

    @property
    def allows_unix_sockets(self) -> bool:
        """Whether the command may make Unix sockets of any type. For the gate alone, it may make only one type."""
        return self.terms.unix_sockets or self.sockets is not None

    def workspace(self) -> Path:
        """Find the real folder that the terms call the workspace.

        Raises:
            BadInput: It is no folder, or nobody has named it and it holds the user's home.
        """
        if self.terms.workspace is None:
            workspace = self.folder.resolve()
            if self.terms.reads == "workspace" and Path.home().resolve().is_relative_to(workspace):
                problem = f"The workspace would be {workspace}, which holds your whole home folder."
                raise BadInput("bad-workspace", f"{problem} Start in a project's folder, or name the `workspace`.")
        else:
            policy = self.gate_files.policy
            start = policy.parent if policy else self.folder
            workspace = path_from(start, self.terms.workspace).resolve()
        if not workspace.is_dir():
            raise BadInput("bad-workspace", f"The sandbox's workspace, {workspace}, is no folder. Make it.")
        return workspace

    def environment(self) -> dict[str, str]:
        """Give the command's whole environment: the locale, the terminal, and what was named for it."""
        names = (*_ALWAYS_PASSED, *self.terms.environment)
        passed = {name: value for name, value in os.environ.items() if name in names or name.startswith("LC_")}
        return {"PATH": os.defpath, "HOME": str(Path.home()), **passed, **self.variables}


def path_from(start: Path, spelt: str) -> Path:
    """Make a path of a declaration absolute. Its links are not followed."""
    return start / os.path.expanduser(spelt)  # noqa: PTH111 (pathlib raises on an unknown ~user)
