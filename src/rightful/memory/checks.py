"""Checks: observations that hold for some files as they were. Each file is known by its path and its SHA-256.

A path is relative, and stays inside the folder that it is relative to. Nothing here reads a file.
"""

import re
from dataclasses import dataclass

from rightful.core.errors import BadInput
from rightful.memory import operations, records
from rightful.memory.branches import Branch
from rightful.memory.events import event_fields

_LINE = re.compile(r"(?P<digest>[0-9a-f]{64})  (?P<path>.+)", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Check(operations.Event):
    """Records a check. Each of `files` is a line as `sha256sum` writes it: the digest, two spaces and the path."""

    TYPE = "mem:Observation"
    files: tuple[str, ...]
    source: str | None = None


def digests_by_path(lines: tuple[str, ...]) -> dict[str, str]:
    """Read the lines of a check.

    Raises:
        BadInput: A line is malformed, its path leads outside, or a path is given twice.
    """
    digests: dict[str, str] = {}
    for line in lines:
        match = _LINE.fullmatch(line)
        if match is None or not _stays_inside(match["path"]) or match["path"] in digests:
            message = f"{line[:200]!r} is not a SHA-256, two spaces and a relative path without `..`, given once."
            raise BadInput("bad-check", message)
        digests[match["path"]] = match["digest"]
    return digests


def _stays_inside(path: str) -> bool:
    # An absolute path starts with an empty part.
    parts = path.split("/")
    return "\0" not in path and "" not in parts and ".." not in parts


def record_check(branch: Branch, operation: Check) -> None:
    """Mint an observation that names its files."""
    if not digests_by_path(operation.files):
        raise BadInput("bad-check", "A check names at least one file.")
    observation = records.Observation(
        **branch.stamp(),
        **operations.identity_of(operation),
        **event_fields(branch, operation),
        source=operation.source,
        file_digest=operation.files,
    )
    branch.add(observation)
