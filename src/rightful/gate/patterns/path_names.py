"""Paths as lists of names, and the one spelling in which they are compared and stored.

That spelling has forward slashes on every system: `/home/ann/a`, `C:/Users/ann/a`, `//server/share/a`.
"""

import re
from collections.abc import Callable, Sequence

ANY_FOLDERS = "**"

_UNC_DEVICE = re.compile(r"^(//[?.]|/\?\?)/UNC/", re.IGNORECASE)
_DEVICE = re.compile(r"^(//[?.]|/\?\?)/(?=[A-Za-z]:)")
_OTHER_NAME_OF_DRIVE = re.compile(r"^(?:(?:/cygdrive)?/([a-z])|//(?:localhost|127\.0\.0\.1)/([a-z])\$)(?:/|$)", re.I)
_DRIVE = re.compile(r"[A-Za-z]:")


def from_windows(path: str) -> str:
    """Respell a Windows path, or a pattern, so that the many names of one file become one."""
    path = path.replace("\\", "/")
    path = _UNC_DEVICE.sub("//", path)
    path = _DEVICE.sub("", path)
    path = _OTHER_NAME_OF_DRIVE.sub(lambda match: f"{match[1] or match[2]}:/", path)
    drive = path[:2].upper() if _DRIVE.match(path) else ""
    names = [_as_windows_opens(name) for name in path[len(drive) :].split("/")]
    return drive + "/".join(names)


def _as_windows_opens(name: str) -> str:
    """Drop what Windows ignores in a name: a stream such as `::$DATA`, and dots and spaces at the end."""
    if not name:
        return name
    name = name.partition(":")[0]
    if name.rstrip(" ") == "..":
        return ".."
    return name.rstrip(". ") or "."


def names_of(path: str) -> list[str]:
    """Split a path into its names."""
    return [name for name in path.split("/") if name not in ("", ".")]


def joined(folder: str, *names: str) -> str:
    """Give the path of something under a folder."""
    if not names:
        return folder
    return "/".join([folder.rstrip("/"), *names])


def names_under(folder: str, path: str) -> list[str] | None:
    """Give the names that lead from a folder to a path, or None if the path is neither the folder nor in it."""
    prefix = folder.rstrip("/") + "/"
    if not f"{path}/".startswith(prefix):
        return None
    return names_of(path[len(prefix) :])


def is_within(path: str, folder: str) -> bool:
    """Say whether a path is a folder or lies under it. Letter case is ignored, as some file systems ignore it."""
    return f"{path}/".casefold().startswith(folder.rstrip("/").casefold() + "/")


def names_match(names: Sequence[str], patterns: Sequence[str], is_like: Callable[[str, str], bool]) -> bool:
    """Say whether each name is like the pattern in its place. The pattern `**` takes any number of names."""
    # How many of the names the patterns so far may have taken.
    reached = {0}
    for pattern in patterns:
        if not reached:
            return False
        if pattern == ANY_FOLDERS:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {taken + 1 for taken in reached if taken < len(names) and is_like(names[taken], pattern)}
    return len(names) in reached
