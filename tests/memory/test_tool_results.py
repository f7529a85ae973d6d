"""A belief that rests on what a tool returned."""

import json

import pytest
from support import records, rightful
from support.gates import Desk, run
from support.remembering import actor, ask, revise, says

from rightful import Ledger
from rightful.core.errors import BadInput

POLICY = """
evidence:
  probe: {from: probe, key: host}
  health: {from: ping}
  latency: {from: ping}
tools:
  probe: {mode: allow, entity: host}
  ping: allow
  log: allow
  deploy: {mode: allow, context: {branch: reviewer, topic: cache, scope: static}}
"""


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.close()


@pytest.fixture
def gate(desk):
    return desk.gate(POLICY)


@pytest.fixture
def call(gate):
    return run(gate, "probe", {"stale": "quagga"}, host="web-1")


@pytest.fixture
def memory(desk, call):
    """Its current claim, c2, rests on the call's result."""
    memory = actor(desk.ledger)
    assert revise(memory, "c2", "c1", call.id).ok
    return memory


def application(memory):
    return memory.belief("cache", "static").application


def received(memory, tmp_path, name):
    """The branch as another store has it after a handoff, and the file's text."""
    memory.export(tmp_path / f"{name}.handoff")
    with Ledger(tmp_path / name) as other:
        other.approvals.enrol("host", ["steward"])
        copy = other.memory("reviewer")
        assert copy.import_(tmp_path / f"{name}.handoff", by="host").ok
        assert other.verify().ok and other.replay().ok
        return copy.packet("cache", "static"), other.export()


def test_why_shows_the_result_and_its_call(desk, call, memory):
    (fact,) = records(desk.ledger, "Fact")
    result = desk.ledger.why(memory.record("c2").iri).because[0]
    assert (result.id, result.label) == (fact.iri, "evidence")
    ((label, id, text),) = [(line.label, line.id, line.text) for line in result.because]
    assert (label, id) == ("call", call.id)
    assert text.startswith('allow probe {"host":"web-1"} by agent')


def test_a_packet_shows_the_call_and_a_reply_may_cite_it(desk, memory):
    (ground,) = memory.packet("cache", "static")["grounds"]
    shown = {"tool": "probe", "arguments": {"host": "web-1"}, "result": {"stale": "quagga"}}
    assert json.loads(ground["text"]) == {"probe": shown}
    assert ask(memory, says(cites=["c2", ground["id"]])).ok
    assert desk.ledger.validate().violations == ()


def test_a_retraction_reaches_the_belief_its_decision_and_the_call_on_that(desk, gate, memory):
    assert ask(memory, says(cites=["c2"]), id="go").ok
    deployed = gate.decide("deploy", {}, decision="go")
    assert deployed.outcome == "allow"

    (fact,) = records(desk.ledger, "Fact")
    impact = desk.ledger.retract(fact.iri, "The wrong host")
    assert [found.name for found in (*impact.beliefs, *impact.decisions, *impact.calls)] == ["c2", "go", "deploy"]
    assert application(memory) == "needs-review"
    assert "NEEDS REVIEW" in desk.ledger.why(memory.record("go").iri).because[-1].text
    assert gate.check("deploy", {}, decision="go").outcome == "deny"
    assert revise(memory, "c3", "c2", fact.iri).status == "missing-grounds"


def test_a_retirement_binds_one_branch(call, memory):
    fork = memory.fork("trial")
    assert fork.retire(call.id, "Not on this build").ok
    assert (application(fork), application(memory)) == ("needs-review", "in-use")


@pytest.mark.parametrize("erased", ["one", "web-1"])
def test_after_an_erasure_the_belief_needs_review_and_the_branch_goes_on(desk, memory, erased, tmp_path):
    assert ask(memory, says(cites=["c2"]), id="go").ok
    desk.ledger.approvals.enrol("officer", ["eraser"])
    desk.ledger.erase(erased, "On request", confirm=True, by="officer")

    assert application(memory) == "needs-review"
    assert "erased" in desk.ledger.why(memory.record("c2").iri).because[0].text
    assert "quagga" not in json.dumps(memory.packet("cache", "static")) + desk.ledger.export(part="prov")
    assert ask(memory, says(cites=["c2"])).status == "needs-review"
    assert ask(memory, says("abstain", cites=[])).ok

    packet, exported = received(memory, tmp_path, "other")
    assert packet["application"] == "needs-review" and "quagga" not in exported

    assert revise(memory, "c3", "c2", "o1").ok
    assert ask(memory, says(cites=["c3"])).ok


def test_a_handoff_carries_the_result_as_testimony_with_any_retraction(desk, memory, tmp_path):
    packet, _ = received(memory, tmp_path, "before")
    (ground,) = packet["grounds"]
    assert (packet["application"], ground["type"]) == ("in-use", "testimony")
    assert json.loads(ground["text"])["probe"]["result"] == {"stale": "quagga"}

    desk.ledger.retract(records(desk.ledger, "Fact")[0].iri, "The wrong host")
    packet, _ = received(memory, tmp_path, "after")
    assert packet["application"] == "needs-review"


def test_a_call_stands_for_every_fact_of_its_own_result(desk, gate, memory):
    slow = gate.decide("ping", {})
    run(gate, "ping", {"ms": 1})
    gate.observe(slow, {"ms": 900})
    assert revise(memory, "c3", "c2", slow.attempt).ok
    grounds = desk.ledger.session.view().records(memory.record("c3").grounds)
    assert sorted((fact.name, fact.content) for fact in grounds) == [
        ("health", '{"ms":900}'),
        ("latency", '{"ms":900}'),
    ]
    with pytest.raises(BadInput, match="several kinds of evidence"):
        memory.retire(slow.id, "Which one?")


def test_a_call_with_no_stored_result_is_no_ground(gate, memory):
    for call in (run(gate, "log"), gate.decide("ping", {}), gate.decide("unknown", {})):
        with pytest.raises(BadInput, match="no result of the call"):
            revise(memory, "c3", "c2", call.id)


def test_the_command_line_takes_a_call_as_a_ground(desk, call, memory):
    store = ("--store", desk.ledger.folder)
    claimed = rightful("memory", "claim", "reviewer", "host", "web-1", "Stale", "--ground", call.id, *store)
    assert claimed.returncode == 0, claimed.stderr
    assert [ground.kind for ground in records(desk.ledger, "Belief")[-1].grounds] == ["Fact"]
