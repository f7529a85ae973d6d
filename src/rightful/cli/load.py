"""`load`, and `loads`, which lists what has been loaded."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.options import ByOption, JsonOption, StoreOption, open_ledger
from rightful.cli.output import progress_bar, say, say_json, say_table
from rightful.core.assignments import read_assignments
from rightful.core.display import counted
from rightful.core.iris import Iri
from rightful.core.times import show_time


def load(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="RDF, in any syntax that `validate` reads.")],
    shapes: Annotated[
        bool, typer.Option("--shapes", help="The files hold SHACL shapes, which bind every later commit and load.")
    ] = False,
    rows: Annotated[
        str | None,
        typer.Option(metavar="PREFIX", help="The files hold rows. Each column is a property, PREFIX:COLUMN."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What it replaces. Default: the name of the one file.")
    ] = None,
    version: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Its version. Default: 1, 2, 3 and so on.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Where it came from. Default: the files' names.")
    ] = None,
    prefix: Annotated[
        list[str] | None, typer.Option(metavar="PREFIX=IRI", help="A prefix for rules and queries, beside the files'.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The most for validating the loads, if the shapes hold a query.")
    ] = 300,
    by: ByOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add your own master data or ontology, for rules, queries and exports; or your own shapes.

    A later load under the same name replaces this one. Decisions cite the version that they read.

    \b
      rightful load suppliers.ttl
      rightful load prices.csv --rows price
      rightful load --shapes rules.ttl
      rightful load schema.owl vendors.nt.gz --name suppliers --version 2026-05 --prefix ex=https://example.org/ns#
    """
    prefixes = read_assignments(prefix or [], option="--prefix")
    with open_ledger(store) as ledger, progress_bar("Loading") as progress:
        loaded = ledger.load(
            *files,
            shapes=shapes,
            rows=rows,
            timeout=timeout,
            name=name,
            version=version,
            source=source,
            prefixes=prefixes,
            by=by,
            progress=progress,
        )
    if as_json:
        say_json(loaded)
        return
    what = f"{loaded.name}@{loaded.version}"
    if not loaded.is_new:
        say(f"Nothing has changed: {what} holds the same, and stays in force.  [{Iri(loaded.id).short}]")
        return
    say(f"Loaded {what}: {counted(loaded.triples, 'triple')}.  [{Iri(loaded.id).short}]")
    if loaded.shapes:
        say("These shapes bind every later commit and load. To check the earlier records too: rightful validate")
    elif loaded.replaces:
        say(f"To see what rests on the version that it replaces: rightful impact {Iri(loaded.replaces).short}")


def loads(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List every version that has been loaded, and say which are in force.

    \b
      rightful loads
    """
    with open_ledger(store) as ledger:
        found = ledger.loads()
    if as_json:
        say_json(found)
    elif not found:
        say("Nothing has been loaded. Add a graph of your own with `rightful load FILE`.")
    else:
        rows = []
        for version in found:
            name = f"{version.name}@{version.version}"
            holds = "shapes" if version.shapes else "data"
            sources = ", ".join(version.sources)
            time = show_time(version.time)
            rows.append((name, version.state, holds, f"{version.triples:,}", sources, time, Iri(version.id).short))
        say_table(("load", "state", "holds", "triples", "source", "time", "id"), rows)
