"""Calling the operators one by one, in memory. Nothing here reaches a store: only a command can be replayed."""

import json
from collections.abc import Mapping
from datetime import datetime

from rightful.algebra import registry
from rightful.algebra.arrows import registry as arrows
from rightful.algebra.chain import begin
from rightful.algebra.context import Context, ground
from rightful.algebra.perception import mint_arrival
from rightful.algebra.purpose import Purpose
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance import withdrawals


class Sandbox:
    """Any number of purposes and entities, and the runs made on them so far."""

    def __init__(self) -> None:
        self._view = View()
        self._runs: list[Transaction] = []

    def _begin(self, command: Command) -> Transaction:
        if self._runs:
            self._view.advance(self._runs[-1].subject, self._runs[-1].id)
        self._runs.append(Transaction(self._view, command))
        return self._runs[-1]

    def declare(self, *declarations: Purpose | arrows.Arrow) -> None:
        for each in declarations:
            if isinstance(each, Purpose):
                registry.declare(self._begin(registry.declaration(each)))
            else:
                arrows.declare(self._begin(arrows.declaration(each)))

    def retract(self, record: Record, reason: str) -> None:
        minter = next(run for run in self._runs if run.id == record.iri.transaction)
        now = minter.minted[-1].get("prov:generatedAtTime") or record["alg:time"]
        withdrawals.retract(
            self._begin(withdrawals.retraction(minter.subject.name, record.iri, reason, "sandbox", now))
        )

    def start(self, purpose: Purpose, entity: str, time: datetime) -> Context:
        """Begin a run about an entity, and give its admission context."""
        self.declare(purpose)
        registry.register(self._begin(registry.registration(entity)))
        run = self._begin(Command("sandbox", registry.case_subject(purpose.key, entity), {}))
        registered = registry.resolve(run, entity)
        assert registered
        context = begin(ground(run, registry.declared(run, purpose.key), registered), time)
        run.set_state("context", context.record.iri)
        return context

    def perceive(
        self, context: Context, event: str, fields: Mapping[str, object], time: datetime | None = None, source: str = ""
    ) -> tuple[Record, Record]:
        """The raw data and the event of an arrival, by default at the context's clock."""
        content = {"event": event, "time": (time or context.clock).isoformat(), "source": source or event}
        receipt = {"payload": json.dumps(fields), "file": "sandbox", "line": 1, "received": context.clock.isoformat()}
        candidate = {"candidate": context.entity["core:name"]}
        raw, perceived = mint_arrival(context.run, content | {"fields": fields}, receipt | candidate)
        assert perceived
        return raw, perceived

    def turtle(self) -> str:
        """Everything recorded so far."""
        return turtle.document((run.id, turtle.write(run.id, run.minted)) for run in self._runs)
