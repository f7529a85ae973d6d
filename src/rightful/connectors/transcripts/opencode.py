"""opencode: server events, `run --format json` and exported sessions. A part is sent again whenever it changes."""

from collections.abc import Iterator

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.draft import Draft
from rightful.connectors.transcripts.items import Permission, Transcript
from rightful.connectors.transcripts.nodes import Node

FORMAT = "opencode log"


def recognises(record: Node) -> bool:
    if isinstance(record.get("messages"), list):
        return any(Node(each).has("info") and Node(each).has("parts") for each in record.get("messages"))
    body = _body(record)[1]
    return any(each.has("sessionID") for each in (body, Node(body.get("part")), Node(body.get("info"))))


def _body(record: Node) -> tuple[str, Node]:
    event = record["payload"] if record.has("payload") else record
    return event.word("type"), event.first("properties", "data") if event.has("properties", "data") else event


def _events(records: list[Node]) -> Iterator[tuple[str, Node]]:
    """As `message`, `part`, or an event's own type."""
    for record in records:
        kind, body = _body(record)
        if body.has("messages"):
            yield from _events(body["messages"].elements())
        elif body.has("part"):
            yield "part", body["part"]
        elif body["info"].has("role"):
            yield "message", body["info"]
            yield from (("part", part) for part in body["parts"].elements())
        else:
            yield "part" if "." not in kind and body.has("messageID") else kind, body


def read(records: list[Node]) -> list[Transcript]:
    sessions: dict[str, list[tuple[str, Node]]] = {}
    for kind, body in _events(records):
        if body.has("sessionID"):
            sessions.setdefault(body["sessionID"].name(), []).append((kind, body))
    spoken = {name: events for name, events in sessions.items() if any(kind == "part" for kind, _ in events)}
    return [_session(name, events) for name, events in spoken.items()]


def _key(part: Node) -> str:
    return part.word("id") or part.word("callID") or part.place


def _session(name: str, events: list[tuple[str, Node]]) -> Transcript:
    users = {body.word("id") for kind, body in events if kind == "message" and body.word("role") == "user"}
    latest = {_key(body): body for kind, body in events if kind == "part"}
    known = {part.word("callID") for part in latest.values()}
    whole = users or any(part.word("type") == "step-start" for part in latest.values())
    draft = Draft(name, FORMAT, fragment=not whole)
    begun: set[str] = set()
    ended: set[str] = set()
    asked: dict[str, str] = {}
    replies: dict[str, list[str]] = {}
    for kind, body in events:
        call = body.word("callID")
        if kind == "part":
            if (key := _key(body)) not in begun:
                begun.add(key)
                _begin(draft, latest[key], body.word("messageID") in users)
        elif kind in ("permission.asked", "permission.updated"):
            asked[body.word("id")] = call or body["tool"].word("callID")
        elif kind == "permission.replied":
            if call := asked.get(body.first("requestID", "permissionID").name(), ""):
                replies.setdefault(call, []).append(body.first("reply", "response").name())
        elif ".tool." in kind and call not in known:
            raise body.fault(f"is a {kind!r} event with no message part. Use `opencode export`")
        state = body["state"] if kind == "part" and body.word("type") == "tool" else Node(None)
        status = state.word("status")
        if status in ("completed", "error") and _key(body) not in ended:
            ended.add(_key(body))
            _decide(draft, call, replies.pop(call, []) or _implied(state.word("error")))
            draft.time = state["time"]["end"].time()
            draft.answer(call, state.first("output", "error").value, status == "error")
    for call, said in replies.items():
        _decide(draft, call, said)
    return draft.done()


def _begin(draft: Draft, part: Node, by_user: bool) -> None:
    kind, message = part.word("type"), part.word("messageID")
    draft.time = (part["state"] if kind == "tool" else part)["time"]["start"].time()
    if kind == "step-start":
        draft.pause()
    if not by_user and kind in ("step-start", "text", "tool"):
        draft.respond(message)
    if kind == "text":
        role = Role.HARNESS if part.get("synthetic") else Role.PRINCIPAL if by_user else Role.INFERENCER
        draft.say(role, part.word("text"))
    elif kind == "tool":
        draft.call(part["callID"].name(), part["tool"].name(), part["state"]["input"].value)


def _implied(error: str) -> list[str]:
    """An export keeps no replies, only the error that the inferencer was sent."""
    if error.removeprefix("Error: ").startswith("The user rejected permission"):
        return ["reject"]
    return ["rule"] if error.removeprefix("Error: ").startswith("The user has specified a rule") else []


def _decide(draft: Draft, call: str, replies: list[str]) -> None:
    """One call can raise several questions, and runs only if each is granted."""
    if replies:
        granted = set(replies) <= {"once", "always"}
        draft.items.append(
            Permission(call, "grant" if granted else "deny" if "rule" in replies else "refuse", draft.turn)
        )
