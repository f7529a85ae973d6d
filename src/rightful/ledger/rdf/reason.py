"""OWL 2 RL reasoning on the ontology, with the store or the user's files."""

from pathlib import Path
from typing import Unpack

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.vocabulary import PREFIXES
from rightful.graph import files as rdf_files
from rightful.graph.reasoning.inconsistencies import Reasoned
from rightful.ledger.rdf.export import Select, selection, write_rdf
from rightful.ledger.rdf.selection import Slice
from rightful.ledger.session import Session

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
    """Look for contradictions in the store or, given files of data or axioms, in those.

    `with_store`, or a selection as for `export`, checks the files and the store together. The inferred triples
    are written to `output`. `max_triples` bounds the input wherever owlrl has to take all of it at once.
    """
    from rightful.graph.reasoning.reasoner import reason

    chosen, most = selection(select, cited=False), MAX_TRIPLES if max_triples is None else max_triples
    if most < 1:
        raise BadInput("bad-limit", "--max-triples is a number from 1.")
    if output is not None and Path(output).resolve() in {Path(file).resolve() for file in files}:
        raise BadInput("unwritable", f"{output} is one of the inputs. Write the inferred triples to another file.")
    given = [quad for file in files for quad in rdf_files.read(Path(file))]
    if files and not (with_store or chosen.filters or chosen.limit):
        result, inferred = reason(given, tuple, infer=output is not None, most=most)
    else:
        found = Slice(session.journal(), chosen, progress)
        with found.parsing():
            result, inferred = reason(given, found.quads, infer=output is not None, most=most)
    if output is not None:
        write_rdf((inferred, PREFIXES), output, None)
    return result
