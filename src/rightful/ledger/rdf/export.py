"""Session the data, the ontology or the shapes as RDF."""

import io
import os
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Literal, TypeAlias, TypedDict, Unpack, overload

import pyoxigraph as ox

from rightful.core.errors import BadInput, one_of
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.times import given_time
from rightful.core.vocabulary import PREFIXES
from rightful.graph import export as rdf_export
from rightful.graph import files as rdf_files
from rightful.graph.export import Export
from rightful.graph.shacl.shapes import RDFS
from rightful.ledger.rdf.selection import Selection, Slice
from rightful.ledger.session import Session

Part: TypeAlias = Literal["data", "prov", "ontology", "shapes"]


class Select(TypedDict, total=False):
    """Which data is meant. docs/graph/export.md describes each key. A time with no zone is in UTC."""

    subject: str | None
    since: datetime | str | None
    until: datetime | str | None
    cone: str | None
    limit: int | None
    cited: bool | None


@dataclass(frozen=True)
class Exported:
    """How many entries were selected, and how many more were written because these cite them."""

    selected: int = 0
    cited: int = 0


def selection(options: Select, *, cited: bool) -> Selection:
    """The selection that a caller's options describe. `cited` is the default for that option."""
    for key in options:
        one_of("option", key, tuple(Select.__annotations__))
    subject, cone, limit, wanted = (
        options.get("subject"),
        options.get("cone"),
        options.get("limit"),
        options.get("cited"),
    )
    since, until = given_time(options.get("since")), given_time(options.get("until"))
    if since and until and since >= until:
        raise BadInput("bad-time", "The period is empty: --since must come before --until, which is not included.")
    if limit is not None and limit < 1:
        raise BadInput("bad-limit", "The limit is a number of entries from 1.")
    if cone is not None and any(value is not None for value in (subject, since, until, limit)):
        raise BadInput("conflicting-options", "A cone is whole. Leave out --subject, --since, --until and --limit.")
    return Selection(subject, since, until, cone, limit, cited if wanted is None else wanted)


@overload
def export(
    session: Session,
    output: None = None,
    *,
    part: Part = "data",
    module: str | None = None,
    format: str | None = None,
    progress: Progress | None = None,
    **select: Unpack[Select],
) -> str: ...


@overload
def export(
    session: Session,
    output: File | IO[bytes],
    *,
    part: Part = "data",
    module: str | None = None,
    format: str | None = None,
    progress: Progress | None = None,
    **select: Unpack[Select],
) -> Exported: ...


def export(
    session: Session,
    output: File | IO[bytes] | None = None,
    *,
    part: Part = "data",
    module: str | None = None,
    format: str | None = None,
    progress: Progress | None = None,
    **select: Unpack[Select],
) -> str | Exported:
    """Write RDF to a file or a binary stream or, given neither, return it as text.

    `part` is the data, the data as plain PROV-O, the ontology or the shapes; the last two need no store, and take
    a `module`. `format` defaults to the one that the file's extension names, or else Turtle. Data is selected by
    `subject`, `since`, `until`, `cone` and `limit`; `cited` adds what it cites, and is the default but for PROV-O.
    """
    one_of("part", part, ("data", "prov", "ontology", "shapes"))
    form = rdf_files.format_named(format) if format else None
    chosen, found = selection(select, cited=part != "prov"), None
    if part in ("ontology", "shapes"):
        if any(value is not None for value in select.values()):
            raise BadInput("conflicting-options", f"Only data can be selected. For part of the {part}, use --module.")
        content = rdf_export.ontology(module) if part == "ontology" else rdf_export.shapes(module)
    elif module is not None:
        raise BadInput("conflicting-options", "--module goes with --ontology or --shapes. For data, use --subject.")
    else:
        found = Slice(session.journal(), chosen, progress)
        content = found.quads(), PREFIXES
        if part == "prov":
            prefixes = {"prov": PREFIXES["prov"], "xsd": PREFIXES["xsd"], "rdfs": RDFS}
            content = rdf_export.plain_prov(found.quads()), prefixes
    buffer = io.BytesIO()
    with found.parsing() if found else nullcontext():
        write_rdf(content, buffer if output is None else output, form)
    if output is None:
        return buffer.getvalue().decode()
    return Exported(found.chosen, found.cited) if found else Exported()


def write_rdf(content: Export, output: File | IO[bytes], form: ox.RdfFormat | None) -> None:
    if not isinstance(output, str | os.PathLike):
        rdf_export.write(content, output, form or ox.RdfFormat.TURTLE)
        return
    path = Path(output)
    with rdf_files.replacing(path) as stream:
        rdf_export.write(content, stream, form or rdf_files.format_of(path))
