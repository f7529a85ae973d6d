import gzip
import io
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy
import pandas
import polars
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest

from rightful.connectors.data_frames import read_data_frame
from rightful.connectors.json_rows import row_from_mapping
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput

AT = datetime.fromisoformat("2026-10-25T02:30:00")
SECOND_PASS = AT.replace(tzinfo=ZoneInfo("Europe/Rome"), fold=1)


def parquet(table, **options):
    stream = io.BytesIO()
    pyarrow.parquet.write_table(table, stream, **options)
    return io.BytesIO(stream.getvalue())


def values(table, columns=("value",)):
    if isinstance(table, io.BytesIO):
        return [row.values for row in read_rows(table, columns)]
    return [row.values for row in read_data_frame("Python", table, columns)]


FORMS = {
    "arrow": lambda table: table,
    "batch": lambda table: table.to_batches()[0],
    "dataset": pyarrow.dataset.dataset,
    "parquet": parquet,
    "gzipped parquet": lambda table: io.BytesIO(gzip.compress(parquet(table).read())),
    "pandas": lambda table: table.to_pandas(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pandas.ArrowDtype),
    "polars": polars.from_arrow,
    "lazy": lambda table: polars.from_arrow(table).lazy(),
}
CELLS = {
    "value": (8.6, pyarrow.float32(), 8.6),
    "whole": (12, pyarrow.int64(), 12),
    "zoneless": (AT, pyarrow.timestamp("ns"), "2026-10-25T02:30:00"),
    "zoned": (SECOND_PASS, pyarrow.timestamp("ms", "Europe/Rome"), "2026-10-25T02:30:00+01:00"),
    "day": (date(2026, 5, 1), pyarrow.date32(), "2026-05-01"),
    "clock": (AT.time(), pyarrow.time64("ns"), "02:30:00"),
    "span": (timedelta(hours=36, seconds=5), pyarrow.duration("ns"), "36:00:05"),
    "category": ("crème", pyarrow.dictionary(pyarrow.int32(), pyarrow.string()), "crème"),
    "decimal": (Decimal("1.234"), pyarrow.decimal128(9, 3), 1.234),
    "flag": (False, pyarrow.bool_(), False),
    "binary": (b"ab", pyarrow.binary(), "ab"),
    "list": ([8.6], pyarrow.list_(pyarrow.float32()), [8.6]),
    "object": ({"a": 1.5}, pyarrow.struct({"a": pyarrow.float64()}), {"a": 1.5}),
    "endless": (float("inf"), pyarrow.float64(), "inf"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_type_of_cell_keeps_its_meaning_and_may_be_missing(form):
    arrays = {name: pyarrow.array([cell, None, None], kind) for name, (cell, kind, _) in CELLS.items()}
    table = pyarrow.table(arrays | {"id": ["a", None, "c"]})
    full, missing = values(FORMS[form](table))
    assert repr(full) == repr({name: expected for name, (_, _, expected) in CELLS.items()} | {"id": "a"})
    assert missing == dict.fromkeys(CELLS) | {"id": "c"}


def test_a_named_index_is_a_column_and_an_unnamed_one_is_not():
    frame = pandas.DataFrame({"time": [AT], "value": [1]}, index=[7])
    expected = [{"time": "2026-10-25T02:30:00", "value": 1}]
    for table in (frame, frame.set_index("time"), frame.set_index("time", drop=False, append=True)):
        assert values(table) == expected
    assert values(parquet(pyarrow.Table.from_pandas(frame, preserve_index=True))) == expected


def test_pandas_own_types_are_read():
    frame = pandas.DataFrame(
        {
            "value": pandas.array([8.6], dtype="Float32"),
            "category": pandas.Categorical(numpy.array([8.6], dtype="float32")),
            "mixed": pandas.Series([numpy.datetime64("2026-05-01T10:00:00.000000000")], dtype=object),
            "absent": pandas.Series([pandas.NaT], dtype=object),
            "month": pandas.period_range("2026-05", periods=1, freq="M"),
            ("temp", "max"): [2**60],
        }
    )
    expected = {"value": 8.6, "category": 8.6, "mixed": "2026-05-01T10:00:00", "absent": None, "month": "2026-05"}
    assert values(frame) == [expected | {"temp.max": 2**60}]


def test_numpy_scalars_in_a_mapping_are_read():
    event = {"a": numpy.float32(8.6), "b": numpy.int64(3), "c": numpy.bool_(True), "d": numpy.array([1, 2])}
    assert row_from_mapping("Python", 1, event).text == '{"a":8.6,"b":3,"c":true,"d":[1,2]}'


def test_a_table_needs_a_wanted_column_and_only_one_of_that_name():
    assert values(polars.DataFrame({"probe": [{"c": 1}]}), ["probe.c"]) == [{"probe": {"c": 1}}]
    with pytest.raises(BadInput, match=r"none of the columns .* It has 'other'"):
        read_data_frame("Python", polars.DataFrame({"other": [1]}), ["value"])
    with pytest.raises(BadInput, match="2 columns are named 'value'"):
        read_data_frame("Python", pandas.DataFrame([[1, 2]], columns=["value", "value"]), ["value"])


def test_parquet_is_read_a_part_at_a_time():
    stream = parquet(pyarrow.table({"value": numpy.arange(400_000) / 7}), row_group_size=10_000)
    reports = []
    next(read_rows(stream, ["value"], lambda done, _: reports.append(done)))
    assert reports[0] < len(stream.getvalue()) / 10


def test_without_pyarrow_parquet_names_the_extra_and_frames_are_still_read(monkeypatch):
    stream = parquet(pyarrow.table({"value": [1]}))
    frames = [pandas.DataFrame({"value": [1]}), polars.DataFrame({"value": [1]})]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(BadInput, match=r"needs pyarrow.*rightful\[parquet\]"):
        values(stream)
    assert [values(frame) for frame in frames] == [[{"value": 1}]] * 2
