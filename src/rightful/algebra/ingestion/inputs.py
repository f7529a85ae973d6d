"""The inputs that `run` takes, and the rows that each gives."""

import io
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeGuard

from rightful.connectors.json_rows import row_from_mapping
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.progress import Progress
from rightful.core.rows import Row


class ResultRow(NamedTuple):
    """A row that was made from a tool's result, with the records of that result. All that comes of it rests on them."""

    row: Row
    results: tuple[Iri, ...]


Input: TypeAlias = str | os.PathLike[str] | io.BufferedIOBase | Iterable[Mapping[str, object]]
"""A file, "-" for standard input, a binary stream, or some mappings."""


def is_file(source: Input) -> TypeGuard[str | os.PathLike[str]]:
    """Say whether an input is the name of a file."""
    return isinstance(source, str | os.PathLike) and source != "-"


def check_exists(inputs: Iterable[Input]) -> None:
    """Raise BadInput if one of the inputs names a file that is not there."""
    for source in inputs:
        if is_file(source) and not Path(source).exists():
            raise BadInput("unreadable-file", f"There is no file {source}.", file=str(source))


def rows_of(source: Input, columns: Collection[str], progress: Progress | None) -> Iterator[Row | None]:
    """Read an input's rows, as they are asked for. `columns` are those that the purpose reads."""
    if isinstance(source, str | os.PathLike | io.BufferedIOBase):
        return read_rows(source, columns, progress)
    mappings = [source] if isinstance(source, Mapping) else source
    return (row_from_mapping("Python", line, mapping) for line, mapping in enumerate(mappings, 1))


def entity_named_by(source: Input) -> str:
    """Return the entity that a file's name gives: `press-1`, for both `press-1.csv` and `press-1.csv.gz`."""
    if not is_file(source):
        raise BadInput("no-entity", "--entity-from-file needs files. Name the entity of other input with --entity.")
    path = Path(source)
    if path.suffix.lower() == ".gz":
        path = Path(path.stem)
    return path.stem
