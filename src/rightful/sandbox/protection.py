"""What stays out of a sandbox's reach, whatever its terms say.

Stores, keys and the policy can be neither read nor written. Rightful's code, and the settings and instructions of
coding agents and of git, can be read where the terms allow, and not written.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from rightful.core.client_files import (
    CLIENTS,
    INSTRUCTIONS_ANYWHERE,
    PROJECT_INSTRUCTIONS,
    STEERING_NAMES,
    ClientFiles,
    configured_folder,
)
from rightful.core.errors import BadInput
from rightful.core.resources import DEFAULT_STORE
from rightful.ledger.keys.keyring import keys_home
from rightful.sandbox import git, programs
from rightful.sandbox.launch import GateFiles, Launch, path_from
from rightful.sandbox.mounts import Kind, Mounts, exists, route_of
from rightful.sandbox.steering import PACKAGE_FOLDERS, Survey, fingerprint, listings, steering_files

_CLIENTS_STATE = ".claude.json"
"""Claude Code writes this all the time, and does not work if it cannot."""
_MATCHED_BY = {
    "settings*.json": ("settings.json", "settings.local.json"),
    "*config.toml": ("config.toml", "managed_config.toml"),
}
"""For each pattern among the clients' settings, the files that they read without being told to."""


def protect(mounts: Mounts, launch: Launch, *, workspace: Path) -> Survey:
    """Add the mounts that keep what is protected from a command, and give what must be checked once it has ended.

    Raises:
        BadInput: The workspace is inside something that must be hidden, or the command could replace a link to it.
    """
    guard = _Guard(mounts, workspace)
    for folder in programs.installation_of_rightful():
        guard.fix_if_present(folder)
    for client in CLIENTS:
        guard.fix(workspace / client.folder, is_folder=True)
        # Any of these may be a link to a place that can be written.
        for file in _settings_in(workspace / client.folder, client):
            guard.fix_if_present(file)
        for spelt in filter(None, (f"{Path.home()}/{client.folder}", configured_folder(client))):
            _protect_users_folder(guard, Path(spelt).absolute(), client, has_hook=launch.sockets is not None)

    # A store that is planted in the workspace would be taken for the project's.
    if mounts.kind_at(workspace) is Kind.WRITE or exists(workspace / DEFAULT_STORE):
        guard.hide(workspace / DEFAULT_STORE, is_folder=True)
    for folder in _secret_folders(launch.gate_files):
        guard.hide(folder, is_folder=True)
    for file in filter(exists, _secret_files(launch.gate_files)):
        guard.hide(file, is_folder=False)
    for path in filter(exists, launch.gate_files.others):
        guard.hide(path, is_folder=path.is_dir())
    if launch.allows_unix_sockets:
        for socket in (*_sockets_of_this_machine(), *_sockets_in(workspace, mounts)):
            if mounts.shows(socket):
                mounts.kinds[socket] = Kind.BLOCKED
    return _protect_steering_files(guard, launch, workspace)


class _Guard:
    """Adds protecting mounts to a table."""

    def __init__(self, mounts: Mounts, workspace: Path) -> None:
        self.mounts = mounts
        self._workspace = workspace

    def hide(self, path: Path, *, is_folder: bool) -> None:
        """Keep a path from being read or written, even if it is made later."""
        real = self._real(path)
        if self._workspace.is_relative_to(real):
            raise BadInput("bad-workspace", f"The workspace is in {path}, which is the gate's. Choose another.")
        for inside in [mounted for mounted in self.mounts.kinds if real in mounted.parents]:
            del self.mounts.kinds[inside]
        if self.mounts.shows(real):
            self._cover(real, Kind.EMPTY if is_folder else Kind.BLOCKED, is_folder=is_folder)

    def fix(self, path: Path, *, is_folder: bool) -> None:
        """Keep a path from being written, or made."""
        real = self._real(path)
        if self.mounts.kind_at(real) is Kind.WRITE:
            self._cover(real, Kind.READ, is_folder=is_folder)

    def fix_if_present(self, path: Path) -> None:
        """Keep what a path leads to from being written. A workspace that is all of it was meant to be."""
        real = route_of(path).real
        if self.mounts.kind_at(real) is Kind.WRITE and exists(real) and real != self._workspace:
            self._cover(real, Kind.READ, is_folder=real.is_dir())

    def _real(self, path: Path) -> Path:
        route = route_of(path)
        for link in route.links:
            # Nothing can be mounted on a link itself.
            if self.mounts.kind_at(link) is Kind.WRITE:
                problem = f"{path} cannot be protected, since the sandbox could replace the link {link}."
                raise BadInput("bad-sandbox", f"{problem} Put what it leads to in its place, or allow no writes there.")
        return route.real

    def _cover(self, real: Path, kind: Kind, *, is_folder: bool) -> None:
        if not exists(real) and not _can_be_made(real):
            return
        # One that exists may be another sandbox's placeholder.
        self.mounts.placeholders[real] = is_folder
        self.mounts.kinds[real] = kind
        self.mounts.guarded.append(real)


def _can_be_made(real: Path) -> bool:
    """Say whether this user, and so the sandbox, could make a path. An owner can change a folder's mode."""
    nearest = next(filter(exists, real.parents))
    return os.access(nearest, os.W_OK) or nearest.stat().st_uid == os.getuid()


def _protect_steering_files(guard: _Guard, launch: Launch, workspace: Path) -> Survey:
    """Protect what git and coding agents obey in the workspace, but for what `also-writes` names of it."""
    mounts = guard.mounts
    given = [spelt for spelt in launch.terms.also_writes if STEERING_NAMES.intersection(Path(spelt).parts)]
    exempt = {path_from(workspace, spelt) for spelt in given}
    for name in INSTRUCTIONS_ANYWHERE:
        path = workspace / name
        if name in PROJECT_INSTRUCTIONS and not (path.is_file() or path.is_symlink()):
            # Git does not see an empty folder, and so commits no placeholder.
            guard.fix(path, is_folder=True)
        elif path not in exempt:
            guard.fix_if_present(path)

    def skipped() -> list[str]:
        return [str(path) for path, kind in mounts.kinds.items() if kind is not Kind.WRITE or path in exempt]

    roots = [
        str(path)
        for path in mounts.of_kind(Kind.WRITE)
        if path == workspace or (workspace in path.parents and mounts.kind_at(path.parent) is not Kind.WRITE)
        if path not in exempt
    ]
    found = list(steering_files(roots, set(skipped())))
    for path in found:
        if PACKAGE_FOLDERS.isdisjoint(path.relative_to(workspace).parts):
            for protected in (path, *git.named_by(path)):
                guard.fix_if_present(protected)
    fingerprints = {str(path): fingerprint(path) for path in found if mounts.kind_at(path) is Kind.WRITE}
    return Survey(roots=roots, skipped=skipped(), fingerprints=fingerprints)


def _protect_users_folder(guard: _Guard, folder: Path, client: ClientFiles, *, has_hook: bool) -> None:
    """Protect a client's folder of the user's. It keeps its login and its sessions there, so the rest is left open."""
    mounts = guard.mounts
    real = route_of(folder).real
    if not exists(real) and mounts.shows(real):
        guard.fix(folder, is_folder=True)
        return
    for file in _settings_in(folder, client):
        guard.fix(file, is_folder=False)
        # A client would take up settings in its scratch home too, and they could turn the hook off.
        if has_hook and mounts.kind_at(real / file.name) is Kind.SCRATCH:
            mounts.kinds[real / file.name] = Kind.BLANK
    for name in client.instructions:
        if name != _CLIENTS_STATE:
            guard.fix_if_present(folder / name)


def _settings_in(folder: Path, client: ClientFiles) -> Iterator[Path]:
    """Yield the files of a client's settings in a folder, whether or not they exist."""
    for pattern in client.settings:
        yield from (folder / name for name in _MATCHED_BY.get(pattern, (pattern,)))
        yield from folder.glob(pattern)


def _secret_folders(files: GateFiles) -> Iterator[Path]:
    yield files.store
    # The stores that `gate install` makes, of every project.
    yield user_data_path("rightful", appauthor=False)
    yield Path.home() / ".config/rightful"
    if keys := keys_home():
        yield keys.parent
        # It may be a link that leads out of that.
        if keys.is_symlink():
            yield keys


def _secret_files(files: GateFiles) -> Iterator[Path]:
    if files.policy:
        yield files.policy
    # It may open a store in PostgreSQL.
    yield Path(os.environ.get("PGPASSFILE") or Path.home() / ".pgpass").absolute()


def _sockets_in(workspace: Path, mounts: Mounts) -> Iterator[Path]:
    """Find the workspace's sockets. The kernel lists none that a container bound, and no folder for a relative name."""
    if not mounts.shows(workspace):
        return
    for _, entries in listings([str(workspace)], skipped={"/proc", "/sys"}):
        for entry in entries.values():
            if not (entry.is_symlink() or entry.is_file() or entry.is_dir()) and Path(entry).is_socket():
                yield Path(entry)


def _sockets_of_this_machine() -> set[Path]:
    """List the Unix sockets that are bound now. A mount that cannot be written does not stop a connection."""
    sockets = set()
    for line in Path("/proc/net/unix").read_bytes().splitlines():
        _, has_path, rest = line.partition(b" /")
        with suppress(OSError):
            path = Path("/", os.fsdecode(rest))
            if has_path and path.is_socket():
                sockets.add(path.resolve())
    return sockets
