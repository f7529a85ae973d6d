"""The step function's invariants on generated conversations, in memory and in a store."""

import json
import random
from dataclasses import replace

import pyoxigraph as ox
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.talks import EXTRACT, NOW, OPEN, TALK, YIELD, gate, meta, proposes, result, says
from typer.testing import CliRunner

from rightful import BadInput, Ledger
from rightful.cli import app
from rightful.connectors.roles import Role
from rightful.graph import turtle
from rightful.graph.shacl.commit_check import check_commit
from rightful.graph.shacl.validation import validate_graph
from rightful.harness.conversation import fold as turns
from rightful.harness.conversation.configurations import MESSAGE_KINDS, ActorConfiguration
from rightful.harness.conversation.model import BETWEEN_TURNS, ConversationState
from rightful.harness.conversation.parsing import read_action
from rightful.harness.conversation.scopes import ScopedMessage
from rightful.harness.conversation.storage import MOVE_CLASSES
from rightful.harness.grades import Grade
from rightful.harness.protocol import PROTOCOL, START, find_breaks
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.why import find

TOOLS = ["read", "bash", "mail"]
MODES = {"read": "allow", "bash": "ask", "mail": "deny"}
GATES_OWN = {"tool-granted", "tool-revoked"}
ROWS = {move: row for (_, move), row in PROTOCOL.items()}


def step(state, action):
    """Take a step with no store, under the rulings that the protocol gives for the tools of `OPEN`."""
    ruling = None
    if action.get("action") == "gate" and state.window is not None:
        move = action.get("answer") or MODES[turns.moves_of(state, action["call"])[0].tool]
        ruling = {"move": move, "text": "", "record": None}
    return turns.step(state, read_action(action), ruling)


def fold(*actions):
    state = ConversationState()
    for action in actions:
        state = step(state, action).state
    return state


def walk(seed, length=250):
    """Each action that was accepted, of some drawn at random, with the state before it and its outcome."""
    draw, state = random.Random(seed), ConversationState()
    for n in range(length):
        call, text = draw.choice([*state.calls] or ["c0-0"]), "word" * draw.randrange(12)
        choices = [
            *[EXTRACT, gate(call), gate(call, background=True), result(call, text)] * 3,
            *[proposes(**{f"c{n}-{k}": draw.choice(TOOLS) for k in range(draw.randrange(4))})] * 3,
            *[gate(call, answer="grant"), gate(call, answer="refuse"), says(text, tags=["private"]), YIELD],
            meta("compact", text=text),
            meta("scope", role="principal", sees=draw.sample(MESSAGE_KINDS, 3), hides=["private"][: n % 2]),
        ]
        action = draw.choice(choices) if n else OPEN | {"budget": 60}
        try:
            outcome = step(state, action)
        except BadInput:
            continue
        yield action, state, outcome
        state = outcome.state


@pytest.mark.parametrize("seed", range(40))
def test_every_step_keeps_the_invariants(seed):
    log = []
    for action, before, outcome in walk(seed):
        state = outcome.state
        log += outcome.entries
        assert step(before, action) == outcome
        assert 0 <= state.budget == state.window - sum(each.cost for each in state.flat)
        assert state.system + state.instructions == tuple(log[:2])
        assert state.history == tuple(log[len(log) - len(state.history) :])
        if action.get("op") not in ("compact", "scope"):
            assert all(state.view(role)[: len(before.view(role))] == before.view(role) for role in Role)
        if state.phase in BETWEEN_TURNS:
            assert all(moves[-1].background and moves[-1].state == "running" for moves in state.calls.values())
        for each in outcome.entries:
            assert Role.HARNESS in (each.role, each.to)
            assert each.to is not Role.INFERENCER or state.phase in BETWEEN_TURNS
    found = list(find_breaks((each.call, each.kind) for each in log if each.call))
    assert {(each.call, each.move) for each in found} == {(call, None) for call in state.calls}
    assert [each.number for each in log] == list(range(1, state.length + 1))


def test_the_walks_reach_every_move_and_hold_a_future():
    outcomes = [outcome for seed in range(10) for _, _, outcome in walk(seed)]
    assert {each.kind for outcome in outcomes for each in outcome.entries} == set(MESSAGE_KINDS) - GATES_OWN
    assert any(m[-1].state == "finished" and m[-1].turn > m[0].turn for o in outcomes for m in o.state.calls.values())


def outline(messages):
    """All of some messages but the words and the records that are the gate's."""
    return [replace(each, text="", record=None) for each in messages]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.takes_turns("seed")
def test_a_store_and_its_gate_agree_with_the_pure_fold(tmp_path, seed):
    steps = list(walk(seed, length=150))
    for start in range(0, len(steps), 9):
        with Ledger(tmp_path) as ledger:
            part, conversation = steps[start : start + 9], ledger.harness.conversation("c")
            stored = conversation.step([action for action, _, _ in part])
            assert [outline(each.messages) for each in stored] == [outline(outcome.entries) for _, _, outcome in part]
            state, expected = conversation.state(), part[-1][2].state
            assert outline(state.flat) == outline(expected.flat)
            assert (state.budget, state.phase, state.barrier) == (expected.budget, expected.phase, expected.barrier)
    with Ledger(tmp_path) as ledger:
        log = [each for _, _, outcome in steps for each in outcome.entries]
        assert outline(ledger.harness.conversation("c").log()) == outline(log)
        assert ledger.verify().ok
        assert ledger.replay().ok
        assert validate_graph(ox.parse(ledger.export(), ox.RdfFormat.TURTLE)).violations == ()


@given(st.permutations("abc"))
def test_answers_wait_for_the_barrier_and_keep_the_order_of_proposal(order):
    start = [OPEN, EXTRACT, proposes(a="read", b="read", c="read"), *map(gate, order)]
    assert "tool-result" not in {each.kind for each in fold(*start, *map(result, order[:2])).flat}
    view = fold(*start, *map(result, order)).view(Role.INFERENCER)
    assert [each.call for each in view if each.kind == "tool-result"] == ["a", "b", "c"]


def test_hiding_a_tag_hides_the_copies_of_a_result():
    hide = meta("scope", role="inferencer", hides=["secret"])
    state = fold(OPEN, hide, EXTRACT, proposes(a="read"), gate("a"), result("a", "key", tags=["secret"]))
    assert "key" not in [each.text for each in state.view(Role.INFERENCER)]


ASKED = [OPEN, EXTRACT, proposes(a="bash"), gate("a")]
DENIED = [OPEN, EXTRACT, proposes(a="mail"), gate("a")]


@pytest.mark.parametrize(
    ("actions", "code"),
    [
        ([EXTRACT], "not-open"),
        ([OPEN, OPEN], "already-open"),
        ([OPEN | {"budget": 1}], "over-budget"),
        ([OPEN, says("", cost=95)], "over-budget"),
        ([OPEN, meta("compact", text="", cost=95)], "over-budget"),
        ([OPEN, says("", cost=-1)], "bad-action"),
        ([OPEN, says("\ud800")], "bad-action"),
        ([OPEN, says("", tags=["system"])], "bad-action"),
        ([OPEN, says("", colour=1)], "bad-action"),
        ([OPEN, {"action": "gate"}], "bad-action"),
        ([OPEN, {"action": "run"}], "unknown-action"),
        ([OPEN, {}], "bad-action"),
        ([OPEN, meta("scope", role="principal", sees=["all"])], "unknown-kind"),
        ([OPEN, meta("grant", tool="mail", by="nobody")], "not-approver"),
        ([OPEN, proposes(a="read")], "no-turn"),
        ([OPEN, YIELD, EXTRACT], "yielded"),
        ([OPEN, gate("a")], "unknown-call"),
        ([OPEN, EXTRACT, proposes(a="bash"), gate("a", answer="grant")], "protocol-break"),
        ([*ASKED, result("a")], "protocol-break"),
        ([*ASKED, gate("a", answer="allow")], "unknown-answer"),
        ([*ASKED, EXTRACT], "mid-turn"),
        ([*ASKED, says("Hello")], "mid-turn"),
        ([*ASKED, meta("compact", text="")], "mid-turn"),
        ([*ASKED, meta("revoke", tool="bash"), gate("a", answer="grant")], "revoked"),
        ([*DENIED, result("a")], "protocol-break"),
        ([*DENIED, EXTRACT, proposes(a="read")], "protocol-break"),
    ],
)
def test_a_refusal_names_its_line_and_writes_nothing(ledger, actions, code):
    conversation = ledger.harness.conversation("c")
    with pytest.raises(BadInput, match=f"line {len(actions)}: ") as refusal:
        conversation.step(actions)
    assert refusal.value.code == code
    with pytest.raises(BadInput):
        conversation.log()


def test_a_step_reads_no_more_of_a_long_log(tmp_path, monkeypatch):
    def turn(n):
        return [EXTRACT, proposes(**{f"c{n}": "read"}), gate(f"c{n}"), result(f"c{n}")]

    reads, entry = [], Journal.entry_row
    monkeypatch.setattr(Journal, "entry_row", lambda self, run: reads.append(run) or entry(self, run))
    counts = []
    for length in (2, 20):
        with Ledger(tmp_path / str(length)) as ledger:
            ledger.harness.conversation("c").step(
                [OPEN | {"budget": 9999}, *(a for n in range(length) for a in turn(n))]
            )
        with Ledger(tmp_path / str(length)) as ledger:
            reads.clear()
            ledger.harness.conversation("c").step(turn("last"))
            counts.append(len(reads))
    assert counts[0] == counts[1] > 0


def test_why_explains_every_record_and_traces_an_answer_to_its_judgement(ledger):
    steps = ledger.harness.conversation("c").step(TALK)
    for each in steps:
        assert all(str(ledger.why(record.iri)) for record in find(ledger.session, each.id)[0])
    labels = [each.label for each in ledger.why(steps[-2].id).walk()]
    assert labels[:6] == ["tool-result", "result", "execute", "allow", "propose", "inject"]
    assert labels[6:9] == ["attempt", "allow", "harness"]


def test_the_command_line_resumes_by_id_and_reports_a_conflict(tmp_path):
    def run(*words, actions=()):
        lines = "".join(json.dumps(each) + "\n" for each in actions)
        return CliRunner().invoke(app, ["harness", *words, "--store", str(tmp_path), "--json"], input=lines)

    talk = [each | {"id": str(n)} for n, each in enumerate(TALK)]
    assert run("step", "c", "-", actions=talk[:5]).exit_code == 0
    statuses = [each["status"] for each in json.loads(run("step", "c", "-", actions=talk).stdout)]
    assert statuses == ["duplicate"] * 5 + ["committed"] * (len(talk) - 5)
    assert run("step", "c", "-", actions=[YIELD | {"id": "0"}]).exit_code == 1
    seen = [(each["kind"], each["call"]) for each in json.loads(run("view", "c").stdout)["messages"]]
    assert seen[2:] == [("summary", None), ("propose", "e"), ("tool-result", "b"), ("tool-result", "e")]


def subsets(*items):
    return st.frozensets(st.sampled_from(items))


CONFIGURATIONS = st.builds(ActorConfiguration, subsets("say", "result"), subsets("private", "result"), subsets(*TOOLS))
GRADES = {"read": Grade("scoped", "specified"), "bash": Grade("broad", "configured")}


@given(CONFIGURATIONS, CONFIGURATIONS, subsets("say", "result", "private"))
def test_a_lower_configuration_sees_no_more_and_has_no_higher_grade(a, b, tags):
    assert a | (a & b) == a == a & (a | b)
    for low, high in ((a & b, a), (a, a | b)):
        message = ScopedMessage(Role.PRINCIPAL, "", 0, tags)
        assert low <= high
        assert low.scope.sees(message) <= high.scope.sees(message)
        assert low.bound(GRADES, Grade()) <= high.bound(GRADES, Grade())


def conforms(moves):
    """Whether the shapes accept a log, given as each move's call, name, sender and receiver."""
    run, last = Transaction(View(), Command("check", "check", {})), {}
    head = {
        "har:conversation": run.mint_properties(
            "har:Conversation", {"core:name": "c", "har:window": 0, "har:fixed": 0}
        ).iri
    }
    taken = {"har:number": 1, "har:action": "gate", "har:turn": 1, "har:phase": "idle", "har:budget": 0}
    time = {"prov:endedAtTime": NOW}
    head |= {"prov:wasGeneratedBy": run.mint_properties("har:HarnessStep", head | taken | time, "prov:Activity").iri}
    head |= {"har:toolName": "t"}
    head |= {
        "har:rule": run.mint_properties("har:ToolRule", head | {"har:mode": "allow"}).iri,
        "har:text": "",
        "har:cost": 0,
    }
    previous = None
    for number, (call, move, sender, receiver) in enumerate(moves, 1):
        own = {"har:number": number, "har:follows": previous, "har:turn": 1, "har:kind": move, "har:callId": call}
        route = {"har:sender": sender.value, "har:receiver": receiver.value, "prov:wasDerivedFrom": last.get(call)}
        previous = last[call] = run.mint_properties(MOVE_CLASSES[ROWS[move].state].type, head | own | route).iri
    return not check_commit([(run.id, turtle.write(run.id, run.minted))])


def test_the_shapes_and_the_table_agree_on_generated_logs():
    draw, verdicts = random.Random(1), []
    for _ in range(400):
        states, log = {}, []
        for call in draw.choices("abc", k=draw.randrange(1, 14)):
            legal = [move for state, move in PROTOCOL if state == states.get(call, START)]
            if choices := (list(ROWS) if draw.random() < 0.1 else legal):
                log.append((call, move := draw.choice(choices)))
                states[call] = ROWS[move][2]
        verdicts.append(all(each.move is None for each in find_breaks(log)))
        assert conforms([(call, move, *ROWS[move][:2]) for call, move in log]) == verdicts[-1], log
    assert 100 < sum(verdicts) < 300


def test_the_shapes_accept_just_the_rows_of_the_table():
    paths = {START: []}
    for (state, move), (sender, receiver, after) in PROTOCOL.items():
        paths.setdefault(after, [*paths[state], ("a", move, sender, receiver)])
    tried = ((state, move, sender, to) for state in paths for move in ROWS for sender in Role for to in Role)
    accepted = {row for row in tried if conforms([*paths[row[0]], ("a", *row[1:])])}
    assert accepted == {(*key, *row[:2]) for key, row in PROTOCOL.items()}


def test_a_file_that_is_not_json_is_told_the_format(ledger, tmp_path):
    (tmp_path / "actions").write_text("extract\n")
    with pytest.raises(BadInput, match="not JSON Lines"):
        ledger.harness.conversation("c").step(tmp_path / "actions")


def test_a_report_on_a_store_has_the_policys_levels_of_the_calls_that_ran(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {frob: {mode: allow, level: 3}, zap: {mode: ask, level: 7}}")
    gate = ledger.gate(tmp_path / "gate.yaml", conversation="c", create=True)
    gate.observe(gate.decide("frob", {}), "done")
    gate.decide("zap", {})
    report = ledger.harness.report(store=ledger.folder)
    assert [(tool.name, tool.level, tool.used_level) for tool in report.tools] == [("frob", 3, 3), ("zap", 7, None)]
