"""Patterns for the names of tools."""

import pytest
from support.gates import outcome, run, said

POLICY = """
evidence:
  page: {from: ["web_*"]}
tools:
  "*": ask
  "web_*": allow
  "*_delete": deny
  web_cache_delete: allow
  "pay_*": {mode: allow, limits: {one: {max: 1}}}
  "*_eu": ask
  "*_us": {mode: allow, once: true}
  "a?[b]*": deny
  post: {mode: allow, not-after: ["web_*"]}
  quote: {mode: allow, after: ["web_*"], needs: {page: }}
"""


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("web_get", "allow"),
        ("Web_get", "ask"),
        ("web_delete", "deny"),
        ("web_cache_delete", "allow"),
        ("pay_delete", "deny"),
        ("pay_eu", "ask"),
        ("other", "ask"),
        ("a?[b]c", "deny"),
        ("axbc", "ask"),
    ],
)
def test_an_exact_name_wins_then_the_strictest_pattern_and_a_lone_star_is_the_default(desk, tool, expected):
    assert outcome(desk.gate(POLICY), tool) == expected


def test_a_stricter_pattern_keeps_the_terms_of_the_other_and_each_tool_has_its_own_account(desk):
    gate = desk.gate(POLICY)
    assert gate.decide("pay_eu", {}, confirmed="a client").outcome == "allow"
    assert outcome(gate, "pay_eu") == "deny"
    assert outcome(gate, "pay_uk") == "allow"


def test_two_patterns_with_terms_of_their_own_deny(desk):
    assert "under each of *_us and pay_*" in said(desk.gate(POLICY), "pay_us")


def test_a_pattern_serves_wherever_a_tool_is_named(desk):
    gate = desk.gate(POLICY)
    assert (outcome(gate, "post"), outcome(gate, "quote")) == ("allow", "deny")
    run(gate, "web_get", "A page")
    assert (outcome(gate, "post"), outcome(gate, "quote")) == ("deny", "allow")
