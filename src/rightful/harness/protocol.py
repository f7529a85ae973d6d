"""The tool-use protocol, as one table. Every message goes from or to the harness."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rightful.connectors.roles import Role

PRINCIPAL, INFERENCER, EXECUTOR, HARNESS = Role
START, END = "none", "answered"
PROTOCOL: dict[tuple[str, str], tuple[Role, Role, str]] = {
    (START, "propose"): (INFERENCER, HARNESS, "proposed"),
    ("proposed", "allow"): (HARNESS, HARNESS, "permitted"),
    ("proposed", "ask"): (HARNESS, PRINCIPAL, "asked"),
    ("proposed", "deny"): (HARNESS, HARNESS, "refused"),
    ("asked", "grant"): (PRINCIPAL, HARNESS, "permitted"),
    ("asked", "refuse"): (PRINCIPAL, HARNESS, "refused"),
    ("permitted", "execute"): (HARNESS, EXECUTOR, "running"),
    ("running", "result"): (EXECUTOR, HARNESS, "finished"),
    ("finished", "tool-result"): (HARNESS, INFERENCER, END),
    ("refused", "permission-denied"): (HARNESS, INFERENCER, END),
}
"""From a call's state and a move, to who sends it, who receives it, and the call's next state."""


@dataclass(frozen=True)
class Break:
    """A move that a call's state does not allow or, with no move, a call that was left unanswered."""

    call: str
    state: str
    move: str | None


def breaks(moves: Iterable[tuple[str, str]]) -> Iterator[Break]:
    """Where a log, given as each move's call and name, departs from the protocol. A wrong move changes no state."""
    states: dict[str, str] = {}
    for call, move in moves:
        state = states.get(call, START)
        if (state, move) in PROTOCOL:
            states[call] = PROTOCOL[state, move][2]
        else:
            yield Break(call, state, move)
    yield from (Break(call, state, None) for call, state in states.items() if state != END)
