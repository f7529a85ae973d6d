"""A subagent of Claude Code has its session's `session_id`, with an `agent_id` and an `agent_type` beside it."""

import pytest
from support.coding_agents import Agent

from rightful import BadInput, install_hook

POLICY = """
budget: {calls: 3}
tools: {look: allow, find: allow}
agents: {agent: {tools: {change: allow}, delegates: [reviewer]}}
"""
REVIEWER = {"agent_id": "a1", "agent_type": "reviewer"}
UNLISTED = {"agent_id": "a2", "agent_type": "general-purpose"}


@pytest.fixture
def agent(desk):
    desk.gate(POLICY)
    return Agent("claude-code", desk.ledger, desk.file)


def test_a_listed_type_has_only_its_own_tools(agent):
    assert agent.answer("look", **REVIEWER) == "silent"
    assert agent.answer("change", **REVIEWER) == "block"
    assert agent.answer("change", **UNLISTED) == "silent"
    # With no id, this is the main thread of a session that was started with --agent.
    assert agent.answer("change", agent_type="reviewer") == "silent"


def test_subagents_spend_the_sessions_budget(agent):
    callers = [{}, REVIEWER, UNLISTED]
    assert [agent.answer("look", **caller) for caller in callers * 2] == ["silent"] * 3 + ["block"] * 3


def test_a_revocation_in_the_session_binds_its_subagents(agent):
    agent.answer("find")
    (row,) = agent.ledger.query("SELECT ?name { ?intent a gate:Intent ; gate:conversation ?name }")
    agent.ledger.harness.conversation(row["name"]).revoke("look")
    assert [agent.answer("look", **caller) for caller in (REVIEWER, UNLISTED)] == ["block", "block"]
    assert agent.answer("find", **REVIEWER) == "silent"


@pytest.mark.parametrize(
    ("agents", "place"),
    [
        ("{agent: {delegates: [reviewer]}, reviewer: {budget: {calls: 1}}}", "agents.reviewer.budget"),
        ("""{agent: {delegates: {reviewer: {returns: '{"type": "boolean"}'}}}}""", "delegates.reviewer.returns"),
    ],
)
def test_terms_that_a_hook_cannot_keep_are_refused_and_not_ignored(desk, tmp_path, agents, place):
    gate = desk.gate(f"tools: {{look: allow}}\nagents: {agents}")
    agent = Agent("claude-code", desk.ledger, desk.file)
    assert [agent.answer("look", **caller) for caller in ({}, UNLISTED, REVIEWER)] == ["silent", "silent", "block"]
    assert place in str(gate.check("look", {}, subagent_type="reviewer"))
    with pytest.raises(BadInput, match=place):
        install_hook("claude-code", tmp_path, policy=desk.file, store=tmp_path / "record")
    assert not (tmp_path / ".claude").exists()
