"""A conversation is a fold of one pure function, `step`. A refused action raises, and changes nothing.

The budget is the window less the cost of every message in the state, and is never negative. A call moves only as
`PROTOCOL` says. Nothing reaches the inferencer during a turn: answers wait for its end, in the order of proposal.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from rightful.connectors.roles import Role
from rightful.core.errors import BadInput, one_of, suggest
from rightful.harness import actions as act
from rightful.harness.configurations import DEFAULTS, KINDS, Configuration
from rightful.harness.policy import Mode
from rightful.harness.protocol import END, EXECUTOR, HARNESS, INFERENCER, PRINCIPAL, PROTOCOL, START
from rightful.harness.scopes import Message

Phase: TypeAlias = Literal["idle", "inferring", "acting", "yielded"]
BETWEEN_TURNS = ("idle", "yielded")
_ANSWERS = {state: move for (state, move), (_, _, after) in PROTOCOL.items() if after == END}


@dataclass(frozen=True, kw_only=True)
class Entry(Message):
    """A message in the log, from `role` to `to`. If it is a move of a call, `state` is where it leaves the call."""

    number: int
    turn: int
    kind: str
    to: Role
    call: str | None = None
    tool: str | None = None
    state: str | None = None
    background: bool = False
    failed: bool = False


@dataclass(frozen=True)
class State:
    """`window` is None until it is opened. `calls` has the moves of each open call, and `answered` the ids of the rest.

    `fixed` is the cost of `system` and `instructions`, and `length` counts the whole log, compacted or not.
    """

    window: int | None = None
    system: tuple[Entry, ...] = ()
    instructions: tuple[Entry, ...] = ()
    history: tuple[Entry, ...] = ()
    tools: Mapping[str, Mode] = field(default_factory=dict)
    scopes: Mapping[Role, Configuration] = field(default_factory=lambda: DEFAULTS)
    budget: int = 0
    fixed: int = 0
    length: int = 0
    turn: int = 0
    phase: Phase = "idle"
    calls: Mapping[str, tuple[Entry, ...]] = field(default_factory=dict)
    answered: frozenset[str] = frozenset()

    @property
    def flat(self) -> tuple[Entry, ...]:
        return self.system + self.instructions + self.history

    @property
    def barrier(self) -> list[str]:
        """The calls for which the turn waits."""
        last = (moves[-1] for moves in self.calls.values())
        return [str(e.call) for e in last if e.state not in _ANSWERS and not (e.background and e.state == "running")]

    def configuration(self, role: Role = INFERENCER) -> Configuration:
        usable = (tool for tool, mode in self.tools.items() if mode != "deny" and role is INFERENCER)
        return replace(self.scopes[role], tools=frozenset(usable))

    def view(self, role: Role) -> list[Entry]:
        return list(filter(self.scopes[role].scope.sees, self.flat))


@dataclass(frozen=True)
class Outcome:
    """The next state, what was added to the log, and the view if one was extracted."""

    state: State
    entries: tuple[Entry, ...]
    view: list[Entry] | None = None


def estimate(text: str) -> int:
    """A token for every four bytes, when the caller gives no count."""
    return -(-len(text.encode()) // 4)


def step(state: State, action: act.Action) -> Outcome:
    """One action of the harness. Only the view that it returns depends on the messages already in the state."""
    if (state.window is None) != isinstance(action, act.Open):
        if state.window is None:
            raise BadInput("not-open", 'Open the conversation first: {"action": "meta", "op": "open", "budget": N}.')
        raise BadInput("already-open", "The conversation is open already. Go on with it, or name another.")
    work = _Work(state)
    match action:
        case act.Extract():
            work.extract(action.role)
        case act.Gate():
            work.gate(action)
        case act.Inject():
            work.inject(action)
        case act.Yield():
            work.hand_over()
        case _:
            work.meta(action)
    work.settle()
    view = work.state.view(action.role) if isinstance(action, act.Extract) else None
    return Outcome(work.state, tuple(work.entries), view)


class _Work:
    """The successive states within one step."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.entries: list[Entry] = []

    def set(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)

    def add(self, kind: str, role: Role, to: Role, text: str, cost: int | None, **more: Any) -> Entry:
        state, cost = self.state, estimate(text) if cost is None else act.tokens("cost", cost)
        if cost > state.budget:
            message = (
                f"This needs {cost:,} tokens, and {state.budget:,} are left. Shorten it, or compact between turns."
            )
            raise BadInput("over-budget", message, cost=cost, budget=state.budget)
        tags = frozenset({kind, *more.pop("tags", ())})
        entry = Entry(role, text, cost, tags, number=state.length + 1, turn=state.turn, kind=kind, to=to, **more)
        part = {"system": "system", "instruction": "instructions"}.get(kind, "history")
        self.set(budget=state.budget - cost, length=entry.number, **{part: (*getattr(state, part), entry)})
        self.entries.append(entry)
        return entry

    def moves(self, call: str) -> tuple[Entry, ...]:
        if call in self.state.answered:
            raise BadInput("protocol-break", f"The call {call!r} has been answered, and can move no more.", call=call)
        if call not in self.state.calls:
            raise BadInput("unknown-call", f"No call {call!r} was proposed.{suggest(call, self.state.calls)}")
        return self.state.calls[call]

    def check(self, call: str, move: str) -> None:
        if ((state := str(self.moves(call)[-1].state)), move) not in PROTOCOL:
            allowed = " or ".join(name for before, name in PROTOCOL if before == state)
            message = f"The call {call!r} is {state}, so its next move is {allowed}, not {move}."
            raise BadInput("protocol-break", message, call=call, state=state, move=move)

    def move(self, call: str, move: str, text: str = "", cost: int | None = 0, **more: Any) -> None:
        """A call's tags go with all its later moves, so that hiding a tag hides every copy of the text."""
        before, state = self.state.calls.get(call, ()), START
        if before:
            self.check(call, move)
            last, state = before[-1], str(before[-1].state)
            more = {"tool": last.tool, "failed": last.failed, **more}
            more["background"] = last.background or more.get("background", False)
            more["tags"] = last.tags.difference(KINDS).union(more.get("tags", ()))
        sender, receiver, after = PROTOCOL[state, move]
        entry = self.add(move, sender, receiver, text, cost, call=call, state=after, **more)
        calls = {**self.state.calls, call: (*before, entry)}
        if after == END:
            del calls[call]
            self.set(answered=self.state.answered | {call})
        self.set(calls=calls)

    def between_turns(self, what: str) -> None:
        if self.state.phase not in BETWEEN_TURNS:
            waited = ", ".join(self.state.barrier) or "the inferencer's response"
            raise BadInput("mid-turn", f"{what} only between turns, and turn {self.state.turn} waits for {waited}.")

    def extract(self, role: Role) -> None:
        if role is INFERENCER:
            self.between_turns("The inferencer is given its view")
            if self.state.phase == "yielded":
                raise BadInput("yielded", "The harness has yielded. Inject the principal's message first.")
            self.set(turn=self.state.turn + 1, phase="inferring")

    def gate(self, gate: act.Gate) -> None:
        proposal = self.moves(gate.call)[0]
        mode = self.state.tools.get(str(proposal.tool))
        move = (mode or "deny") if gate.answer is None else one_of("answer", gate.answer, ("grant", "refuse"))
        self.check(gate.call, move)
        if move == "grant" and mode in (None, "deny"):
            raise BadInput("revoked", f"{proposal.tool} was revoked or denied after this call was asked. Refuse it.")
        text = {
            "ask": proposal.text,
            "deny": "The tool is denied." if mode else "The tool is not granted.",
            "refuse": "The principal refused.",
        }
        self.move(gate.call, move, text.get(move, ""), background=gate.background)
        if move in ("allow", "grant"):
            self.move(gate.call, "execute", proposal.text)

    def inject(self, sent: act.Inject) -> None:
        if reserved := sorted(sent.tags.intersection(KINDS)):
            raise BadInput("bad-action", f"{reserved[0]!r} is a kind of message. Choose another tag.")
        result = sent.role is EXECUTOR
        if sent.role is HARNESS or (sent.calls and sent.role is not INFERENCER):
            raise BadInput("bad-action", "Only the inferencer proposes `calls`, and the harness injects no words.")
        if result != (sent.call is not None) or (sent.failed and not result):
            raise BadInput("bad-action", "The executor's result names its `call`, and nothing else has one or fails.")
        if sent.call is not None:
            self.check(sent.call, "result")
            self.move(sent.call, "result", sent.text, sent.cost, tags=sent.tags, failed=sent.failed)
        elif sent.role is PRINCIPAL:
            self.between_turns("The principal's message is injected")
            self.add("say", PRINCIPAL, HARNESS, sent.text, sent.cost, tags=sent.tags)
            self.set(phase="idle")
        else:
            self.respond(sent)

    def respond(self, sent: act.Inject) -> None:
        """A stated cost is that of the whole response, calls included."""
        if self.state.phase != "inferring":
            raise BadInput("no-turn", "The inferencer responds once to each view. Extract its view first.")
        if len(self.state.calls) + len(sent.calls) > act.MOST_CALLS:
            raise BadInput("too-many-calls", f"At most {act.MOST_CALLS} calls are open at once. Propose fewer.")
        if sent.text or sent.cost:
            self.add("say", INFERENCER, HARNESS, sent.text, sent.cost, tags=sent.tags)
        for call in sent.calls:
            if call.id in self.state.calls or call.id in self.state.answered:
                raise BadInput("protocol-break", f"The id {call.id!r} is taken. Give each call its own.", call=call.id)
            cost = estimate(call.tool + call.text) if sent.cost is None else 0
            self.move(call.id, "propose", call.text, cost, tool=call.tool, tags=sent.tags)
        self.set(phase="acting")

    def hand_over(self) -> None:
        """A turn that has had no response is given up."""
        if self.state.phase != "inferring":
            self.between_turns("The harness yields")
        self.set(phase="yielded")

    def meta(self, change: act.Meta) -> None:
        state = self.state
        match change:
            case act.Open():
                window = act.tokens("budget", change.budget)
                self.set(window=window, budget=window, tools=dict(change.tools))
                for kind, text in (("system", change.system), ("instruction", change.instructions)):
                    if text:
                        self.add(kind, HARNESS, INFERENCER, text, None)
                self.set(fixed=window - self.state.budget)
            case act.Compact():
                self.between_turns("The history is compacted")
                self.set(history=(), budget=(state.window or 0) - state.fixed)
                self.add("summary", HARNESS, INFERENCER, change.text, change.cost)
            case act.Grant():
                self.set(tools={**state.tools, change.tool: change.mode})
            case act.Revoke():
                if change.tool not in state.tools:
                    raise BadInput("not-granted", f"{change.tool!r} is not granted.{suggest(change.tool, state.tools)}")
                self.set(tools={tool: mode for tool, mode in state.tools.items() if tool != change.tool})
            case act.Rescope():
                if change.role is HARNESS:
                    raise BadInput("bad-action", "The harness sees everything. Name another role.")
                sees = state.scopes[change.role].sees if change.sees is None else change.sees
                for kind in sorted(sees):
                    one_of("kind", kind, KINDS)
                self.set(scopes={**state.scopes, change.role: Configuration(sees, change.hides)})

    def settle(self) -> None:
        """End the turn if it waits for nothing. Between turns, answer every call that is ready."""
        if self.state.phase == "acting" and not self.state.barrier:
            self.set(phase="idle")
        for call, moves in self.state.calls.items() if self.state.phase in BETWEEN_TURNS else ():
            if move := _ANSWERS.get(str(moves[-1].state)):
                # A result was paid for when it came, so the barrier can always open.
                self.move(call, move, moves[-1].text)
                self.set(phase="idle")
