import json
from contextlib import nullcontext

import pytest
import typer
from graph.toy import EX, iri, three_entries, toy_model, write  # noqa: F401
from typer.testing import CliRunner

from rightful.cli import export, reason
from rightful.core.errors import BadInput
from rightful.core.vocabulary import OWL

app = typer.Typer()
for command in (reason.reason, export.export):
    app.command()(command)


@pytest.fixture
def run(ledger, monkeypatch):
    for module in (export, reason):
        monkeypatch.setattr(module, "open_ledger", lambda store: nullcontext(ledger))

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    return invoke


def test_export_writes_to_standard_output_or_a_file(run, tmp_path):
    assert run("export").startswith("@prefix")
    assert json.loads(run("export", "--json"))
    assert run("export", "--limit", 1, "-o", tmp_path / "a.nt") == ""
    assert (tmp_path / "a.nt").read_text() == run("export", "--limit", 1, "--format", "ntriples")


def test_a_selection_says_how_much_it_cites(run, tmp_path):
    done = json.loads(run("export", "--cone", "0002/Bolt1", "-o", tmp_path / "a.nt", "--json"))
    assert (done["selected"], done["cited"]) == (1, 1)


@pytest.mark.parametrize(
    "arguments",
    [
        "export --prov --shapes",
        "export --limit 0",
        "export --json --format turtle",
        "export --module toy",
        "export --ontology --module none",
        "export --shapes --subject toy",
        "export --since soon",
        "export --since 2026-03-03 --until 2026-03-02",
        "export --until 2026-03-02T12:00",
        "export --cone 0002/Nut1 --limit 1",
        "export --cone 9999",
        "reason missing.ttl",
        "reason --max-triples 0",
    ],
)
def test_bad_options_are_bad_input(run, arguments):
    with pytest.raises(BadInput):
        run(*arguments.split())


def test_reason_gives_the_cause_in_words_and_exits_1(run, tmp_path):
    assert run("reason").startswith("Consistent")
    mine = write(tmp_path / "mine.ttl", f"alg:fits rdfs:range ex:Hole . ex:Hole <{OWL}disjointWith> alg:Item .")
    assert run("reason", mine).startswith("Consistent: 2 triples")
    nut = iri(1, "Nut1").short
    assert run("reason", mine, "--limit", 1, status=1).splitlines()[:7] == [
        f"{nut} is in both {EX}Hole and alg:Item, which are disjoint.",
        f"  It is in {EX}Hole because",
        f"    {iri(1, 'Bolt1').short} alg:fits {nut}",
        f"    every value of alg:fits is in {EX}Hole (range)",
        "  It is in alg:Item because",
        f"    {nut} is stated to be in alg:Nut",
        "    every alg:Nut is in alg:Item (subclass)",
    ]
    report = json.loads(run("reason", mine, "--with-store", "--json", status=1))
    assert [found["individual"] for found in report["inconsistencies"]] == [iri(n, "Nut1") for n in (1, 2, 3)]
