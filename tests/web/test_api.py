import pytest
from support import ACT, purpose, readings, records
from support.served import bearer, client, policy

from rightful import Ledger


@pytest.fixture
def web(ledger, tmp_path):
    token = ledger.tokens.create("bot", "agent")
    with client(ledger, policy=policy(tmp_path), purposes=[purpose(actions={"go": ACT})]) as opened:
        opened.headers.update(bearer(token))
        yield opened


@pytest.fixture
def rival(ledger):
    return bearer(ledger.tokens.create("rival", "agent"))


def decide(web, tool, headers=None, **arguments):
    call = {"tool": tool, "arguments": arguments, "conversation": "c"}
    return web.post("/api/decisions", json=call, headers=headers).json()


def look_up(web):
    attempt = decide(web, "get_order", id="A1")["attempt"]
    return web.post("/api/outcomes", json={"attempt": attempt, "result": {"total": 40}})


def test_a_result_is_evidence_for_its_own_agent_alone(web, rival, ledger):
    denied = decide(web, "refund", id="A1")
    assert (denied["outcome"], denied["attempt"]) == ("deny", None)
    assert "get_order" in denied["message"]
    assert look_up(web).json() == {"accepted": True, "withheld": False}
    assert decide(web, "refund", id="A1")["outcome"] == "allow"
    assert decide(web, "refund", rival, id="A1")["outcome"] == "deny"
    assert [each["gate:principal"] for each in records(ledger, "Intent")] == ["bot", "bot", "bot", "rival"]
    assert ledger.replay().ok


def test_an_agent_can_neither_read_nor_report_on_others_calls(web, rival, ledger):
    allowed = decide(web, "get_order", id="A1")
    assert web.get("/api/why", params={"id": allowed["id"]}).json()["label"] == "allow"
    token = ledger.tokens.list()[0].id
    answers = [web.get("/api/why", params={"id": id}, headers=rival) for id in (allowed["id"], token, "0" * 32)]
    assert {(each.status_code, each.text) for each in answers} == {(404, answers[0].text)}
    assert web.post("/api/outcomes", json={"attempt": allowed["attempt"]}, headers=rival).status_code == 404
    statuses = [web.post("/api/outcomes", json={"attempt": allowed["attempt"]}).status_code for _ in range(2)]
    assert statuses == [200, 409]


@pytest.mark.parametrize(
    "body",
    [
        '{"tool": "get_order", "principal": "root"}',
        '{"tool": "close_account", "confirmed": "me"}',
        '{"tool": "get_order", "session": {"user_id": "ann"}}',
        '{"tool": "refund", "arguments": {"amount": 1, "amount": 900}}',
        '{"tool": "get_order", "arguments": {"amount": NaN}}',
        '{"tool": "get_order", "arguments": {"amount": 1e999}}',
        '{"tool": "get_order", "arguments": {"id": "\\ud83d"}}',
        '{"tool": "get_order", "\\ud83d": 1}',
        '{"tool": 5}',
        "[" * 5000,
    ],
)
def test_a_doubtful_body_is_refused_and_nothing_is_judged(web, ledger, body):
    refused = web.post("/api/decisions", content=body, headers={"Content-Type": "application/json"})
    assert refused.status_code == 400
    assert refused.json()["error"]["message"]
    assert not records(ledger, "Judgement")


def test_an_approver_answers_under_the_tokens_name(web, ledger):
    request = decide(web, "close_account", id=7)["request"]
    answer, lead = {"request": request, "verdict": "approve"}, bearer(ledger.tokens.create("lead", "approver"))
    assert [each["arguments"] for each in web.get("/api/approvals", headers=lead).json()] == [{"id": 7}]
    assert web.post("/api/approvals", json=answer, headers=lead).json()["error"]["code"] == "not-approver"
    with Ledger(ledger.folder) as other:
        for name in ("lead", "bot"):
            other.approvals.enrol(name)
    own = bearer(ledger.tokens.create("bot", "admin"))
    assert web.post("/api/approvals", json=answer, headers=own).status_code == 403
    assert web.post("/api/approvals", json=answer, headers=lead).json()["outcome"] == "approved"
    assert [decide(web, "close_account", id=7)["outcome"] for _ in range(2)] == ["allow", "ask"]


def test_events_are_taken_once_as_json_or_csv(web, ledger):
    address = "/api/events?purpose=test&entity=e"
    assert web.post(address, json=readings(1, -1)).json()["actions"] == {"go": 1}
    assert web.post(address, json=readings(1, -1)).json()["duplicates"] == 2
    assert web.post(address, content="at;value\n2026-03-03T00:00:00Z;2,5\n").json()["new"] == 1
    assert [each["field:value"] for each in records(ledger, "Evidence")] == [1, -1, 2.5]
    assert {each["alg:file"] for each in records(ledger, "RawData")} == {"sent by bot"}
    assert web.post("/api/events?purpose=/etc/hostname", json=[]).status_code == 404


def evaluation(tool, **more):
    parties = {"subject": {"type": "agent", "id": "bot"}, "resource": {"type": "id", "id": "A1"}}
    return parties | {"action": {"name": tool}, "context": {"conversation": "c", "time": "noon"}} | more


def test_authzen_gives_a_boolean_and_echoes_the_requests_id(web):
    endpoint = web.get("/.well-known/authzen-configuration").json()["access_evaluation_endpoint"]
    first = web.post(endpoint, json=evaluation("refund"), headers={"X-Request-ID": "r1"})
    assert (first.json()["decision"], first.headers["X-Request-ID"]) == (False, "r1")
    look_up(web)
    assert web.post(endpoint, json=evaluation("refund")).json()["decision"] is True
    assert web.post(endpoint, json=evaluation("close_account")).json()["decision"] is False
    assert web.post(endpoint, json=evaluation("get_order", subject={"type": "agent", "id": "root"})).status_code == 403
    assert web.post(endpoint, json={"action": {"name": "get_order"}}).status_code == 400


@pytest.mark.parametrize(
    ("semantic", "decisions"),
    [("execute_all", [True, False, True]), ("deny_on_first_deny", [True, False]), ("permit_on_first_permit", [True])],
)
def test_authzen_evaluates_several(web, semantic, decisions):
    several = {"evaluations": [{}, {"action": {"name": "refund"}}, {}], "options": {"evaluations_semantic": semantic}}
    answer = web.post("/access/v1/evaluations", json=evaluation("get_order", **several)).json()
    assert [each["decision"] for each in answer["evaluations"]] == decisions


def test_metrics_count_verdicts_and_openapi_describes_the_api(web, ledger):
    reader = bearer(ledger.tokens.create("analyst", "reader"))
    decide(web, "refund")
    assert 'rightful_decisions_total{outcome="deny"} 1.0' in web.get("/metrics", headers=reader).text
    paths = web.get("/openapi.json").json()["paths"]
    assert {f"/api/{name}" for name in ("events", "decisions", "outcomes", "approvals", "why")} <= paths.keys()


def test_authzen_refuses_with_a_message_and_takes_no_true_for_one(web, ledger):
    action = {"name": "get_order", "properties": {"count": 1}}
    asked = evaluation("", action=action, resource={"type": "id", "id": "A1", "properties": {"count": True}})
    refused = web.post("/access/v1/evaluation", json=asked)
    assert (refused.status_code, refused.text) == (400, "The action and the resource disagree on the argument 'count'.")
    stranger = web.post("/access/v1/evaluations", json=asked, headers=bearer("wrong"))
    assert (stranger.status_code, stranger.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert stranger.headers["Content-Type"].startswith("text/plain")
    assert not records(ledger, "Judgement")


def test_a_wrong_method_is_told_all_the_right_ones(web):
    for path in ("/sparql", "/api/approvals"):
        assert {"GET", "POST"} <= set(web.put(path).headers["Allow"].split(", "))
    described = web.get("/openapi.json").json()["paths"]["/sparql"]["get"]
    assert [each["name"] for each in described["parameters"]] == ["query", "partial"]
