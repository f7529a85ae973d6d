"""Loaded shapes see each form once too, and judge whole what may depend on more than the entry."""

import pytest
from ledger.loads.test_shapes import AT_MOST_60, HEAD, values, with_query
from support import purpose, readings

from rightful.ledger.loads.shapes import LoadedShapes


@pytest.fixture
def judged(monkeypatch):
    """The nodes that reach an engine, which accepts them all."""
    nodes = []
    monkeypatch.setattr(LoadedShapes, "check_nodes", lambda _, foci, *__, **___: nodes.extend(foci) or [])
    return nodes


def load(ledger, triples, *, shapes):
    file = ledger.folder.with_name("rules.ttl" if shapes else "classes.ttl")
    file.write_text(HEAD + triples, "utf-8")
    ledger.load(file, shapes=shapes)


def run_one_by_one(ledger, numbers):
    for row in readings(*numbers):
        ledger.run(purpose(), [row], entity="oven")


def test_a_known_form_still_tells_a_value_at_a_bound_from_one_beyond(ledger):
    load(ledger, AT_MOST_60, shapes=True)
    run_one_by_one(ledger, [10, 20, 30, 60, 60.000001, 40, 61])
    assert values(ledger) == [10, 20, 30, 60, 40]


def test_a_load_that_changes_the_classes_starts_afresh(ledger):
    load(ledger, AT_MOST_60.replace("alg:Evidence", "ex:Checked"), shapes=True)
    rows = readings(70, 71, 72, 73)
    ledger.run(purpose(), rows[:3], entity="oven")
    load(ledger, "alg:Evidence rdfs:subClassOf ex:Checked .", shapes=False)
    ledger.run(purpose(), rows[3:], entity="oven")
    assert values(ledger) == [70, 71, 72]


@pytest.mark.parametrize(
    ("shapes", "is_whole"),
    [
        (AT_MOST_60, False),
        ("ex:S sh:targetClass alg:Evidence ; sh:path (alg:entity core:name) ; sh:minCount 1 .", True),
        ("ex:S sh:targetClass alg:Evidence ; sh:path alg:entity ; sh:class alg:Entity .", True),
        ("ex:S sh:targetClass core:Transaction ; sh:path core:command ; sh:minCount 1 .", True),
        ("ex:S sh:targetClass alg:RawData ; sh:path prov:wasGeneratedBy ; sh:minCount 1 .", True),
        ("ex:S sh:targetSubjectsOf alg:trust ; sh:nodeKind sh:IRI .", True),
        (with_query("$this field:value 99"), True),
    ],
    ids=["own values", "path", "class", "derived target", "derived property", "subjects", "query"],
)
def test_only_a_shape_that_reads_what_its_target_stores_is_spared_a_known_form(ledger, judged, shapes, is_whole):
    load(ledger, shapes, shapes=True)
    rows = readings(*[10] * 26)
    ledger.run(purpose(), rows[:-6], entity="oven")
    assert judged
    judged.clear()
    ledger.run(purpose(), rows[-6:], entity="oven")
    assert (len(judged) >= 6) == is_whole
