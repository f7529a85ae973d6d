import csv
import io
import json
from contextlib import nullcontext

import pytest
import rdflib
import typer
from graph.toy import LARGER, iri, three_entries, toy_model  # noqa: F401
from typer.testing import CliRunner

from rightful.cli import query as query_command
from rightful.core.errors import BadInput

app = typer.Typer()
app.command()(query_command.query)
app.callback()(lambda: None)


@pytest.fixture
def run(ledger, monkeypatch):
    monkeypatch.setattr(query_command, "open_ledger", lambda *_: nullcontext(ledger))

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    return invoke


def test_query_alone_lists_the_library(run):
    assert "larger  size=NUMBER  Which nuts are larger than this?" in run("query")
    assert json.loads(run("query", "--json"))[0]["name"] == "larger"


def test_a_table_has_short_ids_and_json_has_whole_ones(run):
    arguments = ("query", "larger", "--param", "size=2")
    assert run(*arguments).split() == ["size", "nut", "2", iri(3, "Nut1").short]
    assert run(*arguments, "--json") == run(*arguments, "--format", "json")
    assert json.loads(run(*arguments, "--json")) == [{"size": 2, "nut": iri(3, "Nut1")}]


def test_csv_holds_no_formula_and_keeps_negative_numbers(run):
    query = r'SELECT ?x { VALUES ?x { "=1+1" " @x" "-1+1" "\tx" "+1" -5 -1.5e-9 "a,\nb" true } }'
    cells = [cell for (cell,) in csv.reader(io.StringIO(run("query", query, "--format", "csv")))]
    assert cells == ["x", "'=1+1", "' @x", "'-1+1", "'\tx", "'+1", "-5", "-1.5e-09", "a,\nb", "true"]
    assert run("query", "larger", "--param", "size=9", "--format", "csv") == "size,nut\n"


def test_output_cannot_be_forged_or_be_invalid_json(run):
    assert run("query", r'SELECT ("a\nb\u001b" AS ?x) {}') == "x\na\\nb\\x1b\n"
    assert json.loads(run("query", "SELECT (1e0 / 0 AS ?x) {}", "--json")) == [{"x": "inf"}]


def test_ask_and_construct(run):
    assert run("query", "ASK { ?s a alg:Nut }") == "true\n"
    construct = "CONSTRUCT WHERE { ?s a alg:Bolt ; alg:size ?size }"
    assert '"1234567.891"^^' in run("query", construct)
    assert list(json.loads(run("query", construct, "--json"))[0]) == ["subject", "predicate", "object"]


@pytest.mark.parametrize(
    ("form", "extension", "parser"),
    [("turtle", "ttl", "turtle"), ("ntriples", "nt", "nt"), ("jsonld", "jsonld", "json-ld"), ("rdfxml", "rdf", "xml")],
)
def test_a_graph_is_written_as_rdf_with_every_digit(run, tmp_path, form, extension, parser):
    construct, file = "CONSTRUCT { ?s alg:size ?size } { ?s a alg:Bolt ; alg:size ?size }", tmp_path / f"a.{extension}"
    assert run("query", construct, "-o", file) == ""
    assert file.read_text() == run("query", construct, "--format", form)
    graph = rdflib.Graph().parse(file, format=parser)
    assert [size.toPython() for size in graph.objects()] == [1234567.891] * 3


def test_a_file_is_replaced_only_by_a_whole_result_and_never_the_journal(run, ledger, tmp_path):
    file = tmp_path / "nuts.csv"
    run("query", "larger", "--param", "size=2", "-o", file)
    for arguments in (("larger", "-o", file), ("ASK {}", "-o", ledger.folder / "journal.sqlite")):
        with pytest.raises(BadInput):
            run("query", *arguments)
    assert file.read_text() == f"size,nut\n2,{iri(3, 'Nut1')}\n"
    assert list(tmp_path.iterdir()) == [file]


def test_show_writes_the_text_and_needs_no_parameter(run):
    assert run("query", "larger", "--show") == json.loads(run("query", "larger", "--show", "--json"))["text"] == LARGER


@pytest.mark.parametrize(
    "arguments",
    [
        ("larger", "--param", "size"),
        ("ASK {}", "--timeout", "0"),
        ("ASK {}", "--format", "turtle"),
        ("ASK {}", "--format", "cvs"),
        ("ASK {}", "--format", "csv", "--json"),
        ("--show",),
    ],
)
def test_bad_options_are_bad_input(run, arguments):
    with pytest.raises(BadInput):
        run("query", *arguments)


def test_a_total_that_may_count_rows_twice_gets_its_hint_in_a_file_too(run, tmp_path):
    text = "SELECT (COUNT(*) AS ?rows) { ?row field:mine ?value }"
    said = CliRunner().invoke(app, ["query", text, "-o", str(tmp_path / "total.csv")]).stderr
    assert "To count each row once" in said
    assert (tmp_path / "total.csv").read_text("utf-8").split() == ["rows", "0"]


def test_an_unknown_prefix_or_term_is_named(run):
    with pytest.raises(BadInput, match=r"Line 1, column 18: an unknown prefix in \S+ .*Declare it, .*alg:"):
        run("query", "SELECT ?a { ?a a foo:Event }")
    text = "SELECT ?a { ?a a alg:Entty, alg:Entity ; field:mine 'alg:Quoted' }"
    said = CliRunner().invoke(app, ["query", text]).stderr
    assert said.splitlines() == ["No rows.", "The ontology has no alg:Entty. Did you mean 'alg:Entity'?"]


def test_a_missing_query_file_is_not_taken_for_a_misspelt_name(run):
    with pytest.raises(BadInput, match=r"There is no file nope\.rq\.$"):
        run("query", "nope.rq")


@pytest.mark.parametrize("name", ["nuts.xlsx", "nuts.parquet"])
def test_text_is_not_written_under_the_name_of_another_format(run, tmp_path, name):
    with pytest.raises(BadInput, match=r"Write a \.csv file"):
        run("query", "larger", "--param", "size=2", "-o", tmp_path / name)
    assert not (tmp_path / name).exists()
