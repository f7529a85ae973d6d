"""The options that several commands share, and the functions that read them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.client import Ledger

JsonOption = Annotated[bool, typer.Option("--json", help="Write the result as JSON.")]

# Where the store is.
StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="FOLDER|URL",
        help="The store. Default: $RIGHTFUL_STORE, .rightful, or the installed hook's.",
    ),
]
IndexOption = Annotated[
    str | None,
    typer.Option("--index", metavar="URL", help="A SPARQL server to keep the index in. Default: $RIGHTFUL_INDEX"),
]

# Who signs.
ByOption = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who does this. Default: your user name.")]
KeyOption = Annotated[Path | None, typer.Option(help="Their private key. Default: in your configuration folder.")]

# How Dask shares the work.
WorkersOption = Annotated[int | None, typer.Option(metavar="N", help="Share the work among N processes here.")]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Share the work over this Dask cluster.")]

# Which entries `export` and `reason` take.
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


def open_ledger(store: str | None, index: str | None = None) -> "Ledger":
    """Open the store that --store and --index name. By default, that may be the one that `gate install` made here."""
    from rightful.client import Ledger
    from rightful.integrations.coding_agents.stores import default_store

    return Ledger(store or default_store(Path()), index=index)


def output_file(output: str | Path | None) -> Path | None:
    """Return the file that -o names, or None for standard output, which - stands for."""
    if output is None or str(output) == "-":
        return None
    return Path(output)


def refuse_standard_output(output: str | Path | None) -> None:
    """Refuse `-o -`, for a command whose standard output is its report."""
    if output is not None and output_file(output) is None:
        raise BadInput("conflicting-options", "This command writes its report to standard output. Name a file with -o.")
