"""`why` and `replay`."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import JsonOption, StoreOption, open_ledger, output_file, progress_bar, say, say_json
from rightful.cli.custody import say_audit
from rightful.cli.what_if import AgainstOption, WithOption, report
from rightful.cli.workers import SchedulerOption, WorkersOption
from rightful.core.errors import BadInput


class Drawing(StrEnum):
    text = "text"
    mermaid = "mermaid"
    dot = "dot"


def why(
    id: Annotated[
        str | None, typer.Argument(help="An id, or its first digits. Default: the latest call, action or decision.")
    ] = None,
    complete: Annotated[bool, typer.Option("--all", help="Show every signal, not only the latest.")] = False,
    entity: Annotated[str | None, typer.Option(metavar="NAME", help="Explain where this entity stands.")] = None,
    purpose: Annotated[str | None, typer.Option(metavar="NAME[@VERSION]", help="Under this purpose only.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="At this event time. UTC by default.")] = None,
    known_at: Annotated[str | None, typer.Option(metavar="TIME", help="By what had been received then.")] = None,
    drawing: Annotated[Drawing, typer.Option("--format", help="How to draw it, without --json.")] = Drawing.text,
    html: Annotated[bool, typer.Option("--html", help="Write one self-contained page, for an auditor.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Put that page here.")] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Explain an action, or why there was none, down to the input line.

    \b
      rightful why
      rightful why 3fa9c1                 the main result of that run
      rightful why 3fa9c1/Signal1         one record of it
      rightful why --entity press-1 --at "2026-03-02 14:05"
      rightful why --format dot | dot -Tsvg > why.svg
      rightful why --html -o why.html
    """
    if html:
        if json or drawing != Drawing.text or (entity, purpose, at, known_at) != (None, None, None, None):
            raise BadInput("conflicting-options", "--html takes an id, -o and --store. Leave out the other options.")
        return _write_page(id, output_file(output), store)
    if output is not None:
        raise BadInput("conflicting-options", "-o names the file for --html. Add --html, or redirect the output.")
    with open_ledger(store) as ledger:
        explanation = ledger.why(id, complete=complete, entity=entity, purpose=purpose, at=at, known_at=known_at)
    if json:
        return say_json(explanation)
    if drawing == Drawing.text:
        return say(*explanation.lines())
    return say(*(explanation.dot() if drawing == Drawing.dot else explanation.mermaid()).split("\n"))


def _write_page(id: str | None, output: Path | None, store: str | None) -> None:
    from rightful.graph.files import replacing
    from rightful.web.report import why_html

    with open_ledger(store) as ledger, progress_bar("Indexing") as progress:
        page = why_html(ledger, id, progress).encode()
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        stream.write(page)


def replay(
    purpose: WithOption = None,
    against: AgainstOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Run the commands again, and check that the same records come out. Nothing is written.

    Entries that another revision of the logic decided are taken as they are stored, and counted.

    With another version of a purpose, list the actions that it would have added, dropped or changed.

    \b
      rightful replay
      rightful replay --workers 4
      rightful replay --with purpose.yaml --against 1.0.0
    """
    if purpose is not None:
        if (workers, scheduler) != (None, None):
            raise BadInput("conflicting-options", "--with runs in one process. Leave out --workers and --scheduler.")
        with open_ledger(store) as ledger, progress_bar("Replaying") as progress:
            comparison = ledger.what_if(purpose, against=against, progress=progress)
        return report(comparison, json)
    if against is not None:
        raise BadInput("no-purpose", "--against names the version to replace. Give its replacement with --with.")
    with open_ledger(store) as ledger, progress_bar("Replaying") as progress:
        audit = ledger.replay(progress, workers=workers, scheduler=scheduler)
    return say_audit(audit, json, f"{audit.entries - audit.as_stored:,} entries replay to the same records.")
