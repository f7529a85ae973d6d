"""The same rows give the same conclusions in every format, and what is not rows is refused."""

import io
import json

import pandas
import polars
import pyarrow
import pytest
from ruamel.yaml import YAML
from support import served
from typer.testing import CliRunner

from rightful import Ledger
from rightful.algebra import load_purpose
from rightful.cli import app
from rightful.core.errors import BadInput

PURPOSE = """\
# Crèmerie, à 8 °C
purpose: cold-chain
version: 1.0.0
events:
  reading:
    time: {from: logged, zone: Europe/Paris}
    entity: {from: fridge, register: true}
    fields: {temp_c: number}
evidence:
  sample: {of: reading, trust: 0.9}
meaning:
  when: "?temp_c > 8"
  axes:
    excess: {value: "?temp_c - 8", range: [0, 50]}
aggregate: {window: 30m, min-signals: 2}
actions:
  alert: {when: "?excess > 0.5", reversibility: reversible}
"""
CSV = """\
logged;fridge;temp_c;note
2026-05-01 10:00;crèmerie;4,1;
2026-05-01 10:05;crèmerie;8,6;door open
2026-05-01 10:05;fish;1,2;
2026-05-01 10:10;crèmerie;9,4;
"""
FRAME = pandas.read_csv(io.StringIO(CSV), sep=";", decimal=",", parse_dates=["logged"])
RECORDS = FRAME.to_json(orient="records", date_format="iso")


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return io.BytesIO(stream.getvalue())


INPUTS = {
    "windows-1252": lambda: io.BytesIO(CSV.encode("cp1252")),
    "utf-16": lambda: io.BytesIO(CSV.replace(";", "\t").encode("utf-16")),
    "xlsx": lambda: saved(lambda stream: FRAME.to_excel(stream, index=False)),
    "parquet": lambda: saved(FRAME.to_parquet),
    "nested json": lambda: io.BytesIO(f'// An export\n{{"data": {RECORDS},}}'.encode()),
    "pandas": lambda: FRAME.set_index("logged").tz_localize("Europe/Paris").astype({"fridge": "category"}),
    "polars": lambda: polars.from_pandas(FRAME).lazy(),
    "arrow": lambda: pyarrow.table(FRAME),
}


@pytest.fixture(scope="module")
def purpose(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs") / "cold.yaml"
    path.write_text(PURPOSE, "cp1252")
    return load_purpose(path)


@pytest.mark.parametrize("form", INPUTS)
def test_every_form_raises_the_alert_and_repeats_the_plain_csv(purpose, tmp_path, form):
    with Ledger(tmp_path / "store") as ledger:
        summary = ledger.run(purpose, INPUTS[form]())
        assert (summary.rows, summary.refused, summary.actions) == (4, 0, {"alert": 1})
        assert bool(summary.notices) == (form == "windows-1252")
        assert ledger.run(purpose, io.BytesIO(CSV.encode())).duplicates == 4


@pytest.mark.parametrize("text", [CSV, RECORDS], ids=["csv", "json"])
def test_a_file_whose_encoding_was_assumed_is_named_once(purpose, tmp_path, text):
    polish = text.replace("fish", "Łódź").replace("crèmerie", "Gdańsk")
    (tmp_path / "old.txt").write_text(polish, "cp1250")
    (tmp_path / "new.txt").write_text(polish, "utf-8")
    with Ledger(tmp_path / "store") as ledger:
        (notice,) = ledger.run(purpose, tmp_path / "old.txt", tmp_path / "new.txt").notices
    assert notice.startswith("old.txt has text that is not UTF-8, which was read as Windows-1252.")


def test_a_purpose_may_be_json_with_comments(purpose, tmp_path):
    text = json.dumps(YAML(typ="safe").load(PURPOSE), indent="\t").replace("\n}", ", /* the end */\n}")
    path = tmp_path / "cold.json"
    path.write_text("// It's cold: {\n" + text.replace('"1.0.0",', '"1.0.0", // first'), "utf-16")
    with Ledger(tmp_path / "store") as ledger:
        ledger.declare(purpose)
        assert ledger.run(path, FRAME).actions == {"alert": 1}


@pytest.mark.parametrize(
    "value",
    [
        {"logged": ["2026-05-01"], "fridge": ["fish"], "temp_c": [1]},
        ["a.csv", "b.csv"],
        (line for line in CSV.splitlines()),
        [("2026-05-01", "fish", 1)],
        FRAME["fridge"],
        FRAME.to_numpy(),
        FRAME.rename(columns=str.swapcase).add_prefix("x"),
        polars.Series([1]),
        pyarrow.chunked_array([[1]]),
        io.StringIO(CSV),
        CSV.encode(),
        None,
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_not_rows_is_refused_before_anything_is_written(purpose, tmp_path, value):
    with Ledger(tmp_path / "store") as ledger, pytest.raises(BadInput, match=r"not rows|none of the columns"):
        ledger.run(purpose, FRAME, value)
    assert not any(tmp_path.iterdir())


def test_the_command_and_the_server_choose_a_sheet_and_a_list(tmp_path):
    declared = tmp_path / "cold.yaml"
    declared.write_text(PURPOSE, "utf-8")
    book = tmp_path / "book.xlsx"
    with pandas.ExcelWriter(book) as writer:
        FRAME[:1].to_excel(writer, sheet_name="April", index=False)
        FRAME[1:].to_excel(writer, sheet_name="May", index=False)
    document = tmp_path / "answer.json"
    document.write_text(f'{{"old": [{{"fridge": "fish"}}], "new": {RECORDS}}}')

    options = ["--sheet", "May", "--rows-at", "new", "--store", tmp_path / "store", "--json"]
    result = CliRunner().invoke(app, list(map(str, ["run", declared, book, document, *options])))
    assert json.loads(result.stdout)["rows"] == 3 + 4
    with Ledger(tmp_path / "store") as ledger, served.client(ledger, purposes=[declared]) as client:
        for file, rows in ((book, 1), (document, 4)):
            reply = client.post("/api/events?purpose=cold-chain&sheet=April&rows_at=new", content=file.read_bytes())
            assert reply.json()["duplicates"] == rows
