"""The library's queries, on exact rows, in our index and unchanged in rdflib."""

import pytest
import rdflib
from support import ACT, minute, purpose, reading
from workshop import workshop

from rightful import Ledger
from rightful.core.resources import QUERIES

ROWS = [reading(0, 1), reading(1, -5), reading(2, "warm"), reading(3, 2)]
EXPECTED = {
    "actions": ("time entity action confidence approval", [(minute(0), "e", "go", 0.8, "autonomous")]),
    "withheld": ("time action reason", [(minute(3), "go", "cooldown")]),
    "rejected-rows": ("file line reason", [("Python", 2, "not-admitted"), ("Python", 3, "bad-row")]),
    "inputs": ("file line", [("Python", 1)]),
}
PINNED = "blueprint:repair capability:editor constraint:safe policy:open role:owner skill:edit skill:test success:works"
OF_CONTRACTS = {
    "pins": ("task version", [("mend", f"{line}@1.0.0") for line in PINNED.split()]),
    "revoked-pins": ("task version reason", [("mend", "skill:edit@1.0.0", "It leaks")]),
    "resolutions": (
        "state task rejected code",
        [
            ("Closed", "mend", "skill:unheard-of@1.0.0", "NOT_FOUND"),
            ("Missing", "mend", None, None),
            ("Missing", "paint", None, None),
        ],
    ),
    "open-gaps": (
        "task kind target versions origin",
        [
            ("mend", "BindingProvider", "capability:editor", "1.0.0", None),
            ("paint", "Semantic", "skill:spray", "^2", None),
        ],
    ),
    "decisions": (
        "task principal action resource state outcome code",
        [
            ("mend", "agent", "fix", "part:axle", "Executable", "Allow", "AUTHORIZED"),
            ("mend", "agent", "fix", "part:axle", "Unauthorized", "Deny", "REVOKED_GRANT"),
        ],
    ),
    "quarantined": ("version producer by", [("skill:polish@1.0.0", "a-model", "finder")]),
}


@pytest.fixture(scope="module")
def algebra(tmp_path_factory):
    evidence = {"sample": {"of": "reading", "admit": "?value > 0", "trust": 0.8}}
    with Ledger(tmp_path_factory.mktemp("library")) as ledger:
        ledger.run(purpose(evidence=evidence, actions={"go": ACT | {"cooldown": "1h"}}), ROWS, entity="e")
        yield ledger, rdflib.Graph().parse(data=ledger.export()), {"record": rdflib.URIRef(ledger.actions()[0].iri)}


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    ledger, contract = workshop(tmp_path_factory.mktemp("workshop"))
    with ledger:
        yield ledger, rdflib.Graph().parse(data=ledger.export()), {"contract": rdflib.Literal(contract)}


@pytest.mark.parametrize("name", sorted(path.stem for path in (QUERIES / "library").glob("*.rq")))
def test_rows(request, name):
    ledger, graph, terms = request.getfixturevalue("contracts" if name in OF_CONTRACTS else "algebra")
    columns, expected = (EXPECTED | OF_CONTRACTS)[name]
    text = (QUERIES / "library" / f"{name}.rq").read_text()
    terms = {key: term for key, term in terms.items() if f"${key}" in text}
    ours = ledger.query(name, {key: str(term) for key, term in terms.items()})
    assert [tuple(row[column] for column in columns.split()) for row in ours] == expected
    other = [[row[column] for column in columns.split()] for row in graph.query(text, initBindings=terms)]
    assert [tuple(None if term is None else term.toPython() for term in row) for row in other] == expected


def test_a_contract_is_found_by_its_first_digits_and_by_no_others(contracts):
    ledger, _, terms = contracts
    digits = terms["contract"].removeprefix("sha256:")
    assert [len(ledger.query("pins", {"contract": part})) for part in (digits[:12], digits[1:13])] == [8, 0]
