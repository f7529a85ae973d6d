"""The schema for editors and the gate's own reader agree on the form of a policy."""

import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from rightful import BadInput
from rightful.gate.authoring.editor_schema import policy_schema
from rightful.gate.authoring.loading import load_tests
from rightful.gate.policy import load_policy

ROOT = Path(__file__).parents[3]
SCHEMA = policy_schema()


def errors_in(text):
    yaml = YAML(typ="safe", pure=True)
    # YAML 1.2, which editors read, has no type for times.
    yaml.Constructor = type("Constructor", (yaml.Constructor,), {})
    yaml.Constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    return [error.message for error in Draft7Validator(SCHEMA).iter_errors(yaml.load(text))]


def loads(text, folder):
    file = folder / "gate.yaml"
    file.write_text(text)
    try:
        load_tests(file, load_policy(file))
    except BadInput:
        return False
    return True


def test_it_is_a_schema_with_the_docstrings_as_descriptions():
    Draft7Validator.check_schema(SCHEMA)
    evidence = SCHEMA["definitions"]["evidence"]["anyOf"][0]["properties"]
    tool = SCHEMA["definitions"]["rule"]["anyOf"][0]["properties"]
    assert evidence["fresh-for"]["description"].startswith("How long an item lasts")
    assert tool["writes"]["description"].startswith("False for a tool that only reads")


def test_it_accepts_the_examples_and_the_manuals_policies():
    examples = [file.read_text() for file in ROOT.glob("data/examples/*/gate.yaml")]
    pages = [page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/gate/*.md"))]
    blocks = [block for page in pages for block in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)]
    policies = [block for block in blocks if re.search("^tools:", block, re.MULTILINE)]
    assert examples
    assert policies
    for text in examples + policies:
        assert errors_in(text) == []


ORDER = "evidence: {order: {from: a, key: id}}\n"
TEST = "tools: {a: allow}\ntests: "


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("tools:", True),
        ("tool: {a: allow}", False),
        ("tools: [a]", False),
        ("tools: {a: permit}", False),
        ("tools: {a: }", False),
        ("tools: {a: {once: true}}", False),
        ("tools: {a: {mode: allow, once: yes}}", False),
        ("tools: {a: {mode: allow, key: }}", False),
        ("tools: {a: {mode: allow, key: [id]}}", False),
        ("tools: {a: {mode: allow, after: a, not-after: [a]}}", True),
        ("tools: {a: {mode: allow, not_after: [a]}}", False),
        ("tools: {a: {mode: allow, settles-in: 1h 30min}}", True),
        ("tools: {a: {mode: allow, settles-in: 10}}", False),
        ("tools: {a: {mode: allow, settles-in: 10 moons}}", False),
        ("tools: {a: {mode: allow, rules: {r: args.x > 1, s: True}}}", True),
        ("tools: {a: {mode: allow, rules: [args.x > 1]}}", False),
        ("tools: {a: {mode: allow, rules: {r: {says: No.}}}}", False),
        ("tools: {a: {mode: allow, limits: {l: {max: 5}, m: {max: args.x}}}}", True),
        ("tools: {a: {mode: allow, limits: {l: 5}}}", False),
        ("tools: {a: {mode: allow, grounded: to}}", True),
        ("tools: {a: {mode: allow, grounded: [to, cc]}}", True),
        ("tools: {a: {mode: allow, grounded: }}", True),
        (ORDER + "tools: {a: {mode: allow, grounded: {to: [order], cc: {optional: true}}}}", True),
        (ORDER + "tools: {a: {mode: allow, needs: {order: }, changes: {order: id}}}", True),
        (ORDER + "tools: {a: {mode: allow, needs: [order]}}", False),
        ("evidence: {one: a, two: [a]}\ntools: {a: allow}", True),
        ("bar: {recall: high, false-alarms: 0}", False),
        (TEST + "{fixtures: [1], t: {at: 2030-01-01T00:00:00Z, steps: [[{wait: 5m}], {call: a, result: 1}]}}", True),
        (TEST + "{t: {step: [{call: a}]}}", False),
        (TEST + "{t: {steps: [{call: a, expect: maybe}]}}", False),
        (TEST + "{t: {steps: [{call: a, hear: Yes.}]}}", False),
        (TEST + "{t: {steps: [{call: a, args: [1]}]}}", False),
        (TEST + "{fixtures: {steps: [{call: a}]}}", False),
    ],
)
def test_it_refuses_the_forms_that_the_gate_does(tmp_path, text, is_valid):
    assert loads(text, tmp_path) == is_valid
    assert (errors_in(text) == []) == is_valid
