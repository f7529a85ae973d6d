import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import rdflib
from graph.toy import EX, HEAD, append, entry, three_entries, toy_model, write  # noqa: F401
from pre_commit.clientlib import load_manifest
from support import require_program

from rightful import BadInput
from rightful.testing import assert_conforms


@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
def test_a_ledger_a_store_a_file_and_a_graph_conform(ledger, tmp_path):
    ledger.export(tmp_path / "a.ttl")
    graphs = rdflib.Graph().parse(tmp_path / "a.ttl"), rdflib.Dataset()
    graphs[1].graph(rdflib.URIRef(EX + "g")).parse(tmp_path / "a.ttl")
    for data in (ledger, ledger.folder, str(ledger.folder), tmp_path / "a.ttl", *graphs):
        assert assert_conforms(data).targets == 6


def test_a_failure_names_the_record_the_rule_and_the_fix():
    with pytest.raises(AssertionError) as failure:
        assert_conforms(rdflib.Graph().parse(data=HEAD + "ex:n a alg:Nut ."))
    assert str(failure.value).startswith(f"{EX}size  (1 violation)\n  Give a size.\n    {EX}n  alg:size")
    assert [each.name for each in failure.traceback.filter(failure)][-1].startswith("test_")


def test_a_warning_fails_when_asked(tmp_path):
    append(tmp_path, entry(1, alg_note="long " * 9))
    assert_conforms(tmp_path)
    with pytest.raises(AssertionError, match="Be brief"):
        assert_conforms(tmp_path, fail_on="warning")


def test_an_ontology_and_inference_reach_the_validation(tmp_path):
    head = "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    texts = {
        "data": "<urn:a> a <urn:Person> ; <urn:name> 1 . <urn:b> <urn:age> 2 .",
        "shapes": "[] sh:targetClass <urn:Person> ; sh:property [ sh:path <urn:name> ; sh:minCount 1 ] .",
        "ontology": "<urn:age> rdfs:domain <urn:Person> .",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.ttl").write_text(head + text)
    data, shapes, ontology = (tmp_path / f"{name}.ttl" for name in texts)
    assert_conforms(data, shapes=shapes, ont_graph=ontology)
    with pytest.raises(AssertionError, match="urn:b"):
        assert_conforms(data, shapes=shapes, ont_graph=ontology, inference="rdfs")


def test_nothing_does_not_conform(ledger):
    with pytest.raises(AssertionError, match="Nothing was validated"):
        assert_conforms(rdflib.Graph())
    for data in ((), (ledger, "a.ttl"), (None,)):
        with pytest.raises(BadInput):
            assert_conforms(*data)


def test_pre_commit_runs_the_hook_on_each_rdf_file(tmp_path):
    require_program("git")
    (hook,) = load_manifest(str(Path(__file__).parents[1] / ".pre-commit-hooks.yaml"))
    local = {key: hook[key] for key in ("id", "name", "entry", "files")}
    local |= {"language": "system", "args": ["--shapes", "shapes.txt"]}
    repo = write(tmp_path / "repo/shapes.txt", "ex:S sh:targetClass ex:T ; sh:class ex:U .").parent
    (repo / ".pre-commit-config.yaml").write_text(json.dumps({"repos": [{"repo": "local", "hooks": [local]}]}))
    write(repo / "bad.TTL", "ex:a a ex:T .")
    write(repo / "good.ttl", "ex:a a ex:T, ex:U .")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": repo, "env": environment | {"PRE_COMMIT_HOME": str(tmp_path / "cache")}, "text": True}
    for arguments in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *arguments], check=True, **options)
    done = subprocess.run([sys.executable, "-m", "pre_commit", "run"], capture_output=True, **options)
    assert done.returncode == 1
    assert "(bad.TTL:" in done.stdout
    assert "2 nodes checked, 1 finding." in done.stdout
