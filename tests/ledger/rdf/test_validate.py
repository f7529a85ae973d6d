import subprocess
import sys

import pytest
from graph.toy import NOON, append, entry, iri, silent_server, summary, three_entries, toy_model  # noqa: F401

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.graph.shacl import citations
from rightful.ledger.rdf import store_validation


def refusal(call, *arguments, **options):
    with pytest.raises(BadInput) as caught:
        call(*arguments, **options)
    return caught.value.code


def test_importing_the_services_leaves_the_slow_libraries_alone():
    script = "import sys; from rightful.ledger.rdf import query, reason, validate; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not imported & {"owlrl", "pyshacl", "rdflib"}


def test_reading_a_missing_store_creates_nothing(tmp_path):
    missing = Ledger(tmp_path / "none")
    assert {refusal(missing.query, "ASK {}"), refusal(missing.validate), refusal(missing.export)} == {"no-store"}
    assert "subClassOf" in missing.export(part="ontology")
    assert not list(tmp_path.iterdir())


def test_a_store_in_batches_gives_the_findings_of_the_reference_engine(tmp_path, monkeypatch):
    monkeypatch.setattr(store_validation, "_BATCH_CHARACTERS", 1)
    smaller = entry(3, alg_size=0.5, prov_wasDerivedFrom=iri(1, "Nut1"), alg_note="x" * 50)
    dangling = [
        entry(4, alg_fits=iri(99, "Nut1")),
        entry(5, alg_fits=iri(1, "Nut7")),
        entry(6, alg_fits=iri(6, "Nut7")),
    ]
    append(tmp_path, entry(1), entry(2, alg_size=None), smaller, *dangling)
    with Ledger(tmp_path) as graphs:
        report = graphs.validate()
        assert report == graphs.validate(engine="pyshacl")
    assert (report.conforms, report.targets) == (False, 12)
    assert {shape for shape, _ in summary(report.violations)} == {"size", "note", "Grows", "fits", citations.SHAPE}
    missing = [(found.focus, found.value) for found in report.violations if found.shape == citations.SHAPE]
    assert missing == [
        (iri(4, "Bolt1"), iri(99, "Nut1")),
        (iri(5, "Bolt1"), iri(1, "Nut7")),
        (iri(6, "Bolt1"), iri(6, "Nut7")),
    ]
