"""Calling the operators one by one, in memory. Nothing here reaches a store, since only a command can be replayed."""

import json
from collections.abc import Mapping
from datetime import datetime

from rightful.algebra import records, registry, state
from rightful.algebra.arrows import registry as arrows
from rightful.algebra.arrows.model import Arrow
from rightful.algebra.binding import bind
from rightful.algebra.chain import begin
from rightful.algebra.context import Context, ground
from rightful.algebra.entity_iris import EntityFinder
from rightful.algebra.perception import mint_arrival
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.results import Refused
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Draft
from rightful.ledger import withdrawals
from rightful.ledger.command import Command, Content
from rightful.ledger.dry_run import memory_session
from rightful.ledger.loads import service as loads
from rightful.ledger.session import Session
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

_NAME = "sandbox"
"""What a sandbox gives as the kind of its commands, the file of its rows and the author of its withdrawals."""


class Sandbox:
    """A place in which to call the operators by hand. It holds any number of purposes and entities.

    Each call of `start` begins a transaction, and ends the one before.
    """

    def __init__(self) -> None:
        self._view = View()
        self._transactions: list[Transaction] = []
        self._loading: Session | None = None
        """Where loads are written, before the sandbox takes in their entries."""

    def _begin(self, command: Command[Content]) -> Transaction[Content]:
        if self._transactions:
            previous = self._transactions[-1]
            self._view.advance(previous.subject, previous.id)
        transaction = Transaction(self._view, command)
        self._transactions.append(transaction)
        return transaction

    def load(self, *files: File, name: str | None = None, version: str | None = None) -> Record:
        """Load a graph of your own, as `Ledger.load` does. Rules read it from the next `start` on.

        Args:
            *files: The files, which are one load together.
            name: The name under which a later load replaces it. By default, that of its one file.
            version: Its version. By default, the next number.

        Returns:
            Its record, which `retract` takes.

        Raises:
            BadInput: A file cannot be read, or the name or the version cannot be used.
        """
        self._loading = self._loading or memory_session()
        journal = self._loading.journal()
        before = journal.last_position()
        loaded = loads.load(self._loading, files, name=name, version=version, by=_NAME)
        for entry in journal.entries(before):
            draft = Draft(header=entry.header, body=entry.body, effects=entry.body.read_effects(), grounds=set())
            self._view.take_as_stored(Command.stored_in(entry.body).subject, draft)
        return self._view.record(Iri(loaded.id))

    def declare(self, *declarations: Purpose | Arrow) -> None:
        """Declare purposes and arrows.

        Args:
            *declarations: The purposes and arrows. An arrow must come after both its purposes.

        Raises:
            BadInput: A version of a purpose is already declared otherwise, no load has one of its terms, or an arrow
                does not fit its purposes.
        """
        for declaration in declarations:
            if isinstance(declaration, Purpose):
                registry.declare(self._begin(registry.declaration(bind(declaration, self._view))))
            else:
                arrows.declare(self._begin(arrows.declaration(declaration)))

    def start(self, purpose: Purpose, entity: str, time: datetime) -> Context:
        """Begin a transaction about an entity. The purpose is declared, and the entity registered, if need be.

        Args:
            purpose: The purpose, as `load_purpose` gives it.
            entity: The entity's name.
            time: The time of the event to come, with its zone.

        Returns:
            The admission context, which holds what earlier transactions on this case left.

        Raises:
            BadInput: The name cannot be an entity's, or this version of the purpose is already declared otherwise.
        """
        self.declare(purpose)
        entity = self._register(registry.declared(self._view, purpose.key), entity)
        subject = registry.case_subject(purpose.key, entity)
        command: Command = Command(kind=_NAME, subject=subject, content={})
        transaction = self._begin(command)
        registered = registry.resolve(transaction, entity)
        assert registered
        grounding = ground(transaction, registry.declared(transaction, purpose.key), registered)
        context = begin(grounding, time)
        state.CONTEXT.write(transaction, context.record.iri)
        return context

    def _register(self, purpose: Purpose, given: str) -> str:
        """Register the entity that a name stands for, with its IRI if it has one. Return its own name."""
        if purpose.entity_iri is None:
            registry.register(self._begin(registry.registration(given)))
            return given
        try:
            found = EntityFinder(self._view, purpose).find(given)
        except Refused as refused:
            raise BadInput("unknown-entity", refused.message) from None
        registry.register(self._begin(registry.registration(found.name)))
        if not found.is_linked:
            registry.link(self._begin(registry.linking(found.name, found.iri)))
            registry.identify(self._begin(registry.identification(found.iri, found.name)))
        return found.name

    def perceive(
        self, context: Context, event: str, fields: Mapping[str, object], time: datetime | None = None, source: str = ""
    ) -> tuple[records.RawData, records.Event]:
        """Write the arrival of a row about the context's entity.

        Args:
            context: What `start` gave.
            event: The name of a type of event.
            fields: The row's values, by field. They are taken as they are, and not converted to the declared types.
            time: The time of the event. By default it is the context's clock.
            source: Who sent the row. By default it is the name of the type of event.

        Returns:
            The raw data and the event, which `admit` takes.
        """
        content = {
            "event": event,
            "time": (time or context.clock).isoformat(),
            "source": source or event,
            "fields": fields,
        }
        receipt = {
            "payload": json.dumps(fields),
            "file": _NAME,
            "line": 1,
            "received": context.clock.isoformat(),
            "candidate": context.entity.name,
        }
        raw, perceived = mint_arrival(context.transaction, content, receipt)
        assert perceived
        return raw, perceived

    def retract(self, record: Record, reason: str) -> None:
        """Withdraw a record. From the next `start` on, nothing may rest on it.

        Args:
            record: A record that was made in this sandbox.
            reason: Why it is withdrawn.
        """
        minter = next((made for made in self._transactions if made.id == record.iri.transaction), None)
        # A sandbox has no time of day, so the withdrawal takes the clock of the transaction that made the record.
        latest = minter.minted[-1] if minter else record
        now = latest.properties.get("prov:generatedAtTime") or record.properties["alg:time"]
        assert isinstance(now, datetime)
        subject = minter.subject.name if minter else self._view.subject_of(record.iri)
        command = withdrawals.retraction_command(subject, record.iri, reason=reason, by=_NAME, now=now)
        withdrawals.retract(self._begin(command))

    def turtle(self) -> str:
        """Write out everything that has been recorded so far.

        Returns:
            One Turtle document.
        """
        bodies = []
        if self._loading:
            bodies += [(entry.header.transaction, entry.body.turtle) for entry in self._loading.journal().entries()]
        for transaction in self._transactions:
            bodies.append((transaction.id, turtle.write(transaction.id, transaction.minted)))
        return turtle.document(bodies)
