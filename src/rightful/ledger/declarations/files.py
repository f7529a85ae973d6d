"""Reading a declaration's file, in YAML 1.2 or in Turtle, into a tree of mappings, lists and text."""

import os
from pathlib import Path
from typing import Any

from rightful.core.text_files import read_text
from rightful.ledger.declarations.table import Declaration, Source
from rightful.ledger.declarations.yaml_reader import yaml_tree

_TURTLE_SUFFIXES = (".ttl", ".nt")


def is_turtle(path: Path) -> bool:
    """Say whether a declaration's file is read as Turtle. Any other is read as YAML."""
    return path.suffix.lower() in _TURTLE_SUFFIXES


def read_tree(file: str | os.PathLike[str], cls: type[Declaration]) -> tuple[Any, Source]:
    """Read the tree in a file, and where each key of it is. In Turtle, its root is the one node of the class of `cls`.

    Raises:
        BadInput: The file cannot be read, is not valid, or passes a limit.
    """
    path = Path(file)
    text = read_text(path)
    if not is_turtle(path):
        return yaml_tree(text, str(path))
    # Few files are Turtle, and the hook reads a policy each time that it starts.
    from rightful.ledger.declarations.turtle_reader import turtle_tree

    source = Source(str(path), lines={})
    return turtle_tree(text, cls=cls, source=source), source
