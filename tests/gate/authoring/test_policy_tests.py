"""`gate test` plays a policy's tests to a gate, and refuses any that could pass by mistake."""

import json
import re
from textwrap import dedent, indent

import pytest
from typer.testing import CliRunner

from rightful import BadInput, cli
from rightful.gate.authoring.loading import load_tests
from rightful.gate.authoring.testing import run_tests
from rightful.gate.policy import load_policy
from rightful.testing import assert_policy_passes

SHOP = """\
session: [user_id]
evidence:
  order: {from: get_order, key: id, fresh-for: 10m}
  words: {from: principal}
rules:
  own-order: order.user_id == session.user_id
tools:
  get_order: {mode: allow, accept: result.total > 0, show: result.user_id != "hidden"}
  refund:
    mode: allow
    needs: {order: id}
    use: [own-order]
    rules:
      delivered: order.status == "delivered"
      small: {require: args.amount <= 20, otherwise: ask}
    limits:
      per-order: {sum: amount, per: args.id, max: order.total}
  close: {mode: allow, confirm: user, after: get_order, not-after: pay}
  pay: {mode: allow, key: id, once: true}
  note: {mode: allow, once: true}
  mail: {mode: allow, grounded: [to]}
  erase: {mode: ask, approver: lawyer}
  drop: deny
  pinned: {mode: allow, definition: abc}
  shell: {mode: allow, commands: {deny: ["rm *"]}, paths: {arguments: [file], deny: [secret/**]}}
  day: {mode: allow, rules: {early: 'now < time("2024-05-16T00:00Z")', staff: principal == "clerk"}}
tests:
  fixtures:
    - &look {call: get_order, args: {id: A1}, result: {user_id: ann, status: delivered, total: 40}}
    - &five {id: A1, amount: 5}
"""
FIRST_STEP = SHOP.count("\n") + 4


@pytest.fixture
def write(tmp_path):
    """Give the function that writes the shop's policy with one test, whose steps are given."""

    def write_steps(steps, policy=SHOP):
        file = tmp_path / "gate.yaml"
        file.write_text(f"{policy}  it:\n    session: {{user_id: ann}}\n    steps:\n{indent(dedent(steps), '      ')}")
        return file

    return write_steps


PASSING = {
    "a need": "- {call: refund, args: *five, expect: deny, because: order}",
    "two rules, and not the one that only asks": """
        - {call: get_order, args: {id: A1}, result: {user_id: bob, status: pending, total: 40}}
        - {call: refund, args: {id: A1, amount: 30}, expect: deny, because: [own-order, delivered]}""",
    "a limit, with nested steps": """
        - &spend [*look, {call: refund, args: {id: A1, amount: 20}}]
        - [*spend, [*look]]
        - {call: refund, args: *five, expect: deny, because: per-order}""",
    "order and the user's yes": """
        - {call: close, expect: deny, because: after}
        - *look
        - {call: close, expect: ask, because: confirm}
        - confirm: close
        - {call: close}
        - {call: close, expect: ask}
        - {call: pay, args: {id: p1}}
        - {call: close, expect: deny, because: not-after}""",
    "an approver": """
        - {call: erase, expect: ask, because: mode}
        - approve: erase
        - {call: erase}
        - {call: erase, expect: ask}
        - deny: erase
        - {call: erase, expect: deny, because: approver}""",
    "a rule that asks": "- [*look, {call: refund, args: {id: A1, amount: 30}, expect: ask, because: small}]",
    "the user's words": """
        - {call: mail, args: {to: ann@example.com}, expect: deny, because: grounded}
        - hear: Write to ann@example.com please
        - {call: mail, args: {to: ann@example.com}}""",
    "time": """
        - [*look, {wait: 9m}, {call: refund, args: *five}]
        - [*look, {wait: 11m}, {call: refund, args: *five, expect: deny, because: order}]""",
    "an error ends a call, and a timeout does not": """
        - [*look, {call: refund, args: *five, fails: error}]
        - [*look, {call: refund, args: *five, fails: timeout}]
        - [*look, {call: refund, args: *five, expect: deny, because: order}]""",
    "an invalidation": """
        - [*look, {invalidate: order, key: B1}, {call: refund, args: *five}]
        - [*look, {invalidate: order, key: A1}, {call: refund, args: *five, expect: deny, because: order}]""",
    "conversations": """
        - *look
        - {conversation: other, session: {user_id: bob}}
        - {call: refund, args: *five, expect: deny, because: order}
        - [*look, {call: refund, args: *five, expect: deny, because: own-order}]
        - conversation: main
        - {call: refund, args: *five}""",
    "show": "- {call: get_order, result: {user_id: hidden, total: 1}, expect: withheld, because: show}",
    "keys": """
        - [{call: pay, args: {id: p1}}, {call: pay, args: {id: p1, x: 1}, expect: deny, because: key}]
        - [{call: note}, {call: note, expect: deny, because: once}]""",
    "modes and pins": """
        - {call: drop, expect: deny, because: mode}
        - {call: unheard_of, expect: deny, because: mode}
        - [{call: pinned}, {call: pinned, definition: other, expect: deny, because: definition}]""",
    "patterns": """
        - {call: shell, args: {command: rm x, file: a}, expect: deny, because: commands}
        - {call: shell, args: {command: ls, file: secret/a}, expect: deny, because: paths}""",
}


@pytest.mark.parametrize("steps", PASSING.values(), ids=PASSING)
def test_each_part_of_a_policy_can_be_tested(write, steps):
    assert assert_policy_passes(write(steps)).passed == ["it"]


def test_a_test_sets_its_time_and_its_principal(write):
    file = write("- {call: day}")
    assert run_tests(file).failed[0].got == "deny because early, staff"
    file.write_text(file.read_text() + "\n    at: 2024-05-15T20:00Z\n    principal: clerk")
    assert run_tests(file).passed == ["it"]


@pytest.mark.parametrize(
    ("step", "expected", "got"),
    [
        ("{call: drop}", "allow, since a step with no `expect` must be let through", "deny because mode"),
        ("{call: refund, args: *five, expect: deny}", "deny", "allow"),
        (
            "{call: refund, args: {id: B}, expect: deny, because: delivered}",
            "deny because delivered",
            "deny because order",
        ),
        ("{call: day, expect: deny, because: early}", "deny because early", "deny because early, staff"),
        ("{call: get_order, result: {user_id: hidden}, expect: allow}", "allow", "withheld because show"),
        ("approve: get_order", "a call that waits for an approver", "its latest call had the outcome allow"),
    ],
)
def test_a_wrong_outcome_fails_at_its_step(write, step, expected, got):
    (failed,) = run_tests(write(f"- *look\n- {step}")).failed
    assert (failed.line, failed.expected, failed.got) == (FIRST_STEP + 1, expected, got)


def test_a_policy_in_shadow_is_tested_as_if_it_were_enforced(write):
    assert run_tests(write(PASSING["an approver"], policy="shadow: true\n" + SHOP)).passed == ["it"]


def test_the_command_shows_the_trace_and_needs_no_store(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("- *look\n- {call: refund, args: {id: A1, amount: 30}}")
    done = CliRunner().invoke(cli.app, ["gate", "test", "gate.yaml"])
    assert done.exit_code == 1
    assert f"gate.yaml, line {FIRST_STEP + 1}: call refund" in done.stdout
    assert "args.amount (30) <= 20 is false" in done.stdout
    assert [file.name for file in tmp_path.iterdir()] == ["gate.yaml"]
    assert json.loads(CliRunner().invoke(cli.app, ["gate", "test", "gate.yaml", "--json"]).stdout)["passed"] == []


def test_what_no_test_made_fail_is_listed(write):
    def untested(steps):
        return [part.name for part in run_tests(write(steps)).untested]

    everything = ["own-order", "accept", "show", "delivered", "small", "per-order", "early", "staff"]
    assert untested("- *look") == everything
    assert untested(PASSING["two rules, and not the one that only asks"]) == ["accept", "show", *everything[4:]]
    hidden_and_empty = "- {call: get_order, result: {user_id: hidden, total: 0}, expect: withheld}"
    assert untested(hidden_and_empty) == ["own-order", *everything[3:]]
    # With no status the rule denies, but it has not been seen to be false.
    assert "delivered" in untested("""
        - {call: get_order, args: {id: A1}, result: {user_id: ann, total: 40}}
        - {call: refund, args: *five, expect: deny, because: delivered}""")


def test_a_policy_with_no_tests_says_so(tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {a: allow}")
    with pytest.raises(AssertionError, match="has no tests"):
        assert_policy_passes(tmp_path / "gate.yaml")


def loaded_steps(file):
    (test,) = load_tests(file, load_policy(file))
    return test.steps


def test_data_has_the_types_of_yaml(write):
    file = write(
        """- {call: note, result: [40, -1.50, true, False, null, ~, "40", 'true', 2024-05-15, no, 1:30, {7: a}]}"""
    )
    expected = [40, -1.5, True, False, None, None, "40", "true", "2024-05-15", "no", "1:30", {"7": "a"}]
    assert json.dumps(loaded_steps(file)[-1].result) == json.dumps(expected)


@pytest.mark.parametrize("text", ["007", "1e3", "0x1F", "+4412", ".5", "1_000", ".inf", "0.12345678901234567890123"])
def test_what_may_be_a_number_or_a_text_must_be_quoted(write, text):
    with pytest.raises(BadInput, match=re.escape(f'Quote it, as "{text}"')):
        loaded_steps(write(f"- {{call: note, args: {{id: {text}}}}}", policy=SMALL))


SMALL = "session: [user_id]\ntools: {note: allow, refund: {mode: allow, rules: {small: args.x < 1}}}\ntests:\n"


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        ("{call: note, expct: deny}", "Did you mean 'expect'"),
        ("{call: note, expect: dney}", "Did you mean 'deny'"),
        ("{call: refnd, expect: deny}", "Did you mean 'refund'"),
        ("{call: refund, expect: deny, because: smal}", "Did you mean 'small'"),
        ("{call: note, expect: deny, because: small}", "note has no rule, limit, need or key called 'small'"),
        ("{call: note, expect: deny, because: after}", "note has no rule, limit, need or key called 'after'"),
        ("{call: refund, because: small}", "nothing stands in the way of an allowed call"),
        ("{call: note, expect: withheld}", "note has no `show`"),
        ("{call: note, result: 1, fails: error}", "gives no `result`"),
        ("{call: note, wait: 1m}", "just one of these keys"),
        ("{call: note, args: [1]}", "expected a mapping"),
        ("{call: note, args: {amount: 1,000}}", "there is no value here"),
        ("{wait: soon}", "soon"),
        ("{invalidate: order}", "no evidence 'order'"),
        ("{conversation: other, session: {userid: bob}}", "Did you mean 'user_id'"),
        ("{conversation: main, session: {user_id: bob}}", "Session facts are fixed"),
        ("{confirm: refund}", "no earlier step of this conversation calls refund"),
    ],
)
def test_a_malformed_step_is_an_error_at_its_line(write, step, problem):
    with pytest.raises(BadInput, match=re.escape(problem)) as raised:
        run_tests(write(f"- call: note\n- {step}\n- call: note", policy=SMALL))
    assert raised.value.fields["line"] == 8


@pytest.mark.parametrize(
    ("tests", "problem"),
    [
        ("[a]", "expected a mapping from the names of tests"),
        ("{a: {session: {user_id: x}}}", "'steps' is missing"),
        ("{a: {steps: [{call: note}]}}", "Give the session fact user_id"),
        ("{a: {session: {user_id: x}, steps: [{wait: 1m}]}}", "this tests nothing"),
        ("{fixtures: {steps: [{call: note}]}}", "would not run"),
    ],
)
def test_a_malformed_test_is_an_error(tmp_path, tests, problem):
    (tmp_path / "gate.yaml").write_text(f"{SMALL}  {tests}")
    with pytest.raises(BadInput, match=problem):
        run_tests(tmp_path / "gate.yaml")


def test_init_makes_no_store_for_a_policy_whose_tests_are_malformed(write, tmp_path):
    file = write("- {call: refnd}", policy=SMALL)
    done = CliRunner().invoke(cli.app, ["gate", "init", str(file), "--store", str(tmp_path / "store")])
    assert "Did you mean 'refund'" in f"{done.exception} {done.output}"
    assert not (tmp_path / "store").exists()


def test_a_merge_key_varies_a_fixture(tmp_path):
    (tmp_path / "gate.yaml").write_text("""
tools:
  pay: &small {mode: allow, rules: {small: args.n < 5}}
  wire: {<<: *small, mode: ask}
tests:
  fixtures: [&one {call: pay, args: {n: 1}}]
  varied:
    steps:
      - *one
      - {<<: [{args: {n: 9}}, *one], expect: deny, because: small}
      - {<<: *one, call: wire, expect: ask}
""")
    assert [part.tool for part in assert_policy_passes(tmp_path / "gate.yaml").untested] == ["wire"]
