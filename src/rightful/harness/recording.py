"""A recorded run as PROV-O. Logs hold secrets, so by default a command carries only the size and digest of a text."""

import json
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from rightful.core.records import ACTIVITY, Iri, Properties
from rightful.harness.exchanges import Exchange, Exchanges
from rightful.harness.transcripts import Item, Said, Transcript
from rightful.ledger.command import Command, canonical
from rightful.ledger.run import Handlers, Run

RUNS = "recorded-run/"


def _digest(text: str) -> str:
    return "sha256:" + sha256(text.encode(errors="replace")).hexdigest()


def _clean(text: str) -> str:
    """JSON can hold half of a surrogate pair, which RDF cannot."""
    return text.encode(errors="replace").decode()


def _when(item: Item) -> dict[str, Any]:
    time = item.time and item.time.replace(tzinfo=item.time.tzinfo or UTC).isoformat()
    return {"turn": item.turn, "time": time}


def _content(value: object, keep_text: bool) -> dict[str, Any]:
    if value is None:
        return {}
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    size = len(text.encode(errors="replace"))
    return {"size": size, "digest": _digest(text), **({"text": _clean(text)} if keep_text else {})}


def _exchange(exchange: Exchange, keep_text: bool) -> dict[str, Any]:
    call = exchange.call
    return {
        "id": _clean(exchange.id),
        "call": call and {"tool": _clean(call.tool), "hosted": call.hosted, **_when(call)},
        "arguments": _content(call and call.arguments, keep_text),
        "permissions": list(dict.fromkeys(each.move for each in exchange.permissions)),
        "answers": [{"failed": a.failed, **_when(a), **_content(a.text, keep_text)} for a in exchange.answers],
    }


def _summary(exchanges: Exchanges, keep_text: bool) -> dict[str, Any]:
    transcript = exchanges.transcript
    said = [each for each in transcript.items if isinstance(each, Said)]
    return {
        "name": _clean(transcript.name),
        "format": transcript.format,
        "fragment": transcript.fragment,
        "offered": sorted({_clean(each.name) for each in transcript.offered or ()}),
        "messages": [{"role": each.role.value, **_when(each), **_content(each.text, keep_text)} for each in said],
        "exchanges": [_exchange(each, keep_text) for each in exchanges.all],
    }


def recording(transcript: Transcript, now: datetime, *, keep_text: bool = False) -> Command:
    """The command that imports a run. Its subject is a digest of the run, so the run is stored once."""
    exchanges = Exchanges(transcript)
    summary = _summary(exchanges, False)
    content = {
        **(_summary(exchanges, True) if keep_text else summary),
        "breaks": [{"kind": each.kind, "turn": each.turn, "position": each.position} for each in exchanges.breaks()],
    }
    return Command("harness-import", RUNS + _digest(canonical(summary)), content, None, {"received": now.isoformat()})


def _time(part: dict[str, Any]) -> datetime | None:
    return datetime.fromisoformat(part["time"]) if part.get("time") else None


def _text(part: dict[str, Any]) -> Properties:
    return {
        "har:size": part.get("size"),
        "har:digest": part.get("digest"),
        "prov:value": part.get("text"),
        "prov:generatedAtTime": _time(part),
    }


def _part_of(within: Iri) -> Properties:
    """The second link keeps the run connected for tools that know only PROV-O."""
    return {"har:inRun": within, "prov:wasGeneratedBy": within}


def _record_exchange(run: Run, within: Iri, position: int, exchange: dict[str, Any]) -> Iri | None:
    """The call's activity, if the log has the call."""
    call, activity, arguments = exchange["call"], None, None
    place: Properties = {"har:inRun": within, "har:callId": exchange["id"]}
    if exchange["arguments"]:
        arguments = run.mint("har:RecordedArguments", {**_part_of(within), **_text(exchange["arguments"])}).iri
    if call:
        properties: Properties = {
            **place,
            "core:name": call["tool"],
            "har:position": position,
            "har:turn": call["turn"],
            "har:hosted": call["hosted"],
            "har:permission": tuple(exchange["permissions"]),
            "prov:used": arguments,
            "prov:startedAtTime": _time(call),
        }
        activity = run.mint("har:RecordedCall", properties, ACTIVITY).iri
    for answer in exchange["answers"]:
        origin: Properties = {"prov:wasGeneratedBy": activity, "prov:wasDerivedFrom": arguments}
        outcome: Properties = {"har:turn": answer["turn"], "har:failed": answer["failed"]}
        run.mint("har:RecordedResult", {**place, **outcome, **_text(answer), **origin})
    return activity


def record_run(run: Run) -> None:
    if run.held("run"):
        return
    content = run.command.content
    properties: Properties = {
        "core:name": content["name"],
        "har:format": content["format"],
        "har:digest": run.subject.name.removeprefix(RUNS),
        "har:fragment": content["fragment"],
        "har:offered": tuple(content["offered"]),
    }
    within = run.mint("har:RecordedRun", properties, ACTIVITY).iri
    run.keep("run", within)
    for position, said in enumerate(content["messages"], 1):
        place: Properties = {**_part_of(within), "har:position": position, "har:turn": said["turn"]}
        run.mint("har:RecordedMessage", {**place, "har:role": said["role"], **_text(said)})
    calls = [_record_exchange(run, within, n, each) for n, each in enumerate(content["exchanges"], 1)]
    for found in content["breaks"]:
        properties = {
            **_part_of(within),
            "har:breakKind": found["kind"],
            "har:turn": found["turn"],
            "har:callId": content["exchanges"][found["position"] - 1]["id"],
            "har:inCall": calls[found["position"] - 1],
        }
        run.mint("har:ProtocolBreak", properties)


HANDLERS: Handlers = {"harness-import": record_run}
