"""The store as a graph: querying, validating and exporting it. None of these changes the journal."""

import io
import os
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, TypeAlias, overload

import pyoxigraph as ox

from rightful.api.store import Progress, Store
from rightful.core.errors import BadInput, one_of
from rightful.core.records import Scalar
from rightful.core.vocabulary import PREFIXES
from rightful.graph import export, library
from rightful.graph import files as rdf_files
from rightful.graph.export import Export
from rightful.graph.library import Query
from rightful.graph.shapes import RDFS
from rightful.graph.sparql import KNOWN_PREFIXES
from rightful.graph.validation import read_shapes, validate_graph
from rightful.graph.violations import Report
from rightful.journal.sqlite import FILE
from rightful.ledger.ids import locate
from rightful.ledger.index import Index, Request
from rightful.ledger.index_validation import stored_quads, validate_store

if TYPE_CHECKING:
    import rdflib

File: TypeAlias = str | os.PathLike[str]
Part: TypeAlias = Literal["data", "prov", "ontology", "shapes"]


class Rows(list[dict[str, Any]]):
    """The rows of a SELECT. `columns` names them in order, even when there is no row. An unbound value is None."""

    def __init__(self, columns: list[str], rows: Iterable[Iterable[Any]]) -> None:
        super().__init__(dict(zip(columns, row, strict=True)) for row in rows)
        self.columns = columns


class Graphs(Store):
    """The part of `Ledger` that speaks SPARQL, SHACL and RDF."""

    def __init__(self, store: File | None = None) -> None:
        super().__init__(store)
        self._index = Index(self.folder)

    def close(self) -> None:
        """End the query worker, and close this thread's connection."""
        self._index.close()
        super().close()

    def queries(self) -> list[Query]:
        """The library: each query's name, question, parameters and text."""
        return library.library()

    def query(
        self,
        query: File,
        params: Mapping[str, Scalar] | None = None,
        timeout: float | None = 60,
        progress: Progress | None = None,
    ) -> "Rows | bool | rdflib.Graph":
        """Run SPARQL text, a query from the library, or a file, on everything committed so far.

        SELECT gives a list of dicts of Python values, ASK a bool, and CONSTRUCT or DESCRIBE an rdflib graph.
        `timeout` is in seconds. It does not count the time that the index takes to catch up, which `progress` follows.
        """
        if timeout is not None and not timeout > 0:
            raise BadInput("bad-timeout", f"The timeout is a number of seconds above 0, not {timeout}.")
        text, terms = library.bind(library.find(query), params or {}, self._record_iri)
        self._journal()  # A missing store is refused before a worker is started for it.
        answer = self._index.ask(Request(text, KNOWN_PREFIXES, terms), timeout, progress)
        if answer.boolean is not None:
            return answer.boolean
        if answer.columns is not None:
            return Rows(answer.columns, answer.rows)
        from rightful.graph.reference import to_rdflib

        return to_rdflib(ox.parse("".join(answer.rows), ox.RdfFormat.N_TRIPLES, lenient=True))

    def _record_iri(self, short: str) -> str:
        records, named = locate(self._journal(), short)
        if named is None:
            raise BadInput("bad-id", f"{short} names a run. Name one of its records, such as {records[-1].iri.short}.")
        return named.iri

    def validate(
        self,
        *files: File,
        shapes: File | None = None,
        engine: Literal["auto", "pyshacl"] = "auto",
        progress: Progress | None = None,
    ) -> Report:
        """Validate RDF files as one graph or, given none, the store, against our shapes or those in a file."""
        one_of("engine", engine, ("auto", "pyshacl"))
        own = None if shapes is None else read_shapes(Path(shapes))
        if files:
            quads = chain.from_iterable(rdf_files.read(Path(file)) for file in files)
            return validate_graph(quads, own, reference=engine == "pyshacl")
        return validate_store(self._journal(), self._index, own, reference=engine == "pyshacl", progress=progress)

    @overload
    def export(
        self,
        output: None = None,
        *,
        part: Part = "data",
        format: str | None = None,
        limit: int | None = None,
        progress: Progress | None = None,
    ) -> str: ...

    @overload
    def export(
        self,
        output: File | IO[bytes],
        *,
        part: Part = "data",
        format: str | None = None,
        limit: int | None = None,
        progress: Progress | None = None,
    ) -> None: ...

    def export(
        self,
        output: File | IO[bytes] | None = None,
        *,
        part: Part = "data",
        format: str | None = None,
        limit: int | None = None,
        progress: Progress | None = None,
    ) -> str | None:
        """Write RDF to a file or a binary stream or, given neither, return it as text.

        `part` is the data, the data as plain PROV-O, the ontology or the shapes; the last two need no store. `format`
        defaults to the one that the file's extension names, or else Turtle. `limit` keeps the first entries only.
        """
        content = self._content(part, limit, progress)
        form = rdf_files.format_named(format) if format else None
        if output is None:
            buffer = io.BytesIO()
            export.write(content, buffer, form or ox.RdfFormat.TURTLE)
            return buffer.getvalue().decode()
        if isinstance(output, str | os.PathLike):
            path = Path(output)
            if str(path.resolve()).startswith(str(self.folder.resolve() / FILE)):
                raise BadInput("unwritable", f"{path} is the store's journal. Export to another file.")
            with rdf_files.replacing(path) as stream:
                export.write(content, stream, form or rdf_files.format_of(path))
        else:
            export.write(content, output, form or ox.RdfFormat.TURTLE)
        return None

    def _content(self, part: Part, limit: int | None, progress: Progress | None) -> Export:
        one_of("part", part, ("data", "prov", "ontology", "shapes"))
        if limit is not None and (limit < 1 or part in ("ontology", "shapes")):
            raise BadInput("bad-limit", "The limit is a number of entries from 1, and applies to data only.")
        if part in ("ontology", "shapes"):
            return export.ontology() if part == "ontology" else export.shapes()
        quads = stored_quads(self._journal(), limit, progress)
        if part == "prov":
            return export.plain_prov(quads), {"prov": PREFIXES["prov"], "xsd": PREFIXES["xsd"], "rdfs": RDFS}
        return quads, PREFIXES
