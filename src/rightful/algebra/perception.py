"""`perceive`: the boundary, where a row becomes raw data and an event. It is not an operator, and it keeps every row.

A row that cannot be evaluated goes to a subject of its own, so that it moves no clock, and so that the same row is
new again once its entity is registered or its time has come.

A row is known by a digest of what arrived, credentials included, so which rows are the same never depends on what is
recognised as a credential. That digest is in the journal, and in no export.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256
from typing import Any

from rightful.algebra.payloads import payload_of
from rightful.algebra.purpose import EventType, Purpose, TimeColumn
from rightful.algebra.registry import MAX_IDENTIFIER, case_subject, declared
from rightful.algebra.results import Invocation, Refused
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.redaction import redacted_text, without_url_password
from rightful.core.rows import Row, lookup
from rightful.core.spelling import loose, read_value
from rightful.core.times import parse_time, show_time
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction

_encode = json.JSONEncoder(sort_keys=True).encode


@dataclass(frozen=True, slots=True)
class Arrival:
    """A row as a purpose reads it. `content` is what makes it the row that it is, wherever it was found."""

    purpose: Purpose
    content: dict[str, Any]
    receipt: dict[str, Any]
    kind: EventType | None = None
    candidate: str = ""
    declared_id: str | None = None
    refused: Refused | None = None
    exact_content: dict[str, Any] | None = None
    """The content as it arrived, if a password was taken from its source."""

    @property
    def may_register(self) -> bool:
        return bool(self.kind and self.kind.entity and self.kind.entity.register)

    def fingerprint(self, entity: str) -> bytes:
        return sha256(_encode([entity, self.exact_content or self.content]).encode()).digest()[:16]

    def command(self, entity: str, derived_id: str) -> Command:
        """Make the command that stores this row, as an observation or as a refusal."""
        if self.refused:
            return self.refusal(derived_id)
        return self.observation(entity, derived_id)

    def observation(self, entity: str, derived_id: str) -> Command:
        identifier = derived_id if self.declared_id is None else f"{self.content['source']}:{self.declared_id}"
        return Command("observe", case_subject(self.purpose.key, entity), self.content, identifier, self.receipt)

    def refuse(self, reason: str, message: str) -> "Arrival":
        return replace(self, refused=Refused(reason, message))

    def refusal(self, derived_id: str) -> Command:
        assert self.refused
        message = redacted_text(self.refused.message).encode(errors="backslashreplace").decode()
        return Command(
            "refuse",
            f"refused/{self.purpose.key}/{self.candidate}",
            self.content | {"reason": self.refused.reason},
            f"{self.refused.reason}:{derived_id}",
            self.receipt | {"message": message},
        )


class Perceiver:
    """Reads rows for one purpose. `entity` is the entity of the rows that name none."""

    def __init__(self, purpose: Purpose, entity: str | None = None) -> None:
        self.purpose, self.entity = purpose, entity
        self._kinds = [kind for kind in purpose.events.values() if kind.time]
        self._columns = {kind.name: _columns(kind) for kind in self._kinds}
        self._read = {name: {loose(column) for column in columns} for name, columns in self._columns.items()}
        self.columns = sorted({column for columns in self._columns.values() for column in columns})
        other_columns = {column for kind in self._kinds for column in _columns(replace(kind, source=None))}
        self._source_columns = set(self.columns) - other_columns

    def perceive(self, row: Row, received: datetime) -> Arrival:
        """Read a row, and take out the credentials that the purpose does not need."""
        return _without_source_password(self._read_row(row, received))

    def _read_row(self, row: Row, received: datetime) -> Arrival:
        content: dict[str, Any] = {"purpose": self.purpose.key}
        payload = payload_of(row, self.columns, self._source_columns)
        receipt = {"file": row.source, "line": row.line, "payload": payload, "received": received.isoformat()}
        receipt |= {"unreadable": True} if row.problem else {"decimal": row.decimal}
        kind, candidate, identifier = None, "", None
        try:
            if row.problem:
                raise Refused("bad-row", row.problem)
            kind = self._kind(row)
            candidate = receipt["candidate"] = self._candidate(row, kind)
            assert kind.time
            time = _time(row, kind.time)
            source = (kind.source and _value(row, kind, kind.source, "text", optional=True)) or kind.name
            content |= {"event": kind.name, "time": time.isoformat(), "source": source}
            content["fields"] = _fields(row, kind)
            if kind.key:
                content["key"] = _encode([kind.name, source, _value(row, kind, kind.key, "text")])
            identifier = _value(row, kind, kind.id, "text") if kind.id else None
            read = self._read[kind.name]
            if rest := {k: v for key, v in row.values.items() if (k := loose(key)) not in read and v not in ("", None)}:
                content["rest"] = sha256(_encode(rest).encode()).hexdigest()[:32]
            if time > received + kind.time.tolerance:
                message = f"Its time, {show_time(time)}, is after its receipt, {show_time(received)}. Check the zone."
                raise Refused("future", message)
        except Refused as refused:
            if refused.reason != "future":
                content["rest"] = sha256(row.text.encode()).hexdigest()[:32]
            return Arrival(self.purpose, content, receipt, kind, candidate, None, refused)
        return Arrival(self.purpose, content, receipt, kind, candidate, identifier)

    def _kind(self, row: Row) -> EventType:
        kinds = self._kinds
        matching = [
            kind
            for kind in kinds
            if kind.match and all(_value(row, kind, c, "text", True) in match.one_of for c, match in kind.match.items())
        ] or [kind for kind in kinds if not kind.match]
        if len(matching) > 1:
            raise Refused("bad-row", f"It matches both {matching[0].name} and {matching[1].name}.")
        if not matching:
            seen = {f"{c} is {_shown(_value(row, kind, c, 'text', True))}" for kind in kinds for c in kind.match}
            raise Refused("unknown-event", f"It matches no type of event: {', '.join(sorted(seen))}.")
        return matching[0]

    def _candidate(self, row: Row, kind: EventType) -> str:
        if self.entity and (kind.entity is None or _cell(row, kind.entity.column) is None):
            return self.entity
        if kind.entity is None:
            raise Refused("bad-row", f"Events of the type {kind.name} name no entity. Give one with --entity.")
        candidate: str = _value(row, kind, kind.entity.column, "text")
        if len(candidate) > MAX_IDENTIFIER:
            raise Refused("bad-row", f"Its entity's name is longer than {MAX_IDENTIFIER} characters.")
        return candidate


def _without_source_password(arrival: Arrival) -> Arrival:
    """A source only tells senders apart, which a URL does without its password."""
    exact = arrival.content
    source = exact.get("source", "")
    shown = without_url_password(source)
    if shown == source:
        return arrival
    content = exact | {"source": shown}
    if "key" in exact:
        kind, _, key = json.loads(exact["key"])
        content["key"] = _encode([kind, shown, key])
    return replace(arrival, content=content, exact_content=exact)


def _columns(kind: EventType) -> list[str]:
    named = [
        kind.time and kind.time.column,
        kind.entity and kind.entity.column,
        kind.id,
        kind.source,
        kind.key,
        *kind.match,
    ]
    return [column for column in named if column] + [field.column or name for name, field in kind.fields.items()]


def _cell(row: Row, column: str) -> Any:
    try:
        return lookup(row.values, column)
    except ValueError as error:
        raise Refused("bad-row", str(error)) from None


def _value(row: Row, kind: EventType, column: str, type: str, optional: bool = False) -> Any:
    try:
        value = read_value(_cell(row, column), type, decimal=kind.decimal or row.decimal)
    except ValueError as error:
        raise Refused("bad-row", f"{column}: {error}") from None
    if value is None and not optional:
        raise Refused("bad-row", f"It has no {column}.")
    return value


def _fields(row: Row, kind: EventType) -> dict[str, Any]:
    values = {name: _value(row, kind, f.column or name, f.type, f.optional) for name, f in kind.fields.items()}
    return {name: value for name, value in values.items() if value is not None}


def _time(row: Row, spec: TimeColumn) -> datetime:
    column, cell = spec.column, _cell(row, spec.column)
    if cell in (None, ""):
        raise Refused("bad-row", f"It has no {column}.")
    try:
        return parse_time(cell, zone=spec.zone, format=spec.format)
    except ValueError as error:
        raise Refused("bad-row", f"{column}: {error}") from None


def derived_event(
    how: str,
    purpose: Purpose,
    kind: EventType,
    entity: str,
    time: datetime,
    values: Mapping[str, Any],
    receipt: dict[str, Any],
) -> Command:
    """An event that comes from within: a composite, or an observed action. Its values are read as a row's are."""
    text = json.dumps(values, sort_keys=True, default=datetime.isoformat)
    content: dict[str, Any] = {
        "purpose": purpose.key,
        "event": kind.name,
        "time": time.isoformat(),
        "source": kind.name,
    }
    receipt = receipt | {"payload": text, "line": 0, "candidate": entity}
    try:
        content["fields"] = _fields(Row(receipt["file"], 0, text, json.loads(text), decimal="."), kind)
    except Refused as refused:
        return replace(Arrival(purpose, content, receipt, kind, entity, None, refused).refusal(""), id=None)
    return Command(how, case_subject(purpose.key, entity), content, None, receipt)


def mint_arrival(
    run: Transaction, content: Mapping[str, Any], receipt: Mapping[str, Any]
) -> tuple[Record, Record | None]:
    """The raw data of a row, and its event. What has no time is not an event."""
    time = datetime.fromisoformat(content["time"]) if "time" in content else None
    raw = run.mint_properties(
        "alg:RawData",
        {
            "core:name": content.get("event"),
            "alg:payload": receipt["payload"],
            "alg:file": receipt["file"],
            "alg:line": receipt["line"],
            "prov:wasDerivedFrom": tuple(map(Iri, receipt.get("parts", ()))),
            "alg:observes": Iri(receipt["observes"]) if "observes" in receipt else None,
            "alg:time": time,
            "alg:receivedAt": datetime.fromisoformat(receipt["received"]),
            **{f"field:{name}": value for name, value in sorted(content.get("fields", {}).items())},
        },
    )
    if time is None:
        return raw, None
    properties = {
        "core:name": content["event"],
        "alg:time": time,
        "alg:source": content["source"],
        "alg:candidate": receipt["candidate"],
        "prov:wasDerivedFrom": raw.iri,
    }
    return raw, run.mint_properties("alg:Event", properties)


def refuse(run: Transaction) -> None:
    """Keep a row that cannot be evaluated, with ι's rejection of it."""
    content, receipt = run.command.content, run.command.receipt
    purpose = declared(run, content["purpose"])
    raw, event = mint_arrival(run, content, receipt)
    call = Invocation(run, "alg:Admit", purpose.iri, None, raw["alg:receivedAt"], [event.iri] if event else [])
    call.rest_on(raw.iri)
    call.reject(Refused(content["reason"], receipt["message"]))


def _shown(value: object) -> str:
    return "missing" if value is None else f"{value!r:.80}"
