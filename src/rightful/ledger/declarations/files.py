"""Reading a declaration's file, in YAML 1.2 or in Turtle, into a tree of mappings, lists and text."""

import os
from pathlib import Path
from typing import Any

from rightful.core.errors import BadInput
from rightful.ledger.declarations.limits import MAX_BYTES
from rightful.ledger.declarations.table import Declaration, Source
from rightful.ledger.declarations.yaml_reader import yaml_tree

_TURTLE_SUFFIXES = (".ttl", ".nt")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """Read a file of UTF-8, without any byte order mark.

    Raises:
        BadInput: It cannot be read, is not UTF-8, or has more than `limit` characters.
    """
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(limit + 1)
    except OSError as error:
        raise BadInput("unreadable-file", f"Cannot read {path}: {error.strerror}.", file=str(path)) from None
    except UnicodeDecodeError:
        raise BadInput("unreadable-file", f"{path} is not UTF-8 text. Save it as UTF-8.", file=str(path)) from None
    if len(text) > limit:
        raise BadInput("too-large", f"{path} is larger than the limit of {limit >> 20} MiB.")
    return text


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
