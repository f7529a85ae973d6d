"""Gathers all that there is to say about one record: its reasons, what came of it, and what was withdrawn since."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from rightful.algebra import records as algebra
from rightful.client import Ledger
from rightful.core.iris import Iri
from rightful.core.readable_json import readable_json
from rightful.core.records import Record
from rightful.gate import records as gate
from rightful.gate.consequences import results_of
from rightful.gate.explain import retracted_but_uncited
from rightful.gate.timelines.places import conversation_of
from rightful.journal.entries import Entry
from rightful.ledger import withdrawals
from rightful.ledger.cones import cone
from rightful.ledger.ids import locate
from rightful.provenance.approvals.fates import Fate, fate_of
from rightful.provenance.describers import is_retractable
from rightful.provenance.explanation import Explanation
from rightful.provenance.rules import RuleText, rules_behind
from rightful.provenance.validity import Validity
from rightful.provenance.why import SINCE
from rightful.web.browsing.followups import followups_of
from rightful.web.browsing.lines import Line, line_of, without_id

Part = TypeVar("Part")
_MAX_DEPTH = 8
_LEFT_OUT = re.compile(r"\(\+[\d,]+ more\)")


@dataclass(frozen=True)
class Reason:
    """A line of `why`, with a clause's state apart from its words."""

    id: str | None
    label: str
    state: str | None
    text: str
    because: list["Reason"]

    @property
    def is_cut(self) -> bool:
        """Whether it counts further grounds, which only a complete explanation lists."""
        return bool(_LEFT_OUT.search(self.text))

    @staticmethod
    def of(explanation: Explanation, depth: int = 0) -> "Reason":
        """Prepare an explanation for a page, down to `_MAX_DEPTH` levels."""
        state = explanation.facts.get("gate:state")
        if state:
            state = state.replace("-", " ")
            text = explanation.facts.get("core:description", "")
        else:
            text = without_id(explanation.text, explanation.id)
        because = []
        if depth < _MAX_DEPTH:
            because = [Reason.of(below, depth + 1) for below in explanation.because]
        return Reason(id=explanation.id, label=explanation.label, state=state, text=text, because=because)


@dataclass(frozen=True)
class Input:
    """A row as it arrived, or a tool's result as it was kept."""

    id: Iri
    source: str
    line: int | None
    content: str

    @staticmethod
    def of(record: Record) -> "Input | None":
        """Return the input that a record holds, or None if it is of another class."""
        if isinstance(record, algebra.RawData):
            return Input(id=record.iri, source=record.file, line=record.line, content=readable_json(record.payload))
        if isinstance(record, gate.Fact):
            source = f"the result of {record.tool}"
            return Input(id=record.iri, source=source, line=None, content=readable_json(record.content))
        return None


@dataclass(frozen=True)
class Result:
    """A record that holds a call's result, or says that its lookup failed. It can be retracted."""

    line: Line
    content: Any
    withdrawal: Line | None


@dataclass(frozen=True)
class Call:
    """The call that a judgement is about."""

    tool: str
    arguments: Any
    principal: str
    conversation: str
    time: datetime


class Dossier:
    """One record, named as for `Ledger.why`, and what pages show of it. Each part is read when first asked for."""

    def __init__(self, ledger: Ledger, id: str | None, *, complete: bool = False) -> None:
        self._ledger = ledger
        self._complete = complete
        self._journal = ledger.session.journal()
        self.view = ledger.session.view()
        self.record = self._find_record(id)
        self.line = self.line_of(self.record)
        self.store_name = Path(ledger.location.name).name
        self.store_identity = self._journal.identity

    def _find_record(self, id: str | None) -> Record:
        """Return the record that an id names. With no id, or a transaction's, `why` chooses one."""
        if id is not None:
            _, named = locate(self._journal, id)
            if named:
                return named
        explanation = self._ledger.why(id)
        return self.view.record(Iri(str(explanation.id)))

    @staticmethod
    def can_retract(record: Record) -> bool:
        """Say whether a record is of a class that can be retracted."""
        return is_retractable(record)

    def line_of(self, record: Record) -> Line:
        """Describe any record in one line."""
        return line_of(self.view, record)

    @cached_property
    def entry(self) -> Entry:
        """The journal's entry that holds the record."""
        entry = self._journal.entry(self.record.iri.transaction)
        assert entry
        return entry

    @cached_property
    def call(self) -> Call | None:
        """The call, if the record is a judgement."""
        if not isinstance(self.record, gate.Judgement):
            return None
        intent = self.view.record(self.record.intent)
        return Call(
            tool=intent.tool,
            arguments=json.loads(intent.arguments),
            principal=intent.principal,
            conversation=intent.conversation,
            time=intent.generated_at_time,
        )

    @cached_property
    def cone(self) -> list[Record]:
        """The record, and then everything that it rests on, each before its grounds."""
        return cone(self.view, self.record)[::-1]

    @cached_property
    def reasons(self) -> list[Reason]:
        """The lines that `why` gives below the record's own."""
        return self._cached_until_commit("all reasons" if self._complete else "reasons", self._read_reasons)

    def _read_reasons(self) -> list[Reason]:
        # What became of a request changes with time, and has a place of its own on each page.
        explanation = self._ledger.why(self.record.iri, complete=self._complete)
        return [reason for reason in Reason.of(explanation).because if reason.label != SINCE]

    @cached_property
    def withdrawn(self) -> dict[Iri, Line]:
        """The withdrawal of each record that it rests on and that has one."""
        if not withdrawals.any_in(self._journal):
            return {}
        return self._cached_until_commit("withdrawn", self._read_withdrawn)

    def _read_withdrawn(self) -> dict[Iri, Line]:
        grounds = [ground.iri for ground in self.cone]
        for clause in self.cone:
            if isinstance(clause, gate.Clause):
                grounds += retracted_but_uncited(self.view, clause)
        validity = Validity(self.view)
        return {iri: self.line_of(ending.record) for iri in grounds if (ending := validity.ending_of(iri))}

    def _cached_until_commit(self, part_name: str, read: Callable[[], Part]) -> Part:
        """Keep a part that walks the whole cone until the next commit, so that unfolding a node does not wait."""
        key = (Dossier, part_name, self.record.iri, self._journal.cut().size)
        return self.view.cache.get(key, lambda _: read())

    @cached_property
    def rules(self) -> list[RuleText]:
        """The text of each rule by which the record, or one of its grounds, was made."""
        return self._cached_until_commit("rules", lambda: rules_behind(self.view, self.cone))

    @cached_property
    def conversation(self) -> str | None:
        """The name of the conversation that the record is in."""
        return conversation_of(self.view, self.record.iri)

    @cached_property
    def fate(self) -> Fate | None:
        """What became of the request that the record makes, or makes again."""
        return fate_of(self._ledger.session, self.record)

    @cached_property
    def followups(self) -> list[Line]:
        """The answers, attempts and outcomes that came of the record, or of the request that it repeats."""
        origin = self.view.record(Iri(self.fate.request)) if self.fate else self.record
        return [self.line_of(record) for record in followups_of(self.view, origin)]

    @cached_property
    def results(self) -> list[Result]:
        """What was kept of the result, if the record is a call's."""
        results = []
        for record in results_of(self.view, self.record):
            content = None
            if isinstance(record, gate.Fact | gate.MeasuredResult):
                content = json.loads(record.content)
            withdrawal = withdrawals.withdrawal_of(self.view, record.iri)
            withdrawn = self.line_of(withdrawal) if withdrawal else None
            results.append(Result(line=self.line_of(record), content=content, withdrawal=withdrawn))
        return results
