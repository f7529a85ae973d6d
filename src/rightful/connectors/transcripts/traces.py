"""A trace as a run. One call can show in several spans, and is counted once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rightful.connectors.roles import Role
from rightful.connectors.transcripts import conventions
from rightful.connectors.transcripts.conventions import Message, Use
from rightful.connectors.transcripts.draft import Draft, arguments_of
from rightful.connectors.transcripts.items import Transcript
from rightful.connectors.transcripts.messages import ROLES
from rightful.connectors.transcripts.nodes import Malformed, Node
from rightful.connectors.transcripts.spans import Span, find_spans, parse_span

FORMAT = "OpenTelemetry trace"
MAX_DEPTH = 200
HEARD = ("system", "developer", "user")
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class Response:
    """`delegated` means that it was made by an agent that serves as another's tool."""

    span: Span
    inputs: list[Message]
    outputs: list[Message]
    delegated: bool
    calls: list[Use] = field(default_factory=list)


def read(records: list[Node]) -> list[Transcript]:
    traces: dict[str, dict[str, Span]] = {}
    for record in records:
        for span in map(parse_span, find_spans(record)):
            spans = traces.setdefault(span.trace, {})
            if (other := spans.setdefault(span.id, span)).name != span.name or other.start != span.start:
                raise Malformed(f"{span.place} has the id of another span, {other.place}")
    trees = {name: Tree(spans) for name, spans in traces.items()}
    if not any(tree.kinds for tree in trees.values()):
        raise Malformed("no span is of a model, a tool or an agent. Record `gen_ai.*` or OpenInference attributes")
    return [_run(name or "run 1", tree) for name, tree in trees.items() if tree.kinds]


def _start(span: Span) -> datetime:
    return span.start or _NEVER


def _end(span: Span) -> datetime:
    return max(span.end or _NEVER, _start(span))


class Tree:
    def __init__(self, spans: dict[str, Span]) -> None:
        self.spans = spans
        self.kinds = {span: kind for span in sorted(spans.values(), key=_start) if (kind := conventions.kind_of(span))}
        if set(self.kinds.values()) == {"agent"}:  # then only their own messages can show a call
            self.kinds = dict.fromkeys(self.kinds, "model")
        self.position = {span: index for index, span in enumerate(self.kinds)}
        self.delegates = self._delegates()

    def _delegates(self) -> set[Span]:
        """Agents that begin and end within a tool's span. Some instrumentations do not make them its children."""
        found, latest = set(), _NEVER
        for span, kind in self.kinds.items():
            if kind == "tool":
                latest = max(latest, _end(span))
            elif kind == "agent" and _start(span) < _end(span) <= latest:
                found.add(span)
        return found

    def above(self, span: Span) -> Iterator[Span]:
        """The model, tool and agent spans that enclose it, from the nearest."""
        parent: Span | None = span
        for _ in range(MAX_DEPTH):
            if parent is None or (parent := self.spans.get(parent.parent)) is None:
                return
            if parent in self.kinds:
                yield parent
        raise Malformed(f"{span.place} is its own ancestor, or has more than {MAX_DEPTH}")

    def nested(self, kind: str) -> list[tuple[Span, list[Span]]]:
        """Each span of a kind, with those of that kind that directly enclose it. Outer spans come first."""
        found = []
        for span in (each for each in self.kinds if self.kinds[each] == kind):
            above = list(self.above(span))
            found.append((span, above[: next((n for n, up in enumerate(above) if self.kinds[up] != kind), None)]))
        return sorted(found, key=lambda pair: len(pair[1]))

    def order(self, span: Span) -> tuple[datetime, int]:
        return _start(span), self.position[span]


def _responses(tree: Tree) -> list[Response]:
    """A framework and its client each wrap the same request in a span. The innermost with an output stands for it."""
    groups: dict[Span, list[tuple[int, Response]]] = {}
    for span, above in tree.nested("model"):
        delegated = any(tree.kinds[each] == "tool" or each in tree.delegates for each in tree.above(span))
        response = Response(span, conventions.inputs(span), conventions.outputs(span), delegated)
        response.calls = [call for message in response.outputs for call in message.calls]
        groups.setdefault(above[-1] if above else span, []).append((len(above), response))
    chosen: list[Response] = []
    for group in groups.values():
        best = max((bool(each.calls), bool(each.outputs), depth) for depth, each in group)
        chosen += [each for depth, each in group if depth == best[2]]
    found: list[Response] = []
    for each in sorted(chosen, key=lambda response: tree.order(response.span)):
        ids = [call.id for call in each.calls if call.id]
        twin = found and ids and ids == [call.id for call in found[-1].calls]
        if not (twin and _start(each.span) < _end(found[-1].span)):
            found.append(each)
    return found


def _executions(tree: Tree) -> list[tuple[Span, Use]]:
    """A span inside another of the same tool, or beside one with the same call id, is the same call."""
    uses: dict[Span, Use] = {}
    by_id: dict[str, Use] = {}
    for span, above in tree.nested("tool"):
        use = conventions.execution(span)
        same = uses[above[0]] if above else None
        if same and not (use.id == same.id if use.id and same.id else use.tool == same.tool):
            same = None
        if (twin := by_id.get(use.id)) and twin.span and twin.tool == use.tool:
            overlap = _start(span) < _end(twin.span) and _start(twin.span) < _end(span)
            same = same or (twin if overlap else None)
        if same:
            same.id = same.id or use.id
            same.arguments = use.arguments if same.arguments is None else same.arguments
            same.result = use.result if same.result is None else same.result
        uses[span] = same or use
        if use.id:
            by_id[use.id] = uses[span]
    return [(span, uses[span]) for span in sorted(uses, key=tree.order) if uses[span].span is span]


def _join(tree: Tree, responses: list[Response]) -> list[tuple[Span, Use]]:
    """Give each proposed call the span in which it ran, and return the executions that nothing proposed."""
    executions = _executions(tree)
    ran = {use.id for _, use in executions if use.id}
    by_id: dict[str, list[tuple[Span, Use]]] = {}
    by_tool: dict[str, list[tuple[Span, Use]]] = {}
    for response in responses:
        for call in response.calls:
            index, key = (by_id, call.id) if call.id in ran else (by_tool, call.tool)
            index.setdefault(key, []).append((response.span, call))
    alone = []
    for span, use in executions:
        waiting = by_id.get(use.id) or by_tool.get(use.tool, [])
        arguments, best = arguments_of(use.arguments), None
        for position, (source, call) in enumerate(waiting):
            if (earlier := _start(source) <= _start(span)) or (use.id and call.id == use.id):
                rank = (earlier, _start(source), arguments_of(call.arguments) == arguments, -position)
                best = max(best or rank, rank)
            if not earlier:
                break
        if best is None:
            alone.append((span, use))
            continue
        _, call = waiting.pop(-best[-1])
        call.id, call.span, call.result = call.id or use.id, span, use.result
        # The proposal's arguments are preferred, because frameworks wrap them before they run the tool.
        if not arguments_of(call.arguments) and use.arguments is not None:
            call.arguments = use.arguments
    return alone


def _run(name: str, tree: Tree) -> Transcript:
    responses = _responses(tree)
    steps: list[tuple[tuple[datetime, int, int], Span, Response | Use, bool]] = []
    alone = _join(tree, responses)
    steps += [((*tree.order(each.span), 0), each.span, each, False) for each in responses]
    steps += [((*tree.order(span), 0), span, use, False) for span, use in alone]
    for source, use in [*alone, *((each.span, call) for each in responses for call in each.calls)]:
        use.id = use.id or (f"span-{use.span.id}" if use.span else f"span-{source.id}-{len(steps)}")
        # Clocks can disagree, and an answer still follows its call.
        ended = max((_end(use.span), tree.position[use.span]), tree.order(source)) if use.span else tree.order(source)
        steps.append(((*ended, 1), use.span or source, use, True))
    draft = Draft(name, FORMAT)
    heard: set[tuple[str, str]] = set()
    waiting: set[str] = set()
    for _, span, step, ends in sorted(steps, key=lambda each: each[0]):
        if isinstance(step, Response):
            _add_response(draft, step, heard, waiting)
        elif not ends:
            draft.turn, draft.time = max(draft.turn, 1), span.start
            draft.call(step.id, step.tool, step.arguments)
        elif step.span:
            draft.time = span.end
            draft.answer(step.id, step.result, span.failed)
    # With only the model instrumented, a missing answer says nothing about the harness.
    draft.fragment = bool(waiting) and "tool" not in tree.kinds.values()
    try:
        for span in tree.kinds:
            offer(draft, span)
    except Malformed:
        # Exporters cut long attributes short, and part of a list would make the other tools seem not offered.
        draft.offered = None
    return draft.done()


def offer(draft: Draft, span: Span) -> None:
    tools = conventions.offered(span)
    if any(isinstance(each.value, str) and each.value.startswith("{") for each in tools.elements()):
        raise tools.fault("was cut short")
    draft.offer(tools)


def spoken(outputs: list[Message]) -> str:
    return "\n".join(text for message in outputs for text in message.texts if text)


def _add_response(draft: Draft, response: Response, heard: set[tuple[str, str]], waiting: set[str]) -> None:
    """Each request repeats the history, so only what is new in it is taken. A delegate's talk is not the run's."""
    draft.time = response.span.start
    _add_results(draft, response.inputs, waiting)
    if not response.delegated:
        for message in response.inputs:
            for text in message.texts if message.role in HEARD else ():
                if (message.role, text) not in heard:
                    heard.add((message.role, text))
                    draft.say(ROLES[message.role], text)
        draft.respond()
    # A model's span can enclose the tools that it called, and so end after them.
    times = [response.span.end, *(call.span.start for call in response.calls if call.span)]
    draft.turn, draft.time = max(draft.turn, 1), min(filter(None, times), default=None)
    if not response.delegated:
        draft.say(Role.INFERENCER, spoken(response.outputs))
    for call in response.calls:
        draft.call(call.id, call.tool, call.arguments, call.hosted)
    waiting.update(call.id for call in response.calls if not call.span)
    _add_results(draft, response.outputs, waiting)


def _add_results(draft: Draft, messages: list[Message], waiting: set[str]) -> None:
    for message in messages:
        for call, result in message.results.items():
            if call in waiting:
                waiting.remove(call)
                draft.answer(call, result)
