import json
import random
import re
import string
import time
from pathlib import Path

import pytest
import re2

from rightful.core.redaction import HIDDEN, redacted
from rightful.core.redaction.text import _spans
from rightful.core.redaction.tokens import rules

S = "made" + "Up0" * 8
MADE_UP = {"{P}": "Tr0ub" + "4dor-x9", "{K}": "q7Zt4LmW9x" * 3, "{H}": "9f2c4e7a" * 4}
SHELL_MARKS = r"[;&|<>$`()\n]"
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
    names = "max_tokens maxTokens token_count tokens next_page_token tokenizer key author secret_name boarding_pass"
    texts = ["max_tokens=5", "mkdir -p a", 'grep "password:" a', "TOKEN=$TOKEN make", "http://a:80/b@c", '{"a":  1}']
    value = dict.fromkeys(names.split(), S) | {"texts": texts, "use_token": True}
    assert redacted(value) == value


@pytest.mark.parametrize(
    "value",
    [
        *({"token": symbol} for symbol in ("DOGE", "USDC", "usdt", "wstETH", "USDC.e", "1INCH", "Bitcoin", "USD Coin")),
        {"from_token": "ETH", "toToken": "0x" + "aB3f" * 10, "tokenB": "DAI"},
        {"token": {"symbol": "DAI", "decimals": 18}},
        {"authorization": "declined", "card_authorization": "pending_review", "credential": "expired"},
        {"argv": ["swap", "--token", "DOGE"], "command": "swap --token DOGE; echo token=WBTC"},
    ],
)
def test_a_name_that_only_might_mean_a_credential_keeps_a_value_that_cannot_be_one(value):
    assert redacted(value) == value


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("password secret api_key access_token sessionToken github_token ACME_TOKEN credential auth", ["DOGE", "cat"]),
        ("token authorization", [S, 123456, "123456", "A1B2C3", "0x" + "aB3f" * 16, "9f2c4e7a" * 5, "qzkxwvhjtrpl"]),
        ("token authorization", ["Bearer abc", "changeme", "my-secret", "correct horse battery", {"value": S}]),
    ],
)
def test_a_sure_name_or_a_value_that_may_be_a_credential_is_hidden(names, values):
    for name in names.split():
        assert [redacted({name: value})[name] for value in values] == [HIDDEN] * len(values), name


@pytest.mark.parametrize("text", ["TOKEN=$(id) ls", "echo 'password='x; id; echo ''", 'A_SECRET="`id`" ls'])
def test_a_second_command_cannot_pass_for_a_password(text):
    assert [c for c in redacted(text) if c in ";$`()"] == [c for c in text if c in ";$`()"]


def forms(table):
    """A table's lines, with made-up values in their places. A line that is a JSON object is read as one."""
    for line in Path(__file__).with_name(table).read_text("utf-8").splitlines():
        if line.startswith("# "):
            continue
        text = line.replace("⏎", "\n")
        for place, value in MADE_UP.items():
            text = text.replace(place, value)
        yield json.loads(text) if text.startswith('{"') else text


def test_everyday_forms_lose_the_whole_credential():
    ends = [end for value in MADE_UP.values() for end in (value[:5], value[-5:])]
    for form in forms("credentials.txt"):
        for given in (form, json.dumps({"input": form})):
            shown = redacted(given)
            assert not any(end in str(shown) for end in ends), shown
            assert redacted(shown) == shown


def test_look_alikes_are_kept():
    for form in forms("look_alikes.txt"):
        assert redacted(form) == form


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("sshpass -p abc ssh -p 22 host", "sshpass -p [redacted] ssh -p 22 host"),
        ("mysql -pabc shop && mkdir -px", "mysql -p[redacted] shop && mkdir -px"),
        ("f(pwd=abc, user=me)", "f(pwd=[redacted], user=me)"),
        ("password: |\n  abc\nuser: me", "password: |\n[redacted]\nuser: me"),
        ("a=b;Password=c rm x;", "a=b;Password=[redacted] [redacted] [redacted];"),
        ("İİ token=abc123", "İİ token=[redacted]"),
        (
            "INSERT INTO t (a, pwd) VALUES (f(1, 'x'), 'b'), ('c,', 'd')",
            "INSERT INTO t (a, pwd) VALUES (f(1, 'x'), '[redacted]'), ('c,', '[redacted]')",
        ),
    ],
)
def test_only_the_credential_is_taken(given, shown):
    assert redacted(given) == shown


@pytest.mark.parametrize("form", ['password="{}"', "password: {}", "<password>{}</password>", "A_KEY='{}'"])
def test_a_long_credential_is_taken_whole(form):
    assert redacted(form.format(S * 100)) == form.format(HIDDEN)


@pytest.mark.parametrize(
    ("prefix", "alphabet", "length"),
    [
        (["dop", "_v1_"], "0123456789abcdef", 64),
        (["shp", "at_"], "0123456789abcdef", 32),
        (["lin", "_api_"], string.ascii_letters + string.digits, 40),
        (["hv", "s."], string.ascii_letters + string.digits, 95),
        (["pp", "lx-"], string.ascii_letters + string.digits, 48),
    ],
)
def test_an_unlabelled_token_is_known_by_the_detectors_rules(prefix, alphabet, length):
    token = "".join(prefix + random.Random(1).choices(alphabet, k=length))
    for form in ("{}", "é \ud800 try {}, then stop", "Use {}.", "<a>{}</a>"):
        assert redacted(form.format(token)) == form.format(HIDDEN)


def test_every_rule_of_the_detector_compiles():
    assert len([re2.compile(rule.pattern) for rule in rules()]) > 100


def test_any_mixture_is_redacted_once_and_keeps_what_a_shell_acts_on():
    texts = [form for form in forms("credentials.txt") if isinstance(form, str)]
    pieces = [piece for text in texts for piece in re.findall(r"\w+|\W", text)]
    chance = random.Random(2)
    for _ in range(3000):
        parts = re.findall(r"\w+|\W", chance.choice(texts) + chance.choice(" \n;'") + chance.choice(texts))
        for _ in range(3):
            parts[chance.randrange(len(parts))] = chance.choice([*chance.choices(pieces, k=5), HIDDEN])
        text = "".join(parts)
        shown = redacted(text)
        assert redacted(shown) == shown, text
        assert re.findall(SHELL_MARKS, shown) == re.findall(SHELL_MARKS, text), text


def test_a_value_of_any_depth_is_redacted():
    value = {"password": S}
    for _ in range(5000):
        value = [value]
    assert S not in str(redacted(value))


AWKWARD = [
    *(
        "a",
        "a-",
        " ",
        "\\",
        "[",
        "key",
        "a_key=",
        "token=",
        'token="',
        'token=\\"',
        "token: |\n ",
        "<token>",
        "<token ",
    ),
    *("://a:", "eyJ", "sk-", "curl -u ", "mysql ' -", "echo a|sudo ", "insert into t (pwd) values ('", "Ab1Cd2"),
    PEM.format("BEGIN"),
]


@pytest.mark.parametrize("piece", AWKWARD)
def test_the_time_is_linear(piece):
    started = time.process_time()
    redacted(piece * (100_000 // len(piece)))
    assert time.process_time() - started < 2


@pytest.fixture
def gate(ledger, tmp_path):
    tools = {
        "read": "allow",
        "send": "ask",
        "rotate": {"mode": "allow", "once": True},
        "use": {"mode": "allow", "needs": {"page": "token"}},
        "run": {"mode": "allow", "rules": {"harmless": "'drop' not in args.command"}},
    }
    evidence = {"page": {"from": ["read", "principal"], "key": "token"}}
    (tmp_path / "gate.yaml").write_text(json.dumps({"evidence": evidence, "tools": tools}))
    return ledger.gate(tmp_path / "gate.yaml", conversation="one", create=True)


def test_no_credential_is_stored_or_shown(gate, ledger, tmp_path):
    everything = {"token": S, "texts": TEXTS, "values": VALUES}
    gate.observe(gate.decide("read", everything), everything)
    gate.hear(TEXTS[0])
    asked = gate.decide("send", everything)
    ledger.export(tmp_path / "export.ttl")
    shown = [ledger.why(asked.id, complete=True), ledger.approvals.list(), (tmp_path / "export.ttl").read_text()]
    assert all(HIDDEN in repr(each) and S not in repr(each) for each in shown)
    assert S not in str([entry.body for entry in ledger.session.journal().entries()])
    assert not any(S.encode() in file.read_bytes() for file in ledger.folder.rglob("*") if file.is_file())


def test_calls_that_differ_only_in_a_secret_are_two_calls(gate):
    assert [gate.decide("rotate", {"password": each}).outcome for each in "aba"] == ["allow", "allow", "deny"]
    assert len({gate.decide("send", {"password": each}).request for each in "aba"}) == 2


def test_what_was_redacted_matches_no_evidence_and_satisfies_no_rule(gate):
    gate.observe(gate.decide("read", {"token": S + "a"}), {"text": "Hello"})
    assert gate.decide("use", {"token": S + "b"}).outcome == "deny"
    assert [gate.decide("run", {"command": each}).outcome for each in ("ls", "password=drop")] == ["allow", "deny"]


def test_no_finder_has_anything_to_find_in_one_short_word():
    """Such a word is not searched at all."""
    chance = random.Random(1)
    pieces = ["password", "token", "sk-", "ghp_", "AKIA", "mysql", "-p", "Bearer", "key", "_", "-", "a1B2", "X", "9"]
    for _ in range(2000):
        word = "".join(chance.choices(pieces, k=chance.randint(1, 6)))[:19]
        assert list(_spans(word)) == [], word
