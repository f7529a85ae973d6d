"""A tool's JSON Schema bounds both the policy and each call."""

import json
import urllib.request

import pytest

from rightful import BadInput
from rightful.connectors.tool_definitions import parse_definition
from rightful.gate.authoring import dry_run
from rightful.gate.policy import load_policy
from rightful.gate.schemas import validation
from rightful.gate.schemas.fit import require_fit
from rightful.gate.schemas.validation import validator_of

PAY = {
    "type": "object",
    "properties": {"amount": {"type": "number"}},
    "required": ["amount"],
    "additionalProperties": False,
}
SMALL = "tools:\n  pay: {mode: allow, rules: {small: args.amount < 5}}"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
BACKTRACKS = "^(a+)+$"
NEAR_MISS = "a" * 60 + "!"


def said(schema, value):
    return " ".join(validator_of({"properties": {"x": schema}}).sentences_on({"x": value}))


def test_arguments_that_break_the_schema_are_denied(desk):
    gate = desk.gate("tools: {pay: allow}")
    assert gate.decide("pay", {"amount": 1}, schema=PAY).attempt
    for judge in (gate.check, gate.decide):
        verdict = judge("pay", {"sum": 1}, schema=PAY)
        assert str(verdict) == "deny: pay. The argument amount is missing. There is no argument sum. Send only amount."


def test_a_schema_that_lacks_what_the_policy_names_is_an_error(desk):
    with pytest.raises(BadInput, match=r"line 2, .* no argument 'amount'\. Did you mean 'amounts'"):
        desk.gate(SMALL).decide("pay", {"amount": 1}, schema={"properties": {"amounts": {}}})


def test_a_recording_is_held_to_the_schemas_that_it_was_offered(tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": '{"amount": "1"}'}}
    chat = {
        "tools": [{"type": "function", "function": {"name": "pay", "parameters": PAY}}],
        "messages": [{"role": "user", "content": "Pay."}, {"role": "assistant", "tool_calls": [call]}],
    }
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    (tmp_path / "gate.yaml").write_text("tools: {pay: allow}")
    (checked,) = dry_run.check(tmp_path / "gate.yaml", tmp_path / "chat.json")
    assert checked.reasons == ["The argument amount must be a number, not a text."]
    (tmp_path / "gate.yaml").write_text("tools: {pay: {mode: allow, key: id}}")
    with pytest.raises(BadInput, match="pay has no argument 'id'"):
        dry_run.check(tmp_path / "gate.yaml", tmp_path / "chat.json")


@pytest.mark.parametrize(
    ("schema", "fits"),
    [
        (PAY, True),
        ({}, True),
        ({"type": "object"}, True),
        ({"type": "object", "properties": {}}, False),
        ({"properties": {"a": {}}, "additionalProperties": True}, True),
        ({"$ref": "#/$defs/pay", "$defs": {"pay": PAY}}, True),
        ({"$ref": "#/$defs/pay", "$defs": {"pay": {"properties": {"a": {}}}}}, False),
        ({"$ref": "other.json", "properties": {"a": {}}}, True),
        ({"anyOf": [{"properties": {"a": {}}}, PAY]}, True),
        ({"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}, False),
        ({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}, True),
    ],
)
def test_a_policy_is_checked_against_a_list_of_tools(tmp_path, schema, fits):
    (tmp_path / "gate.yaml").write_text(SMALL)
    policy = load_policy(tmp_path / "gate.yaml")
    tools = [parse_definition({"name": name, "inputSchema": schema}) for name in ("unnamed", "pay")]
    if fits:
        assert require_fit(policy, tools) is None
    else:
        with pytest.raises(BadInput, match="pay has no argument 'amount'"):
            require_fit(policy, tools)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.999),
        ({"uniqueItems": True}, [1, True, {"a": 1}], [{"a": 1, "b": 2}, {"b": 2.0, "a": 1}]),
        ({"type": "string", "nullable": True}, None, 1),
        ({"pattern": r"^\u00e9\d"}, "é1 and more", "e1"),
        ({"pattern": BACKTRACKS}, "aa", NEAR_MISS),
        ({"$schema": DRAFT_7, "items": {"pattern": BACKTRACKS}}, ["aa"], [NEAR_MISS]),
        ({"patternProperties": {BACKTRACKS: {}}, "additionalProperties": False}, {"aa": 1}, {NEAR_MISS: 1}),
        ({"patternProperties": {"^a": {"type": "null"}}, "unevaluatedProperties": False}, {"a": None}, {"a": 1}),
        ({"oneOf": [{"type": "integer"}, {"minimum": 0}]}, -1, 1),
        ({"anyOf": [False, {"type": "null"}]}, None, 1),
        ({"not": {"const": 1}}, 2, 1),
        # The keyword that cannot be read is passed over, and its neighbour is not.
        ({"pattern": "^(?!a)", "type": "string"}, "a", 1),
        ({"type": "float", "maximum": 5}, 1, 6),
        ({"required": True, "type": "object"}, {}, 1),
    ],
)
def test_each_keyword_tells_good_from_bad(schema, good, bad):
    assert said(schema, good) == ""
    assert "argument x" in said(schema, bad)


def test_a_schema_is_read_in_its_own_dialect():
    schema = {"$schema": DRAFT_7, "dependencies": {"card": ["pin"]}}
    assert validator_of(schema).sentences_on({"card": 1})


def test_nothing_is_fetched(monkeypatch):
    fetched = []
    monkeypatch.setattr(urllib.request, "urlopen", fetched.append)
    assert "at most 5" in said({"$ref": "https://schemas.invalid/amount", "maximum": 5}, 6)
    assert fetched == []


def test_a_check_that_does_not_end_denies(monkeypatch):
    monkeypatch.setattr(validation, "_MAX_STEPS", 1000)
    levels = {f"l{n}": {"allOf": [{"$ref": f"#/$defs/l{n + 1}"}] * 2} for n in range(40)}
    for schema in ({"$ref": "#"}, {"$ref": "#/$defs/l0", "$defs": levels | {"l40": {}}}):
        assert "too many steps" in validator_of(schema).sentences_on({})[0]


def test_a_denial_repeats_no_credential():
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    sentences = validator_of(PAY).sentences_on({"amount": token, token: 1})
    assert len(sentences) == 2
    assert token not in " ".join(sentences)
