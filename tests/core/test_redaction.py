import json
import time

import pytest

from rightful.core.redaction import HIDDEN, redacted

S = "made" + "Up0" * 8
PEM = "-----{} RSA PRIVATE " + "KEY-----"
NAMES = "password newPassword2 PGPASSWORD db_pass X-Api-Key accessToken ACCESS_TOKEN AWS_SECRET_ACCESS_KEY Set-Cookie"
TEXTS = [
    f"curl -H 'Authorization: Token {S}' https://example.org",
    f'curl -H "X-Api-Key: {S}" -u me:{S} https://example.org',
    f"Cookie: a={S}; b={S}",
    f"postgres://me:p@{S}@db.example/main",
    f"https://example.org/?page=2&access_token={S}&sig={S}",
    f"tool --password {S} --client-secret='a {S}'",
    f"mysql -p{S} shop",
    f'export DB_PASSWORD="a \\" {S}"\nGITHUB_TOKEN={S} make',
    f"password: {S}",
    f"{PEM.format('BEGIN')}\n{S}\n{S}\n{PEM.format('END')}",
    f"{PEM.format('BEGIN')}\n{S}",
    f"use ey{'J'}{S}.{S}.{S} or gh{'p'}_{S} or Bearer {S}",
    json.dumps({"body": json.dumps({"credentials": {"id": S}})}),
    f"""curl -d '{json.dumps({"apiKey": f"a {S}"})}'""",
    f"curl -d {json.dumps(json.dumps({'password': f'a {S}'}))}",
]
VALUES = [
    {"headers": [{"name": "Authorization", "value": S}, ["X-Auth-Token", S]]},
    {"argv": ["tool", "--token", S]},
    {f"Bearer {S}": 1},
]


@pytest.mark.parametrize("value", [*({name: S} for name in NAMES.split()), *TEXTS, *VALUES])
def test_a_credential_is_taken_out(value):
    shown = json.dumps(redacted(value))
    assert S not in shown and HIDDEN in shown


def test_what_is_no_credential_is_kept():
    names = "max_tokens maxTokens token_count tokens next_page_token tokenizer key author secret_name boarding_pass PWD"
    texts = ["max_tokens=5", "mkdir -p a", 'grep "password:" a', "TOKEN=$TOKEN make", "http://a:80/b@c", '{"a":  1}']
    value = dict.fromkeys(names.split(), S) | {"texts": texts, "use_token": True}
    assert redacted(value) == value


@pytest.mark.parametrize("text", ["TOKEN=$(id) ls", "echo 'password='x; id; echo ''", 'A_SECRET="`id`" ls'])
def test_a_second_command_cannot_pass_for_a_password(text):
    assert [c for c in redacted(text) if c in ";$`()"] == [c for c in text if c in ";$`()"]


def test_the_time_is_linear():
    pieces = [
        "a",
        "a-",
        " ",
        "\\",
        "token=",
        'token="',
        'token=\\"',
        "://a:",
        "eyJ",
        "curl -u ",
        "[",
        PEM.format("BEGIN"),
    ]
    for piece in pieces:
        started = time.process_time()
        redacted(piece * (200_000 // len(piece)))
        assert time.process_time() - started < 2, piece


@pytest.fixture
def gate(ledger, tmp_path):
    tools = {
        "read": "allow",
        "send": "ask",
        "rotate": {"mode": "allow", "once": True},
        "use": {"mode": "allow", "needs": {"page": "token"}},
        "run": {"mode": "allow", "rules": {"harmless": "!CONTAINS(?arg_command, 'drop')"}},
    }
    evidence = {"page": {"from": ["read", "principal"], "key": "token"}}
    (tmp_path / "gate.yaml").write_text(json.dumps({"evidence": evidence, "tools": tools}))
    return ledger.gate(tmp_path / "gate.yaml", create=True)


def test_no_credential_is_stored_or_shown(gate, ledger, tmp_path):
    everything = {"token": S, "texts": TEXTS, "values": VALUES}
    gate.observe(gate.decide("read", everything), everything)
    gate.hear(TEXTS[0])
    asked = gate.decide("send", everything)
    ledger.export(tmp_path / "export.ttl")
    shown = [ledger.why(asked.id, complete=True), ledger.approvals.list(), (tmp_path / "export.ttl").read_text()]
    assert all(HIDDEN in repr(each) and S not in repr(each) for each in shown)
    assert S not in str([entry.body for entry in ledger._journal().entries()])
    assert not any(S.encode() in file.read_bytes() for file in ledger.folder.rglob("*") if file.is_file())


def test_calls_that_differ_only_in_a_secret_are_two_calls(gate):
    assert [gate.decide("rotate", {"password": each}).outcome for each in "aba"] == ["allow", "allow", "deny"]
    assert len({gate.decide("send", {"password": each}).request for each in "aba"}) == 2


def test_what_was_redacted_matches_no_evidence_and_satisfies_no_rule(gate):
    gate.observe(gate.decide("read", {"token": "a"}), {})
    assert gate.decide("use", {"token": "b"}).outcome == "deny"
    assert [gate.decide("run", {"command": each}).outcome for each in ("ls", "password=drop")] == ["allow", "deny"]
