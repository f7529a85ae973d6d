"""Reads rows from a Parquet file or from Arrow's batches, a few at a time. pyarrow is imported only when it is used."""

from collections.abc import Collection, Iterable, Iterator
from typing import IO, Any

from rightful.connectors.chunks import unreadable_file
from rightful.connectors.typed_rows import read_records
from rightful.core.errors import missing_extra
from rightful.core.rows import Row

BATCH_ROWS = 1024
"""How many rows of a table are Python objects at once."""

_BUFFER_BYTES = 1 << 20
_UNNAMED_INDEX = "__index_level_"  # pandas stores its row labels under this name. They are no part of a row.


def import_pyarrow(need: str) -> Any:
    """Return the module `pyarrow`, or raise BadInput. `need` is a clause that says what needs it."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra(need, "parquet") from None
    return pyarrow


def read_parquet(source: str, file: IO[bytes], columns: Collection[str]) -> Iterator[Row]:
    """Yield the rows of a Parquet file, or raise BadInput."""
    pyarrow = import_pyarrow(f"{source} is a Parquet file, which needs pyarrow")
    try:
        parquet = pyarrow.parquet.ParquetFile(
            file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        batches = parquet.iter_batches(BATCH_ROWS, use_threads=False)
        yield from read_batches(source, schema=parquet.schema_arrow, batches=batches, columns=columns)
    except (pyarrow.ArrowException, OSError, UnicodeError):
        problem = "is a Parquet file that is damaged, encrypted or cut short. Copy or export it again."
        raise unreadable_file(source, problem) from None


def read_batches(source: str, *, schema: Any, batches: Iterable[Any], columns: Collection[str]) -> Iterator[Row]:
    """Read the rows of Arrow's record batches. BadInput is raised at once if the schema does not fit `columns`."""
    kept = [position for position, name in enumerate(schema.names) if not name.startswith(_UNNAMED_INDEX)]
    titles = [schema.names[position] for position in kept]
    records = _records(batch.select(kept) for batch in batches)
    return read_records(source, titles=titles, records=records, columns=columns)


def _records(batches: Iterable[Any]) -> Iterator[tuple[object, ...]]:
    for batch in batches:
        for start in range(0, batch.num_rows, BATCH_ROWS):
            arrays = batch.slice(start, BATCH_ROWS).columns
            yield from zip(*map(arrow_cells, arrays), strict=True)


def arrow_cells(array: Any) -> list[object]:
    """List the values of an array, as they were meant."""
    import pyarrow

    # Widened directly, a 32-bit 8.6 would be 8.600000381, and so above a limit of 8.6. Its text is still "8.6".
    as_text = array.cast(_replace_types(array.type, pyarrow.string()), safe=False)
    widened = as_text.cast(_replace_types(array.type, pyarrow.float64()))
    return [_cell(scalar) for scalar in widened]


def _cell(scalar: Any) -> object:
    try:
        return scalar.as_py(maps_as_pydicts="strict")
    except (OverflowError, ValueError, KeyError):
        # Python has no such value, as with a date after the year 9999. Text refuses the row only if it is read.
        return f"<{scalar.type} out of range>"


def _replace_types(kind: Any, short_float: Any) -> Any:
    """Return a type with `short_float` for each float of under 64 bits, and with no time finer than a microsecond."""
    import pyarrow
    from pyarrow import types

    if types.is_float32(kind) or types.is_float16(kind):
        return short_float
    if types.is_timestamp(kind) and kind.unit == "ns":
        return pyarrow.timestamp("us", kind.tz)
    if types.is_dictionary(kind):
        return _replace_types(kind.value_type, short_float)
    if types.is_struct(kind):
        return pyarrow.struct([field.with_type(_replace_types(field.type, short_float)) for field in kind])
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return pyarrow.large_list(_replace_types(kind.value_type, short_float))
    if types.is_map(kind):
        return pyarrow.map_(kind.key_type, _replace_types(kind.item_type, short_float))
    return kind
