import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas
import pytest

from rightful.connectors import sheets
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput

AT = datetime.fromisoformat("2026-05-01T10:05:07")
HEADER = ["time", "value"]


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(sheets, "call_in_subprocess", lambda function, timeout: function())


def workbook(**rows_by_sheet):
    book = openpyxl.Workbook()
    for name, rows in rows_by_sheet.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def read(book, **options):
    stream = io.BytesIO()
    book.save(stream)
    stream.seek(0)
    return list(read_rows(stream, HEADER, **options))


def test_titles_empty_rows_and_repeated_headers_are_skipped(in_this_process):
    rows = [[], ["Fridges", "time"], [None, " Time ", "VALUE"], [], [None, "a", 1.5, "odd"], [None, "value", "time"]]
    found = read(workbook(log=[*rows, [None, 2, "b"], [" "]]))
    assert [(row.line, row.values) for row in found] == [
        (5, {"Time": "a", "VALUE": 1.5, "column 4": "odd"}),
        (7, {"value": 2, "time": "b"}),
    ]


@pytest.mark.parametrize("epoch", [openpyxl.utils.datetime.WINDOWS_EPOCH, openpyxl.utils.datetime.MAC_EPOCH])
def test_cells_keep_their_meaning(in_this_process, epoch):
    cells = [AT, date(2026, 5, 1), time(10, 5), timedelta(hours=36, minutes=5), 12.0, 1.234, True, "007", "#DIV/0!"]
    book = workbook(log=[HEADER, *(["a", cell] for cell in cells)])
    book.epoch = epoch
    found = [row.values["value"] for row in read(book)]
    assert repr(found) == repr(
        ["2026-05-01T10:05:07", "2026-05-01", "10:05:00", "36:05:00", 12, 1.234, True, "007", "#DIV/0!"]
    )


@pytest.mark.parametrize(("other", "mark"), [("0,5", ","), (0.5, None)])
def test_numbers_typed_as_text_get_the_mark_that_they_prove(in_this_process, other, mark):
    assert {row.decimal for row in read(workbook(log=[HEADER, ["a", "1,234"], ["b", other]]))} == {mark}


def test_a_sheet_of_notes_is_passed_over_and_a_column_of_data_is_not(in_this_process):
    log = [HEADER, ["a", 1]]
    assert len(read(workbook(notes=[["Exported on Monday"], [], ["Ask Stores"]], log=log))) == 1
    for other in ([["value"], ["x"]], [["reading"], [1]]):
        with pytest.raises(BadInput, match="several sheets"):
            read(workbook(other=other, log=log))


def test_several_sheets_with_data_need_a_choice(in_this_process):
    book = workbook(May=[HEADER, ["a", 1]], June=[HEADER, ["b", 2]])
    with pytest.raises(BadInput, match=r"sheets with data: 'May', 'June'. Choose one with --sheet"):
        read(book)
    assert [row.values for row in read(book, sheet="june")] == [{"time": "b", "value": 2}]
    with pytest.raises(BadInput, match=r"no sheet 'July'. It has 'Sheet', 'May', 'June'"):
        read(book, sheet="July")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "is empty"),
        ([["Title"], ["when", "reading"]], "Line 2 has 'when', 'reading'"),
        ([[*HEADER, "value"]], "line 1: 2 columns are named 'value'"),
    ],
)
def test_an_unusable_sheet_is_refused(in_this_process, rows, message):
    with pytest.raises(BadInput, match=message):
        read(workbook(log=rows))


@pytest.mark.parametrize(("limit", "message"), [("MAX_CELLS", "limit of 3 cells"), ("MAX_WORKBOOK_BYTES", "limit of")])
def test_a_workbook_has_limits(in_this_process, monkeypatch, limit, message):
    monkeypatch.setattr(sheets, limit, 3)
    with pytest.raises(BadInput, match=f"{message}.* as CSV"):
        read(workbook(log=[HEADER, ["a", 1]]))


def test_a_stray_cell_in_the_far_corner_is_refused_with_the_limit():
    book = workbook(log=[HEADER, ["a", 1]])
    book["log"]["XFD1048576"] = "x"
    with pytest.raises(BadInput) as refusal:
        read(book)
    assert refusal.value.code == "too-large"


def test_an_opendocument_sheet_is_read(tmp_path):
    pandas.DataFrame({"time": [AT], "value": [8.6]}).to_excel(tmp_path / "a.ods", index=False, startrow=2)
    [row] = read_rows(tmp_path / "a.ods", HEADER)
    assert (row.line, row.values) == (4, {"time": "2026-05-01T10:05:07", "value": 8.6})
