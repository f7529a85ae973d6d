"""Recorded runs, recognised by their content. A log is never repaired: what breaks the protocol stays as it is."""

from pathlib import Path

from rightful.connectors.transcripts import messages
from rightful.connectors.transcripts.draft import Malformed, Node
from rightful.connectors.transcripts.files import read_values
from rightful.core.errors import BadInput
from rightful.harness.transcripts import Transcript


def read_transcripts(path: Path) -> list[Transcript]:
    """The runs in a file: at least one, or `BadInput`."""
    records = [Node(value) for _, value in read_values(path)]
    if len(records) == 1 and not messages.is_conversation(records[0]) and isinstance(records[0].value, list):
        records = records[0].each()
    if not any(map(messages.is_conversation, records)):
        raise BadInput("unknown-format", f"{path} is no recorded run.", file=str(path))
    try:
        return [messages.read_conversation(each, f"run {n}") for n, each in enumerate(records, 1)]
    except Malformed as error:
        raise BadInput("bad-transcript", f"{path}: {error}.", file=str(path)) from None
