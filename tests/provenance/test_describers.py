import pytest

from rightful.core.iris import Iri
from rightful.core.modules import MODULES
from rightful.core.records import Record, record_class
from rightful.provenance import describers, walker
from rightful.provenance.describers import Question
from rightful.provenance.why import find

NOVELTY = Iri(f"urn:rightful:{'a' * 32}/Novelty1")


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.name)
def test_every_module_has_a_describer_that_names_only_its_own_classes(module):
    describer = describers.describer_of(Record.of(NOVELTY, f"{module.prefix}:Novelty", {}))
    assert describer is module.part("explain").DESCRIBER
    for type in (*describer.retractable, *describer.results):
        assert type.startswith(f"{module.prefix}:")
        assert record_class(type) is not Record


@pytest.mark.parametrize("prefix", [*(module.prefix for module in MODULES), "unheard"])
def test_a_class_that_nobody_describes_still_gets_a_line(prefix):
    record = Record.of(NOVELTY, f"{prefix}:Novelty", {"core:name": "the first", "core:description": "the first"})
    line = describers.line_of(None, record)
    assert line.label.lower() == "novelty"
    assert "the first" in line.text
    assert not describers.is_retractable(record)


def test_the_first_line_is_the_top_of_the_whole_explanation(ledger):
    ledger.demo()
    _, action = find(ledger.session, None)
    whole = ledger.why(action.iri)
    top = walker.first_line(Question(ledger.session.view(), action))
    assert (top.label, top.text, top.id, top.facts) == (whole.label, whole.text, whole.id, whole.facts)
    assert whole.because
    assert not top.because
