"""An `ask` rule lets a call through only if the loads in force say yes, and the call rests on those versions."""

import json
import re

import pytest
from support.gates import Desk, outcome, run, said

from rightful import BadInput, Ledger, Stopped
from rightful.gate.authoring.dry_run import check
from rightful.gate.authoring.lint.runner import lint_policy
from rightful.gate.authoring.testing import run_tests

HEAD = "@prefix ex: <https://example.org/ns#> .\n"
SUPPLIERS = """
ex:acme a ex:Supplier ; ex:iban "DE1" ; ex:status ex:Approved ; ex:buyer "ann" ; ex:limit 40.10 ; ex:parent ex:bolt .
ex:bolt a ex:Supplier ; ex:iban "DE2" ; ex:status ex:Pending .
"""
BLOCKED = 'ex:evil a ex:Blocked ; ex:account "XX1", 900, 9007199254740993, 36893488147419103233 .'
APPROVED = "ASK { ?s ex:iban ?arg_to ; ex:status ex:Approved }"
NOT_BLOCKED = "ASK { FILTER NOT EXISTS { ?b a ex:Blocked ; ex:account ?arg_to } }"


def policy(ask, *, top=None, tool=None, **keys):
    pay = {"mode": "allow", "rules": {"payee": {"ask": ask, **keys}}, **(tool or {})}
    return json.dumps({"tools": {"pay": pay, "look": "allow"}, **(top or {})})


def load(desk, name, triples):
    desk.wait(seconds=1)
    (file := desk.file.with_name(f"{name}.ttl")).write_text(HEAD + triples)
    return desk.ledger.load(file)


def erase(desk, name):
    desk.wait(seconds=1)
    desk.ledger.approvals.enrol("clerk", ["eraser"])
    desk.ledger.erase(f"load/{name}", "Asked for", confirm=True, by="clerk")


def stocked(folder):
    desk = Desk(folder)
    load(desk, "suppliers", SUPPLIERS)
    load(desk, "blocked", BLOCKED)
    return desk


@pytest.fixture
def desk(tmp_path):
    desk = stocked(tmp_path)
    yield desk
    desk.close()


@pytest.fixture(scope="module")
def shared_desk(tmp_path_factory):
    desk = stocked(tmp_path_factory.mktemp("ask"))
    yield desk
    desk.close()


def test_a_call_rests_on_the_version_that_it_read(desk, tmp_path):
    gate = desk.gate(policy(APPROVED, says="{args.to} is not approved."))
    first = run(gate, "pay", to="DE1")
    assert said(gate, "pay", to="DE2").endswith("payee: DE2 is not approved.")
    assert 'its ask is true in suppliers@1, with ?arg_to ("DE1")' in str(desk.ledger.why(first.id))

    with Ledger(tmp_path / "store", clock=lambda: desk.now) as other:
        (tmp_path / "suppliers.ttl").write_text(HEAD + SUPPLIERS.replace("DE1", "DE3"))
        other.load(tmp_path / "suppliers.ttl")
        assert outcome(gate, "pay", to="DE1") == "deny"
        second = run(gate, "pay", to="DE3")
        other.retract("suppliers@2", "Wrong")
    assert "retracted: suppliers@2" in said(gate, "pay", to="DE3")
    assert re.search(r"graph +suppliers@2, 9 triples .* WITHDRAWN", str(desk.ledger.why(second.id)))
    for version, rests, other in (("suppliers@1", first, second), ("suppliers@2", second, first)):
        listed = repr(desk.ledger.impact(version))
        assert rests.id.split(":")[-1].split("/")[0] in listed
        assert other.id.split(":")[-1].split("/")[0] not in listed


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"to": "DE1"}, "allow"),
        ({"to": 901}, "allow"),
        ({"to": 9007199254740992}, "allow"),
        ({"to": "XX1"}, "fail"),
        ({"to": 900.0}, "fail"),
        ({"to": 9007199254740993}, "fail"),
        ({"to": 36893488147419103233}, "fail"),
        ({"to": "900"}, "unknown"),
        ({"to": True}, "allow"),
        ({}, "unknown"),
        ({"to": None}, "unknown"),
        ({"to": ["XX1"]}, "unknown"),
        ({"to": []}, "unknown"),
        ({"to": {"iban": "XX1"}}, "unknown"),
        ({"to": "ghp_" + "a1B2" * 9}, "unknown"),
    ],
)
def test_no_odd_argument_passes_a_list_of_what_is_blocked(shared_desk, arguments, expected):
    verdict = shared_desk.gate(policy(NOT_BLOCKED)).check("pay", arguments)
    assert (verdict.outcome == "allow") == (expected == "allow")
    assert ("cannot be worked out" in str(verdict)) == (expected == "unknown")


def test_a_shared_rule_binds_session_facts_the_principal_and_exact_numbers(shared_desk):
    ask = """ASK { ?s ex:iban ?arg_to ; ex:buyer ?session_user ; ex:limit ?most
        FILTER(?arg_amount + 0.1 <= ?most && ?principal = "agent" && YEAR(?now) = 2026) }"""
    tools = {"pay": {"mode": "allow", "use": ["own"]}}
    text = json.dumps({"session": ["user"], "rules": {"own": {"ask": ask}}, "tools": tools})
    ann = shared_desk.gate(text, conversation="ann", session={"user": "ann"})
    assert [outcome(ann, "pay", to="DE1", amount=amount) for amount in (40, 40.01, "4")] == ["allow", "deny", "deny"]
    assert outcome(shared_desk.gate(conversation="bob", session={"user": "bob"}), "pay", to="DE1", amount=1) == "deny"
    assert "conversation" in said(shared_desk.gate(conversation=None), "pay", to="DE1", amount=1)


def test_a_guarded_function_must_take_the_arguments_that_are_asked_about(shared_desk):
    gate = shared_desk.gate(policy("{ BIND(IRI(CONCAT(STR(ex:), ?arg_to)) AS ?s) ?s ex:status ex:Approved }"))
    pay = gate.guard(lambda to: "paid", name="pay")
    assert pay("acme") == "paid"
    with pytest.raises(Stopped):
        pay("bolt")
    with pytest.raises(BadInput, match="pay has no argument 'to'"):
        gate.guard(lambda too: "paid", name="pay")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (policy("{ ?s ex:iban ?args_to ; ex:status ex:Approved }"), "?args_to is not bound"),
        (policy("{ ?s ex:iban ?arg_to ; ex:buyer ?buyer }"), "?buyer is used only once"),
        (policy("{ ?payee ex:iban ?arg_to . ?paye ex:status ex:Approved }"), "Did you mean '?payee'"),
        (policy("{ ?s ex:iban ?arg_to . ?t ex:status [ a ex:Supplier ] }"), "no pattern ties ?t"),
        (policy("{ ?s a ex:Supplier ; ex:iban ?i FILTER(?i = ?arg_to) }"), "not only in a FILTER"),
        (policy("{ FILTER NOT EXISTS { ?arg_to a ex:Blocked } }"), "needs an IRI"),
        (policy("{ FILTER NOT EXISTS { [] ex:parent ?arg_to } }"), "needs an IRI"),
        (policy("{ ?s ex:iban ?arg_to ; a ex:Suplier }"), "Did you mean ex:Supplier?"),
        (policy("{ ?s ex:buyer ?session_user }"), "does not list under `session`"),
        (policy(APPROVED, loads=["supliers"]), "Did you mean 'suppliers'?"),
        (policy(APPROVED, require="True"), "give either"),
        (policy(APPROVED, tool={"secret": ["to"]}), "marks to as secret"),
        (policy(""), "write one ASK"),
        ("tools: {pay: {mode: allow, rules: {vip: {says: No}}}}", "give either"),
        ("tools: {pay: {mode: allow, rules: {vip: {require: 'True', loads: [a]}}}}", "only an `ask`"),
        ("tools: {pay: {mode: allow, rules: {vip: '{ ?c a ex:Gold }'}}}", "use the key `ask`"),
        ("tools: {}\nrules:\n  a:\n    ask: >\n      { ?s ex:iban ?arg_to # So\n      ; a ex:Gold\n\n      }", "hides"),
    ],
)
def test_a_rule_that_may_not_mean_what_it_says_does_not_load(shared_desk, text, words):
    for _ in range(2):
        with pytest.raises(BadInput, match=rf"gate.yaml, line \d+.*{re.escape(words)}"):
            shared_desk.gate(text)


@pytest.mark.parametrize("loss", ["retracted", "erased", "replaced"])
def test_a_list_that_is_gone_denies_only_the_calls_that_ask(desk, loss):
    load(desk, "ontology", "ex:Blocked a ex:Class . ex:account a ex:Property .")
    run(desk.gate(policy(NOT_BLOCKED)), "pay", to="DE1")
    if loss == "retracted":
        desk.ledger.retract("blocked@1", "Wrong")
    elif loss == "erased":
        erase(desk, "blocked")
    else:
        load(desk, "blocked", 'ex:evil a ex:Blokced ; ex:account "XX1" .')
    reopened = desk.gate()
    assert "the loads cannot answer it" in str(reopened.decide("pay", {"to": "XX1"}))
    assert outcome(reopened, "look") == "allow"
    load(desk, "blocked", BLOCKED)
    run(reopened, "pay", to="DE1")


def test_a_rule_that_names_its_loads_ignores_the_others(desk):
    gate = desk.gate(policy(NOT_BLOCKED, loads=["blocked"]))
    load(desk, "other", 'ex:acme a ex:Blocked ; ex:account "DE1" .')
    run(gate, "pay", to="DE1")
    erase(desk, "other")
    run(gate, "pay", to="DE1")
    desk.ledger.retract("blocked@1", "Wrong")
    assert "no load named blocked is in force" in said(gate, "pay", to="DE1")


def test_the_agent_is_not_told_the_terms_of_a_load(desk):
    gate = desk.gate(policy(APPROVED))
    load(desk, "suppliers", 'ex:acme ex:iban "DE1" ; ex:status ex:ApprovedInSecret .')
    assert "no load in force has the term ex:Approved." in said(gate, "pay", to="DE1")
    assert "Secret" not in said(gate, "pay", to="DE1")
    with pytest.raises(BadInput, match="ApprovedInSecret"):
        gate.reload()


def test_a_yes_lasts_only_while_the_rule_reads_the_same(desk):
    gate = desk.gate(policy(APPROVED, otherwise="ask"))
    desk.ledger.approvals.enrol("lead", ["operator"])

    def approve():
        desk.ledger.approvals.approve(gate.decide("pay", {"to": "DE2"}).request, by="lead")

    approve()
    load(desk, "suppliers", SUPPLIERS + 'ex:new ex:iban "DE9" .')
    assert outcome(gate, "pay", to="DE2") == "allow"
    load(desk, "suppliers", SUPPLIERS.replace("Pending", "Fraudulent"))
    assert "Its approval is void" in said(gate, "pay", to="DE2")
    approve()
    desk.ledger.retract("suppliers@3", "Wrong")
    assert outcome(gate, "pay", to="DE2") == "deny"


def test_an_edit_is_replayed_on_the_loads_of_each_calls_time(tmp_path):
    desk = Desk(tmp_path)
    gate = desk.gate("tools: {pay: allow}")
    run(gate, "pay", to="DE1")
    load(desk, "suppliers", SUPPLIERS)
    run(gate, "pay", to="DE1")
    erase(desk, "suppliers")
    load(desk, "suppliers", SUPPLIERS)
    run(gate, "pay", to="DE1")
    run(gate, "pay", to="DE2")
    load(desk, "suppliers", SUPPLIERS.replace("Pending", "Approved"))
    run(gate, "pay", to="DE2")
    (edit := tmp_path / "edit.yaml").write_text(policy(APPROVED))
    report = desk.ledger.calls.replay(edit)
    assert (report.unchanged, report.undecided) == (2, {"load": 2})
    assert [(call.arguments, call.after) for call in report.differences] == [({"to": "DE2"}, "deny")]
    edit.write_text(policy(APPROVED.replace("iban", "ibn")))
    with pytest.raises(BadInput, match="Did you mean ex:iban"):
        desk.ledger.calls.replay(edit)
    desk.close()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "suppliers.ttl").write_text(HEAD + SUPPLIERS)
    (tmp_path / "june.ttl").write_text(HEAD + SUPPLIERS.replace("Pending", "Approved"))
    return tmp_path


def test_a_policys_tests_load_and_retract_graphs(folder):
    steps = [
        {"call": "pay", "args": {"to": "DE2"}, "expect": "deny", "because": "payee"},
        {"load": "june.ttl", "name": "suppliers"},
        {"call": "pay", "args": {"to": "DE2"}},
        {"retract": "suppliers"},
        {"call": "pay", "args": {"to": "DE1"}, "expect": "deny"},
    ]
    tests = {"first": {"steps": steps}, "afresh": {"steps": steps}}
    file = folder / "gate.yaml"
    for loads in (["suppliers.ttl"], {"suppliers": "suppliers.ttl"}):
        file.write_text(policy(APPROVED, top={"tests": {"loads": loads, **tests}}))
        report = run_tests(file)
        assert (report.passed, report.untested, lint_policy(file)) == (["first", "afresh"], [], [])
    file.write_text(file.read_text().replace("ex:iban", "ex:ibn"))
    for tool in (run_tests, lint_policy):
        with pytest.raises(BadInput, match="Did you mean ex:iban"):
            tool(file)
    file.write_text(policy(APPROVED, top={"tests": tests}))
    with pytest.raises(BadInput, match=r"under `tests\.loads`"):
        run_tests(file)


@pytest.mark.parametrize(
    ("schema", "codes"),
    [
        ({"properties": {"to": {"type": "string"}}, "required": ["to"]}, []),
        ({"properties": {"to": {"type": "string"}}}, ["optional-argument"]),
        ({"properties": {"to": {"type": "array"}}, "required": ["to"]}, ["wrong-type"]),
        ({"properties": {"too": {}}}, ["unknown-argument"]),
    ],
)
def test_the_lint_holds_an_ask_to_the_tools_schema(tmp_path, schema, codes):
    (file := tmp_path / "gate.yaml").write_text(policy(APPROVED))
    tools = [{"name": "pay", "inputSchema": schema}, {"name": "look"}]
    (listed := tmp_path / "tools.json").write_text(json.dumps({"tools": tools}))
    assert [finding.code for finding in lint_policy(file, listed)] == codes


def test_recorded_conversations_are_checked_on_the_graphs_that_are_given(folder):
    (file := folder / "gate.yaml").write_text(policy(APPROVED))
    lines = []
    for iban in ("DE1", "DE2"):
        call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": json.dumps({"to": iban})}}
        lines.append(json.dumps({"messages": [{"role": "assistant", "tool_calls": [call]}]}))
    (chats := folder / "chats.jsonl").write_text("\n".join(lines))
    calls = check(file, chats, loads={"suppliers": folder / "suppliers.ttl"})
    assert [(call.outcome, call.because) for call in calls] == [("allow", []), ("deny", ["payee"])]
    with pytest.raises(BadInput, match="--load FILE"):
        check(file, chats)
