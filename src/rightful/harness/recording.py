"""A recorded run as PROV-O. By default a command carries only the size and digest of a text.

A weak password could be guessed from its digest, so credentials are taken out first.
"""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import Any, TypeAlias

from rightful.connectors.transcripts.items import Call, Item, ToolResult, Transcript, Utterance
from rightful.core.iris import Iri
from rightful.core.records import ACTIVITY, Properties
from rightful.core.redaction import redacted
from rightful.harness.exchanges import Exchange, Exchanges, declined
from rightful.ledger.command import Command, canonical, received_at
from rightful.ledger.transaction import Transaction

RUNS = "recorded-run/"
SENT = "sent-trace/"
SPANS, OPEN = "spans", "all/open-trace"
"""Groups of a sent trace's slots: its spans, and the latest of them while the recorded run lacks any."""
_REMOTE_PARENT = 0x300  # Among an OTLP span's flags: it is known whether its parent is remote, and it is.
_Content: TypeAlias = Callable[[object], dict[str, Any]]


def _digest(text: str) -> str:
    return "sha256:" + sha256(text.encode(errors="replace")).hexdigest()


def _clean(text: str) -> str:
    """JSON can hold half of a surrogate pair, which RDF cannot."""
    return text.encode(errors="replace").decode()


def _when(item: Item) -> dict[str, Any]:
    time = item.time and item.time.replace(tzinfo=item.time.tzinfo or UTC).isoformat()
    return {"turn": item.turn, "time": time}


def _content(value: object, keep_text: bool = False) -> dict[str, Any]:
    if value is None:
        return {}
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    size = len(text.encode(errors="replace"))
    return {"size": size, "digest": _digest(text), **({"text": _clean(text)} if keep_text else {})}


def withheld(value: object) -> object:
    """What stands in for a text: its size, its digest, and whether it reads as a denial. What is empty stays."""
    if not value:
        return value
    content, word = _content(value), "denied" if isinstance(value, str) and declined(value) else "text"
    return f"{word} {content['size']} {content['digest']}"


def redacted_and_withheld(value: object) -> object:
    """Take credentials out of a text, and return what stands in for the rest."""
    return withheld(redacted(value))


def _withheld_content(value: object) -> dict[str, Any]:
    if not value:
        return _content(value)
    _, size, digest = str(value).split()
    return {"size": int(size), "digest": digest}


def _exchange(exchange: Exchange, content: _Content) -> dict[str, Any]:
    call = exchange.call
    return {
        "id": _clean(exchange.id),
        "call": call and {"tool": _clean(call.tool), "hosted": call.hosted, **_when(call)},
        "arguments": content(call and call.arguments),
        "permissions": list(dict.fromkeys(each.move for each in exchange.permissions)),
        "answers": [{"failed": a.failed, **_when(a), **content(a.text)} for a in exchange.answers],
    }


def _summary(exchanges: Exchanges, content: _Content) -> dict[str, Any]:
    transcript = exchanges.transcript
    said = [each for each in transcript.items if isinstance(each, Utterance)]
    return {
        "name": _clean(transcript.name),
        "format": transcript.format,
        "fragment": transcript.fragment,
        "offered": sorted({_clean(each.name) for each in transcript.offered or ()}),
        "messages": [{"role": each.role.value, **_when(each), **content(each.text)} for each in said],
        "exchanges": [_exchange(each, content) for each in exchanges.all],
    }


def _breaks(exchanges: Exchanges) -> dict[str, Any]:
    return {
        "breaks": [{"kind": each.kind, "turn": each.turn, "position": each.position} for each in exchanges.breaks()]
    }


def recording(transcript: Transcript, now: datetime, *, keep_text: bool = False) -> Command:
    """The command that imports a run. Its subject is a digest of the run, so the run is stored once."""
    exchanges = Exchanges(replace(transcript, items=[_without_credentials(item) for item in transcript.items]))
    summary = _summary(exchanges, _content)
    content = (_summary(exchanges, partial(_content, keep_text=True)) if keep_text else summary) | _breaks(exchanges)
    return Command("harness-import", _subject(summary), content, None, received_at(now))


def exact_subject(transcript: Transcript) -> str:
    """Give the subject that a run has if it was imported before its credentials were recognised."""
    return _subject(_summary(Exchanges(transcript), _content))


def _subject(summary: Mapping[str, Any]) -> str:
    return RUNS + _digest(canonical(summary))


def _without_credentials(item: Item) -> Item:
    if isinstance(item, Utterance | ToolResult):
        return replace(item, text=redacted(item.text))
    if isinstance(item, Call):
        return replace(item, arguments=redacted(item.arguments))
    return item


def sent_span(sender: str, span: Mapping[str, Any], now: datetime) -> Command:
    """The command that keeps a span's outline. A sender's name holds no slash, so each has traces of its own."""
    subject = f"{SENT}{sender}/{span['traceId']}"
    return Command("harness-span", subject, {"span": span}, span["spanId"], received_at(now))


def sent_run(subject: str, transcript: Transcript, spans: int, now: datetime) -> Command:
    """The command that records the run which so many outlines make. Its texts are `withheld`."""
    exchanges = Exchanges(transcript)
    summary = _summary(exchanges, _withheld_content)
    content = summary | _breaks(exchanges) | {"spans": spans, "digest": _digest(canonical(summary))}
    return Command("harness-trace", subject, content, None, received_at(now))


def missing_parents(slots: Collection[str]) -> dict[str, bool]:
    """The parents that are not among a trace's `SPANS`, and whether each is to come. Another process's may not."""
    links = [slot.split(" ") for slot in slots]
    known, local = {id for id, _, _ in links}, {parent for _, parent, where in links if where == "local"}
    return {parent: parent in local for _, parent, _ in links if parent and parent not in known}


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


def _record_exchange(run: Transaction, within: Iri, position: int, exchange: dict[str, Any]) -> Iri | None:
    """The call's activity, if the log has the call."""
    call, activity, arguments = exchange["call"], None, None
    place: Properties = {"har:inRun": within, "har:callId": exchange["id"]}
    if exchange["arguments"]:
        arguments = run.mint_properties(
            "har:RecordedArguments", {**_part_of(within), **_text(exchange["arguments"])}
        ).iri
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
        activity = run.mint_properties("har:RecordedCall", properties, ACTIVITY).iri
    for answer in exchange["answers"]:
        origin: Properties = {"prov:wasGeneratedBy": activity, "prov:wasDerivedFrom": arguments}
        outcome: Properties = {"har:turn": answer["turn"], "har:failed": answer["failed"]}
        run.mint_properties("har:RecordedResult", {**place, **outcome, **_text(answer), **origin})
    return activity


def record_run(run: Transaction) -> None:
    if not run.get_record("run"):
        _record(run, {"har:digest": run.subject.name.removeprefix(RUNS)})


def _sender(run: Transaction) -> str:
    return run.subject.name.removeprefix(SENT).rpartition("/")[0]


def record_span(run: Transaction) -> None:
    span = run.command.content["span"]
    record = run.mint_properties(
        "har:ReceivedSpan", {"core:name": f"{span['traceId']}/{span['spanId']}", "core:by": _sender(run)}
    )
    where = "remote" if span["flags"] & _REMOTE_PARENT == _REMOTE_PARENT else "local"
    run.set_state(f"{span['spanId']} {span['parentSpanId']} {where}", record.iri, SPANS)
    run.set_state("last", record.iri, OPEN)


def record_trace(run: Transaction) -> None:
    """If a span came meanwhile, the run is left to whoever brought it."""
    content = run.command.content
    if run.state(group=OPEN) and len(run.state(group=SPANS)) == content["spans"]:
        _record(
            run, {"har:digest": content["digest"], "core:by": _sender(run), "har:supersedes": run.state().get("run")}
        )
        run.set_state("last", None, OPEN)


def _record(run: Transaction, origin: Properties) -> None:
    content = run.command.content
    properties: Properties = {
        "core:name": content["name"],
        "har:format": content["format"],
        **origin,
        "har:fragment": content["fragment"],
        "har:offered": tuple(content["offered"]),
    }
    within = run.mint_properties("har:RecordedRun", properties, ACTIVITY).iri
    run.set_state("run", within)
    for position, said in enumerate(content["messages"], 1):
        place: Properties = {**_part_of(within), "har:position": position, "har:turn": said["turn"]}
        run.mint_properties("har:RecordedMessage", {**place, "har:role": said["role"], **_text(said)})
    calls = [_record_exchange(run, within, n, each) for n, each in enumerate(content["exchanges"], 1)]
    for found in content["breaks"]:
        properties = {
            **_part_of(within),
            "har:breakKind": found["kind"],
            "har:turn": found["turn"],
            "har:callId": content["exchanges"][found["position"] - 1]["id"],
            "har:inCall": calls[found["position"] - 1],
        }
        run.mint_properties("har:ProtocolBreak", properties)
