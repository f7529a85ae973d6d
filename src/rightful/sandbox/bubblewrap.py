"""Finding bubblewrap, and writing its options. All that is used is in 0.5, but for one option that 0.8 added."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache

from rightful.core.errors import StorageFailure
from rightful.core.resources import SANDBOX_FOLDER
from rightful.sandbox.launch import Launch
from rightful.sandbox.layout import Layout
from rightful.sandbox.mounts import ROOT, Kind, Mounts
from rightful.sandbox.programs import SYSTEM_PATH

_INSTALL = "Install it, as by `apt install bubblewrap util-linux` or `dnf install bubblewrap util-linux`."
_ALLOW_NAMESPACES = (
    "Let it make user namespaces: on Ubuntu, by an AppArmor profile for bwrap that has `userns`; elsewhere, by the"
    " sysctl user.max_user_namespaces; in a container, by a seccomp profile that allows them."
)
_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_NO_NESTING = "--disable-userns"


def system_program(name: str) -> str:
    """Find one of the programs that make a sandbox.

    Raises:
        StorageFailure: It is missing, or this is not Linux.
    """
    if sys.platform != "linux":
        raise StorageFailure("no-sandbox", "A sandbox needs Linux, with bubblewrap. Use a Linux machine, or WSL 2.")
    found = shutil.which(name, path=SYSTEM_PATH)
    if found is None:
        raise StorageFailure("no-sandbox", f"A sandbox needs {name}, which is missing, so nothing was run. {_INSTALL}")
    return found


def require_bubblewrap() -> None:
    """Refuse a machine on which no sandbox can be made.

    Raises:
        StorageFailure: bubblewrap is missing, or cannot make namespaces. The message has the fix.
    """
    _try_out(system_program("bwrap"))


@cache
def _try_out(bwrap: str) -> None:
    words = [bwrap, *_isolation(bwrap), "--ro-bind", "/", "/", "--proc", "/proc", system_program("true")]
    trial = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, env={})
    if trial.returncode != 0:
        problem = f"bubblewrap cannot make a sandbox here, so nothing was run ({trial.stderr.strip()})."
        raise StorageFailure("no-sandbox", f"{problem} {_ALLOW_NAMESPACES}")


@cache
def _isolation(bwrap: str) -> tuple[str, ...]:
    usage = subprocess.run([bwrap, "--help"], stdin=subprocess.DEVNULL, capture_output=True, text=True, env={})
    if _NO_NESTING in usage.stdout:
        return (*_ISOLATION, _NO_NESTING)
    return _ISOLATION


def options_for(launch: Launch, layout: Layout, *, descriptor_of: Callable[[bytes], int]) -> list[str]:
    """Write bubblewrap's options. `descriptor_of` gives a descriptor from which it can read some data."""
    # These need Linux, and the rest of this file says so where there is none.
    from rightful.sandbox.syscalls import syscall_filter

    options = list(_isolation(system_program("bwrap")))
    if launch.terms.network:
        options.append("--share-net")
    refused = syscall_filter(allows_unix_sockets=launch.terms.unix_sockets, has_gate=launch.sockets is not None)
    options += ["--seccomp", str(descriptor_of(refused))]

    mounts = layout.mounts
    for option in _mount_options(mounts, descriptor_of):
        options += option
    options += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm"]
    if launch.sockets:
        options += ["--ro-bind", str(launch.sockets), SANDBOX_FOLDER]
    else:
        options += ["--dir", SANDBOX_FOLDER]
    # Root could otherwise change the kernel's settings, even with no capabilities.
    for folder in ("/proc", "/dev", *mounts.of_kind(Kind.EMPTY)):
        options += ["--remount-ro", str(folder)]

    # Given to bubblewrap itself, a variable such as LD_PRELOAD would take effect outside.
    for name, value in launch.environment().items():
        options += ["--setenv", name, value]
    return [*options, "--chdir", str(layout.folder)]


def _mount_options(mounts: Mounts, descriptor_of: Callable[[bytes], int]) -> Iterator[list[str]]:
    from rightful.sandbox.placeholders import blank_settings

    # A folder sorts before what is in it.
    for path, kind in sorted(mounts.kinds.items()):
        match kind:
            case Kind.READ:
                yield ["--ro-bind", str(path), str(path)]
            case Kind.WRITE:
                yield ["--bind", str(path), str(path)]
            case Kind.SCRATCH | Kind.EMPTY if path != ROOT:
                yield ["--tmpfs", str(path)]
            case Kind.BLOCKED:
                # The mount allows no device to be opened.
                yield ["--ro-bind", os.devnull, str(path)]
            case Kind.BLANK:
                yield ["--ro-bind-data", str(descriptor_of(blank_settings(path))), str(path)]
    for path, content in mounts.files.items():
        yield ["--file", str(descriptor_of(content)), str(path)]
    for link in mounts.links():
        yield ["--symlink", str(link.readlink()), str(link)]
