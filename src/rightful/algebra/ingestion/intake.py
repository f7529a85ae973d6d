"""From perceived rows to commands, and from those to the journal.

Addressing a row settles its entity and its id, and must be done in the order of the input. After that, any process can
commit it. No row is dropped: one that has no registered entity, or whose id is another row's, is stored as a refusal.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple, Protocol, TypeAlias

from rightful.algebra import commands, registry
from rightful.algebra.perception import Arrival
from rightful.core.errors import suggest
from rightful.ledger.command import Command
from rightful.ledger.writer import Receipt, Writer, command_key

_MAX_HINTS = 50
_UNREGISTERED: Final = "unregistered-entity"

DeriveId: TypeAlias = Callable[[Arrival, str], str]
"""Gives the id of a row, from the row and the name of its entity."""


class Addressed(NamedTuple):
    """A row whose entity and id are settled, so that any process can commit it."""

    entity: str
    command: Command
    registers: bool
    """Whether the entity is new, and this row registers it."""
    on_conflict: Command | None
    """Its refusal, should its own id prove to be another row's. The message still lacks that row."""


class Names(Protocol):
    """A set of entities' names, which need not be in memory."""

    def add(self, name: str, /) -> None: ...
    def __contains__(self, name: object, /) -> bool: ...
    def __iter__(self) -> Iterator[str]: ...


class Intake:
    """Addresses rows that have been perceived. It reads the store, and writes nothing."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._hints: dict[str, str] = {}

    def address(
        self, batch: Sequence[Arrival], derive_id: DeriveId, registered: Names | None = None
    ) -> list[Addressed]:
        """Find the entity of each row, and make its command.

        Args:
            batch: The rows, in the order of the input.
            derive_id: Is called once for each row, in order.
            registered: The entities that rows have registered, to which this adds. Give it if the next batch may be
                addressed before this one is committed.
        """
        if registered is None:
            registered = set[str]()
        view = self._writer.view()
        rows = []
        for arrival in batch:
            name = arrival.candidate
            registers = False
            entity = registry.resolve(view, name) if name else None
            if entity:
                name = entity.name
            elif not arrival.refused and name not in registered:
                registers = arrival.may_register
                if registers:
                    registered.add(name)
                else:
                    arrival = arrival.refuse(_UNREGISTERED, self._describe_unregistered(name, registered))
            rows.append(self._address_row(arrival, name, derived_id=derive_id(arrival, name), registers=registers))
        return rows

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
        key = command_key(self._writer.view(), exact)
        earlier = self._writer.journal.entry_by_command(key) if key else None
        if earlier is None or earlier.body.content == command.content_text():
            return command
        return exact

    def _describe_unregistered(self, name: str, registered: Names) -> str:
        # Comparing a name with every registered one is slow, so only an ingestion's first few names get a hint.
        if name not in self._hints and len(self._hints) < _MAX_HINTS:
            stored = registry.identifiers(self._writer.journal)
            self._hints[name] = suggest(name, {*stored, *registered})
        hint = self._hints.get(name, "")
        return f"The entity {name!r} is not registered.{hint} To register it, list it under `entities` or use --entity."


def commit(writer: Writer, rows: Sequence[Addressed]) -> list[Receipt]:
    """Write rows, and the entities that they register, as one batch. Return one receipt for each row."""
    # A command holds a dict and so has no hash. The writer hands back the very object that it was given.
    refusals = {id(row.command): row.on_conflict for row in rows}

    def refusal_for(conflict: Receipt) -> Command:
        refusal = refusals[id(conflict.command)]
        assert refusal, "a derived id covers the row's content, so only a declared id can conflict"
        message = f"{refusal.receipt['message']}: {str(conflict.run)[:10]}."
        return replace(refusal, receipt={**refusal.receipt, "message": message})

    receipts = writer.submit(_with_registrations(rows), refusal_for)
    return [receipt for receipt in receipts if not commands.REGISTER.matches(receipt.command)]


def _with_registrations(rows: Sequence[Addressed]) -> list[Command]:
    """List the rows' commands, after those that register their new entities."""
    registrations: list[Command] = []
    in_order: list[Command] = []
    turned_away: set[str] = set()
    for row in rows:
        if row.registers and row.entity in turned_away:
            # The journal must show a row that was refused for want of an entity before it shows that entity.
            in_order.append(registry.registration(row.entity))
        elif row.registers:
            registrations.append(registry.registration(row.entity))
        elif row.command.content.get("reason") == _UNREGISTERED:
            turned_away.add(row.entity)
        in_order.append(row.command)
    return registrations + in_order
