import gzip
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from support import READING, purpose, reading, records
from support.meters import evidence_times, meter_file

from rightful import BadInput, Ledger
from rightful.algebra.ingestion.placeholders import is_placeholder
from rightful.cli.run import say_summary
from rightful.connectors import csv_rows
from rightful.connectors.rows import read_rows
from rightful.ledger.command import Command

NAMED = READING | {"entity": {"from": "who", "register": True}}


def json_lines(rows):
    return io.BytesIO("".join(json.dumps(row) + "\n" for row in rows).encode())


def table(*lines):
    return io.BytesIO("\n".join(lines).encode())


def test_a_file_that_runs_backwards_gives_what_the_clean_one_gives(ledger, tmp_path):
    rows = [reading(30 * n, n, who=who) for n in range(4) for who in "aab"]
    named = purpose(events={"reading": NAMED})
    with Ledger(tmp_path / "clean") as clean:
        expected = clean.run(named, json_lines(rows))
        backwards = ledger.run(named, json_lines(rows[::-1]), batch=5)
        ids = [
            [Command.stored_in(entry.body).id for entry in store.session.journal().entries()]
            for store in (ledger, clean)
        ]
    assert (backwards.outcomes, backwards.actions, backwards.late) == (expected.outcomes, expected.actions, 0)
    assert ids[0] == ids[1]
    assert [raw.line for raw in records(ledger, "RawData")] == list(range(12, 0, -1))


def test_rows_that_were_taken_newest_first_are_counted_as_late_and_not_taken_again(ledger, capsys):
    rows = [reading(n, 1) for n in (100, 90, 0)]
    windowed = purpose(aggregate={"window": "45m"})
    summary = ledger.run(windowed, rows, entity="e")
    assert (summary.late, summary.too_late) == (2, 1)
    say_summary(summary)
    assert "2 rows came after a newer row of their entity, and 1 of them too late" in capsys.readouterr().out
    assert ledger.run(windowed, json_lines(rows), entity="e").new == 0


def test_the_repeated_hour_is_placed_in_a_file_that_runs_backwards(ledger, tmp_path):
    clocks = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    rows = [{"at": f"2025-10-26 {clock}", "value": n} for n, clock in enumerate(clocks)]
    meter = meter_file(tmp_path, time={"from": "at", "zone": "Europe/Amsterdam"})
    assert ledger.run(meter, json_lines(rows[::-1]), entity="m").late == 0
    first = datetime(2025, 10, 25, 23, 30, tzinfo=UTC)
    assert evidence_times(ledger) == {n: first + timedelta(minutes=30 * n) for n in range(6)}


def test_a_damaged_file_that_runs_backwards_adds_no_rows(ledger):
    packed = gzip.compress(json_lines([reading(-n, n) for n in range(50)]).getvalue())
    with pytest.raises(BadInput, match="cut short"):
        ledger.run(purpose(), io.BytesIO(packed[:-20]), entity="e")
    assert not records(ledger, "RawData")


def test_placeholders_are_told_from_real_names():
    placeholders = "#N/A N/A n/a - — ? null NULL #REF! #DIV/0! #NAME? #NV #¿NOMBRE? #### Err:502 NaN <NA> (blank) \\N"
    assert all(map(is_placeholder, placeholders.split()))
    assert not any(
        map(
            is_placeholder,
            ["NA", "None", "Null", "Nan", "Nat", "Nil", "#1", "#general", "0", "-1", "A-1", "Yahoo!", "+"],
        )
    )


def test_a_placeholder_names_an_entity_only_once_it_is_registered(ledger):
    named = purpose(events={"reading": NAMED})
    rows = [reading(0, 1, who=who) for who in ("#REF!", "-", "NA")]
    summary = ledger.run(named, rows)
    assert summary.unreadable == 2
    assert "placeholder" in summary.rejections[0].message
    ledger.register("-")
    assert ledger.run(named, rows).unreadable == 1


@pytest.mark.parametrize(
    ("pages", "count"),
    [
        ([{"meta": {}, "data": []}], 0),
        ([{"fridges": []}], 0),
        ([{"links": [{"rel": "self"}], "data": []}], 0),
        ([{"data": []}, {"data": [reading(0, 1), reading(1, 1)]}, {"data": []}], 2),
        ([{"sites": []}, {"sites": [{"log": [reading(0, 1)]}]}, {"sites": []}], 1),
        ([{"data": [], "errors": ["denied"]}], 1),
        ([{"data": [{"other": 1}], "warnings": []}], 1),
        ([{"value": 1, "tags": []}], 1),
        ([{"tags": []}, reading(0, 1)], 2),
    ],
)
def test_an_empty_page_is_no_rows_and_a_bad_row_is_still_one(pages, count):
    assert len(list(read_rows(json_lines(pages), ["at", "value"]))) == count


def test_an_optional_field_with_no_column_is_told_once(ledger):
    fields = {"value": "number", "door": {"type": "boolean", "optional": True}}
    optional = purpose(events={"reading": READING | {"fields": fields}})
    rows = [reading(n, 1) | {"Door open?": "yes"} for n in range(2)]
    [notice] = ledger.run(optional, rows, rows, entity="e").notices
    assert "no column 'door'" in notice
    assert "Did you mean 'Door open?'" in notice
    assert not ledger.run(optional, [*rows, reading(3, 1, Door=None)], entity="e").notices


def test_a_stray_quote_hides_no_rows():
    rows = list(read_rows(table("at;value;note", '1;9;"door', "2;10;ok", "", '3;11;pipe 3"', "4;4;"), ["at", "value"]))
    assert "quote" in rows[0].problem
    assert [row.values["at"] for row in rows[1:]] == ["2", "3", "4"]


@pytest.mark.parametrize("row", ['1,9,"Dear all,\nyes, no, maybe"', '"x\n1",9,ok', '1,9,"To:\n1, Main St, Ely\nUK"'])
def test_a_real_cell_of_several_lines_is_kept(row):
    assert [found.problem for found in read_rows(table("at,value,note", row), ["at", "value"])] == [None]


@pytest.mark.parametrize(("other", "unreadable"), [("7", 1), ('"4,250"', 2), ("7.5", 0), ('"1,234,567"', 0)])
def test_a_comma_before_three_digits_is_refused_unless_the_file_decides(ledger, other, unreadable):
    at = reading(0, 0)["at"]
    summary = ledger.run(purpose(), table("at,value", f'{at},"9,125"', f"{at},{other}"), entity="e")
    assert summary.unreadable == unreadable


def test_such_a_comma_is_refused_in_json_too_with_the_setting(ledger):
    rows = [reading(0, "9,125")]
    for source in (rows, json_lines(rows)):
        [file] = ledger.run(purpose(), source, entity="e").files.values()
        assert 'Set `decimal: ","`' in file.first_problem


def test_a_row_that_was_stored_with_its_comma_as_thousands_is_not_stored_again(ledger, monkeypatch):
    lines = ["at,value", reading(0, 0)["at"] + ',"9,125"']
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(csv_rows, "without_assumed_mark", lambda row, columns: row)
        assert ledger.run(purpose(), table(*lines), entity="e").ok
    assert ledger.run(purpose(), table(*lines), entity="e").new == 0
