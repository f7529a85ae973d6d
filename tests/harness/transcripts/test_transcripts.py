import gzip
import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rightful.connectors.roles import Role
from rightful.connectors.tool_definitions import Definition
from rightful.connectors.transcripts.items import Call, Permission, ToolResult, Transcript, Utterance
from rightful.core.errors import BadInput
from rightful.harness.commands import leading_words, only_reads
from rightful.harness.grades import Grade
from rightful.harness.setups import Agent, Setup
from rightful.harness.tools import EFFECTS, Sandbox, Tool, capability
from rightful.harness.transcripts.breaks import transcript_breaks
from rightful.harness.transcripts.exchanges import Exchanges
from rightful.harness.transcripts.report import RuleSuggestion, report_usage
from rightful.harness_client import Harness

READ = Tool("read", capability(["read"], False, "declared", ""))
WRITE = Tool("write", capability(["write"], False, "declared", ""))
BASH = Tool("bash", capability(EFFECTS, True, "declared", ""))
CALL, ANSWER, NEXT = Call("a", "read", {}, 1), ToolResult("a", "ok", 1), Utterance(Role.INFERENCER, "So.", 2)


def reported(items, *tools, **options):
    setup = Setup({"agent": Agent("agent", tools)}) if tools else None
    return report_usage([("log", Transcript("run", "test", items, **options))], setup)


def kinds(items, *tools, **options):
    return [each.kind for each in reported(items, *tools, **options).runs[0].breaks]


def steps(*calls):
    """A turn for each tool, command and, if there is one, decision."""
    items = []
    for turn, (tool, command, *moves) in enumerate(calls, 1):
        items += [Call(str(turn), tool, {"command": command}, turn), *(Permission(str(turn), m, turn) for m in moves)]
        items.append(ToolResult(str(turn), "", turn, failed=moves in (["refuse"], ["deny"])))
    return items


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([CALL, ANSWER, NEXT], []),
        ([CALL, replace(CALL, id="b"), replace(ANSWER, call="b"), ANSWER, NEXT], []),
        ([CALL, Permission("a", "grant", 1), ANSWER], []),
        ([CALL, Permission("a", "refuse", 1), replace(ANSWER, failed=True)], []),
        ([CALL, Permission("a", "deny", 1), replace(ANSWER, text="Permission denied.")], []),
        ([replace(CALL, hosted=True), NEXT], []),
        ([replace(CALL, hosted=True), NEXT, ANSWER], []),
        ([CALL], ["pending"]),
        ([CALL, NEXT], ["unanswered"]),
        ([CALL, Utterance(Role.PRINCIPAL, "Well?", 1)], ["unanswered"]),
        ([CALL, NEXT, ANSWER], ["barrier"]),
        ([ANSWER], ["unproposed"]),
        ([CALL, ANSWER, ANSWER], ["answered-twice"]),
        ([CALL, CALL, ANSWER, ANSWER], ["duplicate-id"]),
        ([CALL, replace(CALL, turn=2), ANSWER], ["unanswered", "duplicate-id"]),
        ([CALL, ANSWER, replace(CALL, turn=2), ANSWER], ["reused-id"]),
        ([CALL, ANSWER, Permission("a", "grant", 1)], ["misplaced-decision"]),
        ([CALL, Permission("a", "refuse", 1), ANSWER], ["ran-refused"]),
    ],
)
def test_each_departure_is_reported_once(items, expected):
    assert kinds(items) == expected
    assert reported(items).clean == (set(expected) <= {"pending", "reused-id"})


def test_a_fragment_may_lack_either_half_of_a_call():
    assert kinds([replace(ANSWER, call="earlier"), CALL, NEXT], fragment=True) == []
    assert kinds([ANSWER, ANSWER], fragment=True) == ["answered-twice"]


def test_a_tool_is_missing_only_from_a_log_that_lists_its_tools():
    assert kinds([CALL, ANSWER], offered=[Definition("other")]) == ["not-offered"]
    assert kinds([CALL, replace(ANSWER, failed=True)], offered=[]) == ["no-such-tool"]
    assert kinds([replace(CALL, hosted=True), ANSWER], offered=[]) == []


def test_a_tool_that_the_setup_lacks_is_noted():
    assert kinds([CALL, ANSWER], BASH) == ["not-configured"]


def test_anthropic_calls_in_adjacent_messages_share_one_barrier():
    items = [CALL, Call("b", "read", {}, 2), ANSWER, ToolResult("b", "", 2)]
    assert kinds(items) == ["barrier"]
    assert transcript_breaks(Exchanges(Transcript("run", "Anthropic messages", items))) == []


def test_a_denied_tool_is_a_break_and_an_excess_only_if_it_ran():
    tools = READ, replace(BASH, mode="deny")
    (ran,) = reported(steps(("bash", "make")), *tools).runs
    assert ([b.kind for b in ran.breaks], [e.level for e in ran.excess]) == (["ran-denied"], [8])
    stopped = reported([Call("a", "bash", {}, 1), ToolResult("a", "Error: no.", 1)], *tools)
    assert (stopped.clean, stopped.level, stopped.used) == (True, 0, {})


def test_the_trajectory_follows_the_calls_and_what_was_reached_never_falls():
    found = reported(steps(("read", ""), ("bash", "make"), ("bash", "ls")), READ, WRITE, BASH)
    turns = found.runs[0].trajectory
    assert [(t.level, t.grade.coupling) for t in turns] == [(2, "scoped"), (8, "open"), (2, "scoped")]
    assert (turns[-1].reached, found.unused, found.clean) == (Grade("open", "trained"), ["write"], True)


def test_a_sandbox_and_a_server_prefix_are_taken_from_the_setup():
    boxed = replace(BASH, sandbox=Sandbox(network=False, writes="workspace", limits=True))
    assert reported(steps(("bash", "make"), ("mcp__files__read", "")), READ, boxed).used == {"bash": 3, "read": 2}


def test_a_denied_server_covers_each_of_its_tools():
    server = replace(BASH, name="mcp__mail__*", mode="deny")
    assert kinds(steps(("mcp__mail__send", ""), ("mcp__files__read", "")), READ, server) == ["ran-denied"]


@pytest.mark.parametrize(
    "command", ["ls", "ls 2>&1 | wc -l", "grep -rn 'a; b' *.py", "/bin/zsh -lc 'cat a'", ["bash", "-lc", "ls -l"]]
)
def test_a_plain_command_reads(command):
    assert only_reads(Call("a", "Bash", {"command": command}, 1))


@pytest.mark.parametrize(
    "command",
    [
        *("cat a > b", "ls; make", "ls && make", "ls | sh", "ls\nmake", "cat $(make)", "cat `make`", "cat <(make)"),
        *("./ls", "A=1 ls", "find . -delete", "sed -i s/a/b/ c", "cat 'a", "", "bash -c 'ls > a'", "/usrbash -c ls"),
        *(["bash", "-c", "ls; make"], 7, None, [7]),
    ],
)
def test_any_other_command_stays_at_the_level_of_its_tool(command):
    assert not only_reads(Call("a", "Bash", {"command": command}, 1))


def test_only_a_shell_with_no_other_inputs_is_read():
    assert not only_reads(Call("a", "python", {"command": "ls"}, 1))
    assert not only_reads(Call("a", "shell", {"command": "ls", "env": {"PATH": "."}}, 1))
    assert leading_words(Call("a", "shell", {"command": "npm run test -- --token=s3cret"}, 1)) == "npm run test"


def test_a_rule_needs_recorded_approvals_and_no_refusal():
    def suggested(*calls):
        return reported(steps(*calls), READ, BASH).suggestions

    read, status = ("read", "", "grant"), ("bash", "git status -s", "grant")
    assert suggested(*[read] * 3, *[status] * 4) == [
        RuleSuggestion("bash", "git status", 4),
        RuleSuggestion("read", None, 3),
    ]
    assert suggested(*[read] * 2, ("read", ""), ("read", "", "allow")) == []
    assert suggested(*[read] * 9, ("read", "", "refuse")) == []
    assert suggested(*[status] * 9, ("bash", "git status && make", "refuse")) == []
    assert suggested(*[("bash", "python a.py", "grant")] * 9, *[("bash", "ls | sh", "grant")] * 9) == []


@given(
    st.lists(st.lists(st.sampled_from([None, "allow", "grant", "deny", "refuse"]), max_size=4), min_size=1), st.data()
)
def test_a_lawful_run_has_no_break_and_losing_one_item_breaks_that_call_alone(turns, data):
    items = []
    for turn, moves in enumerate(turns, 1):
        ids = {f"{turn}.{n}": move for n, move in enumerate(moves)}
        items += [Call(id, "read", {}, turn) for id in ids]
        items += [Permission(id, move, turn) for id, move in ids.items() if move]
        items += [
            ToolResult(id, "", turn, failed=ids[id] in ("deny", "refuse")) for id in data.draw(st.permutations([*ids]))
        ]
    end = Utterance(Role.INFERENCER, "Done.", len(turns) + 1)
    assert kinds([*items, end]) == []
    for lost in (each for each in items if not isinstance(each, Permission)):
        rest = Transcript("run", "test", [*(each for each in items if each is not lost), end])
        expected = ("unproposed", lost.id) if isinstance(lost, Call) else ("unanswered", lost.call)
        assert [(each.kind, each.call) for each in transcript_breaks(Exchanges(rest))] == [expected]
        assert transcript_breaks(Exchanges(replace(rest, fragment=True))) == []


@pytest.fixture
def log(tmp_path):
    call = {"id": "a", "type": "function", "function": {"name": "bash", "arguments": '{"command": "cat s3cret"}'}}
    messages = [
        {"role": "user", "content": "s3cret"},
        {"role": "assistant", "tool_calls": [call]},
        *({"role": "tool", "tool_call_id": id, "content": "s3cret"} for id in "ab"),
    ]
    (tmp_path / "run.json").write_text(json.dumps(messages))
    return tmp_path / "run.json"


def stored_text(ledger):
    return "".join(each.body.content + each.body.turtle for each in ledger.session.journal().entries())


def test_a_run_is_stored_once_without_its_texts_and_replays(ledger, log):
    (first,), (again,) = ledger.harness.import_runs(log), ledger.harness.import_runs(log, keep_text=True)
    assert (first.calls, first.breaks, first.new, again) == (1, 1, True, replace(first, new=False))
    assert "s3cret" not in stored_text(ledger) + repr(Harness.report(log))
    assert stored_text(ledger).count("har:RecordedResult") == 2
    assert ledger.verify().ok
    assert ledger.replay().ok
    assert ledger.why(first.record)


def test_texts_are_stored_on_request(ledger, log):
    ledger.harness.import_runs(log, keep_text=True)
    assert 'prov:value "s3cret"' in stored_text(ledger)


def test_one_bad_file_stops_the_whole_import(ledger, log):
    with pytest.raises(BadInput):
        ledger.harness.import_runs(log, log.with_name("missing.json"))
    assert ledger.harness.import_runs(log)[0].new


def test_runs_give_the_audit_its_trust_surface(log):
    setup = log.with_name("setup.yaml")
    setup.write_text("agents: {coder: {tools: {bash: {effects: [read, write, spawn], runs-code: true}}}}")
    assert (Harness.audit(setup).trust_surface, Harness.audit(setup, runs=log).trust_surface) == (None, 5)


def test_real_conversations_agree_with_a_direct_count(shared, ledger):
    file, tools = shared / "tau-airline/gpt-4o-airline.json.gz", shared / "tau-airline/reference/tools.json"
    runs = [each["traj"] for each in json.loads(gzip.decompress(file.read_bytes()))]
    calls = [[call for message in run for call in message.get("tool_calls") or ()] for run in runs]
    names = Counter(call["function"]["name"] for run in calls for call in run)
    roles = [Counter(message["role"] for message in run) for run in runs]
    reused = [len(run) - len({call["id"] for call in run}) for run in calls]

    found = Harness.report(file, setup=tools)
    assert [(r.turns, r.results) for r in found.runs] == [(each["assistant"], each["tool"]) for each in roles]
    assert {each.name: each.calls for each in found.tools} == names
    assert [[each.kind for each in run.breaks] for run in found.runs] == [["reused-id"] * n for n in reused]
    assert (found.clean, found.unused, found.suggestions) == (True, [], [])

    assert sum(each.new for each in ledger.harness.import_runs(file)) == len(runs)
    text = stored_text(ledger)
    assert (text.count("har:RecordedCall"), text.count("har:ProtocolBreak")) == (names.total(), sum(reused))


def test_a_request_lists_only_the_tools_of_its_last_turn():
    logged = Transcript("run", "Anthropic messages", [CALL, ANSWER], offered=[Definition("other")])
    assert [each.kind for each in report_usage([("log", logged)], None).runs[0].breaks] == ["no-longer-offered"]
