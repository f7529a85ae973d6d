"""`export`."""

import sys
from contextlib import nullcontext
from typing import IO, TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import (
    ConeOption,
    JsonOption,
    LimitOption,
    SinceOption,
    StoreOption,
    SubjectOption,
    UntilOption,
    open_ledger,
    output_file,
)
from rightful.cli.output import progress_bar, say_json, tell
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.ledger.rdf.export import Part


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
    part = _choose_part(ontology=ontology, shapes=shapes, prov=prov)
    if output_file(output) is None:
        output = None
    if as_json and output is None:
        if syntax not in (None, "jsonld"):
            message = f"--json writes JSON-LD, not {syntax}. Leave one out, or add -o FILE."
            raise BadInput("conflicting-options", message)
        syntax = "jsonld"

    # A bar would be drawn over data that goes to the same terminal.
    to_terminal = output is None and sys.stdout.isatty()
    bar = nullcontext() if to_terminal else progress_bar("Exporting")
    target: str | IO[bytes] = sys.stdout.buffer if output is None else output
    with open_ledger(store) as ledger, bar as progress:
        exported = ledger.export(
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
    if exported.cited:
        counts = f"{exported.selected:,} selected, and {exported.cited:,} that they cite"
        tell(f"Entries: {counts}. --no-cited leaves those out.")
    is_selection = any(option is not None for option in (subject, since, until, cone, limit))
    if is_selection and exported.loads:
        tell(f"It holds every triple of {', '.join(exported.loads)}.")
    if is_selection and exported.bare_loads:
        tell(f"It holds the record of {', '.join(exported.bare_loads)}, and none of the triples.")
    if as_json and output is not None:
        say_json({"file": output, "selected": exported.selected, "cited": exported.cited, "loads": exported.loads})


def _choose_part(*, ontology: bool, shapes: bool, prov: bool) -> "Part":
    if [ontology, shapes, prov].count(True) > 1:
        raise BadInput("conflicting-options", "Choose one of --ontology, --shapes and --prov.")
    if ontology:
        return "ontology"
    if shapes:
        return "shapes"
    if prov:
        return "prov"
    return "data"
