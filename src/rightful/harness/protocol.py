"""The tool-use protocol, as one table. Every move goes from the harness or to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple, TypeAlias

from rightful.connectors.roles import Role

CallState: TypeAlias = Literal["none", "proposed", "asked", "permitted", "refused", "running", "finished", "answered"]
MoveKind: TypeAlias = Literal[
    "propose", "allow", "ask", "deny", "grant", "refuse", "execute", "result", "tool-result", "permission-denied"
]
START: Final = "none"
END: Final = "answered"


class Transition(NamedTuple):
    """Who makes a move, to whom, and the state in which it leaves its call."""

    sender: Role
    receiver: Role
    state: CallState


PROTOCOL: dict[tuple[CallState, MoveKind], Transition] = {
    (START, "propose"): Transition(Role.INFERENCER, Role.HARNESS, "proposed"),
    ("proposed", "allow"): Transition(Role.HARNESS, Role.HARNESS, "permitted"),
    ("proposed", "ask"): Transition(Role.HARNESS, Role.PRINCIPAL, "asked"),
    ("proposed", "deny"): Transition(Role.HARNESS, Role.HARNESS, "refused"),
    ("asked", "grant"): Transition(Role.PRINCIPAL, Role.HARNESS, "permitted"),
    ("asked", "refuse"): Transition(Role.PRINCIPAL, Role.HARNESS, "refused"),
    ("permitted", "execute"): Transition(Role.HARNESS, Role.EXECUTOR, "running"),
    ("running", "result"): Transition(Role.EXECUTOR, Role.HARNESS, "finished"),
    ("finished", "tool-result"): Transition(Role.HARNESS, Role.INFERENCER, END),
    ("refused", "permission-denied"): Transition(Role.HARNESS, Role.INFERENCER, END),
}
"""The moves that are allowed, by the state of the call and the kind of move."""

ANSWERS: dict[CallState, MoveKind] = {state: move for (state, move), row in PROTOCOL.items() if row.state == END}
"""The states in which a call is ready to be answered, each with the move that answers it."""


@dataclass(frozen=True)
class Break:
    """A move that its call's state does not allow. With no move, it is a call that was left unanswered."""

    call: str
    state: CallState
    move: MoveKind | None


def find_breaks(moves: Iterable[tuple[str, MoveKind]]) -> Iterator[Break]:
    """Find where a log departs from the protocol. The log gives each move's call and kind.

    A wrong move leaves its call's state as it was.
    """
    states: dict[str, CallState] = {}
    for call, move in moves:
        state = states.get(call, START)
        if (state, move) in PROTOCOL:
            states[call] = PROTOCOL[state, move].state
        else:
            yield Break(call=call, state=state, move=move)
    for call, state in states.items():
        if state != END:
            yield Break(call=call, state=state, move=None)
