import json

from hypothesis import given
from hypothesis import strategies as st

from rightful.gate.describe import describe_briefly, describe_policy, describe_tool
from rightful.gate.policy import Policy
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build

POLICY = {
    "evidence": {"order": {"from": ["get_order"], "key": "id", "fresh-for": "1h"}},
    "tools": {
        "get_order": "allow",
        "drop": "deny",
        "refund": {
            "mode": "ask",
            "needs": {"order": "order_id"},
            "rules": {"small": {"require": "args.amount < 10", "says": "Refund less than 10."}},
            "limits": {"daily": {"sum": "amount", "max": 50, "within": "24h", "per": "conversation"}},
        },
    },
}


def test_the_rules_say_how_to_meet_them_and_name_no_denied_tool(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    assert ledger.gate(tmp_path / "gate.yaml", create=True).rules().splitlines()[1:] == [
        "get_order: allowed.",
        "refund: a person must approve each call, on these terms:",
        "- It needs evidence of order whose id is this call's order_id: first get it from get_order. It lasts 1 h."
        " The call uses it up.",
        '- small: a call that breaks this rule is told "Refund less than 10."',
        "- The total of amount is at most 50 in 24 h for each conversation.",
        "Any other tool is denied.",
    ]


def test_a_tool_that_patterns_allow_in_part_is_named_with_them(ledger, tmp_path):
    tools = {"read": {"mode": "deny", "paths": {"allow": ["src"], "deny": ["**/.env"]}}}
    (tmp_path / "gate.yaml").write_text(json.dumps({"tools": tools}))
    assert ledger.gate(tmp_path / "gate.yaml", create=True).rules().splitlines()[1:-1] == [
        "read: allowed, on these terms:",
        "- These paths are denied: **/.env.",
        "- It allows these paths: src. Any other call is denied.",
    ]


@given(st.lists(st.integers(0, 1200), max_size=30))
def test_instructions_fit_in_2_kb_and_never_hold_a_part_of_a_tools_terms(lengths):
    tools = {
        f"tool_{number}": {"mode": "allow", "rules": {"one": {"require": "True", "says": "é" * length + "."}}}
        for number, length in enumerate(lengths)
    }
    policy = build(Policy, {"tools": tools}, Source("the policy", {}))
    brief = describe_briefly(policy)
    whole = describe_policy(policy)
    assert len(brief.encode()) <= 2000
    assert (brief == whole) == (len(whole.encode()) <= 2000)
    for name in tools:
        terms = describe_tool(policy, name).partition(": ")[2]
        assert f"{name}: {terms}\n" in whole
        assert (f"{name}:" in brief) == (f"{name}: {terms}\n" in brief)
