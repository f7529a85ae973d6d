"""Recorded runs, recognised by their content. A log is never repaired: what breaks the protocol stays as it is."""

from collections.abc import Callable
from pathlib import Path

from rightful.connectors.transcripts import claude_code, codex, messages, opencode, spans, traces
from rightful.connectors.transcripts.items import Transcript
from rightful.connectors.transcripts.json_values import read_values
from rightful.connectors.transcripts.nodes import Malformed, Node
from rightful.core.errors import BadInput

_READERS: tuple[tuple[str, Callable[[Node], bool], Callable[[list[Node]], list[Transcript]]], ...] = (
    (claude_code.FORMAT, claude_code.recognises, claude_code.read),
    (codex.FORMAT, codex.recognises, codex.read),
    (opencode.FORMAT, opencode.recognises, opencode.read),
    (traces.FORMAT, spans.recognises, traces.read),
    (messages.FORMAT, messages.recognises, messages.read),
)
_OTHERS = {
    "a SWE-bench evaluation report": ("resolved", "tests_status"),
    "a SWE-agent trajectory with no `history`": ("trajectory",),
    "a control message of Claude Code": ("request_id",),
    "a Langfuse export": ("observations",),
    "a Gemini request": ("contents",),
    "an export of OpenTelemetry logs or metrics": ("resourceLogs", "resourceMetrics"),
    "a log of JSON-RPC messages": ("jsonrpc", "method"),
    "a list of tools": ("tools", "function", "input_schema", "inputSchema"),
}


def read_transcripts(path: Path) -> list[Transcript]:
    """The runs in a file: at least one, or `BadInput`."""
    values = read_values(path)
    records = [Node(value, f"line {line}: $" if len(values) > 1 else "$") for line, value in values]
    if len(records) == 1 and isinstance(records[0].value, list):
        records = records[0].elements()
    try:
        for format, recognises, read in _READERS:
            if any(map(recognises, records)):
                return _read(path, format, recognises, read, records)
    except RecursionError:
        raise BadInput("too-large", f"{path} is nested too deeply.", file=str(path)) from None
    other = next((name for name, keys in _OTHERS.items() if any(each.has(*keys) for each in records)), None)
    found = f"looks like {other}, which is not read as a run" if other else "holds no recorded run"
    known = "OpenAI and Anthropic messages, SWE-agent, Claude Code, Codex and opencode logs, and OpenTelemetry traces"
    raise BadInput("unknown-format", f"{path} {found}. The formats are {known}.", file=str(path))


def _read(
    path: Path,
    format: str,
    recognises: Callable[[Node], bool],
    read: Callable[[list[Node]], list[Transcript]],
    records: list[Node],
) -> list[Transcript]:
    try:
        for record in (each for each in records if not recognises(each)):
            if other := next((name for name, knows, _ in _READERS[:-1] if knows(record)), None):
                raise record.fault(f"belongs to another format ({other}). Keep one format in a file")
        if runs := read(records):
            return runs
        raise Malformed("it holds no messages")
    except Malformed as error:
        message = f"{path}, read as {format}: {error}."
        raise BadInput("bad-transcript", message, file=str(path), format=format) from None
