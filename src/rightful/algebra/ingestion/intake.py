"""From perceived rows to commands, and from those to the journal.

Addressing a row settles its entity and its id, and must be done in the order of the input. After that, any process can
commit it. No row is dropped: one that has no registered entity, or whose id is another row's, is stored as a refusal.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from rightful.algebra import commands, registry
from rightful.algebra.entity_iris import UNREGISTERED, EntityFinder, Found, Uncommitted, linked_iri
from rightful.algebra.ingestion.lookalikes import Lookalikes, NewNames
from rightful.algebra.ingestion.placeholders import is_placeholder
from rightful.algebra.ingestion.rematching import WRITTEN, EarlierCases
from rightful.algebra.ingestion.waiting import WaitingRow, keys_in_use, refusal_subjects, waiting_rows
from rightful.algebra.merges import sent_to_survivor
from rightful.algebra.perception import Arrival
from rightful.algebra.results import Refused
from rightful.algebra.retracted_rows import RetractedRows
from rightful.algebra.row_grounds import with_grounds
from rightful.algebra.row_identity import entity_of
from rightful.core.errors import suggest
from rightful.graph.sparql import row_queries
from rightful.ledger.command import Command
from rightful.ledger.refusals import ShapeRefusal
from rightful.ledger.view import View
from rightful.ledger.writer import NoLongerHolds, Receipt, Writer, command_key

_MAX_HINTS = 50
_WAITING_ROWS_PER_BATCH = 500

DeriveId: TypeAlias = Callable[[Arrival, str], str]
"""Gives the id of a row, from the row and the name of its entity."""


class Addressed(NamedTuple):
    """A row whose entity and id are settled, so that any process can commit it."""

    entity: str
    command: Command
    registers: bool
    """Whether the store lacks its entity. Each such row registers it, since shapes may refuse an earlier attempt."""
    on_conflict: Command | None
    """Its refusal, should its own id prove to be another row's. The message still lacks that row."""
    link: Command | None = None
    """What links its entity to one of the user's IRIs, if the store lacks that link."""


class _Lookups:
    """What the rows of one batch read of the store, and what they add to it."""

    def __init__(self, view: View, *, registered: NewNames, links: Uncommitted) -> None:
        self.view = view
        self.registered = registered
        self.links = links
        self.earlier_cases = EarlierCases(view)
        self.lookalikes = Lookalikes(view, registered)
        self._finders: dict[str, EntityFinder] = {}
        self.registered_as = cache(partial(registry.registered_as, view))
        """Return the entity for which an identifier was registered. A batch's rows are mostly about a few."""
        self.is_merged = cache(partial(_is_merged, view))

    def find(self, arrival: Arrival) -> Found:
        """Find the entity of a row whose purpose has `entity-iri`, or raise Refused."""
        purpose = arrival.purpose
        if purpose.key not in self._finders:
            finder = EntityFinder(self.view, purpose, uncommitted=self.links, registered=self.registered)
            self._finders[purpose.key] = finder
        return self._finders[purpose.key].find(arrival.candidate)


class Intake:
    """Addresses rows that have been perceived. It reads the store, and writes nothing."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._hints: dict[str, str] = {}
        self._links = Uncommitted()

    def address(
        self, batch: Sequence[Arrival], derive_id: DeriveId, registered: NewNames | None = None
    ) -> list[Addressed]:
        """Find the entity of each row, and make its command.

        Args:
            batch: The rows, in the order of the input.
            derive_id: Is called for each row, in order, and again for one that has another form.
            registered: The entities that rows have registered, to which this adds. Give it if the next batch may be
                addressed before this one is committed.
        """
        if registered is None:
            self._links = Uncommitted()
            with closing(NewNames()) as registered_by_batch:
                return self.address(batch, derive_id, registered_by_batch)
        lookups = _Lookups(self._writer.view(), registered=registered, links=self._links)
        rows = []
        for arrival in batch:
            row = self._address(arrival, lookups, derive_id)
            if arrival.stored_form:
                as_stored = self._address(arrival.stored_form, lookups, derive_id)
                if self._stored_content(as_stored.command) == as_stored.command.content_text():
                    row = as_stored
            rows.append(row)
        return rows

    def _address(self, arrival: Arrival, lookups: _Lookups, derive_id: DeriveId) -> Addressed:
        if arrival.purpose.entity_iri and arrival.candidate:
            row = self._address_by_iri(arrival, lookups, derive_id)
        else:
            row = self._address_by_name(arrival, lookups, derive_id)
        if lookups.is_merged(row.entity):
            return _through_merges(row, lookups.view)
        return row

    def _address_by_name(self, arrival: Arrival, lookups: _Lookups, derive_id: DeriveId) -> Addressed:
        name = arrival.candidate
        registers = False
        entity = lookups.registered_as(name) if name else None
        if entity:
            name = entity.name
        elif not arrival.refused:
            if name in lookups.registered:
                registers = True
            elif not arrival.may_register:
                arrival = arrival.refuse(UNREGISTERED, self._describe_unregistered(name, lookups.registered))
            elif problem := _problem_with_name(arrival, name, lookups):
                arrival = arrival.refuse(UNREGISTERED, problem)
            else:
                registers = True
                lookups.registered.add(name)
        row = self._address_row(arrival, name, derived_id=derive_id(arrival, name), registers=registers)
        if arrival.earlier_form is None:
            return row

        earlier = arrival.earlier_form
        derived_id = derive_id(earlier, name)
        # Whatever it was refused for then, a summary should give today's cause.
        message = row.command.receipt["message"]
        forms = [earlier, earlier.refuse(UNREGISTERED, message)]
        if earlier.refused:
            forms = [earlier.refuse(earlier.refused.reason, message)]
        for form in forms:
            command = self._command(form, name, derived_id)
            if self._stored_content(command) == command.content_text():
                return Addressed(entity=name, command=command, registers=False, on_conflict=None)
        return row

    def _address_by_iri(self, arrival: Arrival, lookups: _Lookups, derive_id: DeriveId) -> Addressed:
        assert arrival.purpose.entity_iri
        value = arrival.candidate
        found: Found | Refused
        try:
            found = lookups.find(arrival)
        except Refused as refused:
            found = refused
        name = found.name if isinstance(found, Found) else value
        # The entity that a value matches can change with the loads, and the row's id must not.
        by_match = bool(arrival.purpose.entity_iri.match)
        derived_id = derive_id(arrival, value if by_match else name)
        arrival = replace(arrival, candidate=name, receipt=arrival.receipt | {"candidate": name, WRITTEN: value})
        if arrival.refused:
            return self._address_row(arrival, name, derived_id=derived_id, registers=False)
        if by_match and (duplicate := lookups.earlier_cases.duplicate_of(arrival.command(name, derived_id), value)):
            return Addressed(entity=name, command=duplicate, registers=False, on_conflict=None)

        if isinstance(found, Refused):
            arrival = replace(arrival, refused=found)
        elif not (found.is_registered or found.is_loaded or arrival.may_register):
            message = f"The entity <{found.iri}> is in no load, and is not registered. Load it, or use --entity."
            arrival = arrival.refuse(UNREGISTERED, message)
        elif not (found.is_registered or found.is_loaded) and (problem := _problem_with_name(arrival, name, lookups)):
            arrival = arrival.refuse(UNREGISTERED, problem)
        else:
            return self._address_found(arrival, found, lookups, derived_id=derived_id)
        return self._address_row(arrival, name, derived_id=derived_id, registers=False)

    def _address_found(self, arrival: Arrival, found: Found, lookups: _Lookups, *, derived_id: str) -> Addressed:
        """Address a row to its entity, which it registers and links if need be."""
        arrival = replace(arrival, receipt=with_grounds(arrival.receipt, found.matched_in))
        stored = lookups.registered_as(found.name)
        row = self._address_row(arrival, found.name, derived_id=derived_id, registers=stored is None)
        if stored and found.is_linked and linked_iri(lookups.view, stored):
            return row
        if not found.is_registered:
            lookups.registered.add(found.name)
        lookups.links.add(found)
        return row._replace(link=registry.linking(found.name, found.iri))

    def _address_row(self, arrival: Arrival, entity: str, *, derived_id: str, registers: bool) -> Addressed:
        command = self._command(arrival, entity, derived_id)
        on_conflict = None
        if arrival.declared_id is not None:
            message = f"Its id, {arrival.declared_id!r}, is that of a different row"
            on_conflict = self._command(arrival.refuse("conflicting-id", message), entity, derived_id)
        return Addressed(entity=entity, command=command, registers=registers, on_conflict=on_conflict)

    def _command(self, arrival: Arrival, entity: str, derived_id: str) -> Command:
        """Make the command that stores a row."""
        command = arrival.command(entity, derived_id)
        if arrival.exact_content is None:
            return command

        # An earlier release may have stored this row with its source's password. The store then knows the row only in
        # that form, so that form is submitted: it is a duplicate, and writes nothing.
        exact = replace(arrival, content=arrival.exact_content).command(entity, derived_id)
        if self._stored_content(exact) in (None, command.content_text()):
            return command
        return exact

    def _stored_content(self, command: Command) -> str | None:
        """Return the content of the entry that has a command's id, if there is one."""
        key = command_key(self._writer.view(), command)
        earlier = self._writer.journal.entry_by_command(key) if key else None
        return earlier.body.content if earlier else None

    def _describe_unregistered(self, name: str, registered: NewNames) -> str:
        # Comparing a name with every registered one is slow, so only an ingestion's first few names get a hint.
        if name not in self._hints and len(self._hints) < _MAX_HINTS:
            stored = registry.identifiers(self._writer.journal)
            self._hints[name] = suggest(name, {*stored, *registered})
        hint = self._hints.get(name, "")
        return f"The entity {name!r} is not registered.{hint} To register it, list it under `entities` or use --entity."


def _is_merged(view: View, name: str) -> bool:
    entity = registry.registered_as(view, name)
    return entity is not None and bool(registry.merges_from(view, entity))


def _through_merges(row: Addressed, view: View) -> Addressed:
    command = sent_to_survivor(view, row.command)
    if command is row.command:
        return row
    return row._replace(entity=entity_of(command), command=command)


def _problem_with_name(arrival: Arrival, name: str, lookups: _Lookups) -> str | None:
    """Say why a row may not register a new name, if that is a placeholder or looks like a known one."""
    assert arrival.kind and arrival.kind.entity, "the row may register its entity"
    written = arrival.receipt.get(WRITTEN, name)
    if is_placeholder(written):
        return (
            f"The entity {written!r} is not registered, since it is an error value or a placeholder. Fill in the cell."
            f" If it is a real name, write `{json.dumps(written, ensure_ascii=False)}: {{}}` under the purpose's"
            " `entities`. Then run again."
        )
    if arrival.kind.entity.exact:
        return None
    known = lookups.lookalikes.known_like(name)
    if known is None:
        return None
    # JSON's text is also YAML's.
    new_text = json.dumps(name, ensure_ascii=not name.isprintable())
    known_text = json.dumps(known, ensure_ascii=not known.isprintable())
    return (
        f"The entity {name!r} is not registered, since it differs from a name of {known!r} only by case, width or"
        f" punctuation. Under the purpose's `entities`, write `{known_text}: {{identifiers: [{new_text}]}}` if they are"
        f" one thing, or `{new_text}: {{}}` if they are two. Then run again."
    )


def commit(writer: Writer, rows: Sequence[Addressed]) -> list[Receipt]:
    """Write rows, and the entities that they register. Return one receipt for each row.

    They are one batch, unless a row registers an entity for which earlier rows wait. Those are then evaluated just
    before it, and their receipts are among its `followed_by`.
    """
    receipts: list[Receipt] = []
    waited: list[Receipt] = []
    start = 0
    for end in [*_rows_that_end_a_wait(writer.view(), rows), len(rows)]:
        part = _commit_batch(writer, rows[start:end])
        if waited:
            part[0] = replace(part[0], followed_by=[*waited, *part[0].followed_by])
        receipts += part
        if end < len(rows):
            waited = _register_for(writer, rows[end])
        start = end
    return receipts


def _rows_that_end_a_wait(view: View, rows: Sequence[Addressed]) -> Iterator[int]:
    """Yield the position of each row that registers an entity about which rows have been refused."""
    if not any(row.registers for row in rows):
        return
    assert view.journal
    keys = registry.purpose_keys(view.journal)
    turned_away: set[str] = set()
    seen: set[str] = set()
    for position, row in enumerate(rows):
        if row.command.content.get("reason") == UNREGISTERED:
            turned_away.add(row.entity)
        elif row.registers and row.entity not in seen:
            seen.add(row.entity)
            is_awaited = row.entity in turned_away or refusal_subjects(view, keys=keys, names=[row.entity])
            if is_awaited and registry.resolve(view, row.entity) is None:
                yield position


def _register_for(writer: Writer, row: Addressed) -> list[Receipt]:
    """Write a row's entity, and evaluate the rows that waited for it."""
    setting_up: list[Command] = [registry.registration(row.entity)]
    if row.link:
        setting_up.append(row.link)
    waited: list[Receipt] = []
    now = datetime.fromisoformat(row.command.receipt["received"])
    # If loaded shapes refuse the entity, they will again when the row itself is committed, which records why.
    with suppress(ShapeRefusal):
        register(writer, setting_up, now=now, running=row.command.content["purpose"], on_waited=waited.append)
    return waited


def register(
    writer: Writer,
    batch: Sequence[Command],
    *,
    now: datetime,
    on_waited: Callable[[Receipt], None],
    running: str | None = None,
) -> None:
    """Write commands that register entities and, in the same commit, evaluate the rows that waited for those.

    Args:
        writer: The store's writer.
        batch: The commands. Some may be about other things.
        now: When the rows that waited count as received.
        on_waited: Is given the receipt of each of those.
        running: The version of a purpose that is being run or declared, if any.
    """
    view = writer.view()
    subjects = [command.subject for command in batch if command.subject.startswith(registry.IDENTITIES)]
    names = [subject.removeprefix(registry.IDENTITIES) for subject in subjects]
    new_names = [name for name in names if registry.resolve(view, name) is None]
    refused = refusal_subjects(view, keys=keys_in_use(view, running), names=new_names) if new_names else []
    if not refused:
        writer.submit(batch)
        return
    # No later row of these entities can come between, and a crash leaves none of the rows waiting for ever.
    with writer.journal.writing():
        writer.submit(batch)
        waiting = waiting_rows(writer.view(), refused, now=now)
        while part := list(islice(waiting, _WAITING_ROWS_PER_BATCH)):
            for receipt in _commit_batch(writer, _address_again(writer, part)):
                if receipt.status == "committed":
                    on_waited(receipt)


def _address_again(writer: Writer, rows: Sequence[WaitingRow]) -> list[Addressed]:
    in_order = iter(rows)
    return Intake(writer).address([row.arrival for row in rows], lambda _, entity: next(in_order).derived_id(entity))


def _commit_batch(writer: Writer, rows: Sequence[Addressed]) -> list[Receipt]:
    while True:
        retracted = RetractedRows(writer.view())
        with suppress(NoLongerHolds), writer.provided(retracted.are_all):
            return _submit(writer, rows, retracted)


def _submit(writer: Writer, rows: Sequence[Addressed], retracted: RetractedRows) -> list[Receipt]:
    # A command holds a dict and so has no hash. The writer hands back the very object that it was given.
    refusals = {id(row.command): row.on_conflict for row in rows}

    def refusal_for(conflict: Receipt) -> Command:
        refusal = refusals[id(conflict.command)]
        assert refusal, "a derived id covers the row's content, so only a declared id can conflict"
        message = f"{refusal.receipt['message']}: {str(conflict.run)[:10]}."
        return replace(refusal, receipt={**refusal.receipt, "message": message})

    with row_queries.batch():
        receipts = writer.submit(retracted.refuse_among(_with_registrations(rows)), refusal_for)
    about_entities = (commands.REGISTER.name, commands.LINK.name)
    return [receipt for receipt in receipts if receipt.command.kind not in about_entities]


def _with_registrations(rows: Sequence[Addressed]) -> list[Command]:
    """List the rows' commands, after those that register their new entities."""
    registrations: list[Command] = []
    in_order: list[Command] = []
    registered: set[str] = set()
    linked: set[str] = set()
    for row in rows:
        if row.registers and row.entity not in registered:
            registered.add(row.entity)
            registrations.append(registry.registration(row.entity))
        if row.link and row.entity not in linked:
            linked.add(row.entity)
            in_order.append(row.link)
        in_order.append(row.command)
    return registrations + in_order
