import re
from datetime import UTC, date, datetime, time

import pytest
from support import records
from support.meters import NOW, evidence_times, meter_file

from rightful import BadInput
from rightful.algebra import load_purpose, row_times
from rightful.algebra.purposes.loading import _as_one_text
from rightful.algebra.purposes.model import TimeColumn
from rightful.algebra.results import Refused
from rightful.core.rows import Row

MOMENT = datetime(2026, 3, 2, 7, 30, tzinfo=UTC)  # 08:30 in Rome
EPOCH = int(MOMENT.timestamp())
SERIAL = (date(2026, 3, 2) - date(1899, 12, 30)).days


def read(*cells, tz=None, zone="Europe/Rome", **settings):
    values = {f"c{n}": cell for n, cell in enumerate(cells)}
    declared = TimeColumn(column=_as_one_text(list(values)), zone=zone, zone_column="tz", **settings)
    return row_times.read_time(Row("f", 1, "", values | {"tz": tz}), declared, received=NOW, fold=None)


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        (("2026-03-02", "08:30:00"), {}),
        (("2 Mar 2026", "8:30 AM"), {}),
        (("02.03.2026", "8.30"), {"format": "day-first"}),
        (("3/2/26", "8:30", "am"), {"format": "month-first"}),
        (("2026-03-02 00:00:00", "1899-12-30 08:30:00"), {}),
        ((date(2026, 3, 2), time(8, 30)), {}),
        ((datetime.fromisoformat("2026-03-02"), time(8, 30)), {"format": "day-first"}),
        ((SERIAL, 8.5 / 24), {"format": "excel"}),
        ((2026, 3, 2, 8, 30), {}),
        ((2026.0, "March", "02", "8", "30", "0"), {}),
        (("2026", "3", "2", "08:30"), {}),
        (("2026-03-02", 8, 30), {}),
        (("2026-03-02", 13), {"tz": "+05:30"}),
        (("2026-03-02", "02:30", "-05:00"), {}),
        ((20260302, 130), {"format": "%Y%m%d %H%M", "tz": "America/Chicago"}),
        (("26", "3", "2", "8", "30"), {"format": "%y %m %d %H %M"}),
        (("2026-03-02 09:30",), {"tz": 2}),
        (("2026-03-02 09:30",), {"tz": "GMT+2"}),
        (("2026-03-02 08:30",), {"tz": "CET"}),
        (("2026-03-02 07:30",), {"tz": "UTC", "zone": None}),
        (("2026-03-02 07:30:00Z",), {"tz": "Asia/Tokyo"}),
    ],
)
def test_spellings_of_one_instant_in_several_cells(cells, settings):
    assert read(*cells, **settings) == MOMENT


@pytest.mark.parametrize(
    ("cells", "settings", "cause"),
    [
        (("2026-03-02", ""), {}, "It has no c1"),
        (("02/03/2026", "08:30"), {}, "ambiguous.*format: day-first"),
        (("2026-03-02 05:00", "08:30"), {}, "more than a date"),
        (("2026-03-02", "0830"), {}, "not an hour.*%H%M"),
        (("2026-03-02", 24), {}, "hour must be in"),
        (("2026-03-02", 0.25), {}, "fraction of a day.*format: excel"),
        ((2026, 3, 2, 8.25), {}, "not a whole hour"),
        (("26", "3", "2"), {}, "four digits.*%y"),
        ((2, 3, 2026), {}, "year first"),
        (("2026-03-02 08:30",), {"tz": "-120"}, "tz: .*not a zone or an offset"),
        (("2026-03-02 08:30",), {"tz": "60"}, "not a zone or an offset"),
        (("2026-03-02 08:30",), {"tz": "Europe/Roma"}, "Europe/Rome"),
        (("2026-03-02 08:30",), {"tz": "CST"}, "abbreviation"),
        ((EPOCH * 1000,), {"format": "epoch-s"}, r"fit `format: epoch-ms` \(2026-03-02\)\.$"),
        ((EPOCH,), {"format": "epoch-ms"}, "in 1970.*`earliest: 1970`.*fit `format: epoch-s`"),
        ((EPOCH,), {}, "bare number.*fit `format: epoch-s`"),
        ((EPOCH,), {"format": "excel"}, "fit `format: epoch-s`"),
        ((f"{SERIAL}.35",), {"format": "epoch-s"}, "fit `format: excel`"),
        ((SERIAL, "08:30"), {}, "fit `format: excel`"),
        ((20260302,), {"format": "epoch-s"}, "fit `format: '%Y%m%d'`"),
        ((2026030208,), {"format": "epoch-s"}, "in 2034.*fit `format: '%Y%m%d%H'`"),
        ((202603020830,), {"format": "epoch-ms"}, "in 1976.*fit `format: '%Y%m%d%H%M'`"),
        ((2026,), {"format": "excel"}, "in 1905"),
        (("200312",), {"format": "%Y%m%d"}, r"too few digits.*`format: '%y%m%d'` \(2020-03-12\)"),
        (("02/03/26",), {"format": "%d/%m/%Y"}, "fit `format: '%d/%m/%y'`"),
        (("26-03-02",), {}, r"fit `format: '%y-%m-%d'` \(2026-03-02\)"),
        (("26-03-02",), {"format": "day-first", "earliest": 2020}, "in 2002.*fit `format: '%y-%m-%d'`"),
        (("02/03/65",), {"format": "day-first"}, "in 2065"),
        (("1970-01-01 12:00",), {"earliest": 2000}, "before 2000"),
    ],
)
def test_a_refusal_names_the_cause_and_the_setting_that_would_fit(cells, settings, cause):
    with pytest.raises(Refused) as refused:
        read(*cells, **settings)
    assert re.search(cause, refused.value.message)


def test_old_times_are_read_if_written_out_or_allowed():
    old = datetime(1965, 3, 2, tzinfo=UTC)
    assert read("02/03/1965", format="day-first", zone="UTC") == old
    assert read(old.timestamp(), format="epoch-s", earliest=1900) == old


def test_a_file_with_the_date_and_the_time_in_two_columns(ledger, tmp_path):
    (tmp_path / "rows.csv").write_text("Log Date,time,value\n2026-03-02,08:30:00,1\n")
    meter = meter_file(tmp_path, time={"from": ["Log Date", "time"], "zone": "Europe/Rome"})
    assert [ledger.run(meter, tmp_path / "rows.csv", entity="m").new for _ in range(2)] == [1, 0]
    assert evidence_times(ledger) == {1: MOMENT}
    assert ledger.replay().ok and ledger.what_if(meter).ok


@pytest.mark.parametrize(
    ("time", "problem"),
    [
        (["year", "day", "month"], "largest unit"),
        ({"from": ["date", "Date"]}, "twice"),
        ({"from": []}, "expected one value"),
        ({"from": "at", "earliest": 70}, "four digits"),
    ],
)
def test_a_purpose_that_would_misread_is_refused(tmp_path, time, problem):
    with pytest.raises(BadInput, match=problem):
        load_purpose(meter_file(tmp_path, time=time))


def test_an_implausible_time_is_not_stored_and_moves_no_clock(ledger, tmp_path):
    meter = meter_file(tmp_path, time={"from": "at", "format": "epoch-s"})
    rows = [{"at": at, "value": n} for n, at in enumerate([20260302, EPOCH * 1000, EPOCH * 3, EPOCH])]
    assert ledger.run(meter, rows, entity="m").unreadable == 3
    assert [raw.time for raw in records(ledger, "RawData")] == [None, None, None, MOMENT]
    assert {context.generated_at_time for context in records(ledger, "Context")} == {MOMENT}


def test_rows_that_were_stored_before_times_were_doubted_are_not_stored_again(ledger, tmp_path, monkeypatch):
    meter = meter_file(tmp_path, time={"from": "at", "format": "epoch-s"}, entity="who")
    ledger.register("m")
    rows = [{"at": at, "value": 1, "who": who} for at in (5, 5, EPOCH * 3) for who in ("m", "unknown")]
    with monkeypatch.context() as patch:
        patch.setattr(row_times, "implausibility", lambda *_, **__: None)
        assert ledger.run(meter, rows).refused == 4
    assert ledger.run(meter, rows).duplicates == 6
