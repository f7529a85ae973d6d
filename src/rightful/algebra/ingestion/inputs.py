"""The inputs that `run` takes, and the rows that each gives."""

import io
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias, TypeGuard

from rightful.connectors.ambiguous_commas import without_assumed_mark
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


class Table(Protocol):
    """A table that offers Arrow's stream interface, as those of pandas, Polars, Arrow and DuckDB do."""

    def __arrow_c_stream__(self) -> object: ...


class LazyTable(Protocol):
    """A lazy frame of Polars."""

    def collect_schema(self) -> object: ...


_Mappings: TypeAlias = Mapping[str, object] | Iterable[Mapping[str, object]]
Input: TypeAlias = str | os.PathLike[str] | io.BufferedIOBase | Table | LazyTable | _Mappings
"""A file, "-" for standard input, a binary stream, a table, or a mapping for each row."""

_FROM_PYTHON = "Python"
"""What is recorded as the file of a row that had none."""


def is_file(source: Input) -> TypeGuard[str | os.PathLike[str]]:
    """Say whether an input is the name of a file."""
    return isinstance(source, str | os.PathLike) and source != "-"


def is_export(source: Input) -> bool:
    """Say whether an input is a whole file or table. A pipe or some mappings are a feed, whose order is their own."""
    if isinstance(source, io.BufferedIOBase):
        return source.seekable()
    if is_file(source):
        return Path(source).is_file()
    if isinstance(source, str):
        return sys.stdin.buffer.seekable() and not sys.stdin.isatty()
    is_table = any(hasattr(source, method) for method in ("__arrow_c_stream__", "collect_schema", "to_batches"))
    return is_table and not hasattr(source, "read_next_batch")


def check_exists(inputs: Iterable[Input]) -> None:
    """Raise BadInput if one of the inputs names a file that is not there."""
    for source in inputs:
        if is_file(source) and not Path(source).exists():
            raise BadInput("unreadable-file", f"There is no file {source}.", file=str(source))


def rows_of(
    source: Input,
    columns: Collection[str],
    progress: Progress | None,
    *,
    sheet: str | None = None,
    rows_at: str | None = None,
    on_notice: Callable[[str], None] | None = None,
) -> Iterator[Row | None]:
    """Read an input's rows, as they are asked for. `read_rows` describes the arguments.

    Raises:
        BadInput: The input is a Python value that is not rows. This is raised at once, so that nothing is written.
    """
    if isinstance(source, str | os.PathLike | io.BufferedIOBase):
        return read_rows(source, columns, progress, sheet=sheet, rows_at=rows_at, on_notice=on_notice)
    from rightful.connectors.data_frames import is_one_column, read_data_frame

    if is_one_column(source):
        raise _not_rows(f"A {type(source).__name__} is one column", "Give the whole table.")
    rows = read_data_frame(_FROM_PYTHON, source, columns)
    if rows is not None:
        return rows
    numbered = enumerate(_mappings(source), 1)
    return (without_assumed_mark(row_from_mapping(_FROM_PYTHON, line, mapping), columns) for line, mapping in numbered)


def _mappings(source: object) -> Iterator[Mapping[str, object]]:
    """Check that an input holds mappings, as far as its first item shows. A later item that is none is a bad row."""
    kind = type(source).__name__
    if isinstance(source, Mapping):
        if all(isinstance(value, Iterable) and not isinstance(value, str | Mapping) for value in source.values()):
            raise _not_rows(f"The input is one {kind} of columns", "Make a DataFrame of it, or put a row in a list.")
        return iter([source])
    if isinstance(source, io.TextIOBase):
        raise _not_rows("The input is a stream of text", 'Give the file\'s path, or open it with "rb".')
    if isinstance(source, bytes | bytearray):
        raise _not_rows("The input is bytes", "Wrap a file's content in io.BytesIO.")
    if not isinstance(source, Iterable):
        raise _not_rows(f"The input is of type {kind}", "Give a file, a table, or a list of dicts.")
    items = iter(source)
    first = list(islice(items, 1))
    if first and not isinstance(first[0], Mapping):
        what = f"The input's items are of type {type(first[0]).__name__}"
        raise _not_rows(what, "Give a dict for each row, or each file as an argument of its own.")
    return chain(first, items)


def _not_rows(what: str, fix: str) -> BadInput:
    return BadInput("not-rows", f"{what}, not rows. {fix}")


def entity_named_by(source: Input) -> str:
    """Return the entity that a file's name gives: `press-1`, for both `press-1.csv` and `press-1.csv.gz`."""
    if not is_file(source):
        raise BadInput("no-entity", "--entity-from-file needs files. Name the entity of other input with --entity.")
    path = Path(source)
    if path.suffix.lower() == ".gz":
        path = Path(path.stem)
    return path.stem
