"""`why`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger, output_file
from rightful.cli.output import say, say_json
from rightful.core.errors import BadInput


class Drawing(StrEnum):
    """The values of --format."""

    TEXT = "text"
    MERMAID = "mermaid"
    DOT = "dot"


def why(
    id: Annotated[
        str | None, typer.Argument(help="An id, or its first digits. Default: the latest call, action or decision.")
    ] = None,
    complete: Annotated[bool, typer.Option("--all", help="Show every signal, not only the latest.")] = False,
    entity: Annotated[str | None, typer.Option(metavar="NAME", help="Explain where this entity stands.")] = None,
    purpose: Annotated[str | None, typer.Option(metavar="NAME[@VERSION]", help="Under this purpose only.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="At this event time. UTC by default.")] = None,
    known_at: Annotated[str | None, typer.Option(metavar="TIME", help="By what had been received then.")] = None,
    drawing: Annotated[Drawing, typer.Option("--format", help="How to draw it, without --json.")] = Drawing.TEXT,
    html: Annotated[bool, typer.Option("--html", help="Write one self-contained page, for an auditor.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Put that page here.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Explain why a tool call or an action was allowed or stopped, down to its evidence.

    \b
      rightful why
      rightful why 3fa9c1                 the main result of that run
      rightful why 3fa9c1/Signal1         one record of it
      rightful why --entity press-1 --at "2026-03-02 14:05"
      rightful why --format dot | dot -Tsvg > why.svg
      rightful why --html -o why.html
    """
    if html:
        asks_about_entity = any(option is not None for option in (entity, purpose, at, known_at))
        if as_json or drawing is not Drawing.TEXT or asks_about_entity:
            raise BadInput("conflicting-options", "--html takes an id, -o and --store. Leave out the other options.")
        _write_page(id, file=output_file(output), store=store)
        return
    if output is not None:
        raise BadInput("conflicting-options", "-o names the file for --html. Add --html, or redirect the output.")

    with open_ledger(store) as ledger:
        explanation = ledger.why(id, complete=complete, entity=entity, purpose=purpose, at=at, known_at=known_at)
    if as_json:
        say_json(explanation)
    elif drawing is Drawing.DOT:
        say(*explanation.dot().split("\n"))
    elif drawing is Drawing.MERMAID:
        say(*explanation.mermaid().split("\n"))
    else:
        say(*explanation.lines())


def _write_page(id: str | None, *, file: Path | None, store: str | None) -> None:
    """Write the explanation as HTML, to a file or else to standard output."""
    from rightful.graph.files import replacing
    from rightful.web.report import why_html

    with open_ledger(store) as ledger:
        page = why_html(ledger, id).encode()
    if file is None:
        sys.stdout.buffer.write(page)
        return
    with replacing(file) as stream:
        stream.write(page)
