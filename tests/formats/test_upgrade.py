"""What release 0.1.0 stored still opens, still answers and still binds. `1/in-use/make.py` tells what it holds."""

import json
from datetime import timedelta
from hashlib import sha256
from pathlib import Path

import pyoxigraph as ox
import pytest
import time_machine
from formats.frozen import KEPT, MADE_AT, STORES, exported_triples, kept_id, unpack

from rightful import Ledger
from rightful.core.errors import BadInput

# Soon enough that no request, window or grant of the stores has run out.
NOW = MADE_AT + timedelta(minutes=5)


@pytest.fixture(params=STORES)
def name(request):
    return request.param


@pytest.fixture
def old(name, tmp_path, monkeypatch):
    """A frozen store, opened a few minutes after it was made, in a working folder that holds its files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    with time_machine.travel(NOW), Ledger(unpack(name, tmp_path)) as ledger:
        yield ledger


def triples(text):
    return set(ox.parse(text, ox.RdfFormat.N_TRIPLES))


def outcome(ledger, tool, conversation="desk", **arguments):
    return ledger.gate("gate.yaml", conversation=conversation).decide(tool, arguments).outcome


def check_that_it_is_whole(ledger, name):
    assert ledger.verify(anchor=KEPT / "anchor.json").findings == []
    assert triples(exported_triples(name)) - triples(ledger.export(format="nt")) == set()


def check_used_keys(ledger):
    assert outcome(ledger, "pay", "new", invoice="paid") == "deny"
    assert outcome(ledger, "pay", "new", invoice="paid-elsewhere") == "deny"
    assert outcome(ledger, "pay", "new", invoice="unconfirmed") == "deny"
    assert outcome(ledger, "announce", "new", text="We are open") == "deny"
    assert outcome(ledger, "cool", "new", oven="cooled", degrees=30) == "deny"

    assert outcome(ledger, "pay", "new", invoice="not-done") == "allow"
    assert outcome(ledger, "pay", "new", invoice="new") == "allow"
    assert outcome(ledger, "announce", "new", text="We are shut") == "allow"


def check_spent_limits(ledger):
    # Of 100, two conversations have refunded 60 and 30. Erasing one of them gives nothing back.
    assert outcome(ledger, "refund", "new", amount=11) == "deny"
    assert outcome(ledger, "refund", "new", amount=10) == "allow"
    assert outcome(ledger, "text", "new", to="three") == "deny"


def check_retractions(ledger):
    assert outcome(ledger, "ship", order="retracted") == "deny"
    assert outcome(ledger, "cool", oven="misread", degrees=30) == "deny"
    assert outcome(ledger, "fix", part="brake") == "deny"
    assert outcome(ledger, "fix", part="axle") == "allow"
    assert ledger.memory("cook").belief("fire", "kitchen").application == "needs-review"


def check_evidence(ledger):
    # That release took errors for evidence, and did not note what had been acted on. So it must be looked up again.
    assert outcome(ledger, "ship", order="sound") == "deny"
    gate = ledger.gate("gate.yaml", conversation="desk")
    gate.observe(gate.decide("look", {"order": "sound"}), {"paid": True})
    assert outcome(ledger, "ship", order="sound") == "allow"


def check_answers(ledger):
    assert outcome(ledger, "delete", file="denied") == "deny"
    assert outcome(ledger, "delete", file="approved") == "allow"
    assert outcome(ledger, "delete", file="approved") == "ask"

    reading = {"at": NOW.isoformat(), "oven": "denied", "value": 450}
    assert ledger.run("oven.yaml", [reading]).outcomes == {"blocked": 1}


def check_open_requests(ledger):
    waiting = {kept_id("open call"), kept_id("open action")}
    assert waiting <= {request.id for request in ledger.approvals.list()}

    ledger.approvals.approve(kept_id("open call"), by="lead")
    assert outcome(ledger, "delete", file="waiting") == "allow"

    answered = ledger.approvals.approve(kept_id("open action"), by="lead")
    assert ledger.actions()[-1].iri == answered.result
    assert ledger.actions()[-1]["core:name"] == "shut"
    assert not waiting & {request.id for request in ledger.approvals.list()}


BINDING = (check_used_keys, check_spent_limits, check_retractions, check_evidence, check_answers, check_open_requests)


def test_it_verifies_and_exports_every_triple_that_it_had(old, name):
    check_that_it_is_whole(old, name)


def test_it_validates_and_answers_queries(old):
    assert old.validate().conforms
    announced = [row["outcome"] for row in old.query("calls") if row["tool"] == "announce"]
    assert announced == ["allow"]
    assert len(list(old.query("actions"))) == len(["cooled", "misread", "due"])


def test_it_explains_a_record_of_every_class(old, name):
    examples = {}
    for triple in sorted(triples(exported_triples(name)), key=str):
        kind = triple.subject.value.rpartition("/")[2].rstrip("0123456789")
        examples[kind] = triple.subject.value
    assert {"Judgement", "Action", "Belief", "Contract", "CallProposed", "Token"} <= examples.keys()
    for iri in examples.values():
        assert old.why(iri).lines()
    assert "pay" in "\n".join(old.why(kept_id("paid")).lines())


@pytest.mark.parametrize("check", BINDING)
def test_it_still_binds(old, name, check):
    check(old)
    check_that_it_is_whole(old, name)


def test_it_still_binds_once_copied_to_postgresql(old, name, database):
    old.copy(database)
    with Ledger(database) as copy:
        for check in BINDING:
            check(copy)
        check_that_it_is_whole(copy, name)


def test_its_memory_and_its_conversation_go_on(old, name):
    assert old.memory("cook").claim("fire", "kitchen", "It was the kettle", revises="fire").ok
    result = {"action": "inject", "role": "executor", "call": "a", "text": "done"}
    (step,) = old.harness.conversation("backup").step(result)
    assert step.status == "committed"
    check_that_it_is_whole(old, name)


def test_its_conversation_is_read_whole_keeps_its_tools_and_is_erased_as_one(old):
    conversation = old.harness.conversation("backup")
    assert [message.kind for message in conversation.log()] == ["say", "propose", "allow", "execute"]
    assert conversation.state().tools == {"bash": "allow"}
    calls = [{"id": "b", "tool": "bash"}, {"id": "c", "tool": "mail"}]
    conversation.step(
        [
            {"action": "inject", "role": "executor", "call": "a", "text": "done"},
            {"action": "extract"},
            {"action": "inject", "role": "inferencer", "calls": calls},
            {"action": "gate", "call": "b"},
            {"action": "gate", "call": "c"},
        ]
    )
    rows = old.query("tool-calls", {"conversation": "backup"})
    assert [(row["call"], row["decision"]) for row in rows] == [("a", "allow"), ("b", "allow"), ("c", "deny")]
    assert set(old.erase("backup", "On request").subjects) == {"conversation/backup", "gate/backup"}


def test_a_denial_of_an_open_call_is_honoured(old):
    old.approvals.deny(kept_id("open call"), by="lead")
    assert outcome(old, "delete", file="waiting") == "deny"


def test_a_limit_frees_up_when_its_window_has_passed(old):
    with time_machine.travel(MADE_AT + timedelta(minutes=61)):
        assert outcome(old, "text", to="three") == "allow"
        assert outcome(old, "refund", amount=11) == "deny"


def test_an_unconfirmed_attempt_can_be_reconciled(old):
    assert [attempt.id for attempt in old.calls.unconfirmed()] == [kept_id("unconfirmed")]
    old.calls.reconcile(kept_id("unconfirmed"), done=False, by="lead")
    assert outcome(old, "pay", invoice="unconfirmed") == "allow"


def test_only_the_action_that_was_due_is_carried_out_and_no_outcome_returns_twice(old):
    cooled = []
    gate = old.gate("gate.yaml")
    gate.handler("cool")(lambda oven, degrees: cooled.append((oven, degrees)))
    gate.carry_out()
    gate.carry_out()
    assert cooled == [("due", 40)]

    question = "SELECT ?event { ?event a alg:Event ; core:name 'outcome' }"
    assert len(list(old.query(question))) == len(["cooled", "due"])


def test_its_token_and_its_shadow_report_are_found(old):
    assert [token.name for token in old.tokens.list() if not token.revoked] == ["viewer"]
    assert old.tokens.holder(sha256(kept_id("token").encode()).hexdigest()).name == "viewer"

    report = old.calls.report(KEPT / "files" / "gate.yaml")
    assert (report.failures, report.caught) == (1, 1)


def test_its_rule_in_sparql_is_refused_with_the_form_that_it_takes_now(old):
    with pytest.raises(BadInput, match=r"Write: order\.paid"):
        old.gate(KEPT / "files" / "gate.yaml")


def test_a_renamed_limit_keeps_what_was_spent_and_a_key_in_another_case_asks(old):
    Path("gate.yaml").write_text(Path("gate.yaml").read_text().replace("total: {max: 100", "renamed: {max: 100"))
    check_spent_limits(old)
    assert outcome(old, "pay", invoice="PAID") == "ask"


def test_what_it_saw_still_counts_against_a_call_until_it_is_looked_up_again(old):
    unpaid = "  chase: {mode: allow, sees: [order], rules: {unpaid: not any(item.paid for item in order)}}\n"
    Path("gate.yaml").write_text(Path("gate.yaml").read_text() + unpaid)
    assert outcome(old, "chase") == "deny"
    gate = old.gate("gate.yaml", conversation="desk")
    gate.observe(gate.decide("look", {"order": "sound"}), {"paid": False})
    assert outcome(old, "chase") == "allow"


def test_what_it_was_given_before_is_not_taken_twice(old, name):
    """A row and a recorded run hold credentials that 0.1.0 stored as they were. They are the same input still."""
    before = old.verify().entries
    old.arrows.declare("arrows.yaml")
    old.contracts.publish("catalogue.yaml", by="governor")
    old.contracts.register("providers.yaml", by="governor")
    old.harness.conversation("backup").step("talk.jsonl")
    old.harness.import_runs("transcript.json", keep_text=True)
    operations = map(json.loads, Path("memory.jsonl").read_text().splitlines())
    repeated = old.memory("cook").apply(operations)
    assert (repeated.status, repeated.ids) == ("duplicate", kept_id("operations"))
    assert old.verify().entries == before

    summary = old.run("oven.yaml", "readings.jsonl")
    assert summary.refused == 0
    assert summary.new == {"whole": 0, "erased": 1}[name]


def test_its_contract_keeps_its_identity(old):
    resolution = old.contracts.resolve("task.yaml")
    assert (resolution.receipt, resolution.contract) == (kept_id("resolution"), kept_id("contract"))
    assert old.contracts.executable(kept_id("contract"), "agent", "fix", "part:axle", environment="bench")
    reproduced = old.contracts.replay(kept_id("contract"))
    assert reproduced.semantic.differences == []
    assert reproduced.decision.differences == []


def test_its_baseline_still_holds(old):
    comparison = old.baseline.compare(KEPT / "baseline.jsonl")
    assert comparison.differences == []
    assert comparison.unapplied == []
    assert comparison.unchanged == len(["cooled", "misread", "due"])
    assert old.what_if("oven.yaml").differences == []


def test_what_was_erased_stays_erased(old, name):
    if name == "whole":
        assert old.why(entity="sold").lines()
        return
    with pytest.raises(BadInput):
        old.why(entity="sold")
    assert "paid-elsewhere" not in old.export()


def test_retention_takes_the_conversations_and_runs_of_the_first_release(old):
    with time_machine.travel(NOW + timedelta(days=91)):
        old.approvals.enrol("privacy", ["eraser"])
        done = old.erase_older_than("90d", confirm=True, with_unconfirmed=True, by="privacy")
    assert {"desk", "backup"} <= set(done.conversations)
    names = [subject.name for subject in old.session.journal().names()]
    assert [name for name in names if name.startswith(("gate/", "conversation/", "recorded-run/"))] == []
    assert old.verify().ok
