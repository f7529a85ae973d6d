"""A seeded share of the histories, and the ones in which the gate once went wrong. The rest is a campaign."""

from collections import Counter
from contextlib import closing

import pytest
from properties.histories import explore
from properties.whole.machine import Whole
from properties.whole.model import DAY, REQUIRED, Call
from properties.whole.world import World, prepare

from rightful.memory.branches import Branch

LOOK, REBOOK = Call("look", "one", "RES-1"), Call("rebook", "one", "RES-1")


def test_the_gate_agrees_with_the_model_and_the_graph_validates_and_replays():
    counts = explore(Whole, 1, histories=1, steps=5) + explore(Whole, 2, histories=3, steps=15, audited=False)
    assert all(counts[f"{tool} {outcome}"] for tool in REQUIRED for outcome in ("allow", "deny")), counts


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("whole"))


@pytest.fixture
def world(prepared, tmp_path):
    with closing(World(prepared, tmp_path / "store", Counter())) as world:
        world.grant("agent", "RES-", 2 * DAY)
        world.decide("RES-1")
        yield world


def test_a_call_that_raises_ends_the_evidence_that_it_gave_before(world):
    world.call(LOOK, "business")
    assert world.call(Call("refund", "one", "RES-1", ref="a"), "business") == "allow"
    world.call(LOOK, "raises")
    assert world.call(Call("refund", "one", "RES-1", ref="b")) == "deny"


def test_a_denial_lasts_the_requests_day_though_the_policy_no_longer_asks(world):
    assert [world.call(REBOOK), world.call(REBOOK)] == ["allow", "ask"]
    world.answer(world.model.exact(REBOOK), approve=False)
    for minutes, outcome in ((11, "deny"), (DAY - 12, "deny"), (2, "allow")):
        world.wait(minutes)
        assert world.call(REBOOK) == outcome


def test_a_call_that_no_longer_needs_its_approval_uses_it_up(world):
    assert [world.call(REBOOK), world.call(REBOOK)] == ["allow", "ask"]
    world.answer(world.model.exact(REBOOK), approve=True)
    world.wait(11)
    assert [world.call(REBOOK), world.call(REBOOK)] == ["allow", "ask"]


def test_dissent_counts_though_the_clock_has_stepped_back(world):
    world.wait(5)
    world.decide("RES-1")
    world.wait(-2)
    world.decide("RES-1", dissent=True, adopt=False)
    assert world.call(REBOOK) == "deny"


def test_a_fork_orders_its_own_records_after_those_that_it_inherits(world):
    memory = world.ledger.memory("agent")
    (fork := memory.fork("side")).observe("They called again", id="again")
    inherited, own = fork.record(world.decided["RES-1"]), fork.record("again")
    assert own["mem:sequence"] < inherited["mem:sequence"]
    branch = Branch(world.ledger.session.view(), fork.name)
    assert branch.place(own) > branch.place(inherited)
