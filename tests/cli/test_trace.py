import json

import pytest
from support import ACT, purpose, reading, rightful
from typer.testing import CliRunner

from rightful.cli import app


@pytest.fixture
def ask(ledger):
    ledger.run(purpose(actions={"go": ACT}), [reading(0, 1, source="a=b"), reading(1, 1, source="c")], entity="e")
    return lambda *words: CliRunner().invoke(app, [*words, "--store", str(ledger.folder)], catch_exceptions=False)


@pytest.mark.parametrize("view", ["terms", "log", "cone", "meaning", "polynomial"])
def test_every_view_is_text_or_json(ledger, ask, view):
    answer = json.loads(ask("trace", "--view", view, "--json").stdout)
    assert (list(answer), answer["id"]) == (["id", view], ledger.actions()[-1].iri)
    assert ask("trace", "--view", view).stdout.strip()


def test_values_are_by_source_and_one_that_matches_none_is_a_warning(ask):
    done = ask("trace", "--evaluate", "cheapest", "--value", "a=b=2.5", "--value", "cc=9")
    assert (done.stdout, "'cc'. Did you mean 'c'?" in done.stderr) == ("3.5\n", True)
    assert json.loads(ask("trace", "--evaluate", "weakest-link", "--json").stdout)["value"] == 0.8


@pytest.mark.parametrize("words", [["--value", "c=1"], ["--evaluate", "cheapest", "--value", "5"], ["--view", "tree"]])
def test_bad_options_exit_with_2(ledger, ask, words):
    assert rightful("trace", *words, "--store", ledger.folder).returncode == 2


def test_why_draws_what_the_api_draws(ledger, ask):
    assert ask("why", "--format", "mermaid").stdout == ledger.why().mermaid() + "\n"
    done = ask("why", "--entity", "e", "--purpose", "test", "--at", "2026-03-02", "--format", "dot")
    assert done.stdout == ledger.why(entity="e", at="2026-03-02").dot() + "\n"


def test_a_record_in_json_is_an_object_with_its_properties(ledger, ask):
    cone = json.loads(ask("trace", "--view", "cone", "--json").stdout)["cone"]
    raw = next(record for record in cone if record["type"] == "alg:RawData")
    assert list(raw) == ["iri", "type", "properties", "role"]
    assert (raw["properties"]["core:name"], raw["role"]) == ("reading", "prov:Entity")
