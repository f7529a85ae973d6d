"""Reading a purpose from its file. What this returns has been checked, and can run."""

import json
import os
from typing import Any

from rightful.algebra.purposes.checks import check_purpose
from rightful.algebra.purposes.inheritance import inherit
from rightful.algebra.purposes.model import Purpose
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.trees import build

MAX_ANCESTORS = 8


def load_purpose(file: str | os.PathLike[str]) -> Purpose:
    """Read and check the purpose in a file.

    Args:
        file: A YAML or Turtle file.

    Returns:
        The purpose, with all that it inherits.

    Raises:
        BadInput: The file cannot be read, or the purpose could not run. The message names the line and the fix.
    """
    return _load(file, ancestors_left=MAX_ANCESTORS)


def _load(file: str | os.PathLike[str], *, ancestors_left: int) -> Purpose:
    tree, source = read_tree(file, Purpose)
    if ancestors_left < 0:
        raise source.error(("inherits",), f"it inherits from itself, or through more than {MAX_ANCESTORS} purposes.")
    whole_tree = inherit(tree, source, load=lambda parent: _load(parent, ancestors_left=ancestors_left - 1))
    _join_events_time_columns(whole_tree)
    return check_purpose(build(Purpose, whole_tree, source))


def _join_events_time_columns(tree: Any) -> None:
    events = tree.get("events") if isinstance(tree, dict) else None
    if isinstance(events, dict):
        for event in events.values():
            join_time_columns(event)
            _join_interval_columns(event)


def _join_interval_columns(event: Any) -> None:
    match event:
        case {"interval": {"start": list(columns)} as interval}:
            interval["start"] = _as_one_text(columns)
        case {"interval": {"end": list(columns)} as interval}:
            interval["end"] = _as_one_text(columns)


def join_time_columns(tree: Any) -> None:
    """Put one text in place of a list of columns under `time`. `build` says what is wrong with any other tree."""
    match tree:
        case {"time": {"from": list(columns)} as time}:
            time["from"] = _as_one_text(columns)
        case {"time": list(columns)}:
            tree["time"] = _as_one_text(columns)


def _as_one_text(columns: list[Any]) -> Any:
    if not columns or not all(isinstance(column, str) for column in columns):
        return columns
    if len(columns) == 1:
        return columns[0]
    return json.dumps(columns, ensure_ascii=False)
