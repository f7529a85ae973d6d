"""The library's queries, on exact rows, in our index and unchanged in rdflib."""

import pytest
import rdflib
from archive import archive
from counter import counter
from support import ACT, minute, purpose, reading
from talks import talks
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

MAIN, EARLY, LOAD, DEEP = (f"reviewer/{name}" for name in ("main", "early", "load", "deep"))
OF_CONTINUITY = {
    "beliefs": ("topic id status recordedOn", [("cache", "c2", "refuted", MAIN), ("latency", "l1", "supported", LOAD)]),
    "withdrawn-grounds": ("id status how reason", [("c2", "refuted", "retired", "Wrong build")]),
    "revisions": (
        "branch number id status revises by reason",
        [
            (LOAD, 3, "c3", "unknown", "c2", "reviewer", None),
            (MAIN, 1, "c1", "supported", None, None, None),
            (MAIN, 2, "c2", "refuted", "c1", "reviewer", "Run 2"),
            (MAIN, 3, "c4", "refuted", "c2", "reviewer", None),
            (MAIN, 4, "c5", "supported", "c4", "reviewer", "Off"),
        ],
    ),
    "testimony": (
        "branch id teller origin originOn",
        [
            (MAIN, "told-load:l1", LOAD, "l1", LOAD),
            ("writer/main", "rumour", "a reader", None, None),
            ("writer/main", "told", EARLY, "d1", EARLY),
        ],
    ),
    "replies": (
        "id model stance dissenter position reopenIf",
        [
            ("r1", "scripted", "abstain", None, None, None),
            ("r2", "scripted", "answer", "writer", "Keep it", "Load doubles"),
            ("r2", "scripted", "answer", "tester", "Measure again", "A new build"),
            ("r3", "scripted", "answer", None, None, None),
        ],
    ),
    "return-path": (
        "effect observation assessment revision decision missing",
        [("e1", "o5", "a2", "c5", "r3", "nothing"), ("e2", None, None, None, None, "observation")],
    ),
    "refused-replies": ("branch model code", [(MAIN, "scripted", "unreachable-citation")]),
    "merge-choices": (
        "from topic conflict ours theirs took by",
        [(LOAD, "cache", True, "c4", "c3", "ours", "lead"), (LOAD, "latency", False, None, "l1", "theirs", "lead")],
    ),
}
OF_HARNESS = {
    "tool-calls": (
        "turn call tool decision by last",
        [
            (1, "a", "read", "allow", "harness", "tool-result"),
            (1, "b", "bash", "grant", "principal", "tool-result"),
            (1, "c", "mail", "deny", "harness", "permission-denied"),
            (1, "d", "bash", "refuse", "principal", "permission-denied"),
            (2, "e", "read", "allow", "harness", "tool-result"),
        ],
    ),
    "tool-grants": (
        "conversation step tool mode",
        [
            ("fix", 1, "bash", "ask"),
            ("fix", 1, "read", "allow"),
            ("fix", 13, "bash", "revoked"),
            ("other", 1, "bash", "ask"),
            ("other", 1, "read", "allow"),
        ],
    ),
    "tools-used": ("tool calls runs", [("read", 3, 2), ("bash", 1, 1)]),
    "protocol-breaks": (
        "run turn kind call tool",
        [("broken", 1, "ran-refused", "a", "bash"), ("broken", 1, "unproposed", "z", None)],
    ),
}
OF_GATE = {"calls": ("tool outcome", [("drop", "deny"), ("look", "allow"), ("pay", "allow"), ("pay", "allow")])}
CASES = {
    "algebra": EXPECTED,
    "contracts": OF_CONTRACTS,
    "continuity": OF_CONTINUITY,
    "harness": OF_HARNESS,
    "gate": OF_GATE,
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


@pytest.fixture(scope="module")
def continuity(tmp_path_factory):
    terms = {"branch": rdflib.Literal(DEEP), "topic": rdflib.Literal("cache")}
    with archive(tmp_path_factory.mktemp("archive")) as ledger:
        yield ledger, rdflib.Graph().parse(data=ledger.export()), terms


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    with talks(tmp_path_factory.mktemp("talks")) as ledger:
        yield ledger, rdflib.Graph().parse(data=ledger.export()), {"conversation": rdflib.Literal("fix")}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with counter(tmp_path_factory.mktemp("counter")) as ledger:
        yield ledger, rdflib.Graph().parse(data=ledger.export()), {}


@pytest.mark.parametrize("name", sorted(path.stem for path in (QUERIES / "library").glob("*.rq")))
def test_rows(request, name):
    (module,) = (module for module, cases in CASES.items() if name in cases)
    ledger, graph, terms = request.getfixturevalue(module)
    columns, expected = CASES[module][name]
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


@pytest.mark.parametrize("branch", ["reviewer", EARLY, LOAD, DEEP, "writer/main"])
def test_the_beliefs_of_a_branch_and_those_in_doubt_are_the_ones_that_the_api_gives(continuity, branch):
    ledger, graph, _ = continuity
    held = ledger.memory(branch).beliefs()
    for name, beliefs in (("beliefs", held), ("withdrawn-grounds", [each for each in held if each.doubts])):
        other = graph.query(
            (QUERIES / "library" / f"{name}.rq").read_text(), initBindings={"branch": rdflib.Literal(branch)}
        )
        for rows in (ledger.query(name, {"branch": branch}), other):
            assert [(str(row["id"]), str(row["status"])) for row in rows] == [(b.id, b.status) for b in beliefs]
