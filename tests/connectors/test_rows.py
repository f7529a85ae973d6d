import csv
import gzip
import io
import json
import os
import sys
import tracemalloc
import zlib
from datetime import UTC, datetime
from decimal import Decimal
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rightful.connectors import chunks, json_rows
from rightful.connectors.chunks import checked_for_utf8
from rightful.connectors.json_rows import MAX_DEPTH, row_from_mapping
from rightful.connectors.lines import MAX_LINE_BYTES
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput
from rightful.core.rows import lookup
from rightful.core.spelling import read_value

COLUMNS = ("time", "value")
CLEAN = b"time,value\na,1.5\nb,1234\n"
JSON_LINES = b'{"time":"a","value":1.5}\n{"time":"b","value":1234}\n'


def read(data, columns=COLUMNS, chunk=chunks.CHUNK_BYTES):
    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(chunk)

    with patch.object(sys, "stdin", io.TextIOWrapper(Trickle(data))):
        rows = list(read_rows("-", columns))
    for row in rows:
        row.text.encode()
        assert row.values == ({} if row.problem else json.loads(row.text))
    return rows


def readings(rows):
    return [
        (lookup(row.values, "time"), read_value(lookup(row.values, "value"), "number", decimal=row.decimal))
        for row in rows
    ]


@pytest.mark.parametrize("chunk", [1, 1 << 16])
@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.rstrip(),
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b",", b"\t"),
        CLEAN.replace(b"\n", b",\n"),
        b"time,value\na,1.5,\nb,1234,,\n",
        b"time;value\na;1,5\nb;1.234\n",
        b"sep=:\ntime:value\na:1.5\nb:1234\n",
        b'[Report]\n"Press; 1, east\ntime,today\n,\n' + CLEAN,
        b' TIME ,"Value"\n\na, "1.5"\n,\n  \n"",""\nb,"1,234"\n',
        b"time,value\na,1.5\n\xef\xbb\xbfValue,Time\n1234,b\n",
        b",time,value,note,note\n0,a,1.5,,\n1,b,1234,x,y\n",
        gzip.compress(CLEAN[:13]) + gzip.compress(CLEAN[13:]) + b"\0\0",
        JSON_LINES,
        b"\xef\xbb\xbf\n" + JSON_LINES.replace(b"\n", b"\r\n \r\n"),
        b"// exported, [twice]\n" + JSON_LINES.replace(b"}", b",} /* checked */"),
        b'/* "An\nexport */\n[ // {\n{"time":"a","value":1.5,"u":"http://x/*,]",},\n{"time":"b","value":1234},\n]',
        b'[{"time":"a","value":1.5},{"time":"b","value":"1234"}]',
        b'[\r\n{"time":"a","value":1.5,"x":"]}\\""},\r\n{"time":"b","value":1234}\r\n]\r\n',
        b'{\n  "time": "a",\n  "value": 1.5\n}\n{"time": "b",\n "value": 1234}\n',
    ],
)
def test_every_form_gives_the_clean_result(data, chunk):
    assert readings(read(data, chunk=chunk)) == [("a", 1.5), ("b", 1234)]


@pytest.mark.parametrize("chunk", [1, 1 << 16])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("form", ["time;value\r\n%s;1\r\n", '{"time":"%s"}\n', '[\n{"time":"%s"}\n]'])
def test_a_name_is_read_the_same_in_each_encoding(form, encoding, chunk):
    text = form % "œuf à 5 €"
    if encoding == "utf-16-be":
        text = "\ufeff" + text
    assert [row.values["time"] for row in read(text.encode(encoding), chunk=chunk)] == ["œuf à 5 €"]


def test_an_accent_is_read_however_late_it_comes_and_in_files_that_were_joined():
    plain = b"time,value\n" + (b"a," + b"1" * 1000 + b"\n") * 200
    rows = read(plain + "crème,1\n".encode("cp1252") + "crème,2\n".encode())
    assert [row.values["time"] for row in rows[-2:]] == ["crème", "crème"]


def test_a_character_split_between_chunks_is_not_taken_for_another_encoding():
    chunks = [b"cr\xc3", None, b"\xa8me"]
    assert list(checked_for_utf8(iter(chunks), lambda: pytest.fail("It is UTF-8."))) == chunks


def test_a_row_keeps_its_payload_and_first_line():
    first, second = read('Title\r\ntime,value,100%\r\n\r\na,"é\r\n""x""",\0\r\nb,2,\r\n'.encode())
    assert first == (
        "standard input",
        4,
        '{"time":"a","value":"é\\n\\"x\\"","100%":"\\u0000"}',
        first.values,
        None,
        ".",
        None,
    )
    assert second.line == 6
    assert read(b'{ "a" : 1.50 }\n')[0].text == '{ "a" : 1.50 }'


@pytest.mark.parametrize(
    ("data", "decimal"),
    [
        (b"time;value\na;1,234\nb;0,5\n", ","),
        (b"time;value\na;1,234\nb;0.5\n", "."),
        (b"time;value;version\na;1,234;2.1\n", None),
        (b"time;value\na;0,5\nb;0.5\n", None),
        (b'time,value\na,"73,960"\nb,"73,96"\n', None),
    ],
)
def test_the_decimal_mark_is_given_only_when_proven(data, decimal):
    assert {row.decimal for row in read(data)} == {decimal}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"x", "row has 1"),
        (b"x,73,96", "row has 3"),
        (b'x,"open', "quote"),
        (b'x,"1"2', "quote"),
        (b"caf\x81,1", "UTF-8"),
        pytest.param(b"x," + b"1" * 2 * MAX_LINE_BYTES, "limit", id="long"),
    ],
)
@pytest.mark.parametrize("after", [b"b,2\n", b'b,"2"\n', pytest.param(b"b,2\n" * 300, id="many")])
def test_a_bad_csv_row_hides_no_other(bad, cause, after):
    first, problem, *rest = read(b"time,value\na,1\n" + bad + b"\n" + after)
    assert (first.problem, problem.line) == (None, 3)
    assert cause in problem.problem
    assert [(row.line, row.values["value"]) for row in rest] == [(4 + n, "2") for n in range(after.count(b"\n"))]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"a":}', "not valid JSON"),
        (b'{"a":{"b":1,"b":2}}', "'b' is repeated"),
        (b'{"a":NaN}', "NaN"),
        (b"7", "not a JSON object"),
        (b'{"a":"\x81"}', "UTF-8"),
        pytest.param(b'{"a":' + b"9" * 5000 + b"}", "digits", id="digits"),
        pytest.param(b'{"a":' + b"[" * 9999 + b"]" * 9999 + b"}", "deeper", id="deep"),
        pytest.param(b'{"a":"' + b"x" * MAX_LINE_BYTES + b'"}', "limit", id="long"),
    ],
)
@pytest.mark.parametrize("form", [b"{}\n%s\n{}\n", b"[{},\n%s,\n{}]"])
def test_a_bad_json_row_hides_no_other(bad, cause, form):
    rows = read(form % bad)
    assert [(row.line, bool(row.problem)) for row in rows] == [(1, False), (2, True), (3, False)]
    assert cause in rows[1].problem


@pytest.mark.parametrize("first", [b'{"time":"a","val', b'ue":1}', b"# exported"])
def test_a_broken_first_line_is_still_json_lines(first):
    assert [bool(row.problem) for row in read(first + b"\n" + JSON_LINES)] == [True, False, False]


@pytest.mark.parametrize("data", [b"[{},\n{}", b'[{},\n{"a":'])
def test_an_array_that_was_cut_short_ends_in_a_problem(data):
    assert read(data)[-1].problem


def test_nesting_is_allowed_up_to_the_limit():
    rows = read(b"".join(b'{"[":' * depth + b"1" + b"}" * depth + b"\n" for depth in (MAX_DEPTH, MAX_DEPTH + 1)))
    assert [bool(row.problem) for row in rows] == [False, True]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Title\nwhen;reading\n1;2\n", "'time', 'value'. Line 2 has 'when', 'reading'"),
        (b"time,value,value\n", "2 columns are named 'value'"),
        (b"time,value,\x81C\n", "Save it as UTF-8"),
        (CLEAN.decode().encode("utf-16-le"), "with a byte-order mark"),
        (CLEAN.decode().encode("utf-16")[:-1], "UTF-16 text that is damaged or cut short"),
        (b'```json\n[{"time": "a"}]\n```', "Markdown fence"),
        (b"PK\x03\x04\x14\0", "workbook"),
        (b"PAR1\x15\x04", "Parquet"),
        (gzip.compress(CLEAN, mtime=0)[:-4], "cut short"),
        (gzip.compress(CLEAN, mtime=0)[:-8] + b"12345678", "damaged"),
        (b"\n", "is empty"),
    ],
)
def test_an_unreadable_file_is_refused_by_name(tmp_path, data, message):
    (tmp_path / "events").write_bytes(data)
    with pytest.raises(BadInput, match=f"^events.*{message}"):
        list(read_rows(tmp_path / "events", COLUMNS))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path, message in ((tmp_path / "none.csv", "does not exist"), (tmp_path, "is a folder")):
        with pytest.raises(BadInput, match=message):
            list(read_rows(path, COLUMNS))


def test_a_document_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(json_rows, "MAX_DOCUMENT_BYTES", 100)
    with pytest.raises(BadInput, match="JSON Lines"):
        read(b"[" + b"{}," * 50 + b"{}]")


def test_a_gzip_bomb_is_refused_in_little_memory():
    data = gzip.compress(CLEAN) + gzip.compress(b"x" * (1 << 20)) * 1000
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match="unpacks to over"):
            read(data, chunk=4096)
        assert tracemalloc.get_traced_memory()[1] < 8 * MAX_LINE_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("data", [CLEAN, b"time;value\na;1,5\nb;1.234\n", JSON_LINES, CLEAN.decode().encode("utf-16")])
def test_a_pipe_gives_each_row_as_it_arrives_and_announces_each_wait(monkeypatch, data, packed):
    packer = zlib.compressobj(wbits=31)
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        rows = read_rows("-", [*COLUMNS, "in", "other", "events"])
        assert next(rows) is None
        for part, expected in ((data[:-3], ("a", 1.5)), (data[-3:], ("b", 1234))):
            pipe.write(packer.compress(part) + packer.flush(zlib.Z_SYNC_FLUSH) if packed else part)
            assert readings(iter(rows.__next__, None)) == [expected]
        pipe.write(packer.flush() if packed else b"")
        pipe.close()
        assert not any(rows)


@given(
    st.lists(st.text('a é,;\t|"\n\0\\%', max_size=8).map(lambda text: f"<{text}>"), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.integers(1, 40),
)
def test_whatever_the_csv_module_writes_reads_back(cells, separator, chunk):
    table = [{"time": cell, "value": cell[::-1]} for cell in cells]
    writer = csv.DictWriter(text := io.StringIO(), COLUMNS, delimiter=separator)
    writer.writeheader()
    writer.writerows(table)
    assert [row.values for row in read(text.getvalue().encode(), chunk=chunk)] == table


def test_an_event_from_python_becomes_json():
    row = row_from_mapping("api", 1, {"at": datetime(2026, 3, 2, tzinfo=UTC), "n": Decimal("1.50"), "x": ("é\ud83d",)})
    assert row.text == '{"at":"2026-03-02T00:00:00+00:00","n":"1.50","x":["é\\ud83d"]}'
    assert row.values == json.loads(row.text)
    cycle = {}
    cycle["self"] = cycle
    for values in ({"a": object()}, {"a": float("nan")}, {1: 1, "1": 2}, cycle):
        assert row_from_mapping("api", 1, values).problem


def test_real_files(shared):
    path, calls = shared / "nab/realKnownCause/machine_temperature_system_failure.csv.gz", []
    rows = list(read_rows(path, ["timestamp", "value"], lambda *call: calls.append(call)))
    with gzip.open(path, "rt") as text:
        assert [row.values for row in rows] == list(csv.DictReader(text))
    assert calls == sorted(calls)
    assert calls[-1] == (path.stat().st_size,) * 2
    for path in (shared / "bambu/captured").iterdir():
        assert [row.values for row in read_rows(path, COLUMNS)] == [json.loads(path.read_bytes())]
