"""All that there is to say about one record: its reasons, what came of it, and what has been withdrawn since."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from rightful.client import Ledger
from rightful.core.iris import Iri
from rightful.core.progress import Progress
from rightful.core.records import Record
from rightful.core.resources import QUERIES
from rightful.journal.entries import Entry
from rightful.ledger.cones import cone
from rightful.ledger.ids import locate
from rightful.ledger.rdf.query import Rows
from rightful.provenance import withdrawals
from rightful.provenance.describers import is_retractable
from rightful.provenance.explanation import Explanation
from rightful.provenance.validity import Validity
from rightful.web.browsing.lines import Line, line_of, without_id

T = TypeVar("T")
_WITH_SEQUELS = ("gate:Judgement", "gate:Attempt", "alg:Action", "core:Approval")
_DEPTH = 8


@dataclass(frozen=True)
class Reason:
    """A line of `why`, with a clause's state apart from its words."""

    id: str | None
    label: str
    state: str | None
    text: str
    because: list["Reason"]

    @staticmethod
    def of(told: Explanation, depth: int = 0) -> "Reason":
        state = told.facts.get("gate:state")
        text = told.facts.get("core:description", "") if state else without_id(told.text, told.id)
        because = [Reason.of(each, depth + 1) for each in told.because] if depth < _DEPTH else []
        return Reason(told.id, told.label, state and state.replace("-", " "), text, because)


@dataclass(frozen=True)
class Arrival:
    """A row as it arrived, or a tool's result as it was kept."""

    id: Iri
    source: str
    line: int | None
    content: str

    @staticmethod
    def of(record: Record) -> "Arrival | None":
        if record.type == "alg:RawData":
            return Arrival(record.iri, record["alg:file"], record.get("alg:line"), record["alg:payload"])
        if record.type == "gate:Fact":
            return Arrival(record.iri, f"the result of {record['gate:tool']}", None, record["gate:content"])
        return None


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Any
    principal: str
    conversation: str
    time: datetime


class Account:
    """Each part is read when it is first asked for. `id` is as for `why`."""

    def __init__(self, ledger: Ledger, id: str | None) -> None:
        self._ledger, self._journal, self.view = ledger, ledger.session.journal(), ledger.session.view()
        named = None if id is None else locate(self._journal, id)[1]
        self.record = named or self.view.record(Iri(str(ledger.why(id).id)))
        self.line = self.line_of(self.record)
        self.store, self.identity = Path(ledger.location.name).name, self._journal.identity

    @staticmethod
    def can_retract(record: Record) -> bool:
        return is_retractable(record)

    def line_of(self, record: Record) -> Line:
        return line_of(self.view, record)

    def _kept(self, part: str, read: Callable[[], T]) -> T:
        """A part that walks the whole cone is kept until the next commit, so that unfolding a node does not wait."""
        return self.view.cache.get((Account, part, self.record.iri, self._journal.cut().size), lambda _: read())

    @cached_property
    def entry(self) -> Entry:
        entry = self._journal.entry(self.record.iri.transaction)
        assert entry
        return entry

    @cached_property
    def call(self) -> Call | None:
        if self.record.type != "gate:Judgement":
            return None
        intent = self.view.record(self.record["gate:intent"])
        who = intent["gate:principal"], intent["gate:conversation"], intent["prov:generatedAtTime"]
        return Call(intent["gate:tool"], json.loads(intent["gate:arguments"]), *who)

    @cached_property
    def reasons(self) -> list[Reason]:
        return self._kept("reasons", lambda: Reason.of(self._ledger.why(self.record.iri)).because)

    @cached_property
    def cone(self) -> list[Record]:
        """The record, and then everything that it rests on, each before its grounds."""
        return cone(self.view, self.record)[::-1]

    @cached_property
    def withdrawn(self) -> dict[Iri, Line]:
        """The withdrawal of each record in the cone that has one."""
        return self._kept("withdrawn", self._withdrawn) if withdrawals.any_in(self._journal) else {}

    def _withdrawn(self) -> dict[Iri, Line]:
        endings = Validity(self.view).endings_in_cone(self.record)
        return {ground.iri: self.line_of(endings[ground.iri].record) for ground in self.cone if ground.iri in endings}

    def sequels(self, timeout: float | None = None, progress: Progress | None = None) -> list[Line]:
        """Answers, attempts and outcomes, in the order of commit. Only this part needs the index."""
        if self.record.type not in _WITH_SEQUELS and not self.record.get("alg:role"):
            return []
        rows = self._ledger.query(QUERIES / "explorer" / "sequels.rq", {"record": self.record.iri}, timeout, progress)
        assert isinstance(rows, Rows)
        found = {Iri(row["id"]) for row in rows}
        entries = [entry for run in {iri.transaction for iri in found} if (entry := self._journal.entry(run))]
        runs = [
            locate(self._journal, entry.header.transaction)[0] for entry in sorted(entries, key=lambda e: e.position)
        ]
        return [self.line_of(each) for records in runs for each in records if each.iri in found]
