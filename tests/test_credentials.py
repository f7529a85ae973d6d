"""A made-up credential goes through every way in, and is then nowhere in the store."""

import io
import json
from contextlib import contextmanager
from unittest import mock

import pytest
from contracts.endpoint import ACTION, EXAMPLE, RESOURCE, Endpoint
from support import purpose, reading, records
from support.remembering import actor, says
from support.served import client
from support.talks import EXTRACT, gate, meta, result
from support.talks import says as principal_says

from rightful import BadInput, Ledger
from rightful.connectors.models import ScriptedModel
from rightful.core.redaction import HIDDEN
from rightful.harness.transcripts.receiver import Receiver
from rightful.memory.results import Dissent

SECRET = "made" + "Up0" * 4
WORDS = f"It ran with DB_PASS={SECRET} today"
FEED = f"https://feed:{SECRET}@example.org/a"
SOURCED = {"reading": {"time": "at", "source": "feed", "fields": {"value": "number"}}}


def payloads(ledger):
    return [record["alg:payload"] for record in records(ledger, "RawData")]


def journal_text(ledger):
    return str([entry.body for entry in ledger.session.journal().entries()])


def table(*lines, name="events.csv"):
    stream = io.BytesIO("\n".join(lines).encode())
    stream.name = name
    return stream


def conversation_steps():
    call = {"id": "a", "tool": "get_token", "arguments": {"api_key": SECRET}}
    steps = [
        meta("open", budget=1000, system=WORDS, instructions=WORDS, tools={"get_token": "allow"}),
        principal_says(WORDS),
        EXTRACT,
        {"action": "inject", "role": "inferencer", "text": WORDS, "calls": [call]},
        gate("a"),
        result("a", WORDS),
        meta("compact", text=WORDS),
    ]
    return [step | {"id": f"step-{number}"} for number, step in enumerate(steps)]


def transcript(folder, secret=SECRET):
    call = {"id": "a", "type": "function", "function": {"name": "sql", "arguments": json.dumps({"pwd": secret})}}
    messages = [
        {"role": "user", "content": f"Use DB_PASS={secret}"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": f"Server=db;Pwd={secret};"},
    ]
    path = folder / "chat.json"
    path.write_text(json.dumps(messages))
    return path


def trace(secret=SECRET):
    values = {"gen_ai.tool.name": "sql", "gen_ai.tool.call.id": "a", "gen_ai.tool.call.result": f"pwd={secret}"}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]
    span = {"traceId": "ab" * 16, "spanId": "01" * 8, "name": "execute_tool sql", "attributes": attributes}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def send_events(ledger):
    rows = [reading(0, 1, api_key=SECRET, note=WORDS), reading(1, "no number", pwd=SECRET), {"pwd": SECRET, "x": {1}}]
    ledger.run(purpose(), rows, entity="e")
    at = "2026-03-02T09:00Z"
    lines = [f"{at},{SECRET},2", f"{at},{SECRET},2,3", f"{SECRET},2", f'{at},"a,{SECRET},2']
    ledger.run(purpose(), table("at,Password,value", *lines, name=FEED), entity="e")
    lines = [json.dumps(reading(2, 3, env={"ACME_KEY": SECRET})), f'{{"value": 1, "token": "{SECRET}']
    ledger.run(purpose(), table(*lines), entity="e")
    ledger.run(purpose(purpose="fed", events=SOURCED), [reading(3, 4, feed=FEED)], entity="e")
    with client(ledger, purposes=[purpose()]) as web:
        sent = web.post(
            "/api/events", params={"purpose": purpose().name, "entity": "e"}, json=[reading(4, 5, pw=SECRET)]
        )
        assert sent.status_code == 200
    ledger.retract(records(ledger, "RawData")[0].iri, WORDS)


def send_to_memory(ledger):
    memory = actor(ledger)
    assert memory.observe(WORDS, source=FEED, id="o2").ok
    assert memory.claim("db", "static", WORDS, reason=WORDS, grounds=["o2"]).ok
    assert memory.event("episode", WORDS, choice=WORDS, consequence=WORDS, limit=WORDS).ok
    assert memory.orient(1, WORDS, purpose=WORDS, commitments=[WORDS], attention=WORDS, by="lead").ok
    model = ScriptedModel(says(text=WORDS), WORDS)
    assert memory.decide("cache", "static", WORDS, model, dissent=[Dissent("Ada", WORDS, WORDS)]).ok
    assert memory.decide("cache", "static", WORDS, model).status == "not-json"
    assert memory.retire("o2", WORDS).ok
    assert memory.search("today").hits


def send_to_contracts(ledger):
    endpoint = Endpoint(ledger)
    assert endpoint.ask(resource=f"{RESOURCE}?token={SECRET}", context={"ticket": WORDS})
    assert not endpoint.contracts.authorize("agent", ACTION, RESOURCE, context={"password": SECRET})
    endpoint.contracts.resolve(EXAMPLE / "task.yaml", proposals=[{"id": "skill:a@1.0.0", "reason": WORDS}])
    endpoint.contracts.revoke(endpoint.granted.id, WORDS, by="gov")


def send_to_gate(ledger, folder):
    (folder / "gate.yaml").write_text("tools: {send: ask, read: allow}")
    ledger.approvals.enrol("ada", ["approver", "operator"])
    guard = ledger.gate(folder / "gate.yaml")
    asked = guard.decide("send", {"command": f"mysql -p{SECRET}"})
    ledger.approvals.deny(asked.request, by="ada", reason=WORDS)
    ledger.calls.label(asked.id, "fine", reason=WORDS, by="ada")

    @guard.guard
    def read():
        guard.attempt().identify(FEED)

    read()


def test_no_way_in_stores_a_credential(ledger, tmp_path):
    send_events(ledger)
    ledger.harness.conversation("c").step(conversation_steps())
    ledger.harness.import_runs(transcript(tmp_path), keep_text=True)
    assert Receiver(ledger.session).receive(trace(), "bot") == []
    send_to_memory(ledger)
    send_to_contracts(ledger)
    send_to_gate(ledger, tmp_path)

    ledger.export(tmp_path / "export.ttl")
    indexed = str(list(ledger.query("SELECT ?text { ?record ?property ?text FILTER isLiteral(?text) }")))
    for text in (journal_text(ledger), (tmp_path / "export.ttl").read_text("utf-8"), indexed):
        assert HIDDEN in text
        assert SECRET not in text
    # Memory's search index is among these files, and keeps words in lower case.
    for file in filter(lambda path: path.is_file(), ledger.folder.rglob("*")):
        assert SECRET.lower().encode() not in file.read_bytes().lower(), file
    assert ledger.replay().ok


def test_a_row_with_nothing_to_hide_is_stored_byte_for_byte(ledger):
    line = '{ "at": "2026-03-02T09:00Z",  "value": 1.50, "password": "", "idempotency_key": "aB3dE5fG7hI9kL1mN3oP5" }'
    ledger.run(purpose(), table(line), entity="e")
    assert payloads(ledger) == [line]


def test_what_a_purpose_reads_stays(ledger):
    fields = {"value": "number", "token": "text", "user": {"type": "text", "from": "credentials.user"}}
    row = reading(0, 1, Token="ETH", credentials={"user": "ada", "pin": SECRET})
    ledger.run(purpose(events={"reading": {"time": "at", "fields": fields}}), [row], entity="e")
    assert json.loads(payloads(ledger)[0]) == row | {"credentials": {"user": "ada", "pin": HIDDEN}}
    assert records(ledger, "RawData")[0].fields == {"value": 1, "token": "ETH", "user": "ada"}


def test_a_bad_row_keeps_the_cells_that_cannot_be_credentials(ledger):
    ledger.run(purpose(), table("at,pwd,value,note", "a,b,c,d,e", "a,b,c"), entity="e")
    assert payloads(ledger) == [f"a,{HIDDEN},{HIDDEN},d,e", f"{HIDDEN},{HIDDEN},c"]


def test_rows_that_differ_only_in_a_credential_are_two_events_once(ledger):
    rows = [reading(0, 1, pwd="a"), reading(0, 1, pwd="b")]
    for row in [*rows, *rows]:
        ledger.run(purpose(), [row], entity="e")
    assert len(records(ledger, "Event")) == 2


@contextmanager
def nothing_recognised():
    """Stores credentials in the clear, as a release would that did not know their form."""
    with (
        mock.patch("rightful.core.redaction.values._redacted", lambda value, _: value),
        mock.patch("rightful.core.redaction.values._text", lambda text, _: text),
        mock.patch("rightful.core.redaction.text.hide", lambda text, _: text),
    ):
        yield


@pytest.mark.parametrize("first", [nothing_recognised, mock.MagicMock], ids=["in the clear", "redacted"])
def test_sending_again_adds_nothing_however_it_was_first_stored(ledger, tmp_path, first):
    numbered = {"reading": SOURCED["reading"] | {"id": "id", "key": "id"}}

    def send():
        ledger.run(purpose(), [reading(0, 1, pwd=SECRET), reading(1, "no number", pwd=SECRET)], entity="e")
        ledger.run(purpose(purpose="fed", events=SOURCED), [reading(0, 1, feed=FEED)], entity="e")
        rows = [reading(0, 1, feed=FEED, id=1), reading(0, 2, feed=FEED, id=1)]
        ledger.run(purpose(purpose="numbered", events=numbered), rows, entity="e")
        steps = ledger.harness.conversation("c").step(conversation_steps())
        assert "conflict" not in {step.status for step in steps}
        ledger.harness.import_runs(transcript(tmp_path), keep_text=True)
        assert Receiver(ledger.session).receive(trace(), "bot") == []
        memory = ledger.memory("other")
        results = [memory.init(WORDS), memory.observe(WORDS), memory.observe(WORDS, id="o1")]
        results.append(memory.decide("a", "b", WORDS, ScriptedModel(says("abstain", [])), id="d1"))
        assert all(result.ok for result in results)
        return [result.id for result in results]

    with first():
        ids = send()
    stored = journal_text(ledger)
    assert (SECRET in stored) == (first is nothing_recognised)
    assert send() == ids
    assert journal_text(ledger) == stored


def test_no_digest_of_a_recorded_run_tests_a_guess_at_its_credential(tmp_path):
    digests = []
    for secret in ("first1", "another2"):
        with Ledger(tmp_path / secret) as ledger:
            ledger.harness.import_runs(transcript(tmp_path, secret))
            Receiver(ledger.session).receive(trace(secret), "bot")
            digests.append([record["har:digest"] for record in records(ledger) if record.get("har:digest")])
    assert digests[0] == digests[1] != []


def test_a_tool_is_run_with_its_exact_arguments(ledger):
    conversation = ledger.harness.conversation("c")
    messages = [message for step in conversation_steps() for message in conversation.step(step)[0].messages]
    assert [json.loads(message.text) for message in messages if message.kind == "execute"] == [{"api_key": SECRET}]
    assert SECRET not in str(conversation.log())


def test_a_request_keeps_only_the_credential_on_which_its_answer_depends(ledger):
    context = "{token: String, pwd: String, otp: Long, more?: Set<String>}"
    schema = f"""entity Principal, Resource;
    action "open" appliesTo {{principal: Principal, resource: Resource, context: {context}}};"""
    cedar = (
        'permit (principal, action, resource); forbid (principal, action, resource) when { context.token == "old42" };'
    )
    endpoint = Endpoint(ledger)
    endpoint.publish(policies={"tokens@1.0.0": {"cedar": cedar, "cedar-schema": schema, "applies-to": ["open"]}})
    endpoint.grant("agent", "open")

    def ask(token, **more):
        given = {"token": token, "pwd": SECRET, "otp": 123456, **more}
        return endpoint.contracts.authorize("agent", "open", RESOURCE, context=given).reason

    assert [ask("new42"), ask("old42")] == ["AUTHORIZED", "POLICY_FORBIDS"]
    stored = [json.loads(record["con:request"])["context"] for record in records(ledger, "Authorization")]
    assert stored == [{"token": token, "pwd": HIDDEN, "otp": 0} for token in (HIDDEN, "old42")]
    with pytest.raises(BadInput, match="64 credentials"):
        ask("old42", more=[WORDS] * 70)
