"""A check: an observation that holds for some files as they were, each known by its path and its SHA-256."""

import re
from dataclasses import dataclass

from rightful.core.errors import BadInput
from rightful.memory import operations as ops
from rightful.memory.branches import Branch
from rightful.memory.transitions import event_properties

_LINE = re.compile(r"([0-9a-f]{64})  (.+)", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Check(ops.Event):
    """Each of `files` is a line as `sha256sum` writes it: the digest, two spaces and the path."""

    TYPE = "mem:Observation"
    files: tuple[str, ...]
    source: str | None = None


def digests(lines: tuple[str, ...]) -> dict[str, str]:
    """The digest of each path. A path stays inside the folder that it is relative to."""
    found: dict[str, str] = {}
    for line in lines:
        match = _LINE.fullmatch(line)
        if not match or "\0" in line or {"", ".."} & {*match[2].split("/")} or match[2] in found:
            message = f"{line[:200]!r} is not a SHA-256, two spaces and a relative path without `..`, given once."
            raise BadInput("bad-check", message)
        found[match[2]] = match[1]
    return found


def check(branch: Branch, operation: Check) -> None:
    if not digests(operation.files):
        raise BadInput("bad-check", "A check names at least one file.")
    more = {"mem:source": operation.source, "mem:fileDigest": operation.files}
    branch.add("mem:Observation", event_properties(branch, operation) | more, operation)
