"""The service that reasons with OWL 2 RL on our ontology, together with the store or the user's files."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Unpack

import pyoxigraph as ox

from rightful.core.display import printable
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.vocabulary import PREFIXES
from rightful.graph import files as rdf_files
from rightful.graph.reasoning.inconsistencies import Reasoned
from rightful.ledger.rdf.export import Select, read_selection, write_rdf
from rightful.ledger.rdf.selection import Slice
from rightful.ledger.session import Session

LOG = logging.getLogger("rightful.reason")
MAX_TRIPLES = 20_000


def reason(
    session: Session,
    *files: File,
    with_store: bool = False,
    output: File | None = None,
    max_triples: int | None = None,
    progress: Progress | None = None,
    **select: Unpack[Select],
) -> Reasoned:
    """Look for contradictions in the store or, given files, in those.

    `Ledger.reason` describes the arguments.
    """
    # These import owlrl and the shapes, which is slow.
    from rightful.graph.reasoning import reasoner
    from rightful.graph.shacl.imports import HEADER_PROPERTIES, unread_imports
    from rightful.graph.shacl.shapes import Statements

    selection = read_selection(select, cited_by_default=False)
    if max_triples is None:
        max_triples = MAX_TRIPLES
    if max_triples < 1:
        raise BadInput("bad-limit", "--max-triples is a number from 1.")
    if output is not None and Path(output).resolve() in {Path(file).resolve() for file in files}:
        raise BadInput("unwritable", f"{output} is one of the inputs. Write the inferred triples to another file.")

    given: list[ox.Quad] = []
    graph_by_path: dict[Path, Statements] = {}
    for path in map(Path, files):
        quads = list(rdf_files.read(path))
        given.extend(quads)
        graph_by_path[path] = Statements.of(quad for quad in quads if quad.predicate.value in HEADER_PROPERTIES)
    for iri in unread_imports(graph_by_path):
        LOG.warning("The import <%s> was not read, so its axioms are not checked. Name its file too.", printable(iri))
    infer = output is not None
    if not files or with_store or selection.has_conditions or selection.limit:
        stored = Slice(session.journal(), selection, progress)

        def read_store() -> Iterator[ox.Quad]:
            return chain(stored.quads(), stored.loaded_quads())

        with stored.parsing():
            result, inferred = reasoner.reason(given, read_store, infer=infer, most=max_triples)
    else:
        result, inferred = reasoner.reason(given, lambda: (), infer=infer, most=max_triples)
    if output is not None:
        write_rdf((inferred, PREFIXES), output)
    return result
