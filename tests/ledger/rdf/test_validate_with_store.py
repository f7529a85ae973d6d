import pytest
from graph.shacl.preparing import EX, found, write

from rightful import Ledger
from rightful.core.errors import BadInput

SHAPES = "ex:Loan-shape sh:targetClass ex:Loan ; sh:property [ sh:path ex:borrower ; sh:class ex:Member ] ."


def test_files_are_judged_with_the_store_by_given_shapes_or_by_the_loaded_ones(tmp_path):
    shapes = write(tmp_path / "shapes.ttl", SHAPES)
    loans = write(tmp_path / "loans.ttl", "ex:a a ex:Loan ; ex:borrower ex:m . ex:b a ex:Loan ; ex:borrower ex:x .")
    with Ledger(tmp_path / "store") as ledger:
        ledger.load(write(tmp_path / "members.ttl", "ex:m a ex:Member ."))
        assert len(found(ledger.validate(loans, shapes=shapes))) == 2
        only_the_stranger = {(EX + "b", EX + "borrower")}
        assert found(ledger.validate(loans, shapes=shapes, with_store=True)) == only_the_stranger
        ledger.load(shapes, shapes=True)
        assert found(ledger.validate(loans, with_store=True)) == only_the_stranger


@pytest.mark.parametrize("options", [{"each": True}, {"inference": "rdfs"}, {"ont_graph": "terms.ttl"}])
def test_options_that_the_store_would_ignore_are_refused(tmp_path, options):
    with pytest.raises(BadInput) as caught:
        Ledger(tmp_path).validate("data.ttl", with_store=True, **options)
    assert caught.value.code == "conflicting-options"
