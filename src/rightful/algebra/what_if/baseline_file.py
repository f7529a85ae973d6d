"""The format of a baseline.

It is JSON Lines: a header, the steps, the actions, and a seal, which is the SHA-256 of all the lines before it. Nothing
in a file is run until its seal has been checked.

In format 2, a table and its decisions stand in place of the actions. A file with no table keeps format 1.
"""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from datetime import datetime
from hashlib import sha256
from typing import Any, BinaryIO

from rightful.algebra.what_if.actions import ComparedAction
from rightful.algebra.what_if.comparison import Recording
from rightful.algebra.what_if.decisions.layout import Layout
from rightful.algebra.what_if.decisions.table import DecisionTable, TableDecision
from rightful.algebra.what_if.steps import Step
from rightful.core.errors import BadInput
from rightful.ledger.command import canonical
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of

ACTIONS_FORMAT = 1
DECISIONS_FORMAT = 2
_FORMAT_KEY = "rightful-baseline"
_MAX_HEADER_BYTES = 2**20


class BaselineWriter:
    """Writes the lines of one baseline. Call its methods in the order in which they stand here."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._digest = sha256()

    def write_header(self, purposes: list[str], last_position: int, *, has_table: bool) -> None:
        """Write which format, release and purposes the file has, and how many entries its store had."""
        from importlib.metadata import version  # It is slow to import.

        file_format = DECISIONS_FORMAT if has_table else ACTIONS_FORMAT
        self._write(
            {_FORMAT_KEY: file_format, "release": version("rightful"), "purposes": purposes, "entries": last_position}
        )

    def write_step(self, step: Step) -> None:
        """Write the history's next step."""
        self._write(step)

    def write_action(self, action: ComparedAction) -> None:
        """Write the next action."""
        self._write(asdict(action) | {"time": action.time.isoformat()})

    def write_table(self, table: DecisionTable) -> None:
        """Write a table's layout and its decisions, in place of any actions."""
        self._write({"table": table.file, "layout": tree_of(table.layout), "left-out": table.left_out})
        for decision in table.decisions:
            self._write({"decision": asdict(decision) | {"time": decision.time.isoformat()}})

    def seal(self) -> str:
        """Write the last line, and return the digest that it holds."""
        digest = self._digest.hexdigest()
        self._stream.write(_seal_line(digest))
        return digest

    def _write(self, value: Mapping[str, object]) -> None:
        line = canonical(value).encode() + b"\n"
        self._digest.update(line)
        self._stream.write(line)


def _seal_line(digest: str) -> bytes:
    return canonical({"sha256": digest}).encode() + b"\n"


def read_baseline(stream: BinaryIO, file: str) -> Recording:
    """Check that a baseline is as it was saved, and read it. Its steps can be read while the stream stays open."""
    if not stream.seekable():
        raise BadInput("unreadable-file", f"{file} is a pipe. A baseline is read twice, so name a file.", file=file)
    header = _read_header(stream, file)
    _check_seal(stream, file)
    actions = []
    for values in _lines_with_key(stream, "action"):
        values["time"] = datetime.fromisoformat(values["time"])
        actions.append(ComparedAction(**values))
    return Recording(
        read_steps=lambda: _lines_with_key(stream, "step"), actions=actions, last_position=header["entries"]
    )


def read_frozen_table(stream: BinaryIO, file: str) -> DecisionTable | None:
    """Read the table of a baseline that `read_baseline` has checked, if it has one."""
    stream.seek(0)
    if _read_header(stream, file)[_FORMAT_KEY] != DECISIONS_FORMAT:
        return None
    heading = next(_lines_with_key(stream, "table"))
    decisions = []
    for line in _lines_with_key(stream, "decision"):
        values = line["decision"]
        values["time"] = datetime.fromisoformat(values["time"])
        decisions.append(TableDecision(**values))
    layout = build(Layout, heading["layout"], Source(file, {}))
    return DecisionTable(file=heading["table"], layout=layout, decisions=decisions, left_out=heading["left-out"])


def _read_header(stream: BinaryIO, file: str) -> dict[str, Any]:
    try:
        header: dict[str, Any] = json.loads(stream.readline(_MAX_HEADER_BYTES))
        file_format = header[_FORMAT_KEY]
    except (ValueError, LookupError, TypeError, RecursionError):
        message = f"{file} is not a baseline. Make one with `rightful baseline save`."
        raise BadInput("not-a-baseline", message, file=file) from None
    if file_format not in (ACTIONS_FORMAT, DECISIONS_FORMAT):
        message = f"{file} has format {file_format!r:.20}; this release reads formats 1 and 2. Upgrade Rightful."
        raise BadInput("newer-format", message, file=file)
    return header


def _check_seal(stream: BinaryIO, file: str) -> None:
    digest = sha256()
    # The digest runs one line behind, so it covers all but the last.
    last_line = b""
    for line in _lines(stream):
        digest.update(last_line)
        last_line = line + b"\n"
    if last_line != _seal_line(digest.hexdigest()):
        message = f"{file} was edited or cut short after it was saved: its digest does not match. Restore it."
        raise BadInput("edited-baseline", message, file=file)


def _lines_with_key(stream: BinaryIO, key: str) -> Iterator[Any]:
    """Parse the file from its start, and yield the objects that have a key."""
    for line in _lines(stream):
        values = json.loads(line)
        if key in values:
            yield values


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Read from the start, less what editors and version control add: a byte-order mark, line ends and empty lines."""
    stream.seek(0)
    for line in stream:
        bare = line.removeprefix(BOM_UTF8).rstrip(b"\r\n")
        if bare:
            yield bare
