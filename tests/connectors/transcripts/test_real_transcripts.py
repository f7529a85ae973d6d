"""Public logs. Each count is checked against a search of the file's text, which shares nothing with the readers."""

import gzip
import re

import pytest

from rightful.connectors.transcripts.items import Call, ToolResult
from rightful.connectors.transcripts.reader import read_transcripts
from rightful.core.errors import BadInput
from rightful.harness.transcripts.breaks import transcript_breaks
from rightful.harness.transcripts.exchanges import Exchanges


def text(path):
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def pairs(source, key, value):
    return len(re.findall(rf'(?<!\\)"{key}": ?"(?:{value})"', source))


def counts(path):
    transcripts = read_transcripts(path)
    items = [item for transcript in transcripts for item in transcript.items]
    return (
        len(transcripts),
        sum(isinstance(each, Call) for each in items),
        sum(isinstance(each, ToolResult) for each in items),
    )


def files(folder, pattern):
    found = sorted(folder.glob(pattern))
    assert found
    return found


def test_tau_bench(shared):
    path = shared / "tau-airline/gpt-4o-airline.json.gz"
    source = text(path)
    expected = source.count('"traj":'), pairs(source, "type", "function"), pairs(source, "role", "tool")
    assert counts(path) == expected
    assert len({transcript.name for transcript in read_transcripts(path)}) == expected[0]


def test_anthropic_exchanges(shared):
    for path in files(shared, "anthropic-messages/*.json"):
        source, (transcript,) = text(path), read_transcripts(path)
        assert counts(path) == (1, pairs(source, "type", r"\w*tool_use"), source.count('"tool_use_id":')), path
        assert sum(getattr(each, "hosted", 0) for each in transcript.items) == pairs(source, "type", r"\w+_tool_use")
        assert transcript.format == "Anthropic messages"
        assert len(transcript.offered) >= source.count('"input_schema":')


def test_swe_agent_has_one_call_and_one_answer_for_each_step(shared):
    for path in files(shared, "coding-agents/swe-*/*.traj*"):
        steps = text(path).count('"observation":')
        assert counts(path) == (1, steps, steps), path


def test_single_messages_of_claude_code_are_fragments(shared):
    for path in files(shared, "coding-agents/claude-code-messages/*"):
        source = text(path)
        assert counts(path) == (1, pairs(source, "type", "tool_use"), pairs(source, "type", "tool_result")), path
        assert read_transcripts(path)[0].fragment


def test_codex_exec(shared):
    for path in files(shared, "coding-agents/codex-exec/*"):
        done = [line for line in text(path).splitlines() if "item.completed" in line]
        calls = sum(pairs(line, "type", "command_execution|file_change") for line in done)
        assert counts(path) == (1, calls, calls), path


def test_traces_have_a_call_for_each_tool_span_and_break_no_rule(shared):
    for path in files(shared, "otel/*/*.json"):
        ran = len(re.findall(r'(?<!\\)"(?:execute_tool|TOOL)"', text(path)))
        proposed = len(re.findall(r'"llm\.output_messages[\w.]*function\.name"', text(path)))
        assert counts(path) == (1, ran or proposed, ran), path
        assert transcript_breaks(Exchanges(read_transcripts(path)[0])) == [], path


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("coding-agents/swe-smith/*.report.json", "SWE-bench evaluation report"),
        ("tau-airline/*/tools.json", "of tools"),
    ],
)
def test_what_is_no_run_is_refused_by_name(shared, pattern, name):
    for path in files(shared, pattern):
        with pytest.raises(BadInput, match=name):
            read_transcripts(path)
