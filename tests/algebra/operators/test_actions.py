from dataclasses import replace

import pytest
from support import ACT, meaning, minute, purpose, reading, readings, reasons, records

from rightful import algebra
from rightful.algebra.outcomes import main_result

IRREVERSIBLE = {"reversibility": "irreversible"}
ESCALATE = {"escalate": {"risk": "high", "to": "chief"}}


@pytest.mark.parametrize(
    ("trust", "action", "policy", "expected"),
    [
        (0.8, {}, {}, ("Action", None, None)),
        (0.8, {"when": "?x < 0"}, {}, ("Deferral", "no-direction", None)),
        (0.8, {"when": "?x > 'a'"}, {}, ("Rejection", "rule-error", None)),
        (0.8, {"reversibility": "partial"}, {}, ("Action", None, None)),
        (0.5, {}, {}, ("Action", None, None)),
        (0.79, {"reversibility": "partial"}, {}, ("Proposal", "restricted", "operator")),
        (0.79, IRREVERSIBLE | {"approval": "none"}, {}, ("Proposal", "restricted", "operator")),
        (0.49, {}, {}, ("Deferral", "low-confidence", None)),
        (0.8, {"confidence": 0.9}, {}, ("Deferral", "low-confidence", None)),
        (1, IRREVERSIBLE, {}, ("QueueEntry", "needs-approval", "operator")),
        (1, IRREVERSIBLE | {"approval": "none"}, {}, ("Action", None, None)),
        (1, {"approval": "owner"}, {}, ("QueueEntry", "needs-approval", "owner")),
        (0.9, {"approval": {"when": "?confidence < 0.95"}}, {}, ("QueueEntry", "needs-approval", "operator")),
        (1, {"approval": {"when": "?confidence < 0.95"}}, {}, ("Action", None, None)),
        (1, {"approval": {"when": "?tier = 'gold'"}}, {}, ("QueueEntry", "needs-approval", "operator")),
        (1, {"approval": {"when": "?size > 1"}}, {}, ("Rejection", "rule-error", None)),
        (
            1,
            {"arguments": {"n": "?x * 2"}, "approval": {"when": "?n > 9"}},
            {},
            ("QueueEntry", "needs-approval", "operator"),
        ),
        (1, {"blast-radius": "?x"}, {"max-blast-radius": 4}, ("Block", "blast-radius", None)),
        (1, {"blast-radius": "?x"}, {"max-blast-radius": 5}, ("Action", None, None)),
        (1, {"risk": "high"}, {"max-risk": "medium"}, ("Block", "risk-tier", None)),
        (1, {"risk": "high", "approval": "none"}, ESCALATE, ("QueueEntry", "escalated", "chief")),
        (1, {"risk": "medium"}, ESCALATE, ("Action", None, None)),
        (1, {}, {"advisory": True}, ("Proposal", "advisory", "operator")),
    ],
)
def test_dispatch(ledger, trust, action, policy, expected):
    declared = purpose(
        evidence={"sample": {"of": "reading", "trust": trust}},
        attributes={"tier": "text", "size": "number"},
        actions={"go": ACT | action},
        policy=policy,
    )
    ledger.register("e", attributes={"tier": "gold"})
    ledger.run(declared, readings(5), entity="e")
    result = main_result(records(ledger))
    assert (result.iri.kind, result.get("alg:reason"), result.get("alg:role")) == expected
    assert len(ledger.actions()) == (expected[0] == "Action")
    assert expected[1] is None or expected[1] in ledger.why(result.iri).text


def test_an_action_that_says_nothing_of_reversibility_needs_approval(ledger):
    assert ledger.run(purpose(actions={"go": {"when": "true"}}), readings(1), entity="e").outcomes == {"queued": 1}


def test_cooldown(ledger):
    ledger.run(purpose(actions={"go": ACT | {"cooldown": "3m"}}), readings(*[1] * 7), entity="e")
    assert [action["prov:generatedAtTime"] for action in ledger.actions()] == [minute(0), minute(3), minute(6)]
    assert reasons(ledger, "Block") == ["cooldown"] * 4


def test_an_open_request_is_not_made_again_until_it_expires(ledger):
    asking = purpose(actions={"go": ACT | IRREVERSIBLE}, policy={"requests-expire": "2m"})
    ledger.run(asking, readings(1, 1, 1), entity="e")
    assert [each["prov:generatedAtTime"] for each in records(ledger, "QueueEntry")] == [minute(0), minute(2)]
    assert reasons(ledger, "Deferral") == ["awaiting-approval"]


def test_an_action_after_a_deferral_says_so(ledger):
    declared = purpose(
        evidence={"sample": {"of": "reading", "trust": 0.6}},
        aggregate={"confidence": "noisy-or"},
        actions={"go": ACT | {"confidence": 0.8}},
    )
    ledger.run(declared, [reading(n, 1, source=source) for n, source in enumerate("abc")], entity="e")
    assert [action["alg:approvalState"] for action in ledger.actions()] == ["emitted-after-deferral", "autonomous"]


def test_an_action_and_its_feedback_event_are_one_entry(ledger):
    ledger.run(purpose(actions={"go": ACT}), readings(1), entity="e")
    (action,), feedback = ledger.actions(), records(ledger, "Event")[-1]
    assert (feedback["alg:announces"], feedback.iri.transaction) == (action.iri, action.iri.transaction)


def test_psi_refuses_what_is_expired_forged_or_outside_the_repertoire():
    sandbox, declared = algebra.Sandbox(), purpose(actions={"go": ACT})
    admission = sandbox.start(declared, "e", minute(0))
    raw, event = sandbox.perceive(admission, "reading", {"value": 1.0})
    evidence = [algebra.admit(admission, raw, event, "sample").value]
    context = algebra.assemble_context(admission, evidence)
    ready = algebra.action_ready(algebra.aggregate(context, [algebra.signal(context, event, evidence, []).value]).value)
    assert algebra.select_action(context, ready, "launch").reason == "not-in-repertoire"
    assert algebra.select_action(context, replace(ready, confidence=1.0)).reason == "wrong-type"
    assert algebra.select_action(context, ready).value["core:name"] == "go"
    later = algebra.assemble_context(sandbox.start(declared, "e", minute(60)))
    assert algebra.select_action(later, ready).reason == "expired"


def test_an_action_is_not_repeated_without_a_new_signal(ledger):
    declared = purpose(actions={"go": ACT}, meaning=meaning(when="?value > 10"))
    ledger.run(declared, [*readings(50, 0, 0), reading(-9999, 50), reading(3, 50)], entity="e")
    assert (len(ledger.actions()), reasons(ledger, "Block")) == (2, ["nothing-new"] * 3)
