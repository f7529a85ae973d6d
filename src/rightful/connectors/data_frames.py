"""Reads rows from a table in memory: pandas, Polars, or anything that offers Arrow's stream interface.

No library is imported to tell what a value is. If it is one of theirs, its library has been imported already.
"""

import sys
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from rightful.connectors.arrow_rows import BATCH_ROWS, arrow_cells, import_pyarrow, read_batches
from rightful.connectors.typed_rows import read_records
from rightful.core.rows import Row


def read_data_frame(source: str, table: Any, columns: Collection[str]) -> Iterator[Row] | None:
    """Read a table's rows, or return None if the value is no table.

    Raises:
        BadInput: The table has none of `columns`, or has one twice. This is raised before any row is asked for.
    """
    if _is_a(table, "pandas", "DataFrame"):
        frame = _with_named_index(table)
        titles = [_title(label) for label in frame.columns]
        return read_records(source, titles=titles, records=_pandas_records(frame), columns=columns)
    if _is_a(table, "polars", "DataFrame") or _is_a(table, "polars", "LazyFrame"):
        titles = table.collect_schema().names()
        return read_records(source, titles=titles, records=_polars_records(table), columns=columns)
    if _is_a(table, "pyarrow.dataset", "Dataset"):
        return read_batches(source, schema=table.schema, batches=table.to_batches(), columns=columns)
    if hasattr(table, "__arrow_c_stream__") and not is_one_column(table):
        pyarrow = import_pyarrow(f"A {type(table).__name__} is read through Arrow, which needs pyarrow")
        reader = pyarrow.RecordBatchReader.from_stream(table)
        return read_batches(source, schema=reader.schema, batches=reader, columns=columns)
    return None


def is_one_column(value: object) -> bool:
    """Tell whether a value is a single column of a table."""
    return any(
        _is_a(value, module, name)
        for module, name in (("pandas", "Series"), ("polars", "Series"), ("pyarrow", "ChunkedArray"))
    )


def _is_a(value: object, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def _with_named_index(frame: Any) -> Any:
    """Make a column of each level of the index that has a name, unless a column has that name already."""
    levels = [level for level, name in enumerate(frame.index.names) if name is not None and name not in frame.columns]
    if not levels:
        return frame
    return frame.reset_index(level=levels, allow_duplicates=True)


def _title(label: object) -> str:
    """Name a column. The levels of a label such as `("temp", "mean")` are joined by a dot."""
    if isinstance(label, tuple):
        return ".".join(str(part) for part in label if part != "")
    return str(label)


def _pandas_records(frame: Any) -> Iterator[tuple[object, ...]]:
    for start in range(0, len(frame), BATCH_ROWS):
        batch = frame.iloc[start : start + BATCH_ROWS]
        yield from zip(*(_pandas_cells(series) for _, series in batch.items()), strict=True)


def _pandas_cells(series: Any) -> list[object]:
    import pandas

    if isinstance(series.dtype, pandas.ArrowDtype):
        return arrow_cells(series.array.__arrow_array__())
    values = series.array
    dtype = series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        dtype = dtype.categories.dtype
    if dtype.kind == "f":
        # NumPy's scalars keep their width, where pandas would turn a 32-bit 8.6 into 8.600000381.
        values = series.to_numpy(dtype=f"f{dtype.itemsize}", na_value=float("nan"))
    cells: list[object] = []
    for value, is_missing in zip(values, series.isna(), strict=True):
        if is_missing:
            cells.append(None)
        elif isinstance(value, pandas.Period | pandas.Interval):
            cells.append(str(value))
        else:
            cells.append(value)
    return cells


def _polars_records(table: Any) -> Iterator[tuple[object, ...]]:
    import polars

    # Widened directly, a 32-bit 8.6 would be 8.600000381. Its text is still "8.6".
    casts = []
    for name, kind in table.collect_schema().items():
        as_text = _replace_short_floats(kind, polars.String)
        if as_text != kind:
            column = polars.selectors.by_name(name)
            casts.append(column.cast(as_text).cast(_replace_short_floats(kind, polars.Float64)))
    table = table.with_columns(casts)

    batches: Iterable[Any] = [table]
    if isinstance(table, polars.LazyFrame):
        batches = table.collect_batches(chunk_size=BATCH_ROWS)
    for batch in batches:
        yield from batch.iter_rows()


def _replace_short_floats(kind: Any, stand_in: Any) -> Any:
    """Return a type of Polars with `stand_in` for each float of under 64 bits."""
    import polars

    if kind.is_float() and kind != polars.Float64:
        return stand_in
    if isinstance(kind, polars.Struct):
        return polars.Struct({field.name: _replace_short_floats(field.dtype, stand_in) for field in kind.fields})
    if isinstance(kind, polars.List):
        return polars.List(_replace_short_floats(kind.inner, stand_in))
    if isinstance(kind, polars.Array):
        return polars.Array(_replace_short_floats(kind.inner, stand_in), kind.size)
    return kind
