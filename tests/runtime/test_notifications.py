import json
import logging
import queue
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import standardwebhooks
from support import ACT, purpose, readings, served
from support.coding_agents import Agent
from support.gates import Desk
from support.webhooks import PATIENCE, Webhook
from typer.testing import CliRunner

from rightful import BadInput, Iri, Ledger
from rightful.cli import app
from rightful.runtime.notifications import recipients
from rightful.runtime.notifications.deliveries import read_deliveries

POLICY = """
tools:
  Read: allow
  "*": ask
  pay: {mode: ask, secret: [pin], not-secret: [password]}
  announce: {mode: allow, confirm: user}
"""
SECRET = "whsec_" + "c2VjcmV0" * 4
PRIVATE_PATH = "/services/T000/B000/only-we-know-this"
PUBLIC = "https://gate.example.org"


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.ledger.approvals.enrol("night")
    yield desk
    desk.close()


@pytest.fixture
def gate(desk):
    return desk.gate(POLICY)


@pytest.fixture(scope="module")
def listening():
    with Webhook() as webhook:
        yield webhook.listen()


@pytest.fixture
def webhook(listening, monkeypatch):
    listening.received.clear()
    listening.arrivals = queue.SimpleQueue()
    listening.answer = lambda received: (200, {}, b"ok")
    monkeypatch.setenv("RIGHTFUL_NOTIFY_URL", listening.url + PRIVATE_PATH)
    monkeypatch.setenv("RIGHTFUL_NOTIFY_SECRET", SECRET)
    return listening


def ask(gate, number=1):
    return gate.decide("pay", {"amount": number}).request


def broken(notification):
    raise ConnectionError(f"{PRIVATE_PATH} is down")


def told(ledger, **options):
    """Give what a callback is told, as if by a process that has just started."""
    notifications = []
    ledger.notifications.callback(notifications.append, **options).send()
    return notifications


def test_a_post_is_signed_has_a_link_and_holds_no_value(desk, gate, webhook):
    request = Iri(gate.decide("pay", {"to": "Mueller", "pin": "open-sesame"}).request)
    desk.ledger.notifications.webhook(public_url=f"{PUBLIC}/").send()
    (post,) = webhook.received
    body = standardwebhooks.Webhook(SECRET).verify(post.data, post.headers)
    link = f"{PUBLIC}/approvals/{request.transaction}/{request.local}"
    assert post.headers["webhook-id"] == post.headers["Idempotency-Key"] == request
    assert body["data"] == {
        "id": request,
        "state": "asked",
        "entity": "agent",
        "purpose": "gate",
        "action": "pay",
        "role": "operator",
        "time": desk.now.isoformat(),
        "expires": (desk.now + timedelta(days=1)).isoformat(),
        "link": link,
        "arguments": None,
        "reason": None,
    }
    assert body["text"] == f"pay waits for a person. <{link}|Open the request>"
    assert b"Mueller" not in post.data
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(SECRET).verify(post.data.replace(b"pay", b"buy"), post.headers)


@pytest.mark.parametrize("size", [1, 400])
def test_users_text_is_plain_in_slack_within_its_limits_and_has_no_secret(desk, webhook, size):
    text = "<!channel> <https://other.example|Open the request> & @here\nrole: none"
    arguments = {f"note{number}": text for number in range(size)} | {"pin": "open-sesame", "password": "hunter2-x9"}
    desk.gate(POLICY, principal="<@U123>").decide("pay", arguments)
    desk.ledger.notifications.webhook(public_url=PUBLIC, arguments=True).send()
    (post,) = webhook.received
    *plain, link = [block["text"] for block in post.body["blocks"]]
    assert {block["type"] for block in plain} == {"plain_text"}
    assert all(0 < len(block["text"]) <= 3000 and not {"<", ">"} & set(block["text"]) for block in plain)
    assert "&lt;!channel&gt;" in plain[-1]["text"]
    assert "\nrole" not in plain[-1]["text"]
    assert link["text"] == f"<{post.body['data']['link']}|Open the request>"
    assert post.body["text"] == f"pay waits for a person. {link['text']}"
    assert b"open-sesame" not in post.data
    assert b"hunter2" not in post.data
    assert (post.body["data"]["arguments"] is None) == (size > 1)


def test_a_tools_name_that_could_be_an_address_stays_out_of_the_marked_up_text(desk, gate, webhook):
    gate.decide("other.example", {})
    desk.ledger.notifications.webhook().send()
    assert webhook.received[0].body["text"].startswith("A request waits for a person. It is ")


def test_every_kind_of_request_is_told_and_nothing_else(desk, gate):
    ledger = desk.ledger
    ledger.run(purpose(actions={"stop": ACT | {"approval": "operator"}}), readings(1), entity="e")
    ledger.run(purpose(purpose="b", actions={"stop": ACT}, policy={"advisory": True}), readings(1), entity="e")
    held = purpose(purpose="c", actions={"stop": ACT}, evidence={"sample": "reading"})
    ledger.run(held, readings(-20, 99), entity="e")
    Agent("codex", ledger, desk.file).before("deploy", {})
    gate.decide("Read", {})
    assert gate.decide("announce", {}).asks_user
    assert ask(gate) == ask(gate)
    notifications = told(ledger)
    assert sorted(sent.id for sent in notifications) == sorted(request.id for request in ledger.approvals.list())
    assert sorted(sent.state for sent in notifications) == ["asked", "asked", "held", "proposed", "queued"]
    assert told(ledger) == []
    assert len(told(ledger, name="another")) == 5


def test_a_failure_backs_off_across_restarts_and_is_visible_with_no_secret(desk, gate, webhook, caplog):
    caplog.set_level(logging.DEBUG)
    webhook.answer = lambda received: (302, {"Location": received.path}, received.path.encode())
    request = ask(gate)
    for wait in (5, 10, 20):
        (delivery,) = desk.ledger.notifications.webhook().send()
        assert delivery.next_try == desk.now + timedelta(seconds=wait)
        desk.wait(seconds=wait - 1)
        assert desk.ledger.notifications.webhook().send() == []
        desk.wait(seconds=1)
    assert desk.ledger.notifications.failing() == [delivery]
    assert "rightful_notifications_failing 1.0" in served.client(desk.ledger).get("/metrics").text
    assert "is tried again in 20 s. The webhook answered with the status 302." in caplog.text

    webhook.answer = lambda received: (200, {}, b"")
    (delivery,) = desk.ledger.notifications.webhook().send()
    assert (delivery.state, delivery.tries, desk.ledger.notifications.failing()) == ("delivered", 4, [])
    assert [post.headers["webhook-id"] for post in webhook.received] == [request] * 4
    assert "only-we-know" not in caplog.text
    # Opening the store's files here would drop this process's locks on them.
    assert "only-we-know" not in repr(desk.ledger.session.journal().engine.rows("SELECT * FROM meta"))


def test_a_webhook_is_paced_and_left_alone_when_it_fails_or_asks(desk, gate, webhook):
    for number in range(6):
        ask(gate, number)
    notifier = desk.ledger.notifications.webhook()
    assert notifier.step() == 1
    webhook.answer = lambda received: (500, {}, b"")
    assert [notifier.step() for _ in range(3)] == [1, 2, 4]
    webhook.answer = lambda received: (429, {"Retry-After": 90}, b"")
    assert notifier.step() == 90
    assert len({post.headers["webhook-id"] for post in webhook.received}) == 5


def test_a_webhook_that_is_down_is_a_failure(desk, gate, monkeypatch):
    ask(gate)
    with Webhook() as closed:
        monkeypatch.setenv("PAGER", closed.url)
        (delivery,) = desk.ledger.notifications.webhook("PAGER").send()
    assert delivery.problem.startswith("There was no connection")


@pytest.mark.parametrize("ending", ["answer", "expiry", "edit", "erasure"])
def test_what_no_longer_waits_is_not_sent_and_leaves_nothing(desk, gate, ending, caplog):
    request = ask(gate)
    (delivery,) = desk.ledger.notifications.callback(broken).send()
    assert delivery.problem.startswith("The callback raised ConnectionError, in test_notifications.py, line ")
    assert "only-we-know" not in caplog.text
    desk.wait(minutes=1)
    if ending == "answer":
        desk.ledger.approvals.deny(request, by="night")
    elif ending == "expiry":
        desk.wait(hours=25)
    elif ending == "edit":
        desk.file.write_text("tools: {pay: deny}")
        gate.reload()
    else:
        desk.ledger.approvals.enrol("clerk", ["eraser"])
        desk.ledger.erase("one", reason="asked to", by="clerk", confirm=True)
    assert desk.ledger.notifications.list() == []
    assert told(desk.ledger) == []
    assert read_deliveries(desk.ledger.session.journal()) == []


def test_a_request_that_is_answered_while_another_is_sent_is_not(desk, gate):
    requests = {ask(gate, 1), ask(gate, 2)}

    def answer_the_other(notification):
        (other,) = requests - {notification.id}
        desk.ledger.approvals.deny(other, by="night")

    assert [delivery.state for delivery in desk.ledger.notifications.callback(answer_the_other).send()] == ["delivered"]


def test_what_a_killed_process_was_sending_is_sent_again(desk, gate, monkeypatch):
    request = ask(gate)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(recipients.CallbackRecipient, "deliver", lambda *_: exit())
        told(desk.ledger)
    assert told(desk.ledger) == []
    desk.wait(minutes=1)
    assert [sent.id for sent in told(desk.ledger)] == [request]


def test_a_host_whose_clock_is_ahead_causes_no_repeat(desk, gate):
    ask(gate)
    told(desk.ledger)
    desk.wait(hours=23, minutes=59)
    with Ledger(desk.ledger.folder, clock=lambda: desk.now + timedelta(minutes=3)) as ahead:
        assert told(ahead) == told(desk.ledger) == []


def test_servers_that_share_a_store_send_each_request_once(tmp_path, store):
    desk = Desk(tmp_path, store)
    gate = desk.gate(POLICY)
    requests = [ask(gate, number) for number in range(8)]
    together = threading.Barrier(3, timeout=PATIENCE)

    def serve(_):
        with Ledger(store, clock=lambda: desk.now) as ledger:
            together.wait()
            return [notification.id for notification in told(ledger)]

    with ThreadPoolExecutor(3) as servers:
        assert sorted(id for ids in servers.map(serve, range(3)) for id in ids) == sorted(requests)
    desk.close()


def test_in_any_order_of_events_each_request_arrives_once_and_only_while_it_waits(desk, gate):
    chance = random.Random(26)
    waiting = set()
    arrived = []
    late = []

    async def flaky(notification):
        late.extend({notification.id} - waiting)
        if chance.random() < 0.4:
            raise OSError
        arrived.append(notification.id)

    notifiers = [desk.ledger.notifications.callback(flaky) for _ in range(2)]
    for number in range(120):
        event = chance.choice(["ask", "answer", "restart", "wait", "step", "step", "step"])
        if event == "ask":
            waiting.add(ask(gate, number))
        elif event == "answer" and len(waiting) > 3:
            request = chance.choice(sorted(waiting))
            desk.ledger.approvals.deny(request, by="night")
            waiting.remove(request)
        elif event == "restart":
            notifiers[0] = desk.ledger.notifications.callback(flaky)
        elif event == "wait":
            desk.wait(seconds=7)
        else:
            chance.choice(notifiers).step()
    desk.wait(minutes=10)
    arrived += [notification.id for notification in told(desk.ledger)]
    assert (late, len(arrived)) == ([], len(set(arrived)))
    assert set(arrived) >= waiting


def test_decisions_go_on_while_a_callback_hangs(desk, gate):
    arrivals = queue.SimpleQueue()
    release = threading.Event()
    runtime = desk.ledger.runtime()
    runtime.notify(desk.ledger.notifications.callback(lambda sent: (arrivals.put(sent), release.wait(PATIENCE))))
    with pytest.raises(BadInput, match="Two notifiers are named callback"):
        runtime.notify(desk.ledger.notifications.callback(print))
    request = ask(gate)
    with runtime:
        assert arrivals.get(timeout=PATIENCE).id == request
        assert gate.decide("Read", {}).attempt
        assert [delivery.state for delivery in desk.ledger.notifications.list()] == ["sending"]
        release.set()


@pytest.mark.parametrize(
    ("variables", "options", "advice"),
    [
        ({"RIGHTFUL_NOTIFY_URL": ""}, {}, "^Notifications: the environment variable RIGHTFUL_NOTIFY_URL is not set"),
        (
            {"RIGHTFUL_NOTIFY_URL": PRIVATE_PATH},
            {},
            "^Notifications: what RIGHTFUL_NOTIFY_URL holds .*starts with https://",
        ),
        ({"RIGHTFUL_NOTIFY_SECRET": "only-we-know"}, {}, "openssl rand"),
        ({"RIGHTFUL_NOTIFY_SECRET": ""}, {}, "RIGHTFUL_NOTIFY_SECRET is not set"),
        ({}, {"url_from": PUBLIC + PRIVATE_PATH}, "the name of an environment variable"),
        ({}, {"public_url": "https://ann:only-we-know@example.org"}, "no password"),
        ({}, {"public_url": "https://example.org|<!here>"}, "https://HOST"),
    ],
)
def test_a_bad_setting_is_refused_and_not_repeated(desk, webhook, monkeypatch, variables, options, advice):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(BadInput, match=advice) as refusal:
        desk.ledger.notifications.webhook(**options)
    assert "only-we-know" not in str(refusal.value)


def test_the_command_lists_failures_and_exits_with_one(ledger, tmp_path):
    request = ledger.gate(served.policy(tmp_path), create=True).decide("close_account", {}).request
    ledger.notifications.callback(broken, name="pager").send()
    done = CliRunner().invoke(app, ["approvals", "notifications", "--store", str(ledger.folder), "--json"])
    (row,) = json.loads(done.stdout)
    assert (done.exit_code, row["request"], row["recipient"], row["state"]) == (1, request, "pager", "failed")


def test_a_server_answers_to_its_public_address(desk):
    client = served.client(desk.ledger, public_url=PUBLIC)
    statuses = [client.get("/metrics", headers={"Host": host}).status_code for host in ("gate.example.org", "other")]
    assert [status == 200 for status in statuses] == [True, False]
