"""Functions, commands and webhooks that a policy declares, run by `carry_out`."""

import asyncio
import json
import os
import sys
import threading
from unittest import mock

import jsonschema
import pytest
import standardwebhooks
from support import records
from support.alarms import ALARMS, emit, tool, write_policy
from support.webhooks import PATIENCE, Webhook

from rightful import BadInput
from rightful.gate.authoring.editor_schema import policy_schema
from rightful.gate.authoring.lint.runner import lint_policy
from rightful.gate.dispatch import webhooks
from rightful.gate.policy import load_policy
from rightful.gate.service import Gate

AWKWARD = "--help $(touch owned); `x` ../?a=b"
SECRET = "correct-horse-battery"


@pytest.fixture
def gate_with(ledger, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    ledger.declare(ALARMS)
    return lambda **keys: ledger.gate(write_policy(tmp_path, page=tool(**keys)))


@pytest.fixture
def webhook():
    with Webhook() as opened:
        yield opened


def unconfirmed(ledger):
    return [attempt.id for attempt in ledger.calls.unconfirmed()]


def test_a_webhook_gets_the_arguments_in_its_body_alone_and_its_secrets_are_not_stored(
    gate_with, ledger, webhook, monkeypatch
):
    monkeypatch.setenv("PAGER_URL", f"{webhook.listen().url}?key=in-the-address")
    monkeypatch.setenv("PAGER_TOKEN", SECRET)
    webhook.answer = lambda received: (200, {}, json.dumps({"echo": [SECRET, "in-the-address"], "sent": True}).encode())
    declared = {"url-from": "PAGER_URL", "token-from": "PAGER_TOKEN", "headers-from": {"X-Team": "PAGER_TOKEN"}}
    monkeypatch.setenv("PAGER_SECRET", signing_secret := "c2VjcmV0" * 4)
    gate = gate_with(handler={"webhook": declared | {"secret-from": "PAGER_SECRET"}}, accept="result.sent")
    emit(ledger, AWKWARD)
    (carried,) = gate.carry_out()
    attempt = carried.verdict.attempt
    (received,) = webhook.received
    assert received.path == "/alarms?key=in-the-address"
    assert received.body == {"tool": "page", "arguments": {"fridge": AWKWARD, "degrees": 5}, "attempt": attempt}
    sent = [received.headers[name] for name in ("Idempotency-Key", "Authorization", "X-Team")]
    assert sent == [attempt, f"Bearer {SECRET}", SECRET]
    assert "owned" not in str(received.headers)
    assert standardwebhooks.Webhook(signing_secret).verify(received.data, received.headers) == received.body
    stored = str([entry.body for entry in ledger.session.journal().entries()])
    assert "echo" in stored and SECRET not in stored and "in-the-address" not in stored
    assert (gate.carry_out(), unconfirmed(ledger)) == ([], [])


def test_a_refused_connection_is_tried_again_and_nothing_that_may_have_arrived_is(
    gate_with, ledger, webhook, monkeypatch
):
    monkeypatch.setattr(webhooks, "MAX_REPLY_BYTES", 100)
    gate = gate_with(handler={"webhook": webhook.url}, limits={"daily": {"max": 4}})
    emit(ledger, "fine")
    (refused,) = gate.carry_out()
    assert "no connection" in str(refused.error) and unconfirmed(ledger) == []
    answers = {"fine": (204, {}, b""), "long": (200, {}, b"x" * 101), "sick": (503, {}, b"")}
    answers["moved"] = (307, {"Location": f"{webhook.url}/elsewhere"}, b"")
    webhook.listen().answer = lambda received: answers[received.body["arguments"]["fridge"]]
    emit(ledger, "long", "moved", "sick")
    fine, *failed = gate.carry_out()
    assert fine.error is None
    assert [str(carried.error) for carried in failed] == [
        "The webhook's reply is longer than 100 bytes.",
        "The webhook answered with the status 307. No redirect is followed.",
        "The webhook answered with the status 503.",
    ]
    assert gate.carry_out() == [] and len(webhook.received) == 4
    assert unconfirmed(ledger) == [carried.verdict.attempt for carried in failed]
    assert "nothing was sent" in str(ledger.why(records(ledger, "Outcome")[0].iri))
    assert ledger.replay().ok


def test_a_command_reads_the_call_from_its_input_and_cannot_open_the_store(gate_with, ledger, tmp_path, monkeypatch):
    monkeypatch.setenv("RIGHTFUL_TOKEN", SECRET)
    (tmp_path / "notify").write_text('#!/bin/sh\ncat > call.json; printf "%s|" "$@" "$RIGHTFUL_TOKEN"')
    (tmp_path / "notify").chmod(0o700)
    gate = gate_with(handler={"command": ["./notify", "two words", "$HOME", "-a"]})
    emit(ledger, AWKWARD)
    (carried,) = gate.carry_out()
    assert carried.result == "two words|$HOME|-a||"
    assert json.loads((tmp_path / "call.json").read_text())["arguments"] == {"fridge": AWKWARD, "degrees": 5}

    (tmp_path / "notify").write_text("#!/bin/sh\nexit 3")
    emit(ledger, "b")
    (tmp_path / "notify").chmod(0o600)
    assert "could not be started" in str(gate.carry_out()[0].error)
    (tmp_path / "notify").chmod(0o700)
    assert "status 3" in str(gate.carry_out()[0].error)
    assert gate.carry_out() == [] and len(unconfirmed(ledger)) == 1


def test_a_command_that_is_late_ends_with_all_that_it_started(gate_with, ledger, tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "held")
    gate = gate_with(handler={"command": "sh -c 'sleep 600 > held & wait'"})
    emit(ledger, "a")
    readers = []

    class PassesOnceItRuns:
        def __init__(self, seconds):
            pass

        def remaining(self):
            readers.append((tmp_path / "held").open())
            return 0

    monkeypatch.setattr("rightful.gate.dispatch.programs.Deadline", PassesOnceItRuns)
    (carried,) = gate.carry_out()
    with readers[0] as held:
        assert held.read() == ""  # This ends only when the grandchild has.
    assert isinstance(carried.error, TimeoutError) and not records(ledger, "Outcome")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_timeout_is_no_outcome(gate_with, ledger, is_async):
    released = threading.Event()

    async def hang(fridge, degrees):
        await asyncio.Event().wait()

    gate = gate_with()
    gate.handler("page", timeout=0.01)(hang if is_async else lambda fridge, degrees: released.wait(PATIENCE))
    emit(ledger, "a")
    (carried,) = gate.carry_out()
    released.set()
    assert isinstance(carried.error, TimeoutError) and not records(ledger, "Outcome")
    assert (gate.carry_out(), unconfirmed(ledger)) == ([], [carried.verdict.attempt])


def test_an_async_function_keeps_its_event_loop_and_sees_its_attempt(gate_with, ledger):
    gate = gate_with()

    @gate.handler("page")
    async def page(fridge, degrees):
        if fridge == "a":
            sys.exit(1)
        return gate.attempt().id, id(asyncio.get_running_loop())

    async def from_a_running_loop():
        return gate.carry_out()

    emit(ledger, "a", "b", "c")
    exited, first, second = asyncio.run(from_a_running_loop())
    assert "SystemExit" in str(exited.error)
    assert first.result == (first.verdict.attempt, second.result[1])


def test_only_carrying_out_imports_a_function_and_only_for_a_policy_from_a_file(gate_with, ledger, tmp_path):
    (tmp_path / "night_shift.py").write_text("async def page(fridge, degrees): return f'{fridge} is at {degrees:g}'")
    gate = gate_with(handler={"python": "night_shift:page"})
    emit(ledger, "a")
    assert lint_policy(tmp_path / "gate.yaml") == [] and not gate.reload() and ledger.replay().ok
    assert gate.decide("page", {"fridge": "a", "degrees": 5}).reasons == [
        "page has a handler in the policy, and nothing else may call it."
    ]
    assert Gate(ledger.session, gate.policy, "agent", None).carry_out() == []
    assert "night_shift" not in sys.modules
    assert [carried.result for carried in gate.carry_out()] == ["a is at 5"]
    del sys.modules["night_shift"]


def test_an_action_that_stays_stopped_is_written_once_and_other_cases_are_not_read_again(gate_with, ledger):
    gate = gate_with(mode="ask")
    gate.handler("page")(lambda fridge, degrees: "sent")
    emit(ledger, "a", "b")
    first = gate.carry_out()
    journal = ledger.session.journal()
    last = journal.last_position()
    with mock.patch.object(journal, "subjects", wraps=journal.subjects) as scan:
        assert gate.carry_out() == first and journal.last_position() == last
    assert not [call for call in scan.call_args_list if call.args[0].startswith("case/")]
    ledger.approvals.enrol("lead")
    ledger.approvals.approve(first[0].verdict.request, by="lead")
    assert [carried.result for carried in gate.carry_out()] == ["sent", None]


@pytest.mark.parametrize(
    ("handler", "message"),
    [
        ({}, "exactly one of `python`"),
        ({"python": "a:b", "command": "c"}, "exactly one of `python`"),
        ({"python": "alerts.py"}, "MODULE:FUNCTION"),
        ({"python": "a:b", "timeout": "2d"}, "at most a day"),
        ({"command": "echo 'a"}, "quote is not closed"),
        ({"command": []}, "name a program"),
        ({"webhook": "file:///etc/passwd"}, "starts with https://"),
        ({"webhook": "https://example.org/{fridge}"}, "nothing is filled in"),
        ({"webhook": "https://ann:pw@example.org/"}, "holds a credential"),
        ({"webhook": {"url-from": "$PAGER"}}, "with no \\$"),
        ({"webhook": {"url-from": "A", "headers-from": {"Idempotency-key": "B"}}}, "set already"),
    ],
)
def test_a_wrong_declaration_does_not_load(tmp_path, handler, message):
    with pytest.raises(BadInput, match=f"line 1, at tools.page.handler.*{message}"):
        load_policy(write_policy(tmp_path, page=tool(handler=handler)))


def test_what_cannot_be_found_is_refused_at_the_start_and_in_an_edit(gate_with, ledger, tmp_path):
    running = gate_with(handler={"command": "true"})
    running.carry_out()
    emit(ledger, "a")
    for handler, message in [
        ({"python": "no_such_module:page"}, "No module named"),
        ({"python": "os:sep"}, "no function"),
        ({"python": "shlex:quote"}, "takes|must take"),
        ({"command": "./absent"}, "no such program"),
        ({"webhook": {"url-from": "UNSET_PAGER"}}, "UNSET_PAGER is not set"),
    ]:
        with pytest.raises(BadInput, match=message):
            ledger.runtime(gate_with(handler=handler)).start()
        with pytest.raises(BadInput, match=message):
            running.reload()
    assert not records(ledger, "Attempt")


def test_the_editors_schema_knows_handlers(tmp_path):
    policy = write_policy(
        tmp_path,
        a=tool("one", handler={"command": ["notify", "{fridge}"], "timeout": "5s"}),
        b=tool("one", handler={"command": "sh -c 'cat | tee log'"}),
        c=tool("two", handler={"webhook": {"url": "http://example.org/", "headers-from": {"X-Key": "KEY"}}}),
    )
    validator = jsonschema.Draft7Validator(policy_schema())
    assert validator.is_valid(json.loads(policy.read_text()))
    assert not validator.is_valid({"tools": {"a": tool(handler={"comand": "x"})}})
