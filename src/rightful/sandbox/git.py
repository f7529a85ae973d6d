"""What a sandbox must know of git: which files make it run programs, and what it needs in order to commit."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from rightful.sandbox.programs import SYSTEM_PATH

FOLDER = ".git"
STEERING = frozenset({"config", "config.worktree", "commondir", "hooks"})
"""In a repository's own folder, what names programs to run, or another folder whose settings do."""

_MAX_CONFIG_BYTES = 1 << 16
_PLAIN_LINE = re.compile(
    rb'\[(core|user|extensions|(remote|branch) "[\w./-]+")\]'
    rb"|\t(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|objectformat|refstorage"
    rb"|name|email|url|fetch|remote|merge) = (?!.*::)[^\\\r\0]*"
    rb"|"
)
"""A line such as `git init` and `git clone` write. A URL with `::` names a program."""
_NAMED_PATH = re.compile(r'^\s*(hookspath|path)\s*=\s*"?([^"\n#;\0]+)', re.IGNORECASE | re.MULTILINE)


def is_repository(folder: str, names: Collection[str]) -> bool:
    """Say whether git could take a folder with some entries for a repository's own, as a bare one is."""
    return folder.endswith(f"/{FOLDER}") or ("HEAD" in names and ("objects" in names or "commondir" in names))


def runs_nothing(path: Path) -> bool:
    """Say whether a path is a repository's `config` or `hooks`, and has no more than a new repository's has."""
    with suppress(OSError):
        if path.is_symlink():
            return False
        if path.name == "hooks":
            return all(hook.suffix == ".sample" for hook in path.iterdir())
        if path.name == "config" and path.is_file() and path.stat().st_size <= _MAX_CONFIG_BYTES:
            lines = read_at_most(path, _MAX_CONFIG_BYTES).split(b"\n")
            return all(_PLAIN_LINE.fullmatch(line) for line in lines)
    return False


def read_at_most(path: Path, size: int) -> bytes:
    """Read the start of a file without waiting, since a running command could put a named pipe in its place."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def named_by(path: Path) -> Iterator[Path]:
    """Yield what a repository's `hooks` links to, or the folder of hooks and the files that its `config` names."""
    with suppress(OSError):
        if path.name == "hooks":
            yield from filter(Path.is_symlink, path.iterdir())
        elif path.name == "config" and path.is_file():
            for key, value in _NAMED_PATH.findall(os.fsdecode(path.read_bytes())):
                start = path.parent if key.lower() == "path" else path.parent.parent
                named = start / os.path.expanduser(value.strip())  # noqa: PTH111 (pathlib raises on an unknown ~user)
                # Husky's hooks are in `.husky/_`, and run the scripts beside that.
                yield named.parent if named.name == "_" else named


def home_files(workspace: Path, *, hidden: Iterable[Path]) -> dict[str, bytes]:
    """Write what git needs in a scratch home: who the user is, and to pass over the files that it could not read.

    The user's other settings may hold tokens, and stay outside.
    """
    program = shutil.which("git", path=SYSTEM_PATH)
    if program is None:
        return {}
    words = [program, "config", "--global", "--includes", "--null", "--get-regexp", r"^user\.(name|email)$"]
    found = subprocess.run(words, cwd=workspace, stdin=subprocess.DEVNULL, capture_output=True)
    identity = b""
    for setting in filter(None, found.stdout.split(b"\0")):
        key, _, value = setting.removeprefix(b"user.").partition(b"\n")
        identity += b'[user]\n\t%s = "%s"\n' % (key, re.sub(rb'["\\\n]', rb"\\\g<0>", value))
    ignored = "".join(f"/{path.relative_to(workspace)}\n" for path in hidden if path.is_relative_to(workspace))
    files = {".gitconfig": identity, ".config/git/ignore": os.fsencode(ignored)}
    return {name: content for name, content in files.items() if content}
