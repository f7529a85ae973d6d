"""The service that writes the data, the ontology or the shapes as RDF."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import IO, Literal, TypeAlias, TypedDict, Unpack, overload

import pyoxigraph as ox

from rightful.core.errors import BadInput, one_of
from rightful.core.modules import MODULE_BY_PREFIX
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.times import given_time
from rightful.core.vocabulary import PREFIXES, RDFS
from rightful.graph import export as rdf_export
from rightful.graph import files as rdf_files
from rightful.graph.export import Export
from rightful.graph.plain_prov import plain_prov
from rightful.ledger.rdf.loaded import parse_lines, prefixes_for_export
from rightful.ledger.rdf.present import present_lines
from rightful.ledger.rdf.selection import Selection, Slice
from rightful.ledger.session import Session

Part: TypeAlias = Literal["data", "prov", "ontology", "shapes"]


class Select(TypedDict, total=False):
    """Which of a store's data is meant. A time with no zone is in UTC.

    Attributes:
        subject: An entity, a purpose, an actor, a branch or a conversation.
        since: The earliest time that is included.
        until: The earliest time that is no longer included.
        cone: The id of a record that is wanted with all that it rests on. It goes with no other key but `cited`.
        limit: How many of the first entries are wanted.
        cited: Whether the entries that these cite come too. If not, a cited record has its types alone.
    """

    subject: str | None
    since: datetime | str | None
    until: datetime | str | None
    cone: str | None
    limit: int | None
    cited: bool | None


@dataclass(frozen=True)
class Exported:
    """What an export wrote. Both numbers are 0 for the ontology and the shapes.

    Attributes:
        selected: How many entries were selected.
        cited: How many more were written because those cite them.
        loads: The loads whose triples were written, each as NAME@VERSION.
        bare_loads: Those of which only the record was written, such as versions that are no longer in force.
    """

    selected: int = 0
    cited: int = 0
    loads: tuple[str, ...] = ()
    bare_loads: tuple[str, ...] = ()


def read_selection(options: Select, *, cited_by_default: bool) -> Selection:
    """Check a caller's options, and return the selection that they describe."""
    for key in options:
        one_of("option", key, tuple(Select.__annotations__))
    subject = options.get("subject")
    since = given_time(options.get("since"))
    until = given_time(options.get("until"))
    cone = options.get("cone")
    limit = options.get("limit")
    cited = options.get("cited")
    if cited is None:
        cited = cited_by_default

    if since and until and since >= until:
        raise BadInput("bad-time", "The period is empty: --since must come before --until, which is not included.")
    if limit is not None and limit < 1:
        raise BadInput("bad-limit", "The limit is a number of entries from 1.")
    if cone is not None and any(value is not None for value in (subject, since, until, limit)):
        raise BadInput("conflicting-options", "A cone is whole. Leave out --subject, --since, --until and --limit.")
    return Selection(subject=subject, since=since, until=until, cone=cone, limit=limit, cited=cited)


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

    `Ledger.export` describes the arguments.
    """
    one_of("part", part, ("data", "prov", "ontology", "shapes"))
    syntax = rdf_files.format_named(format) if format else None
    selection = read_selection(select, cited_by_default=part != "prov")
    buffer = io.BytesIO()
    destination = buffer if output is None else output

    if part in ("ontology", "shapes"):
        if any(value is not None for value in select.values()):
            raise BadInput("conflicting-options", f"Only data can be selected. For part of the {part}, use --module.")
        write_rdf(_bundled(part, module), destination, syntax=syntax)
        exported = Exported()
    else:
        if module is not None:
            message = "--module goes with --ontology or --shapes. For data, use --subject."
            raise BadInput("conflicting-options", message)
        journal = session.journal()
        with ExitStack() as temporary:
            present: Iterator[str] = iter(())
            with journal.reading():
                entries = Slice(journal, selection, progress)
                if part == "data" and not selection.has_conditions and selection.limit is None:
                    present = present_lines(journal, session.now(), temporary)
            with entries.parsing():
                write_rdf(_stored(part, entries, session, present), destination, syntax=syntax)
        exported = Exported(selected=entries.chosen, cited=entries.cited)
        if part == "data":
            loads = tuple(f"{load.record.name}@{load.record.version}" for load in entries.loads)
            exported = replace(exported, loads=loads, bare_loads=tuple(entries.bare_loads))

    if output is None:
        return buffer.getvalue().decode()
    return exported


def write_rdf(content: Export, output: File | IO[bytes], *, syntax: ox.RdfFormat | None = None) -> None:
    """Write statements to a file or a stream. The default syntax is the one of the file's extension, or Turtle."""
    if not isinstance(output, str | os.PathLike):
        rdf_export.write(content, output, syntax or ox.RdfFormat.TURTLE)
        return
    path = Path(output)
    if syntax is None:
        advice = "This is RDF, so name a file such as data.ttl. For a table, use `rightful query NAME -o FILE.csv`."
        rdf_files.refuse_table_name(path, advice=advice)
    with rdf_files.replacing(path) as stream:
        rdf_export.write(content, stream, syntax or rdf_files.format_of(path))


def _bundled(part: Part, module: str | None) -> Export:
    """Return the ontology or the shapes."""
    if part == "ontology":
        return rdf_export.ontology(module)
    return rdf_export.shapes(module)


def _stored(part: Part, entries: Slice, session: Session, present: Iterator[str]) -> Export:
    """Return the data, as it is stored or as plain PROV-O."""
    if part == "prov":
        prefixes = {"prov": PREFIXES["prov"], "xsd": PREFIXES["xsd"], "rdfs": RDFS}
        labels = MODULE_BY_PREFIX["core"].part("labels").Labels(session.journal())
        return plain_prov(entries.quads(), labels), prefixes
    return chain(entries.quads(), parse_lines(present), entries.loaded_quads()), prefixes_for_export(entries.loads)
