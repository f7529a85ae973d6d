"""The library's queries, on exact rows, in our index and unchanged in rdflib."""

import pytest
import rdflib
from support import ACT, minute, purpose, reading

from rightful import Ledger
from rightful.core.resources import QUERIES

ROWS = [reading(0, 1), reading(1, -5), reading(2, "warm"), reading(3, 2)]
EXPECTED = {
    "actions": ("time entity action confidence approval", [(minute(0), "e", "go", 0.8, "autonomous")]),
    "withheld": ("time action reason", [(minute(3), "go", "cooldown")]),
    "rejected-rows": ("file line reason", [("Python", 2, "not-admitted"), ("Python", 3, "bad-row")]),
    "inputs": ("file line", [("Python", 1)]),
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    evidence = {"sample": {"of": "reading", "admit": "?value > 0", "trust": 0.8}}
    with Ledger(tmp_path_factory.mktemp("library")) as ledger:
        ledger.run(purpose(evidence=evidence, actions={"go": ACT | {"cooldown": "1h"}}), ROWS, entity="e")
        yield ledger, rdflib.Graph().parse(data=ledger.export(), format="turtle")


@pytest.mark.parametrize("name", sorted(path.stem for path in (QUERIES / "library").glob("*.rq")))
def test_rows(store, name):
    (ledger, graph), (columns, expected) = store, EXPECTED[name]
    text = (QUERIES / "library" / f"{name}.rq").read_text()
    params = {"record": ledger.actions()[0].iri} if "$record" in text else {}
    assert [tuple(row[column] for column in columns.split()) for row in ledger.query(name, params)] == expected
    other = graph.query(text, initBindings={key: rdflib.URIRef(value) for key, value in params.items()})
    assert [tuple(row[column].toPython() for column in columns.split()) for row in other] == expected
