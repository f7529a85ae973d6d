"""Conversations on the write path. A step reads the tools, the scopes and the open calls, and never the log."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rightful.connectors.roles import Role
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import ACTIVITY, Properties, Record
from rightful.harness import actions as act
from rightful.harness.configurations import DEFAULTS, Configuration
from rightful.harness.conversation import Entry, State, step
from rightful.harness.protocol import END
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

CONVERSATION = "conversation/"
MOVES = {
    "proposed": "har:CallProposed",
    "asked": "har:CallAsked",
    "permitted": "har:CallPermitted",
    "refused": "har:CallRefused",
    "running": "har:CallRunning",
    "finished": "har:CallFinished",
    END: "har:CallAnswered",
}
"""A move's class is the state in which it leaves its call, so that one commit alone shows whether it is in order."""
_STATES = {kind: state for state, kind in MOVES.items()}
_TOOLS, _SCOPES, _CALLS, _ANSWERED = "tools", "scopes", "calls", "answered/"


def entry_of(record: Record) -> Entry:
    return Entry(
        Role(record["har:sender"]),
        record["har:text"],
        record["har:cost"],
        frozenset({record["har:kind"], *record.all("har:tag")}),
        number=record["har:number"],
        turn=record["har:turn"],
        kind=record["har:kind"],
        to=Role(record["har:receiver"]),
        call=record.get("har:callId"),
        tool=record.get("har:toolName"),
        state=_STATES.get(record.type),
        background=bool(record.get("har:background")),
        failed=bool(record.get("har:failed")),
    )


def _back(view: View, iri: Iri | None, link: str) -> Iterator[Record]:
    while iri:
        yield (record := view.record(iri))
        iri = record.get(link)


def _entries(newest_first: Iterable[Record]) -> tuple[Entry, ...]:
    return tuple(map(entry_of, newest_first))[::-1]


def load(view: View, subject: str, ids: Iterable[str] = ()) -> State:
    """The state less its messages. Of the answered calls, it knows only those among `ids`."""
    slots = view.state(subject)
    if not slots:
        return State()
    head, last = view.record(slots["conversation"]), view.record(slots["step"])
    scopes = {
        Role(sight["har:actor"]): Configuration(frozenset(sight.all("har:sees")), frozenset(sight.all("har:hides")))
        for sight in view.records(view.state(subject, _SCOPES).values())
    }
    calls = (_entries(_back(view, iri, "prov:wasDerivedFrom")) for iri in view.state(subject, _CALLS).values())
    return State(
        window=head["har:window"],
        tools={tool: view.record(iri)["har:mode"] for tool, iri in sorted(view.state(subject, _TOOLS).items())},
        scopes=DEFAULTS | scopes,
        budget=last["har:budget"],
        fixed=head["har:fixed"],
        length=view.record(slots["message"])["har:number"] if "message" in slots else 0,
        turn=last["har:turn"],
        phase=last["har:phase"],
        calls={str(moves[0].call): moves for moves in sorted(calls, key=lambda moves: moves[0].number)},
        answered=frozenset(id for id in ids if view.state(subject, _ANSWERED + id)),
    )


def with_messages(view: View, subject: str, latest: Iri | None) -> State:
    """The state with its messages up to `latest`. Nothing before the last compaction is read, but the fixed parts."""
    fixed, history = _entries(_back(view, view.state(subject).get("fixed"), "har:follows")), []
    for record in _back(view, latest, "har:follows"):
        if record["har:number"] > len(fixed):
            history.append(record)
        if record["har:kind"] == "summary":
            break
    system, instructions = (tuple(each for each in fixed if each.kind == kind) for kind in ("system", "instruction"))
    return replace(load(view, subject), system=system, instructions=instructions, history=_entries(history))


def full_log(view: View, subject: str) -> list[Entry]:
    return list(_entries(_back(view, view.state(subject).get("message"), "har:follows")))


def take_step(run: Transaction) -> None:
    try:
        _take(run, act.read_action(run.command.content))
    except BadInput as error:
        raise BadInput(error.code, f"{run.command.receipt['place']}: {error}", **error.fields) from None


def _take(run: Transaction, action: act.Action) -> None:
    named = [action.call] if isinstance(action, act.Gate | act.Inject) and action.call else []
    named += [call.id for call in action.calls] if isinstance(action, act.Inject) else []
    before = load(run.view, run.subject.name, named)
    outcome = step(before, action)
    after = outcome.state
    if isinstance(action, act.Open):
        opened = {"core:name": run.subject.name.removeprefix(CONVERSATION), "har:window": after.window}
        run.set_state("conversation", run.mint_properties("har:Conversation", {**opened, "har:fixed": after.fixed}).iri)
    head = {"har:conversation": run.state()["conversation"]}
    properties: Properties = {
        **head,
        "har:number": run.sequence,
        "har:action": run.command.content["action"],
        "har:actor": action.role.value if isinstance(action, act.Extract | act.Inject) else None,
        "har:turn": after.turn,
        "har:phase": after.phase,
        "har:budget": after.budget,
        "prov:used": run.state().get("message") if isinstance(action, act.Extract | act.Compact) else None,
        "prov:endedAtTime": run.received,
    }
    made = {**head, "prov:wasGeneratedBy": run.mint_properties("har:HarnessStep", properties, ACTIVITY).iri}
    run.set_state("step", made["prov:wasGeneratedBy"])
    for tool in sorted({*before.tools, *after.tools}):
        if (mode := after.tools.get(tool)) != before.tools.get(tool):
            rule = run.mint_properties("har:ToolRule", {**made, "har:toolName": tool, "har:mode": mode or "revoked"})
            run.set_state(tool, rule.iri if mode else None, _TOOLS)
    if isinstance(action, act.Rescope):
        scope = after.scopes[action.role]
        sight = {"har:sees": tuple(sorted(scope.sees)), "har:hides": tuple(sorted(scope.hides))}
        minted = run.mint_properties("har:Sight", {**made, "har:actor": action.role.value, **sight})
        run.set_state(action.role.value, minted.iri, _SCOPES)
    for entry in outcome.entries:
        _append(run, entry, made)


def _append(run: Transaction, entry: Entry, made: Properties) -> None:
    gated = entry.kind in ("allow", "ask", "deny", "grant")
    properties: Properties = {
        **made,
        "har:number": entry.number,
        "har:turn": entry.turn,
        "har:kind": entry.kind,
        "har:sender": entry.role.value,
        "har:receiver": entry.to.value,
        "har:text": entry.text,
        "har:cost": entry.cost,
        "har:tag": tuple(sorted(entry.tags - {entry.kind})),
        "har:follows": run.state().get("message"),
        "har:callId": entry.call,
        "har:toolName": entry.tool,
        "har:background": entry.background or None,
        "har:failed": entry.failed or None,
        "har:rule": run.state(group=_TOOLS).get(str(entry.tool)) if gated else None,
        "prov:wasDerivedFrom": run.state(group=_CALLS).get(entry.call) if entry.call else None,
    }
    iri = run.mint_properties(MOVES[entry.state] if entry.state else "har:Remark", properties).iri
    run.set_state("message", iri)
    if entry.kind in ("system", "instruction"):
        run.set_state("fixed", iri)
    if entry.call:
        run.set_state(entry.call, None if entry.state == END else iri, _CALLS)
        if entry.state == END:
            run.set_state("answer", iri, _ANSWERED + entry.call)
