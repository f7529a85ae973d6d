"""The `export` command."""

import sys
from contextlib import nullcontext
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from rightful.cli.common import (
    JsonOption,
    StoreOption,
    open_ledger,
    output_file,
    progress_bar,
    say_json,
    tell,
)
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.ledger.rdf.export import Part

SubjectOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only one entity, purpose, memory branch or conversation, or the catalogue."),
]
SinceOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Only what happened from this time on. With no zone, it is UTC.")
]
UntilOption = Annotated[str | None, typer.Option(metavar="TIME", help="Only what happened before this time.")]
ConeOption = Annotated[str | None, typer.Option(metavar="ID", help="Only this record and all that it rests on.")]
LimitOption = Annotated[int | None, typer.Option(metavar="N", help="Only the first N entries.")]


def export(
    ontology: Annotated[bool, typer.Option("--ontology", help="Write the ontology.")] = False,
    shapes: Annotated[bool, typer.Option("--shapes", help="Write the shapes, which need no ontology.")] = False,
    prov: Annotated[bool, typer.Option("--prov", help="Write the data as plain PROV-O.")] = False,
    syntax: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="turtle, ntriples, jsonld, rdfxml, trig, nquads or n3. Default: by the extension of -o, or turtle.",
        ),
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file; .gz compresses it.")
    ] = None,
    module: Annotated[
        str | None, typer.Option(metavar="NAME", help="One module of the ontology or the shapes, such as algebra.")
    ] = None,
    subject: SubjectOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    cone: ConeOption = None,
    limit: LimitOption = None,
    cited: Annotated[
        bool | None,
        typer.Option(
            "--cited/--no-cited", help="Add all that a selection cites, so that it validates. Default: unless --prov."
        ),
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the store's data, the ontology or the shapes as RDF.

    With --json, standard output is JSON-LD or, with -o, the name of the file.

    \b
    rightful export -o data.nt.gz
    rightful export --subject press-1 --since 2026-03-04 --format jsonld
    rightful export --prov --cone 3fa9c1d27b/Action1 -o why.ttl
    rightful export --shapes --module algebra -o shapes.ttl
    """
    chosen: list[Any] = [name for name, on in {"ontology": ontology, "shapes": shapes, "prov": prov}.items() if on]
    if len(chosen) > 1:
        raise BadInput("conflicting-options", "Choose one of --ontology, --shapes and --prov.")
    part: Part = chosen[0] if chosen else "data"
    output = output if output_file(output) else None
    if as_json and output is None:
        if syntax not in (None, "jsonld"):
            raise BadInput(
                "conflicting-options", f"--json writes JSON-LD, not {syntax}. Leave one out, or add -o FILE."
            )
        syntax = "jsonld"
    # A bar would be drawn over data that goes to the same terminal.
    bar = nullcontext() if output is None and sys.stdout.isatty() else progress_bar("Exporting")
    with open_ledger(store) as ledger, bar as progress:
        target: str | IO[bytes] = sys.stdout.buffer if output is None else output
        done = ledger.export(
            target,
            part=part,
            module=module,
            format=syntax,
            progress=progress,
            subject=subject,
            since=since,
            until=until,
            cone=cone,
            limit=limit,
            cited=cited,
        )
    if done.cited:
        tell(f"Entries: {done.selected:,} selected, and {done.cited:,} that they cite. --no-cited leaves those out.")
    if as_json and output is not None:
        say_json({"file": output, "selected": done.selected, "cited": done.cited})
