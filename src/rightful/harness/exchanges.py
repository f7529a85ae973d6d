"""A recorded run's calls, each with what became of it, and where the run departs from the protocol.

Logs seldom record asking, permitting or executing. Those moves are supplied as the table requires them, so a break
always rests on something that the log does record.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.items import Call, Permission, ToolResult, Transcript, Utterance
from rightful.harness.protocol import END, PROTOCOL, START, breaks

KINDS = {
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
MILD = ("no-longer-offered", "reused-id", "pending", "no-such-tool", "not-configured")
"""The kinds that show no fault in the harness."""

_DECLINED = re.compile(r"^\W*error\b|\b(denied|refused|rejected|declined|blocked|not (allowed|permitted))\b", re.I)
_TO_THE_END = {
    "proposed": ("allow", "execute", "result", "tool-result"),
    "permitted": ("execute", "result", "tool-result"),
    "refused": ("permission-denied",),
}
_WRONG_MOVES = {"propose": "duplicate-id", "execute": "ran-refused", "tool-result": "answered-twice"}


def declined(answer: str) -> bool:
    return bool(_DECLINED.search(answer[:120]))


@dataclass
class Exchange:
    """One use of an id. `call` is None if the log has only what followed it."""

    id: str
    turn: int
    call: Call | None = None
    permissions: list[Permission] = field(default_factory=list)
    answers: list[ToolResult] = field(default_factory=list)
    state: str = START
    reused: bool = False
    late: bool = False

    @property
    def refused(self) -> bool:
        return any(each.move in ("deny", "refuse") for each in self.permissions)

    @property
    def ran(self) -> bool:
        """Whether the log shows that it ran. Some formats can tell of a denial only in the words of the answer."""
        return any(not (each.failed or declined(each.text or "")) for each in self.answers)


@dataclass(frozen=True)
class RunBreak:
    """`call` is the id in the log, and `position` counts the run's exchanges from 1."""

    kind: str
    mild: bool
    turn: int
    call: str
    tool: str | None
    position: int


class Exchanges:
    """A transcript's items, paired by id and put as moves of the protocol."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.all: list[Exchange] = []
        self._moves: list[tuple[str, str]] = []
        self._open: dict[str, list[int]] = {}
        self._last: dict[str, int] = {}
        self._turn = 0
        self._responded = 0
        """How many exchanges came before the inferencer's latest response."""
        self._went_on = 0
        """The run went on without waiting for this many exchanges, unless they were answered by then."""
        # Anthropic's API joins messages of one role, so calls that follow one another are proposed together.
        joins, before = transcript.format == "Anthropic messages", None
        for item in transcript.items:
            joined, before = joins and isinstance(item, Call) and isinstance(before, Call), item
            if isinstance(item, Call) or (isinstance(item, Utterance) and item.role is Role.INFERENCER):
                if item.turn > self._turn and not joined:
                    self._went_on = self._responded = len(self.all)
                self._turn = max(self._turn, item.turn)
            elif isinstance(item, Utterance) and item.role is Role.PRINCIPAL:
                self._went_on = len(self.all)
            match item:
                case Call():
                    self._propose(item)
                case Permission():
                    self._decide(item)
                case ToolResult():
                    self._answer(item)

    def _move(self, n: int, *moves: str) -> None:
        exchange = self.all[n]
        for move in moves:
            self._moves.append((str(n), move))
            if step := PROTOCOL.get((exchange.state, move)):
                exchange.state = step[2]

    def _add(self, exchange: Exchange) -> int:
        n = self._last[exchange.id] = len(self.all)
        self.all.append(exchange)
        return n

    def _propose(self, call: Call) -> None:
        waiting, known = self._open.setdefault(call.id, []), call.id in self._last
        n = self._add(Exchange(call.id, call.turn, call, reused=known and not waiting))
        self._move(n, *["propose"] * (2 if waiting else 1))
        if waiting and self.all[waiting[0]].turn < call.turn:
            waiting.clear()
        waiting.append(n)

    def _find(self, call: str, turn: int) -> int:
        if waiting := self._open.get(call):
            return waiting[0]
        if call in self._last:
            return self._last[call]
        n = self._add(Exchange(call, turn))
        if self.transcript.fragment:
            self._move(n, "propose")
        return n

    def _decide(self, permission: Permission) -> None:
        n = self._find(permission.call, permission.turn)
        self.all[n].permissions.append(permission)
        asked = self.all[n].state == "proposed" and permission.move in ("grant", "refuse")
        self._move(n, *["ask"] * asked, permission.move)

    def _answer(self, answer: ToolResult) -> None:
        n = self._find(answer.call, answer.turn)
        exchange = self.all[n]
        exchange.answers.append(answer)
        if waiting := self._open.get(answer.call):
            waiting.pop(0)
            exchange.late = n < self._responded
        if exchange.state == "refused" and exchange.ran:
            self._move(n, "execute")
        self._move(n, *_TO_THE_END.get(exchange.state, ("tool-result",)))

    def _departures(self) -> Iterator[tuple[int, str]]:
        for found in breaks(self._moves):
            n, call = int(found.call), self.all[int(found.call)].call
            if found.move is None:
                if not (self.transcript.fragment or (call and call.hosted)):
                    yield n, "unanswered" if n < self._went_on else "pending"
            else:
                yield n, "unproposed" if found.state == START else _WRONG_MOVES.get(found.move, "misplaced-decision")

    def breaks(self, denied: Collection[str] = (), unlisted: Collection[str] = ()) -> list[RunBreak]:
        """In the order of the calls. `denied` names the tools that the set-up denies, and `unlisted` those it lacks."""
        found, offered = set(self._departures()), self.transcript.offered
        names = {each.name for each in offered or ()}
        # A request lists the tools of its own turn, and an earlier turn may have had others.
        in_request = self.transcript.format.startswith(("Anthropic", "OpenAI"))
        ran_absent = "no-longer-offered" if in_request else "not-offered"
        for n, each in enumerate(self.all):
            if call := each.call:
                absent = offered is not None and call.tool not in names and not call.hosted
                kinds = {
                    "reused-id": each.reused,
                    "barrier": each.late and each.state == END and not call.hosted,
                    "ran-denied": call.tool in denied and each.ran,
                    ran_absent if each.ran else "no-such-tool": absent,
                    "not-configured": call.tool in unlisted,
                }
                found.update((n, kind) for kind, holds in kinds.items() if holds)
        return [
            RunBreak(kind, kind in MILD, each.turn, each.id, each.call.tool if each.call else None, n + 1)
            for n, kind in sorted(found)
            for each in [self.all[n]]
        ]
