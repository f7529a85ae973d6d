"""What an edit of the policy would have decided on the recorded calls."""

import json

import pytest
from formats.frozen import KEPT, unpack
from support.gates import run
from typer.testing import CliRunner

from rightful import BadInput, Ledger
from rightful.cli import app
from rightful.gate.paths import Site

ORDERS = """
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}, rules: {small: args.amount <= 50}}
"""
OPEN = "tools: {get_order: allow, refund: allow}"
SECRET = "sk-ant-api03-" + "a1B2c3D4" * 11


@pytest.fixture
def replay(desk, tmp_path):
    def with_policy(text, **options):
        draft = tmp_path / "draft.yaml"
        draft.write_text(text)
        return desk.ledger.calls.replay(draft, **options)

    return with_policy


def changes(report):
    return [(call.tool, call.before, call.after) for call in report.differences]


def test_a_call_that_differs_is_listed_with_why_and_nothing_is_written(desk, replay):
    gate = desk.gate(ORDERS)
    run(gate, "get_order", {"total": 40}, id="A")
    refund = run(gate, "refund", id="A", amount=45)
    written = desk.ledger.session.journal().cut()
    seen = []
    report = replay(ORDERS.replace("50", "order.total"), progress=lambda done, total: seen.append(done == total))
    (call,) = report.differences
    assert (call.id, call.time, call.conversation) == (refund.id, desk.now, "one")
    assert (call.tool, call.arguments, call.before, call.after) == (
        "refund",
        {"id": "A", "amount": 45},
        "allow",
        "deny",
    )
    assert "args.amount (45) <= order.total (40) is false" in call.reasons[0]
    assert (report.taken, report.unchanged, report.ok) == ({gate.policy.version: 2}, 1, False)
    assert seen[-1]
    assert desk.ledger.session.journal().cut() == written


def test_a_call_that_ran_has_spent_and_one_that_was_stopped_has_not(desk, replay):
    gate = desk.gate("tools: {pay: {mode: allow, rules: {small: args.amount <= 50}}}")
    for amount in (90, 40, 30, 5):
        gate.decide("pay", {"amount": amount})
    report = replay("tools: {pay: {mode: allow, limits: {total: {sum: amount, max: 60}}}}")
    # The 90 was stopped, so the 40 fits. The 30 would have been denied, but it ran, and leaves nothing for the 5.
    assert [(call.arguments["amount"], call.after) for call in report.differences] == [(30, "deny"), (5, "deny")]


def test_a_lookup_that_would_be_denied_still_gave_its_result(desk, replay):
    gate = desk.gate(ORDERS)
    run(gate, "get_order", {"total": 40}, id="A")
    run(gate, "refund", id="A", amount=5)
    assert changes(replay(ORDERS.replace("get_order: allow", "get_order: deny"))) == [("get_order", "allow", "deny")]


def test_a_reconciliation_gives_back_what_only_the_new_policy_charges(desk, replay):
    gate = desk.gate("tools: {pay: allow}")
    desk.ledger.approvals.enrol("lead")
    desk.ledger.calls.reconcile(gate.decide("pay", {"id": "A"}).attempt, done=False, by="lead")
    run(gate, "pay", id="A")
    third = run(gate, "pay", id="A")
    for keys in ("key: id", "once: true", "limits: {calls: {max: 1}}"):
        assert [call.id for call in replay(f"tools: {{pay: {{mode: allow, {keys}}}}}").differences] == [third.id]


def test_a_retraction_binds_a_kind_that_was_renamed(desk, replay):
    policy = ORDERS.replace("key: id}", "key: id, reusable: true}")
    gate = desk.gate(policy)
    run(gate, "get_order", {"total": 40}, id="A")
    refund = run(gate, "refund", id="A", amount=5)
    desk.ledger.retract(refund.clauses[4].records[0], "It was wrong")
    assert gate.decide("refund", {"id": "A", "amount": 5}).outcome == "deny"
    renamed = policy.replace("  order:", "  all: {from: get_order}\n  sale:").replace("{order:", "{sale:")
    assert replay(renamed).unchanged == 3


def test_an_approval_binds_under_other_terms_but_not_in_another_role(desk, replay):
    gate = desk.gate("tools: {mail: ask}")
    desk.ledger.approvals.enrol("lead")
    desk.ledger.approvals.approve(gate.decide("mail", {"to": "ann"}).request, by="lead")
    sent = run(gate, "mail", to="ann")
    assert replay("tools: {mail: ask, other: allow}").approved_under_other_terms == []

    stricter = replay("tools: {mail: {mode: ask, rules: {short: len(args.to) < 9}}}")
    assert (stricter.differences, [call.id for call in stricter.approved_under_other_terms]) == ([], [sent.id])
    (call,) = replay("tools: {mail: {mode: ask, approver: manager}}").differences
    assert (call.id, call.after) == (sent.id, "ask")
    assert "approved, but not in the role manager" in call.reasons[0]


def test_a_denial_binds_and_an_approval_that_an_edit_did_void_stays_void(desk, replay):
    gate = desk.gate("tools: {mail: ask}")
    desk.ledger.approvals.enrol("lead")
    desk.ledger.approvals.deny(gate.decide("mail", {"to": "eve"}).request, by="lead")
    desk.ledger.approvals.approve(gate.decide("mail", {"to": "ann"}).request, by="lead")
    edited = "tools: {mail: {mode: ask, once: true}}"
    gate = desk.gate(edited)
    assert [gate.decide("mail", {"to": name}).outcome for name in ("eve", "ann")] == ["deny", "ask"]
    assert replay(edited).unchanged == 4
    assert changes(replay("tools: {mail: allow}")) == [("mail", "ask", "allow")] * 3


def test_a_grant_counts_as_of_each_calls_time(desk, replay):
    gate = desk.gate("tools: {fix: allow}")
    desk.ledger.approvals.enrol("governor", ["grantor", "publisher"])
    desk.ledger.contracts.publish(KEPT / "files" / "catalogue.yaml", by="governor")
    before = run(gate, "fix", part="axle")
    grant = desk.ledger.contracts.grant(gate.principal, "fix", "axle", by="governor")
    run(gate, "fix", part="axle")
    desk.ledger.contracts.revoke(grant.id, "They left", by="governor")
    after = run(gate, "fix", part="axle")
    report = replay("tools: {fix: {mode: allow, authority: true, entity: part}}")
    assert [call.id for call in report.differences] == [before.id, after.id]


def refund_with(keys, *, top="", lookup="allow"):
    return f"{top}\ntools: {{get_order: {lookup}, refund: {{mode: allow, {keys}}}}}"


ORDER = "evidence: {order: {from: get_order, key: id}}"
WANTS = [
    ("result", refund_with("needs: {order: id}", top=ORDER)),
    ("result", refund_with("sees: [order], rules: {none: len(order) == 0}", top=ORDER)),
    ("result", refund_with("grounded: {note: [order]}", top=ORDER)),
    ("result", refund_with("after: [get_order]", lookup="{mode: allow, accept: result.total > 0}")),
    ("words", refund_with("grounded: [id]")),
    ("words", refund_with("needs: {said: null}", top="evidence: {said: {from: principal}}")),
    ("session", refund_with("rules: {own: session.user == args.id}", top="session: [user]")),
    ("redacted", refund_with("rules: {long: len(args.command) > 3}")),
    ("redacted", refund_with("key: command")),
    ("redacted", refund_with("commands: {deny: ['echo sk-*']}")),
    ("paths", refund_with("paths: {deny: [/etc]}")),
    ("definition", refund_with("definition: 'sha256:00'")),
]


@pytest.mark.parametrize(("want", "policy"), WANTS, ids=[f"{want}-{index}" for index, (want, _) in enumerate(WANTS)])
def test_a_call_that_lacks_a_stored_value_is_undecided_unless_something_else_denies_it(desk, replay, want, policy):
    gate = desk.gate(OPEN)
    gate.hear("Refund A")
    run(gate, "get_order", {"total": 40}, id="A")
    refund = run(gate, "refund", id="A", note="late", command=f"echo {SECRET}", path="/srv/a")
    report = replay(policy)
    assert report.differences == []
    assert sum(report.undecided.values()) == 1
    (call,) = report.undecided_calls
    assert (call.id, call.after) == (refund.id, None)
    assert call.want in ({want, "words"} if "grounded" in policy else {want})

    denied = replay(policy.replace("refund: {mode: allow,", "refund: {mode: allow, authority: true,"))
    assert changes(denied) == [("refund", "allow", "deny")]


def test_a_lookup_that_was_never_made_or_that_failed_is_no_gap(desk, replay):
    run(desk.gate(OPEN), "refund", id="A", amount=5)
    gate = desk.gate(conversation="two")
    run(gate, "get_order", "Error: no such order", id="A")
    run(gate, "refund", id="A", amount=5)
    assert changes(replay(ORDERS)) == [("refund", "allow", "deny")] * 2


def test_a_result_that_cannot_be_screened_leaves_the_calls_that_need_it_undecided(desk, replay):
    gate = desk.gate(ORDERS)
    run(gate, "get_order", {"user": "ann"}, id="A")
    run(gate, "refund", id="A", amount=5)
    screened = ORDERS.replace("get_order: allow", "get_order: {mode: allow, show: result.user == session.user}")
    report = replay(screened + "session: [user]")
    assert (report.differences, report.undecided) == ([], {"session": 2})


def test_a_call_in_no_conversation_is_undecided_once_it_needs_one(desk, replay):
    run(desk.gate(OPEN, conversation=None), "refund", id="A", amount=5)
    assert replay(ORDERS).undecided == {"conversation": 1}


def test_paths_that_were_resolved_are_matched_again(desk, replay, tmp_path):
    policy = "tools: {read: {mode: allow, paths: {deny: [%s]}}}"
    desk.gate(policy % "docs/*.key").decide("read", {"path": "docs/a.env"}, site=Site(str(tmp_path), str(tmp_path)))
    for pattern in ("docs/*.env", "'**/*.env'"):
        assert changes(replay(policy % pattern)) == [("read", "allow", "deny")]
    assert replay(policy % "src").undecided == {"paths": 1}


def test_an_invalidation_binds_or_leaves_the_call_undecided_if_its_kind_was_renamed(desk, replay):
    gate = desk.gate(ORDERS)
    run(gate, "get_order", {"total": 40}, id="A")
    gate.invalidate("order", "A", reason="webhook")
    assert gate.decide("refund", {"id": "A", "amount": 5}).outcome == "deny"
    assert replay(ORDERS.replace("50", "60")).unchanged == 2
    renamed = replay(ORDERS.replace("  order:", "  sale:").replace("{order:", "{sale:"))
    assert (renamed.differences, renamed.undecided) == ([], {"invalidation": 1})


def test_erased_calls_leave_undecided_only_what_may_depend_on_them(desk, replay):
    policy = ORDERS.replace("get_order: allow", "get_order: {mode: allow, entity: id}\n  ping: allow")
    gate = desk.gate(policy)
    desk.ledger.approvals.enrol("lead", ["eraser"])
    run(gate, "get_order", {"total": 40}, id="A")
    run(gate, "refund", id="A", amount=5)
    run(gate, "ping")
    desk.ledger.erase("A", reason="They asked", confirm=True, by="lead")
    report = replay(policy)
    assert (report.differences, report.undecided, report.unchanged) == ([], {"erased": 1}, 1)
    assert report.erased_entries == 2

    desk.wait(hours=2)
    run(desk.gate(conversation="two"), "ping")
    limited = policy.replace("ping: allow", "ping: {mode: allow, limits: {calls: {max: 2%s}}}")
    assert replay(limited % "").undecided == {"erased": 3}
    assert replay(limited % ", within: 1h").undecided == {"erased": 2}


def test_the_calls_can_be_narrowed_to_a_file_a_version_or_a_principal(desk, replay, tmp_path):
    versions = []
    for policy in ("tools: {mail: allow}", "tools: {mail: allow, ping: allow}"):
        gate = desk.gate(policy)
        run(gate, "mail")
        versions.append(gate.policy.version)
    other = tmp_path / "other.yaml"
    other.write_text("tools: {grep: allow}")
    hook = desk.ledger.gate(other, principal="hook")
    run(hook, "grep")
    edited = "tools: {mail: allow, text: ask}"

    assert changes(replay(edited)) == [("grep", "allow", "deny")]
    for narrowed in (replay(edited, against=desk.file), replay(edited, principal=gate.principal)):
        assert (narrowed.ok, list(narrowed.taken), narrowed.left_out) == (True, versions, {hook.policy.version: 1})
    assert replay(edited, against=versions[0][:8]).taken == {versions[0]: 1}
    with pytest.raises(BadInput, match=f"No policy in the store came from .* {versions[0][:12]}"):
        replay(edited, against="missing.yaml")
    with pytest.raises(BadInput, match=r"no call by 'hok'.*hook"):
        replay(edited, principal="hok")


@pytest.mark.parametrize("name", ["whole", "erased"])
def test_a_port_of_the_first_releases_policy_is_checked_on_its_calls(tmp_path, name):
    store = unpack(name, tmp_path)
    old = tmp_path / "old.yaml"
    old.write_bytes((KEPT / "files" / "gate.yaml").read_bytes())
    sparql = '"{ ?order field:paid true }"'
    ported = tmp_path / "ported.yaml"
    with Ledger(store) as ledger:
        ported.write_text(old.read_text().replace(sparql, "order.paid == True"))
        report = ledger.calls.replay(ported, against=old)
        # The store's calls include one with a grant, one with an emitted action and one whose action was retracted.
        assert (report.differences, report.undecided) == ([], {})
        assert report.unchanged == len(ledger.session.journal().listed("Judgement"))
        ported.write_text(old.read_text().replace(sparql, "order.paid == False"))
        assert changes(ledger.calls.replay(ported)) == [("ship", "allow", "deny")]


@pytest.mark.parametrize("name", ["whole", "erased"])
def test_the_first_releases_calls_still_count_when_they_are_left_out(tmp_path, name):
    with Ledger(unpack(name, tmp_path)) as ledger:
        gate = ledger.gate(tmp_path / "gate.yaml", conversation="desk")
        calls = [("refund", {"amount": 20}), ("pay", {"invoice": "paid-elsewhere"}), ("ship", {"order": "sound"})]
        assert {gate.decide(tool, arguments).outcome for tool, arguments in calls} == {"deny"}
        report = ledger.calls.replay(tmp_path / "gate.yaml", against=gate.policy.version)
    assert (report.differences, report.undecided, report.unchanged) == ([], {}, 3)
    assert report.left_out


def test_the_command_exits_1_only_if_a_call_differs(desk, tmp_path):
    run(desk.gate(OPEN), "refund", id="A\x1b[2J", amount=5)
    draft = tmp_path / "draft.yaml"

    def command(policy, *options):
        draft.write_text(policy)
        return CliRunner().invoke(app, ["replay", "--with", str(draft), "--store", str(tmp_path / "store"), *options])

    assert command(OPEN).exit_code == 0
    differing = command(ORDERS)
    assert differing.exit_code == 1
    assert "allow -> deny: refund" in differing.output
    assert "\x1b" not in differing.output
    as_json = json.loads(command(ORDERS, "--json").output)
    assert (as_json["ok"], as_json["differences"][0]["after"]) == (False, "deny")
    undecided = command(refund_with("grounded: [id]"))
    assert (undecided.exit_code, "Undecided (words): 1 call" in undecided.output) == (0, True)
