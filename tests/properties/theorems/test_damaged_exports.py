"""For each axiom, an export that breaks it, and that `validate` rejects in the axiom's name."""

import pyoxigraph as ox
import pytest
from support.damage import DERIVED, GENERATED, Data, iri, kiln, moment, restaged


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return kiln(tmp_path_factory.mktemp("kiln"))


@pytest.fixture
def data(exported):
    return Data(exported.nodes)


@pytest.fixture
def validate(data, ledger, tmp_path):
    def report():
        (tmp_path / "export.nt").write_text(data.text(), "utf-8")
        return ledger.validate(tmp_path / "export.nt")

    return report


def names(report, axiom, node):
    """Whether the report fails this very record, with a message that starts with the axiom."""
    found = {(each.message.partition(":")[0], each.focus) for each in report.violations}
    return not report.conforms and (axiom, node.value) in found


def test_the_undamaged_export_conforms(validate):
    assert validate().conforms


def test_a1_evidence_that_no_operator_made(data, validate):
    data.set("alg:Evidence", GENERATED)
    assert names(validate(), "A1", data("alg:Evidence"))


def test_a2_a_deferral_passed_off_as_an_action(data, validate):
    data.add("alg:Deferral", "a", ox.NamedNode(iri("alg:Action")))
    assert names(validate(), "A2", data("alg:Deferral"))


def test_a3_evidence_that_rests_on_an_action(data, validate):
    data.add("alg:Evidence", DERIVED, "alg:Action")
    assert names(validate(), "A3", data("alg:Evidence"))


def test_a4_a_claim_that_was_written_over(data, validate):
    data.add("alg:Claim", "prov:generatedAtTime", moment(2025))
    assert names(validate(), "A4", data("alg:Claim"))


def test_a5_a_meaning_built_on_a_rejection(data, validate):
    data.add("alg:Meaning", DERIVED, "alg:Rejection")
    assert names(validate(), "A5", data("alg:Rejection"))


def test_a6_a_signal_about_nobody(data, validate):
    data.set("alg:Signal", "alg:entity")
    assert names(validate(), "A6", data("alg:Signal"))


def test_a7_a_reading_made_without_the_state(data, validate):
    restaged("alg:Meaning", "admission")(data)
    assert names(validate(), "A7", data("alg:Meaning", GENERATED))


def test_a8_an_action_straight_from_a_signal(data, validate):
    data.set("alg:Action", DERIVED, "alg:Signal")
    assert names(validate(), "A8", data("alg:Action"))


def test_a9_a_signal_dated_later_than_its_event(data, validate):
    data.set(data("alg:Signal", "alg:anchor"), "alg:time", moment(2000))
    assert names(validate(), "A9", data("alg:Signal"))


def test_a10_an_action_whose_ground_is_missing(data, validate):
    del data.nodes[data("alg:Action", DERIVED)]
    assert names(validate(), "A10", data("alg:Action"))


def test_a11_a_crossing_with_no_arrow(data, validate):
    data.set("alg:Arrow", "alg:sourcePurpose", ox.Literal("kiln@2.0.0"))
    assert names(validate(), "A11", data("alg:Transport"))
