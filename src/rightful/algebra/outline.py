"""Which records an explanation of the algebra shows, and in what order. `explain.py` has the words for each.

It follows the chain from an action down to the lines of input, and leaves out the records that only join its steps.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any

from rightful.algebra import records
from rightful.algebra.outcomes import Outcome, step
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.results import BROKEN_CONE
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_duration
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View
from rightful.provenance.describers import (
    CORE,
    Ground,
    Line,
    Node,
    Question,
    Visit,
    line_of,
    links_of,
    prefix_of,
    with_id,
)
from rightful.provenance.explain import ConeStatus
from rightful.provenance.explanation import Explanation
from rightful.provenance.tool_results import call_behind

_ORDER = ("alg:AggregatedMeaning", "alg:Signal", "alg:Claim", "alg:Feature", "alg:Evidence")
"""The order in which grounds are shown. Other types come last."""
_LINKS = ("alg:approval", "alg:retracts", "core:answers")
"""What the record that was asked about refers to, which gets one line each."""


def purpose_of(view: View, result: records.Result) -> Purpose:
    """Read the purpose under which a result was reached."""
    return stored(Purpose, result.purpose, view)


def raw_data_of(view: View, evidence: records.Evidence) -> records.RawData | None:
    """Read the row from which evidence was admitted, if there was one."""
    for ground in evidence.grounds:
        if ground.kind == "RawData":
            raw_data: Iri[records.RawData] = Iri(ground)
            return view.record(raw_data)
    return None


class AlgebraOutline:
    """Shows an outcome's policy, its grounds, the other outcomes of its row, and the status of its cone."""

    def __init__(self, question: Question, line: Callable[[View, Record], Line]) -> None:
        self._question = question
        self._view = question.view
        self._line = line

    @cached_property
    def _status(self) -> ConeStatus:
        return ConeStatus(self._question)

    def node(self, visit: Visit) -> Node:
        """Say how a record reads at this place, and what to show below it."""
        record = visit.record
        if visit.is_root and isinstance(record, records.Absence) and record.reason == BROKEN_CONE:
            # Its grounds cannot be read, which is all that there is to say.
            label, text = self._line(self._view, record)
            return Node(label=label, text=text, facts={"type": record.iri.kind, "reason": BROKEN_CONE})

        is_withdrawn = self._is_withdrawn(record)
        if _is_tool_result(record):
            label, text = line_of(self._view, record)
            text = with_id(text, record)
        else:
            label, text = self._line(self._view, record)
        text += visit.note
        if is_withdrawn:
            text += "  WITHDRAWN"
        return Node(label=label, text=text, facts=self._facts(record), below=self._below(visit))

    def _is_withdrawn(self, record: Record) -> bool:
        withdrawn = self._status.withdrawn
        if not withdrawn:
            return False
        # The line of evidence stands for its raw data too.
        if isinstance(record, records.Evidence) and any(ground in withdrawn for ground in record.grounds):
            return True
        return record.iri in withdrawn

    def _raw_data(self, record: Record) -> records.RawData | None:
        if isinstance(record, records.Evidence):
            return raw_data_of(self._view, record)
        return None

    def _facts(self, record: Record) -> dict[str, Any]:
        facts: dict[str, Any] = {"type": record.iri.kind}
        for term, value in record.facts.items():
            facts[term.removeprefix("alg:")] = value
        if raw_data := self._raw_data(record):
            facts["file"] = raw_data.file
            facts["line"] = raw_data.line
        return facts

    def _below(self, visit: Visit) -> list[Ground | Explanation]:
        record = visit.record
        if visit.is_root:
            return self._below_root(record)
        if _is_tool_result(record):
            return [*call_behind(self._view, record)]
        raw_data = self._raw_data(record)
        if raw_data and all(ground.kind == "Load" for ground in raw_data.grounds):
            # Its own line names the row, and no other row lies behind that.
            loads = dict.fromkeys(ground for ground in (*record.grounds, *raw_data.grounds) if ground.kind == "Load")
            others = [ground for ground in record.grounds if ground.kind in ("CarryOver", "SourceTrust")]
            return [*self._before_silence(raw_data), *map(Ground, self._view.records([*loads, *others]))]
        return [*self._grounds(record)]

    def _before_silence(self, raw_data: records.RawData) -> list[Ground | Explanation]:
        """Show the last row before a silence. It is no ground, since the silence would be as true without it."""
        if raw_data.timer is None or self._view.erased(raw_data.timer):
            return []
        last_event = self._view.record(raw_data.timer).last_event
        if last_event is None or self._view.erased(last_event):
            return []
        row = self._view.record(self._view.record(last_event).was_derived_from[0])
        return [Explanation(label="last heard", text=self._line(self._view, row).text, id=row.iri)]

    def _below_root(self, record: Record) -> list[Ground | Explanation]:
        below: list[Ground | Explanation] = []
        if isinstance(record, Outcome):
            below.append(Explanation(label="policy", text=_policy_text(self._view, record), id=record.rule))
        below += self._grounds(record)
        if isinstance(record, records.RawData):
            below += self._before_silence(record)
        for linked in self._view.records(links_of(record, *_LINKS)):
            label, text = self._line(self._view, linked)
            below.append(Explanation(label=label, text=text, id=linked.iri))
        below += self._other_outcomes(record)
        below.append(self._status.summary())
        return below

    def _other_outcomes(self, asked: Record) -> list[Explanation]:
        in_cone = set(self._status.cone)
        lines = []
        for sibling in self._question.siblings:
            if sibling.iri not in in_cone and _is_notable(sibling, asked):
                label, text = self._line(self._view, sibling)
                lines.append(Explanation(label="also", text=f"{label} {text}", id=sibling.iri))
        return lines

    def _grounds(self, record: Record) -> list[Ground]:
        """Choose the grounds to show. One that only joins two steps gives way to its own grounds."""
        signals: list[Ground] = []
        others: dict[Iri, Record] = {}
        pending = self._view.records(record.grounds)
        for ground in pending:
            match ground:
                case records.Meaning() if _came_by_arrow(record):
                    pass  # Its signal stands for it.
                case records.Meaning() | records.NoReading() if ground.was_generated_by.kind != "Transport":
                    pending += self._view.records(ground.grounds)
                case records.Window():
                    # A feature's own line says how much its window holds.
                    if not isinstance(record, records.Feature):
                        signals += self._signals(ground)
                case records.Event() if not isinstance(record, records.RawData):
                    pass  # Its raw data stands for it.
                case _:
                    others[ground.iri] = ground
        return signals + [Ground(ground) for ground in sorted(others.values(), key=_place_in_order)]

    def _signals(self, window: records.Window) -> list[Ground]:
        """Choose the latest signal of a window or, if all is asked for, every one, newest first."""
        pending = self._members_left(window)
        signals: list[Record] = []
        while pending and (self._question.complete or not signals):
            pending.sort(key=_latest_time)
            member = pending.pop()
            if isinstance(member, records.Signal):
                signals.append(member)
            else:
                pending += self._members_left(member)

        left_out = window.count - len(signals)
        note = f"  (+{left_out:,} more)" if left_out else ""
        return [Ground(signal, note) for signal in signals]

    def _members_left(self, collection: Record) -> list[Record]:
        """List the members of a window or a block, but for the erased ones, which the status of the cone names."""
        return [member for member in self._view.records(collection.grounds) if not member.erased]


def _is_tool_result(record: Record) -> bool:
    """Say whether a record of a cone is another module's. Only a tool's result is."""
    return not record.erased and prefix_of(record) not in ("alg", CORE)


def _came_by_arrow(record: Record) -> bool:
    return any(rule.kind == "Arrow" for rule in links_of(record, "alg:rule"))


def _place_in_order(record: Record) -> int:
    if record.type in _ORDER:
        return _ORDER.index(record.type)
    return len(_ORDER)


def _latest_time(member: Record) -> datetime:
    """Give the time of a signal, or of the latest signal in a block of them."""
    if isinstance(member, records.Signal):
        return member.emitted_at
    latest = member.properties["alg:latest"]
    assert isinstance(latest, datetime)
    return latest


def _is_notable(sibling: Record, asked: Record) -> bool:
    """Say whether another record of the same entry is worth a line to whoever asks about this one."""
    match sibling:
        case records.Rejection():
            if isinstance(asked, records.Action):
                return False
            return sibling.reason != "too-little-support" and step(sibling) != "signal"
        case records.Hold() if step(sibling) != "action":
            return sibling.reason != "empty-window"
    return isinstance(sibling, Outcome) and step(sibling) == "action"


def _policy_text(view: View, outcome: Outcome) -> str:
    """Name an outcome's purpose, and the rule of it that decided."""
    purpose = purpose_of(view, outcome)
    title = f"{purpose.name} {purpose.version}"
    rule = _deciding_rule(view, purpose, outcome)
    if rule is None:
        return title
    return f"{title}: {rule}"


def _deciding_rule(view: View, purpose: Purpose, outcome: Outcome) -> str | None:
    match outcome:
        case records.Rejection():
            return None
        case records.NoReading():
            return _meaning_rule(purpose, outcome)
        case records.NoSignal():
            no_reading: Iri[records.NoReading] = Iri(outcome.grounds[0])
            return _meaning_rule(purpose, view.record(no_reading))
        case records.Hold():
            policy = purpose.aggregate
            return f"needs {counted(policy.min_signals, 'signal')} in {show_duration(policy.window)}"
    return _action_rule(view, purpose, outcome)


def _meaning_rule(purpose: Purpose, no_reading: records.NoReading) -> str:
    if no_reading.reason == "other-evidence":
        return f"only evidence of {', '.join(purpose.meaning.of)} is interpreted"
    if no_reading.reason == "zero-vector":
        return "every axis is 0, which is not on the unit sphere"
    return f"`{purpose.meaning.when}` is false"


def _action_rule(view: View, purpose: Purpose, outcome: records.Action | records.ActionControl) -> str | None:
    if outcome.name and outcome.name not in purpose.actions:
        return None
    if isinstance(outcome, records.ActionControl) and outcome.reason == "no-direction":
        conditions = [f"{action.name} needs `{action.when}`" for action in purpose.actions.values()]
        return "; ".join(conditions) or "it declares no action"

    assert outcome.name
    action = purpose.actions[outcome.name]
    aggregate: Iri[records.AggregatedMeaning] = Iri(outcome.grounds[0])
    confidence = view.record(aggregate).confidence
    needed = max(action.confidence, purpose.policy.restricted_confidence)
    sign = "≥" if confidence >= needed else "<"
    text = f"`{action.when}` is true, confidence {confidence:g} {sign} {needed:g}, {action.reversibility}"
    if choice := purpose.choice_of.get(action.name):
        measure = f"`{action.match}`" if action.match else "order"
        text += f", in the choice {choice.name} ({', '.join(choice.names)}) by {measure}"
    return text
