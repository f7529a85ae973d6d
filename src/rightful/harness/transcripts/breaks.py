"""Where a transcript departs from the protocol, or from what was offered and configured."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rightful.connectors.transcripts.items import Call, Transcript
from rightful.harness import protocol
from rightful.harness.transcripts.exchanges import Exchange, Exchanges

BreakKind: TypeAlias = Literal[
    "unanswered",
    "barrier",
    "unproposed",
    "answered-twice",
    "duplicate-id",
    "misplaced-decision",
    "ran-refused",
    "ran-denied",
    "not-offered",
    "no-longer-offered",
    "reused-id",
    "pending",
    "no-such-tool",
    "not-configured",
]
BREAK_KINDS: dict[BreakKind, str] = {
    "unanswered": "The run went on, and this call was never answered.",
    "barrier": "The inferencer went on before this call was answered.",
    "unproposed": "This was answered or decided, and no such call was proposed.",
    "answered-twice": "This call was answered more than once.",
    "duplicate-id": "This call has the id of one that still awaited its answer.",
    "misplaced-decision": "This call was decided when it was already decided or answered.",
    "ran-refused": "This call ran though it was refused.",
    "ran-denied": "This call ran though the set-up denies its tool.",
    "not-offered": "This call ran though its tool was not offered.",
    "no-longer-offered": "This call ran, and the last request does not offer its tool.",
    "reused-id": "This call has the id of an earlier one, which had been answered.",
    "pending": "The log ends before this call's answer.",
    "no-such-tool": "This call's tool was not offered, and the log does not show that it ran.",
    "not-configured": "This call's tool is not in the set-up.",
}
"""What each kind of break means, in the order in which they are shown."""
MILD_BREAKS: tuple[BreakKind, ...] = ("no-longer-offered", "reused-id", "pending", "no-such-tool", "not-configured")
"""The kinds that show no fault in the harness."""


@dataclass(frozen=True)
class TranscriptBreak:
    """A place at which a transcript departs from the protocol.

    Attributes:
        kind: How it departs, such as `unanswered`. docs/harness/runs.md says what each kind means.
        mild: True if it shows no fault in the harness.
        turn: The turn of the call.
        call: The call's id in the log.
        tool: The call's tool, or None if the log does not have the call itself.
        position: The call's place among the transcript's calls, from 1. An answer with no call counts as one.
    """

    kind: BreakKind
    mild: bool
    turn: int
    call: str
    tool: str | None
    position: int


def transcript_breaks(
    exchanges: Exchanges, *, denied: Collection[str] = (), unlisted: Collection[str] = ()
) -> list[TranscriptBreak]:
    """List a transcript's breaks, in the order of its calls.

    `denied` names the tools that the set-up denies, and `unlisted` those that it lacks.
    """
    transcript = exchanges.transcript
    offered = {definition.name for definition in transcript.offered or ()}
    breaks = []
    for exchange in exchanges.in_order:
        kinds = set(_protocol_breaks(exchange, exchanges))
        call = exchange.call
        if call:
            kinds.update(_timing_breaks(exchange, call))
            if call.tool in denied and exchange.ran:
                kinds.add("ran-denied")
            if call.tool in unlisted:
                kinds.add("not-configured")
            if transcript.offered is not None and call.tool not in offered and not call.hosted:
                kinds.add(_unoffered_break(exchange, transcript))
        breaks += [_break_at(exchange, kind) for kind in sorted(kinds)]
    return breaks


def _break_at(exchange: Exchange, kind: BreakKind) -> TranscriptBreak:
    return TranscriptBreak(
        kind=kind,
        mild=kind in MILD_BREAKS,
        turn=exchange.turn,
        call=exchange.id,
        tool=exchange.call.tool if exchange.call else None,
        position=exchange.position,
    )


def _protocol_breaks(exchange: Exchange, exchanges: Exchanges) -> Iterator[BreakKind]:
    """Name each of an exchange's moves that the protocol does not allow, and the lack of an answer."""
    # A fragment need not hold a call's answer, and a provider need not log that of a call that it ran itself.
    answer_is_optional = exchanges.transcript.fragment or (exchange.call and exchange.call.hosted)
    for found in protocol.find_breaks((exchange.id, move) for move in exchange.moves):
        if found.move is not None:
            yield _wrong_move_break(found)
        elif answer_is_optional:
            continue
        elif exchange.position <= exchanges.overtaken:
            yield "unanswered"
        else:
            yield "pending"


def _wrong_move_break(found: protocol.Break) -> BreakKind:
    if found.state == protocol.START:
        return "unproposed"
    match found.move:
        case "propose":
            return "duplicate-id"
        case "execute":
            return "ran-refused"
        case "tool-result":
            return "answered-twice"
    return "misplaced-decision"


def _timing_breaks(exchange: Exchange, call: Call) -> Iterator[BreakKind]:
    if exchange.reused:
        yield "reused-id"
    if exchange.late and exchange.state == protocol.END and not call.hosted:
        yield "barrier"


def _unoffered_break(exchange: Exchange, transcript: Transcript) -> BreakKind:
    """Name the break of a call whose tool the log does not offer."""
    if not exchange.ran:
        return "no-such-tool"
    if transcript.format.startswith(("Anthropic", "OpenAI")):
        # The log is a request, which lists the tools of its own turn. An earlier turn may have had others.
        return "no-longer-offered"
    return "not-offered"
