"""Reads what a store knows of tools: what its transcripts show, and what its conversations granted.

The tables have the rows of the library's `tools-used`, `protocol-breaks` and `tool-grants`, read from the journal.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.gate import records as gate
from rightful.gate.toolset.changes import all_changes
from rightful.graph import turtle
from rightful.harness import records as harness
from rightful.harness import state
from rightful.journal.journal import Journal
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.web.browsing.minted import lines_of, minted, minted_in


class UsedTool(NamedTuple):
    """How often the recorded runs called a tool, and in how many of them."""

    tool: str
    calls: int
    runs: int


class Run(NamedTuple):
    """One recorded run."""

    run: str
    format: str
    calls: int
    record: Iri


class Break(NamedTuple):
    """A place where a recorded run departs from the protocol."""

    run: str
    turn: int
    kind: str
    call: str
    tool: str | None
    record: Iri


class ToolChange(NamedTuple):
    """A tool's being granted or revoked in a conversation."""

    conversation: str
    time: datetime
    tool: str
    mode: str
    by: str | None
    record: Iri


@dataclass
class ToolUse:
    """All four tables, in no order."""

    tools: list[UsedTool] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    breaks: list[Break] = field(default_factory=list)
    changes: list[ToolChange] = field(default_factory=list)


def tool_use(session: Session) -> ToolUse:
    """Read the tables at one moment."""
    journal = session.journal()
    with journal.reading():
        view = session.view()
        use = _read_transcripts(journal, view)
        use.changes = [*_changes(journal, view), *_first_revision_changes(journal, view)]
    return use


def _read_transcripts(journal: Journal, view: View) -> ToolUse:
    use = ToolUse()
    calls_by_tool: defaultdict[str, set[str]] = defaultdict(set)
    runs_by_tool: defaultdict[str, set[Iri]] = defaultdict(set)
    for subject in state.transcript_heads(journal):
        iri = state.transcript(view, subject)
        entry = journal.entry(iri.transaction) if iri else None
        if iri is None or entry is None:
            continue  # A trace has no transcript until it is closed.
        tool_by_call = {}
        for line in lines_of(entry, "RecordedCall"):
            call = turtle.name_on(line)
            tool = turtle.text_on(line, "core:name") or ""
            tool_by_call[call] = tool
            # A resumed run has copies of earlier calls, which count once.
            calls_by_tool[tool].add(turtle.text_on(line, "har:fingerprint") or f"{iri}/{call}")
            runs_by_tool[tool].add(iri)

        run = view.record(iri)
        use.runs.append(Run(run=run.name, format=run.format, calls=len(tool_by_call), record=iri))
        for found in minted_in([entry], "ProtocolBreak"):
            assert isinstance(found, harness.ProtocolBreak)
            called = tool_by_call[found.in_call.local] if found.in_call else None
            use.breaks.append(
                Break(
                    run=run.name,
                    turn=found.turn,
                    kind=found.break_kind,
                    call=found.call_id,
                    tool=called,
                    record=found.iri,
                )
            )
    for tool, calls in calls_by_tool.items():
        use.tools.append(UsedTool(tool=tool, calls=len(calls), runs=len(runs_by_tool[tool])))
    return use


def _changes(journal: Journal, view: View) -> Iterator[ToolChange]:
    for record in view.records(all_changes(journal)):
        modes: dict[str, str]
        by = None
        match record:
            case gate.ToolGrant():
                modes = {record.tool: record.mode or "restored"}
                by = view.record(record.was_attributed_to).name
            case gate.ToolRevocation():
                modes = {record.tool: "revoked"}
                by = record.by
            case gate.Narrowing():
                rules = json.loads(view.record(record.policy).content).get("tools", {})
                modes = {tool: rule["mode"] for tool, rule in rules.items()}
        for tool, mode in modes.items():
            yield ToolChange(
                conversation=record.conversation,
                time=record.generated_at_time,
                tool=tool,
                mode=mode,
                by=by,
                record=record.iri,
            )


def _first_revision_changes(journal: Journal, view: View) -> Iterator[ToolChange]:
    """Yield the changes in the conversations that release 0.1.0 opened."""
    for subject in state.first_revision_subjects(journal):
        for rule in minted(view, subject, "ToolRule"):
            assert isinstance(rule, harness.ToolRule)
            yield ToolChange(
                conversation=view.record(rule.conversation).name,
                time=view.record(rule.was_generated_by).ended_at_time,
                tool=rule.tool_name,
                mode=rule.mode,
                by=None,
                record=rule.iri,
            )
