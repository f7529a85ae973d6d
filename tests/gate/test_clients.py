"""`not-after` binds a client in all of its conversations, until a person lets it start afresh."""

import pytest
from support import records

from rightful import BadInput

POLICY = """
tools:
  "fetch*": allow
  look: allow
  mail: {mode: allow, not-after: [fetch]}
  post: {mode: allow, not-after: ["fetch*"]}
  reply: {mode: allow, after: [look]}
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "gate.yaml").write_text(POLICY)
    return tmp_path / "gate.yaml"


@pytest.fixture
def call(ledger, file):
    def make(tool, conversation, client="editor", principal="agent"):
        gate = ledger.gate(file, conversation=conversation, principal=principal, create=True)
        verdict = gate.decide(tool, {}, client=client)
        if verdict.attempt:
            gate.observe(verdict, "done")
        return verdict

    return make


def test_it_binds_that_client_alone_and_gives_it_nothing(call, ledger):
    for tool in ("fetch", "fetch", "look"):
        call(tool, "first")
    assert call("mail", "second").reasons == ["It may not follow fetch, whose result this client may hold from before."]
    assert call("post", "second").outcome == "deny"
    assert call("reply", "second").outcome == "deny"
    assert call("mail", "third", client="other").outcome == "allow"
    assert call("mail", "fourth", principal="other").outcome == "allow"
    assert call("mail", "fifth", client=None).outcome == "allow"
    assert len(records(ledger, "Exposure")) == 4


def test_a_fresh_start_ends_one_conversation_and_frees_no_other_that_is_running(call, ledger, file):
    call("fetch", "first")
    call("fetch", "second")
    ledger.calls.start_afresh(call("mail", "second").id)
    assert ledger.gate(file, conversation="second").has_ended("editor")
    assert not ledger.gate(file, conversation="first").has_ended("editor")
    assert call("mail", "first").outcome == "deny"
    assert call("mail", "third").outcome == "allow"
    call("fetch", "third")
    assert call("mail", "fourth").outcome == "deny"
    assert ledger.verify().ok
    assert ledger.replay().ok


def test_a_call_with_no_client_has_no_fresh_start(call, ledger):
    with pytest.raises(BadInput, match="name another"):
        ledger.calls.start_afresh(call("look", "first", client=None).id)


def test_an_edit_counts_what_was_tried_before_it(call, ledger, file):
    call("look", "first")
    assert call("mail", "second").outcome == "allow"
    file.write_text(POLICY.replace("not-after: [fetch]", "not-after: [look]"))
    assert call("mail", "third").outcome == "deny"


def test_erasing_a_conversation_frees_nothing(call, ledger):
    call("fetch", "first")
    ledger.approvals.enrol("ann", ["operator"])
    ledger.erase("gate/first", reason="Asked for", by="ann")
    assert [call(tool, "second").outcome for tool in ("mail", "post")] == ["deny", "deny"]
    assert ledger.verify().ok


def test_a_replay_under_another_policy_knows_what_the_client_had_tried(call, ledger, file, tmp_path):
    call("look", "first")
    call("mail", "second")
    (tmp_path / "edited.yaml").write_text(POLICY.replace("not-after: [fetch]", "not-after: [look]"))
    report = ledger.calls.replay(tmp_path / "edited.yaml", against=file)
    assert [(changed.tool, changed.after) for changed in report.differences] == [("mail", "deny")]
