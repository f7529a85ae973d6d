"""What happened in a conversation, from Python and from the command line."""

import json
from contextlib import closing

import pytest
from formats.frozen import unpack
from support.gates import Desk
from support.talks import EXTRACT, gate, meta, proposes, result, says, talks
from support.tickets import KEY, POLICY, gate_of, ticket
from typer.testing import CliRunner

from rightful import BadInput, Ledger, Stopped
from rightful.cli import app
from rightful.harness.transcripts.receiver import Receiver


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    with closing(Desk(tmp_path_factory.mktemp("played"))) as desk:
        gate_of(desk, "other").decide("drop", {})
        yield desk, ticket(desk)


def outline(timeline):
    return [" ".join(filter(None, [event.kind, event.tool, event.outcome])) for event in timeline.events]


def test_events_come_in_order_with_what_came_of_each(played):
    desk, verdicts = played
    timeline = desk.ledger.conversations.timeline("ticket-7")
    assert outline(timeline) == [
        "session",
        "message",
        "call get_order allow",
        "result get_order succeeded",
        "call refund deny",
        "call mail ask",
        "answer mail approved",
        "call mail allow",
        "result mail succeeded",
        "call unlock allow",
        "result unlock succeeded",
        "delegation",
        "call drop deny",
        "reply",
        "revocation read",
        "call mail ask",
    ]
    words, _, found, denied, asked, answer = timeline.events[1:7]
    assert words.content.startswith("Refund A1, bitte schön.")
    assert (found.content, found.call) == ({"user_id": "ann", "total": 40}, verdicts["lookup"].id)
    assert (denied.id, denied.arguments) == (verdicts["denied"].id, {"id": "A1", "amount": 90})
    assert "args.amount (90) <= order.total (40)" in denied.note
    assert (answer.who, answer.note, answer.call) == ("reviewer", "She asked for it", asked.id)
    assert (asked.fate.state, timeline.events[-1].fate.state) == ("ran", "waiting")
    assert timeline.events[12].conversation == "ticket-7/sub-agent:h1"
    times = [event.time for event in timeline.events]
    assert times == sorted(times)
    assert KEY not in str(timeline) and "4711-4711" not in str(timeline)


def test_only_the_stopped_calls_can_be_asked_for(played):
    read = played[0].ledger.conversations.timeline
    assert outline(read("ticket-7", denied=True)) == ["call refund deny", "call drop deny"]
    assert [event.arguments for event in read("ticket-7", waiting=True).events] == [{"to": "bob"}]


def check_pages(conversations, name, limit):
    """Pages in either direction add up to the whole."""
    whole = conversations.timeline(name).events
    backwards = [conversations.timeline(name, limit=limit)]
    while backwards[0].earlier:
        backwards.insert(0, conversations.timeline(name, limit=limit, before=backwards[0].earlier))
    forwards = [conversations.timeline(name, limit=limit, after="0")]
    while forwards[-1].later:
        forwards.append(conversations.timeline(name, limit=limit, after=forwards[-1].later))
    for pages in (backwards, forwards):
        assert [event for page in pages for event in page.events] == whole


@pytest.mark.parametrize("limit", [1, 5])
def test_pages_add_up_and_a_record_is_on_its_own(played, limit):
    desk, verdicts = played
    conversations = desk.ledger.conversations
    check_pages(conversations, "ticket-7", limit)
    for verdict in verdicts.values():
        page = conversations.timeline("ticket-7", at=verdict.id, limit=limit)
        assert verdict.id in [event.id for event in page.events]
        assert len(page.events) == limit


def test_mistakes_are_named(played):
    desk, verdicts = played
    read = desk.ledger.conversations.timeline
    for name, options, message in [
        ("ticket7", {}, "Did you mean 'ticket-7'"),
        ("\0\ud800", {}, "no conversation named"),
        ("other", {"at": verdicts["denied"].id}, "not in this conversation"),
        ("other", {"after": "x"}, "no place in a timeline"),
        ("other", {"after": "1", "before": "2"}, "only one of"),
    ]:
        with pytest.raises(BadInput, match=message):
            read(name, **options)


def test_withheld_results_confirmations_and_corrections(desk):
    gate = gate_of(desk, "one")
    with pytest.raises(Stopped):
        gate.observe(gate.decide("get_order", {"id": "B1"}), {"user_id": "bob", "address": "Elm Street"})
    gate.observe(gate.decide("get_order", {"id": "A1"}), {"user_id": "ann"})
    gate.confirm(gate.decide("pay", {}).request)
    paying = gate.decide("pay", {})
    events = desk.ledger.conversations.timeline("one").events
    assert events[-1].unconfirmed
    desk.ledger.retract(events[4].evidence[0], "It was stale", by="ops")
    desk.ledger.approvals.enrol("ops")
    desk.ledger.calls.reconcile(paying.attempt, done=False, by="ops")
    desk.ledger.calls.label(paying.id, "failure", by="ops")

    timeline = desk.ledger.conversations.timeline("one")
    assert outline(timeline)[2::2] == [
        "result get_order withheld",
        "result get_order succeeded",
        "answer pay confirmed",
        "retraction",
        "label pay failure",
    ]
    assert outline(timeline)[-2] == "result pay not-done"
    assert "Elm Street" not in str(timeline)
    assert not any(event.unconfirmed for event in timeline.events)


def test_what_a_step_puts_to_the_gate_is_told_once(desk):
    desk.file.write_text(POLICY + "budget: {tokens: 500}\n")
    steps = [meta("open", budget=500, system="Be brief."), says("Hi"), EXTRACT, proposes(a="read", b="drop")]
    conversation = desk.ledger.harness.conversation("fix", policy=desk.file, session={"user_id": "ann"})
    conversation.step([*steps, gate("a"), gate("b"), result("a", "the text")])
    timeline = desk.ledger.conversations.timeline("fix")
    assert outline(timeline)[3:] == [
        "proposal read",
        "proposal drop",
        "call read allow",
        "call drop deny",
        "result read succeeded",
    ]
    contents = [event.content for event in timeline.events if event.content]
    assert contents == [{"user_id": "ann"}, "Be brief.", "Hi", "the text"]
    assert (timeline.conversation.calls, timeline.conversation.denials) == (2, 1)


def test_recorded_transcripts_and_traces_are_conversations_too(tmp_path):
    with talks(tmp_path / "store") as ledger:
        for span_id in ("01" * 8, "02" * 8):  # The second makes a transcript that supersedes the first's.
            span = {"traceId": "ab" * 16, "spanId": span_id, "name": "execute_tool read"}
            Receiver(ledger.session).receive({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}, "bot")
        conversations = ledger.conversations
        trace, broken, clean = conversations.list(limit=3)
        assert (trace.principals, trace.calls) == (["bot"], 2)
        assert outline(conversations.timeline(trace.id)).count("call read") == 2
        assert (broken.title, broken.calls, broken.denials) == ("broken", 2, 1)
        assert conversations.list("clean") == [clean]
        timeline = conversations.timeline(clean.id[:32])
        assert outline(timeline) == [
            "message",
            "call read allow",
            "result read succeeded",
            "call read",
            "result read succeeded",
        ]
        assert [event.content or event.arguments for event in timeline.events[:3]] == ["Look", {"path": "x"}, "text"]
        check_pages(conversations, clean.id, 2)
        assert conversations.timeline(clean.id, at=timeline.events[3].id, limit=2).events == timeline.events[2:4]


def test_a_store_of_the_first_release_has_its_conversations(tmp_path):
    with Ledger(unpack("whole", tmp_path)) as ledger:
        listed = ledger.conversations.list()
        assert "backup" in [summary.id for summary in listed]
        for summary in listed:
            events = ledger.conversations.timeline(summary.id).events
            calls = [event.outcome for event in events if event.kind == "call"]
            assert (summary.calls, summary.denials) == (len(calls), calls.count("deny"))
            assert summary.first <= summary.last


def test_query_calls_has_the_conversation_as_a_column_and_a_parameter(played):
    ledger = played[0].ledger
    assert {row["conversation"] for row in ledger.query("calls")} == {"other", "ticket-7", "ticket-7/sub-agent:h1"}
    rows = ledger.query("calls", {"conversation": "other"})
    assert [(row["conversation"], row["tool"]) for row in rows] == [("other", "drop")]
    assert not list(ledger.query("calls", {"conversation": ""}))


def test_the_command_lists_and_shows_them(played):
    desk, verdicts = played

    def run(*words):
        return CliRunner().invoke(app, ["conversations", *words, "--store", str(desk.ledger.folder)])

    listed = run("--limit", "1")
    _, parent, helper = listed.stdout.splitlines()
    assert parent.split()[:2] + parent.split()[-4:] == ["ticket-7", "lead", "7", "2", "0", "user_id=ann"]
    assert helper.startswith("  ticket-7/sub-agent:h1  helper")
    older = listed.stderr.partition("--before ")[2].partition(",")[0]
    assert [summary["id"] for summary in json.loads(run("--before", older, "--json").stdout)] == ["other"]

    shown = run("ticket-7").stdout
    assert "bitte schön" in shown and "(ran: Approved by reviewer" in shown and "helper in sub-agent:h1" in shown
    around = json.loads(run(verdicts["denied"].id, "--limit", "3", "--json").stdout)
    assert [event["kind"] for event in around["events"]] == ["result", "call", "call"]
    assert run("ticket-7", "--since", "1h").exception.code == "conflicting-options"
    assert run("--before", "x").exception.code == "bad-place"
