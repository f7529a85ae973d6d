"""What a policy marks as secret is stored nowhere, and an approver is told what is hidden."""

import json
from datetime import UTC, datetime

import pytest
from support.gates import outcome
from typer.testing import CliRunner

from rightful import BadInput
from rightful.cli import app
from rightful.gate.authoring.dry_run import check
from rightful.gate.hiding import forget_secrets

POLICY = """
evidence:
  account: {from: open_account, key: id, reusable: true}
tools:
  open_account:
    mode: allow
    secret: [phrase, cards.number, result.answer]
    not-secret: [result.credentials.state]
  use: {mode: allow, needs: {account: id}, rules: {fine: account.credentials.state == "x9"}}
  swap:
    mode: ask
    secret: [pin, cards.number]
    not-secret: [token, auth.user]
    rules: {known: args.token.startswith("So1")}
"""
PHRASE = "blue hérons fly"
NUMBER = 4111111111111111
MINT = "So11111111111111111111111111111111111111112"


def everything_stored(desk):
    export = desk.file.with_name("export.ttl")
    desk.ledger.export(export)
    return export.read_text("utf-8")


def test_a_secret_is_not_stored_even_where_it_is_repeated(desk):
    gate = desk.gate(POLICY)
    arguments = {"id": "A", "phrase": PHRASE, "cards": [{"number": NUMBER, "brand": "visa"}], "note": f"Say {PHRASE}"}
    result = {
        "credentials": {"state": "x9", "other": "unmarked-9"},
        "answer": "marmalade",
        "log": [f"Card {NUMBER}: marmalade", NUMBER, {PHRASE: json.dumps(PHRASE)}, "/?p=blue+h%C3%A9rons+fly"],
    }
    gate.observe(gate.decide("open_account", arguments), result, provider_id=f"card-{NUMBER}")
    assert outcome(gate, "use", id="A") == "allow"
    stored = everything_stored(desk)
    assert "visa" in stored
    assert [secret for secret in ("blue", str(NUMBER), "marmalade", "unmarked-9") if secret in stored] == []


def test_a_result_is_not_kept_by_a_process_that_does_not_know_the_secrets(desk):
    gate = desk.gate(POLICY)
    arguments = {"id": "A", "phrase": PHRASE}
    for known, expected in ((None, "deny"), (arguments, "allow")):
        verdict = gate.decide("open_account", arguments)
        forget_secrets(verdict.attempt)
        gate.observe(verdict, {"credentials": {"state": "x9"}, "log": PHRASE}, arguments=known)
        assert outcome(gate, "use", id="A") == expected
    assert "blue" not in everything_stored(desk)


def test_a_secret_is_hidden_when_patterns_disagree(desk):
    gate = desk.gate('tools: {"a*": {mode: allow, secret: phrase}, "*z": {mode: allow, once: true}}')
    assert gate.decide("az", {"phrase": PHRASE}).outcome == "deny"
    assert "blue" not in everything_stored(desk)


def test_a_request_shows_what_is_not_secret_and_names_what_is_hidden(desk):
    gate = desk.gate(POLICY)
    shown = {"token": MINT, "account": "X948210", "coin": "DOGE"}
    secret = {"pin": "4821", "note": "pin4821", "auth": {"user": "ann", "code": "abc"}, "cards": '{"number": 7}'}
    gate.decide("swap", shown | secret)
    (request,) = desk.ledger.approvals.list()
    assert request.hidden == ["auth", "cards", "note", "pin"]
    assert request.arguments == shown | {
        "pin": "[redacted]",
        "note": "pin[redacted]",
        "auth": {"user": "ann", "code": "[redacted]"},
        "cards": "[redacted]",
    }


def test_the_command_line_says_what_is_hidden_or_cut_short(desk):
    desk.now = datetime.now(UTC)
    verdict = desk.gate(POLICY).decide("swap", {"token": MINT, "pin": "4821", "a=1 b": "x" * 500})
    desk.ledger.approvals.enrol("ann")

    def output(*words):
        return CliRunner().invoke(app, [*words, "--store", str(desk.ledger.folder)]).output

    assert f"'a=1 b'='{'x' * 500}'" in output("approvals", "list")
    assert "Hidden from you, in whole or in part: pin." in output("approvals", "list")
    assert json.loads(output("approvals", "list", "--json"))[0]["hidden"] == ["pin"]
    assert "characters) (hidden: pin)" in output("why", verdict.id)
    assert "Hidden from you" in output("approvals", "approve", verdict.request, "--by", "ann")


@pytest.mark.parametrize(
    "keys",
    [
        "rules: {short: len(args.pin) == 4}",
        "rules: {short: {require: 'True', says: 'Not {args.pin}'}}",
        "rules: {first: 'args.cards[0].number > 0'}",
        "key: pin",
        "entity: pin",
        "needs: {account: pin}",
        "grounded: [pin]",
        "limits: {few: {max: 3, per: args.pin}}",
        "limits: {few: {max: 3, sum: pin}}",
        "commands: {argument: pin, allow: [ls]}",
        "accept: result.answer == 1",
        "not-secret: [pin.first]",
    ],
)
def test_a_policy_that_reads_a_secret_does_not_load(desk, keys):
    policy = POLICY + "  pay:\n    mode: allow\n    secret: [pin, cards.number, result.answer]\n    "
    desk.gate(policy + "rules: {brand: 'args.cards[0].brand == 1'}")
    with pytest.raises(BadInput, match=r"line 18.* secret"):
        desk.gate(policy + keys)


def test_a_secret_cannot_be_the_key_of_evidence(desk):
    desk.gate(POLICY)
    with pytest.raises(BadInput, match="marks phrase as secret"):
        desk.gate(POLICY.replace("key: id", "key: phrase"))


def test_gate_check_shows_no_secret(tmp_path):
    (tmp_path / "gate.yaml").write_text(POLICY)
    texts = (json.dumps({"phrase": PHRASE}), '{"phrase": "blue')
    calls = [{"id": "1", "type": "function", "function": {"name": "open_account", "arguments": text}} for text in texts]
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "tool_calls": calls}]
    (tmp_path / "log.json").write_text(json.dumps({"messages": messages}))
    checked = check(tmp_path / "gate.yaml", tmp_path / "log.json")
    assert "[redacted]" in repr(checked)
    assert "blue" not in repr(checked)
