"""What a sandbox allows, as a gate policy or a set-up file declares it. What is not stated is confined.

The gate imports this file with every policy, so it imports nothing else of this package.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeAlias, get_args

from rightful.ledger.declarations.scalars import as_stored
from rightful.ledger.declarations.table import Declaration, table

Reach: TypeAlias = Literal["none", "workspace", "anywhere"]

_NARROWEST_FIRST: tuple[Reach, ...] = get_args(Reach)
_AMOUNTS = ("time", "memory-mb", "processes")
_VARIABLE = r"(?!RIGHTFUL_)[A-Za-z_][A-Za-z0-9_]*"


@dataclass(frozen=True, kw_only=True)
class SandboxTerms(Declaration):
    """What a command may do in a sandbox.

    Attributes:
        network: Whether it has this machine's network, all of it.
        unix_sockets: Whether it may use Unix sockets, and so reach any service that binds one where it reads.
        reads: What it may read beside the system's programs: `none`, the `workspace`, or `anywhere`.
        writes: Where it may write beside its scratch folders: `none`, the `workspace`, or `anywhere`.
        limits: Whether `time`, `memory-mb` and `processes` bind.
        workspace: A folder, from that of this file. By default, the folder in which the command starts.
        also_reads: Other files and folders that it may read and not write, from the workspace.
        also_writes: Other files and folders that it may read and write, from the workspace.
        environment: The names of the environment variables that it is given, beside those of the locale and terminal.
        time: How long it may run.
        memory_mb: The megabytes that its processes and scratch folders may hold together.
        processes: How many processes and threads it may have at once.
    """

    TYPE = "sandbox"
    network: bool = False
    unix_sockets: bool = False
    reads: Reach = "workspace"
    writes: Reach = "none"
    limits: bool = True
    workspace: str | None = None
    also_reads: tuple[str, ...] = ()
    also_writes: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    time: timedelta = timedelta(hours=1)
    memory_mb: int = 4096
    processes: int = 1024

    def check(self) -> None:
        """Refuse terms that cannot be enforced as they are written.

        Raises:
            BadInput: They contradict each other, or a value is out of range.
        """
        if _NARROWEST_FIRST.index(self.writes) > _NARROWEST_FIRST.index(self.reads):
            raise self.error("writes", f"what can be written can be read. Give `reads: {self.writes}` too.")
        for key in _AMOUNTS:
            column = table(SandboxTerms)[key]
            amount = getattr(self, column.attribute)
            if amount <= column.default * 0:
                raise self.error(key, "it must be more than nothing.")
            if amount != column.default and not self.limits:
                raise self.error(key, "it binds only with `limits: true`. Remove one of the two.")
        if not all(re.fullmatch(_VARIABLE, name) for name in self.environment):
            problem = "give the names of variables, with no $ and no value. Rightful's own are never passed."
            raise self.error("environment", problem)
        paths = {"workspace": [self.workspace], "also-reads": self.also_reads, "also-writes": self.also_writes}
        for key, given in paths.items():
            if any(path == "" or not path.isprintable() for path in given if path is not None):
                raise self.error(key, "a path must be printable, and not empty.")

    def in_full(self) -> dict[str, Any]:
        """Give the terms as a record has them. Defaults are written out, since a later release may have others.

        Returns:
            A JSON object, with the keys of the file.
        """
        terms: dict[str, Any] = {}
        for key, column in table(SandboxTerms).items():
            value = getattr(self, column.attribute)
            if value is None or value == () or (key in _AMOUNTS and not self.limits):
                continue
            terms[key] = list(value) if column.many == "set" else as_stored(value)
        return terms


def terms_in_words(terms: Mapping[str, Any]) -> str:
    """Put what `SandboxTerms.in_full` gives on one line."""
    parts = ["network" if terms["network"] else "no network", f"reads {terms['reads']}", f"writes {terms['writes']}"]
    if terms.get("unix-sockets"):
        parts.append("Unix sockets")
    if "workspace" in terms:
        parts.append(f"workspace {terms['workspace']}")
    for key in ("also-reads", "also-writes", "environment"):
        if key in terms:
            parts.append(f"{key} {' '.join(terms[key])}")
    if terms["limits"]:
        parts.append(f"at most {terms['time']}, {terms['memory-mb']} MB and {terms['processes']} processes")
    else:
        parts.append("no limits")
    return ", ".join(parts)
