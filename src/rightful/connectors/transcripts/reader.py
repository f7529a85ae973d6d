"""Reads the transcripts in a file, whose content decides its format.

A log is never repaired: whatever in it breaks the protocol stays as it is, for the harness to report.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rightful.connectors.transcripts import claude_code, codex, messages, opencode, spans, traces
from rightful.connectors.transcripts.items import Transcript
from rightful.connectors.transcripts.json_values import read_values
from rightful.connectors.transcripts.nodes import Malformed, Node
from rightful.core.errors import BadInput


class _Format(NamedTuple):
    """A format of logs. A file is in it if it recognises any of the file's records."""

    name: str
    recognises: Callable[[Node], bool]
    read: Callable[[list[Node]], list[Transcript]]


_DISTINCTIVE_FORMATS = (
    _Format(name=claude_code.FORMAT, recognises=claude_code.recognises, read=claude_code.read),
    _Format(name=codex.FORMAT, recognises=codex.recognises, read=codex.read),
    _Format(name=opencode.FORMAT, recognises=opencode.recognises, read=opencode.read),
    _Format(name=traces.FORMAT, recognises=spans.recognises, read=traces.read),
)
# Plain messages come last, because the records of the other formats can look like them.
_FORMATS = (*_DISTINCTIVE_FORMATS, _Format(name=messages.FORMAT, recognises=messages.recognises, read=messages.read))

# Files that people mistake for a transcript, and the keys that give each away.
_LOOKALIKES = {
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
    """Read the transcripts in a log.

    Args:
        path: A file of JSON, JSON Lines or server-sent events, gzipped or not.

    Returns:
        At least one transcript.

    Raises:
        BadInput: The file cannot be read, is in no known format, or breaks the rules of its format.
    """
    records = _read_records(path)
    try:
        for format in _FORMATS:
            if any(format.recognises(record) for record in records):
                return _read_as(format, records, path=path)
    except RecursionError:
        raise BadInput("too-large", f"{path} is nested too deeply.", file=str(path)) from None
    known = "OpenAI and Anthropic messages, SWE-agent, Claude Code, Codex and opencode logs, and OpenTelemetry traces"
    message = f"{path} {_describe_unknown(records)}. The formats are {known}."
    raise BadInput("unknown-format", message, file=str(path))


def _read_records(path: Path) -> list[Node]:
    """Return the file's values, or the elements of its only value if that is a list."""
    values = read_values(path)
    if len(values) != 1:
        return [Node(value, f"line {line}: $", line=line) for line, value in values]
    _, document = values[0]
    if isinstance(document, list):
        return Node(document).elements()
    return [Node(document)]


def _read_as(format: _Format, records: list[Node], *, path: Path) -> list[Transcript]:
    try:
        _refuse_other_formats(format, records)
        transcripts = format.read(records)
        if not transcripts:
            raise Malformed("it holds no messages")
    except Malformed as error:
        message = f"{path}, read as {format.name}: {error}."
        raise BadInput("bad-transcript", message, file=str(path), format=format.name) from None
    return transcripts


def _refuse_other_formats(format: _Format, records: list[Node]) -> None:
    """Refuse a file that mixes formats, since a reader would pass over the other format's calls."""
    for record in records:
        if format.recognises(record):
            continue
        for other in _DISTINCTIVE_FORMATS:
            if other.recognises(record):
                raise record.fault(f"belongs to another format ({other.name}). Keep one format in a file")


def _describe_unknown(records: list[Node]) -> str:
    for name, keys in _LOOKALIKES.items():
        if any(record.has(*keys) for record in records):
            return f"looks like {name}, which is not read as a run"
    return "holds no recorded run"
