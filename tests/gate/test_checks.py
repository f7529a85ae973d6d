"""The list of clauses agrees with the shapes, each key of a tool has one owner, and a tool knows its checks."""

from collections import Counter
from dataclasses import fields, replace
from inspect import get_annotations
from typing import get_args

from rightful.gate.clauses import CHECKS, CLAUSES
from rightful.gate.policy import ToolRule, load_policy
from rightful.gate.records import ClauseName


def test_the_shapes_name_the_same_clauses_in_the_same_order():
    assert tuple(clause.name for clause in CLAUSES) == get_args(ClauseName)


def test_no_two_checks_declare_the_same_key():
    owners = Counter(name for keys in {check.keys for check in CHECKS} for name in get_annotations(keys))
    assert set(owners.values()) == {1}
    assert set(owners) <= {field.name for field in fields(ToolRule)}


def test_a_tool_has_only_the_checks_and_clauses_that_its_keys_use(tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {look: allow, pay: {mode: allow, rules: {small: args.amount < 9}}}")
    policy = load_policy(tmp_path / "gate.yaml")
    look = policy.rule_for("look")
    pay = policy.rule_for("pay")
    assert [check.main_key for check in pay.checks if check not in look.checks] == ["rules"]
    assert [[clause.name for clause in group] for group in look.required_clauses] == [["harness"]]
    assert [[clause.name for clause in group] for group in pay.required_clauses] == [["harness"], ["grounds"]]


def test_tools_under_the_same_patterns_share_an_entry_and_others_do_not(tmp_path):
    (tmp_path / "gate.yaml").write_text('tools: {"get_*": {mode: allow, once: true}, "*_key": ask}')
    policy = load_policy(tmp_path / "gate.yaml")
    assert policy.rule_for("get_order") is policy.rule_for("get_user")
    assert [policy.rule_for(tool).mode for tool in ("get_order", "get_key", "get_user")] == ["allow", "ask", "allow"]
    assert policy.rule_for("get_key").once


def test_what_is_worked_out_for_a_tool_under_one_policy_does_not_serve_another(tmp_path):
    (tmp_path / "gate.yaml").write_text("session: [user]\ntools: {pay: {mode: allow, rules: {any: len(session) > 0}}}")
    policy = load_policy(tmp_path / "gate.yaml")
    pay = policy.rule_for("pay")
    assert policy.session_facts_of(pay) == {"user"}
    assert replace(policy, session=("tenant", "user")).session_facts_of(pay) == {"tenant", "user"}
