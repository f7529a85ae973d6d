import json
from contextlib import nullcontext

import pytest
import typer
from graph.toy import EX, HEAD, three_entries, toy_model, write  # noqa: F401
from typer.testing import CliRunner

from rightful.cli import validate as validate_command
from rightful.core.errors import BadInput
from rightful.core.vocabulary import expand
from rightful.graph.shacl.shapes import TYPE

FIRST = HEAD.count("\n") + 1
NUT = "ex:n a alg:Nut ; alg:size 1e0 ."
app = typer.Typer()
app.command()(validate_command.validate)


@pytest.fixture
def run(ledger, monkeypatch):
    monkeypatch.setattr(validate_command, "open_ledger", lambda store: nullcontext(ledger))

    def invoke(*arguments, status=0, input=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    return invoke


def test_validate_groups_findings_by_shape(run, tmp_path):
    assert run() == "Conforms: 6 nodes checked, 0 findings.\n"
    bad = write(tmp_path / "bad.ttl", " ".join(f"ex:n{n} a alg:Nut ." for n in range(7)))
    lines = run(bad, status=1).splitlines()
    assert lines[:3] == [f"{EX}size  (7 violations)", "  Give a size.", f"    {EX}n0  alg:size  ({bad}:{FIRST})"]
    assert lines[7] == "    and 2 more; the JSON report lists them all"
    assert lines[8:] == ["", "Does not conform: 7 nodes checked, 7 findings."]
    report = json.loads(run(bad, "--json", status=1))
    assert (report["conforms"], report["targets"], report["violations"][0]["focus"]) == (False, 7, EX + "n0")


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("text", "Nothing was validated"),
        ("json", '"conforms": false'),
        ("junit", "<failure"),
        ("sarif", '"level": "error"'),
        ("turtle", "sh:conforms false"),
    ],
)
def test_validating_nothing_says_so_and_fails(run, tmp_path, form, said):
    (tmp_path / "empty.ttl").touch()
    output = run(tmp_path / "empty.ttl", "--format", form, status=1)
    assert said in output
    assert "Nothing was validated" in output


@pytest.mark.parametrize(
    ("severity", "statuses"),
    [("sh:Violation", (1, 1, 1)), ("sh:Warning", (0, 1, 1)), ("sh:Info", (0, 0, 1)), ("ex:Warning", (1, 1, 1))],
)
def test_the_threshold_sets_the_status_and_the_failures(run, tmp_path, severity, statuses):
    both = write(tmp_path / "a.ttl", f"ex:S sh:targetNode ex:a ; sh:class ex:T ; sh:severity {severity} .")
    for threshold, status in zip(("violation", "warning", "info"), statuses, strict=True):
        output = run(both, "--shapes", both, "--fail-on", threshold, "--format", "junit", status=status)
        assert output.count("<failure") == status


def test_each_file_stands_alone(run, tmp_path):
    bolt = write(tmp_path / "bolt.ttl", "ex:b a alg:Bolt ; alg:size 1e0 ; alg:fits ex:n .")
    files = bolt, write(tmp_path / "nut.ttl", NUT), write(tmp_path / "none.ttl", "")
    assert run(*files).startswith("Conforms: 2 nodes")
    found = json.loads(run("--each", *files, "--json", status=1))["violations"]
    assert [(each["file"], each["line"]) for each in found] == [(str(bolt), FIRST), (str(files[2]), None)]


def test_shapes_come_from_several_files_and_data_from_the_input(run, tmp_path):
    outer = write(tmp_path / "a.ttl", "ex:S sh:targetClass alg:Nut ; sh:property ex:P .")
    inner = write(tmp_path / "b.ttl", "ex:P sh:path ex:p ; sh:minCount 2 .")
    arguments = ("-", "--shapes", outer, "--shapes", inner)
    assert f"{EX}p needs at least 2 values." in run(*arguments, input=HEAD + NUT, status=1)
    with pytest.raises(BadInput, match=r"^the input is not valid"):
        run(*arguments, input="<a> .")
    write(inner, "ex:P sh:minCount 2 .")
    with pytest.raises(BadInput, match=r"a\.ttl and .*b\.ttl.*has no sh:path"):
        run(*arguments, input=HEAD + NUT)


@pytest.mark.parametrize(("name", "form"), [("r.XML", "junit"), ("r.sarif", "sarif"), ("r.nt", "nt"), ("r", "text")])
def test_the_extension_names_the_format(run, tmp_path, name, form):
    assert run("-o", tmp_path / name) == ""
    assert (tmp_path / name).read_text() == run("--format", form)


def test_a_report_never_replaces_what_was_read(run, ledger, tmp_path):
    data, shapes = write(tmp_path / "a.ttl", NUT), write(tmp_path / "s.ttl", "")
    for arguments in ((data, "-o", data), ("--shapes", shapes, "-o", shapes), ("-o", ledger.folder / "r.txt")):
        with pytest.raises(BadInput, match="another file"):
            run(*arguments)
    assert (data.read_text(), shapes.read_text()) == (HEAD + NUT, HEAD)


@pytest.mark.parametrize("arguments", [("--format", "sariff"), ("--json", "--format", "nt"), ("--each",), ("-", "-")])
def test_bad_options_are_bad_input(run, arguments):
    with pytest.raises(BadInput):
        run(*arguments)


TRIG = f"{HEAD}ex:g {{ ex:n a alg:Nut }}"
QUAD = f"<{EX}n> <{TYPE}> <{expand('alg:Nut')}> <{EX}g> .\n"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.TTL", "\ufeff" + f"{HEAD}ex:n a alg:Nut .\n".replace("\n", "\r\n"), FIRST),
        ("a.txt", f"{HEAD}ex:n a alg:Nut .", FIRST),
        ("a.TriG", TRIG, FIRST),
        ("a.nq", "\n" + QUAD, 2),
        ("a.jsonld", json.dumps({"@id": EX + "n", "@type": expand("alg:Nut")}), None),
    ],
    ids=range(5),
)
def test_a_file_is_read_as_it_was_saved(run, tmp_path, name, text, line):
    (tmp_path / name).write_bytes(text.encode())
    (found,) = json.loads(run(tmp_path / name, "--json", status=1))["violations"]
    assert (found["focus"], found["shape"], found["line"]) == (EX + "n", EX + "size", line)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ttl", TRIG.encode(), "ends in .trig"),
        ("a.nt", QUAD.encode(), "ends in .nq"),
        ("a.owl", (HEAD + NUT).encode(), "ends in .ttl"),
        ("a.ttl", (HEAD + NUT).encode("utf-16-le"), "UTF-16"),
    ],
    ids=range(4),
)
def test_a_misnamed_file_is_refused_with_the_cause(run, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        run(tmp_path / name)


def test_validate_takes_an_ontology_and_the_files_of_imports(run, tmp_path):
    data = write(tmp_path / "data.ttl", "ex:a a ex:T .")
    ontology = write(tmp_path / "ontology.ttl", "ex:T rdfs:subClassOf ex:U .")
    top = write(tmp_path / "top.ttl", "<> <http://www.w3.org/2002/07/owl#imports> <urn:x:base?v=1> .")
    base = write(tmp_path / "base.ttl", "ex:S sh:targetClass ex:U ; sh:nodeKind sh:Literal .")
    assert "1 finding" in run(data, "-s", top, "-e", ontology, "--imports", f"urn:x:base?v=1={base}", status=1)
    with pytest.raises(BadInput, match="IRI=FILE"):
        run("-s", top, "--imports", data)
