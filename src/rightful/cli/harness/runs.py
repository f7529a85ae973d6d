"""`harness report` and `harness import`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import FINDING, JsonOption, StoreOption, open_ledger, progress_bar, say, say_json, say_table

if TYPE_CHECKING:
    from rightful.harness.transcripts.report import TranscriptReport, UsageReport

app = typer.Typer()
LogsArgument = Annotated[list[Path], typer.Argument(help="Conversations, coding-agent logs or OpenTelemetry traces.")]
_SHOWN = 10


def _label(run: "TranscriptReport", report: "UsageReport") -> str:
    file = Path(run.source).name
    return run.name if run.source == report.runs[0].source == report.runs[-1].source else f"{file}: {run.name}"


def _say_some(title: str, lines: list[str]) -> None:
    rest = [f"  and {len(lines) - _SHOWN:,} more, which --json lists"] if len(lines) > _SHOWN else []
    say("", title, *(f"  {line}" for line in lines[:_SHOWN]), *rest)


def _say_findings(report: "UsageReport") -> None:
    from rightful.harness.transcripts.breaks import BREAK_KINDS, MILD_BREAKS

    for kind, meaning in BREAK_KINDS.items():
        if lines := [
            f"{_label(run, report)}, turn {each.turn}: {each.tool or 'unknown tool'}, id {each.call}"
            for run in report.runs
            for each in run.breaks
            if each.kind == kind
        ]:
            _say_some(f"{'note' if kind in MILD_BREAKS else 'break'}, {kind} ({len(lines):,}): {meaning}", lines)
    if lines := [
        f"{_label(run, report)}, turn {each.turn}: {each.tool} ({each.basis}) at level {each.level}, {each.grade}; "
        f"configured: {run.configured_level}, {run.configured_grade}"
        for run in report.runs
        for each in run.excess
    ]:
        _say_some(f"excess ({len(lines):,}): This call went above what was configured.", lines)


def _rises(run: "TranscriptReport") -> str:
    """The turns at which the grade reached so far changes."""
    firsts = [next(turns) for _, turns in groupby(run.trajectory, lambda each: each.reached)]
    return " → ".join(f"{each.reached.coupling} at {each.turn}" for each in firsts)


def _say_report(report: "UsageReport", turns: bool) -> None:
    rows = [
        (_label(r, report), r.turns, r.calls, sum(not b.mild for b in r.breaks), r.level, r.configured_level, _rises(r))
        for r in report.runs
    ]
    say_table(("run", "turns", "calls", "breaks", "level", "configured", "coupling, by turn"), rows)
    for run in report.runs if turns else ():
        say("", _label(run, report))
        steps = [(each.turn, each.calls, each.level, each.grade, each.reached) for each in run.trajectory]
        say_table(("turn", "calls", "level", "grade", "so far"), steps)
    if report.tools:
        say("")
        uses = [(each.name, each.calls, each.level, each.used_level, each.basis) for each in report.tools]
        say_table(("tool", "calls", "level", "used at", "basis"), uses)
    _say_findings(report)
    unused = "unknown without --setup" if report.unused is None else ", ".join(report.unused) or "none"
    say("", f"level used  {report.level}", f"grade       {report.grade}", f"never used  {unused}")
    if report.suggestions:
        say("", "Approved often and never refused. You might allow:")
        for each in report.suggestions:
            say(f"  {each.tool}{f', for `{each.command}`' if each.command else ''}  (approvals: {each.approvals})")


@app.command()
def report(
    files: LogsArgument,
    setup: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="What `audit` takes. Repeatable.")] = None,
    approvals: Annotated[int, typer.Option(metavar="N", help="Suggest a rule after this many approvals.")] = 3,
    turns: Annotated[bool, typer.Option("--turns", help="Show the grade of every turn.")] = False,
    json: JsonOption = False,
) -> None:
    """Show what recorded runs did. Exits with 1 on a protocol break, or a call above the configured grade.

    \b
      rightful harness report run.json
      rightful harness report logs/*.jsonl --setup .claude/settings.json
    """
    from rightful.harness_client import Harness

    with progress_bar("Reading") as progress:
        found = Harness.report(*files, setup=setup or (), approvals=approvals, progress=progress)
    if json:
        say_json(found)
    else:
        _say_report(found, turns)
    if not found.clean:
        raise typer.Exit(FINDING)


@app.command("import")
def import_runs(
    files: LogsArgument,
    keep_text: Annotated[bool, typer.Option("--keep-text", help="Store the texts too, secrets and all.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Store recorded runs as PROV-O, with sizes and digests in place of their texts.

    \b
      rightful harness import run.json
    """
    with open_ledger(store) as ledger, progress_bar("Importing") as progress:
        runs = ledger.harness.import_runs(*files, keep_text=keep_text, progress=progress)
    if json:
        say_json(runs)
    else:
        new = [each for each in runs if each.new]
        counts = f"calls: {sum(each.calls for each in new):,}, breaks and notes: {sum(each.breaks for each in new):,}"
        say(f"New runs: {len(new):,} ({counts}). Already stored: {len(runs) - len(new):,}.")
