"""The events of a harness's step, and those of a recorded transcript."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from rightful.core.display import counted
from rightful.core.records import Record
from rightful.gate.timelines.counting import REFUSALS
from rightful.gate.timelines.events import ConversationEvent
from rightful.gate.timelines.gate_events import USER
from rightful.gate.verdicts import of_class
from rightful.harness import records

_SPEAKERS = {"principal": USER, "inferencer": "agent", "executor": "tool", "harness": "harness"}
_CALL_OUTCOMES = ("allow", "ask", "deny")
_ANSWER_OUTCOMES = {"grant": "approved", "refuse": "denied"}

# Within one turn of a transcript.
_RESPONSE, _CALLS, _RESULTS, _WHAT_FOLLOWS = range(4)


def step_events(minted: Sequence[Record], *, was_gated: bool) -> Iterator[ConversationEvent]:
    """Yield the events of one step. If it `was_gated`, the gate's own entries have its decisions."""
    for record in minted:
        if isinstance(record, records.Remark):
            note = None if record.kind == "say" else record.kind.capitalize()
            speaker = _SPEAKERS[record.sender]
            yield ConversationEvent(id=record.iri, kind="message", who=speaker, content=record.text, note=note)
        elif isinstance(record, records.Move) and (event := _move_event(record, was_gated=was_gated)):
            yield event


def _move_event(move: records.Move, *, was_gated: bool) -> ConversationEvent | None:
    common: dict[str, Any] = {"id": move.iri, "tool": move.tool_name}
    if move.kind == "propose":
        return ConversationEvent(kind="proposal", who=_SPEAKERS[move.sender], arguments=_as_json(move.text), **common)
    if move.kind == "result":
        return ConversationEvent(kind="result", outcome=_ending(move.failed), content=move.text or None, **common)
    if was_gated:
        return None
    if move.kind in _CALL_OUTCOMES:
        return ConversationEvent(kind="call", outcome=move.kind, note=move.text or None, **common)
    if move.kind in _ANSWER_OUTCOMES:
        return ConversationEvent(kind="answer", who=USER, outcome=_ANSWER_OUTCOMES[move.kind], **common)
    return None


def transcript_events(minted: Sequence[Record]) -> list[ConversationEvent]:
    """List a transcript's events. Its records say only which turn each is in, so that is taken in its usual order."""
    arguments = {record.iri: record for record in of_class(records.RecordedArguments, minted)}
    calls = {record.iri: record for record in of_class(records.RecordedCall, minted)}
    ranked: list[tuple[tuple[int, int], ConversationEvent]] = []
    for record in minted:
        if isinstance(record, records.RecordedMessage):
            rank = _RESPONSE if record.role == "inferencer" else _WHAT_FOLLOWS
            ranked.append(((record.turn, rank), _recorded_message(record)))
        elif isinstance(record, records.RecordedCall):
            given = arguments[record.used] if record.used else None
            ranked.append(((record.turn, _CALLS), _recorded_call(record, given)))
        elif isinstance(record, records.RecordedResult):
            call = calls[record.was_generated_by] if record.was_generated_by else None
            ranked.append(((record.turn, _RESULTS), _recorded_result(record, call)))
    return [event for _, event in sorted(ranked, key=lambda pair: pair[0])]


def _recorded_message(message: records.RecordedMessage) -> ConversationEvent:
    return ConversationEvent(
        id=message.iri,
        kind="message",
        time=message.generated_at_time,
        who=_SPEAKERS[message.role],
        content=message.value,
        note=_not_kept(message),
    )


def _recorded_call(call: records.RecordedCall, arguments: records.RecordedArguments | None) -> ConversationEvent:
    outcome = None
    if call.permission:
        outcome = "deny" if REFUSALS.intersection(call.permission) else "allow"
    return ConversationEvent(
        id=call.iri,
        kind="call",
        time=call.started_at_time,
        who=_SPEAKERS["inferencer"],
        outcome=outcome,
        tool=call.name,
        arguments=_as_json(arguments.value) if arguments and arguments.value else None,
        note=_not_kept(arguments) if arguments else None,
    )


def _recorded_result(result: records.RecordedResult, call: records.RecordedCall | None) -> ConversationEvent:
    return ConversationEvent(
        id=result.iri,
        kind="result",
        time=result.generated_at_time,
        outcome=_ending(result.failed),
        tool=call.name if call else None,
        call=call.iri if call else None,
        content=result.value,
        note=_not_kept(result),
    )


def _not_kept(content: records.RecordedContent) -> str | None:
    """Say how long a text was, if the store has only its size and its digest."""
    if content.value is not None or not content.size:
        return None
    return f"{counted(content.size, 'byte')}, not kept."


def _ending(failed: bool | None) -> str:
    return "failed" if failed else "succeeded"


def _as_json(text: str) -> Any:
    """Read arguments as JSON. A log may hold some that are not."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
