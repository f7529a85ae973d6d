"""Traces that arrive span by span. A span is in the journal before it is acknowledged, and a run is made of them after.

A run is recorded when no span's parent is still to come, since children end first. What comes later supersedes it.
"""

import threading
from collections import OrderedDict
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from rightful.connectors.transcripts import spans, traces
from rightful.connectors.transcripts.nodes import Malformed, Node
from rightful.connectors.transcripts.outlines import outline
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.harness import recording
from rightful.ledger.command import Command
from rightful.ledger.session import Session
from rightful.ledger.writer import Instead, Receipt

QUIET = timedelta(minutes=5)
_BYSTANDERS = 20_000
_BATCH = 200


def _spans_in(document: Node) -> list[Node]:
    """In OTLP an unknown member is ignored, even if another encoding of traces keeps spans under its name."""
    if not document.has("resourceSpans"):
        return list(spans.find_spans(document))
    scopes = (each.first("scopeSpans", "instrumentationLibrarySpans") for each in document["resourceSpans"].elements())
    return [span for each in scopes for scope in each.elements() for span in scope["spans"].elements()]


class Receiver:
    def __init__(self, session: Session) -> None:
        self._session = session
        # The ids of recent spans that are not about agents. One is stored only if an agent's span is below it.
        self._bystanders: OrderedDict[tuple[str, str], Command] = OrderedDict()
        self._mutex = threading.Lock()

    def receive(self, document: Any, sender: str) -> list[str]:
        """Take the spans of an OTLP document, and give the fault of each one that is rejected."""
        commands, faults, now = [], [], self._session.now()
        try:
            nodes = _spans_in(Node(document))
        except (Malformed, RecursionError) as error:
            raise BadInput("bad-trace", f"This is no export of traces: {error}.") from None
        span_by_command: dict[int, spans.Span] = {}
        for node in nodes:
            try:
                span = spans.with_hex_ids(spans.parse_span(node))
                commands.append(recording.sent_span(sender, outline(span, recording.redacted_and_withheld), now))
                span_by_command[id(commands[-1])] = span
            except (Malformed, RecursionError) as error:
                faults.append(str(error))
        with self._mutex:
            for each in commands:
                if "attributes" not in each.content["span"]:
                    self._bystanders[each.subject, str(each.id)] = each
            while len(self._bystanders) > _BYSTANDERS:
                self._bystanders.popitem(last=False)

        def exact(conflict: Receipt) -> Command:
            """The span may have been stored before its credentials were recognised. Its id is taken either way."""
            span = span_by_command[id(conflict.command)]
            return recording.sent_span(sender, outline(span, recording.withheld), now)

        faults += self._store([each for each in commands if "attributes" in each.content["span"]], exact)
        # Also when nothing is new: this may be the retry of a request that failed between the two steps.
        for subject in dict.fromkeys(each.subject for each in commands):
            try:
                self._settle(subject)
            except Malformed as error:
                faults += [str(error) for each in commands if each.subject == subject]
        return faults[: len(nodes)]

    def record_quiet(self, quiet: timedelta = QUIET) -> None:
        """Record as fragments the traces that lack a parent, and to which nothing has been added for this long."""
        for subject, last in self._session.journal().state_everywhere(recording.OPEN):
            received = datetime.fromisoformat(self._stored(last)[1].receipt["received"])
            if self._session.now() - received >= quiet:
                with suppress(Malformed):  # Its sender was told.
                    self._settle(subject, waiting=False)

    def _store(self, commands: list[Command], instead: Instead = None) -> list[str]:
        writer = self._session.writer()
        starts = range(0, len(commands), _BATCH)
        batches = (writer.submit(commands[start : start + _BATCH], instead) for start in starts)
        conflicts = [each.command.id for batch in batches for each in batch if each.status == "conflict"]
        return [f"span {id} was sent before with other content" for id in conflicts]

    def _settle(self, subject: str, *, waiting: bool = True) -> None:
        writer = self._session.writer()
        kept = writer.view().state(subject, recording.SPANS)
        missing, above = recording.missing_parents(kept), dict[str, Command]()
        known, wanted = {slot.partition(" ")[0] for slot in kept}, list(missing)
        for id in wanted:
            if id not in known and (found := self._bystanders.get((subject, id))):
                known.add(id)
                above[id] = found
                wanted.append(found.content["span"]["parentSpanId"])
        self._store(list(above.values()))
        view = writer.view()
        kept = view.state(subject, recording.SPANS)
        whole = not any(recording.missing_parents(kept).values())
        if not view.state(subject, recording.OPEN) or (waiting and not whole):
            return
        sent = [command.content["span"] for _, command in sorted(map(self._stored, kept.values()), key=lambda p: p[0])]
        (run,) = traces.read([Node(each, f"span {each['spanId']}") for each in sent])
        # The list of tools may be in a span that has not come.
        run = run if whole else replace(run, fragment=True, offered=None)
        writer.submit([recording.sent_run(subject, run, len(sent), self._session.now())])

    def _stored(self, record: Iri) -> tuple[int, Command]:
        entry = self._session.journal().entry(record.transaction)
        assert entry
        return entry.position, Command.stored_in(entry.body)
