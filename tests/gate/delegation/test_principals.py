"""Each principal has its own tools: an actor's configuration is its scope and its set of tools."""

import pytest
from support import stored_turtle
from support.gates import outcome, run, said

from rightful import BadInput

TWO = """
tools: {search: allow, "*": ask}
agents:
  coder:
    tools: {read_file: allow, "git_*": allow, search: deny}
  reviewer:
    tools: {get_diff: {mode: allow, secret: [pin]}}
"""


@pytest.mark.parametrize(
    ("principal", "allowed", "asked"),
    [("coder", {"read_file", "git_log"}, {"other"}), ("reviewer", {"get_diff", "search"}, {"other"})],
)
def test_a_principal_has_its_own_tools_and_no_default_reaches_those_of_another(desk, principal, allowed, asked):
    gate = desk.gate(TWO, principal=principal)
    outcomes = {tool: outcome(gate, tool) for tool in ("read_file", "git_log", "get_diff", "search", "other")}
    assert {tool for tool in outcomes if outcomes[tool] == "allow"} == allowed
    assert {tool for tool in outcomes if outcomes[tool] == "ask"} == asked


def test_a_principal_that_is_not_listed_has_only_what_everybody_has(desk):
    gate = desk.gate(TWO, principal="visitor")
    assert outcome(gate, "search") == "allow"
    assert said(gate, "read_file") == "deny: read_file. The policy gives read_file only to other agents."


@pytest.mark.parametrize("principal", ["Coder", "CODER", "codr", "codre"])
def test_a_misspelt_principal_is_refused_and_so_keeps_its_denials(desk, principal):
    with pytest.raises(BadInput, match=f"`agents` has no '{principal}'"):
        desk.gate(TWO, principal=principal)


def test_a_similar_name_is_a_principal_of_its_own_once_it_is_listed(desk):
    gate = desk.gate(TWO + "  coder2: {}\n", principal="coder2")
    assert outcome(gate, "search") == "allow"


def test_a_principal_is_told_only_of_its_own_tools(desk):
    rules = desk.gate(TWO, principal="reviewer").rules()
    assert "get_diff: allowed" in rules
    assert "read_file" not in rules


def test_all_principals_share_one_version(desk):
    assert desk.gate(TWO, principal="coder").policy.version == desk.gate(principal="reviewer").policy.version


def test_a_secret_is_hidden_in_a_call_to_the_tool_of_another(desk):
    desk.gate(TWO, principal="coder").decide("get_diff", {"pin": "seven-oaks"})
    assert "seven-oaks" not in str(stored_turtle(desk.ledger))


def test_an_agents_entry_is_checked_on_loading(desk):
    desk.gate(TWO)
    with pytest.raises(BadInput, match=r"line 3, at agents.coder.tools.push.after: .* 'tset'"):
        desk.gate("agents:\n  coder:\n    tools: {test: allow, push: {mode: allow, after: [tset]}}")


def test_an_edit_closes_only_the_requests_of_the_principal_whose_terms_changed(desk):
    policy = "agents:\n  one: {tools: {mail: ask}}\n  two: {tools: {mail: %s}}"
    one = desk.gate(policy % "ask", principal="one")
    kept = one.decide("mail", {}).request
    desk.gate(principal="two").decide("mail", {})
    desk.file.write_text(policy % "deny")
    assert one.reload()
    assert [request.id for request in desk.ledger.approvals.list()] == [kept]


def test_a_replay_judges_each_call_by_its_principals_tools(desk, tmp_path):
    run(desk.gate(TWO, principal="coder"), "read_file")
    run(desk.gate(principal="reviewer"), "get_diff")
    edited = tmp_path / "edited.yaml"
    edited.write_text("agents: {coder: {tools: {read_file: allow, get_diff: allow}}}")
    report = desk.ledger.calls.replay(edited)
    assert [(call.principal, call.after) for call in report.differences] == [("reviewer", "deny")]
    assert report.unchanged == 1
