"""Perception: the boundary at which a row becomes raw data and an event. It is not an operator, and keeps every row.

A row that cannot be evaluated goes to a subject of its own, so that it moves no clock, and so that the same row is
new again once its entity is registered or its time has come.

A row is known by a digest of what arrived, credentials included, so which rows are the same never depends on what is
recognised as a credential. That digest is in the journal, and in no export.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from hashlib import sha256
from typing import Any, Final, TypeAlias

from rightful.algebra import commands, records, row_grounds
from rightful.algebra.cells import BAD_ROW, cell, columns_of, optional_text, read_fields, required_text
from rightful.algebra.intervals import read_interval
from rightful.algebra.payloads import payload_of
from rightful.algebra.purposes.model import EventType, Purpose, TimeColumn
from rightful.algebra.registry import MAX_IDENTIFIER, REFUSED, case_subject, declared
from rightful.algebra.results import Invocation, Refused
from rightful.algebra.row_times import Implausible, read_time
from rightful.core.iris import Iri
from rightful.core.redaction import redacted_text, without_url_password
from rightful.core.rows import Row
from rightful.core.spelling import loose
from rightful.core.times import show_time
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction

_ReadTime: TypeAlias = Callable[[TimeColumn], datetime]

_encode = json.JSONEncoder(sort_keys=True).encode
"""Write JSON for a digest or a key. Stores hold the results, so this form may not change."""

UNKNOWN_EVENT: Final = "unknown-event"
FOLD = "fold"
"""The key, in the receipt of a row in the hour that clocks repeat, of its pass: 0 for the first, 1 for the second."""


@dataclass(slots=True)
class Arrival:
    """A row as a purpose reads it. The perceiver fills it in, as far as the row can be read."""

    purpose: Purpose
    content: dict[str, Any]
    """What makes it the row that it is: an `EventContent`, or as much of one as could be read."""
    receipt: dict[str, Any]
    """Where and when it was found, and its payload."""
    kind: EventType | None = None
    """Its type of event."""
    candidate: str = ""
    """The identifier of the entity that it is about, which may not be registered."""
    declared_id: str | None = None
    """What it has in its type's `id` column."""
    refused: Refused | None = None
    exact_content: dict[str, Any] | None = None
    """The content as it arrived, if a password was taken from its source."""
    earlier_form: "Arrival | None" = None
    """For a refused row, what an earlier release made of it. A store that has it in that form has the row already."""
    stored_form: "Arrival | None" = None
    """For a row that lost a credential, what a run over stored rows makes of it. The same holds for this form."""
    is_stored_form: bool = False

    @property
    def may_register(self) -> bool:
        """Whether it registers its entity, if that is new."""
        if self.kind is None or self.kind.entity is None:
            return False
        return self.kind.entity.register

    def fingerprint(self, entity: str) -> bytes:
        """Digest the row, as one about this entity."""
        text = _encode([entity, self.exact_content or self.content])
        return sha256(text.encode()).digest()[:16]

    def refuse(self, reason: records.RejectionReason, message: str) -> "Arrival":
        """Return a copy that is refused."""
        return replace(self, refused=Refused(reason, message))

    def command(self, entity: str, derived_id: str) -> Command:
        """Make the command that stores this row, as an observation or as a refusal."""
        if self.refused:
            return _refusal(self, self.refused, command_id=f"{self.refused.reason}:{derived_id}")
        command_id = derived_id
        if self.declared_id is not None:
            command_id = f"{self.content['source']}:{self.declared_id}"
        subject = case_subject(self.purpose.key, entity)
        return Command(commands.OBSERVE.name, subject, content=self.content, id=command_id, receipt=self.receipt)


def has_declared_id(observation: Command) -> bool:
    """Say whether the id of a row's command is from the row's own `id` column, and not derived from what it holds."""
    return str(observation.id).startswith(f"{observation.content['source']}:")


def _refusal(arrival: Arrival, refused: Refused, *, command_id: str | None) -> Command:
    """Make the command that stores a row which cannot be evaluated."""
    # The message quotes the row, which may hold a credential or half of a surrogate pair.
    message = redacted_text(refused.message).encode(errors="backslashreplace").decode()
    return Command(
        kind=commands.REFUSE.name,
        subject=f"{REFUSED}{arrival.purpose.key}/{arrival.candidate}",
        content=arrival.content | {"reason": refused.reason},
        id=command_id,
        receipt=arrival.receipt | {"message": message},
    )


class Perceiver:
    """Reads rows for one purpose. It reads no store."""

    def __init__(self, purpose: Purpose, entity: str | None = None) -> None:
        self.purpose = purpose
        self.entity = entity
        """The entity of the rows that name none. It may be changed between rows."""
        from_rows = [event_type for event_type in purpose.events.values() if event_type.time]
        self._types_with_match = [event_type for event_type in from_rows if event_type.match]
        self._types_without_match = [event_type for event_type in from_rows if not event_type.match]

        self._loose_columns: dict[str, set[str]] = {}
        columns: set[str] = set()
        read_for_other_use: set[str] = set()
        for event_type in from_rows:
            self._loose_columns[event_type.name] = {loose(column) for column in columns_of(event_type)}
            columns.update(columns_of(event_type))
            read_for_other_use.update(columns_of(replace(event_type, source=None)))
        self.columns = sorted(columns)
        """Every column that the purpose reads."""
        self._source_columns = columns - read_for_other_use

    def perceive(self, row: Row, received: datetime, fold: int | None = None) -> Arrival:
        """Read a row, and take out the credentials that the purpose does not need.

        `fold` is the row's pass, should its time be in the hour that clocks repeat.
        """
        arrival = self._perceive(row, received, partial(read_time, row, received=received, fold=fold))
        if fold is not None:
            arrival.receipt[FOLD] = fold
        refused = arrival.refused
        if refused and fold is not None:
            arrival.earlier_form = self.perceive(row, received)
        elif isinstance(refused, Implausible):
            arrival.earlier_form = self._perceive(row, received, lambda _: refused.time)
        elif refused and row.decimal is None and "fields" not in arrival.content:
            # A number such as "9,125" was once taken to have its thousands grouped.
            with_point = self.perceive(row._replace(decimal="."), received)
            if "fields" in with_point.content:
                arrival.earlier_form = with_point
        return arrival

    def stored_form_of(self, row: Row, arrival: Arrival) -> Arrival | None:
        """Read a row again from the payload that will be stored, if that makes it another row to the purpose."""
        payload = arrival.receipt["payload"]
        if arrival.refused or payload == row.text:
            return None
        stored_row = row._replace(text=payload, values=json.loads(payload))
        received = datetime.fromisoformat(arrival.receipt["received"])
        stored_form = self.perceive(stored_row, received, arrival.receipt.get(FOLD))
        if stored_form.refused or stored_form.fingerprint("") == arrival.fingerprint(""):
            return None
        return replace(stored_form, is_stored_form=True)

    def _perceive(self, row: Row, received: datetime, time_by: _ReadTime) -> Arrival:
        arrival = Arrival(self.purpose, content={"purpose": self.purpose.key}, receipt=self._receipt(row, received))
        try:
            time = self._read_into(arrival, row, time_by, received=received)
        except Refused as refused:
            arrival.refused = refused
            # What could be read does not tell this row from others, so its whole text does.
            arrival.content["rest"] = _short_digest(row.text)
        else:
            _refuse_if_future(arrival, time=time, received=received)
        _remove_source_password(arrival)
        return arrival

    def _receipt(self, row: Row, received: datetime) -> dict[str, Any]:
        receipt: dict[str, Any] = {
            "file": row.source,
            "line": row.line,
            "payload": payload_of(row, self.columns, self._source_columns),
            "received": received.isoformat(),
        }
        if row.problem:
            receipt["unreadable"] = True
        else:
            receipt["decimal"] = row.decimal
        return receipt

    def _read_into(self, arrival: Arrival, row: Row, time_by: _ReadTime, *, received: datetime) -> datetime:
        """Fill in an arrival and return its event's time, or raise Refused.

        A refusal stores what was filled in before it, so the order of these steps may not change.
        """
        if row.problem:
            raise Refused(BAD_ROW, row.problem)
        event_type = self._event_type(row)
        arrival.kind = event_type
        arrival.candidate = self._candidate(row, event_type)
        arrival.receipt["candidate"] = arrival.candidate

        assert event_type.time, "only a type with a time comes from rows"
        time = time_by(event_type.time)
        source = event_type.name
        if event_type.source:
            source = optional_text(row, event_type, event_type.source) or source
        content = arrival.content
        content.update(event=event_type.name, time=time.isoformat(), source=source)
        content["fields"] = read_fields(row, event_type)
        content.update(read_interval(row, event_type, time=time, received=received))
        if event_type.key:
            content["key"] = _encode([event_type.name, source, required_text(row, event_type, event_type.key)])
        if event_type.id:
            arrival.declared_id = required_text(row, event_type, event_type.id)
        unread = self._unread_cells(row, event_type)
        if unread:
            content["rest"] = _short_digest(_encode(unread))
        return time

    def _event_type(self, row: Row) -> EventType:
        """Find the one type whose `match` the row meets, or else the type that has no `match`."""
        matching = [event_type for event_type in self._types_with_match if _matches(row, event_type)]
        if not matching:
            matching = self._types_without_match
        if len(matching) > 1:
            raise Refused(BAD_ROW, f"It matches both {matching[0].name} and {matching[1].name}.")
        if not matching:
            raise Refused(UNKNOWN_EVENT, f"It matches no type of event: {self._describe_matched_columns(row)}.")
        return matching[0]

    def _describe_matched_columns(self, row: Row) -> str:
        seen = set()
        for event_type in self._types_with_match:
            for column in event_type.match:
                value = optional_text(row, event_type, column)
                shown = "missing" if value is None else f"{value!r:.80}"
                seen.add(f"{column} is {shown}")
        return ", ".join(sorted(seen))

    def _candidate(self, row: Row, event_type: EventType) -> str:
        """Return the identifier of the entity that a row is about."""
        if self.entity and (event_type.entity is None or cell(row, event_type.entity.column) is None):
            return self.entity
        if event_type.entity is None:
            raise Refused(BAD_ROW, f"Events of the type {event_type.name} name no entity. Give one with --entity.")
        candidate = required_text(row, event_type, event_type.entity.column)
        if len(candidate) > MAX_IDENTIFIER:
            raise Refused(BAD_ROW, f"Its entity's name is longer than {MAX_IDENTIFIER} characters.")
        return candidate

    def _unread_cells(self, row: Row, event_type: EventType) -> dict[str, object]:
        """Return the cells that the purpose does not read. Two rows that differ only in these are still two rows."""
        read = self._loose_columns[event_type.name]
        unread = {}
        for column, value in row.values.items():
            loose_column = loose(column)
            if loose_column not in read and value not in ("", None):
                unread[loose_column] = value
        return unread


def _matches(row: Row, event_type: EventType) -> bool:
    return all(optional_text(row, event_type, column) in match.one_of for column, match in event_type.match.items())


def _short_digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]


def _refuse_if_future(arrival: Arrival, *, time: datetime, received: datetime) -> None:
    """Refuse a row whose time has not come. It keeps its content, and is the same row when it comes again."""
    assert arrival.kind and arrival.kind.time, "the row was read whole"
    if time > received + arrival.kind.time.tolerance:
        message = f"Its time, {show_time(time)}, is after its receipt, {show_time(received)}. Check the zone."
        arrival.refused = Refused("future", message)
        arrival.declared_id = None


def _remove_source_password(arrival: Arrival) -> None:
    """Take the password out of a source that is a URL. A source only tells senders apart, which the rest still does."""
    exact = arrival.content
    source = exact.get("source", "")
    shown = without_url_password(source)
    if shown == source:
        return
    arrival.exact_content = exact
    arrival.content = exact | {"source": shown}
    if "key" in exact:
        event, _, key = json.loads(exact["key"])
        arrival.content["key"] = _encode([event, shown, key])


def derived_event(
    how: str,
    purpose: Purpose,
    kind: EventType,
    entity: str,
    time: datetime,
    values: Mapping[str, Any],
    receipt: dict[str, Any],
) -> Command:
    """Make the command for an event that comes from within the store, or for its refusal.

    Args:
        how: The name of the kind of command: `compose` for a composite, and `overhear` for an observed action.
        purpose: The purpose that reads the event.
        kind: Its type of event.
        entity: The name of the entity that it is about.
        time: When it happened.
        values: What its fields are read from, just as a row's are.
        receipt: When it was received, and under `file` what it came from.
    """
    payload = json.dumps(values, sort_keys=True, default=datetime.isoformat)
    row = Row(source=receipt["file"], line=0, text=payload, values=json.loads(payload), decimal=".")
    arrival = Arrival(
        purpose,
        content={"purpose": purpose.key, "event": kind.name, "time": time.isoformat(), "source": kind.name},
        receipt=receipt | {"payload": payload, "line": 0, "candidate": entity},
        kind=kind,
        candidate=entity,
    )
    try:
        arrival.content["fields"] = read_fields(row, kind)
    except Refused as refused:
        return _refusal(arrival, refused, command_id=None)
    return Command(how, case_subject(purpose.key, entity), content=arrival.content, receipt=arrival.receipt)


def mint_arrival(
    transaction: Transaction, content: Mapping[str, Any], receipt: Mapping[str, Any]
) -> tuple[records.RawData, records.Event | None]:
    """Write the raw data of a row, and its event. A row whose time could not be read has no event."""
    time = datetime.fromisoformat(content["time"]) if "time" in content else None
    raw_data = records.RawData(
        name=content.get("event"),
        payload=receipt["payload"],
        file=receipt["file"],
        line=receipt["line"],
        time=time,
        received_at=datetime.fromisoformat(receipt["received"]),
        was_derived_from=(*[Iri(part) for part in receipt.get("parts", ())], *row_grounds.grounds_in(receipt)),
        timer=Iri(receipt["timer"]) if "timer" in receipt else None,
        observes=Iri(receipt["observes"]) if "observes" in receipt else None,
        fields=dict(sorted(content.get("fields", {}).items())),
    )
    transaction.mint(raw_data)
    if time is None:
        return raw_data, None

    event = records.Event(
        name=content["event"],
        time=time,
        start_time=datetime.fromisoformat(content["start"]) if "start" in content else None,
        end_time=datetime.fromisoformat(content["end"]) if "end" in content else None,
        source=content["source"],
        candidate=receipt["candidate"],
        was_derived_from=(raw_data.iri,),
    )
    return raw_data, transaction.mint(event)


def refuse(transaction: Transaction[commands.RefuseContent]) -> None:
    """Write a row that cannot be evaluated, with a rejection of it by `admit`."""
    content = transaction.command.content
    receipt = transaction.command.receipt
    purpose = declared(transaction, content["purpose"])
    row_grounds.require_standing(transaction)
    raw_data, event = mint_arrival(transaction, content, receipt)
    row_grounds.watch(transaction)
    used = [event.iri] if event else []
    invocation = Invocation(
        transaction, records.Admit, purpose=purpose.iri, entity=None, time=raw_data.received_at, used=used
    )
    invocation.rest_on(raw_data.iri)
    invocation.reject(Refused(content["reason"], receipt["message"]))
